//! Lists that any index can add to.

use einkorn_core::internal::mismatch;
use einkorn_core::{Capture, Element, ExecutionSpace, MemorySpace, Result, device};

use super::Disjoint;
use crate::{Atomic, View, ViewMut, ViewRef};

/// A list that all indices of a kernel can push to at once, such as a work queue or the frontier of a graph search.
///
/// Make it with [`View::appender`], and give the kernel its [`tail`](Self::tail). The items fill the view from the
/// front, in an order that may differ from run to run.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Rayon::new();
/// let mut room = View::<usize, 1, _>::zeros(&space, "multiples", [10])?;
/// let mut multiples = room.appender(&space)?;
/// let tail = multiples.tail();
/// space.parallel_for("sieve", 1..30, kernel!(|n| if n % 7 == 0 { tail.push(n); }))?;
/// let mut found = multiples.filled()?.to_vec()?;
/// found.sort();
/// assert_eq!(found, [7, 14, 21, 28]);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[derive(Debug)]
pub struct Appender<'a, T: Element, M: MemorySpace> {
    items: ViewMut<'a, T, 1, M>,
    /// It has 64 bits, so that it cannot wrap round and give out a slot again.
    pushes: View<usize, 1, M>,
}

/// The handle through which a kernel pushes to an [`Appender`], which has an example.
///
/// It is `Copy`, and its borrow ends at its last use.
#[derive(Clone, Copy, Debug, Capture)]
#[einkorn(crate = einkorn_core)]
pub struct Tail<'a, T: Element, M: MemorySpace> {
    items: Disjoint<'a, T, 1, M>,
    pushes: Atomic<'a, usize, 1, M>,
}

impl<T: Element, M: MemorySpace> View<T, 1, M> {
    /// Makes an empty list that stores its items in this view. [`Appender`] has an example.
    ///
    /// A device needs 64-bit atomics for it.
    pub fn appender(&mut self, space: &impl ExecutionSpace<Memory = M>) -> Result<Appender<'_, T, M>> {
        Appender::new(space, self.view_mut())
    }
}

impl<'a, T: Element, M: MemorySpace> Appender<'a, T, M> {
    /// Makes an empty list that stores its items in a borrowed view, as [`View::appender`] does in an owned one.
    pub fn new(space: &impl ExecutionSpace<Memory = M>, items: ViewMut<'a, T, 1, M>) -> Result<Self> {
        Ok(Self { pushes: View::zeros(space, items.label(), [1])?, items })
    }

    /// Returns the handle that kernels push to. They add to the items that are already there.
    pub fn tail(&mut self) -> Tail<'_, T, M> {
        // SAFETY: the tail holds the exclusive borrow. It only writes, and only to a slot that the counter
        // gives out once.
        Tail { items: unsafe { Disjoint::from_raw(self.items.raw) }, pushes: self.pushes.atomic() }
    }

    /// Waits for the device and returns the number of pushes. After an overflow, that is the capacity they needed.
    pub fn count(&self) -> Result<usize> {
        self.pushes.read(0)
    }

    /// Waits for the device and borrows the items that were pushed.
    ///
    /// # Errors
    /// Returns an error if they did not all fit.
    pub fn filled(&self) -> Result<ViewRef<'_, T, 1, M>> {
        let count = self.count()?;
        let room = self.items.len();
        if count > room {
            let reason =
                format!("{count} items were pushed, but it has room for {room}: enlarge it and run again");
            return Err(mismatch(self.items.label(), reason));
        }
        self.items.subview(..count)
    }

    /// Empties the list.
    pub fn clear(&mut self) -> Result<()> {
        self.pushes.fill(0)
    }
}

#[device(crate = einkorn_core)]
impl<T: Element, M: MemorySpace> Tail<'_, T, M> {
    /// Adds an item and returns its index. If the list is full, it only counts the item and returns `None`.
    pub fn push(&self, item: T) -> Option<usize> {
        let slot = self.pushes.fetch_add(0, 1);
        if slot >= self.items.len() {
            return None;
        }
        self.items.write(slot, item);
        Some(slot)
    }
}
