use std::ops::{Neg, Not};

/// The largest bound that the engine states. A variable may stand for a larger integer, and then has no upper bound.
pub const LIMIT: i64 = 1 << 61;

/// The upper bound of a variable that has none.
pub const INFINITY: i64 = 1 << 62;

/// An integer variable or its negation, so that upper bounds are lower bounds too. A Boolean ranges over 0..1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(u32);

/// The statement `var >= bound`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Lit {
    pub var: Var,
    pub bound: i64,
}

impl Var {
    pub fn numbered(number: usize) -> Var {
        Var(2 * number as u32)
    }

    /// The same for a variable and its negation.
    pub fn number(self) -> usize {
        self.0 as usize / 2
    }

    /// Different for a variable and its negation.
    pub fn side(self) -> usize {
        self.0 as usize
    }

    pub fn is_negation(self) -> bool {
        self.0 % 2 == 1
    }

    pub fn positive(self) -> Var {
        Var(self.0 & !1)
    }

    pub fn at_least(self, bound: i64) -> Lit {
        Lit { var: self, bound }
    }

    pub fn at_most(self, bound: i64) -> Lit {
        Lit { var: -self, bound: -bound }
    }
}

impl Neg for Var {
    type Output = Var;

    fn neg(self) -> Var {
        Var(self.0 ^ 1)
    }
}

impl Lit {
    /// The first variable of every engine is 0.
    pub const TRUE: Lit = Lit { var: Var(0), bound: 0 };
    pub const FALSE: Lit = Lit { var: Var(1), bound: 1 };

    pub fn constant(holds: bool) -> Lit {
        if holds { Lit::TRUE } else { Lit::FALSE }
    }
}

impl Not for Lit {
    type Output = Lit;

    fn not(self) -> Lit {
        Lit { var: -self.var, bound: 1 - self.bound }
    }
}
