use crate::equations::Equations;
use crate::work::{Halt, Work};
use crate::{Answer, Direction};
use dashu_ratio::RBig;

/// A finite number that is not negative, known exactly or enclosed.
pub(crate) trait Number: Clone + PartialEq {
    const ZERO: Self;
    const ONE: Self;

    fn from_fraction(fraction: &RBig) -> Self;
    fn plus(&self, other: &Self) -> Self;
    fn times(&self, other: &Self) -> Self;
    fn over(&self, other: &Self) -> Self;
    fn better(self, other: Self, direction: Direction) -> Self;
    /// The work that one product and one sum take at this size.
    fn cost(&self) -> usize;
    /// The answer for a number that lies strictly between 0 and `ceiling`.
    fn answer(&self, ceiling: f64) -> Answer;
}

/// A number in which equations can be solved.
pub(crate) trait Solvable: Number {
    fn may_equal(&self, other: &Self) -> bool;

    /// The only solution of the equations.
    fn solve(equations: &Equations<Self>, direction: Direction, work: &mut Work) -> Result<Vec<Self>, Halt>;

    /// The long-run share of each class, up to a common factor.
    fn shares(tour: &Tour<Self>, work: &mut Work) -> Result<Vec<Self>, Halt>;
}

/// One tour of a bottom component, from its first node back to it.
pub(crate) struct Tour<'a, N> {
    /// The expected visits. An edge to the first node counts as leaving.
    pub equations: Equations<'a, N>,
    /// For each node, the probability of the loop that the equations leave out.
    pub loops: Vec<N>,
    /// The class of each node, unless it is an inner one. No class is empty.
    pub classes: Vec<Option<u32>>,
    pub class_count: usize,
}

pub(crate) fn sum_by_class<N: Number>(numbers: &[N], tour: &Tour<N>) -> Vec<N> {
    let mut sums = vec![N::ZERO; tour.class_count];
    for (number, class) in numbers.iter().zip(&tour.classes) {
        if let Some(class) = *class {
            sums[class as usize] = sums[class as usize].plus(number);
        }
    }
    sums
}
