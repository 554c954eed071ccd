use super::tlc::{self, Verdict};
use crate::Result;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

pub struct Checkers {
    pub bcheck: PathBuf,
    pub jar: PathBuf,
    pub timeout: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Agrees,
    /// There is no export.
    Refused,
    /// One of the checkers met a limit.
    Undecided,
    Differs,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Outcome::Agrees => "agree",
            Outcome::Refused => "refused",
            Outcome::Undecided => "undecided",
            Outcome::Differs => "DISAGREE",
        }
    }
}

/// Beyond this, the states of a machine with a violation are taken to have no end.
const MOST_STATES_PAST_A_VIOLATION: &str = "2000000";

impl Checkers {
    /// The outcome for a machine and its options, with paths from `home`, and the reason for it.
    pub fn compare(&self, home: &Path, arguments: &[String]) -> Result<(Outcome, String)> {
        // TLC stops at its first finding and cannot reduce by renaming as bcheck does.
        let arguments = without(arguments, &["--keep-going", "--symmetry", "--strict"]);
        let (outcome, detail, theirs) = self.compare_once(home, &arguments)?;
        if outcome != Outcome::Agrees || theirs != Some(Verdict::Violated) {
            return Ok((outcome, detail));
        }
        // Each stopped somewhere else, so the counts take another run, with nothing to stop at.
        let mut unchecked = without(&arguments, &["--deadlock", "--no-invariant", "--no-assertions"]);
        unchecked.extend(["--no-invariant", "--no-assertions"].map(String::from));
        if !unchecked.iter().any(|word| word.starts_with("--max-states")) {
            unchecked.extend(["--max-states", MOST_STATES_PAST_A_VIOLATION].map(String::from));
        }
        Ok(match self.compare_once(home, &unchecked)? {
            (Outcome::Differs, counts, _) => (Outcome::Differs, format!("{detail}, but past that: {counts}")),
            (Outcome::Agrees, _, Some(Verdict::Holds(states))) => (outcome, format!("{detail}, {states} states")),
            (_, reason, _) => (outcome, format!("{detail} (states not compared: {reason})")),
        })
    }

    fn compare_once(&self, home: &Path, arguments: &[String]) -> Result<(Outcome, String, Option<Verdict>)> {
        let folder = tempfile::tempdir()?;
        let export =
            self.bcheck(home, &["export", "--to", "tla", "-o", &folder.path().to_string_lossy()], arguments)?;
        if export["result"] != "holds" {
            return Ok((Outcome::Refused, message(&export), None));
        }
        let mut ours = self.bcheck(home, &["check"], arguments)?;
        if ours["result"] != "holds" && ours["result"] != "violated" {
            return Ok((Outcome::Undecided, format!("bcheck: {}", message(&ours)), None));
        }
        let theirs = tlc::run(&self.jar, folder.path(), self.timeout)?;
        if ours["result"] == "violated" && judge(&ours, &theirs).0 == Outcome::Differs {
            // A machine may be wrong in several ways, and TLC need not meet the same one first.
            ours = self.bcheck(home, &["check", "--keep-going"], arguments)?;
        }
        let (outcome, detail) = judge(&ours, &theirs);
        Ok((outcome, detail, Some(theirs)))
    }

    /// The JSON report; `null` after a crash.
    fn bcheck(&self, home: &Path, command: &[&str], arguments: &[String]) -> Result<Value> {
        let mut run = Command::new(&self.bcheck);
        run.current_dir(home).args(command).args(arguments).arg("--json");
        if !arguments.iter().any(|word| word.starts_with("--timeout")) {
            run.args(["--timeout", &self.timeout.as_secs().to_string()]);
        }
        let output = run.output().map_err(|error| format!("cannot run {}: {error}", self.bcheck.display()))?;
        Ok(serde_json::from_slice(&output.stdout).unwrap_or_default())
    }
}

fn judge(ours: &Value, theirs: &Verdict) -> (Outcome, String) {
    let findings = ours["findings"].as_array().map_or(&[][..], Vec::as_slice);
    let found = |kinds: &[&str]| findings.iter().any(|finding| kinds.iter().any(|kind| finding["kind"] == *kind));
    // TLC has no root, and no state that holds only the constants.
    let count = |field: &str| ours[field].as_u64().unwrap_or(0);
    let states = count("states").saturating_sub(1 + count("valuations"));
    let agrees = match theirs {
        Verdict::Limit(_) => return (Outcome::Undecided, format!("TLC: {theirs}")),
        Verdict::Holds(0) => found(&["no-initial-state"]),
        Verdict::Holds(distinct) => ours["result"] == "holds" && *distinct == states,
        Verdict::Violated => found(&["invariant", "assertion", "deadlock"]),
        Verdict::Undefined(_) => found(&["well-definedness", "precondition", "loop"]),
        Verdict::Rejected(_) => false,
    };
    match (agrees, ours["result"] == "holds") {
        (true, _) => (Outcome::Agrees, theirs.to_string()),
        (false, true) => (Outcome::Differs, format!("bcheck: holds, {states} states; TLC: {theirs}")),
        (false, false) => (Outcome::Differs, format!("bcheck: {}; TLC: {theirs}", message(ours))),
    }
}

fn message(report: &Value) -> String {
    report["message"].as_str().unwrap_or("bcheck gave no report").to_string()
}

fn without(arguments: &[String], flags: &[&str]) -> Vec<String> {
    arguments.iter().filter(|word| !flags.contains(&word.as_str())).cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::{Outcome, Verdict, judge};
    use serde_json::json;

    #[test]
    fn counts_leave_out_the_root_and_the_valuations() {
        let ours = json!({"result": "holds", "states": 10, "valuations": 2});
        assert_eq!(judge(&ours, &Verdict::Holds(7)).0, Outcome::Agrees);
        assert_eq!(judge(&ours, &Verdict::Holds(8)).0, Outcome::Differs);
        assert_eq!(judge(&ours, &Verdict::Violated).0, Outcome::Differs);
    }

    #[test]
    fn an_error_of_tlc_does_not_confirm_a_false_invariant() {
        let ours = json!({"result": "violated", "states": 3, "findings": [{"kind": "invariant"}]});
        assert_eq!(judge(&ours, &Verdict::Violated).0, Outcome::Agrees);
        assert_eq!(judge(&ours, &Verdict::Undefined("division by zero".into())).0, Outcome::Differs);
        assert_eq!(judge(&ours, &Verdict::Holds(2)).0, Outcome::Differs);
    }
}
