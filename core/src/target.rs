//! Where a kernel runs, for the few lines that must differ.

/// The type of [`IS_HOST`]. It is no `bool`, so that a copy of the constant cannot pass for it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct IsHost;

/// In a kernel, `true` on `Serial` and `Rayon` and `false` on any device. Neither compiles the other's branch.
///
/// ```
/// use einkorn::prelude::*;
/// use einkorn::target;
///
/// let rounds = kernel!(|_| if target::IS_HOST { 64 } else { 1 });
/// assert_eq!(Serial::new().parallel_reduce("rounds", 0..1, Sum, rounds)?, 64);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub const IS_HOST: IsHost = IsHost;
