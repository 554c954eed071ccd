//! Parallel, deterministic search of any transition system. Internal to bcheck.
