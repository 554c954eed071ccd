//! One state for each class of states that differ only by a renaming of the elements of deferred sets.
mod canonical; // The canonical form of a tuple of values.
mod sets; // Which sets may be renamed.

pub use sets::{Asymmetry, Symmetry};

use crate::program::Compiled;
use crate::shape::Slot;
use crate::state::read_tag;
use crate::worker::Memory;
use crate::{Changed, Expansion, Worker};
use canonical::{Canoniser, Points};
use rustc_hash::FxHashMap;

/// What a program needs to rename its states.
pub(crate) struct Reduction {
    points: Points,
    /// The constants and then the variables that renaming can change.
    slots: Vec<Slot>,
    constants: usize,
    /// The variables among them, as a step reports its changes.
    variables: Changed,
    /// The number of each valuation, by its packed constants.
    numbers: FxHashMap<Box<[u8]>, usize>,
    /// For each valuation, whether its constants alone tell all the elements apart, so that its states need no work.
    rigid: Vec<bool>,
}

impl Reduction {
    /// `None` if there is nothing to rename.
    pub fn new(program: &Compiled, symmetry: &Symmetry) -> Option<Reduction> {
        let mut cx = program.template.clone();
        let points = Points::new(symmetry, &cx.shared.model)?;
        let varying: Vec<_> = program.valuations.constants.iter().map(|c| (c.slot, c.shape.clone())).collect();
        let mut slots: Vec<_> = varying.iter().filter(|(_, shape)| points.moves(shape)).cloned().collect();
        let (constants, mut variables) = (slots.len(), 0);
        for variable in program.layout.variables.iter().filter(|variable| points.moves(&variable.shape)) {
            slots.push((variable.slot, variable.shape.clone()));
            variables |= variable.changed;
        }
        let (mut numbers, mut rigid, mut canoniser) = (FxHashMap::default(), Vec::new(), Canoniser::default());
        for valuation in 0..program.valuations.count {
            cx.reset(program.template.words.len());
            program.valuations.load(&mut cx, valuation);
            numbers.insert(cx.with_packed(&varying, |_, bytes| bytes.into()), valuation);
            rigid.push(canoniser.is_rigid(&cx, &points, &slots[..constants]));
        }
        Some(Reduction { points, slots, constants, variables, numbers, rigid })
    }

    /// Appends the state that stands for this one's class.
    fn rename(
        &self,
        program: &Compiled,
        memory: &mut Memory,
        canoniser: &mut Canoniser,
        state: &[u8],
        out: &mut Vec<u8>,
    ) {
        let phase = memory.load_state(program, state);
        let (cx, mut valuation) = (&mut memory.cx, read_tag(state).0);
        let slots = if phase == crate::Phase::Running { &self.slots[..] } else { &self.slots[..self.constants] };
        canoniser.rename(cx, &self.points, slots, if self.rigid[valuation] { self.constants } else { slots.len() });
        if self.constants > 0 {
            let varying: Vec<_> = program.valuations.constants.iter().map(|c| (c.slot, c.shape.clone())).collect();
            // PROPERTIES cannot tell a valuation from its renamings, so each of those was found too.
            valuation = cx.with_packed(&varying, |_, bytes| self.numbers[bytes]);
            memory.valuation = None;
        }
        program.layout.pack(cx, valuation, phase, out);
    }

    /// Whether a state is sure to be its class's own, given that its parent was.
    fn is_settled(&self, state: &[u8], changed: Changed) -> bool {
        let is_running = crate::state::phase(state) == crate::Phase::Running;
        is_running && (changed & self.variables == 0 || self.rigid[read_tag(state).0])
    }
}

impl Worker {
    /// As [`Worker::expand`], but each target is the state that stands for its class. So must `state` be.
    ///
    /// Transitions are told apart before their targets are renamed.
    #[inline(always)]
    pub fn expand_classes(&mut self, state: &[u8], changed: Changed) -> &Expansion {
        self.expand(state, changed);
        if self.program.reduction.is_some() {
            self.rename_targets();
        }
        &self.memory.cx.out
    }

    fn rename_targets(&mut self) {
        let Some(reduction) = &self.program.reduction else { return };
        let mut out = std::mem::take(&mut self.memory.cx.out);
        for position in 0..out.successors.len() {
            let successor = out.successors[position];
            if !reduction.is_settled(out.target(&successor), successor.changed) {
                let (renamed, canoniser) = &mut self.renaming;
                renamed.clear();
                reduction.rename(&self.program, &mut self.memory, canoniser, out.target(&successor), renamed);
                out.redirect(position, renamed);
            }
        }
        self.memory.cx.out = out;
    }

    /// The state that stands for the class of any state: without symmetry, that state itself.
    pub fn representative(&mut self, state: &[u8]) -> Vec<u8> {
        let Some(reduction) = self.program.reduction.as_ref().filter(|_| !state.is_empty()) else {
            return state.to_vec();
        };
        let mut renamed = Vec::new();
        reduction.rename(&self.program, &mut self.memory, &mut self.renaming.1, state, &mut renamed);
        renamed
    }
}

/// A worker's buffers for renaming.
pub(crate) type Renaming = (Vec<u8>, Canoniser);
