//! Exact and sound solvers for Markov chains and decision processes. Internal to bcheck.
