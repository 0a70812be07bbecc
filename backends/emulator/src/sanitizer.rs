//! ThreadSanitizer's functions, and how a program is started under it.

use std::ffi::{CStr, c_uint};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use libloading::os::unix::Library;

use crate::settings::refuse;

/// Rust's code is not instrumented, so the sanitizer would see its `memcpy`s but not its locks.
const OPTIONS: &str = "ignore_interceptors_accesses=1 report_thread_leaks=0 detect_deadlocks=0 \
                       allocator_may_return_null=1 halt_on_error=1 exitcode=66";

/// The address of the sanitizer's record of a thread or a fiber.
pub type Identity = usize;

pub struct Sanitizer {
    pub current: unsafe extern "C" fn() -> Identity,
    pub create: unsafe extern "C" fn(c_uint) -> Identity,
    pub switch: unsafe extern "C" fn(Identity, c_uint),
}

pub static SANITIZER: LazyLock<Sanitizer> = LazyLock::new(|| {
    fn find<T: Copy>(name: &CStr) -> T {
        // SAFETY: each name is given its type from `sanitizer/tsan_interface.h`.
        let found = unsafe { Library::this().get::<T>(name.to_bytes_with_nul()).map(|symbol| *symbol) };
        let advice = "used through `einkorn-check sanitize`, which preloads ThreadSanitizer";
        found.unwrap_or_else(|_| refuse("EINKORN_SHIM_LANES", "sanitized", advice))
    }
    Sanitizer {
        current: find(c"__tsan_get_current_fiber"),
        create: find(c"__tsan_create_fiber"),
        switch: find(c"__tsan_switch_to_fiber"),
    }
});

/// Ends the process if the sanitizer is missing, since no kernel could be loaded.
pub fn require() {
    LazyLock::force(&SANITIZER);
}

/// Makes the command run its kernels on the emulator under ThreadSanitizer. The first race is reported on
/// standard error, and ends the process with the status 66.
pub fn sanitize(command: &mut Command) -> io::Result<()> {
    let found = Command::new("g++").arg("-print-file-name=libtsan.so").output();
    let found = found.map_err(|error| io::Error::new(error.kind(), format!("cannot run g++: {error}")))?;
    let library = String::from_utf8_lossy(&found.stdout);
    let library = Path::new(library.trim_end());
    if !library.is_absolute() {
        return Err(io::Error::new(ErrorKind::NotFound, "g++ has no libtsan.so: install ThreadSanitizer"));
    }
    command.env("LD_PRELOAD", library).env("TSAN_OPTIONS", OPTIONS).env("EINKORN_SHIM_LANES", "sanitized");
    Ok(())
}
