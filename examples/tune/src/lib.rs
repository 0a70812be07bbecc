//! An autotuner with GPTune's methods and history files, on einkorn's Gaussian processes.
//!
//! A [`Tuner`] proposes values for the parameters of a [`Problem`], and keeps what came of each in a [`History`]. An
//! [`Analysis`] answers questions from a history alone.
//!
//! ```
//! use einkorn_tune::{History, Parameter, Problem, Settings, Tuner};
//!
//! let problem = Problem::new("bowl")
//!     .parameter("tile", Parameter::int(1, 64))
//!     .parameter("x", Parameter::real(0.0, 1.0))
//!     .constraint("tile % 4 == 0");
//! let mut tuner = Tuner::new(problem, History::new(), Settings::new(25))?;
//!
//! while let Some(trial) = tuner.ask()? {
//!     let (tile, x) = (trial.real("tile")?, trial.real("x")?);
//!     tuner.tell(&trial, (tile / 24.0).ln().powi(2) + (x - 0.3).powi(2))?;
//! }
//!
//! let best = tuner.best(0).expect("some evaluation succeeded");
//! assert_eq!(best.parameters.int("tile")?, 24);
//! # Ok::<(), einkorn_tune::Error>(())
//! ```

#![forbid(unsafe_code)]

mod analysis;
mod error;
mod history;
mod kernel;
mod model;
mod problem;
mod ranking;
mod record;
mod search;
mod settings;
mod tuner;
mod value;

pub use analysis::{Analysis, Estimate, Index, Sensitivity, Setup};
pub use error::{Error, Result};
pub use history::History;
pub use kernel::{KernelTuner, Tuned, time};
pub use problem::{Fidelity, Objective, Parameter, Problem};
pub use record::Record;
pub use settings::{Method, Settings, Transfer};
pub use tuner::{Outcome, Trial, Tuner};
pub use value::{Value, Values};
