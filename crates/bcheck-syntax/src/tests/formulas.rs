use super::formula;
use crate::{SourceMap, Span, parse_formula};

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (text, tree) in cases {
        assert_eq!(formula(text), *tree, "{text}");
    }
}

#[test]
fn connectives_group_to_the_left() {
    check(&[
        ("a => b => c", "((a => b) => c)"),
        ("a or b & c", "((a or b) & c)"),
        ("a & b <=> c", "(a & (b <=> c))"),
        ("x = 1 <=> y : S => z", "(((x = 1) <=> (y : S)) => z)"),
    ]);
}

#[test]
fn chains_of_one_connective_are_lists() {
    check(&[("a & b & c & d", "(a & b & c & d)"), ("a or b or c & (d & e)", "((a or b or c) & (d & e))")]);
}

#[test]
fn expressions_have_prob_s_precedence() {
    check(&[
        ("A --> B --> C", "((A --> B) --> C)"),
        (r"a |-> S \/ T", r"((a |-> S) \/ T)"),
        ("1..n - S", "(1 .. (n - S))"),
        ("a - b + c * d mod e", "((a - b) + ((c * d) mod e))"),
        ("2**3**2", "(2 ** (3 ** 2))"),
        ("-2**2", "(-(2) ** 2)"),
        ("-r~[S](x)'a", "-('a(Apply((~(r) [ ] S), x)))"),
        ("x<-1", "(x <- 1)"),
        ("(a, b, c)", "((a |-> b) |-> c)"),
        ("dom(r ; q || p)", "dom(((r ; q) || p))"),
    ]);
}

#[test]
fn unicode_means_what_ascii_does() {
    let pairs = [
        ("∀x·(x ∈ ℕ₁ ∧ ¬(x ≠ 1) ⇒ ⊤ ∨ ⊥)", "!x.(x : NATURAL1 & not(x /= 1) => btrue or bfalse)"),
        ("λx·(x ∈ 1‥3 ∣ x ∗ 2 − 1) ∈ ℤ ⇸ ℙ(𝔹)", "%x.(x : 1..3 | x * 2 - 1) : INTEGER +-> POW(BOOL)"),
        ("A ⊇ ∅ ∧ A ∋ a", "{} <: A & a : A"),
        ("q ∘ r⁻¹", "(r~ ; q)"),
        ("a |−> b : A −−> B", "a |-> b : A --> B"),
        ("a\u{A0}⩤ r \u{E103} q", "a <<| r <+ q"),
    ];
    for (unicode, ascii) in pairs {
        assert_eq!(formula(unicode), formula(ascii));
        assert!(!formula(ascii).starts_with("Error"));
    }
}

#[test]
fn literals_and_names() {
    check(&[
        ("0x1F + 123456789012345678901234567890", "(31 + 123456789012345678901234567890)"),
        ("1..2.5e-3", "(1 .. 2.5e-3)"),
        (r#""a\"b\n\q""#, r#""a\"b\n\\q""#),
        ("'''two\r\nlines'''", r#""two\nlines""#),
        ("```n = ${card({1})}!```", r#"Template("n = ", card({}(1)), "!")"#),
        ("a.b.c$0 + `END` + größe₁′", "((a.b.c$0 + END) + größe₁′)"),
        ("< > = []", "([] = [])"),
    ]);
}

#[test]
fn binders_and_their_kin() {
    check(&[
        ("#x,y.(P)", "Exists x,y(P)"),
        ("SIGMA(x,y).(P | E)", "Sigma x,y(P, E)"),
        ("{x,y | P}", "Comprehension x,y(P)"),
        ("{x |-> y | P}", "Comprehension x,y(P)"),
        ("{(x).P | E} = {x·P | E}", "(Collect x(P, E) = Collect x(P, E))"),
        ("[x := x + 1] x > 0", "Substituted x((x + 1), (x > 0))"),
        ("rec(a : 1, (b : 2)) : struct(a : S)", "(Record a,b(1, 2) : Struct a(S))"),
        ("IF P THEN 1 ELSIF Q THEN 2 ELSE 3 END", "If(P, 1, Q, 2, 3)"),
        ("LET x BE x = 1 IN x END", "Let x((x = 1), x)"),
        ("prj1(S, T)(prj2(p))", "Apply(prj1(S, T), prj2(p))"),
    ]);
}

#[test]
fn floor_is_a_name_where_it_is_used_as_one() {
    check(&[("floor(1.5)", "floor(1.5)"), ("floor(1) : ran(floor)", "(Apply(floor, 1) : ran(floor))")]);
}

#[test]
fn a_formula_inside_a_query_keeps_its_place() {
    let mut sources = SourceMap::default();
    let query = sources.add_text("query", "P=? [F {(die) = 1}]").unwrap();
    let inside = Span { start: query.start + 8, end: query.end - 2, ..query };
    let formula = parse_formula(&mut sources, inside, &mut Vec::new()).unwrap();
    let die = formula.as_operator().unwrap().1[0].span;
    assert_eq!((sources.text(formula.span), sources.text(die)), ("(die) = 1", "die"));
    assert_eq!(sources.location(die).unwrap().column, 10);
}
