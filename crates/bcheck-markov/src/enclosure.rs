//! Elimination never fails to converge but can fill up; sweeps never fill up but can take for ever. Nothing tells in
//! advance which will happen, so the two take turns with growing allowances.
use crate::Direction;
use crate::elimination::{Factors, Field};
use crate::equations::{Equations, Flow, Policy};
use crate::interval::{Interval, TINY};
use crate::iteration::{Mixing, Sums, Sweeps};
use crate::number::{Tour, sum_by_class};
use crate::wide::{Floats, Wide};
use crate::work::{Halt, Work, unless_spent};

const UNKNOWN: Interval = Interval { lower: 0.0, upper: f64::INFINITY };
/// Up to this many nodes, elimination is sure to be quick.
const FEW: usize = 200;

pub(crate) fn solve(equations: &Equations<Interval>, direction: Direction, work: &Work) -> Result<Vec<Interval>, Halt> {
    let size = equations.shape.node_count();
    let eliminate = |allowance| match equations.shape.is_chain() {
        true => solve_chain(equations, &mut work.separate(allowance)),
        false => solve_process(equations, direction, allowance, work),
    };
    if size <= FEW {
        return eliminate(Work::UNLIMITED);
    }
    let sums = Sums::new(equations, direction);
    let mut sweeps = Sweeps::new(&sums);
    let sweep = |allowance| sweeps.converge(&mut work.separate(allowance));
    take_turns(128 * sums.cost() as u64, sweep, eliminate)
}

pub(crate) fn shares(tour: &Tour<Interval>, work: &Work) -> Result<Vec<Interval>, Halt> {
    let equations = &tour.equations;
    let eliminate = |allowance| {
        let policy = equations.proper_policy();
        let chain = Chain::new(equations, &policy, &mut work.separate(allowance))?;
        let Some(chain) = chain else { return Ok(vec![UNKNOWN; tour.class_count]) };
        // A tour can be longer than any double, so only the shares become doubles.
        let visits = chain.solve((0..policy.len()).map(|node| if node == 0 { 1.0 } else { 0.0 }));
        let scale = Floats.invert(&visits.iter().fold(Floats.zero(), |sum, visits| Floats.add(&sum, visits)));
        let share = |visits| Floats.multiply(visits, &scale).to_f64();
        let shares: Vec<_> = visits.iter().map(|visits| chain.enclose(share(visits), share(visits))).collect();
        Ok(sum_by_class(&shares, tour))
    };
    if equations.shape.node_count() <= FEW {
        return eliminate(Work::UNLIMITED);
    }
    let mut mixing = Mixing::new(tour);
    take_turns(
        500 * equations.weights.len() as u64,
        |allowance| mixing.shares(&mut work.separate(allowance)),
        eliminate,
    )
}

fn take_turns<T>(
    mut allowance: u64,
    mut sweep: impl FnMut(u64) -> Result<T, Halt>,
    eliminate: impl Fn(u64) -> Result<T, Halt>,
) -> Result<T, Halt> {
    loop {
        if let Some(found) = unless_spent(sweep(allowance))? {
            return Ok(found);
        }
        if let Some(found) = unless_spent(eliminate(allowance))? {
            return Ok(found);
        }
        allowance = allowance.saturating_mul(3);
    }
}

/// The chain that a policy leaves, eliminated in floating point.
struct Chain {
    factors: Factors<Wide>,
    flow: Flow,
    /// The relative error of any entry of a solution.
    error: f64,
}

impl Chain {
    /// Gives nothing if the policy does not get out.
    fn new(equations: &Equations<Interval>, policy: &[usize], work: &mut Work) -> Result<Option<Chain>, Halt> {
        let leaving = policy.iter().map(|&choice| Wide::new(equations.leaving[choice].upper)).collect();
        let edges = |node: usize| equations.edges(policy[node]).map(|(to, weight)| (to, Wide::new(weight.upper)));
        let Some(factors) = Factors::new(&Floats, leaving, edges, work)? else { return Ok(None) };
        // The weights are rounded fractions, and so are as close as each other unless they underflow.
        let row_error = |&choice: &usize| {
            let underflows = equations.edges(choice).any(|(_, weight)| weight.lower == 0.0);
            if underflows { f64::INFINITY } else { equations.leaving[choice].spread().max(8.0 * f64::EPSILON) }
        };
        let first_order =
            2.0 * policy.iter().map(row_error).sum::<f64>() + factors.roundings as f64 * f64::EPSILON / 2.0;
        let error = if first_order < 0.01 { 1.02 * first_order } else { f64::INFINITY };
        Ok(Some(Chain { factors, flow: equations.flow, error }))
    }

    fn solve(&self, constants: impl Iterator<Item = f64>) -> Vec<Wide> {
        let mut numbers: Vec<Wide> = constants.map(|constant| Wide::new(constant.min(f64::MAX))).collect();
        self.factors.solve(&Floats, self.flow, &mut numbers);
        numbers
    }

    fn enclose(&self, lower: f64, upper: f64) -> Interval {
        if self.error.is_finite() { Interval::widened(lower, upper, self.error + 4.0 * f64::EPSILON) } else { UNKNOWN }
    }

    /// Encloses the values of the policy that it came from.
    fn values(&self, equations: &Equations<Interval>, policy: &[usize]) -> Vec<Interval> {
        let constants = || policy.iter().map(|&choice| equations.constants[choice]);
        let lower = self.solve(constants().map(|constant| constant.lower));
        let upper = self.solve(constants().map(|constant| constant.upper));
        let unbounded = constants().any(|constant| constant.upper == f64::INFINITY);
        let enclose = |(lower, upper): (Wide, Wide)| {
            self.enclose(lower.to_f64(), if unbounded { f64::INFINITY } else { upper.to_f64() })
        };
        lower.into_iter().zip(upper).map(enclose).collect()
    }
}

fn solve_chain(equations: &Equations<Interval>, work: &mut Work) -> Result<Vec<Interval>, Halt> {
    let policy = equations.proper_policy();
    let chain = Chain::new(equations, &policy, work)?;
    Ok(chain.map_or_else(|| vec![UNKNOWN; policy.len()], |chain| chain.values(equations, &policy)))
}

/// The value of a policy bounds the optimum on one side, and values that no choice beats bound it on the other.
fn solve_process(
    equations: &Equations<Interval>,
    direction: Direction,
    allowance: u64,
    work: &Work,
) -> Result<Vec<Interval>, Halt> {
    let sums = Sums::new(equations, direction);
    let found = iterate_policies(equations, &sums, direction, |policy| {
        Chain::new(equations, policy, &mut work.separate(allowance))
    })?;
    let Some(Candidate { policy, chain, hopes }) = found else {
        return Ok(vec![UNKNOWN; equations.shape.node_count()]);
    };
    let proven = sums.is_unbeaten(&hopes);
    let enclose = |(value, hope): (Interval, f64)| {
        let hope = if proven { hope } else { UNKNOWN.hopeful(direction) };
        match direction {
            Direction::Minimum => Interval { lower: hope.min(f64::MAX), ..value },
            Direction::Maximum => Interval { upper: hope, ..value },
        }
    };
    Ok(chain.values(equations, &policy).into_iter().zip(hopes).map(enclose).collect())
}

/// A policy that gets out from every node, and that is the best as far as floating point can tell.
pub(crate) fn good_policy(
    equations: &Equations<Interval>,
    direction: Direction,
    work: &mut Work,
) -> Result<Policy, Halt> {
    let sums = Sums::new(equations, direction);
    let found = iterate_policies(equations, &sums, direction, |policy| {
        work.spend(SWEEPS * sums.cost())?;
        Chain::new(equations, policy, work)
    })?;
    Ok(found.map_or_else(|| equations.proper_policy(), |candidate| candidate.policy))
}

struct Candidate {
    policy: Policy,
    chain: Chain,
    /// The policy's values if each step gained a little slack, which is what lets them pass a check in floating point.
    hopes: Vec<f64>,
}

/// How far news of a better choice is carried before the next elimination.
const SWEEPS: usize = 16;

fn iterate_policies(
    equations: &Equations<Interval>,
    sums: &Sums,
    direction: Direction,
    mut eliminate: impl FnMut(&[usize]) -> Result<Option<Chain>, Halt>,
) -> Result<Option<Candidate>, Halt> {
    let gain = |value: f64, bonus: f64| match direction {
        Direction::Minimum => Some(value - bonus).filter(|&less| less >= TINY).unwrap_or(0.0),
        Direction::Maximum => value + bonus,
    };
    let (mut policy, mut best) = (equations.proper_policy(), None);
    // Rounding could make two policies take turns for ever.
    for _ in 0..100 + policy.len() {
        let Some(chain) = eliminate(&policy)? else { break };
        let values = chain.solve(policy.iter().map(|&choice| equations.constants[choice].hopeful(direction)));
        let bonus = |(value, slack): (&Wide, &f64)| value.to_f64() * slack + 8.0 * TINY;
        let bonuses: Vec<f64> = values.iter().zip(&sums.slack).map(bonus).collect();
        let gains = chain.solve(bonuses.iter().zip(&policy).map(|(bonus, &at)| bonus * equations.total(at).upper));
        let mut hopes: Vec<f64> =
            values.iter().zip(gains).map(|(own, more)| gain(own.to_f64(), more.to_f64())).collect();
        let candidate = best.insert(Candidate { policy: policy.clone(), chain, hopes: hopes.clone() });
        if sums.is_unbeaten(&hopes) {
            break;
        }
        for (node, &bonus) in (0..SWEEPS).flat_map(|_| bonuses.iter().enumerate()) {
            let (current, mut value) = (policy[node], sums.hopeful(policy[node], &hopes));
            for choice in sums.shape.choices(node).filter(|&choice| choice != current) {
                let other = sums.hopeful(choice, &hopes);
                if direction.prefers(other, gain(value, bonus / 4.0)) {
                    (policy[node], value) = (choice, other);
                }
            }
            hopes[node] = gain(value, bonus);
        }
        if policy == candidate.policy {
            break;
        }
    }
    Ok(best)
}
