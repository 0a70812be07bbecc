//! Making owning views, and giving them new extents.

use std::alloc;
use std::marker::PhantomData;

use einkorn_core::internal::{Location, RawView};
use einkorn_core::{Element, ExecutionSpace, HostMemory, Layout, MemorySpace, Result};

use crate::owner::{Owner, Pointers, Request};
use crate::shape::{self, Arrangement};
use crate::storage::Contents;
use crate::{Shape, View, ViewRef, geometry};

/// Each constructor allocates in the memory space of the execution space that it is given. It returns
/// [`Error::Allocation`](einkorn_core::Error::Allocation) if the view does not fit there, and
/// [`Error::Shape`](einkorn_core::Error::Shape) if explicit strides overlap.
impl<T: Element, const R: usize, M: MemorySpace> View<T, R, M> {
    /// Allocates a view whose elements are all zero.
    ///
    /// `shape` is an array of extents, or a [`Shape`] that also chooses the layout. On the host, a page of memory costs
    /// nothing until it is first touched.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// let a = View::<f64, 2, _>::zeros(&space, "a", [2, 3])?;
    /// assert_eq!(a.extents(), [2, 3]);
    /// assert_eq!(a.to_vec()?, [0.0; 6]);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn zeros(
        space: &impl ExecutionSpace<Memory = M>,
        label: &str,
        shape: impl Into<Shape<R>>,
    ) -> Result<Self> {
        // SAFETY: the space's location is in its memory, and zero is a valid element.
        unsafe { Self::allocate(&space.location(), label, shape.into(), Contents::Zeros) }
    }

    /// Allocates a view without initialising its elements, like `WithoutInitializing` in Kokkos.
    ///
    /// # Safety
    /// Write each element before anything reads it or refers to it. A fill, a copy into the view,
    /// [`write`](Self::write) and a kernel's plain assignment only write.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// // SAFETY: the fill writes every element before any is read.
    /// let mut x = unsafe { View::<i32, 1, _>::uninit(&space, "x", [3])? };
    /// x.fill(7)?;
    /// assert_eq!(x.to_vec()?, [7, 7, 7]);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub unsafe fn uninit(
        space: &impl ExecutionSpace<Memory = M>,
        label: &str,
        shape: impl Into<Shape<R>>,
    ) -> Result<Self> {
        // SAFETY: the space's location is in its memory, and the caller writes before reading.
        unsafe { Self::allocate(&space.location(), label, shape.into(), Contents::Uninitialised) }
    }

    /// Allocates a view whose elements are all `value`.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// let x = View::from_elem(&space, "x", [3], 0.5)?;
    /// assert_eq!(x.to_vec()?, [0.5, 0.5, 0.5]);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn from_elem(
        space: &impl ExecutionSpace<Memory = M>,
        label: &str,
        shape: impl Into<Shape<R>>,
        value: T,
    ) -> Result<Self> {
        // SAFETY: the view is returned only if the fill succeeds.
        let mut view = unsafe { Self::uninit(space, label, shape)? };
        view.fill(value)?;
        Ok(view)
    }

    /// Allocates a view and copies `data` into it. This is how data is uploaded to a GPU.
    ///
    /// `data` is in row-major order, whatever the view's layout.
    ///
    /// # Errors
    /// Also returns an error unless `data` has exactly one element for each index.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// let a = View::from_slice(&space, "a", [2, 3], &[1, 2, 3, 4, 5, 6])?;
    /// assert_eq!(a.read([1, 0])?, 4);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn from_slice(
        space: &impl ExecutionSpace<Memory = M>,
        label: &str,
        shape: impl Into<Shape<R>>,
        data: &[T],
    ) -> Result<Self> {
        let shape = shape.into();
        shape::require_len(label, &shape.extents, data.len())?;
        let source = ViewRef::new(label, shape.extents, data)?;
        // SAFETY: the space's location is in its memory.
        unsafe { source.duplicate(&space.location(), shape) }
    }

    /// Allocates a view and computes each element from its index.
    ///
    /// `element` is an ordinary closure. It is called on the host, in row-major order.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::{Serial, View};
    /// # let space = Serial::new();
    /// let identity = View::from_fn(&space, "identity", [2, 2], |[i, j]| f64::from(i == j))?;
    /// assert_eq!(identity.to_vec()?, [1.0, 0.0, 0.0, 1.0]);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn from_fn(
        space: &impl ExecutionSpace<Memory = M>,
        label: &str,
        shape: impl Into<Shape<R>>,
        mut element: impl FnMut([usize; R]) -> T,
    ) -> Result<Self> {
        // SAFETY: the view is returned only once every element is written.
        let mut view = unsafe { Self::uninit(space, label, shape)? };
        let staging = match view.buffer() {
            None => None,
            Some(_) => {
                let shape = Shape::ordered_like(view.extents(), &view.strides());
                // SAFETY: it is on the host, and the loop below writes every element.
                Some(unsafe {
                    View::<T, R, HostMemory>::allocate(
                        &Location::Host,
                        label,
                        shape,
                        Contents::Uninitialised,
                    )?
                })
            }
        };
        let RawView { origin, extents, strides, .. } =
            staging.as_ref().map_or(view.raw, |staging| staging.raw);
        for index in geometry::indices(extents) {
            let offset = (0..R).map(|axis| index[axis] * strides[axis]).sum();
            // SAFETY: the index is in bounds of a host view that nothing else can reach yet.
            unsafe { origin.add(offset).write(element(index)) };
        }
        if let Some(staging) = staging {
            view.copy_from(&staging)?;
        }
        Ok(view)
    }

    /// Changes the extents and keeps the contents, like `Kokkos::resize`.
    ///
    /// An element keeps its value if its index is within both the old and the new extents. The other elements are zero.
    ///
    /// The label, the memory space and the layout stay the same. Explicit strides keep their order but lose their gaps.
    /// If the extents do not change, nothing is allocated. After an error the view is as it was.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// let mut a = View::from_slice(&space, "a", [2, 2], &[1, 2, 3, 4])?;
    /// a.resize([2, 3])?;
    /// assert_eq!(a.to_vec()?, [1, 2, 0, 3, 4, 0]);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn resize(&mut self, extents: [usize; R]) -> Result<()> {
        if extents != self.extents() {
            let mut resized = self.zeros_like(extents)?;
            let common: [_; R] = std::array::from_fn(|axis| 0..extents[axis].min(self.extent(axis)));
            resized.subview_mut(common.clone())?.copy_from(&self.subview(common)?)?;
            *self = resized;
        }
        Ok(())
    }

    /// Changes the extents and sets every element to zero, like `Kokkos::realloc`.
    ///
    /// In all other ways it behaves as [`resize`](Self::resize) does.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// let mut x = View::from_slice(&space, "x", [2], &[1, 2])?;
    /// x.realloc([3])?;
    /// assert_eq!(x.to_vec()?, [0, 0, 0]);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn realloc(&mut self, extents: [usize; R]) -> Result<()> {
        if extents == self.extents() {
            // SAFETY: all-zero bytes are a valid `Element`.
            return self.fill(unsafe { std::mem::zeroed() });
        }
        *self = self.zeros_like(extents)?;
        Ok(())
    }

    /// Takes `&mut self`, which only an owning view can give.
    fn zeros_like(&mut self, extents: [usize; R]) -> Result<Self> {
        // SAFETY: the view has an owner.
        let shape = match unsafe { Owner::layout(self.raw.label) } {
            Layout::Strided => Shape::ordered_like(extents, &self.raw.strides),
            layout => Shape { extents, arrangement: Arrangement::Packed(layout) },
        };
        // SAFETY: the location is this view's, and zero is a valid element.
        unsafe { Self::allocate(&self.location(), self.label(), shape, Contents::Zeros) }
    }

    /// A new view with the same label and elements.
    ///
    /// # Safety
    /// `location` is in `N`.
    pub(crate) unsafe fn duplicate<N: MemorySpace>(
        &self,
        location: &Location,
        shape: Shape<R>,
    ) -> Result<View<T, R, N>> {
        // SAFETY: the caller vouches for the location, and the view is returned only if the copy succeeds.
        let mut copy = unsafe { View::allocate(location, self.label(), shape, Contents::Uninitialised)? };
        copy.copy_from(self)?;
        Ok(copy)
    }

    /// # Safety
    /// `location` is in `M`. Uninitialised elements are written before they are read.
    pub(crate) unsafe fn allocate(
        location: &Location,
        label: &str,
        shape: Shape<R>,
        contents: Contents,
    ) -> Result<Self> {
        let extents = shape.extents;
        let (layout, strides) = shape.resolve::<T>(location.default_layout());
        let element = alloc::Layout::new::<T>();
        let request = Request { label, extents: &extents, strides: &strides, layout, element, contents };
        let Pointers { origin, label, buffer } = Owner::allocate(location, &request)?;
        Ok(Self {
            raw: RawView { origin: origin.cast(), extents, strides, label, buffer },
            memory: PhantomData,
        })
    }
}

impl<T: Element, M: MemorySpace> View<T, 0, M> {
    /// Allocates a view of rank 0, which holds the single element `value`.
    ///
    /// Such a view can receive the result of an asynchronous reduction.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// let total = View::from_scalar(&space, "total", 42)?;
    /// assert_eq!(total.to_scalar()?, 42);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn from_scalar(space: &impl ExecutionSpace<Memory = M>, label: &str, value: T) -> Result<Self> {
        Self::from_elem(space, label, [], value)
    }
}
