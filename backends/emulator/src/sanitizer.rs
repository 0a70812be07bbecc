//! How a program is started under ThreadSanitizer.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::Command;

/// Rust's code is not instrumented, so the sanitizer would see its `memcpy`s but not its locks.
const OPTIONS: &str = "ignore_interceptors_accesses=1 report_thread_leaks=0 detect_deadlocks=0 \
                       allocator_may_return_null=1 halt_on_error=1 exitcode=66";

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
