use crate::linear::Linear;
use crate::survey::Survey;
use bcheck_model::{Binder, Kind, Name, Op, Term, Type};
use dashu_base::DivEuclid;
use dashu_int::IBig;

/// A set of integers that is a finite union of intervals and half-lines.
#[derive(Clone)]
pub struct Stretches {
    /// Whether it holds all the integers below the first edge.
    pub from_below: bool,
    /// The integers, ascending, that are in the set while the one before is not, or the other way round.
    pub edges: Vec<IBig>,
}

impl Stretches {
    pub fn of(set: &Term, survey: &Survey) -> Option<Stretches> {
        if *set.ty().element() != Type::Int {
            return None;
        }
        if let Kind::Binder(Binder::Comprehension, names, condition, _) = set.kind() {
            return Stretches::satisfying(&names[0], condition, survey);
        }
        let between = |low: &Term, high: &Term| {
            let (low, end) = (survey.constant(low)?, survey.constant(high)? + IBig::ONE);
            Some(Stretches { from_below: false, edges: if low < end { vec![low, end] } else { Vec::new() } })
        };
        let of = |part| Stretches::of(part, survey);
        match set.as_op()? {
            (Op::Universe, _) => Some(Stretches::constant(true)),
            (Op::From, [low]) => Some(Stretches { from_below: false, edges: vec![survey.constant(low)?] }),
            (Op::Interval, [low, high]) => between(low, high),
            (Op::SetOf, elements) if elements.len() <= 256 => {
                Stretches::fold(false, elements.iter().map(|x| between(x, x)))
            }
            (op @ (Op::Union | Op::Intersection), sides) => {
                Stretches::fold(op == Op::Intersection, sides.iter().map(of))
            }
            (Op::Difference, [whole, removed]) => {
                Stretches::fold(true, [of(whole), of(removed).map(Stretches::complement)])
            }
            _ => None,
        }
    }

    pub fn satisfying(name: &Name, predicate: &Term, survey: &Survey) -> Option<Stretches> {
        let of = |part| Stretches::satisfying(name, part, survey);
        match predicate.as_op()? {
            (op @ (Op::And | Op::Or), parts) => Stretches::fold(op == Op::And, parts.iter().map(of)),
            (Op::Not, [inner]) => of(inner).map(Stretches::complement),
            (Op::Implies, [premise, conclusion]) => {
                Stretches::fold(false, [of(premise).map(Stretches::complement), of(conclusion)])
            }
            (Op::Member, [element, set]) if element.as_name() == Some(name) => Stretches::of(set, survey),
            _ => {
                let constraints = Linear::constraints(predicate, &|term| !term.mentions(name));
                constraints.first()?;
                Stretches::fold(true, constraints.into_iter().map(|sum| Stretches::at_most_zero(name, sum, survey)))
            }
        }
    }

    fn at_most_zero(name: &Name, mut sum: Linear, survey: &Survey) -> Option<Stretches> {
        let factor = sum.remove(&Term::name(name))?;
        let rest = sum
            .atoms
            .iter()
            .try_fold(sum.constant.clone(), |rest, (atom, own)| Some(rest + survey.constant(atom)? * own))?;
        let from_below = factor > IBig::ZERO;
        let edge = if from_below { (-rest).div_euclid(factor) + IBig::ONE } else { -(-rest).div_euclid(-factor) };
        Some(Stretches { from_below, edges: vec![edge] })
    }

    fn constant(everything: bool) -> Stretches {
        Stretches { from_below: everything, edges: Vec::new() }
    }

    fn complement(self) -> Stretches {
        Stretches { from_below: !self.from_below, ..self }
    }

    /// The intersection of some sets, or else their union.
    pub fn fold(intersect: bool, sets: impl IntoIterator<Item = Option<Stretches>>) -> Option<Stretches> {
        let join = |a: bool, b: bool| if intersect { a && b } else { a || b };
        sets.into_iter().try_fold(Stretches::constant(intersect), |left, right| {
            let right = right?;
            let mut edges: Vec<IBig> = left.edges.iter().chain(&right.edges).cloned().collect();
            edges.sort();
            let from_below = join(left.from_below, right.from_below);
            let mut inside = from_below;
            edges.retain(|edge| {
                let now = join(left.contains(edge), right.contains(edge));
                std::mem::replace(&mut inside, now) != now
            });
            Some(Stretches { from_below, edges })
        })
    }

    fn contains(&self, value: &IBig) -> bool {
        self.from_below ^ (self.edges.partition_point(|edge| edge <= value) % 2 == 1)
    }

    fn is_unbounded_above(&self) -> bool {
        self.from_below ^ (self.edges.len() % 2 == 1)
    }

    pub fn least(&self) -> Option<IBig> {
        self.edges.first().filter(|_| !self.from_below).cloned()
    }

    pub fn greatest(&self) -> Option<IBig> {
        self.edges.last().filter(|_| !self.is_unbounded_above()).map(|edge| edge - 1)
    }

    /// How many elements it has, if it is finite.
    pub fn count(&self) -> Option<IBig> {
        let is_finite = !self.from_below && !self.is_unbounded_above();
        is_finite.then(|| self.edges.chunks(2).map(|ends| &ends[1] - &ends[0]).sum())
    }
}
