//! A shared library that stays loaded.

use std::error::Error;
use std::ffi::{OsStr, c_void};
use std::path::{Path, PathBuf};

use crate::Function;

/// A vendor's library. It is never unloaded, since its threads and exit handlers would outlive it.
pub struct Library {
    library: &'static libloading::Library,
    path: PathBuf,
}

impl Library {
    /// Loads a file, or asks the system's loader for a bare name. `symbol` is any that the library
    /// must have, by which its file is traced.
    pub fn open(name: impl AsRef<OsStr>, symbol: &'static str) -> Result<Self, String> {
        Self::adopt(load(name.as_ref())?, name, symbol)
    }

    /// Wraps a library that is already loaded.
    pub fn adopt(
        library: &'static libloading::Library,
        name: impl AsRef<OsStr>,
        symbol: &'static str,
    ) -> Result<Self, String> {
        let named = Self { library, path: name.as_ref().into() };
        // SAFETY: the symbol is only used as an address.
        let address = unsafe { named.function::<*const c_void>(symbol) }?.pointer;
        Ok(Self { library, path: file_of(address).unwrap_or(named.path) })
    }

    /// Loads a library that this one will ask for by name, and that the system's loader would not
    /// look for beside it. Returns whether it was found.
    pub fn load_companion(&self, name: &str) -> bool {
        load(self.path.with_file_name(name).as_ref()).or_else(|_| load(name.as_ref())).is_ok()
    }

    /// Looks up a function.
    ///
    /// # Safety
    /// `F` is a pointer to the symbol's true type.
    pub unsafe fn function<F: Copy>(&self, name: &'static str) -> Result<Function<F>, String> {
        // SAFETY: the caller gives the type, and the library outlives every copy of the pointer.
        match unsafe { self.library.get::<F>(name) } {
            Ok(symbol) => Ok(Function { name, pointer: *symbol }),
            Err(_) => Err(format!("{} lacks the function {name}", self.path.display())),
        }
    }

    /// The file that was loaded.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Text that changes with the file. Vendors' version numbers miss patch releases.
    pub fn fingerprint(&self) -> String {
        let file = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        let stamp = file.metadata().ok().map(|data| (data.len(), data.modified().ok()));
        format!("{} {stamp:?}", file.display())
    }
}

fn load(name: &OsStr) -> Result<&'static libloading::Library, String> {
    // SAFETY: vendors' libraries, or the one that the user names, are trusted to start up soundly.
    match unsafe { libloading::Library::new(name) } {
        Ok(library) => Ok(Box::leak(Box::new(library))),
        Err(error) => Err(error.source().map_or_else(|| error.to_string(), ToString::to_string)),
    }
}

#[cfg(unix)]
fn file_of(address: *const c_void) -> Option<PathBuf> {
    use std::ffi::CStr;
    use std::os::unix::ffi::OsStrExt;

    // SAFETY: the struct holds only raw pointers, which may be null.
    let mut info: libc::Dl_info = unsafe { std::mem::zeroed() };
    // SAFETY: `dladdr` takes any address, and only writes `info`.
    if unsafe { libc::dladdr(address, &mut info) } == 0 || info.dli_fname.is_null() {
        return None;
    }
    // SAFETY: the loader keeps this string while the library is loaded.
    let name = unsafe { CStr::from_ptr(info.dli_fname) };
    Some(OsStr::from_bytes(name.to_bytes()).into())
}

#[cfg(not(unix))]
fn file_of(_: *const c_void) -> Option<PathBuf> {
    None
}
