//! What the host needs of a scatter handle, with its types erased.

use std::ops::Range;
use std::sync::Mutex;

/// The handles in one launch that can do without atomics.
pub const MAX_PLAIN_SCATTERS: usize = 4;

/// A view that a kernel only joins values to. A thread can join them to a copy instead, which has the
/// view's strides.
///
/// # Safety
/// The methods describe one view, which only the holder of `turn` uses on the host.
pub unsafe trait Scattered: Sync {
    /// A launch holds it throughout. Its address names the handle.
    fn turn(&self) -> &Mutex<()>;

    /// The element at index zero.
    fn origin(&self) -> *mut u8;

    /// The number of elements.
    fn elements(&self) -> usize;

    /// The bytes from the first element to the end of the last.
    fn bytes(&self) -> usize;

    /// Fills a copy with the value that changes nothing when joined.
    ///
    /// # Safety
    /// The copy is this thread's, has `bytes` bytes, and is aligned to 16.
    unsafe fn clear(&self, copy: *mut u8);

    /// Joins these elements of a copy to the view's.
    ///
    /// # Safety
    /// The caller has the turn, the copy has been cleared, and no other thread is at these elements.
    unsafe fn merge(&self, copy: *const u8, elements: Range<usize>);
}

/// What one thread of a launch has to itself. It holds no pointer to follow, so a loop can look at it once.
#[derive(Clone, Copy, Default)]
pub struct Worker {
    /// A handle's turn, and the origin of what this thread updates for it.
    targets: [(*const Mutex<()>, *mut u8); MAX_PLAIN_SCATTERS],
    /// Whether no other thread has any of the launch's atomic handles.
    pub alone: bool,
}

// SAFETY: it holds only addresses. Whoever puts it in a context vouches for their use.
unsafe impl Send for Worker {}

impl Worker {
    /// Gives the handle in this slot a target: its view, or a copy.
    pub fn aim(&mut self, slot: usize, handle: &dyn Scattered, origin: *mut u8) {
        self.targets[slot] = (handle.turn(), origin);
    }

    /// The origin of what this thread updates plainly for a handle, or null if it must use atomics.
    #[inline(always)]
    pub fn target(&self, turn: &Mutex<()>) -> *mut u8 {
        let mut found = std::ptr::null_mut();
        let mut slot = 0;
        while slot < MAX_PLAIN_SCATTERS {
            let (named, origin) = self.targets[slot];
            found = std::hint::select_unpredictable(std::ptr::eq(named, turn), origin, found);
            slot += 1;
        }
        found
    }
}
