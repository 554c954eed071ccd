use crate::elimination::{Factors, Field};
use crate::equations::{Equations, Policy};
use crate::interval::Interval;
use crate::number::{Number, Solvable, Tour, sum_by_class};
use crate::work::{Halt, Work};
use crate::{Answer, Direction, enclosure, lifting};
use dashu_base::BitTest;
use dashu_ratio::RBig;

impl Number for RBig {
    const ZERO: RBig = RBig::ZERO;
    const ONE: RBig = RBig::ONE;

    fn from_fraction(fraction: &RBig) -> RBig {
        fraction.clone()
    }

    fn plus(&self, other: &RBig) -> RBig {
        self + other
    }

    fn times(&self, other: &RBig) -> RBig {
        self * other
    }

    fn over(&self, other: &RBig) -> RBig {
        self / other
    }

    fn better(self, other: RBig, direction: Direction) -> RBig {
        if direction.prefers(&other, &self) { other } else { self }
    }

    fn cost(&self) -> usize {
        let words = self.numerator().bit_len().max(self.denominator().bit_len()) / 64;
        200 + words * (400 + 4 * words)
    }

    fn answer(&self, _ceiling: f64) -> Answer {
        Answer::Exact(self.clone())
    }
}

impl Solvable for RBig {
    fn may_equal(&self, other: &RBig) -> bool {
        self == other
    }

    /// Policy iteration. A choice is switched only where that is strictly better, which keeps the policy proper.
    fn solve(equations: &Equations<RBig>, direction: Direction, work: &mut Work) -> Result<Vec<RBig>, Halt> {
        let mut policy = first_policy(equations, direction, work)?;
        loop {
            let solution = evaluate(equations, &policy, work)?;
            let mut switched = false;
            for (node, taken) in policy.iter_mut().enumerate() {
                let (current, mut best) = (*taken, solution[node].clone());
                for choice in equations.shape.choices(node).filter(|&choice| choice != current) {
                    work.spend(best.cost() * (1 + equations.shape.edges(choice).len()))?;
                    let onward = equations.edges(choice).map(|(target, weight)| weight * &solution[target as usize]);
                    let sum = onward.fold(equations.constants[choice].clone(), |sum, term| sum + term);
                    let value = sum / equations.total(choice);
                    if direction.prefers(&value, &best) {
                        (best, *taken, switched) = (value, choice, true);
                    }
                }
            }
            if !switched {
                return Ok(solution);
            }
        }
    }

    fn shares(tour: &Tour<RBig>, work: &mut Work) -> Result<Vec<RBig>, Halt> {
        Ok(sum_by_class(&evaluate(&tour.equations, &tour.equations.proper_policy(), work)?, tour))
    }
}

/// The best policy in floating point, which is usually the best there is.
fn first_policy(equations: &Equations<RBig>, direction: Direction, work: &mut Work) -> Result<Policy, Halt> {
    if equations.shape.is_chain() || equations.shape.node_count() <= FEW {
        return Ok(equations.proper_policy());
    }
    work.spend(200 * equations.weights.len())?;
    let enclose = |fractions: &[RBig]| fractions.iter().map(Interval::from_fraction).collect::<Vec<_>>();
    let weight = |&weight: &u32| Interval::from_fraction(&equations.fractions[weight as usize]);
    let rounded = Equations {
        shape: equations.shape.clone(),
        weights: (0..equations.weights.len() as u32).collect(),
        fractions: &equations.weights.iter().map(weight).collect::<Vec<_>>(),
        leaving: enclose(&equations.leaving),
        constants: enclose(&equations.constants),
        flow: equations.flow,
    };
    enclosure::good_policy(&rounded, direction, work)
}

/// Up to this many nodes, eliminating in fractions is quicker than lifting.
const FEW: usize = 8;

fn evaluate(equations: &Equations<RBig>, policy: &[usize], work: &mut Work) -> Result<Vec<RBig>, Halt> {
    if policy.len() > FEW
        && let Some(solution) = lifting::solve(equations, policy, work)?
    {
        return Ok(solution);
    }
    let leaving = policy.iter().map(|&choice| equations.leaving[choice].clone()).collect();
    let edges = |node: usize| equations.edges(policy[node]).map(|(target, weight)| (target, weight.clone()));
    let factors = Factors::new(&Fractions, leaving, edges, work)?.expect("the policy gets out from every node");
    let mut solution: Vec<RBig> = policy.iter().map(|&choice| equations.constants[choice].clone()).collect();
    factors.solve(&Fractions, equations.flow, &mut solution);
    work.spend(factors.size() * solution[0].cost())?;
    Ok(solution)
}

struct Fractions;

impl Field for Fractions {
    type Element = RBig;

    fn zero(&self) -> RBig {
        RBig::ZERO
    }

    fn is_zero(&self, element: &RBig) -> bool {
        element.is_zero()
    }

    fn add(&self, left: &RBig, right: &RBig) -> RBig {
        left + right
    }

    fn multiply(&self, left: &RBig, right: &RBig) -> RBig {
        left * right
    }

    fn invert(&self, element: &RBig) -> RBig {
        RBig::ONE / element
    }
}
