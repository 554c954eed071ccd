//! The operators on built values. Kernels know layouts, and nothing of terms.
mod combinations; // Enumerates subsets and functions.
mod integer; // Arithmetic that overflows into big integers.
mod matrix; // Relations as bit matrices.
mod order; // Compares and sorts rows.
mod relation; // Relations as runs.
mod sequence; // Sequences.
mod set; // Sets in any layout, and as runs.

pub use combinations::{Functions, Subsets};
pub use matrix::Matrix;
pub use set::Merge;
