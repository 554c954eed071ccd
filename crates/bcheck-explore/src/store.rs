//! A shard keeps its states end to end as records, and finds them through a table of their hashes and offsets. A record
//! is the state's number, its length and its bytes, padded to a multiple of four so that 32 bits can address 16 GiB.
use crate::StateId;
use crate::table::{Table, prefetch};
use rustc_hash::FxHasher;
use std::hash::Hasher;

const UNIT: usize = size_of::<StateId>();
/// A length byte with this value is followed by the true length, in eight bytes.
const LONG: u8 = u8::MAX;

pub(crate) struct Store {
    pub shards: Vec<Shard>,
}

/// Aligned, so that threads at work on neighbouring shards share no cache line.
#[repr(align(128))]
pub(crate) struct Shard {
    table: Table,
    records: Vec<u8>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Place {
    pub shard: u32,
    pub offset: u32,
}

/// A state's hash. Its upper half picks the shard, and its lower half is left to that shard's table.
#[derive(Clone, Copy)]
pub(crate) struct Hash(u64);

impl Hash {
    #[inline]
    pub fn of(state: &[u8]) -> Hash {
        let mut hasher = FxHasher::default();
        hasher.write(state);
        Hash(hasher.finish() | 1)
    }

    /// The number of shards is a power of two.
    #[inline]
    pub fn shard(self, shards: usize) -> usize {
        (self.0 >> 48) as usize & (shards - 1)
    }

    /// Never 0.
    #[inline]
    fn within_shard(self) -> u32 {
        self.0 as u32
    }
}

impl Store {
    /// Has enough shards to keep so many threads busy.
    pub fn new(threads: usize) -> Store {
        let shards = (4 * threads).next_power_of_two().clamp(16, 1024);
        Store { shards: (0..shards).map(|_| Shard { table: Table::with_lines(1), records: Vec::new() }).collect() }
    }

    #[inline]
    pub fn state(&self, place: Place) -> &[u8] {
        record(&self.shards[place.shard as usize].records, place.offset).0
    }

    #[inline]
    pub fn prefetch(&self, place: Place) {
        prefetch(&self.shards[place.shard as usize].records[place.offset as usize * UNIT + UNIT]);
    }

    #[inline]
    pub fn number(&self, place: Place) -> StateId {
        let records = &self.shards[place.shard as usize].records;
        StateId::from_le_bytes(*records[place.offset as usize * UNIT..].first_chunk().expect("a record has a number"))
    }

    /// The place of a state, and whether it is new and so has got this number.
    #[inline]
    pub fn insert(&mut self, hash: Hash, state: &[u8], number: StateId) -> (Place, bool) {
        let shard = hash.shard(self.shards.len());
        let (offset, new) = self.shards[shard].insert(hash, state, number);
        (Place { shard: shard as u32, offset }, new)
    }

    #[inline]
    pub fn shard(&self, hash: Hash) -> &Shard {
        &self.shards[hash.shard(self.shards.len())]
    }

    pub fn find(&self, state: &[u8]) -> Option<Place> {
        let hash = Hash::of(state);
        Some(Place { shard: hash.shard(self.shards.len()) as u32, offset: self.shard(hash).find(hash, state)? })
    }

    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.shards.iter().zip(0..).flat_map(|(Shard { records, .. }, shard)| {
            let within = |offset: u32| ((offset as usize * UNIT) < records.len()).then_some(offset);
            std::iter::successors(within(0), move |&offset| within(record(records, offset).1))
                .map(move |offset| Place { shard, offset })
        })
    }

    /// The bytes that the shards are about to ask for. They fill evenly, so they all grow at nearly the same moment.
    pub fn imminent_growth(&self) -> usize {
        let growth = |Shard { table, records }: &Shard| {
            table.imminent_growth() + if records.len() > records.capacity() / 16 * 15 { records.len() / 4 } else { 0 }
        };
        self.shards.iter().map(growth).sum()
    }

    /// Whether a shard is near the end of its offsets.
    pub fn is_full(&self) -> bool {
        self.shards.iter().any(|shard| shard.records.len() / UNIT > u32::MAX as usize / 4 * 3)
    }
}

impl Shard {
    #[inline(always)]
    fn find(&self, hash: Hash, state: &[u8]) -> Option<u32> {
        self.table.find(hash.within_shard(), |offset| record(&self.records, offset).0 == state)
    }

    #[inline(always)]
    pub fn insert(&mut self, hash: Hash, state: &[u8], number: StateId) -> (u32, bool) {
        if let Some(offset) = self.find(hash, state) {
            return (offset, false);
        }
        let offset = append(&mut self.records, state, number);
        self.table.add(hash.within_shard(), offset);
        (offset, true)
    }

    /// The first of two steps that fetch, ahead of time, what inserting a state will read.
    #[inline]
    pub fn prefetch_entry(&self, hash: Hash) {
        self.table.prefetch(hash.within_shard());
    }

    /// The second step, once the entry has had time to arrive.
    #[inline]
    pub fn prefetch_record(&self, hash: Hash, length: usize) {
        if let Some(start) = self.table.guess(hash.within_shard()).map(|offset| offset as usize * UNIT + UNIT) {
            prefetch(&self.records[start]);
            self.records.get(start + length).into_iter().for_each(prefetch);
        }
    }

    #[inline]
    pub fn set_number(&mut self, offset: u32, number: StateId) {
        self.records[offset as usize * UNIT..][..UNIT].copy_from_slice(&number.to_le_bytes());
    }
}

/// The state in a record, and the offset of the next record.
#[inline]
fn record(records: &[u8], offset: u32) -> (&[u8], u32) {
    let head = offset as usize * UNIT + UNIT;
    let (start, length) = match records[head] {
        LONG => (head + 9, u64::from_le_bytes(*records[head + 1..].first_chunk().expect("a length follows")) as usize),
        short => (head + 1, usize::from(short)),
    };
    (&records[start..start + length], (start + length).div_ceil(UNIT) as u32)
}

#[inline]
fn append(records: &mut Vec<u8>, state: &[u8], number: StateId) -> u32 {
    let offset = u32::try_from(records.len() / UNIT).expect("the search ends before a shard is full");
    let most = state.len() + 2 * UNIT + 9;
    if records.capacity() - records.len() < most {
        // Doubling would reserve address space that a limit such as `ulimit -v` counts.
        records.reserve_exact(most + records.len() / 4 + 256);
    }
    let length = state.len().min(usize::from(LONG)) as u8;
    let [first, second, third, fourth] = number.to_le_bytes();
    records.extend_from_slice(&[first, second, third, fourth, length]);
    if length == LONG {
        records.extend_from_slice(&(state.len() as u64).to_le_bytes());
    }
    records.extend_from_slice(state);
    records.extend_from_slice(&[0; UNIT - 1]);
    records.truncate(records.len() / UNIT * UNIT);
    offset
}
