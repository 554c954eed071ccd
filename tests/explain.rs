use crate::harness::on_machine;
use insta::assert_snapshot;
use serde_json::json;

/// What is said of one false or undefined assertion, below its place.
fn why(assertion: &str) -> String {
    let source = format!(
        "MACHINE M SETS P = {{ann, bob, cy}} DEFINITIONS small(set) == card(set) <= 1
         CONSTANTS age, pets, queue, n
         PROPERTIES age = {{ann |-> 1, bob |-> 7}} & pets = {{ann |-> 1, ann |-> 2}} & queue = [ann, bob, ann] & n = 5
         ASSERTIONS {assertion} END"
    );
    let run = on_machine(&source, &["check"]);
    assert_eq!(run.code, 1, "{run:?}");
    let text = run.stdout.split_once("╰── ").unwrap().1.split("  Constants:").next().unwrap().replace("   ╰────\n", "");
    text.trim_end().to_owned()
}

#[test]
fn a_function_is_told_its_flaw() {
    let assertions = [
        "age : P --> NATURAL",
        "age : P +-> 0..3",
        "age : {ann} +-> NATURAL",
        "pets : P +-> NATURAL",
        "age : P +->> {1, 7, 9}",
        "queue : iseq(P)",
        "{1} <<| queue : seq(P)",
        "[age] : seq(P +-> 0..3)",
    ];
    assert_snapshot!(assertions.map(|assertion| format!("{assertion}\n  {}\n", why(assertion))).concat());
}

#[test]
fn a_predicate_is_followed_to_the_part_that_decides() {
    let assertions = [
        "n : 0..3",
        "n : 1..card(age)",
        "n /= 5",
        "dom(age) = {bob, cy}",
        "ran(queue) <: {ann}",
        "!p.(p : dom(age) => age(p) < n)",
        "#p.(p : dom(age) & age(p) > 9)",
        "n > 7 or small(dom(age))",
        "n = 5 <=> ann /: dom(age)",
        "n : {k | k : NATURAL & k mod 2 = 0}",
    ];
    assert_snapshot!(assertions.map(|assertion| format!("{assertion}\n  {}\n", why(assertion))).concat());
}

#[test]
fn an_undefined_expression_shows_its_operands_and_its_mend() {
    let assertions = ["!p.(p : P => age(p) > 0)", "pets(ann) = 1", "10 / (n - 5) = 1", "size({1} <<| queue) = 2"];
    assert_snapshot!(assertions.map(|assertion| format!("{assertion}\n  {}\n", why(assertion))).concat());
}

#[test]
fn a_fault_in_a_step_has_the_values_of_that_moment() {
    let source = "MACHINE M VARIABLES n INVARIANT n : INTEGER INITIALISATION n := 1 OPERATIONS
        later = BEGIN n := n - 1; n := 6 / n END;
        chosen = ANY k WHERE k : 0..2 THEN n := 0 / (k - 1) + 1 END;
        asserted(k) = PRE k : 0..2 THEN ASSERT k + n < 3 THEN skip END END;
        looping = VAR i IN i := 2; WHILE i >= 0 DO n := 2 mod i; i := i - 1 INVARIANT i >= -1 VARIANT i + 1 END END
        END";
    let report = on_machine(source, &["check", "--keep-going", "--json"]).json();
    let values = |position: usize| &report["findings"][position]["explanation"]["values"];
    assert_eq!(values(0), &json!({"n": "0"}));
    assert_eq!(values(1), &json!({"k - 1": "0", "k": "1"}));
    assert_eq!(values(2), &json!({"k + n": "3", "k": "2", "n": "1"}));
    assert_eq!(report["findings"][2]["attempt"], json!({"operation": "asserted", "arguments": {"k": "2"}}));
    // The value that `i` had before the loop would be a lie.
    assert_eq!((values(3), &report["findings"][3]["kind"]), (&json!(null), &json!("well-definedness")));
}

#[test]
fn a_deadlock_shows_what_blocks_each_operation() {
    let source = "MACHINE M SETS P = {ann, bob} VARIABLES n, here INVARIANT n : 0..3 & here <: P
        INITIALISATION n := 2 || here := {ann} OPERATIONS
        plain = PRE n < 2 THEN skip END;
        single(p) = PRE p : here & p /= ann THEN skip END;
        several(k) = PRE k : 1..3 & k * n > 10 THEN skip END;
        chosen = ANY p WHERE p : here - {ann} THEN here := {p} END;
        branches = SELECT n = 0 THEN skip WHEN n = 1 THEN skip END;
        later = BEGIN n := n + 1; SELECT n = 0 THEN skip END END
        END";
    assert_snapshot!(on_machine(source, &["check", "--deadlock"]).text());
    let report = on_machine(source, &["check", "--deadlock", "--json"]).json();
    assert_eq!(report["findings"][0]["disabled"][1]["explanation"]["witness"], json!({"p": "ann"}));
}

#[test]
fn impossible_properties_name_the_conjunct_that_cannot_be_met() {
    let source = "MACHINE M CONSTANTS a, b PROPERTIES a : 1..5 & b : 1..5 & a < b & a + b = 11 & a > 0 END";
    let report = on_machine(source, &["check", "--json"]).json();
    assert_eq!(report["findings"][0]["explanation"]["formula"], "a + b = 11");
    assert_eq!(report["findings"][0]["column"], source.find("a + b").unwrap() + 1);
}

#[test]
fn a_finished_run_lists_the_operations_that_never_ran() {
    let source = "MACHINE M VARIABLES n INVARIANT n : 0..1 INITIALISATION n := 0
        OPERATIONS flip = n := 1 - n; dead = PRE n = 2 THEN skip END END";
    assert!(on_machine(source, &["check"]).stdout.contains("Never ran: dead\n"));
    assert_eq!(on_machine(source, &["check", "--json"]).json()["never_ran"], json!(["dead"]));
}
