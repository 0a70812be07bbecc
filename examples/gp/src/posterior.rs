//! A process that has seen its observations.

use std::f64::consts::TAU;
use std::ops::Deref;
use std::sync::Arc;

use einkorn::linalg::{self, Triangle};
use einkorn::prelude::*;

use crate::covariance::{Sign, check};
use crate::error::require;
use crate::kernels::{Cloud, PADDING, Weights};
use crate::memory::require_room;
use crate::{Array, Covariance, Error, Observations, Points, Result};

/// The points that are predicted together.
const BATCH: usize = 512;
/// A pivot below this share of its observation's variance is rounding error.
const LOST: f64 = 8.0 * f64::EPSILON;
/// The jitters to try, as powers of ten of each observation's variance.
const JITTERS: std::ops::RangeInclusive<i32> = -12..=-3;

/// A covariance that is borrowed or owned.
type Held<'a> = Arc<dyn Deref<Target = dyn Covariance + 'a> + Send + Sync + 'a>;

/// A process conditioned on observations. It holds one matrix of their number squared, on its space.
pub struct Posterior<'a> {
    space: AnySpace,
    covariance: Held<'a>,
    /// By task, for each of the covariance's.
    prior_means: Vec<f64>,
    /// The observations, in the order of their tasks.
    points: Cloud,
    /// The number of each among the observations.
    order: Vec<usize>,
    /// Its upper triangle is `Lᵀ`, so that each column of `L` is contiguous.
    factor: Array<f64, 2>,
    /// `K⁻¹ y`.
    alpha: Array<f64, 1>,
    log_marginal_likelihood: f64,
    jitter: f64,
}

/// What a [`Posterior`] expects at each of some points.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Prediction {
    /// The means.
    pub mean: Vec<f64>,
    /// The variances of the process itself, at least ε times the prior's. A new observation's has the noise added.
    pub variance: Vec<f64>,
}

impl<'a> Posterior<'a> {
    /// Factors the covariance of the observations as it is.
    ///
    /// # Errors
    /// If the parameters do not suit the data, or the matrix is [too large](Error::TooLarge) or
    /// [not positive definite](Error::NotPositiveDefinite).
    pub fn new(
        space: &AnySpace,
        covariance: &'a dyn Covariance,
        observations: &Observations,
    ) -> Result<Self> {
        Self::factored(space, Arc::new(covariance), observations, 0.0)
    }

    /// As [`new`](Self::new), but adds to the diagonal the least [`jitter`](Self::jitter) that makes it positive definite.
    pub fn with_jitter(
        space: &AnySpace,
        covariance: &'a dyn Covariance,
        observations: &Observations,
    ) -> Result<Self> {
        Self::jittered(space, Arc::new(covariance), observations)
    }

    /// As [`with_jitter`](Self::with_jitter), but keeps the covariance, so that it borrows nothing.
    pub fn owning(
        space: &AnySpace,
        covariance: Box<dyn Covariance + 'a>,
        observations: &Observations,
    ) -> Result<Self> {
        Self::jittered(space, Arc::new(covariance), observations)
    }

    fn jittered(space: &AnySpace, covariance: Held<'a>, observations: &Observations) -> Result<Self> {
        let mut outcome = Self::factored(space, covariance.clone(), observations, 0.0);
        for power in JITTERS {
            if matches!(outcome, Err(Error::NotPositiveDefinite { .. })) {
                outcome = Self::factored(space, covariance.clone(), observations, 10_f64.powi(power));
            }
        }
        outcome
    }

    fn factored(
        space: &AnySpace,
        covariance: Held<'a>,
        observations: &Observations,
        jitter: f64,
    ) -> Result<Self> {
        let (n, tasks) = (observations.points().len(), observations.points().tasks());
        check(&**covariance, observations.points())?;
        require_room(space, n, 1)?;
        let mut order: Vec<_> = (0..n).collect();
        order.sort_by_key(|&point| tasks[point]);
        let points = Cloud::new(space, observations.points(), &order)?;

        // An odd number of cache lines keeps the rows in different sets.
        let mut factor =
            Array::zeros(space, "covariance", Shape::right([n, (n + PADDING).next_multiple_of(8) | 8]))?;
        let mut matrix = factor.subview_mut((.., ..n))?;
        covariance.fill(space, &points, None, matrix.view_mut())?;
        let noise = View::from_fn(space, "noise", [n], |[i]| covariance.noise(points.tasks()[i]))?;
        space.parallel_for(
            "noise",
            0..n,
            kernel!(|i| matrix[[i, i]] = (matrix[[i, i]] + noise[i]) * (1.0 + jitter)),
        )?;
        let variances = diagonal(space, &matrix)?;
        if let Some(i) = variances.iter().position(|variance| !variance.is_finite()) {
            return Err(Error::Invalid(format!(
                "the covariance of observation {} with itself is {}",
                order[i], variances[i]
            )));
        }

        let singular = |pivot: usize| Error::NotPositiveDefinite { pivot: order[pivot] };
        linalg::cholesky(space, matrix.transposed_mut()).map_err(|error| match error {
            einkorn::Error::NotPositiveDefinite { pivot, .. } => singular(pivot),
            other => other.into(),
        })?;
        let roots = diagonal(space, &matrix)?;
        if let Some(pivot) = (0..n).find(|&i| roots[i] * roots[i] <= LOST * variances[i]) {
            return Err(singular(pivot));
        }

        let residual = |&point: &usize| observations.targets()[point] - observations.prior_mean(tasks[point]);
        let mut alpha =
            View::from_fn(space, "alpha", [n + PADDING], |[i]| order.get(i).map_or(0.0, residual))?;
        let mut solved = alpha.subview_mut(..n)?;
        linalg::trsv(space, Triangle::Lower, &matrix.transposed(), solved.view_mut())?;
        let misfit = linalg::dot(space, &solved, &solved)?;
        linalg::trsv(space, Triangle::Upper, &matrix, solved)?;
        require!(
            misfit.is_finite(),
            "the likelihood overflows: the targets are far too large for these variances"
        );
        let log_marginal_likelihood =
            -0.5 * misfit - roots.iter().map(|root| root.ln()).sum::<f64>() - 0.5 * n as f64 * TAU.ln();
        Ok(Self {
            space: space.clone(),
            prior_means: (0..covariance.shape()?.1).map(|task| observations.prior_mean(task)).collect(),
            covariance,
            points,
            order,
            factor,
            alpha,
            log_marginal_likelihood,
            jitter,
        })
    }

    /// The logarithm of the targets' density under the prior.
    pub fn log_marginal_likelihood(&self) -> f64 {
        self.log_marginal_likelihood
    }

    /// The share of each observation's variance that was added to it: 0, or a power of ten from 1e-12 to 1e-3.
    pub fn jitter(&self) -> f64 {
        self.jitter
    }

    /// The process at any number of points.
    ///
    /// # Errors
    /// If they have other inputs than the covariance, or a task that it lacks.
    pub fn predict(&self, points: &Points) -> Result<Prediction> {
        self.at(points, true)
    }

    /// The means alone. Each costs as much as there are observations, and a variance costs their square.
    pub fn mean(&self, points: &Points) -> Result<Vec<f64>> {
        Ok(self.at(points, false)?.mean)
    }

    fn at(&self, points: &Points, with_variance: bool) -> Result<Prediction> {
        check(&**self.covariance, points)?;
        let space = &self.space;
        let n = self.points.len();
        let mut prediction = Prediction::default();
        let l = self.factor.subview((.., ..n))?.transposed();
        let alpha = self.alpha.subview(..n)?;
        let most = points.len().min(BATCH);
        let mut workspace = Array::zeros(space, "cross-covariance", Shape::right([n, most | 8]))?;
        let mut results = Array::zeros(space, "prediction", [most])?;
        for batch in (0..points.len()).collect::<Vec<_>>().chunks(BATCH) {
            let cloud = Cloud::new(space, points, batch)?;
            let mut cross = workspace.subview_mut((.., ..batch.len()))?;
            let mut results = results.subview_mut(..batch.len())?;
            self.covariance.fill(space, &self.points, Some(&cloud), cross.view_mut())?;
            linalg::gemv(space, 1.0, &cross.transposed(), &alpha, 0.0, results.view_mut())?;
            let priors = cloud.tasks().iter().map(|&task| self.prior_means[task]);
            prediction.mean.extend(priors.zip(results.to_vec()?).map(|(prior, change)| prior + change));
            if !with_variance {
                continue;
            }

            linalg::trsm(space, Triangle::Lower, &l, cross.view_mut())?;
            let square = device_fn!(|i: usize, j: usize| cross[[i, j]] * cross[[i, j]]);
            einkorn::reduce_array(space, "explained variance", 0..n, Sum, &square, results.view_mut())?;
            let priors = self.covariance.variances(space, &cloud)?.into_iter();
            // Rounding can explain all that there is, or more. A NaN stays one.
            prediction.variance.extend(priors.zip(results.to_vec()?).map(|(prior, part)| {
                if prior - part < f64::EPSILON * prior { f64::EPSILON * prior } else { prior - part }
            }));
        }
        Ok(prediction)
    }

    /// How far each observation is above what all the others predict, in deviations of that prediction with its noise.
    /// If the covariance suits the data, these are a standard normal sample.
    pub fn leave_one_out(&self) -> Result<Vec<f64>> {
        let space = &self.space;
        let n = self.points.len();
        require_room(space, n, 1)?;
        let mut inverse = Array::zeros(space, "inverse", Shape::right([n, n]))?;
        inverse.copy_from(&self.factor.subview((.., ..n))?)?;
        linalg::cholesky_inverse(space, inverse.transposed_mut())?;
        let mut residuals = vec![0.0; n];
        for ((&point, alpha), precision) in
            self.order.iter().zip(self.alpha.to_vec()?).zip(diagonal(space, &inverse)?)
        {
            residuals[point] = alpha / precision.sqrt();
        }
        Ok(residuals)
    }

    /// The derivative of the log marginal likelihood by the logarithm of each of the covariance's
    /// [`parameters`](Covariance::parameters), or of its absolute value. A jitter counts as a constant.
    ///
    /// The inverse takes the place of the factor, so predict first.
    pub fn into_gradient(self) -> Result<Vec<f64>> {
        let parameters = self.covariance.describe().into_iter();
        let factors =
            parameters.map(|parameter| if parameter.sign == Sign::Any { parameter.value } else { 1.0 });
        Ok(factors.zip(self.into_derivatives()?).map(|(factor, derivative)| factor * derivative).collect())
    }

    /// The same, but by each signed parameter itself.
    pub(crate) fn into_derivatives(mut self) -> Result<Vec<f64>> {
        let mut matrix = self.factor.subview_mut((.., ..self.points.len()))?;
        linalg::cholesky_inverse(&self.space, matrix.transposed_mut())?;
        let pairs = self.alpha.to_vec()?.into_iter().zip(diagonal(&self.space, &matrix)?);
        let diagonal = pairs.map(|(alpha, inverse)| 0.5 * (alpha * alpha - inverse)).collect();
        let weights = Weights { points: &self.points, alpha: &self.alpha, inverse: &self.factor, diagonal };
        let derivatives = self.covariance.derivatives(&self.space, &weights)?;
        require!(
            derivatives.iter().all(|slope| slope.is_finite()),
            "the gradient is not finite at these parameters"
        );
        Ok(derivatives)
    }
}

fn diagonal(space: &AnySpace, matrix: &Array<f64, 2>) -> Result<Vec<f64>> {
    let mut diagonal = Array::zeros(space, "diagonal", [matrix.extent(0)])?;
    space.parallel_for("diagonal", 0..diagonal.len(), kernel!(|i| diagonal[i] = matrix[[i, i]]))?;
    Ok(diagonal.to_vec()?)
}
