//! Builds each variant of a program on its first launch, and keeps it.

use std::collections::HashMap;
use std::io::Write;
use std::sync::Arc;

use einkorn_core::internal::Launch;
use einkorn_core::{DeviceInfo, Result};

use super::device::Device;
use super::launch::refuse;
use crate::plan::{Plan, WIDEST_WAVE, specialized_value};
use crate::print::{ENTRIES, Needs, print};
use crate::variant::Variant;
use crate::{Driver, Handle, Source};

/// The most sets of specialised values that a variant is compiled for. A kernel is never unloaded.
const MAX_SPECIALIZATIONS: usize = 256;

/// One compiled variant of a program.
pub(super) struct Kernel {
    pub(super) plan: Plan,
    /// In the order of [`ENTRIES`].
    pub(super) entries: Vec<Handle>,
    /// The most threads in a block.
    pub(super) threads: usize,
}

#[derive(Default)]
pub(super) struct Kernels {
    general: HashMap<Variant, Arc<Kernel>>,
    specialized: HashMap<Variant, HashMap<Vec<u8>, Arc<Kernel>>>,
    /// Room for the bytes of a launch's specialised values.
    values: Vec<u8>,
}

impl Kernels {
    fn read_values(&mut self, launch: &Launch<'_>) {
        self.values.clear();
        for (number, capture) in launch.program.captures.iter().enumerate() {
            if let Some(value) = specialized_value(launch.program, launch.arguments, number) {
                let start = self.values.len();
                self.values.resize(start + capture.ty.size(), 0);
                value.store(&capture.ty, &mut self.values[start..]);
            }
        }
    }
}

impl Device {
    pub(super) fn kernel(&mut self, launch: &Launch<'_>) -> Result<Arc<Kernel>> {
        let variant = Variant::of(launch, self.info.default_layout, self.tuning.fixed_order_scan);
        if variant.specialized
            && let Some(kernel) = self.specialized_kernel(launch, variant)?
        {
            return Ok(kernel);
        }
        let general = Variant { specialized: false, ..variant };
        if let Some(kernel) = self.kernels.general.get(&general) {
            return Ok(Arc::clone(kernel));
        }
        let kernel = Arc::new(self.build(launch, general)?);
        self.kernels.general.insert(general, Arc::clone(&kernel));
        if variant.specialized {
            let _ = writeln!(
                std::io::stderr(),
                "einkorn: kernel `{}` is compiled for {MAX_SPECIALIZATIONS} values of `specialize`, and takes any \
                 others as plain captures; specialize only what has a few values",
                launch.label
            );
        }
        Ok(kernel)
    }

    /// `None` if the values are new, and there have been too many.
    fn specialized_kernel(&mut self, launch: &Launch<'_>, variant: Variant) -> Result<Option<Arc<Kernel>>> {
        self.kernels.read_values(launch);
        let known = self.kernels.specialized.entry(variant).or_default();
        let found = known.get(&self.kernels.values).cloned();
        if found.is_some() || known.len() == MAX_SPECIALIZATIONS {
            return Ok(found);
        }
        let kernel = Arc::new(self.build(launch, variant)?);
        let Kernels { specialized, values, .. } = &mut self.kernels;
        specialized.entry(variant).or_default().insert(values.clone(), Arc::clone(&kernel));
        Ok(Some(kernel))
    }

    #[cold]
    fn build(&self, launch: &Launch<'_>, variant: Variant) -> Result<Kernel> {
        let program = launch.program;
        let plan_for = |target| {
            Plan::new(program, launch.arguments, variant, target).map_err(|reason| refuse(launch, reason))
        };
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
            let shrinks = plan.resizable && (!plan.whole_waves || threads >= WIDEST_WAVE);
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
