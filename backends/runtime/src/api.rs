//! The calls that CUDA's driver and HIP's runtime have in common.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::Arc;

use einkorn_core::Error;
use einkorn_device::{Dialect, Handle};

/// A vendor's opaque pointer: a stream, a module, a kernel or a program.
pub type Object = *mut c_void;

/// A library's function, with its name for errors.
#[derive(Clone, Copy)]
pub struct Function<F> {
    /// The symbol.
    pub name: &'static str,
    /// The function. Its library is never unloaded.
    pub pointer: F,
}

/// A call that returned a status other than 0.
#[derive(Clone, Copy, Debug)]
pub struct Failure {
    /// The function's name.
    pub call: &'static str,
    /// What it returned.
    pub status: u32,
}

impl Failure {
    /// Words the failure with the vendor's name for the status.
    ///
    /// # Safety
    /// The name is null or a C string.
    pub unsafe fn describe(self, name: *const c_char) -> String {
        // SAFETY: the caller's promise.
        let name = if name.is_null() { c"an unknown status" } else { unsafe { CStr::from_ptr(name) } };
        format!("{} failed with {} ({})", self.call, name.to_string_lossy(), self.status)
    }
}

/// Calls a [`Function`], and gives a `Result<(), Failure>`.
#[macro_export]
macro_rules! call {
    ($function:expr $(, $argument:expr)* $(,)?) => {
        match ($function.pointer)($($argument),*) {
            0 => Ok(()),
            status => Err($crate::Failure { call: $function.name, status }),
        }
    };
}

/// The type of a [`Function`] that returns a status.
#[macro_export]
macro_rules! function {
    ($($parameter:ty),*) => { $crate::Function<unsafe extern "C" fn($($parameter),*) -> u32> };
}

/// One vendor's functions. A device address is a `u64`.
#[expect(missing_docs, reason = "the vendors document each")]
pub struct Api {
    pub create_stream: function!(*mut Object, c_uint),
    pub synchronize_stream: function!(Object),
    pub destroy_stream: function!(Object),
    pub create_event: function!(*mut Object, c_uint),
    pub record_event: function!(Object, Object),
    pub query_event: function!(Object),
    pub synchronize_event: function!(Object),
    pub elapsed_time: function!(*mut f32, Object, Object),
    pub destroy_event: function!(Object),
    pub wait_for_event: function!(Object, Object, c_uint),
    pub allocate_managed: function!(*mut u64, usize, c_uint),
    pub allocate: function!(*mut u64, usize),
    pub free: function!(u64),
    pub allocate_host: function!(*mut *mut c_void, usize, c_uint),
    pub map_host: function!(*mut u64, *mut c_void, c_uint),
    pub free_host: function!(*mut c_void),
    pub upload: function!(u64, *const c_void, usize, Object),
    pub download: function!(*mut c_void, u64, usize, Object),
    pub copy: function!(u64, u64, usize, Object),
    pub fill: function!(u64, u8, usize, Object),
    pub load_module: function!(*mut Object, *const c_void),
    pub unload_module: function!(Object),
    pub find_kernel: function!(*mut Object, Object, *const c_char),
    pub kernel_attribute: function!(*mut c_int, c_uint, Object),
    pub launch: function!(Object, u32, u32, u32, u32, u32, u32, u32, Object, *mut Object, *mut Object),
    pub begin_capture: function!(Object, c_uint),
    pub end_capture: function!(Object, *mut Object),
    pub destroy_graph: function!(Object),
    pub instantiate: function!(*mut Object, Object, u64),
    pub launch_instance: function!(Object, Object),
    pub destroy_instance: function!(Object),

    /// The mode of a capture that puts no limit on other threads.
    pub thread_local: c_uint,
    /// The flags of a stream that does not wait for the default one.
    pub non_blocking: c_uint,
    /// The flags of host memory that kernels can write.
    pub mapped: c_uint,
    /// The attribute that holds a kernel's largest block.
    pub max_threads: c_uint,
    /// The status of an allocation that does not fit.
    pub out_of_memory: u32,
    /// The flags of an event that keeps no time.
    pub untimed: c_uint,
    /// The status of an event that is not yet reached.
    pub not_ready: u32,
    /// The flags of managed memory that any stream may use.
    pub attach_global: c_uint,
}

/// One device of one vendor, ready for work.
///
/// # Safety
/// The functions of `api` do what their names say, on the device that `bind` selects.
pub unsafe trait Context: Clone + Send + Sync + 'static {
    /// The language of the vendor's compiler.
    const DIALECT: Dialect;

    /// The vendor's functions.
    fn api(&self) -> &Api;

    /// Makes this the calling thread's context.
    fn bind(&self) -> Result<(), Failure>;

    /// Lets a kernel's launches ask for all the shared memory that it leaves of the device's `limit`.
    ///
    /// # Safety
    /// The context is bound, and the kernel is loaded in it.
    unsafe fn allow_shared(&self, _kernel: Object, _limit: usize) -> Result<(), Failure> {
        Ok(())
    }

    /// Makes new managed memory fit for all that kernels do.
    ///
    /// # Safety
    /// The context is bound, and the range is one of its managed allocations.
    unsafe fn prepare_managed(&self, _address: u64, _bytes: usize) -> Result<(), Failure> {
        Ok(())
    }

    /// As for [`Driver::context`](einkorn_device::Driver::context).
    fn id(&self) -> usize;

    /// Words a failure.
    fn describe(&self, failure: Failure) -> String;
}

/// The vendor's opaque pointer as a number.
pub(crate) fn handle(object: Object) -> Handle {
    Handle(object.expose_provenance() as u64)
}

pub(crate) fn object(handle: Handle) -> Object {
    std::ptr::with_exposed_provenance_mut(handle.0 as usize)
}

/// A context, and its name for errors.
#[derive(Clone)]
pub(crate) struct Named<C> {
    pub(crate) context: C,
    pub(crate) backend: Arc<str>,
}

impl<C: Context> Named<C> {
    /// Makes calls with the context bound: this may be a new thread, or one that used another device.
    #[inline]
    pub(crate) fn bound<T>(&self, calls: impl FnOnce(&Api) -> Result<T, Failure>) -> einkorn_core::Result<T> {
        self.context
            .bind()
            .and_then(|()| calls(self.context.api()))
            .map_err(|failure| self.error(self.context.describe(failure)))
    }

    #[cold]
    pub(crate) fn error(&self, message: String) -> Error {
        Error::Driver { backend: self.backend.to_string(), message }
    }
}
