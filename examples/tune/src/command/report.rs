//! `einkorn-tune report`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use einkorn_cli::files;
use einkorn_tune::{Analysis, History, Record, Value, Values};
use indexmap::IndexSet;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, context};
use serde::Serialize;

use crate::plot::staircase;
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
}

#[derive(Serialize)]
struct Section<'a> {
    task: Vec<(&'a str, Cell)>,
    objective: &'a str,
    evaluations: usize,
    failures: usize,
    best: Option<(Cell, Vec<(&'a str, Cell)>)>,
    convergence: Option<String>,
    /// Each parameter's name, and its first and total index.
    shares: Vec<(String, f64, f64)>,
    no_shares: Option<String>,
    doubts: Vec<String>,
    /// The names of two objectives, and their chart.
    fronts: Vec<(&'a str, &'a str, String)>,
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

fn cells(values: &Values) -> Vec<(&str, Cell)> {
    values.iter().map(|(name, value)| (name, Cell::new(Some(value)))).collect()
}

fn section<'a>(analysis: &'a Analysis<'a>, task: &'a Values) -> Result<Section<'a>> {
    let (records, objective) = (analysis.records(task), analysis.objective_of(task));
    let numbered = || {
        (1..)
            .zip(records)
            .filter_map(|(number, record)| Some((record, [f64::from(number), record.value(objective)?])))
    };
    let (points, mut least): (Vec<_>, _) = (numbered().map(|own| own.1).collect(), f64::INFINITY);
    let accepted = numbered().filter(|(record, _)| analysis.problem().accepts(record)).map(|own| own.1);
    let improvements: Vec<_> =
        accepted.filter(|&[_, value]| (value < least).then(|| least = value).is_some()).collect();

    let minimized: Vec<_> = analysis
        .problem()
        .objectives()
        .into_iter()
        .filter(|own| own.1.is_minimized())
        .map(|own| own.0)
        .collect();
    let mut fronts = Vec::new();
    for &other in &minimized[1..] {
        let pairs = |records: &[&Record]| -> Vec<_> {
            records.iter().filter_map(|own| Some([own.value(minimized[0])?, own.value(other)?])).collect()
        };
        // Of a front in more dimensions, its outline in these two.
        let (mut front, mut least) = (pairs(&analysis.pareto(task)), f64::INFINITY);
        front.retain(|&[_, value]| (value < least).then(|| least = value).is_some());
        if !front.is_empty() {
            fronts.push((minimized[0], other, staircase(&pairs(records), &front, false)?));
        }
    }

    let sensitivity = analysis.sensitivity(task);
    let shares = sensitivity.iter().flat_map(|own| own.names.iter().zip(&own.first).zip(&own.total));
    Ok(Section {
        task: cells(task),
        objective,
        evaluations: records.len(),
        failures: records.iter().filter(|record| record.failure.is_some()).count(),
        best: analysis.best(task).map(|best| {
            (Cell::new(best.value(objective).map(Value::Real).as_ref()), cells(&best.parameters))
        }),
        convergence: (!points.is_empty()).then(|| staircase(&points, &improvements, true)).transpose()?,
        shares: shares
            .map(|((name, first), total)| {
                (name.clone(), first.value.clamp(0.0, 1.0), total.value.clamp(0.0, 1.0))
            })
            .collect(),
        no_shares: sensitivity.as_ref().err().map(ToString::to_string),
        doubts: sensitivity.iter().flat_map(|own| own.doubts.clone()).collect(),
        fronts,
    })
}

/// The headings and the rows.
fn table<'a>(
    history: &'a History,
    analysis: &Analysis<'_>,
    machine: Option<&str>,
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
    let several = analysis.problem().objectives().iter().filter(|own| own.1.is_minimized()).count() > 1;
    let leaders = analysis
        .tasks()
        .flat_map(|task| if several { analysis.pareto(task) } else { Vec::from_iter(analysis.best(task)) });
    let leaders: IndexSet<_> = leaders.map(std::ptr::from_ref).collect();

    let row = |(number, record): (usize, &Record)| {
        let note = match &record.failure {
            Some(reason) => format!("failed: {reason}"),
            None if record.is_waiting() => "not yet evaluated".to_owned(),
            None if leaders.contains(&std::ptr::from_ref(record)) => {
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
            .chain(values.map(Cell::new))
            .chain(results)
            .chain(words)
            .collect()
    };
    let rows = (skipped + 1..)
        .zip(records)
        .filter(|(_, record)| machine.is_none_or(|name| record.is_from(name)))
        .map(row)
        .collect();
    ([&["#"], &tasks[..], &parameters, &objectives, &["machine", "chosen by", "note"]].concat(), rows)
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let source = &options.selection.history;
    let history = options.selection.read()?;
    let path =
        files::output(&options.out.clone().unwrap_or_else(|| source.with_extension("html")), &[source])?;
    ensure!(
        !History::read(&path).is_ok_and(|own| !own.records().is_empty()),
        "cannot write {}: it is a history",
        path.display()
    );
    let analysis = options.selection.analysis(&history)?;
    let sections =
        analysis.tasks().take(MAX_TASKS).map(|task| section(&analysis, task)).collect::<Result<Vec<_>>>()?;
    let (headings, rows) = table(&history, &analysis, options.selection.machine.as_deref());

    let mut templates = Environment::new();
    templates.set_auto_escape_callback(|_| AutoEscape::Html);
    let page = templates.render_str(
        include_str!("report.html"),
        context! {
            name => history.name().unwrap_or_else(|| "Tuning".to_owned()),
            records => history.records().len(),
            tasks => analysis.tasks().len(),
            sections => Serde(sections),
            headings => Serde(headings),
            rows => Serde(rows),
        },
    )?;
    files::replace(&path, page.as_bytes())?;
    Ok(writeln!(out, "wrote {}", path.display())?)
}
