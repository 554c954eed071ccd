use super::{Animator, offers};
use crate::trace::last_state;
use crate::{FindingKind, Progress, Report};
use bcheck_eval::{Phase, Value};
use bcheck_model::Term;

/// How the next step is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick {
    First,
    Random,
}

/// How a run of steps ended.
pub struct Drive {
    /// Not counting the set-up and the initialisation.
    pub steps: usize,
    pub is_at_goal: bool,
    /// As [`Animator::report`], but of the steps that were taken or tried, and of none beyond them.
    pub report: Report,
}

impl Animator {
    /// Initialises if need be, and takes up to `count` steps. It stops at a fault, at the goal, and where nothing is
    /// enabled.
    pub fn drive(&mut self, count: usize, pick: Pick, goal: Option<&Term>) -> Drive {
        while self.phase() != Phase::Running && self.step(pick) {}
        let goal = goal.filter(|_| self.phase() == Phase::Running).map(|goal| self.worker.formula(goal, &[]));
        let (mut steps, mut at_goal, mut is_stuck) = (0, Ok(false), self.phase() != Phase::Running);
        while !is_stuck && self.options.control.interruption().is_none() {
            let state = last_state(&self.path);
            if !self.worker.check(state).faults.is_empty() {
                break;
            }
            if let Some(goal) = &goal {
                at_goal = self.worker.evaluate(goal, state, &[]).map(|value| value == Value::Bool(true));
            }
            if steps == count || !matches!(at_goal, Ok(false)) {
                break;
            }
            is_stuck = !self.step(pick);
            steps += usize::from(!is_stuck);
            self.options.control.set_progress(Progress::Counting {
                what: "steps",
                done: steps as u64,
                total: count as u64,
            });
        }
        if self.options.control.interruption().is_some() {
            let mut report = self.bare_report();
            report.omit(self.options.control.omission());
            return Drive { steps, is_at_goal: false, report };
        }
        let mut report = self.report();
        if is_stuck {
            let gaps = self.offers().gaps.clone();
            gaps.iter().for_each(|stop| report.add_stop(stop, &self.options));
        } else {
            report.findings.retain(|finding| finding.kind != FindingKind::Deadlock && finding.attempt.is_none());
        }
        if let Err(stop) = &at_goal {
            report.add_stop(stop, &self.options);
        }
        Drive { steps, is_at_goal: matches!(at_goal, Ok(true)), report }
    }

    /// Whether there was a step to take, and none that goes wrong.
    fn step(&mut self, pick: Pick) -> bool {
        let next = match pick {
            Pick::Random => {
                offers::draw(&self.program, &mut self.worker, last_state(&self.path), self.share, &mut self.random)
            }
            Pick::First => {
                let offers = self.offers();
                offers.ways.first().filter(|_| offers.faults.is_empty()).map(|way| way.transition.clone())
            }
        };
        next.map(|transition| self.push(transition)).is_some()
    }
}
