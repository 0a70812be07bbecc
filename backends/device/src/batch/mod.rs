//! A driver that holds another's launches back while a graph is open.
//!
//! Any other call that has a place in the queue's order first sends on what is held. So nothing can tell that
//! a launch was late, and a replay is right because its bytes are those that would have been launched.

mod sequence;

use std::any::Any;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use einkorn_core::internal::Recording;
use einkorn_core::{Error, Result};
use sequence::{GraphCache, Sequence};

use crate::driver::forward_unordered;
use crate::{Concurrency, Dimensions, Driver, Handle, Marker, Placement, Step};

/// The most launches that are held.
const MAX_LAUNCHES: usize = 1024;

#[derive(Default)]
struct State {
    held: Sequence,
    /// Those of the graph that is open.
    known: Option<Box<GraphCache>>,
    /// The first failure to send. The call that met it may have had no way to tell the graph's caller.
    failure: Option<Error>,
}

pub(crate) struct Batcher {
    state: Mutex<State>,
    inner: Box<dyn Driver>,
    /// The thread whose graph is open. Another's launches are not held.
    open: Option<ThreadId>,
    /// The callers who are putting work on the vendor's queue themselves.
    suspended: usize,
}

impl Batcher {
    pub(crate) fn new(inner: Box<dyn Driver>) -> Self {
        Self { state: Mutex::default(), inner, open: None, suspended: 0 }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub(crate) fn is_capturing(&self) -> bool {
        self.open.is_some_and(|opener| self.suspended == 0 && opener == thread::current().id())
    }

    pub(crate) fn open(&mut self, recording: &mut Option<Box<dyn Recording>>) -> bool {
        if self.open.is_some() || self.inner.graphs().is_none() {
            return false;
        }
        let known = recording.take().and_then(|recording| (recording as Box<dyn Any>).downcast().ok());
        self.state().known = Some(known.unwrap_or_default());
        self.open = Some(thread::current().id());
        true
    }

    pub(crate) fn close(&mut self) -> (Option<Box<dyn Recording>>, Result<()>) {
        let sent = self.send();
        self.open = None;
        let mut state = self.state();
        state.failure = None;
        (state.known.take().map(|known| known as _), sent)
    }

    pub(crate) fn suspend(&mut self) -> Result<()> {
        self.send().map(|()| self.suspended += 1)
    }

    pub(crate) fn resume(&mut self) {
        self.suspended -= 1;
    }

    #[inline]
    fn send(&self) -> Result<()> {
        if self.open.is_none() {
            return Ok(());
        }
        let State { held, known, failure } = &mut *self.state();
        // SAFETY: each launch was sound when it was held, and no buffer has been freed since.
        let sent = known.as_mut().map_or(Ok(()), |known| unsafe { known.launch(&*self.inner, held) });
        held.clear();
        *failure = failure.take().or(sent.err());
        failure.clone().map_or(Ok(()), Err)
    }

    fn inner_concurrency(&self) -> &dyn Concurrency {
        self.inner.concurrency().expect("this is only offered if the inner driver has it")
    }
}

// SAFETY: each method is the inner driver's, and they reach it in their order. einkorn's queue, which is the only
// caller, initialises all of a launch's parameters.
unsafe impl Driver for Batcher {
    forward_unordered!();

    fn allocate(&self, bytes: usize, placement: Placement) -> Result<Option<Handle>> {
        self.inner.allocate(bytes, placement)
    }

    unsafe fn free(&self, buffer: Handle) {
        // The graph's end reports a failure.
        let _ = self.send();
        // SAFETY: the contract is the same.
        unsafe { self.inner.free(buffer) }
    }

    unsafe fn write(&self, to: Handle, offset: usize, from: &[MaybeUninit<u8>]) -> Result<()> {
        self.send()?;
        // SAFETY: the contract is the same.
        unsafe { self.inner.write(to, offset, from) }
    }

    unsafe fn read(&self, to: &mut [MaybeUninit<u8>], from: Handle, offset: usize) -> Result<()> {
        self.send()?;
        // SAFETY: the contract is the same.
        unsafe { self.inner.read(to, from, offset) }
    }

    unsafe fn copy(&self, to: (Handle, usize), from: (Handle, usize), bytes: usize) -> Result<()> {
        self.send()?;
        // SAFETY: the contract is the same.
        unsafe { self.inner.copy(to, from, bytes) }
    }

    unsafe fn zero(&self, to: Handle, offset: usize, bytes: usize) -> Result<()> {
        self.send()?;
        // SAFETY: the contract is the same.
        unsafe { self.inner.zero(to, offset, bytes) }
    }

    #[inline]
    unsafe fn launch(
        &self,
        kernel: Handle,
        dimensions: Dimensions,
        buffers: &[Handle],
        parameters: &[MaybeUninit<u8>],
    ) -> Result<()> {
        if !self.is_capturing() {
            self.send()?;
            // SAFETY: the contract is the same, and nothing is held.
            return unsafe { self.inner.launch(kernel, dimensions, buffers, parameters) };
        }
        let mut state = self.state();
        // SAFETY: see the impl.
        unsafe { state.held.push(Step { kernel, dimensions, buffers, parameters }) };
        let full = state.held.len() == MAX_LAUNCHES;
        drop(state);
        if full { self.send() } else { Ok(()) }
    }

    fn fence(&self) -> Result<()> {
        // Callers free memory after any fence, so it waits even if the sending fails.
        self.send().and(self.inner.fence())
    }

    fn concurrency(&self) -> Option<&dyn Concurrency> {
        self.inner.concurrency().and(Some(self))
    }
}

// SAFETY: as for `Driver`.
unsafe impl Concurrency for Batcher {
    fn new_queue(&self) -> Result<Box<dyn Driver>> {
        self.inner_concurrency().new_queue()
    }

    fn record(&self, timed: bool) -> Result<Box<dyn Marker>> {
        self.send()?;
        self.inner_concurrency().record(timed)
    }

    fn wait_for(&self, marker: &dyn Marker) -> Result<()> {
        self.send()?;
        self.inner_concurrency().wait_for(marker)
    }

    unsafe fn host_address(&self, buffer: Handle) -> Option<NonNull<u8>> {
        // SAFETY: the contract is the same.
        unsafe { self.inner_concurrency().host_address(buffer) }
    }

    unsafe fn start_write(&self, to: Handle, offset: usize, from: *const u8, bytes: usize) -> Result<()> {
        self.send()?;
        // SAFETY: the contract is the same.
        unsafe { self.inner_concurrency().start_write(to, offset, from, bytes) }
    }

    unsafe fn start_read(&self, to: *mut u8, from: Handle, offset: usize, bytes: usize) -> Result<()> {
        self.send()?;
        // SAFETY: the contract is the same.
        unsafe { self.inner_concurrency().start_read(to, from, offset, bytes) }
    }
}
