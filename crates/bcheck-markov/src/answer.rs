use crate::Process;
use crate::work::{Halt, Work, unless_spent};
use dashu_ratio::RBig;
use std::cmp::Ordering;
use std::sync::atomic::AtomicBool;

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Exact(RBig),
    Infinite,
    /// Finite, and strictly between the two.
    Between(f64, f64),
}

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// Whether to find the fraction, however long that takes.
    pub exact: bool,
    /// Whether to go straight to bounds, even where the fraction would be quick.
    pub prefer_bounds: bool,
    /// A number that the answer will be compared with: bounds that enclose it are not good enough.
    pub threshold: Option<&'a RBig>,
    pub interrupt: &'a AtomicBool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interrupted;

impl Answer {
    /// The relative width that bounds aim for.
    pub const PRECISION: f64 = 1e-6;

    /// How the true value compares with a number, if the answer tells.
    pub fn compare(&self, number: &RBig) -> Option<Ordering> {
        match self {
            Answer::Exact(value) => Some(value.cmp(number)),
            Answer::Infinite => Some(Ordering::Greater),
            Answer::Between(lower, upper) => {
                if RBig::try_from(*lower).is_ok_and(|lower| lower >= *number) {
                    Some(Ordering::Greater)
                } else if RBig::try_from(*upper).is_ok_and(|upper| upper <= *number) {
                    Some(Ordering::Less)
                } else {
                    None
                }
            }
        }
    }

    pub fn is_precise(&self) -> bool {
        match self {
            Answer::Between(lower, upper) => upper - lower <= Answer::PRECISION * lower,
            _ => true,
        }
    }

    pub fn to_f64(&self) -> f64 {
        match self {
            Answer::Exact(value) => value.to_f64().value(),
            Answer::Infinite => f64::INFINITY,
            Answer::Between(lower, upper) => lower / 2.0 + upper / 2.0,
        }
    }
}

/// What a fraction may cost when bounds would do.
const QUICK: u64 = 300_000_000;
/// What it may cost when bounds have not settled the question.
const THOROUGH: u64 = 30_000_000_000;
/// With more edges than this, even small fractions are not quick.
const QUICK_EDGES: usize = 400_000;
/// Up to this many states, the answer is always a fraction.
const SMALL: usize = 1000;

impl Settings<'_> {
    pub(crate) fn is_settled_by(&self, answer: &Answer) -> bool {
        answer.is_precise() && self.threshold.is_none_or(|threshold| answer.compare(threshold).is_some())
    }

    /// Tries for fractions if they are quick, then for bounds, and for fractions again if the bounds leave a doubt.
    ///
    /// `grows` says that the fractions can be huge however few the states are.
    pub(crate) fn escalate<T>(
        &self,
        process: &Process,
        grows: bool,
        exactly: impl Fn(&mut Work) -> Result<T, Halt>,
        enclosed: impl Fn(&mut Work) -> Result<T, Halt>,
        is_settled: impl Fn(&T) -> bool,
    ) -> Result<T, Interrupted> {
        let work = |allowance| Work::new(allowance, self.interrupt);
        let attempt = |allowance| unless_spent(exactly(&mut work(allowance))).map_err(|_| Interrupted);
        let mut states = (0..process.node_count() as u32).filter(|&node| !process.is_inner(node));
        let small = states.nth(SMALL).is_none() && !grows;
        let allowance = match () {
            _ if self.exact => Some(Work::UNLIMITED),
            _ if self.prefer_bounds => None,
            _ if small => Some(Work::UNLIMITED),
            _ => (process.edge_count() <= QUICK_EDGES).then_some(QUICK),
        };
        if let Some(found) = allowance.map(attempt).transpose()?.flatten() {
            return Ok(found);
        }
        let bounds = enclosed(&mut work(Work::UNLIMITED)).map_err(|_| Interrupted)?;
        if is_settled(&bounds) { Ok(bounds) } else { Ok(attempt(THOROUGH)?.unwrap_or(bounds)) }
    }
}
