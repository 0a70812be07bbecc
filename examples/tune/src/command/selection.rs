//! The options with which a question picks from a history.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use einkorn_tune::{Analysis, History, Value, Values};

#[derive(clap::Args)]
pub struct Selection {
    /// A history, in GPTune's format
    pub history: PathBuf,
    /// Use only this machine's records
    #[arg(long, value_name = "NAME")]
    pub machine: Option<String>,
    /// [default: the first]
    #[arg(long, value_name = "NAME")]
    objective: Option<String>,
}

impl Selection {
    pub fn read(&self) -> Result<History> {
        Ok(History::read(&self.history)?)
    }

    pub fn analysis<'a>(&self, history: &'a History) -> Result<Analysis<'a>> {
        let analysis =
            self.machine.iter().try_fold(Analysis::new(history), |analysis, name| analysis.machine(name))?;
        Ok(self.objective.iter().try_fold(analysis, |analysis, name| analysis.objective(name))?)
    }
}

#[derive(clap::Args)]
pub struct Tasks {
    /// A value of the task, as in --task n=4096 --task kind=dense [default: each task of the history]
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    task: Vec<(String, Value)>,
}

impl Tasks {
    pub fn of(&self, analysis: &Analysis<'_>) -> Result<Vec<Values>> {
        ensure!(analysis.tasks().len() > 0, "the history has no evaluations");
        Ok(if self.task.is_empty() {
            analysis.tasks().cloned().collect()
        } else {
            vec![self.task.iter().cloned().collect()]
        })
    }
}

pub fn pair(word: &str) -> Result<(String, Value)> {
    let (name, text) = word.split_once('=').ok_or_else(|| anyhow!("it must be NAME=VALUE"))?;
    let real = text.parse().ok().filter(|real: &f64| real.is_finite()).map(Value::Real);
    Ok((name.to_owned(), text.parse().ok().map(Value::Int).or(real).unwrap_or_else(|| text.into())))
}
