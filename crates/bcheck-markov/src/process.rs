use dashu_ratio::RBig;
use std::ops::Range;

/// A Markov decision process. Node 0 is where it starts; a chain has one choice in each node.
///
/// Build it in order: the edges of a choice, [`Process::end_choice`], further choices, [`Process::end_node`]. Every node
/// needs a choice, so a dead end loops on itself, and the probabilities of a choice are positive and sum to 1.
#[derive(Clone, Debug)]
pub struct Process {
    first_choice: Vec<u32>,
    first_edge: Vec<u32>,
    edges: Vec<Edge>,
    inner: Vec<bool>,
    /// The probabilities and amounts of reward, which edges and questions refer to by position.
    pub fractions: Vec<RBig>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edge {
    pub target: u32,
    /// A position in [`Process::fractions`].
    pub probability: u32,
}

impl Default for Process {
    fn default() -> Process {
        Process { first_choice: vec![0], first_edge: vec![0], edges: vec![], inner: vec![], fractions: vec![] }
    }
}

impl Process {
    /// Positions are 32 bits wide, and the solvers keep the highest for marks.
    pub const MOST_EDGES: usize = (1 << 31) - 1;

    #[inline]
    pub fn push_edge(&mut self, edge: Edge) {
        self.edges.push(edge);
    }

    #[inline]
    pub fn end_choice(&mut self) {
        self.first_edge.push(self.edges.len() as u32);
    }

    /// An inner node is a choice in the middle of a step: leaving it takes no time. Inner nodes form no cycle.
    #[inline]
    pub fn end_node(&mut self, inner: bool) {
        self.first_choice.push(self.choice_count() as u32);
        self.inner.push(inner);
    }

    /// Adds the nodes of another process after these, with their edges as they are.
    pub fn append(&mut self, other: &Process) {
        let (choices, edges) = (self.choice_count() as u32, self.edges.len() as u32);
        self.first_choice.extend(other.first_choice[1..].iter().map(|first| first + choices));
        self.first_edge.extend(other.first_edge[1..].iter().map(|first| first + edges));
        self.edges.extend_from_slice(&other.edges);
        self.inner.extend_from_slice(&other.inner);
    }

    pub fn retarget(&mut self, target: impl Fn(u32) -> u32) {
        self.edges.iter_mut().for_each(|edge| edge.target = target(edge.target));
    }

    pub fn node_count(&self) -> usize {
        self.inner.len()
    }

    pub fn choice_count(&self) -> usize {
        self.first_edge.len() - 1
    }

    pub fn edge_count(&self) -> usize {
        self.edges.len()
    }

    pub fn is_chain(&self) -> bool {
        self.choice_count() == self.node_count()
    }

    #[inline]
    pub fn is_inner(&self, node: u32) -> bool {
        self.inner[node as usize]
    }

    #[inline]
    pub fn choices(&self, node: u32) -> Range<u32> {
        self.first_choice[node as usize]..self.first_choice[node as usize + 1]
    }

    #[inline]
    pub fn edges(&self, choice: u32) -> &[Edge] {
        &self.edges[self.first_edge[choice as usize] as usize..self.first_edge[choice as usize + 1] as usize]
    }

    /// The edges of all the choices of a node.
    #[inline]
    pub fn edges_from(&self, node: u32) -> &[Edge] {
        let choices = self.choices(node);
        &self.edges[self.first_edge[choices.start as usize] as usize..self.first_edge[choices.end as usize] as usize]
    }
}
