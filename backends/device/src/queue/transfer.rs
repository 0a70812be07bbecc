//! Copies and fills: by the driver where memory is dense, and else by built-in kernels.
//! A graph holds only kernels.

use std::mem::MaybeUninit;

use bytemuck::{Pod, Zeroable};
use einkorn_core::Result;
use einkorn_core::internal::Region;

use super::builtins::{Builtin, Builtins, Operation, SIDE, VALUE_BYTES};
use super::device::Device;
use super::strides::{Axis, MAX_AXES, Strides};
use crate::driver::as_uninit;
use crate::grid::Limits;
use crate::header::Divisor;
use crate::{Dimensions, Driver, Handle};

/// `ek_transfer_axis` in the C.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct WordAxis {
    to: usize,
    from: usize,
    extent: Divisor,
}

/// `ek_transfer` in the C, up to the value.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Parameters {
    count: usize,
    rank: usize,
    offsets: [usize; 2],
    sides: [usize; 2],
    axes: [WordAxis; MAX_AXES],
    unused: usize,
}

const _: () = assert!(size_of::<Parameters>().is_multiple_of(16), "the widest word follows without a gap");

impl Parameters {
    /// The first `tiled` axes are counted in tiles of this side.
    fn new(strides: &Strides, offsets: [usize; 2], word: usize, tiled: usize, side: usize) -> Self {
        let mut transfer = Self { count: 1, offsets: offsets.map(|offset| offset / word), ..Self::zeroed() };
        let run = (strides.run > word).then_some(Axis { extent: strides.run / word, to: word, from: word });
        for (a, axis) in run.iter().chain(strides.axes()).enumerate() {
            let mut extent = axis.extent;
            if a < tiled {
                transfer.sides[a] = extent;
                extent = extent.div_ceil(side);
            }
            transfer.axes[a] =
                WordAxis { to: axis.to / word, from: axis.from / word, extent: Divisor::new(extent) };
            transfer.count *= extent;
            transfer.rank += 1;
        }
        transfer
    }
}

/// The axes of a copy of elements of `size` bytes. Without source strides, every index reads one element.
fn axes<'a>(
    extents: &'a [usize],
    to: &'a [usize],
    from: Option<&'a [usize]>,
    size: usize,
) -> impl Iterator<Item = Axis> {
    // The stride of an axis of length 1 is arbitrary, and may overflow.
    extents.iter().enumerate().filter(|&(_, &extent)| extent > 1).map(move |(a, &extent)| Axis {
        extent,
        to: to[a] * size,
        from: from.map_or(0, |from| from[a] * size),
    })
}

/// A device and its built-in kernels, borrowed for a copy or a fill.
pub(super) struct Transfers<'a> {
    pub(super) device: &'a Device,
    pub(super) builtins: &'a mut Builtins,
}

impl Transfers<'_> {
    /// # Safety
    /// As for `Queue::copy`, and there is at least one byte.
    pub(super) unsafe fn copy(
        &mut self,
        to: Region<'_>,
        from: Region<'_>,
        extents: &[usize],
        size: usize,
    ) -> Result<()> {
        let mut strides = Strides::new(size, axes(extents, to.strides, Some(from.strides), size));
        let buffers = [to.buffer.handle(), from.buffer.handle()];
        let offsets = [to.offset, from.offset];
        if strides.axes().is_empty() && !self.device.driver.is_capturing() {
            // SAFETY: each region is one range, in bounds, and they share no element.
            return unsafe {
                self.device.driver.copy((buffers[0], to.offset), (buffers[1], from.offset), strides.run)
            };
        }
        let word = strides.word(offsets);
        let tile_fits = SIDE * (SIDE + 1) * word < self.device.target.team_memory;
        let operation = if strides.run == word && tile_fits && strides.transpose() {
            Operation::Transpose
        } else {
            Operation::Copy
        };
        // SAFETY: the strides describe the two regions.
        unsafe { self.run(Builtin { operation, word }, &strides, &buffers, offsets, &[]) }
    }

    /// # Safety
    /// As for `Queue::fill`, and there is at least one byte.
    pub(super) unsafe fn fill(
        &mut self,
        to: Region<'_>,
        extents: &[usize],
        value: Option<&[MaybeUninit<u8>]>,
        size: usize,
    ) -> Result<()> {
        let buffer = to.buffer.handle();
        let dense = Strides::new(size, axes(extents, to.strides, Some(to.strides), size));
        if value.is_none() && dense.axes().is_empty() {
            // SAFETY: the region is one range, in bounds.
            return unsafe { self.zero((buffer, to.offset), dense.run) };
        }
        // Dense small elements are filled several to a word.
        let word = dense.word([to.offset, 0]);
        if let Some(value) = value.filter(|_| dense.axes().is_empty() && word.is_multiple_of(size)) {
            let words = Strides::new(word, axes(&[dense.run / word], &[1], None, word));
            let repeated: [_; 16] = std::array::from_fn(|byte| value[byte % size]);
            // SAFETY: the words are the region's one range.
            return unsafe { self.run(Builtin::fill(word), &words, &[buffer], [to.offset, 0], &repeated) };
        }
        for start in (0..size).step_by(VALUE_BYTES) {
            let part = start..size.min(start + VALUE_BYTES);
            let strides = Strides::new(part.len(), axes(extents, to.strides, None, size));
            let offsets = [to.offset + start, 0];
            let builtin = Builtin::fill(strides.word(offsets));
            // SAFETY: the strides describe this part of each of the region's elements.
            unsafe {
                self.run(builtin, &strides, &[buffer], offsets, value.map_or(&[], |value| &value[part]))
            }?;
        }
        Ok(())
    }

    /// # Safety
    /// The range is in the buffer.
    pub(super) unsafe fn zero(&mut self, (buffer, offset): (Handle, usize), bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        } else if !self.device.driver.is_capturing() {
            // SAFETY: the range is in the buffer, and not empty.
            return unsafe { self.device.driver.zero(buffer, offset, bytes) };
        }
        let word = 1 << (offset | bytes | 16).trailing_zeros();
        let words = Strides::new(word, axes(&[bytes / word], &[1], None, word));
        // SAFETY: the words are the range.
        unsafe { self.run(Builtin::fill(word), &words, &[buffer], [offset, 0], &[]) }
    }

    /// A fill's value is padded with zeros.
    ///
    /// # Safety
    /// The buffers suit the operation, and every word that the strides reach is in bounds.
    unsafe fn run(
        &mut self,
        builtin: Builtin,
        strides: &Strides,
        buffers: &[Handle],
        offsets: [usize; 2],
        value: &[MaybeUninit<u8>],
    ) -> Result<()> {
        let (kernel, threads) = self.builtins.get(self.device, builtin)?;
        let tiled = if builtin.operation == Operation::Transpose { 2 } else { 0 };
        let transfer = Parameters::new(strides, offsets, builtin.word, tiled, Builtin::side(threads));
        let mut bytes = [MaybeUninit::new(0); size_of::<Parameters>() + VALUE_BYTES];
        let (head, rest) = bytes.split_at_mut(size_of::<Parameters>());
        head.copy_from_slice(as_uninit(bytemuck::bytes_of(&transfer)));
        rest[..value.len()].copy_from_slice(value);
        let wanted = if tiled > 0 { transfer.count } else { transfer.count.div_ceil(threads) };
        let blocks = Limits { threads, blocks: self.device.tuning.max_blocks }.blocks(wanted, threads);
        let dimensions = Dimensions::new(blocks as u32, threads as u32);
        // SAFETY: the parameters are an `ek_transfer`, and the caller vouches for the memory.
        unsafe { self.device.driver.launch(kernel, dimensions, buffers, &bytes) }
    }
}
