use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use std::sync::Arc;

/// An exact fraction in lowest terms: two words until they overflow. Equal fractions have equal forms.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fraction {
    /// The denominator is positive.
    Small(i64, i64),
    Big(Arc<RBig>),
}

impl Fraction {
    pub const ZERO: Fraction = Fraction::Small(0, 1);
    pub const ONE: Fraction = Fraction::Small(1, 1);

    /// Panics if the denominator is 0.
    pub fn new(numerator: i128, denominator: i128) -> Fraction {
        assert!(denominator != 0, "a fraction over 0");
        let sign = denominator.signum();
        if let (Ok(numerator), Ok(denominator)) = (i64::try_from(numerator * sign), i64::try_from(denominator * sign)) {
            let divisor = gcd(numerator.unsigned_abs(), denominator as u64) as i64;
            return Fraction::Small(numerator / divisor, denominator / divisor);
        }
        Fraction::from(RBig::from_parts_signed(numerator.into(), denominator.into()))
    }

    pub fn to_big(&self) -> RBig {
        match self {
            Fraction::Small(numerator, denominator) => {
                RBig::from_parts(IBig::from(*numerator), UBig::from(denominator.unsigned_abs()))
            }
            Fraction::Big(big) => (**big).clone(),
        }
    }

    pub fn to_f64(&self) -> f64 {
        match self {
            Fraction::Small(numerator, denominator) => *numerator as f64 / *denominator as f64,
            Fraction::Big(big) => big.to_f64().value(),
        }
    }

    pub fn is_zero(&self) -> bool {
        *self == Fraction::ZERO
    }

    pub fn is_negative(&self) -> bool {
        match self {
            Fraction::Small(numerator, _) => *numerator < 0,
            Fraction::Big(big) => **big < RBig::ZERO,
        }
    }

    pub fn plus(&self, other: &Fraction) -> Fraction {
        self.combine(other, |a, b, c, d| (a * d + c * b, b * d), |x, y| x + y)
    }

    pub fn minus(&self, other: &Fraction) -> Fraction {
        self.combine(other, |a, b, c, d| (a * d - c * b, b * d), |x, y| x - y)
    }

    pub fn times(&self, other: &Fraction) -> Fraction {
        match (self, other) {
            (Fraction::Small(1, 1), same) | (same, Fraction::Small(1, 1)) => same.clone(),
            _ => self.combine(other, |a, b, c, d| (a * c, b * d), |x, y| x * y),
        }
    }

    /// Panics if `other` is 0.
    pub fn over(&self, other: &Fraction) -> Fraction {
        self.combine(other, |a, b, c, d| (a * d, b * c), |x, y| x / y)
    }

    fn combine(
        &self,
        other: &Fraction,
        small: impl Fn(i128, i128, i128, i128) -> (i128, i128),
        big: impl Fn(RBig, RBig) -> RBig,
    ) -> Fraction {
        if let (&Fraction::Small(a, b), &Fraction::Small(c, d)) = (self, other) {
            let (numerator, denominator) = small(a.into(), b.into(), c.into(), d.into());
            return Fraction::new(numerator, denominator);
        }
        Fraction::from(big(self.to_big(), other.to_big()))
    }
}

impl From<RBig> for Fraction {
    fn from(big: RBig) -> Fraction {
        match (i64::try_from(big.numerator()), i64::try_from(big.denominator())) {
            (Ok(numerator), Ok(denominator)) => Fraction::Small(numerator, denominator),
            _ => Fraction::Big(Arc::new(big)),
        }
    }
}

impl std::fmt::Display for Fraction {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.to_big().fmt(formatter)
    }
}

fn gcd(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}
