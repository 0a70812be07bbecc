//! Draws from the parameters' posterior, by Hamiltonian Monte Carlo.

use einkorn::random::Philox;

use super::density::Density;
use super::minimise;
use crate::{Covariance, Error, Result};

const DRAWS: usize = 48;
/// The trajectories that tune the step, and those for each draw.
const WARM_UP: usize = 30;
const THINNING: usize = 2;
const TRAJECTORIES: usize = WARM_UP + THINNING * DRAWS;
const LEAPS: usize = 10;
const ACCEPTANCE: f64 = 0.8;
/// The most iterations of the search for the posterior's mode, where the chain starts.
const MODE_ITERATIONS: u32 = 50;

/// A place, with the logarithm of its density and the gradient of that.
#[derive(Clone)]
struct State {
    place: Vec<f64>,
    log_density: f64,
    slopes: Vec<f64>,
}

/// Parameters that have no likelihood are a place to turn back from, and no failure.
fn feasible<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::NotPositiveDefinite { .. } | Error::Invalid(_)) => Ok(None),
        other => other.map(Some),
    }
}

/// The covariance's parameters for each draw. `progress` hears the share of the work that is done.
pub(super) fn draws(
    density: Density<'_>,
    covariance: &mut dyn Covariance,
    start: &[f64],
    mut random: Philox,
    progress: &mut dyn FnMut(f64),
) -> Result<Vec<Vec<f64>>> {
    let mut mode = (f64::NEG_INFINITY, density.place(start));
    feasible(minimise::within(&density.limits(), density.place(start), MODE_ITERATIONS, &mut |place| {
        let (cost, slopes) = density.at(covariance, place, density.cost_weight(), |_| ())?;
        if -cost > mode.0 {
            mode = (-cost, place.to_vec());
        }
        Ok((cost, slopes))
    }))?;
    let (log_density, slopes) = density.at(covariance, &mode.1, 1.0, |_| ())?;
    let mut state = State { place: mode.1, log_density, slopes };

    let mut step = 0.3;
    let mut draws = Vec::new();
    for round in 1..=TRAJECTORIES {
        let momenta =
            density.axes.iter().map(|axis| if axis.is_held() { 0.0 } else { random.normal() }).collect();
        let varied = step * (0.5 + random.uniform::<f64>());
        let end = feasible(trajectory(density, covariance, state.clone(), momenta, varied))?;
        let chance = end.as_ref().map_or(0.0, |&(_, chance)| chance);
        if let Some((end, _)) = end.filter(|_| random.uniform::<f64>() < chance) {
            state = end;
        }
        if round <= WARM_UP {
            step = f64::min(1.0, step * (2.0 * (chance - ACCEPTANCE) / (round as f64).sqrt()).exp());
        } else if round.is_multiple_of(THINNING) {
            draws.push(density.values(&state.place));
        }
        progress(round as f64 / TRAJECTORIES as f64);
    }
    Ok(draws)
}

/// Where leapfrog steps end, which bounce off the bounds, and the chance with which that is accepted.
fn trajectory(
    density: Density<'_>,
    covariance: &mut dyn Covariance,
    mut state: State,
    mut momenta: Vec<f64>,
    step: f64,
) -> Result<(State, f64)> {
    let energy =
        |state: &State, momenta: &[f64]| 0.5 * momenta.iter().map(|p| p * p).sum::<f64>() - state.log_density;
    let kick = |momenta: &mut [f64], state: &State| {
        momenta.iter_mut().zip(&state.slopes).for_each(|(p, slope)| *p += 0.5 * step * slope);
    };
    let before = energy(&state, &momenta);
    for _ in 0..LEAPS {
        kick(&mut momenta, &state);
        for ((at, p), (low, high)) in state.place.iter_mut().zip(&mut momenta).zip(density.limits()) {
            if low < high {
                let width = high - low;
                let folded = (*at + step * *p - low).rem_euclid(2.0 * width);
                (*at, *p) = if folded > width { (high + width - folded, -*p) } else { (low + folded, *p) };
            }
        }
        (state.log_density, state.slopes) = density.at(covariance, &state.place, 1.0, |_| ())?;
        kick(&mut momenta, &state);
    }
    let gain = before - energy(&state, &momenta);
    Ok((state, if gain.is_nan() { 0.0 } else { gain.min(0.0).exp() }))
}
