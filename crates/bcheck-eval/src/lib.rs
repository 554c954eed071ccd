//! A model as running code. Internal to bcheck; start at [`Program`].
//!
//! Invariant: equal states pack to equal bytes, and successors always come in the same order.
#![allow(unused)]
mod expansion; // What one state leads to.
mod fraction; // Exact probabilities and rewards.
mod program; // The compiled machine, and its workers.
mod stop; // The ways in which evaluation ends without a value.

pub use bcheck_solve::Value;
pub use expansion::{Action, Changed, Event, Expansion, Fault, FaultKind, Gap, Successor};
pub use fraction::Fraction;
pub use program::{Batch, Checks, Formula, Options, Phase, Program, Snapshot, Worker};
pub use stop::{Stop, StopKind};
