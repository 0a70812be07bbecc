//! The order between queues, and the way that a fault takes along it.
//!
//! A queue that has waited for another has also used what that one wrote. So it remembers which
//! queues are upstream of it, and its next wait reports their faults too. It must find those without
//! waiting for the work that they were given later, or nothing would overlap.

use std::mem::offset_of;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use einkorn_core::Result;
use einkorn_core::internal::Progress;

use super::device::Device;
use super::fault::Report;
use crate::{Driver, Marker};

/// Bytes of the mailbox that are zero until a kernel faults.
type Alarm = [AtomicU8; 4];

const ALARM_OFFSET: usize = offset_of!(Report, site);

/// The part of a queue that its marks keep alive. It holds no mark, so there is no cycle.
pub(super) struct Core {
    pub(super) id: u64,
    pub(super) backend: String,
    device: Mutex<Device>,
    marks: AtomicU64,
    /// The alarm in a mailbox that is mapped.
    mapped: Option<NonNull<Alarm>>,
    /// Where any other's is copied before each mark. It outlives `device`, whose drop waits.
    copied: Box<Alarm>,
}

// SAFETY: the pointer is to atomics that live as long as the device.
unsafe impl Send for Core {}
// SAFETY: as for `Send`.
unsafe impl Sync for Core {}

impl Core {
    pub(super) fn new(device: Device) -> Arc<Self> {
        static QUEUES: AtomicU64 = AtomicU64::new(0);
        let further = device.driver.concurrency();
        // SAFETY: the mailbox is this driver's, and begins with a report.
        let mapped = further
            .and_then(|further| unsafe { Some(further.host_address(device.mailbox)?.add(ALARM_OFFSET)) });
        Arc::new(Self {
            id: QUEUES.fetch_add(1, Relaxed),
            backend: device.info.backend.clone(),
            device: Mutex::new(device),
            marks: AtomicU64::new(0),
            mapped: mapped.map(NonNull::cast),
            copied: Box::default(),
        })
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Device> {
        // Buffers must still be freed while a panic unwinds.
        self.device.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Marks the end of the queue's work, which `device` is the lock of. A driver with no markers waits instead.
    pub(super) fn mark(self: &Arc<Self>, device: &mut Device, upstream: &Clock) -> Result<Mark> {
        let marker = match device.driver.concurrency() {
            None => device.wait().map(|()| None)?,
            Some(further) => {
                if self.mapped.is_none() && !device.log.is_empty() {
                    let to = self.copied.as_ptr().cast_mut().cast();
                    // SAFETY: the bytes are in the mailbox, and the target outlives the queue's work.
                    unsafe { further.start_read(to, device.mailbox, ALARM_OFFSET, size_of::<Alarm>()) }?;
                }
                Some(further.record(false)?)
            }
        };
        let (number, mut clock) = (self.marks.fetch_add(1, Relaxed), upstream.clone());
        clock.advance(self, number);
        Ok(Mark { core: Arc::clone(self), number, marker, clock })
    }

    /// Takes a fault from before a mark that is reached. It waits only if there is one.
    fn fault(&self) -> Result<()> {
        // SAFETY: the mailbox lives as long as the device.
        let alarm = self.mapped.map_or(&*self.copied, |mapped| unsafe { mapped.as_ref() });
        if alarm.iter().all(|byte| byte.load(Relaxed) == 0) {
            return Ok(());
        }
        let mut device = self.lock();
        let fault = device.wait();
        self.copied.iter().for_each(|byte| byte.store(0, Relaxed));
        fault
    }
}

/// For each queue that some work comes after, the last of its marks that does so. Causes stand before their effects.
#[derive(Clone, Default)]
pub(super) struct Clock(Vec<(Arc<Core>, u64)>);

impl Clock {
    fn advance(&mut self, core: &Arc<Core>, number: u64) {
        match self.0.iter_mut().find(|(known, _)| known.id == core.id) {
            Some((_, last)) => *last = number.max(*last),
            None => self.0.push((Arc::clone(core), number)),
        }
    }

    pub(super) fn is_past(&self, mark: &Mark) -> bool {
        self.0.iter().any(|(core, number)| core.id == mark.core.id && *number >= mark.number)
    }

    pub(super) fn pass(&mut self, mark: &Mark) {
        mark.clock.0.iter().for_each(|(core, number)| self.advance(core, *number));
    }

    /// Takes the faults of these queues, and returns the first. The marks are reached, and no queue is locked.
    pub(super) fn faults(&self) -> Result<()> {
        let mut first = Ok(());
        for (core, _) in &self.0 {
            first = first.and(core.fault());
        }
        first
    }
}

/// A point in one queue.
pub(super) struct Mark {
    pub(super) core: Arc<Core>,
    number: u64,
    /// `None` if it was reached when it was made.
    pub(super) marker: Option<Box<dyn Marker>>,
    clock: Clock,
}

// SAFETY: the marker is the driver's, or the queue was waited for.
unsafe impl Progress for Mark {
    fn backend(&self) -> &str {
        &self.core.backend
    }

    fn is_reached(&self) -> Result<bool> {
        self.marker.as_ref().map_or(Ok(true), |marker| marker.is_reached())
    }

    fn reach(&self) -> Result<()> {
        self.marker.as_ref().map_or(Ok(()), |marker| marker.wait())
    }

    fn finish(&self) -> Result<()> {
        self.reach()?;
        self.clock.faults()
    }
}
