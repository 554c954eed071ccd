use super::{read, show, substitution};
use crate::ast::{MachineKind, ReferenceKind, SetElements};

#[test]
fn substitutions() {
    let cases = [
        ("a := 1 || b := 2 || skip ; c", "Sequence(Parallel(Assign(a, 1), Assign(b, 2), Skip()), Call <--c())"),
        ("f(a)'b, x := 1, 2", "Assign('b(Apply(f, a)), x, 1, 2)"),
        ("x, y :: S", "BecomesElement x,y(S)"),
        ("x : (x > x$0)", "BecomesSuchThat x((x > x$0))"),
        ("r, s <-- a.op(1, 2)", "Call r,s<--a.op(1, 2)"),
        ("SELECT P THEN a WHEN Q THEN b ELSE c END", "Select(P, Q, Call <--a(), Call <--b(), Call <--c())"),
        ("CASE x OF EITHER 1, 2 THEN skip OR 3 THEN skip END END", "Case(x, 1, 2, 3, Skip(), Skip())"),
        ("VAR i IN WHILE P DO skip INVARIANT I VARIANT V END END", "Var i(While(P, I, V, Skip()))"),
        ("WHILE P DO skip VARIANT V INVARIANT I END", "While(P, I, V, Skip())"),
        ("ANY x WHERE P THEN LET y BE y = x IN skip END END", "Any x(P, Let y((y = x), Skip()))"),
    ];
    for (text, tree) in cases {
        assert_eq!(substitution(text), tree);
    }
}

#[test]
fn every_clause() {
    let read = read(
        r#"#!/usr/bin/env bcheck
        REFINEMENT R(n) REFINES M SEES S /*@ file "lib/S.mch" */ INCLUDES a.b.I(1, {2}) PROMOTES a.b.op
        DEFINITIONS "lib.def"; D == {p, q}; SETS A; B = {b1}; C = D
        FREETYPES List = nil, cons(INTEGER * List) CONSTANTS c ABSTRACT_CONSTANTS d PROPERTIES c = d VALUES c = 1
        VARIABLES x, y CONCRETE_VARIABLES z ASSERTIONS (r ; q) = r; x = y
        INITIALIZATION WHILE P DO skip INVARIANT I VARIANT V END INVARIANT x = 1
        EVENTS r <-- get(ref) ref old = r := ref; put = BEGIN skip; skip END
        END"#,
    );
    assert_eq!(read.complaints(), "");
    let machine = read.machine.unwrap();
    assert_eq!((machine.kind, show::list(&machine.parameters).as_str()), (MachineKind::Refinement, "n"));
    let [refines, sees, includes] = &machine.references[..] else { panic!("{:?}", machine.references) };
    assert_eq!((refines.kind, &*sees.file.as_ref().unwrap().text), (ReferenceKind::Refines, "lib/S.mch"));
    assert_eq!((&*includes.prefix.as_ref().unwrap().text, &*includes.machine.text), ("a.b", "I"));
    assert_eq!(&*machine.definitions.files[0].text, "lib.def");
    assert!(matches!(&machine.sets[2].elements, SetElements::Enumerated(names) if show::list(names) == "p,q"));
    assert_eq!((machine.freetypes[0].constructors.len(), machine.assertions.len(), machine.values.len()), (2, 2, 1));
    assert_eq!(show::formula(machine.invariant.as_ref().unwrap()), "(x = 1)");
    assert_eq!(read.sources.text(machine.clause("INITIALISATION").unwrap()), "INITIALIZATION");
    let [get, put] = &machine.operations[..] else { panic!("{:?}", machine.operations) };
    assert_eq!(read.sources.text(get.span), "r <-- get(ref) ref old = r := ref");
    assert_eq!((&*get.refines.as_ref().unwrap().text, &*put.name.text), ("old", "put"));
}

#[test]
fn layout_does_not_matter_to_a_correct_machine() {
    let text = "MACHINE M DEFINITIONS d == x = 1 ; e ( a ) == IF a = 1 THEN 2 ELSE 3 END INVARIANT d OPERATIONS \
                p ( a ) = PRE a = 1 & x = IF d THEN 1 ELSE 2 END THEN x := 1 ; y : ( y = 1 ) END ; q ref p = skip END";
    for blank in [" ", "\n", "\n\t"] {
        let read = read(&text.replace(' ', blank));
        assert_eq!(read.complaints(), "");
        assert_eq!(read.machine.unwrap().operations.len(), 2);
    }
}

#[test]
fn what_was_understood_survives_an_error() {
    let read = read("MACHINE M VARIABLES x OPERATIONS\n a = skip;\n b = BEGIN x := 1;\n c = BEGIN skip END\nEND");
    assert_eq!(read.diagnostics.len(), 1);
    let names: Vec<_> = read.machine.unwrap().operations.into_iter().map(|operation| operation.name).collect();
    assert_eq!(show::list(&names), "a,c");
}
