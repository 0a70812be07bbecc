//! What kernels send back to the host: faults, results and prints. Each wait for the device collects them.

use std::io::Write;
use std::mem::MaybeUninit;
use std::sync::Arc;

use einkorn_core::internal::Launch;
use einkorn_core::{Error, Fault, Result};

use super::device::Device;
use super::log::{Log, REPORT_BYTES, Report};
use super::memory::{GrowingBuffer, allocate};
use super::prints::Prints;
use super::users::Users;
use crate::driver::as_uninit;
use crate::plan::MAX_VALUE_BYTES;
use crate::{Driver, Handle, Placement};

/// Every method must be given the device that `new` had.
pub(super) struct Faults {
    /// Holds `ek_state`, which begins with the fault flag.
    state: GrowingBuffer,
    /// Holds a report, and then a result.
    pub(super) mailbox: Handle,
    /// Room on the host for the mailbox's contents.
    staging: Vec<MaybeUninit<u8>>,
    pub(super) prints: Prints,
    log: Log,
    pub(super) users: Arc<Users>,
    /// A fault that has been read, but not yet returned.
    fault: Option<Error>,
}

impl Faults {
    /// It needs a `reset` before the first launch.
    pub(super) fn new(device: &Device) -> Result<Self> {
        let bytes = REPORT_BYTES + MAX_VALUE_BYTES;
        Ok(Self {
            state: GrowingBuffer::default(),
            mailbox: allocate(&device.driver, "mailbox", bytes, Placement::Mailbox)?,
            staging: Vec::with_capacity(bytes),
            prints: Prints::default(),
            log: Log::new(),
            users: Arc::new(Users::new(device.driver.context())),
            fault: None,
        })
    }

    pub(super) fn state(&mut self, device: &Device) -> Result<Handle> {
        self.state.reserve(&device.driver, "queue state", 4 * size_of::<u32>())
    }

    /// Logs a launch, and gives the number under which it reports a fault or a print.
    pub(super) fn register(&mut self, device: &Device, launch: &Launch<'_>) -> Result<u32> {
        let in_graph = device.driver.is_capturing();
        if !self.log.has_room(launch, in_graph) {
            self.collect(device, &mut [])?;
        }
        Ok(self.log.push(launch, in_graph))
    }

    /// Whether the work so far may have a fault that has not been reported.
    pub(super) fn may_have_faulted(&self) -> bool {
        !self.log.is_empty() || self.fault.is_some()
    }

    /// Whether it has one. This waits if it may.
    pub(super) fn has_faulted(&mut self, device: &Device) -> Result<bool> {
        if !self.log.is_empty() {
            self.collect(device, &mut [])?;
        }
        Ok(self.fault.is_some())
    }

    /// Follows each piece of work that the calling thread queues.
    #[inline]
    pub(super) fn note_user(&self) {
        if self.may_have_faulted() {
            self.users.note(if self.fault.is_some() { usize::MAX } else { self.log.len() });
        }
    }

    /// Waits for all queued work, and keeps a fault for `take`.
    pub(super) fn drain(&mut self, device: &Device) -> Result<()> {
        if self.log.is_empty() { device.driver.fence() } else { self.collect(device, &mut []) }
    }

    /// Waits, copies out a kernel's result, prints, and empties the log. A fault is kept for `take`.
    pub(super) fn collect(&mut self, device: &Device, result: &mut [MaybeUninit<u8>]) -> Result<()> {
        self.staging.resize(REPORT_BYTES + result.len(), MaybeUninit::new(0));
        // SAFETY: the mailbox has room for the largest result that a plan accepts.
        unsafe { device.driver.read(&mut self.staging, self.mailbox, 0) }?;
        result.copy_from_slice(&self.staging[REPORT_BYTES..]);
        // SAFETY: the report was zeroed, kernels write only integers to it, and any bits are valid.
        let report = unsafe { self.staging.as_ptr().cast::<Report>().read_unaligned() };
        if report.site == 0 {
            self.users.end_period(None);
        } else if self.fault.is_none() {
            self.users.keep_from(report.position());
            let message =
                "the device reported a fault that fits no launch; its compiler or memory is at fault";
            let unknown =
                || Error::Driver { backend: device.info.backend.clone(), message: message.to_owned() };
            self.fault = Some(self.log.explain(&report).unwrap_or_else(unknown));
        }
        let printed = self.prints.take(&device.driver, &self.log);
        self.log.clear();
        printed?.print();
        Ok(())
    }

    /// Returns the fault that has been collected.
    ///
    /// Only now is the device's flag lowered. Until the caller knows of the fault, later kernels must
    /// not wait for what the faulted one never did.
    pub(super) fn take(&mut self, device: &Device) -> Result<()> {
        if self.fault.is_some() {
            let state = self.state(device)?;
            let cleared = self.users.period().cleared.wrapping_add(1);
            // SAFETY: the count is the state's fourth word.
            unsafe { device.driver.write(state, 3 * size_of::<u32>(), as_uninit(&cleared.to_ne_bytes())) }?;
            self.reset(device)?;
            self.users.end_period(self.fault.as_ref());
        }
        self.fault.take().map_or(Ok(()), Err)
    }

    /// Lowers the device's flag, and empties the mailbox.
    pub(super) fn reset(&mut self, device: &Device) -> Result<()> {
        let state = self.state(device)?;
        // SAFETY: the flag is the state's first word.
        unsafe { device.driver.zero(state, 0, size_of::<u32>()) }?;
        // SAFETY: the mailbox begins with a report.
        unsafe { device.driver.write(self.mailbox, 0, as_uninit(&[0; REPORT_BYTES])) }
    }

    /// Frees the buffers. A fault that no call has returned then panics, as it would have on the host.
    ///
    /// # Safety
    /// No method is called afterwards.
    pub(super) unsafe fn close(&mut self, device: &Device) {
        self.state.release(&device.driver);
        for buffer in self.prints.buffer.into_iter().chain([self.mailbox]) {
            // SAFETY: the buffer is this driver's, and its last user is going.
            unsafe { device.driver.free(buffer) };
        }
        match self.fault.take() {
            Some(Error::Fault(fault)) if std::thread::panicking() => print_unreported(&fault),
            Some(Error::Fault(fault)) => panic!("{}", unreported(&fault)),
            _ => {}
        }
    }
}

fn unreported(fault: &Fault) -> String {
    format!("{fault}. Nothing waited for that kernel: call `fence` to get its fault as an error")
}

pub(super) fn print_unreported(fault: &Fault) {
    let _ = writeln!(std::io::stderr(), "einkorn: {}", unreported(fault));
}
