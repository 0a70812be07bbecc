//! What every kernel's parameters begin with, laid out as the C templates declare it.

use bytemuck::{Pod, Zeroable};
use einkorn_core::internal::MAX_RANGE_RANK;

/// The bytes of a [`Header`] that a kernel of each rank declares.
pub(crate) const HEADER_BYTES: [usize; MAX_RANGE_RANK + 1] = {
    let mut bytes = [0; MAX_RANGE_RANK + 1];
    let mut rank = 0;
    while rank <= MAX_RANGE_RANK {
        bytes[rank] = size_of::<Grid>() + rank * size_of::<Axis>();
        rank += 1;
    }
    bytes
};

/// The host's side of `ek_divisor`: a divisor as a multiplication and a shift, exact below 2^63.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Divisor {
    pub(crate) value: u64,
    pub(crate) multiplier: u64,
    /// The same for numbers below 2^31.
    pub(crate) narrow_multiplier: u32,
    pub(crate) shift: u32,
}

impl Divisor {
    /// `value` is from 1 to 2^63.
    pub(crate) fn new(value: usize) -> Self {
        let shift = value.next_power_of_two().ilog2();
        let multiplier = (1_u128 << (63 + shift)).div_ceil(value as u128) as u64;
        Self {
            value: value as u64,
            multiplier,
            narrow_multiplier: multiplier.div_ceil(1 << 32) as u32,
            shift,
        }
    }
}

/// The host's side of `ek_grid`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Grid {
    pub(crate) tiles: usize,
    pub(crate) chunk: usize,
    pub(crate) launch: u32,
    pub(crate) partials: u32,
    pub(crate) writes: u32,
    pub(crate) ticket: u32,
    pub(crate) epoch: u64,
    pub(crate) total: usize,
    pub(crate) slab: usize,
    pub(crate) lanes: [usize; 2],
    pub(crate) first: usize,
}

/// The host's side of `ek_axis`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Axis {
    pub(crate) start: usize,
    pub(crate) extent: usize,
    pub(crate) inner_start: usize,
    pub(crate) inner_extent: usize,
    pub(crate) thread_bits: u64,
    pub(crate) tiles: Divisor,
}

/// The whole of it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Header {
    pub(crate) grid: Grid,
    pub(crate) axes: [Axis; MAX_RANGE_RANK],
}
