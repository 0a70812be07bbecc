//! What each column of a table is for.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use clap::Args;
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
}

#[derive(Serialize, Deserialize)]
pub struct Columns {
    pub inputs: Vec<String>,
    pub task: Option<String>,
    pub target: String,
}

fn read(path: &Path, expected: &[&str]) -> Result<Table> {
    let table = Table::read(path, expected)?;
    if let Some(row) = table.header_below_title() {
        tell(format_args!(
            "note: {}: row {row} is taken as the header, and what is above it as a title",
            path.display()
        ));
    }
    Ok(table)
}

impl Choice {
    pub fn read(&self, path: &Path) -> Result<Table> {
        read(path, &[self.target.as_deref().unwrap_or(TARGET)])
    }

    /// Whether the options or the table point to several tasks.
    pub fn has_tasks(&self, table: &Table) -> bool {
        let taken = self.target.as_deref() == Some(TASK) || self.named_inputs(table).contains(&TASK);
        self.task.is_some() || (table.names().contains(&TASK) && !taken)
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
        let task = multitask.then(|| self.task.as_deref().unwrap_or(TASK));
        let (mut names, named) = (table.names(), self.named_inputs(table));
        names.retain(|&name| Some(name) != task);
        let usual = names
            .iter()
            .rev()
            .filter(|name| !named.contains(name))
            .min_by_key(|&&name| name != TARGET)
            .copied();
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
        for column in table.unnamed_columns().into_iter().filter(|_| named.is_empty()) {
            tell(format_args!("note: {}: column {column} has no heading, and is left out", path.display()));
        }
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
    pub fn read_points(&self, path: &Path, tasks: usize) -> Result<Points> {
        let table = read(path, &self.inputs.iter().map(String::as_str).collect::<Vec<_>>())?;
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
