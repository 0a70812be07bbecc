//! Finds a hipRTC that knows the device.

use std::ffi::{CStr, c_char};
use std::path::Path;
use std::ptr;

use einkorn_core::{Error, Result};
use einkorn_runtime::{Compiler, Failure, Library, Rtc, Search, call, function};

pub const INSTALL: &str =
    "install ROCm 6 or later and set ROCM_PATH, or run `conda install -c conda-forge hip-runtime-amd`";

pub const HIPRTC: Search<'_> = Search {
    title: "hipRTC",
    files: &["libhiprtc.so.8", "libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so"],
    symbol: "hiprtcCompileProgram",
    variable: Some("EINKORN_HIPRTC"),
    beside: None,
    homes: &["ROCM_PATH", "HIP_PATH"],
    default_home: "/opt/rocm",
    releases: Some("core"),
    wheels: &["_rocm_sdk_core/lib"],
};

/// The compiler behind hipRTC.
const COMGR: [&str; 2] = ["libamd_comgr.so.3", "libamd_comgr.so.2"];
/// The one in ROCm 6.0. Older ones abort on some targets that they list.
const OLDEST_COMGR: (usize, usize) = (2, 6);

/// What the code must run on.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    architecture: &'a str,
    pub wave_width: usize,
}

impl<'a> Target<'a> {
    /// A target with its usual wave width: 64 for GCN and CDNA, 32 from `gfx1010` on.
    pub fn new(architecture: &'a str) -> Self {
        Self { architecture, wave_width: if architecture.starts_with("gfx1") { 32 } else { 64 } }
    }
}

/// `runtime` is the library that will load the code. The hipRTC beside it is tried first.
pub fn find(backend: &str, target: Target<'_>, runtime: Option<&Path>) -> Result<Compiler> {
    Search { beside: runtime, ..HIPRTC }.find(|library| set_up(&library, target)).map_err(|reason| {
        let reason = format!("{reason}; {INSTALL}, or set EINKORN_HIPRTC to the library");
        Error::Unavailable { backend: backend.to_owned(), reason }
    })
}

fn set_up(library: &Library, target: Target<'_>) -> Result<Compiler, String> {
    // SAFETY: each field has the parameters that hiprtc.h declares for its function. hip-sys has no hipRTC, but
    // they are NVRTC's, and the CUDA backend checks those.
    let rtc = unsafe {
        Rtc {
            create: library.function("hiprtcCreateProgram")?,
            compile: library.function("hiprtcCompileProgram")?,
            log_size: library.function("hiprtcGetProgramLogSize")?,
            log: library.function("hiprtcGetProgramLog")?,
            image_size: library.function("hiprtcGetCodeSize")?,
            image: library.function("hiprtcGetCode")?,
            destroy: library.function("hiprtcDestroyProgram")?,
            status_name: library.function("hiprtcGetErrorString")?,
        }
    };

    // hipRTC crashes on a target that its compiler does not know.
    let path = library.path().display();
    let architecture = target.architecture;
    let beside = COMGR.into_iter().find(|name| library.path().with_file_name(name).exists());
    let name = beside.into_iter().chain(COMGR).find(|name| library.load_companion(name));
    let name = name.ok_or_else(|| format!("hipRTC at {path} lacks libamd_comgr"))?;
    // By its bare name, to get the copy that hipRTC will get: another may have been loaded first.
    let comgr = Library::open(name, "amd_comgr_get_version")?;
    if !architectures(&comgr)?.iter().any(|known| known == architecture) {
        return Err(format!("hipRTC at {path} does not know {architecture}, which may need a newer ROCm"));
    }

    let mut options = [
        "-std=c++17",
        "-O3",
        "-w",
        "-fno-gpu-flush-denormals-to-zero",
        "-fhip-fp32-correctly-rounded-divide-sqrt",
        // Otherwise an endless loop lets the compiler delete the bounds check before it.
        "-fno-finite-loops",
        // That pass can overwrite a scalar condition between its compare and its use, as it does in the sort.
        "-mllvm",
        "-disable-machine-cse",
    ]
    .map(String::from)
    .to_vec();
    options.push(format!("--offload-arch={architecture}"));
    options.push(format!("-DEK_WAVE={}", target.wave_width));
    if target.wave_width > Target::new(architecture).wave_width {
        options.push("-mwavefrontsize64".to_owned());
    }
    let version = format!("hipRTC {} {}", library.fingerprint(), comgr.fingerprint());
    // SAFETY: the functions are hipRTC's, and it knows the target.
    Ok(unsafe { Compiler::new(rtc, &version, options, ["-ffp-contract=off", "-ffp-contract=fast"]) })
}

/// The architectures that a comgr compiles for.
fn architectures(comgr: &Library) -> Result<Vec<String>, String> {
    let path = comgr.path().display();
    let failed = |failure: Failure| format!("{} failed in {path}", failure.call);
    // SAFETY: amd_comgr.h declares these parameters.
    let (version, count, name): (_, function!(*mut usize), function!(usize, *mut *const c_char)) = unsafe {
        (
            comgr.function::<unsafe extern "C" fn(*mut usize, *mut usize)>("amd_comgr_get_version")?,
            comgr.function("amd_comgr_get_isa_count")?,
            comgr.function("amd_comgr_get_isa_name")?,
        )
    };

    let mut major = 0;
    let mut minor = 0;
    let mut length = 0;
    // SAFETY: the call only writes the two numbers.
    unsafe { (version.pointer)(&mut major, &mut minor) };
    if (major, minor) < OLDEST_COMGR {
        return Err(format!("{path} is from before ROCm 6"));
    }
    // SAFETY: the call only writes `length`.
    unsafe { call!(count, &mut length) }.map_err(failed)?;
    let architecture = |index| {
        let mut triple = ptr::null();
        // SAFETY: the index is below the count, and on success the call gives a static string.
        let triple = unsafe { call!(name, index, &mut triple).map(|()| CStr::from_ptr(triple)) };
        Ok(triple.map_err(failed)?.to_string_lossy().trim_start_matches("amdgcn-amd-amdhsa--").to_owned())
    };
    (0..length).map(architecture).collect()
}
