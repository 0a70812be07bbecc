//! `einkorn-uno train`.

use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use einkorn::Any;
use einkorn::distributed::Communicator;
use einkorn_cli::files::Output;
use einkorn_cli::{Steps, describe_ranks, files, print_json, tell};
use einkorn_uno::{Epoch, Features, Model, Tally, Trainer};
use serde::Serialize;

use crate::options::{Options, Start};

#[derive(Serialize)]
struct Report {
    synthetic: bool,
    ranks: usize,
    parameters: usize,
    training_responses: usize,
    validation_responses: usize,
    dropped_responses: usize,
    unusable_responses: usize,
    epochs: u64,
    steps: u64,
    validation_mse: f64,
    validation_r2: f64,
    samples_per_second: f64,
    bytes_per_step: f64,
}

/// The model's file and the checkpoint's.
fn outputs(options: &Options) -> Result<[Option<Output>; 2]> {
    let tables = options.data.as_deref().map(Features::files).unwrap_or_default();
    let resumed = options.resume.as_ref().and_then(|path| path.canonicalize().ok());
    let paths = [options.out.as_deref(), options.checkpoint.as_deref()];
    let [model, checkpoint] = paths.map(|path| path.map(files::resolve).transpose());
    let model = model?;
    let checkpoint = checkpoint?.or(resumed.clone());
    ensure!(
        model.is_none() || (model != checkpoint && model != resumed),
        "--out names the checkpoint's file"
    );
    ensure!(
        checkpoint.is_some() || options.checkpoint_every.is_none() || options.resume.is_some(),
        "--checkpoint-every needs --checkpoint"
    );
    let claim = |path: Option<&Path>, advice| {
        path.map(|path| options.overwrite.keeping(path, &tables, advice)).transpose()
    };
    let checkpoint = match checkpoint == resumed {
        true => checkpoint.map(Output::own),
        false => claim(paths[1], "give it to --resume to go on from that checkpoint, ")?,
    };
    let model = match model.zip(resumed).filter(|(model, resumed)| is_model_of(model, resumed)) {
        Some((own, _)) => Some(Output::own(own)),
        None => claim(paths[0], "")?,
    };
    Ok([model, checkpoint])
}

/// Whether a file is just the model that a checkpoint holds, as its run saved it.
fn is_model_of(file: &Path, checkpoint: &Path) -> bool {
    let saved =
        |bytes| Model::read(checkpoint).and_then(|model| model.to_bytes()).is_ok_and(|own| own == bytes);
    std::fs::read(file).is_ok_and(saved)
}

fn responses(&Tally { training, validation, dropped, ref unknown_ids, unusable, .. }: &Tally) -> String {
    let examples = if dropped > 0 { format!(" (such as {unknown_ids:?})") } else { String::new() };
    format!(
        "{training} responses to train on and {validation} held out; dropped {dropped} for want of features{examples}, and {unusable} as unusable"
    )
}

pub fn run(options: &Options, world: &Communicator, mut out: &mut dyn Write) -> Result<()> {
    let [model_file, mut checkpoint_file] =
        world.agree(if world.is_root() { outputs(options) } else { Ok([None, None]) })?;
    let Start { data, is_synthetic, architecture, training, checkpoint } = world.agree(options.start())?;
    let space = options.backend.open_on(world)?;
    let parameters = architecture.parameters()?;
    let has_checkpoints = world.reduce(checkpoint_file.is_some(), Any)?;
    let mut trainer = match checkpoint {
        Some(checkpoint) => Trainer::resume(world, &space, &data, &checkpoint)?,
        None => Trainer::new(world, &space, &data, architecture, training)?,
    };

    let epochs = u64::from(training.epochs);
    let done = trainer.steps();
    let steps = (epochs * trainer.steps_in_epoch()).checked_sub(done);
    let steps = steps
        .with_context(|| format!("the checkpoint is at step {done}, which is past {epochs} epoch(s)"))?;
    let mut progress = Steps::new(steps, out, options.json);
    if is_synthetic {
        progress.print("# synthetic data with a planted signal: the scores say nothing of real drugs")?;
    }
    progress.print(&format!("# {}", responses(data.tally())))?;
    progress.print(&format!("# {parameters} parameters, on {}", describe_ranks(world, &space)))?;
    progress.print("epoch        rate        loss  validation mse  validation r2")?;

    // The speed leaves out the first step, which compiles kernels and touches new pages, and those that end in a validation.
    let mut time = Duration::ZERO;
    let mut samples = 0;
    for step in 0..steps {
        let start = Instant::now();
        let before = trainer.samples();
        let epoch = trainer.step()?;
        if (step > 0 && epoch.is_none()) || trainer.steps_in_epoch() == 1 || steps <= 2 {
            (time, samples) = (time + start.elapsed(), samples + trainer.samples() - before);
        }
        progress.advance();
        if let Some(Epoch { loss, rate, validation, .. }) = epoch {
            progress.print(&format!(
                "{:5} {rate:11.3e} {loss:11.6} {:15.6} {:14.4}",
                trainer.epochs(),
                validation.mse,
                validation.r2
            ))?;
        }
        let is_due =
            epoch.is_some() || options.checkpoint_every.is_some_and(|every| trainer.steps() % every == 0);
        if has_checkpoints
            && is_due
            && let Some((checkpoint, file)) = trainer.checkpoint()?.zip(checkpoint_file.as_mut())
        {
            file.write(&checkpoint.to_bytes()?)?;
        }
    }
    drop(progress);

    let score = trainer.validate()?;
    let tally = data.tally();
    if training.compression.is_some_and(|compression| {
        trainer.steps() <= compression.warm_up.saturating_mul(trainer.steps_in_epoch())
    }) {
        tell(
            "warning: the run ended within its warm-up, so bytes_per_step is that of the warm-up; see --warm-up",
        );
    }
    match model_file {
        Some(mut file) => drop(file.write(&trainer.model()?.to_bytes()?)?),
        None if !options.json && !has_checkpoints => {
            tell("note: nothing is saved; give --out MODEL.safetensors to predict from this run")
        }
        None => {}
    }
    let report = Report {
        synthetic: is_synthetic,
        ranks: world.size(),
        parameters,
        training_responses: tally.training,
        validation_responses: tally.validation,
        dropped_responses: tally.dropped,
        unusable_responses: tally.unusable,
        epochs: trainer.epochs(),
        steps: trainer.steps(),
        validation_mse: score.mse,
        validation_r2: score.r2,
        samples_per_second: if samples > 0 { samples as f64 / time.as_secs_f64() } else { 0.0 },
        bytes_per_step: trainer.bytes_per_step(),
    };
    if options.json {
        return print_json(&mut out, &report);
    }
    let Report { validation_r2, samples_per_second, bytes_per_step, .. } = report;
    Ok(writeln!(
        out,
        "validation_r2 {validation_r2:.4}\nsamples_per_second {samples_per_second:.1}\nbytes_per_step {bytes_per_step:.0}"
    )?)
}
