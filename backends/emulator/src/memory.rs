//! Device memory: poisoned, between guard pages, and checked at each use.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use crate::POISON;
use crate::Vendor;
use crate::context::Context;
use crate::settings::SETTINGS;
use crate::status::{Result, Status};

/// A multiple of every page size.
const GUARD: usize = 1 << 16;
/// The least that einkorn's drivers promise.
const ALIGNMENT: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Device,
    PinnedHost,
}

pub struct Allocation {
    context: Context,
    kind: Kind,
    bytes: usize,
    mapping: usize,
    mapped: usize,
    fine_grained: AtomicBool,
}

/// By first address.
static LIVE: Mutex<BTreeMap<u64, Arc<Allocation>>> = Mutex::new(BTreeMap::new());

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: the mapping is this allocation's own, and running work holds a reference to it.
        unsafe { libc::munmap(pointer(self.mapping as u64).cast(), self.mapped) };
    }
}

pub fn pointer(address: u64) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address as usize)
}

pub fn allocate(context: Context, kind: Kind, bytes: usize) -> Result<u64> {
    Status::InvalidValue.unless(bytes > 0, "an allocation of no bytes")?;
    let mut live = LIVE.lock().unwrap();
    let used: usize = live.values().filter(|other| other.context == context).map(|other| other.bytes).sum();
    Status::OutOfMemory.unless(bytes <= SETTINGS.memory - used, "the device is full")?;

    let usable = bytes.next_multiple_of(GUARD);
    let mapped = usable + 2 * GUARD;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: the system picks the address.
    let mapping = unsafe { libc::mmap(ptr::null_mut(), mapped, libc::PROT_NONE, flags, -1, 0) };
    Status::OutOfMemory.unless(mapping != libc::MAP_FAILED, "the host is full")?;
    let allocation = Allocation {
        context,
        kind,
        bytes,
        mapping: mapping.expose_provenance(),
        mapped,
        fine_grained: AtomicBool::new(false),
    };
    // SAFETY: the range is within the new mapping.
    let opened =
        unsafe { libc::mprotect(mapping.byte_add(GUARD), usable, libc::PROT_READ | libc::PROT_WRITE) };
    Status::OutOfMemory.unless(opened == 0, "the host is full")?;

    // The last byte is as near the guard as alignment allows, since overruns are the usual fault.
    let padded = bytes.next_multiple_of(ALIGNMENT);
    let address = (allocation.mapping + GUARD + usable - padded) as u64;
    // SAFETY: the range was just made writable.
    unsafe { pointer(address).write_bytes(POISON, padded) };
    live.insert(address, Arc::new(allocation));
    Ok(address)
}

/// HIP's is fine-grained until it is advised otherwise.
pub fn allocate_managed(context: Context, bytes: usize) -> Result<u64> {
    let address = allocate(context, Kind::Device, bytes)?;
    LIVE.lock().unwrap()[&address].fine_grained.store(context.vendor == Vendor::Hip, Relaxed);
    Ok(address)
}

pub fn coarsen(context: Context, address: u64, bytes: usize) -> Result {
    let whole = holder(context, address, bytes)?.upgrade().filter(|allocation| allocation.bytes == bytes);
    let whole =
        whole.ok_or_else(|| Status::InvalidValue.because("the emulator advises only whole allocations"))?;
    whole.fine_grained.store(false, Relaxed);
    Ok(())
}

pub fn is_fine_grained(context: Context, address: u64) -> bool {
    let allocation = holder(context, address, 0).ok().and_then(|allocation| allocation.upgrade());
    allocation.is_some_and(|allocation| allocation.fine_grained.load(Relaxed))
}

/// Frees at once. Work that is still queued on the memory fails when its turn comes.
pub fn free(context: Context, kind: Kind, address: u64) -> Result {
    let mut live = LIVE.lock().unwrap();
    let allocation = live.get(&address).filter(|allocation| allocation.kind == kind).ok_or_else(|| {
        Status::InvalidValue
            .because(format!("{address:#x} does not start an allocation of the kind {kind:?}"))
    })?;
    context.owns(allocation.context, "memory")?;
    live.remove(&address);
    Ok(())
}

/// The allocation that holds a range.
pub fn holder(context: Context, address: u64, bytes: usize) -> Result<Weak<Allocation>> {
    let live = LIVE.lock().unwrap();
    let holds = |&(start, allocation): &(&u64, &Arc<Allocation>)| {
        ((address - start) as usize).checked_add(bytes).is_some_and(|end| end <= allocation.bytes)
    };
    let (_, allocation) = live.range(..=address).next_back().filter(holds).ok_or_else(|| {
        Status::InvalidValue
            .because(format!("the {bytes} bytes at {address:#x} are not within one allocation"))
    })?;
    context.owns(allocation.context, "memory")?;
    Ok(Arc::downgrade(allocation))
}
