//! Grounds and searches in turns: where a shape depends on an unknown, as in `f : 1..n --> S`, each value of that unknown
//! starts a problem of its own.
use super::form::Form;
use super::ground::{Grounder, Split, Stuck};
use super::label::Labelling;
use super::{Halted, Host, Searched};
use crate::Value;
use bcheck_model::{Name, Term};

/// How often windows are widened in search of a first solution.
const WIDENINGS: usize = 3;

/// How many problems may be started under a window, in all.
const WINDOWED_PROBLEMS: u64 = 4096;

/// The decisions and conflicts that may be spent on all the sizes in a window.
const SIZED_EFFORT: u64 = 30_000;

struct Stages<'a> {
    grounder: Grounder<'a>,
    unknowns: Vec<(Name, Form)>,
    cut: Option<Name>,
    /// The unknown whose size is being tried over a window. The sets in such a window are far too many, so only a few
    /// candidates are offered.
    sized: Option<Name>,
    offers_left: u64,
    effort_left: u64,
    problems_left: u64,
    depth: usize,
}

/// Why the stages ended early.
enum Ended {
    Stuck(Stuck),
    Window(Name),
}

impl From<Halted> for Ended {
    fn from(halted: Halted) -> Ended {
        Ended::Stuck(halted.into())
    }
}

pub fn run(unknowns: &[Name], predicate: &Term, host: &mut dyn Host) -> Result<Searched, Halted> {
    let offers_left = host.window().saturating_mul(host.window());
    let outcome = Grounder::new(unknowns, predicate, host).map_err(Ended::Stuck).and_then(|(grounder, forms)| {
        let unknowns = unknowns.iter().cloned().zip(forms).collect();
        let mut stages = Stages {
            grounder,
            unknowns,
            cut: None,
            sized: None,
            offers_left,
            effort_left: SIZED_EFFORT,
            problems_left: WINDOWED_PROBLEMS,
            depth: 0,
        };
        stages.solve().map(|()| stages.cut)
    });
    match outcome {
        Ok(None) => Ok(Searched::Complete),
        Ok(Some(unknown)) | Err(Ended::Window(unknown)) => Ok(Searched::Window(unknown)),
        Err(Ended::Stuck(Stuck::Halted)) => Err(Halted),
        Err(Ended::Stuck(_)) => Ok(Searched::Declined),
    }
}

impl Stages<'_> {
    fn solve(&mut self) -> Result<(), Ended> {
        match self.grounder.advance().map_err(Ended::Stuck)? {
            _ if self.grounder.problem.circuit.engine.refuted => Ok(()),
            Some(split) => self.split(&split),
            None => self.offer_solutions(),
        }
    }

    fn split(&mut self, split: &Split) -> Result<(), Ended> {
        let before = self.grounder.problem.clone();
        let mut labelling = Labelling::new(before.clone(), &split.targets, self.grounder.host.window());
        let (outer, owner) = (self.sized.clone(), &split.targets[0].0);
        self.depth += 1;
        while labelling.advance(self.grounder.host)? {
            if labelling.is_windowed() {
                self.problems_left = self.problems_left.checked_sub(1).ok_or_else(|| Ended::Window(owner.clone()))?;
                self.sized = outer.clone().or_else(|| split.is_size.then(|| owner.clone()));
            }
            self.grounder.host.poll(before.circuit.engine.size() as u64)?;
            let mut problem = before.clone();
            labelling.solution().into_iter().for_each(|lit| problem.circuit.engine.add_clause([lit]));
            problem.circuit.engine.settle();
            self.grounder.resume(problem);
            self.solve()?;
            self.sized = outer.clone();
        }
        self.depth -= 1;
        self.cut = self.cut.take().or(labelling.cut);
        Ok(())
    }

    fn offer_solutions(&mut self) -> Result<(), Ended> {
        let (problem, host) = self.grounder.finish();
        let mut labelling = Labelling::new(problem, &self.unknowns, host.window());
        labelling.allowance = self.sized.clone().map(|unknown| (unknown, self.effort_left));
        // Wider windows serve only to find a witness, so they give no more solutions than the first would have.
        let (mut offered, mut widened) = (0, None);
        for widenings in 0.. {
            while labelling.advance(host)? {
                if let Some(unknown) = widened.clone().filter(|_| offered == host.window()) {
                    return Err(Ended::Window(unknown));
                }
                if let Some(unknown) = &self.sized {
                    self.offers_left = self.offers_left.checked_sub(1).ok_or_else(|| Ended::Window(unknown.clone()))?;
                }
                let problem = &labelling.problem;
                let values = self
                    .unknowns
                    .iter()
                    .map(|(_, form)| problem.legend.read(form, &problem.circuit.engine, &mut |_| ()));
                host.offer(&values.collect::<Result<Vec<Value>, _>>().map_err(|_| Ended::Stuck(Stuck::Abandoned))?)?;
                offered += 1;
            }
            if offered > 0 || labelling.cut.is_none() || self.depth > 0 || widenings == WIDENINGS {
                break;
            }
            widened = labelling.cut.clone();
            labelling.widen();
        }
        self.cut = self.cut.take().or(labelling.cut);
        match labelling.allowance {
            Some((unknown, 0)) => return Err(Ended::Window(unknown)),
            Some((_, left)) => self.effort_left = left,
            None => {}
        }
        Ok(())
    }
}
