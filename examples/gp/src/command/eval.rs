//! `einkorn-gp eval`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use einkorn_cli::{Backend, print_json};
use einkorn_gp::{Error, Posterior};
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::columns::{Choice, locate, require_tasks};
use crate::parameters::{Parameters, field, read_json};

#[derive(Args)]
pub struct Options {
    /// The observations
    #[arg(value_name = "TRAIN.csv")]
    train: PathBuf,
    /// The kernel and its parameters, or a model
    #[arg(long, value_name = "PARAMS.json")]
    params: PathBuf,
    /// Points at which to give the mean and the variance
    #[arg(long, value_name = "TEST.csv")]
    test: Option<PathBuf>,
    #[command(flatten)]
    backend: Backend,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    columns: Choice,
}

#[derive(Serialize)]
struct Report {
    log_marginal_likelihood: f64,
    #[serde(serialize_with = "by_name")]
    gradient: Vec<(String, f64)>,
    mean: Vec<f64>,
    variance: Vec<f64>,
}

fn by_name<S: Serializer>(pairs: &[(String, f64)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}

/// The parameters and the prior means. A model and the report of a fit have both.
fn prior(json: &Value) -> Result<(Parameters, Vec<f64>)> {
    match json.get("params") {
        Some(params) => Ok((Parameters::from_json(params)?, field(json, "prior_means")?)),
        None => Ok((Parameters::from_json(json)?, Vec::new())),
    }
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let Options { train, params, .. } = options;
    let ((parameters, prior_means), table) = (read_json(params, prior)?, options.columns.read(train)?);
    let (columns, observations) =
        options.columns.observations(train, &table, matches!(parameters, Parameters::Lcm(_)))?;
    let observations = observations.with_prior_means(prior_means)?;
    let (covariance, tasks) = (parameters.covariance(), parameters.noise().len());
    let (scales, inputs) = (parameters.lengthscales().first().map_or(0, Vec::len), columns.inputs.len());
    ensure!(
        scales == inputs,
        "{} has {scales} lengthscales, but {} has {inputs} inputs beside the target {:?}",
        params.display(),
        train.display(),
        columns.target
    );
    require_tasks(train, &table, observations.points(), tasks)?;
    let test = options
        .test
        .as_ref()
        .map(|path| columns.read_points(path, &options.columns.dialect, tasks))
        .transpose()?;

    let posterior =
        Posterior::new(&options.backend.open()?, covariance, &observations).map_err(|error| match error {
            Error::Invalid(_) => anyhow::Error::from(error).context(params.display().to_string()),
            _ => locate(error, train, &table),
        })?;
    let prediction = test.map(|points| posterior.predict(&points)).transpose()?.unwrap_or_default();
    let report = Report {
        log_marginal_likelihood: posterior.log_marginal_likelihood(),
        gradient: covariance
            .parameters()
            .into_iter()
            .map(|(name, _)| name)
            .zip(posterior.into_gradient()?)
            .collect(),
        mean: prediction.mean,
        variance: prediction.variance,
    };
    if options.json {
        return print_json(out, &report);
    }
    writeln!(
        out,
        "log_marginal_likelihood {:?}\n\n{:20} derivative by its logarithm",
        report.log_marginal_likelihood, "parameter"
    )?;
    for (name, slope) in &report.gradient {
        writeln!(out, "{name:20} {slope:?}")?;
    }
    if options.test.is_some() {
        writeln!(out, "\n{:24} variance", "mean")?;
    }
    Ok(report
        .mean
        .iter()
        .zip(&report.variance)
        .try_for_each(|(mean, variance)| writeln!(out, "{mean:<24?} {variance:?}"))?)
}
