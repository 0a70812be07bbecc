//! `einkorn-gp predict`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use einkorn_cli::{Backend, files, print_json, tell};
use einkorn_gp::{Points, Posterior};
use serde::Serialize;

use crate::columns::{Columns, Dialect};
use crate::model::Model;
use crate::plot;

#[derive(Args)]
pub struct Options {
    /// What `fit --out` wrote
    #[arg(value_name = "MODEL.json")]
    model: PathBuf,
    /// The points, with the model's columns in any order
    #[arg(value_name = "TEST.csv", required_unless_present = "plot")]
    test: Option<PathBuf>,
    /// Give the deviation of a new observation, and not that of the process itself
    #[arg(long)]
    with_noise: bool,
    /// Write the predictions here, and not to standard output
    #[arg(long, value_name = "FILE", requires = "test")]
    out: Option<PathBuf>,
    /// Draw the fit with its band of 95%
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    dialect: Dialect,
    #[command(flatten)]
    backend: Backend,
    /// Print one JSON object, and not CSV
    #[arg(long, requires = "test")]
    json: bool,
}

#[derive(Serialize)]
pub struct Forecast {
    pub mean: Vec<f64>,
    pub std: Vec<f64>,
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let sources: Vec<_> = [&options.model].into_iter().chain(&options.test).collect();
    let output = |path: Option<&Path>| path.map(|path| files::output(path, &sources)).transpose();
    let (destination, picture) = (output(options.out.as_deref())?, output(options.plot.as_deref())?);
    ensure!(picture.is_none() || picture != destination, "--out and --plot name the same file");
    let model = Model::read(&options.model)?;
    let noise = model.parameters.noise();
    let test = options
        .test
        .as_ref()
        .map(|path| model.columns.read_points(path, &options.dialect, noise.len()))
        .transpose()?;

    let posterior =
        Posterior::with_jitter(&options.backend.open()?, model.parameters.covariance(), &model.observations)
            .with_context(|| options.model.display().to_string())?;
    if posterior.jitter() > 0.0 {
        tell(format_args!("note: added jitter of {:e} times each variance", posterior.jitter()));
    }
    let forecast = |points: &Points| {
        let prediction = posterior.predict(points)?;
        let added = points.tasks().iter().map(|&task| if options.with_noise { noise[task] } else { 0.0 });
        let std = prediction
            .variance
            .iter()
            .zip(added)
            .map(|(variance, added)| (variance + added).sqrt())
            .collect();
        Ok(Forecast { mean: prediction.mean, std })
    };
    if let Some(path) = picture {
        files::replace(&path, plot::draw(&model, test.as_ref(), &forecast)?.as_bytes())?;
    }
    let Some(points) = test else { return Ok(()) };
    let (forecast, mut bytes) = (forecast(&points)?, Vec::new());
    if options.json {
        print_json(&mut bytes, &forecast)?;
    } else {
        write_csv(&mut bytes, &model.columns, &points, &forecast)?;
    }
    match destination {
        Some(path) => files::replace(&path, &bytes).map(drop),
        None => Ok(out.write_all(&bytes)?),
    }
}

fn write_csv(bytes: &mut Vec<u8>, columns: &Columns, points: &Points, forecast: &Forecast) -> Result<()> {
    let mut writer = csv::Writer::from_writer(bytes);
    let mut names: Vec<_> = columns.inputs.iter().chain(&columns.task).cloned().collect();
    for mut name in ["mean", "std"].map(str::to_owned) {
        while names.contains(&name) {
            name.insert_str(0, "predicted_");
        }
        names.push(name);
    }
    writer.write_record(names)?;
    let number = |value: &f64| format!("{value:?}");
    for (row, point) in points.coordinates().chunks(points.inputs()).enumerate() {
        let task = columns.task.as_ref().map(|_| points.tasks()[row].to_string());
        writer.write_record(
            point.iter().map(number).chain(task).chain([&forecast.mean[row], &forecast.std[row]].map(number)),
        )?;
    }
    Ok(writer.flush()?)
}
