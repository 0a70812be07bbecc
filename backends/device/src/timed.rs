//! A driver that tells observers how long the work of another took.

use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use einkorn_core::Result;
use einkorn_core::observe::internal::{Observed, current};
use einkorn_core::observe::{DeviceTime, Kind};

use crate::driver::forward_unordered;
use crate::{Concurrency, Dimensions, Driver, Handle, Marker, Placement};

/// CUDA measures in `f32` milliseconds, so the clocks are matched again after this long.
const ANCHOR_AGE: Duration = Duration::from_secs(1);

/// One moment on both clocks.
struct Anchor {
    marker: Box<dyn Marker>,
    instant: Instant,
}

impl Anchor {
    /// `None` if the driver's markers have no times.
    fn new(driver: &dyn Driver) -> Option<Self> {
        let record = || driver.concurrency()?.record(true).ok();
        let earlier = record()?;
        let marker = record()?;
        marker.wait().ok()?;
        let instant = Instant::now();
        marker.since(&*earlier).map(|_| Self { marker, instant })
    }
}

/// Some of an activity's work, with the markers before and after it.
type Interval = (Arc<Observed>, [Box<dyn Marker>; 2]);

#[derive(Default)]
struct State {
    anchor: Option<Anchor>,
    pending: VecDeque<Interval>,
    /// Reading it is part of a wait, and no copy of the user's.
    mailbox: Option<Handle>,
}

pub(crate) struct Timed {
    inner: Box<dyn Driver>,
    queue: u64,
    state: Mutex<State>,
}

impl Timed {
    pub(crate) fn new(inner: Box<dyn Driver>) -> Self {
        static QUEUES: AtomicU64 = AtomicU64::new(0);
        let state = Mutex::new(State { anchor: Anchor::new(&*inner), ..State::default() });
        Self { inner, queue: QUEUES.fetch_add(1, Relaxed), state }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn inner_concurrency(&self) -> &dyn Concurrency {
        self.inner.concurrency().expect("this is only offered if the inner driver has it")
    }

    fn report(&self, observed: &Observed, start: Instant, duration: Duration) {
        observed.ran(&DeviceTime::new(&self.info().backend, self.queue, start, duration));
    }

    /// Times a launch, or a transfer of this buffer, if that is what the thread's activity is about.
    fn timed(&self, buffer: Option<Handle>, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut state = self.state();
        let counts = |observed: &Arc<Observed>| match observed.activity.kind {
            Kind::Copy | Kind::Fill => buffer.is_none() || buffer != state.mailbox,
            kind => kind.is_kernel() && buffer.is_none(),
        };
        let Some(observed) = current().filter(counts) else { return work() };
        if state.anchor.is_none() {
            self.inner.fence()?;
            let start = Instant::now();
            work().and_then(|()| self.inner.fence())?;
            self.report(&observed, start, start.elapsed());
            return Ok(());
        }
        self.collect(&mut state);
        let start = self.inner_concurrency().record(true)?;
        work()?;
        state.pending.push_back((observed, [start, self.inner_concurrency().record(true)?]));
        Ok(())
    }

    /// Reports the work that has ended.
    fn collect(&self, State { anchor, pending, .. }: &mut State) {
        let Some(anchor) = anchor else { return };
        while let Some((observed, [start, end])) =
            pending.pop_front_if(|(_, [_, end])| end.is_reached().unwrap_or(true))
        {
            if let Some((offset, duration)) = start.since(&*anchor.marker).zip(end.since(&*start)) {
                self.report(&observed, anchor.instant + offset, duration);
            }
        }
    }

    /// Follows a wait for all work.
    fn idle(&self, waited: Result<()>) -> Result<()> {
        let mut state = self.state();
        if let Some((_, [_, end])) = state.pending.back() {
            end.wait()?;
        }
        self.collect(&mut state);
        if state.anchor.as_ref().is_some_and(|anchor| anchor.instant.elapsed() > ANCHOR_AGE) {
            state.anchor = Anchor::new(&*self.inner);
        }
        waited
    }
}

// SAFETY: each method is the inner driver's, with markers or waits around it.
// It offers no graphs, since each launch needs markers of its own.
unsafe impl Driver for Timed {
    forward_unordered!();

    fn allocate(&self, bytes: usize, placement: Placement) -> Result<Option<Handle>> {
        let buffer = self.inner.allocate(bytes, placement)?;
        if placement == Placement::Mailbox {
            self.state().mailbox = buffer;
        }
        Ok(buffer)
    }

    unsafe fn free(&self, buffer: Handle) {
        // SAFETY: the contract is the same.
        unsafe { self.inner.free(buffer) }
    }

    unsafe fn write(&self, to: Handle, offset: usize, from: &[MaybeUninit<u8>]) -> Result<()> {
        // SAFETY: the contract is the same.
        self.timed(Some(to), || unsafe { self.inner.write(to, offset, from) })
    }

    unsafe fn read(&self, to: &mut [MaybeUninit<u8>], from: Handle, offset: usize) -> Result<()> {
        // SAFETY: the contract is the same.
        self.idle(self.timed(Some(from), || unsafe { self.inner.read(to, from, offset) }))
    }

    unsafe fn copy(&self, to: (Handle, usize), from: (Handle, usize), bytes: usize) -> Result<()> {
        // SAFETY: the contract is the same.
        self.timed(Some(to.0), || unsafe { self.inner.copy(to, from, bytes) })
    }

    unsafe fn zero(&self, to: Handle, offset: usize, bytes: usize) -> Result<()> {
        // SAFETY: the contract is the same.
        self.timed(Some(to), || unsafe { self.inner.zero(to, offset, bytes) })
    }

    unsafe fn launch(
        &self,
        kernel: Handle,
        dimensions: Dimensions,
        buffers: &[Handle],
        parameters: &[MaybeUninit<u8>],
    ) -> Result<()> {
        // SAFETY: the contract is the same.
        self.timed(None, || unsafe { self.inner.launch(kernel, dimensions, buffers, parameters) })
    }

    fn fence(&self) -> Result<()> {
        self.idle(self.inner.fence())
    }

    fn concurrency(&self) -> Option<&dyn Concurrency> {
        self.inner.concurrency().and(Some(self))
    }
}

// SAFETY: as for `Driver`.
unsafe impl Concurrency for Timed {
    fn new_queue(&self) -> Result<Box<dyn Driver>> {
        self.inner_concurrency().new_queue()
    }

    fn record(&self, timed: bool) -> Result<Box<dyn Marker>> {
        self.inner_concurrency().record(timed)
    }

    fn wait_for(&self, marker: &dyn Marker) -> Result<()> {
        self.inner_concurrency().wait_for(marker)
    }

    unsafe fn host_address(&self, buffer: Handle) -> Option<NonNull<u8>> {
        // SAFETY: the contract is the same.
        unsafe { self.inner_concurrency().host_address(buffer) }
    }

    unsafe fn start_write(&self, to: Handle, offset: usize, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the contract is the same.
        self.timed(Some(to), || unsafe { self.inner_concurrency().start_write(to, offset, from, bytes) })
    }

    unsafe fn start_read(&self, to: *mut u8, from: Handle, offset: usize, bytes: usize) -> Result<()> {
        // SAFETY: the contract is the same.
        self.timed(Some(from), || unsafe { self.inner_concurrency().start_read(to, from, offset, bytes) })
    }
}
