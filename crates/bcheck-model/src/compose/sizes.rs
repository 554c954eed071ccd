use super::flatten::on_offer;
use super::pinning::pinnable;
use super::{Composer, Outside};
use crate::journal::{error, suggesting, warning};
use crate::preferences::literal_value;
use crate::{Conjunct, Diagnostic, DiagnosticKind, GivenSet, Kind, Model, Name, Op, SetId, Span, Term, Type};
use bcheck_syntax::ast::{Formula, Operator};
use rustc_hash::{FxHashMap, FxHashSet};

/// Each element of a set has its text in memory.
const MOST_ELEMENTS: u64 = 10_000_000;

/// The sizes that PROPERTIES and CONSTRAINTS leave a set.
#[derive(Clone, Copy)]
struct Bounds {
    least: i64,
    most: i64,
}

const ANY_SIZE: Bounds = Bounds { least: 1, most: i64::MAX };

impl Composer<'_> {
    /// Gives each deferred set its elements, and pins constants to them. `given` are the values of `--const`.
    pub(super) fn size_sets(&mut self, outside: &Outside, given: &[Term]) {
        let deferred: Vec<&str> = self.model.sets.iter().filter(|set| set.deferred).map(|set| &*set.name).collect();
        for (name, _) in self.settings.set_sizes.iter().filter(|(name, _)| !deferred.contains(&&**name)) {
            let diagnostic =
                Diagnostic::error(DiagnosticKind::Usage, format!("--set-size: there is no deferred set `{name}`"));
            self.journal.report(suggesting(diagnostic.help(on_offer(&deferred)), name, deferred.iter().copied()));
        }
        for (name, size) in
            outside.set_scopes.iter().filter(|(name, _)| self.model.sets.iter().all(|set| set.name != *name))
        {
            let idle = warning(format!("`scope_{name}` has no effect: there is no set `{name}`"))
                .at(Span { expansion: 0, ..size.span }, "this size");
            self.journal.report(suggesting(idle, name, deferred.iter().copied()));
        }
        if deferred.is_empty() {
            return;
        }
        let fixed = self.fix_sizes();
        let mut groups = pinnable(&self.model);
        let bounds = Sizer::new(&self.model, fixed).bounds();
        let (mut named, mut equations) = (FxHashMap::default(), Vec::new());
        given.iter().for_each(|value| note_elements(value, &mut named));
        for id in (0..self.model.sets.len() as u32).map(SetId) {
            if self.model.sets[id.0 as usize].deferred {
                // A value from outside tells the elements apart, so that they can no longer be renamed freely.
                let pinned = groups.remove(&id).filter(|_| !named.contains_key(&id)).unwrap_or_default();
                let needed = named.get(&id).copied().unwrap_or(pinned.len() as u64);
                let (size, texts) = self.size_of(id, outside, bounds.get(&id).copied().unwrap_or(ANY_SIZE), needed);
                if named.get(&id).is_some_and(|needed| *needed > size) {
                    let name = &self.model.sets[id.0 as usize].name;
                    let message = format!("--const names {name}{needed}, but card({name}) is {size}");
                    self.journal.report(Diagnostic::error(DiagnosticKind::Usage, message));
                }
                equations.extend(self.fill(id, size, texts, &pinned[..pinned.len().min(size as usize)]));
            }
        }
        self.model.properties.splice(..0, equations);
    }

    fn given_size(&self, id: SetId) -> Option<u32> {
        let set = &self.model.sets[id.0 as usize];
        self.settings.set_sizes.iter().rfind(|(name, _)| set.deferred && *name == set.name).map(|(_, size)| *size)
    }

    /// `--set-size` takes the place of a conjunct such as `card(S) = 3`.
    fn fix_sizes(&mut self) -> FxHashMap<SetId, Bounds> {
        let exactly = |size: u32| Bounds { least: size.into(), most: size.into() };
        let sets = (0..self.model.sets.len() as u32).map(SetId);
        let fixed: FxHashMap<SetId, Bounds> = sets.filter_map(|id| Some((id, exactly(self.given_size(id)?)))).collect();
        let is_overruled = |card: &Term, size: &Term| {
            let given = counted_set(card).and_then(|id| fixed.get(&id));
            given.zip(size.as_int()).is_some_and(|(given, stated)| *stated != given.least.into())
        };
        self.model.properties.retain(|conjunct| match conjunct.term.as_op() {
            Some((Op::Equal, [left, right])) => !is_overruled(left, right) && !is_overruled(right, left),
            _ => true,
        });
        fixed
    }

    /// The size of a set, and the texts that its `scope_` definition gives its elements.
    fn size_of(&mut self, id: SetId, outside: &Outside, bounds: Bounds, needed: u64) -> (u64, Vec<String>) {
        if let Some(size) = self.given_size(id) {
            return (size.into(), Vec::new());
        }
        let name = self.model.sets[id.0 as usize].name.clone();
        let scope = outside.set_scopes.iter().find(|(set, _)| *set == name).map(|(_, formula)| formula);
        let (wanted, texts) = scope
            .and_then(|formula| self.scope_size(formula))
            .unwrap_or((self.preferences.default_set_size, Vec::new()));
        let size = wanted.max(needed).min(bounds.most.max(1) as u64).max(bounds.least as u64);
        if let Some(formula) = scope.filter(|_| size != wanted) {
            let message =
                format!("{name} has {size} elements, as the PROPERTIES demand, not the {wanted} of scope_{name}");
            self.journal.report(warning(message).at(Span { expansion: 0, ..formula.span }, "overruled"));
        }
        (size, texts)
    }

    fn scope_size(&mut self, formula: &Formula) -> Option<(u64, Vec<String>)> {
        let size = match formula.as_operator() {
            Some((Operator::SetOf, items)) => {
                let texts = items.iter().map(|item| item.as_name().map(|name| name.to_string())).collect::<Option<_>>();
                return Some((items.len() as u64, texts.unwrap_or_default()));
            }
            Some((Operator::Interval, [low, high])) => literal_value(low)
                .zip(literal_value(high))
                .map(|(low, high)| high.saturating_sub(low).saturating_add(1)),
            _ => literal_value(formula),
        };
        if size.is_none() {
            let message = "a `scope_` definition gives a size, such as `3`, `1..3` or `{a,b,c}`";
            self.journal.report(error(message).at(formula.span, "none of these"));
        }
        Some((size?.max(0) as u64, Vec::new()))
    }

    /// Names the elements, and gives the equations of the pinned constants.
    fn fill(&mut self, id: SetId, size: u64, texts: Vec<String>, pinned: &[Name]) -> Vec<Conjunct> {
        let GivenSet { name, span, .. } = self.model.sets[id.0 as usize].clone();
        if !(1..=MOST_ELEMENTS).contains(&size) {
            let (kind, why) = match size {
                0 => (DiagnosticKind::Usage, "a deferred set is never empty".into()),
                _ => (DiagnosticKind::Limit, format!("the limit is {MOST_ELEMENTS}")),
            };
            let message = format!("{name} cannot have {size} elements: {why}");
            self.journal.report(Diagnostic::error(kind, message).at(span, "this set"));
            return Vec::new();
        }
        let mut elements: Vec<String> = pinned.iter().map(|constant| constant.text().to_owned()).collect();
        // A value that is shown, or saved in a trace, must read back as itself.
        let taken = declared_texts(&self.model);
        let is_free = |text: &String| !taken.contains(text.as_str());
        let numbered = |number| {
            let mut text = format!("{name}{number}");
            while !is_free(&text) {
                text.push('_');
            }
            text
        };
        elements.extend(texts.into_iter().filter(is_free).take(size as usize - pinned.len()));
        elements.extend((elements.len() as u64 + 1..=size).map(numbered));
        let set = &mut self.model.sets[id.0 as usize];
        (set.elements, set.first_anonymous) = (elements, pinned.len());
        self.model.assumptions.push(format!("card({name}) = {size}"));
        let listing = set.elements[..pinned.len()].join(", ");
        match pinned.len() {
            0 => {}
            1 => self.model.assumptions.push(format!("{listing} is the first element of {name}")),
            _ => self.model.assumptions.push(format!("{listing} are the first elements of {name}")),
        }
        let element = |index, constant: &Name| Term::new(Kind::Element(id, index), Type::Given(id), constant.span());
        pinned
            .iter()
            .zip(0..)
            .map(|(constant, index)| self.equation(constant, &element(index, constant), constant.span()))
            .collect()
    }
}

fn declared_texts(model: &Model) -> FxHashSet<&str> {
    let elements = model.sets.iter().filter(|set| !set.deferred).flat_map(|set| &set.elements);
    let of_sets = model.sets.iter().map(|set| &set.name).chain(elements).map(String::as_str);
    model.constants.iter().chain(&model.variables).map(Name::text).chain(of_sets).collect()
}

/// Notes for each set how many elements it needs for those that a term names.
fn note_elements(term: &Term, named: &mut FxHashMap<SetId, u64>) {
    if let Kind::Element(set, index) = term.kind() {
        let needed = named.entry(*set).or_default();
        *needed = (*needed).max(u64::from(*index) + 1);
    }
    term.children().for_each(|child| note_elements(child, named));
}

pub(super) fn whole_set(term: &Term) -> Option<SetId> {
    let (Op::Universe, _) = term.as_op()? else { return None };
    if let Type::Given(id) = term.ty().element() { Some(*id) } else { None }
}

/// The S of `card(S)`.
fn counted_set(term: &Term) -> Option<SetId> {
    if let (Op::Card, [set]) = term.as_op()? { whole_set(set) } else { None }
}

/// Reads bounds on sizes off the properties, with the integer constants that equations fix.
struct Sizer<'a> {
    model: &'a Model,
    equations: FxHashMap<&'a Name, &'a Term>,
    values: FxHashMap<&'a Name, Option<i64>>,
    bounds: FxHashMap<SetId, Bounds>,
}

impl<'a> Sizer<'a> {
    fn new(model: &'a Model, bounds: FxHashMap<SetId, Bounds>) -> Sizer<'a> {
        let mut equations = FxHashMap::default();
        for conjunct in &model.properties {
            let Some((Op::Equal, [left, right])) = conjunct.term.as_op() else { continue };
            for (name, value) in [(left, right), (right, left)] {
                let Some(name) = name.as_name() else { continue };
                let known = equations.entry(name).or_insert(value);
                if counted_set(known).is_some() || (known.as_int().is_none() && value.as_int().is_some()) {
                    *known = value;
                }
            }
        }
        Sizer { model, equations, values: FxHashMap::default(), bounds }
    }

    /// One size may depend on another, so the conjuncts are read until no more sizes get fixed.
    fn bounds(mut self) -> FxHashMap<SetId, Bounds> {
        let fixed =
            |bounds: &FxHashMap<SetId, Bounds>| bounds.values().filter(|bounds| bounds.least >= bounds.most).count();
        loop {
            let before = fixed(&self.bounds);
            self.values.clear();
            self.model.properties.iter().for_each(|conjunct| self.read(&conjunct.term));
            if fixed(&self.bounds) == before {
                return self.bounds;
            }
        }
    }

    fn read(&mut self, conjunct: &'a Term) {
        let Some((op, [left, right])) = conjunct.as_op() else { return };
        let gap = i64::from(op == Op::Less);
        match (op, right.as_op()) {
            (Op::Equal | Op::Less | Op::LessEqual, _) => {
                for (card, other, is_upper) in [(left, right, true), (right, left, false)] {
                    if let (Some(set), Some((Op::SetOf, items))) = (whole_set(card), other.as_op()) {
                        self.narrow(set, None, Some(items.len() as i64));
                    }
                    let Some(set) = counted_set(card) else { continue };
                    let value = self.integer(other);
                    let least = value.filter(|_| op == Op::Equal || !is_upper).map(|value| value.saturating_add(gap));
                    self.narrow(
                        set,
                        least,
                        value.filter(|_| op == Op::Equal || is_upper).map(|value| value.saturating_sub(gap)),
                    );
                }
            }
            (Op::Member, Some((Op::Interval, [low, high]))) => {
                if let Some(set) = counted_set(left) {
                    let (least, most) = (self.integer(low), self.integer(high));
                    self.narrow(set, least, most);
                }
            }
            (
                Op::Member,
                Some((Op::Relations { functional: true, surjective: true, total, injective }, [from, to])),
            ) => {
                let (sources, targets, is_bijection) = (self.size(from), self.size(to), total && injective);
                if let Some(set) = whole_set(from) {
                    self.narrow(set, targets, targets.filter(|_| is_bijection));
                }
                if let Some(set) = whole_set(to).filter(|_| is_bijection) {
                    self.narrow(set, sources, sources);
                }
            }
            _ => {}
        }
    }

    fn narrow(&mut self, set: SetId, least: Option<i64>, most: Option<i64>) {
        let bounds = self.bounds.entry(set).or_insert(ANY_SIZE);
        *bounds =
            Bounds { least: bounds.least.max(least.unwrap_or(1)), most: bounds.most.min(most.unwrap_or(i64::MAX)) };
    }

    fn integer(&mut self, term: &'a Term) -> Option<i64> {
        match term.kind() {
            Kind::Int(value) => value.try_into().ok(),
            Kind::Name(name) if *name.ty() == Type::Int => self.of_constant(name, Self::integer),
            Kind::Op(Op::Card, sets) => self.size(&sets[0]),
            Kind::Op(Op::Negate, operands) => self.integer(&operands[0])?.checked_neg(),
            Kind::Op(op, operands) if operands.len() == 2 => {
                let (left, right) = (self.integer(&operands[0])?, self.integer(&operands[1])?);
                match op {
                    Op::Add => left.checked_add(right),
                    Op::Subtract => left.checked_sub(right),
                    Op::Multiply => left.checked_mul(right),
                    Op::Divide => left.checked_div(right),
                    Op::Power => left.checked_pow(right.try_into().ok()?),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn size(&mut self, set: &'a Term) -> Option<i64> {
        match (set.kind(), whole_set(set)) {
            (_, Some(id)) if !self.model.sets[id.0 as usize].deferred => {
                Some(self.model.sets[id.0 as usize].elements.len() as i64)
            }
            (_, Some(id)) => {
                self.bounds.get(&id).filter(|bounds| bounds.least == bounds.most).map(|bounds| bounds.least)
            }
            (Kind::Name(name), _) => self.of_constant(name, Self::size),
            (Kind::Op(Op::Interval, ends), _) => {
                Some(self.integer(&ends[1])?.checked_sub(self.integer(&ends[0])?)?.checked_add(1)?.max(0))
            }
            (Kind::Op(Op::Universe, _), _) if *set.ty().element() == Type::Bool => Some(2),
            (Kind::Op(Op::Product | Op::Records, parts), _) => {
                parts.iter().try_fold(1, |size: i64, part| size.checked_mul(self.size(part)?))
            }
            _ => None,
        }
    }

    /// Follows a constant's equation once, which also ends a cycle.
    fn of_constant(&mut self, name: &'a Name, evaluate: fn(&mut Self, &'a Term) -> Option<i64>) -> Option<i64> {
        if let Some(known) = self.values.get(name) {
            return *known;
        }
        self.values.insert(name, None);
        let value = evaluate(self, self.equations.get(name)?);
        self.values.insert(name, value);
        value
    }
}
