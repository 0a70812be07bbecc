//! Exact Gaussian-process regression, for one task or several, on any einkorn backend.
//!
//! A [`Covariance`] and some [`Observations`] make a [`Posterior`], which predicts. [`Fit`] finds the covariance's
//! parameters first.
//!
//! ```
//! use einkorn_gp::{Fit, Kernel, Observations, Points, Posterior, Stationary};
//!
//! let x: Vec<f64> = (0..30).map(|i| f64::from(i) / 5.0).collect();
//! let y = x.iter().map(|x| x.sin()).collect();
//! let observations = Observations::new(Points::new(1, x)?, y)?;
//! let space = einkorn::auto()?;
//!
//! let mut covariance = Stationary::guess(Kernel::Matern52, &observations);
//! Fit::new().run(&space, &mut covariance, &observations, |_| ())?;
//!
//! let posterior = Posterior::new(&space, &covariance, &observations)?;
//! let prediction = posterior.predict(&Points::new(1, vec![2.5])?)?;
//! assert!((prediction.mean[0] - 2.5_f64.sin()).abs() < 1e-3 && prediction.variance[0] < 1e-6);
//! # Ok::<(), einkorn_gp::Error>(())
//! ```

#![forbid(unsafe_code)]

mod correlation;
mod covariance;
mod dual;
mod error;
mod fit;
mod kernels;
mod memory;
mod observations;
mod periodogram;
mod posterior;
mod samples;
mod table;

pub use correlation::Kernel;
pub use covariance::{Composite, Covariance, Custom, Factor, Lcm, Shape, Stationary, Term};
pub use dual::Dual;
pub use error::{Error, Result};
pub use fit::{Fit, Fitted, Progress};
pub use observations::{Observations, Points};
pub use posterior::{Posterior, Prediction};
pub use samples::Samples;
pub use table::Table;

/// Holding any space's views, the kernels are compiled once and not in each user's crate.
type Array<T, const R: usize> = einkorn::View<T, R, einkorn::AnyMemory>;
