//! The ghost cells around a block.

use std::array::from_fn;
use std::marker::PhantomData;
use std::ops::Range;

use einkorn_core::internal::mismatch;
use einkorn_core::{Element, Error, ExecutionSpace, MemorySpace, Result};
use einkorn_views::{View, ViewMut};

use crate::message::Operation::PointToPoint;
use crate::staging::PooledBuffer;
use crate::transport::Message;
use crate::{Blocks, Communicator, refusal};

type Region<const R: usize> = [Range<usize>; R];

fn extents_of<const R: usize>(region: &Region<R>) -> [usize; R] {
    from_fn(|axis| region[axis].len())
}

/// A halo exchange, which fills the ghost cells around each rank's block of a grid from the neighbouring blocks.
///
/// Each rank's view holds its block, with extra cells on both sides of each axis. Allocate it with
/// [`extents`](Self::extents). The ranges that the methods return are indices of that view, except for
/// [`block`](Self::block).
///
/// Ghost cells past an end that is not periodic are left alone, so they can hold the boundary conditions.
///
/// # Examples
/// On a single rank, a periodic axis makes the block its own neighbour.
///
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// # let world = &einkorn::distributed::Communicator::solo();
/// use einkorn::distributed::{Blocks, Halo};
///
/// let blocks = Blocks::new([3], world.size()).periodic([true]);
/// let halo = Halo::new(world, blocks, [1])?;
/// let mut u = View::from_slice(&space, "u", halo.extents(), &[0, 1, 2, 3, 0])?;
/// halo.exchange(u.view_mut())?;
/// assert_eq!(u.to_vec()?, [3, 1, 2, 3, 1]);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[derive(Debug)]
pub struct Halo<T, const R: usize> {
    world: Communicator,
    tag: i32,
    blocks: Blocks<R>,
    widths: [usize; R],
    /// By direction, so that two ranks that are neighbours in several agree on the order.
    sends: Vec<(usize, Region<R>)>,
    receives: Vec<(usize, Region<R>)>,
    element: PhantomData<fn(T)>,
}

impl<T: Element, const R: usize> Halo<T, R> {
    /// Sets up an exchange of `widths` cells along each axis with every neighbour, also across edges and corners. It is
    /// collective.
    pub fn new(world: &Communicator, blocks: Blocks<R>, widths: [usize; R]) -> Result<Self> {
        Self::across(world, blocks, widths, R)
    }

    /// Sets up an exchange across faces only, which is enough for a star-shaped stencil. It is collective.
    pub fn faces(world: &Communicator, blocks: Blocks<R>, widths: [usize; R]) -> Result<Self> {
        Self::across(world, blocks, widths, 1)
    }

    /// With the neighbours that differ on up to this many axes.
    fn across(world: &Communicator, blocks: Blocks<R>, widths: [usize; R], axes: usize) -> Result<Self> {
        let fits = (0..R).all(|axis| widths[axis] <= (usize::MAX - blocks.extents()[axis]) / 2);
        let ready = match blocks.thinnest().find(|&(axis, extent)| extent < widths[axis]) {
            _ if blocks.count() > world.size() => {
                Err(refusal(format!("there are {} blocks for {} ranks", blocks.count(), world.size())))
            }
            Some((axis, extent)) => Err(refusal(format!(
                "a halo of {widths:?} is wider than a block, which has {extent} cells on axis {axis}"
            ))),
            None if !fits => Err(refusal(format!("a halo of {widths:?} is too wide to count"))),
            None => Ok(()),
        };
        let doing = || format!("makes a halo of {widths:?} {} for {blocks:?}", std::any::type_name::<T>());
        world.begin_collective(("halo", typeid::of::<T>(), blocks, widths, axes), &doing, ready)?;

        let tag = world.new_tag::<T>()?;
        let rank = world.rank();
        let own = extents_of(&blocks.block(rank));
        let mut sends = Vec::new();
        let mut receives = Vec::new();
        for number in 0..3_usize.pow(R as u32) {
            let steps: [isize; R] = from_fn(|axis| (number / 3_usize.pow(axis as u32) % 3) as isize - 1);
            if !(1..=axes).contains(&steps.iter().filter(|&&step| step != 0).count()) {
                continue;
            }
            let region = |starts: fn(usize, usize) -> [usize; 2]| -> Region<R> {
                from_fn(|axis| match (steps[axis], starts(own[axis], widths[axis]), widths[axis]) {
                    (0, _, width) => width..width + own[axis],
                    (step, starts, width) => {
                        starts[usize::from(step > 0)]..starts[usize::from(step > 0)] + width
                    }
                })
            };
            sends.extend(blocks.neighbour(rank, steps).map(|peer| (peer, region(|own, width| [width, own]))));
            let behind = blocks.neighbour(rank, steps.map(|step| -step));
            receives.extend(behind.map(|peer| (peer, region(|own, width| [width + own, 0]))));
        }
        Ok(Self { world: world.clone(), tag, blocks, widths, sends, receives, element: PhantomData })
    }

    /// Returns the domain decomposition.
    pub fn blocks(&self) -> &Blocks<R> {
        &self.blocks
    }

    /// Returns the extents that this rank's views must have, with the ghost cells included.
    pub fn extents(&self) -> [usize; R] {
        let owned = self.owned();
        from_fn(|axis| owned[axis].end + self.widths[axis])
    }

    /// Returns this rank's own cells, as indices of the whole box.
    pub fn block(&self) -> [Range<usize>; R] {
        self.blocks.block(self.world.rank())
    }

    /// Returns this rank's own cells, as indices of its views.
    pub fn owned(&self) -> [Range<usize>; R] {
        let block = self.block();
        from_fn(|axis| self.widths[axis]..self.widths[axis] + block[axis].len())
    }

    /// Returns those of this rank's cells whose stencil reaches no ghost cell that an exchange fills.
    pub fn interior(&self) -> [Range<usize>; R] {
        let owned = self.owned();
        from_fn(|axis| {
            let side = |step| {
                self.blocks.neighbour(self.world.rank(), from_fn(|k| if k == axis { step } else { 0 }))
            };
            let [low, high] = [-1, 1].map(|step| side(step).map_or(0, |_| self.widths[axis]));
            let start = owned[axis].start + low;
            start..(owned[axis].end - high).max(start)
        })
    }

    /// Returns this rank's boundary cells, which are those outside the [`interior`](Self::interior), as boxes that do
    /// not overlap.
    pub fn rim(&self) -> Vec<[Range<usize>; R]> {
        let mut rest = self.owned();
        let interior = self.interior();
        let mut boxes = Vec::new();
        for axis in 0..R {
            for part in [rest[axis].start..interior[axis].start, interior[axis].end..rest[axis].end] {
                boxes.push(from_fn(|k| if k == axis { part.clone() } else { rest[k].clone() }));
            }
            rest[axis] = interior[axis].clone();
        }
        boxes.retain(|region: &Region<R>| region.iter().all(|range| !range.is_empty()));
        boxes
    }

    /// Fills the view's ghost cells from the neighbours' cells. All ranks must make their exchanges in the same order.
    pub fn exchange<M: MemorySpace>(&self, view: ViewMut<'_, T, R, M>) -> Result<()> {
        self.exchange_during(view, |_| Ok(()))
    }

    /// Overlaps communication with computation: it does an exchange, and calls `work` while the messages are in flight.
    ///
    /// `work` is given the view with its old ghost cells, so it can run a kernel over the [`interior`](Self::interior).
    /// Run that kernel over the boundary cells, from [`rim`](Self::rim), afterwards.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// # let world = &einkorn::distributed::Communicator::solo();
    /// # use einkorn::distributed::{Blocks, Halo};
    /// let halo = Halo::new(world, Blocks::new([3], world.size()).periodic([true]), [1])?;
    /// let mut u = View::from_slice(&space, "u", halo.extents(), &[0, 1, 2, 3, 0])?;
    /// let mut sums = View::<i32, 1, _>::zeros(&space, "sums", halo.extents())?;
    /// let mut add = |[cells]: [std::ops::Range<usize>; 1], u: &View<i32, 1, HostMemory>| {
    ///     space.parallel_for("add", cells, kernel!(|i| sums[i] = u[i - 1] + u[i + 1]))
    /// };
    /// halo.exchange_during(u.view_mut(), |u| add(halo.interior(), u))?;
    /// for cells in halo.rim() {
    ///     add(cells, &u)?;
    /// }
    /// assert_eq!(sums.to_vec()?, [0, 5, 4, 3, 0]);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn exchange_during<M: MemorySpace, U, E: From<Error>>(
        &self,
        mut view: ViewMut<'_, T, R, M>,
        work: impl FnOnce(&View<T, R, M>) -> Result<U, E>,
    ) -> Result<U, E> {
        self.require_extents(&view)?;
        let stages = |regions: &[(usize, Region<R>)]| -> Result<Vec<_>> {
            regions
                .iter()
                .map(|(_, region)| {
                    self.world.staging_buffer(&view, extents_of(region).iter().product(), PointToPoint)
                })
                .collect()
        };
        let mut outgoing = stages(&self.sends)?;
        let mut incoming = stages(&self.receives)?;
        for (stage, (_, region)) in outgoing.iter_mut().zip(&self.sends) {
            // SAFETY: the elements are only written.
            unsafe { stage.view(extents_of(region)) }.copy_from(&view.subview(region.clone())?)?;
        }
        let messages =
            |stages: &mut [PooledBuffer<'_>], regions: &[(usize, Region<R>)]| -> Result<Vec<Message>> {
                stages.iter_mut().zip(regions).map(|(stage, region)| Ok((region.0, stage.bytes()?))).collect()
            };
        let sends = messages(&mut outgoing, &self.sends)?;
        let receives = messages(&mut incoming, &self.receives)?;

        let mut work = Some(work);
        let mut worked = None;
        let meanwhile = &mut || worked = work.take().map(|work| work(&view));
        // SAFETY: the staging buffers are ours alone.
        unsafe { self.world.channel()?.exchange(self.tag, &sends, &receives, meanwhile) }?;
        for (stage, (_, region)) in incoming.iter_mut().zip(&self.receives) {
            // SAFETY: only elements of this type have the tag, and each message filled its staging buffer.
            let ghosts = unsafe { stage.view::<T, R>(extents_of(region)) };
            view.subview_mut(region.clone())?.copy_from(&ghosts)?;
        }
        worked.expect("an exchange calls its closure")
    }

    /// Assembles the ranks' own cells into a view of the whole box on the root. The other ranks get `None`. It is
    /// collective.
    pub fn gather<E: ExecutionSpace, M: MemorySpace>(
        &self,
        space: &E,
        view: &View<T, R, M>,
        root: usize,
    ) -> Result<Option<View<T, R, E::Memory>>> {
        let whole = || {
            (self.world.rank() == root)
                .then(|| View::zeros(space, view.label(), self.blocks.extents()))
                .transpose()
        };
        let ready = self.world.require_rank(root).and(self.require_extents(view)).and_then(|()| whole());
        let doing = || format!("gathers the blocks of `{}` to rank {root}", view.label());
        let whole = self.world.begin_collective(("blocks", self.blocks, root), &doing, ready)?;
        let own = view.subview(self.owned())?;
        let Some(mut whole) = whole else { return self.world.send(&own, root).map(|()| None) };
        let mut outcome = Ok(());
        for rank in 0..self.world.size() {
            let mut block = whole.subview_mut(self.blocks.block(rank))?;
            outcome = outcome.and(if rank == root {
                block.copy_from(&own)
            } else {
                self.world.receive(block, rank)
            });
        }
        outcome.map(|()| Some(whole))
    }

    fn require_extents<M: MemorySpace>(&self, view: &View<T, R, M>) -> Result<()> {
        let (found, wanted) = (view.extents(), self.extents());
        if found == wanted {
            return Ok(());
        }
        Err(mismatch(
            view.label(),
            format!("it has extents {found:?}, but this rank's block with its halo has {wanted:?}"),
        ))
    }
}
