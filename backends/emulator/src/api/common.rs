//! The calls that differ between CUDA and HIP only in name.

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::mem::MaybeUninit;

use super::shared;
use crate::Vendor;
use crate::context::Context;
use crate::memory::{self, Kind};
use crate::module::{KERNELS, Kernel, MODULES, Module};
use crate::run::{Argument, Launch};
use crate::settings::SETTINGS;
use crate::status::{Result, Status};
use crate::stream::{STREAMS, Stream, Work};

const NON_BLOCKING: c_uint = 1;
const ATTACH_GLOBAL: c_uint = 1;
const MAPPED: c_uint = 2;
const MAX_PARAMETER_BYTES: usize = 4096;

export_both! {
    fn cuStreamCreate | hipStreamCreateWithFlags(context, stream: &mut u64, flags: c_uint) {
        Status::InvalidValue.unless(flags == NON_BLOCKING, "the emulator has only non-blocking streams")?;
        *stream = STREAMS.insert(context, Stream::default());
        Ok(())
    }

    fn cuStreamSynchronize | hipStreamSynchronize(context, stream: u64) {
        STREAMS.get(context, stream)?.synchronize()
    }

    fn cuStreamDestroy_v2 | hipStreamDestroy(context, stream: u64) {
        STREAMS.remove(context, stream)?.synchronize()
    }

    fn cuMemAlloc_v2 | hipMalloc(context, address: &mut u64, bytes: usize) {
        memory::allocate(context, Kind::Device, bytes).map(|new| *address = new)
    }

    fn cuMemFree_v2 | hipFree(context, address: u64) {
        memory::free(context, Kind::Device, address)
    }

    fn cuMemHostAlloc | hipHostMalloc(context, address: &mut u64, bytes: usize, flags: c_uint) {
        Status::InvalidValue.unless(flags == 0 || flags & MAPPED != 0, "the emulator pins only plain or mapped memory")?;
        memory::allocate(context, Kind::PinnedHost, bytes).map(|new| *address = new)
    }

    fn cuMemAllocManaged | hipMallocManaged(context, address: &mut u64, bytes: usize, flags: c_uint) {
        Status::InvalidValue.unless(flags == ATTACH_GLOBAL, "the emulator manages only memory that any stream may use")?;
        memory::allocate_managed(context, bytes).map(|new| *address = new)
    }

    fn cuMemHostGetDevicePointer_v2 | hipHostGetDevicePointer(context, device: &mut u64, host: u64, flags: c_uint) {
        Status::InvalidValue.unless(flags == 0, "the flags must be 0")?;
        memory::holder(context, host, 1).map(|_| *device = host)
    }

    fn cuMemFreeHost | hipHostFree(context, address: u64) {
        memory::free(context, Kind::PinnedHost, address)
    }

    // Host memory counts as pinned, so it is read or written as late as can be.
    fn cuMemcpyHtoDAsync_v2 | hipMemcpyHtoDAsync(context, to: u64, from: u64, bytes: usize, stream: u64) {
        // SAFETY: the caller keeps the host's range valid.
        unsafe { queue(context, stream, Work::Copy { to, from, bytes }, &[to], bytes) }
    }

    fn cuMemcpyDtoHAsync_v2 | hipMemcpyDtoHAsync(context, to: u64, from: u64, bytes: usize, stream: u64) {
        // SAFETY: the caller keeps the host's range valid.
        unsafe { queue(context, stream, Work::Copy { to, from, bytes }, &[from], bytes) }
    }

    fn cuMemcpyDtoDAsync_v2 | hipMemcpyDtoDAsync(context, to: u64, from: u64, bytes: usize, stream: u64) {
        Status::InvalidValue.unless(to.abs_diff(from) >= bytes as u64, "the ranges overlap")?;
        // SAFETY: there is no range on the host.
        unsafe { queue(context, stream, Work::Copy { to, from, bytes }, &[to, from], bytes) }
    }

    fn cuMemsetD8Async | hipMemsetD8Async(context, to: u64, value: u8, bytes: usize, stream: u64) {
        // SAFETY: there is no range on the host.
        unsafe { queue(context, stream, Work::Fill { to, value, bytes }, &[to], bytes) }
    }

    fn cuModuleLoadData | hipModuleLoadData(context, module: &mut u64, image: *const c_char) {
        Status::InvalidImage.unless(image.cast::<u64>().is_aligned(), "the image is misaligned")?;
        // SAFETY: the emulator's images are C strings.
        let image = unsafe { CStr::from_ptr(image) }.to_string_lossy();
        *module = MODULES.insert(context, Module::load(context.vendor, &image)?);
        Ok(())
    }

    fn cuModuleUnload | hipModuleUnload(context, module: u64) {
        MODULES.remove(context, module).map(drop)
    }

    fn cuModuleGetFunction | hipModuleGetFunction(context, kernel: &mut u64, module: u64, name: *const c_char) {
        // SAFETY: the caller gives a C string.
        let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
        *kernel = KERNELS.insert(context, Kernel::find(&MODULES.get(context, module)?, &name)?);
        Ok(())
    }

    fn cuFuncGetAttribute | hipFuncGetAttribute(context, value: &mut c_int, attribute: c_uint, kernel: u64) {
        let kernel = KERNELS.get(context, kernel)?;
        *value = match attribute {
            0 => kernel.max_threads as c_int,
            1 => shared::OWN as c_int,
            _ => return Err(Status::InvalidValue.because(format!("the emulator has no attribute {attribute}"))),
        };
        Ok(())
    }

    fn cuLaunchKernel | hipModuleLaunchKernel(
        context, kernel: u64, blocks: u32, blocks_y: u32, blocks_z: u32, threads: u32, threads_y: u32,
        threads_z: u32, shared: u32, stream: u64, arguments: *const *const u8, extra: usize,
    ) {
        let plain = [blocks_y, blocks_z, threads_y, threads_z] == [1; 4] && extra == 0;
        Status::InvalidValue.unless(plain, "the emulator has one axis")?;
        shared::check(context.vendor, kernel, shared)?;
        // SAFETY: the caller matches the arguments to the kernel.
        unsafe { launch(context, stream, kernel, blocks, threads, shared, arguments) }
    }
}

/// # Safety
/// Any range of the work that does not start at one of `addresses` is valid until the next wait.
pub(super) unsafe fn queue(
    context: Context,
    stream: u64,
    work: Work,
    addresses: &[u64],
    bytes: usize,
) -> Result {
    let memory = addresses.iter().map(|&address| memory::holder(context, address, bytes));
    // SAFETY: the device's ranges are checked here, and the caller vouches for the rest.
    unsafe { STREAMS.get(context, stream)?.push(work, memory.collect::<Result<_>>()?) }
}

/// # Safety
/// There is a pointer to an argument for each parameter, and the kernel is sound with them.
unsafe fn launch(
    context: Context,
    stream: u64,
    kernel: u64,
    blocks: u32,
    threads: u32,
    shared_bytes: u32,
    pointers: *const *const u8,
) -> Result {
    let kernel = KERNELS.get(context, kernel)?;
    let most_blocks = match context.vendor {
        Vendor::Cuda => i32::MAX as u32,
        Vendor::Hip => u32::MAX / threads.max(1),
    };
    if !(1..=most_blocks).contains(&blocks) || !(1..=kernel.max_threads).contains(&(threads as usize)) {
        let reason = format!("{} cannot run as {blocks} blocks of {threads} threads", kernel.name);
        return Err(Status::InvalidValue.because(reason));
    }
    let fits = kernel.sizes.iter().sum::<usize>() <= MAX_PARAMETER_BYTES;
    Status::InvalidValue.unless(fits, "the parameters take more than 4 KiB")?;

    let copy = |(index, &size): (usize, &usize)| {
        let mut copy: Argument = vec![MaybeUninit::zeroed(); size.div_ceil(size_of::<u128>())];
        // SAFETY: the argument has the parameter's size, and the copy has room for it.
        unsafe { copy.as_mut_ptr().cast::<u8>().copy_from(*pointers.add(index), size) };
        copy
    };
    let arguments: Vec<Argument> = kernel.sizes.iter().enumerate().map(copy).collect();
    let launch =
        Launch { kernel, blocks, threads, shared_bytes, wave: SETTINGS.wave(context.vendor), arguments };
    // SAFETY: the caller vouches for what the kernel reaches through its pointers.
    unsafe { submit(context, stream, launch) }
}

/// Queues a launch. An argument of eight bytes that is not the last is taken for a pointer.
///
/// # Safety
/// The kernel is sound with its arguments.
pub(super) unsafe fn submit(context: Context, stream: u64, launch: Launch) -> Result {
    let pointers =
        launch.arguments.iter().zip(launch.kernel.sizes).rev().skip(1).filter(|(_, size)| **size == 8);
    // SAFETY: the rest of a pointer's copy is zeros.
    let addresses = pointers.map(|(copy, _)| unsafe { copy[0].assume_init() } as u64);
    let addresses: Vec<u64> = addresses.filter(|&address| address != 0).collect();
    let coarse = !addresses.iter().any(|&address| memory::is_fine_grained(context, address));
    Status::InvalidValue
        .unless(coarse, "float atomics fail on managed memory that is not advised to be coarse-grained")?;
    // SAFETY: the caller's promise.
    unsafe { queue(context, stream, Work::Launch(launch), &addresses, 0) }
}
