use super::*;
use crate::{DiagnosticKind, Reading, Type, Typed, load_without_machine};

fn read(text: &str, reading: &Reading) -> (Model, Result<Typed, Vec<Diagnostic>>) {
    let Loaded { mut source_map, model, .. } = load_without_machine(text, &Settings::default());
    let model = model.unwrap();
    let typed = model.formula(&mut source_map, "formula", text, reading);
    (model, typed)
}

#[track_caller]
fn lowered(text: &str) -> String {
    let (model, typed) = read(text, &Reading::default());
    typed.unwrap().term.text(&model)
}

#[track_caller]
fn unknowns(text: &str) -> Vec<String> {
    let (model, typed) = read(text, &Reading { unknowns: true, ..Reading::default() });
    typed.unwrap().unknowns.iter().map(|name| format!("{} : {}", name.text(), name.ty().text(&model))).collect()
}

/// The one error, and its help.
#[track_caller]
fn refusal(text: &str) -> String {
    let errors = read(text, &Reading::default()).1.unwrap_err();
    assert_eq!(errors.len(), 1, "{errors:#?}");
    format!("{} | {}", errors[0].message, errors[0].help.as_deref().unwrap_or_default())
}

#[test]
fn printed_terms_read_back_as_they_were() {
    for text in [
        "(1 = 1 or 2 = 2) & (3 = 3 => 4 /= 4)",
        "1 - (2 - 3) * (-4) ** 2 mod 5",
        "{1 |-> (2 |-> 3)} : NATURAL --> INTEGER * INTEGER",
        "({1 |-> 2} ; {2 |-> 3})~[{3}] <<: (1..4) - {2}",
        "!(x,y).(x : BOOL & y : BOOL => #z.(z = x |-> y))",
        "SIGMA(x).(x : 1..3 | %y.(y : 1..x | y)(1))",
        "rec(a:\"x\\\"\\n\", b:[1.5] <- 2.0)'a",
        "LET a BE a = 1 IN IF a < 2 THEN {(b).b : 1..a | b} ELSE {} END END",
        "{BOOL <-> BOOL, BOOL <<-> BOOL, BOOL <->> BOOL, BOOL <<->> BOOL, BOOL +-> BOOL, BOOL --> BOOL}",
        "{BOOL >+> BOOL, BOOL >-> BOOL, BOOL +->> BOOL, BOOL -->> BOOL, BOOL >+>> BOOL, BOOL >->> BOOL}",
        "{seq(BOOL), seq1(BOOL), iseq(BOOL), iseq1(BOOL), perm(BOOL)} |-> {POW(BOOL), POW1(BOOL), FIN(BOOL), FIN1(BOOL)}",
    ] {
        assert_eq!(lowered(text), text);
    }
}

#[test]
fn spellings_without_an_operator_are_spelt_out() {
    assert_eq!(lowered("2 > 1 & succ(1) : NAT1"), "1 < 2 & 1 + 1 : 1..3");
    assert_eq!(lowered("prj1(BOOL, BOOL)(TRUE, FALSE)"), "prj1(TRUE |-> FALSE)");
    assert_eq!(lowered("prj2({1}, {2})"), "%x.(x : {1} * {2} | prj2(x))");
    assert_eq!(lowered("closure({TRUE |-> TRUE})"), "closure1({TRUE |-> TRUE}) \\/ id(BOOL)");
    assert_eq!(lowered("[x := 2] x < 3"), "LET x BE x = 2 IN x < 3 END");
    assert_eq!(lowered("@partition(1..2, {1}, {2})"), "1..2 = {1, 2} & card({1, 2}) = 2");
    assert_eq!(lowered("size(\"a\" ^ \"b\")"), "STRING_LENGTH(STRING_APPEND(\"a\", \"b\"))");
}

#[test]
fn overloaded_operators_wait_for_their_operands() {
    assert_eq!(unknowns("a * b = c - d & d = {1 |-> TRUE}")[..2], ["a : POW(INTEGER)", "b : POW(BOOL)"]);
    assert_eq!(unknowns("a + b < c & c = 1.5"), ["a : REAL", "b : REAL", "c : REAL"]);
    assert_eq!(unknowns("a * b = c"), ["a : INTEGER", "b : INTEGER", "c : INTEGER"]);
    assert_eq!(unknowns("x = r'a & r : struct(a : BOOL)"), ["x : BOOL", "r : struct(a:BOOL)"]);
}

#[test]
fn a_mismatch_names_its_usual_cause() {
    assert_eq!(
        refusal("{1} \\/ 2"),
        "`\\/` needs POW(INTEGER), but `2` is INTEGER | a set of one element takes braces: write `{2}`"
    );
    assert_eq!(
        refusal("{1} : 1..2"),
        "`:` needs INTEGER, but `{1}` is POW(INTEGER) | `:` is for one element; for a subset, write `<:`"
    );
    assert_eq!(
        refusal("{1} + {2}"),
        "`+` needs a number, but `{1}` is POW(INTEGER) | the union of sets is written `\\/`"
    );
    assert_eq!(
        refusal("TRUE = (1=1)"),
        "`=` needs BOOL, but `1=1` is a predicate | `bool(1=1)` makes a value of a predicate"
    );
    assert!(refusal("#x.(x : NAT & x<-1 = 0)").ends_with("write `x < -1`"));
    assert!(refusal("#x.(x = {x})").ends_with("no type can contain itself"));
    assert_eq!(refusal("rec(size_of:1)'size_if"), "this record has no field `size_if` | did you mean `size_of`?");
}

#[test]
fn a_name_needs_a_type_but_a_literal_does_not() {
    assert_eq!(lowered("card({})"), "card({})");
    assert!(refusal("#x.(x = {})").starts_with("nothing gives `x` a type"));
}

#[test]
fn a_type_that_doubles_again_and_again_is_a_limit() {
    let equations: Vec<String> = (0..40).map(|level| format!("a{} = (a{level}, a{level})", level + 1)).collect();
    let text = equations.join(" & ") + " & a0 = 1";
    let errors = read(&text, &Reading { unknowns: true, ..Reading::default() }).1.unwrap_err();
    assert_eq!(errors.iter().map(|error| error.kind).collect::<Vec<_>>(), [DiagnosticKind::Limit]);
}

#[test]
fn exact_division_is_never_silently_truncated() {
    let exact = Reading { expected: Some(Type::Fraction), ..Reading::default() };
    let (model, typed) = read("0.25 + card({1}) / 3", &exact);
    let term = typed.unwrap().term;
    assert_eq!((term.ty(), &*term.text(&model)), (&Type::Fraction, "25 / 100 + card({1}) / 3"));
    assert_eq!(told(&read("card(1..4/2)", &exact).1.unwrap_err()), ["`..` needs INTEGER, but `4/2` is a fraction"]);
}

#[test]
fn later_formulas_see_definitions_and_deferred_elements() {
    let machine = "MACHINE M SETS S DEFINITIONS twice(v) == v + v; GOAL == n = twice(1); ASSERT_PCTL1 == \"P=?\"
        VARIABLES n INVARIANT n : 0..3 INITIALISATION n := 0 END";
    let Loaded { mut source_map, model, .. } = load_with(&[machine], &Settings::default());
    let (model, reading) = (model.unwrap(), Reading::default());
    assert_eq!(model.definition(&mut source_map, "GOAL", &reading).unwrap().unwrap().term.text(&model), "n = 1 + 1");
    assert_eq!(model.definitions("ASSERT_PCTL")[0].string.as_deref(), Some("P=?"));
    assert_eq!(model.formula(&mut source_map, "", "S2", &reading).unwrap().term.text(&model), "S2");
    assert_eq!(told(&model.formula(&mut source_map, "", "S3", &reading).unwrap_err()), ["nothing is called `S3`"]);
}

#[test]
fn every_declaration_of_the_library_parses() {
    let (mut source_map, mut journal) = Default::default();
    let declarations = crate::files::library_definitions(|_, _, _| true, &mut source_map, &mut journal);
    assert_eq!(journal.diagnostics, []);
    assert!(declarations.iter().any(|declaration| &*declaration.name.text == "EXTERNAL_FUNCTION_READ_XML"));
}
