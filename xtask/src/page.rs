use crate::{Result, release};
use std::path::PathBuf;
use std::process::Command;

#[derive(clap::Args)]
#[command(after_help = "It needs npm and Chromium: the one that CHROMIUM names, or else `chromium` on the PATH.")]
pub struct Page {
    /// The bcheck to run [default: a release build of this workspace]
    #[arg(long, value_name = "PATH")]
    bin: Option<PathBuf>,
}

impl Page {
    pub fn run(&self) -> Result<()> {
        let (bcheck, pages) = (release::binary(self.bin.as_deref())?, release::root().join("target/pages"));
        let on_path = || {
            let folders = std::env::var_os("PATH")?;
            std::env::split_paths(&folders).map(|folder| folder.join("chromium")).find(|program| program.is_file())
        };
        let chromium = std::env::var_os("CHROMIUM").map(PathBuf::from).or_else(on_path);
        let chromium = chromium.ok_or("there is no `chromium` on the PATH; set CHROMIUM to the browser's path")?;
        for words in [&["ci", "--no-audit", "--no-fund"][..], &["run", "lint"], &["test"]] {
            let mut npm = Command::new("npm");
            npm.args(words).current_dir(release::root().join("xtask/browser"));
            npm.env("BCHECK", &bcheck).env("CHROMIUM", &chromium).env("PAGES", &pages);
            if !npm.status().map_err(|error| format!("cannot run npm: {error}"))?.success() {
                return Err(format!("`npm {}` failed", words.join(" ")).into());
            }
        }
        println!("The pages and their screenshots are in {}.", pages.display());
        Ok(())
    }
}
