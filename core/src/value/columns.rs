//! Several values with each field in an array of its own, so that a loop over them vectorises.

use super::Data;

/// Several values of type `T`.
#[allow(missing_docs)]
pub trait Columns<T> {
    fn splat(value: T) -> Self;
    fn get(&self, lane: usize) -> T;
    fn set(&mut self, lane: usize, value: T);
}

impl<T: Copy, const N: usize> Columns<T> for [T; N] {
    #[inline(always)]
    fn splat(value: T) -> Self {
        [value; N]
    }

    #[inline(always)]
    fn get(&self, lane: usize) -> T {
        self[lane]
    }

    #[inline(always)]
    fn set(&mut self, lane: usize, value: T) {
        self[lane] = value;
    }
}

/// The columns of a tuple.
pub struct Fields<C>(pub(super) C);

/// The columns of one field.
pub struct Column<T: Data, const N: usize>(pub(super) T::Columns<N>);
