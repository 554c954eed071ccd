use crate::number::Number;
use crate::{Answer, Direction};
use dashu_base::{BitTest, Gcd, UnsignedAbs};
use dashu_int::UBig;
use dashu_ratio::RBig;

/// A fraction that is brought to its lowest terms only at the end.
///
/// After k steps the denominators are nearly the same k-fold product, so a common one takes a few rounds of Euclid's
/// algorithm, where lowest terms would take a round for each digit.
#[derive(Clone, PartialEq)]
pub(crate) struct Unreduced {
    numerator: UBig,
    denominator: UBig,
}

impl Unreduced {
    /// Both numerators over the least common denominator, and that denominator.
    fn aligned(&self, other: &Unreduced) -> (UBig, UBig, UBig) {
        if self.denominator == other.denominator {
            return (self.numerator.clone(), other.numerator.clone(), self.denominator.clone());
        }
        let shared = (&self.denominator).gcd(&other.denominator);
        let (own, theirs) = (&self.denominator / &shared, &other.denominator / &shared);
        (&self.numerator * &theirs, &other.numerator * own, &self.denominator * theirs)
    }
}

impl Number for Unreduced {
    const ZERO: Unreduced = Unreduced { numerator: UBig::ZERO, denominator: UBig::ONE };
    const ONE: Unreduced = Unreduced { numerator: UBig::ONE, denominator: UBig::ONE };

    fn from_fraction(fraction: &RBig) -> Unreduced {
        Unreduced { numerator: fraction.numerator().unsigned_abs(), denominator: fraction.denominator().clone() }
    }

    fn plus(&self, other: &Unreduced) -> Unreduced {
        if self.numerator.is_zero() {
            return other.clone();
        }
        let (left, right, denominator) = self.aligned(other);
        Unreduced { numerator: left + right, denominator }
    }

    fn times(&self, other: &Unreduced) -> Unreduced {
        Unreduced { numerator: &self.numerator * &other.numerator, denominator: &self.denominator * &other.denominator }
    }

    fn over(&self, other: &Unreduced) -> Unreduced {
        Unreduced { numerator: &self.numerator * &other.denominator, denominator: &self.denominator * &other.numerator }
    }

    fn better(self, other: Unreduced, direction: Direction) -> Unreduced {
        let (old, new, _) = self.aligned(&other);
        if direction.prefers(new, old) { other } else { self }
    }

    fn cost(&self) -> usize {
        150 + self.denominator.bit_len() / 4
    }

    fn answer(&self, _ceiling: f64) -> Answer {
        Answer::Exact(RBig::from_parts(self.numerator.clone().into(), self.denominator.clone()))
    }
}
