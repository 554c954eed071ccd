//! Plans of random predicates against brute force.
use super::naive::{Naive, Outcome, Undefined};
use super::{Known, outline};
use crate::{Generator, Step, Value, plan};
use bcheck_model::{Name, Op, Term};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::collections::BTreeSet;

/// For each unknown, conjuncts that bound it.
const TYPINGS: [(char, &[&str]); 8] = [
    ('X', &["X : -1..3", "X : {0,2,3}", "X : 0..7 & X < 3"]),
    ('Y', &["Y : -1..3", "Y : 0..2"]),
    ('Z', &["Z : -2..2", "Z : -4..6"]),
    ('A', &["A : POW(0..2)", "A : POW1(1..3)"]),
    ('B', &["B : POW(1..3)"]),
    ('S', &["S : seq(0..1) & size(S) <= 3", "S : perm(0..2)", "S : iseq(0..1)"]),
    ('T', &["T : seq(0..1) & size(T) < 3", "T : 1..2 --> 0..1"]),
    ('G', &["G : 1..2 --> 0..2", "G : 1..2 +-> 0..1", "G : 1..3 >-> 0..2", "G : 1..3 -->> 0..1"]),
];

/// Each `@i`, `@s`, `@q` and `@p` stands for an integer, a set, a sequence and a predicate.
#[rustfmt::skip]
const FORMS: [(&str, &[&str]); 4] = [
    ("@p", &[
        "@i = @i", "@i = @i", "@i < @i", "@i <= @i", "@i /= @i", "@i : @s", "@i : @s", "@i /: @s", "@s <: @s", "@s = @s",
        "@s <<: @s", "@q = @q", "@q = [0,1,0]", "@q ^ @q = [1,0,1,1]", "size(@q) = @i", "card(@s) <= @i", "card(@s) = @i",
        "(@i,@i) : {(0,1),(1,1),(2,0),(2,3)}", "(@i,@i) = (@i,@i)", "(@i,@i) : @s * @s", "(@i,@i) : G", "G(@i) = @i",
        "dom(G) = @s", "ran(G) <: @s", "!k.(k : 1..2 => G(k) = k - @i)", "[2,0,2](@i) = @i", "@s /\\ @s = {}",
        "(@p or @p)", "(@p or @p)", "(@p & @p)", "(@p => @p)", "not(@p)", "((@p) <=> (@p))", "bool(@p) = bool(@p)",
        "#k.(k : 0..2 & @i = k + @i)", "#k.(k : 0..2 & k < @i & @p)", "IF @p THEN @p ELSE @p END",
        "LET k BE k = @i IN k = @i END", "!k.(k : A => k : 1..2 & k /= @i)",
        "((X < 2 => Z = @i) & (2 <= X => Z = @i))", "((6 / Z = 2 => @p) & (6 / Z /= 2 => @p))",
        "((X = @i & Y = 1) or (X = 2 & Y = @i))",
    ]),
    ("@i", &[
        "X", "X", "X", "X", "Y", "Y", "Y", "Z", "0", "1", "2", "3", "(@i + @i)", "(@i - @i)", "(2 * @i)", "(-(@i))",
        "(@i * @i)", "(6 / @i)", "max(@s)", "G(@i)", "IF @p THEN @i ELSE @i END",
    ]),
    ("@s", &["A", "A", "A", "B", "B", "{1,2}", "(0..2)", "{@i}", "{@i,@i}", "(@i..@i)", "(@s \\/ @s)", "(@s - @s)"]),
    ("@q", &["S", "S", "S", "T", "T", "[1]", "[@i,@i]", "(@q ^ @q)", "(@q <- @i)", "(@i -> @q)", "rev(@q)"]),
];

/// Fills the holes of a form. When the choices run out, what is left becomes a leaf.
fn fill(form: &str, choices: &mut impl Iterator<Item = usize>) -> String {
    let Some(at) = form.find('@') else { return form.to_owned() };
    let (_, forms) = FORMS.iter().find(|(hole, _)| form[at..].starts_with(hole)).unwrap();
    let inner = fill(forms[choices.next().unwrap_or(0) % forms.len()], choices);
    format!("{}{inner}{}", &form[..at], fill(&form[at + 2..], choices))
}

fn predicates() -> impl Strategy<Value = (Vec<String>, String)> {
    let conjunct = prop::collection::vec(0..1000usize, 16).prop_map(|choices| fill("@p", &mut choices.into_iter()));
    let typings: Vec<_> = TYPINGS.iter().map(|(_, typings)| select(*typings)).collect();
    let order = subsequence((0..TYPINGS.len()).collect::<Vec<_>>(), TYPINGS.len()).prop_shuffle();
    (prop::collection::vec(conjunct, 1..4), typings, order).prop_map(|(conjuncts, typings, order)| {
        let body = conjuncts.join(" & ");
        let is_used = |index: &usize| {
            body.split(|c: char| !c.is_alphanumeric()).any(|word| word == TYPINGS[*index].0.to_string())
        };
        (order.into_iter().filter(is_used).map(|index| typings[index].to_owned()).collect(), body)
    })
}

fn solutions(steps: &[Step], unknowns: &[Name], facts: Option<&Known>) -> Outcome<Vec<Vec<Value>>> {
    let mut found = Vec::new();
    let mut naive = Naive { values: Vec::new(), facts: facts.map(|facts| facts as _) };
    naive.run(steps, &mut |naive| {
        found.push(unknowns.iter().map(|name| naive.get(name)).collect());
        Ok(())
    })?;
    Ok(found)
}

/// Tries every value that the first typing of each unknown allows, on the whole predicate.
fn brute_force(unknowns: &[Name], predicate: &Term) -> Outcome<Vec<Vec<Value>>> {
    let conjuncts = predicate.conjuncts();
    let each = unknowns.iter().map(|name| {
        let set = conjuncts.iter().find_map(|conjunct| match conjunct.as_op()? {
            (Op::Member, [element, set]) if element.as_name() == Some(name) => Some(set.clone()),
            _ => None,
        });
        Step::Each(name.clone(), Generator::Elements(set.unwrap()))
    });
    solutions(&each.chain([Step::Test(predicate.clone())]).collect::<Vec<_>>(), unknowns, None)
}

#[test]
fn plans_agree_with_brute_force() {
    let cases = Config::default().cases.max(500);
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 40,
        max_local_rejects: u32::MAX,
        ..Config::default()
    };
    let (solvable, undefined) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    let outcome = TestRunner::new(config).run(
        &predicates().prop_filter("small", |(typings, _)| typings.len() <= 3),
        |(typings, body)| {
            let text = [typings, vec![body]].concat().join(" & ");
            let (facts, unknowns, predicate) = Known::read(&text);
            let expected = brute_force(&unknowns, &predicate);
            solvable.set(solvable.get() + u32::from(expected.as_ref().is_ok_and(|found| !found.is_empty())));
            for exists in [false, true] {
                let plan = plan(&unknowns, &predicate, exists, &facts);
                let shown = format!("{text}\n{}", outline(&plan.steps, &facts.model));
                match (solutions(&plan.steps, if exists { &[] } else { &unknowns }, Some(&facts)), &expected) {
                    (Err(Undefined), expected) => {
                        undefined.set(undefined.get() + 1);
                        prop_assert!(expected.is_err(), "undefined: {shown}");
                    }
                    (Ok(found), Ok(expected)) if exists => {
                        prop_assert_eq!(found.is_empty(), expected.is_empty(), "{}", shown)
                    }
                    (Ok(found), Ok(expected)) => {
                        let distinct: BTreeSet<_> = found.iter().collect();
                        prop_assert!(plan.may_repeat || distinct.len() == found.len(), "repeats: {shown}");
                        prop_assert!(distinct == expected.iter().collect(), "other solutions: {shown}");
                    }
                    // A plan need not examine the candidates that it never generates.
                    (Ok(_), Err(Undefined)) => {}
                }
            }
            Ok(())
        },
    );
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(solvable.get() > cases / 10 && undefined.get() > cases / 10, "{solvable:?} {undefined:?}");
}
