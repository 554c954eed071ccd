use crate::harness::{Folder, bcheck};

#[test]
fn version_is_that_of_the_package() {
    assert_eq!(bcheck(&["--version"]).stdout, format!("bcheck {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn help_has_examples_and_exit_codes() {
    let help = bcheck(&["--help"]);
    assert_eq!(help.code, 0);
    assert!(help.stdout.contains("Examples:\n  bcheck Lift.mch") && help.stdout.contains("3 incomplete"), "{help:?}");
    for command in ["check", "lint", "eval", "find", "export"] {
        assert!(bcheck(&[command, "--help"]).stdout.contains(&format!(":\n  bcheck {command} ")), "{command}");
    }
}

#[test]
fn no_argument_is_an_error_that_shows_the_help() {
    let run = bcheck(&[]);
    assert_eq!((run.code, run.stderr.contains("Usage: bcheck <FILE>")), (2, true));
}

#[test]
fn a_misspelt_command_or_flag_gets_a_suggestion() {
    assert!(bcheck(&["chekc", "M.mch"]).stderr.contains("'check'"));
    assert!(bcheck(&["M.mch", "--deadlok"]).stderr.contains("'--deadlock'"));
}

#[test]
fn a_usage_error_is_json_too() {
    for wrong in [
        &["--threads", "0"][..],
        &["--const", "top"],
        &["--set-size", "S=0"],
        &["--timeout", "soon"],
        &["--max-memory", "3X"],
        &["--defaults", "tlc"],
        &["--unheard-of"],
    ] {
        let report = bcheck(&[&["check", "M.mch", "--json"], wrong].concat()).json();
        assert_eq!(report["diagnostics"][0]["kind"], "usage", "{wrong:?}");
        assert!(report["message"].as_str().unwrap().contains(wrong[0]), "{report}");
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(bcheck(&["completions", shell]).stdout.contains("keep-going"), "{shell}");
    }
}

#[test]
fn there_is_a_manual_page_for_each_command() {
    assert!(bcheck(&["man"]).stdout.contains(".TH bcheck 1"));
    let folder = Folder::with(&[]);
    assert_eq!(folder.run(&["man", "-o", "."]).code, 0);
    assert!(folder.read("bcheck-eval.1").contains(r"\-\-machine"));
}
