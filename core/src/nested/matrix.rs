//! A team's multiply-add of matrices, on the host.

use crate::context::{Cx, Flow, Isa};
use crate::host::{Shaped, Subscript, SubscriptMut};
use crate::part::Strided;
use crate::{Num, Part, Real, Team};

pub(crate) const SHAPES: &str = "`multiply_add` needs a sum of m by n, and factors of m by k and k by n";

/// Adds `left` times `right` to `sum`. Each element takes its products in order.
#[inline(always)]
pub fn multiply_add<S: Real, T: Real, const R: usize>(
    _: &Team<R>,
    sum: &mut Part<'_, S, 2>,
    left: &impl Strided<2, Item = T>,
    right: &impl Strided<2, Item = T>,
    cx: Cx<'_>,
    line: u32,
) -> Flow<()> {
    let ([rows, columns], [left_rows, depth]) = (sum.shape(), left.shape());
    if rows != left_rows || right.shape() != [depth, columns] {
        return Err(cx.panic(SHAPES, line));
    }
    let product =
        Product { left, right, depth, fused: cx.isa() != Isa::Baseline || cfg!(target_arch = "aarch64") };
    // Four rows of one cache line each fill half of AVX2's registers.
    let width = if size_of::<S>() == 8 { 8 } else { 16 };
    let whole_rows = rows - rows % 4;
    let whole_columns = if right.stride(1) == 1 { columns - columns % width } else { 0 };
    for column in (0..whole_columns).step_by(width) {
        for row in (0..whole_rows).step_by(4) {
            // SAFETY: the block is within the sum, the shapes agree, and the stride is 1.
            unsafe {
                if width == 8 {
                    product.add::<S, 4, 8>(sum, row, column)
                } else {
                    product.add::<S, 4, 16>(sum, row, column)
                }
            }
        }
    }
    for row in 0..rows {
        for column in if row < whole_rows { whole_columns } else { 0 }..columns {
            // SAFETY: as above, and one column needs no stride.
            unsafe { product.add::<S, 1, 1>(sum, row, column) }
        }
    }
    Ok(())
}

struct Product<'a, A, B> {
    left: &'a A,
    right: &'a B,
    depth: usize,
    fused: bool,
}

impl<T: Num, A: Subscript<2, Item = T>, B: Subscript<2, Item = T>> Product<'_, A, B> {
    /// Adds to a block of `M` by `N`, which stays in registers.
    ///
    /// # Safety
    /// The block is in bounds, the shapes agree, and `N` is 1 or the right factor's rows are contiguous.
    #[inline(always)]
    unsafe fn add<S: Real, const M: usize, const N: usize>(
        &self,
        sum: &mut Part<'_, S, 2>,
        row: usize,
        column: usize,
    ) {
        let mut block = [[S::ZERO; N]; M];
        for (i, line) in block.iter_mut().enumerate() {
            for (j, total) in line.iter_mut().enumerate() {
                // SAFETY: the block is in bounds.
                *total = unsafe { *sum.element([row + i, column + j]) };
            }
        }
        for k in 0..self.depth {
            // SAFETY: these `N` elements are in bounds, and next to each other.
            let factors = unsafe { self.right.element([k, column]).cast::<[T; N]>().read() };
            for (i, line) in block.iter_mut().enumerate() {
                // SAFETY: the shapes agree.
                let scale: S = unsafe { *self.left.element([row + i, k]) }.cast();
                for (total, factor) in line.iter_mut().zip(&factors) {
                    *total = if self.fused {
                        scale.__mul_add(factor.cast(), *total)
                    } else {
                        scale * factor.cast() + *total
                    };
                }
            }
        }
        for (i, line) in block.iter().enumerate() {
            for (j, total) in line.iter().enumerate() {
                // SAFETY: the block is in bounds.
                unsafe { *sum.element_mut([row + i, column + j]) = *total };
            }
        }
    }
}
