//! `einkorn-tune best`, and how the best records are printed.

use std::io::Write;

use anyhow::Result;
use einkorn_cli::{print_json, tell};
use einkorn_tune::{Problem, Record, Setup, Values};
use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::selection::Selection;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    /// Print a list in JSON
    #[arg(long)]
    json: bool,
}

#[derive(serde::Serialize)]
pub struct Point {
    parameters: Values,
    value: Option<f64>,
    /// Every objective's.
    values: Values,
    /// The evaluations that those are the medians of.
    measurements: usize,
    machine: Option<String>,
}

impl Point {
    fn new(record: Record, objective: &str) -> Self {
        Self {
            value: record.value(objective),
            values: results(&record),
            measurements: record.measurements,
            parameters: record.parameters,
            machine: record.machine,
        }
    }
}

/// Its results.
impl std::fmt::Display for Point {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.measurements {
            1 => self.values.fmt(f),
            count => write!(f, "{} as the median of {count}", self.values),
        }
    }
}

pub struct Best<'a> {
    pub task: &'a Values,
    pub evaluations: usize,
    pub point: Option<Point>,
    /// Empty unless several objectives are optimized.
    pareto: Vec<Point>,
    /// If the history has several.
    setup: Option<&'a Setup<'a>>,
}

impl<'a> Best<'a> {
    pub fn new(
        task: &'a Values,
        evaluations: usize,
        objective: &str,
        best: Option<Record>,
        problem: &Problem,
        pareto: impl FnOnce() -> Vec<Record>,
    ) -> Self {
        let several = problem.optimized().len() > 1;
        let pareto =
            several.then(pareto).into_iter().flatten().map(|record| Point::new(record, objective)).collect();
        Self {
            task,
            evaluations,
            point: best.map(|record| Point::new(record, objective)),
            pareto,
            setup: None,
        }
    }

    pub fn print(&self, out: &mut impl Write) -> Result<()> {
        if let Some(Setup { place, facts, .. }) = self.setup {
            write!(out, "setup {} {facts}: ", place + 1)?;
        }
        write!(out, "{}", heading(self.task))?;
        match &self.point {
            Some(best) => writeln!(
                out,
                "the best of {} evaluations is {}, which gives {best}",
                self.evaluations, best.parameters
            )?,
            None => writeln!(out, "none of {} evaluations is usable", self.evaluations)?,
        }
        for point in &self.pareto {
            writeln!(out, "  on the Pareto front: {} gives {point}", point.parameters)?;
        }
        Ok(())
    }
}

/// A task with no best has `null` for it.
impl Serialize for Best<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        let point = self.point.as_ref();
        map.serialize_entry("task", self.task)?;
        map.serialize_entry("evaluations", &self.evaluations)?;
        map.serialize_entry("parameters", &point.map(|own| &own.parameters))?;
        map.serialize_entry("value", &point.and_then(|own| own.value))?;
        map.serialize_entry("values", &point.map(|own| &own.values))?;
        map.serialize_entry("measurements", &point.map(|own| own.measurements))?;
        map.serialize_entry("machine", &point.and_then(|own| own.machine.as_ref()))?;
        map.serialize_entry("pareto", &self.pareto)?;
        if let Some(Setup { place, facts, .. }) = self.setup {
            map.serialize_entry("setup", &(place + 1))?;
            map.serialize_entry("conditions", facts)?;
        }
        map.end()
    }
}

fn results(record: &Record) -> Values {
    record.objectives().filter_map(|name| Some((name, record.value(name)?))).collect()
}

/// What starts a line about a task.
pub fn heading(task: &Values) -> String {
    if task.is_empty() { String::new() } else { format!("task {task}: ") }
}

pub fn describe(record: &Record) -> String {
    let outcome = record
        .failure
        .as_ref()
        .map_or_else(|| format!("gives {}", results(record)), |reason| format!("failed: {reason}"));
    format!("{}{} {outcome}", heading(&record.task), record.parameters)
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let history = options.selection.read()?;
    let setups = options.selection.analysis(&history)?.setups();
    let mut bests = Vec::new();
    for setup @ Setup { analysis, .. } in &setups {
        for task in analysis.tasks() {
            let evaluations = analysis.records(task).len();
            let objective = analysis.objective_of(task);
            let best =
                Best::new(task, evaluations, objective, analysis.best(task), analysis.problem(), || {
                    analysis.pareto(task)
                });
            bests.push(Best { setup: (setups.len() > 1).then_some(setup), ..best });
        }
    }
    if bests.is_empty() {
        tell("warning: the history has no evaluations");
    }
    if options.json { print_json(out, &bests) } else { bests.iter().try_for_each(|best| best.print(out)) }
}
