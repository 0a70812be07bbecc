//! Deep Gradient Compression, after Lin, Han, Mao, Wang and Dally (ICLR 2018).

use einkorn_core::{ExecutionSpace, MemorySpace, Result, Sum, kernel};
use einkorn_views::{View, ViewMut};

use super::{Compressor, Scheme, Sent, Threshold};
use crate::{Communicator, refusal};

/// Each stage of the warm-up sends this share of what the one before did.
const STAGE: f64 = 0.25;

/// The settings of a [`GradientExchange`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DeepCompression {
    /// The share of the entries that a rank sends in a step, after the warm-up.
    pub fraction: f64,
    /// Each rank applies this momentum before it compresses, so the optimiser needs none. By default 0.9.
    pub momentum: f32,
    /// Whether an entry that is sent loses its momentum, which is stale by then. By default it does.
    pub masking: bool,
    /// A limit for the gradient's norm, of which each of P ranks applies 1/√P. By default none.
    pub clip: Option<f32>,
    /// The steps in which the share falls from 1/4 to `fraction`, by equal stages that each divide it by 4. By default
    /// 0.
    pub warm_up: u64,
    /// By default [`Scheme::AllGather`].
    pub scheme: Scheme,
}

impl DeepCompression {
    /// Returns the default settings, with this fraction of the entries sent in each step.
    pub fn new(fraction: f64) -> Self {
        Self { fraction, momentum: 0.9, masking: true, clip: None, warm_up: 0, scheme: Scheme::default() }
    }

    /// Returns the fraction of the entries that is sent in a step. Steps are counted from 0.
    pub fn fraction_at(&self, step: u64) -> f64 {
        if step >= self.warm_up {
            return self.fraction;
        }
        let stages = std::iter::successors(Some(STAGE), |share| Some(share * STAGE))
            .take_while(|&share| share > self.fraction.max(0.0));
        let stage = u128::from(step) * stages.clone().count() as u128 / u128::from(self.warm_up);
        stages.clone().nth(stage as usize).unwrap_or(self.fraction)
    }

    fn check(&self) -> Result<()> {
        if !(0.0..1.0).contains(&self.momentum) {
            return Err(refusal(format!(
                "the momentum must be at least 0 and below 1, but is {}",
                self.momentum
            )));
        } else if let Some(clip) = self.clip.filter(|clip| clip.is_nan() || *clip <= 0.0) {
            return Err(refusal(format!("the norm to clip to must be above 0, but is {clip}")));
        }
        Threshold::TopK(self.fraction).check()
    }
}

/// Averages gradients over the ranks in data-parallel training, with Deep Gradient Compression.
///
/// Each rank keeps one. It holds the momentum, and the part of the gradients that has not been sent yet.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// # let world = &einkorn::distributed::Communicator::solo();
/// use einkorn::distributed::{DeepCompression, GradientExchange};
///
/// let mut exchange = GradientExchange::new(&space, 4, DeepCompression::new(0.25))?;
/// let mut gradient = View::from_slice(&space, "gradient", [4], &[0.1, -3.0, 0.2, 0.1])?;
/// exchange.average(world, &space, gradient.view_mut())?;
/// assert_eq!(gradient.to_vec()?, [0.0, -3.0, 0.0, 0.0]);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[derive(Debug)]
pub struct GradientExchange<M: MemorySpace> {
    settings: DeepCompression,
    velocity: View<f32, 1, M>,
    compressor: Compressor<M>,
}

impl<M: MemorySpace> GradientExchange<M> {
    /// Makes the state for gradients of this length.
    pub fn new(
        space: &impl ExecutionSpace<Memory = M>,
        len: usize,
        settings: DeepCompression,
    ) -> Result<Self> {
        settings.check()?;
        Ok(Self {
            settings,
            compressor: Compressor::new(space, len)?,
            velocity: View::zeros(space, "velocity", [len])?,
        })
    }

    /// Replaces this rank's gradient by the step that all ranks take. It is collective.
    ///
    /// The step is the mean of what the ranks send. Subtract it from the weights, times the learning rate.
    pub fn average<E: ExecutionSpace<Memory = M>>(
        &mut self,
        world: &Communicator,
        space: &E,
        gradient: ViewMut<'_, f32, 1, M>,
    ) -> Result<Sent> {
        let threshold = Threshold::TopK(self.settings.fraction_at(self.steps()));
        let ready = self.accumulate(space, &gradient, world.size() as f32).map(|()| gradient);
        let Self { settings, velocity, compressor } = self;
        compressor.sum_residuals(world, space, ready, (threshold, settings.scheme), &mut |message, chunk| {
            if settings.masking { message.mask(space, velocity.subview_mut(chunk)?) } else { Ok(()) }
        })
    }

    fn accumulate<E: ExecutionSpace<Memory = M>>(
        &mut self,
        space: &E,
        gradient: &View<f32, 1, M>,
        ranks: f32,
    ) -> Result<()> {
        self.compressor.require_len(gradient)?;
        let len = gradient.len();
        let momentum = self.settings.momentum;
        let mut scale = 1.0 / ranks;
        if let Some(clip) = self.settings.clip {
            let norm = |unit: f32| {
                let square =
                    space.parallel_reduce("clip", 0..len, Sum, kernel!(|i| (unit * gradient[i]).powi(2)));
                square.map(|square| f64::from(square).sqrt() / f64::from(unit))
            };
            // Where the squares overflow, they are summed in a larger unit.
            let norm = norm(1.0).and_then(|plain| if plain.is_finite() { Ok(plain) } else { norm(1e-25) })?;
            scale *= (f64::from(clip / ranks.sqrt()) / norm).min(1.0) as f32;
        }
        self.compressor.rounds = self.compressor.rounds.wrapping_add(1);
        let velocity = &mut self.velocity;
        let residual = &mut self.compressor.residual;
        let correct = kernel!(|i| {
            let speed = momentum * velocity[i] + scale * gradient[i];
            // Where no gradient comes the velocity decays to a subnormal number, which is many times slower on a
            // processor.
            velocity[i] = if speed.abs() < f32::MIN_POSITIVE * 1024.0 { 0.0 } else { speed };
            residual[i] += speed;
        });
        space.parallel_for("correct momentum", 0..len, correct)
    }

    /// Returns the number of steps so far.
    pub fn steps(&self) -> u64 {
        self.compressor.rounds
    }

    /// Borrows the velocity that the momentum has built up. A checkpoint needs only this and the compressor's state.
    pub fn velocity(&self) -> &View<f32, 1, M> {
        &self.velocity
    }

    /// Borrows the velocity for writing, to restore it from a checkpoint.
    pub fn velocity_mut(&mut self) -> ViewMut<'_, f32, 1, M> {
        self.velocity.view_mut()
    }

    /// Borrows the compressor, which holds the residual and counts the steps.
    pub fn compressor(&self) -> &Compressor<M> {
        &self.compressor
    }

    /// Borrows the compressor for writing, to restore it from a checkpoint.
    pub fn compressor_mut(&mut self) -> &mut Compressor<M> {
        &mut self.compressor
    }
}
