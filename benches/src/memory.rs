//! The memory that a reduce and a scan take beyond their views.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize};

use anyhow::Result;
use einkorn::DeviceInfo;
use einkorn_bench::Workload;

use crate::report::{Row, Unit};

/// One row for each pattern, as a percentage of its views. Each gets a new space, so the first launch counts.
///
/// On the host this is the peak of the heap, and on CUDA the device memory that the space keeps.
/// Other devices have no meter here, and get no rows.
pub fn rows(info: &DeviceInfo, log2n: u32) -> Result<Vec<Row>> {
    let cuda = einkorn_bench::program::cuda_device(info);
    if !info.is_host() && cuda.is_none() {
        return Ok(Vec::new());
    }
    let row = |(name, workload): (&str, Workload)| {
        let mut job = workload.prepare(&einkorn::open(&info.backend)?, log2n)?;
        let extra = match cuda {
            #[cfg(feature = "cuda")]
            Some(device) => crate::cuda::memory_kept(device, || job.run(1))?,
            _ => heap_peak(|| job.run(1))?,
        };
        let views = workload.bytes(log2n).expect("both workloads move each byte of their views once");
        Ok(Row::alone(name.to_owned(), Unit::PercentOfViews, vec![100.0 * extra as f64 / views as f64]))
    };
    [("reduce-extra-memory", Workload::Dot), ("scan-extra-memory", Workload::ScanU32)]
        .into_iter()
        .map(row)
        .collect()
}

/// How far the heap rises above its present size during `work`.
fn heap_peak(work: impl FnOnce() -> Result<()>) -> Result<usize> {
    GROWTH.store(0, Relaxed);
    PEAK.store(0, Relaxed);
    METERED.store(true, Relaxed);
    let outcome = work();
    METERED.store(false, Relaxed);
    outcome.map(|()| PEAK.load(Relaxed) as usize)
}

/// Off while anything is timed, since threads would contend for the counters.
static METERED: AtomicBool = AtomicBool::new(false);
static GROWTH: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(bytes: isize) {
    if METERED.load(Relaxed) {
        PEAK.fetch_max(GROWTH.fetch_add(bytes, Relaxed) + bytes, Relaxed);
    }
}

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's duties are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's duties are the same.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the caller's duties are the same.
        unsafe { System.dealloc(block, layout) }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_peak_counts_memory_that_was_freed_again() {
        let work = || {
            drop(std::hint::black_box(vec![0_u8; 8 << 20]));
            Ok(())
        };
        // Other tests allocate a little at the same time.
        assert!((7 << 20..9 << 20).contains(&super::heap_peak(work).unwrap()));
    }
}
