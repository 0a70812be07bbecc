//! The front of the procedural macros, which passes them the path of this crate.

/// Makes a kernel from a closure, or from two for a scan.
///
/// ```
/// use einkorn::prelude::*;
///
/// # fn main() -> einkorn::Result<()> {
/// let space = Rayon::new();
/// let x = View::from_slice(&space, "x", [3], &[1.0, 2.0, 3.0])?;
/// let mut y = View::<f64, 1, _>::zeros(&space, "y", [3])?;
/// let a = 2.0;
/// space.parallel_for("axpy", 0..3, kernel!(|i| y[i] += a * x[i]))?;
/// assert_eq!(y.to_vec()?, [2.0, 4.0, 6.0]);
/// # Ok(())
/// # }
/// ```
///
/// The kernel copies the numbers that it names, borrows the views that it reads, and borrows mutably
/// those that it writes. A write must name the kernel's index, so that no two indices share an
/// element. Arithmetic is release-mode Rust's in every profile, and what would panic is an
/// [`Error::Fault`](crate::Error::Fault). `#[fuse]` before the closure lets a device fuse multiplies and adds,
/// and `#[native_math]` lets it use its vendor's math functions.
///
/// The `einkorn::guide::kernels` page lists the whole language.
#[macro_export]
macro_rules! kernel {
    ($($closures:tt)*) => {
        $crate::__private::expand_kernel!($crate, $($closures)*)
    };
}

/// Makes a [`Reducer`](crate::Reducer) from an identity and an operator in the kernel language.
///
/// ```
/// use einkorn::prelude::*;
///
/// # fn main() -> einkorn::Result<()> {
/// let modulus = 1_000_003_u64;
/// let product = reducer!(1, |a, b| a * b % modulus);
/// let factorial = Serial::new().parallel_reduce("factorial", 1..21, product, kernel!(|i| i as u64))?;
/// assert_eq!(factorial, 2_432_902_008_176_640_000 % modulus);
/// # Ok(())
/// # }
/// ```
///
/// The operator must be associative, and for a reduction also commutative; a scan keeps the order
/// of its operands. It can capture plain data, but no view.
#[macro_export]
macro_rules! reducer {
    ($($identity_and_closure:tt)*) => {
        $crate::__private::expand_reducer!($crate, $($identity_and_closure)*)
    };
}

/// Makes a [`DeviceFn`](crate::DeviceFn) from a closure in the kernel language.
///
/// ```
/// use einkorn::prelude::*;
///
/// fn midpoint_rule<E, F>(space: &E, steps: usize, f: &F) -> einkorn::Result<f64>
/// where
///     E: ExecutionSpace,
///     F: DeviceFn<(f64,), Output = f64> + Capture<E::Memory>,
/// {
///     let width = 1.0 / steps as f64;
///     space.parallel_reduce("integral", 0..steps, Sum, kernel!(|i| width * f.call(((i as f64 + 0.5) * width,))))
/// }
///
/// # fn main() -> einkorn::Result<()> {
/// let slope = 3.0;
/// assert_eq!(midpoint_rule(&Serial::new(), 4, &device_fn!(|x: f64| slope * x))?, 1.5);
/// # Ok(())
/// # }
/// ```
///
/// It takes and returns plain data. It captures as a kernel does, but writes no view.
#[macro_export]
macro_rules! device_fn {
    ($($closure:tt)*) => {
        $crate::__private::expand_device_fn!($crate, $($closure)*)
    };
}
