//! The kernel cache: it builds each variant of a program on its first launch, and keeps it.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;

use einkorn_core::internal::Launch;
use einkorn_core::{DeviceInfo, Result};
use einkorn_ir::passes::Assumptions;

use super::device::{Device, refuse};
use crate::plan::{Plan, specialized_value};
use crate::print::{Needs, Printed, print};
use crate::target::WIDEST_WAVE;
use crate::variant::Variant;
use crate::{Handle, Source, entries};

/// The most sets of specialised values that a variant is compiled for. A kernel is never unloaded.
const MAX_SPECIALIZATIONS: usize = 256;
/// The most kernels of one variant that rest on assumptions. The next makes none.
const MAX_ASSUMING: usize = 2;

/// One compiled variant of a program.
pub(super) struct Kernel {
    pub(super) plan: Plan,
    /// The kernel, and then the one that finishes a reduction, if that takes a second launch.
    pub(super) entries: Vec<Handle>,
    /// The most threads in a block.
    pub(super) threads: usize,
    assumptions: Assumptions,
}

/// One variant's kernels, by their specialised values. Each of a list was built when those before it did not fit a launch.
type Family = BTreeMap<Vec<u8>, Vec<Arc<Kernel>>>;

#[derive(Default)]
pub(super) struct KernelCache {
    /// By program. Each has few variants, and comparing them is quicker than hashing one.
    built: BTreeMap<usize, Vec<(Variant, Family)>>,
    /// Room for the bytes of a launch's specialised values.
    values: Vec<u8>,
}

fn family<'a>(built: &'a mut BTreeMap<usize, Vec<(Variant, Family)>>, variant: &Variant) -> &'a mut Family {
    let variants = built.entry(variant.program).or_default();
    let place = variants.iter().position(|(known, _)| known == variant).unwrap_or_else(|| {
        variants.push((*variant, Family::new()));
        variants.len() - 1
    });
    &mut variants[place].1
}

fn read_values(launch: &Launch<'_>, values: &mut Vec<u8>) {
    for (number, capture) in launch.program.captures.iter().enumerate() {
        if let Some(value) = specialized_value(launch.program, launch.arguments, number) {
            let start = values.len();
            values.resize(start + capture.ty.size(), 0);
            value.store(&capture.ty, &mut values[start..]);
        }
    }
}

impl KernelCache {
    pub(super) fn get(&mut self, device: &Device, launch: &Launch<'_>) -> Result<Arc<Kernel>> {
        let mut variant = Variant::of(launch, device.info.default_layout, device.tuning.fixed_order_scan);
        let Self { built, values } = self;
        values.clear();
        let mut demoted = false;
        if variant.specialized {
            read_values(launch, values);
            let known = family(built, &variant);
            demoted = known.len() == MAX_SPECIALIZATIONS && !known.contains_key(values);
        }
        if demoted {
            variant.specialized = false;
            values.clear();
        }
        let known = family(built, &variant).get(values).map_or(&[][..], Vec::as_slice);
        if let Some(kernel) = known.iter().find(|kernel| kernel.assumptions.hold(launch)) {
            return Ok(Arc::clone(kernel));
        }
        let earlier = known.len();
        let kernel = Arc::new(build(device, launch, variant, earlier < MAX_ASSUMING)?);
        family(built, &variant).entry(values.clone()).or_default().push(Arc::clone(&kernel));
        if demoted && earlier == 0 {
            let _ = writeln!(
                std::io::stderr(),
                "einkorn: kernel `{}` is compiled for {MAX_SPECIALIZATIONS} values of `specialize`, and takes any \
                 others as plain captures; specialize only what has a few values",
                launch.label
            );
        }
        Ok(kernel)
    }
}

#[cold]
fn build(device: &Device, launch: &Launch<'_>, variant: Variant, may_assume: bool) -> Result<Kernel> {
    let program = launch.program;
    let names = entries::of(launch);
    let plan_for = |target| {
        Plan::new(program, launch.arguments, variant, target).map_err(|reason| refuse(launch, reason))
    };
    device.recorder.record(launch.label, |target| Ok(print(launch, &plan_for(target)?, may_assume).text))?;
    let mut target = device.target;
    loop {
        let plan = plan_for(target)?;
        let Printed { text, needs, assumptions } = print(launch, &plan, may_assume);
        supports(&device.info, needs).map_err(|reason| refuse(launch, reason))?;
        let source = Source { label: launch.label, text: &text, fuse: program.fuse };
        let wanted = &names.each_ref().map(String::as_str)[..=plan.finishes_apart().into()];
        let (entries, max_block) = device.load(&source, wanted)?;
        let threads = plan.block.min(max_block);
        let shrinks = plan.resizable && (!plan.whole_waves || threads >= WIDEST_WAVE);
        if threads == plan.block || shrinks {
            return Ok(Kernel { plan, entries, threads, assumptions });
        }
        target = target.within(threads);
    }
}

fn supports(info: &DeviceInfo, needs: Needs) -> Result<(), String> {
    let DeviceInfo { backend, f64, atomics_64, .. } = info;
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
