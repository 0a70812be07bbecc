//! Images, and the kernels that are loaded from them.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use libloading::Library;

use crate::Vendor;
use crate::compiler::{self, Options};
use crate::context::Handles;
use crate::lane::Entry;
use crate::sanitizer;
use crate::settings::{Lanes, SETTINGS};
use crate::status::{Result, Status};

pub static MODULES: Handles<Module> = Handles::new("module");
pub static KERNELS: Handles<Kernel> = Handles::new("kernel");

const MAGIC: &str = "einkorn-emulator";

/// An image holds the source, so that it can outlive the cache.
pub fn image(target: &str, options: Options, text: &str) -> CString {
    CString::new(format!("{MAGIC} {target} {} {} {text}", options.wave, options.fuse)).unwrap_or_default()
}

pub struct Module {
    key: String,
    copies: Arc<Copies>,
}

impl Module {
    pub fn load(vendor: Vendor, image: &str) -> Result<Self> {
        let [MAGIC, target, wave, fuse, text] = image.splitn(5, ' ').collect::<Vec<_>>()[..] else {
            return Err(Status::InvalidImage.because("the image is not from the emulator's compiler"));
        };
        let options = Options { vendor, wave: SETTINGS.wave(vendor), fuse: fuse == "true" };
        let device = SETTINGS.architecture(vendor);
        let number =
            |name: &str, prefix| name.strip_prefix(prefix).and_then(|digits| digits.parse::<u32>().ok());
        let ptx = number(target, "compute_").is_some_and(|oldest| Some(oldest) <= number(device, "sm_"));
        if !(ptx || target == device) || wave != options.wave.to_string() {
            let reason = format!("code for {target} with waves of {wave} does not run on this {device}");
            return Err(Status::NoBinaryForGpu.because(reason));
        }
        let copies = compiler::library(options, text)
            .and_then(|path| Copies::of(&path).map_err(|error| error.to_string()))
            .map_err(|reason| Status::InvalidImage.because(reason))?;
        Ok(Self { key: options.key(text), copies })
    }

    /// Borrows a copy of the module's code, with shared memory of its own.
    pub fn instance(&self, kernel: &str) -> Result<Instance> {
        let library = self.copies.take().map_err(|reason| Status::InvalidImage.because(reason))?;
        // SAFETY: a symbol of this name is an entry, and its library is never unloaded.
        let entry = unsafe { library.get::<&'static Entry>(compiler::symbol(&self.key, kernel)) };
        let Ok(entry) = entry.map(|entry| *entry) else {
            self.copies.idle.lock().unwrap().push(library);
            return Err(Status::NotFound.because(format!("the module has no kernel {kernel}")));
        };
        Ok(Instance { entry, library, home: Arc::clone(&self.copies) })
    }
}

pub struct Kernel {
    pub module: Weak<Module>,
    pub name: String,
    /// The size of each parameter.
    pub sizes: &'static [usize],
    pub max_threads: usize,
}

impl Kernel {
    pub fn find(module: &Arc<Module>, name: &str) -> Result<Self> {
        let entry = module.instance(name)?.entry;
        let module = Arc::downgrade(module);
        let name = name.to_owned();
        Ok(Self { module, name, sizes: entry.sizes(), max_threads: entry.max_threads })
    }
}

/// The loaded copies of one library, which may hold many modules.
struct Copies {
    path: PathBuf,
    idle: Mutex<Vec<&'static Library>>,
}

impl Copies {
    fn of(path: &Path) -> io::Result<Arc<Self>> {
        static BY_INODE: Mutex<BTreeMap<u64, Arc<Copies>>> = Mutex::new(BTreeMap::new());
        let new = || Arc::new(Self { path: path.to_owned(), idle: Mutex::default() });
        Ok(Arc::clone(BY_INODE.lock().unwrap().entry(path.metadata()?.ino()).or_insert_with(new)))
    }

    fn take(&self) -> std::result::Result<&'static Library, String> {
        if let Some(library) = self.idle.lock().unwrap().pop() {
            return Ok(library);
        }
        // The loader shares one file's variables between all who open it, so each gets its own file.
        let mut copy = tempfile::NamedTempFile::with_prefix_in("copy", self.path.with_file_name(""))
            .and_then(|copy| fs::copy(&self.path, &copy).map(|_| copy))
            .map_err(|error| format!("cannot copy {}: {error}", self.path.display()))?;
        if SETTINGS.lanes == Lanes::Sanitized {
            sanitizer::require();
            // A report takes its names and lines from the file.
            copy.disable_cleanup(true);
        }
        // SAFETY: the library has no constructor but the sanitizer's, which is already running.
        let library = unsafe { Library::new(copy.path()) }.map_err(|error| format!("{error:?}"))?;
        Ok(Box::leak(Box::new(library)))
    }
}

/// A kernel in a copy of its library that nothing else is using.
pub struct Instance {
    pub entry: &'static Entry,
    library: &'static Library,
    home: Arc<Copies>,
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.home.idle.lock().unwrap().push(self.library);
    }
}
