//! The scale on which an objective is modelled. A Gaussian process wants values that are spread like a normal sample.

use super::Normal;

/// Squares of values within this, and their sums, stay finite.
const HUGE: f64 = 1e140;

/// An increasing function from an objective's values to ones with mean 0 and deviation 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Warp {
    /// For `ln(value − least + margin)`, those two.
    logarithm: Option<(f64, f64)>,
    spread: Normal,
}

impl Warp {
    fn new(values: &[f64], logarithm: Option<(f64, f64)>) -> Self {
        let bare = Self { logarithm, spread: Normal { mean: 0.0, deviation: 1.0 } };
        let Normal { mean, deviation } = Normal::of(values.iter().map(|&value| bare.apply(value)));
        let deviation = if deviation > 1e-14 * mean.abs() { deviation } else { mean.abs().max(1e-100) };
        Self { spread: Normal { mean, deviation }, ..bare }
    }

    /// Those worth trying for some values, of which there is one or more: the linear one, and then logarithms.
    pub fn candidates(values: &[f64]) -> Vec<Self> {
        let mut sorted: Vec<_> = values.iter().map(|value| value.clamp(-HUGE, HUGE)).collect();
        sorted.sort_by(f64::total_cmp);
        let (least, most) = (sorted[0], sorted[sorted.len() - 1]);
        // The first makes the plain logarithm, and the second suits an objective with any offset.
        let margins = [least, sorted[sorted.len() / 2] - least]
            .into_iter()
            .filter(|&margin| margin > 1e-140 && margin < most - least);
        [None]
            .into_iter()
            .chain(margins.map(|margin| Some((least, margin))))
            .map(|own| Self::new(values, own))
            .collect()
    }

    /// The logarithm of what a density of the warped values must be multiplied by to be one of the values.
    pub fn log_jacobian(&self, values: &[f64]) -> f64 {
        let bend = |&value: &f64| self.logarithm.map_or(0.0, |_| self.bend(value));
        -values.iter().map(|value| bend(value) + self.spread.deviation.ln()).sum::<f64>()
    }

    /// The one under which the values are likeliest as a normal sample.
    pub fn for_search(values: &[f64]) -> Self {
        let likelier = |a: &Self, b: &Self| a.log_jacobian(values).total_cmp(&b.log_jacobian(values));
        Self::candidates(values)
            .into_iter()
            .rev()
            .max_by(likelier)
            .expect("the linear one is always a candidate")
    }

    /// A front is spread evenly on this scale, so it is bent only if most values differ by orders of magnitude.
    pub fn for_front(values: &[f64]) -> Self {
        let decades = Normal::of(values.iter().map(|value| value.log10())).deviation;
        Self::new(values, (decades > 1.0).then_some((0.0, 0.0)))
    }

    /// For values too few to show their spread, which another task's lend.
    pub fn borrowed(values: &[f64], lender: &[f64]) -> Self {
        let positive = values.iter().chain(lender).all(|&value| value > 1e-140);
        let [own, lent] = [values, lender].map(|values| Self::new(values, positive.then_some((0.0, 0.0))));
        let seen = Normal::of(values.iter().map(|&value| own.bend(value))).deviation;
        Self { spread: Normal { deviation: seen.max(lent.spread.deviation), ..own.spread }, ..own }
    }

    pub fn lowered(self, depth: f64) -> Self {
        Self {
            spread: Normal { mean: self.spread.mean + depth * self.spread.deviation, ..self.spread },
            ..self
        }
    }

    fn bend(&self, value: f64) -> f64 {
        let value = value.clamp(-HUGE, HUGE);
        self.logarithm.map_or(value, |(least, margin)| (value - least + margin).max(f64::MIN_POSITIVE).ln())
    }

    pub fn apply(&self, value: f64) -> f64 {
        (self.bend(value) - self.spread.mean) / self.spread.deviation
    }

    pub fn invert(&self, warped: f64) -> f64 {
        let bent = self.spread.mean + warped * self.spread.deviation;
        self.logarithm.map_or(bent, |(least, margin)| bent.exp().min(HUGE) - margin + least)
    }
}
