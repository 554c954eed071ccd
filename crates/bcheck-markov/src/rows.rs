use crate::elimination::Field;
use crate::work::{Halt, Work};
use rustc_hash::FxHashMap;

/// The edges among the nodes that an elimination has left.
pub(crate) struct Rows<E> {
    rows: Vec<Row<E>>,
    /// It may list nodes that are gone.
    sources: Vec<Vec<u32>>,
    source_counts: Vec<u32>,
    gone: Vec<bool>,
    /// For a target of the edges at hand, its position among them plus 1; for all others, 0.
    slots: Vec<u32>,
    pub edge_count: usize,
    /// How many edges there were at first, before those with one target were added up.
    pub given: usize,
}

struct Row<E> {
    targets: Vec<u32>,
    weights: Vec<E>,
    /// The position of each target, kept while the row is far longer than those added to it. A node with a million
    /// edges would otherwise be read in full for each of them.
    index: Option<Box<FxHashMap<u32, u32>>>,
}

impl<E> Default for Row<E> {
    fn default() -> Row<E> {
        Row { targets: Vec::new(), weights: Vec::new(), index: None }
    }
}

impl<E: Clone> Rows<E> {
    pub fn new<F: Field<Element = E>, I: Iterator<Item = (u32, E)>>(
        field: &F,
        size: usize,
        edges: impl Fn(usize) -> I,
        work: &mut Work,
    ) -> Result<Rows<E>, Halt> {
        let mut rows = Rows {
            rows: (0..size).map(|_| Row::default()).collect(),
            sources: vec![Vec::new(); size],
            source_counts: vec![0; size],
            gone: vec![false; size],
            slots: vec![0; size],
            edge_count: 0,
            given: 0,
        };
        for source in 0..size {
            for (target, weight) in edges(source) {
                rows.given += 1;
                if let Some(position) = rows.slots[target as usize].checked_sub(1) {
                    let sum = &mut rows.rows[source].weights[position as usize];
                    *sum = field.add(sum, &weight);
                } else {
                    rows.push(source as u32, target, weight);
                    rows.slots[target as usize] = rows.rows[source].targets.len() as u32;
                }
            }
            rows.rows[source].targets.iter().for_each(|&target| rows.slots[target as usize] = 0);
            work.spend(50 + 20 * rows.rows[source].targets.len())?;
        }
        Ok(rows)
    }

    pub fn is_gone(&self, node: usize) -> bool {
        self.gone[node]
    }

    /// How many edges the elimination of a node would add to.
    pub fn price(&self, node: usize) -> u64 {
        self.rows[node].targets.len() as u64 * u64::from(self.source_counts[node])
    }

    pub fn edges(&self, node: usize) -> impl Iterator<Item = (u32, &E)> {
        self.rows[node].targets.iter().copied().zip(&self.rows[node].weights)
    }

    /// Moves the edges out of a node and into it to the ends of two lists.
    pub fn remove(&mut self, node: u32, outgoing: &mut Vec<(u32, E)>, incoming: &mut Vec<(u32, E)>) {
        let own = std::mem::take(&mut self.rows[node as usize]);
        let long = 16 * (own.targets.len() + 4);
        self.gone[node as usize] = true;
        self.edge_count -= own.targets.len() + self.source_counts[node as usize] as usize;
        own.targets.iter().for_each(|&target| self.source_counts[target as usize] -= 1);
        outgoing.extend(own.targets.into_iter().zip(own.weights));
        for source in std::mem::take(&mut self.sources[node as usize]) {
            let Row { targets, weights, index } = &mut self.rows[source as usize];
            if index.is_none() && targets.len() > long {
                *index = Some(Box::new(targets.iter().copied().zip(0..).collect()));
            } else if 4 * targets.len() < long {
                *index = None;
            }
            let found = match index {
                Some(index) => index.remove(&node).map(|position| position as usize),
                None => targets.iter().position(|&target| target == node),
            };
            let Some(position) = found else { continue };
            targets.swap_remove(position);
            incoming.push((source, weights.swap_remove(position)));
            if let (Some(index), Some(&moved)) = (index, targets.get(position)) {
                index.insert(moved, position as u32);
            }
        }
    }

    /// Adds to each source its share of some edges, but for one that would lead back to itself.
    pub fn spread<F: Field<Element = E>>(
        &mut self,
        field: &F,
        shares: impl Iterator<Item = (u32, E)>,
        edges: &[(u32, E)],
    ) {
        edges.iter().zip(1..).for_each(|((target, _), slot)| self.slots[*target as usize] = slot);
        // For each of the edges, the latest source that already had one to the same target.
        let mut met = vec![u32::MAX; edges.len()];
        for (source, share) in shares {
            let Row { targets, weights, index } = &mut self.rows[source as usize];
            let mut add = |slot: usize, sum: &mut E| {
                field.accumulate(sum, &share, &edges[slot].1);
                met[slot] = source;
            };
            if let Some(index) = index {
                let known = edges.iter().enumerate().filter_map(|(slot, edge)| Some((slot, *index.get(&edge.0)?)));
                known.for_each(|(slot, position)| add(slot, &mut weights[position as usize]));
            } else {
                for (&target, sum) in targets.iter().zip(weights) {
                    if let Some(slot) = self.slots[target as usize].checked_sub(1) {
                        add(slot as usize, sum);
                    }
                }
            }
            for ((target, weight), &latest) in edges.iter().zip(&met) {
                if latest != source && *target != source {
                    self.push(source, *target, field.multiply(&share, weight));
                }
            }
        }
        edges.iter().for_each(|(target, _)| self.slots[*target as usize] = 0);
    }

    fn push(&mut self, source: u32, target: u32, weight: E) {
        let row = &mut self.rows[source as usize];
        if let Some(index) = &mut row.index {
            index.insert(target, row.targets.len() as u32);
        }
        row.targets.push(target);
        row.weights.push(weight);
        self.sources[target as usize].push(source);
        self.source_counts[target as usize] += 1;
        self.edge_count += 1;
    }
}
