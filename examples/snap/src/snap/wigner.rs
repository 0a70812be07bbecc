//! The columns of Wigner's matrices, as polynomials.
//!
//! Column `q` of level `j` holds the coefficients of `(a* - b* t)^(j - q) (b + a t)^q`, each times a constant.
//! Those constants are applied once for each atom, so a neighbour needs no table and no other column.

use einkorn::prelude::*;

use super::lanes::Complexes;
use crate::potential::MAX_TWOJMAX;

pub type Column = [Complexes; MAX_TWOJMAX + 1];

pub const EMPTY: Column = [Complexes::ZERO; MAX_TWOJMAX + 1];

/// The Cayley-Klein parameters of a point on the 3-sphere.
#[derive(Clone, Copy, Data)]
pub struct Rotation {
    pub a: Complexes,
    pub b: Complexes,
}

#[device]
impl Rotation {
    /// Takes column `q` from level `j - 1` to `j`, or below level `q` a step toward it.
    pub fn raise(self, column: &mut Column, j: usize, q: usize) {
        let Self { a, b } = self;
        let (constant, linear) =
            if j <= q { (b, a) } else { (a.conjugate(), Complexes { re: -b.re, im: b.im }) };
        let mut carry = Complexes::ZERO;
        #[unroll]
        for p in 0..j {
            let old = column[p];
            column[p] = carry.plus_product(constant, old);
            carry = linear * old;
        }
        column[j] = carry;
    }
}

pub fn factorial(n: usize) -> f64 {
    (1..=n).map(|k| k as f64).product()
}

/// What turns a coefficient of the polynomial into the matrix's entry.
pub fn normalisation(j: usize, p: usize, q: usize) -> f64 {
    (factorial(p) * factorial(j - p) / (factorial(q) * factorial(j - q))).sqrt()
}

/// Where level `j` begins among one column's entries at every level.
#[device]
pub fn level_start(j: usize) -> usize {
    j * (j + 1) / 2
}

/// How often an entry with `2 q <= j` counts in a sum over the matrix, once the mirror rule has folded it in half.
#[device]
pub fn multiplicity(j: usize, p: usize, q: usize) -> f64 {
    if 2 * q < j || 2 * p < j { 2.0 } else { f64::from(2 * p == j) }
}

/// The Clebsch-Gordan coefficient that joins row `p1` of level `j1` and a row of `j2` to row `p` of `j`.
pub fn clebsch_gordan([j1, j2, j]: [usize; 3], p: usize, p1: usize) -> f64 {
    let h = (j1 + j2 - j) / 2;
    let Some(p2) = (p + h).checked_sub(p1).filter(|&p2| p2 <= j2) else { return 0.0 };
    let binomial =
        |n: usize, k: usize| (0..k as i128).fold(1, |product, i| product * (n as i128 - i) / (i + 1));
    // The terms alternate, so they are added as integers.
    let term = |t: usize| {
        let ways = binomial(h, t) * binomial(j1 - h, j1 - p1 - t) * binomial(j2 - h, p2 - t);
        if t.is_multiple_of(2) { ways } else { -ways }
    };
    let sum: i128 = (0..=h.min(j1 - p1).min(p2)).map(term).sum();
    let product = |numbers: &[usize]| numbers.iter().copied().map(factorial).product::<f64>();
    let square = (j + 1) as f64 * product(&[p1, j1 - p1, p2, j2 - p2, p, j - p])
        / product(&[j + h + 1, h, j1 - h, j2 - h]);
    sum as f64 * square.sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn coefficients_are_orthonormal_up_to_the_limit() {
        let (j1, j2) = (MAX_TWOJMAX, MAX_TWOJMAX - 2);
        for (j, k) in [(2, 2), (2, 4), (12, 12), (12, 20), (20, 20)] {
            let row = |j: usize, p1| clebsch_gordan([j1, j2, j], j / 2 + 1, p1);
            let overlap: f64 = (0..=j1).map(|p1| row(j, p1) * row(k, p1)).sum();
            assert!((overlap - f64::from(j == k)).abs() < 1e-14, "{j} and {k} give {overlap}");
        }
    }

    #[test]
    fn two_spins_make_a_singlet() {
        let singlet = [0, 1].map(|p1| clebsch_gordan([1, 1, 0], 0, p1) * 2.0_f64.sqrt());
        assert!((singlet[0] + 1.0).abs() < 1e-15 && (singlet[1] - 1.0).abs() < 1e-15, "{singlet:?}");
    }
}
