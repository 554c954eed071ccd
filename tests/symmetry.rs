use crate::harness::{Folder, bcheck, on_machine};
use insta::assert_snapshot;
use serde_json::Value;
use std::collections::BTreeSet;

fn reduced(source: &str, flags: &[&str]) -> Value {
    on_machine(source, &[&["check", "--json", "--symmetry"], flags].concat()).json()
}

/// The number of classes among the values of `x` that one step at a time leads to.
fn classes(sizes: &str, typing: &str, start: &str, step: &str) -> u64 {
    let source = format!(
        "MACHINE M SETS V; W DEFINITIONS {sizes} VARIABLES x INVARIANT {typing} INITIALISATION {start}
        OPERATIONS step = {step} END"
    );
    let report = reduced(&source, &[]);
    assert_eq!(report["result"], "holds", "{report}");
    report["states"].as_u64().unwrap() - 1
}

#[test]
fn graphs_fall_into_the_known_classes() {
    let edge = "ANY a, b WHERE a : V & b : V & a /= b & a |-> b /: x THEN x := x \\/ {a |-> b, b |-> a} END";
    assert_eq!(classes("scope_V == 6", "x : V <-> V", "x := {}", edge), 156);
    assert_eq!(classes("scope_V == 7", "x : V <-> V", "x := {}", edge), 1044);
}

/// The sequences A000595, A001372, A028657, A000612 (twice) and A000041 of the OEIS.
#[test]
fn other_structures_fall_into_the_known_classes() {
    let add = |set: &str| format!("ANY e WHERE e : {set} THEN x := x \\/ {{e}} END");
    assert_eq!(classes("scope_V == 3", "x : V <-> V", "x := {}", &add("V * V")), 104);
    assert_eq!(
        classes("scope_V == 5", "x : V --> V", "x := id(V)", "ANY a, b WHERE a : V & b : V THEN x(a) := b END"),
        47
    );
    assert_eq!(classes("scope_V == 3; scope_W == 3", "x : V <-> W", "x := {}", &add("V * W")), 36);
    assert_eq!(classes("scope_V == 3", "x <: POW(V)", "x := {}", &add("POW(V)")), 80);
    let join = "ANY a, b WHERE a : x & b : x THEN x := x - {a, b} \\/ {a \\/ b} END";
    assert_eq!(classes("scope_V == 12", "x <: POW(V)", "x := ran(%v.(v : V | {v}))", join), 77);
}

#[test]
fn the_classes_of_a_mixed_state_are_those_of_brute_force() {
    let source = "MACHINE M SETS V DEFINITIONS scope_V == 3 CONSTANTS boss PROPERTIES boss <: V & card(boss) = 1
        VARIABLES queue, weight, link INVARIANT queue : seq(V) & weight : V --> 0..1 & link : V * BOOL +-> V
        INITIALISATION ANY a, b WHERE a : V & b : V THEN queue := [a, b] END || weight :: V --> 0..1 ||
            ANY f WHERE f : V --> V THEN link := %(v, b).(v : V & b = TRUE | f(v)) END END";
    let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    let least = |code: usize| {
        let digit = |place: u32| code / 3usize.pow(place) % 3;
        let renamed = |order: [usize; 3]| {
            let (mut weight, mut link) = ([0; 3], [0; 3]);
            for v in 0..3 {
                (weight[order[v]], link[order[v]]) = ((code / 729) >> v & 1, order[digit(v as u32)]);
            }
            (order[digit(3)], order[digit(4)], order[digit(5)], weight, link)
        };
        orders.map(renamed).into_iter().min()
    };
    let expected = (0..729 * 8).map(least).collect::<BTreeSet<_>>().len();
    // The root and the one class of valuations come on top.
    assert_eq!(reduced(source, &[])["states"], expected + 2);
}

/// ProB's published counts under symmetry are 150,183 states and 179,181 transitions.
#[test]
fn the_card_trick_over_a_deferred_set_has_the_published_counts() {
    assert_snapshot!(bcheck(&["machines/CardTrickSym.mch", "--symmetry"]).text());
}

const PAIRS: &str = "MACHINE M SETS V DEFINITIONS scope_V == 4 VARIABLES next INVARIANT next : V >+> V & card(next) < 4
    INITIALISATION next := {}
    OPERATIONS link(a, b) = PRE a : V - dom(next) & b : V - ran(next) & a /= b THEN next(a) := b END END";

#[test]
fn a_trace_is_a_real_run() {
    let folder = Folder::with(&[("M.mch", PAIRS)]);
    let found = folder.run(&["M.mch", "--symmetry", "--json", "--trace-out", "t.prob2trace"]).json();
    let replayed = folder.run(&["replay", "M.mch", "t.prob2trace", "--json"]).json();
    assert_eq!(replayed["findings"][0]["kind"], "invariant", "{replayed}");
    assert_eq!(found["findings"][0]["trace"], replayed["findings"][0]["trace"]);
    assert_eq!(found["findings"][0]["trace"].as_array().unwrap().len(), 5);
}

#[test]
fn what_tells_elements_apart_leaves_its_set_unreduced() {
    let source = "MACHINE M SETS V; W DEFINITIONS \"CHOOSE.def\"; scope_V == 3; scope_W == 3 VARIABLES vs, ws
        INVARIANT vs <: V & ws <: W & (vs /= {} => CHOOSE(vs) : vs) INITIALISATION vs :: POW(V) || ws :: POW(W) END";
    let report = reduced(source, &[]);
    assert_eq!(report["states"], 1 + 8 * 4);
    assert!(report["diagnostics"][0]["message"].as_str().unwrap().contains("leaves V unreduced: CHOOSE"), "{report}");
    for goal in ["next = {V1 |-> V2}", "next = {V4 |-> V3}"] {
        assert_eq!(on_machine(PAIRS, &["find", goal, "--symmetry", "--json"]).json()["result"], "holds");
    }
}
