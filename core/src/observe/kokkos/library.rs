//! The C interface of a Kokkos tool. Each function is optional.

use std::ffi::{c_char, c_int, c_void};
use std::path::Path;
use std::ptr;

use libloading::Library;

const INTERFACE_VERSION: u64 = 20240906;

/// The name of a memory space, which is passed by value.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct SpaceHandle([u8; 64]);

impl SpaceHandle {
    /// The tool for stacks aborts on a name that is not `Host` and begins with none that it knows, so every other
    /// device goes as SYCL's.
    pub(super) fn of(memory: &str) -> Self {
        let name: &[u8] = match memory.split(':').next() {
            _ if memory == "host" || memory.ends_with(" pinned") => b"Host",
            Some("cuda") => b"Cuda",
            Some("hip") => b"HIP",
            _ => b"SYCLDeviceUSM",
        };
        Self(std::array::from_fn(|at| name.get(at).copied().unwrap_or(0)))
    }
}

/// Kokkos' number for a backend such as `cuda:1`.
pub(super) fn device_id(backend: &str) -> u32 {
    let (name, index) = backend.split_once(':').unwrap_or((backend, "0"));
    let kind = match name {
        "serial" => 0,
        "cuda" => 2,
        "hip" => 3,
        "rayon" => 6,
        _ => 9,
    };
    kind << 24 | (index.parse::<u32>().unwrap_or(0) & 0x7f) << 17
}

type Name = *const c_char;
type Begin = unsafe extern "C" fn(Name, u32, *mut u64);
type End = unsafe extern "C" fn(u64);
type Memory = unsafe extern "C" fn(SpaceHandle, Name, *const c_void, u64);
type Copying = unsafe extern "C" fn(SpaceHandle, Name, *const c_void, SpaceHandle, Name, *const c_void, u64);

pub(super) struct Functions {
    /// For a loop, a reduction and a scan.
    pub kernels: [(Option<Begin>, Option<End>); 3],
    pub push_region: Option<unsafe extern "C" fn(Name)>,
    pub pop_region: Option<unsafe extern "C" fn()>,
    pub allocate: Option<Memory>,
    pub deallocate: Option<Memory>,
    pub begin_copy: Option<Copying>,
    pub end_copy: Option<unsafe extern "C" fn()>,
    pub finalize: Option<unsafe extern "C" fn()>,
    /// Whether it times by the host's clock, and so needs devices to be idle at each call.
    pub wants_fences: bool,
}

impl Functions {
    /// Loads the tool for good, and starts it.
    pub(super) fn load(path: &Path) -> Result<Self, String> {
        let library = &*Box::leak(Box::new(open(path).map_err(|error| {
            std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string)
        })?));
        macro_rules! get {
            ($($name:tt)*) => {
                // SAFETY: each is given the type that Kokkos declares for it.
                unsafe { library.get(format!("kokkosp_{}", format_args!($($name)*))) }.ok().map(|symbol| *symbol)
            };
        }
        let init: Option<unsafe extern "C" fn(c_int, u64, u32, *const c_void)> = get!("init_library");
        let request: Option<unsafe extern "C" fn(u32, *mut u8)> = get!("request_tool_settings");
        #[repr(align(8))]
        struct Settings([u8; 256]);
        let mut settings = Settings(std::array::from_fn(|at| u8::from(at == 0)));
        // SAFETY: there is no list of devices, and the settings have Kokkos' size.
        unsafe {
            init.inspect(|init| init(0, INTERFACE_VERSION, 0, ptr::null()));
            request.inspect(|request| request(1, settings.0.as_mut_ptr()));
        }
        Ok(Self {
            kernels: ["for", "reduce", "scan"]
                .map(|name| (get!("begin_parallel_{name}"), get!("end_parallel_{name}"))),
            push_region: get!("push_profile_region"),
            pop_region: get!("pop_profile_region"),
            allocate: get!("allocate_data"),
            deallocate: get!("deallocate_data"),
            begin_copy: get!("begin_deep_copy"),
            end_copy: get!("end_deep_copy"),
            finalize: get!("finalize_library"),
            wants_fences: settings.0[0] != 0,
        })
    }
}

/// A tool that is a filter needs its symbols to be global.
#[cfg(unix)]
fn open(path: &Path) -> Result<Library, libloading::Error> {
    use libloading::os::unix::{self, RTLD_GLOBAL, RTLD_NOW};
    // SAFETY: a library that the user names is trusted.
    unsafe { unix::Library::open(Some(path), RTLD_NOW | RTLD_GLOBAL) }.map(Library::from)
}

#[cfg(not(unix))]
fn open(path: &Path) -> Result<Library, libloading::Error> {
    // SAFETY: a library that the user names is trusted.
    unsafe { Library::new(path) }
}
