use crate::search::{Pending, Search};
use crate::store::LOOK_AHEAD;
use crate::{StateId, Stretch, System, Targets};
use std::sync::atomic::Ordering::Relaxed;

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
        search.stopped = system.expand(worker, search.visit(number), &mut stretch.notes, targets).is_break();
        search.expanded += 1;
        if options.keep_edges {
            stretch.ends.push((stretch.targets.len() + targets.edges.len()) as u32);
        }
        if search.stopped || search.expanded - first >= most {
            break;
        }
        if waiting.is_empty() || targets.edges.len() >= LOOK_AHEAD {
            insert(search, targets, &mut stretch.targets);
        }
        if waiting.is_empty() {
            search.descend();
            waiting = search.waiting();
            if waiting.len() >= wide {
                break;
            }
        }
    }
    insert(search, targets, &mut stretch.targets);
    stretch.states = first as StateId..search.expanded as StateId;
    stretch
}

fn insert(search: &mut Search<'_>, targets: &mut Targets, numbers: &mut Vec<StateId>) {
    if search.wants_targets() {
        let bucket = &targets.buckets[0];
        let (mut keys, mut ahead) = (bucket.keys(), bucket.keys());
        for edges in targets.edges.chunks(2 * LOOK_AHEAD) {
            if edges.len() > 4 {
                ahead.by_ref().take(edges.len()).for_each(|key| search.store.warm(key));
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
