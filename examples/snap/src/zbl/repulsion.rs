//! The ZBL energy of one pair, switched off smoothly as in LAMMPS.

use einkorn::prelude::*;

use crate::units::COULOMB;

/// The universal screening function's amplitudes and rates.
const SCREENING: [(f64, f64); 4] =
    [(0.18175, 3.19980), (0.50986, 0.94229), (0.28022, 0.40290), (0.02817, 0.20162)];

/// The repulsion between two elements.
#[derive(Clone, Copy, Debug, Element)]
pub struct Repulsion {
    strength: f64,
    /// The inverse of the screening length.
    decay: f64,
    inner: f64,
    pub outer: f64,
    /// The terms of degree 0, 3 and 4 that make the energy and two derivatives vanish at `outer`.
    switch: [f64; 3],
}

impl Repulsion {
    pub fn new(a: f64, b: f64, inner: f64, outer: f64) -> Self {
        let decay = (a.powf(0.23) + b.powf(0.23)) / 0.46850;
        let plain = Self { strength: COULOMB * (a * b), decay, inner, outer, switch: [0.0; 3] };
        let [value, slope, curvature] = plain.screened(outer);
        let width = outer - inner;
        if width == 0.0 {
            return Self { switch: [-value, 0.0, 0.0], ..plain };
        }
        let switch = [
            width * slope / 2.0 - width * width * curvature / 12.0 - value,
            (width * curvature - 3.0 * slope) / (3.0 * width.powi(2)),
            (2.0 * slope - width * curvature) / (4.0 * width.powi(3)),
        ];
        Self { switch, ..plain }
    }
}

#[device]
impl Repulsion {
    /// The energy without the switch, and its first two derivatives.
    fn screened(self, r: f64) -> [f64; 3] {
        let mut sums = [0.0; 3];
        for (amplitude, rate) in SCREENING {
            let rate = rate * self.decay;
            let term = amplitude * (-rate * r).exp();
            sums = [sums[0] + term, sums[1] - rate * term, sums[2] + rate * rate * term];
        }
        let coulomb = self.strength / r;
        let slope = sums[1] - sums[0] / r;
        [coulomb * sums[0], coulomb * slope, coulomb * (sums[2] - 2.0 * slope / r)]
    }

    /// The pair's energy below `outer`, and its derivative divided by the distance.
    pub fn at(self, r: f64) -> (f64, f64) {
        let [value, slope, _] = self.screened(r);
        let [constant, cubic, quartic] = self.switch;
        let t = (r - self.inner).max(0.0);
        (
            value + constant + t * t * t * (cubic + t * quartic),
            (slope + t * t * (3.0 * cubic + 4.0 * t * quartic)) / r,
        )
    }
}
