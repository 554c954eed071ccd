use super::chain::Site;
use super::{Binding, Chain, Compiler, Rescue};
use crate::code::{Code, DONE, Eval, GO_ON};
use crate::context::{Context, undefined};
use crate::pack::BitWriter;
use crate::shape::Shape;
use crate::state::{Field, Place, Segment, StateLayout};
use crate::word::Word;
use crate::{Action, Changed, Event, Gap, Stop, StopKind, Successor};
use bcheck_model::{Name, Operation, Span, Term};
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// A compiled operation, which adds its successors to the expansion.
pub struct Transition {
    action: Action,
    code: Code,
}

/// Packs the successor at the end of a path through an operation.
struct Outcome {
    action: Action,
    fields: Vec<(Code, Field, Changed)>,
    /// In the order of the segments, each with its position among them.
    segments: Vec<(Code, Segment, usize, Changed)>,
    label: Vec<(Code, Arc<Shape>)>,
    may_repeat: bool,
    trees: bool,
}

impl Compiler<'_> {
    pub fn transition(&mut self, action: Action, operation: &Operation, layout: &StateLayout) -> Transition {
        let code = self.scoped(|this| {
            if action == Action::Initialisation {
                this.model.clone().variables.iter().for_each(|variable| this.scope.unbind(variable));
            }
            let mut chain = Chain::new(Rescue::Step(Arc::new(Site {
                action,
                arguments: operation.parameters.is_empty().then(Vec::new),
            })));
            this.guarded(&mut chain, &operation.parameters, &operation.guard);
            let arguments = this.label(&mut chain, &operation.parameters);
            let (site, level) = (Arc::new(Site { action, arguments: Some(arguments.clone()) }), this.level);
            chain.rescue = Rescue::Step(site.clone());
            this.tree_node(&mut chain, Event::Instance(action));
            operation.outputs.iter().for_each(|output| this.scope.unbind(output));
            this.substitution(&mut chain, &operation.body, &site);
            operation.outputs.iter().for_each(|output| this.require_assigned(&mut chain, output, "output"));
            let label = [arguments, this.label(&mut chain, &operation.outputs)].concat();
            let (may_repeat, trees) = (this.level != level, this.cx.shared.options.trees);
            let mut outcome = Outcome { action, fields: Vec::new(), segments: Vec::new(), label, may_repeat, trees };
            this.patches(&mut chain, &mut outcome, operation, layout);
            let emit = Code::new(move |cx| outcome.emit(cx));
            match action {
                Action::Initialisation => batched(chain, emit),
                _ => chain.link(emit),
            }
        });
        Transition { action, code }
    }

    fn label(&mut self, chain: &mut Chain, names: &[Name]) -> Vec<(Code, Arc<Shape>)> {
        names.iter().map(|name| (self.stored(chain, &Term::name(name)), self.shape(name.ty()))).collect()
    }

    fn require_assigned(&mut self, chain: &mut Chain, name: &Name, role: &str) {
        let stop = undefined(name.span(), format!("the {role} `{}` gets no value on this path", name.text()));
        match self.scope.get(name) {
            None => chain.require(Code::fail(stop), true),
            Some(&Binding::Maybe { flag, .. }) => {
                chain.require(
                    Code::Slot(flag).then(move |_, flag| if flag == 0 { Err(stop.clone()) } else { Ok(1) }),
                    true,
                );
            }
            Some(_) => {}
        }
    }

    fn patches(&mut self, chain: &mut Chain, outcome: &mut Outcome, operation: &Operation, layout: &StateLayout) {
        let initialises = outcome.action == Action::Initialisation;
        let mut written: Vec<usize> = match initialises {
            true => (0..layout.variables.len()).collect(),
            false => operation.body.writes().iter().filter_map(|name| layout.positions.get(name).copied()).collect(),
        };
        written.sort_unstable();
        for position in written {
            let (name, variable) = (self.model.variables[position].clone(), &layout.variables[position]);
            self.require_assigned(chain, &name, "variable");
            let (value, width) = (self.stored(chain, &Term::name(&name)), variable.shape.width());
            if value.is_same_look_up(&Code::at(variable.slot, width)) {
                continue;
            }
            match &variable.place {
                Place::Segment(index) => {
                    outcome.segments.push((value, layout.segments[*index].clone(), *index, variable.changed))
                }
                Place::Fields(fields) => {
                    for (offset, field) in layout.fields[fields.clone()].iter().enumerate() {
                        let word = match value {
                            Code::Const(address) if width > 1 => Code::Slot(address as usize + offset),
                            _ => value.clone(),
                        };
                        outcome.fields.push((word, *field, variable.changed));
                    }
                }
            }
        }
    }
}

/// Links a chain so that it finds no more solutions than the batch allows.
pub(super) fn batched(chain: Chain, each: Code) -> Code {
    let all = chain.link(Code::new(move |cx| {
        if let Some(batch) = cx.shared.options.batch {
            cx.batch_solutions += 1;
            if cx.batch_solutions > batch.solutions {
                return Ok(DONE);
            }
            if cx.batch_solutions == 1 {
                cx.set_deadline(cx.deadline().min(cx.work.saturating_add(batch.work)));
            }
        }
        each.eval(cx)
    }));
    Code::new(move |cx| {
        let deadline = cx.deadline();
        cx.batch_solutions = 0;
        let answer = all.eval(cx);
        cx.set_deadline(deadline);
        match answer {
            Err(stop) if stop.kind() != StopKind::Spent || cx.work >= deadline => return Err(stop),
            Ok(GO_ON) => {}
            _ => cx.shared.batch_was_full.store(true, Ordering::Relaxed),
        }
        Ok(GO_ON)
    })
}

impl Transition {
    #[inline(always)]
    pub fn run(&self, cx: &mut Context) {
        let mark = cx.words.len();
        let answer = self.code.eval(cx);
        if answer.is_err() || cx.cut.is_some() {
            note_gaps(cx, answer, self.action);
        }
        if cx.distinct.len() > 0 {
            cx.distinct.clear();
        }
        cx.release(mark, 1);
    }
}

#[cold]
pub fn note_gaps(cx: &mut Context, answer: Eval, action: Action) {
    let stops = [answer.err().map(Stop::public), cx.cut.take()];
    cx.out.gaps.extend(stops.into_iter().flatten().map(|stop| Gap { stop, action: Some(action) }));
}

impl Outcome {
    #[inline(always)]
    fn emit(&self, cx: &mut Context) -> Eval {
        let mut bytes = std::mem::take(&mut cx.out.bytes);
        let start = bytes.len();
        let changed = cx.parent.changed | self.pack_target(cx, &mut bytes);
        let middle = bytes.len();
        if !self.label.is_empty() {
            let mut out = BitWriter::new(&mut bytes);
            self.label.iter().for_each(|(value, shape)| cx.pack(value.look_up(cx), shape, &mut out));
            out.finish();
        }
        let (mut position, mut is_new) = (cx.out.successors.len(), true);
        if self.may_repeat {
            let first = position - cx.distinct.len();
            (position, is_new) = cx.distinct.insert(&bytes[start..]);
            position += first;
        }
        if is_new {
            cx.out.successors.push(Successor { action: self.action, changed, start, middle, end: bytes.len() });
        } else {
            bytes.truncate(start);
        }
        cx.out.bytes = bytes;
        cx.outcomes += 1;
        if self.trees {
            cx.out.tree.push(Event::Outcome(position as u32));
        }
        cx.spend(1, Span::NONE).map(|()| GO_ON)
    }

    /// Copies the parent, but for the variables that have new values.
    #[inline(always)]
    fn pack_target(&self, cx: &Context, bytes: &mut Vec<u8>) -> Changed {
        let (parent, start) = (&cx.parent, bytes.len());
        let (mut copied, mut changed) = (0, 0);
        for (value, segment, index, bit) in &self.segments {
            let value: Word = value.look_up(cx);
            if segment.shape.width() == 1 && value == cx.words[segment.slot] {
                continue;
            }
            let old = parent.bounds[*index]..parent.bounds[*index + 1];
            parent.copy(copied..old.start, bytes);
            let new = bytes.len();
            segment.write(cx, value, bytes);
            if segment.shape.flat || bytes[new..] != parent.bytes[old.clone()] {
                changed |= bit;
            }
            copied = old.end;
        }
        let end = parent.bounds[parent.bounds.len() - 1];
        // The parent's padding comes along, so that each field can be patched as a whole word.
        parent.copy(copied..end + 8, bytes);
        for (value, field, bit) in &self.fields {
            let difference = value.look_up(cx) ^ cx.words[field.slot];
            if difference != 0 {
                field.flip(bytes, start + parent.header, difference);
                changed |= bit;
            }
        }
        bytes.truncate(bytes.len() - 8);
        changed
    }
}
