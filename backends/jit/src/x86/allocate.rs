//! Register allocation by linear scan. A value has one place for all of its life, since x86 can take an operand
//! from memory at little cost.

use super::assembler::{Place, RBP};
use crate::lir::{Encoding, FRAME, Function, Kind, Op, Reg};

/// `rax` and `rdx` are scratch, and `rbp` holds the frame.
const GENERAL: [u8; 12] = [1, 3, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
/// The last two are scratch.
pub const VECTORS: [u8; 14] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13];
/// Those that AVX2 cannot name.
pub const ZMM: [u8; 16] = [16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31];

/// An instruction reads at twice its position, and writes just after.
#[derive(Clone, Copy)]
struct Interval {
    reg: Reg,
    start: usize,
    end: usize,
    /// What it would cost in memory.
    weight: f32,
    /// Values whose registers would save a move.
    hints: [Option<Reg>; 3],
}

impl Interval {
    fn priority(&self) -> f32 {
        self.weight / ((self.end - self.start + 1) as f32).sqrt()
    }
}

fn intervals(function: &Function) -> Vec<Interval> {
    let mut intervals: Vec<Option<Interval>> = vec![None; function.kinds.len()];
    let labels = function.positions();
    let mut loops = Vec::new();
    for (position, instruction) in function.code.iter().enumerate() {
        let [a, b, c] = instruction.operands;
        let hints = match instruction.op {
            Op::Vector(opcode, _) if opcode.encoding == Encoding::Fused => [c, a, b],
            Op::Vector(opcode, _) if opcode.encoding == Encoding::Blend => [a, b, c],
            _ => [a, None, None],
        };
        let uses = instruction.uses().map(|reg| (reg, 2 * position));
        for (reg, at) in uses.chain(instruction.result.map(|reg| (reg, 2 * position + 1))) {
            let interval = Interval { reg, start: at, end: at, weight: 0.0, hints };
            let interval = intervals[reg.0 as usize].get_or_insert(interval);
            interval.end = at;
            interval.weight += f32::from(instruction.frequency).exp2();
        }
        let header = instruction.target().map(|label| labels[label as usize]);
        loops.extend(header.filter(|&header| header < position).map(|header| (2 * header, 2 * position + 1)));
    }
    let is_variable = |interval: &Interval| {
        interval.reg != FRAME
            && matches!(function.kind(interval.reg), Kind::General | Kind::Vector | Kind::Stored | Kind::Zmm)
    };
    let mut intervals: Vec<_> = intervals.into_iter().flatten().filter(is_variable).collect();
    // What enters a loop is needed again in its next round.
    for interval in &mut intervals {
        for &(header, latch) in &loops {
            if interval.start < header && header < interval.end {
                interval.end = interval.end.max(latch);
            }
        }
    }
    intervals.sort_by_key(|interval| interval.start);
    intervals
}

/// Gives registers to as many as fit, and takes them from those that are used least for their length.
fn assign(intervals: impl Iterator<Item = Interval>, registers: &[u8], places: &mut [Option<Place>]) {
    let mut holders: Vec<Option<Interval>> = vec![None; registers.len()];
    for interval in intervals {
        holders.iter_mut().for_each(|holder| _ = holder.take_if(|holder| holder.end < interval.start));
        let free = |k: &usize| holders[*k].is_none();
        let hinted = interval.hints.into_iter().flatten().filter_map(|hint| {
            registers.iter().position(|&register| places[hint.0 as usize] == Some(Place::Register(register)))
        });
        let priority = |k: usize| holders[k].map_or(0.0, |holder| holder.priority());
        let chosen = hinted.chain(0..registers.len()).find(free).or_else(|| {
            let weakest = (0..registers.len()).min_by(|&a, &b| priority(a).total_cmp(&priority(b)));
            weakest.filter(|&weakest| priority(weakest) < interval.priority())
        });
        if let Some(k) = chosen {
            if let Some(evicted) = holders[k].replace(interval) {
                places[evicted.reg.0 as usize] = None;
            }
            places[interval.reg.0 as usize] = Some(Place::Register(registers[k]));
        }
    }
}

/// The place of each variable. Those in memory are in the frame from `frame_bytes` on, which grows by them.
pub fn allocate(function: &Function, frame_bytes: &mut usize) -> Vec<Option<Place>> {
    let intervals = intervals(function);
    let mut places = vec![None; function.kinds.len()];
    for (kind, registers) in [(Kind::General, &GENERAL[..]), (Kind::Vector, &VECTORS), (Kind::Zmm, &ZMM)] {
        let own = intervals.iter().copied().filter(|interval| function.kind(interval.reg) == kind);
        assign(own, registers, &mut places);
    }
    // Each slot's offset, its size, and the end of its last use.
    let mut slots: Vec<(usize, usize, usize)> = Vec::new();
    for interval in &intervals {
        places[interval.reg.0 as usize].get_or_insert_with(|| {
            let size = match function.kind(interval.reg) {
                Kind::General => 8,
                Kind::Zmm => 64,
                _ => 32,
            };
            let free = slots.iter().position(|slot| slot.1 == size && slot.2 < interval.start);
            let slot = free.unwrap_or_else(|| {
                let offset = frame_bytes.next_multiple_of(size);
                *frame_bytes = offset + size;
                slots.push((offset, size, 0));
                slots.len() - 1
            });
            slots[slot].2 = interval.end;
            Place::in_frame(slots[slot].0)
        });
    }
    places[FRAME.0 as usize] = Some(Place::Register(RBP));
    places
}
