use crate::interval::Interval;
use crate::number::Number;
use crate::values::Values;
use crate::work::{Halt, Work};
use crate::{Answer, Interrupted, Process, Settings, bounded, strategy, unbounded};
use dashu::rational::RBig;

/// Answers a question about node 0.
pub fn solve(process: &Process, question: &Question, settings: &Settings) -> Result<Solution, Interrupted> {
    let grows = matches!(question.horizon, Horizon::Within(steps) if steps > 1000);
    settings.escalate(
        process,
        grows,
        |work| solve_in::<RBig>(process, question, work),
        |work| solve_in::<Interval>(process, question, work),
        |solution| settings.is_settled_by(&solution.answer),
    )
}

#[derive(Clone, Copy)]
pub struct Question<'a> {
    /// One for each node. Inner nodes are open.
    pub marks: &'a [Mark],
    pub measure: Measure<'a>,
    pub horizon: Horizon,
    pub direction: Direction,
    pub wants_strategy: bool,
}

/// A path ends at its first node that is not open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Open,
    Goal,
    Failure,
}

#[derive(Clone, Copy)]
pub enum Measure<'a> {
    /// The probability of ending at a goal.
    Arrival,
    /// The probability of not ending at a failure.
    Survival,
    /// The expected reward until a goal, given for each choice as a position in the process's fractions. Without a
    /// horizon, a path that misses the goals earns infinitely much.
    Reward(&'a [u32]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Horizon {
    Unbounded,
    Within(u64),
    /// Only the mark after exactly one step counts.
    Next,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Minimum,
    Maximum,
}

#[derive(Clone, Debug)]
pub struct Solution {
    pub answer: Answer,
    /// The choice to take in each node, if one was wanted and there is no horizon.
    pub strategy: Option<Vec<u32>>,
}

impl Direction {
    /// Whether `new` is strictly better than `old`.
    #[inline]
    pub(crate) fn prefers<T: PartialOrd>(self, new: T, old: T) -> bool {
        match self {
            Direction::Minimum => new < old,
            Direction::Maximum => new > old,
        }
    }
}

fn solve_in<N: Number>(process: &Process, question: &Question, work: &mut Work) -> Result<Solution, Halt> {
    let mut values = Values::<N>::new(process, question);
    let mut strategy = None;
    match question.horizon {
        Horizon::Unbounded => {
            unbounded::settle(&mut values, work)?;
            strategy = question.wants_strategy.then(|| strategy::optimal(&values));
        }
        Horizon::Within(steps) => bounded::sweep(&mut values, steps, work)?,
        Horizon::Next => bounded::sweep(&mut values, 1, work)?,
    }
    Ok(Solution { answer: values.answer(), strategy })
}
