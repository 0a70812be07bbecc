//! Operations on vectors.

use einkorn_core::{Any, ExecutionSpace, Max, Real, Result, Sum, kernel};
use einkorn_views::{View, ViewMut};

use super::{Scalar, require};

/// The sum of `x[i] * y[i]`.
pub fn dot<E: ExecutionSpace, T: Scalar>(
    space: &E,
    x: &View<T, 1, E::Memory>,
    y: &View<T, 1, E::Memory>,
) -> Result<T> {
    require("dot", y, x.extents())?;
    space.parallel_reduce("dot", 0..x.len(), Sum, kernel!(|i| x[i] * y[i]))
}

/// Adds `alpha x` to `y`.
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

/// The sum of the absolute values.
pub fn norm_l1<E: ExecutionSpace, T: Scalar>(space: &E, x: &View<T, 1, E::Memory>) -> Result<T> {
    space.parallel_reduce("norm_l1", 0..x.len(), Sum, kernel!(|i| x[i].abs()))
}

/// The Euclidean length. It is accurate also where the squares would overflow or underflow.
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
    let (root, epsilon) = (<T as Real>::MIN_POSITIVE.sqrt(), <T as Real>::EPSILON);
    let (least, shrink) = (root / epsilon, root * epsilon);
    match scaled(T::ONE)? {
        length if length < least => scaled(shrink.recip()),
        length if length == T::INFINITY => scaled(shrink),
        length => Ok(length),
    }
}

/// The largest absolute value: 0 if there is none, and NaN if any is.
pub fn norm_max<E: ExecutionSpace, T: Scalar>(space: &E, x: &View<T, 1, E::Memory>) -> Result<T> {
    let (largest, nan) = space.parallel_reduce(
        "norm_max",
        0..x.len(),
        (Max, Any),
        kernel!(|i| (x[i].abs(), x[i].is_nan())),
    )?;
    Ok(if nan { T::NAN } else { largest.max(T::ZERO) })
}
