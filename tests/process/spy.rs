//! A driver around OpenCL's that notes its calls, and can get one captured number wrong.

use std::any::Any;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::Mutex;

use einkorn::driver::{self, Concurrency, Dialect, Dimensions, Driver, Handle, Marker, Placement, Source};
use einkorn::{AnySpace, DeviceInfo, Result};

/// A captured `u32` of this value reaches a wrong driver's kernels one higher.
pub const TOKEN: u32 = 0x5eed_1e55;

/// The calls of all spies, in order. A marker is known by the place of its `record` here.
static CALLS: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub fn calls() -> Vec<String> {
    CALLS.lock().unwrap().clone()
}

fn note(call: impl Into<String>) -> usize {
    let mut calls = CALLS.lock().unwrap();
    calls.push(call.into());
    calls.len() - 1
}

pub fn space(wrong: bool) -> Result<AnySpace> {
    driver::space(Box::new(Spy { inner: driver::open("opencl")?, wrong }))
}

struct Spy {
    inner: Box<dyn Driver>,
    wrong: bool,
}

impl Spy {
    fn further(&self) -> &dyn Concurrency {
        self.inner.concurrency().expect("OpenCL has it")
    }
}

// SAFETY: it is the inner driver. The kernels that it gets wrong check their subscripts.
unsafe impl Driver for Spy {
    fn info(&self) -> &DeviceInfo {
        self.inner.info()
    }

    fn dialect(&self) -> Dialect {
        self.inner.dialect()
    }

    fn context(&self) -> usize {
        self.inner.context()
    }

    fn compiler(&self) -> &str {
        self.inner.compiler()
    }

    fn compile(&self, source: &Source<'_>) -> Result<Vec<u8>> {
        self.inner.compile(source)
    }

    unsafe fn load(&self, image: &[u8], kernels: &[&str]) -> Result<Vec<Handle>> {
        // SAFETY: the contract is the same.
        unsafe { self.inner.load(image, kernels) }
    }

    unsafe fn max_block(&self, kernel: Handle) -> Result<usize> {
        // SAFETY: the contract is the same.
        unsafe { self.inner.max_block(kernel) }
    }

    fn allocate(&self, bytes: usize, placement: Placement) -> Result<Option<Handle>> {
        self.inner.allocate(bytes, placement)
    }

    unsafe fn free(&self, buffer: Handle) {
        // SAFETY: the contract is the same.
        unsafe { self.inner.free(buffer) }
    }

    unsafe fn write(&self, to: Handle, offset: usize, from: &[MaybeUninit<u8>]) -> Result<()> {
        note("write");
        // SAFETY: the contract is the same.
        unsafe { self.inner.write(to, offset, from) }
    }

    unsafe fn read(&self, to: &mut [MaybeUninit<u8>], from: Handle, offset: usize) -> Result<()> {
        note("read");
        // SAFETY: the contract is the same.
        unsafe { self.inner.read(to, from, offset) }
    }

    unsafe fn copy(&self, to: (Handle, usize), from: (Handle, usize), bytes: usize) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe { self.inner.copy(to, from, bytes) }
    }

    unsafe fn zero(&self, to: Handle, offset: usize, bytes: usize) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe { self.inner.zero(to, offset, bytes) }
    }

    unsafe fn launch(
        &self,
        kernel: Handle,
        dimensions: Dimensions,
        buffers: &[Handle],
        parameters: &[MaybeUninit<u8>],
    ) -> Result<()> {
        note("launch");
        let mut parameters = parameters.to_vec();
        for word in parameters.as_chunks_mut::<4>().0.iter_mut().filter(|_| self.wrong) {
            // SAFETY: these tests capture nothing that has padding.
            if word.map(|byte| unsafe { byte.assume_init() }) == TOKEN.to_le_bytes() {
                *word = (TOKEN + 1).to_le_bytes().map(MaybeUninit::new);
            }
        }
        // SAFETY: the parameters have the same layout.
        unsafe { self.inner.launch(kernel, dimensions, buffers, &parameters) }
    }

    fn fence(&self) -> Result<()> {
        note("fence");
        self.inner.fence()
    }

    fn concurrency(&self) -> Option<&dyn Concurrency> {
        Some(self)
    }
}

// SAFETY: it is the inner driver.
unsafe impl Concurrency for Spy {
    fn new_queue(&self) -> Result<Box<dyn Driver>> {
        Ok(Box::new(Self { inner: self.further().new_queue()?, ..*self }))
    }

    fn record(&self, timed: bool) -> Result<Box<dyn Marker>> {
        Ok(Box::new(Numbered(self.further().record(timed)?, note("record"))))
    }

    fn wait_for(&self, marker: &dyn Marker) -> Result<()> {
        let Some(Numbered(inner, number)) = (marker as &dyn Any).downcast_ref() else { return marker.wait() };
        note(format!("device waits for {number}"));
        self.further().wait_for(&**inner)
    }

    unsafe fn host_address(&self, buffer: Handle) -> Option<NonNull<u8>> {
        // SAFETY: the contract is the same.
        unsafe { self.further().host_address(buffer) }
    }

    unsafe fn start_write(&self, to: Handle, offset: usize, from: *const u8, bytes: usize) -> Result<()> {
        note("start write");
        // SAFETY: the contract is the same.
        unsafe { self.further().start_write(to, offset, from, bytes) }
    }

    unsafe fn start_read(&self, to: *mut u8, from: Handle, offset: usize, bytes: usize) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe { self.further().start_read(to, from, offset, bytes) }
    }
}

struct Numbered(Box<dyn Marker>, usize);

// SAFETY: it is the inner marker.
unsafe impl Marker for Numbered {
    fn is_reached(&self) -> Result<bool> {
        self.0.is_reached()
    }

    fn wait(&self) -> Result<()> {
        note(format!("host waits for {}", self.1));
        self.0.wait()
    }
}
