use bcheck_engine::{Control, Progress, counted, grouped};
use indicatif::{ProgressBar, ProgressStyle};
use std::io::IsTerminal;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// A run that is over sooner shows no progress.
const DELAY: Duration = Duration::from_millis(400);

/// One line on standard error, if that is a terminal.
#[derive(Default)]
pub struct ProgressLine(Mutex<Option<ProgressBar>>);

impl ProgressLine {
    /// Draws what the command is busy with, or clears the line if it is idle.
    pub fn show(&self, control: &Control, elapsed: Duration) {
        let mut line = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match describe(&control.progress()) {
            Some(text) if elapsed > DELAY && std::io::stderr().is_terminal() => {
                let style = || ProgressStyle::with_template("{wide_msg}").expect("the template is valid");
                let bar = line.get_or_insert_with(|| ProgressBar::no_length().with_style(style()));
                bar.set_message(format!("{} s  {text}", elapsed.as_secs()));
            }
            _ => line.take().iter().for_each(ProgressBar::finish_and_clear),
        }
    }
}

fn describe(progress: &Progress) -> Option<String> {
    const BAR_WIDTH: u128 = 30;
    Some(match progress {
        Progress::Idle => return None,
        Progress::Busy(what) => (*what).to_owned(),
        Progress::Tracing => "finding the trace".to_owned(),
        Progress::Searching { counts, waiting, depth, growing, .. } => {
            let growing = growing.as_ref().map_or(String::new(), |name| format!("`{name}` keeps growing: "));
            format!(
                "{growing}{}, {} waiting, depth {}",
                counted(counts.states, "state"),
                grouped(*waiting),
                grouped(*depth)
            )
        }
        Progress::Counting { what, done, total } => {
            let filled = "#".repeat((BAR_WIDTH * u128::from(*done.min(total)) / u128::from(*total).max(1)) as usize);
            format!("[{filled:-<0$}] {1} of {2} {what}", BAR_WIDTH as usize, grouped(*done), grouped(*total))
        }
    })
}
