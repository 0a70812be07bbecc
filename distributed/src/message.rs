//! A view as one run of bytes: its own memory where that will do, and else a staging buffer.

use std::sync::Arc;

use einkorn_core::internal::{DeviceBuffer, Location, Placement};
use einkorn_core::{Element, Layout, MemorySpace, Result};
use einkorn_views::{View, ViewMut};

use crate::Communicator;
use crate::staging::{PooledBuffer, settled};
use crate::transport::Bytes;

/// The kind of MPI call that carries a message.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Operation {
    PointToPoint,
    Collective,
}

/// Bytes to send. Whoever holds it also holds the view's borrow.
pub(crate) struct Outgoing<'a> {
    pub bytes: Bytes,
    _stage: Option<PooledBuffer<'a>>,
}

/// Room to receive a view's elements.
pub(crate) struct Incoming<'a, T: Element, const R: usize, M: MemorySpace> {
    pub bytes: Bytes,
    stage: Option<PooledBuffer<'a>>,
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
    /// Returns whether MPI is given the device memory of this backend, such as `cuda:0`, which takes a GPU-aware MPI.
    ///
    /// If it is not, views on that device are staged through pinned buffers.
    pub fn sends_directly(&self, backend: &str) -> bool {
        self.0.topology.accepts.contains(&backend.split(':').next())
    }

    fn reaches(&self, buffer: &DeviceBuffer, operation: Operation) -> bool {
        let queue = buffer.queue();
        let has_addresses = || {
            // SAFETY: it follows an `open_native`.
            let close = |native: einkorn_core::internal::Native| unsafe {
                (native.addresses, queue.close_native()).0
            };
            queue.open_native().is_ok_and(close)
        };
        buffer.placement() == Placement::Pinned
            || ((operation == Operation::PointToPoint || self.0.topology.direct_collectives)
                && self.sends_directly(&queue.info().backend)
                && has_addresses())
    }

    /// Room for this many of a view's elements, where both its device and the transport can use them.
    pub(crate) fn staging_buffer<T: Element, const R: usize, M: MemorySpace>(
        &self,
        view: &View<T, R, M>,
        len: usize,
        operation: Operation,
    ) -> Result<PooledBuffer<'_>> {
        let beside =
            |buffer: &DeviceBuffer, placement| Location::Device(Arc::clone(buffer.queue()), placement);
        let location = match buffer(view).filter(|buffer| buffer.placement() != Placement::Pinned) {
            Some(buffer) if self.reaches(buffer, operation) => beside(buffer, Placement::Device),
            Some(buffer) if buffer.queue().info().pinned_memory => beside(buffer, Placement::Pinned),
            _ => Location::Host,
        };
        self.0.pool.lease(&location, len * size_of::<T>())
    }

    fn in_place<T: Element, const R: usize, M: MemorySpace>(
        &self,
        view: &View<T, R, M>,
        writes: bool,
        operation: Operation,
    ) -> Result<Option<Bytes>> {
        let origin = view.__raw().origin.cast();
        let len = view.len() * size_of::<T>();
        let start = match buffer(view) {
            _ if !view.has_layout(Layout::Right) => None,
            None => Some(origin),
            Some(buffer) => self
                .reaches(buffer, operation)
                .then(|| settled(buffer, buffer.offset(origin), writes))
                .transpose()?,
        };
        Ok(start.map(|start| Bytes { start, len }))
    }

    pub(crate) fn outgoing<'a, T: Element, const R: usize, M: MemorySpace>(
        &'a self,
        view: &'a View<T, R, M>,
        operation: Operation,
    ) -> Result<Outgoing<'a>> {
        if let Some(bytes) = self.in_place(view, false, operation)? {
            return Ok(Outgoing { bytes, _stage: None });
        }
        let mut stage = self.staging_buffer(view, view.len(), operation)?;
        // SAFETY: the elements are only written.
        unsafe { stage.view(view.extents()) }.copy_from(view)?;
        Ok(Outgoing { bytes: stage.bytes()?, _stage: Some(stage) })
    }

    pub(crate) fn incoming<'a, T: Element, const R: usize, M: MemorySpace>(
        &'a self,
        view: ViewMut<'a, T, R, M>,
        operation: Operation,
    ) -> Result<Incoming<'a, T, R, M>> {
        if let Some(bytes) = self.in_place(&view, true, operation)? {
            return Ok(Incoming { bytes, stage: None, view });
        }
        let mut stage = self.staging_buffer(&view, view.len(), operation)?;
        Ok(Incoming { bytes: stage.bytes()?, stage: Some(stage), view })
    }
}
