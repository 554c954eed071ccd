//! End-to-end tests: each runs the binary as a user would. They are modules of one test binary, which links once.
mod harness; // Runs the binary in a folder of its own.

mod check; // Counts, findings and traces.
mod endings; // Limits, interrupts and failed writes.
mod eval; // Formulas, and the prompt.
mod find; // Goals.
mod lint; // Many files, and how diagnostics are drawn.
mod manual; // The examples of the README and docs/.
mod usage; // The command line itself.
