use super::{clauses, read};
use insta::assert_snapshot;

#[test]
fn bodies_and_arguments_are_trees() {
    assert_eq!(clauses("DEFINITIONS d == 1 + 2; twice(x) == x * 2 INVARIANT twice(d)"), "((1 + 2) * 2)");
    assert_eq!(clauses("DEFINITIONS p == a, b INVARIANT p"), "(a |-> b)");
}

#[test]
fn arguments_after_a_plain_definition_apply_its_value() {
    assert_eq!(clauses("DEFINITIONS d == f~; at(g) == g(1) INVARIANT d(x) = at(h)"), "(Apply(~(f), x) = Apply(h, 1))");
}

#[test]
fn the_use_picks_between_a_formula_and_a_call() {
    assert_eq!(clauses("DEFINITIONS d == g(x) INVARIANT d INITIALISATION d"), "Apply(g, x)\nCall <--g(x)");
}

#[test]
fn a_parameter_may_be_assigned_or_bound() {
    let defined = "DEFINITIONS inc(v) == v := v + 1; pick(v) == v : (v > v$0); some(v) == #v.(v > 0)";
    assert_eq!(clauses(&format!("{defined} INITIALISATION inc(f(1))")), "Assign(Apply(f, 1), (Apply(f, 1) + 1))");
    assert_eq!(clauses(&format!("{defined} INITIALISATION pick(x)")), "BecomesSuchThat x((x > x$0))");
    assert_eq!(clauses(&format!("{defined} INVARIANT some(y)")), "Exists y((y > 0))");
}

#[test]
fn a_definition_may_stand_for_bound_names() {
    assert_eq!(clauses("DEFINITIONS both == a, b INVARIANT {both | a < b}"), "Comprehension a,b((a < b))");
}

#[test]
fn a_binder_hides_a_definition() {
    assert_eq!(clauses("DEFINITIONS n == 3 INVARIANT #n.(n > 0) & n = 3"), "(Exists n((n > 0)) & (3 = 3))");
}

#[test]
fn free_names_of_a_body_mean_what_they_do_at_the_use() {
    assert_eq!(clauses("DEFINITIONS big == y > 9; some == #y.(big) INVARIANT some"), "Exists y((y > 9))");
}

#[test]
fn an_external_s_body_is_never_expanded() {
    let defined =
        "DEFINITIONS EXTERNAL_FUNCTION_F == T --> T; F(x) == F(x); EXTERNAL_SUBSTITUTION_P == T; P(x) == skip";
    let expanded = clauses(&format!("{defined}; n == 1 INVARIANT F(n) INITIALISATION P(n)"));
    assert_eq!(expanded, "External F(1)\nExternal P(1)");
}

#[test]
fn a_span_knows_the_uses_that_led_to_it() {
    let read = read("MACHINE M DEFINITIONS inner(a) == a + 1; outer == inner(x) INVARIANT outer END");
    let sum = read.machine.unwrap().invariant.unwrap();
    let uses = |span| read.sources.expansions(span).map(|used| read.sources.text(used.used_at)).collect::<Vec<_>>();
    assert_eq!(uses(sum.span), ["inner(x)", "outer"]);
    assert_eq!(uses(sum.as_operator().unwrap().1[0].span), ["outer"]);
}

#[test]
fn mistakes_in_definitions() {
    let cases = [
        "DEFINITIONS big(x) == #y.(x < y) INVARIANT big(y + 1)",
        "DEFINITIONS a == b + 1; b == c; c == a INVARIANT b",
        "DEFINITIONS a == 1; a == 2; f(x, x) == x",
        "DEFINITIONS ASSERT_LTL == \"G e(a)\"; ASSERT_LTL == \"G e(b)\"",
        "DEFINITIONS f(x) == x; g == f(1, 2) INVARIANT g",
        "DEFINITIONS reset == x := 0; sum == 1 + 2 INVARIANT reset INITIALISATION sum",
        "DEFINITIONS inc(v) == v := v + 1 INITIALISATION inc(3)",
        "DEFINITIONS x == 3 VARIABLES x",
        "SETS S = T",
    ];
    assert_snapshot!(cases.map(|text| format!("{text}\n{}\n", clauses(text))).join("\n"));
}
