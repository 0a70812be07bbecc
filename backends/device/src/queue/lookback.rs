//! The tile states of single-pass scans, which find each tile's prefix by decoupled look-back.

use einkorn_core::Result;

use super::device::Device;
use super::memory::GrowingBuffer;
use super::transfer::Transfers;
use crate::Handle;
use crate::header::Grid;

/// What single-pass scans carry from one to the next, so that nothing has to be cleared in between.
#[derive(Default)]
pub(super) struct Lookback {
    states: GrowingBuffer,
    /// The device's count of tickets, once all queued work has ended.
    issued: u32,
    /// No tag in `states` is above this.
    epoch: u32,
    /// Whether the last scan was a graph's, which may never have been queued.
    captured: bool,
}

impl Lookback {
    /// Gives a scan of values of `size` bytes its states, its first ticket and a new epoch.
    ///
    /// # Safety
    /// `queue_state` is the device's `ek_state`.
    pub(super) unsafe fn begin(
        &mut self,
        mut transfers: Transfers<'_>,
        queue_state: Handle,
        label: &str,
        grid: &mut Grid,
        size: usize,
    ) -> Result<Handle> {
        let driver = &transfers.device.driver;
        // Each scan uses the two tags above its epoch.
        if self.epoch > u32::MAX - 2 {
            self.states.release(driver);
            self.epoch = 0;
        }
        let bytes = grid.tiles * size.div_ceil(4) * size_of::<u64>();
        let states = self.states.reserve(driver, label, bytes)?;
        (grid.ticket, grid.epoch) = (self.issued, self.epoch.into());
        self.epoch += 2;
        // A graph's scan has the same parameters in each run, so it starts from zeros.
        let captured = driver.is_capturing();
        if std::mem::replace(&mut self.captured, captured) || captured {
            (self.issued, grid.ticket, grid.epoch) = (0, 0, 0);
            // SAFETY: the count is the state's third word.
            unsafe { transfers.zero((queue_state, 2 * size_of::<u32>()), size_of::<u32>()) }?;
            // SAFETY: the states were just reserved.
            unsafe { transfers.zero((states, 0), bytes) }?;
        }
        Ok(states)
    }

    /// Follows a scan that has been queued.
    pub(super) fn end(&mut self, grid: &Grid) {
        self.issued = self.issued.wrapping_add(grid.tiles as u32);
    }

    pub(super) fn release(&mut self, device: &Device) {
        self.states.release(&device.driver);
    }
}
