use super::{Ground, Grounder, Scope, Stuck, Supported};
use crate::Value;
use crate::search::circuit::ENDLESS;
use crate::search::form::{Form, Sort};
use bcheck_model::{Kind, Name, Op, Term, Type};

/// The largest set that the host is asked to build.
const MOST_BUILT: f64 = 2e6;

impl Grounder<'_> {
    pub(super) fn expression(&mut self, term: &Term, scope: &Scope) -> Ground<Form> {
        self.tick()?;
        match term.kind() {
            Kind::Int(value) => return Ok(Form::Known(Value::Int(value.clone()))),
            Kind::Bool(value) => return Ok(Form::Known(Value::Bool(*value))),
            Kind::Element(set, index) => return Ok(Form::Known(Value::Element(*set, *index))),
            Kind::Name(name) => {
                if let Some(form) = self.lookup(name, scope) {
                    return Ok(self.settled(&form));
                }
            }
            _ => {}
        }
        if term.ty().is_set() {
            return self.set_expression(term, scope);
        }
        let start = self.conditions.len();
        match (self.compound(term, scope), self.sort(term.ty())) {
            (Err(Stuck::Unsupported), Some((sort, low, high))) if self.use_oracles => {
                self.conditions.truncate(start);
                Ok(Form::Scalar(sort, self.oracle(term, scope, low, high)?))
            }
            (form, _) => form,
        }
    }

    /// The sort of a type whose values are a range of numbers, with its ends.
    pub(super) fn sort(&self, ty: &Type) -> Option<(Sort, i128, i128)> {
        match ty {
            Type::Int => Some((Sort::Int, -ENDLESS, ENDLESS)),
            Type::Bool => Some((Sort::Bool, 0, 1)),
            Type::Given(set) => {
                Some((Sort::Given(*set), 0, self.host.model().sets[set.0 as usize].elements.len() as i128 - 1))
            }
            _ => None,
        }
    }

    /// Each set is built once, however often its members are asked for.
    fn set_expression(&mut self, term: &Term, scope: &Scope) -> Ground<Form> {
        let key = (term.clone(), scope.used_by(term));
        if let Some((form, conditions)) = self.built.get(&key) {
            self.conditions.extend(conditions);
            return Ok(self.settled(form));
        }
        if self.estimate(term, scope)? > MOST_BUILT {
            return Err(Stuck::Unsupported);
        }
        let start = self.conditions.len();
        let form = self.compound(term, scope)?;
        self.built.insert(key, (form.clone(), self.conditions[start..].to_vec()));
        Ok(form)
    }

    fn compound(&mut self, term: &Term, scope: &Scope) -> Ground<Form> {
        let cheap = is_cheap(term);
        if !cheap && let Some(value) = self.evaluated(term, scope)? {
            return Ok(Form::Known(value));
        }
        let form = match term.kind() {
            Kind::Op(op, operands) => self.operator(*op, operands, term.ty(), scope),
            Kind::Binder(binder, names, condition, body) => self.binder(*binder, names, condition, body, scope),
            Kind::Let(name, value, body) => {
                let (body, scope) = self.open_let(name, value, body, scope)?;
                self.expression(&body, &scope)
            }
            _ => Err(Stuck::Unsupported),
        };
        match form {
            Err(Stuck::Unsupported) if cheap => self.evaluated(term, scope)?.map(Form::Known).supported(),
            form => Ok(self.settled(&form?)),
        }
    }

    /// The body of a LET with its scope. A value without a form, such as an infinite set, is written out instead.
    pub(super) fn open_let(&mut self, name: &Name, value: &Term, body: &Term, scope: &Scope) -> Ground<(Term, Scope)> {
        let start = self.conditions.len();
        let form = self.attempt(|this| Ok((this.expression(value, scope)?, this.conditions.len() == start)))?;
        Ok(match form {
            Some((form, true)) => (body.clone(), scope.with(name, form)),
            _ => (body.replace(name, value), scope.clone()),
        })
    }

    fn operator(&mut self, op: Op, operands: &[Term], ty: &Type, scope: &Scope) -> Ground<Form> {
        match op {
            Op::BoolOf => {
                let holds = self.decided(&operands[0], scope)?;
                Ok(Form::Scalar(Sort::Bool, self.circuit().indicator(holds)))
            }
            Op::If => {
                let holds = self.decided(&operands[0], scope)?;
                let mut options = Vec::new();
                for (taken, branch) in [(holds, &operands[1]), (!holds, &operands[2])] {
                    options.extend(self.under(taken, |this| this.expression(branch, scope))?.map(|form| (taken, form)));
                }
                self.select(options)
            }
            Op::Pair => Ok(Form::pair(self.expression(&operands[0], scope)?, self.expression(&operands[1], scope)?)),
            Op::Record => Ok(Form::record(self.expressions(operands, scope)?)),
            Op::Left => self.part(&operands[0], 0, scope),
            Op::Right => self.part(&operands[0], 1, scope),
            Op::Field(position) => self.part(&operands[0], position as usize, scope),
            Op::Apply => {
                let argument = self.expression(&operands[1], scope)?;
                self.apply_term(&operands[0], &argument, scope)
            }
            Op::Card | Op::Size => Ok(Form::int(self.size_of_term(op, &operands[0], scope)?)),
            Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Modulo | Op::Power | Op::Negate
                if *ty == Type::Int =>
            {
                let operands = self.expressions(operands, scope)?;
                self.arithmetic(op, &operands)
            }
            Op::Min | Op::Max if *ty == Type::Int => {
                let set = self.set(&operands[0], scope)?;
                Ok(Form::int(self.extreme(&set, if op == Op::Max { 1 } else { -1 })?))
            }
            _ => self.set_operator(op, operands, scope),
        }
    }

    pub(super) fn expressions(&mut self, terms: &[Term], scope: &Scope) -> Ground<Vec<Form>> {
        terms.iter().map(|term| self.expression(term, scope)).collect()
    }

    fn part(&mut self, whole: &Term, position: usize, scope: &Scope) -> Ground<Form> {
        Ok(self.expression(whole, scope)?.parts().supported()?.swap_remove(position))
    }
}

/// Whether a term with known names is computed faster here than by a call of the host.
fn is_cheap(term: &Term) -> bool {
    let is_stored = |term: &Term| term.as_name().is_some() || matches!(term.as_op(), Some((Op::Apply, _)));
    match term.as_op() {
        Some((Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Modulo | Op::Negate, _)) => {
            *term.ty() == Type::Int
        }
        Some((Op::Pair | Op::Left | Op::Right | Op::Field(_) | Op::Interval | Op::SetOf, _)) => true,
        Some((Op::Apply | Op::Card | Op::Size, operands)) => is_stored(&operands[0]),
        _ => false,
    }
}
