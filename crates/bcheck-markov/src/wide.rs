use crate::elimination::Field;

/// `mantissa * 2 ^ (512 * scale)`: a double that neither underflows nor overflows. It is never negative.
///
/// Elimination multiplies probabilities along long paths, and its error bound needs every rounding to be relative.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Wide {
    /// 0, or from 2 ^ -256 up to 2 ^ 256.
    mantissa: f64,
    scale: i64,
}

const fn two_to(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

impl Wide {
    /// Its scale is below all others, so that a sum needs no special case.
    const ZERO: Wide = Wide { mantissa: 0.0, scale: i64::MIN / 4 };

    /// The number must be finite.
    pub fn new(number: f64) -> Wide {
        let once = Wide::scaled(number, 0);
        Wide::scaled(once.mantissa, once.scale)
    }

    #[inline]
    fn scaled(mantissa: f64, scale: i64) -> Wide {
        if mantissa >= two_to(256) {
            Wide { mantissa: mantissa * two_to(-512), scale: scale + 1 }
        } else if mantissa >= two_to(-256) {
            Wide { mantissa, scale }
        } else if mantissa == 0.0 {
            Wide::ZERO
        } else {
            Wide { mantissa: mantissa * two_to(512), scale: scale - 1 }
        }
    }

    /// Exact, unless it underflows or overflows.
    pub fn to_f64(self) -> f64 {
        let step = two_to(512 * self.scale.signum());
        (0..self.scale.abs().min(3)).fold(self.mantissa, |number, _| number * step)
    }
}

/// The arithmetic of [`Wide`] numbers.
pub(crate) struct Floats;

impl Field for Floats {
    type Element = Wide;

    #[inline]
    fn zero(&self) -> Wide {
        Wide::ZERO
    }

    #[inline]
    fn is_zero(&self, element: &Wide) -> bool {
        element.mantissa == 0.0
    }

    #[inline]
    fn add(&self, left: &Wide, right: &Wide) -> Wide {
        if left.scale == right.scale {
            return Wide::scaled(left.mantissa + right.mantissa, left.scale);
        }
        let (large, small) = if left.scale > right.scale { (left, right) } else { (right, left) };
        if large.scale - small.scale > 1 {
            return *large;
        }
        Wide::scaled(large.mantissa + small.mantissa * two_to(-512), large.scale)
    }

    #[inline]
    fn multiply(&self, left: &Wide, right: &Wide) -> Wide {
        Wide::scaled(left.mantissa * right.mantissa, left.scale + right.scale)
    }

    fn invert(&self, element: &Wide) -> Wide {
        Wide::scaled(1.0 / element.mantissa, -element.scale)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_product_far_below_the_doubles_comes_back() {
        let small = Wide::new(two_to(-1000));
        let cube = Floats.multiply(&small, &Floats.multiply(&small, &small));
        assert_eq!(cube.to_f64(), 0.0);
        assert_eq!(Floats.invert(&cube).to_f64(), f64::INFINITY);
        assert_eq!(Floats.multiply(&Floats.add(&cube, &cube), &Floats.invert(&cube)).to_f64(), 2.0);
    }

    #[test]
    fn a_sum_crosses_scales() {
        let sum = Floats.add(&Wide::new(two_to(-256)), &Wide::new(two_to(-257)));
        assert_eq!(sum.to_f64(), 3.0 * two_to(-257));
    }
}
