//! Operations on vectors.

use einkorn_core::{Any, ExecutionSpace, Max, Real, Result, Sum, kernel};
use einkorn_views::{View, ViewMut};

use super::{Scalar, require};

/// Returns the dot product of two vectors, which is the sum of `x[i] * y[i]`.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let x = View::from_slice(&space, "x", [2], &[1.0, 2.0])?;
/// let y = View::from_slice(&space, "y", [2], &[3.0, 4.0])?;
/// assert_eq!(einkorn::linalg::dot(&space, &x, &y)?, 11.0);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn dot<E: ExecutionSpace, T: Scalar>(
    space: &E,
    x: &View<T, 1, E::Memory>,
    y: &View<T, 1, E::Memory>,
) -> Result<T> {
    require("dot", y, x.extents())?;
    space.parallel_reduce("dot", 0..x.len(), Sum, kernel!(|i| x[i] * y[i]))
}

/// Adds `alpha` times the vector `x` to the vector `y`.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let x = View::from_slice(&space, "x", [2], &[1.0, 2.0])?;
/// let mut y = View::from_slice(&space, "y", [2], &[3.0, 4.0])?;
/// einkorn::linalg::axpy(&space, 10.0, &x, y.view_mut())?;
/// assert_eq!(y.to_vec()?, [13.0, 24.0]);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn axpy<E: ExecutionSpace, T: Scalar>(
    space: &E,
    alpha: T,
    x: &View<T, 1, E::Memory>,
    mut y: ViewMut<'_, T, 1, E::Memory>,
) -> Result<()> {
    require("axpy", &y, x.extents())?;
    let len = if alpha == T::ZERO { 0 } else { x.len() };
    space.parallel_for("axpy", 0..len, kernel!(|i| y[i] += alpha * x[i]))
}

/// Returns the 1-norm of a vector, which is the sum of its absolute values (BLAS's `asum`).
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let x = View::from_slice(&space, "x", [2], &[3.0, -4.0])?;
/// assert_eq!(einkorn::linalg::norm_l1(&space, &x)?, 7.0);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn norm_l1<E: ExecutionSpace, T: Scalar>(space: &E, x: &View<T, 1, E::Memory>) -> Result<T> {
    space.parallel_reduce("norm_l1", 0..x.len(), Sum, kernel!(|i| x[i].abs()))
}

/// Returns the Euclidean norm of a vector (BLAS's `nrm2`).
///
/// It is accurate even where the squares would overflow or underflow.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let x = View::from_slice(&space, "x", [2], &[3.0, -4.0])?;
/// assert_eq!(einkorn::linalg::norm_l2(&space, &x)?, 5.0);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn norm_l2<E: ExecutionSpace, T: Scalar>(space: &E, x: &View<T, 1, E::Memory>) -> Result<T> {
    let scaled = |scale: T| {
        let squares = kernel!(|i| {
            let element = scale * x[i];
            element * element
        });
        Ok(space.parallel_reduce("norm_l2", 0..x.len(), Sum, squares)?.sqrt() / scale)
    };
    // A length above `least` lost nothing that counts to underflow. `shrink` is a power of two, which brings the
    // largest number's square into range, as its reciprocal does the smallest's.
    let root = <T as Real>::MIN_POSITIVE.sqrt();
    let epsilon = <T as Real>::EPSILON;
    let (least, shrink) = (root / epsilon, root * epsilon);
    match scaled(T::ONE)? {
        length if length < least => scaled(shrink.recip()),
        length if length == T::INFINITY => scaled(shrink),
        length => Ok(length),
    }
}

/// Returns the infinity norm of a vector, which is its largest absolute value.
///
/// The result is 0 for an empty vector, and NaN if any element is NaN.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let x = View::from_slice(&space, "x", [2], &[3.0, -4.0])?;
/// assert_eq!(einkorn::linalg::norm_max(&space, &x)?, 4.0);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn norm_max<E: ExecutionSpace, T: Scalar>(space: &E, x: &View<T, 1, E::Memory>) -> Result<T> {
    let (largest, nan) = space.parallel_reduce(
        "norm_max",
        0..x.len(),
        (Max, Any),
        kernel!(|i| (x[i].abs(), x[i].is_nan())),
    )?;
    Ok(if nan { T::NAN } else { largest.max(T::ZERO) })
}
