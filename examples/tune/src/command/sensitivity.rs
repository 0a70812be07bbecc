//! `einkorn-tune sensitivity`.

use std::io::Write;

use anyhow::Result;
use einkorn_cli::{print_json, tell};
use einkorn_tune::{Index, Sensitivity, Values};
use serde_json::json;

use crate::best::heading;
use crate::selection::{Selection, Tasks, for_each};

/// A smaller interaction is not printed.
const NOTABLE: f64 = 0.02;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    tasks: Tasks,
    /// Print a list in JSON, with GPTune's keys
    #[arg(long)]
    json: bool,
}

fn as_json(
    task: &Values,
    objective: &str,
    Sensitivity { names, first, total, second, .. }: &Sensitivity,
) -> serde_json::Value {
    let mut object = json!({ "task": task, "objective": objective });
    let mut set = |key: &str, path: &[usize], index: &Index| {
        for (key, number) in [(key.to_owned(), index.value), (format!("{key}_conf"), index.confidence)] {
            *path.iter().fold(&mut object[key], |within, &axis| &mut within[&names[axis]]) = number.into();
        }
    };
    first.iter().enumerate().for_each(|(axis, index)| set("S1", &[axis], index));
    total.iter().enumerate().for_each(|(axis, index)| set("ST", &[axis], index));
    second.iter().for_each(|(pair, index)| set("S2", pair, index));
    object
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let history = options.selection.read()?;
    let analysis = options.selection.analysis(&history)?;
    let tasks = options.tasks.of(&analysis)?;
    let all = for_each(&tasks, |task| Ok((task, analysis.objective_of(task), analysis.sensitivity(task)?)))?;
    for (task, _, own) in &all {
        own.warnings.iter().for_each(|warning| tell(format_args!("warning: {}{warning}", heading(task))));
    }
    if options.json {
        return print_json(
            out,
            &all.iter().map(|(task, objective, own)| as_json(task, objective, own)).collect::<Vec<_>>(),
        );
    }
    let share = |index: &Index| format!("{:6.3} ± {:.3}", index.value, index.confidence);
    for (task, objective, Sensitivity { names, first, total, second, .. }) in all {
        writeln!(out, "{}shares of the variance of {}", heading(task), objective.escape_debug())?;
        writeln!(out, "  {:>14}  {:>14}", "alone (S1)", "in all (ST)")?;
        for ((name, first), total) in names.iter().zip(&first).zip(&total) {
            writeln!(out, "  {}  {}  {}", share(first), share(total), name.escape_debug())?;
        }
        for ([a, b], index) in second.iter().filter(|(_, index)| index.value > NOTABLE) {
            writeln!(
                out,
                "  {}  {:14}  {} with {} (S2)",
                share(index),
                "",
                names[*a].escape_debug(),
                names[*b].escape_debug()
            )?;
        }
    }
    Ok(())
}
