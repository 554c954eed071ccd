use super::{Ground, Grounder, MOST_ENTRIES, Scope, Stuck, Supported};
use crate::Value;
use crate::search::engine::Lit;
use crate::search::form::{Entry, Form, Set};
use crate::search::sum::Sum;
use bcheck_model::{Op, Term, Type};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry as Slot;
use std::rc::Rc;

/// The most values of an interval with unknown ends, or of an unknown scalar, that are listed.
const MOST_POSSIBLE: i128 = 256;

impl Grounder<'_> {
    pub(super) fn set(&mut self, term: &Term, scope: &Scope) -> Ground<Rc<Set>> {
        if self.estimate(term, scope)? > MOST_ENTRIES as f64 {
            return Err(Stuck::Unsupported);
        }
        let form = self.expression(term, scope)?;
        self.entries(&form)
    }

    pub(super) fn entries(&mut self, form: &Form) -> Ground<Rc<Set>> {
        match self.settled(form) {
            Form::Set(set) => Ok(set),
            Form::Known(Value::Set(elements)) if elements.len() <= MOST_ENTRIES => {
                let listed = self.listed.entry(elements.as_ptr()).or_insert_with(|| {
                    let entry = |value: &Value| Entry { value: Form::Known(value.clone()), present: Lit::TRUE };
                    let mut set = Set::new(elements.iter().map(entry).collect());
                    set.length =
                        Value::Set(elements.clone()).as_sequence().map(|items| Sum::constant(items.len() as i64));
                    (elements.clone(), Rc::new(set))
                });
                Ok(listed.1.clone())
            }
            Form::Cell(_) => Err(Stuck::Unshaped),
            _ => Err(Stuck::Unsupported),
        }
    }

    pub(super) fn set_of(&mut self, entries: Vec<Entry>) -> Ground<Form> {
        self.set_with(entries, |_| ())
    }

    /// A set from any entries. `describe` adds what is known of it.
    pub(super) fn set_with(&mut self, entries: Vec<Entry>, describe: impl FnOnce(&mut Set)) -> Ground<Form> {
        let (mut kept, mut places) = (Vec::<(Form, Vec<Lit>)>::new(), FxHashMap::<Value, usize>::default());
        for entry in entries.iter().filter(|entry| !self.is_false(entry.present)) {
            let value = self.settled(&entry.value);
            match value.known().map(|known| places.entry(known.clone())) {
                Some(Slot::Occupied(place)) => kept[*place.get()].1.push(entry.present),
                Some(Slot::Vacant(place)) => {
                    place.insert(kept.len());
                    kept.push((value, vec![entry.present]));
                }
                None => kept.push((value, vec![entry.present])),
            }
        }
        if kept.len() > MOST_ENTRIES {
            return Err(Stuck::Unsupported);
        }
        let entries: Vec<Entry> =
            kept.into_iter().map(|(value, ways)| Entry { value, present: self.any(ways) }).collect();
        if places.len() == entries.len() && entries.iter().all(|entry| self.is_true(entry.present)) {
            return Ok(Form::Known(Value::set(entries.iter().filter_map(|entry| entry.value.known().cloned()))));
        }
        let mut set = Set::new(entries);
        describe(&mut set);
        Ok(Form::Set(Rc::new(set)))
    }

    /// A lower estimate of the size of a set, from the operators that make large ones.
    pub(super) fn estimate(&mut self, term: &Term, scope: &Scope) -> Ground<f64> {
        let Some((op, operands)) = term.as_op() else { return Ok(0.0) };
        let mut size = |position: usize| {
            let estimate = self.estimate(&operands[position], scope)?;
            if estimate > 0.0 {
                return Ok::<f64, Stuck>(estimate);
            }
            let form = self.attempt(|this| this.expression(&operands[position], scope))?;
            Ok(form.as_ref().and_then(|form| form.known()?.as_set()).map_or(0.0, |elements| elements.len() as f64))
        };
        Ok(match op {
            Op::Universe => self.type_size(term.ty().element()),
            Op::From => f64::INFINITY,
            Op::Interval => {
                let span = self.attempt(|this| {
                    let (low, high) = (this.integer(&operands[0], scope)?, this.integer(&operands[1], scope)?);
                    Ok(this.bounds(&high).0 as f64 - this.bounds(&low).1 as f64 + 1.0)
                });
                span?.unwrap_or(0.0).max(0.0)
            }
            Op::Union => self.estimate(&operands[0], scope)?.max(self.estimate(&operands[1], scope)?),
            Op::Identity => self.estimate(&operands[0], scope)?,
            Op::Product => (size(0)? * size(1)?).max(0.0),
            Op::Subsets { .. } => size(0)?.exp2(),
            Op::Relations { functional: true, total, .. } => (size(1)? + if total { 0.0 } else { 1.0 }).powf(size(0)?),
            Op::Relations { .. } => (size(0)? * size(1)?).exp2(),
            Op::Sequences { injective: true, .. } => (1..=size(0)?.min(30.0) as u32).map(f64::from).product(),
            Op::Sequences { .. } => f64::INFINITY,
            _ => 0.0,
        })
    }

    pub(super) fn type_size(&self, ty: &Type) -> f64 {
        match ty {
            Type::Set(element) => self.type_size(element).exp2(),
            Type::Pair(sides) => self.type_size(&sides.0) * self.type_size(&sides.1),
            Type::Record(fields) => fields.iter().map(|field| self.type_size(&field.1)).product(),
            _ => self.sort(ty).filter(|_| ty.is_finite()).map_or(f64::INFINITY, |(_, _, last)| last as f64 + 1.0),
        }
    }

    pub(super) fn set_operator(&mut self, op: Op, operands: &[Term], scope: &Scope) -> Ground<Form> {
        match op {
            Op::SetOf => {
                let values = self.expressions(operands, scope)?;
                self.set_of(values.into_iter().map(|value| Entry { value, present: Lit::TRUE }).collect())
            }
            Op::Interval => {
                let (low, high) = (self.integer(&operands[0], scope)?, self.integer(&operands[1], scope)?);
                self.interval(&low, &high)
            }
            Op::Union => {
                let mut entries = self.set(&operands[0], scope)?.entries.clone();
                entries.extend_from_slice(&self.set(&operands[1], scope)?.entries);
                self.set_of(entries)
            }
            Op::Intersection => {
                let (left, right) = (&operands[0], &operands[1]);
                let swap = self.attempt(|this| this.set(left, scope))?.is_none();
                let (listed, asked) = if swap { (right, left) } else { (left, right) };
                let set = self.set(listed, scope)?;
                self.filter(&set, |this, value| this.member(value, asked, scope))
            }
            Op::Difference => {
                let set = self.set(&operands[0], scope)?;
                self.filter(&set, |this, value| Ok(!this.member(value, &operands[1], scope)?))
            }
            Op::Product => {
                let (left, right) = (self.set(&operands[0], scope)?, self.set(&operands[1], scope)?);
                if left.entries.len() * right.entries.len() > MOST_ENTRIES {
                    return Err(Stuck::Unsupported);
                }
                let mut entries = Vec::new();
                for (first, second) in
                    left.entries.iter().flat_map(|first| right.entries.iter().map(move |s| (first, s)))
                {
                    let value = Form::pair(first.value.clone(), second.value.clone());
                    entries.push(Entry { value, present: self.all([first.present, second.present]) });
                }
                self.set_with(entries, |set| set.distinct |= left.distinct && right.distinct)
            }
            Op::UnionAll => {
                let family = self.set(&operands[0], scope)?;
                self.union_of(&family.entries)
            }
            Op::IntersectionAll => {
                let family = self.set(&operands[0], scope)?;
                self.intersection_of(&family.entries)
            }
            _ => self.relation_operator(op, operands, scope),
        }
    }

    fn interval(&mut self, low: &Sum, high: &Sum) -> Ground<Form> {
        let ((least, latest), (earliest, most)) = (self.bounds(low), self.bounds(high));
        let unsure = most.saturating_sub(least).saturating_sub(earliest.saturating_sub(latest).max(0));
        if unsure > MOST_POSSIBLE || most.saturating_sub(least) > MOST_ENTRIES as i128 {
            return Err(Stuck::Unsupported);
        }
        if (least, earliest) == (latest, most) {
            return Ok(Form::Known(Value::Set((least..=most).map(Value::int).collect())));
        }
        let mut entries = Vec::new();
        for value in least..=most {
            let value = Form::Known(Value::int(value));
            let number = self.number(&value)?;
            entries.push(Entry { value, present: self.between(low, &number, high)? });
        }
        self.set_of(entries)
    }

    pub(super) fn union_of(&mut self, family: &[Entry]) -> Ground<Form> {
        let mut entries = Vec::new();
        for member in family {
            for entry in &self.entries(&member.value)?.entries {
                self.tick()?;
                entries.push(Entry { value: entry.value.clone(), present: self.all([member.present, entry.present]) });
            }
        }
        self.set_of(entries)
    }

    pub(super) fn intersection_of(&mut self, family: &[Entry]) -> Ground<Form> {
        let inhabited = self.any(family.iter().map(|member| member.present));
        self.needs(inhabited)?;
        let union = self.union_of(family)?;
        let union = self.entries(&union)?;
        self.filter(&union, |this, value| {
            let mut parts = Vec::new();
            for member in family {
                let set = this.entries(&member.value)?;
                let inside = this.contains(&set, value)?;
                parts.push(this.any([!member.present, inside]));
            }
            Ok(this.all(parts))
        })
    }

    pub(super) fn filter(&mut self, set: &Set, mut test: impl FnMut(&mut Self, &Form) -> Ground<Lit>) -> Ground<Form> {
        let mut entries = Vec::new();
        for entry in &set.entries {
            if let Some(passes) = self.under(entry.present, |this| test(this, &entry.value))? {
                entries.push(Entry { value: entry.value.clone(), present: self.all([entry.present, passes]) });
            }
        }
        self.set_with(entries, |subset| {
            subset.distinct |= set.distinct;
            subset.functional |= set.functional;
        })
    }

    /// The same set with no two present entries equal.
    pub(super) fn distinct(&mut self, set: Rc<Set>) -> Ground<Rc<Set>> {
        if set.distinct {
            return Ok(set);
        }
        if set.entries.len() > 20
            && let Some(concrete) = self.attempt(|this| this.concrete(set.clone()))?
        {
            return Ok(concrete);
        }
        if set.entries.len() > 500 {
            return Err(Stuck::Unsupported);
        }
        let mut entries = Vec::new();
        for (position, entry) in set.entries.iter().enumerate() {
            let mut first = vec![entry.present];
            for earlier in &set.entries[..position] {
                let same = self.equal(&earlier.value, &entry.value)?;
                first.push(!self.all([earlier.present, same]));
            }
            entries.push(Entry { value: entry.value.clone(), present: self.all(first) });
        }
        let form = self.set_with(entries, |set| set.distinct = true)?;
        self.entries(&form)
    }

    /// The same set with known values only.
    pub(super) fn concrete(&mut self, set: Rc<Set>) -> Ground<Rc<Set>> {
        if set.entries.iter().all(|entry| entry.value.known().is_some()) {
            return Ok(set);
        }
        let mut entries = Vec::new();
        for entry in &set.entries {
            for value in self.possible_values(&entry.value)?.into_iter().map(Form::Known) {
                let same = self.equal(&entry.value, &value)?;
                entries.push(Entry { value, present: self.all([entry.present, same]) });
            }
            if entries.len() > MOST_ENTRIES {
                return Err(Stuck::Unsupported);
            }
        }
        let form = self.set_of(entries)?;
        self.entries(&form)
    }

    fn possible_values(&mut self, form: &Form) -> Ground<Vec<Value>> {
        match self.settled(form) {
            Form::Known(value) => Ok(vec![value]),
            Form::Scalar(sort, sum) => {
                let (low, high) = self.bounds(&sum);
                let numbers = i64::try_from(low).ok().zip(i64::try_from(high).ok());
                let (low, high) = numbers.filter(|_| high.saturating_sub(low) <= MOST_POSSIBLE).supported()?;
                Ok((low..=high).map(|number| self.problem.legend.decode(sort, number)).collect())
            }
            Form::Pair(sides) => {
                let (left, right) = (self.possible_values(&sides.0)?, self.possible_values(&sides.1)?);
                let pairs =
                    left.iter().flat_map(|left| right.iter().map(|right| Value::pair(left.clone(), right.clone())));
                (left.len() * right.len() <= MOST_POSSIBLE as usize).then(|| pairs.collect()).supported()
            }
            Form::Cell(_) => Err(Stuck::Unshaped),
            Form::Record(_) | Form::Set(_) => Err(Stuck::Unsupported),
        }
    }

    /// `card` or `size` of a term, also of a cell that has no shape yet.
    pub(super) fn size_of_term(&mut self, op: Op, term: &Term, scope: &Scope) -> Ground<Sum> {
        if let Some((Op::Interval, [low, high])) = term.as_op() {
            let (low, high) = (self.integer(low, scope)?, self.integer(high, scope)?);
            let span = high.minus(&low).and_then(|span| span.shifted(1));
            return span.and_then(|span| self.circuit().greater(&span, &Sum::default())).supported();
        }
        match self.expression(term, scope)? {
            Form::Cell(cell) => Ok(Sum::of(self.cell_size(cell))),
            form if op == Op::Size => Ok(self.sequence(&form)?.1),
            Form::Known(Value::Set(elements)) => Ok(Sum::constant(elements.len() as i64)),
            form => {
                let set = self.entries(&form)?;
                self.card(set)
            }
        }
    }

    pub(super) fn card(&mut self, set: Rc<Set>) -> Ground<Sum> {
        if let Some(size) = &set.length {
            return Ok(size.clone());
        }
        let set = self.distinct(set)?;
        self.circuit().count(set.entries.iter().map(|entry| entry.present)).supported()
    }
}
