//! The application: Gaussian processes' likelihoods, gradients and predictions, against scikit-learn's and GPy's.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use einkorn::AnySpace;
use einkorn_gp::{Covariance, Kernel, Lcm, Observations, Posterior, Stationary, Table};
use miniserde::{Deserialize, json};

use crate::{Entry, Workload};
use crate::{Need, Speed};
use crate::{require_near, timed};

const TOLERANCE: f64 = 1e-8;

/// The texts of a case's files.
struct Files {
    train: &'static str,
    test: &'static str,
    params: &'static str,
    expected: &'static str,
}

macro_rules! files {
    ($case:literal) => {
        Files {
            train: include_str!(concat!("../data/gp/", $case, "/train.csv")),
            test: include_str!(concat!("../data/gp/", $case, "/test.csv")),
            params: include_str!(concat!("../data/gp/", $case, "/params.json")),
            expected: include_str!(concat!("../data/gp/", $case, "/expected.json")),
        }
    };
}

macro_rules! cases {
    ($($case:literal),*) => { &[$(($case, &[Need::F64], |space, _| check(space, &files!($case)).map(|_| None))),*] };
}

/// Those that are not timed.
pub static CASES: &[Entry<Workload>] = cases![
    "rbf_n1",
    "matern12_duplicates_n33",
    "matern32_offset_n65",
    "lcm_demo_n33",
    "lcm_ragged_n71",
    "matern52_diabetes"
];

#[cfg(feature = "suite")]
pub(crate) fn rbf_257(space: &AnySpace) -> Result<Option<Speed>> {
    time(space, &files!("rbf_n257"))
}

pub(crate) fn diabetes(space: &AnySpace) -> Result<Option<Speed>> {
    time(space, &files!("matern52_diabetes"))
}

/// The work is that of a factorisation and an inverse.
fn time(space: &AnySpace, files: &Files) -> Result<Option<Speed>> {
    let (covariance, observations) = check(space, files)?;
    let gradient = || Ok(Posterior::new(space, &*covariance, &observations)?.into_gradient()?);
    Ok(timed(space, observations.points().len().pow(3), "GFLOP/s", gradient)?.1)
}

#[derive(Deserialize)]
struct Named {
    kernel: String,
}

#[derive(Deserialize)]
struct Single {
    variance: f64,
    lengthscales: Vec<f64>,
    noise: f64,
}

#[derive(Deserialize)]
struct Multitask {
    lengthscales: Vec<Vec<f64>>,
    variance: Vec<f64>,
    kappa: Vec<Vec<f64>>,
    noise: Vec<f64>,
    w: Vec<Vec<f64>>,
}

#[derive(Deserialize)]
struct Expected {
    log_marginal_likelihood: f64,
    gradient: BTreeMap<String, f64>,
    mean: Vec<f64>,
    variance: Vec<f64>,
}

fn covariance(params: &str) -> Result<Box<dyn Covariance>> {
    let kernel = match json::from_str::<Named>(params)?.kernel.as_str() {
        "rbf" => Kernel::Rbf,
        "matern12" => Kernel::Matern12,
        "matern32" => Kernel::Matern32,
        "matern52" => Kernel::Matern52,
        "lcm" => {
            let Multitask { lengthscales, variance, kappa, noise, w } = json::from_str(params)?;
            return Ok(Box::new(Lcm { lengthscales, variance, kappa, noise, w }));
        }
        other => bail!("there is no kernel {other}"),
    };
    let Single { variance, lengthscales, noise } = json::from_str(params)?;
    Ok(Box::new(Stationary { kernel, variance, lengthscales, noise }))
}

fn check(space: &AnySpace, files: &Files) -> Result<(Box<dyn Covariance>, Observations)> {
    let covariance = covariance(files.params)?;
    let expected = json::from_str::<Expected>(files.expected)?;
    let train = Table::parse("train.csv", files.train.as_bytes(), &[])?;
    let test = Table::parse("test.csv", files.test.as_bytes(), &[])?;
    let mut inputs = test.names();
    let task = inputs.pop_if(|name| *name == "task");
    let observations = Observations::new(train.points(&inputs, task)?, train.numbers("y")?)?;

    let posterior = Posterior::new(space, &*covariance, &observations)?;
    require_near(
        "log_marginal_likelihood",
        &[posterior.log_marginal_likelihood()],
        &[expected.log_marginal_likelihood],
        TOLERANCE,
    )?;
    let prediction = posterior.predict(&test.points(&inputs, task)?)?;
    require_near("mean", &prediction.mean, &expected.mean, TOLERANCE)?;
    require_near("variance", &prediction.variance, &expected.variance, TOLERANCE)?;

    let by_name = |(name, _): (String, f64)| {
        expected.gradient.get(&name).copied().with_context(|| format!("`{name}` is no parameter"))
    };
    let gradient = covariance.parameters().into_iter().map(by_name).collect::<Result<Vec<_>>>()?;
    ensure!(gradient.len() == expected.gradient.len(), "the gradient lacks a parameter");
    require_near("gradient", &posterior.into_gradient()?, &gradient, TOLERANCE)?;
    Ok((covariance, observations))
}
