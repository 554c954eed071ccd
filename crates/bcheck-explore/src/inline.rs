use crate::search::{Pending, Search};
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
            targets.buckets[0].keys(pushed).for_each(|key| search.store.shard(key).prefetch_entry(key));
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
fn insert(search: &mut Search<'_>, targets: &mut Targets, fetched: usize, numbers: &mut Vec<StateId>) {
    if search.wants_targets() {
        let bucket = &targets.buckets[0];
        let (mut keys, mut near, mut far) = (bucket.keys(0), bucket.keys(0), bucket.keys(fetched));
        for edges in targets.edges.chunks(2 * GROUP) {
            if edges.len() > 4 {
                far.by_ref().take(2 * GROUP).for_each(|key| search.store.shard(key).prefetch_entry(key));
                near.by_ref().take(2 * GROUP).for_each(|key| search.store.shard(key).prefetch_record(key));
            }
            for (edge, key) in edges.iter().zip(&mut keys) {
                let (place, new) = search.store.insert(key, search.parents.len() as StateId);
                if new {
                    search.parents.push(edge.source);
                    search.next_level.push(Pending { place, changed: edge.changed });
                }
                if search.options.keep_edges {
                    numbers.push(search.store.number(place));
                }
            }
        }
    }
    targets.clear();
}
