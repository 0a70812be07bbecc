//! `einkorn-tune report`.

use std::borrow::Borrow;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use einkorn_cli::Progress;
use einkorn_cli::files::Overwrite;
use einkorn_tune::{History, Record, Setup, Value, Values};
use indexmap::IndexSet;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, context};
use serde::Serialize;

use crate::plot::{Across, staircase};
use crate::selection::Selection;

/// The tasks that get charts, and the latest records that the table has.
const MAX_TASKS: usize = 24;
const MAX_ROWS: usize = 20_000;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    /// The page [default: the history's name, with .html]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    overwrite: Overwrite,
}

#[derive(Serialize)]
struct Section<'a> {
    task: Vec<(String, Cell)>,
    /// Its number and what marks it, if the history has several.
    setup: Option<(usize, Vec<(String, Cell)>)>,
    objective: &'a str,
    maximized: bool,
    evaluations: usize,
    failures: usize,
    best: Option<Leader>,
    convergence: Option<String>,
    /// Each parameter's name, and its first and total index.
    shares: Vec<(String, f64, f64)>,
    no_shares: Option<String>,
    warnings: Vec<String>,
    /// The names of two objectives, and their chart.
    fronts: Vec<(&'a str, &'a str, String)>,
}

#[derive(Serialize)]
struct Leader {
    value: Cell,
    parameters: Vec<(String, Cell)>,
    measurements: usize,
}

#[derive(Default, Serialize)]
struct Cell {
    text: String,
    /// With all its digits.
    number: Option<String>,
}

impl Cell {
    fn new(value: Option<&Value>) -> Self {
        let text = match value {
            Some(&Value::Real(real)) => format!("{:?}", format!("{real:.5e}").parse().unwrap_or(real)),
            other => other.map(Value::to_string).unwrap_or_default(),
        };
        Self { text, number: value.filter(|value| value.number().is_some()).map(Value::to_string) }
    }

    fn text(text: &str) -> Self {
        Self { text: text.to_owned(), number: None }
    }
}

fn cells(values: &Values) -> Vec<(String, Cell)> {
    values.iter().map(|(name, value)| (name.to_owned(), Cell::new(Some(value)))).collect()
}

/// Keeps the points whose second coordinate beats that of all before them.
fn improvements(mut points: Vec<[f64; 2]>, maximized: bool) -> Vec<[f64; 2]> {
    points.dedup_by(|next, kept| if maximized { next[1] <= kept[1] } else { next[1] >= kept[1] });
    points
}

fn pairs(records: &[impl Borrow<Record>], names: [&str; 2]) -> Vec<[f64; 2]> {
    records
        .iter()
        .map(Borrow::borrow)
        .filter_map(|own| Some([own.value(names[0])?, own.value(names[1])?]))
        .collect()
}

fn section<'a>(setup: &'a Setup<'a>, task: &'a Values, is_alone: bool) -> Result<Section<'a>> {
    let analysis = &setup.analysis;
    let records = analysis.records(task);
    let objective = analysis.objective_of(task);
    let maximized = analysis.is_maximized(task, objective);
    let numbered = || records.iter().enumerate().map(|(place, record)| ((place + 1) as f64, record));
    let points: Vec<_> =
        numbered().filter_map(|(number, record)| Some([number, record.value(objective)?])).collect();
    let firsts: HashMap<_, _> =
        numbered().rev().map(|(number, own)| ((&own.machine, &own.parameters), number)).collect();
    let candidates = analysis.candidates(task);
    let medians = candidates
        .iter()
        .filter_map(|own| Some([firsts[&(&own.machine, &own.parameters)], own.value(objective)?]));
    let leaders = improvements(medians.collect(), maximized);

    let optimized = analysis.problem().optimized();
    let across =
        if analysis.is_maximized(task, optimized[0]) { Across::Maximized } else { Across::Minimized };
    let mut fronts = Vec::new();
    for &other in &optimized[1..] {
        // Of a front in more dimensions, its outline in these two.
        let names = [optimized[0], other];
        let front = improvements(pairs(&analysis.pareto(task), names), analysis.is_maximized(task, other));
        if !front.is_empty() {
            fronts.push((optimized[0], other, staircase(&pairs(records, names), &front, across)?));
        }
    }

    let sensitivity = analysis.sensitivity(task);
    let shares = sensitivity.iter().flat_map(|own| own.names.iter().zip(&own.first).zip(&own.total));
    Ok(Section {
        task: cells(task),
        setup: (!is_alone).then(|| (setup.place + 1, cells(&setup.facts))),
        objective,
        maximized,
        evaluations: records.len(),
        failures: records.iter().filter(|record| record.failure.is_some()).count(),
        best: analysis.best(task).map(|best| Leader {
            value: Cell::new(best.value(objective).map(Value::Real).as_ref()),
            parameters: cells(&best.parameters),
            measurements: best.measurements,
        }),
        convergence: (!points.is_empty()).then(|| staircase(&points, &leaders, Across::Count)).transpose()?,
        shares: shares
            .map(|((name, first), total)| {
                (name.clone(), first.value.clamp(0.0, 1.0), total.value.clamp(0.0, 1.0))
            })
            .collect(),
        no_shares: sensitivity.as_ref().err().map(ToString::to_string),
        warnings: sensitivity.iter().flat_map(|own| own.warnings.clone()).collect(),
        fronts,
    })
}

/// What a record shares with its repeats.
fn configuration(record: &Record) -> (usize, &Option<String>, &Values, &Values) {
    (record.setup, &record.machine, &record.task, &record.parameters)
}

/// The headings and the rows.
fn table<'a>(
    history: &'a History,
    setups: &[Setup<'_>],
    selection: &Selection,
) -> (Vec<&'a str>, Vec<Vec<Cell>>) {
    const MAX_COLUMNS: usize = 64;
    let skipped = history.records().len().saturating_sub(MAX_ROWS);
    let records = &history.records()[skipped..];
    let distinct = |names: &mut dyn Iterator<Item = &'a str>| -> Vec<_> {
        names.collect::<IndexSet<_>>().into_iter().take(MAX_COLUMNS).collect()
    };
    let tasks = distinct(&mut records.iter().flat_map(|record| record.task.iter().map(|own| own.0)));
    let parameters =
        distinct(&mut records.iter().flat_map(|record| record.parameters.iter().map(|own| own.0)));
    let objectives = distinct(&mut records.iter().flat_map(Record::objectives));
    let several = setups.iter().any(|own| own.analysis.problem().optimized().len() > 1);
    let leaders = setups.iter().flat_map(|Setup { analysis, .. }| {
        analysis.tasks().flat_map(|task| {
            if several { analysis.pareto(task) } else { Vec::from_iter(analysis.best(task)) }
        })
    });
    let leaders: Vec<_> = leaders.collect();
    let leaders: HashSet<_> = leaders.iter().map(configuration).collect();
    let is_mixed = setups.len() > 1;

    let row = |(number, record): (usize, &Record)| {
        let note = match &record.failure {
            Some(reason) => format!("failed: {reason}"),
            None if record.is_waiting() => "not yet evaluated".to_owned(),
            None if leaders.contains(&configuration(record)) => {
                if several { "Pareto" } else { "best" }.to_owned()
            }
            None => String::new(),
        };
        let values = tasks
            .iter()
            .map(|name| record.task.get(name))
            .chain(parameters.iter().map(|name| record.parameters.get(name)));
        let results = objectives.iter().map(|name| Cell::new(record.value(name).map(Value::Real).as_ref()));
        let words = [record.machine.as_deref(), record.modeling.as_deref(), Some(&note)]
            .map(|word| Cell::text(word.unwrap_or_default()));
        [Cell::new(Some(&number.into()))]
            .into_iter()
            .chain(is_mixed.then(|| Cell::new(Some(&(record.setup + 1).into()))))
            .chain(values.map(Cell::new))
            .chain(results)
            .chain(words)
            .collect()
    };
    let rows =
        (skipped + 1..).zip(records).filter(|(_, record)| selection.includes(record)).map(row).collect();
    let numbers = if is_mixed { &["#", "setup"][..] } else { &["#"] };
    ([numbers, &tasks[..], &parameters, &objectives, &["machine", "chosen by", "note"]].concat(), rows)
}

/// Whether a file is a page that this command wrote, and so can write again.
fn is_report(path: &Path) -> bool {
    let mut start = Vec::new();
    if path.is_file() {
        _ = File::open(path).and_then(|file| file.take(4096).read_to_end(&mut start));
    }
    String::from_utf8_lossy(&start).contains(": tuning report</title>")
}

/// Where a history's report goes, unless the user names a file.
pub fn default_path(history: &Path) -> PathBuf {
    history.with_extension("html")
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let source = &options.selection.history;
    let history = options.selection.read()?;
    let path = options.out.clone().unwrap_or_else(|| default_path(source));
    let is_history = || History::read(&path).is_ok_and(|own| !own.records().is_empty());
    ensure!(path == *source || !is_history(), "cannot write {}: it is a history", path.display());
    let mut output = if is_report(&path) {
        options.overwrite.derived(&path, &[source])?
    } else {
        options.overwrite.keeping(&path, &[source], "")?
    };
    let setups = options.selection.analysis(&history)?.setups();
    let tasks: Vec<_> =
        setups.iter().flat_map(|setup| setup.analysis.tasks().map(move |task| (setup, task))).collect();
    let progress = Progress::new("drawing the tasks", tasks.len().min(MAX_TASKS) as u64);
    let drawn = tasks.iter().take(MAX_TASKS).map(|(setup, task)| section(setup, task, setups.len() == 1));
    let sections = drawn.inspect(|_| progress.advance(1)).collect::<Result<Vec<_>>>()?;
    drop(progress);
    let (headings, rows) = table(&history, &setups, &options.selection);

    let mut templates = Environment::new();
    templates.set_auto_escape_callback(|_| AutoEscape::Html);
    let page = templates.render_str(
        include_str!("report.html"),
        context! {
            name => history.name().unwrap_or_else(|| "Tuning".to_owned()),
            records => history.records().len(),
            tasks => tasks.len(),
            sections => Serde(sections),
            headings => Serde(headings),
            rows => Serde(rows),
        },
    )?;
    output.write(page.as_bytes())?;
    Ok(writeln!(out, "wrote {}", output.path().display())?)
}
