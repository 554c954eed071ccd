use super::{Ground, Grounder, Scope, Stuck, Supported};
use crate::search::engine::Lit;
use crate::search::form::{Entry, Form, Set};
use crate::search::sum::Sum;
use bcheck_model::{Op, Term};
use std::rc::Rc;

/// The entries of a sequence, and its length.
type Sequence = (Rc<Set>, Sum);

impl Grounder<'_> {
    pub(super) fn sequence_operator(&mut self, op: Op, operands: &[Term], scope: &Scope) -> Ground<Form> {
        let one = Sum::constant(1);
        match op {
            Op::SequenceOf => {
                let items = self.expressions(operands, scope)?;
                self.literal_sequence(items)
            }
            Op::Concat | Op::Append | Op::Prepend => {
                let mut sides = Vec::new();
                for (operand, is_item) in operands.iter().zip([op == Op::Prepend, op == Op::Append]) {
                    let form = self.expression(operand, scope)?;
                    let form = if is_item { self.literal_sequence(vec![form])? } else { form };
                    sides.push(self.sequence(&form)?);
                }
                let mut entries = sides[0].0.entries.clone();
                entries.extend(self.renumbered(&sides[1].0, 1, &sides[0].1, None)?);
                self.sequence_of(entries, sides[0].1.plus(&sides[1].1).supported()?)
            }
            Op::Reverse | Op::First | Op::Last | Op::Front | Op::Tail | Op::Take | Op::Drop => {
                let form = self.expression(&operands[0], scope)?;
                let (items, length) = self.sequence(&form)?;
                let count = if operands.len() > 1 { self.integer(&operands[1], scope)? } else { one.clone() };
                if op != Op::Reverse {
                    let within = self.between(&Sum::default(), &count, &length)?;
                    self.needs(within)?;
                }
                let rest = length.minus(&count).supported()?;
                let (sign, offset, length) = match op {
                    Op::First => return self.apply(&items, &Form::int(one)),
                    Op::Last => return self.apply(&items, &Form::int(length)),
                    Op::Reverse => (-1, length.shifted(1).supported()?, length),
                    Op::Front => (1, Sum::default(), rest),
                    Op::Take => (1, Sum::default(), count),
                    _ => (1, count.times(-1).supported()?, rest),
                };
                let entries = self.renumbered(&items, sign, &offset, Some(&length))?;
                self.sequence_of(entries, length)
            }
            _ => Err(Stuck::Unsupported),
        }
    }

    fn literal_sequence(&mut self, items: Vec<Form>) -> Ground<Form> {
        let length = Sum::constant(items.len() as i64);
        let entry =
            |(index, item)| Entry { value: Form::pair(Form::int(Sum::constant(index)), item), present: Lit::TRUE };
        self.sequence_of((1..).zip(items).map(entry).collect(), length)
    }

    pub(super) fn sequence_of(&mut self, entries: Vec<Entry>, length: Sum) -> Ground<Form> {
        self.set_with(entries, |set| (set.functional, set.distinct, set.length) = (true, true, Some(length)))
    }

    /// The items at `sign * index + offset`, as far as that lies within a length.
    fn renumbered(&mut self, items: &Set, sign: i64, offset: &Sum, length: Option<&Sum>) -> Ground<Vec<Entry>> {
        let mut entries = Vec::new();
        for entry in &items.entries {
            let (index, item) = entry.value.sides().supported()?;
            let index = Sum::combine([(&self.number(&index)?, sign), (offset, 1)]).supported()?;
            let kept = length.map_or(Ok(Lit::TRUE), |length| self.between(&Sum::constant(1), &index, length))?;
            entries.push(Entry { value: Form::pair(Form::int(index), item), present: self.all([entry.present, kept]) });
        }
        Ok(entries)
    }

    /// The operand of an operator that is undefined unless it is a sequence.
    pub(super) fn sequence(&mut self, form: &Form) -> Ground<Sequence> {
        let set = self.entries(form)?;
        let (parts, length) = self.is_sequence(&set)?;
        parts.into_iter().try_for_each(|part| self.needs(part))?;
        Ok((self.distinct(set)?, length))
    }

    /// Literals that all hold just if the set is a sequence, and then its length.
    pub(super) fn is_sequence(&mut self, set: &Rc<Set>) -> Ground<(Vec<Lit>, Sum)> {
        let length = self.card(set.clone())?;
        if set.length.is_some() {
            return Ok((Vec::new(), length));
        }
        let mut parts = self.is_functional(set)?;
        parts.extend(self.for_each(set, |this, pair| {
            let index = this.number(&pair.sides().supported()?.0)?;
            this.between(&Sum::constant(1), &index, &length)
        })?);
        Ok((parts, length))
    }

    /// The length of a sequence expression from those of its operands, which are then known to be sequences. Only for a
    /// term that must be defined.
    pub(super) fn length_by_parts(&mut self, term: &Term, scope: &Scope) -> Ground<Sum> {
        let (operands, change) = match term.as_op() {
            Some((Op::Concat | Op::Reverse, operands)) => (operands, 0),
            Some((Op::Append, operands)) => (&operands[..1], 1),
            Some((Op::Prepend, operands)) => (&operands[1..], 1),
            Some((Op::Front | Op::Tail, operands)) => (operands, -1),
            _ => return self.size_of_term(Op::Card, term, scope),
        };
        let mut length = Sum::constant(change);
        for operand in operands {
            self.note_sequence(operand, scope)?;
            length = length.plus(&self.length_by_parts(operand, scope)?).supported()?;
        }
        Ok(length)
    }
}
