use crate::Unchecked;
use crate::explain::{Conflict, Disabled, Reason};
use crate::replay::SavedStep;
use bcheck_syntax::{Diagnostic, Severity, SourceMap, Span};

/// The answer of a command. Each command fills the fields that apply to it.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub machine: Option<String>,
    /// The words after "holds:", or after "violated:" if the report is `refuted`.
    pub summary: String,
    /// The answer is no, though nothing is wrong with the machine: a false predicate or bound, an unreachable goal.
    pub refuted: bool,
    pub counts: Option<Counts>,
    /// The number of transitions of each operation, in the model's order, if a search ran to its end.
    pub coverage: Vec<(String, u64)>,
    pub assumptions: Vec<String>,
    pub unchecked: Vec<Unchecked>,
    /// What a limit, an interrupt or a window left out.
    pub omissions: Vec<Omission>,
    pub findings: Vec<Finding>,
    pub diagnostics: Vec<Diagnostic>,
    /// Sentences of advice.
    pub notes: Vec<String>,
    /// The trace that `find` found.
    pub trace: Option<Trace>,
    /// The impossible step that `replay` was told to expect.
    pub refusal: Option<Box<Finding>>,
    /// The value that `eval` found.
    pub value: Option<String>,
    /// Whether that is the truth of a predicate, and no member of BOOL.
    pub is_predicate: bool,
    /// The values that `eval` found for the free names of a predicate.
    pub solutions: Option<Vec<Bindings>>,
    /// What `prob` and `simulate` found, one for each query.
    pub answers: Vec<crate::Answer>,
    pub distribution: Option<Vec<crate::Share>>,
    /// The seed that repeats a simulation.
    pub seed: Option<u64>,
    /// A report for each file of `lint`, since each has a source map of its own.
    pub files: Vec<(String, Report)>,
    /// For every span of this report.
    pub source_map: SourceMap,
}

/// In rising order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Holds,
    Incomplete,
    Violated,
    Error,
}

/// As ProB counts: the root and each valuation of the constants are states.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub states: u64,
    /// How many of the states are valuations of the constants.
    pub valuations: u64,
    pub transitions: u64,
    pub deadlocks: u64,
    /// The states in which some conjunct of the INVARIANT is false.
    pub invariant_violations: u64,
}

/// Something wrong with the machine's behaviour.
#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: FindingKind,
    pub message: String,
    pub span: Span,
    /// The words that stand at the span.
    pub label: String,
    pub help: Option<String>,
    /// To the state that is wrong, or out of which a step goes wrong.
    pub trace: Trace,
    /// The step out of the trace's last state that goes wrong or is not possible.
    pub attempt: Option<SavedStep>,
    /// Which step of a saved trace fails to replay, counted from 1 as the file lists them.
    pub step: Option<usize>,
    pub reason: Option<Reason>,
    /// For a deadlock, what blocks each operation.
    pub disabled: Vec<Disabled>,
    /// Where there is no initial state, the conjuncts that rule it out.
    pub conflict: Option<Conflict>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FindingKind {
    Invariant,
    Assertion,
    Deadlock,
    WellDefinedness,
    Precondition,
    Loop,
    Probability,
    NoInitialState,
    Replay,
}

/// Names and their values as B text, in the order of their declaration.
pub type Bindings = Vec<(String, String)>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    pub constants: Bindings,
    /// From INITIALISATION on.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    pub operation: String,
    pub arguments: Bindings,
    pub results: Bindings,
    /// Every variable, after the step.
    pub state: Bindings,
}

/// One reason for the verdict `incomplete`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Omission {
    pub kind: OmissionKind,
    pub message: String,
    pub span: Span,
    pub help: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OmissionKind {
    Interrupt,
    Timeout,
    Memory,
    States,
    Window,
    /// A value or a computation that is too large, or a construct that cannot run.
    Limit,
    /// A random walk, which proves nothing.
    Sampling,
    /// Something in [`Report::unchecked`], under `--strict`.
    Unchecked,
}

impl Report {
    /// The report of unusable input that has no place in a file.
    pub fn error(diagnostic: Diagnostic) -> Report {
        Report { diagnostics: vec![diagnostic], ..Report::default() }
    }

    pub fn verdict(&self) -> Verdict {
        let own = if self.diagnostics.iter().any(Diagnostic::is_error) {
            Verdict::Error
        } else if self.refuted || !self.findings.is_empty() {
            Verdict::Violated
        } else if !self.omissions.is_empty() {
            Verdict::Incomplete
        } else {
            Verdict::Holds
        };
        self.files.iter().map(|(_, report)| report.verdict()).fold(own, Verdict::max)
    }

    /// The sentence that follows the verdict.
    pub fn headline(&self) -> &str {
        let first = match self.verdict() {
            Verdict::Error => self.diagnostics.iter().find(|it| it.is_error()).map(|error| &error.message),
            Verdict::Violated => self.findings.first().map(|finding| &finding.message),
            Verdict::Incomplete => self.omissions.first().map(|omission| &omission.message),
            Verdict::Holds => None,
        };
        first.unwrap_or(&self.summary)
    }

    /// Makes each warning an error, and whatever is unchecked an omission.
    pub fn make_strict(&mut self) {
        for warning in self.diagnostics.iter_mut().filter(|diagnostic| !diagnostic.is_error()) {
            warning.severity = Severity::Error;
            warning.help.get_or_insert_with(|| "this is a warning, which --strict makes an error".into());
        }
        if !self.unchecked.is_empty() {
            self.omit(Omission::new(OmissionKind::Unchecked, "--strict allows nothing to stay unchecked"));
        }
        self.files.iter_mut().for_each(|(_, report)| report.make_strict());
    }

    /// Lists an omission, unless it is listed.
    pub fn omit(&mut self, omission: Omission) {
        if !self.omissions.contains(&omission) {
            self.omissions.push(omission);
        }
    }

    /// Lists an assumption, unless it is listed.
    pub fn assume(&mut self, assumption: String) {
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
    }
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Holds => "holds",
            Verdict::Incomplete => "incomplete",
            Verdict::Violated => "violated",
            Verdict::Error => "error",
        }
    }
}

impl Finding {
    /// With no place and an empty trace.
    pub fn new(kind: FindingKind, message: impl Into<String>) -> Finding {
        let (message, label, trace) = (message.into(), String::new(), Trace::default());
        let (attempt, step, reason, disabled, conflict) = (None, None, None, Vec::new(), None);
        Finding { kind, message, span: Span::NONE, label, help: None, trace, attempt, step, reason, disabled, conflict }
    }

    pub fn at(self, span: Span, label: impl Into<String>) -> Finding {
        Finding { span, label: label.into(), ..self }
    }
}

impl FindingKind {
    pub fn name(self) -> &'static str {
        match self {
            FindingKind::Invariant => "invariant",
            FindingKind::Assertion => "assertion",
            FindingKind::Deadlock => "deadlock",
            FindingKind::WellDefinedness => "well-definedness",
            FindingKind::Precondition => "precondition",
            FindingKind::Loop => "loop",
            FindingKind::Probability => "probability",
            FindingKind::NoInitialState => "no-initial-state",
            FindingKind::Replay => "replay",
        }
    }
}

impl Omission {
    pub fn new(kind: OmissionKind, message: impl Into<String>) -> Omission {
        Omission { kind, message: message.into(), span: Span::NONE, help: None }
    }

    pub fn at(self, span: Span) -> Omission {
        Omission { span, ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Omission {
        Omission { help: Some(help.into()), ..self }
    }
}

impl OmissionKind {
    pub fn name(self) -> &'static str {
        match self {
            OmissionKind::Interrupt => "interrupt",
            OmissionKind::Timeout => "timeout",
            OmissionKind::Memory => "memory",
            OmissionKind::States => "states",
            OmissionKind::Window => "window",
            OmissionKind::Limit => "limit",
            OmissionKind::Sampling => "sampling",
            OmissionKind::Unchecked => "unchecked",
        }
    }
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// `1 state`, `1,024 states`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}
