//! State elimination in the manner of Grassmann, Taksar and Heyman: a pivot is the sum of a node's exits, never one minus
//! its loop, so nothing is ever subtracted.
use crate::equations::Flow;
use crate::rows::Rows;
use crate::work::{Halt, Work};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub(crate) trait Field {
    type Element: Clone;

    fn zero(&self) -> Self::Element;
    fn is_zero(&self, element: &Self::Element) -> bool;
    fn add(&self, left: &Self::Element, right: &Self::Element) -> Self::Element;
    fn multiply(&self, left: &Self::Element, right: &Self::Element) -> Self::Element;
    fn invert(&self, element: &Self::Element) -> Self::Element;

    /// Adds a product to a sum.
    #[inline]
    fn accumulate(&self, sum: &mut Self::Element, left: &Self::Element, right: &Self::Element) {
        *sum = self.add(sum, &self.multiply(left, right));
    }
}

/// The record of an elimination, which solves the equations of a chain for any constants.
pub(crate) struct Factors<E> {
    pivots: Vec<Pivot<E>>,
    /// The edges out of each pivot and into it, at the time of its elimination.
    outgoing: Vec<(u32, E)>,
    incoming: Vec<(u32, E)>,
    /// Bounds the error in floating point: each entry of a solution is off by no more than this many roundings.
    ///
    /// By the matrix-tree theorem, the entry is a ratio of two sums of products, in which each row gives at most one
    /// factor. So a relative error in one row moves the entry by at most twice as much (O'Cinneide, 1993).
    pub roundings: usize,
}

struct Pivot<E> {
    node: u32,
    inverse: E,
    outgoing_end: usize,
    incoming_end: usize,
}

/// Beyond this many entries, the factors would not fit in memory.
const MOST_ENTRIES: usize = 60_000_000;

impl<E: Clone> Factors<E> {
    /// Eliminates every node, given its edges and its weight of leaving. Gives nothing if a pivot vanishes.
    pub fn new<F: Field<Element = E>, I: Iterator<Item = (u32, E)>>(
        field: &F,
        mut leaving: Vec<E>,
        edges: impl Fn(usize) -> I,
        work: &mut Work,
    ) -> Result<Option<Factors<E>>, Halt> {
        let mut factors = Factors { pivots: Vec::new(), outgoing: Vec::new(), incoming: Vec::new(), roundings: 0 };
        let size = leaving.len();
        let complete = if is_dense(size, 0) {
            let nodes: Vec<u32> = (0..size as u32).collect();
            factors.eliminate_densely(field, &nodes, leaving, edges, work)?
        } else {
            let mut rows = Rows::new(field, size, edges, work)?;
            factors.roundings += 2 * rows.given;
            factors.eliminate_sparsely(field, &mut rows, &mut leaving, work)? && {
                let nodes: Vec<u32> = (0..size as u32).filter(|&node| !rows.is_gone(node as usize)).collect();
                let places: FxHashMap<u32, u32> = nodes.iter().copied().zip(0..).collect();
                let leaving = nodes.iter().map(|&node| leaving[node as usize].clone()).collect();
                let edges = |place: usize| {
                    rows.edges(nodes[place] as usize).map(|(target, weight)| (places[&target], weight.clone()))
                };
                factors.eliminate_densely(field, &nodes, leaving, edges, work)?
            }
        };
        Ok(complete.then_some(factors))
    }

    /// Turns constants into the solution.
    pub fn solve<F: Field<Element = E>>(&self, field: &F, flow: Flow, numbers: &mut [E]) {
        let edges = |step: usize| {
            let (outgoing, incoming) = step.checked_sub(1).map_or((0, 0), |before| self.ends(before));
            let (outgoing_end, incoming_end) = self.ends(step);
            let (outgoing, incoming) = (&self.outgoing[outgoing..outgoing_end], &self.incoming[incoming..incoming_end]);
            if flow == Flow::Backward { (incoming, outgoing) } else { (outgoing, incoming) }
        };
        for (step, pivot) in self.pivots.iter().enumerate() {
            let share = field.multiply(&numbers[pivot.node as usize], &pivot.inverse);
            for (other, weight) in edges(step).0 {
                field.accumulate(&mut numbers[*other as usize], weight, &share);
            }
        }
        for (step, pivot) in self.pivots.iter().enumerate().rev() {
            let mut sum = numbers[pivot.node as usize].clone();
            for (other, weight) in edges(step).1 {
                field.accumulate(&mut sum, weight, &numbers[*other as usize]);
            }
            numbers[pivot.node as usize] = field.multiply(&sum, &pivot.inverse);
        }
    }

    /// The number of products that [`Factors::solve`] takes.
    pub fn size(&self) -> usize {
        2 * self.pivots.len() + self.outgoing.len() + self.incoming.len()
    }

    fn ends(&self, step: usize) -> (usize, usize) {
        (self.pivots[step].outgoing_end, self.pivots[step].incoming_end)
    }

    fn record(&mut self, node: u32, inverse: E, (first_outgoing, first_incoming): (usize, usize)) {
        let (outgoing_end, incoming_end) = (self.outgoing.len(), self.incoming.len());
        self.roundings += 2 * (incoming_end - first_incoming + 2) * (outgoing_end - first_outgoing + 6);
        self.pivots.push(Pivot { node, inverse, outgoing_end, incoming_end });
    }

    /// One over the sum of the exits that have just been recorded, unless that sum is 0.
    fn inverse<F: Field<Element = E>>(&self, field: &F, leaving: &E, first_outgoing: usize) -> Option<E> {
        let total = self.outgoing[first_outgoing..].iter().fold(leaving.clone(), |sum, (_, add)| field.add(&sum, add));
        (!field.is_zero(&total)).then(|| field.invert(&total))
    }

    /// Takes first the node that makes the fewest new edges, until the rest is dense.
    fn eliminate_sparsely<F: Field<Element = E>>(
        &mut self,
        field: &F,
        rows: &mut Rows<E>,
        leaving: &mut [E],
        work: &mut Work,
    ) -> Result<bool, Halt> {
        let mut left = leaving.len();
        let mut queued: Vec<u64> = (0..left).map(|node| rows.price(node)).collect();
        let mut queue: BinaryHeap<_> = queued.iter().copied().zip(0u32..).map(Reverse).collect();
        while !is_dense(left, rows.edge_count)
            && let Some(Reverse((price, pivot))) = queue.pop()
        {
            let node = pivot as usize;
            if rows.is_gone(node) || price != queued[node] {
                continue;
            }
            // A price that has risen is noticed only now; one that has fallen was queued anew.
            if rows.price(node) > price {
                queued[node] = rows.price(node);
                queue.push(Reverse((queued[node], pivot)));
                continue;
            }
            work.spend(200 + 5 * price as usize)?;
            if rows.edge_count + self.size() > MOST_ENTRIES {
                return Err(Halt::Spent);
            }
            let first = (self.outgoing.len(), self.incoming.len());
            rows.remove(pivot, &mut self.outgoing, &mut self.incoming);
            let Some(inverse) = self.inverse(field, &leaving[node], first.0) else { return Ok(false) };
            let (outgoing, incoming) = (&self.outgoing[first.0..], &self.incoming[first.1..]);
            let lost = leaving[node].clone();
            let share = |(source, weight): &(u32, E)| {
                let share = field.multiply(weight, &inverse);
                field.accumulate(&mut leaving[*source as usize], &share, &lost);
                (*source, share)
            };
            let edges_before = rows.edge_count;
            rows.spread(field, incoming.iter().map(share), outgoing);
            // A new edge costs far more than a sum: it takes memory, and its row is read again and again.
            work.spend(100 * (rows.edge_count - edges_before))?;
            for &(other, _) in outgoing.iter().chain(incoming) {
                let price = rows.price(other as usize);
                if price < queued[other as usize] {
                    queued[other as usize] = price;
                    queue.push(Reverse((price, other)));
                }
            }
            self.record(pivot, inverse, first);
            left -= 1;
        }
        Ok(true)
    }

    /// Here `leaving` and `edges` go by the place among `nodes`.
    fn eliminate_densely<F: Field<Element = E>, I: Iterator<Item = (u32, E)>>(
        &mut self,
        field: &F,
        nodes: &[u32],
        mut leaving: Vec<E>,
        edges: impl Fn(usize) -> I,
        work: &mut Work,
    ) -> Result<bool, Halt> {
        let size = nodes.len();
        work.spend(size * size * (size / 4 + 4))?;
        if size * size > MOST_ENTRIES {
            return Err(Halt::Spent);
        }
        let mut matrix = vec![field.zero(); size * size];
        for (place, row) in matrix.chunks_mut(size).enumerate() {
            for (target, weight) in edges(place) {
                row[target as usize] = field.add(&row[target as usize], &weight);
                self.roundings += 2;
            }
        }
        let mut columns = Vec::new();
        for place in 0..size {
            work.spend(size)?;
            let first = (self.outgoing.len(), self.incoming.len());
            let (row, later) = matrix[place * size..].split_at_mut(size);
            columns.clear();
            columns.extend((place + 1..size).filter(|&column| !field.is_zero(&row[column])));
            self.outgoing.extend(columns.iter().map(|&column| (nodes[column], row[column].clone())));
            let Some(inverse) = self.inverse(field, &leaving[place], first.0) else { return Ok(false) };
            let lost = leaving[place].clone();
            for (source, other) in (place + 1..).zip(later.chunks_mut(size)) {
                if !field.is_zero(&other[place]) {
                    let share = field.multiply(&other[place], &inverse);
                    self.incoming.push((nodes[source], other[place].clone()));
                    field.accumulate(&mut leaving[source], &share, &lost);
                    columns.iter().for_each(|&column| field.accumulate(&mut other[column], &share, &row[column]));
                }
            }
            self.record(nodes[place], inverse, first);
        }
        Ok(true)
    }
}

fn is_dense(nodes: usize, edges: usize) -> bool {
    nodes <= 64 || nodes * nodes <= 4 * edges
}
