use crate::progress::ProgressLine;
use crate::{json, output, terminal};
use bcheck_engine::{FileSystem, Machine, Options, Progress, Report, Verdict};
use std::path::Path;
use std::time::{Duration, Instant};

pub struct Context {
    pub options: Options,
    pub json: bool,
    pub start: Instant,
    pub progress_line: ProgressLine,
}

impl Context {
    /// Loads a machine and runs a command on it. If it does not load, the report says why.
    pub fn with_machine(&self, path: &Path, command: impl FnOnce(&mut Machine) -> Report) -> Report {
        match Machine::load(path, &FileSystem, &self.options) {
            Ok(mut machine) => command(&mut machine),
            Err(report) => *report,
        }
    }

    /// Clears the progress line. Call it before printing anything, and before waiting at a prompt.
    pub fn rest(&self) {
        self.options.control.set_progress(Progress::Idle);
        self.progress_line.show(&self.options.control, self.start.elapsed());
    }

    /// Prints a report, and gives its exit code.
    pub fn finish(&self, mut report: Report) -> u8 {
        self.rest();
        if self.options.strict {
            report.make_strict();
        }
        print_report(&report, self.json, self.start.elapsed())
    }
}

pub fn print_report(report: &Report, as_json: bool, elapsed: Duration) -> u8 {
    let text = if as_json {
        format!("{:#}\n", json::report(report))
    } else {
        output::print_error(&terminal::diagnostics(report, terminal::Style::of(&std::io::stderr())));
        terminal::report(report, elapsed, terminal::Style::of(&std::io::stdout()))
    };
    output::conclude(output::print(&text), exit_code(report.verdict()))
}

pub fn exit_code(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Holds => 0,
        Verdict::Violated => 1,
        Verdict::Error => 2,
        Verdict::Incomplete => 3,
    }
}
