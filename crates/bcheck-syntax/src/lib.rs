//! B text to trees. Internal to bcheck.
mod diagnostic; // What is wrong, where, and what to do next.
mod span; // Places in the source map.

pub use diagnostic::{Diagnostic, DiagnosticKind, Label, Severity};
pub use span::Span;
