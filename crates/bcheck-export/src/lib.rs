//! The files that bcheck reads and writes for other tools. Internal to bcheck.
pub mod tla; // A machine as a TLA+ module, for TLC.
