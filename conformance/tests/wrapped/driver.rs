//! A third party's driver, made of the real OpenCL one. It can be given a flaw.
//!
//! It does its work only when something waits, and hands freed buffers out again. A driver may do both,
//! and they make a missing wait show on every run.

use std::collections::HashMap;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use einkorn::driver::{self, Dialect, Dimensions, Driver, Handle, Placement, Source};
use einkorn::{DeviceInfo, Error, Result};
use einkorn_conformance::Backend;

use crate::injection::Flaw;

/// Larger buffers are not kept for reuse.
const MAX_POOLED: usize = 1 << 20;

/// What the queues of one backend share.
#[derive(Default)]
pub struct Fixture {
    flaw: Option<Flaw>,
    /// The times that the flaw made a difference.
    pub changes: AtomicUsize,
    pool: Mutex<Vec<(usize, Handle)>>,
}

impl Fixture {
    pub fn new(flaw: Option<Flaw>) -> Arc<Self> {
        Arc::new(Self { flaw, ..Self::default() })
    }

    /// `limit` may hide some of the device's capabilities.
    pub fn backend(self: &Arc<Self>, name: &str, limit: fn(&mut DeviceInfo)) -> Backend {
        let fixture = Arc::clone(self);
        Backend::driver(name, move || {
            let inner = driver::open("opencl")?;
            let mut info = inner.info().clone();
            info.backend = "wrapped".to_owned();
            limit(&mut info);
            Ok(Wrapped { inner, info, fixture: Arc::clone(&fixture), state: Mutex::default() })
        })
    }
}

enum Work {
    Copy((Handle, usize), (Handle, usize), usize),
    Zero(Handle, usize, usize),
    Launch(Handle, Dimensions, Vec<Handle>, Vec<MaybeUninit<u8>>),
}

#[derive(Default)]
struct State {
    pending: Vec<Work>,
    sizes: HashMap<Handle, usize>,
    images: HashMap<String, Vec<u8>>,
}

struct Wrapped {
    inner: Box<dyn Driver>,
    info: DeviceInfo,
    fixture: Arc<Fixture>,
    state: Mutex<State>,
}

impl Wrapped {
    /// Whether to act on this flaw, which is only where it makes a difference.
    fn errs(&self, flaw: Flaw, matters: bool) -> bool {
        let errs = matters && self.fixture.flaw == Some(flaw);
        self.fixture.changes.fetch_add(errs.into(), Ordering::Relaxed);
        errs
    }

    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn queue(&self, work: Work) -> Result<()> {
        self.state().pending.push(work);
        Ok(())
    }

    fn wait(&self) -> Result<()> {
        for work in std::mem::take(&mut self.state().pending) {
            // SAFETY: the caller vouched for each call, and its buffers are live, if only in the pool.
            unsafe {
                match work {
                    Work::Copy(to, from, bytes) => self.inner.copy(to, from, bytes),
                    Work::Zero(to, offset, bytes) => self.inner.zero(to, offset, bytes),
                    Work::Launch(kernel, size, buffers, bytes) => {
                        self.inner.launch(kernel, size, &buffers, &bytes)
                    }
                }
            }?;
        }
        self.inner.fence()
    }

    fn wait_unless(&self, flaw: Flaw) -> Result<()> {
        let busy = !self.state().pending.is_empty();
        if self.errs(flaw, busy) { Ok(()) } else { self.wait() }
    }
}

impl Drop for Wrapped {
    fn drop(&mut self) {
        self.wait().unwrap();
        for (_, buffer) in self.fixture.pool.lock().unwrap().drain(..) {
            // SAFETY: nothing else names the buffer, and all OpenCL queues of a device share their buffers.
            unsafe { self.inner.free(buffer) }
        }
    }
}

// SAFETY: without a flaw, this is the inner driver with its work put off. Each flaw breaks the contract on
// purpose, and is used only on a case where all that comes of it is a wrong value in a live buffer.
unsafe impl Driver for Wrapped {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn dialect(&self) -> Dialect {
        self.inner.dialect()
    }

    fn context(&self) -> usize {
        self.inner.context()
    }

    fn compiler(&self) -> &str {
        // An empty name keeps a flawed driver out of the disk cache.
        if self.fixture.flaw.is_some() { "" } else { self.inner.compiler() }
    }

    fn compile(&self, source: &Source<'_>) -> Result<Vec<u8>> {
        let mut text = source.text.to_owned();
        let mut source = *source;
        match self.fixture.flaw {
            Some(flaw @ Flaw::Rewrites(from, to)) if self.errs(flaw, text.contains(from)) => {
                text = text.replace(from, to);
            }
            Some(flaw @ Flaw::Refuses(word)) if self.errs(flaw, text.contains(word)) => {
                let backend = self.info.backend.clone();
                let kernel = source.label.to_owned();
                return Err(Error::Compile {
                    backend,
                    kernel,
                    log: format!("<refused> \"{word}\" & \u{1b}[31m\0"),
                });
            }
            _ => {}
        }
        source.text = &text;
        let image = self.inner.compile(&source)?;
        let first = self.state().images.entry(source.label.to_owned()).or_insert(image.clone()).clone();
        Ok(if self.errs(Flaw::CachesByName, first != image) { first } else { image })
    }

    unsafe fn load(&self, image: &[u8], kernels: &[&str]) -> Result<Vec<Handle>> {
        // SAFETY: the contract is the same.
        unsafe { self.inner.load(image, kernels) }
    }

    unsafe fn max_block(&self, kernel: Handle) -> Result<usize> {
        // SAFETY: the contract is the same.
        Ok(unsafe { self.inner.max_block(kernel) }?.min(self.info.max_team_size))
    }

    fn allocate(&self, bytes: usize, placement: Placement) -> Result<Option<Handle>> {
        let mut pool = self.fixture.pool.lock().unwrap();
        let buffer = match pool.iter().rposition(|&(size, _)| size == bytes) {
            Some(place) => Some(pool.remove(place).1),
            None => self.inner.allocate(bytes, placement)?,
        };
        self.state().sizes.extend(buffer.map(|buffer| (buffer, bytes)));
        Ok(buffer)
    }

    unsafe fn free(&self, buffer: Handle) {
        self.wait_unless(Flaw::FreesUnderQueuedWork).unwrap();
        let bytes = self.state().sizes.remove(&buffer).unwrap();
        if bytes <= MAX_POOLED {
            self.fixture.pool.lock().unwrap().push((bytes, buffer));
        } else {
            self.wait().unwrap();
            // SAFETY: the contract is the same.
            unsafe { self.inner.free(buffer) }
        }
    }

    unsafe fn write(&self, to: Handle, offset: usize, from: &[MaybeUninit<u8>]) -> Result<()> {
        let offset =
            if self.errs(Flaw::Has32BitOffsets, offset >> 32 != 0) { offset as u32 as usize } else { offset };
        self.wait_unless(Flaw::WriteOvertakes)?;
        // SAFETY: the range is the caller's, or lower.
        unsafe { self.inner.write(to, offset, from) }
    }

    unsafe fn read(&self, to: &mut [MaybeUninit<u8>], from: Handle, offset: usize) -> Result<()> {
        self.wait_unless(Flaw::ReadDoesNotWait)?;
        // SAFETY: the contract is the same.
        unsafe { self.inner.read(to, from, offset) }
    }

    unsafe fn copy(&self, to: (Handle, usize), from: (Handle, usize), bytes: usize) -> Result<()> {
        let from = if self.errs(Flaw::CopyDropsAnOffset, from.1 != 0) { (from.0, 0) } else { from };
        self.queue(Work::Copy(to, from, bytes))
    }

    unsafe fn zero(&self, to: Handle, offset: usize, bytes: usize) -> Result<()> {
        let short = self.errs(Flaw::ZeroesWholeWords, bytes > 4 && !bytes.is_multiple_of(4));
        self.queue(Work::Zero(to, offset, if short { bytes & !3 } else { bytes }))
    }

    unsafe fn launch(
        &self,
        kernel: Handle,
        size: Dimensions,
        buffers: &[Handle],
        parameters: &[MaybeUninit<u8>],
    ) -> Result<()> {
        if let Some(flaw @ Flaw::AtLaunch(misbehaviour)) = self.fixture.flaw
            && self.errs(flaw, true)
        {
            misbehaviour.happen();
        }
        for earlier in &mut self.state().pending {
            if let Work::Launch(same, _, _, kept) = earlier
                && self.errs(Flaw::SharesArguments, *same == kernel)
            {
                parameters.clone_into(kept);
            }
        }
        self.queue(Work::Launch(kernel, size, buffers.to_vec(), parameters.to_vec()))
    }

    fn fence(&self) -> Result<()> {
        self.wait_unless(Flaw::FenceDoesNotWait)
    }
}
