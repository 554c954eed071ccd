//! The packed form of a state: its valuation, a header of bit fields, and a segment for each other variable.
use crate::context::Context;
use crate::pack::{BitReader, BitWriter, eight_bytes, unzigzag, zigzag};
use crate::shape::{Column, Form, Shape};
use crate::word::{Word, low_bits};
use crate::{Changed, Phase};
use bcheck_model::Name;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;

/// A value that packs to more bytes than this is stored once, and states hold its number.
const LARGE_BYTES: usize = 64;
const LARGE_MARK: u8 = 1;
/// Short parts of the parent are copied as one block of this size, which needs no call of `memcpy`.
const BLOCK: usize = 32;
const PADDING: usize = BLOCK + 8;

/// The bit of a [`Changed`] that no variable has: it is set only where nothing is known to hold.
pub const UNCHECKED: Changed = 1 << 63;

#[derive(Default)]
pub struct StateLayout {
    /// In the order of the model's variables.
    pub variables: Vec<Variable>,
    pub positions: FxHashMap<Name, usize>,
    pub fields: Vec<Field>,
    pub segments: Vec<Segment>,
    /// How many bits of each word of the header are taken.
    header_bits: Vec<usize>,
    header_bytes: usize,
}

pub struct Variable {
    pub slot: usize,
    pub shape: Arc<Shape>,
    pub place: Place,
    pub changed: Changed,
}

pub enum Place {
    /// One field for each word.
    Fields(Range<usize>),
    Segment(usize),
}

/// A word of a variable, within the eight bytes of the header from `byte` on.
#[derive(Clone, Copy)]
pub struct Field {
    pub slot: usize,
    pub byte: usize,
    pub shift: u32,
    pub mask: u64,
}

#[derive(Clone)]
pub struct Segment {
    pub slot: usize,
    pub shape: Arc<Shape>,
}

/// The state that is being expanded, which its successors are patched copies of.
#[derive(Clone, Default)]
pub struct Parent {
    /// The state, and its padding.
    pub bytes: Vec<u8>,
    pub valuation: usize,
    pub header: usize,
    pub end: usize,
    /// Where each segment starts, and where the last one ends.
    pub bounds: Vec<usize>,
    /// What its successors count as changed, whatever the step did.
    pub changed: Changed,
}

impl Parent {
    #[inline(always)]
    pub fn copy(&self, part: Range<usize>, to: &mut Vec<u8>) {
        if part.len() > BLOCK {
            return to.extend_from_slice(&self.bytes[part]);
        }
        let end = to.len() + part.len();
        to.extend_from_slice(&self.bytes[part.start..][..BLOCK]);
        to.truncate(end);
    }
}

/// The large values that a worker has unpacked, by segment and number. They lie in the arena below `top`.
#[derive(Default)]
pub struct Unpacked {
    pub values: FxHashMap<(usize, u32), Word>,
    pub top: usize,
}

impl StateLayout {
    pub fn add(&mut self, name: &Name, slot: usize, shape: Arc<Shape>) {
        self.positions.insert(name.clone(), self.variables.len());
        let widths =
            shape.columns.iter().map(|column| if let Column::Bits(bits) = column { Some(*bits) } else { None });
        let place = match widths.collect::<Option<Vec<u8>>>() {
            Some(widths) => {
                let first = self.fields.len();
                widths.into_iter().zip(slot..).for_each(|(bits, slot)| self.add_field(slot, bits.into()));
                Place::Fields(first..self.fields.len())
            }
            None => {
                self.segments.push(Segment { slot, shape: shape.clone() });
                Place::Segment(self.segments.len() - 1)
            }
        };
        self.variables.push(Variable { slot, shape, place, changed: 1 << (self.variables.len() % 63) });
    }

    fn add_field(&mut self, slot: usize, bits: usize) {
        let word = self.header_bits.iter().position(|used| *used < 64 && used + bits <= 64).unwrap_or_else(|| {
            self.header_bits.push(0);
            self.header_bits.len() - 1
        });
        self.fields.push(Field {
            slot,
            byte: 8 * word,
            shift: self.header_bits[word] as u32,
            mask: low_bits(bits) as u64,
        });
        self.header_bits[word] += bits;
        self.header_bytes = self.header_bytes.max(8 * word + self.header_bits[word].div_ceil(8));
    }

    /// Gives the variables their values in a running state, whose header starts at `header`.
    #[inline]
    pub fn load(&self, cx: &mut Context, state: &[u8], header: usize, unpacked: &mut Unpacked) {
        let mut bytes = std::mem::take(&mut cx.parent.bytes);
        bytes.clear();
        bytes.extend_from_slice(state);
        bytes.extend_from_slice(&[0; PADDING]);
        for field in &self.fields {
            cx.words[field.slot] = (eight_bytes(&bytes, header + field.byte) >> field.shift & field.mask) as Word;
        }
        let mut start = header + self.header_bytes;
        cx.parent.bounds.clear();
        for (index, segment) in self.segments.iter().enumerate() {
            cx.parent.bounds.push(start);
            start = segment.load(cx, &bytes, start, index, unpacked);
        }
        cx.parent.bounds.push(start);
        (cx.parent.header, cx.parent.end) = (header, start);
        cx.parent.bytes = bytes;
    }

    /// Packs a whole state from the slots of its variables.
    pub fn pack(&self, cx: &Context, valuation: usize, phase: Phase, bytes: &mut Vec<u8>) {
        write_tag(bytes, valuation, phase);
        if phase == Phase::Running {
            let header = bytes.len();
            bytes.resize(header + self.header_bytes + 8, 0);
            self.fields
                .iter()
                .for_each(|field| flip(bytes, header + field.byte, (cx.words[field.slot] as u64) << field.shift));
            bytes.truncate(header + self.header_bytes);
            self.segments.iter().for_each(|part| part.write(cx, cx.load(part.slot, part.shape.width()), bytes));
        }
    }

    /// Makes the parent a running state with nothing in it, for INITIALISATION to patch.
    pub fn load_blank(&self, cx: &mut Context, valuation: usize) {
        let parent = &mut cx.parent;
        parent.bytes.clear();
        write_tag(&mut parent.bytes, valuation, Phase::Running);
        parent.header = parent.bytes.len();
        let end = parent.header + self.header_bytes;
        parent.bytes.resize(end + PADDING, 0);
        parent.end = end;
        parent.bounds.clear();
        parent.bounds.resize(self.segments.len() + 1, end);
        // No segment's word is `Word::MIN`, so none is taken for unchanged.
        self.segments.iter().for_each(|segment| cx.words[segment.slot] = Word::MIN);
        self.fields.iter().for_each(|field| cx.words[field.slot] = 0);
    }
}

/// Flips some bits of the word that starts at a byte.
#[inline(always)]
pub fn flip(bytes: &mut [u8], at: usize, bits: u64) {
    let place: &mut [u8; 8] = bytes[at..].first_chunk_mut().expect("padding follows");
    *place = (u64::from_le_bytes(*place) ^ bits).to_le_bytes();
}

impl Segment {
    /// Returns where the next segment starts.
    #[inline(always)]
    fn load(&self, cx: &mut Context, bytes: &[u8], start: usize, index: usize, unpacked: &mut Unpacked) -> usize {
        let mut input = BitReader::new(bytes, start);
        if let Form::Int = self.shape.form {
            if bytes[start] < 0x80 {
                cx.words[self.slot] = unzigzag(bytes[start].into());
                return start + 1;
            }
            cx.words[self.slot] = unzigzag(input.take_natural());
        } else if input.take(1) == 0 {
            cx.unpack(self.slot, &self.shape.columns, &mut input);
        } else {
            self.load_large(cx, index, eight_bytes(bytes, start + 1) as u32, unpacked);
            return start + 1 + size_of::<u32>();
        }
        input.next_byte()
    }

    fn load_large(&self, cx: &mut Context, index: usize, number: u32, unpacked: &mut Unpacked) {
        let value = *unpacked.values.entry((index, number)).or_insert_with(|| {
            let shared = cx.shared.clone();
            let mut input = BitReader::new(shared.large_values.get(number as usize), 0);
            input.take(1);
            let value = cx.unpack_new(&self.shape, &mut input);
            unpacked.top = cx.words.len();
            value
        });
        cx.store(self.slot, self.shape.width(), value);
    }

    /// Where the segment that starts here ends.
    pub fn end(&self, cx: &mut Context, bytes: &[u8], start: usize) -> usize {
        let (mut input, mark) = (BitReader::new(bytes, start), cx.words.len());
        if !matches!(self.shape.form, Form::Int) && input.take(1) == 1 {
            return start + 1 + size_of::<u32>();
        }
        cx.unpack_new(&self.shape, &mut input);
        cx.words.truncate(mark);
        input.next_byte()
    }

    /// Writes a value to the expansion, and says whether it may differ from what the parent has at `old`.
    #[inline(always)]
    pub fn append(&self, cx: &mut Context, value: Word, old: Range<usize>) -> bool {
        if let Form::Int = self.shape.form {
            let mut out = BitWriter::new(&mut cx.out.bytes);
            out.put_natural(zigzag(value));
            out.finish();
            return true;
        }
        let mut bytes = std::mem::take(&mut cx.out.bytes);
        let start = bytes.len();
        self.write(cx, value, &mut bytes);
        let differs = bytes.len() - start != old.len() || bytes[start..] != cx.parent.bytes[old];
        cx.out.bytes = bytes;
        differs
    }

    fn write(&self, cx: &Context, value: Word, bytes: &mut Vec<u8>) {
        let start = bytes.len();
        let mut out = BitWriter::new(bytes);
        if let Form::Int = self.shape.form {
            out.put_natural(zigzag(value));
            return out.finish();
        }
        out.put(0, 1);
        cx.pack(value, &self.shape, &mut out);
        out.finish();
        if bytes.len() - start > LARGE_BYTES {
            let number = cx.shared.large_values.number(&bytes[start..], || bytes[start..].into());
            bytes.truncate(start);
            bytes.push(LARGE_MARK);
            bytes.extend_from_slice(&u32::try_from(number).expect("memory ends before numbers do").to_le_bytes());
        }
    }
}

pub fn write_tag(bytes: &mut Vec<u8>, valuation: usize, phase: Phase) {
    let mut out = BitWriter::new(bytes);
    out.put_natural((valuation as u64) << 1 | u64::from(phase == Phase::Running));
    out.finish();
}

#[inline(always)]
pub fn phase(state: &[u8]) -> Phase {
    match state.first() {
        None => Phase::Root,
        Some(byte) if byte & 1 == 0 => Phase::Constants,
        Some(_) => Phase::Running,
    }
}

/// The number of a state's valuation, and where the rest of the state starts.
#[inline(always)]
pub fn read_tag(state: &[u8]) -> (usize, usize) {
    match state.first() {
        None => (0, 0),
        Some(&byte) if byte < 0x80 => (usize::from(byte >> 1), 1),
        Some(_) => {
            let mut input = BitReader::new(state, 0);
            ((input.take_natural() >> 1) as usize, input.next_byte())
        }
    }
}
