use crate::harness::{Folder, Run, root};
use insta::assert_snapshot;
use serde_json::json;

const WIDE: &str = "MACHINE M VARIABLES n INVARIANT n : NATURAL INITIALISATION n := 0 OPERATIONS
    set(k) = PRE k : 0..1000000000 THEN n := k END;
    toss = CHOICE /*@ prob 1/3 */ n := 0 OR n := 1 END;
    back = PRE n > 5 THEN n := n - 1 END
    END";

fn animate(source: &str, commands: &[&str], options: &[&str]) -> Run {
    Folder::with(&[("M.mch", source)]).run_with_input(&[&["animate", "M.mch"], options].concat(), &commands.join("\n"))
}

fn lift() -> String {
    std::fs::read_to_string(root().join("machines/Lift.mch")).unwrap().replace("MACHINE Lift", "MACHINE M")
}

/// The value of `n` at the end of a walk.
fn last(source: &str, commands: &[&str], options: &[&str]) -> String {
    let report = animate(source, commands, &[&["--json"], options].concat()).json();
    assert_eq!(report["result"], "holds", "{report}");
    report["trace"].as_array().unwrap().last().unwrap()["state"]["n"].as_str().unwrap().to_owned()
}

#[test]
fn a_walk_goes_there_and_back_and_asks_questions() {
    let commands = ["enter", "2", "why", "p : riders", "level > 0 or riders = {}", "back", "forward", "trace"];
    assert_snapshot!(animate(&lift(), &commands, &[]).text());
}

#[test]
fn a_mistaken_command_is_explained_and_fails_the_script() {
    let commands =
        ["bakc", "entr(ann)", "enter(1,2)", "enter(1)", "down", "9", "forward", "back x", "1 / level", "more"];
    let run = animate(&lift(), &commands, &[]);
    assert_eq!(run.code, 2);
    assert_snapshot!(run.text());
}

#[test]
fn a_long_list_comes_in_pages_and_hides_no_operation() {
    let text = animate(WIDE, &[], &[]).stdout;
    assert!(text.contains("20  toss     2/3  n = 1\n") && text.contains("at least 482 more"), "{text}");
    let mut commands = vec!["more"; 30];
    commands.push("610");
    assert_eq!(last(WIDE, &commands, &[]), "607");
    assert_eq!(last(WIDE, &["set(123456789)"], &[]), "123456789");
}

#[test]
fn further_valuations_are_found_on_demand() {
    let source =
        "MACHINE M CONSTANTS c PROPERTIES c : 1..100000 VARIABLES n INVARIANT n : NATURAL INITIALISATION n := c END";
    let mut commands = vec!["more"; 30];
    commands.push("610");
    assert_eq!(last(source, &commands, &[]), "610");
}

#[test]
fn the_machine_s_own_names_come_before_commands() {
    assert_eq!([last(WIDE, &["set(9)", "back"], &[]), last(WIDE, &["set(9)", ":back"], &[])], ["8", "0"]);
}

#[test]
fn random_steps_follow_the_probabilities_and_the_seed() {
    let source = "MACHINE M VARIABLES n INVARIANT n : NATURAL INITIALISATION n := 0
        OPERATIONS toss = CHOICE /*@ prob 1/10 */ n := n + 1 OR skip END END";
    let heads = last(source, &["random 1000"], &["--seed", "1"]);
    assert!((60..140).contains(&heads.parse::<u32>().unwrap()), "{heads}");
    assert_eq!(last(source, &["random 1000"], &["--seed", "1"]), heads);
}

#[test]
fn a_random_walk_stops_at_a_violation() {
    let report = animate(&lift(), &["random 100000"], &["--json", "--seed", "1"]).json();
    assert_eq!(report["findings"][0]["kind"], "invariant");
    assert_eq!(report["findings"][0]["trace"], report["trace"]);
}

#[test]
fn a_saved_walk_can_be_taken_up_again() {
    let folder = Folder::with(&[("M.mch", WIDE)]);
    assert_eq!(folder.run_with_input(&["animate", "M.mch"], "set(70000)\nback\nsave walk.prob2trace").code, 0);
    let report = folder.run_with_input(&["animate", "M.mch", "--trace", "walk.prob2trace", "--json"], "back").json();
    assert_eq!(report["trace"][3]["state"], json!({"n": "69998"}));
}

#[test]
fn layers_of_different_types_make_one_picture() {
    let source = "MACHINE M SETS PIECE = {rook, pawn} DEFINITIONS
          ANIMATION_FUNCTION_DEFAULT == {(0, -1, \"top\"), (2, 1, \"hidden\")};
          ANIMATION_FUNCTION == {(2, n, pawn), (2, -1, rook)};
          ANIMATION_FUNCTION2 == {(0, 1, 40 + n)};
          ANIMATION_FUNCTION3 == {(0, 0, 1 / (n - 1))};
          ANIMATION_STR1 == \"R\"; ANIMATION_STR_JUSTIFY_RIGHT == TRUE
        VARIABLES n INVARIANT n : 0..1 INITIALISATION n := 1 END";
    assert_snapshot!(animate(source, &[], &[]).text());
}
