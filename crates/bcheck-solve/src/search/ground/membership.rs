use super::{Ground, Grounder, Scope, Stuck, Supported};
use crate::Value;
use crate::search::engine::Lit;
use crate::search::form::{Form, Set};
use crate::search::sum::Sum;
use bcheck_model::{Binder, Kind, Op, Term};
use rustc_hash::FxHashSet;
use std::rc::Rc;

/// The most entries that are compared two by two.
const MOST_COMPARED: usize = 1500;

/// Whether a membership is asked about, or must hold. If so, some of its parts may be stated on the spot.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mood {
    Asked,
    Required,
}

impl Grounder<'_> {
    pub(super) fn member(&mut self, value: &Form, set: &Term, scope: &Scope) -> Ground<Lit> {
        let parts = self.member_parts(value, set, scope, Mood::Asked)?;
        Ok(self.all(parts))
    }

    /// Literals that all hold just if the value is in the set.
    pub(super) fn member_parts(&mut self, value: &Form, set: &Term, scope: &Scope, mood: Mood) -> Ground<Vec<Lit>> {
        self.tick()?;
        let (value, start) = (self.settled(value), self.conditions.len());
        match self.member_by_rule(&value, set, scope, mood) {
            Err(Stuck::Unsupported) => self.conditions.truncate(start),
            parts => return parts,
        }
        let set = self.expression(set, scope)?;
        if let (Form::Known(value), Form::Known(Value::Set(elements))) = (&value, &set) {
            return Ok(vec![Lit::constant(elements.binary_search(value).is_ok())]);
        }
        let set = self.entries(&set)?;
        Ok(vec![self.contains(&set, &value)?])
    }

    fn member_by_rule(&mut self, value: &Form, set: &Term, scope: &Scope, mood: Mood) -> Ground<Vec<Lit>> {
        let (op, operands) = match set.kind() {
            Kind::Op(op, operands) => (*op, &operands[..]),
            Kind::Binder(Binder::Comprehension, names, condition, _) => {
                return Ok(vec![self.condition(condition, &scope.with_tuple(names, value).supported()?)?]);
            }
            Kind::Binder(Binder::Lambda, names, condition, body) => {
                let (argument, image) = value.sides().supported()?;
                let scope = scope.with_tuple(names, &argument).supported()?;
                let inside = self.condition(condition, &scope)?;
                let same = self
                    .under(inside, |this| this.expression(body, &scope).and_then(|body| this.equal(&body, &image)))?;
                return Ok(vec![inside, same.unwrap_or(Lit::FALSE)]);
            }
            _ => return Err(Stuck::Unsupported),
        };
        match op {
            Op::Universe => Ok(Vec::new()),
            Op::From | Op::Interval => {
                let ends = self.expressions(operands, scope)?;
                let mut parts = vec![self.ordered(&ends[0], value)?];
                parts.extend(ends.get(1).map(|high| self.ordered(value, high)).transpose()?);
                Ok(parts)
            }
            Op::Union | Op::Intersection | Op::Difference => {
                let (left, right) =
                    (self.member(value, &operands[0], scope)?, self.member(value, &operands[1], scope)?);
                Ok(match op {
                    Op::Union => vec![self.any([left, right])],
                    Op::Intersection => vec![left, right],
                    _ => vec![left, !right],
                })
            }
            Op::Product | Op::Records => {
                let parts = value.parts().supported()?;
                parts.iter().zip(operands).map(|(part, set)| self.member(part, set, scope)).collect()
            }
            Op::Identity => {
                let (left, right) = value.sides().supported()?;
                Ok(vec![self.equal(&left, &right)?, self.member(&left, &operands[0], scope)?])
            }
            Op::Domain => match operands[0].kind() {
                Kind::Binder(Binder::Lambda, names, condition, _) => {
                    Ok(vec![self.condition(condition, &scope.with_tuple(names, value).supported()?)?])
                }
                _ => Err(Stuck::Unsupported),
            },
            Op::Subsets { non_empty, .. } => {
                let subset = self.entries(value)?;
                let mut parts = self.for_each(&subset, |this, element| this.member(element, &operands[0], scope))?;
                parts.extend(non_empty.then(|| self.inhabited(&subset)));
                Ok(parts)
            }
            Op::Relations { functional, total, injective, surjective } => {
                let relation = self.entries(value)?;
                let mut parts = self.side_within(&relation, 0, &operands[0], scope)?;
                if functional {
                    parts.extend(self.is_functional(&relation)?);
                }
                if total {
                    parts.extend(self.side_covers(&relation, 0, &operands[0], scope)?);
                }
                parts.extend(self.maps_into(
                    &relation,
                    &operands[1],
                    (functional, injective, surjective),
                    scope,
                    mood,
                )?);
                Ok(parts)
            }
            Op::Sequences { non_empty, injective, surjective } => {
                let items = self.entries(value)?;
                let mut parts = self.is_sequence(&items)?.0;
                parts.extend(non_empty.then(|| self.inhabited(&items)));
                parts.extend(self.maps_into(&items, &operands[0], (true, injective, surjective), scope, mood)?);
                Ok(parts)
            }
            _ => Err(Stuck::Unsupported),
        }
    }

    /// `left <= right`, for integers of any size.
    pub(super) fn ordered(&mut self, left: &Form, right: &Form) -> Ground<Lit> {
        if let (Form::Known(left), Form::Known(right)) = (left, right) {
            return Ok(Lit::constant(left <= right));
        }
        let (left, right) = (self.number(left)?, self.number(right)?);
        self.at_most(&left, &right)
    }

    fn inhabited(&mut self, set: &Set) -> Lit {
        self.any(set.entries.iter().map(|entry| entry.present))
    }

    /// Literals that all hold just if one set is a subset of another.
    pub(super) fn subset_parts(&mut self, subset: &Term, set: &Term, scope: &Scope) -> Ground<Vec<Lit>> {
        if let (Some((Op::Interval, ends)), Some((Op::Interval | Op::From | Op::Universe, _))) =
            (subset.as_op(), set.as_op())
        {
            return self.ends_within(ends, set, scope);
        }
        let subset = self.set(subset, scope)?;
        self.for_each(&subset, |this, element| this.member(element, set, scope))
    }

    /// That an interval is empty or has its ends in a set.
    pub(super) fn ends_within(&mut self, ends: &[Term], set: &Term, scope: &Scope) -> Ground<Vec<Lit>> {
        let ends = self.expressions(ends, scope)?;
        let empty = !self.ordered(&ends[0], &ends[1])?;
        ends.iter().map(|end| self.member(end, set, scope).map(|inside| self.any([empty, inside]))).collect()
    }

    fn side_within(&mut self, relation: &Set, side: usize, set: &Term, scope: &Scope) -> Ground<Vec<Lit>> {
        self.for_each(relation, |this, pair| this.member(&pair.parts().supported()?[side], set, scope))
    }

    fn side_covers(&mut self, relation: &Set, side: usize, set: &Term, scope: &Scope) -> Ground<Vec<Lit>> {
        let covered = self.project(if side == 0 { Op::Domain } else { Op::Range }, relation)?;
        let (covered, set) = (self.entries(&covered)?, self.set(set, scope)?);
        self.for_each(&set, |this, element| this.contains(&covered, element))
    }

    pub(super) fn is_functional(&mut self, relation: &Set) -> Ground<Vec<Lit>> {
        if relation.functional { Ok(Vec::new()) } else { self.determines(relation, Mood::Asked) }
    }

    /// That no two pairs have equal left sides and different right ones.
    fn determines(&mut self, relation: &Set, mood: Mood) -> Ground<Vec<Lit>> {
        if mood == Mood::Required && self.require_all_different(relation)? {
            return Ok(Vec::new());
        }
        let mut parts = Vec::new();
        for (position, entry) in relation.entries.iter().enumerate() {
            let (left, right) = entry.value.sides().supported()?;
            let rivals = relation.positions(entry.value.key());
            if rivals.len() > MOST_COMPARED {
                return Err(Stuck::Unsupported);
            }
            for other in rivals.into_iter().filter(|&other| other < position as u32) {
                let other = &relation.entries[other as usize];
                let (other_left, other_right) = other.value.sides().supported()?;
                let agree = self.equal(&right, &other_right)?;
                let excuse = self.any([!entry.present, !other.present, agree]);
                if mood == Mood::Required && self.is_false(excuse) {
                    self.require_different(&left, &other_left)?;
                } else if !self.is_true(excuse) {
                    let same = self.equal(&left, &other_left)?;
                    parts.push(self.any([excuse, !same]));
                }
            }
        }
        Ok(parts)
    }

    /// The usual case of [`Self::determines`]: every pair is there, with a scalar and a known right side of its own.
    fn require_all_different(&mut self, relation: &Set) -> Ground<bool> {
        let (mut lefts, mut rights) = (Vec::new(), FxHashSet::default());
        for entry in &relation.entries {
            let (left, right) = entry.value.sides().supported()?;
            let is_own = right.known().is_some_and(|right| rights.insert(right.clone()));
            match self.scalar(&left) {
                Ok((_, left)) if is_own && self.is_true(entry.present) && lefts.len() < MOST_COMPARED => {
                    lefts.push(left)
                }
                _ => return Ok(false),
            }
        }
        self.host.poll((lefts.len() * lefts.len()) as u64)?;
        self.circuit().require_all_different(&lefts).supported()?;
        Ok(true)
    }

    /// What an arrow says of the range. The flags say whether it is functional, injective and surjective.
    fn maps_into(
        &mut self,
        relation: &Rc<Set>,
        range: &Term,
        flags: (bool, bool, bool),
        scope: &Scope,
        mood: Mood,
    ) -> Ground<Vec<Lit>> {
        let (functional, injective, mut surjective) = flags;
        let mut parts = self.side_within(relation, 1, range, scope)?;
        if mood == Mood::Required && self.conditions.is_empty() {
            // Narrow domains make for better disequalities.
            parts.drain(..).for_each(|part| self.state([part]));
            self.circuit().engine.settle();
        }
        if injective {
            let inverse = self.project(Op::Inverse, relation)?;
            let inverse = self.entries(&inverse)?;
            parts.extend(self.determines(&inverse, mood)?);
        }
        // Counting shows at once what a search among pigeons and holes would take for ever to find.
        if (injective || functional && surjective)
            && let Some((pairs, room)) = self.sizes(relation, range, scope)?
        {
            parts.extend(injective.then(|| self.at_most(&pairs, &room)).transpose()?);
            parts.extend(surjective.then(|| self.at_most(&room, &pairs)).transpose()?);
            // A bijection covers its range anyway. Saying so helps propagation, but takes a literal for each point and value.
            if let Some(room) = room.as_constant().filter(|_| functional && injective && pairs == room) {
                surjective = room <= 256;
            }
        }
        if surjective {
            parts.extend(self.side_covers(relation, 1, range, scope)?);
        }
        Ok(parts)
    }

    fn sizes(&mut self, relation: &Rc<Set>, range: &Term, scope: &Scope) -> Ground<Option<(Sum, Sum)>> {
        self.attempt(|this| {
            let range = this.set(range, scope)?;
            Ok((this.card(relation.clone())?, this.card(range)?))
        })
    }
}
