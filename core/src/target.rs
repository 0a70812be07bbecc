//! Where a kernel runs, for the few lines that must differ.

/// The type of [`IS_HOST`]. It is no `bool`, so that a copy of the constant cannot pass for it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct IsHost;

/// In a kernel, this is `true` on `Serial` and `Rayon`, and `false` on any device.
///
/// Branch on it where a few lines must differ between the two. Neither compiles the other's branch.
///
/// # Examples
/// ```
/// use einkorn::prelude::*;
/// use einkorn::target;
///
/// let rounds = kernel!(|_| if target::IS_HOST { 64 } else { 1 });
/// assert_eq!(Serial::new().parallel_reduce("rounds", 0..1, Sum, rounds)?, 64);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[doc(alias("KOKKOS_IF_ON_HOST", "KOKKOS_IF_ON_DEVICE", "__CUDA_ARCH__"))]
pub const IS_HOST: IsHost = IsHost;
