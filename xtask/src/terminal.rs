use crate::{Result, release};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;
use tempfile::TempDir;

const COUNTER: &str = "MACHINE Counter VARIABLES n INVARIANT n : INTEGER INITIALISATION n := 0
    OPERATIONS tick = n := (n + 1) mod 1000 END";

#[derive(clap::Args)]
#[command(after_help = "It needs tmux, and starts a server of its own.")]
pub struct Terminal {
    /// The bcheck to run [default: a release build of this workspace]
    #[arg(long, value_name = "PATH")]
    bin: Option<PathBuf>,
}

impl Terminal {
    pub fn run(&self) -> Result<()> {
        let (bcheck, folder) = (release::binary(self.bin.as_deref())?, TempDir::new()?);
        std::fs::write(folder.path().join("Counter.mch"), COUNTER)?;
        let screen = Screen::open(folder, &bcheck)?;

        screen.step("starts", &["$BCHECK animate $MACHINES/Lift.mch", "Enter"], "2  enter(bob)", "Lift:0>")?;
        screen.step("completes a name", &["ent", "Tab"], "", "Lift:0> enter")?;
        screen.step("completes an argument", &["(b", "Tab"], "", "Lift:0> enter(bob)")?;
        screen.step("takes the step", &["Enter"], "* riders = {bob}", "Lift:1>")?;
        screen.step("chooses by number", &["1", "Enter"], "* riders = {ann,bob}", "Lift:2>")?;
        screen.step("completes in a formula", &["card(rid", "Tab", ") * 21", "Enter"], "  42", "Lift:2>")?;
        screen.step("says why", &["why dow", "Tab", "Enter"], "down: `level > 0` is false: level = 0", "Lift:2>")?;
        screen.step("explains a violation", &["u", "p", "Enter"], "violated: the INVARIANT of Lift", "Lift:3>")?;
        screen.step("goes back", &["back", "Enter"], "", "Lift:2>")?;
        screen.step("recalls a line", &["Up", "Enter"], "", "Lift:1>")?;
        screen.step("goes forward", &["forward", "Enter"], "", "Lift:2>")?;
        screen.step("drops a line at Ctrl-C", &["nonsense", "C-c"], "", "Lift:2>")?;
        screen.step("saves", &["save walk.prob2trace", "Enter"], "Saved walk.prob2trace.", "Lift:2>")?;
        screen.step("restarts", &["restart", "Enter"], "", "Lift:0>")?;
        screen.step("completes a file name", &["load wa", "Tab", "Enter"], "Step 2: enter(ann)", "Lift:2>")?;
        screen.step("leaves at Ctrl-D", &["C-d"], "holds: nothing is wrong on this walk of 2 steps", "$")?;

        screen.step(
            "lists the cuts",
            &["$BCHECK animate $MACHINES/CardTrick.mch", "Enter"],
            "17  INIT",
            "CardTrick:->",
        )?;
        screen.step("draws a picture", &["5", "Enter"], "♠ ♥ ♣ ♦", "CardTrick:0>")?;
        screen.step("quits", &["quit", "Enter"], "holds", "$")?;

        screen.step("starts again", &["$BCHECK animate Counter.mch", "Enter"], "", "Counter:0>")?;
        screen.step("shows progress", &["random 1000000000", "Enter"], " of 1,000,000,000 steps", "steps")?;
        screen.step("survives Ctrl-C in a command", &["C-c"], "Stopped after", ">")?;
        screen.step("goes on afterwards", &["n < 1000", "Enter"], "  TRUE", ">")
    }
}

/// A shell in a tmux server whose socket lies in a temporary folder.
struct Screen(TempDir);

impl Screen {
    fn open(folder: TempDir, bcheck: &std::path::Path) -> Result<Screen> {
        let screen = Screen(folder);
        let settings =
            [format!("BCHECK={}", bcheck.display()), format!("MACHINES={}/machines", release::root().display())];
        let session = ["new-session", "-d", "-x", "160", "-y", "60", "env", &settings[0], &settings[1], "PS1=$ ", "sh"];
        screen.tmux(&session)?;
        screen.step("opens a shell", &[], "", "$")?;
        Ok(screen)
    }

    fn tmux(&self, words: &[&str]) -> Result<String> {
        let mut tmux = Command::new("tmux");
        tmux.args(["-u", "-f", "/dev/null", "-S"])
            .arg(self.0.path().join("socket"))
            .args(words)
            .current_dir(self.0.path());
        let output = tmux.env("LC_ALL", "C.UTF-8").output().map_err(|error| format!("cannot run tmux: {error}"))?;
        if !output.status.success() {
            return Err(format!("tmux failed: {}", String::from_utf8_lossy(&output.stderr)).into());
        }
        Ok(String::from_utf8(output.stdout)?)
    }

    /// Types keys, and waits until the screen has changed, shows `text`, and ends with `prompt`.
    fn step(&self, name: &str, keys: &[&str], text: &str, prompt: &str) -> Result<()> {
        let capture = || self.tmux(&["capture-pane", "-p"]);
        let before = if keys.is_empty() { String::new() } else { capture()? };
        self.tmux(&[&["send-keys"], keys].concat())?;
        for _ in 0..1200 {
            let screen = capture()?;
            if screen != before && screen.contains(text) && screen.trim_end().ends_with(prompt) {
                println!("ok  {name}");
                return Ok(());
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        Err(format!("`{name}` should show `{text}` and end with `{prompt}`, but the screen is\n{}", capture()?).into())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // If there is no server any more, there is nothing to end.
        let _ = self.tmux(&["kill-server"]);
    }
}
