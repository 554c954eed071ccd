//! Each stated limit on input is a located refusal, and what is just below it runs.
use crate::harness::{Folder, on_machine};
use bcheck_syntax::limits::{MAX_DIGITS, MAX_EXPANDED_NODES, MAX_FILE_BYTES, MAX_NESTING};

const DEEPEST: usize = MAX_NESTING as usize;

fn machine(definitions: &str, invariant: &str, body: &str) -> String {
    format!(
        "MACHINE M DEFINITIONS one == 1; {definitions}\nVARIABLES x\nINVARIANT x : 0..1 & {invariant}\n\
         INITIALISATION x := 0\nOPERATIONS flip = {body}\nEND"
    )
}

fn with_invariant(definitions: &str, invariant: &str) -> String {
    machine(definitions, invariant, "x := 1 - x")
}

fn nested(before: &str, core: &str, after: &str, depth: usize) -> String {
    format!("{}{core}{}", before.repeat(depth), after.repeat(depth))
}

/// Machines that nest about this deep, each in its own way, with the line on which they do.
fn deep_machines(depth: usize) -> [(String, u32); 6] {
    let chain: String = (1..depth).map(|level| format!("d{level} == d{};", level - 1)).collect();
    [
        (with_invariant("", &format!("x{} >= 0", " + x".repeat(depth))), 3),
        (with_invariant("", &nested("not(not(", "x >= 0", "))", depth / 2)), 3),
        (with_invariant("", &nested("x >= 0 & (x < 0 or (", "x >= 0", "))", depth / 2)), 3),
        (with_invariant("", &format!("IF x = 0 THEN 0{} ELSE 1 END = x", " ELSIF x = 2 THEN 2".repeat(depth))), 3),
        (with_invariant(&format!("d0 == x >= 0; {chain}"), &format!("d{}", depth - 1)), 3),
        (machine("", "x >= 0", &nested("IF x >= 0 THEN ", "x := 1 - x", " END", depth)), 5),
    ]
}

#[track_caller]
fn assert_refused(source: &str, line: u32, limit: usize) {
    let report = on_machine(source, &["check", "--json"]).json();
    let error = &report["diagnostics"][0];
    assert_eq!((&error["kind"], &error["line"]), (&"limit".into(), &line.into()), "{report}");
    assert!(error["message"].as_str().unwrap().contains(&limit.to_string()), "{report}");
}

#[track_caller]
fn assert_holds(source: &str, transitions: usize) {
    let report = on_machine(source, &["check", "--json"]).json();
    assert_eq!((&report["result"], &report["transitions"]), (&"holds".into(), &transitions.into()), "{report}");
}

#[test]
fn nesting_just_below_the_limit_runs() {
    deep_machines(DEEPEST - 10).iter().for_each(|(source, _)| assert_holds(source, 3));
}

#[test]
fn deeper_nesting_is_refused() {
    for depth in [DEEPEST + 10, 10 * DEEPEST] {
        deep_machines(depth).iter().for_each(|(source, line)| assert_refused(source, *line, DEEPEST));
    }
}

#[test]
fn brackets_and_lists_do_not_count_as_nesting() {
    let long = 3 * DEEPEST;
    assert_holds(&with_invariant("", &nested("(", "x >= 0", ")", long)), 3);
    assert_holds(&with_invariant("", &format!("(x >= 0{})", " or x = 2".repeat(long))), 3);
    assert_holds(&with_invariant("", &format!("x >= 0{}", " & x < 2".repeat(long))), 3);
    assert_holds(&machine("", "x >= 0", &format!("BEGIN x := 1 - x{} END", " ; x := x".repeat(long))), 3);
    assert_holds(&machine("", "x >= 0", &format!("x := 1 - x{}", " || skip".repeat(long))), 3);
    assert_holds(
        &machine(
            "",
            "x >= 0",
            &format!("IF x = 2 THEN skip{} ELSE x := 1 - x END", " ELSIF x = 3 THEN skip".repeat(long)),
        ),
        3,
    );
}

#[test]
fn definitions_that_double_each_other_are_refused() {
    let doubling: String = (1..=40).map(|level| format!("d{level} == d{0} + d{0};", level - 1)).collect();
    assert_refused(&with_invariant(&format!("d0 == x; {doubling}"), "d40 >= 0"), 3, MAX_EXPANDED_NODES);
}

#[test]
fn a_number_with_too_many_digits_is_refused() {
    assert_holds(&with_invariant("", &format!("x < {}", "9".repeat(MAX_DIGITS))), 3);
    assert_refused(&with_invariant("", &format!("x < {}", "9".repeat(MAX_DIGITS + 1))), 3, MAX_DIGITS);
}

#[test]
fn a_file_that_is_too_large_is_refused() {
    let folder = Folder::with(&[]);
    std::fs::File::create(folder.path().join("M.mch")).unwrap().set_len(MAX_FILE_BYTES as u64 + 1).unwrap();
    let report = folder.run(&["M.mch", "--json"]).json();
    assert_eq!(report["diagnostics"][0]["kind"], "limit");
    assert_eq!(report["diagnostics"][0]["message"], "M.mch is larger than 64 MB, the limit for one file");
}
