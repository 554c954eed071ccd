use crate::batch::Batch;
use crate::store::{Key, Place, Store};
use crate::team::Team;
use crate::{Changed, End, Exploration, StateId, System, Targets, Visit, inline};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// Leaves room for the successors of one more round.
const MOST_STATES: usize = StateId::MAX as usize / 16 * 15;
/// The most states in a stretch.
const LONGEST_STRETCH: usize = 4096;

#[derive(Clone, Debug)]
pub struct Options {
    pub threads: usize,
    /// For each thread that the search starts.
    pub stack_bytes: usize,
    /// How many states to expand at most.
    pub max_states: usize,
    /// Whether stretches list the numbers of their targets.
    pub keep_edges: bool,
    /// The least work that is worth handing to another thread. No thread starts before twenty times as much is done.
    pub grain: Duration,
    /// Polled before each state.
    pub interrupt: Arc<AtomicBool>,
    /// How many more bytes the process may use, as last measured.
    pub headroom: Arc<AtomicUsize>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            threads: 1,
            stack_bytes: 8 << 20,
            max_states: usize::MAX,
            keep_edges: false,
            grain: Duration::from_micros(150),
            interrupt: Arc::default(),
            headroom: Arc::new(AtomicUsize::new(usize::MAX)),
        }
    }
}

/// Consecutive states that one worker expanded. The observer gets every expanded state once, in order.
#[derive(Debug, Default)]
pub struct Stretch<Notes> {
    pub states: Range<StateId>,
    pub notes: Notes,
    /// With [`Options::keep_edges`], the target of each edge, in the order of their pushing.
    pub targets: Vec<StateId>,
    /// With [`Options::keep_edges`], where each state's part of `targets` ends.
    pub ends: Vec<u32>,
}

impl<Notes> Stretch<Notes> {
    /// The targets of each state in turn, if edges are kept.
    pub fn edges(&self) -> impl Iterator<Item = &[StateId]> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| &self.targets[start as usize..end as usize])
    }
}

/// How far a search has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub states: usize,
    pub expanded: usize,
    pub depth: usize,
}

/// Expands every state that can be reached from the root, nearest first.
pub fn explore<S: System>(
    system: &S,
    options: &Options,
    mut observe: impl FnMut(Stretch<S::Notes>, Progress),
) -> Exploration {
    let mut search = Search::new(options);
    let mut workers: Vec<Option<S::Worker>> = (0..options.threads.max(1)).map(|_| None).collect();
    let (mut targets, mut batch, mut stretches) = (Targets::new(1), Batch::default(), Vec::new());
    let mut team: Option<Option<Team>> = (options.threads <= 1).then_some(None);
    let mut pace = Pace { nanoseconds_per_state: 0.0, last_round: 0 };
    let start = Instant::now();
    let end = loop {
        if let Some(end) = search.end() {
            break end;
        }
        let (round_start, expanded_before) = (Instant::now(), search.expanded);
        let may_share = !matches!(team, Some(None)) && round_start - start >= 20 * options.grain;
        let grain = pace.states_in(options.grain);
        let wide = if may_share { 2 * grain } else { usize::MAX };
        let start_team = || Team::start(options.threads, options.stack_bytes);
        if search.waiting().len() >= wide
            && let Some(team) = team.get_or_insert_with(start_team)
        {
            batch.run(system, &mut workers, team, &mut search, grain, &mut stretches);
        } else {
            let worker = workers[0].get_or_insert_with(|| system.worker());
            let most = pace.states_in(8 * options.grain).min(2 * pace.last_round + 1);
            stretches.push(inline::run(system, worker, &mut search, &mut targets, most, wide));
        }
        pace.record(round_start.elapsed(), search.expanded - expanded_before);
        for stretch in stretches.drain(..).filter(|stretch| !stretch.states.is_empty()) {
            observe(stretch, search.progress());
        }
    };
    let (states, expanded, depth) = (search.progress().states, search.expanded, search.depth);
    Exploration { end, states, expanded, depth, store: search.store, parents: search.parents, places: OnceLock::new() }
}

/// What a state costs, by the clock. It decides how work is cut up, and so has no effect on results.
struct Pace {
    nanoseconds_per_state: f64,
    last_round: usize,
}

impl Pace {
    fn states_in(&self, time: Duration) -> usize {
        ((time.as_nanos() as f64 / self.nanoseconds_per_state) as usize).clamp(1, LONGEST_STRETCH)
    }

    fn record(&mut self, time: Duration, states: usize) {
        self.nanoseconds_per_state = (self.nanoseconds_per_state + time.as_nanos() as f64 / states.max(1) as f64) / 2.0;
        self.last_round = states;
    }
}

/// A state that awaits its turn.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pending {
    pub place: Place,
    pub changed: Changed,
}

pub(crate) struct Search<'a> {
    pub options: &'a Options,
    pub store: Store,
    /// One for each stored state.
    pub parents: Vec<StateId>,
    /// The level being expanded, whose first state has the number `level_start`.
    level: Vec<Pending>,
    level_start: usize,
    pub next_level: Vec<Pending>,
    pub expanded: usize,
    depth: usize,
    pub stopped: bool,
}

impl<'a> Search<'a> {
    fn new(options: &'a Options) -> Search<'a> {
        let mut store = Store::new(options.threads);
        let level = vec![Pending { place: store.insert(Key::of(&[]), 0).0, changed: Changed::MAX }];
        let (parents, next_level) = (vec![0], Vec::new());
        Search { options, store, parents, level, level_start: 0, next_level, expanded: 0, depth: 0, stopped: false }
    }

    /// Why the search must end, if it must. Otherwise some states are waiting.
    fn end(&mut self) -> Option<End> {
        if self.stopped {
            Some(End::Stopped)
        } else if self.expanded == self.parents.len() {
            Some(End::Complete)
        } else if self.options.interrupt.load(Relaxed) {
            Some(End::Interrupted)
        } else if self.expanded >= self.options.max_states || self.parents.len() > MOST_STATES || self.store.is_full() {
            Some(End::TooManyStates)
        } else if self.imminent_growth() > self.options.headroom.load(Relaxed) {
            Some(End::OutOfMemory)
        } else {
            self.descend();
            None
        }
    }

    fn imminent_growth(&self) -> usize {
        fn doubling<T>(list: &Vec<T>) -> usize {
            if list.len() > list.capacity() - list.capacity() / 16 { size_of_val(list.as_slice()) } else { 0 }
        }
        self.store.imminent_growth() + doubling(&self.parents) + doubling(&self.next_level)
    }

    /// Goes on to the next level, if this one is done and there is more to do.
    #[inline]
    pub fn descend(&mut self) {
        let level_end = self.level_start + self.level.len();
        if self.expanded == level_end && !self.next_level.is_empty() && level_end < self.options.max_states {
            std::mem::swap(&mut self.level, &mut self.next_level);
            self.next_level.clear();
            self.level_start = level_end;
            self.depth += 1;
        }
    }

    /// The numbers of the states of this level that are still to be expanded.
    #[inline]
    pub fn waiting(&self) -> Range<usize> {
        self.expanded..(self.level_start + self.level.len()).min(self.options.max_states)
    }

    #[inline]
    pub fn visit(&self, number: usize) -> Visit<'_> {
        if let Some(soon) = self.level.get(number - self.level_start + 4) {
            self.store.prefetch(soon.place);
        }
        let Pending { place, changed } = self.level[number - self.level_start];
        Visit { number: number as StateId, state: self.store.state(place), changed }
    }

    /// Once more states are known than will be expanded, only an observer of edges has a use for others.
    #[inline]
    pub fn wants_targets(&self) -> bool {
        self.parents.len() <= self.options.max_states || self.options.keep_edges
    }

    fn progress(&self) -> Progress {
        let states = self.parents.len().min(self.options.max_states);
        Progress { states, expanded: self.expanded, depth: self.depth }
    }
}
