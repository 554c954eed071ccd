//! A vector that no equation raises lies above the solution, and one that no equation lowers lies below it. To find such
//! vectors despite rounding, the sweeps solve equations that are off by a little slack, one set upwards and one downwards.
use crate::Direction;
use crate::equations::{Equations, Flow};
use crate::interval::{Interval, TINY};
use crate::number::{Number, Tour};
use crate::region::Shape;
use crate::work::{Halt, Work};
use std::borrow::Cow;

/// Equations as plain sums of products. The coefficients are wide enough to cover the rounding of those sums.
pub(crate) struct Sums<'a> {
    pub shape: Cow<'a, Shape>,
    weights: Vec<Interval>,
    constants: Vec<Interval>,
    /// For each node, a relative amount that is well above the rounding of its equation.
    pub slack: Vec<f64>,
    direction: Direction,
}

impl<'a> Sums<'a> {
    pub fn new(equations: &'a Equations<Interval>, direction: Direction) -> Sums<'a> {
        let (shape, weights) = match equations.flow {
            Flow::Backward => (Cow::Borrowed(&equations.shape), Cow::Borrowed(&equations.weights)),
            Flow::Forward => {
                let (first, entering) = equations.shape.reversed();
                let mut shape = Shape::default();
                for group in first.windows(2) {
                    shape.targets.extend(entering[group[0] as usize..group[1] as usize].iter().map(|edge| edge.0));
                    shape.end_choice();
                    shape.end_node();
                }
                let weights = entering.iter().map(|&(_, edge)| equations.weights[edge as usize]).collect();
                (Cow::Owned(shape), Cow::Owned(weights))
            }
        };
        let mut sums = Sums { shape, weights: Vec::new(), constants: Vec::new(), slack: Vec::new(), direction };
        for node in 0..sums.shape.node_count() {
            let mut roughness: f64 = 0.0;
            for choice in sums.shape.choices(node) {
                let margin = (sums.shape.edges(choice).len() + 4) as f64 * f64::EPSILON;
                let inverse = Interval::ONE.over(&equations.total(choice));
                let factor = Interval::widened(inverse.lower, inverse.upper, margin);
                let normalise = |&weight: &u32| equations.fractions[weight as usize].times(&factor);
                sums.weights.extend(weights[sums.shape.edges(choice)].iter().map(normalise));
                sums.constants.push(equations.constants[choice].times(&factor));
                roughness = roughness.max(factor.spread());
            }
            sums.slack.push((1e-13 + 8.0 * roughness).min(0.5));
        }
        sums
    }

    /// The work of one sweep.
    pub fn cost(&self) -> usize {
        2 * self.weights.len() + 5 * self.constants.len()
    }

    /// The end of a choice's value that is at least as good as the truth.
    #[inline]
    pub fn hopeful(&self, choice: usize, values: &[f64]) -> f64 {
        let edges = self.weights[self.shape.edges(choice)].iter().zip(self.shape.targets(choice));
        let constant = self.constants[choice].hopeful(self.direction);
        edges.fold(constant, |sum, (weight, &target)| sum + weight.hopeful(self.direction) * values[target as usize])
    }

    /// Whether no choice improves on these values, so that the solution is no better than they are.
    pub fn is_unbeaten(&self, values: &[f64]) -> bool {
        values.iter().enumerate().all(|(node, &value)| {
            self.shape.choices(node).all(|choice| match self.direction {
                Direction::Minimum => value == 0.0 || (TINY..=self.hopeful(choice, values)).contains(&value),
                Direction::Maximum => self.hopeful(choice, values) <= value,
            })
        })
    }

    #[inline]
    fn apply(&self, node: usize, values: &[Interval]) -> Interval {
        let of_choice = |choice: usize| {
            let mut sum = self.constants[choice];
            for (weight, &target) in self.weights[self.shape.edges(choice)].iter().zip(self.shape.targets(choice)) {
                let value = &values[target as usize];
                sum.lower += weight.lower * value.lower;
                sum.upper += weight.upper * value.upper;
            }
            sum
        };
        let choices = self.shape.choices(node);
        let first = of_choice(choices.start);
        choices.skip(1).fold(first, |best, choice| best.better(of_choice(choice), self.direction))
    }
}

/// Sweeps in place, until the values are proven to enclose the solution.
pub(crate) struct Sweeps<'a> {
    sums: &'a Sums<'a>,
    values: Vec<Interval>,
    /// The values at the ends of the latest windows, the oldest first.
    history: Vec<Vec<Interval>>,
}

/// How many sweeps make a window.
const WINDOW: usize = 32;

impl<'a> Sweeps<'a> {
    pub fn new(sums: &'a Sums<'a>) -> Sweeps<'a> {
        Sweeps { sums, values: vec![Interval::ZERO; sums.slack.len()], history: Vec::new() }
    }

    /// It can be resumed.
    pub fn converge(&mut self, work: &mut Work) -> Result<Vec<Interval>, Halt> {
        loop {
            work.spend(WINDOW * self.sums.cost())?;
            for _ in 0..WINDOW {
                work.spend(0)?;
                if self.sweep() && self.is_proven() {
                    return Ok(self.values.clone());
                }
            }
            if let [.., before, latest] = self.history.as_slice() {
                let lower = extrapolate(before, latest, &mut self.values, |it| it.lower, |it, to| it.lower = to);
                let upper = extrapolate(before, latest, &mut self.values, |it| it.upper, |it, to| it.upper = to);
                self.history.drain(..if lower || upper { 2 } else { 1 });
            }
            self.history.push(self.values.clone());
        }
    }

    /// Tells whether every value changed by less than its slack.
    fn sweep(&mut self) -> bool {
        let mut calm = true;
        for (node, &slack) in self.sums.slack.iter().enumerate() {
            let sum = self.sums.apply(node, &self.values);
            let new = Interval::widened(sum.lower, sum.upper, slack);
            let old = std::mem::replace(&mut self.values[node], new);
            let is_near = |left: f64, right: f64| left.max(right) <= left.min(right) * (1.0 + slack / 2.0);
            calm &= is_near(old.lower, new.lower) && is_near(old.upper, new.upper);
        }
        calm
    }

    fn is_proven(&self) -> bool {
        self.values.iter().enumerate().all(|(node, value)| {
            let sum = self.sums.apply(node, &self.values);
            value.lower <= sum.lower && sum.upper <= value.upper
        })
    }
}

/// Jumps to where one end of the values is heading, if all of them approach it at one rate (Aitken's method).
///
/// So they do where a chain mixes long before it gets out. A bad jump only costs time, since the result is checked.
fn extrapolate(
    before: &[Interval],
    latest: &[Interval],
    values: &mut [Interval],
    end: impl Fn(&Interval) -> f64,
    set: impl Fn(&mut Interval, f64),
) -> bool {
    let gains = || {
        let ends = before.iter().zip(latest).zip(&*values).map(|((a, b), c)| (end(a), end(b), end(c)));
        ends.filter(|ends| ends.2 > 0.0)
            .map(|(first, second, third)| ((second - first) / third, (third - second) / third))
    };
    let (size, overlap) = gains().fold((0.0, 0.0), |sums, (old, new)| (sums.0 + old * old, sums.1 + old * new));
    let rate: f64 = overlap / size;
    let misfit: f64 = gains().map(|(old, new)| (new - rate * old).powi(2)).sum();
    let steady = (0.25..1.0).contains(&rate) && misfit <= size * (0.2 * (1.0 - rate)).powi(2);
    for (value, latest) in values.iter_mut().zip(latest).filter(|_| steady) {
        set(value, (end(value) + (end(value) - end(latest)) * rate / (1.0 - rate)).max(0.0));
    }
    steady
}

/// Encloses the long-run share of each class in a bottom component that mixes quickly.
///
/// The share is a mean of the chances of being in the class after k steps from each node, so the least and the greatest
/// of them enclose it. Standing still a quarter of the time changes no share, and makes periodic chains settle.
pub(crate) struct Mixing<'a> {
    tour: &'a Tour<'a, Interval>,
    /// For the first class that has no share yet.
    chances: Vec<Interval>,
    shares: Vec<Interval>,
}

impl<'a> Mixing<'a> {
    pub fn new(tour: &'a Tour<Interval>) -> Mixing<'a> {
        Mixing { tour, chances: Vec::new(), shares: Vec::new() }
    }

    /// It can be resumed.
    pub fn shares(&mut self, work: &mut Work) -> Result<Vec<Interval>, Halt> {
        let Tour { equations, loops, classes, class_count } = self.tour;
        let (still, moving) = (Interval::around(0.25, 0.25), Interval::around(0.75, 0.75));
        while self.shares.len() < *class_count {
            if self.chances.is_empty() {
                let wanted = Some(self.shares.len() as u32);
                self.chances
                    .extend(classes.iter().map(|&at| if at == wanted { Interval::ONE } else { Interval::ZERO }));
            }
            work.spend(5 * equations.weights.len() + 20 * classes.len())?;
            let step = |(node, chance): (usize, &Interval)| {
                let home = equations.leaving[node].times(&self.chances[0]).plus(&loops[node].times(chance));
                let onward = equations.edges(node).map(|(target, weight)| weight.times(&self.chances[target as usize]));
                onward.fold(home, |sum, term| sum.plus(&term)).times(&moving).plus(&still.times(chance))
            };
            self.chances = self.chances.iter().enumerate().map(step).collect();
            let hull = self.chances.iter().fold(self.chances[0], |hull, chance| Interval {
                lower: hull.lower.min(chance.lower),
                upper: hull.upper.max(chance.upper),
            });
            if hull.lower > 0.0 && hull.spread() <= 1e-8 + 2.0 * self.chances[0].spread() {
                self.shares.push(hull);
                self.chances.clear();
            }
        }
        Ok(self.shares.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use dashu_ratio::RBig;
    use std::sync::atomic::AtomicBool;

    #[test]
    fn a_rare_exit_from_a_chain_that_mixes_takes_few_sweeps() {
        let fractions =
            ["99999/200000", "1/100000"].map(|text| Interval::from_fraction(&text.parse::<RBig>().unwrap()));
        let mut equations = Equations::new(&fractions, Flow::Backward);
        for node in 0..503 {
            equations.push_edge((node + 1) % 503, 0);
            equations.push_edge((node + 2 + node * node % 500) % 503, 0);
            equations.end_choice(fractions[1], Interval::ONE);
            equations.shape.end_node();
        }
        let (sums, never) = (Sums::new(&equations, Direction::Maximum), AtomicBool::new(false));
        let values = Sweeps::new(&sums).converge(&mut Work::new(3000 * sums.cost() as u64, &never)).unwrap();
        assert!(values.iter().all(|it| it.lower <= 1e5 && 1e5 <= it.upper && it.spread() < 1e-6), "{:?}", values[0]);
    }
}
