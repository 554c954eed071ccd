//! End-to-end tests: each runs the binary as a user would. They are modules of one test binary, which links once.
mod harness; // Runs the binary in a folder of its own.

mod usage; // The command line itself.
