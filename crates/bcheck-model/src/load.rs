use crate::{Diagnostic, Model, Settings, Sources};
use bcheck_syntax::SourceMap;
use std::path::Path;

/// What loading made of a machine.
pub struct Loaded {
    pub source_map: SourceMap,
    /// Errors first, then warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// The model, unless there is an error.
    pub model: Option<Model>,
}

/// Reads a machine and all that it refers to. This recurses over formulas, so it wants a large stack.
pub fn load(_path: &Path, _sources: &dyn Sources, _settings: &Settings) -> Loaded {
    unimplemented!()
}

/// A model that declares only the standard library, for a formula by itself. The formula's literals decide MAXINT.
pub fn load_without_machine(_formula: &str, _settings: &Settings) -> Loaded {
    unimplemented!()
}
