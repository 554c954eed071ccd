//! The compiled evaluator of B machines. Internal to bcheck.
