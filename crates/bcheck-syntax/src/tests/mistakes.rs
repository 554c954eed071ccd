use super::{clauses, formula, read, substitution};
use insta::assert_snapshot;

fn report(cases: &[&str], run: impl Fn(&str) -> String) -> String {
    cases.iter().map(|text| format!("{text}\n{}\n", run(text))).collect::<Vec<_>>().join("\n")
}

#[test]
fn in_formulas() {
    let cases = [
        "",
        "1 + = 2",
        "(1 = 1",
        "{1, 2)",
        "f(x))",
        "\"open",
        "1 /* open",
        "/* a /* b */ c */ 1",
        "1 < 2 < 3",
        "x != 1",
        "x <> 1",
        "x == 1",
        "a = 1 && b = 2",
        "a = 1 and b = 2",
        "a = 1 OR b = 2",
        "x in S",
        "x % 2",
        "x := 1",
        "not x = 1",
        "NOT x = 1",
        "card S",
        "size + 1",
        "max(a, b)",
        "!x (x > 0)",
        "#x. x > 0",
        "{x + 1 | x : S}",
        "{1 2}",
        "{1, 2,}",
        "[1; 2]",
        "f()",
        "IF a THEN 1 END",
        "x – 1",
        "s = “a”",
        "1.0e999999999",
    ];
    assert_snapshot!(report(&cases, formula));
}

#[test]
fn in_substitutions() {
    let cases = [
        "x = 1",
        "x <- 1",
        "x : S",
        "x += 1",
        "x : = 1",
        "x := 1 & y := 2",
        "x := 1, y := 2",
        "x := 1 y := 2",
        "x, y := 1",
        "f(x) :: S",
        "BEGIN x := 1; END",
        "x := 1 ||",
        "(x := 1)",
        "IF a THEN ELSE skip END",
        "IF a = 1 x := 1 END",
        "IF x := 1 THEN skip END",
        "IF a = 1 || b = 2 THEN skip END",
        "PRE a = 1; b = 2 THEN skip END",
        "PRE a = 1; THEN skip END",
        "if a then skip end",
        "if (a) then skip end",
        "BEGIN skip end",
        "IF a THEN skip ELSEIF b THEN skip END",
        "IF a THEN skip ELSE IF b THEN skip END",
        "ANY x THEN skip END",
        "WHEN a THEN skip END",
        "WHILE a DO skip END",
        "CASE x OF EITHER 1 THEN skip END",
        "PRE a THEN skip ELSE skip END",
        "BEGIN skip END END",
        "x : S & x > 1 THEN skip END",
        "BEGIN x y END",
        "x := f(1 || y := 2",
    ];
    assert_snapshot!(report(&cases, substitution));
}

#[test]
fn in_clauses() {
    let cases = [
        "VARIABLES x y",
        "VARIABLES x; y",
        "VARIABLES x,",
        "VARIABLES x : NAT",
        "VARIABLES x, first",
        "CONSTANTS c = 3",
        "SETS A, B",
        "SETS A B",
        "SETS A = {1, 2}",
        "SETS A = {IN, OUT}",
        "SETS A;",
        "VARIABLES x VARIABLES y",
        "VARIABLES x\nINVARIENT x : NAT & x > 0\nINITIALISATION x := 1",
        "\nvariables x",
        "INVARIANT x : NAT\n y : NAT",
        "INVARIANT x : NAT;",
        "INVARIANT x : NAT &\nINITIALISATION skip",
        "INVARIANT x : NAT\nEND\nINITIALISATION skip",
        "OPERATIONS",
        "OPERATIONS a = skip;",
        "OPERATIONS a = skip b = skip",
        "OPERATIONS a = skip, b = skip",
        "OPERATIONS a() = skip",
        "OPERATIONS a(x : NAT) = skip",
        "OPERATIONS a == skip",
        "OPERATIONS r <- a = skip",
        "OPERATIONS a BEGIN skip END",
        "OPERATIONS a = x := 1; y := 2",
        "OPERATIONS\n a = PRE P THEN skip;\n b = skip",
        "OPERATIONS\n a =\n  BEGIN\n   IF P THEN\n    skip\n  END",
        "DEFINITIONS a = 1",
        "DEFINITIONS a == 1\n b == 2",
        "DEFINITIONS a == x := 1; y := 2",
        "DEFINITIONS a",
        "REFINES N",
        "VARIABLES x\n x : NAT",
        "INVARIANT x : NAT\n x := 0",
        "INITIALISATION x := 0\n up = x := 1",
    ];
    assert_snapshot!(report(&cases, clauses));
}

#[test]
fn around_the_machine() {
    let cases = [
        "MACHINE",
        "MACHINE M",
        "MACHINE M OPERATIONS a = BEGIN skip END",
        "MACHINE M END\nWhy?",
        "MACHINE M END /* open",
        "MACHINE M END\nMACHINE N END",
        "MACHINE M\nVARIABLES x\nend",
        "REFINEMENT R END",
    ];
    assert_snapshot!(report(&cases, |text| read(text).complaints()));
}

#[test]
fn each_mistake_is_reported_once() {
    let read = read(
        "MACHINE M
         VARIABLES x y
         INVARIANT x : (0..3 &
           y : NAT
         PROPERTIES a != 1 &
           b = 2 &
           c == 3
         OPERATIONS
           a = begin x := 1; y := 2 END;
           b = PRE x > 0 THEN x = 1 END
           c = skip
           d = skip
         END",
    );
    let lines = read.diagnostics.iter().map(|error| read.sources.location(error.labels[0].span).unwrap().line);
    assert_eq!(lines.collect::<Vec<_>>(), [2, 3, 5, 7, 9, 10, 11]);
}
