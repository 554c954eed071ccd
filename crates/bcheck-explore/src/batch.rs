//! A batch is a run of chunks, and a chunk a run of states that one worker expands. Each step is parallel, over chunks
//! or over shards, and none needs a lock: a shard takes its candidates in the order of the chunks, so the first edge to a
//! state wins, just as it would on one thread.
use crate::search::{Pending, Search};
use crate::store::Place;
use crate::team::{share, share_among};
use crate::{StateId, Stretch, System, Targets};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const CHUNKS_PER_THREAD: usize = 32;
/// How many candidates are prefetched together.
const LOOK_AHEAD: usize = 32;
/// No further chunk is begun once there are this many bytes of successors for each thread.
const BATCH_BYTES_PER_THREAD: usize = 2 << 20;
/// A chunk that has this many bytes of successors ends early, and its batch with it.
const CHUNK_BYTES: usize = 16 << 20;

/// The buffers, which one batch leaves to the next.
#[derive(Default)]
pub(crate) struct Batch {
    chunks: Vec<Chunk>,
    receipts: Vec<Receipt>,
}

#[repr(align(128))]
struct Chunk {
    targets: Targets,
    /// Whether the system said to stop, at the last state that was expanded.
    stopped: bool,
}

/// What a shard made of its candidates.
#[derive(Default)]
#[repr(align(128))]
struct Receipt {
    /// The offset of each candidate's record, and whether it is new.
    entries: Vec<(u32, bool)>,
    /// For each chunk, where its entries start and how many of them are new.
    chunks: Vec<(usize, usize)>,
}

impl Batch {
    /// Expands some of the waiting states, about `grain` to a chunk, and stores their successors.
    pub fn run<S: System>(
        &mut self,
        system: &S,
        workers: &mut [Option<S::Worker>],
        search: &mut Search<'_>,
        grain: usize,
        stretches: &mut Vec<Stretch<S::Notes>>,
    ) {
        let (waiting, shards) = (search.waiting(), search.store.shards.len());
        let grain = grain.min(waiting.len().div_ceil(4 * workers.len()));
        let ranges = waiting.clone().step_by(grain).map(|start| start..waiting.end.min(start + grain));
        let ranges: Vec<Range<usize>> = ranges.take(CHUNKS_PER_THREAD * workers.len()).collect();
        let new_chunk = || Chunk { targets: Targets::new(shards), stopped: false };
        self.chunks.resize_with(self.chunks.len().max(ranges.len()), new_chunk);
        self.receipts.resize_with(shards, Receipt::default);
        stretches.resize_with(ranges.len(), Stretch::default);

        self.expand(system, workers, search, &ranges, stretches);
        let is_last = |position: usize| {
            self.chunks[position].stopped || stretches[position].states.len() < ranges[position].len()
        };
        let count = (0..ranges.len()).position(is_last).map_or(ranges.len(), |last| last + 1);
        stretches.truncate(count);
        search.stopped = self.chunks[count - 1].stopped;
        search.expanded += stretches.iter().map(|stretch| stretch.states.len()).sum::<usize>();

        if search.wants_targets() {
            self.insert(search, count);
            self.number(search, count);
            self.record_numbers(search, count);
        }
        if search.options.keep_edges {
            self.resolve(search, stretches);
        }
        for chunk in self.chunks.iter_mut().filter(|chunk| chunk.targets.bytes > CHUNK_BYTES / 16) {
            *chunk = new_chunk();
        }
    }

    fn expand<S: System>(
        &mut self,
        system: &S,
        workers: &mut [Option<S::Worker>],
        search: &Search<'_>,
        ranges: &[Range<usize>],
        stretches: &mut [Stretch<S::Notes>],
    ) {
        // Whatever is done from the state `horizon` on would be dropped.
        let (horizon, buffered) = (AtomicUsize::new(usize::MAX), AtomicUsize::new(0));
        let budget = BATCH_BYTES_PER_THREAD * workers.len();
        let jobs = ranges.iter().zip(&mut self.chunks).zip(stretches).map(|((range, chunk), stretch)| {
            (if buffered.load(Relaxed) < budget { range.clone() } else { range.start..range.start }, chunk, stretch)
        });
        share_among(workers, jobs, |worker, (range, chunk, slot)| {
            let (mut stretch, mut end) = (Stretch::default(), range.start);
            chunk.targets.clear();
            chunk.stopped = false;
            while end < range.end.min(horizon.load(Relaxed)) {
                if chunk.targets.bytes > CHUNK_BYTES || search.options.interrupt.load(Relaxed) {
                    horizon.fetch_min(end, Relaxed);
                    break;
                }
                let worker = worker.get_or_insert_with(|| system.worker());
                chunk.targets.source = end as StateId;
                let flow = system.expand(worker, search.visit(end), &mut stretch.notes, &mut chunk.targets);
                end += 1;
                if search.options.keep_edges {
                    stretch.ends.push(chunk.targets.edges.len() as u32);
                }
                if flow.is_break() {
                    chunk.stopped = true;
                    horizon.fetch_min(end, Relaxed);
                }
            }
            buffered.fetch_add(chunk.targets.bytes, Relaxed);
            stretch.states = range.start as StateId..end as StateId;
            *slot = stretch;
        });
    }

    fn insert(&mut self, search: &mut Search<'_>, count: usize) {
        let chunks = &self.chunks[..count];
        share(search.store.shards.iter_mut().zip(&mut self.receipts).enumerate(), |(position, (shard, receipt))| {
            receipt.entries.clear();
            receipt.chunks.clear();
            let buckets = || chunks.iter().map(|chunk| &chunk.targets.buckets[position]);
            let mut near = buckets().flat_map(|bucket| &bucket.entries);
            let mut far = near.clone();
            far.by_ref().take(LOOK_AHEAD).for_each(|entry| shard.prefetch_entry(entry.hash));
            for bucket in buckets() {
                let (start, mut new) = (receipt.entries.len(), 0);
                for entry in &bucket.entries {
                    if receipt.entries.len().is_multiple_of(LOOK_AHEAD) {
                        near.by_ref()
                            .take(LOOK_AHEAD)
                            .for_each(|entry| shard.prefetch_record(entry.hash, entry.length));
                        far.by_ref().take(LOOK_AHEAD).for_each(|entry| shard.prefetch_entry(entry.hash));
                    }
                    let (offset, is_new) = shard.insert(bucket.key(entry), StateId::MAX);
                    new += usize::from(is_new);
                    receipt.entries.push((offset, is_new));
                }
                receipt.chunks.push((start, new));
            }
        });
    }

    /// Numbers the new states in the order of their edges, and queues them.
    fn number(&mut self, search: &mut Search<'_>, count: usize) {
        let receipts = &self.receipts;
        let new_in = |position: usize| receipts.iter().map(|receipt| receipt.chunks[position].1).sum();
        let new: Vec<usize> = (0..count).map(new_in).collect();
        let (total, mut next_number, queued) =
            (new.iter().sum::<usize>(), search.parents.len(), search.next_level.len());
        search.parents.resize(next_number + total, 0);
        search.next_level.resize(queued + total, Pending::default());
        let (mut parents, mut queue) = (&mut search.parents[next_number..], &mut search.next_level[queued..]);
        let jobs = self.chunks.iter_mut().zip(new).enumerate().map(|(position, (chunk, new))| {
            let parents = parents.split_off_mut(..new).expect("there is room for every new state");
            let queue = queue.split_off_mut(..new).expect("there is room for every new state");
            next_number += new;
            (position, chunk, (next_number - new) as StateId, parents, queue)
        });
        share(jobs, |(position, chunk, first, parents, queue)| {
            let (mut cursor, mut new) = (Cursor::new(receipts, position), 0);
            let Targets { edges, buckets, .. } = &mut chunk.targets;
            for edge in edges {
                if let (place, true) = cursor.next(edge.bucket) {
                    parents[new] = edge.source;
                    queue[new] = Pending { place, changed: edge.changed };
                    buckets[edge.bucket as usize].numbers.push(first + new as StateId);
                    new += 1;
                }
            }
        });
    }

    fn record_numbers(&self, search: &mut Search<'_>, count: usize) {
        share(search.store.shards.iter_mut().zip(&self.receipts).enumerate(), |(position, (shard, receipt))| {
            let numbers = self.chunks[..count].iter().flat_map(|chunk| &chunk.targets.buckets[position].numbers);
            for (&(offset, _), &number) in receipt.entries.iter().filter(|entry| entry.1).zip(numbers) {
                shard.set_number(offset, number);
            }
        });
    }

    fn resolve<Notes: Send>(&self, search: &Search<'_>, stretches: &mut [Stretch<Notes>]) {
        share(self.chunks.iter().zip(stretches).enumerate(), |(position, (chunk, stretch))| {
            let mut cursor = Cursor::new(&self.receipts, position);
            let numbers = chunk.targets.edges.iter().map(|edge| search.store.number(cursor.next(edge.bucket).0));
            stretch.targets = numbers.collect();
        });
    }
}

/// Reads the receipts for one chunk back in the order of its edges.
struct Cursor<'a>(Vec<std::slice::Iter<'a, (u32, bool)>>);

impl<'a> Cursor<'a> {
    fn new(receipts: &'a [Receipt], chunk: usize) -> Cursor<'a> {
        Cursor(receipts.iter().map(|receipt| receipt.entries[receipt.chunks[chunk].0..].iter()).collect())
    }

    #[inline]
    fn next(&mut self, shard: u32) -> (Place, bool) {
        let &(offset, new) = self.0[shard as usize].next().expect("each candidate has a receipt");
        (Place { shard, offset }, new)
    }
}
