//! The worker pool: threads that a launch borrows from a Rayon pool.
//!
//! Entering that pool and waiting for it costs over 10 µs. So the caller starts the work itself, and
//! never waits for a worker that has not arrived. A worker spins briefly after each job, so a
//! run of launches pays for one wake-up, and each thread meets the same data again in its cache.

use std::cell::UnsafeCell;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};

use einkorn_core::internal::{Flow, Threads};
use rayon::ThreadPool;

/// How long a worker waits for another job before it returns to Rayon.
const SPIN_TIME: Duration = Duration::from_micros(100);

// The fields of `JobCell::state`.
const OPEN: u64 = 1;
const ONE_INSIDE: u64 = 2;
const ONE_JOB: u64 = 1 << 32;

type Job<'a> = &'a (dyn Fn(&WorkerPool, usize) + Sync);

/// Slot 0 is the caller's. Each is on its own pair of cache lines, which x86 fetches together.
#[derive(Default)]
#[repr(align(128))]
struct Slot {
    /// Whether a worker has this slot, or is on its way to it.
    taken: AtomicBool,
    /// The first block of this slot's share that nobody has claimed.
    next: AtomicUsize,
}

#[repr(align(128))]
struct JobCell {
    /// The job's number, the count of workers inside it, and whether more may enter.
    state: AtomicU64,
    /// The job and the number of slots that it wants.
    job: UnsafeCell<Option<(Job<'static>, usize)>>,
}

// SAFETY: the job is written only while it is closed and empty, and read only from inside.
unsafe impl Sync for JobCell {}

pub struct WorkerPool {
    /// `None` for the Rayon pool that the caller is in, or else the global one.
    rayon: Option<Arc<ThreadPool>>,
    slots: Box<[Slot]>,
    in_use: AtomicBool,
    current: JobCell,
}

impl WorkerPool {
    pub fn new(rayon: Option<Arc<ThreadPool>>, threads: usize) -> Arc<Self> {
        let slots = (0..threads).map(|_| Slot::default()).collect();
        let current = JobCell { state: AtomicU64::new(0), job: UnsafeCell::new(None) };
        Arc::new(Self { rayon, slots, in_use: AtomicBool::new(false), current })
    }

    pub fn threads(&self) -> usize {
        self.slots.len()
    }

    /// Runs `work` over all of `0..blocks`, in runs. A thread stops at its first error.
    pub fn run_stealing(self: &Arc<Self>, blocks: usize, work: &(dyn Fn(Range<usize>) -> Flow<()> + Sync)) {
        let slots = self.threads().min(blocks);
        let first = move |slot: usize| blocks * slot / slots;
        self.run(slots, &first, &|pool, own| {
            // A thread takes from its own share, and then from the others'.
            for slot in (own..slots).chain(0..own) {
                let next = &pool.slots[slot].next;
                let end = first(slot + 1);
                // Runs shrink towards the end, so that the threads finish together.
                let run = |start: usize| start..start + (end - start).div_ceil(8);
                while let Ok(start) =
                    next.fetch_update(Relaxed, Relaxed, |start| (start < end).then(|| run(start).end))
                {
                    if work(run(start)).is_err() {
                        return;
                    }
                }
            }
        });
    }

    /// Runs `work` over all of `0..blocks`, which the threads take in order, `chunk` at a time.
    pub fn run_dynamic(
        self: &Arc<Self>,
        blocks: usize,
        chunk: usize,
        work: &(dyn Fn(Range<usize>) -> Flow<()> + Sync),
    ) {
        let (chunk, chunks) = (chunk.min(blocks), blocks.div_ceil(chunk));
        self.run(self.threads().min(chunks), &|_| 0, &|pool, _| {
            let tickets = std::iter::repeat_with(|| pool.slots[0].next.fetch_add(1, Relaxed));
            let mut starts = tickets.take_while(|&ticket| ticket < chunks).map(|ticket| ticket * chunk);
            // The launch has the fault.
            let _ = starts.try_for_each(|start| work(start..(start + chunk).min(blocks)));
        });
    }

    /// Runs `work` here, and on each of up to `slots - 1` workers that arrives before it ends.
    pub fn broadcast(self: &Arc<Self>, slots: usize, work: &(dyn Fn() + Sync)) {
        self.run(slots.min(self.threads()), &|_| 0, &|_, _| work());
    }

    fn run(self: &Arc<Self>, slots: usize, first: &dyn Fn(usize) -> usize, job: Job<'_>) {
        if self.in_use.swap(true, Acquire) {
            // Another thread is launching on this space.
            return Self::new(self.rayon.clone(), self.threads()).run(slots, first, job);
        }
        for (position, slot) in self.slots[..slots].iter().enumerate() {
            slot.next.store(first(position), Relaxed);
        }
        // SAFETY: the job cell is closed and empty. `JobGuard` keeps the job alive until it is so again.
        unsafe { *self.current.job.get() = Some((std::mem::transmute::<Job<'_>, Job<'static>>(job), slots)) };
        let _guard = JobGuard(self);
        self.current.state.fetch_add(ONE_JOB + OPEN, SeqCst);
        self.wake(1..slots.min(2));
        job(self, 0);
    }

    fn wake(self: &Arc<Self>, slots: Range<usize>) {
        for slot in slots.filter(|&slot| {
            !self.slots[slot].taken.load(SeqCst) && !self.slots[slot].taken.swap(true, SeqCst)
        }) {
            let pool = Arc::clone(self);
            match &self.rayon {
                Some(rayon) => rayon.spawn(move || pool.work_loop(slot)),
                None => rayon::spawn(move || pool.work_loop(slot)),
            }
        }
    }

    fn work_loop(self: &Arc<Self>, slot: usize) {
        let state = &self.current.state;
        let taken = &self.slots[slot].taken;
        let mut last_job = None;
        let mut idle = Backoff::default();
        loop {
            let is_new = |now: u64| now & OPEN != 0 && Some(now / ONE_JOB) != last_job;
            if let Ok(now) =
                state.fetch_update(AcqRel, Relaxed, |now| is_new(now).then_some(now + ONE_INSIDE))
            {
                // SAFETY: this thread is inside, so the job is alive and nothing writes it.
                if let Some((job, slots)) = unsafe { *self.current.job.get() }
                    && slot < slots
                {
                    // Each worker wakes two more, so no thread makes many system calls.
                    self.wake(2 * slot..(2 * slot + 2).min(slots));
                    job(self, slot);
                    idle = Backoff::default();
                }
                state.fetch_sub(ONE_INSIDE, Release);
                last_job = Some(now / ONE_JOB);
            } else if idle.spin() > SPIN_TIME {
                // A job posted just now has either seen the free slot, or is seen here.
                taken.store(false, SeqCst);
                if !is_new(state.load(SeqCst)) || taken.swap(true, SeqCst) {
                    return;
                }
            }
        }
    }
}

// SAFETY: `run_stealing` runs each block once, and returns when all have ended.
unsafe impl Threads for WorkerPool {
    fn run_blocks(self: Arc<Self>, blocks: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
        self.run_stealing(blocks, &|share| {
            work(share);
            Ok(())
        });
    }
}

/// Ends a job, also if it unwinds.
struct JobGuard<'a>(&'a WorkerPool);

impl Drop for JobGuard<'_> {
    fn drop(&mut self) {
        let state = &self.0.current.state;
        if state.fetch_sub(OPEN, AcqRel) % ONE_JOB != OPEN {
            wait_until(|| state.load(Acquire).is_multiple_of(ONE_JOB));
        }
        self.0.in_use.store(false, Release);
    }
}

/// Measures a wait, and reads the clock only now and then.
#[derive(Default)]
struct Backoff {
    spins: u32,
    since: Option<Instant>,
    waited: Duration,
}

impl Backoff {
    /// Pauses for a moment, and gives the time waited so far.
    fn spin(&mut self) -> Duration {
        std::hint::spin_loop();
        self.spins = self.spins.wrapping_add(1);
        if self.spins.is_multiple_of(64) || self.waited > SPIN_TIME {
            self.waited = self.since.get_or_insert_with(Instant::now).elapsed();
        }
        self.waited
    }
}

/// Waits for another thread that is at work. It may need this core, or much longer.
pub fn wait_until(done: impl Fn() -> bool) {
    let mut backoff = Backoff::default();
    while !done() {
        match backoff.spin() {
            waited if waited > 20 * SPIN_TIME => std::thread::sleep((waited / 32).min(10 * SPIN_TIME)),
            waited if waited > SPIN_TIME => std::thread::yield_now(),
            _ => {}
        }
    }
}
