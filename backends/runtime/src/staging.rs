//! Pinned memory that small uploads pass through, so that the caller need not wait for the stream.

use std::mem::MaybeUninit;
use std::ptr;

use einkorn_device::Handle;

use crate::api::{handle, object};
use crate::{Api, Failure, Object, call};

const RING_BYTES: usize = 1 << 20;
/// The largest upload that is staged.
const MAX_BYTES: usize = 64 << 10;
/// Some copy engines are slow on a source that is aligned to less.
const ALIGNMENT: usize = 64;

/// One stream's ring. It is filled from the start, and a full one makes the next upload wait.
#[derive(Default)]
pub(crate) struct Staging {
    ring: Option<Handle>,
    used: usize,
}

impl Staging {
    /// A copy of the bytes that lasts until the stream's next piece of work has ended. `None` if they are
    /// too many, or no memory can be pinned.
    ///
    /// # Safety
    /// The stream is live and the same in each call, and its context is bound.
    pub(crate) unsafe fn stage(
        &mut self,
        api: &Api,
        stream: Object,
        bytes: &[MaybeUninit<u8>],
    ) -> Result<Option<Object>, Failure> {
        if bytes.len() > MAX_BYTES {
            return Ok(None);
        }
        self.ring = self.ring.or_else(|| {
            let mut host = ptr::null_mut();
            // SAFETY: the call only writes `host`.
            unsafe { call!(api.allocate_host, &mut host, RING_BYTES, 0) }.ok().map(|()| handle(host))
        });
        let Some(ring) = self.ring else { return Ok(None) };
        if self.used + bytes.len() > RING_BYTES {
            // SAFETY: the stream is live.
            unsafe { call!(api.synchronize_stream, stream) }?;
            self.used = 0;
        }
        let copy = object(ring).wrapping_byte_add(self.used);
        // SAFETY: the range is in the ring, and no queued work reads it.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), copy.cast(), bytes.len()) };
        self.used += bytes.len().next_multiple_of(ALIGNMENT);
        Ok(Some(copy))
    }

    /// # Safety
    /// The stream's work has ended, and its context is bound.
    pub(crate) unsafe fn release(&mut self, api: &Api) -> Result<(), Failure> {
        // SAFETY: nothing reads the ring any more.
        self.ring.take().map_or(Ok(()), |ring| unsafe { call!(api.free_host, object(ring)) })
    }
}
