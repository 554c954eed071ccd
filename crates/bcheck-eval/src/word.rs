//! What one word can hold.
//!
//! A word in `-2**62 .. 2**62` is *small*: it stands for itself, and small words order as their values do. Handles and
//! runs lie outside that range, so a comparison looks at a type only when it meets one of those.

pub type Word = i64;

/// The least word that is not small.
pub const LARGE: Word = 1 << 62;

#[inline(always)]
pub fn is_small(word: Word) -> bool {
    word.wrapping_add(LARGE) >= 0
}

#[inline(always)]
pub fn both_small(a: Word, b: Word) -> bool {
    (a.wrapping_add(LARGE) | b.wrapping_add(LARGE)) >= 0
}

/// The word with its lowest `count` bits set.
#[inline(always)]
pub fn low_bits(count: usize) -> Word {
    if count >= 64 { -1 } else { ((1u64 << count) - 1) as Word }
}

/// The positions of the set bits, ascending.
#[inline(always)]
pub fn bits(word: Word) -> impl Iterator<Item = usize> {
    let mut rest = word as u64;
    std::iter::from_fn(move || {
        (rest != 0).then(|| {
            let position = rest.trailing_zeros() as usize;
            rest &= rest - 1;
            position
        })
    })
}

/// A set as ascending rows of one width, somewhere in a worker's memory.
#[derive(Clone, Copy, Debug)]
pub struct Run(pub Word);

impl Run {
    /// Starts and lengths have 30 bits each.
    pub const MOST_WORDS: usize = (1 << 30) - 1;
    pub const EMPTY: Run = Run(LARGE | Self::SEQUENCE);
    const SEQUENCE: Word = 1 << 60;

    #[inline(always)]
    pub fn new(start: usize, len: usize) -> Run {
        Run(LARGE | (start as Word) << 30 | len as Word)
    }

    /// A run whose rows are known to start with 1, 2, 3 and so on.
    #[inline(always)]
    pub fn sequence(start: usize, len: usize) -> Run {
        Run(Run::new(start, len).0 | Self::SEQUENCE)
    }

    #[inline(always)]
    pub fn start(self) -> usize {
        (self.0 >> 30) as usize & Self::MOST_WORDS
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0 as usize & Self::MOST_WORDS
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// If this is false, the run may still be a sequence.
    #[inline(always)]
    pub fn is_known_sequence(self) -> bool {
        self.0 & Self::SEQUENCE != 0
    }

    /// The address of a row.
    #[inline(always)]
    pub fn row(self, index: usize, width: usize) -> usize {
        self.start() + index * width
    }

    #[inline(always)]
    pub fn addresses(self, width: usize) -> std::ops::Range<usize> {
        self.start()..self.row(self.len(), width)
    }

    /// Some of the rows, without a copy.
    #[inline(always)]
    pub fn slice(self, rows: std::ops::Range<usize>, width: usize) -> Run {
        Run::new(self.row(rows.start, width), rows.len())
    }
}
