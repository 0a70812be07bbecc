//! The choices that shape a kernel's source: pattern, block size, items for each thread, and the
//! layout of its captures.

use einkorn_core::ir::{Access, Program, Type};
use einkorn_core::{DeviceInfo, DeviceKind};

use crate::Dialect;
use crate::grid::HEADER_BYTES;
use crate::survey::Survey;
use crate::variant::Variant;

/// The largest value that threads can reduce, scan or broadcast.
pub(crate) const MAX_VALUE_BYTES: usize = 4096;
/// Threads in a block, unless something calls for another number.
pub(crate) const USUAL_BLOCK: usize = 256;
/// A multiple of every wave width.
pub(crate) const WIDEST_WAVE: usize = 64;
/// The most threads in a block.
pub(crate) const MAX_BLOCK: usize = 1024;

const TEAM_MEMORY: usize = 32 << 10;
/// Larger values cross a block through shared memory, as shuffling them word by word costs more.
const MAX_SHUFFLED_BYTES: usize = 32;
/// A CPU device keeps the frames of a whole block on one thread's stack, which may have only 2 MB.
const MAX_BLOCK_FRAMES: usize = 1 << 20;

/// What source may assume of a device. Limits above the usual ones are ignored, so that ordinary
/// devices all get the same text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub(crate) dialect: Dialect,
    /// A power of two.
    pub(crate) max_block: usize,
    pub(crate) team_memory: usize,
    /// Whether OpenCL runs a block's threads one after another on a host core.
    cpu: bool,
}

impl Target {
    pub(crate) fn new(dialect: Dialect, info: &DeviceInfo) -> Self {
        let team_memory = info.team_memory.min(TEAM_MEMORY);
        let cpu = dialect == Dialect::OpenCl && info.kind == DeviceKind::Cpu;
        Self { team_memory, cpu, ..Self::usual(dialect).within(info.max_team_size) }
    }

    pub(crate) fn usual(dialect: Dialect) -> Self {
        Self { dialect, max_block: MAX_BLOCK, team_memory: TEAM_MEMORY, cpu: false }
    }

    /// The same, with blocks of at most this many threads.
    pub(crate) fn within(self, threads: usize) -> Self {
        Self { max_block: 1 << threads.clamp(1, self.max_block).ilog2(), ..self }
    }
}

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
    /// Threads in a block, a power of two.
    pub(crate) block: usize,
    /// Whether a launch may have fewer. A size that is in the source saves registers.
    pub(crate) resizable: bool,
    /// Indices that a thread takes from each tile.
    pub(crate) items: usize,
    /// Whether the closures are light enough to print once for each item.
    pub(crate) unrolled: bool,
    /// Whether blocks are whole waves, which exchange values by shuffles.
    pub(crate) waves: bool,
    pub(crate) captures: Captures,
}

impl Plan {
    /// Fails with the reason when the program is past a limit.
    pub(crate) fn new(program: &Program, variant: Variant, target: Target) -> Result<Self, String> {
        let load = Load::of(program);
        if load.value > MAX_VALUE_BYTES {
            return Err(format!(
                "it reduces, scans or broadcasts a value of {} bytes, and a device takes at most \
                 {MAX_VALUE_BYTES}; keep the value in a view, or handle its parts one by one",
                load.value
            ));
        }
        let (opencl, small) = (target.dialect == Dialect::OpenCl, load.value <= MAX_SHUFFLED_BYTES);
        let unrolled = load.is_light() && small;
        let waves = !opencl && small && target.max_block >= WIDEST_WAVE;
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
        let mut plan = Self {
            dialect: target.dialect,
            variant,
            pattern,
            block: block_size(program, &load, variant.team_capacity, target),
            resizable: variant.team_capacity.is_some() || (program.teams && opencl),
            items,
            unrolled,
            waves,
            captures: Captures::new(program, target.dialect),
        };
        while load.value > 0 && plan.shared_bytes(load.value) > target.team_memory {
            if plan.block <= if waves { WIDEST_WAVE } else { 1 } {
                return Err(format!(
                    "its values of {} bytes do not fit in this device's {} bytes of team memory; \
                     use a smaller type or another backend",
                    load.value, target.team_memory
                ));
            }
            plan.block /= 2;
        }
        Ok(plan)
    }

    /// The size of `ek_shared` for values of this size, with room for what the vendor keeps.
    fn shared_bytes(&self, value: usize) -> usize {
        let pool = if self.waves { self.block / 32 } else { self.block };
        let scans = matches!(self.pattern, Pattern::FixedOrderScan | Pattern::SinglePassScan);
        let tile = if scans { self.block * self.items + 1 } else { 0 };
        (pool + tile) * value + 256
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
    collectives: Survey,
}

impl Load {
    fn of(program: &Program) -> Self {
        let (reduction, collectives) = (program.reduction.as_ref(), Survey::of(program));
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

/// The block size, unless team memory is too small for it.
fn block_size(program: &Program, load: &Load, team_capacity: Option<usize>, target: Target) -> usize {
    // Teams and long bodies end at different times, and smaller blocks share them out better.
    let uneven = program.teams || (load.loops && program.write.is_none());
    let automatic = if uneven { USUAL_BLOCK / 2 } else { USUAL_BLOCK };
    let block = team_capacity.unwrap_or(automatic);
    if !target.cpu {
        return block.min(target.max_block);
    }
    // PoCL copies the rest of a kernel for each branch around a barrier, and a few take it minutes to
    // compile. A team of one needs no barriers, and on a CPU is no slower.
    if load.collectives.branches > if team_capacity.is_some() { 4 } else { 2 } {
        return 1;
    }
    // Each inlined copy of a function may get a frame of its own.
    let copies = load.collectives.count.saturating_mul(2).saturating_add(4);
    target.within(block.min(MAX_BLOCK_FRAMES / load.frame.max(1) / copies)).max_block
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

/// The layout of the struct that carries a kernel's captures.
#[derive(Debug)]
pub(crate) struct Captures {
    /// The number and the offset of each capture that is passed. A view is its offset in its buffer,
    /// its extents and its strides.
    pub(crate) fields: Vec<(usize, usize)>,
    /// A multiple of 16.
    pub(crate) size: usize,
    /// Whether the struct is too large for a parameter, and is passed in a buffer.
    pub(crate) spilled: bool,
}

impl Captures {
    fn new(program: &Program, dialect: Dialect) -> Self {
        let (mut fields, mut size, mut views) = (Vec::new(), 0_usize, 0);
        for (number, capture) in program.captures.iter().enumerate() {
            let bytes = match capture.ty {
                Type::View { rank, .. } => {
                    views += 1;
                    8 + 16 * rank
                }
                _ if capture.access == Access::Unused || capture.ty.size() == 0 => continue,
                _ => capture.ty.size(),
            };
            size = size.next_multiple_of(capture.ty.align());
            fields.push((number, size));
            size += bytes;
        }
        size = size.next_multiple_of(16);
        let limit = if dialect == Dialect::OpenCl { 1024 } else { 4096 };
        // Room for the queue's own buffers, and for aligning the struct.
        let pointers = 8 * (views + 6);
        Self { fields, size, spilled: pointers + HEADER_BYTES[program.rank] + size > limit }
    }
}
