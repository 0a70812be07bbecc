//! The normal distribution. Logarithms keep the order of chances that are too small for an `f64`.

use std::f64::consts::{SQRT_2, TAU};

/// Below this many deviations, the asymptotic series are the more exact.
const TAIL: f64 = -20.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Normal {
    pub mean: f64,
    pub deviation: f64,
}

fn log_density(z: f64) -> f64 {
    -0.5 * (z * z + TAU.ln())
}

fn cumulative(z: f64) -> f64 {
    0.5 * libm::erfc(-z / SQRT_2)
}

impl Normal {
    /// That of some values, of which there is one or more.
    pub fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        let count = values.clone().count() as f64;
        let mean = values.clone().sum::<f64>() / count;
        Self { mean, deviation: (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt() }
    }

    fn standard(self, value: f64) -> f64 {
        (value - self.mean) / self.deviation.max(1e-9)
    }

    /// The logarithm of the expected improvement on the best value.
    pub fn log_improvement(self, best: f64) -> f64 {
        let z = self.standard(best);
        let unit = match z {
            TAIL.. => (z * cumulative(z) + log_density(z).exp()).ln(),
            _ => log_density(z) - (z * z + 3.0).ln(),
        };
        unit + self.deviation.max(1e-9).ln()
    }

    pub fn log_chance_below(self, value: f64) -> f64 {
        match self.standard(value) {
            z @ TAIL.. => cumulative(z).ln(),
            z => log_density(z) - (-z).ln(),
        }
    }

    pub fn log_chance_above(self, value: f64) -> f64 {
        Self { mean: -self.mean, ..self }.log_chance_below(-value)
    }
}
