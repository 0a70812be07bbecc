//! The table that the command prints as it goes.

use std::io::{self, Write};

use crate::{Backend, Case, Outcome, Verdict};

/// The widths of the first two columns.
pub(super) struct Table(usize, usize);

impl Table {
    /// Prints the heading of a table for these tasks.
    pub(super) fn start(out: &mut dyn Write, tasks: &[(&Backend, &Case)]) -> io::Result<Self> {
        let widest = |width: fn(&(&Backend, &Case)) -> usize| tasks.iter().map(width).fold(7, usize::max);
        let table = Self(widest(|task| task.0.name().len()), widest(|task| task.1.name().len()));
        writeln!(out)?;
        table.line(out, ["backend", "case", "verdict", "   speed"])?;
        Ok(table)
    }

    pub(super) fn row(&self, out: &mut dyn Write, outcome: &Outcome) -> io::Result<()> {
        let (verdict, detail) = match &outcome.verdict {
            Verdict::Passed(None) => ("pass", format!("{:>8}", "-")),
            Verdict::Passed(Some(speed)) => ("pass", speed.to_string()),
            Verdict::Failed(failure) => ("FAIL", failure.headline().to_owned()),
            Verdict::Skipped(reason) => ("skipped", reason.clone()),
        };
        self.line(out, [&outcome.backend, &outcome.case, verdict, &detail])
    }

    fn line(&self, out: &mut dyn Write, [backend, case, verdict, detail]: [&str; 4]) -> io::Result<()> {
        writeln!(out, "{backend:<0$}  {case:<1$}  {verdict:<7}  {detail}", self.0, self.1)
    }
}
