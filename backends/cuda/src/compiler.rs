//! Finds an NVRTC that suits the device and its driver.

use std::ffi::{c_char, c_int};

use cudarc::nvrtc::sys;
use einkorn_core::{Error, Result};
use einkorn_device::Source;
use einkorn_runtime::{Compiler, Library, Object, Rtc, Search, bind, call, function};

use crate::signature::check;

/// Look-back scans need threads that are scheduled independently, which came with Volta.
const OLDEST_CAPABILITY: c_int = 70;
/// The oldest major version of NVRTC and of the driver.
const OLDEST_CUDA: c_int = 12;

const NVRTC: Search<'_> = Search {
    title: "NVRTC",
    files: &["libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"],
    symbol: "nvrtcVersion",
    variable: Some("EINKORN_NVRTC"),
    beside: None,
    homes: &["CUDA_HOME", "CUDA_PATH"],
    default_home: "/usr/local/cuda",
    releases: None,
    wheels: &["nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib"],
};

/// What the code must run on.
#[derive(Clone, Copy)]
pub struct Target {
    /// The compute capability, as in `sm_90`.
    pub capability: c_int,
    pub wave_width: usize,
    /// The driver's major version, if there is a driver.
    pub driver: Option<c_int>,
}

impl Target {
    pub fn parse(architecture: &str) -> Option<Self> {
        let capability = architecture.strip_prefix("sm_")?.parse().ok()?;
        Some(Self { capability, wave_width: 32, driver: None })
    }
}

pub fn find(backend: &str, target: Target) -> Result<Compiler> {
    let found = if target.capability < OLDEST_CAPABILITY {
        Err(format!(
            "the device is sm_{}, and einkorn needs sm_{OLDEST_CAPABILITY} or later",
            target.capability
        ))
    } else if let Some(driver @ ..OLDEST_CUDA) = target.driver {
        Err(format!("NVIDIA's driver is for CUDA {driver}; update it to one for CUDA {OLDEST_CUDA} or later"))
    } else {
        // NVRTC 13 has dropped Volta.
        let package = match target.driver == Some(12) || target.capability < 75 {
            true => "nvidia-cuda-nvrtc-cu12",
            false => "'nvidia-cuda-nvrtc==13.*'",
        };
        NVRTC.find(|library| set_up(&library, target)).map_err(|reason| {
            format!(
                "{reason}; install NVRTC with `pip install {package}`, or set EINKORN_NVRTC to its library"
            )
        })
    };
    found.map_err(|reason| Error::Unavailable { backend: backend.to_owned(), reason })
}

fn set_up(library: &Library, target: Target) -> Result<Compiler, String> {
    macro_rules! get {
        ($($functions:tt)*) => {
            // SAFETY: each type is checked against cudarc's.
            unsafe { bind!(library, check, $($functions)*) }
        };
    }
    let path = library.path().display();
    let failed = |failure: einkorn_runtime::Failure| format!("{} failed in {path}", failure.call);

    let version = get!(nvrtcVersion as function!(*mut c_int, *mut c_int));
    let mut major = 0;
    let mut minor = 0;
    // SAFETY: the call only writes the two numbers.
    unsafe { call!(version, &mut major, &mut minor) }.map_err(failed)?;
    let title = format!("NVRTC {major}.{minor} at {path}");
    if major < OLDEST_CUDA {
        return Err(format!("{title} is older than {OLDEST_CUDA}.0"));
    }
    if let Some(driver) = target.driver.filter(|&driver| driver < major) {
        return Err(format!("{title} is too new for a driver of CUDA {driver}"));
    }

    let count = get!(nvrtcGetNumSupportedArchs as function!(*mut c_int));
    let list = get!(nvrtcGetSupportedArchs as function!(*mut c_int));
    let mut length = 0;
    // SAFETY: the call only writes `length`.
    unsafe { call!(count, &mut length) }.map_err(failed)?;
    let mut known = vec![0; length.max(0) as usize];
    // SAFETY: there is room for the whole list.
    unsafe { call!(list, known.as_mut_ptr()) }.map_err(failed)?;
    let nearest = known.into_iter().filter(|&known| known <= target.capability).max();
    let nearest =
        nearest.ok_or_else(|| format!("{title} no longer compiles for sm_{}", target.capability))?;

    // A device that is newer than NVRTC gets PTX, which its driver finishes.
    type Size = function!(Object, *mut usize);
    type Image = function!(Object, *mut c_char);
    let (architecture, image_size, image) = match nearest == target.capability {
        true => ("sm", get!(nvrtcGetCUBINSize as Size), get!(nvrtcGetCUBIN as Image)),
        false => ("compute", get!(nvrtcGetPTXSize as Size), get!(nvrtcGetPTX as Image)),
    };
    let rtc = get!(Rtc {
        create: nvrtcCreateProgram,
        compile: nvrtcCompileProgram,
        log_size: nvrtcGetProgramLogSize,
        log: nvrtcGetProgramLog,
        destroy: nvrtcDestroyProgram,
        status_name: nvrtcGetErrorString;
        image_size,
        image,
    });
    let mut options =
        ["--std=c++17", "--ftz=false", "--prec-div=true", "--prec-sqrt=true", "--disable-warnings"]
            .map(String::from)
            .to_vec();
    options.push(format!("--gpu-architecture={architecture}_{nearest}"));
    options.push(format!("-DEK_WAVE={}", target.wave_width));
    let version = format!("NVRTC {major}.{minor} {}", library.fingerprint());
    // SAFETY: the functions are NVRTC's, which reports a bad option with a status.
    let compiler = unsafe { Compiler::new(rtc, &version, options, ["--fmad=false", "--fmad=true"]) };

    // NVRTC opens its builtins by name at the first compile. Where they cannot be loaded, a trial
    // tells a broken installation from one that has them linked in.
    let builtins = format!("libnvrtc-builtins.so.{major}.{minor}");
    if !library.load_companion(&builtins) && compiler.compile("", &Source::new("", "")).is_err() {
        return Err(format!("{title} lacks {builtins}"));
    }
    Ok(compiler)
}
