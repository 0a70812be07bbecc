//! Sobol indices, by Saltelli's design with his and Jansen's estimators.

use einkorn::random::Philox;
use serde::Serialize;

use crate::Result;
use crate::model::Normal;
use crate::search::latin_hypercube;

/// The function's evaluations that the design may take, and the least and the most rows that it has.
const EFFORT: usize = 1 << 18;
const ROWS: (usize, usize) = (1 << 10, 1 << 14);
/// The deviations that hold 95% of a normal distribution.
const CONFIDENT: f64 = 1.96;

/// A share of an objective's variance over the parameters' whole ranges.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Index {
    /// The estimate, which may be a little outside 0 to 1.
    pub value: f64,
    /// Half the width of its 95% interval. This counts the error of sampling the model, and not the model's own.
    pub confidence: f64,
}

/// How much each parameter matters.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sensitivity {
    /// The parameters' names, in the order of the rest.
    pub names: Vec<String>,
    /// `S1`: the share of each alone.
    pub first: Vec<Index>,
    /// `ST`: that of each with all its interactions.
    pub total: Vec<Index>,
    /// `S2`: that of each pair's interaction.
    pub second: Vec<([usize; 2], Index)>,
    /// Reasons to distrust them, in words.
    pub warnings: Vec<String>,
}

/// The indices of a function of places in the unit cube.
pub(super) fn sobol(
    names: Vec<String>,
    function: impl Fn(&[Vec<f64>]) -> Result<Vec<f64>>,
) -> Result<Sensitivity> {
    let axes = names.len();
    let random = &mut Philox::new(0, 0);
    let rows = (EFFORT / (2 * axes + 2)).clamp(ROWS.0, ROWS.1);
    let [a, b] = [(); 2].map(|()| latin_hypercube(rows, axes, random));
    let at_a = function(&a)?;
    let at_b = function(&b)?;
    let spread = Normal::of(at_a.iter().chain(&at_b).copied());
    // A constant function depends on nothing.
    let scale = if spread.deviation > 1e-12 * spread.mean.abs() { spread.deviation.recip() } else { 0.0 };
    let standard = |values: Vec<f64>| -> Vec<_> {
        values.into_iter().map(|value| (value - spread.mean) * scale).collect()
    };
    let crossed = |base: &[Vec<f64>], donor: &[Vec<f64>]| -> Result<Vec<_>> {
        let with_axis = |axis: usize| {
            let mut places = base.to_vec();
            places.iter_mut().zip(donor).for_each(|(place, donor)| place[axis] = donor[axis]);
            function(&places).map(standard)
        };
        (0..axes).map(with_axis).collect()
    };
    let ab = crossed(&a, &b)?;
    let ba = crossed(&b, &a)?;
    let a = standard(at_a);
    let b = standard(at_b);

    let index = |term: &dyn Fn(usize) -> f64| {
        let Normal { mean, deviation } = Normal::of((0..rows).map(term));
        Index { value: mean, confidence: CONFIDENT * deviation / (rows as f64).sqrt() }
    };
    // The design serves both ways round, so each estimate is the mean of two.
    let first = |i: usize, k: usize| 0.5 * (b[k] * (ab[i][k] - a[k]) + a[k] * (ba[i][k] - b[k]));
    let total = |i: usize, k: usize| 0.25 * ((a[k] - ab[i][k]).powi(2) + (b[k] - ba[i][k]).powi(2));
    let second = |i: usize, j: usize, k: usize| {
        0.5 * ((ba[i][k] - b[k]) * (ab[j][k] - a[k]) + (ba[j][k] - b[k]) * (ab[i][k] - a[k]))
    };
    let pairs = (0..axes).flat_map(|i| (i + 1..axes).map(move |j| [i, j]));
    Ok(Sensitivity {
        first: (0..axes).map(|i| index(&|k| first(i, k))).collect(),
        total: (0..axes).map(|i| index(&|k| total(i, k))).collect(),
        second: pairs.map(|[i, j]| ([i, j], index(&|k| second(i, j, k)))).collect(),
        names,
        warnings: Vec::new(),
    })
}
