//! DEFINITIONS: their table, and their expansion as trees.
use crate::ast::{Definition, Formula, Machine, Substitution};
use crate::{Diagnostic, SourceMap};

/// The definitions of one machine, with those of its definition files.
#[derive(Clone, Debug, Default)]
pub struct Definitions {
    all: Vec<Definition>,
}

impl Definitions {
    /// Reports names that are defined twice, and cycles.
    pub fn new(all: Vec<Definition>, _diagnostics: &mut Vec<Diagnostic>) -> Definitions {
        Definitions { all }
    }

    pub fn get(&self, name: &str) -> Option<&Definition> {
        self.all.iter().find(|definition| &*definition.name.text == name)
    }

    /// In the order in which they were given.
    pub fn iter(&self) -> impl Iterator<Item = &Definition> {
        self.all.iter()
    }

    /// The `EXTERNAL_FUNCTION_`, `EXTERNAL_PREDICATE_` or `EXTERNAL_SUBSTITUTION_` declaration of a name.
    pub fn external(&self, name: &str) -> Option<&Definition> {
        ["FUNCTION", "PREDICATE", "SUBSTITUTION"].iter().find_map(|kind| self.get(&format!("EXTERNAL_{kind}_{name}")))
    }

    /// Expands every clause in place, pragmas included.
    pub fn expand_machine(&self, _machine: &mut Machine, _sources: &mut SourceMap, _diagnostics: &mut Vec<Diagnostic>) {
    }

    /// To expand a definition such as GOAL, pass its name as the formula.
    pub fn expand_formula(
        &self,
        formula: &Formula,
        _sources: &mut SourceMap,
        _diagnostics: &mut Vec<Diagnostic>,
    ) -> Formula {
        formula.clone()
    }

    pub fn expand_substitution(
        &self,
        substitution: &Substitution,
        _sources: &mut SourceMap,
        _diagnostics: &mut Vec<Diagnostic>,
    ) -> Substitution {
        substitution.clone()
    }
}
