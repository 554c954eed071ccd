use bcheck_model::{Name, Term};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeSet;

/// Where a conjunct stands in the predicate. Positions are ordered from left to right.
pub type Position = SmallVec<[u32; 4]>;
pub type GoalId = usize;

/// The position of a part of a conjunct.
pub fn inside(whole: &Position, index: usize) -> Position {
    whole.iter().copied().chain([index as u32]).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duty {
    /// The predicate states it.
    Stated,
    /// It must hold, and is what a move left of a conjunct.
    Derived,
    /// It must hold, and keeps the branches of a disjunction apart. It is not split in its turn.
    Apart,
    /// It follows from another goal, so it may generate and needs no test.
    Hint,
}

pub struct Goal {
    pub term: Term,
    pub position: Position,
    pub duty: Duty,
    pub is_total: bool,
    /// It never mentioned an unknown.
    pub is_closed: bool,
    /// The rank of its group of connected unknowns.
    pub group: usize,
    /// An earlier test has shown that its group has a solution.
    pub is_satisfiable: bool,
    /// How many of its names are open.
    pub open: usize,
    done: bool,
}

struct Unknown {
    name: Name,
    is_open: bool,
    goals: Vec<GoalId>,
    partial: Ordered,
}

type Ordered = BTreeSet<(Position, GoalId)>;

/// The goals and the unknowns, indexed so that binding a name costs only as much as its own goals.
#[derive(Default)]
pub struct Goals {
    goals: Vec<Goal>,
    unknowns: Vec<Unknown>,
    indices: FxHashMap<Name, usize>,
    /// All that must still be made to hold; of those, the ones that may be undefined, and the ones that can be tested.
    pending: Ordered,
    partial: Ordered,
    ready: Ordered,
    closed: Ordered,
    changed: BTreeSet<GoalId>,
    touched: BTreeSet<usize>,
    /// The group that new goals join.
    pub current_group: usize,
}

impl Goals {
    pub fn open(&mut self, name: &Name) {
        if self.indices.contains_key(name) {
            return;
        }
        self.touched.insert(self.unknowns.len());
        self.indices.insert(name.clone(), self.unknowns.len());
        self.unknowns.push(Unknown { name: name.clone(), is_open: true, goals: Vec::new(), partial: Ordered::new() });
    }

    pub fn is_open(&self, name: &Name) -> bool {
        self.indices.get(name).is_some_and(|&index| self.unknowns[index].is_open)
    }

    pub fn is_known(&self, term: &Term) -> bool {
        !term.free_names().iter().any(|name| self.is_open(name))
    }

    pub fn open_names<'a>(&'a self, term: &'a Term) -> impl Iterator<Item = &'a Name> {
        term.free_names().iter().filter(|name| self.is_open(name))
    }

    /// The open names of some goals, in the order in which they were opened.
    pub fn names_of(&self, goals: &[GoalId]) -> Vec<Name> {
        let indices: BTreeSet<usize> = goals.iter().flat_map(|&goal| self.open_indices(&self[goal].term)).collect();
        indices.into_iter().map(|index| self.unknowns[index].name.clone()).collect()
    }

    fn open_indices(&self, term: &Term) -> Vec<usize> {
        self.open_names(term).map(|name| self.indices[name]).collect()
    }

    pub fn index_of(&self, name: &Name) -> usize {
        self.indices[name]
    }

    pub fn add(&mut self, term: Term, position: Position, duty: Duty, is_total: bool) {
        let (id, names) = (self.goals.len(), self.open_indices(&term));
        let entry = (position.clone(), id);
        let is_closed = names.is_empty() && duty == Duty::Stated;
        for &index in &names {
            self.unknowns[index].goals.push(id);
            self.touched.insert(index);
            if !is_total && duty != Duty::Hint {
                self.unknowns[index].partial.insert(entry.clone());
            }
        }
        if duty != Duty::Hint {
            if !is_total {
                self.partial.insert(entry.clone());
            }
            if names.is_empty() {
                if is_closed { &mut self.closed } else { &mut self.ready }.insert(entry.clone());
            }
            self.pending.insert(entry);
        }
        self.changed.insert(id);
        let (group, open) = (self.current_group, names.len());
        self.goals.push(Goal {
            term,
            position,
            duty,
            is_total,
            is_closed,
            group,
            is_satisfiable: false,
            open,
            done: false,
        });
    }

    pub fn finish(&mut self, goal: GoalId) {
        self.goals[goal].done = true;
        let entry = (self[goal].position.clone(), goal);
        for list in [&mut self.pending, &mut self.partial, &mut self.ready, &mut self.closed] {
            list.remove(&entry);
        }
        for index in self.open_indices(&self[goal].term) {
            self.unknowns[index].partial.remove(&entry);
            self.touched.insert(index);
        }
        self.changed.insert(goal);
    }

    pub fn bind(&mut self, name: &Name) {
        let Some(&index) = self.indices.get(name).filter(|&&index| self.unknowns[index].is_open) else { return };
        self.unknowns[index].is_open = false;
        self.touched.insert(index);
        for id in std::mem::take(&mut self.unknowns[index].goals) {
            let goal = &mut self.goals[id];
            goal.open -= 1;
            if goal.done {
                continue;
            }
            if goal.open == 0 && goal.duty != Duty::Hint {
                self.ready.insert((goal.position.clone(), id));
            }
            self.changed.insert(id);
            // A goal with many open names offers nothing new to any of them.
            if goal.open <= 8 {
                self.touched.extend(self.open_indices(&self[id].term));
            }
        }
    }

    pub fn is_waiting(&self, goal: GoalId) -> bool {
        !self[goal].done && self[goal].open > 0
    }

    pub fn take_changed(&mut self) -> BTreeSet<GoalId> {
        std::mem::take(&mut self.changed)
    }

    pub fn take_touched(&mut self) -> Vec<(usize, Name)> {
        std::mem::take(&mut self.touched).into_iter().map(|index| (index, self.unknowns[index].name.clone())).collect()
    }

    /// The unfinished goals that mention an open name, from left to right.
    pub fn about(&self, name: &Name) -> Vec<GoalId> {
        let mut goals: Vec<GoalId> = self.unfinished_about(name).collect();
        goals.sort_by_key(|&goal| &self[goal].position);
        goals
    }

    pub fn unfinished_about(&self, name: &Name) -> impl Iterator<Item = GoalId> {
        self.unknowns[self.indices[name]].goals.iter().copied().filter(|&goal| !self[goal].done)
    }

    pub fn is_needed(&self, name: &Name) -> bool {
        self.unfinished_about(name).any(|goal| self[goal].duty != Duty::Hint)
    }

    pub fn first_partial_about(&self, name: &Name) -> Option<&Position> {
        self.unknowns[self.indices[name]].partial.first().map(|(position, _)| position)
    }

    /// The leftmost goal that can be tested. One without unknowns waits for those to its left that may be undefined.
    pub fn next_test(&self, any_order: bool) -> Option<GoalId> {
        let unhindered =
            |entry: &&(Position, GoalId)| any_order || self.partial.first().is_none_or(|first| first >= entry);
        self.closed.first().filter(unhindered).into_iter().chain(self.ready.first()).min().map(|&(_, goal)| goal)
    }

    pub fn pending_count(&self) -> usize {
        self.pending.len()
    }

    /// The goals that must still be made to hold, from left to right.
    pub fn pending(&self) -> impl Iterator<Item = GoalId> {
        self.pending.iter().map(|&(_, goal)| goal)
    }

    /// The pending goals to the left of a position, the nearest first.
    pub fn left_of(&self, position: &Position) -> impl Iterator<Item = GoalId> {
        self.pending.range(..(position.clone(), 0)).rev().map(|&(_, goal)| goal)
    }
}

impl std::ops::Index<GoalId> for Goals {
    type Output = Goal;

    fn index(&self, goal: GoalId) -> &Goal {
        &self.goals[goal]
    }
}

impl std::ops::IndexMut<GoalId> for Goals {
    fn index_mut(&mut self, goal: GoalId) -> &mut Goal {
        &mut self.goals[goal]
    }
}
