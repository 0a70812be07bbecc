//! Sums across ranks, of which only the compressed messages leave a device.

use std::ops::Range;

use einkorn_core::{Error, ExecutionSpace, MemorySpace, Result};
use einkorn_views::{View, ViewMut, ViewRef};

use super::sparse::add_checked;
use super::{Compressor, Sparse, Threshold};
use crate::reduce::workspace_view;
use crate::{Communicator, refusal, share};

/// How compressed vectors are summed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scheme {
    /// Each rank compresses its whole vector, and all ranks add all messages. Each receives a message from every other.
    #[default]
    AllGather,
    /// Each of the vector's chunks goes round the ranks, and its partial sum is compressed anew at each. A rank's
    /// traffic does not grow with their number, but each step takes as many hops, and sums only as many entries as one
    /// rank would send.
    Ring,
}

/// The messages that one rank made for a sum. Each counts once, however many ranks receive it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sent {
    /// The entries that passed the threshold.
    pub entries: usize,
    /// Their size as they travel, with the headers.
    pub bytes: usize,
}

/// What is told of each message that a rank makes, with the chunk that it is of.
pub(super) type Observer<'a, M> = &'a mut dyn FnMut(&Sparse<M>, Range<usize>) -> Result<()>;

impl<M: MemorySpace> Compressor<M> {
    /// Does a compressed all-reduce: it replaces a vector by the sum of what all ranks send of theirs. It is
    /// collective.
    ///
    /// Every rank adds the same messages in the same order, its own included. So all ranks end with the same bits.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// # let world = &einkorn::distributed::Communicator::solo();
    /// use einkorn::distributed::{Compressor, Scheme, Threshold};
    ///
    /// let mut compressor = Compressor::new(&space, 3)?;
    /// let mut x = View::from_slice(&space, "x", [3], &[0.5, -2.0, 0.75])?;
    /// compressor.all_reduce(world, &space, x.view_mut(), Threshold::Constant(1.0), Scheme::AllGather)?;
    /// assert_eq!(x.to_vec()?, [0.0, -2.0 * world.size() as f32, 0.0]);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn all_reduce<E: ExecutionSpace<Memory = M>>(
        &mut self,
        world: &Communicator,
        space: &E,
        vector: ViewMut<'_, f32, 1, M>,
        threshold: Threshold,
        scheme: Scheme,
    ) -> Result<Sent> {
        let ready = threshold.check().and_then(|()| self.add(space, &vector));
        self.sum_residuals(world, space, ready.map(|()| vector), (threshold, scheme), &mut |_, _| Ok(()))
    }

    pub(super) fn sum_residuals<E: ExecutionSpace<Memory = M>>(
        &mut self,
        world: &Communicator,
        space: &E,
        sum: Result<ViewMut<'_, f32, 1, M>>,
        (threshold, scheme): (Threshold, Scheme),
        observe: Observer<'_, M>,
    ) -> Result<Sent> {
        let Self { residual, selector, rounds } = self;
        let rank = world.rank();
        let size = world.size();
        let len = residual.len();
        let mut sent = Sent::default();
        let mut status = Ok(());
        let doing = || format!("sums a compressed vector of {len} entries by the scheme {scheme:?}");
        let mut sum = world.begin_collective(("compressed", len, scheme), &doing, sum)?;
        // The chunk that a rank sends at a hop. At the last one it holds that chunk's whole sum.
        let (hops, chunk): (_, &dyn Fn(usize, usize) -> Range<usize>) = match scheme {
            Scheme::AllGather => (1, &|_, _| 0..len),
            Scheme::Ring => (size, &|rank, hop| share(len, size, (rank + size - hop) % size)),
        };
        for hop in 0..hops {
            let message =
                selector.take(space, residual.subview_mut(chunk(rank, hop))?, threshold, *rounds)?;
            observe(message, chunk(rank, hop))?;
            sent.entries += message.kept();
            sent.bytes += message.byte_len();
            let words = message.message()?;
            let before = (rank + size - 1) % size;
            let added = if hop + 1 < hops {
                pass_on(world, space, &words, residual.subview_mut(chunk(before, hop))?)
            } else {
                sum.fill(0.0)?;
                add_all(world, space, &words, sum.view_mut(), &|rank| chunk(rank, hop))
            };
            // A damaged message stops no hop, so that all ranks come to hear of it.
            status = status.and(added?);
        }
        world.agree(status).map(|()| sent)
    }
}

fn blame(rank: usize) -> impl Fn(Error) -> Error {
    move |error| {
        if let Error::Communication { reason } = error {
            refusal(format!("from rank {rank}, {reason}"))
        } else {
            error
        }
    }
}

/// Sends a message to the next rank, and adds that of the one before. The inner result is the outcome of checking that.
fn pass_on<E: ExecutionSpace>(
    world: &Communicator,
    space: &E,
    words: &View<u32, 1, E::Memory>,
    target: ViewMut<'_, f32, 1, E::Memory>,
) -> Result<Result<()>> {
    let next = (world.rank() + 1) % world.size();
    let before = (world.rank() + world.size() - 1) % world.size();
    let mut len = [0];
    world.send_receive(
        &*ViewRef::new("length", [1], &[words.len()])?,
        next,
        ViewMut::new("length", [1], &mut len)?,
        before,
    )?;
    let mut stage = world.workspace::<u32>(space, len[0])?;
    // SAFETY: the message fills it before it is read.
    let mut received = unsafe { workspace_view::<E, u32, 1>(&mut stage, len) };
    world.send_receive(words, next, received.view_mut(), before)?;
    Ok(add_checked(space, &received, target).map_err(blame(before)))
}

/// Adds every rank's message to its chunk of the sum.
fn add_all<E: ExecutionSpace>(
    world: &Communicator,
    space: &E,
    words: &View<u32, 1, E::Memory>,
    mut sum: ViewMut<'_, f32, 1, E::Memory>,
    chunk: &dyn Fn(usize) -> Range<usize>,
) -> Result<Result<()>> {
    let counts = world.first_extents(words, None)?;
    let len = counts.iter().sum();
    let mut start = 0;
    let mut stage = world.workspace::<u32>(space, len)?;
    // SAFETY: the messages fill it before it is read.
    let mut all = unsafe { workspace_view::<E, u32, 1>(&mut stage, [len]) };
    world.gather_into(words, Ok(Some(all.view_mut())), &counts, None)?;
    Ok(counts.iter().enumerate().try_for_each(|(rank, count)| {
        start += count;
        add_checked(space, &*all.subview(start - count..start)?, sum.subview_mut(chunk(rank))?)
            .map_err(blame(rank))
    }))
}
