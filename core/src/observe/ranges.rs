//! Ranges for the vendors' profilers, through NVTX and roctx.

use std::env;
use std::ffi::{c_char, c_int};
use std::path::PathBuf;
use std::sync::Arc;

use libloading::Library;

use super::{Activity, Kind, Observer};
use crate::Error;

/// The two libraries differ only in their names.
pub(super) struct Vendor {
    name: &'static str,
    /// The newest first.
    files: &'static [&'static str],
    /// The variables that may name a toolkit, and where one usually is.
    roots: (&'static [&'static str], &'static str),
    install: &'static str,
}

static VENDORS: [Vendor; 2] = [
    Vendor {
        name: "nvtx",
        files: &["libnvtx3interop.so.1", "libnvToolsExt.so.1", "nvToolsExt64_1.dll"],
        roots: (&["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"], "/usr/local/cuda"),
        install: "the CUDA toolkit or pip's nvidia-nvtx",
    },
    Vendor {
        name: "roctx",
        files: &["librocprofiler-sdk-roctx.so", "libroctx64.so.4", "libroctx64.so"],
        roots: (&["ROCM_PATH", "HIP_PATH", "CONDA_PREFIX"], "/opt/rocm"),
        install: "ROCm's rocprofiler-sdk",
    },
];

pub(super) fn named(name: &str) -> Option<&'static Vendor> {
    VENDORS.iter().find(|vendor| vendor.name.eq_ignore_ascii_case(name))
}

impl Vendor {
    pub(super) fn load(&self) -> Result<Arc<dyn Observer>, String> {
        let named = self.roots.0.iter().filter_map(env::var_os).filter(|root| !root.is_empty());
        let roots = named.map(PathBuf::from).chain([self.roots.1.into()]);
        // A bare name is looked for on the library path.
        let folders: Vec<_> = [PathBuf::new()]
            .into_iter()
            .chain(roots.flat_map(|root| [root.join("lib64"), root.join("lib")]))
            .collect();
        let mut paths =
            self.files.iter().flat_map(|file| folders.iter().map(move |folder| folder.join(file)));
        let ranges = paths.find_map(|path| {
            // SAFETY: a vendor's library is trusted to start up soundly, and both declare the functions so.
            unsafe {
                let library = Library::new(path).ok()?;
                let push = *library.get(format!("{}RangePushA", self.name)).ok()?;
                let pop = *library.get(format!("{}RangePop", self.name)).ok()?;
                // A profiler's exit handlers may be in it.
                std::mem::forget(library);
                Some(Ranges { push, pop })
            }
        });
        ranges.map(|ranges| Arc::new(ranges) as _).ok_or_else(|| {
            format!(
                "{} was not found; install {}, and put it on the library path",
                self.files[0], self.install
            )
        })
    }
}

struct Ranges {
    push: unsafe extern "C" fn(*const c_char) -> c_int,
    pop: unsafe extern "C" fn() -> c_int,
}

impl Observer for Ranges {
    fn begin(&self, activity: &Activity) {
        let mut name = activity.c_label().into_bytes_with_nul();
        if !activity.kind.is_kernel() && !matches!(activity.kind, Kind::Region | Kind::Fence | Kind::External)
        {
            name.splice(..0, format!("{} ", activity.kind).into_bytes());
        }
        // SAFETY: the name is a C string, which the library copies.
        unsafe { (self.push)(name.as_ptr().cast()) };
    }

    fn end(&self, _: &Activity, _: Option<&Error>) {
        // SAFETY: this thread has pushed a range.
        unsafe { (self.pop)() };
    }
}
