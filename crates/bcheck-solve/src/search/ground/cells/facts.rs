use crate::search::engine::Lit;
use crate::search::form::Form;
use crate::search::ground::{Ground, Grounder, Scope, Scoped};
use bcheck_model::{Binder, Kind, Op, Term};

/// What holds of a cell in every solution in which it exists.
#[derive(Clone, Default)]
pub struct Facts {
    /// It equals this term, which has no form yet.
    pub definition: Option<Scoped>,
    /// It is a member of these.
    pub choices: Vec<Scoped>,
    /// It is a subset of these.
    pub within: Vec<Scoped>,
    /// Its domain is a subset of these.
    pub domain: Vec<Scoped>,
    /// Its range is a subset of these.
    pub range: Vec<Scoped>,
    /// It is a function with this domain.
    pub total: Vec<Scoped>,
    /// It is a sequence of different members of these, and if the flag is set, of all of them.
    pub injective: Vec<(Scoped, bool)>,
    pub functional: bool,
    pub sequence: bool,
}

impl Facts {
    /// The sets from which its entries would come.
    pub fn sets(&self) -> Vec<&Scoped> {
        let ranges = self.range.iter().filter(|_| !self.functional);
        let items = self.injective.iter().map(|items| &items.0);
        self.choices.iter().chain(&self.domain).chain(&self.within).chain(ranges).chain(items).collect()
    }

    pub fn add_member(&mut self, set: &Scoped) {
        let inner = |term: &Term| set.scope.around(term);
        match set.term.kind() {
            Kind::Op(Op::Universe, _) => {}
            Kind::Op(Op::Intersection, sides) => sides.iter().for_each(|side| self.add_member(&inner(side))),
            Kind::Op(Op::Difference, sides) => self.add_member(&inner(&sides[0])),
            Kind::Op(Op::Subsets { .. }, base) => self.add_superset(&inner(&base[0])),
            Kind::Op(Op::Relations { functional, total, .. }, sides) => {
                self.domain.push(inner(&sides[0]));
                self.range.push(inner(&sides[1]));
                self.total.extend((*functional && *total).then(|| inner(&sides[0])));
                self.functional |= functional;
            }
            Kind::Op(Op::Sequences { injective, surjective, .. }, items) => {
                self.range.push(inner(&items[0]));
                self.injective.extend(injective.then(|| (inner(&items[0]), *surjective)));
                (self.functional, self.sequence) = (true, true);
            }
            Kind::Binder(Binder::Comprehension, names, condition, _) if names.len() == 1 => {
                for conjunct in condition.conjuncts() {
                    let Some((op, [left, right])) = conjunct.as_op() else { continue };
                    match op {
                        _ if left.as_name() != Some(&names[0]) || right.mentions(&names[0]) => {}
                        Op::Member => self.add_member(&inner(right)),
                        Op::Subset | Op::ProperSubset => self.add_superset(&inner(right)),
                        _ => {}
                    }
                }
            }
            _ => self.choices.push(set.clone()),
        }
    }

    fn add_superset(&mut self, set: &Scoped) {
        self.within.push(set.clone());
        if set.term.ty().is_relation() {
            self.domain.push(set.side(0));
            self.range.push(set.side(1));
        }
    }
}

impl Grounder<'_> {
    /// Each round of goals states its facts anew.
    pub(in crate::search::ground) fn forget_facts(&mut self) {
        for cell in self.open_cells() {
            let cell = &mut self.problem.cells[cell];
            cell.facts = cell.inherited.clone();
        }
    }

    /// The facts of the cell that a term stands for, if it does.
    fn facts(&mut self, term: &Term, scope: &Scope) -> Ground<Option<&mut Facts>> {
        if !matches!(term.kind(), Kind::Name(_) | Kind::Op(Op::Apply | Op::Left | Op::Right | Op::Field(_), _)) {
            return Ok(None);
        }
        Ok(match self.attempt(|this| this.expression(term, scope))? {
            Some(Form::Cell(cell)) => Some(&mut self.problem.cells[cell].facts),
            _ => None,
        })
    }

    pub(in crate::search::ground) fn note_member(&mut self, value: &Term, set: &Scoped) -> Ground<()> {
        if let Some(form) = self.attempt(|this| this.expression(value, &set.scope))? {
            self.note_form(&form, set);
        }
        Ok(())
    }

    fn note_form(&mut self, form: &Form, set: &Scoped) {
        match form {
            Form::Cell(cell) => self.problem.cells[*cell].facts.add_member(set),
            Form::Pair(sides) => {
                self.note_form(&sides.0, &set.side(0));
                self.note_form(&sides.1, &set.side(1));
            }
            Form::Record(fields) => {
                for (position, field) in fields.iter().enumerate() {
                    set.field(position).inspect(|set| self.note_form(field, set));
                }
            }
            _ => {}
        }
    }

    pub(in crate::search::ground) fn note_subset(&mut self, subset: &Term, set: &Scoped) -> Ground<()> {
        match subset.as_op() {
            Some((Op::Union, sides)) => sides.iter().try_for_each(|side| self.note_subset(side, set))?,
            Some((Op::SetOf, members)) => members.iter().try_for_each(|member| self.note_member(member, set))?,
            Some((Op::Interval, ends)) => {
                let parts = self.attempt(|this| this.ends_within(ends, &set.term, &set.scope))?;
                parts.into_iter().flatten().for_each(|part| self.state([part]));
            }
            Some((op @ (Op::Domain | Op::Range), [relation])) => {
                if let Some(facts) = self.facts(relation, &set.scope)? {
                    if op == Op::Domain { &mut facts.domain } else { &mut facts.range }.push(set.clone());
                }
            }
            _ => self.facts(subset, &set.scope)?.into_iter().for_each(|facts| facts.add_superset(set)),
        }
        if let Some((Op::Interval, _)) = set.term.as_op() {
            let parts = self.attempt(|this| this.subset_parts(subset, &set.term, &set.scope))?;
            parts.into_iter().flatten().for_each(|part| self.state([part]));
        }
        Ok(())
    }

    pub(in crate::search::ground) fn note_equation(&mut self, side: &Term, other: &Scoped) -> Ground<()> {
        let is_recursive =
            side.free_names().iter().any(|name| side.as_name() == Some(name) && other.term.mentions(name));
        if let Some(facts) = self.facts(side, &other.scope)? {
            facts.definition = facts.definition.take().or((!is_recursive).then(|| other.clone()));
            return Ok(());
        }
        if let Some((Op::Concat | Op::Append | Op::Prepend | Op::Reverse | Op::Front | Op::Tail, _)) = side.as_op() {
            let same_length = self.attempt(|this| {
                let (left, right) =
                    (this.length_by_parts(side, &other.scope)?, this.length_by_parts(&other.term, &other.scope)?);
                Ok(this.circuit().equal(&left, &right))
            })?;
            self.state([same_length.flatten().unwrap_or(Lit::TRUE)]);
        }
        if side.ty().is_set() { self.note_subset(side, other) } else { Ok(()) }
    }

    pub(in crate::search::ground) fn note_sequence(&mut self, term: &Term, scope: &Scope) -> Ground<()> {
        if let Some(facts) = self.facts(term, scope)? {
            (facts.functional, facts.sequence) = (true, true);
        }
        Ok(())
    }
}
