//! Breadth-first search of any transition system. Internal to bcheck; start at [`explore`].
//!
//! Invariant: on any number of threads, states get the numbers, and a search ends at the state, that a plain queue on
//! one thread would give. Only the cut into [`Stretch`]es varies.
mod batch; // Expands part of a wide level in parallel: expand, exchange by hash, insert, number.
mod driver; // Runs a search, and decides what is worth sharing among threads.
mod exploration; // What a search leaves behind: states, parents, and why it ended.
mod inline; // Expands narrow levels on one thread.
mod key; // A state as the store hashes and compares it.
mod search; // The levels, and the limits that end a search.
mod store; // Keeps each state once, in shards.
mod system; // The trait of transition systems, and the buffer for their successors.
mod table; // A hash table that hides cache misses.
mod team; // Shares jobs among the threads.

pub use driver::{Options, Progress, Stretch, explore};
pub use exploration::{End, Exploration};
pub use system::{Changed, StateId, System, Targets, Visit};
