//! What each column of a table is for.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use clap::{Args, ValueEnum};
use einkorn_cli::tell;
use einkorn_gp::{Error, Observations, Points, Table};
use serde::{Deserialize, Serialize};

const TARGET: &str = "y";
const TASK: &str = "task";

#[derive(Args)]
#[command(next_help_heading = "Columns")]
pub struct Choice {
    /// The column to predict [default: y, else the last]
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// The columns to predict it from [default: all others]
    #[arg(long, value_name = "COLUMN,…")]
    inputs: Vec<String>,
    /// The column that numbers each row's task from 0, for the kernel lcm [default: task]
    #[arg(long, value_name = "COLUMN")]
    task: Option<String>,
    #[command(flatten)]
    pub dialect: Dialect,
}

#[derive(Args)]
pub struct Dialect {
    /// The decimal mark, for numbers like 1.234 and 1,234 [default: what the other cells show]
    #[arg(long, value_name = "MARK")]
    decimal_mark: Option<Mark>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mark {
    #[value(alias = ".")]
    Point,
    #[value(alias = ",")]
    Comma,
}

#[derive(Serialize, Deserialize)]
pub struct Columns {
    pub inputs: Vec<String>,
    pub task: Option<String>,
    pub target: String,
}

impl Dialect {
    fn read(&self, path: &Path, expected: &[&str]) -> Result<Table> {
        let table = Table::read(path, expected)?;
        Ok(match self.decimal_mark {
            Some(Mark::Point) => table.with_decimal_mark('.'),
            Some(Mark::Comma) => table.with_decimal_mark(','),
            None => table,
        })
    }
}

fn tell_notes(table: &Table, used: &[&str]) {
    table.notes(used).iter().for_each(|note| tell(format_args!("note: {note}")));
}

/// The heading that is this name, or else is it in other capitals.
fn heading<'a>(names: &[&'a str], name: &str) -> Option<&'a str> {
    names.iter().copied().filter(|own| own.eq_ignore_ascii_case(name)).min_by_key(|&own| own != name)
}

impl Choice {
    pub fn read(&self, path: &Path) -> Result<Table> {
        self.dialect.read(path, &[self.target.as_deref().unwrap_or(TARGET)])
    }

    /// Whether the options or the table point to several tasks.
    pub fn has_tasks(&self, table: &Table) -> bool {
        let is_free =
            |name: &str| self.target.as_deref() != Some(name) && !self.named_inputs(table).contains(&name);
        self.task.is_some() || heading(&table.names(), TASK).is_some_and(is_free)
    }

    /// A heading may have commas of its own.
    fn named_inputs(&self, table: &Table) -> Vec<&str> {
        let names = table.names();
        let lists = self.inputs.iter().map(|list| {
            if names.contains(&list.as_str()) {
                vec![list.as_str()]
            } else {
                list.split(',').map(str::trim).collect()
            }
        });
        lists.flatten().collect()
    }

    pub fn observations(
        &self,
        path: &Path,
        table: &Table,
        multitask: bool,
    ) -> Result<(Columns, Observations)> {
        ensure!(multitask || self.task.is_none(), "--task goes with the kernel lcm only");
        let (mut names, named) = (table.names(), self.named_inputs(table));
        let task = multitask.then(|| self.task.as_deref().or(heading(&names, TASK)).unwrap_or(TASK));
        names.retain(|&name| Some(name) != task);
        let free: Vec<_> = names.iter().copied().filter(|name| !named.contains(name)).collect();
        // Beside an input `x`, a column `Y` may be the other coordinate.
        let usual = heading(&free, TARGET)
            .filter(|&name| name == TARGET || heading(&free, "x").is_none())
            .or(free.last().copied());
        let target = self.target.as_deref().or(usual).unwrap_or(TARGET);
        let targets = table.numbers(target)?;
        ensure!(!targets.is_empty(), "{}: there are no rows below the header", path.display());

        names.retain(|&name| name != target);
        let inputs = if named.is_empty() { names } else { named.clone() };
        ensure!(
            !inputs.is_empty(),
            "{}: there is no column of inputs beside the target {target:?}",
            path.display()
        );
        for (place, name) in named.iter().copied().chain(task).chain([target]).enumerate() {
            let earlier = named.iter().copied().chain(task).take(place).any(|other| other == name);
            ensure!(!earlier, "the column {name:?} is named twice among the inputs, the task and the target");
        }
        tell_notes(table, &[&inputs[..], &[target]].concat());
        let points = table.points(&inputs, task).map_err(|error| match &error {
            Error::Cell { row, name, .. }
                if named.is_empty()
                    && Some(name.as_str()) != task
                    && table.row_numbers().next() == Some(*row) =>
            {
                anyhow!("{error}. To leave a column out, name the others with --inputs")
            }
            _ => error.into(),
        })?;
        let inputs = inputs.into_iter().map(str::to_owned).collect();
        Ok((
            Columns { inputs, task: task.map(str::to_owned), target: target.to_owned() },
            Observations::new(points, targets)?,
        ))
    }
}

impl Columns {
    /// The points of another table, whose columns may be in any order and among others.
    pub fn read_points(&self, path: &Path, dialect: &Dialect, tasks: usize) -> Result<Points> {
        let names: Vec<_> = self.inputs.iter().map(String::as_str).collect();
        let table = dialect.read(path, &names)?;
        tell_notes(&table, &names);
        let points = table.points(&self.inputs, self.task.as_deref())?;
        require_tasks(path, &table, &points, tasks)?;
        Ok(points)
    }
}

pub fn require_tasks(path: &Path, table: &Table, points: &Points, tasks: usize) -> Result<()> {
    for (row, &task) in table.row_numbers().zip(points.tasks()) {
        ensure!(
            task < tasks,
            "{}, row {row}: the task is {task}, but the model has the tasks 0 to {}",
            path.display(),
            tasks - 1
        );
    }
    Ok(())
}

/// Says which row of the training table a failed pivot belongs to.
pub fn locate(error: Error, path: &Path, table: &Table) -> anyhow::Error {
    let row = if let Error::NotPositiveDefinite { pivot, .. } = error {
        table.row_numbers().nth(pivot)
    } else {
        None
    };
    row.map(|row| anyhow!("{}, row {row}: {error}", path.display())).unwrap_or_else(|| error.into())
}
