//! The options of `train`.

use std::num::NonZeroU64;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use einkorn_cli::Backend;
use einkorn_uno::{
    Architecture, Checkpoint, Compression, Dataset, Optimiser, Schedule, Scheme, Setting, Synthetic, Training,
};

#[derive(Args)]
pub struct Options {
    /// The folder of tables
    #[arg(value_name = "FOLDER", required_unless_present_any = ["synthetic", "resume"], conflicts_with = "synthetic")]
    pub data: Option<PathBuf>,
    /// The passes through the data, with those of a checkpoint [default: 10; 50 for auc; 20 with --small; or the checkpoint's]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    epochs: Option<u32>,
    /// Where to save the model, for `predict`
    #[arg(long, value_name = "MODEL.safetensors")]
    pub out: Option<PathBuf>,
    /// Keep a checkpoint in this file [default with --resume: that file]
    #[arg(long, value_name = "FILE")]
    pub checkpoint: Option<PathBuf>,
    /// The steps between checkpoints, besides those at the end of each epoch
    #[arg(long, value_name = "N")]
    pub checkpoint_every: Option<NonZeroU64>,
    /// Go on from a checkpoint, with its settings
    #[arg(long, value_name = "FILE", conflicts_with = "Settings")]
    pub resume: Option<PathBuf>,
    #[command(flatten)]
    pub backend: Backend,
    /// Print one JSON object at the end, and the epochs to standard error
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Args)]
#[command(next_help_heading = "Settings")]
struct Settings {
    /// Make up seeded data with a planted signal
    #[arg(long)]
    synthetic: bool,
    /// How many responses to make up [default: 4000, or 32000 with --small]
    #[arg(long, value_name = "N", requires = "synthetic")]
    responses: Option<usize>,
    /// Give each layer 64 units and not 1000, with the same training for every setting, and make up fewer features
    #[arg(long)]
    small: bool,
    /// What to predict
    #[arg(long, value_enum, default_value = "pairs")]
    setting: Setting,
    /// The samples of each rank in a step [default: 32]
    #[arg(long, value_name = "N")]
    batch: Option<usize>,
    /// [default: adam, or adamax for auc]
    #[arg(long, value_enum, alias = "optimizer")]
    optimiser: Option<Optimiser>,
    /// The learning rate [default: 0.001, or 0.0001 for auc]
    #[arg(long, value_name = "R", allow_negative_numbers = true)]
    rate: Option<f32>,
    /// How it changes [default: constant; plateau for auc; decay with --small]
    #[arg(long, value_enum)]
    schedule: Option<Schedule>,
    /// The share of hidden units that a sample does without [default: 0, or 0.1 for auc]
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    dropout: Option<f32>,
    /// The seed of the data, the first weights and the order of the samples
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Send only this share of each gradient, such as 0.001
    #[arg(long, value_name = "FRACTION", allow_negative_numbers = true)]
    compress: Option<f64>,
    /// How compressed gradients are summed
    #[arg(long, value_enum, default_value = "all-gather", requires = "compress")]
    scheme: Scheme,
    /// The epochs in which the share that is sent falls from 1/4 [default: 4]
    #[arg(long, value_name = "EPOCHS", requires = "compress")]
    warm_up: Option<u64>,
}

pub struct Start {
    pub data: Dataset,
    pub is_synthetic: bool,
    pub architecture: Architecture,
    pub training: Training,
    pub checkpoint: Option<Checkpoint>,
}

impl Settings {
    fn training(&self) -> Training {
        let mut training = if self.small { Training::small() } else { Training::new(self.setting) };
        training.schedule = self.schedule.unwrap_or(training.schedule);
        training.batch = self.batch.unwrap_or(training.batch);
        training.optimiser = self.optimiser.unwrap_or(training.optimiser);
        training.rate = self.rate.unwrap_or(training.rate);
        training.dropout = self.dropout.unwrap_or(training.dropout);
        training.seed = self.seed;
        training.compression = self.compress.map(|fraction| {
            let mut compression = Compression::new(fraction);
            (compression.warm_up, compression.scheme) =
                (self.warm_up.unwrap_or(compression.warm_up), self.scheme);
            compression
        });
        training
    }

    fn synthetic(&self) -> Option<Synthetic> {
        let synthetic = if self.small { Synthetic::small(self.seed) } else { Synthetic::full(self.seed) };
        self.synthetic
            .then(|| self.responses.map_or(synthetic, |responses| synthetic.with_responses(responses)))
    }
}

impl Options {
    pub fn start(&self) -> Result<Start> {
        let (mut checkpoint, settings) =
            (self.resume.as_deref().map(Checkpoint::read).transpose()?, &self.settings);
        let (setting, synthetic, mut training) = match &checkpoint {
            Some(saved) => {
                (saved.model().architecture().setting, saved.model().synthetic(), *saved.training())
            }
            None => (settings.setting, settings.synthetic(), settings.training()),
        };
        training.epochs = self.epochs.unwrap_or(training.epochs);
        checkpoint.iter_mut().for_each(|saved| saved.set_epochs(training.epochs));
        let data = match (&self.data, synthetic) {
            (Some(folder), None) => Dataset::read(folder, setting, training.seed)?,
            (None, Some(synthetic)) => Dataset::synthetic(synthetic, setting)?,
            (Some(_), Some(_)) => bail!("the checkpoint's run is on synthetic data, so it takes no folder"),
            (None, None) => bail!("the checkpoint does not hold its data: name their folder too"),
        };
        let architecture = match &checkpoint {
            Some(saved) => saved.model().architecture().clone(),
            None if settings.small => Architecture::small(setting, data.widths()),
            None => Architecture::new(setting, data.widths()),
        };
        Ok(Start { data, is_synthetic: synthetic.is_some(), architecture, training, checkpoint })
    }
}
