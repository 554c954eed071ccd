mod naive;
mod random;

use crate::{Facts, Generator, Step, plan};
use bcheck_model::{Model, Name, Reading, Settings, Term, load_without_machine};

struct Known {
    model: Model,
}

impl Known {
    fn read(text: &str) -> (Known, Vec<Name>, Term) {
        let mut loaded = load_without_machine(text, &Settings::default());
        let model = loaded.model.unwrap_or_else(|| panic!("{text}: {:?}", loaded.diagnostics));
        let reading = Reading { unknowns: true, ..Reading::default() };
        let typed = model.formula(&mut loaded.source_map, "test", text, &reading);
        let typed = typed.unwrap_or_else(|errors| panic!("{text}: {errors:?}"));
        (Known { model }, typed.unknowns, typed.term)
    }
}

impl Facts for Known {
    fn model(&self) -> &Model {
        &self.model
    }

    fn integer(&self, _: &Term) -> Option<i64> {
        None
    }

    fn size(&self, _: &Name) -> Option<u64> {
        None
    }

    fn is_recursive(&self, _: &Name) -> bool {
        false
    }

    fn any_order(&self) -> bool {
        false
    }
}

fn outline(steps: &[Step], model: &Model) -> String {
    let list = |terms: &mut dyn Iterator<Item = &Term>| terms.map(|term| term.text(model)).collect::<Vec<_>>().join(", ");
    let step = |step: &Step| match step {
        Step::Test(test) => format!("test {}", test.text(model)),
        Step::Early { step, .. } => format!("early {}", outline(std::slice::from_ref(step), model)),
        Step::Bind(name, value) => format!("{name:?} := {}", value.text(model)),
        Step::Each(name, Generator::Elements(set)) => format!("{name:?} in {}", set.text(model)),
        Step::Each(name, Generator::Range { lower, upper }) => {
            format!("{name:?} from {} to {}", list(&mut lower.iter()), list(&mut upper.iter()))
        }
        Step::Each(name, Generator::Subsets { lower, upper, least, most }) => {
            format!("{name:?} within {} sized {}", list(&mut lower.iter().chain([upper])), list(&mut least.iter().chain(most)))
        }
        Step::Each(name, Generator::SequencesOfSize { sequences, size }) => {
            format!("{name:?} in {} sized {}", sequences.text(model), size.text(model))
        }
        Step::Either(branches) => {
            format!("either ({})", branches.iter().map(|branch| outline(branch, model)).collect::<Vec<_>>().join(") or ("))
        }
    };
    steps.iter().map(step).collect::<Vec<_>>().join("; ")
}

/// The plan for the names that do not start with `known`.
fn planned(text: &str) -> String {
    let (facts, mut unknowns, predicate) = Known::read(text);
    unknowns.retain(|name| !name.text().starts_with("known"));
    let plan = plan(&unknowns, &predicate, false, &facts);
    let notes = [(plan.may_repeat, " [repeats]"), (plan.worth_searching, " [search]")];
    outline(&plan.steps, &facts.model) + &notes.iter().filter(|note| note.0).map(|note| note.1).collect::<String>()
}

macro_rules! check {
    ($source:expr, @$snapshot:literal) => { insta::assert_snapshot!(planned($source), @$snapshot) };
}

#[test]
fn concatenation_runs_backwards() {
    check!("known : seq(BOOL) & x ^ y = known", @"");
    check!("known = a ^ b & size(a) = 2 & a : perm(BOOL) & b : perm(BOOL)", @"");
}

#[test]
fn a_known_side_of_a_pair_selects_from_the_relation() {
    check!("known1 : BOOL <-> INTEGER & (TRUE, y) : known1", @"");
}

#[test]
fn bounds_pass_through_other_unknowns() {
    check!("x : NATURAL & y : NATURAL & x + y = 10", @"");
}

#[test]
fn subsets_keep_within_their_bounds() {
    check!("s <: 1..100 & 7 : s & card(s) = 2", @"");
}

#[test]
fn a_function_is_built_from_its_points() {
    check!("f : 1..9 --> NATURAL & !i.(i : 1..9 => f(i) = i * i)", @"");
}

#[test]
fn disjunctions_and_existentials_generate() {
    check!("x = known or x > 0 & x < 3", @"");
    check!("#k.(k : 1..5 & x = k / 2)", @"");
}

#[test]
fn only_what_may_be_undefined_is_early() {
    check!("x : 1..9 & y = known + 1 & z = 6 / known", @"");
}

#[test]
fn a_test_without_unknowns_hides_nothing_undefined() {
    check!("x : 0..9 & x > 2 & known = TRUE", @"");
    check!("x : 0..9 & 6 / x > 2 & known = TRUE", @"");
}

#[test]
fn a_later_bound_hides_nothing_undefined() {
    check!("x : 0..9 & 6 / x > 2 & x > 0", @"");
}

#[test]
fn only_large_tested_enumerations_are_worth_a_search() {
    check!("x : 1..9 & y : 1..9 & x * y = 12", @"");
    check!("q : 1..9 >-> 1..9 & q(1) < q(2)", @"");
}

#[test]
fn an_independent_group_is_tried_before_a_long_loop() {
    check!("x : 1..5000 & y : 1..9 & y * y = known", @"");
}

#[test]
fn thousands_of_constants_take_a_step_or_two_each() {
    let conjuncts: Vec<String> = (1..3000).rev().map(|n| format!("c{n} : NATURAL & c{n} = 6 / c{}", n - 1)).collect();
    let (facts, unknowns, predicate) = Known::read(&format!("{} & c0 = 2", conjuncts.join(" & ")));
    fn count(steps: &[Step]) -> usize {
        steps.iter().map(|step| if let Step::Early { instead, .. } = step { 1 + count(instead) } else { 1 }).sum()
    }
    let steps = plan(&unknowns, &predicate, false, &facts).steps;
    assert_eq!(steps.len(), 2 * 2999 + 1);
    assert!(count(&steps) < 30 * 3000, "{}", count(&steps));
}
