//! How far long work has come, and the time that is left.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

/// When a log gets its first line, and the pause between the others.
const FIRST_LINE: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_secs(30);

/// A bar on a terminal until it is dropped, or else a line now and then. Of several ranks, only the first shows it.
pub struct Progress {
    bar: ProgressBar,
    /// When the next line is due, if there is no terminal.
    next_line: Option<Mutex<Instant>>,
}

impl Progress {
    /// `what` says what is being done, and `total` counts its work in any unit.
    pub fn new(what: impl Into<String>, total: u64) -> Self {
        let on_terminal = io::stderr().is_terminal() && !crate::ranks::is_silent();
        let bar = if on_terminal { ProgressBar::no_length() } else { ProgressBar::hidden() };
        let style = ProgressStyle::with_template("{bar:24} {percent}%, {eta} left: {wide_msg}");
        bar.set_style(style.expect("the template is valid"));
        bar.set_length(total);
        bar.set_message(what.into());
        let next_line = (!on_terminal).then(|| Mutex::new(Instant::now() + FIRST_LINE));
        Self { bar: bar.with_finish(ProgressFinish::AndClear), next_line }
    }

    /// Counts more work as done.
    pub fn advance(&self, work: u64) {
        self.bar.inc(work);
        self.log();
    }

    /// Sets the work that is done.
    pub fn reach(&self, done: u64) {
        self.bar.set_position(done);
        self.log();
    }

    /// Changes what is being done.
    pub fn describe(&self, what: impl Into<String>) {
        self.bar.set_message(what.into());
    }

    /// Hides the bar while something else is written.
    pub fn suspend<T>(&self, write: impl FnOnce() -> T) -> T {
        self.bar.suspend(write)
    }

    fn log(&self) {
        let Some(next_line) = &self.next_line else { return };
        let mut due = next_line.lock().unwrap_or_else(PoisonError::into_inner);
        let done = self.bar.position() as f64;
        let total = self.bar.length().unwrap_or(0) as f64;
        if Instant::now() >= *due && 0.0 < done && done < total {
            *due = Instant::now() + PAUSE;
            let left = Duration::try_from_secs_f64(self.bar.elapsed().as_secs_f64() * (total - done) / done);
            let percent = (100.0 * done / total).floor();
            let left = HumanDuration(left.unwrap_or(Duration::MAX));
            crate::tell(format_args!("{}: {percent}%, about {left} left", self.bar.message()));
        }
    }
}

/// The progress of a run of steps, and the table that it prints as it goes.
pub struct Steps<'a> {
    progress: Progress,
    lines: Box<dyn Write + 'a>,
}

impl<'a> Steps<'a> {
    /// Where the output is to be JSON, the lines are [told](crate::tell) instead.
    pub fn new(steps: u64, out: &'a mut dyn Write, json: bool) -> Self {
        let lines = if json { crate::told() } else { Box::new(out) };
        Self { progress: Progress::new(format!("{steps} steps"), steps), lines }
    }

    /// Counts a step.
    pub fn advance(&self) {
        self.progress.advance(1);
    }

    /// Writes a line at once.
    pub fn print(&mut self, line: &str) -> io::Result<()> {
        self.progress.suspend(|| writeln!(self.lines, "{line}").and_then(|()| self.lines.flush()))
    }
}
