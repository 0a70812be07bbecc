//! The choices that shape a kernel's source: pattern, block size, items for each thread, and
//! where its data lives.

use einkorn_core::internal::{Argument, Arguments, Launch};
use einkorn_ir::analysis::Collectives;
use einkorn_ir::passes::{self, Optimised};
use einkorn_ir::{Constant, Program, Type};

use crate::Dialect;
use crate::captures::Captures;
use crate::storage::{Home, Storage};
use crate::target::{CPU_TEAM, Target, USUAL_BLOCK, WIDEST_WAVE};
use crate::variant::{IndexWidth, Variant};

/// The largest value that threads can reduce, scan or broadcast.
pub(crate) const MAX_VALUE_BYTES: usize = 4096;
/// The room for prints between two waits, in units of 16 bytes.
pub(crate) const PRINT_UNITS: usize = 1 << 16;
/// Larger values cross a block through shared memory, as shuffling them word by word costs more.
const MAX_SHUFFLED_BYTES: usize = 32;
/// A CPU device keeps the frames of a whole block on one thread's stack, which may have only 2 MB.
const MAX_BLOCK_FRAMES: usize = 1 << 20;

/// The loop around a kernel's closure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pattern {
    For,
    Reduce,
    FixedOrderScan,
    SinglePassScan,
}

/// How one variant of a program runs on one target.
#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) dialect: Dialect,
    pub(crate) variant: Variant,
    pub(crate) pattern: Pattern,
    /// Threads in a block: a power of two, unless it is a team with scratch.
    pub(crate) block: usize,
    /// Whether a launch may have fewer. A size that is in the source saves registers.
    pub(crate) resizable: bool,
    /// Indices that a thread takes from each tile.
    pub(crate) items: usize,
    /// Whether the closures are light enough to print once for each item.
    pub(crate) unrolled: bool,
    /// Whether a block's threads run one after another.
    pub(crate) cpu: bool,
    pub(crate) gpu: bool,
    /// Whether blocks are whole waves, so that a group can have several threads.
    pub(crate) whole_waves: bool,
    /// Whether the kernel has such groups.
    pub(crate) groups: bool,
    /// Whether a block's reductions and scans also go by shuffles.
    pub(crate) waves: bool,
    /// The most shared memory that the kernel takes besides scratch.
    pub(crate) own_bytes: usize,
    /// For each capture, its value if that is in the source.
    pub(crate) values: Vec<Option<Constant>>,
    pub(crate) storage: Storage,
    pub(crate) captures: Captures,
}

impl Plan {
    /// Fails with the reason when the program is past a limit. Only specialised arguments matter.
    pub(crate) fn new(
        program: &Program,
        arguments: &dyn Arguments,
        variant: Variant,
        target: Target,
    ) -> Result<Self, String> {
        let load = Load::of(program);
        if load.value > MAX_VALUE_BYTES {
            return Err(format!(
                "it reduces, scans or broadcasts a value of {} bytes, and a device takes at most \
                 {MAX_VALUE_BYTES}; keep the value in a view, or handle its parts one by one",
                load.value
            ));
        }
        let opencl = target.dialect == Dialect::OpenCl;
        let small = load.value <= MAX_SHUFFLED_BYTES;
        let unrolled = load.is_light() && small;
        let whole_waves = !opencl && (small || load.collectives.groups) && target.max_block >= WIDEST_WAVE;
        let waves = whole_waves && small;
        let (pattern, items) = match (&program.reduction, program.write) {
            (Some(reduction), Some(_)) => {
                let single_pass = reduction.exact && waves && variant.single_pass;
                let pattern = if single_pass { Pattern::SinglePassScan } else { Pattern::FixedOrderScan };
                (pattern, scan_items(load.value, waves))
            }
            (reduction, _) => {
                let pattern = if reduction.is_some() { Pattern::Reduce } else { Pattern::For };
                (pattern, if unrolled && !program.teams { range_items(program) } else { 1 })
            }
        };
        let mut storage = Storage::new(program, arguments, variant.specialized);
        let wave = match target.dialect {
            _ if !whole_waves => 1,
            Dialect::Cuda => 32,
            _ => WIDEST_WAVE,
        };
        let wanted =
            variant.team_capacity.unwrap_or_else(|| automatic_block(program, &load, &storage, target));
        let mut block = wanted.next_multiple_of(wave).min(largest_block(program, &load, target));

        // The size of `ek_shared`, with room for what the vendor keeps.
        let own_bytes = |block: usize| {
            let scans = matches!(pattern, Pattern::FixedOrderScan | Pattern::SinglePassScan);
            let pool = if waves { block / 32 } else { block };
            (pool + if scans { block * items + 1 } else { 0 }) * load.value + 256
        };
        while load.value > 0 && own_bytes(block) > target.team_memory {
            if block <= if whole_waves { WIDEST_WAVE } else { 1 } {
                return Err(format!(
                    "its values of {} bytes do not fit in this device's {} bytes of team memory; \
                     use a smaller type or another backend",
                    load.value, target.team_memory
                ));
            }
            block = (block / 2).next_multiple_of(wave);
        }
        storage.settle(program, arguments, block, target);
        let value =
            |capture| (variant.specialized).then(|| specialized_value(program, arguments, capture)).flatten();
        let values: Vec<_> = (0..program.captures.len()).map(value).collect();
        Ok(Self {
            dialect: target.dialect,
            variant,
            pattern,
            block,
            resizable: program.scratch.is_empty()
                && (variant.team_capacity.is_some() || (program.teams && opencl)),
            items,
            unrolled,
            cpu: target.cpu,
            gpu: target.gpu,
            groups: whole_waves && load.collectives.groups,
            whole_waves,
            waves,
            own_bytes: own_bytes(block),
            captures: Captures::new(program, &values, &storage, target.dialect),
            values,
            storage,
        })
    }

    /// The launch's program after the passes for a device. Without `may_assume`, it serves every launch of the variant.
    pub(crate) fn optimise(&self, launch: &Launch<'_>, may_assume: bool) -> Optimised {
        let pieces = &self.storage.pieces;
        let target = passes::Target {
            gpu: self.gpu,
            unchecked: self.variant.unchecked,
            may_assume,
            narrow: self.is_narrow(),
            indices: self.variant.width.bounds(),
            wave: match self.dialect {
                _ if !self.groups => 1..=1,
                Dialect::Cuda => 32..=32,
                _ => 32..=WIDEST_WAVE,
            },
            values: &self.values,
            scratch_extents: pieces.iter().map(|piece| &piece.extents[..]).collect(),
            in_registers: pieces.iter().map(|piece| matches!(piece.home, Home::Registers { .. })).collect(),
        };
        passes::for_device(launch.program, &target, launch)
    }

    /// Whether extents and offsets have 32 bits.
    pub(crate) fn is_narrow(&self) -> bool {
        self.variant.width != IndexWidth::Wide
    }

    /// Whether a reduction's block totals are joined by a second kernel.
    pub(crate) fn finishes_apart(&self) -> bool {
        self.pattern == Pattern::Reduce && self.dialect == Dialect::OpenCl
    }
}

/// What a program's closures and reducer ask of a thread.
struct Load {
    cost: usize,
    frame: usize,
    loops: bool,
    /// The most bytes in a value that passes between threads.
    value: usize,
    collectives: Collectives,
}

impl Load {
    fn of(program: &Program) -> Self {
        let reduction = program.reduction.as_ref();
        let collectives = Collectives::of(program);
        let value = collectives.value.max(reduction.map_or(0, |reduction| reduction.ty.size()));
        let mut load = Self { cost: 0, frame: 0, loops: false, value, collectives };
        let entries = [Some(program.body), program.write, reduction.map(|reduction| reduction.join)];
        for summary in entries.into_iter().flatten().map(|function| program.functions[function].summary) {
            load.cost = load.cost.saturating_add(summary.cost);
            load.frame = load.frame.max(summary.frame);
            load.loops |= summary.loops;
        }
        load
    }

    /// Whether memory bounds the speed, so that more loads in flight are worth the registers.
    fn is_light(&self) -> bool {
        !self.loops && self.cost <= 160 && self.frame <= 1024
    }
}

/// The value of a capture that asks to be compiled in.
pub(crate) fn specialized_value(
    program: &Program,
    arguments: &dyn Arguments,
    capture: usize,
) -> Option<Constant> {
    let declared = Some(&program.captures[capture]).filter(|capture| capture.specialized)?;
    match arguments.get(capture) {
        // SAFETY: the arguments are the program's captures, so a value of this type is there.
        Argument::Data(value) => Some(unsafe { Constant::read(&declared.ty, value) }),
        Argument::Converted(value) => Some(value.constant()),
        Argument::View(_) => None,
    }
}

/// The block size where the policy names none.
fn automatic_block(program: &Program, load: &Load, storage: &Storage, target: Target) -> usize {
    if !program.scratch.is_empty() && !target.gpu {
        return CPU_TEAM;
    }
    // Teams and long bodies end at different times, and smaller blocks share them out better.
    let uneven = program.teams || (load.loops && program.write.is_none());
    let crowded = storage.private_bytes(program) > 256 * USUAL_BLOCK / 2;
    if uneven && !crowded { USUAL_BLOCK / 2 } else { USUAL_BLOCK }
}

fn largest_block(program: &Program, load: &Load, target: Target) -> usize {
    if !target.cpu {
        return target.max_block;
    }
    // PoCL 5 crashes where nested branches meet at a barrier in a loop, and teams and scans loop around theirs.
    // It has also miscompiled a reduction that had a branch before its barrier.
    if target.pocl_5 && (program.teams || program.reduction.is_some()) {
        return 1;
    }
    // PoCL copies the rest of a kernel for each branch around a barrier. A few take it minutes to compile, and 3.1
    // has run on past an early `return`. A team of one needs no barriers, and on a CPU is no slower.
    if load.collectives.branches {
        return 1;
    }
    // PoCL 3.1 has run a nested loop past its end in a team that had scratch and a fixed size. And it puts
    // barriers of its own into a loop that is the same for all indices, which then runs in threads that have none.
    if !program.scratch.is_empty() || load.collectives.inner_loops {
        return 1;
    }
    // Each inlined copy of a function may get a frame of its own.
    let copies = load.collectives.count.saturating_mul(2).saturating_add(4);
    target.within(MAX_BLOCK_FRAMES / load.frame.max(1) / copies).max_block
}

/// Enough items to keep about 16 bytes of each view in flight for each thread, or more.
fn range_items(program: &Program) -> usize {
    let elements = program.captures.iter().filter_map(|capture| match &capture.ty {
        Type::View { element, .. } => Some(element.size()),
        _ => None,
    });
    match elements.max() {
        Some(0..=2) => 8,
        None | Some(3..=16) => 4,
        Some(_) => 1,
    }
}

/// An odd number. With waves a tile is about 24 KB, which makes look-backs rare.
fn scan_items(value: usize, waves: bool) -> usize {
    let (bytes, most) = if waves { (96, 23) } else { (56, 7) };
    ((bytes / value).clamp(1, most) - 1) | 1
}
