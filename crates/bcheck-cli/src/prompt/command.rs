use super::usage;
use bcheck_engine::{Model, suggesting};
use bcheck_syntax::Diagnostic;

pub const HELP: &str = "  N                 Take the listed step with this number
  NAME, NAME(A,_)   Run an operation; `_` leaves an argument open, and Tab completes names
  FORMULA           Evaluate an expression or a predicate here (`eval 3` for a bare number)
  why [NAME(A,_)]   Say why an operation is disabled, or why each one is
  more              List the next steps of a long list
  back [N]          Take steps back
  forward [N]       Take them again
  random [N]        Take random steps, up to the first violation
  state             Show the state and all its steps again
  trace             Show the steps so far
  save FILE         Save them as a .prob2trace file, or as a page if FILE ends in .html
  load FILE         Go to the end of a saved trace
  restart           Go back to the start
  quit              Leave; so does Ctrl-D
  Where the machine has one of these names itself, put a colon before the command, as in `:back`.
";

pub const WORDS: [&str; 13] =
    ["back", "eval", "forward", "help", "load", "more", "quit", "random", "restart", "save", "state", "trace", "why"];

#[derive(Debug, PartialEq, Eq)]
pub enum Command<'a> {
    Nothing,
    Choose(usize),
    Call(&'a str),
    Evaluate(&'a str),
    Why(&'a str),
    More,
    Back(usize),
    Forward(usize),
    Random(usize),
    State,
    Trace,
    Save(&'a str),
    Load(&'a str),
    Restart,
    Help,
    Quit,
}

impl<'a> Command<'a> {
    pub fn parse(line: &'a str, model: &Model) -> Result<Command<'a>, Diagnostic> {
        let line = line.trim();
        let (is_forced, line) = line.strip_prefix(':').map_or((false, line), |rest| (true, rest));
        let (word, rest) = line.split_at(line.find(|next| !is_in_name(next)).unwrap_or(line.len()));
        let rest = rest.trim();
        let is_operation = model.operations.iter().any(|operation| operation.name == word);
        let is_known = !is_forced && (is_operation || names(model).any(|name| name == word));
        // A file name or a count cannot go on from a name of the machine, so `load x` is the command in any case.
        let is_own = is_known
            && (rest.is_empty()
                || !rest.starts_with(is_in_name)
                || rest.starts_with("mod ")
                || rest.starts_with("or "));
        let count = || match rest {
            "" => Ok(1),
            _ => rest
                .parse()
                .ok()
                .filter(|count| *count > 0)
                .ok_or_else(|| usage(format!("`{word}` takes a number of steps, not `{rest}`"))),
        };
        let needed = |what: &str| if rest.is_empty() { Err(usage(format!("`{word}` needs {what}"))) } else { Ok(rest) };
        Ok(match (word, rest) {
            _ if line.is_empty() || line.starts_with("//") => Command::Nothing,
            _ if let Ok(number) = line.parse() => Command::Choose(number),
            _ if is_own && is_operation => Command::Call(line),
            _ if is_own => Command::Evaluate(line),
            ("help", "") | ("", "?") => Command::Help,
            ("quit" | "exit" | "q", "") => Command::Quit,
            ("more", "") => Command::More,
            ("state", "") => Command::State,
            ("trace", "") => Command::Trace,
            ("restart", "") => Command::Restart,
            ("back", _) => Command::Back(count()?),
            ("forward", _) => Command::Forward(count()?),
            ("random", _) => Command::Random(count()?),
            ("why", _) => Command::Why(rest),
            ("eval", _) => Command::Evaluate(needed("a formula")?),
            ("save", _) => Command::Save(needed("the name of a file")?),
            ("load", _) => Command::Load(needed("the name of a file")?),
            _ if is_forced => return Err(usage(format!("there is no command `{word}`")).help("`help` lists them")),
            _ => Command::Evaluate(line),
        })
    }
}

/// The error for a line that failed as a formula, if it starts much like a command or a call.
pub fn slip(line: &str, model: &Model) -> Option<Diagnostic> {
    let (word, rest) = line.split_at(line.find(|next| !is_in_name(next)).unwrap_or(line.len()));
    let is_formula =
        rest.trim().starts_with(|next| !is_in_name(next) && next != '(') || names(model).any(|name| name == word);
    let candidates = WORDS.into_iter().chain(model.operations.iter().map(|operation| &*operation.name));
    let error = suggesting(usage(format!("`{word}` is neither a command nor an operation")), word, candidates);
    (error.help.is_some() && !is_formula).then_some(error)
}

pub fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '.'
}

/// What a formula can name.
pub fn names(model: &Model) -> impl Iterator<Item = &str> {
    let sets = model.sets.iter().flat_map(|set| set.elements.iter().take(1000).chain([&set.name])).map(String::as_str);
    model.variables.iter().chain(&model.constants).map(|name| name.text()).chain(sets)
}
