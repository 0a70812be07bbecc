//! Surrogate models, which predict an objective where it has not been evaluated.

mod calibration;
mod combined;
mod covariance;
mod normal;
mod process;
mod series;
mod surrogate;
mod uncertainty;
mod warp;

pub(crate) use self::covariance::{Covariance, Smoothness};
pub(crate) use self::normal::Normal;
pub(crate) use self::process::Process;
pub(crate) use self::series::Series;
pub(crate) use self::surrogate::{FitCache, Modeller};
pub(crate) use self::uncertainty::with_parameter_uncertainty;
pub(crate) use self::warp::Warp;
use crate::Result;

/// The posterior distribution of the objective at any features.
pub(crate) trait Posterior {
    fn at(&self, features: &[Vec<f64>]) -> Result<Vec<Normal>>;
}

pub(crate) fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}
