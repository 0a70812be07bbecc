//! What kernels print: records in a buffer on the device, which `ek_print` fills and the next wait empties.

use std::io::Write;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use einkorn_core::Result;
use einkorn_ir::{Constant, PrintSite};

use super::log::Log;
use super::memory::allocate;
use crate::plan::PRINT_UNITS;
use crate::{Driver, Handle, Placement};

/// The buffer's head, a record's head, or some of a value.
type Unit = [u32; 4];
const UNIT: usize = size_of::<Unit>();

#[derive(Default)]
pub(super) struct Prints {
    pub(super) buffer: Option<Handle>,
    /// Whether a launch has had the buffer since it was last emptied.
    pending: bool,
}

/// Records that have come off the device.
#[derive(Default)]
pub(super) struct Printed {
    records: Vec<(&'static PrintSite, Constant)>,
    dropped: u32,
}

impl Prints {
    /// The buffer, for a launch that prints.
    pub(super) fn lend(&mut self, driver: &dyn Driver, label: &str) -> Result<Handle> {
        let buffer = match self.buffer {
            Some(buffer) => buffer,
            None => {
                let buffer = allocate(driver, label, (1 + PRINT_UNITS) * UNIT, Placement::Device)?;
                // SAFETY: the buffer is new, and begins with its head. Nothing else has it if this fails.
                unsafe { driver.zero(buffer, 0, UNIT).inspect_err(|_| driver.free(buffer)) }?;
                *self.buffer.insert(buffer)
            }
        };
        self.pending = true;
        Ok(buffer)
    }

    /// Empties the buffer. The log has every launch that printed.
    pub(super) fn take(&mut self, driver: &dyn Driver, log: &Log) -> Result<Printed> {
        let Some(buffer) = self.buffer.filter(|_| std::mem::take(&mut self.pending)) else {
            return Ok(Printed::default());
        };
        let mut head = [MaybeUninit::uninit(); UNIT];
        // SAFETY: the buffer begins with its head.
        unsafe { driver.read(&mut head, buffer, 0) }?;
        // SAFETY: the head was zeroed, and kernels only add to it.
        let [taken, dropped] = unsafe { head.as_ptr().cast::<[u32; 2]>().read_unaligned() };
        let mut bytes = vec![MaybeUninit::uninit(); PRINT_UNITS.min(taken as usize) * UNIT];
        if !bytes.is_empty() {
            // SAFETY: no more is read than the buffer holds.
            unsafe { driver.read(&mut bytes, buffer, UNIT).and_then(|()| driver.zero(buffer, 0, UNIT)) }?;
        }

        let mut records = Vec::new();
        let mut rest = &bytes[..];
        while let Some((head, after)) = rest.split_at_checked(UNIT) {
            // SAFETY: records follow each other, and each begins with these two words.
            let [site, launch] = unsafe { head.as_ptr().cast::<[u32; 2]>().read_unaligned() };
            let site = site.checked_sub(1).and_then(|site| log.program(launch)?.prints.get(site as usize));
            let Some(site) = site else { break };
            let Some((value, after)) = after.split_at_checked(site.ty.size().next_multiple_of(UNIT)) else {
                break;
            };
            // SAFETY: the kernel stored a value of the site's type here.
            records.push((site, unsafe { Constant::read(&site.ty, value.as_ptr().cast()) }));
            rest = after;
        }
        Ok(Printed { records, dropped })
    }
}

impl Printed {
    pub(super) fn print(self) {
        // SAFETY: each value is of its site's type.
        let print = || self.records.iter().for_each(|(site, value)| unsafe { (site.print)(value) });
        // A user's `Debug` may panic, and a second panic would abort.
        if std::thread::panicking() {
            drop(catch_unwind(AssertUnwindSafe(print)))
        } else {
            print()
        }
        if self.dropped > 0 {
            let _ = writeln!(
                std::io::stderr(),
                "einkorn: {} more prints were dropped, as a device holds {} KB of them between two waits; print \
                 less, or fence more often",
                self.dropped,
                (PRINT_UNITS * UNIT) >> 10
            );
        }
    }
}
