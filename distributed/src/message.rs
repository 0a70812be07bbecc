//! A view as one run of bytes: its own memory where that will do, and else a stage.

use std::sync::Arc;

use einkorn_core::internal::{DeviceBuffer, Location, Placement};
use einkorn_core::{Element, Layout, MemorySpace, Result};
use einkorn_views::{View, ViewMut};

use crate::Communicator;
use crate::stage::{Lease, settled};
use crate::transport::Bytes;

/// The calls that carry a message.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Calls {
    PointToPoint,
    Collective,
}

/// Bytes to send. Whoever holds it also holds the view's borrow.
pub(crate) struct Outgoing<'a> {
    pub bytes: Bytes,
    _stage: Option<Lease<'a>>,
}

/// Room to receive a view's elements.
pub(crate) struct Incoming<'a, T: Element, const R: usize, M: MemorySpace> {
    pub bytes: Bytes,
    stage: Option<Lease<'a>>,
    view: ViewMut<'a, T, R, M>,
}

impl<T: Element, const R: usize, M: MemorySpace> Incoming<'_, T, R, M> {
    /// # Safety
    /// The bytes have been filled with valid elements.
    pub unsafe fn deliver(mut self) -> Result<()> {
        let Some(stage) = &mut self.stage else { return Ok(()) };
        // SAFETY: the caller's promise.
        self.view.copy_from(&unsafe { stage.view::<T, R>(self.view.extents()) })
    }
}

fn buffer<T: Element, const R: usize, M: MemorySpace>(view: &View<T, R, M>) -> Option<&DeviceBuffer> {
    // SAFETY: the buffer lives as long as the view.
    view.__raw().buffer.map(|buffer| unsafe { buffer.as_ref() })
}

impl Communicator {
    /// Whether MPI is given the device memory of this backend, such as `cuda:0`. If not, views there go through pinned buffers.
    pub fn sends_directly(&self, backend: &str) -> bool {
        self.0.seat.accepts.contains(&backend.split(':').next())
    }

    fn reaches(&self, buffer: &DeviceBuffer, calls: Calls) -> bool {
        let queue = buffer.queue();
        let has_addresses = || {
            // SAFETY: it follows an `open_native`.
            let close = |native: einkorn_core::internal::Native| unsafe {
                (native.addresses, queue.close_native()).0
            };
            queue.open_native().is_ok_and(close)
        };
        buffer.placement() == Placement::Pinned
            || ((calls == Calls::PointToPoint || self.0.seat.direct_collectives)
                && self.sends_directly(&queue.info().backend)
                && has_addresses())
    }

    /// Room for this many of a view's elements, where both its device and the transport can use them.
    pub(crate) fn stage_for<T: Element, const R: usize, M: MemorySpace>(
        &self,
        view: &View<T, R, M>,
        len: usize,
        calls: Calls,
    ) -> Result<Lease<'_>> {
        let beside =
            |buffer: &DeviceBuffer, placement| Location::Device(Arc::clone(buffer.queue()), placement);
        let location = match buffer(view).filter(|buffer| buffer.placement() != Placement::Pinned) {
            Some(buffer) if self.reaches(buffer, calls) => beside(buffer, Placement::Device),
            Some(buffer) if buffer.queue().info().pinned_memory => beside(buffer, Placement::Pinned),
            _ => Location::Host,
        };
        self.0.pool.lease(&location, len * size_of::<T>())
    }

    fn in_place<T: Element, const R: usize, M: MemorySpace>(
        &self,
        view: &View<T, R, M>,
        writes: bool,
        calls: Calls,
    ) -> Result<Option<Bytes>> {
        let (origin, len) = (view.__raw().origin.cast(), view.len() * size_of::<T>());
        let start = match buffer(view) {
            _ if !view.has_layout(Layout::Right) => None,
            None => Some(origin),
            Some(buffer) => self
                .reaches(buffer, calls)
                .then(|| settled(buffer, buffer.offset(origin), writes))
                .transpose()?,
        };
        Ok(start.map(|start| Bytes { start, len }))
    }

    pub(crate) fn outgoing<'a, T: Element, const R: usize, M: MemorySpace>(
        &'a self,
        view: &'a View<T, R, M>,
        calls: Calls,
    ) -> Result<Outgoing<'a>> {
        if let Some(bytes) = self.in_place(view, false, calls)? {
            return Ok(Outgoing { bytes, _stage: None });
        }
        let mut stage = self.stage_for(view, view.len(), calls)?;
        // SAFETY: the elements are only written.
        unsafe { stage.view(view.extents()) }.copy_from(view)?;
        Ok(Outgoing { bytes: stage.bytes()?, _stage: Some(stage) })
    }

    pub(crate) fn incoming<'a, T: Element, const R: usize, M: MemorySpace>(
        &'a self,
        view: ViewMut<'a, T, R, M>,
        calls: Calls,
    ) -> Result<Incoming<'a, T, R, M>> {
        if let Some(bytes) = self.in_place(&view, true, calls)? {
            return Ok(Incoming { bytes, stage: None, view });
        }
        let mut stage = self.stage_for(&view, view.len(), calls)?;
        Ok(Incoming { bytes: stage.bytes()?, stage: Some(stage), view })
    }
}
