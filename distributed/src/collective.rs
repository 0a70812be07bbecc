//! Broadcasts and gathers.

use einkorn_core::internal::mismatch;
use einkorn_core::{Element, ExecutionSpace, MemorySpace, Result};
use einkorn_views::{Shape, View, ViewMut, ViewRef};

use crate::Communicator;
use crate::identify::described;
use crate::message::Operation;
use crate::transport::{Bytes, COLLECTIVE_TAG};

/// The result of a gather, which holds the ranks' views one after another along the first axis.
#[derive(Debug)]
#[non_exhaustive]
pub struct Gathered<T: Element, const R: usize, M: MemorySpace> {
    /// All the elements, in row-major order.
    pub view: View<T, R, M>,
    /// Each rank's first extent.
    pub counts: Vec<usize>,
}

impl Communicator {
    /// Copies the root's view to that of every other rank, like `MPI_Bcast`. It is collective.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// # let world = &einkorn::distributed::Communicator::solo();
    /// let mut x = View::zeros(&space, "x", [2])?;
    /// if world.is_root() {
    ///     x.fill(7)?;
    /// }
    /// world.broadcast(x.view_mut(), 0)?;
    /// assert_eq!(x.to_vec()?, [7, 7]);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn broadcast<T: Element, const R: usize, M: MemorySpace>(
        &self,
        view: ViewMut<'_, T, R, M>,
        root: usize,
    ) -> Result<()> {
        let extents = view.extents();
        let words = described::<T>(view.label(), &view.extents());
        let key = ("broadcast", typeid::of::<T>(), extents, root);
        let doing = || format!("broadcasts {words} from rank {root}");
        if self.rank() == root {
            let outgoing = self.begin_collective(key, &doing, self.outgoing(&view, Operation::Collective))?;
            // SAFETY: all ranks have agreed on the length.
            return unsafe { self.channel()?.broadcast(outgoing.bytes, root) };
        }
        let incoming = self.begin_collective(
            key,
            &doing,
            self.require_rank(root).and_then(|()| self.incoming(view, Operation::Collective)),
        )?;
        // SAFETY: all ranks have agreed on the element and the extents.
        unsafe {
            self.channel()?.broadcast(incoming.bytes, root)?;
            incoming.deliver()
        }
    }

    /// Concatenates the ranks' views along the first axis on the root, like `MPI_Gatherv`. It is collective.
    ///
    /// The first extents may differ between ranks. The root gets a new view in `space`, and the other ranks get `None`.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// # let world = &einkorn::distributed::Communicator::solo();
    /// let own = world.share(4);
    /// let x = View::from_fn(&space, "x", [own.len()], |[i]| own.start + i)?;
    /// if let Some(all) = world.gather(&space, &x, 0)? {
    ///     assert_eq!(all.view.to_vec()?, [0, 1, 2, 3]);
    /// }
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn gather<E: ExecutionSpace, T: Element, const R: usize, M: MemorySpace>(
        &self,
        space: &E,
        view: &View<T, R, M>,
        root: usize,
    ) -> Result<Option<Gathered<T, R, E::Memory>>> {
        let counts = self.first_extents(view, Some(root))?;
        let mut all = (self.rank() == root).then(|| joined(space, view, &counts)).transpose();
        self.gather_into(
            view,
            all.as_mut().map(|all| all.as_mut().map(View::view_mut)).map_err(|error| error.clone()),
            &counts,
            Some(root),
        )?;
        Ok(all?.map(|view| Gathered { view, counts }))
    }

    /// Does the same as [`gather`](Self::gather), but gives every rank the result, like `MPI_Allgatherv`.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// # let world = &einkorn::distributed::Communicator::solo();
    /// let own = world.share(4);
    /// let x = View::from_fn(&space, "x", [own.len()], |[i]| own.start + i)?;
    /// assert_eq!(world.all_gather(&space, &x)?.view.to_vec()?, [0, 1, 2, 3]);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn all_gather<E: ExecutionSpace, T: Element, const R: usize, M: MemorySpace>(
        &self,
        space: &E,
        view: &View<T, R, M>,
    ) -> Result<Gathered<T, R, E::Memory>> {
        let counts = self.first_extents(view, None)?;
        let mut all = joined(space, view, &counts);
        self.gather_into(
            view,
            all.as_mut().map(|all| Some(all.view_mut())).map_err(|error| error.clone()),
            &counts,
            None,
        )?;
        Ok(Gathered { view: all?, counts })
    }

    /// Gathers each rank's items on the root. The other ranks get an empty vector. It is collective.
    pub fn gather_slices<T: Element>(&self, items: &[T], root: usize) -> Result<Vec<Vec<T>>> {
        self.slices(items, Some(root))
    }

    /// Gathers each rank's items on every rank. It is collective.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let world = &einkorn::distributed::Communicator::solo();
    /// let all = world.all_gather_slices(&[world.rank(), 7])?;
    /// assert_eq!(all[0], [0, 7]);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn all_gather_slices<T: Element>(&self, items: &[T]) -> Result<Vec<Vec<T>>> {
        self.slices(items, None)
    }

    fn slices<T: Element>(&self, items: &[T], root: Option<usize>) -> Result<Vec<Vec<T>>> {
        let own = ViewRef::new("items", [items.len()], items)?;
        let counts = self.first_extents(&own, root)?;
        let wanted = root.is_none_or(|root| root == self.rank());
        let mut all = zeros(if wanted { counts.iter().sum() } else { 0 });
        self.gather_into(
            &own,
            ViewMut::new("items", [all.len()], &mut all).map(|all| wanted.then_some(all)),
            &counts,
            root,
        )?;
        Ok(if wanted { split(&all, &counts) } else { Vec::new() })
    }

    /// Begins a gather.
    pub(crate) fn first_extents<T: Element, const R: usize, M: MemorySpace>(
        &self,
        view: &View<T, R, M>,
        root: Option<usize>,
    ) -> Result<Vec<usize>> {
        const { assert!(R > 0, "a gather joins views along their first axis, so they need one") };
        let extents = view.extents();
        let whom = || root.map_or("all".to_owned(), |root| format!("rank {root}"));
        let doing = || format!("gathers {} to {}", described::<T>(view.label(), &extents), whom());
        self.begin_collective(
            ("gather", typeid::of::<T>(), &extents[1..], root),
            &doing,
            self.require_rank(root.unwrap_or(0)),
        )?;
        // SAFETY: every rank is here.
        unsafe { self.channel()?.all_values(extents[0]) }
    }

    /// `counts` has each rank's first extent. The target is given on the root, or without one on every rank.
    pub(crate) fn gather_into<T: Element, const R: usize, M: MemorySpace, N: MemorySpace>(
        &self,
        view: &View<T, R, M>,
        target: Result<Option<ViewMut<'_, T, R, N>>>,
        counts: &[usize],
        root: Option<usize>,
    ) -> Result<()> {
        let row = view.extents()[1..].iter().product::<usize>() * size_of::<T>();
        let operation = if root.is_some() { Operation::PointToPoint } else { Operation::Collective };
        let ready = target.and_then(|target| {
            Ok((
                self.outgoing(view, operation)?,
                target.map(|target| self.incoming(target, operation)).transpose()?,
            ))
        });
        let key = ("gather into", typeid::of::<T>(), row, counts, root);
        let (outgoing, incoming) =
            self.begin_collective(key, &|| format!("gathers `{}`", view.label()), ready)?;
        let (channel, lens): (_, Vec<_>) =
            (self.channel()?, counts.iter().map(|count| count * row).collect());
        let own = outgoing.bytes;
        let all = incoming.as_ref().map_or(Bytes::of::<u8>(&[]), |incoming| incoming.bytes);
        assert!(
            own.len == lens[self.rank()]
                && (root.is_some_and(|root| root != self.rank()) || all.len == lens.iter().sum())
        );
        let receives = if incoming.is_some() { all.divide(lens.iter().copied()) } else { Vec::new() };
        // SAFETY: the ranks have agreed on the element and the lengths, which the assertion has checked here.
        unsafe {
            match root {
                Some(root) => channel.exchange(
                    COLLECTIVE_TAG,
                    &[(root, own)][..usize::from(own.len > 0)],
                    &receives,
                    &mut || (),
                )?,
                None => channel.all_gather(own, all, &lens)?,
            }
            incoming.map_or(Ok(()), |incoming| incoming.deliver())
        }
    }
}

fn joined<E: ExecutionSpace, T: Element, const R: usize, M: MemorySpace>(
    space: &E,
    own: &View<T, R, M>,
    counts: &[usize],
) -> Result<View<T, R, E::Memory>> {
    let mut extents = own.extents();
    let total = counts.iter().try_fold(0_usize, |total, &count| total.checked_add(count));
    extents[0] = total
        .ok_or_else(|| mismatch(own.label(), "the ranks' first extents add up to 2^64 or more".to_owned()))?;
    View::zeros(space, own.label(), Shape::right(extents))
}

pub(crate) fn zeros<T: Element>(len: usize) -> Vec<T> {
    // SAFETY: zero is a valid element.
    vec![unsafe { std::mem::zeroed() }; len]
}

pub(crate) fn split<T: Copy>(mut all: &[T], counts: &[usize]) -> Vec<Vec<T>> {
    counts.iter().map(|&count| all.split_off(..count).unwrap_or_default().to_vec()).collect()
}
