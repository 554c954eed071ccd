use super::{clauses, read, read_with, substitution};
use crate::Pragmas;
use insta::assert_snapshot;

#[test]
fn prob_belongs_to_its_branch_and_the_others_to_one_substitution() {
    assert_eq!(
        substitution("CHOICE /*@ prob 1/3 */ /*@ uniform */ x :: S || skip ; skip OR /*@reward time 0.5*/ skip END"),
        "Choice(@prob (1 / 3) Sequence(Parallel(@uniform BecomesElement x(S), Skip()), Skip()), @reward time 0.5 Skip())"
    );
}

#[test]
fn pragmas_pass_through_definitions() {
    assert_eq!(
        clauses("DEFINITIONS w == 2; pick == x :: S INITIALISATION /*@ weight x * w */ pick"),
        "@weight (x * 2) BecomesElement x(S)"
    );
}

#[test]
fn other_tools_pragmas_are_comments() {
    assert_eq!(substitution("/*@ unit m */ /*@ symbolic */ /*@ proof */ /* prob of rain */ skip"), "Skip()");
}

#[test]
fn ignored_pragmas_are_comments() {
    let read = read_with(b"MACHINE M INITIALISATION /*@ porb */ /*@ prob + */ skip END", Pragmas::Ignore);
    assert_eq!(read.complaints(), "");
    assert!(read.machine.unwrap().initialisation.unwrap().pragmas.is_empty());
}

#[test]
fn labels_and_descriptions_are_kept_by_place() {
    let read = read(r#"MACHINE M VARIABLES x /*@ desc the count */ INVARIANT a & /*@ label "safe" */ (x < 3) END"#);
    let machine = read.machine.unwrap();
    let labels: Vec<_> =
        machine.invariant.unwrap().conjuncts().iter().map(|part| read.sources.label(part.span)).collect();
    assert_eq!(labels, [None, Some("safe")]);
    assert_eq!(read.sources.description(machine.abstract_variables[0].span), Some("the count"));
}

#[test]
fn mistakes_in_pragmas() {
    let cases = [
        "/*@ prob 1/2 */ CHOICE skip OR skip END",
        "CHOICE skip || /*@ prob 1/2 */ skip OR skip END",
        "CHOICE skip /*@ prob 1/2 */ OR skip END",
        "CHOICE /*@ prob 1/2 */ skip OR skip OR skip END",
        "/*@ uniform */ CHOICE /*@ prob 1/2 */ skip OR skip END",
        "/*@ uniform */ /*@ weight x */ x :: S",
        "/*@ weight 2 */ CHOICE skip OR skip END",
        "/*@ uniform */ BEGIN x :: S END",
        "/*@ Uniform */ x :: S || /*@ wieght x */ x :: S || /*@ probability 1 */ skip",
        "/* @uniform */ x :: S",
        "CHOICE /* prob 1/2 */ skip OR skip END",
        "/*@ reward 3 */ skip",
        "/*@ reward time 1 + */ skip",
        "/*@ file \"a.mch\" */ skip",
    ];
    assert_snapshot!(cases.map(|text| format!("{text}\n{}\n", substitution(text))).join("\n"));
}
