//! Counter-based random numbers.
//!
//! A [`Philox`] is a pure function of a seed, a stream and a position. So each index of a kernel makes its
//! own, there is no pool of states to store or lock, and the numbers do not depend on the backend, the
//! number of threads or the order of the indices.
//!
//! ```
//! use einkorn::prelude::*;
//! use einkorn::random::Philox;
//!
//! # fn main() -> einkorn::Result<()> {
//! let space = einkorn::auto()?;
//! let (seed, darts) = (7, 100_000);
//! let hits = space.parallel_reduce("darts", 0..darts, Sum, kernel!(|i| {
//!     let mut random = Philox::new(seed, i as u64);
//!     let (x, y): (f32, f32) = (random.uniform(), random.uniform());
//!     u32::from(x * x + y * y < 1.0)
//! }))?;
//! assert!((4.0 * f64::from(hits) / darts as f64 - std::f64::consts::PI).abs() < 0.02);
//! # Ok(())
//! # }
//! ```

mod fill;
mod generator;
mod philox;

pub use generator::Philox;
pub use philox::philox4x32_10;
