//! `einkorn-tune best`, and how the best records are printed.

use std::io::Write;

use anyhow::Result;
use einkorn_cli::{print_json, tell};
use einkorn_tune::{Analysis, Problem, Record, Values};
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
pub struct Point<'a> {
    parameters: &'a Values,
    value: Option<f64>,
    /// Every objective's.
    values: Values,
    machine: Option<&'a str>,
}

impl<'a> Point<'a> {
    fn new(record: &'a Record, objective: &str) -> Self {
        Self {
            parameters: &record.parameters,
            value: record.value(objective),
            values: results(record),
            machine: record.machine.as_deref(),
        }
    }
}

pub struct Best<'a> {
    pub task: &'a Values,
    pub evaluations: usize,
    pub point: Option<Point<'a>>,
    /// Empty unless several objectives are minimized.
    pareto: Vec<Point<'a>>,
}

impl<'a> Best<'a> {
    pub fn new(
        task: &'a Values,
        evaluations: usize,
        objective: &str,
        best: Option<&'a Record>,
        problem: &Problem,
        pareto: impl FnOnce() -> Vec<&'a Record>,
    ) -> Self {
        let several = problem.objectives().iter().filter(|(_, own)| own.is_minimized()).count() > 1;
        let pareto =
            several.then(pareto).into_iter().flatten().map(|record| Point::new(record, objective)).collect();
        Self { task, evaluations, point: best.map(|record| Point::new(record, objective)), pareto }
    }

    pub fn print(&self, out: &mut impl Write) -> Result<()> {
        write!(out, "{}", heading(self.task))?;
        match &self.point {
            Some(best) => writeln!(
                out,
                "the best of {} evaluations is {}, which gives {}",
                self.evaluations, best.parameters, best.values
            )?,
            None => writeln!(out, "none of {} evaluations is usable", self.evaluations)?,
        }
        for point in &self.pareto {
            writeln!(out, "  on the Pareto front: {} gives {}", point.parameters, point.values)?;
        }
        Ok(())
    }
}

/// A task with no best has `null` for it.
impl Serialize for Best<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut map, point) = (serializer.serialize_map(None)?, self.point.as_ref());
        map.serialize_entry("task", self.task)?;
        map.serialize_entry("evaluations", &self.evaluations)?;
        map.serialize_entry("parameters", &point.map(|own| own.parameters))?;
        map.serialize_entry("value", &point.and_then(|own| own.value))?;
        map.serialize_entry("values", &point.map(|own| &own.values))?;
        map.serialize_entry("machine", &point.and_then(|own| own.machine))?;
        map.serialize_entry("pareto", &self.pareto)?;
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
    let analysis: Analysis<'_> = options.selection.analysis(&history)?;
    let best = |task| {
        let (evaluations, objective) = (analysis.records(task).len(), analysis.objective_of(task));
        Best::new(task, evaluations, objective, analysis.best(task), analysis.problem(), || {
            analysis.pareto(task)
        })
    };
    let bests: Vec<_> = analysis.tasks().map(best).collect();
    if bests.is_empty() {
        tell("warning: the history has no evaluations");
    }
    if options.json { print_json(out, &bests) } else { bests.iter().try_for_each(|best| best.print(out)) }
}
