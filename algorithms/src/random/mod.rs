//! Parallel random numbers from a counter-based generator.
//!
//! The numbers of a [`Philox`] depend only on a seed, a stream and a position. So each index of a kernel makes its own
//! generator, and there is no pool of states to store or lock, as there is in Kokkos. The numbers do not depend on the
//! backend, the number of threads or the order in which the indices run.
//!
//! # Examples
//! This estimates π by the Monte Carlo method.
//!
//! ```
//! # use einkorn::prelude::*;
//! # let space = Rayon::new();
//! use einkorn::random::Philox;
//!
//! let darts = 10_000;
//! let hits = space.parallel_reduce("darts", 0..darts, Sum, kernel!(|i| {
//!     let mut random = Philox::new(7, i as u64);
//!     let (x, y): (f32, f32) = (random.uniform(), random.uniform());
//!     u32::from(x * x + y * y < 1.0)
//! }))?;
//! assert!((4.0 * f64::from(hits) / darts as f64 - std::f64::consts::PI).abs() < 0.06);
//! # einkorn::Result::<()>::Ok(())
//! ```

mod fill;
mod generator;
mod philox;

pub use generator::Philox;
pub use philox::philox4x32_10;
