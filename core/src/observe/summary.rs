//! The table of `EINKORN_PROFILE=1`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, Write as _};
use std::time::Duration;

use super::report::{Report, Thread};
use super::{Activity, DeviceTime, Kind};
use crate::Error;

#[derive(Default)]
struct Row {
    calls: u64,
    time: Duration,
    bytes: u64,
}

#[derive(Default)]
struct Memory {
    held: u64,
    peak: u64,
}

#[derive(Default)]
pub(super) struct Summary {
    /// By kind, label and space.
    rows: BTreeMap<(Kind, String, String), Row>,
    memories: BTreeMap<String, Memory>,
}

impl Summary {
    fn row(&mut self, activity: &Activity) -> &mut Row {
        self.rows.entry((activity.kind, activity.label.clone(), activity.space.clone())).or_default()
    }

    fn table(&self) -> String {
        let mut rows: Vec<_> = self.rows.iter().collect();
        rows.sort_by_key(|(_, row)| Reverse(row.time));
        let width = rows.iter().map(|((_, _, space), _)| space.len()).fold("space".len(), usize::max);
        let mut text = String::from("einkorn profile\n");
        let _ = writeln!(
            text,
            "{:>12} {:>9} {:>14}  {:8}  {:width$}  label",
            "time (ms)", "calls", "bytes", "kind", "space"
        );
        for ((kind, label, space), Row { calls, time, bytes }) in rows {
            let time = time.as_secs_f64() * 1e3;
            let label = one_line(label);
            let bytes = if *bytes == 0 { "-".to_owned() } else { bytes.to_string() };
            let space = if space.is_empty() { "-" } else { space };
            let _ = writeln!(text, "{time:12.3} {calls:9} {bytes:>14}  {kind:8}  {space:width$}  {label}");
        }
        for (name, memory) in &self.memories {
            let _ = writeln!(text, "peak memory in {name}: {} bytes", memory.peak);
        }
        text
    }
}

/// A label cannot break the table, or steer the terminal.
fn one_line(label: &str) -> String {
    label
        .chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

impl Report for Summary {
    fn ended(&mut self, activity: &Activity, _: &Thread, duration: Duration, error: Option<&Error>) {
        let bytes = if error.is_none() { activity.bytes } else { 0 };
        if matches!(activity.kind, Kind::Allocate | Kind::Free) {
            let memory = self.memories.entry(activity.space.clone()).or_default();
            memory.held = if activity.kind == Kind::Free {
                memory.held.saturating_sub(bytes)
            } else {
                memory.held + bytes
            };
            memory.peak = memory.peak.max(memory.held);
        }
        if activity.kind != Kind::Free {
            let row = self.row(activity);
            row.calls += 1;
            row.bytes = row.bytes.saturating_add(bytes);
            row.time += if activity.on_device { Duration::ZERO } else { duration };
        }
    }

    fn ran(&mut self, activity: &Activity, time: &DeviceTime) {
        self.row(activity).time += time.duration;
    }

    fn finish(self: Box<Self>) -> Result<(), String> {
        io::stderr().write_all(self.table().as_bytes()).map_err(|error| error.to_string())
    }
}
