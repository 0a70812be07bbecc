//! A user's own covariance, differentiated in the kernel that uses it.

use einkorn::AnyMemory;
use einkorn::prelude::*;

use super::{Covariance, Family, Parameter, Search, Sign};
use crate::kernels::{Cloud, Weights};
use crate::{Array, Dual, Observations, Result};

/// Your own covariance of two points with `D` inputs, which has `P` positive parameters.
///
/// Write only its value, and [`Dual`] numbers carry the gradient. It must be symmetric and positive semidefinite.
///
/// ```
/// use einkorn::prelude::*;
/// use einkorn_gp::{Custom, Dual, Fit, Observations, Points};
///
/// #[device]
/// fn periodic(a: [f64; 1], b: [f64; 1], parameters: [Dual<3>; 3]) -> Dual<3> {
///     let [variance, period, lengthscale] = parameters;
///     let sine = (std::f64::consts::PI * (a[0] - b[0]) / period).sin() / lengthscale;
///     variance * (-2.0 * sine * sine).exp()
/// }
///
/// let x: Vec<f64> = (0..40).map(|i| f64::from(i) * 0.23).collect();
/// let y = x.iter().map(|x| (2.0 * x).sin()).collect();
/// let observations = Observations::new(Points::new(1, x)?, y)?;
///
/// let start = [("variance", 1.0), ("period", 3.0), ("lengthscale", 1.0)];
/// let mut covariance = Custom::new(device_fn!(|a, b, p| periodic(a, b, p)), start, 0.01);
/// Fit::new().restarts(0).run(&einkorn::auto()?, &mut covariance, &observations, |_| ())?;
/// assert!((covariance.values[1] - std::f64::consts::PI).abs() < 1e-3);
/// # Ok::<(), einkorn_gp::Error>(())
/// ```
#[derive(Clone)]
pub struct Custom<F, const D: usize, const P: usize> {
    function: F,
    names: [String; P],
    /// The parameters. A fit looks within a factor of 1e5 of each, unless it is given bounds.
    pub values: [f64; P],
    /// The variance of each observation's own error.
    pub noise: f64,
}

impl<F, const D: usize, const P: usize> Custom<F, D, P>
where
    F: DeviceFn<([f64; D], [f64; D], [Dual<P>; P]), Output = Dual<P>> + Capture<AnyMemory>,
{
    /// The function, each parameter's name and value, and the noise.
    pub fn new(function: F, parameters: [(&str, f64); P], noise: f64) -> Self {
        let names = parameters.map(|(name, _)| name.to_owned());
        let values = parameters.map(|(_, value)| value);
        Self { function, names, values, noise }
    }
}

#[device]
fn point<const D: usize>(coordinates: &Array<f64, 2>, index: usize) -> [f64; D] {
    let mut point = [0.0; D];
    for input in 0..D {
        point[input] = coordinates[[input, index]];
    }
    point
}

#[device]
fn added<const P: usize>(mut a: [f64; P], b: [f64; P]) -> [f64; P] {
    for k in 0..P {
        a[k] += b[k];
    }
    a
}

impl<F, const D: usize, const P: usize> Covariance for Custom<F, D, P> where
    F: DeviceFn<([f64; D], [f64; D], [Dual<P>; P]), Output = Dual<P>> + Capture<AnyMemory> + Send + Sync
{
}

impl<F, const D: usize, const P: usize> Family for Custom<F, D, P>
where
    F: DeviceFn<([f64; D], [f64; D], [Dual<P>; P]), Output = Dual<P>> + Capture<AnyMemory>,
{
    fn describe(&self) -> Vec<Parameter> {
        let own = self
            .names
            .iter()
            .zip(self.values)
            .map(|(name, value)| Parameter::new(name, value, Sign::Positive));
        own.chain([Parameter::new("noise", self.noise, Sign::NotNegative)]).collect()
    }

    fn slots(&mut self) -> Vec<&mut f64> {
        self.values.iter_mut().chain([&mut self.noise]).collect()
    }

    fn shape(&self) -> Result<(usize, usize)> {
        Ok((D, 1))
    }

    fn noise(&self, _: usize) -> f64 {
        self.noise
    }

    fn fill(
        &self,
        space: &AnySpace,
        rows: &Cloud,
        columns: Option<&Cloud>,
        mut out: ViewMut<'_, f64, 2, AnyMemory>,
    ) -> Result<()> {
        let whole = columns.is_some();
        let a = &rows.coordinates;
        let b = &columns.unwrap_or(rows).coordinates;
        let function = &self.function;
        let parameters = Dual::variables(self.values);
        let pairs = out.extents().map(|len| 0..len);
        let fill = kernel!(|[i, j]| if whole || j >= i {
            out[[i, j]] = function.call((point::<D>(&a, i), point::<D>(&b, j), parameters)).value();
        });
        Ok(space.parallel_for("covariance", pairs, fill)?)
    }

    fn variances(&self, space: &AnySpace, points: &Cloud) -> Result<Vec<f64>> {
        let function = &self.function;
        let parameters = Dual::variables(self.values);
        let x = &points.coordinates;
        let mut variances = Array::zeros(space, "variances", [points.len()])?;
        let fill = kernel!(
            |i| variances[i] = function.call((point::<D>(&x, i), point::<D>(&x, i), parameters)).value()
        );
        space.parallel_for("variances", 0..points.len(), fill)?;
        Ok(variances.to_vec()?)
    }

    fn derivatives(&self, space: &AnySpace, weights: &Weights<'_>) -> Result<Vec<f64>> {
        let function = &self.function;
        let parameters = Dual::variables(self.values);
        let x = &weights.points.coordinates;
        let alpha = weights.alpha;
        let inverse = weights.inverse;
        let len = weights.points.len();
        let terms = kernel!(|[i, j]| if j >= i {
            let weight = (alpha[i] * alpha[j] - inverse[[i, j]]) * if i == j { 0.5 } else { 1.0 };
            (function.call((point::<D>(&x, i), point::<D>(&x, j), parameters)) * weight).slopes()
        } else {
            [0.0; P]
        });
        let sum = reducer!([0.0; P], |a: [f64; P], b| added(a, b));
        let slopes = space.parallel_reduce("gradient", [0..len, 0..len], sum, terms)?;
        let own = slopes.into_iter().zip(self.values).map(|(slope, value)| slope * value);
        Ok(own.chain([self.noise * weights.trace(0)]).collect())
    }

    fn searches(&self, observations: &Observations) -> Vec<Search> {
        let own = self.values.map(|unit| Search::new(unit, 1e-5..=1e5, 0.1..=10.0));
        own.into_iter().chain([Search::noise(observations.magnitudes(0))]).collect()
    }
}
