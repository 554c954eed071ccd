//! A second opinion on probabilities. Storm solves our DRN export of each machine, and for a random machine also a PRISM
//! model written beside it, which owes nothing to bcheck. Its fractions must equal ours, and lie within our bounds.
mod random; // Seeded chains and decision processes, in B and in PRISM's language.

use crate::{Result, release};
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(clap::Args)]
pub struct Storm {
    /// Machines with ASSERT_PCTL definitions and one initial state [default: those in machines/]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A Python that has the packages of xtask/requirements.txt
    #[arg(long, value_name = "PATH", default_value = "python3")]
    python: PathBuf,
    /// The bcheck to run [default: a release build of this workspace]
    #[arg(long, value_name = "PATH")]
    bin: Option<PathBuf>,
    /// How many random machines to make, every other one a chain
    #[arg(long, value_name = "N", default_value_t = 200)]
    random: u64,
    /// The seed of the first; each next one adds 1
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

/// One file for Storm, with what bcheck says of the same queries.
struct Job {
    model: PathBuf,
    queries: Vec<String>,
    exact: Vec<Value>,
    bounds: Vec<Value>,
}

impl Storm {
    pub fn run(&self) -> Result<()> {
        let (bcheck, folder) = (release::binary(self.bin.as_deref())?, tempfile::tempdir()?);
        let mut jobs = Vec::new();
        for (position, machine) in self.machines()?.iter().enumerate() {
            let name = machine.file_stem().unwrap_or_default().display();
            jobs.push(job(&bcheck, machine, &folder.path().join(format!("{name}-{position}.drn")))?);
        }
        for seed in self.seed..self.seed + self.random {
            let (process, stem) = (random::Process::new(seed), folder.path().join(format!("Random{seed}")));
            fs::write(stem.with_extension("mch"), process.in_b())?;
            fs::write(stem.with_extension("prism"), process.in_prism())?;
            let job = job(&bcheck, &stem.with_extension("mch"), &stem.with_extension("drn"))?;
            let (exact, bounds) = (job.exact.clone(), job.bounds.clone());
            jobs.extend([job, Job { model: stem.with_extension("prism"), queries: process.queries(), exact, bounds }]);
        }
        let (mut compared, mut differences) = (0, 0);
        for (job, answers) in jobs.iter().zip(self.ask_storm(&jobs, folder.path())?) {
            for (((query, exact), bounds), storm) in job.queries.iter().zip(&job.exact).zip(&job.bounds).zip(answers) {
                compared += 1;
                if exact["exact"] != storm || !encloses(bounds, exact) {
                    differences += 1;
                    println!(
                        "{}: {query}\n  Storm:  {storm}\n  bcheck: {exact}\n          {bounds}",
                        job.model.display()
                    );
                }
            }
        }
        println!("{compared} answers on {} models: {differences} differ", jobs.len());
        match (compared, differences) {
            (0, _) => Err("there was nothing to compare".into()),
            (_, 0) => Ok(()),
            _ => Err(format!("bcheck and Storm disagree; the files are in {}", folder.keep().display()).into()),
        }
    }

    fn machines(&self) -> Result<Vec<PathBuf>> {
        let mut machines = self.files.clone();
        if machines.is_empty() {
            for entry in fs::read_dir(release::root().join("machines"))? {
                let path = entry?.path();
                if path.is_file() && fs::read_to_string(&path).is_ok_and(|text| text.contains("ASSERT_PCTL")) {
                    machines.push(path);
                }
            }
            machines.sort();
        }
        Ok(machines)
    }

    fn ask_storm(&self, jobs: &[Job], folder: &Path) -> Result<Vec<Vec<String>>> {
        let (asked, answered) = (folder.join("jobs.json"), folder.join("answers.json"));
        let list: Value = jobs.iter().map(|job| json!({"model": job.model, "queries": job.queries})).collect();
        fs::write(&asked, list.to_string())?;
        let mut python = Command::new(&self.python);
        let output = python.arg(release::root().join("xtask/storm.py")).args([&asked, &answered]).output();
        let output = output.map_err(|error| format!("{}: {error}", self.python.display()))?;
        if !output.status.success() {
            return Err(format!("Storm failed:\n{}", String::from_utf8_lossy(&output.stderr)).into());
        }
        Ok(serde_json::from_slice(&fs::read(answered)?)?)
    }
}

/// Answers a machine's own queries both ways, and exports it with a label for each of their predicates.
fn job(bcheck: &Path, machine: &Path, model: &Path) -> Result<Job> {
    let run = |command: &str, options: &[String]| -> Result<Value> {
        let output = Command::new(bcheck).arg(command).arg(machine).args(options).arg("--json").output()?;
        let report: Value = serde_json::from_slice(&output.stdout)?;
        // A bound may well be false.
        if report["result"] == "holds" || (report["result"] == "violated" && report["findings"] == json!([])) {
            return Ok(report);
        }
        Err(format!("bcheck {command} {}: {}", machine.display(), report["message"]).into())
    };
    let answers = |option: &str| -> Result<Vec<Value>> {
        Ok(run("prob", &[option.to_owned()])?["answers"].as_array().ok_or("bcheck gave no answers")?.clone())
    };
    let (exact, bounds, mut predicates) = (answers("--exact")?, answers("--bounds")?, Vec::new());
    let queries = exact.iter().map(|answer| labelled(answer["query"].as_str().unwrap_or_default(), &mut predicates));
    let queries = queries.collect();
    let mut options = vec!["--to=drn".to_owned(), format!("--output={}", model.display())];
    options.extend(predicates.iter().enumerate().map(|(number, text)| format!("--label=p{number}={text}")));
    run("export", &options)?;
    Ok(Job { model: model.to_owned(), queries, exact, bounds })
}

/// A query with a label in place of each predicate in braces.
fn labelled(query: &str, predicates: &mut Vec<String>) -> String {
    let (head, path) = query.split_at(query.find('[').unwrap_or(0));
    let (mut text, mut depth, mut start) = (head.to_owned(), 0, 0);
    for (at, character) in path.char_indices() {
        match (character, depth) {
            ('{', 0) => (depth, start) = (1, at + 1),
            ('}', 1) => {
                text += &format!("\"p{}\"", predicates.len());
                predicates.push(path[start..at].to_owned());
                depth = 0;
            }
            (_, 0) => text.push(character),
            ('{', _) => depth += 1,
            ('}', _) => depth -= 1,
            _ => {}
        }
    }
    text
}

/// Whether an answer that may be bounds agrees with an exact one.
fn encloses(bounds: &Value, exact: &Value) -> bool {
    let within = match [&bounds["lower"], &exact["value"], &bounds["upper"]].map(Value::as_f64) {
        [Some(lower), Some(value), Some(upper)] => (lower..=upper).contains(&value) && upper - lower <= 1e-6 * lower,
        _ => !bounds["exact"].is_null(),
    };
    within && (bounds["exact"].is_null() || bounds["exact"] == exact["exact"])
}
