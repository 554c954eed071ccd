use crate::harness::{bcheck, on_machine};

/// TRUE, FALSE, a value, `undefined` or `incomplete`.
fn answer(formula: &str) -> String {
    let report = bcheck(&["eval", formula, "--json"]).json();
    match (report["value"].as_str(), report["findings"][0]["kind"].as_str()) {
        (_, Some("well-definedness")) => "undefined".to_owned(),
        (Some(value), _) => value.to_owned(),
        _ => report["result"].as_str().unwrap().to_owned(),
    }
}

fn assert_answers(expected: &str, formulas: &[&str]) {
    let wrong: Vec<_> =
        formulas.iter().map(|formula| (formula, answer(formula))).filter(|(_, got)| got != expected).collect();
    assert!(wrong.is_empty(), "expected {expected}: {wrong:#?}");
}

fn verdict(properties: &str, assertion: &str) -> String {
    let machine = format!("MACHINE M ABSTRACT_CONSTANTS f PROPERTIES {properties} ASSERTIONS {assertion} END");
    on_machine(&machine, &["check", "--json"]).json()["result"].as_str().unwrap().to_owned()
}

#[test]
fn counting_by_formula_agrees_with_enumeration() {
    let arrows = ["<->", "<<->", "<->>", "<<->>", "+->", "-->", ">+>", ">->", "+->>", "-->>", ">+>>", ">->>"];
    let families = arrows.map(|arrow| format!("1..n {arrow} 1..m"));
    let others = ["POW1(1..n)", "iseq(1..n)", "iseq1(1..m)", "perm(1..n)", "struct(a:1..n, b:1..m)"].map(str::to_owned);
    let agrees = |family: &String| format!("card({family}) = SIGMA(e).(e : {family} | 1)");
    let conjuncts: Vec<String> = families.iter().chain(&others).map(agrees).collect();
    assert_answers("TRUE", &[&format!("!(n,m).(n : 0..3 & m : 0..3 => {})", conjuncts.join(" & "))]);
}

#[test]
fn infinite_sets_are_compared_without_being_built() {
    assert_answers(
        "TRUE",
        &[
            "NATURAL = NATURAL1 \\/ {0} & INTEGER - NATURAL = {x | x < 0} & NATURAL /= INTEGER",
            "seq1(NATURAL) <: seq(INTEGER) & POW(INTEGER) /<: POW(NATURAL) & NATURAL * BOOL <: INTEGER * BOOL",
            "%x.(x : NATURAL | x + 1) = %y.(y : NATURAL | y + 1) & dom(%x.(x > 3 | x)) = NATURAL - (0..3)",
            "NATURAL : {INTEGER, NATURAL} & rec(a:NATURAL)'a <: INTEGER & 5 : prj2(1 |-> NATURAL)",
        ],
    );
}

#[test]
fn finiteness_and_ends_follow_from_the_form() {
    assert_answers(
        "TRUE",
        &[
            "{x | x > 5} /: FIN(INTEGER) & {x,y | x : NATURAL & y = x * x} /: FIN(INTEGER * INTEGER)",
            "min({x | 2 * x > 7}) = 4 & max(INTEGER - NATURAL) = -1 & card((1..10 ** 12) - {5, 0}) = 10 ** 12 - 1",
            "card({} * NATURAL) = 0 & card({} --> NATURAL) = 1 & card({s | s : seq(0..1) & s : iseq(0..5)}) = 5",
        ],
    );
    assert_answers("undefined", &["card(seq(BOOL))", "card(%x.(x > 0 | x))", "min({x | x < 3})", "card(POW(NATURAL))"]);
}

#[test]
fn symbolic_functions_compose_invert_and_curry() {
    assert_answers(
        "TRUE",
        &[
            "(succ ; %x.(x : INTEGER | 2 * x))(4) = 10 & succ~(4) = 3 & iterate(succ, 3)[{1}] = {4}",
            "{x,y | y = x + 2}(1) = 3 & {x,d | d : 1..x & x mod d = 0}[{6}] = {1,2,3,6}",
            "%a.(a : INTEGER | %b.(b : INTEGER | a - b))(7)(2) = 5 & %s.(s <: INTEGER | bool(3 : s))(NATURAL) = TRUE",
            "(1..3) <| succ = [2,3,4] & (succ >< pred)(1) = (2,0) & 8 : ran(%x.(x : NATURAL | 2 * x))",
        ],
    );
    assert_answers("undefined", &["{x,y | y > x & y < x + 3}(1)", "%a.(a > 0 | %b.(b > 0 | a))(0)(1)"]);
}

#[test]
fn a_symbolic_function_is_checked_against_its_arrow() {
    assert_answers(
        "TRUE",
        &["%x.(x : INTEGER | x * x + 1) : INTEGER --> NATURAL1", "NATURAL * {0} : NATURAL --> NATURAL"],
    );
    assert_answers("FALSE", &["pred : NATURAL --> NATURAL", "%x.(x : NATURAL | x - 1) : NATURAL --> NATURAL"]);
}

#[test]
fn closures_and_iterations_are_walked_from_a_built_set() {
    assert_answers(
        "TRUE",
        &[
            "closure1(%x.(x > 0 | x / 2))[{12}] = {6,3,1,0} & (16,2) : closure1(%x.(x > 0 | x / 2))",
            "{n,y | n : 0..2 & y : iterate({1 |-> 2}, n)[{1}]} = {(0,1),(1,2)} & iterate(succ, 500)[{1}] = {501}",
        ],
    );
}

#[test]
fn a_quantifier_over_its_elements_bounds_a_set() {
    assert_answers("TRUE", &["{s | s <: NATURAL & !x.(x : s => x < 2)} = POW(0..1)"]);
}

#[test]
fn the_known_side_of_a_pair_bounds_the_other_in_an_infinite_relation() {
    let factors = "{u,v | u : seq(BOOL) & v : seq(BOOL) & #(a,b).(a ^ u ^ b = v)}";
    assert_answers("TRUE", &[&format!("{{x | x |-> [TRUE] : {factors}}} = {{[], [TRUE]}}")]);
}

#[test]
fn what_no_rule_decides_is_never_guessed() {
    assert_answers("incomplete", &["{x | x > 0 & 2 ** x mod 1000003 = 0} = {}"]);
}

#[test]
fn recursive_constants_meet_their_arrows() {
    let factorial = "f = %n.(n : NATURAL | IF n = 0 THEN 1 ELSE n * f(n - 1) END)";
    assert_eq!(verdict(&format!("f : NATURAL --> NATURAL1 & {factorial}"), "f(5) = 120"), "holds");
    assert_eq!(verdict(&format!("f : INTEGER --> INTEGER & {factorial}"), "f(5) = 120"), "violated");
}

#[test]
fn a_recursive_function_may_give_its_result_by_implications() {
    let fibonacci = "f = {n,r | n : NATURAL & r : NATURAL & (n < 2 => r = n) & (n >= 2 => r = f(n - 1) + f(n - 2))}";
    assert_eq!(verdict(fibonacci, "f(18) = 2584"), "holds");
    assert_eq!(verdict(fibonacci, "f(18) = 2585"), "violated");
    assert_eq!(verdict(fibonacci, "f(-1) = 0"), "violated");
    let count = "f = {x,s,r | x : INTEGER & s : seq(INTEGER) & r : NATURAL & (s = [] => r = 0)
        & (s /= [] & first(s) = x => r = 1 + f(x, tail(s))) & (s /= [] & first(s) /= x => r = f(x, tail(s)))}";
    assert_eq!(verdict(&format!("f : INTEGER * seq(INTEGER) <-> NATURAL & {count}"), "f(7, [7,1,7]) = 2"), "holds");
}

#[test]
fn a_comprehension_is_within_an_arrow_only_by_the_conjuncts_that_it_has() {
    let relation = "{x,y,z | x : NATURAL & y : NATURAL1 & z : NATURAL & z > x + y}";
    assert_eq!(answer(&format!("{relation} : NATURAL * NATURAL1 <-> NATURAL")), "TRUE");
    assert_eq!(answer(&format!("{relation} : NATURAL1 * NATURAL1 <-> NATURAL")), "FALSE");
}

#[test]
fn a_function_in_parts_is_within_an_arrow_if_each_part_says_so() {
    let sum = "f = %(n,s).(n : NATURAL & s : seq(0..1) & s = [] | n)
        \\/ %(n,s).(n : NATURAL & s : seq(0..1) & s /= [] | f(n + first(s), tail(s)))";
    assert_eq!(verdict(&format!("f : NATURAL * seq(0..1) <-> INTEGER & {sum}"), "f(1, [1,0,1]) = 3"), "holds");
    assert_eq!(answer("%n.(n : NATURAL1 | n) \\/ %n.(n : NATURAL | n) : NATURAL1 <-> INTEGER"), "FALSE");
}

#[test]
fn one_equation_may_define_functions_that_call_each_other() {
    let source = "MACHINE M ABSTRACT_CONSTANTS even, odd
        PROPERTIES (even, odd) = (%n.(n : NATURAL | IF n = 0 THEN TRUE ELSE odd(n - 1) END),
                                  %n.(n : NATURAL | IF n = 0 THEN FALSE ELSE even(n - 1) END))
        ASSERTIONS even(10) = TRUE; odd(10) = FALSE; odd(7) = TRUE END";
    assert_eq!(on_machine(source, &["check", "--json"]).json()["result"], "holds");
}

#[test]
fn a_recursive_constant_may_be_finite_or_a_relation() {
    assert_eq!(verdict("f : 0..1 --> NATURAL & f = %n.(n = 0 | 1) \\/ %n.(n = 1 | f(0) + 2)", "f(1) = 3"), "holds");
    assert_eq!(verdict("f = {0 |-> 1} \\/ {n,p | n > 0 & #q.((n - 1, q) : f & p = 2 * q)}", "4 |-> 16 : f"), "holds");
}

#[test]
fn a_function_given_at_every_point_needs_no_window() {
    assert_eq!(verdict("f : 1..2 --> NATURAL & f(1) = 700 & f(2) = 900", "f = [700, 900]"), "holds");
}

#[test]
fn prob_defaults_excuse_only_what_another_conjunct_refutes_outside_a_guard() {
    let result = |condition: &str| {
        let machine = format!("MACHINE M OPERATIONS r <-- get = r := {{x | x : 0..2 & {condition}}} END");
        on_machine(&machine, &["check", "--defaults", "prob", "--json"]).json()["result"].clone()
    };
    assert_eq!(result("2 / x = 1 & x /= 0"), "holds");
    assert_eq!(result("2 / x = 1 & x /= 1"), "violated");
    let machine = "MACHINE M ASSERTIONS !x.(x : 0..2 & 2 / x = 1 => x = 2) END";
    assert_eq!(on_machine(machine, &["check", "--defaults", "prob", "--json"]).json()["result"], "violated");
}

#[test]
fn a_counterexample_far_from_zero_is_found() {
    assert_answers("FALSE", &["!x.(x : NATURAL => x < 1000)", "!x.(x : 1..3000000000 => x /= 2999999999)"]);
    assert_answers("TRUE", &["!x.(x : NATURAL & x > 1000 => x > 5)"]);
}
