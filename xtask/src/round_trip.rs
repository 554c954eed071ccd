use crate::{Result, cases, release};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(clap::Args)]
pub struct RoundTrip {
    /// Case files, of which the `check` and `find` cases are taken
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The bcheck to run [default: a release build of this workspace]
    #[arg(long, value_name = "PATH")]
    bin: Option<PathBuf>,
    /// The time for each search. A replay has ten times as long.
    #[arg(long, value_name = "SECONDS", default_value_t = 5)]
    timeout: u64,
    /// Further options for each `check`, such as `--deadlock`, which yields many more traces
    #[arg(last = true, value_name = "OPTIONS")]
    options: Vec<String>,
}

impl RoundTrip {
    /// Fails unless each trace that a case yields replays to the same finding in the same state.
    pub fn run(&self) -> Result<()> {
        let (bcheck, folder) = (release::binary(self.bin.as_deref())?, tempfile::tempdir()?);
        let saved = folder.path().join("saved.prob2trace").display().to_string();
        let (mut searches, mut traces, mut failures) = (0, 0, 0);
        for case in self.files.iter().map(|file| cases::read(file)).collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            let [command, machine, rest @ ..] = &case.arguments[..] else { continue };
            let extra = self.options.iter().filter(|option| command == "check" && !rest.contains(option));
            let rest: Vec<&str> =
                rest.iter().chain(extra).map(String::as_str).filter(|word| *word != "--keep-going").collect();
            let options = match (command.as_str(), rest.first()) {
                ("check", _) => rest.clone(),
                ("find", first) => {
                    let has_goal = first.is_some_and(|word| !word.starts_with("--"));
                    [&rest[usize::from(has_goal)..], &["--no-invariant", "--no-assertions"]].concat()
                }
                _ => continue,
            };
            searches += 1;
            let found = report(
                &bcheck,
                &case.folder,
                &[&[command, machine, "--trace-out", &saved], &rest[..]].concat(),
                self.timeout,
            )?;
            if ending(&found).is_none() {
                continue;
            }
            traces += 1;
            let replayed = report(
                &bcheck,
                &case.folder,
                &[&["replay", machine, &saved], &options[..]].concat(),
                10 * self.timeout,
            )?;
            if ending(&replayed) != ending(&found) || replayed["result"] != found["result"] {
                failures += 1;
                println!(
                    "{machine} {}\n  found:    {}\n  replayed: {}",
                    rest.join(" "),
                    found["message"],
                    replayed["message"]
                );
            }
        }
        println!("{searches} searches gave {traces} traces, of which {} replayed", traces - failures);
        if failures > 0 || traces == 0 { Err("not every trace replayed, or there was none".into()) } else { Ok(()) }
    }
}

/// The kind and line of the first finding, and the steps that lead to it or to the goal.
fn ending(report: &Value) -> Option<[&Value; 3]> {
    let end = report["findings"].get(0).unwrap_or(report);
    Some([&end["kind"], &end["line"], end.get("trace")?])
}

/// The JSON report; `null` after a crash.
fn report(bcheck: &Path, folder: &Path, words: &[&str], timeout: u64) -> Result<Value> {
    let mut run = Command::new(bcheck);
    run.current_dir(folder).args(words).arg("--json");
    if !words.contains(&"--timeout") {
        run.args(["--timeout", &timeout.to_string()]);
    }
    Ok(serde_json::from_slice(&run.output()?.stdout).unwrap_or_default())
}
