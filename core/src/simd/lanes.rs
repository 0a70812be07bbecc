//! The parameter of a kernel that takes several indices at once.

use std::marker::PhantomData;
use std::mem::offset_of;

use einkorn_ir::Type;

use super::{Native, Width};
use crate::context::Cx;
use crate::index::{Bounds, Index, LaneIndex, RangeIndex, Sealed};
use crate::launch::{IndexForm, MAX_RANGE_RANK};
use crate::memory::Location;
use crate::value::unsafe_data;
use crate::{ExecutionSpace, Num};

/// A kernel's parameter that holds neighbouring indices of a range, one for each lane of a [`Native<T>`] vector.
///
/// As a subscript it loads or stores a [`Simd`](super::Simd) of that width. If the range ends within the last vector,
/// the lanes past its end are *dead*. They load zero and store nothing, and operations across lanes pass over them. So
/// you need no remainder loop.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let x = View::from_slice(&space, "x", [3], &[1.0_f32, 2.0, 3.0])?;
/// let mut y = View::<f32, 1, _>::zeros(&space, "y", [3])?;
/// space.parallel_for("ramp", 0..3, kernel!(|i: Lanes<f32>| y[i] = (2.0 * x[i]).min(5.0)))?;
/// assert_eq!(y.to_vec()?, [2.0, 4.0, 5.0]);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Lanes<T: Num> {
    pub(super) first: usize,
    pub(super) count: usize,
    lane: PhantomData<T>,
}

unsafe_data!([T: Num] Lanes<T> => {
    let fields = [offset_of!(Self, first), offset_of!(Self, count)];
    Type::record::<Self>(fields.map(|offset| (offset, Type::USIZE)).into()).named("Lanes", &["first", "count"])
});

impl<T: Num> Lanes<T> {
    /// The number of lanes that kernels on this space get, for the extents of views.
    pub fn width_on(space: &impl ExecutionSpace) -> usize {
        if matches!(space.location(), Location::Host) { Native::<T>::HOST } else { Native::<T>::DEVICE }
    }

    /// The number of live lanes: at least 1, and at most the host's width.
    #[inline(always)]
    pub(super) fn live(self) -> usize {
        self.count
    }

    #[inline(always)]
    fn of_vector(vector: usize, bounds: &Bounds) -> Self {
        let first = bounds.lanes.start + vector * Native::<T>::HOST;
        Self { first, count: (bounds.lanes.end - first).min(Native::<T>::HOST), lane: PhantomData }
    }
}

macro_rules! parameters {
    ($($rank:literal: $name:ty $(, $last:tt)? = |$point:pat_param, $lanes:ident| $value:expr;)*) => {$(
        impl<T: Num> Sealed for $name {}

        impl<T: Num> Index for $name {
            const RANK: usize = $rank;
            const FORM: IndexForm = IndexForm::Lanes { host: Native::<T>::HOST, device: Native::<T>::DEVICE };

            #[inline(always)]
            fn at(point: &[usize; MAX_RANGE_RANK], bounds: &Bounds) -> Self {
                let $lanes = Lanes::of_vector(point[$rank - 1], bounds);
                let $point = *point;
                $value
            }

            #[inline(always)]
            fn context<'a>(&self, cx: Cx<'a>) -> Cx<'a> {
                cx.with_lanes(Native::<T>::HOST, self$(.$last)?.count)
            }
        }

        // SAFETY: the rank and the form are as above.
        unsafe impl<T: Num> LaneIndex<$rank> for $name {}

        #[diagnostic::do_not_recommend]
        impl<T: Num> RangeIndex for $name {
            type Checked = Self;
        }
    )*};
}

parameters! {
    1: Lanes<T> = |_, lanes| lanes;
    2: (usize, Lanes<T>), 1 = |[a, ..], lanes| (a, lanes);
    3: (usize, usize, Lanes<T>), 2 = |[a, b, ..], lanes| (a, b, lanes);
    4: (usize, usize, usize, Lanes<T>), 3 = |[a, b, c, ..], lanes| (a, b, c, lanes);
    5: (usize, usize, usize, usize, Lanes<T>), 4 = |[a, b, c, d, _, _], lanes| (a, b, c, d, lanes);
    6: (usize, usize, usize, usize, usize, Lanes<T>), 5 = |[a, b, c, d, e, _], lanes| (a, b, c, d, e, lanes);
}
