//! Copies and fills between any two places. They know an element only by its size, so they are
//! compiled once, not for each type and rank.
//!
//! A queue moves only whole runs of bytes across the bus. Whatever is not one run is packed or
//! unpacked in a temporary, on the side where the gaps are: gaps may be another view's elements.

mod host;
mod plan;

use std::ptr::{self, NonNull};
use std::sync::Arc;

use einkorn_core::Result;
use einkorn_core::internal::{DeviceBuffer, Direction, MAX_VIEW_RANK, Placement, Queue, Region};
use einkorn_core::observe::internal::watch;
use einkorn_core::observe::{Activity, Kind};

use crate::geometry;
use crate::storage::{Contents, HostBuffer};
use plan::Plan;

/// Where one side of a copy is.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    /// The device allocation, or `None` in host memory.
    pub(crate) buffer: Option<&'a DeviceBuffer>,
    /// The element at index zero: an address on the host, an offset on a device.
    pub(crate) origin: *mut u8,
    pub(crate) strides: &'a [usize],
}

impl<'a> Place<'a> {
    pub(crate) fn host(origin: *mut u8, strides: &'a [usize]) -> Self {
        Self { buffer: None, origin, strides }
    }

    /// The place of a view's elements.
    pub(crate) fn new(buffer: Option<&'a DeviceBuffer>, origin: *mut u8, strides: &'a [usize]) -> Self {
        let origin = buffer.map_or(origin, |buffer| ptr::without_provenance_mut(buffer.offset(origin)));
        Self { buffer, origin, strides }
    }

    fn pinned(self) -> Option<&'a DeviceBuffer> {
        self.buffer.filter(|buffer| buffer.placement() == Placement::Pinned)
    }

    fn on_device(self) -> Option<&'a DeviceBuffer> {
        self.buffer.filter(|buffer| buffer.placement() != Placement::Pinned)
    }

    /// Pinned memory as any other of the host's, once the device is done with it.
    fn unpinned(self, writes: bool) -> Result<Self> {
        match self.pinned().and_then(|buffer| Some((buffer, buffer.host_address(self.origin.addr())?))) {
            Some((buffer, origin)) => buffer.settle(writes).map(|()| Self::host(origin, self.strides)),
            None => Ok(self),
        }
    }

    fn memory(self) -> String {
        self.buffer.map_or("host".into(), DeviceBuffer::memory).into_owned()
    }
}

/// A buffer and an offset in it.
type Start<'a> = (&'a DeviceBuffer, usize);

/// The elements of a copy or a fill.
pub(crate) struct Elements<'a> {
    /// The label for observers, and for an error in allocating a temporary.
    pub(crate) label: &'a str,
    pub(crate) extents: &'a [usize],
    /// The bytes in one element.
    pub(crate) size: usize,
    /// The queue that does the work where it reaches, in place of a buffer's own.
    pub(crate) queue: Option<&'a Arc<dyn Queue>>,
}

impl Elements<'_> {
    fn queue<'b>(&'b self, buffer: &'b DeviceBuffer) -> &'b Arc<dyn Queue> {
        self.queue.filter(|queue| queue.reaches(buffer)).unwrap_or(buffer.queue())
    }

    fn describe(&self, kind: Kind, memory: &str, on_device: bool) -> Activity {
        Activity::new(kind, self.label, memory).moving(geometry::len(self.extents) * self.size, on_device)
    }

    /// Copies the elements, matched by index. When they leave a device for other than its pinned
    /// memory, this waits for it and reports its pending fault, even if there are none.
    ///
    /// # Safety
    /// Both places have a view's invariants for these extents, and share no element. The caller has
    /// the only access to the target, which is injective, and nothing writes the source.
    pub(crate) unsafe fn copy(&self, to: Place<'_>, from: Place<'_>) -> Result<()> {
        let describe = || {
            let memories = format!("{} to {}", from.memory(), to.memory());
            self.describe(Kind::Copy, &memories, to.on_device().or(from.on_device()).is_some())
        };
        watch(describe, || match self.transfer(to, from) {
            // SAFETY: each side is one run of the caller's elements, in a buffer that the queue reaches.
            Some((direction, device, pinned)) => unsafe {
                self.queue(device.0).transfer(
                    direction,
                    device,
                    pinned,
                    geometry::len(self.extents) * self.size,
                )
            },
            // SAFETY: the places are the caller's.
            None => unsafe { self.copy_unpinned(to.unpinned(true)?, from.unpinned(false)?) },
        })
    }

    /// The two ends of a copy that need not wait: one run, between a device and its pinned memory.
    fn transfer<'b>(&self, to: Place<'b>, from: Place<'b>) -> Option<(Direction, Start<'b>, Start<'b>)> {
        let (direction, device, pinned) = if from.pinned().is_some() {
            (Direction::Upload, to, from)
        } else {
            (Direction::Download, from, to)
        };
        let pinned = (pinned.pinned()?, pinned.origin.addr());
        let device = (device.on_device()?, device.origin.addr());
        let one_run =
            !self.extents.contains(&0) && Plan::new(self.extents, to.strides, from.strides).is_one_run();
        (one_run && self.queue(device.0).reaches(pinned.0)).then_some((direction, device, pinned))
    }

    /// # Safety
    /// As for [`copy`](Self::copy). Neither place is pinned.
    unsafe fn copy_unpinned(&self, to: Place<'_>, from: Place<'_>) -> Result<()> {
        let within_device = to.buffer.zip(from.buffer).filter(|(to, from)| to.queue().reaches(from));
        if self.extents.contains(&0) {
            return match (from.buffer, within_device) {
                // SAFETY: no bytes move.
                (Some(source), None) => unsafe {
                    self.queue(source).download(NonNull::dangling().as_ptr(), source, 0, 0)
                },
                _ => Ok(()),
            };
        }
        let plan = Plan::new(self.extents, to.strides, from.strides);
        let bytes = || plan.extents[0] * self.size;
        let contiguous = |place: Place<'_>| geometry::is_contiguous(self.extents, place.strides);
        // SAFETY: the plan names the caller's elements, and each buffer goes to a queue that reaches it.
        unsafe {
            match (to.buffer, from.buffer) {
                (None, None) => {
                    host::copy(to.origin, from.origin, plan, self.size);
                    Ok(())
                }
                (Some(target), Some(source)) if within_device.is_some() => {
                    let to =
                        Region { buffer: target, offset: to.origin.addr(), strides: &plan.to[..plan.rank] };
                    let from = Region {
                        buffer: source,
                        offset: from.origin.addr(),
                        strides: &plan.from[..plan.rank],
                    };
                    self.queue(target).copy(to, from, &plan.extents[..plan.rank], self.size)
                }
                (Some(_), Some(_)) => self.copy_through(None, to.strides, to, from),
                (Some(target), None) if plan.is_one_run() => {
                    self.queue(target).upload(target, to.origin.addr(), from.origin, bytes())
                }
                (None, Some(source)) if plan.is_one_run() => {
                    self.queue(source).download(to.origin, source, from.origin.addr(), bytes())
                }
                (Some(_), None) if contiguous(to) => self.copy_through(None, to.strides, to, from),
                (None, Some(_)) if contiguous(from) => self.copy_through(None, from.strides, to, from),
                (Some(target), None) => self.copy_through(Some(target), from.strides, to, from),
                (None, Some(source)) => self.copy_through(Some(source), to.strides, to, from),
            }
        }
    }

    /// Copies by way of a temporary without gaps, whose axes are ordered like `like`. It is on the
    /// device of `beside`, or else on the host.
    ///
    /// # Safety
    /// As for [`copy`](Self::copy).
    unsafe fn copy_through(
        &self,
        beside: Option<&DeviceBuffer>,
        like: &[usize],
        to: Place<'_>,
        from: Place<'_>,
    ) -> Result<()> {
        let strides = geometry::packed(self.extents, &geometry::order_by_stride(like));
        let strides = &strides[..self.extents.len()];
        // The target is injective, so this many elements fit in the address space.
        let len = geometry::len(self.extents);
        let (on_host, on_device);
        let temporary = match beside {
            None => {
                on_host = HostBuffer::new(self.label, len, self.size, 1, Contents::Uninitialised)?;
                Place::host(on_host.start(), strides)
            }
            Some(neighbour) => {
                on_device = DeviceBuffer::new(self.queue(neighbour), self.label, len * self.size)?;
                Place { buffer: Some(&on_device), origin: ptr::null_mut(), strides }
            }
        };
        // SAFETY: the temporary is new, injective and large enough. A queue frees it only after the
        // work that uses it.
        unsafe {
            self.copy_unpinned(temporary, from)?;
            self.copy_unpinned(to, temporary)
        }
    }

    /// Sets every element to the bytes at `value`.
    ///
    /// # Safety
    /// As for the target of [`copy`](Self::copy). `value` points to one element outside the target. For
    /// elements of one byte, null stands for zero.
    pub(crate) unsafe fn fill(&self, to: Place<'_>, value: *const u8) -> Result<()> {
        let describe = || self.describe(Kind::Fill, &to.memory(), to.on_device().is_some());
        // SAFETY: the contract is the same.
        watch(describe, || unsafe { self.fill_unpinned(to.unpinned(true)?, value) })
    }

    /// # Safety
    /// As for [`fill`](Self::fill). The place is not pinned.
    unsafe fn fill_unpinned(&self, to: Place<'_>, value: *const u8) -> Result<()> {
        if self.extents.contains(&0) {
            return Ok(());
        }
        let plan = Plan::new(self.extents, to.strides, &[0; MAX_VIEW_RANK]);
        let Some(buffer) = to.buffer else {
            let value = if value.is_null() { &0 } else { value };
            // SAFETY: the source's strides are 0, so it is the one element at `value`.
            unsafe { host::copy(to.origin, value, plan, self.size) };
            return Ok(());
        };
        let region = Region { buffer, offset: to.origin.addr(), strides: &plan.to[..plan.rank] };
        // SAFETY: the plan names the caller's elements, and the buffer goes to its own queue.
        unsafe { buffer.queue().fill(region, &plan.extents[..plan.rank], value, self.size) }
    }
}
