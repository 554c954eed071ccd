use crate::{Machine, Options, Report, Sources, Verdict, counted, grouped};
use std::path::PathBuf;

/// Parses and type-checks each file by itself.
pub fn lint(paths: &[PathBuf], sources: &dyn Sources, options: &Options) -> Report {
    let mut report = Report::default();
    for path in paths {
        if options.control.interruption().is_some() {
            report.omit(options.control.omission());
            break;
        }
        let part = match Machine::load(path, sources, options) {
            Ok(machine) => Report { assumptions: Vec::new(), unchecked: Vec::new(), ..machine.report() },
            Err(report) => *report,
        };
        report.files.push((path.display().to_string(), part));
    }
    let parts = || report.files.iter().map(|(_, part)| part);
    let faulty = parts().filter(|part| part.verdict() == Verdict::Error).count() as u64;
    let warnings = match parts().flat_map(|part| &part.diagnostics).filter(|it| !it.is_error()).count() {
        0 => String::new(),
        warnings => format!(", and {}", counted(warnings as u64, "warning")),
    };
    let files = match report.files.as_slice() {
        [(file, only)] => {
            report.machine = only.machine.clone();
            file.clone()
        }
        _ if faulty > 0 => format!("{} of {}", grouped(faulty), counted(paths.len() as u64, "file")),
        _ => counted(paths.len() as u64, "file"),
    };
    report.summary = format!("{} in {files}{warnings}", if faulty > 0 { "errors" } else { "no errors" });
    report
}
