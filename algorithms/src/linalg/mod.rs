//! Dense and sparse linear algebra in `f32` and `f64`, with the names of BLAS.
//!
//! The functions work on views of any layout, in any execution space. These rules hold for all of them:
//!
//! - To transpose an operand, pass `a.transposed()` or `c.transposed_mut()`. Neither moves an element.
//! - Extents that disagree give an [`Error::Shape`](einkorn_core::Error::Shape). Any extent may be 0.
//! - As in BLAS, a term whose factor `alpha` or `beta` is zero is not read, so it may hold NaN.
//! - On a GPU, a function that returns no number is asynchronous. The exception is [`cholesky`], which waits to learn
//!   whether the matrix was positive definite.
//! - Results are reproducible bit for bit on one device, whatever the number of threads. Their low bits depend on the
//!   device and on the layouts.
//!
//! # Examples
//! ```
//! use einkorn::linalg;
//! # use einkorn::prelude::*;
//!
//! # let space = Serial::new();
//! let a = View::from_slice(&space, "a", [3, 2], &[1.0, 0.0, 1.0, 1.0, 1.0, 2.0])?;
//! let b = View::from_slice(&space, "b", [3], &[1.0, 3.0, 5.0])?;
//!
//! // Least squares by the normal equations.
//! let mut normal = View::<f64, 2, _>::zeros(&space, "normal", [2, 2])?;
//! let mut x = View::<f64, 1, _>::zeros(&space, "x", [2])?;
//! linalg::gemm(&space, 1.0, &a.transposed(), &a, 0.0, normal.view_mut())?;
//! linalg::gemv(&space, 1.0, &a.transposed(), &b, 0.0, x.view_mut())?;
//! linalg::cholesky(&space, normal.view_mut())?;
//! linalg::cholesky_solve(&space, &normal, x.view_mut().into_column())?;
//! assert!((x.read(0)? - 1.0).abs() < 1e-12 && (x.read(1)? - 2.0).abs() < 1e-12);
//! # einkorn::Result::<()>::Ok(())
//! ```

mod cholesky;
mod gemv;
mod inverse;
mod lanes;
mod product;
mod solve;
mod sparse;
mod vector;

use einkorn_core::{Element, MemorySpace, Real, device};
use einkorn_views::{View, ViewMut};

pub use self::cholesky::{cholesky, cholesky_solve};
pub use self::gemv::gemv;
pub use self::inverse::cholesky_inverse;
pub use self::product::{gemm, syrk};
pub use self::solve::{trsm, trsv};
pub use self::sparse::{Csr, spmv};
pub use self::vector::{axpy, dot, norm_l1, norm_l2, norm_max};
use crate::support::{require, team_size};

/// A type of number that these functions work in, which is `f32` or `f64`.
pub trait Scalar: Real + sealed::Sealed {}

impl Scalar for f32 {}
impl Scalar for f64 {}

mod sealed {
    pub trait Sealed {}

    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

/// One half of a matrix, with its diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Triangle {
    /// The elements whose row is at least their column.
    Lower,
    /// The elements whose row is at most their column.
    Upper,
}

/// The elements of a result that are computed. The others are neither read nor written.
#[derive(Clone, Copy, PartialEq, Element)]
#[einkorn(crate = einkorn_core)]
enum Region {
    Whole,
    Lower,
    Upper,
}

impl Region {
    fn transposed(self) -> Self {
        match self {
            Self::Whole => Self::Whole,
            Self::Lower => Self::Upper,
            Self::Upper => Self::Lower,
        }
    }
}

#[device(crate = einkorn_core)]
impl Region {
    fn holds(self, row: usize, column: usize) -> bool {
        (self != Self::Lower || row >= column) && (self != Self::Upper || row <= column)
    }

    /// Whether it has any of a box, and whether it has all.
    fn overlap(self, [row, column]: [usize; 2], [rows, columns]: [usize; 2]) -> (bool, bool) {
        let below = self.holds(row + rows - 1, column);
        let above = self.holds(row, column + columns - 1);
        (below || above, below && above)
    }
}

impl From<Triangle> for Region {
    fn from(triangle: Triangle) -> Self {
        match triangle {
            Triangle::Lower => Self::Lower,
            Triangle::Upper => Self::Upper,
        }
    }
}

type Matrix<T, E> = View<T, 2, <E as einkorn_core::ExecutionSpace>::Memory>;
type MatrixMut<'a, T, E> = ViewMut<'a, T, 2, <E as einkorn_core::ExecutionSpace>::Memory>;

/// The side of the blocks on a diagonal that one team factors, solves with or inverts.
const LEAF: usize = 32;

/// Where to cut a side that is longer than a leaf, so that all leaves but the last are whole.
fn middle(side: usize) -> usize {
    (side / 2).next_multiple_of(LEAF)
}

/// Whether a matrix's columns are closer to contiguous than its rows.
fn is_column_major<T: Element, M: MemorySpace>(matrix: &View<T, 2, M>) -> bool {
    matrix.strides()[0] < matrix.strides()[1]
}
