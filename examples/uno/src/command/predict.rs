//! `einkorn-uno predict`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use einkorn::distributed::Communicator;
use einkorn_cli::{Backend, files, print_json, tell};
use einkorn_uno::{Features, Model, Predictor, Queries};

#[derive(Args)]
pub struct Options {
    /// What `train` saved, or its checkpoint
    #[arg(value_name = "MODEL.safetensors")]
    model: PathBuf,
    /// A table with the columns CELL, DRUG1 and DOSE1, and for a pair DRUG2 and DOSE2. A dose is -log10 of the molar concentration
    #[arg(value_name = "QUERIES.tsv")]
    queries: PathBuf,
    /// The folder with the features of the cells and drugs. A model of synthetic data needs none
    #[arg(long, value_name = "FOLDER")]
    data: Option<PathBuf>,
    /// Leave out this share of the hidden units, as CANDLE does at prediction too
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, allow_negative_numbers = true)]
    dropout: f32,
    /// The seed of that
    #[arg(long, default_value_t = 1, requires = "dropout")]
    seed: u64,
    /// Also save the gradient of the mean squared error against the column TARGET, in the form of a model
    #[arg(long, value_name = "FILE")]
    gradient: Option<PathBuf>,
    #[command(flatten)]
    backend: Backend,
    /// Print one JSON object, with the list `predictions`
    #[arg(long)]
    json: bool,
}

fn read(options: &Options, world: &Communicator) -> Result<(Model, Queries, Features)> {
    [&options.model, &options.queries].into_iter().try_for_each(|path| files::require_shared(world, path))?;
    let model = Model::read(&options.model)?;
    let setting = model.architecture().setting;
    let queries = Queries::read(&options.queries, setting)?;
    let features = match (&options.data, model.synthetic()) {
        (Some(folder), _) => Features::read(folder, setting)?,
        (None, Some(synthetic)) => synthetic.features(setting),
        (None, None) => bail!("the model holds no features: name their folder with --data"),
    };
    Ok((model, queries, features))
}

pub fn run(options: &Options, world: &Communicator, mut out: &mut dyn Write) -> Result<()> {
    let (mut model, asked, features) = world.agree(read(options, world))?;
    let queries = asked.queries();
    let (own, is_synthetic) = (world.share(queries.len()), model.synthetic().is_some());
    let predictor = Predictor::new(&options.backend.open_on(world)?, &model, &features)?;
    let mut predictor = predictor.with_dropout(options.dropout, options.seed, own.start)?;
    for (query, line) in queries.iter().zip(asked.lines()) {
        predictor.check(query).with_context(|| format!("{}, line {line}", options.queries.display()))?;
    }
    let predictions = world.gather_slices(&predictor.predict(&queries[own])?, 0)?.concat();
    if let Some((line, _)) = asked.lines().zip(&predictions).find(|row| !row.1.is_finite()) {
        bail!(
            "{}, line {line}: the prediction is not finite; is a dose or a feature huge?",
            options.queries.display()
        );
    }
    if let Some(path) = options.gradient.as_ref().filter(|_| world.is_root()) {
        let path = files::output(path, &[&options.model, &options.queries])?;
        model.parameters_mut().copy_from_slice(&predictor.gradient(queries).context("--gradient")?.1);
        files::replace(&path, &model.to_bytes()?)?;
    }

    if options.json {
        return print_json(
            &mut out,
            &serde_json::json!({ "synthetic": is_synthetic, "predictions": predictions }),
        );
    } else if is_synthetic {
        tell("note: the model was trained on synthetic data, and says nothing of real drugs");
    }
    let mut table = csv::WriterBuilder::new().delimiter(b'\t').from_writer(Vec::new());
    table.write_record(asked.heading().iter().map(String::as_str).chain(["PREDICTION"]))?;
    for (row, prediction) in asked.rows().zip(predictions) {
        table.write_record(row.iter().chain([&prediction.to_string()]))?;
    }
    Ok(out.write_all(&table.into_inner()?)?)
}
