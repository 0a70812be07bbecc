//! An emulator of libcuda, NVRTC, libamdhip64 and hipRTC, so that einkorn's CUDA and HIP drivers and
//! the source that it prints can run without a GPU. This is a test aid, and never a backend.
//!
//! One library answers to all the vendors' file names. Its compiler is g++, and each thread of a
//! kernel is a fiber or a thread of the host. It takes the least convenient course that the vendors'
//! rules allow, and reports what they leave undefined. `docs/contributing/without-a-gpu.md` lists the checks.
#![cfg(target_os = "linux")]

mod api;
mod compiler;
mod context;
mod lane;
mod memory;
mod module;
mod run;
mod sanitizer;
mod settings;
mod status;
mod stream;
mod unit;
mod vendor;

use std::io::{self, ErrorKind};
use std::path::Path;
use std::{env, fs};

pub use compiler::{Options, precompile};
pub use sanitizer::sanitize;
pub use unit::batch;
pub use vendor::Vendor;

/// What device memory and shared memory hold at first.
pub const POISON: u8 = 0xa5;

const FILES: [&str; 8] = [
    "libcublas.so",
    "libcuda.so",
    "libcuda.so.1",
    "libnvrtc.so.13",
    "libnvrtc-builtins.so.13.0",
    "libamdhip64.so.7",
    "libhiprtc.so.7",
    "libamd_comgr.so.3",
];

/// Links the vendors' file names in `folder` to the library that cargo built with this program.
/// A process finds them with `LD_LIBRARY_PATH` set to the folder.
pub fn install(folder: &Path) -> io::Result<()> {
    let program = env::current_exe()?;
    let built =
        ["deps/libeinkorn_emulator.so", "libeinkorn_emulator.so"].map(|name| program.with_file_name(name));
    let library = built.into_iter().find(|path| path.is_file()).ok_or_else(|| {
        io::Error::new(
            ErrorKind::NotFound,
            format!("libeinkorn_emulator.so is not beside {}", program.display()),
        )
    })?;
    fs::create_dir_all(folder)?;
    FILES.into_iter().try_for_each(|name| einkorn_files::symlink(&library, &folder.join(name)))
}
