//! From each rank's gradient to a step that all take.

use einkorn::AnyMemory;
use einkorn::distributed::{self, Communicator, DeepCompression, GradientExchange};
use einkorn::prelude::*;

use super::{Optimiser, Scheme, Training};
use crate::{Array, Result};

const FIRST_DECAY: f32 = 0.9;
const SECOND_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-7;
/// The limit for the whole gradient's norm.
const CLIP: f32 = 5.0;
/// A dead unit's moments decay until they are subnormal, which is many times slower on a processor.
const NEGLIGIBLE: f32 = 1e-30;

#[device]
fn flushed(moment: f32) -> f32 {
    if moment.abs() < NEGLIGIBLE { 0.0 } else { moment }
}

/// The next second moment, and what the step is divided by.
#[device]
fn scale(second: f32, gradient: f32, is_adamax: bool) -> (f32, f32) {
    if is_adamax {
        let decayed = flushed(SECOND_DECAY * second);
        let size = gradient.abs();
        let second = if decayed > size { decayed } else { size };
        return (second, second + EPSILON);
    }
    let second = flushed(SECOND_DECAY * second + (1.0 - SECOND_DECAY) * gradient * gradient);
    (second, second.sqrt() + EPSILON)
}

enum Momentum {
    /// The first moment, which is the same on all ranks.
    Shared(Array<f32, 1>),
    /// Each rank's momentum takes the place of the first moment, and the second is that of the steps that arrive.
    ///
    /// Dividing before the choice would make all entries alike, so those that matter most would wait as long as any.
    Compressed(Box<GradientExchange<AnyMemory>>),
}

pub struct Updater {
    optimiser: Optimiser,
    second: Array<f32, 1>,
    momentum: Momentum,
}

impl Updater {
    pub fn new(space: &AnySpace, training: &Training, len: usize, epoch: u64) -> Result<Self> {
        let momentum = match training.compression {
            None => Momentum::Shared(View::zeros(space, "first moment", [len])?),
            Some(compression) => {
                let mut settings = DeepCompression::new(compression.fraction);
                (settings.momentum, settings.warm_up) =
                    (FIRST_DECAY, compression.warm_up.saturating_mul(epoch));
                settings.scheme = match compression.scheme {
                    Scheme::AllGather => distributed::Scheme::AllGather,
                    Scheme::Ring => distributed::Scheme::Ring,
                };
                settings.clip = Some(CLIP);
                Momentum::Compressed(Box::new(GradientExchange::new(space, len, settings)?))
            }
        };
        Ok(Self {
            optimiser: training.optimiser,
            second: View::zeros(space, "second moment", [len])?,
            momentum,
        })
    }

    /// Takes the step of this number, counted from 1, and gives the bytes of this rank's gradient as it was sent.
    pub fn step(
        &mut self,
        (world, space): (&Communicator, &AnySpace),
        parameters: &mut Array<f32, 1>,
        gradient: &mut Array<f32, 1>,
        (number, rate): (u64, f32),
    ) -> Result<usize> {
        let is_adamax = self.optimiser == Optimiser::Adamax;
        let len = gradient.len();
        let Self { second, momentum, .. } = self;
        let warmth = |decay: f32| -(number as f64 * f64::from(decay).ln()).exp_m1();
        let correction = if is_adamax { 1.0 } else { warmth(SECOND_DECAY).sqrt() };
        match momentum {
            Momentum::Shared(first) => {
                world.all_reduce(space, gradient.view_mut(), Sum)?;
                let rate = (f64::from(rate) * correction / warmth(FIRST_DECAY)) as f32;
                let update = kernel!(|i| {
                    let mean = flushed(FIRST_DECAY * first[i] + (1.0 - FIRST_DECAY) * gradient[i]);
                    let (square, divisor) = scale(second[i], gradient[i], is_adamax);
                    (first[i], second[i]) = (mean, square);
                    parameters[i] -= rate * mean / divisor;
                });
                space.parallel_for("update", 0..len, update)?;
                Ok(len * size_of::<f32>())
            }
            Momentum::Compressed(exchange) => {
                let sent = exchange.average(world, space, gradient.view_mut())?;
                let rate = rate * correction as f32;
                let update = kernel!(|i| {
                    let mean = (1.0 - FIRST_DECAY) * gradient[i];
                    let (square, divisor) = scale(second[i], mean, is_adamax);
                    second[i] = square;
                    parameters[i] -= rate * mean / divisor;
                });
                space.parallel_for("update", 0..len, update)?;
                Ok(sent.bytes)
            }
        }
    }

    /// The vectors of its state, in the order of [`Run::vectors`](super::checkpoint::Run::vectors).
    pub fn state(&self) -> Vec<&Array<f32, 1>> {
        match &self.momentum {
            Momentum::Shared(first) => vec![&self.second, first],
            Momentum::Compressed(exchange) => {
                vec![&self.second, exchange.velocity(), exchange.compressor().residual()]
            }
        }
    }

    /// Takes the same vectors, as they were after this many steps.
    pub fn restore(&mut self, steps: u64, saved: &[ViewRef<'_, f32, 1, HostMemory>]) -> Result<()> {
        self.second.copy_from(&saved[0])?;
        match &mut self.momentum {
            Momentum::Shared(first) => first.copy_from(&saved[1])?,
            Momentum::Compressed(exchange) => {
                exchange.velocity_mut().copy_from(&saved[1])?;
                exchange.compressor_mut().residual_mut().copy_from(&saved[2])?;
                exchange.compressor_mut().set_rounds(steps);
            }
        }
        Ok(())
    }
}
