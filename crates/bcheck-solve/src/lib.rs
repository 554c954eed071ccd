//! Plans and searches for the solutions of B predicates. Internal to bcheck.
