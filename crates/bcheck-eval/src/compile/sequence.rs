use super::Compiler;
use crate::Stop;
use crate::code::Code;
use crate::context::{Context, undefined};
use crate::shape::Shape;
use crate::word::{Run, Word};
use bcheck_model::{Op, Span, Term};
use std::sync::Arc;

/// What an operator needs to check that its operand is a sequence.
#[derive(Clone)]
struct Expected {
    shape: Arc<Shape>,
    /// Of a row: the index and the item.
    width: usize,
    span: Span,
}

impl Expected {
    #[inline(always)]
    fn sequence(&self, cx: &Context, value: Word) -> Result<Run, Stop> {
        if cx.is_sequence(Run(value), self.width) { Ok(Run(value)) } else { Err(self.not_a_sequence(cx, value)) }
    }

    #[cold]
    fn not_a_sequence(&self, cx: &Context, value: Word) -> Stop {
        undefined(self.span, format!("{} is not a sequence", cx.show(value, &self.shape)))
    }

    #[inline(always)]
    fn not_empty(&self, cx: &Context, value: Word) -> Result<Run, Stop> {
        let run = self.sequence(cx, value)?;
        if run.is_empty() { Err(undefined(self.span, "the sequence is empty")) } else { Ok(run) }
    }

    #[inline(always)]
    fn cut(&self, cx: &Context, value: Word, count: Word) -> Result<(Run, usize), Stop> {
        let run = self.sequence(cx, value)?;
        if count as usize > run.len() {
            let message = format!("{} is not between 0 and the size of the sequence, {}", cx.to_big(count), run.len());
            return Err(undefined(self.span, message));
        }
        Ok((run, count as usize))
    }
}

impl Compiler<'_> {
    pub(super) fn sequence_operator(&mut self, term: &Term, op: Op, operands: &[Term]) -> Code {
        let codes: Vec<Code> = operands.iter().map(|operand| self.value(operand)).collect();
        if op == Op::SequenceOf {
            return listing(codes, self.width(term.ty().element()));
        }
        let expected = self.expected(operands[usize::from(op == Op::Prepend)].ty(), term.span());
        let (width, first, last) = (expected.width, codes[0].clone(), codes[codes.len() - 1].clone());
        match op {
            Op::Size => first.then(move |cx, s| Ok(expected.sequence(cx, s)?.len() as Word)),
            Op::Reverse => first.then(move |cx, s| Ok(cx.reversed(expected.sequence(cx, s)?, width).0)),
            Op::First => first.then(move |cx, s| Ok(cx.load(expected.not_empty(cx, s)?.start() + 1, width - 1))),
            Op::Last => first.then(move |cx, s| {
                let run = expected.not_empty(cx, s)?;
                Ok(cx.load(run.row(run.len() - 1, width) + 1, width - 1))
            }),
            Op::Front => {
                first.then(move |cx, s| expected.not_empty(cx, s).map(|s| Run::sequence(s.start(), s.len() - 1).0))
            }
            Op::Tail => first.then(move |cx, s| Ok(cx.dropped(expected.not_empty(cx, s)?, 1, width).0)),
            Op::Take => {
                first.with(last, move |cx, s, n| expected.cut(cx, s, n).map(|(s, n)| Run::sequence(s.start(), n).0))
            }
            Op::Drop => {
                first.with(last, move |cx, s, n| expected.cut(cx, s, n).map(|(s, n)| cx.dropped(s, n, width).0))
            }
            Op::Append => {
                first.with(last, move |cx, s, item| Ok(cx.appended(expected.sequence(cx, s)?, item, width).0))
            }
            Op::Prepend => {
                first.with(last, move |cx, item, s| Ok(cx.prepended(item, expected.sequence(cx, s)?, width).0))
            }
            Op::Concat => first.with(last, move |cx, a, b| {
                let (a, b) = (expected.sequence(cx, a)?, expected.sequence(cx, b)?);
                cx.reserve((a.len() + b.len()) * width, expected.span)?;
                Ok(cx.concatenated(a, b, width).0)
            }),
            _ => {
                let inner = self.expected(term.ty(), term.span());
                first.then(move |cx, parts| {
                    let (parts, start, mut len) = (expected.sequence(cx, parts)?, cx.words.len(), 0);
                    for row in 0..parts.len() {
                        let part = inner.sequence(cx, cx.words[parts.row(row, width) + 1])?;
                        cx.reserve(part.len() * inner.width, inner.span)?;
                        cx.push_rows(part, inner.width);
                        len += part.len();
                    }
                    Ok(cx.numbered(start, 0, len, inner.width).0)
                })
            }
        }
    }

    fn expected(&mut self, ty: &bcheck_model::Type, span: Span) -> Expected {
        Expected { shape: self.shape(ty), width: self.width(ty.element()), span }
    }
}

fn listing(items: Vec<Code>, width: usize) -> Code {
    Code::new(move |cx| {
        let base = cx.pile.len();
        for (item, index) in items.iter().zip(1..) {
            let value = item.eval(cx).inspect_err(|_| cx.pile.truncate(base))?;
            cx.pile.push(index);
            cx.pile_up(value, width - 1);
        }
        let start = cx.words.len();
        cx.words.extend(cx.pile.drain(base..));
        Ok(Run::sequence(start, items.len()).0)
    })
}
