use crate::code::Eval;
use crate::context::{Context, too_large, undefined};
use crate::word::{Word, both_small, is_small};
use bcheck_model::Span;
use dashu_base::BitTest;
use dashu_int::IBig;

/// One multiplication of numbers this long takes well under a second, and nothing can interrupt it.
const MOST_BITS: usize = 1 << 24;

impl Context {
    #[inline(always)]
    pub fn add(&mut self, a: Word, b: Word) -> Word {
        let sum = a.wrapping_add(b);
        if both_small(a, b) && is_small(sum) { sum } else { self.with_big(a, b, |a, b| a + b) }
    }

    #[inline(always)]
    pub fn subtract(&mut self, a: Word, b: Word) -> Word {
        let difference = a.wrapping_sub(b);
        if both_small(a, b) && is_small(difference) { difference } else { self.with_big(a, b, |a, b| a - b) }
    }

    #[inline(always)]
    pub fn multiply(&mut self, a: Word, b: Word, span: Span) -> Eval {
        match a.checked_mul(b) {
            Some(product) if both_small(a, b) && is_small(product) => Ok(product),
            _ => self.multiply_big(a, b, span),
        }
    }

    #[cold]
    fn multiply_big(&mut self, a: Word, b: Word, span: Span) -> Eval {
        if self.to_big(a).bit_len() + self.to_big(b).bit_len() > MOST_BITS {
            return Err(too_large(span));
        }
        Ok(self.with_big(a, b, |a, b| a * b))
    }

    #[inline(always)]
    pub fn divide(&mut self, a: Word, b: Word, span: Span) -> Eval {
        match b {
            0 => Err(undefined(span, "division by 0")),
            -1 => Ok(self.subtract(0, a)),
            _ if both_small(a, b) => Ok(a / b),
            _ => Ok(self.with_big(a, b, |a, b| a / b)),
        }
    }

    #[inline(always)]
    pub fn modulo(&mut self, a: Word, b: Word, span: Span) -> Eval {
        if a < 0 || b <= 0 {
            return Err(self.bad_modulo(a, b, span));
        }
        Ok(if both_small(a, b) { a % b } else { self.with_big(a, b, |a, b| a % b) })
    }

    #[cold]
    fn bad_modulo(&self, a: Word, b: Word, span: Span) -> crate::Stop {
        let (a, b) = (self.to_big(a), self.to_big(b));
        undefined(span, format!("{a} mod {b} has no value: mod takes a natural number and a positive one"))
    }

    pub fn power(&mut self, base: Word, exponent: Word, span: Span) -> Eval {
        if exponent < 0 {
            return Err(undefined(span, format!("the exponent {} is negative", self.to_big(exponent))));
        }
        let small = u32::try_from(exponent).ok().filter(|_| is_small(base)).and_then(|n| base.checked_pow(n));
        match (small, base) {
            (Some(power), _) if is_small(power) => Ok(power),
            (_, 0 | 1) => Ok(base),
            (_, -1) => Ok(if self.to_big(exponent).bit(0) { -1 } else { 1 }),
            _ if (exponent as usize).saturating_mul(self.to_big(base).bit_len().max(2) - 1) > MOST_BITS => {
                Err(too_large(span))
            }
            _ => Ok(self.with_big(base, exponent, |base, n| base.pow(usize::try_from(n).expect("a small exponent")))),
        }
    }

    #[cold]
    fn with_big(&mut self, a: Word, b: Word, operate: fn(IBig, IBig) -> IBig) -> Word {
        let result = operate(self.to_big(a), self.to_big(b));
        self.work += 8 + result.bit_len() as u64 / 64;
        self.int_word(result)
    }
}
