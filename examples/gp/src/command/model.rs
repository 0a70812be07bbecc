//! The model file: all that a prediction needs, the observations included.

use std::path::Path;

use anyhow::{Result, ensure};
use einkorn_gp::{Observations, Points};
use serde::Serialize;
use serde_json::Value;

use crate::columns::Columns;
use crate::parameters::{Parameters, field, read_json};

const FORMAT: &str = "einkorn-gp model";
const VERSION: u64 = 1;

pub struct Model {
    pub columns: Columns,
    pub parameters: Parameters,
    pub observations: Observations,
}

#[derive(Serialize)]
struct Stored<'a> {
    format: &'a str,
    version: u64,
    columns: &'a Columns,
    params: &'a Parameters,
    prior_means: Vec<f64>,
    points: Vec<&'a [f64]>,
    tasks: &'a [usize],
    targets: &'a [f64],
}

impl Model {
    pub fn prior_means(&self) -> Vec<f64> {
        (0..self.parameters.noise().len()).map(|task| self.observations.prior_mean(task)).collect()
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let points = self.observations.points();
        let stored = Stored {
            format: FORMAT,
            version: VERSION,
            columns: &self.columns,
            params: &self.parameters,
            prior_means: self.prior_means(),
            points: points.coordinates().chunks(points.inputs()).collect(),
            tasks: points.tasks(),
            targets: self.observations.targets(),
        };
        let mut bytes = Vec::new();
        einkorn_cli::print_json(&mut bytes, &stored)?;
        einkorn_cli::files::replace(path, &bytes).map(drop)
    }

    pub fn read(path: &Path) -> Result<Self> {
        read_json(path, |json| {
            ensure!(
                json.get("format").and_then(Value::as_str) == Some(FORMAT),
                "it is not a model: `einkorn-gp fit --out` writes one"
            );
            let version: u64 = field(json, "version")?;
            ensure!(
                version == VERSION,
                "it has format version {version}, and this einkorn-gp reads version {VERSION}"
            );
            let (columns, rows): (Columns, Vec<Vec<f64>>) = (field(json, "columns")?, field(json, "points")?);
            let inputs = columns.inputs.len();
            ensure!(
                rows.iter().all(|row| row.len() == inputs),
                "each of `points` must have {inputs} numbers"
            );
            let points = Points::new(inputs, rows.concat())?.with_tasks(field(json, "tasks")?)?;
            let observations = Observations::new(points, field(json, "targets")?)?
                .with_prior_means(field(json, "prior_means")?)?;
            Ok(Self { columns, parameters: Parameters::from_json(&field(json, "params")?)?, observations })
        })
    }
}
