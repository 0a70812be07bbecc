//! What decides a run besides its data.

use serde::{Deserialize, Serialize};

use crate::error::require;
use crate::model::require_dropout;
use crate::{Result, Setting};

const MAX_BATCH: usize = 1 << 16;

/// How gradients become steps. Both have Keras's defaults: 0.9, 0.999 and 1e-7.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Optimiser {
    /// Divides by the root of the mean square
    Adam,
    /// Divides by a decaying maximum
    Adamax,
}

/// How the learning rate changes from epoch to epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Schedule {
    /// It stays
    Constant,
    /// It is reached from 0.001 in 5 epochs, and then halved after each 5 without progress, down to 1e-5
    Plateau,
    /// It is halved in each 4 epochs, down to 1e-5
    Decay,
}

/// The settings of a [`Trainer`](crate::Trainer).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Training {
    /// The passes through the data after which the run is to end.
    pub epochs: u32,
    /// The samples of each rank in a step, up to 65,536.
    pub batch: usize,
    /// How gradients become steps.
    pub optimiser: Optimiser,
    /// The learning rate.
    pub rate: f32,
    /// How that changes.
    pub schedule: Schedule,
    /// The share of hidden units that a sample does without.
    pub dropout: f32,
    /// Of the first weights, the order of the samples and the dropout.
    pub seed: u64,
    /// With `None`, whole gradients are summed.
    pub compression: Option<Compression>,
}

/// The [schemes](einkorn::distributed::Scheme) that a checkpoint can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Scheme {
    /// Each rank adds every rank's message
    AllGather,
    /// Partial sums go round the ranks
    Ring,
}

/// Deep Gradient Compression.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Compression {
    /// The share of its gradient that a rank sends in a step.
    pub fraction: f64,
    /// The epochs in which the share falls to that.
    pub warm_up: u64,
    /// How the ranks' messages are summed.
    pub scheme: Scheme,
}

impl Compression {
    /// With an all-gather, after 4 epochs of warm-up.
    pub fn new(fraction: f64) -> Self {
        Self { fraction, warm_up: 4, scheme: Scheme::AllGather }
    }
}

impl Training {
    /// CANDLE's for a setting.
    pub fn new(setting: Setting) -> Self {
        let growth = Self {
            epochs: 10,
            batch: 32,
            optimiser: Optimiser::Adam,
            rate: 1e-3,
            schedule: Schedule::Constant,
            dropout: 0.0,
            seed: 1,
            compression: None,
        };
        match setting {
            Setting::Auc => Self {
                epochs: 50,
                optimiser: Optimiser::Adamax,
                rate: 1e-4,
                schedule: Schedule::Plateau,
                dropout: 0.1,
                ..growth
            },
            _ => growth,
        }
    }

    /// For a small network: Adam, with a rate that decays so that the score settles.
    pub fn small() -> Self {
        Self { epochs: 20, schedule: Schedule::Decay, ..Self::new(Setting::Pairs) }
    }

    pub(super) fn check(&self) -> Result<()> {
        let Self { batch, rate, dropout, .. } = *self;
        require((1..=MAX_BATCH).contains(&batch), || {
            format!("a batch must have from 1 to {MAX_BATCH} samples, but has {batch}")
        })?;
        require(rate > 0.0 && rate.is_finite(), || {
            format!("the learning rate must be above 0 and finite, but is {rate}")
        })?;
        require_dropout(dropout)
    }
}
