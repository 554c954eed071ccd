//! A set or a string in an unknown starts as a cell. The goals that wait for it say what it ranges over, and once none
//! of them can go on, it gets the smallest shape that those facts allow.
use super::{Ground, Grounder, MOST_ENTRIES, Scope, Scoped, Stuck, Supported};
use crate::Value;
use crate::search::circuit::ENDLESS;
use crate::search::engine::{Lit, Var};
use crate::search::form::{Entry, Form, Set};
use crate::search::sum::Sum;
use bcheck_model::{Name, Op, Role, Span, Term, Type};
use std::rc::Rc;

mod facts; // What the goals say of a cell.
use facts::Facts;

/// The longest sequence of unknown length that is spelt out for all its lengths at once.
const MOST_OPTIONAL_ITEMS: i64 = 40;

#[derive(Clone)]
pub(super) struct Cell {
    ty: Type,
    /// The unknown of which it is a part.
    owner: Name,
    /// When that part exists.
    when: Lit,
    size: Option<Var>,
    /// What follows from the shape around it.
    inherited: Facts,
    facts: Facts,
}

/// Forms that must get values before the grounding can go on, each with the unknown to blame for a window.
pub struct Split {
    pub targets: Vec<(Name, Form)>,
    /// Whether it is the size of a set.
    pub is_size: bool,
}

impl Grounder<'_> {
    /// States all that can be stated. `None` if every unknown has its shape then, or there is no solution.
    pub fn advance(&mut self) -> Ground<Option<Split>> {
        self.use_oracles = false;
        loop {
            let progress = self.pursue()?;
            self.spread_large()?;
            self.circuit().engine.settle();
            if self.problem.circuit.engine.refuted {
                return Ok(None);
            }
            if progress || self.shape_cells(false)? {
                self.use_oracles = false;
            } else if !self.use_oracles && !self.problem.pending.is_empty() {
                self.use_oracles = true;
            } else if let Some(split) = self.split_for(|facts| facts.definition.iter().collect()) {
                return Ok(Some(split));
            } else if self.shape_cells(true)? {
                self.use_oracles = false;
            } else if self.shaped_cells() == self.problem.cells.len() {
                return Ok(None);
            } else {
                return self.split_for(Facts::sets).or_else(|| self.split_on_size()).map(Some).ok_or(Stuck::Abandoned);
            }
        }
    }

    /// A form for any value of a type that is in all the sets. It may admit other values too.
    pub(super) fn fresh(&mut self, ty: &Type, sets: &[Scoped], owner: &Name, when: Lit) -> Ground<Form> {
        self.tick()?;
        if let Some((sort, mut low, mut high)) = self.sort(ty) {
            for set in sets.iter().filter(|_| *ty == Type::Int) {
                let (least, most) = self.attempt(|this| this.hull(&set.term, &set.scope))?.unwrap_or((low, high));
                (low, high) = (low.max(least), high.min(most));
            }
            let (low, high) = if low <= high { (low, high) } else { (0, 0) };
            return Ok(Form::Scalar(sort, Sum::of(self.circuit().engine.variable(low, high))));
        }
        match ty {
            Type::Pair(types) => {
                let sides = |side| sets.iter().map(|set| set.side(side)).collect::<Vec<_>>();
                Ok(Form::pair(
                    self.fresh(&types.0, &sides(0), owner, when)?,
                    self.fresh(&types.1, &sides(1), owner, when)?,
                ))
            }
            Type::Record(types) => {
                let mut fields = Vec::new();
                for (position, (_, ty)) in types.iter().enumerate() {
                    let sets: Vec<Scoped> = sets.iter().filter_map(|set| set.field(position)).collect();
                    fields.push(self.fresh(ty, &sets, owner, when)?);
                }
                Ok(Form::record(fields))
            }
            _ => {
                let mut facts = Facts::default();
                sets.iter().for_each(|set| facts.add_member(set));
                let cell =
                    Cell { ty: ty.clone(), owner: owner.clone(), when, size: None, inherited: facts.clone(), facts };
                self.problem.cells.push(cell);
                self.problem.legend.shapes.push(None);
                Ok(Form::Cell(self.problem.cells.len() - 1))
            }
        }
    }

    /// Bounds on the members of a set of integers.
    fn hull(&mut self, set: &Term, scope: &Scope) -> Ground<(i128, i128)> {
        if let Some((Op::Interval | Op::From, ends)) = set.as_op() {
            let ends = ends.iter().map(|end| self.integer(end, scope)).collect::<Ground<Vec<Sum>>>()?;
            return Ok((self.bounds(&ends[0]).0, ends.get(1).map_or(ENDLESS, |high| self.bounds(high).1)));
        }
        self.set(set, scope)?.entries.iter().try_fold((ENDLESS, -ENDLESS), |(low, high), entry| {
            let value = self.number(&entry.value)?;
            Ok((low.min(self.bounds(&value).0), high.max(self.bounds(&value).1)))
        })
    }

    pub(super) fn cell_size(&mut self, cell: usize) -> Var {
        let engine = &mut self.problem.circuit.engine;
        *self.problem.cells[cell].size.get_or_insert_with(|| engine.variable(0, ENDLESS))
    }

    pub(super) fn shaped_cells(&self) -> usize {
        self.problem.legend.shapes.iter().flatten().count()
    }

    fn open_cells(&self) -> Vec<usize> {
        (0..self.problem.cells.len()).filter(|&cell| self.problem.legend.shapes[cell].is_none()).collect()
    }

    pub(super) fn give_shape(&mut self, cell: usize, shape: Form) {
        let Cell { ty, size, .. } = &self.problem.cells[cell];
        if let Some(size) = *size {
            let names = [ty.clone(), Type::Int].map(|ty| Name::new("part", ty, Role::Bound, Span::NONE));
            let scope = Scope::default().with(&names[0], shape.clone()).with(&names[1], Form::int(Sum::of(size)));
            self.add_goal(
                Term::op(Op::Card, vec![Term::name(&names[0])], Type::Int).equals(&Term::name(&names[1])),
                scope,
            );
        }
        self.problem.legend.shapes[cell] = Some(shape);
    }

    /// Shapes the cells that wait for no other. As a last resort, shapes the first that can be.
    fn shape_cells(&mut self, last_resort: bool) -> Ground<bool> {
        let mut cells = self.open_cells();
        cells.sort_by_key(|&cell| self.problem.cells[cell].facts.definition.is_some());
        if !last_resort {
            cells.retain(|&cell| !self.waits(&self.problem.cells[cell].facts));
        }
        let mut progress = false;
        for cell in cells {
            let shape = self.attempt(|this| this.shape(cell))?;
            // Cells that are chosen from each other tell nothing of their shape.
            if let Some(shape) = shape.filter(|shape| !matches!(self.settled(shape), Form::Cell(same) if same == cell))
            {
                self.give_shape(cell, shape);
                progress = true;
                if last_resort {
                    break;
                }
            }
        }
        Ok(progress)
    }

    fn waits(&self, facts: &Facts) -> bool {
        let is_ready = |set: &&Scoped| self.inputs(&set.term, &set.scope).iter().all(|input| self.is_shaped(&input.1));
        facts.definition.is_some() || !facts.sets().iter().all(is_ready)
    }

    /// The unknowns on which the first open cell depends through some of its facts, if they have shapes and no values.
    fn split_for(&self, terms: impl Fn(&Facts) -> Vec<&Scoped>) -> Option<Split> {
        let cells = self.open_cells();
        cells.iter().flat_map(|&cell| terms(&self.problem.cells[cell].facts)).find_map(|fact| {
            let mut targets = self.inputs(&fact.term, &fact.scope);
            targets.retain(|target| self.value_of(&target.1).is_none());
            let is_ready = !targets.is_empty() && targets.iter().all(|target| self.is_shaped(&target.1));
            is_ready.then_some(Split { targets, is_size: false })
        })
    }

    fn split_on_size(&mut self) -> Option<Split> {
        let mut cells = self.open_cells();
        cells.retain(|&cell| self.problem.cells[cell].ty.is_set());
        let sizes: Vec<(usize, Var)> = cells.into_iter().map(|cell| (cell, self.cell_size(cell))).collect();
        let engine = &self.problem.circuit.engine;
        let undecided = sizes.into_iter().filter(|size| engine.fixed(size.1).is_none());
        let (cell, size) =
            undecided.min_by_key(|&(cell, size)| (self.waits(&self.problem.cells[cell].facts), engine.width(size)))?;
        let Cell { owner, when, facts, .. } = &self.problem.cells[cell];
        let if_present = Set::new(vec![Entry { value: Form::int(Sum::of(size)), present: *when }]);
        let targets = vec![(owner.clone(), Form::Set(Rc::new(if_present)))];
        // Without a finite value, a defined set is one for the plan's symbolic rules.
        (facts.definition.is_none() || self.waits(&Facts { definition: None, ..facts.clone() }))
            .then_some(Split { targets, is_size: true })
    }

    fn shape(&mut self, position: usize) -> Ground<Form> {
        let cell = self.problem.cells[position].clone();
        let nothing = Form::Known(Value::set([]));
        if self.is_false(cell.when) {
            return Ok(nothing);
        }
        if let Some(options) = self.smallest(&cell.facts.choices, MOST_ENTRIES, |_, set| Ok(set))? {
            return if options.entries.is_empty() { Ok(nothing) } else { self.choice(&options) };
        }
        let Type::Set(element) = &cell.ty else { return Err(Stuck::Unsupported) };
        if let Some(domain) = self.smallest(&cell.facts.total, MOST_ENTRIES, Self::concrete)? {
            return self.function(&cell, domain.entries.clone());
        }
        if cell.facts.sequence
            && let Some(shape) = self.attempt(|this| this.fresh_sequence(position, &cell))?
        {
            return Ok(shape);
        }
        // A few members of a large set are better found one by one.
        let size = self.problem.cells[position].size.and_then(|size| self.problem.circuit.engine.fixed(size));
        let most = if size.is_some_and(|size| size <= 16) { 2000 } else { MOST_ENTRIES };
        let (domain, range) = (&cell.facts.domain, &cell.facts.range);
        if cell.facts.functional
            && let Some(keys) = self.universe(element.sides().0, domain, most)?
        {
            let points = self.optional(keys);
            return self.function(&cell, points);
        }
        let mut values = self.universe(element, &cell.facts.within, most)?;
        if let Type::Pair(types) = &**element
            && let (Some(keys), Some(images)) =
                (self.universe(&types.0, domain, most)?, self.universe(&types.1, range, most)?)
            && keys.len() * images.len() < values.as_ref().map_or(most, Vec::len)
        {
            values = Some(
                keys.iter().flat_map(|key| images.iter().map(|image| Form::pair(key.clone(), image.clone()))).collect(),
            );
        }
        match values {
            Some(values) => {
                let entries = self.optional(values);
                self.set_of(entries)
            }
            None => self.fresh_members(&cell, size.filter(|&size| size <= 2000).supported()?),
        }
    }

    /// The set with the fewest entries among those that can be listed.
    fn smallest(
        &mut self,
        sets: &[Scoped],
        most: usize,
        prepare: fn(&mut Self, Rc<Set>) -> Ground<Rc<Set>>,
    ) -> Ground<Option<Rc<Set>>> {
        let mut best: Option<Rc<Set>> = None;
        for Scoped { term, scope } in sets {
            let most = best.as_ref().map_or(most, |best| best.entries.len());
            if self.estimate(term, scope)? <= most as f64 {
                let set = self.attempt(|this| this.set(term, scope).and_then(|set| prepare(this, set)))?;
                best = set.filter(|set| set.entries.len() <= most).or(best);
            }
        }
        Ok(best)
    }

    /// Known values among which are all those of a type that are in all the sets.
    fn universe(&mut self, ty: &Type, sets: &[Scoped], most: usize) -> Ground<Option<Vec<Form>>> {
        let sets = [sets, &[Scope::default().around(&Term::universe(ty))]].concat();
        let set = self.smallest(&sets, most, Self::concrete)?;
        Ok(set.map(|set| set.entries.iter().map(|entry| entry.value.clone()).collect()))
    }

    fn optional(&mut self, values: Vec<Form>) -> Vec<Entry> {
        values.into_iter().map(|value| Entry { value, present: self.circuit().engine.boolean() }).collect()
    }

    fn choice(&mut self, options: &Set) -> Ground<Form> {
        let engine = &mut self.circuit().engine;
        let index = engine.variable(0, options.entries.len() as i128 - 1);
        let options =
            (0..).zip(&options.entries).map(|(number, entry)| (engine.equals(index, number), entry.value.clone()));
        let options = options.collect();
        self.select(options)
    }

    fn function(&mut self, cell: &Cell, points: Vec<Entry>) -> Ground<Form> {
        let entries = self.with_images(cell, points)?;
        self.set_of(entries)
    }

    fn with_images(&mut self, cell: &Cell, mut points: Vec<Entry>) -> Ground<Vec<Entry>> {
        for point in &mut points {
            let when = self.all([cell.when, point.present]);
            point.value =
                Form::pair(point.value.clone(), self.fresh(cell.ty.sides().1, &cell.facts.range, &cell.owner, when)?);
        }
        Ok(points)
    }

    fn fresh_sequence(&mut self, position: usize, cell: &Cell) -> Ground<Form> {
        let size = self.cell_size(position);
        for (items, is_permutation) in &cell.facts.injective {
            let count = self.attempt(|this| this.size_of_term(Op::Card, &items.term, &items.scope))?;
            if let Some(count) = count {
                let least = if *is_permutation { count.clone() } else { Sum::default() };
                let fits = self.between(&least, &Sum::of(size), &count)?;
                self.state([fits]);
            }
        }
        self.circuit().engine.settle();
        let engine = &self.problem.circuit.engine;
        if engine.width(size) > MOST_OPTIONAL_ITEMS || engine.high(size) > MOST_ENTRIES as i64 {
            return Err(Stuck::Unsupported);
        }
        let point =
            |index| Entry { value: Form::Known(Value::int(index)), present: engine.simplified(size.at_least(index)) };
        let entries = self.with_images(cell, (1..=engine.high(size)).map(point).collect())?;
        self.sequence_of(entries, Sum::of(size))
    }

    /// A set of so many members, in ascending order where they are made of numbers.
    fn fresh_members(&mut self, cell: &Cell, size: i64) -> Ground<Form> {
        let (ty, facts) = (cell.ty.element(), &cell.facts);
        let (mut entries, mut is_ordered) = (Vec::<Entry>::new(), true);
        for _ in 0..size {
            let value = match ty {
                Type::Pair(types) => Form::pair(
                    self.fresh(&types.0, &facts.domain, &cell.owner, cell.when)?,
                    self.fresh(&types.1, &facts.range, &cell.owner, cell.when)?,
                ),
                _ => self.fresh(ty, &facts.within, &cell.owner, cell.when)?,
            };
            if let Some(previous) = entries.last() {
                let ascends = self.attempt(|this| this.precedes(&previous.value, &value))?;
                is_ordered &= ascends.is_some();
                self.state([!cell.when, ascends.unwrap_or(Lit::TRUE)]);
            }
            entries.push(Entry { value, present: Lit::TRUE });
        }
        self.set_with(entries, |set| set.distinct |= is_ordered)
    }

    fn precedes(&mut self, first: &Form, second: &Form) -> Ground<Lit> {
        let (Some(firsts), Some(seconds)) = (first.parts(), second.parts()) else {
            let (first, second) = (self.number(first)?, self.number(second)?);
            return Ok(!self.at_most(&second, &first)?);
        };
        firsts.iter().zip(&seconds).rev().try_fold(Lit::FALSE, |later, (first, second)| {
            let (before, after) = (self.precedes(first, second)?, self.precedes(second, first)?);
            let ahead = self.any([before, later]);
            Ok(self.all([!after, ahead]))
        })
    }
}
