//! Moving a view's memory space between its type and a check at run time.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ptr;

use einkorn_core::{AnyMemory, Element, HostMemory, MemorySpace, Result};

use crate::{View, ViewMut, ViewRef};

impl<T: Element, const R: usize, M: MemorySpace> View<T, R, M> {
    /// Turns this into a view for an `AnySpace`, without a copy.
    ///
    /// The memory space is then no longer part of the type, so each launch checks that it can reach the memory.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// let x = View::from_slice(&Serial::new(), "x", [3], &[1, 2, 3])?.into_any();
    /// let space = AnySpace::from(Serial::new());
    /// assert_eq!(space.parallel_reduce("sum", 0..3, Sum, kernel!(|i| x[i]))?, 6);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn into_any(self) -> View<T, R, AnyMemory> {
        View { raw: ManuallyDrop::new(self).raw, memory: PhantomData }
    }

    /// Borrows the view for an `AnySpace`.
    pub fn as_any(&self) -> &View<T, R, AnyMemory> {
        // SAFETY: the types differ only in their tag, and `AnyMemory` promises nothing.
        unsafe { &*ptr::from_ref(self).cast() }
    }

    /// Borrows the view as one that plain Rust can index, without a copy.
    ///
    /// # Errors
    /// Returns an error if the view is on a device. [`mirror_view`](Self::mirror_view) works there too.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// let space = einkorn::open("serial")?;
    /// let x = View::from_slice(&space, "x", [3], &[1, 2, 3])?;
    /// assert_eq!(x.as_host()?[2], 3);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn as_host(&self) -> Result<&View<T, R, HostMemory>> {
        if self.buffer().is_some() {
            // SAFETY: the label and the buffer live as long as `self`.
            return Err(unsafe { self.raw.argument() }.unreachable("the host"));
        }
        // SAFETY: the types differ only in their tag, and the memory is the host's.
        Ok(unsafe { &*ptr::from_ref(self).cast() })
    }
}

impl<'a, T: Element, const R: usize, M: MemorySpace> ViewRef<'a, T, R, M> {
    /// Turns this into a borrowed view for an `AnySpace`, as [`View::into_any`] does.
    pub fn into_any(self) -> ViewRef<'a, T, R, AnyMemory> {
        // SAFETY: the borrow is the same, and `AnyMemory` promises nothing.
        unsafe { ViewRef::from_raw(self.raw) }
    }
}

impl<'a, T: Element, const R: usize, M: MemorySpace> ViewMut<'a, T, R, M> {
    /// Turns this into a borrowed view for an `AnySpace`, as [`View::into_any`] does.
    pub fn into_any(self) -> ViewMut<'a, T, R, AnyMemory> {
        // SAFETY: `self` gives up its borrow, and `AnyMemory` promises nothing.
        unsafe { ViewMut::from_raw(self.raw) }
    }
}

// These give a `ViewMut`, since through `&mut View` a view from another space could be swapped in.
writing_methods! {
    impl<M> {
        /// Borrows the view for an `AnySpace` to write.
        pub fn as_any_mut(&mut self) -> ViewMut<'_, T, R, AnyMemory> {
            self.view_mut().into_any()
        }

        /// Borrows the view as one that plain Rust can write, without a copy.
        ///
        /// # Errors
        /// Returns an error if it is on a device.
        pub fn as_host_mut(&mut self) -> Result<ViewMut<'_, T, R, HostMemory>> {
            let raw = self.as_host()?.raw;
            // SAFETY: the memory is the host's, and the result holds the exclusive borrow of `self`.
            Ok(unsafe { ViewMut::from_raw(raw) })
        }
    }
}
