//! A block's dynamic shared memory, between poisoned margins and guard pages.

use std::{ptr, slice};

use crate::POISON;

/// A write this near the memory is an error of the launch, and one further off a segmentation fault.
const MARGIN: usize = 1024;
/// A multiple of every page size.
const GUARD: usize = 1 << 16;
/// What CUDA and HIP promise, and no more.
const ALIGNMENT: usize = 16;

pub struct SharedMemory {
    mapping: *mut u8,
    mapped: usize,
    /// The start of the lower margin.
    first: *mut u8,
    bytes: usize,
}

impl SharedMemory {
    /// Gives `None` for no bytes, so that any use of them faults.
    pub fn new(bytes: usize) -> Result<Option<Self>, String> {
        if bytes == 0 {
            return Ok(None);
        }
        let used = bytes.next_multiple_of(2 * ALIGNMENT) + 2 * MARGIN + ALIGNMENT;
        let open = used.next_multiple_of(GUARD);
        let mapped = open + 2 * GUARD;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        let full = || format!("the host has no room for {bytes} bytes of shared memory");
        // SAFETY: the system picks the address.
        let mapping = unsafe { libc::mmap(ptr::null_mut(), mapped, libc::PROT_NONE, flags, -1, 0) };
        if mapping == libc::MAP_FAILED {
            return Err(full());
        }
        let mapping = mapping.cast::<u8>();
        let memory = Self { mapping, mapped, first: mapping.wrapping_add(GUARD + open - used), bytes };
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the range is within the new mapping.
        let opened = unsafe { libc::mprotect(mapping.add(GUARD).cast(), open, access) };
        if opened == 0 { Ok(Some(memory)) } else { Err(full()) }
    }

    pub fn start(&self) -> *mut u8 {
        self.first.wrapping_add(MARGIN)
    }

    /// # Safety
    /// No lane is running with this memory.
    pub unsafe fn poison(&self) {
        // SAFETY: the range is writable.
        unsafe { self.first.write_bytes(POISON, self.bytes + 2 * MARGIN) }
    }

    /// # Safety
    /// As for `poison`.
    pub unsafe fn check_margins(&self) -> Result<(), String> {
        // SAFETY: the range is readable, and nothing is writing to it.
        let all = unsafe { slice::from_raw_parts(self.first, self.bytes + 2 * MARGIN) };
        let spoilt = |&start: &usize| all[start..][..MARGIN] != [POISON; MARGIN];
        let Some(start) = [0, MARGIN + self.bytes].into_iter().find(spoilt) else { return Ok(()) };
        let at = start + all[start..].iter().take_while(|&&byte| byte == POISON).count();
        let at = at as isize - MARGIN as isize;
        let bytes = self.bytes;
        Err(format!("a thread wrote byte {at} of {bytes} bytes of dynamic shared memory"))
    }
}

impl Drop for SharedMemory {
    fn drop(&mut self) {
        // SAFETY: the mapping is this value's own, and its block's lanes will not run again.
        unsafe { libc::munmap(self.mapping.cast(), self.mapped) };
    }
}
