//! Trees to one flat, typed [`Model`]. Internal to bcheck.
//!
//! Invariant: every term of a model is well typed, and every name in it is declared exactly once.
mod formula; // Types further formulas against a model.
mod load; // From files to a model.
mod machine; // The flat model.
mod name; // Names, each with an identity of its own.
mod operator; // The operators and binders of terms.
mod settings; // What the user fixes from outside.
mod substitution; // Typed substitutions, and what they read and write.
mod term; // Typed expressions and predicates.
mod text; // Types and terms as B text.
mod types; // B's types.

pub use bcheck_syntax::{Diagnostic, DiagnosticKind, Label, Severity, SourceMap, Span};
pub use formula::{Defined, Reading, Typed};
pub use load::{Loaded, load, load_without_machine};
pub use machine::{Conjunct, GivenSet, Model, Operation, Unchecked};
pub use name::{Name, Role};
pub use operator::{Binder, Builtin, Op};
pub use settings::{Settings, Sources};
pub use substitution::{Chance, Subst, SubstKind};
pub use term::{Kind, Term};
pub use types::{Constructor, Freetype, FreetypeId, SetId, Type};
