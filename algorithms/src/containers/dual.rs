//! One array on the host and on a device.

use std::sync::{Mutex, OnceLock, PoisonError};

use einkorn_core::{Element, HostMemory, MemorySpace, Result};
use einkorn_views::{View, ViewMut};

/// An array with one copy on the host and one on a device, like `Kokkos::DualView`.
///
/// The elements are copied only when the other side has changed them. Borrowing one side mutably marks the other as
/// stale, and borrowing a stale side brings it up to date. So there is no `modify` or `sync` to call, and the two sides
/// can never both be changed. On a host space there is only one array, and nothing is copied.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let mut x = einkorn::containers::DualView::new(View::<i32, 1, _>::zeros(&space, "x", [3])?);
/// x.host_mut()?[1] = 5;
/// let mut there = x.device_mut()?; // With a GPU, this uploads.
/// space.parallel_for("add", 0..3, kernel!(|i| there[i] += 1))?;
/// assert_eq!(x.host()?.as_slice()?, [1, 6, 1]); // This downloads.
/// assert_eq!(x.host()?[0], 1); // This copies nothing.
/// # einkorn::Result::<()>::Ok(())
/// ```
#[derive(Debug)]
pub struct DualView<T: Element, const R: usize, M: MemorySpace> {
    extents: [usize; R],
    // At least one side is fresh. The host's stays empty if the other is in host memory.
    device: Side<T, R, M>,
    host: Side<T, R, HostMemory>,
}

/// A view that is in one of two places, so that a shared borrow can bring it up to date.
#[derive(Debug)]
struct Side<T: Element, const R: usize, M: MemorySpace> {
    fresh: OnceLock<View<T, R, M>>,
    stale: Mutex<Option<View<T, R, M>>>,
}

impl<T: Element, const R: usize, M: MemorySpace> Side<T, R, M> {
    fn new(view: Option<View<T, R, M>>) -> Self {
        Self { fresh: view.map_or_else(OnceLock::new, OnceLock::from), stale: Mutex::new(None) }
    }

    /// `update` leaves a view in the place of the stale one.
    fn get(&self, update: impl FnOnce(&mut Option<View<T, R, M>>) -> Result<()>) -> Result<&View<T, R, M>> {
        let mut stale = self.stale.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(view) = self.fresh.get() {
            return Ok(view);
        }
        update(&mut stale)?;
        Ok(self.fresh.get_or_init(|| stale.take().expect("an update leaves a view")))
    }

    fn current(&self) -> &View<T, R, M> {
        self.fresh.get().expect("one side is fresh")
    }

    fn current_mut(&mut self) -> &mut View<T, R, M> {
        self.fresh.get_mut().expect("one side is fresh")
    }

    fn outdate(&mut self) {
        if let Some(view) = self.fresh.take() {
            self.stale = Mutex::new(Some(view));
        }
    }
}

impl<T: Element, const R: usize, M: MemorySpace> DualView<T, R, M> {
    /// Takes a view as the device's side. The host's is allocated when it is first used, with the same strides.
    pub fn new(view: View<T, R, M>) -> Self {
        Self { extents: view.extents(), device: Side::new(Some(view)), host: Side::new(None) }
    }

    /// Returns the length of each axis.
    pub fn extents(&self) -> [usize; R] {
        self.extents
    }

    /// Brings the device's side up to date, and borrows it for kernels to read.
    pub fn device(&self) -> Result<&View<T, R, M>> {
        self.device.get(|stale| stale.as_mut().expect("the device has a view").copy_from(self.host.current()))
    }

    /// Brings the host's side up to date, and borrows it for plain Rust to read.
    pub fn host(&self) -> Result<&View<T, R, HostMemory>> {
        if let Some(only) = self.only() {
            return Ok(only);
        }
        self.host.get(|stale| match stale {
            Some(view) => view.copy_from(self.device.current()),
            None => self.device.current().mirror().map(|view| *stale = Some(view)),
        })
    }

    /// Brings the device's side up to date, and borrows it for kernels to write. The host's side becomes stale.
    pub fn device_mut(&mut self) -> Result<ViewMut<'_, T, R, M>> {
        self.device()?;
        self.host.outdate();
        Ok(self.device.current_mut().view_mut())
    }

    /// Brings the host's side up to date, and borrows it for plain Rust to write. The device's side becomes stale.
    pub fn host_mut(&mut self) -> Result<ViewMut<'_, T, R, HostMemory>> {
        if self.only().is_some() {
            return self.device.current_mut().as_host_mut();
        }
        self.host()?;
        self.device.outdate();
        Ok(self.host.current_mut().view_mut())
    }

    /// Changes the extents as [`View::resize`] does, and keeps the elements of the newer side. Afterwards the device's
    /// side is the newer.
    pub fn resize(&mut self, extents: [usize; R]) -> Result<()> {
        if extents != self.extents {
            self.device()?;
            self.device.current_mut().resize(extents)?;
            (self.extents, self.host) = (extents, Side::new(None));
        }
        Ok(())
    }

    /// Brings the device's side up to date, and returns it.
    pub fn into_device(mut self) -> Result<View<T, R, M>> {
        self.device()?;
        Ok(self.device.fresh.take().expect("it has just been brought up to date"))
    }

    fn only(&self) -> Option<&View<T, R, HostMemory>> {
        self.device.fresh.get()?.as_host().ok()
    }
}
