//! Vectors from and to arrays, views, windows and parts.

use super::live::live_lanes;
use super::{Fixed, Simd, Width, host, lanewise};
use crate::host::{Subscript, SubscriptMut};
use crate::value::{Referent, Value};
use crate::{Int, Num, device};

#[device(crate = crate)]
impl<T: Num, W: Width> Simd<T, W> {
    /// The elements from `start` on, of an array or of a view, window or part of rank 1. It is a fault
    /// unless every lane is in bounds.
    #[host(unsafe { host::load_from })]
    #[track_caller]
    pub fn load_from<B: Subscript<1, Item = T> + Referent>(source: &B, start: usize) -> Self {
        let mut vector = Self::ZERO;
        let last = Self::width() - 1;
        // The last comes first, so that a fault names it, as on the host.
        vector[last] = source[start.saturating_add(last)];
        for k in 0..last {
            vector[k] = source[start + k];
        }
        vector
    }

    /// Writes the lanes from `start` on, in an array or a part of rank 1. It is a fault unless every lane
    /// is in bounds.
    #[host(unsafe { host::store_to })]
    #[track_caller]
    pub fn store_to<B: SubscriptMut<1, Item = T>>(self, destination: &mut B, start: usize)
    where
        for<'a> &'a mut B: Value,
    {
        let last = lanewise::width::<T, W>() - 1;
        destination[start.saturating_add(last)] = self[last];
        for k in 0..last {
            destination[start + k] = self[k];
        }
    }

    /// `source[index as usize]` in each lane. An index out of bounds is a fault in a live lane, and gives zero in a dead one.
    #[track_caller]
    pub fn gather<B: Subscript<1, Item = T> + Referent, I: Int>(source: &B, indices: Simd<I, W>) -> Self {
        let mut vector = Self::ZERO;
        for k in 0..vector.extent(0) {
            let index = indices[k].cast::<usize>();
            if live_lanes::<W>() == vector.extent(0) || k < live_lanes::<W>() || index < source.extent(0) {
                vector[k] = source[index];
            }
        }
        vector
    }
}

#[device(crate = crate)]
impl<W: Width> Simd<u8, W> {
    /// `table[index]` in each lane, or zero for an index past its end.
    ///
    /// With AVX2 or AVX-512, a table of bytes takes one shuffle for each 16 entries.
    #[host(unsafe { host::lookup })]
    pub fn lookup<T: Num, const N: usize>(self, table: &[T; N]) -> Simd<T, W> {
        let mut vector = Simd::<T, W>::ZERO;
        for k in 0..self.extent(0) {
            if (self[k] as usize) < N {
                vector[k] = table[self[k]];
            }
        }
        vector
    }
}

#[device(crate = crate)]
impl<T: Num, const N: usize> Simd<T, Fixed<N>> {
    /// The vector with these lanes.
    pub fn from_array(lanes: [T; N]) -> Self {
        Self::load_from(&lanes, 0)
    }

    /// The lanes.
    pub fn to_array(self) -> [T; N] {
        let mut lanes = [T::ZERO; N];
        self.store_to(&mut lanes, 0);
        lanes
    }
}
