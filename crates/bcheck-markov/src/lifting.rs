//! Dixon's method: factor once modulo a prime, gain one digit of the solution with each substitution, and recover the
//! fractions from enough digits. The candidate is put into the equations, so a wrong guess is never returned.
use crate::elimination::{Factors, Field};
use crate::equations::{Equations, Flow};
use crate::number::Number;
use crate::work::{Halt, Work};
use dashu_base::{BitTest, DivRem, Gcd, RemEuclid, SquareRoot, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

/// The solution under a policy that gets out, unless a pivot vanishes modulo each of the primes.
pub(crate) fn solve(equations: &Equations<RBig>, policy: &[usize], work: &mut Work) -> Result<Option<Vec<RBig>>, Halt> {
    let system = System::new(equations, policy, work)?;
    for prime in PRIMES {
        let leaving = system.rows.iter().map(|row| &row.leaving % prime.modulus()).collect();
        let edges = |node: usize| system.rows[node].edges.iter().map(|(to, weight)| (*to, weight % prime.modulus()));
        if let Some(factors) = Factors::new(&prime, leaving, edges, work)? {
            return system.lift(&prime, &factors, work).map(Some);
        }
    }
    Ok(None)
}

/// The equations over the integers.
struct System {
    rows: Vec<Row>,
    constants: Vec<IBig>,
    /// What all the constants have been multiplied by.
    denominator: UBig,
    flow: Flow,
}

struct Row {
    /// What the weights have been multiplied by.
    scale: UBig,
    edges: Vec<(u32, UBig)>,
    leaving: UBig,
    total: UBig,
}

fn common_denominator<'a>(fractions: impl Iterator<Item = &'a RBig>) -> UBig {
    fractions.fold(UBig::ONE, |common, fraction| {
        let denominator = fraction.denominator();
        if (&common % denominator).is_zero() { common } else { denominator / (&common).gcd(denominator) * common }
    })
}

fn scaled(fraction: &RBig, scale: &UBig) -> UBig {
    scale / fraction.denominator() * fraction.numerator().unsigned_abs()
}

impl System {
    fn new(equations: &Equations<RBig>, policy: &[usize], work: &mut Work) -> Result<System, Halt> {
        let denominator = common_denominator(policy.iter().map(|&choice| &equations.constants[choice]));
        let mut system = System { rows: Vec::new(), constants: Vec::new(), denominator, flow: equations.flow };
        for &choice in policy {
            let (leaving, constant) = (&equations.leaving[choice], &equations.constants[choice]);
            let scale = common_denominator(equations.edges(choice).map(|(_, weight)| weight).chain([leaving]));
            let edges: Vec<_> = equations.edges(choice).map(|(to, weight)| (to, scaled(weight, &scale))).collect();
            work.spend(constant.cost() + 100 * edges.len())?;
            let (leaving, constant) = (scaled(leaving, &scale), scaled(constant, &system.denominator));
            let total = edges.iter().fold(leaving.clone(), |sum, (_, weight)| sum + weight);
            system.constants.push(if system.flow == Flow::Backward { constant * &scale } else { constant }.into());
            system.rows.push(Row { scale, edges, leaving, total });
        }
        Ok(system)
    }

    /// Subtracts the matrix times a vector from `rest`.
    fn subtract(&self, vector: &[UBig], rest: &mut [IBig]) {
        for (node, row) in self.rows.iter().enumerate() {
            rest[node] -= &row.total * &vector[node];
            for (target, weight) in &row.edges {
                match self.flow {
                    Flow::Backward => rest[node] += weight * &vector[*target as usize],
                    Flow::Forward => rest[*target as usize] += weight * &vector[node],
                }
            }
        }
    }

    fn lift(&self, prime: &Prime, factors: &Factors<u64>, work: &mut Work) -> Result<Vec<RBig>, Halt> {
        let (size, base) = (self.rows.len(), IBig::from(prime.modulus()));
        let entries: usize = self.rows.iter().map(|row| 2 + row.edges.len()).sum();
        let mut rest = self.constants.clone();
        let (mut solution, mut modulus) = (vec![UBig::ZERO; size], UBig::ONE);
        let (mut digits, mut next_guess) = (0, 1);
        loop {
            let words: usize = rest.iter().map(|rest| rest.bit_len() / 64).sum();
            work.spend(3 * factors.size() + 20 * entries + 5 * words + size * (100 + 2 * digits))?;
            let residue = |rest: &IBig| u64::try_from(rest.rem_euclid(&base)).expect("a residue is below its prime");
            let mut digit: Vec<u64> = rest.iter().map(residue).collect();
            factors.solve(prime, self.flow, &mut digit);
            let digit: Vec<UBig> = digit.into_iter().map(UBig::from).collect();
            self.subtract(&digit, &mut rest);
            rest.iter_mut().for_each(|rest| *rest /= &base);
            solution.iter_mut().zip(&digit).for_each(|(sum, digit)| *sum += digit * &modulus);
            modulus *= prime.modulus();
            digits += 1;
            if digits == next_guess {
                next_guess += digits.div_ceil(3);
                work.spend(digits * (4000 + 100 * digits))?;
                if let Some(found) = self.guess(&solution, &modulus, work)? {
                    return Ok(found);
                }
            }
        }
    }

    /// The fractions that the digits stand for, if there are enough digits.
    fn guess(&self, residues: &[UBig], modulus: &UBig, work: &mut Work) -> Result<Option<Vec<RBig>>, Halt> {
        let limit = (modulus >> 1).sqrt();
        // The entries share their denominator, so after the first few, each is a whole multiple of it.
        let mut denominator = UBig::ONE;
        let words = modulus.bit_len() / 64 + 1;
        for residue in residues {
            work.spend(200 + words * (60 + 4 * words))?;
            denominator *= denominator_of(residue * &denominator % modulus, modulus, &limit);
            if denominator > limit {
                return Ok(None);
            }
        }
        let numerators: Vec<UBig> = residues.iter().map(|residue| residue * &denominator % modulus).collect();
        let mut rest: Vec<IBig> = self.constants.iter().map(|constant| constant * &denominator).collect();
        self.subtract(&numerators, &mut rest);
        if !rest.iter().all(IBig::is_zero) {
            return Ok(None);
        }
        denominator *= &self.denominator;
        let fraction = |(numerator, row): (UBig, &Row)| {
            let numerator = if self.flow == Flow::Forward { numerator * &row.scale } else { numerator };
            RBig::from_parts(numerator.into(), denominator.clone())
        };
        Ok(Some(numerators.into_iter().zip(&self.rows).map(fraction).collect()))
    }
}

/// The denominator of the fraction with this residue whose numerator is at most `limit`, by Euclid's algorithm.
fn denominator_of(residue: UBig, modulus: &UBig, limit: &UBig) -> UBig {
    let (mut larger, mut smaller) = (modulus.clone(), residue);
    let (mut before, mut denominator) = (UBig::ZERO, UBig::ONE);
    while smaller > *limit {
        let (quotient, remainder) = larger.div_rem(&smaller);
        before += quotient * &denominator;
        std::mem::swap(&mut before, &mut denominator);
        (larger, smaller) = (smaller, remainder);
    }
    denominator
}

/// The integers modulo the prime that lies this far below 2 ^ 61, which makes a remainder two shifts.
struct Prime(u64);

const PRIMES: [Prime; 4] = [Prime(31), Prime(45), Prime(229), Prime(259)];

impl Prime {
    #[inline]
    fn modulus(&self) -> u64 {
        (1 << 61) - self.0
    }

    fn power(&self, base: u64, exponent: u64) -> u64 {
        (0..61).rev().fold(1, |result, bit| {
            let square = self.multiply(&result, &result);
            if exponent >> bit & 1 == 1 { self.multiply(&square, &base) } else { square }
        })
    }
}

impl Field for Prime {
    type Element = u64;

    fn zero(&self) -> u64 {
        0
    }

    #[inline]
    fn is_zero(&self, element: &u64) -> bool {
        *element == 0
    }

    #[inline]
    fn add(&self, left: &u64, right: &u64) -> u64 {
        let sum = left + right;
        sum.min(sum.wrapping_sub(self.modulus()))
    }

    #[inline]
    fn multiply(&self, left: &u64, right: &u64) -> u64 {
        const LOW: u64 = (1 << 61) - 1;
        let product = u128::from(*left) * u128::from(*right);
        let folded = u128::from((product >> 61) as u64) * u128::from(self.0) + u128::from(product as u64 & LOW);
        self.add(&((folded >> 61) as u64 * self.0), &(folded as u64 & LOW))
    }

    fn invert(&self, element: &u64) -> u64 {
        self.power(*element, self.modulus() - 2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_modulus_passes_fermats_test() {
        for prime in PRIMES {
            for base in [2, 3, 5, 7, 1 << 60, prime.modulus() - 2] {
                assert_eq!(prime.power(base, prime.modulus() - 1), 1);
            }
        }
    }
}
