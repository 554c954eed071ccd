use crate::number::Number;
use crate::region::{Region, Shape};

/// For each node, `x = (constant + sum of weight * x[target]) / (leaving + sum of weight)`, at the best of its choices.
///
/// No choice has an edge to its own node. Every node can get out, and either every policy does, or staying costs
/// infinitely much; so there is exactly one solution.
pub(crate) struct Equations<'a, N> {
    pub shape: Shape,
    /// For each edge, a position in `fractions`.
    pub weights: Vec<u32>,
    pub fractions: &'a [N],
    /// For each choice, the probability of getting out.
    pub leaving: Vec<N>,
    pub constants: Vec<N>,
    pub flow: Flow,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    /// Values flow against the edges, as above.
    Backward,
    /// The transposed equations of a chain: the constants are what enters each node, and `x` is its expected visits.
    Forward,
}

/// For each node, one of its choices.
pub(crate) type Policy = Vec<usize>;

impl<'a, N: Number> Equations<'a, N> {
    pub fn new(fractions: &'a [N], flow: Flow) -> Equations<'a, N> {
        Equations { shape: Shape::default(), weights: vec![], fractions, leaving: vec![], constants: vec![], flow }
    }

    pub fn clear(&mut self) {
        self.shape.clear();
        self.weights.clear();
        self.leaving.clear();
        self.constants.clear();
    }

    #[inline]
    pub fn push_edge(&mut self, target: u32, weight: u32) {
        self.shape.targets.push(target);
        self.weights.push(weight);
    }

    pub fn end_choice(&mut self, leaving: N, constant: N) {
        self.shape.end_choice();
        self.leaving.push(leaving);
        self.constants.push(constant);
    }

    #[inline]
    pub fn edges(&self, choice: usize) -> impl Iterator<Item = (u32, &N)> {
        let weights = self.weights[self.shape.edges(choice)].iter().map(|&weight| &self.fractions[weight as usize]);
        self.shape.targets(choice).iter().copied().zip(weights)
    }

    /// The probability that a choice leads away from its node.
    pub fn total(&self, choice: usize) -> N {
        self.edges(choice).fold(self.leaving[choice].clone(), |sum, (_, weight)| sum.plus(weight))
    }

    /// A policy that gets out from every node.
    pub fn proper_policy(&self) -> Policy {
        if self.shape.is_chain() {
            return (0..self.shape.node_count()).collect();
        }
        let leaves: Vec<bool> = self.leaving.iter().map(|leaving| *leaving != N::ZERO).collect();
        let taken = Region::new(&self.shape).attractor(&vec![true; leaves.len()], &leaves);
        taken.into_iter().map(|choice| choice.expect("every node can get out") as usize).collect()
    }
}
