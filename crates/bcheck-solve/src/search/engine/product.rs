use super::{Engine, INFINITY, Lit, Propagated, Propagator, Var};
use smallvec::SmallVec;

/// `result = left * right`.
#[derive(Clone, Copy)]
pub(super) struct Product {
    left: Var,
    right: Var,
    result: Var,
}

/// Stands for infinity in a product of bounds: more than any finite one.
const ENDLESS: i128 = i128::MAX;

impl Engine {
    /// A new variable for the product of two.
    pub fn product(&mut self, left: Var, right: Var) -> Var {
        let product = Product { left, right, result: self.variable(-ENDLESS, ENDLESS) };
        let reads = [left, -left, right, -right, product.result, -product.result];
        self.add_propagator(Propagator::Product(product), &reads);
        self.settle();
        product.result
    }

    pub(super) fn propagate_product(&mut self, Product { left, right, result }: Product) -> Propagated {
        self.work += 8;
        let corners = [left, -left].map(|x| {
            [right, -right].map(|y| {
                let corner = multiply(self.low(x), self.low(y));
                if (x == left) == (y == right) { corner } else { -corner }
            })
        });
        let (least, most) = corners.as_flattened().iter().fold((ENDLESS, -ENDLESS), |(l, m), &c| (l.min(c), m.max(c)));
        if self.low(left) >= 0 && self.low(right) >= 0 {
            self.bound(result, least, &[left, right])?;
        } else {
            self.bound(result, least, &[left, -left, right, -right])?;
        }
        self.bound(-result, -most, &[left, -left, right, -right])?;
        if left == right {
            return self.take_root(left, result);
        }
        self.divide(left, result, right)?;
        self.divide(right, result, left)
    }

    fn take_root(&mut self, root: Var, square: Var) -> Propagated {
        self.bound(square, 0, &[])?;
        for side in [root, -root] {
            if self.high(square) < INFINITY {
                self.bound(side, (-self.high(square).isqrt()).into(), &[-square])?;
            }
            let least = if self.low(square) > 0 { (self.low(square) - 1).isqrt() + 1 } else { 0 };
            if self.low(side) > -least {
                self.bound(side, least.into(), &[square, side])?;
            }
        }
        Ok(())
    }

    /// Narrows `quotient`, given that `quotient * divisor = dividend`.
    fn divide(&mut self, quotient: Var, dividend: Var, divisor: Var) -> Propagated {
        if let Some(nonzero) = [dividend, -dividend].into_iter().find(|&side| self.low(side) > 0) {
            for side in [quotient, -quotient] {
                if self.high(nonzero) < INFINITY {
                    self.bound(side, (-self.high(nonzero)).into(), &[nonzero, -nonzero])?;
                }
                if self.low(side) == 0 {
                    self.bound(side, 1, &[nonzero, side])?;
                }
                self.skip_to_divisor(side, nonzero)?;
            }
        }
        let (dividend, divisor) = if self.high(divisor) < 0 { (-dividend, -divisor) } else { (dividend, divisor) };
        if self.low(divisor) <= 0 {
            return Ok(());
        }
        for (side, total) in [(quotient, dividend), (-quotient, -dividend)] {
            let least = self.low(total);
            if least > 0 {
                self.bound(side, ((least - 1) / self.high(divisor) + 1).into(), &[total, divisor, -divisor])?;
            } else if least > -INFINITY {
                self.bound(side, (least / self.low(divisor)).into(), &[total, divisor])?;
            }
        }
        Ok(())
    }

    /// Moves the bound of a factor past some values that do not divide a fixed product.
    fn skip_to_divisor(&mut self, factor: Var, product: Var) -> Propagated {
        let (Some(total), low) = (self.fixed(product), self.low(factor)) else { return Ok(()) };
        let last = (low + 256).min(self.high(factor) + 1);
        let next = (low..last).find(|&value| value != 0 && total % value == 0).unwrap_or(last);
        self.work += (next - low) as u64 / 4;
        self.bound(factor, next.into(), &[factor, product, -product])
    }

    /// Raises a lower bound because of the present lower bounds of other sides.
    fn bound(&mut self, var: Var, bound: i128, sides: &[Var]) -> Propagated {
        let Some(lit) = self.news(var, bound) else { return Ok(()) };
        let because: SmallVec<[Lit; 4]> = sides.iter().map(|&side| side.at_least(self.low(side))).collect();
        self.imply(lit, &because)
    }
}

fn multiply(left: i64, right: i64) -> i128 {
    if left == -INFINITY || right == -INFINITY {
        ENDLESS * i128::from(left.signum() * right.signum())
    } else {
        i128::from(left) * i128::from(right)
    }
}
