use crate::{Diagnostic, Model, Name, Span, Term, Type};
use bcheck_syntax::SourceMap;

/// How to read a formula against a model. The default takes any expression or predicate over the model's names.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// Further names in scope, such as the parameters of an operation.
    pub names: Vec<Name>,
    /// `Type::Pred` asks for a predicate, and `Type::Fraction` for exact arithmetic as in a pragma.
    pub expected: Option<Type>,
    /// Whether undeclared names are unknowns to solve for, instead of errors.
    pub unknowns: bool,
}

/// A typed formula.
#[derive(Clone, Debug)]
pub struct Typed {
    pub term: Term,
    /// The undeclared names, in the order of their first use.
    pub unknowns: Vec<Name>,
    pub warnings: Vec<Diagnostic>,
    /// What the formula depends on beyond [`Model::assumptions`], such as MAXINT.
    pub assumptions: Vec<String>,
}

/// A definition of the main machine.
#[derive(Clone, Debug)]
pub struct Defined {
    pub name: String,
    pub parameters: usize,
    /// The span of the body.
    pub span: Span,
    /// The value of a body that is one string literal.
    pub string: Option<String>,
}

impl Model {
    /// Adds a text to the source map under the name `origin`, then parses and types it.
    pub fn formula(
        &self,
        _source_map: &mut SourceMap,
        _origin: &str,
        _text: &str,
        _reading: &Reading,
    ) -> Result<Typed, Vec<Diagnostic>> {
        unimplemented!()
    }

    /// The definitions whose names start with `prefix`, in the order of the file.
    pub fn definitions(&self, _prefix: &str) -> Vec<Defined> {
        unimplemented!()
    }

    /// Types the body of a definition without parameters, such as GOAL, by itself. `None` if there is no such one.
    pub fn definition(
        &self,
        _source_map: &mut SourceMap,
        _name: &str,
        _reading: &Reading,
    ) -> Option<Result<Typed, Vec<Diagnostic>>> {
        unimplemented!()
    }
}
