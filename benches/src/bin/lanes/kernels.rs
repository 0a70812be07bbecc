//! The kernels, in safe code and with every check. Each function gives one run of its problem.

use einkorn::prelude::*;
use einkorn::simd::{Fixed, Lanes, Simd};
use einkorn::{AnySpace, Result};

use crate::problems::*;

/// One target in each lane. The type's lowest value stands for zero, so saturation is the local floor.
pub fn search<T: Int>(space: &AnySpace, search: &Search) -> Result<impl FnMut() -> Result<Vec<i32>>> {
    let matrix = View::from_slice(space, "matrix", [LETTERS], &search.matrix)?;
    let query = View::from_slice(space, "query", [QUERY], &search.query)?;
    let targets = View::from_slice(space, "targets", [TARGET, TARGETS], &search.targets)?;
    let mut scores = View::<i32, 1, _>::zeros(space, "scores", [TARGETS])?;
    let [open, extend] = GAP.map(|cost| cost.cast::<T>());
    Ok(move || {
        let align = kernel!(|target: Lanes<T>| {
            let floor = Simd::<T>::splat(T::MIN);
            let (mut column, mut profile, mut best) = ([[floor; 2]; QUERY], [floor; 32], floor);
            for j in 0..TARGET {
                let letters = targets[[j, target]];
                for letter in 0..LETTERS {
                    profile[letter] = letters.lookup(&matrix[letter]).cast();
                }
                let (mut diagonal, mut f) = (floor, floor);
                for i in 0..QUERY {
                    let [left, e] = column[i];
                    let h = diagonal.saturating_add(profile[query[i] % 32]).max(e).max(f);
                    let opened = h.saturating_sub(open);
                    column[i] = [h, e.saturating_sub(extend).max(opened)];
                    (diagonal, f, best) = (left, f.saturating_sub(extend).max(opened), best.max(h));
                }
            }
            scores[target] = best.cast::<i32>() - T::MIN.cast::<i32>();
        });
        space.parallel_for("align", 0..TARGETS, align)?;
        scores.to_vec()
    })
}

#[device]
fn entry<M: MemorySpace>(u: &View<f64, 4, M>, tile: usize, at: usize, atom: Lanes<f64>) -> [Simd<f64>; 2] {
    [u[[tile, at, 0, atom]], u[[tile, at, 1, atom]]]
}

/// One atom in each lane, in tiles as wide as the space's vectors. With `LOCAL`, U is first copied to an
/// array, whose strides and bounds are constants.
pub fn adjoint<const LOCAL: bool>(
    space: &AnySpace,
    coupling: &Coupling,
) -> Result<impl FnMut() -> Result<Vec<f64>>> {
    let width = Lanes::<f64>::width_on(space);
    let terms = View::from_slice(space, "terms", [coupling.terms.len()], &coupling.terms)?;
    let coefficients =
        View::from_slice(space, "coefficients", [coupling.coefficients.len()], &coupling.coefficients)?;
    let u = View::from_slice(space, "u", [ATOMS / width, ENTRIES, 2, width], &coupling.tiled(width))?;
    let mut energies = View::<f64, 2, _>::zeros(space, "energies", [ATOMS / width, width])?;
    Ok(move || {
        let couple = kernel!(|(tile, atom): (usize, Lanes<f64>)| {
            let zero = Simd::<f64>::splat(0.0);
            let (mut energy, mut own) = (zero, [[zero; 2]; ENTRIES]);
            if LOCAL {
                for at in 0..ENTRIES {
                    own[at] = entry(&u, tile, at, atom);
                }
            }
            for index in 0..terms.len() {
                let term = terms[index];
                let mut z = [zero; 2];
                for row in 0..term.rows as usize {
                    let up = term.first[0] as usize + row * term.pitch[0] as usize;
                    let down = term.first[1] as usize - row * term.pitch[1] as usize;
                    let mut sum = [zero; 2];
                    for column in 0..term.columns as usize {
                        let (up, down) = (up + column, down - column);
                        let a = if LOCAL { own[up] } else { entry(&u, tile, up, atom) };
                        let b = if LOCAL { own[down] } else { entry(&u, tile, down, atom) };
                        let weight = coefficients[term.coefficients[1] as usize + column];
                        sum[0] = a[0].mul_add(b[0], -(a[1] * b[1])).mul_add(weight, sum[0]);
                        sum[1] = a[0].mul_add(b[1], a[1] * b[0]).mul_add(weight, sum[1]);
                    }
                    let weight = coefficients[term.coefficients[0] as usize + row];
                    z = [sum[0].mul_add(weight, z[0]), sum[1].mul_add(weight, z[1])];
                }
                energy += z[0].mul_add(u[[tile, term.entry, 0, atom]], z[1] * u[[tile, term.entry, 1, atom]]);
            }
            energies[[tile, atom]] = energy;
        });
        space.parallel_for("couple", [0..ATOMS / width, 0..width], couple)?;
        energies.to_vec()
    })
}

/// A tile of 6 rows by 8 columns in registers.
pub fn tiles(space: &AnySpace, product: &Panels) -> Result<impl FnMut() -> Result<Vec<f64>>> {
    type Row = Simd<f64, Fixed<8>>;
    let a = View::<[f64; 6], 1, _>::from_slice(space, "a", [PANELS * DEPTH], product.a.as_chunks().0)?;
    let b = View::from_slice(space, "b", [product.b.len()], &product.b)?;
    let mut c = View::<[[f64; 8]; 6], 2, _>::zeros(space, "c", [PANELS, PANELS])?;
    Ok(move || {
        let multiply = kernel!(|[i, j]| {
            let mut sums = [Row::ZERO; 6];
            for k in 0..DEPTH {
                let column = &a[i * DEPTH + k];
                let row = Row::load_from(&b, (j * DEPTH + k) * 8);
                for r in 0..6 {
                    sums[r] = row.mul_add(column[r], sums[r]);
                }
            }
            for r in 0..6 {
                sums[r].store_to(&mut c[[i, j]][r], 0);
            }
        });
        space.parallel_for("multiply", [0..PANELS, 0..PANELS], multiply)?;
        Ok(c.to_vec()?.into_flattened().into_flattened())
    })
}
