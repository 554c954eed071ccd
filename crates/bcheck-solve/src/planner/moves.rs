use super::goals::{GoalId, Goals, Position};
use crate::{Generator, Step};
use bcheck_model::{Name, Term};
use std::collections::{BTreeMap, BTreeSet};

/// The cost of a generator that needs a window: more than that of any other, whatever its penalties.
pub const WINDOW: f64 = 1e40;

/// Steps that bind at least one name or take a goal apart.
#[derive(Clone, Default)]
pub struct Move {
    /// About how many outcomes it has.
    pub size: f64,
    /// What it is chosen by: its size, with penalties.
    pub cost: f64,
    /// Each step, with the goal on whose behalf it may be undefined.
    pub actions: Vec<(Step, Option<GoalId>)>,
    /// The goals that hold afterwards, given those that it leaves.
    pub settles: Vec<GoalId>,
    /// New goals, each with the goal that it comes from.
    pub leaves: Vec<(GoalId, Term)>,
    /// The names that the branches of its steps bind.
    pub binds: Vec<Name>,
    /// The names that hold sequences afterwards.
    pub sequences: Vec<Name>,
    /// The goal that gives it its place among equally cheap moves.
    pub anchor: Option<GoalId>,
    pub may_repeat: bool,
    pub worth_searching: bool,
}

impl Move {
    pub fn over(size: f64) -> Move {
        Move::default().sized(size)
    }

    pub fn sized(self, size: f64) -> Move {
        Move { size, cost: size.clamp(1.0, WINDOW), ..self }
    }

    pub fn each(&mut self, name: &Name, generator: Generator, risk: Option<GoalId>) {
        self.actions.push((Step::Each(name.clone(), generator), risk));
    }

    /// Adds a step that cannot be undefined.
    pub fn then(&mut self, step: Step) {
        self.actions.push((step, None));
    }

    pub fn enumerates(&self) -> bool {
        self.actions.iter().any(|(step, _)| matches!(step, Step::Each(..) | Step::Either(_)))
    }

    pub fn or_cheaper(self, other: Option<Move>) -> Move {
        other.filter(|other| other.cost < self.cost).unwrap_or(self)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Goal(GoalId),
    Name(usize),
}

/// Windows come last; before them one group is finished before the next starts, each by its cheapest move.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_choice: bool,
    is_window: bool,
    group: usize,
    cost: u64,
    position: Position,
    subject: Subject,
}

/// The best move that each goal and each name offers.
#[derive(Default)]
pub struct Agenda {
    offers: BTreeMap<Subject, (Rank, Move)>,
    ranks: BTreeSet<Rank>,
}

impl Agenda {
    pub fn set(&mut self, subject: Subject, offer: Option<Move>, goals: &Goals) {
        if let Some((rank, _)) = self.offers.remove(&subject) {
            self.ranks.remove(&rank);
        }
        let Some(offer) = offer else { return };
        let anchor = offer.anchor.map(|goal| &goals[goal]);
        let is_choice = matches!(subject, Subject::Name(_)) || offer.cost > 1.0 || offer.enumerates();
        let rank = Rank {
            is_choice,
            is_window: offer.cost >= WINDOW,
            group: if is_choice { anchor.map_or(usize::MAX, |goal| goal.group) } else { 0 },
            cost: offer.cost.to_bits(),
            position: anchor.map(|goal| goal.position.clone()).unwrap_or_default(),
            subject,
        };
        self.ranks.insert(rank.clone());
        self.offers.insert(subject, (rank, offer));
    }

    /// Ranks the offers again, after the goals have changed groups.
    pub fn reorder(&mut self, goals: &Goals) {
        for (subject, (_, offer)) in std::mem::take(self).offers {
            self.set(subject, Some(offer), goals);
        }
    }

    pub fn offer_of(&self, subject: Subject) -> Option<&Move> {
        self.offers.get(&subject).map(|(_, offer)| offer)
    }

    /// The leftmost move that leaves no choice.
    pub fn first_forced(&self) -> Option<(&Position, &Move)> {
        let rank = self.ranks.first().filter(|rank| !rank.is_choice)?;
        Some((&rank.position, self.offer_of(rank.subject)?))
    }

    pub fn cheapest(&self) -> Option<&Move> {
        self.offer_of(self.ranks.first()?.subject)
    }
}
