use crate::search::{Pending, Search};
use crate::store::Store;
use crate::system::Entry;
use crate::{StateId, Stretch, System, Targets};
use std::sync::atomic::Ordering::Relaxed;

/// How many edges are looked up together, so that their cache misses overlap.
const GROUP: usize = 32;

/// Expands up to `most` states, through any number of levels, but not into a level of `wide` states or more.
pub(crate) fn run<S: System>(
    system: &S,
    worker: &mut S::Worker,
    search: &mut Search<'_>,
    targets: &mut Targets,
    most: usize,
    wide: usize,
) -> Stretch<S::Notes> {
    let (first, options) = (search.expanded, search.options);
    let mut stretch = Stretch::default();
    let mut waiting = search.waiting();
    while let Some(number) = waiting.next()
        && !options.interrupt.load(Relaxed)
    {
        targets.source = number as StateId;
        let pushed = targets.edges.len();
        search.stopped = system.expand(worker, search.visit(number), &mut stretch.notes, targets).is_break();
        search.expanded += 1;
        if options.keep_edges {
            stretch.ends.push((stretch.targets.len() + targets.edges.len()) as u32);
        }
        if search.stopped || search.expanded - first >= most {
            break;
        }
        if waiting.is_empty() || targets.edges.len() >= GROUP {
            insert(search, targets, pushed, &mut stretch.targets);
        } else {
            prefetch_entries(&search.store, &targets.buckets[0].entries[pushed..]);
        }
        if waiting.is_empty() {
            search.descend();
            waiting = search.waiting();
            if waiting.len() >= wide {
                break;
            }
        }
    }
    insert(search, targets, 0, &mut stretch.targets);
    stretch.states = first as StateId..search.expanded as StateId;
    stretch
}

/// Stores the targets, of which the first `fetched` have had their entries prefetched.
#[inline]
fn insert(search: &mut Search<'_>, targets: &mut Targets, fetched: usize, numbers: &mut Vec<StateId>) {
    if search.wants_targets() {
        let (bucket, entries) = (&targets.buckets[0], &targets.buckets[0].entries);
        for (position, (edge, entry)) in targets.edges.iter().zip(entries).enumerate() {
            if entries.len() > 4 && position.is_multiple_of(2 * GROUP) {
                prefetch_group(&search.store, &entries[position..], fetched.saturating_sub(position));
            }
            let (place, new) = search.store.insert(bucket.key(entry), search.parents.len() as StateId);
            if new {
                search.parents.push(edge.source);
                search.next_level.push(Pending { place, changed: edge.changed });
            }
            if search.options.keep_edges {
                numbers.push(search.store.number(place));
            }
        }
    }
    targets.clear();
}

fn prefetch_group(store: &Store, entries: &[Entry], fetched: usize) {
    let group = &entries[..entries.len().min(2 * GROUP)];
    prefetch_entries(store, &group[fetched..]);
    group.iter().for_each(|entry| store.shard(entry.hash).prefetch_record(entry.hash, entry.length));
}

#[inline]
fn prefetch_entries(store: &Store, entries: &[Entry]) {
    entries.iter().for_each(|entry| store.shard(entry.hash).prefetch_entry(entry.hash));
}
