//! Each thread's current device, and the handles that belong to one.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};

use crate::Vendor;
use crate::settings::SETTINGS;
use crate::status::{Result, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Context {
    pub vendor: Vendor,
    pub device: usize,
}

static STARTED: [AtomicBool; 2] = [const { AtomicBool::new(false) }; 2];

thread_local! {
    /// A new thread has no CUDA context, and HIP's first device.
    static CURRENT: [Cell<Option<usize>>; 2] = const { [Cell::new(None), Cell::new(Some(0))] };
}

impl Vendor {
    pub(crate) fn start(self) -> u32 {
        const NO_DEVICE: u32 = 100;
        let status = if SETTINGS.devices == 0 { NO_DEVICE } else { SETTINGS.start_status };
        STARTED[self as usize].store(status == 0, Relaxed);
        status
    }

    pub(crate) fn started(self) -> Result {
        Status::NotInitialized.unless(STARTED[self as usize].load(Relaxed), "the library is not initialised")
    }

    pub(crate) fn device(self, ordinal: i32) -> Result<usize> {
        self.started()?;
        let device = usize::try_from(ordinal).ok().filter(|&device| device < SETTINGS.devices);
        device.ok_or_else(|| Status::InvalidDevice.because(format!("there is no device {ordinal}")))
    }

    pub(crate) fn current(self) -> Option<usize> {
        CURRENT.with(|current| current[self as usize].get())
    }

    pub(crate) fn select(self, device: Option<usize>) {
        CURRENT.with(|current| current[self as usize].set(device));
    }

    pub(crate) fn context(self) -> Result<Context> {
        self.started()?;
        let device = self.current().ok_or_else(|| Status::InvalidContext.because("no context is current"))?;
        Ok(Context { vendor: self, device })
    }
}

impl Context {
    /// Checks that something was made in this context.
    pub fn owns(self, owner: Self, what: &str) -> Result {
        if self == owner {
            return Ok(());
        }
        Err(Status::InvalidContext
            .because(format!("the {what} belongs to {owner:?}, but {self:?} is current")))
    }
}

/// The live objects of one kind. No handle is given out twice.
pub struct Handles<T> {
    kind: &'static str,
    live: Mutex<BTreeMap<u64, (Context, Arc<T>)>>,
}

impl<T> Handles<T> {
    pub const fn new(kind: &'static str) -> Self {
        Self { kind, live: Mutex::new(BTreeMap::new()) }
    }

    pub fn insert(&self, context: Context, object: T) -> u64 {
        static NEXT: AtomicU64 = AtomicU64::new(0x1000);
        let handle = NEXT.fetch_add(16, Relaxed);
        self.live.lock().unwrap().insert(handle, (context, Arc::new(object)));
        handle
    }

    /// An object of any context, and its own.
    pub fn find(&self, handle: u64) -> Result<(Context, Arc<T>)> {
        let found = self.live.lock().unwrap().get(&handle).cloned();
        found.ok_or_else(|| Status::InvalidHandle.because(format!("{handle:#x} is not a live {}", self.kind)))
    }

    pub fn get(&self, context: Context, handle: u64) -> Result<Arc<T>> {
        let (owner, object) = self.find(handle)?;
        context.owns(owner, self.kind)?;
        Ok(object)
    }

    pub fn all(&self, context: Context) -> Vec<Arc<T>> {
        let live = self.live.lock().unwrap();
        live.values().filter(|(owner, _)| *owner == context).map(|(_, object)| Arc::clone(object)).collect()
    }

    pub fn remove(&self, context: Context, handle: u64) -> Result<Arc<T>> {
        let object = self.get(context, handle)?;
        self.live.lock().unwrap().remove(&handle);
        Ok(object)
    }
}
