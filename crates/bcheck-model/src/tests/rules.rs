use super::*;

/// The messages for operations over two integers and a function.
fn of_operations(operations: &str) -> Vec<String> {
    let header =
        "MACHINE M CONSTANTS c PROPERTIES c = 1 VARIABLES x, y, f INVARIANT x : NAT & y : NAT & f : NAT +-> NAT";
    messages(&[&format!("{header} INITIALISATION x, y, f := 0, 0, {{}} OPERATIONS {operations} END")])
}

fn of_initialisation(initialisation: &str) -> Vec<String> {
    messages(&[&format!("MACHINE M VARIABLES x, y INVARIANT x : NAT & y : NAT INITIALISATION {initialisation} END")])
}

#[test]
fn a_variable_is_written_once_at_a_time() {
    assert_eq!(of_operations("a = x := 1 || IF y = 0 THEN x := 2 END"), ["`x` is assigned twice at once"]);
    assert_eq!(of_operations("a = f(1), f(2) := 1, 2"), ["`f` is assigned twice at once"]);
    assert!(of_operations("a = BEGIN x := 1; x := 2 END || CHOICE y := 1 OR y := 2 END").is_empty());
}

#[test]
fn only_variables_outputs_and_locals_are_assigned() {
    assert_eq!(of_operations("a = c := 2"), ["`c` cannot be assigned: it is a constant"]);
    assert_eq!(of_operations("a(p) = p :: NAT"), ["`p` cannot be assigned: it is a parameter"]);
    assert_eq!(
        of_operations("a = LET b BE b = 1 IN b := 2 END"),
        ["`b` cannot be assigned: it is bound by ANY or LET"]
    );
}

#[test]
fn the_initialisation_sets_every_variable_before_reading_it() {
    assert_eq!(of_initialisation("x := 0"), ["the variable `y` is never initialised"]);
    assert_eq!(of_initialisation("x := 0 || y := x"), ["the INITIALISATION reads `x` before it has a value"]);
    assert!(of_initialisation("x := 0; y := x").is_empty());
    assert_eq!(
        of_initialisation("x := 0 || CHOICE y := 0 OR skip END"),
        ["warning: only some branches of the INITIALISATION give `y` a value"]
    );
}

#[test]
fn outputs_are_assigned_on_every_path() {
    assert_eq!(of_operations("r <-- a = skip"), ["the output `r` never gets a value"]);
    assert_eq!(
        of_operations("r <-- a = IF x = 0 THEN r := 1 END"),
        ["warning: only some branches of `a` give its output `r` a value"]
    );
}

#[test]
fn a_guard_that_types_an_output_loses_that_conjunct() {
    let model = model(&[
        "MACHINE M OPERATIONS r <-- a(p) = PRE r : BOOL THEN SELECT r : BOOL & p = 1 THEN r := TRUE END END END",
    ]);
    assert_eq!(guards(&model), ["a: p = 1"]);
}

#[test]
fn a_parameter_is_bounded_by_whatever_the_body_demands() {
    let model = model(&["MACHINE M OPERATIONS a(p) = ANY q WHERE q : 1..2 & p = q THEN skip END;
        b(p) = SELECT p = 1 THEN skip WHEN p = 2 THEN skip END END"]);
    assert_eq!(guards(&model), ["a: #q.(q : 1..2 & p = q)", "b: p = 1 or p = 2"]);
}

#[test]
fn hiding_a_name_of_the_machine_is_a_warning() {
    assert_eq!(
        of_operations("a(x) = PRE x : BOOL THEN skip END"),
        ["warning: `x` hides the variable of the same name"]
    );
    assert!(of_operations("a = PRE #b.(b = 1 & #b.(b = 2)) THEN skip END").is_empty());
}

#[test]
fn several_errors_come_in_one_run_and_each_once() {
    assert_eq!(
        of_operations("a = x := z + 1 || y := TRUE; b = x := x$0"),
        ["nothing is called `z`", "`:=` needs INTEGER, but `TRUE` is BOOL", "`$0` has no meaning here"]
    );
}

#[test]
fn a_mismatch_shows_where_each_type_came_from() {
    let machine = "MACHINE M VARIABLES n INVARIANT n : NAT INITIALISATION n := 0 OPERATIONS a(p) = PRE p : BOOL THEN n := p END END";
    let loaded = load_with(&[machine], &Settings::default());
    let labels = loaded.diagnostics[0].labels.iter().map(|label| (loaded.source_map.text(label.span), &*label.text));
    let expected = [
        ("p", "this is BOOL"),
        ("p : BOOL", "`p` got its type here"),
        ("n", "this is INTEGER"),
        ("n : NAT", "`n` got its type here"),
    ];
    assert_eq!(labels.collect::<Vec<_>>(), expected);
}

#[test]
fn labels_reach_their_conjuncts() {
    let model = model(&["MACHINE M ASSERTIONS /*@ label one */ 1 = 1 & 2 = 2; /*@ label both */ (3 = 3 & 0 = 0) END"]);
    let labels: Vec<_> = model.assertions.iter().map(|conjunct| conjunct.label.as_deref()).collect();
    assert_eq!(labels, [Some("one"), None, Some("both"), Some("both")]);
}
