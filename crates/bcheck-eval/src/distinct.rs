use crate::Expansion;
use rustc_hash::FxHasher;
use std::hash::Hasher;

/// Up to this many successors, a scan of their hashes is quicker than a table.
const FEW: usize = 32;

/// The successors of the running operation, if it may reach one twice. They are the last of the expansion.
#[derive(Clone, Default)]
pub struct Distinct {
    hashes: Vec<u64>,
    /// Positions in `hashes`, once there are more than a few.
    table: hashbrown::HashTable<u32>,
}

impl Distinct {
    /// The position of the successor whose target and label are the expansion's bytes from `start` on. If there is
    /// none, the caller must add it.
    #[inline]
    pub fn find_or_add(&mut self, expansion: &Expansion, start: usize) -> Option<usize> {
        let (bytes, hashes, mut hasher) = (&expansion.bytes[start..], &mut self.hashes, FxHasher::default());
        hasher.write(bytes);
        let (hash, first) = (hasher.finish(), expansion.successors.len() - hashes.len());
        let is_same = |index: usize| {
            let other = &expansion.successors[first + index];
            expansion.bytes[other.start..other.end] == *bytes
        };
        let found = if hashes.len() <= FEW {
            hashes.iter().enumerate().find(|(index, other)| **other == hash && is_same(*index)).map(|(index, _)| index)
        } else {
            for index in self.table.len()..hashes.len() {
                self.table.insert_unique(hashes[index], index as u32, |index| hashes[*index as usize]);
            }
            self.table.find(hash, |index| is_same(*index as usize)).map(|index| *index as usize)
        };
        if found.is_none() {
            hashes.push(hash);
        }
        found.map(|index| first + index)
    }

    pub fn is_empty(&self) -> bool {
        self.hashes.is_empty()
    }

    pub fn clear(&mut self) {
        // Clearing costs as much as the table is large, so one large use must not tax the smaller ones after it.
        if self.table.capacity() > 8 * self.hashes.len().max(FEW) {
            self.table = hashbrown::HashTable::new();
        }
        self.table.clear();
        self.hashes.clear();
    }
}
