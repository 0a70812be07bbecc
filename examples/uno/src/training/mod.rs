//! Data-parallel training. Every rank has the whole network, and takes its own part of each batch.

mod checkpoint;
mod settings;
mod update;

use einkorn::distributed::Communicator;
use einkorn::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::checkpoint::Checkpoint;
use self::checkpoint::Run;
pub use self::settings::{Compression, Optimiser, Schedule, Scheme, Training};
use self::update::Updater;
use crate::data::{Preparation, Sample};
use crate::error::require;
use crate::network::{Dropout, Network};
use crate::{Architecture, Array, Dataset, Model, Result, Stream, shuffle};

/// The schedule's first rate and its least, the epochs of its ramp, and those without progress before a halving.
const FIRST_RATE: f32 = 1e-3;
const LEAST_RATE: f32 = 1e-5;
const RAMP: u64 = 5;
const PATIENCE: u32 = 5;
const HALF_LIFE: f64 = 4.0;

/// How well a model does on the responses that were held out.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// The mean squared error.
    pub mse: f64,
    /// The share of the variance that it explains. It is a NaN if the responses do not vary.
    pub r2: f64,
}

/// The end of a pass through the data.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Epoch {
    /// The mean squared error of its steps.
    pub loss: f64,
    /// Its learning rate.
    pub rate: f32,
    /// The score after it.
    pub validation: Score,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Progress {
    steps: u64,
    /// The epoch's squared errors so far.
    loss: f64,
    /// The least error in validation, the epochs since, and how often the rate has been halved.
    best: Option<f64>,
    stale: u32,
    halvings: u8,
    /// The bytes of all ranks' gradients, and their steps, since the warm-up ended or else since the start.
    bytes: u64,
    measured: u64,
}

/// A run. Every method that can fail is collective, and every rank has the same parameters to the last bit.
pub struct Trainer<'a> {
    world: Communicator,
    data: &'a Dataset,
    digest: u64,
    preparation: Preparation,
    training: Training,
    network: Network,
    gradient: Array<f32, 1>,
    updater: Updater,
    progress: Progress,
    /// The epoch's samples, or none before they have been shuffled.
    order: Vec<Sample>,
}

impl std::fmt::Debug for Trainer<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Trainer")
            .field("training", &self.training)
            .field("steps", &self.steps())
            .finish_non_exhaustive()
    }
}

fn steps_in_epoch(world: &Communicator, data: &Dataset, training: &Training) -> u64 {
    data.training.len().div_ceil(training.batch * world.size()) as u64
}

impl<'a> Trainer<'a> {
    /// Begins a run. Each rank passes the whole dataset.
    pub fn new(
        world: &Communicator,
        space: &(impl Clone + Into<AnySpace>),
        data: &'a Dataset,
        architecture: Architecture,
        training: Training,
    ) -> Result<Self> {
        let mut model = Model::new(data, architecture, training.seed)?;
        // Normal numbers differ in their last bits between platforms.
        world.broadcast(ViewMut::new("parameters", [model.parameters.len()], &mut model.parameters)?, 0)?;
        Self::of(world, space.clone().into(), (data, data.digest()), &model, training)
    }

    /// Goes on with a run, on the same data and as many ranks. On the same devices it has the same bits as if it had not stopped.
    pub fn resume(
        world: &Communicator,
        space: &(impl Clone + Into<AnySpace>),
        data: &'a Dataset,
        checkpoint: &Checkpoint,
    ) -> Result<Self> {
        let Checkpoint { model, run, state } = checkpoint;
        require(run.ranks == world.size(), || {
            format!("the checkpoint is of a run on {} rank(s), and this one has {}", run.ranks, world.size())
        })?;
        let digest = data.digest();
        // The digest has neither the features' names nor their scales.
        let is_prepared_alike = model.preparation.origin.is_none() || model.preparation == data.preparation;
        let is_same = run.data == format!("{digest:016x}")
            && (is_prepared_alike || data.synthetic.is_some())
            && (model.architecture.setting, model.architecture.widths) == (data.setting, data.widths());
        require(is_same, || {
            "the checkpoint is of a run on other data: restore its tables, or begin a new run".to_owned()
        })?;
        let mut this = Self {
            progress: run.progress,
            ..Self::of(world, space.clone().into(), (data, digest), model, run.training)?
        };
        let len = model.parameters.len();
        let own = state
            .iter()
            .map(|all| ViewRef::new("state", [len], &all[world.rank() * len % all.len()..][..len]));
        this.updater.restore(run.progress.steps, &own.collect::<Result<Vec<_>, _>>()?)?;
        Ok(this)
    }

    fn of(
        world: &Communicator,
        space: AnySpace,
        (data, digest): (&'a Dataset, u64),
        model: &Model,
        training: Training,
    ) -> Result<Self> {
        training.check()?;
        let len = model.parameters.len();
        world.require_same("data", &digest)?;
        world.require_same("settings", &format!("{training:?} {:?}", model.architecture))?;
        Ok(Self {
            world: world.clone(),
            gradient: View::zeros(&space, "gradient", [len])?,
            updater: Updater::new(&space, &training, len, steps_in_epoch(world, data, &training))?,
            network: Network::new(
                space,
                &model.architecture,
                &model.parameters,
                &data.inputs,
                training.batch,
            )?,
            progress: Progress::default(),
            order: Vec::new(),
            preparation: model.preparation.clone(),
            data,
            digest,
            training,
        })
    }

    /// The steps so far.
    pub fn steps(&self) -> u64 {
        self.progress.steps
    }

    /// The steps of a pass through the data. The last may have a smaller batch.
    pub fn steps_in_epoch(&self) -> u64 {
        steps_in_epoch(&self.world, self.data, &self.training)
    }

    /// The whole passes so far.
    pub fn epochs(&self) -> u64 {
        self.steps() / self.steps_in_epoch()
    }

    /// The samples of all ranks so far.
    pub fn samples(&self) -> u64 {
        let whole = self.epochs().saturating_mul(self.data.training.len() as u64);
        whole.saturating_add(
            self.steps() % self.steps_in_epoch() * (self.training.batch * self.world.size()) as u64,
        )
    }

    /// The mean size of a rank's gradient as it is sent, since the warm-up ended or else since the start.
    pub fn bytes_per_step(&self) -> f64 {
        self.progress.bytes as f64 / self.progress.measured.max(1) as f64 / self.world.size() as f64
    }

    fn rate(&self) -> f32 {
        let Training { rate, schedule, .. } = self.training;
        let epoch = self.epochs();
        let halved = |times: f64| ((f64::from(rate) * (-times).exp2()) as f32).max(LEAST_RATE.min(rate));
        match schedule {
            Schedule::Constant => rate,
            Schedule::Plateau if epoch < RAMP => {
                FIRST_RATE + (rate - FIRST_RATE) * epoch as f32 / RAMP as f32
            }
            Schedule::Plateau => halved(self.progress.halvings.into()),
            Schedule::Decay => halved(epoch as f64 / HALF_LIFE),
        }
    }

    /// Takes one step. If that ends an epoch, it also validates.
    pub fn step(&mut self) -> Result<Option<Epoch>> {
        let Training { batch, dropout, seed, compression, .. } = self.training;
        let rate = self.rate();
        let epoch = self.epochs();
        let place = (self.steps() % self.steps_in_epoch()) as usize;
        let ranks = self.world.size();
        if self.order.is_empty() {
            self.order.clone_from(&self.data.training);
            shuffle(&mut self.order, Stream::Shuffle.of(seed).substream(epoch as u32));
        }
        let Self { world, network, gradient, updater, progress, order, .. } = self;
        let all = &order[place * batch * ranks..order.len().min((place + 1) * batch * ranks)];
        let own = world.share(all.len());
        network.forward(
            &all[own.clone()],
            Dropout { rate: dropout, seed, step: progress.steps, first: own.start },
        )?;
        let loss = network.backward(1.0 / all.len() as f32, dropout, gradient)?;
        progress.steps = progress.steps.saturating_add(1);
        let bytes = updater.step(
            (world, &network.space),
            &mut network.parameters,
            gradient,
            (progress.steps, rate),
        )?;

        let (loss, bytes) = world.reduce((f64::from(loss), bytes as u64), (Sum, Sum))?;
        require(loss.is_finite(), || {
            format!("the loss is not finite at step {}: try a lower learning rate", progress.steps)
        })?;
        if place == 0 && compression.is_some_and(|compression| compression.warm_up == epoch) {
            (progress.bytes, progress.measured) = (0, 0);
        }
        (progress.loss, progress.bytes) = (progress.loss + loss, progress.bytes.saturating_add(bytes));
        progress.measured = progress.measured.saturating_add(1);
        (self.epochs() > epoch).then(|| self.end_epoch(rate)).transpose()
    }

    fn end_epoch(&mut self, rate: f32) -> Result<Epoch> {
        self.order.clear();
        let validation = self.validate()?;
        let is_ramped = self.epochs() > RAMP;
        let progress = &mut self.progress;
        if progress.best.is_none_or(|best| validation.mse < best) {
            (progress.best, progress.stale) = (Some(validation.mse), 0);
        } else if progress.stale >= PATIENCE - 1 && is_ramped {
            (progress.halvings, progress.stale) = (progress.halvings.saturating_add(1), 0);
        } else {
            progress.stale = progress.stale.saturating_add(1);
        }
        Ok(Epoch {
            loss: std::mem::take(&mut progress.loss) / self.data.training.len() as f64,
            rate,
            validation,
        })
    }

    /// The score now, without dropout.
    pub fn validate(&mut self) -> Result<Score> {
        let all = &self.data.validation;
        let own = &all[self.world.share(all.len())];
        let count = all.len() as f64;
        let errors = self
            .network
            .predict(own, Dropout::NONE)?
            .into_iter()
            .zip(own)
            .map(|(found, sample)| f64::from(found - sample.target).powi(2));
        let mse = self.world.reduce(errors.sum::<f64>(), Sum)? / count;
        require(mse.is_finite(), || {
            format!(
                "the error in validation is not finite at step {}: try a lower learning rate",
                self.steps()
            )
        })?;
        let mean = all.iter().map(|sample| f64::from(sample.target)).sum::<f64>() / count;
        let variance =
            all.iter().map(|sample| (f64::from(sample.target) - mean).powi(2)).sum::<f64>() / count;
        Ok(Score { mse, r2: if variance > 0.0 { 1.0 - mse / variance } else { f64::NAN } })
    }

    /// The model now. It is not collective.
    pub fn model(&self) -> Result<Model> {
        let architecture = self.network.architecture.clone();
        let parameters = self.network.parameters.to_vec()?;
        require(parameters.iter().all(|number| number.is_finite()), || {
            "a parameter is not finite: try a lower learning rate".to_owned()
        })?;
        Ok(Model {
            architecture,
            parameters,
            preparation: self.preparation.clone(),
            synthetic: self.data.synthetic,
        })
    }

    /// The run now, on the first rank.
    pub fn checkpoint(&self) -> Result<Option<Checkpoint>> {
        let run = Run {
            training: self.training,
            ranks: self.world.size(),
            data: format!("{:016x}", self.digest),
            progress: self.progress,
        };
        let gather = |(vector, (_, copies)): (&Array<f32, 1>, (_, usize))| {
            let own = vector.subview(..if self.world.rank() < copies { vector.len() } else { 0 })?;
            self.world.gather(&Serial::new(), &own, 0)?.map(|all| all.view.to_vec()).transpose()
        };
        let state: Vec<_> =
            self.updater.state().into_iter().zip(run.vectors()).map(gather).collect::<Result<_, _>>()?;
        let state: Option<Vec<_>> = state.into_iter().collect();
        let is_finite = state.iter().flatten().flatten().all(|number| number.is_finite());
        let checkpoint = require(is_finite, || {
            "the optimiser's state is not finite: try a lower learning rate".to_owned()
        })
        .and_then(|()| state.map(|state| Ok(Checkpoint { model: self.model()?, run, state })).transpose());
        self.world.agree(checkpoint)
    }
}
