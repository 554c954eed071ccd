use crate::code::{DONE, Eval, GO_ON};
use crate::context::Context;
use crate::shape::Shape;
use crate::word::{Run, Word};
use bcheck_model::Span;
use smallvec::{SmallVec, smallvec};

type Choices = SmallVec<[usize; 32]>;

/// The sets made of all of `fixed` and some of `optional`, smallest first.
pub struct Subsets<'a> {
    pub fixed: Run,
    pub optional: Run,
    /// How many of the optional elements to take.
    pub counts: std::ops::RangeInclusive<usize>,
    pub shape: &'a Shape,
}

impl Subsets<'_> {
    /// `visit` gets the arena's mark from before each set was made, and the set.
    pub fn each(&self, cx: &mut Context, visit: &mut dyn FnMut(&mut Context, usize, Word) -> Eval) -> Eval {
        let (available, width) = (self.optional.len(), self.shape.element().width());
        for count in *self.counts.start()..=available.min(*self.counts.end()) {
            let mut chosen: Choices = (0..count).collect();
            loop {
                let (base, mark) = (cx.pile.len(), cx.words.len());
                cx.pile_up_from(self.fixed.start(), self.fixed.len() * width);
                chosen.iter().for_each(|&row| cx.pile_up_from(self.optional.row(row, width), width));
                let set = cx.set_from_pile(base, self.shape);
                if visit(cx, mark, set)? == DONE {
                    return Ok(DONE);
                }
                let Some(moving) = (0..count).rfind(|&place| chosen[place] < available - count + place) else { break };
                let first = chosen[moving] + 1;
                chosen[moving..].iter_mut().zip(first..).for_each(|(row, next)| *row = next);
            }
        }
        Ok(GO_ON)
    }
}

/// The functions from one set to another, made point by point.
pub struct Functions<'a> {
    pub domain: Run,
    pub range: Run,
    pub total: bool,
    pub injective: bool,
    pub surjective: bool,
    pub shape: &'a Shape,
    pub span: Span,
}

impl Functions<'_> {
    /// `visit` gets the arena's mark from before each function was made, and the function.
    pub fn each(&self, cx: &mut Context, visit: &mut dyn FnMut(&mut Context, usize, Word) -> Eval) -> Eval {
        let (points, values) = (self.domain.len(), self.range.len());
        if (self.total && self.injective && points > values) || (self.surjective && values > points) {
            return Ok(GO_ON);
        }
        // Choice 0 leaves a point out, and choice n gives it the n-th value.
        let first_choice = usize::from(self.total);
        let (mut chosen, mut uses): (Choices, Choices) = (Choices::new(), smallvec![0; values + 1]);
        let (mut uncovered, mut choice) = (values, first_choice);
        loop {
            if chosen.len() == points {
                let mark = cx.words.len();
                let function = self.build(cx, &chosen);
                if visit(cx, mark, function)? == DONE {
                    return Ok(DONE);
                }
            } else {
                cx.spend(1, self.span)?;
                let must_cover = self.surjective && uncovered == points - chosen.len();
                let fits = |&choice: &usize| match choice {
                    0 => !must_cover,
                    _ => uses[choice] == 0 || !(must_cover || self.injective),
                };
                if let Some(taken) = (choice..=values).find(fits) {
                    uncovered -= usize::from(taken > 0 && uses[taken] == 0);
                    uses[taken] += 1;
                    chosen.push(taken);
                    choice = first_choice;
                    continue;
                }
            }
            let Some(undone) = chosen.pop() else { return Ok(GO_ON) };
            uses[undone] -= 1;
            uncovered += usize::from(undone > 0 && uses[undone] == 0);
            choice = undone + 1;
        }
    }

    fn build(&self, cx: &mut Context, chosen: &[usize]) -> Word {
        let sides = self.shape.element().parts();
        let (left, start) = (sides[0].width(), cx.words.len());
        let function = cx.written(
            left + sides[1].width(),
            #[inline(always)]
            |cx, width, out| {
                let left = if width == 2 { 1 } else { left };
                let (points, right) = (cx.words[self.domain.addresses(left)].chunks_exact(left), width - left);
                for (point, &choice) in points.zip(chosen).filter(|(_, choice)| **choice > 0) {
                    out.extend_from_slice(point);
                    out.extend_from_slice(&cx.words[self.range.row(choice - 1, right)..][..right]);
                }
            },
        );
        if !self.shape.is_dense() {
            return function.0;
        }
        let base = cx.pile.len();
        cx.pile.extend(cx.words.drain(start..));
        cx.set_from_pile(base, self.shape)
    }
}
