//! The driver: one non-blocking stream, with its modules and memory.

use std::collections::HashSet;
use std::ffi::CString;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use einkorn_core::{DeviceInfo, Error, Result};
use einkorn_device::{
    Concurrency, Dialect, Dimensions, Driver, Graphs, Handle, MAX_BUFFERS, Placement, Source,
};

use crate::api::{Named, handle, object};
use crate::pool::{Cache, Pool};
use crate::staging::Staging;
use crate::{Api, Compiler, Context, Failure, Object, call, lock};

/// A [`Driver`] for a CUDA or HIP device.
pub struct Stream<C: Context> {
    pub(crate) device: Named<C>,
    info: DeviceInfo,
    pub(crate) compiler: Compiler,
    pub(crate) stream: Handle,
    /// Whether the stream is another library's.
    adopted: bool,
    /// Each module with its image, which HIP goes on reading after the load.
    modules: Mutex<Vec<(Handle, Vec<u128>)>>,
    /// The device's and the host's address of each mailbox.
    mailboxes: Mutex<Vec<(Handle, Handle)>>,
    pinned: Mutex<HashSet<Handle>>,
    pool: Arc<Pool<C>>,
    staging: Mutex<Staging>,
}

pub(crate) fn address(buffer: Handle, offset: usize) -> u64 {
    buffer.0 + offset as u64
}

impl<C: Context> Stream<C> {
    /// Creates a stream in the context.
    ///
    /// # Safety
    /// The information and the compiler are those of the context's device.
    pub unsafe fn open(context: C, info: DeviceInfo, compiler: Compiler) -> Result<Box<dyn Driver>> {
        let api = context.api();
        let mut stream = ptr::null_mut();
        // SAFETY: the context is bound, and the call only writes `stream`.
        let created =
            context.bind().and_then(|()| unsafe { call!(api.create_stream, &mut stream, api.non_blocking) });
        if let Err(failure) = created {
            let reason = format!("{}; check that the device is free for use", context.describe(failure));
            return Err(Error::Unavailable { backend: info.backend, reason });
        }
        Ok(Self::on(context, info, compiler, stream, false))
    }

    /// Works on another library's stream.
    ///
    /// # Safety
    /// As for `open`. The stream is the context's, and outlives the driver.
    pub unsafe fn adopt(
        context: C,
        info: DeviceInfo,
        compiler: Compiler,
        stream: Object,
    ) -> Result<Box<dyn Driver>> {
        /// Both vendors' name for a stream that is another in each thread.
        const PER_THREAD: usize = 2;
        if stream.addr() == PER_THREAD {
            return Err(Error::Unsupported {
                backend: info.backend,
                request: "adopt the per-thread stream".to_owned(),
                reason: "a space is one queue in all threads".to_owned(),
            });
        }
        Ok(Self::on(context, info, compiler, stream, true))
    }

    fn on(
        context: C,
        info: DeviceInfo,
        compiler: Compiler,
        stream: Object,
        adopted: bool,
    ) -> Box<dyn Driver> {
        let device = Named { context, backend: info.backend.as_str().into() };
        let stream = handle(stream);
        Box::new(Self {
            // SAFETY: the stream outlives the driver, whose drop releases the pool.
            pool: unsafe { Pool::new(device.clone(), stream, &info) },
            device,
            info,
            compiler,
            stream,
            adopted,
            modules: Mutex::default(),
            mailboxes: Mutex::default(),
            pinned: Mutex::default(),
            staging: Mutex::default(),
        })
    }

    /// Makes calls on the stream.
    #[inline]
    pub(crate) fn bound<T>(&self, calls: impl FnOnce(&Api, Object) -> Result<T, Failure>) -> Result<T> {
        self.device.bound(|api| calls(api, object(self.stream)))
    }

    /// The host's address of a buffer, if it is a mailbox.
    pub(crate) fn mailbox(&self, buffer: Handle) -> Option<*mut MaybeUninit<u8>> {
        lock(&self.mailboxes)
            .iter()
            .find(|mailbox| mailbox.0 == buffer)
            .map(|mailbox| object(mailbox.1).cast())
    }

    fn allocate_mailbox(&self, api: &Api, bytes: usize) -> Result<u64, Failure> {
        let mut host = ptr::null_mut();
        let mut device = 0;
        // SAFETY: the call only writes `host`.
        unsafe { call!(api.allocate_host, &mut host, bytes, api.mapped) }?;
        // SAFETY: the memory was just allocated as mapped.
        unsafe { call!(api.map_host, &mut device, host, 0) }.inspect_err(|_| {
            // SAFETY: nothing else names the memory.
            let _ = unsafe { call!(api.free_host, host) };
        })?;
        lock(&self.mailboxes).push((Handle(device), handle(host)));
        Ok(device)
    }

    fn allocate_pinned(&self, api: &Api, bytes: usize) -> Result<u64, Failure> {
        let mut host = ptr::null_mut();
        // SAFETY: the call only writes `host`.
        unsafe { call!(api.allocate_host, &mut host, bytes, 0) }?;
        lock(&self.pinned).insert(handle(host));
        Ok(handle(host).0)
    }

    fn allocate_unified(&self, api: &Api, bytes: usize) -> Result<u64, Failure> {
        let mut address = 0;
        // SAFETY: the call only writes `address`.
        unsafe { call!(api.allocate_managed, &mut address, bytes, api.attach_global) }?;
        // SAFETY: the range is the new allocation.
        unsafe { self.device.context.prepare_managed(address, bytes) }.inspect_err(|_| {
            // SAFETY: nothing else names the memory.
            let _ = unsafe { call!(api.free, address) };
        })?;
        Ok(address)
    }
}

impl<C: Context> Drop for Stream<C> {
    fn drop(&mut self) {
        // A wait that fails means that the context is dead, and runs nothing more.
        let _ = self.fence();
        self.pool.release();
        // SAFETY: the stream's work has ended.
        let _ = self.bound(|api, _| unsafe { lock(&self.staging).release(api) });
        for (module, image) in lock(&self.modules).drain(..) {
            // SAFETY: the module's kernels have ended, and none is launched again.
            if self.bound(|api, _| unsafe { call!(api.unload_module, object(module)) }).is_err() {
                image.leak();
            }
        }
        if !self.adopted {
            // SAFETY: the stream is not used again.
            let _ = self.bound(|api, stream| unsafe { call!(api.destroy_stream, stream) });
        }
    }
}

// SAFETY: all work goes to one stream, and the host waits for it before touching what it uses.
unsafe impl<C: Context> Driver for Stream<C> {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn dialect(&self) -> Dialect {
        C::DIALECT
    }

    fn context(&self) -> usize {
        self.device.context.id()
    }

    fn compiler(&self) -> &str {
        self.compiler.identity()
    }

    fn compile(&self, source: &Source<'_>) -> Result<Vec<u8>> {
        self.compiler.compile(&self.info.backend, source)
    }

    unsafe fn load(&self, image: &[u8], kernels: &[&str]) -> Result<Vec<Handle>> {
        let names: Result<Vec<_>, _> = kernels.iter().map(|&name| CString::new(name)).collect();
        let names = names.map_err(|_| self.device.error("a kernel's name holds a NUL byte".to_owned()))?;
        // An ELF image must be aligned, and PTX must end in a zero.
        let mut aligned = vec![0_u128; image.len() / size_of::<u128>() + 1];
        // SAFETY: the target is new, and longer than the source.
        unsafe { ptr::copy_nonoverlapping(image.as_ptr(), aligned.as_mut_ptr().cast(), image.len()) };

        self.bound(|api, _| {
            let mut module = ptr::null_mut();
            // SAFETY: the caller vouches for the image, and the copy outlives the module.
            let load = || unsafe { call!(api.load_module, &mut module, aligned.as_ptr().cast()) };
            self.pool.with_room(load)?;
            lock(&self.modules).push((handle(module), aligned));
            let find = |name: &CString| {
                let mut kernel = ptr::null_mut();
                // SAFETY: the module is loaded, and the name is a C string.
                unsafe { call!(api.find_kernel, &mut kernel, module, name.as_ptr()) }?;
                // SAFETY: the kernel is loaded, and the limit is the device's.
                unsafe { self.device.context.allow_shared(kernel, self.info.team_memory) }
                    .map(|()| handle(kernel))
            };
            names.iter().map(find).collect()
        })
    }

    unsafe fn max_block(&self, kernel: Handle) -> Result<usize> {
        let mut threads = 0;
        // SAFETY: the kernel is loaded.
        self.bound(|api, _| unsafe {
            call!(api.kernel_attribute, &mut threads, api.max_threads, object(kernel))
        })?;
        Ok(usize::try_from(threads).unwrap_or(0).min(self.info.max_team_size))
    }

    fn allocate(&self, bytes: usize, placement: Placement) -> Result<Option<Handle>> {
        // Past this, a library's own rounding up could overflow.
        if isize::try_from(bytes).is_err() {
            return Ok(None);
        }
        self.bound(|api, _| {
            let bytes = bytes.max(1);
            let allocated = match placement {
                Placement::Mailbox => self.pool.with_room(|| self.allocate_mailbox(api, bytes)),
                Placement::Pinned => self.pool.with_room(|| self.allocate_pinned(api, bytes)),
                Placement::Unified => self.pool.with_room(|| self.allocate_unified(api, bytes)),
                _ => self.pool.allocate(bytes),
            };
            match allocated {
                Err(failure) if failure.status == api.out_of_memory => Ok(None),
                allocated => allocated.map(|device| Some(Handle(device))),
            }
        })
    }

    unsafe fn free(&self, buffer: Handle) {
        // SAFETY: the caller gives the buffer up, and has waited for the work of other streams on it.
        if unsafe { self.pool.keep(buffer) } {
            return;
        }
        let mailbox = lock(&self.mailboxes).extract_if(.., |mailbox| mailbox.0 == buffer).next();
        let host = mailbox.map(|(_, host)| host).or_else(|| lock(&self.pinned).take(&buffer));
        // Neither vendor promises that a free waits for a non-blocking stream.
        let _ = self.fence();
        let _ = self.bound(|api, _| match host {
            // SAFETY: the work on the memory has ended, and the caller gives it up.
            Some(host) => unsafe { call!(api.free_host, object(host)) },
            // SAFETY: likewise.
            None => unsafe { call!(api.free, buffer.0) },
        });
    }

    unsafe fn write(&self, to: Handle, offset: usize, from: &[MaybeUninit<u8>]) -> Result<()> {
        if let Some(host) = self.mailbox(to) {
            self.fence()?;
            for (at, byte) in (offset..).zip(from) {
                // SAFETY: the byte is initialised, and its place is in the mailbox. Other threads only peek atomically.
                unsafe { AtomicU8::from_ptr(host.add(at).cast()).store(byte.assume_init(), Relaxed) };
            }
            return Ok(());
        }
        self.bound(|api, stream| {
            let mut staging = lock(&self.staging);
            // SAFETY: the stream is this driver's.
            let staged = unsafe { staging.stage(api, stream, from) }?;
            let source = staged.map_or(from.as_ptr().cast(), Object::cast_const);
            // SAFETY: the range is in the buffer, and the source is staged, or borrowed until the wait has ended.
            unsafe { call!(api.upload, address(to, offset), source, from.len(), stream) }?;
            if staged.is_some() {
                return Ok(());
            }
            // SAFETY: the stream is live. Only a wait ends the use of a source that happens to be pinned.
            unsafe { call!(api.synchronize_stream, stream) }
        })
    }

    unsafe fn read(&self, to: &mut [MaybeUninit<u8>], from: Handle, offset: usize) -> Result<()> {
        if let Some(host) = self.mailbox(from) {
            self.fence()?;
            // SAFETY: the range is in the mailbox, and no kernel is running.
            unsafe { ptr::copy_nonoverlapping(host.add(offset), to.as_mut_ptr(), to.len()) };
            return Ok(());
        }
        // SAFETY: the range is in the buffer, and the target is borrowed until the wait has ended.
        self.bound(|api, stream| unsafe {
            call!(api.download, to.as_mut_ptr().cast(), address(from, offset), to.len(), stream)?;
            call!(api.synchronize_stream, stream)
        })
    }

    unsafe fn copy(&self, to: (Handle, usize), from: (Handle, usize), bytes: usize) -> Result<()> {
        let (to, from) = (address(to.0, to.1), address(from.0, from.1));
        // SAFETY: the ranges are in their buffers, and apart.
        self.bound(|api, stream| unsafe { call!(api.copy, to, from, bytes, stream) })
    }

    unsafe fn zero(&self, to: Handle, offset: usize, bytes: usize) -> Result<()> {
        // SAFETY: the range is in the buffer.
        self.bound(|api, stream| unsafe { call!(api.fill, address(to, offset), 0, bytes, stream) })
    }

    unsafe fn launch(
        &self,
        kernel: Handle,
        dimensions: Dimensions,
        buffers: &[Handle],
        parameters: &[MaybeUninit<u8>],
    ) -> Result<()> {
        // A kernel's first launch may allocate its threads' frames.
        self.bound(|api, stream| {
            // SAFETY: the contract is the same, and a launch that is refused has run nothing.
            self.pool.with_room(|| unsafe { launch(api, stream, kernel, dimensions, buffers, parameters) })
        })
    }

    fn fence(&self) -> Result<()> {
        // SAFETY: the stream is live.
        self.bound(|api, stream| unsafe { call!(api.synchronize_stream, stream) })
    }

    fn concurrency(&self) -> Option<&dyn Concurrency> {
        Some(self)
    }

    fn graphs(&self) -> Option<&dyn Graphs> {
        Some(self)
    }

    fn native(&self) -> Result<Option<Handle>> {
        self.bound(|_, _| Ok(Some(self.stream)))
    }
}

/// # Safety
/// As for [`Driver::launch`]. The stream is live, and its context is bound.
#[inline]
pub(crate) unsafe fn launch(
    api: &Api,
    stream: Object,
    kernel: Handle,
    Dimensions { blocks, threads, shared_bytes: shared, .. }: Dimensions,
    buffers: &[Handle],
    parameters: &[MaybeUninit<u8>],
) -> Result<(), Failure> {
    // The slot after the last buffer keeps its first value, and the vendor reads no further.
    let mut arguments: [Object; MAX_BUFFERS + 1] = [parameters.as_ptr().cast_mut().cast(); _];
    for (argument, buffer) in arguments.iter_mut().zip(buffers) {
        *argument = ptr::from_ref(&buffer.0).cast_mut().cast();
    }
    let kernel = object(kernel);
    let arguments = arguments.as_mut_ptr();
    // SAFETY: the caller matches the arguments to the kernel. They are only read, and before the return.
    unsafe {
        call!(api.launch, kernel, blocks, 1, 1, threads, 1, 1, shared, stream, arguments, ptr::null_mut())
    }
}
