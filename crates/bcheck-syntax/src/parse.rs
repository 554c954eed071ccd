use crate::ast::{DefinitionClause, Formula, Machine};
use crate::{Diagnostic, DiagnosticKind, SourceMap, Span};

/// Whether the probabilistic pragmas are read, or are comments as they are to ProB.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pragmas {
    #[default]
    Read,
    Ignore,
}

/// Parses the text of a span as a machine. After errors it gives what it understood, if anything.
pub fn parse_machine(
    sources: &mut SourceMap,
    text: Span,
    pragmas: Pragmas,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Machine> {
    let _ = (sources, pragmas);
    refuse(text, diagnostics)
}

/// Parses the text of a span as a definition file.
pub fn parse_definition_file(
    sources: &mut SourceMap,
    text: Span,
    pragmas: Pragmas,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<DefinitionClause> {
    let _ = (sources, pragmas);
    refuse(text, diagnostics)
}

/// Parses the text of a span as a formula; `None` after an error. The span may be part of a query or of a string.
pub fn parse_formula(sources: &mut SourceMap, text: Span, diagnostics: &mut Vec<Diagnostic>) -> Option<Formula> {
    let _ = sources;
    refuse(text, diagnostics)
}

fn refuse<T>(text: Span, diagnostics: &mut Vec<Diagnostic>) -> Option<T> {
    diagnostics.push(Diagnostic::error(DiagnosticKind::Unsupported, "there is no grammar yet").at(text, ""));
    None
}
