//! Trees to one flat, typed [`Model`]. Internal to bcheck.
//!
//! Invariant: every term of a model is well typed, and every name in it is declared exactly once.
mod machine; // The flat model.
mod name; // Names, each with an identity of its own.
mod operator; // The operators and binders of terms.
mod substitution; // Typed substitutions, and what they read and write.
mod term; // Typed expressions and predicates.
mod types; // B's types.

pub use bcheck_syntax::{Diagnostic, DiagnosticKind, Label, Severity, Span};
pub use machine::{Conjunct, GivenSet, Model, Operation, Unchecked};
pub use name::{Name, Role};
pub use operator::{Binder, Builtin, Op};
pub use substitution::{Chance, Subst, SubstKind};
pub use term::{Kind, Term};
pub use types::{Constructor, Freetype, FreetypeId, SetId, Type};
