use super::{Engine, Event, Lit, Propagated, Reason};
use smallvec::SmallVec;

#[derive(Clone, Default)]
pub(super) struct Clause {
    /// The first two are watched. No two are on the same side of one variable. Empty once it is forgotten.
    pub lits: SmallVec<[Lit; 3]>,
    /// For a learnt clause, the number of levels that it spanned: the fewer, the more useful.
    pub glue: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Watch {
    /// The lower bound at which the watched literal becomes false.
    threshold: i64,
    /// Another literal of the clause. While it holds, the clause need not be read.
    blocker: Lit,
    clause: u32,
}

impl Engine {
    /// States at the root that one of the literals holds.
    pub fn add_clause(&mut self, lits: impl IntoIterator<Item = Lit>) {
        let mut lits: SmallVec<[Lit; 3]> = lits.into_iter().filter(|&lit| !self.holds(!lit)).collect();
        if lits.iter().any(|&lit| self.holds(lit)) {
            return;
        }
        lits.sort_unstable();
        lits.dedup_by_key(|lit| lit.var);
        if lits.windows(2).any(|pair| pair[0].var == -pair[1].var && pair[1].bound <= (!pair[0]).bound) {
            return;
        }
        match lits[..] {
            [] => self.refuted = true,
            [only] => self.record(only, Reason::Decision),
            _ => drop(self.attach(Clause { lits, glue: 0 })),
        }
    }

    pub(super) fn attach(&mut self, clause: Clause) -> u32 {
        let number = self.vacant.pop().unwrap_or_else(|| {
            self.clauses.push(Clause::default());
            self.clauses.len() as u32 - 1
        });
        self.watch(clause.lits[0], clause.lits[1], number);
        self.watch(clause.lits[1], clause.lits[0], number);
        self.clauses[number as usize] = clause;
        number
    }

    fn watch(&mut self, lit: Lit, blocker: Lit, clause: u32) {
        self.sides[(!lit).var.side()].watches.push(Watch { threshold: (!lit).bound, blocker, clause });
    }

    pub(super) fn visit_watches(&mut self, event: Event) -> Propagated {
        let mut watches = std::mem::take(&mut self.sides[event.var.side()].watches);
        self.work += watches.len() as u64 / 8;
        let (mut position, mut outcome) = (0, Ok(()));
        while position < watches.len() && outcome.is_ok() {
            let watch = watches[position];
            position += 1;
            if watch.threshold <= event.old || watch.threshold > event.new || self.holds(watch.blocker) {
                continue;
            }
            let (lits, lows) = (&mut self.clauses[watch.clause as usize].lits[..], &self.lows);
            if lits[0].var == -event.var {
                lits.swap(0, 1);
            }
            let other = lits[0];
            watches[position - 1].blocker = other;
            if lows[other.var.side()] >= other.bound {
                continue;
            }
            self.work += 1 + lits.len() as u64 / 8;
            match lits[2..].iter().position(|&lit| lows[(!lit).var.side()] < (!lit).bound) {
                Some(found) => {
                    lits.swap(1, found + 2);
                    let replacement = lits[1];
                    self.watch(replacement, other, watch.clause);
                    position -= 1;
                    watches.swap_remove(position);
                }
                None => outcome = self.set(other, Reason::Clause(watch.clause)),
            }
        }
        self.sides[event.var.side()].watches = watches;
        outcome
    }

    /// Drops the less useful half of the learnt clauses, if there are many.
    pub(super) fn forget(&mut self) {
        if self.learnt.len() < 2000 + 200 * self.forgettings.min(100) {
            return;
        }
        self.forgettings += 1;
        let mut is_reason = vec![false; self.clauses.len()];
        for event in &self.trail {
            if let Reason::Clause(clause) = event.reason {
                is_reason[clause as usize] = true;
            }
        }
        let mut ranked: Vec<u32> = self.learnt.iter().rev().copied().filter(|&c| !is_reason[c as usize]).collect();
        ranked.sort_by_key(|&clause| self.clauses[clause as usize].glue);
        for &clause in &ranked[ranked.len() / 2..] {
            self.clauses[clause as usize] = Clause::default();
            self.vacant.push(clause);
        }
        let clauses = &self.clauses;
        self.learnt.retain(|&clause| !clauses[clause as usize].lits.is_empty());
        for side in &mut self.sides {
            side.watches.retain(|watch| !clauses[watch.clause as usize].lits.is_empty());
        }
    }

    /// The most active undecided literal of the latest learnt clause that does not hold yet, as in BerkMin.
    pub fn pressing_literal(&self) -> Option<Lit> {
        let recent = self.learnt.iter().rev().take(256).map(|&clause| &self.clauses[clause as usize]);
        let unmet = recent.filter(|clause| !clause.lits.iter().any(|&lit| self.holds(lit)));
        unmet.into_iter().find_map(|clause| {
            let open = clause.lits.iter().filter(|lit| self.truth(**lit).is_none() && self.width(lit.var) < 1 << 16);
            open.max_by(|a, b| self.activity(a.var).total_cmp(&self.activity(b.var))).copied()
        })
    }

    /// An undecided literal of a stated clause that does not hold yet.
    pub fn open_case(&mut self) -> Option<Lit> {
        self.work += self.clauses.len() as u64;
        let stated = self.clauses.iter().rev().filter(|clause| clause.glue == 0);
        let mut unmet = stated.filter(|clause| !clause.lits.iter().any(|&lit| self.holds(lit)));
        unmet.find_map(|clause| clause.lits.iter().copied().find(|&lit| self.truth(lit).is_none()))
    }
}
