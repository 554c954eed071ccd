use super::Translator;
use bcheck_model::{Kind, Model, Name, Op, Term};
use bcheck_solve::Facts;

impl Facts for Translator<'_> {
    fn model(&self) -> &Model {
        self.model
    }

    fn integer(&self, term: &Term) -> Option<i64> {
        match term.kind() {
            Kind::Int(value) => value.try_into().ok(),
            Kind::Name(name) => self.integer(self.equations.get(name)?),
            Kind::Op(Op::Negate, operands) => self.integer(&operands[0])?.checked_neg(),
            Kind::Op(op, operands) if operands.len() == 2 => {
                let (left, right) = (self.integer(&operands[0])?, self.integer(&operands[1])?);
                match op {
                    Op::Add => left.checked_add(right),
                    Op::Subtract => left.checked_sub(right),
                    Op::Multiply => left.checked_mul(right),
                    Op::Divide => left.checked_div(right),
                    Op::Power => left.checked_pow(right.try_into().ok()?),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn size(&self, name: &Name) -> Option<u64> {
        let (Op::Interval, [lower, upper]) = self.equations.get(name)?.as_op()? else { return None };
        let size = self.integer(upper)?.checked_sub(self.integer(lower)?)?.checked_add(1)?;
        Some(size.try_into().unwrap_or(0))
    }

    fn is_recursive(&self, _name: &Name) -> bool {
        false
    }

    fn any_order(&self) -> bool {
        self.options.lenient
    }
}
