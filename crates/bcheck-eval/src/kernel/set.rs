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
        let (width, start) = (element.width(), self.words.len());
        let (mut left, mut right) = (a.addresses(width), b.addresses(width));
        self.work += (left.len() + right.len()) as u64 / 8;
        while !left.is_empty() && !right.is_empty() {
            let order = self.compare_at(&element.columns, left.start, right.start);
            match (order, merge) {
                (Ordering::Less, Merge::Union | Merge::Difference)
                | (Ordering::Equal, Merge::Union | Merge::Intersection) => {
                    self.push_from(left.start, width);
                }
                (Ordering::Greater, Merge::Union) => self.push_from(right.start, width),
                _ => {}
            }
            left.start += if order.is_le() { width } else { 0 };
            right.start += if order.is_ge() { width } else { 0 };
        }
        if merge != Merge::Intersection {
            self.words.extend_from_within(left);
        }
        if merge == Merge::Union {
            self.words.extend_from_within(right);
        }
        Run::new(start, (self.words.len() - start) / width)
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
