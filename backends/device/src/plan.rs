//! The choices that shape a kernel's source: pattern, block size, items for each thread, and the
//! layout of its captures.

use std::cmp::Reverse;

use einkorn_core::Layout;
use einkorn_core::internal::{Argument, Launch, MAX_RANGE_RANK, ViewArgument};
use einkorn_core::ir::{Access, Program, Type};

use crate::Dialect;
use crate::grid::HEADER_BYTES;
use crate::print::shared_value_sizes;

/// The most views that one kernel can capture.
pub(crate) const MAX_VIEWS: usize = 64;
/// The largest value that threads can reduce, scan or broadcast.
pub(crate) const MAX_VALUE_BYTES: usize = 4096;
/// Threads in a block, unless something calls for another number.
pub(crate) const USUAL_BLOCK: usize = 256;
/// A multiple of every wave width.
pub(crate) const WIDEST_WAVE: usize = 64;

const MAX_BLOCK: usize = 1024;
const TEAM_MEMORY: usize = 32 << 10;
/// Larger values cross a block through shared memory, as shuffling them word by word costs more.
const MAX_SHUFFLED_BYTES: usize = 32;
/// A CPU device keeps the frames of a whole block on one thread's stack.
const MAX_BLOCK_FRAMES: usize = 1 << 20;
/// A single-pass scan keeps a state for each tile, which a range without data could make enormous.
const MAX_SINGLE_PASS_POINTS: usize = 1 << 34;

/// All that a kernel's source takes from one launch. It is the key of the memory cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    program: usize,
    /// For each view in turn, an axis of stride 1, or `u8::MAX`.
    pub(crate) unit_axes: [u8; MAX_VIEWS],
    /// The policy's axes, fastest first.
    pub(crate) order: [u8; MAX_RANGE_RANK],
    /// A power of two that covers the team size, if the policy asks for one.
    team_capacity: Option<usize>,
    single_pass: bool,
}

impl Variant {
    /// The launch has at most [`MAX_VIEWS`] views. `layout` settles what their strides leave open.
    pub(crate) fn of(launch: &Launch<'_>, layout: Layout, fixed_order_scan: bool) -> Self {
        let mut unit_axes = [u8::MAX; MAX_VIEWS];
        for (unit, (_, view)) in unit_axes.iter_mut().zip(launch.views()) {
            *unit = unit_axis(&view, layout).map_or(u8::MAX, |axis| axis as u8);
        }
        let team_size = launch.team_size.map(|size| size.clamp(USUAL_BLOCK, MAX_BLOCK));
        let scan = launch.program.write.is_some();
        Self {
            program: launch.program.id,
            unit_axes,
            order: axis_order(launch, layout),
            team_capacity: team_size.map(usize::next_power_of_two),
            single_pass: scan && !fixed_order_scan && launch.points <= MAX_SINGLE_PASS_POINTS,
        }
    }
}

/// Sorts axes into the order of a new view's strides.
fn layout_rank(axis: usize, layout: Layout) -> isize {
    if layout == Layout::Left { axis as isize } else { -(axis as isize) }
}

fn unit_axis(view: &ViewArgument<'_>, layout: Layout) -> Option<usize> {
    (0..view.strides.len())
        .filter(|&axis| view.strides[axis] == 1)
        .min_by_key(|&axis| (view.extents[axis] <= 1, layout_rank(axis, layout)))
}

/// Orders the policy's axes by the strides that they step through, so that neighbouring threads meet
/// neighbouring elements. A written view counts first, since scattered stores cost the most.
fn axis_order(launch: &Launch<'_>, layout: Layout) -> [u8; MAX_RANGE_RANK] {
    let mut order = [0, 1, 2, 3, 4, 5];
    let program = launch.program;
    if program.rank == 1 {
        return order;
    }
    let stride = |index: usize| {
        let guards = program.guards.iter().filter(|guard| guard.index == index);
        let strides = guards.filter_map(|guard| {
            let Argument::View(view) = launch.arguments.get(guard.capture) else { return None };
            let written = program.captures[guard.capture].access == Access::Write;
            Some((Reverse(written), Reverse(view.strides.len()), view.strides[guard.axis]))
        });
        strides.min().map_or(usize::MAX, |(_, _, stride)| stride)
    };
    let mut keys = [(0, 0); MAX_RANGE_RANK];
    for (axis, key) in keys[..program.rank].iter_mut().enumerate() {
        *key = (stride(axis), layout_rank(axis, layout));
    }
    order[..program.rank].sort_unstable_by_key(|&axis| keys[usize::from(axis)]);
    order
}

/// What source may assume of a device. Limits above the usual ones are ignored, so that ordinary
/// devices all get the same text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub(crate) dialect: Dialect,
    /// A power of two.
    pub(crate) max_block: usize,
    pub(crate) team_memory: usize,
}

impl Target {
    pub(crate) fn new(dialect: Dialect, max_block: usize, team_memory: usize) -> Self {
        let max_block = 1 << max_block.clamp(1, MAX_BLOCK).ilog2();
        Self { dialect, max_block, team_memory: team_memory.min(TEAM_MEMORY) }
    }

    pub(crate) fn usual(dialect: Dialect) -> Self {
        Self::new(dialect, MAX_BLOCK, TEAM_MEMORY)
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
        let value = shared_value_sizes(program).max().unwrap_or(0);
        if value > MAX_VALUE_BYTES {
            return Err(format!(
                "it reduces, scans or broadcasts a value of {value} bytes, and a device takes at most \
                 {MAX_VALUE_BYTES}; keep the value in a view, or handle its parts one by one"
            ));
        }
        let entries = [program.body].into_iter().chain(program.write);
        let entries = entries.chain(program.reduction.as_ref().map(|reduction| reduction.join));
        let summaries = entries.map(|function| program.functions[function].summary);
        let cost: usize = summaries.clone().map(|summary| summary.cost).fold(0, usize::saturating_add);
        let frame = summaries.clone().map(|summary| summary.frame).max().unwrap_or(0);
        let loops = summaries.clone().any(|summary| summary.loops);
        let unrolled = !loops && cost <= 160 && frame <= 1024 && value <= MAX_SHUFFLED_BYTES;

        let waves = target.dialect != Dialect::OpenCl
            && value <= MAX_SHUFFLED_BYTES
            && target.max_block >= WIDEST_WAVE;
        let pattern = match (&program.reduction, program.write) {
            (None, _) => Pattern::For,
            (Some(_), None) => Pattern::Reduce,
            (Some(reduction), Some(_)) if reduction.exact && waves && variant.single_pass => {
                Pattern::SinglePassScan
            }
            (Some(_), Some(_)) => Pattern::FixedOrderScan,
        };
        let scan = program.write.is_some();
        let items = match (scan, unrolled && !program.teams) {
            (true, _) => scan_items(value, waves),
            (false, true) => range_items(program),
            (false, false) => 1,
        };

        // Teams and long bodies end at different times, and smaller blocks share them out better.
        let automatic = if program.teams || (loops && !scan) { USUAL_BLOCK / 2 } else { USUAL_BLOCK };
        let mut block = variant.team_capacity.unwrap_or(automatic).min(target.max_block);
        let resizable =
            variant.team_capacity.is_some() || (program.teams && target.dialect == Dialect::OpenCl);
        let least = if waves { WIDEST_WAVE } else { 1 };
        while block > least && block.saturating_mul(frame) > MAX_BLOCK_FRAMES {
            block /= 2;
        }
        let shared_bytes = |block: usize| {
            let pool = if waves { block / 32 } else { block };
            let tile = if scan { block * items + 1 } else { 0 };
            // The rest is for flags, and for what the vendor keeps.
            (pool + tile) * value + 256
        };
        while value > 0 && shared_bytes(block) > target.team_memory {
            if block <= least {
                return Err(format!(
                    "its values of {value} bytes do not fit in this device's {} bytes of team memory; \
                     use a smaller type or another backend",
                    target.team_memory
                ));
            }
            block /= 2;
        }
        let captures = Captures::new(program, target.dialect);
        Ok(Self {
            dialect: target.dialect,
            variant,
            pattern,
            block,
            resizable,
            items,
            unrolled,
            waves,
            captures,
        })
    }

    /// Whether a reduction's block totals are joined by a second kernel.
    pub(crate) fn finishes_apart(&self) -> bool {
        self.pattern == Pattern::Reduce && self.dialect == Dialect::OpenCl
    }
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
