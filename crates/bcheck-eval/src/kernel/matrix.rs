use crate::context::Context;
use crate::word::{Word, bits, low_bits};

/// Beyond this, most relations are too sparse for a matrix to pay.
const MOST_WORDS: usize = 16;

pub type Cells = [Word; MOST_WORDS];

/// The layout of a relation as bits. A row takes a power of two of them, so that none straddles two words.
#[derive(Clone, Copy, Debug)]
pub struct Matrix {
    rows: usize,
    /// A row takes `1 << shift` bits.
    shift: usize,
    pub width: usize,
    row_mask: Word,
    /// The lowest bit of each row of a word.
    row_starts: Word,
}

impl Matrix {
    pub fn new(rows: usize, columns: usize) -> Option<Matrix> {
        let stride = columns.next_power_of_two();
        let width = (rows * stride).div_ceil(64).max(1);
        (rows <= 64 && columns <= 64 && width <= MOST_WORDS).then(|| Matrix {
            rows,
            shift: stride.trailing_zeros() as usize,
            width,
            row_mask: low_bits(stride),
            row_starts: (u64::MAX / low_bits(stride) as u64) as Word,
        })
    }

    pub fn bits_per_word(&self) -> impl Iterator<Item = u8> {
        let total = self.rows << self.shift;
        (0..self.width).map(move |word| (total - 64 * word).min(64) as u8)
    }

    #[inline(always)]
    pub fn empty(&self) -> Cells {
        [0; MOST_WORDS]
    }

    #[inline(always)]
    pub fn copied(&self, cx: &Context, relation: Word) -> Cells {
        let mut cells = self.empty();
        cells.iter_mut().zip(cx.view(&relation, self.width)).for_each(|(cell, word)| *cell = *word);
        cells
    }

    /// The relation as code passes it.
    #[inline(always)]
    pub fn result(&self, cx: &mut Context, cells: &Cells) -> Word {
        if self.width == 1 {
            return cells[0];
        }
        let address = cx.words.len();
        cx.words.extend(cells[..self.width].iter().copied());
        address as Word
    }

    #[inline(always)]
    pub fn row(&self, cells: &[Word], row: usize) -> Word {
        let bit = row << self.shift;
        (cells[bit / 64] as u64 >> (bit % 64)) as Word & self.row_mask
    }

    #[inline(always)]
    pub fn add_to_row(&self, cells: &mut Cells, row: usize, set: Word) {
        let bit = row << self.shift;
        cells[bit / 64] |= set << (bit % 64);
    }

    /// A copy of the relation in which one row is another set.
    #[inline(always)]
    pub fn with_row(&self, cx: &mut Context, relation: Word, row: usize, set: Word) -> Word {
        let bit = row << self.shift;
        let changed = |word: Word| word & !(self.row_mask << (bit % 64)) | set << (bit % 64);
        if self.width == 1 {
            return changed(relation);
        }
        let address = cx.words.len();
        cx.push_from(relation as usize, self.width);
        cx.words[address + bit / 64] = changed(cx.words[address + bit / 64]);
        address as Word
    }

    /// The pair that a bit of a word stands for.
    #[inline(always)]
    pub fn pair(&self, word: usize, bit: usize) -> [Word; 2] {
        let position = 64 * word + bit;
        [(position >> self.shift) as Word, (position & ((1 << self.shift) - 1)) as Word]
    }

    #[inline(always)]
    pub fn pairs<'a>(&'a self, cells: &'a [Word]) -> impl Iterator<Item = [Word; 2]> + 'a {
        cells[..self.width]
            .iter()
            .enumerate()
            .flat_map(|(word, &cell)| bits(cell).map(move |bit| (word, bit)))
            .map(|(word, bit)| self.pair(word, bit))
    }

    /// The top bit of each row of the word that is not empty.
    #[inline(always)]
    fn occupied(&self, word: Word) -> Word {
        let tops = self.row_starts << ((1 << self.shift) - 1);
        ((word & !tops).wrapping_add(!tops) | word) & tops
    }

    /// The left sides of the pairs whose right side is in the set.
    #[inline(always)]
    pub fn preimage(&self, cells: &[Word], set: Word) -> Word {
        let wanted = self.in_every_row(set);
        let mut found = 0;
        for (word, &cell) in cells.iter().enumerate() {
            for bit in bits(self.occupied(cell & wanted)) {
                found |= 1 << ((64 * word + bit) >> self.shift);
            }
        }
        found
    }

    #[inline(always)]
    pub fn domain(&self, cells: &[Word]) -> Word {
        self.preimage(cells, self.row_mask)
    }

    #[inline(always)]
    pub fn range(&self, cells: &[Word]) -> Word {
        let all = cells.iter().fold(0, |all, cell| all | *cell as u64);
        (self.shift..6).fold(all, |all, level| all | all >> (1 << level)) as Word & self.row_mask
    }

    #[inline(always)]
    pub fn image(&self, cells: &[Word], set: Word) -> Word {
        bits(set).fold(0, |image, row| image | self.row(cells, row))
    }

    /// A word that has the set in each of its rows.
    #[inline(always)]
    pub fn in_every_row(&self, set: Word) -> Word {
        set.wrapping_mul(self.row_starts)
    }

    #[inline(always)]
    pub fn product(&self, left: Word, right: Word) -> Cells {
        let mut cells = self.empty();
        bits(left).for_each(|row| self.add_to_row(&mut cells, row, right));
        cells
    }

    /// All the bits of these rows.
    #[inline(always)]
    pub fn whole_rows(&self, rows: Word) -> Cells {
        self.product(rows, self.row_mask)
    }

    /// Taking its lowest bit from a row of a function leaves nothing.
    #[inline(always)]
    pub fn is_function(&self, cells: &[Word]) -> bool {
        cells.iter().all(|&cell| {
            let starts = (self.occupied(cell) as u64 >> ((1 << self.shift) - 1)) as Word;
            cell & cell.wrapping_sub(starts) == 0
        })
    }
}
