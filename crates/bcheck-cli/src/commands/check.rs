use crate::context::Context;
use bcheck_engine::Report;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bcheck check Lift.mch --deadlock
  bcheck check Lift.mch --set-size PERSON=4 --symmetry
  bcheck check Track.mch --keep-going --strict --json")]
pub struct Check {
    /// A machine, refinement or implementation
    file: PathBuf,
}

impl Check {
    pub fn run(&self, context: &Context) -> Report {
        context.with_machine(&self.file, |machine| bcheck_engine::check(machine, &context.options))
    }
}
