//! A long run of steps, which prints a table as it goes.

use std::io::{self, Write};

use einkorn::distributed::Communicator;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar that the first rank shows on a terminal until it is dropped, and the lines above it.
pub struct Steps<'a> {
    bar: ProgressBar,
    lines: Box<dyn Write + 'a>,
}

impl<'a> Steps<'a> {
    /// Where the output is to be JSON, the lines are [told](crate::tell) instead.
    pub fn new(world: &Communicator, steps: u64, out: &'a mut dyn Write, json: bool) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} step {pos}/{len}, {eta} left");
        let bar = if world.is_root() { ProgressBar::new(steps) } else { ProgressBar::hidden() };
        Self {
            bar: bar.with_style(style.expect("the template is valid")).with_finish(ProgressFinish::AndClear),
            lines: if json { crate::told() } else { Box::new(out) },
        }
    }

    /// Counts a step.
    pub fn advance(&self) {
        self.bar.inc(1);
    }

    /// Writes a line at once.
    pub fn print(&mut self, line: &str) -> io::Result<()> {
        self.bar.suspend(|| writeln!(self.lines, "{line}").and_then(|()| self.lines.flush()))
    }
}
