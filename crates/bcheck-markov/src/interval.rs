use crate::equations::Equations;
use crate::number::{Number, Solvable, Tour};
use crate::work::{Halt, Work};
use crate::{Answer, Direction, enclosure};
use dashu_ratio::RBig;

/// Encloses a number that is not negative. Rust cannot switch the rounding mode, so each result is widened instead.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub lower: f64,
    pub upper: f64,
}

/// Below this, rounding errors are no longer relative: a lower end drops to 0, and an upper end stays here.
pub(crate) const TINY: f64 = 1e-300;

impl Interval {
    /// Encloses two results that have each been rounded once.
    #[inline]
    pub fn around(lower: f64, upper: f64) -> Interval {
        Interval::widened(lower, upper, 2.0 * f64::EPSILON)
    }

    #[inline]
    pub fn widened(lower: f64, upper: f64, margin: f64) -> Interval {
        let (lower, upper) = (lower.min(f64::MAX) * (1.0 - margin), upper * (1.0 + margin));
        Interval { lower: if lower >= TINY { lower } else { 0.0 }, upper: if upper >= TINY { upper } else { TINY } }
    }

    /// The width relative to the lower end.
    pub fn spread(&self) -> f64 {
        if self.upper == 0.0 { 0.0 } else { (self.upper - self.lower) / self.lower }
    }

    /// The end that is at least as good as the true number.
    pub fn hopeful(&self, direction: Direction) -> f64 {
        match direction {
            Direction::Minimum => self.lower,
            Direction::Maximum => self.upper,
        }
    }
}

impl Number for Interval {
    const ZERO: Interval = Interval { lower: 0.0, upper: 0.0 };
    const ONE: Interval = Interval { lower: 1.0, upper: 1.0 };

    fn from_fraction(fraction: &RBig) -> Interval {
        if fraction.is_zero() {
            return Interval::ZERO;
        }
        let nearest = fraction.to_f64().value();
        Interval::around(nearest, nearest)
    }

    #[inline]
    fn plus(&self, other: &Interval) -> Interval {
        // A sum cannot underflow, so 0 stays exact.
        Interval {
            lower: (self.lower + other.lower).min(f64::MAX) * (1.0 - 2.0 * f64::EPSILON),
            upper: (self.upper + other.upper) * (1.0 + 2.0 * f64::EPSILON),
        }
    }

    #[inline]
    fn times(&self, other: &Interval) -> Interval {
        Interval::around(self.lower * other.lower, self.upper * other.upper)
    }

    #[inline]
    fn over(&self, other: &Interval) -> Interval {
        Interval::around(self.lower / other.upper, self.upper / other.lower)
    }

    #[inline]
    fn better(self, other: Interval, direction: Direction) -> Interval {
        let pick = |old: f64, new: f64| if direction.prefers(new, old) { new } else { old };
        Interval { lower: pick(self.lower, other.lower), upper: pick(self.upper, other.upper) }
    }

    #[inline]
    fn cost(&self) -> usize {
        2
    }

    fn answer(&self, ceiling: f64) -> Answer {
        Answer::Between(self.lower.next_down().max(0.0), self.upper.next_up().min(ceiling))
    }
}

impl Solvable for Interval {
    fn may_equal(&self, other: &Interval) -> bool {
        self.lower <= other.upper && other.lower <= self.upper
    }

    fn solve(equations: &Equations<Interval>, direction: Direction, work: &mut Work) -> Result<Vec<Interval>, Halt> {
        enclosure::solve(equations, direction, work)
    }

    fn shares(tour: &Tour<Interval>, work: &mut Work) -> Result<Vec<Self>, Halt> {
        enclosure::shares(tour, work)
    }
}
