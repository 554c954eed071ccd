use super::{Ground, Grounder, Scope, Stuck, Supported};
use crate::Value;
use crate::search::engine::Lit;
use crate::search::form::{Form, Set};
use crate::search::sum::{Sum, within};
use bcheck_model::{Op, Term};
use dashu_int::IBig;

impl Grounder<'_> {
    pub(super) fn integer(&mut self, term: &Term, scope: &Scope) -> Ground<Sum> {
        let form = self.expression(term, scope)?;
        self.number(&form)
    }

    pub(super) fn at_most(&mut self, left: &Sum, right: &Sum) -> Ground<Lit> {
        self.circuit().at_most(left, right).supported()
    }

    pub(super) fn between(&mut self, low: &Sum, value: &Sum, high: &Sum) -> Ground<Lit> {
        self.circuit().between(low, value, high).supported()
    }

    pub(super) fn bounds(&self, sum: &Sum) -> (i128, i128) {
        self.problem.circuit.bounds(sum)
    }

    pub(super) fn arithmetic(&mut self, op: Op, operands: &[Form]) -> Ground<Form> {
        let zero = Form::Known(Value::int(0));
        let (op, left, right) = match operands {
            [only] => (Op::Subtract, &zero, only),
            [left, right] => (op, left, right),
            _ => return Err(Stuck::Unsupported),
        };
        if let (Form::Known(Value::Int(left)), Form::Known(Value::Int(right)), false) = (left, right, op == Op::Power) {
            return Ok(Form::Known(Value::Int(computed(op, left, right).ok_or(Stuck::Undefined)?)));
        }
        let (left, right) = (self.number(left)?, self.number(right)?);
        Ok(Form::int(match op {
            Op::Add => left.plus(&right).supported()?,
            Op::Subtract => left.minus(&right).supported()?,
            Op::Multiply => self.circuit().multiply(&left, &right).supported()?,
            Op::Divide => {
                let nonzero = !self.circuit().equal(&right, &Sum::default()).supported()?;
                self.division(&left, &right, nonzero)?.0
            }
            Op::Modulo => {
                let (natural, positive) =
                    (self.at_most(&Sum::default(), &left)?, self.at_most(&Sum::constant(1), &right)?);
                self.needs(natural)?;
                self.division(&left, &right, positive)?.1
            }
            _ => self.power(&left, &right)?,
        }))
    }

    /// The quotient and the remainder. A divisor that is not valid counts as 1, so that nothing is ruled out here.
    fn division(&mut self, dividend: &Sum, divisor: &Sum, valid: Lit) -> Ground<(Sum, Sum)> {
        self.needs(valid)?;
        let divisor = self.circuit().either(valid, divisor, &Sum::constant(1)).supported()?;
        self.circuit().divide(dividend, &divisor).supported()
    }

    fn power(&mut self, base: &Sum, exponent: &Sum) -> Ground<Sum> {
        let natural = self.at_most(&Sum::default(), exponent)?;
        self.needs(natural)?;
        let (low, high) = self.bounds(exponent);
        if high > 64 {
            return Err(Stuck::Unsupported);
        }
        let (mut options, mut power) = (Vec::new(), Sum::constant(1));
        for times in 0..=high as i64 {
            if times > 0 {
                power = self.next_power(base, &power, times).supported()?;
            }
            if i128::from(times) >= low {
                options.push((self.circuit().equal(exponent, &Sum::constant(times)).supported()?, power.clone()));
            }
        }
        self.circuit().select(&options).supported()
    }

    fn next_power(&mut self, base: &Sum, previous: &Sum, times: i64) -> Option<Sum> {
        match base.as_constant() {
            Some(base) => Some(Sum::constant(within(base.checked_pow(times as u32)?)?)),
            None => self.circuit().multiply(previous, base),
        }
    }

    /// The greatest member of a set of integers, or the least if the sign is -1.
    pub(super) fn extreme(&mut self, set: &Set, sign: i64) -> Ground<Sum> {
        let inhabited = self.any(set.entries.iter().map(|entry| entry.present));
        self.needs(inhabited)?;
        let (mut best, mut found) = (None::<Sum>, Lit::FALSE);
        for entry in &set.entries {
            self.tick()?;
            let value = self.number(&entry.value)?.times(sign).supported()?;
            let circuit = self.circuit();
            best = Some(match best {
                None => value,
                Some(best) => {
                    let so_far = circuit.either(found, &best, &value).supported()?;
                    let challenger = circuit.either(entry.present, &value, &so_far).supported()?;
                    circuit.greater(&so_far, &challenger).supported()?
                }
            });
            found = self.any([found, entry.present]);
        }
        best.and_then(|best| best.times(sign)).supported()
    }
}

fn computed(op: Op, left: &IBig, right: &IBig) -> Option<IBig> {
    match op {
        Op::Add => Some(left + right),
        Op::Subtract => Some(left - right),
        Op::Multiply => Some(left * right),
        Op::Divide => (!right.is_zero()).then(|| left / right),
        _ => (*left >= IBig::ZERO && *right > IBig::ZERO).then(|| left % right),
    }
}
