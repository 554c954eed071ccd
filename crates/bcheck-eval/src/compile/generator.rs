use super::lowering::{fresh, subset};
use super::{Chain, Compiler, Rescue};
use crate::code::{Code, DONE, Eval, GO_ON};
use crate::context::{Context, Level};
use crate::kernel::{Functions, Merge, Subsets};
use crate::shape::Form;
use crate::word::{Run, Word, bits, both_small};
use crate::{Stop, StopKind};
use bcheck_model::{Binder, FreetypeId, Kind, Name, Op, Span, Term, Type};
use bcheck_solve::Generator;

/// A range as long as this is bounded only by a large MAXINT, and is treated as endless.
const ENDLESS_DISTANCE: Word = 1 << 30;
/// How many elements are taken of a huge set that is a part of what is enumerated.
const MOST_PART_ELEMENTS: usize = 1 << 20;
/// How deep the terms of a recursive freetype are enumerated.
const MOST_FREETYPE_NESTING: usize = 2;

/// The round of a loop that gives one name its values.
#[derive(Clone)]
struct Round {
    slot: usize,
    width: usize,
    level: Level,
    span: Span,
    /// Why a window leaves the answer unknown.
    cut: Stop,
    window: usize,
}

impl Round {
    /// Runs the continuation for one value, and frees the arena down to `mark`.
    #[inline(always)]
    fn run(&self, cx: &mut Context, mark: usize, value: Word, next: &Code) -> Eval {
        cx.store(self.slot, self.width, value);
        cx.begin_round(self.level, self.span)?;
        let answer = next.eval(cx)?;
        cx.release(mark, self.level.depth);
        Ok(answer)
    }

    #[inline(always)]
    fn over(&self, cx: &mut Context, values: impl Iterator<Item = Word>, next: &Code) -> Eval {
        for value in values {
            if self.run(cx, cx.words.len(), value, next)? == DONE {
                return Ok(DONE);
            }
        }
        Ok(GO_ON)
    }

    /// Any range but a short one of small integers.
    fn wide_range(&self, cx: &mut Context, low: Option<Word>, high: Option<Word>, next: &Code) -> Eval {
        let distance = low.zip(high).map(|(low, high)| cx.subtract(high, low)).filter(|d| *d < ENDLESS_DISTANCE);
        let (start, count) = match distance {
            Some(distance) => (low.unwrap_or(0), distance.max(-1) + 1),
            None => (low.filter(|low| *low > 0).or(high.filter(|high| *high < 0)).unwrap_or(0), self.window as Word),
        };
        if distance.is_none() {
            cx.cut_short(|| self.cut.clone());
        }
        let (mut tried, mut step) = (0, 0);
        while tried < count {
            // A window goes outwards from its start, to both sides in turn.
            let offset = if distance.is_some() { step } else { (step + 1) / 2 * (step % 2 * 2 - 1) };
            let value = cx.add(start, offset);
            step += 1;
            if low.is_none_or(|low| cx.compare_ints(low, value).is_le())
                && high.is_none_or(|high| cx.compare_ints(value, high).is_le())
            {
                tried += 1;
                if self.run(cx, cx.words.len(), value, next)? == DONE {
                    return Ok(DONE);
                }
            }
        }
        Ok(GO_ON)
    }

    /// Runs `enumerate`, but no further than a few windows' worth if one of its parts was cut short.
    fn limited(
        &self,
        cx: &mut Context,
        most: usize,
        next: &Code,
        enumerate: impl FnOnce(&mut Context, &mut dyn FnMut(&mut Context, usize, Word) -> Eval) -> Eval,
    ) -> Eval {
        let (mut count, mut answer) = (0, GO_ON);
        enumerate(cx, &mut |cx, mark, value| {
            answer = self.run(cx, mark, value, next)?;
            count += 1;
            Ok(if count >= most { DONE } else { answer })
        })?;
        Ok(answer)
    }

    fn most_values(&self, cx: &Context, parts: &[&Part]) -> usize {
        if parts.iter().any(|part| part.is_cut(cx)) { self.window.saturating_mul(self.window) } else { usize::MAX }
    }
}

/// A set that a generator takes elements from: all of it as a run, or as much as a window shows.
struct Part {
    run: Code,
    /// Where a symbolic part says whether it was cut short.
    cut_flag: Option<usize>,
}

impl Part {
    fn is_cut(&self, cx: &Context) -> bool {
        self.cut_flag.is_some_and(|flag| cx.words[flag] != 0)
    }
}

/// Why a window over this name leaves the answer unknown.
pub fn unbounded(name: &Name) -> Stop {
    let message = format!("`{}` has no small bound, so only some of its values were tried", name.text());
    Stop::new(StopKind::Unknown, name.span(), message)
}

impl Compiler<'_> {
    /// Adds a loop that puts each value in the slot, and enters its level. `name` is for messages.
    pub(super) fn generate(&mut self, chain: &mut Chain, name: &Name, slot: usize, generator: &Generator) {
        match generator {
            Generator::Elements(set) => self.elements(chain, name, slot, set),
            Generator::Range { lower, upper } => self.integers(chain, name, slot, lower, upper),
            Generator::Subsets { lower, upper, least, most } => {
                self.subsets(chain, name, slot, lower.as_ref(), upper, [least.as_ref(), most.as_ref()]);
            }
            Generator::SequencesOfSize { sequences, size } => self.sequences(chain, name, slot, sequences, Some(size)),
        }
    }

    fn round(&mut self, name: &Name, slot: usize) -> Round {
        let window = self.cx.shared.options.window as usize;
        let cut = unbounded(name);
        Round { slot, width: self.width(name.ty()), level: self.enter_level(), span: name.span(), cut, window }
    }

    pub(super) fn elements(&mut self, chain: &mut Chain, name: &Name, slot: usize, set: &Term) {
        let symbolic = self.is_symbolic(set);
        if symbolic && let Some(simpler) = bcheck_solve::rewrite(set, self) {
            return self.elements(chain, name, slot, &simpler);
        }
        let element = |this: &mut Self, chain: &mut Chain, value: &Term| {
            let (code, width) = (this.root(value), this.width(value.ty()));
            chain.store(slot, width, code);
        };
        let (op, parts) = match set.kind() {
            Kind::Op(op, parts) => (*op, parts.as_slice()),
            Kind::Binder(binder @ (Binder::Comprehension | Binder::Lambda), names, condition, body) if symbolic => {
                self.solutions(chain, names, condition);
                let value = if *binder == Binder::Lambda { Term::tuple(names).paired_with(body) } else { body.clone() };
                return element(self, chain, &value);
            }
            _ => return self.built_elements(chain, name, slot, set),
        };
        match (op, parts) {
            (Op::Interval, [low, high]) => self.integers(chain, name, slot, &[low.clone()], &[high.clone()]),
            (Op::From, _) => self.integers(chain, name, slot, parts, &[]),
            (Op::Universe, _) => self.universe(chain, name, slot, set),
            (Op::Product | Op::Records, _) => {
                let parts: Vec<Term> = parts.iter().map(|part| self.pinned(chain, part)).collect();
                let values = parts.iter().map(|part| self.part_of(chain, name, part)).collect();
                let tuple = Term::op(if op == Op::Product { Op::Pair } else { Op::Record }, values, name.ty().clone());
                element(self, chain, &tuple);
            }
            (Op::Subsets { non_empty, .. }, [base]) => {
                self.subsets(chain, name, slot, None, base, [non_empty.then(|| Term::int(1)).as_ref(), None]);
            }
            (Op::Relations { functional: true, total, injective, surjective }, [from, to]) => {
                self.functions(chain, name, slot, [from, to], [total, injective, surjective]);
            }
            (Op::Relations { total, surjective, .. }, [from, to]) => {
                let pairs = Term::op(Op::Product, vec![from.clone(), to.clone()], name.ty().clone());
                self.subsets(chain, name, slot, None, &pairs, [None, None]);
                if total || surjective {
                    self.test_value(chain, name, slot, |value| value.member_of(set));
                }
            }
            (Op::Sequences { .. }, _) => self.sequences(chain, name, slot, set, None),
            (Op::SetOf, [one]) if !symbolic => element(self, chain, one),
            (Op::Intersection | Op::Difference, [a, b]) if symbolic => {
                let (listed, tested) = if op == Op::Intersection && !self.is_symbolic(b) { (b, a) } else { (a, b) };
                self.elements(chain, name, slot, listed);
                let has = |value: &Term| value.member_of(tested);
                self.test_value(chain, name, slot, |x| if op == Op::Difference { has(x).negated() } else { has(x) });
            }
            (Op::Union, [a, b]) if symbolic => {
                let rest = Term::op(Op::Difference, vec![b.clone(), a.clone()], set.ty().clone());
                let sets = [a, &rest];
                self.alternatives(chain, 2, |this, branch, which| this.elements(branch, name, slot, sets[which]));
            }
            _ => self.built_elements(chain, name, slot, set),
        }
    }

    /// Loops over a set for a part of the value of `whole`, which messages then name.
    fn part_of(&mut self, chain: &mut Chain, whole: &Name, set: &Term) -> Term {
        let name = Name::new(whole.text(), set.ty().element().clone(), whole.role(), whole.span());
        let width = self.width(name.ty());
        let slot = self.slot(width);
        self.elements(chain, &name, slot, set);
        self.bind_slot(&name, slot);
        Term::name(&name)
    }

    fn test_value(&mut self, chain: &mut Chain, name: &Name, slot: usize, test: impl FnOnce(&Term) -> Term) {
        let value = fresh(name.ty(), name.span());
        self.bind_slot(&value, slot);
        self.require(chain, &test(&Term::name(&value)));
    }

    fn built_elements(&mut self, chain: &mut Chain, name: &Name, slot: usize, set: &Term) {
        let (shape, set) = (self.shape(set.ty()), self.stored(chain, set));
        let round = self.round(name, slot);
        chain.wrap(move |next| match shape.form {
            Form::Bits(_) => set.then(move |cx, set| round.over(cx, bits(set).map(|bit| bit as Word), &next)),
            _ => set.then(move |cx, set| {
                let run = cx.listed(set, &shape);
                for row in 0..run.len() {
                    if round.run(cx, cx.words.len(), cx.load(run.row(row, round.width), round.width), &next)? == DONE {
                        return Ok(DONE);
                    }
                }
                Ok(GO_ON)
            }),
        });
    }

    fn integers(&mut self, chain: &mut Chain, name: &Name, slot: usize, lower: &[Term], upper: &[Term]) {
        let mut tightest = |bounds: &[Term], op: Op| {
            let tighter = |a, b| Term::op(op, vec![Term::op(Op::SetOf, vec![a, b], Type::set(Type::Int))], Type::Int);
            bounds.iter().cloned().reduce(tighter).map(|bound| self.stored(chain, &bound))
        };
        let (low, high) = (tightest(lower, Op::Max), tightest(upper, Op::Min));
        let round = self.round(name, slot);
        chain.wrap(move |next| match (low, high) {
            (Some(low), Some(high)) => low.with(high, move |cx, low, high| {
                if both_small(low, high) && high - low < ENDLESS_DISTANCE {
                    return round.over(cx, low..high + 1, &next);
                }
                round.wide_range(cx, Some(low), Some(high), &next)
            }),
            (low, high) => Code::new(move |cx| {
                let low = low.as_ref().map(|low| low.eval(cx)).transpose()?;
                let high = high.as_ref().map(|high| high.eval(cx)).transpose()?;
                round.wide_range(cx, low, high, &next)
            }),
        });
    }

    fn universe(&mut self, chain: &mut Chain, name: &Name, slot: usize, set: &Term) {
        let made_of = |op: Op, parts: Vec<&Type>| {
            Term::op(op, parts.into_iter().map(Term::universe).collect(), set.ty().clone()).at(set.span())
        };
        let samples = |kinds: Vec<Kind>| kinds.into_iter().map(|kind| Term::new(kind, name.ty().clone(), set.span()));
        let examples: Vec<Term> = match name.ty() {
            Type::Int => return self.integers(chain, name, slot, &[], &[]),
            Type::Pair(sides) => {
                return self.elements(chain, name, slot, &made_of(Op::Product, vec![&sides.0, &sides.1]));
            }
            Type::Record(fields) => {
                return self.elements(chain, name, slot, &made_of(Op::Records, fields.iter().map(|f| &f.1).collect()));
            }
            Type::Set(element) => return self.subsets(chain, name, slot, None, &Term::universe(element), [None, None]),
            Type::Free(freetype) if self.freetype_nesting <= MOST_FREETYPE_NESTING => {
                return self.freetype(chain, name, slot, *freetype);
            }
            Type::Free(_) | Type::Fraction => Vec::new(),
            Type::Str => samples(vec![Kind::Str("STRING1".into()), Kind::Str("STRING2".into())]).collect(),
            Type::Real => samples([0.0, 1.0, -1.0].map(|real: f64| Kind::Real(real.to_bits())).into()).collect(),
            Type::Pred | Type::Bool | Type::Given(_) => {
                let (size, round) = (self.shape(name.ty()).finite_size().unwrap_or(0) as Word, self.round(name, slot));
                return chain.wrap(move |next| Code::new(move |cx| round.over(cx, 0..size, &next)));
            }
        };
        let cut = unbounded(name);
        chain.run(move |cx| cx.cut_short(|| cut.clone()));
        self.built_elements(chain, name, slot, &Term::op(Op::SetOf, examples, set.ty().clone()));
    }

    fn freetype(&mut self, chain: &mut Chain, name: &Name, slot: usize, freetype: FreetypeId) {
        let model = self.model.clone();
        let constructors = &model.freetypes[freetype.0 as usize].constructors;
        self.freetype_nesting += 1;
        self.alternatives(chain, constructors.len(), |this, branch, which| {
            let argument =
                constructors[which].argument.iter().map(|ty| this.part_of(branch, name, &Term::universe(ty)));
            let value = Term::op(Op::Construct(freetype, which as u32), argument.collect(), name.ty().clone());
            branch.store(slot, 1, this.value(&value));
        });
        self.freetype_nesting -= 1;
    }

    fn part_to_choose_from(&mut self, chain: &mut Chain, whole: &Name, set: &Term) -> Part {
        let shape = self.shape(set.ty());
        if !self.is_symbolic(set) {
            let run = self.value(set).then(move |cx, set| Ok(cx.listed(set, &shape).0));
            return Part { run: self.stored_code(chain, run, &Type::Int), cut_flag: None };
        }
        let (depth, element) = (self.level.depth, shape.element().clone());
        let (base, cut_flag, width) = (self.slot(1), self.slot(1), element.width());
        let fill = self.loops(Rescue::Solve, |this, chain| {
            let value = this.part_of(chain, whole, set);
            let is_full = move |cx: &Context| cx.pile.len() - cx.words[base] as usize >= MOST_PART_ELEMENTS * width;
            this.piling_up(&value, depth).then(move |cx, _| Ok(is_full(cx).into()))
        });
        let too_many = Stop::new(StopKind::Unknown, set.span(), "this set is too large, so only some of it was tried");
        let run = Code::new(move |cx| {
            let (first, outer) = (cx.pile.len(), cx.cut.take());
            cx.words[base] = first as Word;
            let answer = fill.eval(cx);
            let cut = cx.cut.take().or_else(|| (answer == Ok(DONE)).then(|| too_many.clone()));
            cx.words[cut_flag] = cut.is_some().into();
            cx.cut = outer.or(cut);
            answer.inspect_err(|_| cx.pile.truncate(first))?;
            Ok(cx.run_from_pile(first, &element).0)
        });
        Part { run: self.stored_code(chain, run, &Type::Int), cut_flag: Some(cut_flag) }
    }

    fn subsets(
        &mut self,
        chain: &mut Chain,
        name: &Name,
        slot: usize,
        lower: Option<&Term>,
        upper: &Term,
        sizes: [Option<&Term>; 2],
    ) {
        let shape = self.shape(name.ty());
        let empty = Term::op(Op::SetOf, Vec::new(), name.ty().clone());
        let (lower, upper) = (self.named(chain, lower.unwrap_or(&empty)), self.pinned(chain, upper));
        if lower != empty {
            self.require(chain, &subset(&lower, &upper));
        }
        if let (Form::Bits(_), [None, None], false) = (&shape.form, sizes, self.is_symbolic(&upper)) {
            let (lower, upper, round) =
                (self.stored(chain, &lower), self.stored(chain, &upper), self.round(name, slot));
            return chain.wrap(move |next| {
                lower.with(upper, move |cx, lower, upper| {
                    let optional = upper & !lower;
                    let after = |chosen: &Word| (*chosen != optional).then(|| chosen.wrapping_sub(optional) & optional);
                    round.over(cx, std::iter::successors(Some(0), after).map(|chosen| chosen | lower), &next)
                })
            });
        }
        let [least, most] = sizes.map(|size| size.map(|size| self.stored(chain, size)));
        let (least, most) = (least.unwrap_or(Code::Const(0)), most.unwrap_or(Code::Const(Word::MAX)));
        let (lower, upper) = (self.stored(chain, &lower), self.part_to_choose_from(chain, name, &upper));
        let round = self.round(name, slot);
        chain.wrap(move |next| {
            least.with(most, move |cx, least, most| {
                let (lower, all) = (lower.eval(cx)?, Run(upper.run.eval(cx)?));
                let fixed = cx.listed(lower, &shape);
                let optional = cx.merge(Merge::Difference, all, fixed, shape.element());
                let Some(most) = usize::try_from(most).ok().and_then(|most| most.checked_sub(fixed.len())) else {
                    return Ok(GO_ON);
                };
                let counts = (least.max(0) as usize).saturating_sub(fixed.len())..=most;
                let subsets = Subsets { fixed, optional, counts, shape: &shape };
                round.limited(cx, round.most_values(cx, &[&upper]), &next, |cx, visit| subsets.each(cx, visit))
            })
        });
    }

    fn functions(
        &mut self,
        chain: &mut Chain,
        name: &Name,
        slot: usize,
        sides: [&Term; 2],
        [total, injective, surjective]: [bool; 3],
    ) {
        let [from, to] = sides.map(|side| self.part_to_choose_from(chain, name, side));
        let (shape, round) = (self.shape(name.ty()), self.round(name, slot));
        chain.wrap(move |next| {
            from.run.clone().with(to.run.clone(), move |cx, domain, range| {
                if (total && from.is_cut(cx)) || (surjective && to.is_cut(cx)) {
                    return Ok(GO_ON);
                }
                let (domain, range, span) = (Run(domain), Run(range), round.span);
                let functions = Functions { domain, range, total, injective, surjective, shape: &shape, span };
                round.limited(cx, round.most_values(cx, &[&from, &to]), &next, |cx, visit| functions.each(cx, visit))
            })
        });
    }

    fn sequences(&mut self, chain: &mut Chain, name: &Name, slot: usize, set: &Term, size: Option<&Term>) {
        let Some((Op::Sequences { non_empty, injective, surjective }, [items])) = set.as_op() else {
            panic!("{set:?} is not a set of sequences");
        };
        let size = size.map(|size| self.stored(chain, size));
        let items = self.part_to_choose_from(chain, name, items);
        let (shape, round) = (self.shape(name.ty()), self.round(name, slot));
        chain.wrap(move |next| {
            items.run.clone().then(move |cx, range| {
                let (range, mut most) = (Run(range), round.most_values(cx, &[&items]));
                let longest = if injective || range.is_empty() { range.len() } else { usize::MAX };
                let shortest = usize::from(non_empty).max(if surjective { range.len() } else { 0 });
                let lengths = match size.as_ref().map(|size| size.eval(cx)).transpose()?.map(usize::try_from) {
                    _ if surjective && items.is_cut(cx) => return Ok(GO_ON),
                    Some(Err(_)) => return Ok(GO_ON),
                    Some(Ok(size)) => shortest.max(size)..=longest.min(size),
                    None if longest == usize::MAX => {
                        cx.cut_short(|| round.cut.clone());
                        most = round.window;
                        shortest..=longest
                    }
                    None => shortest..=longest,
                };
                round.limited(cx, most, &next, |cx, visit| {
                    for length in lengths {
                        cx.reserve(length, round.span)?;
                        let domain = Run::new(cx.words.len(), length);
                        cx.words.extend(1..=length as Word);
                        let functions = Functions {
                            domain,
                            range,
                            total: true,
                            injective,
                            surjective,
                            shape: &shape,
                            span: round.span,
                        };
                        if functions.each(cx, visit)? == DONE {
                            break;
                        }
                    }
                    Ok(GO_ON)
                })
            })
        });
    }
}
