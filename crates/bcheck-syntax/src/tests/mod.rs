//! Text in, text out: trees are shown with every bracket, and diagnostics with the text that they point at.
mod definitions;
mod files;
mod formulas;
mod machines;
mod mistakes;
mod pragmas;
mod show;

use crate::ast::Machine;
use crate::{Definitions, Diagnostic, Pragmas, SourceMap, parse_formula, parse_machine};

/// The tree of a formula, or what is wrong with it.
fn formula(text: &str) -> String {
    let (mut sources, mut diagnostics) = (SourceMap::default(), Vec::new());
    let text = sources.add_text("formula", text).unwrap();
    let formula = parse_formula(&mut sources, text, &mut diagnostics);
    formula.map_or_else(|| show::diagnostics(&sources, &diagnostics), |formula| show::formula(&formula))
}

struct Read {
    sources: SourceMap,
    machine: Option<Machine>,
    diagnostics: Vec<Diagnostic>,
}

/// Parses a file, and expands it if that went well.
fn read_with(bytes: &[u8], pragmas: Pragmas) -> Read {
    let (mut sources, mut diagnostics) = (SourceMap::default(), Vec::new());
    let text = sources.add_file("M.mch", bytes).map_err(|error| diagnostics.push(error));
    let mut machine = text.ok().and_then(|text| parse_machine(&mut sources, text, pragmas, &mut diagnostics));
    if let Some(machine) = machine.as_mut().filter(|_| !diagnostics.iter().any(Diagnostic::is_error)) {
        let definitions = Definitions::new(machine.definitions.definitions.clone(), &mut diagnostics);
        definitions.expand_machine(machine, &mut sources, &mut diagnostics);
    }
    Read { sources, machine, diagnostics }
}

fn read(text: &str) -> Read {
    read_with(text.as_bytes(), Pragmas::Read)
}

/// The diagnostics of a machine with these clauses, then its expanded INVARIANT and INITIALISATION if it has no error.
fn clauses(text: &str) -> String {
    let read = read(&format!("MACHINE M {text}\nEND"));
    let mut lines = vec![read.complaints()];
    if let Some(machine) = read.machine.filter(|_| !read.diagnostics.iter().any(Diagnostic::is_error)) {
        lines.extend(machine.invariant.iter().map(show::formula));
        lines.extend(machine.initialisation.iter().map(show::substitution));
    }
    lines.join("\n").trim().to_owned()
}

fn substitution(text: &str) -> String {
    clauses(&format!("INITIALISATION {text}"))
}

impl Read {
    fn complaints(&self) -> String {
        show::diagnostics(&self.sources, &self.diagnostics)
    }
}
