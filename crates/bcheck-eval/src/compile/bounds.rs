use super::Compiler;
use crate::word::{Run, Word, both_small, is_small};
use bcheck_model::{Name, Op, Term, Type};
use bcheck_solve::Facts;
use rustc_hash::FxHashMap;
use std::ops::RangeInclusive;

/// What a predicate says of one integer name.
pub struct Bounds {
    pub range: RangeInclusive<Word>,
    /// Whether it says that the name is inside the range, or outside.
    pub inside: bool,
}

impl Compiler<'_> {
    /// The name that a predicate compares with constants, if the predicate says no more than that.
    pub(super) fn bounds<'t>(&self, predicate: &'t Term) -> Option<(&'t Name, Bounds)> {
        let constant = |term: &Term| self.integer(term).filter(|value| is_small(*value) && is_small(value.abs() + 1));
        let open =
            |term: &'t Term| term.as_name().filter(|name| *name.ty() == Type::Int && self.scope.known(name).is_none());
        let (op, operands) = predicate.as_op()?;
        let strict = Word::from(op == Op::Less);
        let (name, range) = match (op, operands) {
            (Op::Not, [inner]) => {
                return self.bounds(inner).map(|(name, it)| (name, Bounds { inside: !it.inside, ..it }));
            }
            (Op::Equal, [a, b] | [b, a]) if open(a).is_some() => (a, constant(b)?..=constant(b)?),
            (Op::Less | Op::LessEqual, [a, b]) if open(a).is_some() => (a, Word::MIN..=constant(b)? - strict),
            (Op::Less | Op::LessEqual, [a, b]) => (b, constant(a)? + strict..=Word::MAX),
            (Op::Member, [a, set]) => match set.as_op()? {
                (Op::Interval, [low, high]) => (a, constant(low)?..=constant(high)?),
                (Op::From, [low]) => (a, constant(low)?..=Word::MAX),
                _ => return None,
            },
            _ => return None,
        };
        Some((open(name)?, Bounds { range, inside: true }))
    }

    /// The ranges that the INVARIANT gives its integer variables.
    pub fn declared_ranges(&self) -> FxHashMap<Name, RangeInclusive<Word>> {
        let mut ranges = FxHashMap::default();
        for conjunct in self.model.invariants.iter().flat_map(|invariant| invariant.term.conjuncts()) {
            let inside = self.bounds(&conjunct).filter(|(_, bounds)| bounds.inside).map(|(name, it)| (name, it.range));
            if let Some((name, new)) = inside.or_else(|| self.hull(&conjunct)) {
                let old = ranges.entry(name.clone()).or_insert(Word::MIN..=Word::MAX);
                *old = *new.start().max(old.start())..=*new.end().min(old.end());
            }
        }
        ranges
    }

    /// For `x : c`, where c is a known set of integers, its least and greatest element.
    fn hull<'t>(&self, predicate: &'t Term) -> Option<(&'t Name, RangeInclusive<Word>)> {
        let (Op::Member, [element, set]) = predicate.as_op()? else { return None };
        let name = element.as_name().filter(|name| *name.ty() == Type::Int)?;
        let elements = &self.cx.words[Run(self.scope.known(set.as_name()?)?).addresses(1)];
        let (low, high) = (*elements.first()?, *elements.last()?);
        both_small(low, high).then_some((name, low..=high))
    }
}
