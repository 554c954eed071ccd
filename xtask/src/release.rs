use crate::Result;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The top of the repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the repository")
}

/// The binary that was asked for, or else a fresh release build.
pub fn binary(chosen: Option<&Path>) -> Result<PathBuf> {
    if let Some(path) = chosen {
        return path.canonicalize().map_err(|error| format!("{}: {error}", path.display()).into());
    }
    let arguments = ["build", "--release", "--package", "bcheck-cli", "--message-format", "json-render-diagnostics"];
    let build = Command::new(env!("CARGO")).args(arguments).current_dir(root()).stderr(Stdio::inherit()).output()?;
    let mut messages = serde_json::Deserializer::from_slice(&build.stdout).into_iter::<Value>().flatten();
    let binary = messages.find_map(|message| message["executable"].as_str().map(PathBuf::from));
    Ok(binary.filter(|_| build.status.success()).ok_or("the release build failed")?)
}
