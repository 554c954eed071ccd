use bcheck_engine::explain::Reason;
use bcheck_engine::replay::SavedAction;
use bcheck_engine::{Bindings, Finding, Report, Step, Trace};
use bcheck_syntax::{Diagnostic, DiagnosticKind, SourceMap, Span};
use serde_json::{Map, Value, json};

/// Raised when a field changes its meaning or goes away, not when one is added.
const FORMAT: u32 = 1;

pub fn report(report: &Report) -> Value {
    let map = &report.source_map;
    let mut object = Map::new();
    let mut set = |name: &str, value: Value| {
        if !value.is_null() {
            object.insert(name.to_owned(), value);
        }
    };
    set("format", json!(FORMAT));
    set("machine", json!(report.machine));
    set("result", json!(report.verdict().name()));
    set("message", json!(report.headline()));
    if let Some(counts) = report.counts {
        set("states", json!(counts.states));
        set("valuations", json!(counts.valuations));
        set("transitions", json!(counts.transitions));
        set("deadlocks", json!(counts.deadlocks));
        set("invariant_violations", json!(counts.invariant_violations));
    }
    if !report.coverage.is_empty() {
        set("coverage", report.coverage.iter().cloned().collect());
        set("never_ran", report.coverage.iter().filter(|(_, count)| *count == 0).map(|(name, _)| &**name).collect());
    }
    set("refused", json!(report.refusal.as_ref().map(|refusal| finding(refusal, map))));
    set("value", json!(report.value));
    if let Some(solutions) = &report.solutions {
        set("solutions", solutions.iter().map(bindings).collect());
    }
    if let Some(trace) = &report.trace {
        set("constants", bindings(&trace.constants));
        set("trace", steps(trace));
    }
    if !report.answers.is_empty() {
        set("answers", report.answers.iter().map(crate::answers::answer_json).collect());
    }
    if let Some(shares) = &report.distribution {
        set("distribution", shares.iter().map(crate::answers::share_json).collect());
    }
    set("seed", json!(report.seed));
    if !report.files.is_empty() {
        set("files", report.files.iter().map(|(file, part)| linted(file, part)).collect());
    }
    set("assumptions", json!(report.assumptions));
    let unchecked = report.unchecked.iter();
    set(
        "unchecked",
        unchecked.map(|it| located(json!({"kind": it.kind, "message": it.message}), it.span, map)).collect(),
    );
    let omissions = report.omissions.iter().map(|omission| {
        let fields = json!({"kind": omission.kind.name(), "message": omission.message, "help": omission.help});
        located(fields, omission.span, map)
    });
    set("incomplete", omissions.collect());
    set("findings", report.findings.iter().map(|it| finding(it, map)).collect());
    set("diagnostics", diagnostics(report));
    set("notes", json!(report.notes));
    Value::Object(object)
}

fn linted(file: &str, report: &Report) -> Value {
    without_nulls(json!({"file": file, "machine": report.machine, "result": report.verdict().name()}))
}

fn finding(finding: &Finding, map: &SourceMap) -> Value {
    let fields = json!({"kind": finding.kind.name(), "message": finding.message, "help": finding.help});
    let mut value = located(fields, finding.span, map);
    value["constants"] = bindings(&finding.trace.constants);
    value["trace"] = steps(&finding.trace);
    value["step"] = json!(finding.step);
    if let Some(conflict) = &finding.conflict {
        let conjuncts = conflict.conjuncts.iter().map(|(text, span)| located(json!({"formula": text}), *span, map));
        value["conflict"] = json!({"minimal": conflict.is_minimal, "conjuncts": conjuncts.collect::<Vec<_>>()});
    }
    value["attempt"] = json!(finding.attempt.as_ref().map(|attempt| {
        let operation = match &attempt.action {
            SavedAction::Setup => "SETUP_CONSTANTS",
            SavedAction::Initialisation => "INITIALISATION",
            SavedAction::Operation(name) => name,
        };
        json!({"operation": operation, "arguments": bindings(&attempt.arguments)})
    }));
    value["explanation"] = json!(finding.reason.as_ref().map(|it| reason(it, map)));
    if !finding.disabled.is_empty() {
        let disabled = finding.disabled.iter().map(|disabled| {
            let explanation = disabled.reason.as_ref().map(|it| reason(it, map));
            without_nulls(json!({"operation": disabled.operation, "explanation": explanation}))
        });
        value["disabled"] = disabled.collect();
    }
    without_nulls(value)
}

fn reason(told: &Reason, map: &SourceMap) -> Value {
    let fields = json!({"formula": told.formula, "truth": told.truth.word(), "note": told.note});
    let mut value = located(fields, told.span, map);
    value["witness"] = bindings(&told.witness);
    value["values"] = bindings(&told.values);
    value["because"] = told.because.iter().map(|part| reason(part, map)).collect();
    value
}

fn steps(trace: &Trace) -> Value {
    trace.steps.iter().map(step).collect()
}

fn step(step: &Step) -> Value {
    let mut value = json!({"operation": step.operation});
    value["arguments"] = bindings(&step.arguments);
    value["results"] = bindings(&step.results);
    value["state"] = bindings(&step.state);
    value
}

pub fn bindings(bindings: &Bindings) -> Value {
    Value::Object(bindings.iter().map(|(name, value)| (name.clone(), json!(value))).collect())
}

/// Those of a report and of its files, errors first.
fn diagnostics(report: &Report) -> Value {
    let reports = [report].into_iter().chain(report.files.iter().map(|(_, part)| part));
    let mut all: Vec<_> = reports.flat_map(|part| part.diagnostics.iter().map(|it| (it, &part.source_map))).collect();
    all.sort_by_key(|(diagnostic, _)| diagnostic.severity);
    all.into_iter().map(|(it, map)| diagnostic(it, map)).collect()
}

fn diagnostic(diagnostic: &Diagnostic, map: &SourceMap) -> Value {
    let kind = match diagnostic.kind {
        DiagnosticKind::Usage => "usage",
        DiagnosticKind::Io => "io",
        DiagnosticKind::Internal => "internal",
        DiagnosticKind::Syntax => "syntax",
        DiagnosticKind::Type => "type",
        DiagnosticKind::Unsupported => "unsupported",
        DiagnosticKind::Limit => "limit",
    };
    let severity = if diagnostic.is_error() { "error" } else { "warning" };
    let Diagnostic { message, help, labels, .. } = map.with_uses(diagnostic.clone());
    let fields = json!({"severity": severity, "kind": kind, "message": message, "help": help});
    let mut value = located(fields, labels.first().map_or(Span::NONE, |label| label.span), map);
    value["labels"] = labels.iter().map(|label| located(json!({"message": label.text}), label.span, map)).collect();
    value
}

/// An object with `file`, `line` and `column` added, if the span has a place.
pub fn located(mut object: Value, span: Span, map: &SourceMap) -> Value {
    if let Some(location) = map.location(span) {
        object["file"] = json!(location.file);
        object["line"] = json!(location.line);
        object["column"] = json!(location.column);
    }
    without_nulls(object)
}

fn without_nulls(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, value| !value.is_null());
    }
    object
}
