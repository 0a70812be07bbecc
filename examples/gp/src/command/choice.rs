//! What each column of a training table is for.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use clap::Args;
use einkorn_cli::tell;
use einkorn_gp::Table;
use einkorn_table::{Kind, is_missing, quoted};

use crate::columns::{Columns, level_key};
use crate::dialect::Dialect;
use crate::notation::Notation;

const TARGET: &str = "y";
const TASK: &str = "task";
/// Headings of a column that only counts the rows.
const COUNTERS: [&str; 11] =
    ["index", "idx", "row", "rownames", "no", "no.", "nr", "nr.", "#", "obs", "identifier"];
const REMARKS: [&str; 3] = ["remark", "comment", "note"];

#[derive(Args)]
#[command(next_help_heading = "Columns")]
pub struct Choice {
    /// The column to predict [default: y, else the last]
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// The columns to predict it from [default: all others but those that name each row]
    #[arg(long, value_name = "COLUMN,…")]
    inputs: Vec<String>,
    /// Inputs whose values are levels with no order, such as codes [default: those that hold text]
    #[arg(long, value_name = "COLUMN,…")]
    categories: Vec<String>,
    /// The column that names each row's task or numbers it from 0, for the kernel lcm [default: task]
    #[arg(long, value_name = "COLUMN")]
    task: Option<String>,
    #[command(flatten)]
    pub dialect: Dialect,
}

/// The columns that an option lists. A heading may have commas of its own.
fn listed(table: &Table, lists: &[String]) -> Result<Vec<usize>> {
    let header = table.cells.header();
    let mut columns = Vec::new();
    for list in lists {
        match header.find(list)? {
            Some(column) => columns.push(column),
            None => {
                list.split(',').try_for_each(|name| header.column(name.trim()).map(|at| columns.push(at)))?
            }
        }
    }
    Ok(columns)
}

fn present(table: &Table, column: usize) -> impl Iterator<Item = &str> {
    table.cells.cells(column).filter(|cell| !is_missing(cell))
}

/// Whether a column names or counts the rows, or has remarks on them.
fn is_label(table: &Table, column: usize) -> bool {
    let count = present(table, column).count();
    let mut counts = HashMap::new();
    present(table, column).for_each(|cell| *counts.entry(cell).or_insert(0) += 1);
    let unique = counts.values().filter(|&&count| count == 1).count();
    let name = &table.cells.header().names()[column];
    let lower = name.to_lowercase();
    let is_id = lower.rsplit([' ', '_', '.', '-']).next() == Some("id")
        || ["Id", "ID"]
            .iter()
            .any(|end| name.strip_suffix(end).is_some_and(|rest| rest.ends_with(char::is_lowercase)));
    match table.cells.kind(column) {
        Kind::Text => {
            unique == count
                || (unique > 8 && 2 * unique > count)
                || REMARKS.contains(&lower.trim_end_matches('s'))
        }
        Kind::Date => false,
        Kind::Number => {
            let is_whole = present(table, column).all(|cell| cell.bytes().all(|byte| byte.is_ascii_digit()));
            count == 0 || (unique == count && is_whole && (is_id || COUNTERS.contains(&lower.as_str())))
        }
    }
}

/// A cell such as `12.5 kg` or `<0.3`, if most of a column's are like that. As levels they would lose their order.
fn spoilt_number(table: &Table, column: usize) -> Option<&str> {
    fn parts(cell: &str) -> Option<(&str, &str)> {
        let rest = cell.trim_start_matches(['<', '>', '=', '~', '≈', '≤', '≥', ' ', '-', '+']);
        let (number, unit) = rest
            .split_at(rest.find(|c: char| !c.is_ascii_digit() && !".,".contains(c)).unwrap_or(rest.len()));
        let is_unit = unit.chars().filter(char::is_ascii_digit).count() <= 1
            && !unit.starts_with(['-', '–', '+', ':', '/']);
        (number.starts_with(|c: char| c.is_ascii_digit()) && is_unit).then_some((number, unit.trim()))
    }
    let like: Vec<_> = present(table, column).filter_map(parts).collect();
    let units: HashSet<_> = like.iter().map(|&(_, unit)| unit).filter(|unit| !unit.is_empty()).collect();
    let fractions =
        like.iter().filter(|(number, _)| number.trim_end_matches('.').contains(['.', ','])).count();
    let is_spoilt =
        2 * like.len() > present(table, column).count() && (units.len() <= 1 || 2 * fractions > like.len());
    present(table, column).find(|cell| is_spoilt && cell.replace(',', ".").parse::<f64>().is_err())
}

/// A column's levels in order, each as it is first spelt.
fn levels(table: &Table, column: usize) -> Vec<String> {
    let mut levels = BTreeMap::new();
    for cell in table.cells.cells(column).filter(|cell| !cell.is_empty()) {
        levels.entry(level_key(cell)).or_insert_with(|| cell.to_owned());
    }
    levels.into_values().collect()
}

/// The entries of some old names, under their new ones.
fn rekeyed<T: Clone>(map: &BTreeMap<String, T>, names: &[(&str, String)]) -> BTreeMap<String, T> {
    names.iter().filter_map(|(old, new)| Some((new.clone(), map.get(*old)?.clone()))).collect()
}

impl Choice {
    /// `known` is the columns of a model for the table, if there is one.
    pub fn read(&self, path: &Path, known: Option<&Columns>) -> Result<Table> {
        let target = self.target.as_deref().or(known.map(|known| known.target.as_str()));
        self.dialect.read(path, &[target.unwrap_or(TARGET)], known.and_then(Columns::decimal_mark))
    }

    /// Whether the options or the table point to several tasks.
    pub fn has_tasks(&self, table: &Table) -> Result<bool> {
        let taken = listed(table, &[&self.inputs[..], &self.categories, self.target.as_slice()].concat())?;
        Ok(self.task.is_some()
            || table.cells.header().find(TASK)?.is_some_and(|column| !taken.contains(&column)))
    }

    /// The column `y`, or else the last.
    fn usual_target(table: &Table, free: &[usize]) -> Result<usize> {
        let header = table.cells.header();
        let named = |name: &str| {
            let alike = free.iter().copied().filter(|&at| header.names()[at].eq_ignore_ascii_case(name));
            alike.min_by_key(|&at| header.names()[at] != name)
        };
        // Beside an input `x`, a column `Y` may be the other coordinate.
        if let Some(column) = named(TARGET).filter(|&at| header.names()[at] == TARGET || named("x").is_none())
        {
            return Ok(column);
        }
        let Some(&last) = free.last() else { return Ok(header.column(TARGET)?) };
        let has_rows = !table.cells.rows().is_empty();
        if has_rows && (table.cells.kind(last) != Kind::Number || is_label(table, last)) {
            let name = quoted(&header.names()[last]);
            bail!(header.error(format!(
                "the last column, {name}, is no measured number: name the one to predict with --target"
            )));
        }
        Ok(last)
    }

    /// All of some columns but the labels, unless there is nothing else.
    fn usual_inputs(table: &Table, free: &[usize], categories: &[usize]) -> Vec<usize> {
        let header = table.cells.header();
        let file = header.file();
        let is_left = |&column: &usize| !categories.contains(&column) && is_label(table, column);
        let (labels, inputs): (Vec<_>, Vec<_>) = free.iter().copied().partition(is_left);
        if inputs.is_empty() && labels.iter().all(|&column| table.cells.kind(column) == Kind::Number) {
            return labels;
        }
        for column in labels {
            let why = if present(table, column).next().is_some() { "names the rows" } else { "is empty" };
            let name = quoted(&header.names()[column]);
            tell(format_args!("note: {file}: the column {name} {why}, and is left out"));
        }
        table.unheaded_notes().for_each(|note| tell(format_args!("note: {note}")));
        inputs
    }

    pub fn columns(&self, table: &mut Table, multitask: bool) -> Result<Columns> {
        ensure!(multitask || self.task.is_none(), "--task goes with the kernel lcm only");
        let header = table.cells.header().clone();
        let file = header.file();
        let names = header.names();
        let named = listed(table, &self.inputs)?;
        let categories = listed(table, &self.categories)?;
        let task = multitask.then(|| header.column(self.task.as_deref().unwrap_or(TASK))).transpose()?;
        let mut free: Vec<_> =
            (0..names.len()).filter(|&at| !names[at].is_empty() && Some(at) != task).collect();
        let target = match &self.target {
            Some(name) => header.column(name)?,
            None => {
                let is_open = |at: &usize| !named.contains(at) && !categories.contains(at);
                Self::usual_target(table, &free.iter().copied().filter(is_open).collect::<Vec<_>>())?
            }
        };
        free.retain(|&column| column != target);
        for &column in if named.is_empty() { &free } else { &named } {
            if table.cells.kind(column) == Kind::Text
                && !categories.contains(&column)
                && let Some(cell) = spoilt_number(table, column)
            {
                bail!(
                    "{file}: the column {} has cells like {}, which is not a number. Write numbers alone, name it with \
                     --categories if they are levels, or name the other columns with --inputs",
                    quoted(&names[column]),
                    quoted(cell)
                );
            }
        }
        let inputs = if named.is_empty() { Self::usual_inputs(table, &free, &categories) } else { named };
        ensure!(
            !inputs.is_empty(),
            "{file}: there is no column of inputs beside the target {:?}",
            names[target]
        );
        let mut seen = HashSet::new();
        for column in inputs.iter().chain(&task).chain([&target]) {
            let name = &names[*column];
            ensure!(
                seen.insert(column),
                "the column {name:?} is named twice among the inputs, the task and the target"
            );
        }
        if let Some(&stray) =
            categories.iter().find(|&column| !inputs.contains(column) && Some(*column) != task)
        {
            bail!("--categories names {:?}, which is not an input", names[stray]);
        }

        let mut columns = Columns {
            inputs: inputs.iter().map(|&column| names[column].clone()).collect(),
            task: task.map(|column| names[column].clone()),
            target: names[target].clone(),
            dates: BTreeMap::new(),
            categories: BTreeMap::new(),
            notations: BTreeMap::new(),
        };
        for column in inputs.into_iter().chain(task) {
            let name = names[column].clone();
            let kind = table.cells.kind(column);
            if categories.contains(&column)
                || kind == Kind::Text
                || (kind == Kind::Date && Some(column) == task)
            {
                columns.categories.insert(name, Vec::new());
                continue;
            }
            if kind == Kind::Date {
                ensure!(
                    self.dialect.date_order.is_some() || !table.cells.may_be_year_first(column),
                    "{file}: the dates of {} could begin with their year: write it with four digits, or give --date-order",
                    quoted(&name)
                );
                columns.dates.insert(name.clone(), self.dialect.order(table, column));
            }
            columns.notations.insert(name, Notation::of(&table.cells, column));
        }
        // The levels are those of the rows that stay.
        columns.require_complete(table, &[columns.given(), vec![&columns.target]].concat(), &self.dialect)?;
        for (name, own) in &mut columns.categories {
            *own = levels(table, header.column(name)?);
        }
        Ok(columns)
    }

    /// A model's own columns, under any other names that the options give them.
    pub fn renamed(&self, table: &Table, model: &Columns) -> Result<Columns> {
        let header = table.cells.header();
        let mut columns = model.clone();
        ensure!(self.categories.is_empty(), "--categories does not go with a model, which knows its own");
        ensure!(model.task.is_some() || self.task.is_none(), "--task goes with the kernel lcm only");
        columns.target = self.target.clone().unwrap_or(columns.target);
        columns.task = self.task.clone().or(columns.task);
        let named = listed(table, &self.inputs)?;
        if !named.is_empty() {
            let count = named.len();
            let expected = model.inputs.len();
            ensure!(count == expected, "--inputs names {count} columns, but the model has {expected} inputs");
            // An input keeps the column that has its name, and the others take the rest in order.
            let own = model.inputs.iter().map(|name| Ok(header.find(name)?.filter(|at| named.contains(at))));
            let own = own.collect::<Result<Vec<_>>>()?;
            let mut rest = named.iter().copied().filter(|&column| !own.contains(&Some(column)));
            for (input, column) in columns.inputs.iter_mut().zip(&own) {
                let Some(column) = column.or_else(|| rest.next()) else {
                    bail!("--inputs names a column twice")
                };
                input.clone_from(&header.names()[column]);
            }
        }
        if let Some(name) = columns.inputs.iter().find(|name| matches!(header.find(name), Ok(None))) {
            let cause = header.column(name).expect_err("it was not found");
            bail!(
                "{cause}. If the model's inputs have other names here, give those in its order with --inputs"
            );
        }
        let pairs: Vec<_> =
            model.given().into_iter().zip(columns.given()).map(|(old, new)| (old, new.to_owned())).collect();
        columns.dates = rekeyed(&model.dates, &pairs);
        columns.categories = rekeyed(&model.categories, &pairs);
        columns.notations = rekeyed(&model.notations, &pairs);
        Ok(columns)
    }
}
