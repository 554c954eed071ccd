//! Values whose parts are variables of the engine.
use super::engine::{Engine, Lit, Var};
use super::sum::{Sum, within};
use crate::Value;
use bcheck_model::SetId;
use dashu_int::IBig;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;

#[derive(Clone, Debug)]
pub enum Form {
    Known(Value),
    Scalar(Sort, Sum),
    Pair(Rc<(Form, Form)>),
    Record(Rc<[Form]>),
    Set(Rc<Set>),
    /// A part of an unknown, by its position in [`Legend::shapes`], whose shape the constraints have yet to tell.
    Cell(usize),
}

/// What the number of a scalar stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sort {
    Int,
    Bool,
    Given(SetId),
    /// A position in one of the lists of [`Legend`]: strings, reals, or the values of one freetype.
    Listed(u32),
}

/// The values of the entries that are present. Two entries may turn out to be equal.
#[derive(Debug, Default)]
pub struct Set {
    pub entries: Vec<Entry>,
    /// The positions of the entries by their key, where it is known. See [`Form::key`].
    by_key: FxHashMap<Value, SmallVec<[u32; 1]>>,
    keyless: Vec<u32>,
    /// No two present entries are equal.
    pub distinct: bool,
    /// No two present entries have the same key.
    pub functional: bool,
    /// The size, if this is surely a sequence.
    pub length: Option<Sum>,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub value: Form,
    pub present: Lit,
}

impl Form {
    pub fn pair(left: Form, right: Form) -> Form {
        match (left, right) {
            (Form::Known(left), Form::Known(right)) => Form::Known(Value::pair(left, right)),
            sides => Form::Pair(Rc::new(sides)),
        }
    }

    pub fn record(fields: Vec<Form>) -> Form {
        match fields.iter().map(|field| field.known().cloned()).collect() {
            Some(values) => Form::Known(Value::Record(values)),
            None => Form::Record(fields.into()),
        }
    }

    pub fn int(sum: Sum) -> Form {
        sum.as_constant().map_or(Form::Scalar(Sort::Int, sum), |constant| Form::Known(Value::int(constant)))
    }

    pub fn known(&self) -> Option<&Value> {
        if let Form::Known(value) = self { Some(value) } else { None }
    }

    pub fn sides(&self) -> Option<(Form, Form)> {
        match self {
            Form::Pair(sides) => Some((**sides).clone()),
            _ => self.known()?.as_pair().map(|(left, right)| (Form::Known(left.clone()), Form::Known(right.clone()))),
        }
    }

    /// The sides of a pair or the fields of a record.
    pub fn parts(&self) -> Option<SmallVec<[Form; 2]>> {
        match self {
            Form::Record(fields) => Some(fields.iter().cloned().collect()),
            Form::Known(Value::Record(fields)) => Some(fields.iter().cloned().map(Form::Known).collect()),
            _ => self.sides().map(|sides| SmallVec::from_buf(sides.into())),
        }
    }

    /// The left side of a pair, and anything else itself, if it is known.
    pub fn key(&self) -> Option<&Value> {
        match self {
            Form::Pair(sides) => sides.0.known(),
            _ => self.known().map(|value| value.as_pair().map_or(value, |sides| sides.0)),
        }
    }
}

impl Set {
    /// No two of the entries may have the same known value.
    pub fn new(entries: Vec<Entry>) -> Set {
        let mut set = Set::default();
        for (position, entry) in (0..).zip(&entries) {
            match entry.value.key() {
                Some(key) => set.by_key.entry(key.clone()).or_default().push(position),
                None => set.keyless.push(position),
            }
        }
        set.functional = set.by_key.len() == entries.len() || entries.len() == 1;
        set.distinct = set.functional || entries.iter().all(|entry| entry.value.known().is_some());
        set.entries = entries;
        set
    }

    /// The positions of the entries that may have this key.
    pub fn positions(&self, key: Option<&Value>) -> SmallVec<[u32; 4]> {
        match key {
            Some(key) => self.by_key.get(key).into_iter().flatten().chain(&self.keyless).copied().collect(),
            None => (0..self.entries.len() as u32).collect(),
        }
    }

    pub fn matching(&self, key: Option<&Value>) -> impl Iterator<Item = &Entry> + use<'_> {
        self.positions(key).into_iter().map(|position| &self.entries[position as usize])
    }
}

/// What it takes, beside the bounds of the variables, to read a form as a value.
#[derive(Clone, Default)]
pub struct Legend {
    pub shapes: Vec<Option<Form>>,
    lists: FxHashMap<u32, Vec<Value>>,
    positions: FxHashMap<Value, i64>,
    /// The values of the variables that an equation has fixed beyond the engine's limit.
    pub large: FxHashMap<Var, IBig>,
}

/// What keeps a form from being read.
#[derive(Clone, Copy)]
pub enum Missing {
    Variable(Var),
    Shape,
}

impl Legend {
    /// The number of a scalar, unless it is too large.
    pub fn encode(&mut self, value: &Value) -> Option<(Sort, i64)> {
        let list = match value {
            Value::Bool(value) => return Some((Sort::Bool, (*value).into())),
            Value::Int(value) => return Some((Sort::Int, within(value.try_into().ok()?)?)),
            Value::Element(set, index) => return Some((Sort::Given(*set), (*index).into())),
            Value::Pair(_) | Value::Record(_) | Value::Set(_) => return None,
            Value::Str(_) => 0,
            Value::Real(_) => 1,
            Value::Free(freetype, ..) => 2 + freetype.0,
        };
        let values = self.lists.entry(list).or_default();
        let position = self.positions.entry(value.clone()).or_insert_with(|| {
            values.push(value.clone());
            values.len() as i64 - 1
        });
        Some((Sort::Listed(list), *position))
    }

    pub fn decode(&self, sort: Sort, number: i64) -> Value {
        match sort {
            Sort::Int => Value::int(number),
            Sort::Bool => Value::Bool(number != 0),
            Sort::Given(set) => Value::Element(set, number as u32),
            Sort::Listed(list) => self.lists[&list][number as usize].clone(),
        }
    }

    /// The value of a form under the engine's bounds. `because` is told the literals on which that rests.
    pub fn read(&self, form: &Form, engine: &Engine, because: &mut impl FnMut(Lit)) -> Result<Value, Missing> {
        Ok(match form {
            Form::Known(value) => value.clone(),
            Form::Cell(cell) => self.read(self.shapes[*cell].as_ref().ok_or(Missing::Shape)?, engine, because)?,
            Form::Scalar(sort, sum) => {
                let mut total = IBig::from(sum.constant);
                for &(var, factor) in &sum.terms {
                    if let Some(value) = engine.fixed(var) {
                        engine.fixing(var).into_iter().for_each(&mut *because);
                        total += i128::from(value) * i128::from(factor);
                    } else {
                        total += self.large.get(&var).ok_or(Missing::Variable(var))? * factor;
                    }
                }
                i64::try_from(&total).map_or(Value::Int(total), |number| self.decode(*sort, number))
            }
            Form::Pair(sides) => {
                Value::pair(self.read(&sides.0, engine, because)?, self.read(&sides.1, engine, because)?)
            }
            Form::Record(fields) => {
                Value::Record(fields.iter().map(|field| self.read(field, engine, because)).collect::<Result<_, _>>()?)
            }
            Form::Set(set) => {
                let mut elements = Vec::new();
                for entry in &set.entries {
                    let present = engine.truth(entry.present).ok_or(Missing::Variable(entry.present.var))?;
                    because(if present { entry.present } else { !entry.present });
                    if present {
                        elements.push(self.read(&entry.value, engine, because)?);
                    }
                }
                Value::set(elements)
            }
        })
    }

    /// Tells `visit` each variable of a form, with the literals under which it matters. `None` if a shape is missing.
    pub fn variables(&self, form: &Form, when: &mut Vec<Lit>, visit: &mut impl FnMut(Var, &[Lit])) -> Option<()> {
        match form {
            Form::Known(_) => {}
            Form::Cell(cell) => self.variables(self.shapes[*cell].as_ref()?, when, visit)?,
            Form::Scalar(_, sum) => {
                sum.terms.iter().filter(|term| !self.large.contains_key(&term.0)).for_each(|term| visit(term.0, when));
            }
            Form::Pair(_) | Form::Record(_) => {
                form.parts()?.iter().try_for_each(|part| self.variables(part, when, visit))?;
            }
            Form::Set(set) => {
                for entry in &set.entries {
                    let depth = when.len();
                    if entry.present != Lit::TRUE {
                        visit(entry.present.var.positive(), when);
                        when.push(entry.present);
                    }
                    self.variables(&entry.value, when, visit)?;
                    when.truncate(depth);
                }
            }
        }
        Some(())
    }
}
