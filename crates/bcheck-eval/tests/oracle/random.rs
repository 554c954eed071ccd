use crate::SET_SIZES;
use bcheck_eval::Value;
use bcheck_model::{Binder, Kind, Model, Name, Op, Role, SetId, Span, Term, Type};
use dashu_int::IBig;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

pub struct Random {
    rng: TestRng,
    /// One term uses few scalar types, so that its parts often meet.
    scalars: Vec<Type>,
    free: Vec<Name>,
    bound: Vec<Name>,
}

impl Random {
    pub fn new(seed: u64) -> Random {
        let rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
        let mut random = Random { rng, scalars: Vec::new(), free: Vec::new(), bound: Vec::new() };
        let given = (0..SET_SIZES.len() as u32).map(|set| Type::Given(SetId(set)));
        let all: Vec<Type> = given.chain([Type::Int, Type::Int, Type::Bool, Type::Str]).collect();
        random.scalars = vec![random.pick(&all), random.pick(&all)];
        random
    }

    fn below(&mut self, count: usize) -> usize {
        self.rng.next_u32() as usize % count
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn flag(&mut self) -> bool {
        self.below(2) == 0
    }

    fn ty(&mut self) -> Type {
        match self.below(14) {
            0 => Type::set(self.ty()),
            1 => Type::pair(self.ty(), self.ty()),
            2 => Type::Record([("a".into(), self.ty()), ("b".into(), Type::Int), ("c".into(), Type::Bool)].into()),
            _ => self.pick(&self.scalars.clone()),
        }
    }

    pub fn value(&mut self, ty: &Type) -> Value {
        match ty {
            Type::Int if self.below(12) == 0 => {
                Value::Int((IBig::from(self.pick(&[-1, 1, 4])) << 62) + self.pick(&[-1, 0, 1]))
            }
            Type::Int => Value::int(self.below(6) as i64 - 1),
            Type::Str => Value::Str(self.pick(&["b", "a", "", "ab"]).into()),
            Type::Given(set) => {
                let size = SET_SIZES[set.0 as usize];
                Value::Element(*set, self.pick(&[0, 1, size / 2, size - 1]) as u32)
            }
            Type::Pair(sides) => Value::pair(self.value(&sides.0), self.value(&sides.1)),
            Type::Record(fields) => Value::Record(fields.iter().map(|(_, field)| self.value(field)).collect()),
            Type::Set(_) if ty.is_relation() && *ty.sides().0 == Type::Int && self.below(4) > 0 => {
                Value::sequence((0..self.below(5)).map(|_| self.value(ty.sides().1)))
            }
            Type::Set(element) => Value::set((0..self.below(5)).map(|_| self.value(element))),
            _ => Value::Bool(self.flag()),
        }
    }

    pub fn root(&mut self) -> Term {
        let ty = match self.below(5) {
            0 | 1 => Type::Pred,
            2 => Type::relation(self.ty(), self.ty()),
            3 => Type::set(self.ty()),
            _ => self.ty(),
        };
        let depth = 1 + self.below(4);
        self.term(&ty, depth)
    }

    fn leaf(&mut self, ty: &Type) -> Term {
        let of_type = |names: &[Name]| names.iter().filter(|name| name.ty() == ty).cloned().collect::<Vec<Name>>();
        let (bound, free) = (of_type(&self.bound), of_type(&self.free));
        match (ty, self.below(6)) {
            (Type::Pred, _) => self.predicate(0),
            (_, 0..=3) if !bound.is_empty() => Term::name(&self.pick(&bound)),
            (_, 0..2) if !free.is_empty() => Term::name(&self.pick(&free)),
            (_, 4) => self.value(ty).to_term(ty, &Model::default()),
            _ => {
                self.free.push(Name::new(format!("v{}", self.free.len()), ty.clone(), Role::Bound, Span::NONE));
                Term::name(&self.free[self.free.len() - 1])
            }
        }
    }

    fn op(&mut self, op: Op, operands: &[&Type], ty: &Type, depth: usize) -> Term {
        Term::op(op, operands.iter().map(|operand| self.term(operand, depth)).collect(), ty.clone())
    }

    fn term(&mut self, ty: &Type, depth: usize) -> Term {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        let other = self.ty();
        match (ty, self.below(16)) {
            (Type::Pred, _) => self.predicate(depth),
            (_, 0) => self.op(Op::If, &[&Type::Pred, ty, ty], ty, depth),
            (_, 1) => self.op(Op::Apply, &[&Type::relation(other.clone(), ty.clone()), &other], ty, depth),
            (_, 2) if self.flag() => self.op(Op::Left, &[&Type::pair(ty.clone(), other)], ty, depth),
            (_, 2) => {
                let record = Type::Record([("a".into(), other), ("b".into(), ty.clone())].into());
                self.op(Op::Field(1), &[&record], ty, depth)
            }
            (_, 3) => {
                let op = self.pick(&[Op::First, Op::Last]);
                self.op(op, &[&Type::sequence(ty.clone())], ty, depth)
            }
            (_, 4) => {
                let (value, name) = (self.term(&other, depth), self.new_bound(&other));
                let body = self.term(ty, depth);
                self.bound.pop();
                Term::new(Kind::Let(name, value, body), ty.clone(), Span::NONE)
            }
            (Type::Int, _) => self.integer(depth),
            (Type::Bool, _) => self.op(Op::BoolOf, &[&Type::Pred], ty, depth),
            (Type::Pair(sides), _) => self.op(Op::Pair, &[&sides.0, &sides.1], ty, depth),
            (Type::Record(fields), _) => {
                self.op(Op::Record, &fields.iter().map(|f| &f.1).collect::<Vec<_>>(), ty, depth)
            }
            (Type::Set(_), 5..8) if ty.is_relation() && *ty.sides().0 == Type::Int => self.sequence(ty, depth),
            (Type::Set(_), 5..13) if ty.is_relation() => self.relation(ty, depth),
            (Type::Set(_), _) => self.set(ty, depth),
            _ => self.leaf(ty),
        }
    }

    fn new_bound(&mut self, ty: &Type) -> Name {
        self.bound.push(Name::new(format!("x{}", self.bound.len()), ty.clone(), Role::Bound, Span::NONE));
        self.bound[self.bound.len() - 1].clone()
    }

    /// `body` is the type of the binder's body, if that is not just its names.
    fn binder(&mut self, binder: Binder, types: &[Type], body: Option<&Type>, ty: &Type, depth: usize) -> Term {
        let (mut names, mut conjuncts) = (Vec::new(), Vec::new());
        for ty in types {
            let set = self.term(&Type::set(ty.clone()), depth.min(1));
            names.push(self.new_bound(ty));
            conjuncts.push(Term::name(&names[names.len() - 1]).member_of(&set));
        }
        conjuncts.extend((0..self.below(3)).map(|_| self.term(&Type::Pred, depth)));
        let body = match body {
            Some(body) => self.term(body, depth),
            None if binder == Binder::Exists => Term::truth(true),
            None => Term::tuple(&names),
        };
        self.bound.truncate(self.bound.len() - names.len());
        Term::new(Kind::Binder(binder, names, Term::all(conjuncts), body), ty.clone(), Span::NONE)
    }

    fn some_types(&mut self) -> Vec<Type> {
        (0..=self.below(2)).map(|_| self.ty()).collect()
    }

    fn predicate(&mut self, depth: usize) -> Term {
        let (any, other, truth) = (self.ty(), self.ty(), &Type::Pred);
        let set = if self.flag() { Type::set(any.clone()) } else { Type::relation(any.clone(), other.clone()) };
        match self.below(if depth == 0 { 9 } else { 14 }) {
            0 => self.op(Op::Equal, &[&any, &any], truth, depth),
            1 => self.op(Op::Equal, &[&set, &set], truth, depth),
            2 | 3 => self.op(Op::Member, &[set.element(), &set], truth, depth),
            4 => {
                let op = self.pick(&[Op::Subset, Op::ProperSubset]);
                self.op(op, &[&set, &set], truth, depth)
            }
            5 => {
                let op = self.pick(&[Op::Less, Op::LessEqual]);
                self.op(op, &[&Type::Int, &Type::Int], truth, depth)
            }
            6 => {
                let (functional, total, surjective) = (self.below(4) > 0, self.flag(), self.flag());
                let arrow = Op::Relations { functional, total, injective: functional && self.flag(), surjective };
                let relation = self.term(&Type::relation(any.clone(), other.clone()), depth);
                let sides = [(Op::Domain, any), (Op::Range, other)].map(|(op, ty)| self.near(op, &relation, ty, depth));
                relation.member_of(&Term::op(arrow, sides.into(), Type::set(relation.ty().clone())))
            }
            7 => {
                let (non_empty, injective) = (self.flag(), self.flag());
                let op = Op::Sequences { non_empty, injective, surjective: injective && !non_empty && self.flag() };
                let sequence = self.term(&Type::sequence(any.clone()), depth);
                let items = self.near(Op::Range, &sequence, any, depth);
                sequence.member_of(&Term::op(op, vec![items], Type::set(sequence.ty().clone())))
            }
            8 => {
                let op = Op::Subsets { non_empty: self.flag(), finite: self.flag() };
                self.term(&set, depth).member_of(&self.op(op, &[&set], &Type::set(set.clone()), depth))
            }
            9 => self.op(Op::Not, &[truth], truth, depth),
            10 | 11 => {
                let op = self.pick(&[Op::And, Op::Or, Op::Implies, Op::Equivalent]);
                self.op(op, &[truth, truth], truth, depth)
            }
            kind => {
                let (binder, body) = if kind == 12 { (Binder::Exists, None) } else { (Binder::ForAll, Some(truth)) };
                let types = self.some_types();
                self.binder(binder, &types, body, truth, depth)
            }
        }
    }

    /// A set that is often one side of the relation, so that membership in an arrow is often true.
    fn near(&mut self, side: Op, relation: &Term, element: Type, depth: usize) -> Term {
        let ty = Type::set(element);
        if self.flag() { Term::op(side, vec![relation.clone()], ty) } else { self.term(&ty, depth) }
    }

    fn integer(&mut self, depth: usize) -> Term {
        let (int, any) = (&Type::Int, self.ty());
        match self.below(9) {
            0 => self.op(Op::Card, &[&Type::set(any)], int, depth),
            1 => self.op(Op::Size, &[&Type::sequence(any)], int, depth),
            2 => {
                let op = self.pick(&[Op::Min, Op::Max]);
                self.op(op, &[&Type::set(Type::Int)], int, depth)
            }
            3 => self.op(Op::Negate, &[int], int, depth),
            4 => Term::op(Op::Power, vec![self.term(int, depth), Term::int(self.below(5) as i64 - 1)], Type::Int),
            5 => {
                let binder = self.pick(&[Binder::Sum, Binder::Product]);
                self.binder(binder, &[any], Some(int), int, depth)
            }
            _ => {
                let op = self.pick(&[Op::Add, Op::Subtract, Op::Multiply, Op::Divide, Op::Modulo]);
                self.op(op, &[int, int], int, depth)
            }
        }
    }

    fn set(&mut self, ty: &Type, depth: usize) -> Term {
        let (element, other) = (ty.element(), self.ty());
        let towards = Type::relation(other.clone(), element.clone());
        match (self.below(12), element) {
            (0 | 1, Type::Int) => {
                let low = self.term(element, depth);
                let high = Term::op(Op::Add, vec![low.clone(), Term::int(self.below(5) as i64 - 1)], Type::Int);
                Term::op(Op::Interval, vec![low, high], ty.clone())
            }
            (0, Type::Bool | Type::Given(SetId(..2))) => Term::universe(element),
            (0..3, _) => {
                let count = self.below(4);
                self.op(Op::SetOf, &vec![element; count], ty, depth)
            }
            (3, _) => self.op(Op::Domain, &[&Type::relation(element.clone(), other)], ty, depth),
            (4, _) => self.op(Op::Range, &[&towards], ty, depth),
            (5 | 6, _) => self.op(Op::Image, &[&towards, &Type::set(other)], ty, depth),
            (7, _) => match self.pick(&[
                Ok(Op::UnionAll),
                Ok(Op::IntersectionAll),
                Err(Binder::Union),
                Err(Binder::Intersection),
            ]) {
                Ok(op) => self.op(op, &[&Type::set(ty.clone())], ty, depth),
                Err(binder) => self.binder(binder, &[other], Some(ty), ty, depth),
            },
            (8, _) if self.flag() => self.binder(Binder::Collect, &[other], Some(element), ty, depth),
            (8, _) => self.binder(Binder::Comprehension, std::slice::from_ref(element), None, ty, depth),
            _ => {
                let op = self.pick(&[Op::Union, Op::Intersection, Op::Difference]);
                self.op(op, &[ty, ty], ty, depth)
            }
        }
    }

    fn relation(&mut self, ty: &Type, depth: usize) -> Term {
        let ((left, right), other) = (ty.sides(), self.ty());
        let (lefts, rights) = (Type::set(left.clone()), Type::set(right.clone()));
        let between = |a: &Type, b: &Type| Type::relation(a.clone(), b.clone());
        match (self.below(13), left, right) {
            (0, ..) if left == right => match self.below(3) {
                0 => self.op(Op::Identity, &[&lefts], ty, depth),
                1 => self.op(Op::TransitiveClosure, &[ty], ty, depth),
                _ => {
                    Term::op(Op::Iterate, vec![self.term(ty, depth), Term::int(self.pick(&[-1, 1, 2, 3]))], ty.clone())
                }
            },
            (0..3, Type::Pair(a), Type::Pair(b)) => {
                self.op(Op::ParallelProduct, &[&between(&a.0, &b.0), &between(&a.1, &b.1)], ty, depth)
            }
            (0..3, _, Type::Pair(b)) => {
                self.op(Op::DirectProduct, &[&between(left, &b.0), &between(left, &b.1)], ty, depth)
            }
            (0..3, _, Type::Set(b)) => self.op(Op::Fnc, &[&between(left, b)], ty, depth),
            (0, ..) => self.op(Op::Rel, &[&between(left, &rights)], ty, depth),
            (1, ..) => self.op(Op::Product, &[&lefts, &rights], ty, depth),
            (2 | 3, ..) => self.op(Op::Inverse, &[&between(right, left)], ty, depth),
            (4, ..) => self.op(Op::Composition, &[&between(left, &other), &between(&other, right)], ty, depth),
            (5, ..) => self.binder(Binder::Lambda, std::slice::from_ref(left), Some(right), ty, depth),
            (6, ..) => self.op(Op::Override, &[ty, ty], ty, depth),
            (7, ..) => {
                let point =
                    Term::op(Op::SetOf, vec![self.op(Op::Pair, &[left, right], ty.element(), depth)], ty.clone());
                Term::op(Op::Override, vec![self.term(ty, depth), point], ty.clone())
            }
            (8, ..) => self.binder(Binder::Comprehension, &[left.clone(), right.clone()], None, ty, depth),
            (9 | 10, ..) => {
                let op = self.pick(&[Op::DomainRestriction, Op::DomainSubtraction]);
                self.op(op, &[&lefts, ty], ty, depth)
            }
            _ => {
                let op = self.pick(&[Op::RangeRestriction, Op::RangeSubtraction]);
                self.op(op, &[ty, &rights], ty, depth)
            }
        }
    }

    fn sequence(&mut self, ty: &Type, depth: usize) -> Term {
        let item = ty.sides().1;
        let parts = Type::sequence(ty.clone());
        let forms: [(Op, &[&Type]); 10] = [
            (Op::SequenceOf, &[item, item]),
            (Op::Reverse, &[ty]),
            (Op::Front, &[ty]),
            (Op::Tail, &[ty]),
            (Op::Concat, &[ty, ty]),
            (Op::Prepend, &[item, ty]),
            (Op::Append, &[ty, item]),
            (Op::Take, &[ty, &Type::Int]),
            (Op::Drop, &[ty, &Type::Int]),
            (Op::ConcatAll, &[&parts]),
        ];
        let (op, operands) = self.pick(&forms);
        self.op(op, operands, ty, depth)
    }
}
