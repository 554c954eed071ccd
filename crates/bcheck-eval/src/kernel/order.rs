use crate::context::Context;
use crate::shape::{Column, Shape};
use crate::word::{Run, Word, is_small};
use std::cmp::Ordering;

impl Context {
    /// Orders two rows by value, as far as the shorter goes.
    #[inline(always)]
    pub fn compare(&self, columns: &[Column], a: &[Word], b: &[Word]) -> Ordering {
        for (index, (&x, &y)) in a.iter().zip(b).enumerate() {
            if x != y {
                let order = if is_small(x) { x.cmp(&y) } else { self.compare_large(&columns[index], x, y) };
                if order.is_ne() {
                    return order;
                }
            }
        }
        Ordering::Equal
    }

    #[inline(always)]
    pub fn compare_at(&self, columns: &[Column], a: usize, b: usize) -> Ordering {
        self.compare(columns, &self.words[a..][..columns.len()], &self.words[b..][..columns.len()])
    }

    #[inline(always)]
    pub fn compare_ints(&self, a: Word, b: Word) -> Ordering {
        if is_small(a) { a.cmp(&b) } else { self.compare_large(&Column::Int, a, b) }
    }

    #[inline(never)]
    fn compare_large(&self, column: &Column, a: Word, b: Word) -> Ordering {
        match column {
            Column::Bits(_) => a.cmp(&b),
            Column::Int if is_small(b) => a.cmp(&b),
            Column::Int | Column::Handle => self.behind_handle(a).cmp(self.behind_handle(b)),
            Column::Rows(element) => self.compare_runs(element, Run(a), Run(b)),
        }
    }

    fn compare_runs(&self, element: &Shape, a: Run, b: Run) -> Ordering {
        let width = element.width();
        a.len().cmp(&b.len()).then_with(|| {
            let mut rows =
                (0..a.len()).map(|row| self.compare_at(&element.columns, a.row(row, width), b.row(row, width)));
            rows.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        })
    }

    #[inline]
    pub fn equal_runs(&self, element: &Shape, a: Run, b: Run) -> bool {
        let width = element.width();
        a.len() == b.len()
            && if element.flat {
                self.words[a.addresses(width)].iter().eq(&self.words[b.addresses(width)])
            } else {
                self.compare_runs(element, a, b).is_eq()
            }
    }

    /// Moves the rows that lie on the pile from `base` on into the arena, sorted and without repeats.
    pub fn run_from_pile(&mut self, base: usize, element: &Shape) -> Run {
        let (width, columns, start) = (element.width(), &*element.columns, self.words.len());
        let mut pile = std::mem::take(&mut self.pile);
        let rows = &mut pile[base..];
        self.work += rows.len() as u64 / 8;
        if rows.chunks_exact(width).is_sorted_by(|a, b| self.compare(columns, a, b).is_lt()) {
            self.words.extend_from_slice(rows);
        } else {
            self.sort(rows, columns);
            for row in rows.chunks_exact(width) {
                let end = self.words.len();
                if end == start || self.compare(columns, row, &self.words[end - width..]).is_ne() {
                    self.words.extend(row.iter().copied());
                }
            }
        }
        pile.truncate(base);
        self.pile = pile;
        Run::new(start, (self.words.len() - start) / width)
    }

    fn sort(&self, rows: &mut [Word], columns: &[Column]) {
        match columns.len() {
            1 => self.sort_fixed::<1>(rows, columns),
            2 => self.sort_fixed::<2>(rows, columns),
            3 => self.sort_fixed::<3>(rows, columns),
            width => {
                let unsorted = rows.to_vec();
                let mut sorted: Vec<&[Word]> = unsorted.chunks_exact(width).collect();
                sorted.sort_unstable_by(|a, b| self.compare(columns, a, b));
                rows.chunks_exact_mut(width).zip(sorted).for_each(|(place, row)| place.copy_from_slice(row));
            }
        }
    }

    fn sort_fixed<const WIDTH: usize>(&self, rows: &mut [Word], columns: &[Column]) {
        rows.as_chunks_mut::<WIDTH>().0.sort_unstable_by(|a, b| self.compare(columns, a, b));
    }

    /// The first row that does not come before `key`, which may be just the start of a row.
    #[inline]
    pub fn lower_bound(&self, run: Run, element: &Shape, key: &[Word]) -> usize {
        let width = element.width();
        let rows = &self.words[run.addresses(width)];
        if let &[key] = key
            && is_small(key)
        {
            // Most functions have consecutive arguments, so the distance from the first one is a good guess.
            let guess = key.wrapping_sub(rows.first().copied().unwrap_or(key)) as usize;
            if guess < run.len() && rows[guess * width] == key && (guess == 0 || rows[(guess - 1) * width] != key) {
                return guess;
            }
            return partition_point(run.len(), |row| rows[row * width] < key);
        }
        partition_point(run.len(), |row| self.compare(&element.columns, &rows[row * width..], key).is_lt())
    }

    /// Whether the run has a row at this position, and it starts with `key`.
    #[inline(always)]
    pub fn row_starts_with(&self, run: Run, row: usize, element: &Shape, key: &[Word]) -> bool {
        row < run.len() && self.compare(&element.columns, key, &self.words[run.row(row, element.width())..]).is_eq()
    }
}

/// The first position below `len` that is not `before`, or `len`.
#[inline(always)]
pub fn partition_point(len: usize, before: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut high) = (0, len);
    while low < high {
        let middle = low + (high - low) / 2;
        if before(middle) { low = middle + 1 } else { high = middle }
    }
    low
}
