use crate::context::Context;
use crate::shape::{Form, Shape};
use crate::word::{Run, Word, bits};
use std::cmp::Ordering;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Merge {
    Union,
    Intersection,
    Difference,
}

impl Context {
    /// Makes a set of the elements that lie on the pile from `base` on.
    #[inline]
    pub fn set_from_pile(&mut self, base: usize, shape: &Shape) -> Word {
        match &shape.form {
            Form::Bits(_) => self.pile.drain(base..).fold(0, |set, element| set | 1 << element),
            Form::Matrix(matrix, _) => {
                let mut cells = matrix.empty();
                for &[left, right] in self.pile[base..].as_chunks::<2>().0 {
                    matrix.add_to_row(&mut cells, left as usize, 1 << right);
                }
                self.pile.truncate(base);
                matrix.result(self, &cells)
            }
            _ => self.run_from_pile(base, shape.element()).0,
        }
    }

    /// Makes a run of the rows that `write` lists, ascending.
    ///
    /// `write` also gets the width back. It is compiled apart for the narrow ones, which spares it a loop for each row.
    #[inline(always)]
    pub fn written(&mut self, width: usize, write: impl Fn(&Context, usize, &mut Vec<Word>)) -> Run {
        let (mut rows, start) = (std::mem::take(&mut self.pile), self.words.len());
        let base = rows.len();
        match width {
            1 => write(self, 1, &mut rows),
            2 => write(self, 2, &mut rows),
            _ => write(self, width, &mut rows),
        }
        let words = rows.len() - base;
        self.words.extend_from_slice(&rows[base..]);
        self.work += words as u64 / 8;
        rows.truncate(base);
        self.pile = rows;
        Run::new(start, if width <= 2 { words >> (width - 1) } else { words / width })
    }

    /// The elements of a set in any layout, as a run.
    pub fn listed(&mut self, set: Word, shape: &Shape) -> Run {
        let start = self.words.len();
        match &shape.form {
            Form::Bits(_) => self.words.extend(bits(set).map(|bit| bit as Word)),
            Form::Matrix(matrix, _) => {
                let cells = matrix.copied(self, set);
                self.words.extend(matrix.pairs(&cells).flatten());
            }
            _ => return Run(set),
        }
        Run::new(start, (self.words.len() - start) / shape.element().width())
    }

    #[inline]
    pub fn card(&self, set: Word, shape: &Shape) -> usize {
        if shape.is_dense() {
            self.view(&set, shape.width()).iter().map(|word| word.count_ones() as usize).sum()
        } else {
            Run(set).len()
        }
    }

    #[inline]
    pub fn run_contains(&self, run: Run, element: &Shape, value: Word) -> bool {
        let key = self.view(&value, element.width());
        self.row_starts_with(run, self.lower_bound(run, element, key), element, key)
    }

    pub fn run_includes(&self, outer: Run, inner: Run, element: &Shape) -> bool {
        let width = element.width();
        if inner.len() > outer.len() {
            return false;
        }
        if inner.len() * 8 < outer.len() {
            return (0..inner.len())
                .all(|row| self.run_contains(outer, element, self.load(inner.row(row, width), width)));
        }
        let mut rest = self.words[outer.addresses(width)].chunks_exact(width);
        self.words[inner.addresses(width)].chunks_exact(width).all(|row| {
            let mut orders = rest.by_ref().map(|other| self.compare(&element.columns, other, row));
            orders.find(|order| order.is_ge()) == Some(Ordering::Equal)
        })
    }

    pub fn merge(&mut self, merge: Merge, a: Run, b: Run, element: &Shape) -> Run {
        match (merge, a.len(), b.len()) {
            (Merge::Union, 0, _) | (Merge::Intersection, _, 0) => return b,
            (_, 0, _) | (_, _, 0) => return a,
            (Merge::Union | Merge::Difference, _, 1) => return self.merge_one(merge, a, b, element),
            (Merge::Union, 1, _) => return self.merge_one(merge, b, a, element),
            _ => {}
        }
        self.written(
            element.width(),
            #[inline(always)]
            |cx, width, out| {
                let (mut left, mut right) = (&cx.words[a.addresses(width)], &cx.words[b.addresses(width)]);
                while let (Some(first), Some(second)) = (left.get(..width), right.get(..width)) {
                    let order = cx.compare(&element.columns, first, second);
                    match (order, merge) {
                        (Ordering::Less, Merge::Union | Merge::Difference)
                        | (Ordering::Equal, Merge::Union | Merge::Intersection) => out.extend_from_slice(first),
                        (Ordering::Greater, Merge::Union) => out.extend_from_slice(second),
                        _ => {}
                    }
                    left = if order.is_le() { &left[width..] } else { left };
                    right = if order.is_ge() { &right[width..] } else { right };
                }
                if merge != Merge::Intersection {
                    out.extend_from_slice(left);
                }
                if merge == Merge::Union {
                    out.extend_from_slice(right);
                }
            },
        )
    }

    fn merge_one(&mut self, merge: Merge, set: Run, one: Run, element: &Shape) -> Run {
        let width = element.width();
        let key = &self.words[one.addresses(width)];
        let row = self.lower_bound(set, element, key);
        match (merge, self.row_starts_with(set, row, element, key)) {
            (Merge::Union, false) => self.splice(set, row..row, one, width),
            (Merge::Difference, true) => self.splice(set, row..row + 1, Run::EMPTY, width),
            _ => set,
        }
    }

    /// A copy of a run with some of its rows replaced.
    #[inline]
    pub fn splice(&mut self, run: Run, rows: std::ops::Range<usize>, new: Run, width: usize) -> Run {
        let start = self.words.len();
        self.work += run.len() as u64 / 32;
        self.words.extend_from_within(run.start()..run.row(rows.start, width));
        self.push_from(new.start(), new.len() * width);
        self.words.extend_from_within(run.row(rows.end, width)..run.row(run.len(), width));
        Run::new(start, run.len() - rows.len() + new.len())
    }
}
