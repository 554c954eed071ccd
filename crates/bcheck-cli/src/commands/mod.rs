mod animate;
mod check;
mod dot;
mod eval;
mod export;
mod find;
mod lint;
mod manual;
mod prob;
mod replay;
mod simulate;
mod space;
mod tla;

use crate::context::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Explore every state, and check INVARIANT, ASSERTIONS and well-definedness (the default)
    Check(check::Check),
    /// Parse and type-check only
    Lint(lint::Lint),
    /// Evaluate an expression, or solve a predicate for its free names
    Eval(eval::Eval),
    /// Find the shortest trace to a state that satisfies a predicate
    Find(find::Find),
    /// Compute probabilities and expected rewards, exactly or with proven bounds
    Prob(prob::Prob),
    /// Estimate the same by sampling, or walk at random and check the INVARIANT
    Simulate(simulate::Simulate),
    /// Step through a machine at a prompt
    Animate(animate::Animate),
    /// Replay a .prob2trace file, and check each state on the way
    Replay(replay::Replay),
    /// Hand the model or its state space to another tool
    Export(export::Export),
    /// Print a script that completes bcheck's commands in a shell
    Completions(manual::Completions),
    /// Print the manual page
    Man(manual::Man),
}

impl Command {
    /// Gives the exit code.
    pub fn run(&self, context: &Context) -> u8 {
        match self {
            Command::Check(command) => context.finish(command.run(context)),
            Command::Lint(command) => context.finish(command.run(context)),
            Command::Eval(command) => command.run(context),
            Command::Find(command) => context.finish(command.run(context)),
            Command::Animate(command) => context.finish(command.run(context)),
            Command::Replay(command) => context.finish(command.run(context)),
            Command::Prob(command) => context.finish(command.run(context)),
            Command::Simulate(command) => context.finish(command.run(context)),
            Command::Export(command) => context.finish(command.run(context)),
            Command::Completions(command) => command.run(),
            Command::Man(command) => command.run(),
        }
    }
}
