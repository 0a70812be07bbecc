//! Staging buffers, in which a view's elements wait in row-major order. Pinning memory takes milliseconds, so a pool
//! keeps the buffers for the next message.

use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};
use std::sync::{Arc, Mutex, PoisonError};

use einkorn_core::internal::{DeviceBuffer, Location, Placement, RawView};
use einkorn_core::{AnyMemory, Element, Error, Result};
use einkorn_views::ViewMut;

use crate::transport::Bytes;

const LABEL: &str = "message";
/// A larger staging buffer is freed after each use.
const LARGEST_KEPT: usize = 256 << 20;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct CacheLine(#[expect(dead_code, reason = "it is only room")] [u8; 64]);

enum Memory {
    Host(Vec<MaybeUninit<CacheLine>>),
    Device(DeviceBuffer),
}

struct StagingBuffer {
    memory: Memory,
    capacity: usize,
}

impl StagingBuffer {
    fn new(location: &Location, bytes: usize) -> Result<Self> {
        // With an eighth to spare, a message that grows slowly seldom needs a new one.
        let capacity = (bytes + bytes / 8).max(1).next_multiple_of(size_of::<CacheLine>());
        let memory = match location {
            Location::Device(queue, placement) => {
                Memory::Device(DeviceBuffer::placed(queue, LABEL, capacity, *placement)?)
            }
            Location::Host => {
                let mut lines = Vec::new();
                lines.try_reserve_exact(capacity / size_of::<CacheLine>()).map_err(|_| {
                    Error::Allocation {
                        label: LABEL.to_owned(),
                        memory: "host".to_owned(),
                        reason: format!("the system refused {capacity} bytes"),
                    }
                })?;
                Memory::Host(lines)
            }
        };
        Ok(Self { memory, capacity })
    }

    fn is_in(&self, location: &Location) -> bool {
        match (&self.memory, location) {
            (Memory::Host(_), Location::Host) => true,
            (Memory::Device(buffer), Location::Device(queue, placement)) => {
                Arc::ptr_eq(buffer.queue(), queue) && buffer.placement() == *placement
            }
            _ => false,
        }
    }
}

/// The staging buffers that are not in use. A new one replaces one that was too small, so there are no more than were
/// ever used at once.
#[derive(Default)]
pub(crate) struct Pool(Mutex<Vec<StagingBuffer>>);

impl Pool {
    pub fn lease(&self, location: &Location, bytes: usize) -> Result<PooledBuffer<'_>> {
        let mut idle = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let fittest = (0..idle.len())
            .filter(|&place| idle[place].is_in(location))
            .min_by_key(|&place| (idle[place].capacity < bytes, idle[place].capacity.abs_diff(bytes)));
        let stage = fittest.map(|place| idle.swap_remove(place)).filter(|stage| stage.capacity >= bytes);
        let stage = stage.map_or_else(|| StagingBuffer::new(location, bytes), Ok)?;
        Ok(PooledBuffer { pool: self, stage: Some(stage), bytes })
    }
}

pub(crate) struct PooledBuffer<'a> {
    pool: &'a Pool,
    stage: Option<StagingBuffer>,
    bytes: usize,
}

impl PooledBuffer<'_> {
    fn memory(&mut self) -> &mut Memory {
        &mut self.stage.as_mut().expect("only the drop takes it").memory
    }

    /// Waits for the device's work on the staging buffer, and lends it to the transport.
    pub fn bytes(&mut self) -> Result<Bytes> {
        let len = self.bytes;
        let start = match self.memory() {
            Memory::Host(lines) => lines.as_mut_ptr().cast(),
            Memory::Device(buffer) => settled(buffer, 0, true)?,
        };
        Ok(Bytes { start, len })
    }

    /// The staging buffer as a row-major view.
    ///
    /// # Safety
    /// No element is read before a valid one has been put there.
    pub unsafe fn view<T: Element, const R: usize>(
        &mut self,
        extents: [usize; R],
    ) -> ViewMut<'_, T, R, AnyMemory> {
        const { assert!(align_of::<T>() <= align_of::<CacheLine>()) };
        assert_eq!(extents.iter().product::<usize>() * size_of::<T>(), self.bytes);
        let (origin, buffer) = match self.memory() {
            Memory::Host(lines) => (lines.as_mut_ptr().cast(), None),
            Memory::Device(buffer) => (buffer.base().cast(), Some(NonNull::from(&*buffer))),
        };
        let strides =
            std::array::from_fn(|axis| extents[axis + 1..].iter().map(|&extent| extent.max(1)).product());
        // SAFETY: the elements are packed within the staging buffer, which stays borrowed.
        unsafe { ViewMut::__from_raw(RawView { origin, extents, strides, label: LABEL.into(), buffer }) }
    }
}

impl Drop for PooledBuffer<'_> {
    fn drop(&mut self) {
        let kept = self.stage.take().filter(|stage| stage.capacity <= LARGEST_KEPT);
        self.pool.0.lock().unwrap_or_else(PoisonError::into_inner).extend(kept);
    }
}

/// The address of a buffer's byte, once the device has done with it. The buffer is pinned, or its handle is an address.
pub(crate) fn settled(buffer: &DeviceBuffer, offset: usize, writes: bool) -> Result<*mut u8> {
    buffer.settle(writes)?;
    let pinned = buffer.host_address(offset).filter(|_| buffer.placement() == Placement::Pinned);
    Ok(pinned.unwrap_or_else(|| ptr::with_exposed_provenance_mut(buffer.handle().0 as usize + offset)))
}
