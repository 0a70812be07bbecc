//! Device memory that a stream has freed, kept for its next allocations.
//!
//! The vendors' own free waits for the device. A cached block needs no wait, since its next work goes to the
//! stream that its last work is on. Blocks come from `cuMemAlloc` and `hipMalloc`, which any MPI can take.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use einkorn_core::DeviceInfo;
use einkorn_device::Handle;

use crate::api::{Named, object};
use crate::{Context, Failure, call, lock};

/// All streams together cache at most this fraction of a device's memory.
const SHARE: u64 = 8;
/// A block is larger than its request by at most this fraction of the request.
const SLACK: usize = 8;
/// What even the smallest block takes of a device.
const GRANULE: usize = 512;

/// One stream's blocks.
pub(crate) struct Pool<C> {
    device: Named<C>,
    stream: Handle,
    budget: Arc<Budget>,
    blocks: Mutex<Blocks>,
}

#[derive(Default)]
struct Blocks {
    /// The size of each that is in use.
    lent: HashMap<u64, usize>,
    /// By size and then address, so that a loop gets the same addresses each time, and its graph is replayed.
    cached: BTreeSet<(usize, u64)>,
}

impl<C: Context> Pool<C> {
    /// # Safety
    /// The stream is the context's. It lives until a `release` that no `keep` follows.
    pub(crate) unsafe fn new(device: Named<C>, stream: Handle, info: &DeviceInfo) -> Arc<Self> {
        let pool = Arc::new(Self { device, stream, budget: Budget::of(info), blocks: Mutex::default() });
        let mut pools = lock(&pool.budget.pools);
        pools.retain(|other| other.strong_count() > 0);
        pools.push(Arc::downgrade(&pool) as _);
        drop(pools);
        pool
    }

    /// The context is bound.
    pub(crate) fn allocate(&self, bytes: usize) -> Result<u64, Failure> {
        let slack = bytes / SLACK;
        let mut blocks = lock(&self.blocks);
        let fits = (bytes, 0)..=(bytes + slack, u64::MAX);
        let found = blocks.cached.extract_if(fits, |_| true).next();
        if let Some((size, address)) = found {
            self.budget.refund(size);
            blocks.lent.insert(address, size);
            return Ok(address);
        }
        // A size that creeps up would never find a block, so it gets room to grow. Any other is exact,
        // which wastes nothing, and lets a memory checker see the end.
        let has_grown = blocks.cached.range((bytes - slack, 0)..(bytes, 0)).next().is_some();
        drop(blocks);
        if has_grown && let Ok(address) = self.new_block(bytes + slack) {
            return Ok(address);
        }
        self.with_room(|| self.new_block(bytes))
    }

    fn new_block(&self, size: usize) -> Result<u64, Failure> {
        let mut address = 0;
        // SAFETY: the call only writes `address`.
        unsafe { call!(self.device.context.api().allocate, &mut address, size) }?;
        lock(&self.blocks).lent.insert(address, size);
        Ok(address)
    }

    /// Makes a call that takes memory. If there is too little, it empties the device's caches and calls again.
    #[inline]
    pub(crate) fn with_room<T>(&self, mut call: impl FnMut() -> Result<T, Failure>) -> Result<T, Failure> {
        match call() {
            Err(failure) if failure.status == self.device.context.api().out_of_memory => {
                self.budget.release_all();
                // Another stream may be in another context of the device.
                self.device.context.bind().and_then(|()| call())
            }
            outcome => outcome,
        }
    }

    /// Takes a buffer back, unless it is not the pool's or there is no room. The caller must then free it.
    ///
    /// # Safety
    /// The buffer is not used again, and any work that is pending on it is on this stream.
    pub(crate) unsafe fn keep(&self, buffer: Handle) -> bool {
        let Some(size) = lock(&self.blocks).lent.remove(&buffer.0) else { return false };
        if footprint(size) > self.budget.limit {
            return false;
        }
        // Old blocks make way, or a program's earlier phase would hold the budget for good.
        let charged = self.budget.charge(size) || {
            self.release();
            self.budget.charge(size) || {
                self.budget.release_all();
                self.budget.charge(size)
            }
        };
        charged && lock(&self.blocks).cached.insert((size, buffer.0))
    }
}

/// A pool of any vendor.
pub(crate) trait Cache: Send + Sync {
    /// Gives the cached blocks back to the vendor, after a wait for their stream. Any thread may call it.
    fn release(&self);
}

impl<C: Context> Cache for Pool<C> {
    fn release(&self) {
        // The lock is held to the end, since the stream's drop comes here before it destroys the stream.
        let mut blocks = lock(&self.blocks);
        if blocks.cached.is_empty() {
            return;
        }
        // SAFETY: the stream is live while it has cached blocks. If the wait fails, it runs nothing more.
        let _ = self.device.bound(|api| unsafe { call!(api.synchronize_stream, object(self.stream)) });
        for (size, address) in mem::take(&mut blocks.cached) {
            // SAFETY: the work on the block has ended, and nothing else names it.
            let _ = self.device.bound(|api| unsafe { call!(api.free, address) });
            self.budget.refund(size);
        }
    }
}

/// What the pools of one device share.
struct Budget {
    limit: usize,
    cached: AtomicUsize,
    pools: Mutex<Vec<Weak<dyn Cache>>>,
}

fn footprint(size: usize) -> usize {
    size.next_multiple_of(GRANULE)
}

impl Budget {
    fn of(info: &DeviceInfo) -> Arc<Self> {
        static BY_DEVICE: Mutex<BTreeMap<String, Arc<Budget>>> = Mutex::new(BTreeMap::new());
        let new = || {
            let is_off = std::env::var_os("EINKORN_POOL").is_some_and(|value| value == "off");
            let limit = if is_off { 0 } else { info.memory.unwrap_or(0) / SHARE };
            Arc::new(Self { limit: limit as usize, cached: AtomicUsize::new(0), pools: Mutex::default() })
        };
        Arc::clone(lock(&BY_DEVICE).entry(info.backend.clone()).or_insert_with(new))
    }

    fn charge(&self, size: usize) -> bool {
        let add = |cached| Some(cached + footprint(size)).filter(|&total| total <= self.limit);
        self.cached.fetch_update(Relaxed, Relaxed, add).is_ok()
    }

    fn refund(&self, size: usize) {
        self.cached.fetch_sub(footprint(size), Relaxed);
    }

    /// The caller holds no pool's lock.
    #[cold]
    fn release_all(&self) {
        let pools = lock(&self.pools).clone();
        pools.iter().filter_map(Weak::upgrade).for_each(|pool| pool.release());
    }
}
