use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// Distinct byte strings, numbered in the order in which they first came. Clearing it keeps its memory.
#[derive(Clone, Default)]
pub struct ByteSet {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    table: hashbrown::HashTable<u32>,
}

impl ByteSet {
    /// The number of the string, and whether it is new.
    pub fn insert(&mut self, key: &[u8]) -> (usize, bool) {
        let ByteSet { bytes, ends, table } = self;
        let stored = |number: &u32| slice(bytes, ends, *number as usize);
        let hash = FxBuildHasher.hash_one(key);
        if let Some(number) = table.find(hash, |number| stored(number) == key) {
            return (*number as usize, false);
        }
        table.insert_unique(hash, ends.len() as u32, |number| FxBuildHasher.hash_one(stored(number)));
        bytes.extend_from_slice(key);
        ends.push(bytes.len());
        (ends.len() - 1, true)
    }

    pub fn get(&self, number: usize) -> &[u8] {
        slice(&self.bytes, &self.ends, number)
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn bytes_used(&self) -> usize {
        self.bytes.len() + 16 * self.ends.len()
    }

    pub fn clear(&mut self) {
        // Clearing costs as much as the table is large, so one large use must not tax all the small ones after it.
        if self.table.capacity() > 64 + 8 * self.ends.len() {
            self.table = hashbrown::HashTable::new();
        }
        self.table.clear();
        self.bytes.clear();
        self.ends.clear();
    }
}

fn slice<'a>(bytes: &'a [u8], ends: &[usize], number: usize) -> &'a [u8] {
    &bytes[if number == 0 { 0 } else { ends[number - 1] }..ends[number]]
}
