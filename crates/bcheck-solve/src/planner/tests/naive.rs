//! Evaluates terms and runs plans in the plainest way, over small values.
use crate::{Facts, Generator, Step, Value, plan};
use bcheck_model::{Binder, Kind, Name, Op, Term, Type};
use std::collections::BTreeSet;

#[derive(Debug, PartialEq)]
pub struct Undefined;
pub type Outcome<T> = Result<T, Undefined>;
type Sink<'a> = &'a mut dyn FnMut(&mut Naive) -> Outcome<()>;

/// The integers that stand for all of them.
const INTEGERS: std::ops::RangeInclusive<i64> = -4..=7;

pub struct Naive<'a> {
    pub values: Vec<(Name, Value)>,
    /// Quantifiers run by a plan if this is set, and else over every integer.
    pub facts: Option<&'a dyn Facts>,
}

impl Naive<'_> {
    pub fn get(&self, name: &Name) -> Value {
        self.values.iter().rev().find(|(own, _)| own == name).unwrap_or_else(|| panic!("{name:?} is unbound")).1.clone()
    }

    fn with<T>(&mut self, name: &Name, value: Value, then: impl FnOnce(&mut Self) -> T) -> T {
        self.values.push((name.clone(), value));
        let result = then(self);
        self.values.pop();
        result
    }

    pub fn run(&mut self, steps: &[Step], sink: Sink) -> Outcome<()> {
        let Some((step, rest)) = steps.split_first() else { return sink(self) };
        let (step, instead) = match step {
            Step::Early { step, instead } => (&**step, Some(instead)),
            plain => (plain, None),
        };
        let (name, values) = match step {
            Step::Either(branches) => {
                return branches.iter().try_for_each(|branch| self.run(branch, &mut |this| this.run(rest, sink)));
            }
            Step::Test(test) => (None, self.holds(test).map(|holds| vec![Value::Bool(true); holds.into()])),
            Step::Bind(name, value) => (Some(name), self.value(value).map(|value| vec![value])),
            Step::Each(name, generator) => (Some(name), self.generate(generator)),
            Step::Early { .. } => panic!("an early step within another"),
        };
        match (values, instead) {
            (Err(Undefined), Some(instead)) => self.run(instead, sink),
            (values, _) => values?.into_iter().try_for_each(|value| match name {
                Some(name) => self.with(name, value, |this| this.run(rest, sink)),
                None => self.run(rest, sink),
            }),
        }
    }

    fn generate(&mut self, generator: &Generator) -> Outcome<Vec<Value>> {
        match generator {
            Generator::Elements(set) => self.set(set),
            Generator::Range { lower, upper } => {
                let mut ends = |terms: &[Term]| terms.iter().map(|term| self.int(term)).collect::<Outcome<Vec<i64>>>();
                let low = ends(lower)?.into_iter().max().unwrap_or(*INTEGERS.start());
                Ok((low..=ends(upper)?.into_iter().min().unwrap_or(*INTEGERS.end())).map(Value::int).collect())
            }
            Generator::Subsets { lower, upper, least, most } => {
                let lower = lower.as_ref().map_or(Ok(Vec::new()), |set| self.set(set))?;
                let least = least.as_ref().map_or(Ok(0), |size| self.int(size))?;
                let sizes = least..=most.as_ref().map_or(Ok(99), |size| self.int(size))?;
                let fits = |set: &[Value]| sizes.contains(&(set.len() as i64)) && lower.iter().all(|x| set.contains(x));
                Ok(subsets(&self.set(upper)?).into_iter().filter(|set| fits(set.as_set().unwrap())).collect())
            }
            Generator::SequencesOfSize { sequences, size } => {
                let size = self.int(size)?;
                Ok(self.set(sequences)?.into_iter().filter(|s| s.as_set().unwrap().len() as i64 == size).collect())
            }
        }
    }

    pub fn holds(&mut self, predicate: &Term) -> Outcome<bool> {
        Ok(self.value(predicate)? == Value::Bool(true))
    }

    fn int(&mut self, term: &Term) -> Outcome<i64> {
        Ok(self.value(term)?.as_int().unwrap().try_into().unwrap())
    }

    pub fn set(&mut self, term: &Term) -> Outcome<Vec<Value>> {
        Ok(self.value(term)?.as_set().unwrap().to_vec())
    }

    fn items(&mut self, term: &Term) -> Outcome<Vec<Value>> {
        Ok(self.value(term)?.as_sequence().ok_or(Undefined)?.into_iter().cloned().collect())
    }

    fn pairs(&mut self, term: &Term) -> Outcome<Vec<(Value, Value)>> {
        Ok(self.set(term)?.iter().map(sides).collect())
    }

    fn solutions(&mut self, names: &[Name], condition: &Term, exists: bool, sink: Sink) -> Outcome<()> {
        let each = |name: &Name| Step::Each(name.clone(), Generator::Elements(Term::universe(name.ty())));
        let steps = match self.facts {
            Some(facts) => plan(names, condition, exists, facts).steps,
            None => names.iter().map(each).chain([Step::Test(condition.clone())]).collect(),
        };
        self.run(&steps, sink)
    }

    fn value(&mut self, term: &Term) -> Outcome<Value> {
        Ok(match term.kind() {
            Kind::Int(value) => Value::Int(value.clone()),
            Kind::Bool(value) => Value::Bool(*value),
            Kind::Name(name) => self.get(name),
            Kind::Let(name, value, body) => {
                let value = self.value(value)?;
                self.with(name, value, |this| this.value(body))?
            }
            Kind::Binder(binder, names, condition, body) => {
                let mut results = Vec::new();
                let argument = Term::tuple(names);
                let result = if *binder == Binder::Lambda { argument.paired_with(body) } else { body.clone() };
                self.solutions(names, condition, *binder == Binder::Exists, &mut |this| {
                    results.push(this.value(&result)?);
                    Ok(())
                })?;
                match binder {
                    Binder::Exists => Value::Bool(!results.is_empty()),
                    Binder::ForAll => Value::Bool(!results.contains(&Value::Bool(false))),
                    _ => Value::set(results),
                }
            }
            Kind::Op(op, operands) if *term.ty() == Type::Pred => Value::Bool(self.truth(*op, operands)?),
            Kind::Op(op, operands) => self.operate(*op, operands, term.ty())?,
            other => panic!("{other:?}"),
        })
    }

    fn truth(&mut self, op: Op, operands: &[Term]) -> Outcome<bool> {
        Ok(match (op, operands) {
            (Op::And | Op::Or, _) => {
                let decisive = op == Op::Or;
                let found = operands.iter().map(|operand| self.holds(operand)).find(|truth| *truth != Ok(!decisive));
                found.unwrap_or(Ok(!decisive))?
            }
            (Op::Not, [a]) => !self.holds(a)?,
            (Op::Implies, [a, b]) => !self.holds(a)? || self.holds(b)?,
            (Op::If, [test, a, b]) => self.holds(test).and_then(|holds| self.holds(if holds { a } else { b }))?,
            (Op::Equal | Op::Equivalent, [a, b]) => self.value(a)? == self.value(b)?,
            (Op::Less, [a, b]) => self.int(a)? < self.int(b)?,
            (Op::LessEqual, [a, b]) => self.int(a)? <= self.int(b)?,
            (Op::Member, [a, b]) => self.value(a).and_then(|element| self.contains(b, &element))?,
            (Op::Subset | Op::ProperSubset, [a, b]) => {
                let (small, large) = (self.set(a)?, self.set(b)?);
                small.iter().all(|x| large.contains(x)) && (op == Op::Subset || small != large)
            }
            other => panic!("{other:?}"),
        })
    }

    fn contains(&mut self, set: &Term, element: &Value) -> Outcome<bool> {
        Ok(match set.as_op() {
            Some((Op::Universe, _)) => true,
            Some((Op::From, [low])) => Value::int(self.int(low)?) <= *element,
            Some((Op::Sequences { injective: false, non_empty: false, .. }, [items])) => match element.as_sequence() {
                Some(own) => own.into_iter().try_fold(true, |all, item| Ok(all & self.contains(items, item)?))?,
                None => false,
            },
            Some((Op::Interval, [low, high])) => {
                (Value::int(self.int(low)?)..=Value::int(self.int(high)?)).contains(element)
            }
            _ => self.set(set)?.contains(element),
        })
    }

    fn operate(&mut self, op: Op, operands: &[Term], ty: &Type) -> Outcome<Value> {
        let defined = |holds: bool| if holds { Ok(()) } else { Err(Undefined) };
        Ok(match (op, operands) {
            (Op::BoolOf, [a]) => self.value(a)?,
            (Op::If, [test, a, b]) => self.holds(test).and_then(|holds| self.value(if holds { a } else { b }))?,
            (Op::Add, [a, b]) => Value::int(self.int(a)? + self.int(b)?),
            (Op::Subtract, [a, b]) => Value::int(self.int(a)? - self.int(b)?),
            (Op::Multiply, [a, b]) => Value::int(self.int(a)? * self.int(b)?),
            (Op::Divide, [a, b]) => Value::int(self.int(a)?.checked_div(self.int(b)?).ok_or(Undefined)?),
            (Op::Negate, [a]) => Value::int(-self.int(a)?),
            (Op::Card, [a]) => Value::int(self.set(a)?.len()),
            (Op::Size, [a]) => Value::int(self.items(a)?.len()),
            (Op::Min, [a]) => self.set(a)?.first().ok_or(Undefined)?.clone(),
            (Op::Max, [a]) => self.set(a)?.last().ok_or(Undefined)?.clone(),
            (Op::Pair, [a, b]) => Value::pair(self.value(a)?, self.value(b)?),
            (Op::Left, [a]) => sides(&self.value(a)?).0,
            (Op::Right, [a]) => sides(&self.value(a)?).1,
            (Op::Apply, [f, x]) => {
                let (pairs, x) = (self.pairs(f)?, self.value(x)?);
                let mut results: Vec<Value> = pairs.into_iter().filter(|pair| pair.0 == x).map(|pair| pair.1).collect();
                defined(results.len() == 1).map(|()| results.remove(0))?
            }
            (Op::SequenceOf, _) => {
                Value::sequence(operands.iter().map(|x| self.value(x)).collect::<Outcome<Vec<_>>>()?)
            }
            (Op::Reverse, [s]) => Value::sequence(self.items(s)?.into_iter().rev()),
            (Op::Concat, [s, t]) => Value::sequence([self.items(s)?, self.items(t)?].concat()),
            (Op::Append, [s, x]) => Value::sequence([self.items(s)?, vec![self.value(x)?]].concat()),
            (Op::Prepend, [x, s]) => Value::sequence([vec![self.value(x)?], self.items(s)?].concat()),
            (Op::Take | Op::Drop, [s, n]) => {
                let (items, count) = (self.items(s)?, usize::try_from(self.int(n)?).map_err(|_| Undefined)?);
                let (front, back) = items.split_at_checked(count).ok_or(Undefined)?;
                Value::sequence(if op == Op::Take { front } else { back }.to_vec())
            }
            _ => Value::set(self.elements(op, operands, ty.element())?),
        })
    }

    fn elements(&mut self, op: Op, operands: &[Term], ty: &Type) -> Outcome<Vec<Value>> {
        let kept = |all: Vec<Value>, keep: &dyn Fn(&Value) -> bool| all.into_iter().filter(keep).collect();
        Ok(match (op, operands) {
            (Op::Universe, _) if *ty == Type::Int => INTEGERS.map(Value::int).collect(),
            (Op::Universe, _) if *ty == Type::Bool => vec![Value::Bool(false), Value::Bool(true)],
            (Op::From, [low]) => (self.int(low)?..=*INTEGERS.end()).map(Value::int).collect(),
            (Op::Interval, [low, high]) => (self.int(low)?..=self.int(high)?).map(Value::int).collect(),
            (Op::SetOf, _) => operands.iter().map(|x| self.value(x)).collect::<Outcome<_>>()?,
            (Op::Union, [a, b]) => [self.set(a)?, self.set(b)?].concat(),
            (Op::Intersection | Op::Difference, [a, b]) => {
                let other = self.set(b)?;
                kept(self.set(a)?, &|x| other.contains(x) == (op == Op::Intersection))
            }
            (Op::Product, [a, b]) => product(&self.set(a)?, &self.set(b)?),
            (Op::Subsets { non_empty, .. }, [a]) => subsets(&self.set(a)?).split_off(non_empty.into()),
            (Op::Domain, [r]) => self.pairs(r)?.into_iter().map(|pair| pair.0).collect(),
            (Op::Range, [r]) => self.pairs(r)?.into_iter().map(|pair| pair.1).collect(),
            (Op::Inverse, [r]) => self.pairs(r)?.into_iter().map(|(x, y)| Value::pair(y, x)).collect(),
            (Op::Image, [r, a]) => {
                let from = self.set(a)?;
                self.pairs(r)?.into_iter().filter(|pair| from.contains(&pair.0)).map(|pair| pair.1).collect()
            }
            (Op::DomainRestriction, [a, r]) | (Op::RangeRestriction, [r, a]) => {
                let within = self.set(a)?;
                let side = |pair: (Value, Value)| if op == Op::DomainRestriction { pair.0 } else { pair.1 };
                kept(self.set(r)?, &|pair| within.contains(&side(sides(pair))))
            }
            (Op::Relations { functional: true, total, injective, surjective }, [from, to]) => {
                functions(&self.set(from)?, &self.set(to)?, total, injective, surjective)
            }
            (Op::Sequences { non_empty, injective, surjective }, [items]) => {
                let items = self.set(items)?;
                let indices = |size: i64| (1..=size).map(Value::int).collect::<Vec<_>>();
                (non_empty.into()..=3)
                    .flat_map(|size| functions(&indices(size), &items, true, injective, surjective))
                    .collect()
            }
            other => panic!("{other:?} of {ty:?}"),
        })
    }
}

fn sides(pair: &Value) -> (Value, Value) {
    pair.as_pair().map(|(left, right)| (left.clone(), right.clone())).unwrap()
}

fn product(left: &[Value], right: &[Value]) -> Vec<Value> {
    left.iter().flat_map(|x| right.iter().map(|y| Value::pair(x.clone(), y.clone()))).collect()
}

fn subsets(base: &[Value]) -> Vec<Value> {
    let picked =
        |mask: u32| Value::set((0..base.len()).filter(|bit| mask >> bit & 1 == 1).map(|bit| base[bit].clone()));
    (0..1 << base.len()).map(picked).collect()
}

fn functions(from: &[Value], to: &[Value], total: bool, injective: bool, surjective: bool) -> Vec<Value> {
    let mut all = vec![Vec::new()];
    for source in from {
        let points = product(std::slice::from_ref(source), to);
        let longer = all
            .iter()
            .flat_map(|f: &Vec<Value>| points.iter().map(|point| [&f[..], std::slice::from_ref(point)].concat()));
        all = longer.chain(all.iter().filter(|_| !total).cloned()).collect();
    }
    let fits = |f: &Vec<Value>| {
        let reached = f.iter().map(|point| sides(point).1).collect::<BTreeSet<_>>().len();
        (!injective || reached == f.len()) && (!surjective || reached == to.len())
    };
    all.into_iter().filter(fits).map(Value::set).collect()
}
