//! The files that bcheck reads and writes for other tools. Internal to bcheck.
