use super::{Ground, Grounder, MOST_ENTRIES, Scope, Stuck, Supported};
use crate::Value;
use crate::search::engine::Lit;
use crate::search::form::{Entry, Form, Set};
use bcheck_model::{Binder, Kind, Op, Term};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// The most nodes of a relation whose transitive closure is spelt out.
const MOST_NODES: usize = 32;

/// The most times that a relation is composed with itself.
const MOST_STEPS: i64 = 16;

impl Grounder<'_> {
    pub(super) fn relation_operator(&mut self, op: Op, operands: &[Term], scope: &Scope) -> Ground<Form> {
        match op {
            Op::Domain | Op::Range | Op::Inverse => {
                let relation = self.set(&operands[0], scope)?;
                self.project(op, &relation)
            }
            Op::Identity => {
                let set = self.set(&operands[0], scope)?;
                let twice =
                    |entry: &Entry| Entry { value: Form::pair(entry.value.clone(), entry.value.clone()), ..*entry };
                self.set_of(set.entries.iter().map(twice).collect())
            }
            Op::Image => {
                let restricted = self.restrict(&operands[0], 0, &operands[1], true, scope)?;
                let restricted = self.entries(&restricted)?;
                self.project(Op::Range, &restricted)
            }
            Op::DomainRestriction => self.restrict(&operands[1], 0, &operands[0], true, scope),
            Op::DomainSubtraction => self.restrict(&operands[1], 0, &operands[0], false, scope),
            Op::RangeRestriction => self.restrict(&operands[0], 1, &operands[1], true, scope),
            Op::RangeSubtraction => self.restrict(&operands[0], 1, &operands[1], false, scope),
            Op::Override => {
                let (old, new) = (self.set(&operands[0], scope)?, self.set(&operands[1], scope)?);
                let kept = self.filter(&old, |this, pair| {
                    let images = this.images(&new, &pair.sides().supported()?.0)?;
                    Ok(!this.any(images.iter().map(|image| image.0)))
                })?;
                let entries = self.entries(&kept)?.entries.iter().chain(&new.entries).cloned().collect();
                self.set_with(entries, |set| {
                    set.functional |= old.functional && new.functional;
                    set.distinct |= old.distinct && new.distinct;
                })
            }
            Op::Composition | Op::DirectProduct | Op::ParallelProduct => {
                let (first, second) = (self.set(&operands[0], scope)?, self.set(&operands[1], scope)?);
                self.join(op, &first, &second)
            }
            Op::Iterate => {
                let times =
                    self.integer(&operands[1], scope)?.as_constant().filter(|times| (1..=MOST_STEPS).contains(times));
                let (step, mut walks) = (self.set(&operands[0], scope)?, self.expression(&operands[0], scope)?);
                for _ in 1..times.supported()? {
                    let so_far = self.entries(&walks)?;
                    walks = self.join(Op::Composition, &so_far, &step)?;
                }
                Ok(walks)
            }
            Op::TransitiveClosure => {
                let relation = self.set(&operands[0], scope)?;
                self.closure(relation)
            }
            _ => self.sequence_operator(op, operands, scope),
        }
    }

    pub(super) fn project(&mut self, op: Op, relation: &Set) -> Ground<Form> {
        let mut entries = Vec::new();
        for entry in &relation.entries {
            let (left, right) = entry.value.sides().supported()?;
            let value = match op {
                Op::Domain => left,
                Op::Range => right,
                _ => Form::pair(right, left),
            };
            entries.push(Entry { value, ..*entry });
        }
        self.set_with(entries, |set| {
            set.distinct |= op == Op::Domain && relation.functional || op == Op::Inverse && relation.distinct;
        })
    }

    /// The pairs of a relation whose left (0) or right (1) side is, or is not, in a set.
    fn restrict(&mut self, relation: &Term, side: usize, set: &Term, inside: bool, scope: &Scope) -> Ground<Form> {
        let relation = self.set(relation, scope)?;
        self.filter(&relation, |this, pair| {
            let member = this.member(&pair.parts().supported()?[side], set, scope)?;
            Ok(if inside { member } else { !member })
        })
    }

    fn join(&mut self, op: Op, first: &Set, second: &Set) -> Ground<Form> {
        let mut entries = Vec::new();
        for entry in &first.entries {
            let (from, to) = entry.value.sides().supported()?;
            let mut partners = match op {
                Op::ParallelProduct => {
                    second.entries.iter().map(|other| (other.present, other.value.clone())).collect()
                }
                _ => self.images(second, if op == Op::Composition { &to } else { &from })?,
            };
            if op != Op::ParallelProduct && second.functional && partners.len() > 1 {
                partners = vec![(self.any(partners.iter().map(|partner| partner.0)), self.select(partners)?)];
            }
            for (linked, partner) in partners {
                let value = match op {
                    Op::Composition => Form::pair(from.clone(), partner),
                    Op::DirectProduct => Form::pair(from.clone(), Form::pair(to.clone(), partner)),
                    _ => {
                        let (left, right) = partner.sides().supported()?;
                        Form::pair(Form::pair(from.clone(), left), Form::pair(to.clone(), right))
                    }
                };
                entries.push(Entry { value, present: self.all([entry.present, linked]) });
            }
            if entries.len() > MOST_ENTRIES {
                return Err(Stuck::Unsupported);
            }
        }
        self.set_of(entries)
    }

    /// Warshall's algorithm, on literals.
    fn closure(&mut self, relation: Rc<Set>) -> Ground<Form> {
        let (mut paths, mut nodes) = (BTreeMap::new(), BTreeSet::new());
        let relation = self.concrete(relation)?;
        for entry in &relation.entries {
            let (from, to) = entry.value.known().and_then(Value::as_pair).supported()?;
            nodes.extend([from, to]);
            paths.insert((from, to), entry.present);
        }
        if nodes.len() > MOST_NODES {
            return Err(Stuck::Unsupported);
        }
        for &middle in &nodes {
            for (&from, &to) in nodes.iter().flat_map(|from| nodes.iter().map(move |to| (from, to))) {
                if let (Some(&first), Some(&second)) = (paths.get(&(from, middle)), paths.get(&(middle, to)))
                    && from != middle
                    && to != middle
                {
                    let through = self.all([first, second]);
                    let path = paths.entry((from, to)).or_insert(Lit::FALSE);
                    *path = self.any([*path, through]);
                }
            }
        }
        let entry = |((from, to), present): ((&Value, &Value), Lit)| Entry {
            value: Form::Known(Value::pair(from.clone(), to.clone())),
            present,
        };
        self.set_of(paths.into_iter().map(entry).collect())
    }

    /// What a relation may map an argument to, and when.
    pub(super) fn images(&mut self, relation: &Set, argument: &Form) -> Ground<Vec<(Lit, Form)>> {
        let (argument, mut images) = (self.settled(argument), Vec::new());
        for entry in relation.matching(argument.known()) {
            let (left, right) = entry.value.sides().supported()?;
            if !self.is_false(entry.present) {
                let same = self.equal(&left, &argument)?;
                images.push((self.all([entry.present, same]), right));
            }
        }
        images.retain(|image| !self.is_false(image.0));
        Ok(images)
    }

    pub(super) fn apply_term(&mut self, function: &Term, argument: &Form, scope: &Scope) -> Ground<Form> {
        if let Kind::Binder(Binder::Lambda, names, condition, body) = function.kind() {
            let scope = scope.with_tuple(names, argument).supported()?;
            let inside = self.truth(condition, &scope)?.yes;
            self.needs(inside)?;
            return self.expression(body, &scope);
        }
        let relation = self.set(function, scope)?;
        self.apply(&relation, argument)
    }

    pub(super) fn apply(&mut self, relation: &Set, argument: &Form) -> Ground<Form> {
        let images = self.images(relation, argument)?;
        let in_domain = self.in_domain(relation, argument, &images)?;
        self.needs(in_domain)?;
        if relation.functional || images.len() == 1 {
            return self.select(images);
        }
        let (mut firsts, mut found) = (Vec::new(), Lit::FALSE);
        for (matches, image) in &images {
            firsts.push((self.all([*matches, !found]), image.clone()));
            found = self.any([found, *matches]);
        }
        let result = self.select(firsts)?;
        for (matches, image) in &images {
            let same = self.equal(image, &result)?;
            let unique = self.any([!*matches, same]);
            self.needs(unique)?;
        }
        Ok(result)
    }

    /// Where the domain is known, bounds often show at once that the argument is in it.
    fn in_domain(&mut self, relation: &Set, argument: &Form, images: &[(Lit, Form)]) -> Ground<Lit> {
        let matched = self.any(images.iter().map(|image| image.0));
        let is_fixed = |entry: &Entry| entry.value.key().is_some() && self.is_true(entry.present);
        if self.is_true(matched) || images.is_empty() || !relation.entries.iter().all(is_fixed) {
            return Ok(matched);
        }
        let domain = self.project(Op::Domain, relation)?;
        let domain = self.entries(&domain)?;
        let inside = self.contains(&domain, argument)?;
        self.state([!inside, matched]);
        Ok(inside)
    }
}
