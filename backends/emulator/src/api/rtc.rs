//! NVRTC, hipRTC, and the part of comgr that lists AMD's targets.

use std::ffi::{CStr, CString, c_char, c_int};
use std::slice;

use crate::Vendor;
use crate::compiler::{self, Options};
use crate::module;

const INVALID_OPTION: u32 = 5;
const COMPILATION: u32 = 6;

/// Some of NVRTC 13.0's.
const CAPABILITIES: [c_int; 5] = [75, 80, 90, 100, 120];
const AMD_TARGETS: [&CStr; 3] =
    [c"amdgcn-amd-amdhsa--gfx90a", c"amdgcn-amd-amdhsa--gfx942", c"amdgcn-amd-amdhsa--gfx1100"];

#[derive(Default)]
struct Program {
    text: String,
    target: String,
    log: CString,
    image: CString,
}

impl Program {
    fn compile(&mut self, vendor: Vendor, given: &[String]) -> Result<(), (u32, String)> {
        let value = |name: &str| given.iter().rev().find_map(|option| option.strip_prefix(name));
        let (target, fuse) = match vendor {
            Vendor::Cuda => (value("--gpu-architecture="), value("--fmad=") != Some("false")),
            Vendor::Hip => (value("--offload-arch="), value("-ffp-contract=") != Some("off")),
        };
        // A user's own CUDA C comes with no options.
        let defaults = (vendor == Vendor::Cuda && given.is_empty()).then_some(("compute_75", "32")).unzip();
        let target = target.or(defaults.0);
        let wave = value("-DEK_WAVE=").or(defaults.1);
        let (Some(target), Some(Ok(wave))) = (target, wave.map(str::parse)) else {
            return Err((INVALID_OPTION, "the options need a target and EK_WAVE".to_owned()));
        };
        let known = match vendor {
            Vendor::Cuda => CAPABILITIES.iter().any(|known| target.ends_with(&format!("_{known}"))),
            Vendor::Hip => AMD_TARGETS.iter().any(|known| known.to_bytes().ends_with(target.as_bytes())),
        };
        if !known {
            return Err((INVALID_OPTION, format!("{target} is not a known target")));
        }

        let options = Options { vendor, wave, fuse };
        compiler::library(options, &self.text).map_err(|log| (COMPILATION, log))?;
        (self.image, self.target) = (module::image(target, options, &self.text), target.to_owned());
        Ok(())
    }

    fn log(&self) -> &[u8] {
        self.log.as_bytes_with_nul()
    }

    /// Machine code has no terminator, and is empty for a virtual architecture.
    fn code(&self) -> &[u8] {
        if self.target.starts_with("compute_") { &[] } else { self.image.as_bytes() }
    }

    fn ptx(&self) -> &[u8] {
        self.image.as_bytes_with_nul()
    }
}

/// # Safety
/// The pointer is to a C string.
unsafe fn string(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

macro_rules! export_compiler {
    ($vendor:expr, $create:ident, $compile:ident, $destroy:ident, $status_name:ident) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $create(
            program: &mut *mut Program,
            text: *const c_char,
            _name: *const c_char,
            _header_count: c_int,
            _headers: *const *const c_char,
            _header_names: *const *const c_char,
        ) -> u32 {
            // SAFETY: the caller gives a C string.
            let text = unsafe { string(text) };
            *program = Box::into_raw(Box::new(Program { text, ..Program::default() }));
            0
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $compile(
            program: &mut Program,
            count: c_int,
            options: *const *const c_char,
        ) -> u32 {
            // SAFETY: the caller gives that many C strings.
            let options: Vec<_> = unsafe {
                slice::from_raw_parts(options, count as usize).iter().map(|&text| string(text)).collect()
            };
            let Err((status, log)) = program.compile($vendor, &options) else { return 0 };
            program.log = CString::new(log).unwrap_or_default();
            status
        }

        #[unsafe(no_mangle)]
        extern "C" fn $destroy(program: &mut Option<Box<Program>>) -> u32 {
            *program = None;
            0
        }

        #[unsafe(no_mangle)]
        extern "C" fn $status_name(status: u32) -> *const c_char {
            if status == COMPILATION { c"ERROR_COMPILATION" } else { c"ERROR_INVALID_OPTION" }.as_ptr()
        }
    };
}

macro_rules! export_outputs {
    ($($part:ident: $size:ident, $get:ident;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $size(program: &Program, size: &mut usize) -> u32 {
            *size = program.$part().len();
            0
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $get(program: &Program, to: *mut u8) -> u32 {
            // SAFETY: the caller has made room for the size that it was told.
            unsafe { to.copy_from(program.$part().as_ptr(), program.$part().len()) };
            0
        }
    )*};
}

export_compiler!(
    Vendor::Cuda,
    nvrtcCreateProgram,
    nvrtcCompileProgram,
    nvrtcDestroyProgram,
    nvrtcGetErrorString
);
export_compiler!(
    Vendor::Hip,
    hiprtcCreateProgram,
    hiprtcCompileProgram,
    hiprtcDestroyProgram,
    hiprtcGetErrorString
);

export_outputs! {
    log: nvrtcGetProgramLogSize, nvrtcGetProgramLog;
    code: nvrtcGetCUBINSize, nvrtcGetCUBIN;
    ptx: nvrtcGetPTXSize, nvrtcGetPTX;
    log: hiprtcGetProgramLogSize, hiprtcGetProgramLog;
    code: hiprtcGetCodeSize, hiprtcGetCode;
}

export! {
    fn nvrtcVersion(major: &mut c_int, minor: &mut c_int) {
        (*major, *minor) = (13, 0);
        Ok(())
    }

    fn nvrtcGetNumSupportedArchs(count: &mut c_int) {
        *count = CAPABILITIES.len() as c_int;
        Ok(())
    }

    fn nvrtcGetSupportedArchs(list: &mut [c_int; CAPABILITIES.len()]) {
        *list = CAPABILITIES;
        Ok(())
    }

    fn amd_comgr_get_isa_count(count: &mut usize) {
        *count = AMD_TARGETS.len();
        Ok(())
    }

    fn amd_comgr_get_isa_name(index: usize, name: &mut *const c_char) {
        *name = AMD_TARGETS[index].as_ptr();
        Ok(())
    }
}

#[unsafe(no_mangle)]
extern "C" fn amd_comgr_get_version(major: &mut usize, minor: &mut usize) {
    (*major, *minor) = (3, 0);
}
