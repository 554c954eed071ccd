use crate::{Action, Changed, Expansion, Stop, Value};
use bcheck_model::{Model, Name, Operation, Term};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

#[derive(Clone, Debug)]
pub struct Options {
    /// How many values an unbounded unknown is tried over.
    pub window: u64,
    /// ProB's habits: an undefined guard is false, and a later conjunct may protect an earlier one.
    pub lenient: bool,
    pub checks: Checks,
    /// Whether expansions keep their tree of choices and draws.
    pub trees: bool,
    /// How many valuations and initial states to look for; all of them if `None`.
    pub batch: Option<Batch>,
    /// The bytes that one worker may use for the values and successors of one state.
    pub arena_bytes: usize,
    /// Every loop polls this flag.
    pub interrupt: Arc<AtomicBool>,
}

#[derive(Clone, Copy, Debug)]
pub struct Checks {
    pub invariant: bool,
    pub assertions: bool,
}

/// A limit on the solutions of PROPERTIES, and on those of INITIALISATION for each of them.
/// See [`Program::batch_was_full`].
#[derive(Clone, Copy, Debug)]
pub struct Batch {
    pub solutions: usize,
    /// How much work to spend on further solutions once there is one, in rounds of an inner loop (some 20 ns each).
    pub work: u64,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            window: 16,
            lenient: false,
            checks: Checks { invariant: true, assertions: true },
            trees: false,
            batch: None,
            arena_bytes: 1 << 30,
            interrupt: Arc::default(),
        }
    }
}

/// A compiled machine, shared by all threads. The root is the empty state.
///
/// Compiling and running recurse over terms, so both want threads with a stack of [`Program::STACK_BYTES`].
pub struct Program {}

/// The memory in which one thread runs a program.
pub struct Worker {}

/// A term that one worker has compiled for itself, to evaluate in many states.
pub struct Formula {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Root,
    /// The constants have values, and the variables none yet.
    Constants,
    Running,
}

/// A state as plain values.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    pub phase: Phase,
    /// In the model's order; empty at the root. A symbolic constant has no value: see [`Program::definition`].
    pub constants: Vec<Option<Value>>,
    /// In the model's order; empty unless the machine is running.
    pub variables: Vec<Value>,
}

impl Program {
    pub const STACK_BYTES: usize = 512 << 20;

    /// Solves PROPERTIES and compiles the rest. What goes wrong on the way shows in the expansion of the root.
    pub fn compile(model: Arc<Model>, options: Options) -> Program {
        todo!()
    }

    pub fn model(&self) -> &Arc<Model> {
        todo!()
    }

    pub fn worker(&self) -> Worker {
        todo!()
    }

    /// Whether the batch has left out valuations or initial states so far. If so, findings are real, but "holds" takes
    /// another program with a larger batch.
    pub fn batch_was_full(&self) -> bool {
        todo!()
    }

    /// The formula that a symbolic constant stands for.
    pub fn definition(&self, constant: &Name) -> Option<&Term> {
        todo!()
    }

    #[inline]
    pub fn phase(&self, state: &[u8]) -> Phase {
        todo!()
    }
}

impl Worker {
    /// Checks a state and finds its successors. `changed` comes from the step that led here, or is `Changed::MAX`.
    ///
    /// ASSERTIONS without variables are checked in the valuation's own state, or in the root if there is none.
    pub fn expand(&mut self, state: &[u8], changed: Changed) -> &Expansion {
        todo!()
    }

    /// Only checks a state: the expansion has no successors.
    pub fn check(&mut self, state: &[u8]) -> &Expansion {
        todo!()
    }

    /// The successors by an operation that is not the model's own, such as one whose guard a trace has narrowed. They
    /// carry `action`, whose parameters and outputs it must share. For `Initialisation`, it has neither.
    pub fn run(&mut self, state: &[u8], action: Action, operation: &Operation) -> &Expansion {
        todo!()
    }

    pub fn snapshot(&mut self, state: &[u8]) -> Snapshot {
        todo!()
    }

    /// The arguments and the results in a packed label.
    pub fn label(&mut self, action: Action, label: &[u8]) -> (Vec<Value>, Vec<Value>) {
        todo!()
    }

    /// Compiles a term over the model's names and `parameters`.
    pub fn formula(&mut self, term: &Term, parameters: &[Name]) -> Formula {
        todo!()
    }

    /// The value of a formula in a state; a predicate gives a `Value::Bool`.
    pub fn evaluate(&mut self, formula: &Formula, state: &[u8], arguments: &[Value]) -> Result<Value, Stop> {
        todo!()
    }

    /// Compiles a term and evaluates it once.
    pub fn value(&mut self, term: &Term, state: &[u8], bindings: &[(Name, Value)]) -> Result<Value, Stop> {
        todo!()
    }

    /// The first `most` solutions of a predicate, and the reason why there may be others if it found fewer.
    pub fn solve(
        &mut self,
        unknowns: &[Name],
        predicate: &Term,
        state: &[u8],
        bindings: &[(Name, Value)],
        most: usize,
    ) -> (Vec<Vec<Value>>, Option<Stop>) {
        todo!()
    }
}
