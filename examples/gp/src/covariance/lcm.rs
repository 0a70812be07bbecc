//! The linear coregionalization model, as GPTune has it.

use einkorn::{AnyMemory, AnySpace, ViewMut};
use serde::{Deserialize, Serialize};

use super::{Covariance, Family, Parameter, Search, Sign};
use crate::error::require;
use crate::kernels::{Cloud, Mixture, Weights};
use crate::observations::MAX_TASKS;
use crate::{Kernel, Observations, Result};

const MAX_LATENTS: usize = 256;

/// Several tasks, each a mixture of the same latent functions.
///
/// The covariance of task `s` at one point and task `t` at another is the sum over `q` of
/// `(w[q][s] w[q][t] + kappa[q][s] [s = t]) variance[q] exp(−r²/2)`, where `r` is their distance in `lengthscales[q]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kernel", rename = "lcm")]
pub struct Lcm {
    /// By latent function, and then by input.
    pub lengthscales: Vec<Vec<f64>>,
    /// By latent function. `w` and `kappa` can stand in for it, so a fit leaves it alone unless it is given bounds.
    pub variance: Vec<f64>,
    /// By latent function, and then by task: the variance that a task shares with no other.
    pub kappa: Vec<Vec<f64>>,
    /// By task: the variance of each observation's own error.
    pub noise: Vec<f64>,
    /// By latent function, and then by task: the weight, of either sign.
    pub w: Vec<Vec<f64>>,
}

impl Lcm {
    /// Parameters of the right sizes for some data, from which a [`Fit`](crate::Fit) can start.
    ///
    /// # Errors
    /// Unless there are 1 to 256 tasks and latent functions.
    pub fn guess(tasks: usize, latents: usize, observations: &Observations) -> Result<Self> {
        require_counts(tasks, latents)?;
        let magnitudes: Vec<_> = (0..tasks).map(|task| observations.magnitudes(task)).collect();
        let shares = || magnitudes.iter().map(|(square, _)| square / latents as f64);
        // Latent functions that start alike stay alike.
        let lengthscales = |q: usize| {
            let stretch = 4_f64.powf((2 * q + 1) as f64 / latents as f64 - 1.0);
            let inputs = 0..observations.points().inputs();
            inputs.map(|input| stretch * Search::lengthscale(observations, input).guess()).collect()
        };
        Ok(Self {
            lengthscales: (0..latents).map(lengthscales).collect(),
            variance: vec![1.0; latents],
            kappa: vec![shares().map(|share| 0.5 * share).collect(); latents],
            noise: magnitudes.iter().map(|(_, variance)| 0.1 * variance).collect(),
            w: vec![shares().map(|share| (0.5 * share).sqrt()).collect(); latents],
        })
    }

    fn coupling(&self, [q, s, t]: [usize; 3]) -> f64 {
        self.variance[q] * (self.w[q][s] * self.w[q][t] + if s == t { self.kappa[q][s] } else { 0.0 })
    }

    fn mixture(&self, space: &AnySpace) -> Result<Mixture> {
        Mixture::new(space, Kernel::Rbf, &self.lengthscales, self.noise.len(), |at| self.coupling(at))
    }

    /// Each latent function with each task.
    fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.variance.len()).flat_map(|q| (0..self.noise.len()).map(move |t| (q, t)))
    }
}

fn require_counts(tasks: usize, latents: usize) -> Result<()> {
    require!((1..=MAX_TASKS).contains(&tasks), "there are {tasks} tasks, but there must be 1 to {MAX_TASKS}");
    require!(
        (1..=MAX_LATENTS).contains(&latents),
        "there are {latents} latent functions, but there must be 1 to {MAX_LATENTS}"
    );
    Ok(())
}

impl Covariance for Lcm {}

impl Family for Lcm {
    fn describe(&self) -> Vec<Parameter> {
        let list = |name: &str, values: &[f64], sign| -> Vec<_> {
            values
                .iter()
                .enumerate()
                .map(|(k, &value)| Parameter::new(format!("{name}_{k}"), value, sign))
                .collect()
        };
        let table = |name: &str, rows: &[Vec<f64>], sign| -> Vec<_> {
            rows.iter().enumerate().flat_map(|(q, row)| list(&format!("{name}_{q}"), row, sign)).collect()
        };
        let groups = [
            table("lengthscale", &self.lengthscales, Sign::Positive),
            list("variance", &self.variance, Sign::NotNegative),
            table("kappa", &self.kappa, Sign::NotNegative),
            list("noise", &self.noise, Sign::NotNegative),
            table("w", &self.w, Sign::Any),
        ];
        groups.into_iter().flatten().collect()
    }

    fn slots(&mut self) -> Vec<&mut f64> {
        let early = self.lengthscales.iter_mut().chain([&mut self.variance]).chain(&mut self.kappa);
        early.chain([&mut self.noise]).chain(&mut self.w).flatten().collect()
    }

    fn shape(&self) -> Result<(usize, usize)> {
        let (latents, tasks) = (self.variance.len(), self.noise.len());
        require_counts(tasks, latents)?;
        let inputs = self.lengthscales.first().map_or(0, Vec::len);
        for (name, rows, width) in [
            ("lengthscales", &self.lengthscales, inputs),
            ("kappa", &self.kappa, tasks),
            ("w", &self.w, tasks),
        ] {
            require!(
                rows.len() == latents && rows.iter().all(|row| row.len() == width),
                "`{name}` must be {latents} lists of {width} numbers, one list for each latent function"
            );
        }
        Ok((inputs, tasks))
    }

    fn noise(&self, task: usize) -> f64 {
        self.noise[task]
    }

    fn fill(
        &self,
        space: &AnySpace,
        rows: &Cloud,
        columns: Option<&Cloud>,
        out: ViewMut<'_, f64, 2, AnyMemory>,
    ) -> Result<()> {
        self.mixture(space)?.fill(space, rows, columns, out)
    }

    fn variances(&self, _: &AnySpace, points: &Cloud) -> Result<Vec<f64>> {
        let variance = |&t: &usize| (0..self.variance.len()).map(|q| self.coupling([q, t, t])).sum();
        Ok(points.tasks().iter().map(variance).collect())
    }

    fn derivatives(&self, space: &AnySpace, weights: &Weights<'_>) -> Result<Vec<f64>> {
        let slopes = self.mixture(space)?.slopes(space, weights)?;
        let tasks = self.noise.len();
        let slope = |q, s, t| slopes.couplings[(q * tasks + s) * tasks + t];
        let mut all = slopes.lengthscales.clone();
        all.extend((0..self.variance.len()).map(|q| {
            (0..tasks * tasks)
                .map(|at| (at / tasks, at % tasks))
                .map(|(s, t)| slope(q, s, t) * self.coupling([q, s, t]))
                .sum::<f64>()
        }));
        all.extend(self.pairs().map(|(q, t)| self.variance[q] * self.kappa[q][t] * slope(q, t, t)));
        all.extend((0..tasks).map(|t| self.noise[t] * weights.trace(t)));
        all.extend(self.pairs().map(|(q, t)| {
            self.variance[q]
                * (0..tasks).map(|s| (slope(q, s, t) + slope(q, t, s)) * self.w[q][s]).sum::<f64>()
        }));
        Ok(all)
    }

    fn searches(&self, observations: &Observations) -> Vec<Search> {
        let latents = self.variance.len();
        let magnitudes: Vec<_> = (0..self.noise.len()).map(|task| observations.magnitudes(task)).collect();
        let share = |q: usize, t: usize| magnitudes[t].0 / latents as f64 / self.variance[q].max(1e-100);
        let inputs = (0..latents).flat_map(|_| 0..observations.points().inputs());
        let mut all: Vec<_> = inputs.map(|input| Search::lengthscale(observations, input)).collect();
        all.extend(self.variance.iter().map(|&unit| Search::held(unit.max(1e-100), 1.0)));
        // A task with no observations shares nothing, and so keeps its prior.
        let seen: Vec<_> = (0..self.noise.len()).map(|task| observations.count(task) > 0).collect();
        let unless_unseen =
            |t: usize, held, search: Search| if seen[t] { search } else { Search::held(search.unit, held) };
        let kappa =
            |(q, t)| Search { unit: share(q, t), starts: 0.01..=1.0, ..Search::signal(magnitudes[t]) };
        let w = |(q, t)| Search::new(share(q, t).sqrt(), -1e3..=1e3, -1.0..=1.0);
        all.extend(self.pairs().map(|pair| unless_unseen(pair.1, 1.0, kappa(pair))));
        all.extend((0..seen.len()).map(|t| unless_unseen(t, 0.1, Search::noise(magnitudes[t]))));
        all.extend(self.pairs().map(|pair| unless_unseen(pair.1, 0.0, w(pair))));
        all
    }
}
