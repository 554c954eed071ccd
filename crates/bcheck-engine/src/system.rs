use crate::{Options, Tally};
use bcheck_eval::{Expansion, Phase, Program, StopKind, Worker};
use bcheck_explore::{StateId, System, Targets, Visit};
use std::ops::ControlFlow;

/// What a command does with each state of a search, besides checking and counting it. It runs on the search's threads.
pub trait Inspector: Sync {
    /// One for each thread, such as its compiled formulas.
    type Worker: Send;
    /// What it writes down about consecutive states. Where one such stretch ends and the next begins varies.
    type Notes: Default + Send;
    /// Whether stretches list the targets of their edges: one for each successor of each expansion, in order.
    const KEEPS_EDGES: bool = false;
    /// Whether a fault ends the search, unless `--keep-going` is given.
    const STOPS_AT_FAULTS: bool = true;

    fn worker(&self, worker: &mut Worker) -> Self::Worker;

    /// The term that it evaluates in each state, which may tell elements apart that the machine does not.
    fn term(&self) -> Option<&bcheck_model::Term> {
        None
    }

    /// Sees a running state, one whose variables have values, before it is expanded. `Break` ends the search.
    fn state(&self, _: &mut Self::Worker, _: &mut Worker, _: Visit<'_>, _: &mut Self::Notes) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// Sees what a state leads to: also the root, and each valuation of the constants.
    fn expansion(&self, _: &mut Self::Worker, _: Visit<'_>, _: &Expansion, _: &mut Self::Notes) {}
}

impl Inspector for () {
    type Worker = ();
    type Notes = ();

    fn worker(&self, _: &mut Worker) {}
}

pub(crate) struct MachineSystem<'a, I> {
    pub program: &'a Program,
    pub options: &'a Options,
    pub inspector: &'a I,
    /// If the program's batch is full, the search ends at the first running state with this number or a later one.
    pub cap: StateId,
}

impl<I: Inspector> System for MachineSystem<'_, I> {
    type Worker = (Worker, I::Worker);
    type Notes = (Tally, I::Notes);

    fn worker(&self) -> Self::Worker {
        let mut worker = self.program.worker();
        let own = self.inspector.worker(&mut worker);
        (worker, own)
    }

    #[inline]
    fn expand(
        &self,
        (worker, own): &mut Self::Worker,
        visit: Visit<'_>,
        (tally, notes): &mut Self::Notes,
        targets: &mut Targets,
    ) -> ControlFlow<()> {
        let phase = self.program.phase(visit.state);
        // Only the levels before the running states can fill the batch, so all threads agree on it here.
        if phase == Phase::Running {
            if visit.number >= self.cap && self.program.batch_was_full() {
                return ControlFlow::Break(());
            }
            self.inspector.state(own, worker, visit, notes)?;
        }
        let expansion = worker.expand_classes(visit.state, visit.changed);
        for successor in &expansion.successors {
            targets.push(expansion.target(successor), successor.changed);
        }
        tally.record(visit, phase, expansion);
        self.inspector.expansion(own, visit, expansion, notes);

        // A limit can take seconds to reach, and the next state would most likely reach it again.
        let at_limit = phase == Phase::Running && expansion.gaps.iter().any(|gap| gap.stop.kind() == StopKind::Limit);
        if (at_limit || (I::STOPS_AT_FAULTS && tally.has_finding(self.options))) && !self.options.keep_going {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    }
}
