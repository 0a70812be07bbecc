//! Pinned and unified views, which the host may touch once their device is done with them.

use einkorn_core::internal::{Placement, RawView};
use einkorn_core::{Element, ExecutionSpace, HostMemory, MemorySpace, PinnedMemory, Result};

use crate::storage::Contents;
use crate::{Shape, View, ViewMut, ViewRef};

impl<T: Element, const R: usize> View<T, R, PinnedMemory> {
    /// Allocates zeros in pinned (page-locked) host memory, for asynchronous copies to and from the device of `space`.
    ///
    /// A copy between this view and one on that device is only queued, if both are contiguous in the same order. The
    /// default layout is therefore the device's. On a host space this is ordinary memory.
    ///
    /// # Errors
    /// Fails as [`zeros`](Self::zeros) does, and also if the device has no
    /// [`pinned_memory`](einkorn_core::DeviceInfo::pinned_memory).
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// let mut staging = View::pinned(&space, "staging", [3])?;
    /// let mut x = View::zeros(&space, "x", [3])?;
    /// staging.on_host_mut()?[1] = 5;
    /// x.copy_from(&staging)?;
    /// staging.on_host_mut()?[1] = 6; // waits for the copy
    /// assert_eq!(x.to_vec()?, [0, 5, 0]);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn pinned(space: &impl ExecutionSpace, label: &str, shape: impl Into<Shape<R>>) -> Result<Self> {
        // SAFETY: `PinnedMemory` promises nothing, and zero is a valid element.
        unsafe {
            Self::allocate(&space.location().placed(Placement::Pinned), label, shape.into(), Contents::Zeros)
        }
    }
}

impl<T: Element, const R: usize, M: MemorySpace> View<T, R, M> {
    /// Allocates zeros in unified (managed) memory, which both the kernels of `space` and plain Rust can use.
    ///
    /// Plain Rust reaches the elements through [`on_host`](Self::on_host). The driver moves each page to whichever side
    /// touches it.
    ///
    /// # Errors
    /// Fails as [`zeros`](Self::zeros) does, and also if the device has no
    /// [`unified_memory`](einkorn_core::DeviceInfo::unified_memory).
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// let mut x = View::<i32, 1, _>::unified(&space, "x", [2])?;
    /// x.on_host_mut()?[0] = 5;
    /// space.parallel_for("add", 0..2, kernel!(|i| x[i] += 1))?;
    /// assert_eq!(x.on_host()?.as_slice()?, [6, 1]);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn unified(
        space: &impl ExecutionSpace<Memory = M>,
        label: &str,
        shape: impl Into<Shape<R>>,
    ) -> Result<Self> {
        // SAFETY: the space's kernels reach its unified memory, and zero is a valid element.
        unsafe {
            Self::allocate(&space.location().placed(Placement::Unified), label, shape.into(), Contents::Zeros)
        }
    }

    /// Borrows a pinned, unified or host view for plain Rust or a host space, without a copy.
    ///
    /// It first waits for the work that writes the view. [`unified`](Self::unified) has an example.
    ///
    /// # Errors
    /// Returns an error if that work faulted, or the view is in a device's own memory.
    pub fn on_host(&self) -> Result<ViewRef<'_, T, R, HostMemory>> {
        // SAFETY: no write is pending, and the borrow of `self` keeps new ones from being queued.
        self.settled(false).map(|raw| unsafe { ViewRef::from_raw(raw) })
    }

    fn settled(&self, writes: bool) -> Result<RawView<T, R>> {
        let Some(buffer) = self.buffer() else { return Ok(self.raw) };
        // SAFETY: the label and the buffer live as long as `self`.
        let view = unsafe { self.raw.argument() };
        let origin = buffer.host_address(view.offset).ok_or_else(|| view.unreachable("the host"))?;
        buffer.settle(writes)?;
        Ok(RawView { origin: origin.cast(), buffer: None, ..self.raw })
    }
}

writing_methods! {
    impl<M> {
        /// Borrows the view as [`View::on_host`] does, but for writing. It also waits for the work that reads the view.
        pub fn on_host_mut(&mut self) -> Result<ViewMut<'_, T, R, HostMemory>> {
            // SAFETY: no work is pending, and the borrow of `self` keeps more from being queued.
            self.settled(true).map(|raw| unsafe { ViewMut::from_raw(raw) })
        }
    }
}
