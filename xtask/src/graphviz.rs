use crate::{Result, release};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

const QUOTES: &str = r#"MACHINE Quotes VARIABLES word INVARIANT word : STRING INITIALISATION word := ""
    OPERATIONS say(text) = PRE text : {"a \"b\" \\N &lt; {c}"} THEN word := text END END"#;
const COIN: &str = "MACHINE Coin VARIABLES heads INVARIANT heads : BOOL INITIALISATION heads := FALSE
    OPERATIONS toss = CHOICE /*@ prob 1/3 */ heads := TRUE OR heads := FALSE END END";

#[derive(clap::Args)]
#[command(after_help = "It needs Graphviz's `dot`.")]
pub struct Graphviz {
    /// The bcheck to run [default: a release build of this workspace]
    #[arg(long, value_name = "PATH")]
    bin: Option<PathBuf>,
}

impl Graphviz {
    /// Graphviz must draw as many nodes and edges as bcheck counts, and the labels letter for letter.
    pub fn run(&self) -> Result<()> {
        let (bcheck, folder) = (release::binary(self.bin.as_deref())?, tempfile::tempdir()?);
        let lift = std::fs::read_to_string(release::root().join("machines/Lift.mch"))?;
        let samples = [
            ("Lift", &*lift, "riders = {ann,bob}"),
            ("Quotes", QUOTES, r#"say("a \"b\" \\N &lt; {c}")"#),
            ("Coin", COIN, "toss [2/3]"),
        ];
        for (name, source, label) in samples {
            let machine = format!("{name}.mch");
            std::fs::write(folder.path().join(&machine), source)?;
            let report =
                json_of(&bcheck, &["export", &machine, "--to", "dot", "-o", "graph.dot", "--json"], folder.path())?;
            let drawing = json_of(Path::new("dot"), &["-Tjson", "graph.dot"], folder.path())?;
            let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
            let (nodes, edges) = (list(&drawing["objects"]), list(&drawing["edges"]));
            if report["states"] != nodes.len() || report["transitions"] != edges.len() {
                return Err(format!(
                    "{name}: Graphviz drew {} nodes and {} edges of {report}",
                    nodes.len(),
                    edges.len()
                )
                .into());
            }
            if !nodes.iter().chain(&edges).flat_map(|part| list(&part["_ldraw_"])).any(|stroke| stroke["text"] == label)
            {
                return Err(format!("{name}: Graphviz did not draw the label {label}").into());
            }
            println!("ok  {name}: {} nodes, {} edges", nodes.len(), edges.len());
        }
        Ok(())
    }
}

fn json_of(program: &Path, words: &[&str], folder: &Path) -> Result<Value> {
    let output = Command::new(program).args(words).current_dir(folder).output();
    let output = output.map_err(|error| format!("cannot run {}: {error}", program.display()))?;
    if !output.status.success() {
        return Err(format!("{} failed: {output:?}", program.display()).into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}
