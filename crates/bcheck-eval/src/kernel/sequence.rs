use crate::context::Context;
use crate::word::{Run, Word};

impl Context {
    #[inline(always)]
    pub fn is_sequence(&self, run: Run, width: usize) -> bool {
        run.is_known_sequence() || self.words[run.addresses(width)].iter().step_by(width).zip(1..).all(|(&a, b)| a == b)
    }

    /// Copies rows to the top of the arena.
    #[inline(always)]
    pub fn push_rows(&mut self, run: Run, width: usize) {
        self.work += run.len() as u64 / 32;
        self.words.extend_from_within(run.addresses(width));
    }

    /// The rows from `start` to the top of the arena as a sequence. Those before `numbered` have their indices.
    #[inline(always)]
    pub fn numbered(&mut self, start: usize, numbered: usize, len: usize, width: usize) -> Run {
        for row in numbered..len {
            self.words[start + row * width] = row as Word + 1;
        }
        Run::sequence(start, len)
    }

    pub fn concatenated(&mut self, a: Run, b: Run, width: usize) -> Run {
        let start = self.words.len();
        self.push_rows(a, width);
        self.push_rows(b, width);
        self.numbered(start, a.len(), a.len() + b.len(), width)
    }

    #[inline]
    pub fn appended(&mut self, sequence: Run, item: Word, width: usize) -> Run {
        let start = self.words.len();
        self.push_rows(sequence, width);
        self.words.push(sequence.len() as Word + 1);
        self.push(item, width - 1);
        Run::sequence(start, sequence.len() + 1)
    }

    pub fn prepended(&mut self, item: Word, sequence: Run, width: usize) -> Run {
        let start = self.words.len();
        self.words.push(1);
        self.push(item, width - 1);
        self.push_rows(sequence, width);
        self.numbered(start, 1, sequence.len() + 1, width)
    }

    pub fn dropped(&mut self, sequence: Run, count: usize, width: usize) -> Run {
        let start = self.words.len();
        self.push_rows(sequence.slice(count..sequence.len(), width), width);
        self.numbered(start, 0, sequence.len() - count, width)
    }

    pub fn reversed(&mut self, sequence: Run, width: usize) -> Run {
        let start = self.words.len();
        self.work += sequence.len() as u64 / 8;
        for row in (0..sequence.len()).rev() {
            self.push_from(sequence.row(row, width), width);
        }
        self.numbered(start, 0, sequence.len(), width)
    }
}
