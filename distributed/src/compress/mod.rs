//! Sums of vectors across ranks that send only the largest entries, and keep the rest for later.

mod all_reduce;
mod gradient;
mod select;
mod sparse;

use einkorn_core::internal::mismatch;
use einkorn_core::{ExecutionSpace, MemorySpace, Result, kernel};
use einkorn_views::{View, ViewMut};

pub use self::all_reduce::{Scheme, Sent};
pub use self::gradient::{DeepCompression, GradientExchange};
use self::select::Selector;
pub use self::select::Threshold;
pub use self::sparse::Sparse;

/// A lossy compressor for vectors, which works by sparsification with error feedback.
///
/// It sends only the entries that pass a [`Threshold`]. What it does not send stays in a residual, to which the next
/// vector is added. So small entries are delayed, and never lost.
///
/// # Examples
/// ```
/// use einkorn::distributed::{Compressor, Threshold};
/// # use einkorn::prelude::*;
///
/// # let space = Serial::new();
/// let x = View::from_slice(&space, "x", [3], &[0.5, -2.0, 0.75])?;
/// let mut compressor = Compressor::new(&space, 3)?;
/// assert_eq!(compressor.compress(&space, &x, Threshold::Constant(1.0))?.entries()?, [(1, -2.0)]);
/// assert_eq!(compressor.compress(&space, &x, Threshold::Constant(1.0))?.entries()?, [(1, -2.0), (2, 1.5)]);
/// assert_eq!(compressor.residual().to_vec()?, [1.0, 0.0, 0.0]);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[derive(Debug)]
pub struct Compressor<M: MemorySpace> {
    residual: View<f32, 1, M>,
    selector: Selector<M>,
    rounds: u64,
}

impl<M: MemorySpace> Compressor<M> {
    /// Makes a compressor for vectors of this length, which must be below 2³².
    pub fn new(space: &impl ExecutionSpace<Memory = M>, len: usize) -> Result<Self> {
        if u32::try_from(len).is_err() {
            return Err(mismatch(
                "residual",
                format!("a compressed vector has fewer than 2^32 entries, but this has {len}"),
            ));
        }
        Ok(Self {
            residual: View::zeros(space, "residual", [len])?,
            selector: Selector::new(space)?,
            rounds: 0,
        })
    }

    /// Adds a vector to the residual, and takes out the entries that pass the threshold.
    pub fn compress<E: ExecutionSpace<Memory = M>>(
        &mut self,
        space: &E,
        input: &View<f32, 1, M>,
        threshold: Threshold,
    ) -> Result<&Sparse<M>> {
        threshold.check()?;
        self.add(space, input)?;
        self.selector.take(space, self.residual.view_mut(), threshold, self.rounds)
    }

    /// Takes out the whole residual.
    pub fn flush<E: ExecutionSpace<Memory = M>>(&mut self, space: &E) -> Result<&Sparse<M>> {
        self.selector.take(space, self.residual.view_mut(), Threshold::Constant(0.0), self.rounds)
    }

    /// Borrows the residual, which is what has not been sent yet.
    pub fn residual(&self) -> &View<f32, 1, M> {
        &self.residual
    }

    /// Returns the number of vectors so far. A checkpoint needs only this and the residual.
    pub fn rounds(&self) -> u64 {
        self.rounds
    }

    /// Borrows the residual for writing, to restore it from a checkpoint.
    pub fn residual_mut(&mut self) -> ViewMut<'_, f32, 1, M> {
        self.residual.view_mut()
    }

    /// Restores the number of vectors so far from a checkpoint.
    pub fn set_rounds(&mut self, rounds: u64) {
        self.rounds = rounds;
    }

    fn require_len(&self, input: &View<f32, 1, M>) -> Result<()> {
        let found = input.len();
        let wanted = self.residual.len();
        if found == wanted {
            Ok(())
        } else {
            Err(mismatch(
                input.label(),
                format!("it has {found} entries, but the compressor is for {wanted}"),
            ))
        }
    }

    fn add<E: ExecutionSpace<Memory = M>>(&mut self, space: &E, input: &View<f32, 1, M>) -> Result<()> {
        self.require_len(input)?;
        self.rounds = self.rounds.wrapping_add(1);
        let residual = &mut self.residual;
        space.parallel_for("feed back", 0..input.len(), kernel!(|i| residual[i] += input[i]))
    }
}
