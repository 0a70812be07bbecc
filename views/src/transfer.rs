//! Moving elements into, out of and between views, in any memory space.

use std::mem::MaybeUninit;
use std::ptr;
use std::sync::Arc;

use einkorn_core::internal::{Queue, RawView, mismatch};
use einkorn_core::{Destination, Element, ExecutionSpace, Layout, MemorySpace, Result};

use crate::copy::{Elements, Place};
use crate::{Shape, View, ViewIndex, ViewMut, geometry, storage};

/// A read from a device waits for the kernels before it, and returns their fault if there was one.
impl<T: Element, const R: usize, M: MemorySpace> View<T, R, M> {
    /// Copies the elements to a `Vec` on the host. This is how results are downloaded from a GPU.
    ///
    /// The elements come in row-major order, whatever the view's layout.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// let a = View::from_fn(&space, "a", Shape::left([2, 2]), |[i, j]| 10 * i + j)?;
    /// assert_eq!(a.to_vec()?, [0, 1, 10, 11]);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let len = self.len();
        let mut elements = Vec::<T>::new();
        elements
            .try_reserve_exact(len)
            .map_err(|_| storage::out_of_host_memory(self.label(), len, size_of::<T>()))?;
        let (_, strides) = Shape::from(self.extents()).resolve::<T>(Layout::Right);
        // SAFETY: the vector has room for every element, and the copy writes them all.
        unsafe {
            self.elements().copy(Place::host(elements.as_mut_ptr().cast(), &strides), self.place())?;
            elements.set_len(len);
        }
        Ok(elements)
    }

    /// Makes a deep copy of the view in the memory space of `space`, with the default layout there.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// let x = View::from_slice(&space, "x", [2], &[1, 2])?;
    /// let mut copy = x.to_space(&Rayon::new())?;
    /// copy.write(0, 9)?;
    /// assert_eq!(copy.to_vec()?, [9, 2]);
    /// assert_eq!(x.to_vec()?, [1, 2]);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn to_space<E: ExecutionSpace>(&self, space: &E) -> Result<View<T, R, E::Memory>> {
        // SAFETY: the space's location is in its memory.
        unsafe { self.duplicate(&space.location(), self.extents().into()) }
    }

    /// Copies one element to the host, from any memory space.
    ///
    /// To read many elements, one call of [`to_vec`](Self::to_vec) or [`mirror`](Self::mirror) is far faster.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// let a = View::from_slice(&space, "a", [2, 2], &[1, 2, 3, 4])?;
    /// assert_eq!(a.read([1, 0])?, 3);
    /// assert!(a.read([2, 0]).is_err());
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn read(&self, index: impl ViewIndex<R>) -> Result<T> {
        let (one, place) = self.element(index.into_array())?;
        let mut value = MaybeUninit::<T>::uninit();
        // SAFETY: the source is one element of this view, and the copy initialises `value`.
        unsafe {
            one.copy(Place::host(value.as_mut_ptr().cast(), &[]), place)?;
            Ok(value.assume_init())
        }
    }

    fn elements(&self) -> Elements<'_> {
        Elements { label: self.label(), extents: &self.raw.extents, size: size_of::<T>(), queue: None }
    }

    fn place(&self) -> Place<'_> {
        Place::new(self.buffer(), self.raw.origin.cast(), &self.raw.strides)
    }

    /// One element, as a view of rank 0.
    fn element(&self, index: [usize; R]) -> Result<(Elements<'_>, Place<'_>)> {
        let offset = geometry::offset(index, &self.raw.extents, &self.raw.strides).ok_or_else(|| {
            let reason = format!("index {index:?} is out of bounds for extents {:?}", self.raw.extents);
            mismatch(self.label(), reason)
        })?;
        let origin = self.raw.origin.wrapping_add(offset).cast();
        Ok((Elements { extents: &[], ..self.elements() }, Place::new(self.buffer(), origin, &[])))
    }
}

impl<T: Element, M: MemorySpace> View<T, 0, M> {
    /// Copies the only element to the host.
    pub fn to_scalar(&self) -> Result<T> {
        self.read([])
    }
}

// SAFETY: `&mut self` is the only borrow of the element.
unsafe impl<T: Element, M: MemorySpace> Destination<T, M> for View<T, 0, M> {
    #[inline]
    fn raw(&mut self) -> RawView<T, 0> {
        self.raw
    }
}

// SAFETY: as for a `View`.
unsafe impl<T: Element, M: MemorySpace> Destination<T, M> for ViewMut<'_, T, 0, M> {
    #[inline]
    fn raw(&mut self) -> RawView<T, 0> {
        self.raw
    }
}

/// Refuses a copy between views of different extents.
pub(crate) fn require_equal_extents(target: (&str, &[usize]), source: (&str, &[usize])) -> Result<()> {
    if target.1 == source.1 {
        return Ok(());
    }
    let reason = format!(
        "it has extents {:?}, so it cannot take a copy of `{}` with extents {:?}",
        target.1, source.0, source.1
    );
    Err(mismatch(target.0, reason))
}

writing_methods! {
    impl<M> {
        /// Copies each element of `source` to the same index of this view, like `Kokkos::deep_copy`.
        ///
        /// The two views may be in any memory spaces and have any layouts. Gaps between the elements are left alone.
        /// The borrow checker rules out a copy between overlapping views, so this does not compile:
        ///
        /// ```compile_fail,E0502
        /// # let space = einkorn::Serial::new();
        /// let mut a = einkorn::View::<f64, 2, _>::zeros(&space, "a", [4, 4]).unwrap();
        /// a.copy_from(&a.transposed()).unwrap();
        /// ```
        ///
        /// # Errors
        /// Returns an error if the extents differ, or the source is on a device that has a pending fault.
        ///
        /// # Examples
        /// ```
        /// # use einkorn::prelude::*;
        /// # let space = Serial::new();
        /// let a = View::from_slice(&space, "a", [2, 2], &[1, 2, 3, 4])?;
        /// let mut b = View::zeros(&space, "b", [2, 2])?;
        /// b.copy_from(&a.transposed())?;
        /// assert_eq!(b.to_vec()?, [1, 3, 2, 4]);
        /// # einkorn::Result::<()>::Ok(())
        /// ```
        pub fn copy_from<N: MemorySpace>(&mut self, source: &impl AsRef<View<T, R, N>>) -> Result<()> {
            self.copy_by(None, source.as_ref())
        }

        /// Copies as [`copy_from`](Self::copy_from) does, but on the queue (or stream) of `space`.
        ///
        /// `copy_from` uses the queues that made the views. This copy waits only for work that uses the two views, so
        /// it can overlap other work. A view on a device that `space` cannot reach is still served by its own queue.
        ///
        /// # Examples
        /// ```
        /// # use einkorn::prelude::*;
        /// # let space = Serial::new();
        /// let transfers = space.new_queue()?;
        /// let x = View::from_slice(&space, "x", [2], &[1, 2])?;
        /// let mut y = View::zeros(&space, "y", [2])?;
        /// y.copy_on(&transfers, &x)?;
        /// assert_eq!(y.to_vec()?, [1, 2]);
        /// # einkorn::Result::<()>::Ok(())
        /// ```
        pub fn copy_on<N: MemorySpace>(&mut self, space: &impl ExecutionSpace, source: &impl AsRef<View<T, R, N>>) -> Result<()> {
            self.copy_by(space.location().queue(), source.as_ref())
        }

        fn copy_by<N: MemorySpace>(&mut self, queue: Option<&Arc<dyn Queue>>, source: &View<T, R, N>) -> Result<()> {
            require_equal_extents((self.label(), &self.raw.extents), (source.label(), &source.raw.extents))?;
            // SAFETY: the extents are equal, and the borrows make the target exclusive and disjoint.
            unsafe { Elements { queue, ..self.elements() }.copy(self.place(), source.place()) }
        }

        /// Sets every element to `value`. Gaps between the elements are left alone.
        ///
        /// # Examples
        /// ```
        /// # use einkorn::prelude::*;
        /// # let space = Serial::new();
        /// let mut x = View::zeros(&space, "x", [3])?;
        /// x.fill(1.5)?;
        /// assert_eq!(x.to_vec()?, [1.5, 1.5, 1.5]);
        /// # einkorn::Result::<()>::Ok(())
        /// ```
        pub fn fill(&mut self, value: T) -> Result<()> {
            // A graph compares a launch's bytes with those of the last run, so padding is zeros.
            let mut bytes = MaybeUninit::<T>::zeroed();
            // SAFETY: both are locals of the element's type, and the target is borrowed exclusively.
            unsafe {
                T::ty().copy_fields(bytes.as_mut_ptr().cast(), ptr::from_ref(&value).cast());
                self.elements().fill(self.place(), bytes.as_ptr().cast())
            }
        }

        /// Sets one element from the host, in any memory space.
        ///
        /// # Examples
        /// ```
        /// # use einkorn::prelude::*;
        /// # let space = Serial::new();
        /// let mut x = View::zeros(&space, "x", [3])?;
        /// x.write(1, 5)?;
        /// assert_eq!(x.to_vec()?, [0, 5, 0]);
        /// # einkorn::Result::<()>::Ok(())
        /// ```
        pub fn write(&mut self, index: impl ViewIndex<R>, mut value: T) -> Result<()> {
            let (one, place) = self.element(index.into_array())?;
            // SAFETY: the target is one element of a view that is borrowed exclusively.
            unsafe { one.copy(place, Place::host(ptr::from_mut(&mut value).cast(), &[])) }
        }
    }
}
