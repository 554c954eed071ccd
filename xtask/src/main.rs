//! Chores that need more than `cargo test`: run them as `cargo xtask NAME`.
mod bench; // Times whole runs, beside other tools' times.
mod cases; // Reads case files.
mod cross_check; // Compares verdicts and counts with TLC's.
mod release; // Builds the binary to measure.

use clap::Parser;
use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Time a release build as a whole process
    Bench(bench::Bench),
    /// Export machines to TLA+, and compare TLC's verdicts and counts with ours
    CrossCheck(cross_check::CrossCheck),
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Bench(task) => task.run(),
        Task::CrossCheck(task) => task.run(),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
