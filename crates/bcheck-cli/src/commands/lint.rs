use crate::context::Context;
use bcheck_engine::{FileSystem, Report};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  bcheck lint *.mch *.ref --strict")]
pub struct Lint {
    /// Machines, refinements or implementations
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Lint {
    pub fn run(&self, context: &Context) -> Report {
        bcheck_engine::lint(&self.files, &FileSystem, &context.options)
    }
}
