use super::engine::{LIMIT, Var};
use smallvec::SmallVec;

/// A linear combination of variables. No number in it is beyond [`LIMIT`]: an operation that would pass it gives `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sum {
    /// Positive variables in ascending order, each with a factor other than 0.
    pub terms: SmallVec<[(Var, i64); 2]>,
    pub constant: i64,
}

impl Sum {
    pub fn constant(constant: i64) -> Sum {
        Sum { terms: SmallVec::new(), constant }
    }

    pub fn of(var: Var) -> Sum {
        Sum { terms: SmallVec::from_slice(&[(var.positive(), if var.is_negation() { -1 } else { 1 })]), constant: 0 }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The sum of the parts, each times its factor.
    pub fn combine<'a>(parts: impl IntoIterator<Item = (&'a Sum, i64)>) -> Option<Sum> {
        let (mut all, mut total) = (SmallVec::<[(Var, i64); 4]>::new(), Sum::default());
        for (part, scale) in parts {
            total.constant = within(total.constant.checked_add(part.constant.checked_mul(scale)?)?)?;
            for &(var, factor) in &part.terms {
                all.push((var, factor.checked_mul(scale)?));
            }
        }
        all.sort_unstable();
        for same in all.chunk_by(|a, b| a.0 == b.0) {
            let factor = within(same.iter().try_fold(0i64, |sum, term| sum.checked_add(term.1))?)?;
            if factor != 0 {
                total.terms.push((same[0].0, factor));
            }
        }
        Some(total)
    }

    pub fn plus(&self, other: &Sum) -> Option<Sum> {
        Sum::combine([(self, 1), (other, 1)])
    }

    pub fn minus(&self, other: &Sum) -> Option<Sum> {
        Sum::combine([(self, 1), (other, -1)])
    }

    pub fn times(&self, factor: i64) -> Option<Sum> {
        Sum::combine([(self, factor)])
    }

    pub fn shifted(&self, offset: i64) -> Option<Sum> {
        self.plus(&Sum::constant(offset))
    }
}

/// The number, if the engine can work with it.
pub fn within(number: i64) -> Option<i64> {
    (number.unsigned_abs() < LIMIT.unsigned_abs()).then_some(number)
}
