use crate::finding::{no_initial_state, of_fault};
use crate::trace::{Transition, bindings, last_state, trace};
use crate::{Checks, Machine, Options, Progress, Report, Sources, counted};
use bcheck_eval::{Batch, Changed, Phase, Program, Value, Worker};
use bcheck_model::{Reading, Role, Type, Typed};
use std::path::Path;

/// How many solutions of a predicate to look for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Solutions {
    First,
    All,
}

/// Evaluates a formula, or solves a predicate for its free names.
///
/// With a machine, constants and variables have the values of its first initial state.
pub fn eval(text: &str, file: Option<&Path>, sources: &dyn Sources, wanted: Solutions, options: &Options) -> Report {
    let machine = match file {
        Some(path) => Machine::load(path, sources, options),
        None => Machine::from_loaded(bcheck_model::load_without_machine(text, &options.settings), options),
    };
    let mut report = machine.and_then(|machine| evaluate(machine, text, wanted, options)).unwrap_or_else(|it| *it);
    report.machine = report.machine.filter(|_| file.is_some());
    report
}

fn evaluate(mut machine: Machine, text: &str, wanted: Solutions, options: &Options) -> Result<Report, Box<Report>> {
    let mut typed = machine.formula("formula", text, &Reading { unknowns: true, ..Reading::default() })?;
    if *typed.term.ty() != Type::Pred && !typed.unknowns.is_empty() {
        // Only a predicate can be solved. In an expression, such a name is the usual error.
        typed = machine.formula("formula", text, &Reading::default())?;
    }
    let reads = |role| typed.term.free_names().iter().any(|name| name.role() == role);
    let phase = match (reads(Role::Variable), reads(Role::Constant)) {
        (true, _) => Phase::Running,
        (false, true) => Phase::Constants,
        (false, false) => Phase::Root,
    };
    let checks = Checks { invariant: false, assertions: false };
    // A second solution only serves to say that the first is not the only one.
    let batch = Some(Batch { solutions: 2, work: 2_000_000 });
    let program = machine.compile(options, bcheck_eval::Options { checks, batch, ..options.evaluation() });
    let (mut worker, mut report) = (program.worker(), Report { unchecked: Vec::new(), ..machine.report() });
    report.is_predicate = *typed.term.ty() == Type::Pred;
    if let Some(path) = first_path(&program, &mut worker, phase, &mut report, options) {
        options.control.set_progress(Progress::Busy("evaluating"));
        let state = last_state(&path);
        if typed.unknowns.is_empty() {
            match worker.value(&typed.term, state, &[]) {
                Ok(value) => {
                    report.refuted = *typed.term.ty() == Type::Pred && value == Value::Bool(false);
                    report.summary = value.text(typed.term.ty(), &machine.model);
                    report.value = Some(report.summary.clone());
                }
                Err(stop) => report.add_stop(&stop, options),
            }
        } else {
            solve(&program, &mut worker, &typed, state, wanted, &mut report, options);
        }
        if let Some(finding) = report.findings.first_mut() {
            finding.trace = trace(&program, &mut worker, &path);
        }
    }
    Ok(report)
}

fn solve(
    program: &Program,
    worker: &mut Worker,
    typed: &Typed,
    state: &[u8],
    wanted: Solutions,
    report: &mut Report,
    options: &Options,
) {
    let most = if wanted == Solutions::All { usize::MAX } else { 1 };
    let (solutions, stop) = worker.solve(&typed.unknowns, &typed.term, state, &[], most);
    let stop = stop.filter(|_| solutions.len() < most);
    report.refuted = solutions.is_empty() && stop.is_none();
    if report.refuted || !solutions.is_empty() {
        report.summary = if report.refuted { "FALSE" } else { "TRUE" }.to_owned();
        report.value = Some(report.summary.clone());
    }
    match stop {
        Some(stop) => report.add_stop(&stop, options),
        None if wanted == Solutions::All => {
            report.notes.push(format!("{}.", counted(solutions.len() as u64, "solution")))
        }
        None => {}
    }
    report.solutions =
        Some(solutions.iter().map(|values| bindings(program.model(), &typed.unknowns, values)).collect());
}

/// The steps to the first state of a phase. If there is none, the report says why.
fn first_path(
    program: &Program,
    worker: &mut Worker,
    phase: Phase,
    report: &mut Report,
    options: &Options,
) -> Option<Vec<Transition>> {
    let (mut path, mut has_others) = (Vec::new(), false);
    while ![phase, Phase::Running].contains(&program.phase(last_state(&path))) {
        let expansion = worker.expand(last_state(&path), Changed::MAX).clone();
        has_others |= expansion.successors.len() > 1 || !expansion.gaps.is_empty() || program.batch_was_full();
        let Some(first) = expansion.successors.first() else {
            report.findings.extend(expansion.faults.first().map(|fault| of_fault(program, worker, &path, fault)));
            expansion.gaps.iter().for_each(|gap| report.add_stop(&gap.stop, options));
            if expansion.faults.is_empty() && expansion.gaps.is_empty() {
                let model = program.model();
                report.findings.push(no_initial_state(model, !model.has_setup || !path.is_empty()));
            }
            return None;
        };
        let (label, target) = (expansion.label(first).to_vec(), expansion.target(first).to_vec());
        path.push(Transition { action: first.action, label, target });
    }
    match (phase, has_others) {
        (Phase::Running, true) => report.assume("the first of the initial states".into()),
        (Phase::Running, false) => report.assume("the initial state".into()),
        (_, true) => report.assume("the first of the valuations of the constants".into()),
        (_, false) => {}
    }
    Some(path)
}
