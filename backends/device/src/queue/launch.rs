//! Builds a program's kernel on its first launch, and queues it.

use std::mem::{MaybeUninit, offset_of};
use std::sync::Arc;

use einkorn_core::internal::{Argument, Launch};
use einkorn_core::{DeviceInfo, Error, Result};

use super::device::Device;
use super::memory::{Scratch, as_uninit};
use crate::grid::{Geometry, Grid, HEADER_BYTES, Limits};
use crate::plan::{Pattern, Plan, WIDEST_WAVE};
use crate::print::{ENTRIES, Needs, print};
use crate::variant::Variant;
use crate::{Handle, MAX_BUFFERS, Source};

/// One compiled variant of a program.
pub(super) struct Kernel {
    plan: Plan,
    /// In the order of [`ENTRIES`].
    entries: Vec<Handle>,
    /// The most threads in a block.
    threads: usize,
}

/// What single-pass scans carry from one to the next, so that nothing has to be cleared in between.
#[derive(Default)]
pub(super) struct Tickets {
    pub(super) states: Scratch,
    /// The device's count of tickets, once all queued work has ended.
    issued: u32,
    /// No tag in `states` is above this.
    epoch: u32,
}

/// The buffers of one launch, on the stack.
struct Buffers {
    handles: [Handle; MAX_BUFFERS],
    count: usize,
}

impl Buffers {
    fn push(&mut self, handle: Handle) {
        self.handles[self.count] = handle;
        self.count += 1;
    }
}

fn refuse(launch: &Launch<'_>, reason: String) -> Error {
    Error::Launch { kernel: launch.label.to_owned(), reason }
}

impl Device {
    /// # Safety
    /// As for `Queue::launch`. This device reaches each view, and they are at most `MAX_VIEWS`.
    pub(super) unsafe fn launch(&mut self, launch: &Launch<'_>, result: *mut u8) -> Result<()> {
        let program = launch.program;
        let kernel = self.kernel(launch)?;
        let plan = &kernel.plan;
        if launch.points == 0 && plan.pattern == Pattern::For {
            return Ok(());
        }
        let limits = Limits { threads: kernel.threads, blocks: self.tuning.max_blocks };
        let Geometry { mut header, blocks, threads } = Geometry::new(launch, plan, &self.info, limits);
        if !program.sites.is_empty() {
            if !self.log.has_room(launch) {
                self.collect(&mut [])?;
            }
            header.grid.launch = self.log.push(launch);
        }

        let mut buffers = Buffers { handles: [self.mailbox; MAX_BUFFERS], count: 0 };
        buffers.push(self.state()?);
        buffers.push(self.mailbox);
        let value = program.reduction.as_ref().map_or(0, |reduction| reduction.ty.size());
        match plan.pattern {
            Pattern::For => {}
            Pattern::SinglePassScan => {
                buffers.push(self.tile_states(launch.label, &mut header.grid, value)?)
            }
            _ => buffers.push(self.partials.reserve(&*self.driver, launch.label, blocks * value)?),
        }
        header.grid.partials = blocks as u32;
        header.grid.writes = u32::from(blocks == 1);

        self.staging.clear();
        self.staging.extend_from_slice(as_uninit(&bytemuck::bytes_of(&header)[..HEADER_BYTES[program.rank]]));
        // SAFETY: the arguments are the program's captures.
        unsafe { self.stage_captures(launch, plan, &mut buffers) }?;
        for buffer in launch.views().filter_map(|(_, view)| view.buffer) {
            buffers.push(buffer.handle());
        }

        let run = |device: &Self, entry: usize, blocks: usize| {
            let (entry, buffers) = (kernel.entries[entry], &buffers.handles[..buffers.count]);
            // SAFETY: the entry was printed from the plan that these arguments follow.
            unsafe {
                device.driver.launch(
                    entry,
                    crate::Dimensions::new(blocks as u32, threads as u32),
                    buffers,
                    &device.staging,
                )
            }
        };
        if plan.pattern == Pattern::FixedOrderScan && blocks > 1 {
            // No block needs the last one's total.
            run(self, 0, blocks - 1)?;
            self.staging[offset_of!(Grid, writes)] = MaybeUninit::new(1);
        }
        run(self, 0, blocks)?;
        if plan.finishes_apart() && blocks > 1 {
            run(self, 1, 1)?;
        }
        match plan.pattern {
            Pattern::For => return Ok(()),
            Pattern::SinglePassScan => {
                self.tickets.issued = self.tickets.issued.wrapping_add(header.grid.tiles as u32);
            }
            _ => {}
        }
        // SAFETY: the caller gives room for the total.
        self.collect(unsafe { std::slice::from_raw_parts_mut(result.cast(), value) })?;
        self.take_fault()
    }

    /// Gives a single-pass scan its states, its first ticket and a new epoch.
    fn tile_states(&mut self, label: &str, grid: &mut Grid, value: usize) -> Result<Handle> {
        let tickets = &mut self.tickets;
        // Each scan uses the two tags above its epoch.
        if tickets.epoch > u32::MAX - 2 {
            tickets.states.release(&*self.driver);
            tickets.epoch = 0;
        }
        (grid.ticket, grid.epoch) = (tickets.issued, tickets.epoch.into());
        tickets.epoch += 2;
        tickets.states.reserve(&*self.driver, label, grid.tiles * value.div_ceil(4) * size_of::<u64>())
    }

    /// Appends `ek_captures` to the parameters, or sends it ahead in a buffer.
    ///
    /// # Safety
    /// The launch's arguments are its program's captures.
    unsafe fn stage_captures(
        &mut self,
        launch: &Launch<'_>,
        plan: &Plan,
        buffers: &mut Buffers,
    ) -> Result<()> {
        let (staging, start) = (&mut self.staging, HEADER_BYTES[launch.program.rank]);
        for &(capture, offset) in &plan.captures.fields {
            staging.resize(start + offset, MaybeUninit::new(0));
            match launch.arguments.get(capture) {
                Argument::View(view) => {
                    for words in [&[view.offset], view.extents, view.strides] {
                        staging.extend_from_slice(as_uninit(bytemuck::cast_slice(words)));
                    }
                }
                Argument::Converted(value) => {
                    let bytes = value.constant().bytes(&launch.program.captures[capture].ty);
                    staging.extend_from_slice(as_uninit(&bytes));
                }
                Argument::Data(value) => {
                    let size = launch.program.captures[capture].ty.size();
                    // SAFETY: a value of the capture's type is there, and its padding may stay uninitialised.
                    staging.extend_from_slice(unsafe { std::slice::from_raw_parts(value.cast(), size) });
                }
            }
        }
        staging.resize(start + plan.captures.size, MaybeUninit::new(0));
        if plan.captures.spilled {
            let spill = self.spill.reserve(&*self.driver, launch.label, plan.captures.size)?;
            // SAFETY: the buffer is large enough, and the write comes after the launches that read it.
            unsafe { self.driver.write(spill, 0, &staging[start..]) }?;
            staging.truncate(start);
            buffers.push(spill);
        }
        Ok(())
    }

    fn kernel(&mut self, launch: &Launch<'_>) -> Result<Arc<Kernel>> {
        let variant = Variant::of(launch, self.info.default_layout, self.tuning.fixed_order_scan);
        if let Some(kernel) = self.kernels.get(&variant) {
            return Ok(Arc::clone(kernel));
        }
        let kernel = Arc::new(self.build(launch, variant)?);
        self.kernels.insert(variant, Arc::clone(&kernel));
        Ok(kernel)
    }

    #[cold]
    fn build(&self, launch: &Launch<'_>, variant: Variant) -> Result<Kernel> {
        let program = launch.program;
        let plan_for = |target| Plan::new(program, variant, target).map_err(|reason| refuse(launch, reason));
        self.recorder.record(launch.label, |target| Ok(print(program, &plan_for(target)?).0))?;
        let mut target = self.target;
        loop {
            let plan = plan_for(target)?;
            let (text, needs) = print(program, &plan);
            self.supports(needs).map_err(|reason| refuse(launch, reason))?;
            let source = Source { label: launch.label, text: &text, fuse: program.fuse };
            let entries =
                self.disk.load(&*self.driver, &source, &ENTRIES[..=plan.finishes_apart().into()])?;
            let mut threads = plan.block;
            for &entry in &entries {
                // SAFETY: this driver has just loaded the kernel.
                threads = threads.min(unsafe { self.driver.max_block(entry) }?.max(1));
            }
            let shrinks = plan.resizable && (!plan.waves || threads >= WIDEST_WAVE);
            if threads == plan.block || shrinks {
                return Ok(Kernel { plan, entries, threads });
            }
            target = target.within(threads);
        }
    }

    fn supports(&self, needs: Needs) -> Result<(), String> {
        let DeviceInfo { backend, f64, atomics_64, .. } = &self.info;
        if needs.f64 && !f64 {
            return Err(format!(
                "it uses f64, which {backend} lacks; use f32 (a literal with no other clue is an f64) or another backend"
            ));
        }
        if needs.atomics_64 && !atomics_64 {
            return Err(format!(
                "it uses 64-bit atomics, which {backend} lacks; use 32-bit ones or another backend"
            ));
        }
        Ok(())
    }
}
