use super::clauses::Clause;
use super::{Engine, Lit, Propagated, Reason, Var};
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// What a conflict teaches: a clause of which only the first literal was decided at `level`.
pub struct Lesson {
    lits: SmallVec<[Lit; 3]>,
    glue: u32,
    /// The decisions up to this level have no solution.
    pub level: usize,
    /// The level at which the clause implies its first literal.
    pub implies_at: usize,
}

impl Engine {
    /// Resolves the latest conflict to its first unique implication point. `None` if it depends on no decision.
    pub fn analyse(&mut self) -> Option<Lesson> {
        // Events, each with the bound that the conflict needs of it.
        let mut needed = BTreeMap::<u32, i64>::new();
        let mut lits = std::mem::take(&mut self.conflict);
        let (pivot, level) = loop {
            self.work += 4 * lits.len() as u64;
            for lit in lits.drain(..) {
                let Some(event) = self.cause(lit) else { continue };
                needed.entry(event).and_modify(|bound| *bound = lit.bound.max(*bound)).or_insert_with(|| {
                    self.bump(lit.var);
                    lit.bound
                });
            }
            let (position, bound) = needed.pop_last()?;
            let event = self.trail[position as usize];
            let lit = event.var.at_least(bound);
            if needed.last_key_value().is_none_or(|(&next, _)| self.trail[next as usize].level < event.level) {
                break (lit, event.level as usize);
            }
            self.explain(lit, event.reason, position, &mut lits);
        };
        let mut lesson = Lesson { lits: SmallVec::from_slice(&[!pivot]), glue: 1, level, implies_at: 0 };
        let mut previous_level = 0;
        for (&position, &bound) in needed.iter().rev() {
            let event = self.trail[position as usize];
            if lesson.lits.iter().any(|lit| lit.var == -event.var) || self.follows(position, bound, &needed, &mut lits)
            {
                continue;
            }
            lesson.lits.push(!event.var.at_least(bound));
            lesson.implies_at = lesson.implies_at.max(event.level as usize);
            lesson.glue += u32::from(std::mem::replace(&mut previous_level, event.level) != event.level);
        }
        self.conflict = lits;
        self.decay();
        Some(lesson)
    }

    /// Keeps a lesson and applies it, after a backtrack to below its level but not below `implies_at`.
    pub fn learn(&mut self, lesson: Lesson) -> Propagated {
        self.forget();
        let first = lesson.lits[0];
        if lesson.lits.len() == 1 {
            return self.imply(first, &[]);
        }
        let clause = self.attach(Clause { lits: lesson.lits, glue: lesson.glue });
        self.learnt.push(clause);
        self.set(first, Reason::Clause(clause))
    }

    /// Whether the other needed bounds imply this one. Only those of earlier events count, so no two excuse each other.
    fn follows(&self, position: u32, bound: i64, needed: &BTreeMap<u32, i64>, scratch: &mut Vec<Lit>) -> bool {
        let event = self.trail[position as usize];
        if matches!(event.reason, Reason::Decision | Reason::Linear(_)) {
            return false;
        }
        scratch.clear();
        self.explain(event.var.at_least(bound), event.reason, position, scratch);
        let is_needed = |lit: Lit, cause| needed.get(&cause).is_some_and(|&bound| bound >= lit.bound);
        scratch.iter().all(|&lit| self.cause(lit).is_none_or(|cause| is_needed(lit, cause)))
    }

    /// The event that made a literal true, unless it holds at the root.
    #[inline]
    fn cause(&self, lit: Lit) -> Option<u32> {
        let side = &self.sides[lit.var.side()];
        if side.root_low >= lit.bound {
            return None;
        }
        let mut position = side.last_event;
        while self.trail[position as usize].old >= lit.bound {
            position = self.trail[position as usize].previous;
        }
        Some(position)
    }

    /// Adds literals that held before an event, and imply `lit` by the reason.
    pub(super) fn explain(&self, lit: Lit, reason: Reason, event: u32, out: &mut Vec<Lit>) {
        match reason {
            Reason::Decision => unreachable!("a decision is the first event of its level"),
            Reason::Clause(clause) => {
                out.extend(self.clauses[clause as usize].lits.iter().filter(|l| l.var != lit.var).map(|&l| !l));
            }
            Reason::Linear(number) => self.explain_linear(number, lit, event, out),
            Reason::Stored(start, end) => out.extend_from_slice(&self.stored[start as usize..end as usize]),
        }
    }

    fn bump(&mut self, var: Var) {
        let variable = &mut self.variables[var.number()];
        variable.activity += self.activity_step;
        if let Some(subject) = variable.subject {
            self.variables[subject.number()].activity += self.activity_step;
        }
    }

    fn decay(&mut self) {
        self.activity_step *= 1.05;
        if self.activity_step > 1e100 {
            for variable in &mut self.variables {
                variable.activity /= self.activity_step;
            }
            self.activity_step = 1.0;
        }
    }
}
