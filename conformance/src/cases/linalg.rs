//! Dense linear algebra. The elements are small integers, so nearly every result is exact in any order.

use einkorn::linalg::{self, Scalar, Triangle};
use einkorn::prelude::*;
use einkorn::{Error, Result};

use crate::support::{noise, vector};

const LAYOUTS: [Layout; 2] = [Layout::Right, Layout::Left];
/// What stands where a call must not read or write.
const UNTOUCHED: f64 = f64::NAN;

/// A matrix in plain Rust.
#[derive(Clone)]
struct Plain {
    extents: [usize; 2],
    elements: Vec<f64>,
}

impl Plain {
    fn new(extents @ [rows, columns]: [usize; 2], element: impl Fn(usize, usize) -> f64) -> Self {
        Self {
            extents,
            elements: (0..rows * columns).map(|at| element(at / columns, at % columns)).collect(),
        }
    }

    /// From -2 to 2.
    fn random(extents @ [rows, columns]: [usize; 2], seed: usize) -> Self {
        Self {
            extents,
            elements: noise(rows * columns + seed)[seed..]
                .iter()
                .map(|bits| (bits % 5) as f64 - 2.0)
                .collect(),
        }
    }

    /// A lower triangle whose diagonal has powers of two.
    fn factor(side: usize) -> Self {
        Self::random([side; 2], 3)
            .map(|i, j, x| if i == j { [16.0, 32.0][i % 2] } else { f64::from(j < i) * x })
    }

    fn at(&self, row: usize, column: usize) -> f64 {
        self.elements[row * self.extents[1] + column]
    }

    fn map(&self, change: impl Fn(usize, usize, f64) -> f64) -> Self {
        Self::new(self.extents, |i, j| change(i, j, self.at(i, j)))
    }

    fn transposed(&self) -> Self {
        Self::new([self.extents[1], self.extents[0]], |i, j| self.at(j, i))
    }

    fn times(&self, other: &Self) -> Self {
        Self::new([self.extents[0], other.extents[1]], |i, j| {
            (0..self.extents[1]).map(|k| self.at(i, k) * other.at(k, j)).sum()
        })
    }

    fn only(&self, triangle: Triangle) -> Self {
        self.map(|i, j, x| if i == j || (j < i) == (triangle == Triangle::Lower) { x } else { UNTOUCHED })
    }

    fn upload<T: Scalar, E: ExecutionSpace>(
        &self,
        space: &E,
        layout: Layout,
    ) -> Result<View<T, 2, E::Memory>> {
        let shape =
            if layout == Layout::Left { Shape::left(self.extents) } else { Shape::right(self.extents) };
        View::from_fn(space, "matrix", shape, |[i, j]| self.at(i, j).cast())
    }

    #[track_caller]
    fn assert_is<T: Scalar, M: MemorySpace>(
        &self,
        view: &View<T, 2, M>,
        what: impl std::fmt::Debug,
    ) -> Result<()> {
        for (at, (got, &expected)) in view.to_vec()?.into_iter().zip(&self.elements).enumerate() {
            let got = got.cast::<f64>();
            let place = [at / self.extents[1], at % self.extents[1]];
            assert!(
                got == expected || (got.is_nan() && expected.is_nan()),
                "{got} is not {expected} at {place:?} of {:?}, for {what:?}",
                self.extents
            );
        }
        Ok(())
    }
}

fn vectors<E: ExecutionSpace>(space: &E) -> Result<()> {
    let (x, mut y) = (vector(space, "x", &[3.0_f32, -4.0, 12.0])?, vector(space, "y", &[1.0_f32, 2.0, 3.0])?);
    assert_eq!(linalg::dot(space, &x, &y)?, 31.0);
    assert_eq!(
        [linalg::norm_l1(space, &x)?, linalg::norm_l2(space, &x)?, linalg::norm_max(space, &x)?],
        [19.0, 13.0, 12.0]
    );
    linalg::axpy(space, 2.0, &x, y.view_mut())?;
    assert_eq!(y.to_vec()?, [7.0, -6.0, 27.0]);

    for power in [-147, -100, -70, 70, 125] {
        let scale = 2_f64.powi(power) as f32;
        assert_eq!(
            linalg::norm_l2(space, &vector(space, "x", &[3.0 * scale, -4.0 * scale])?)?,
            5.0 * scale,
            "for 2^{power}"
        );
    }
    for (special, expected) in
        [(&[][..], "0.0"), (&[1.0, f32::NAN, 2.0], "NaN"), (&[f32::NEG_INFINITY, 1.0], "inf")]
    {
        let x = vector(space, "x", special)?;
        for norm in [linalg::norm_l1(space, &x)?, linalg::norm_l2(space, &x)?, linalg::norm_max(space, &x)?] {
            assert_eq!(format!("{norm:?}"), expected);
        }
    }
    Ok(())
}

fn a_matrix_times_a_vector<E: ExecutionSpace>(space: &E) -> Result<()> {
    for (extents @ [m, n], layout) in
        [[530, 37], [9, 300], [3, 0]].into_iter().flat_map(|shape| LAYOUTS.map(|layout| (shape, layout)))
    {
        let a = Plain::random(extents, 0);
        let x = Plain::random([n, 1], 1);
        let y = Plain::random([m, 1], 2);
        let matrix = a.upload(space, layout)?;
        let factor = vector(space, "x", &x.elements)?;
        for (beta, old) in [(3.0, y.clone()), (0.0, y.map(|_, _, _| UNTOUCHED))] {
            let mut got = vector(space, "y", &old.elements)?;
            linalg::gemv(space, 2.0, &matrix, &factor, beta, got.view_mut())?;
            a.times(&x)
                .map(|i, _, sum| 2.0 * sum + beta * y.at(i, 0))
                .assert_is(&got.as_column(), (layout, beta))?;
        }
    }
    Ok(())
}

fn product<T: Scalar, E: ExecutionSpace>(
    space: &E,
    [m, n, k]: [usize; 3],
    layouts: [Layout; 3],
    beta: f64,
) -> Result<()> {
    let (a, b, c) = (Plain::random([m, k], 0), Plain::random([k, n], 1), Plain::random([m, n], 2));
    let mut got =
        c.map(|_, _, x| if beta == 0.0 { UNTOUCHED } else { x }).upload::<T, E>(space, layouts[2])?;
    let (left, right) = (a.upload(space, layouts[0])?, b.upload(space, layouts[1])?);
    linalg::gemm(space, T::from_f64(-2.0), &left, &right, beta.cast(), got.view_mut())?;
    a.times(&b).map(|i, j, sum| beta * c.at(i, j) - 2.0 * sum).assert_is(&got, (k, layouts, beta))
}

fn products_in_each_layout<E: ExecutionSpace>(space: &E) -> Result<()> {
    for choice in 0..8 {
        let layouts = [0, 1, 2].map(|bit| LAYOUTS[choice >> bit & 1]);
        product::<f64, E>(space, [[70, 13, 35], [11, 67, 19]][choice % 2], layouts, (choice % 3) as f64)?;
    }
    // The host cuts so long a sum into slabs, and packs the left factor only for a wide result.
    product::<f64, E>(space, [7, 41, 300], [Layout::Right; 3], 3.0)?;
    for left in [Layout::Right, Layout::Left] {
        product::<f64, E>(space, [7, 29, 1030], [left, Layout::Right, Layout::Right], 0.0)?;
    }
    [[0, 5, 5], [5, 0, 5], [5, 5, 0]]
        .into_iter()
        .try_for_each(|shape| product::<f64, E>(space, shape, [Layout::Right; 3], 3.0))
}

fn a_product_in_f32<E: ExecutionSpace>(space: &E) -> Result<()> {
    [[67, 35, 21], [13, 64, 5], [13, 83, 21]]
        .into_iter()
        .try_for_each(|shape| product::<f32, E>(space, shape, [Layout::Right; 3], 3.0))
}

/// A device takes larger tiles when each of its units gets four, and several launches for a very wide result.
fn a_product_that_fills_the_device<E: ExecutionSpace>(space: &E) -> Result<()> {
    let down = (4 * space.info().compute_units).div_ceil(3);
    [[128 * down + 3, 133, 18], [64 * down + 3, 133, 5], [3, 4200, 2]]
        .into_iter()
        .try_for_each(|shape| product::<f64, E>(space, shape, [Layout::Right; 3], 1.0))
}

fn a_zero_factor_is_not_read<E: ExecutionSpace>(space: &E) -> Result<()> {
    let c = Plain::random([5, 5], 0);
    let poison = c.map(|_, _, _| UNTOUCHED).upload(space, Layout::Right)?;
    let mut got = c.upload(space, Layout::Right)?;
    linalg::gemm(space, 0.0, &poison, &poison, 2.0, got.view_mut())?;
    linalg::gemv(space, 0.0, &poison, &*poison.subview((0, ..))?, 1.0, got.subview_mut((1, ..))?)?;
    linalg::axpy(space, 0.0, &*poison.subview((0, ..))?, got.subview_mut((2, ..))?)?;
    c.map(|_, _, x| 2.0 * x).assert_is(&got, "alpha = 0")
}

fn a_symmetric_update_keeps_to_its_triangle<E: ExecutionSpace>(space: &E) -> Result<()> {
    let (a, c) = (Plain::random([71, 18], 0), Plain::random([71, 71], 1));
    for (triangle, layout) in
        [Triangle::Lower, Triangle::Upper].into_iter().flat_map(|half| LAYOUTS.map(|layout| (half, layout)))
    {
        let mut got = c.upload(space, layout)?;
        linalg::syrk(space, triangle, 2.0, &a.upload(space, layout)?, 3.0, got.view_mut())?;
        let sums = a.times(&a.transposed()).only(triangle);
        sums.map(|i, j, sum| if sum.is_nan() { c.at(i, j) } else { 2.0 * sum + 3.0 * c.at(i, j) })
            .assert_is(&got, (triangle, layout))?;
    }
    Ok(())
}

fn triangular_solves<E: ExecutionSpace>(space: &E) -> Result<()> {
    let lower = Plain::factor(70);
    for (triangle, t, layout) in
        [(Triangle::Upper, lower.transposed(), Layout::Right), (Triangle::Lower, lower, Layout::Left)]
    {
        let x = Plain::random([70, 21], 0);
        let matrix = t.only(triangle).upload::<f64, E>(space, layout)?;
        let mut got = t.times(&x).upload(space, Layout::Right)?;
        let mut first = vector(space, "b", &got.subview((.., 0))?.to_vec()?)?;
        linalg::trsm(space, triangle, &matrix, got.view_mut())?;
        x.assert_is(&got, triangle)?;
        linalg::trsv(space, triangle, &matrix, first.view_mut())?;
        Plain::new([70, 1], |i, _| x.at(i, 0)).assert_is(&first.as_column(), triangle)?;
    }
    Ok(())
}

fn factor_and_invert<T: Scalar, E: ExecutionSpace>(space: &E, side: usize, layout: Layout) -> Result<()> {
    let l = Plain::factor(side);
    let x = Plain::random([side, 3], 0);
    let a = l.times(&l.transposed());
    let mut got = a.only(Triangle::Lower).upload::<T, E>(space, layout)?;
    linalg::cholesky(space, got.view_mut())?;
    l.only(Triangle::Lower).assert_is(&got, layout)?;

    let mut solved = a.times(&x).upload(space, Layout::Right)?;
    linalg::cholesky_solve(space, &got, solved.view_mut())?;
    x.assert_is(&solved, layout)?;

    linalg::cholesky_inverse(space, got.view_mut())?;
    let inverse = Plain { extents: a.extents, elements: got.to_vec()?.into_iter().map(Num::cast).collect() };
    inverse.transposed().assert_is(&got, "symmetry")?;
    let errors = inverse.times(&a).map(|i, j, x| (x - f64::from(i == j)).abs()).elements;
    let allowed = 100.0 * <T as Real>::EPSILON.cast::<f64>();
    assert!(
        errors.iter().all(|&error| error < allowed),
        "the inverse is off by {:e}",
        errors.iter().copied().fold(0.0, f64::max)
    );
    Ok(())
}

fn cholesky_and_its_inverse<E: ExecutionSpace>(space: &E) -> Result<()> {
    [0, 1, 32, 99].into_iter().try_for_each(|side| factor_and_invert::<f64, E>(space, side, Layout::Left))
}

fn cholesky_in_f32_by_rows<E: ExecutionSpace>(space: &E) -> Result<()> {
    factor_and_invert::<f32, E>(space, 37, Layout::Right)
}

fn the_first_bad_pivot_is_named<E: ExecutionSpace>(space: &E) -> Result<()> {
    let l = Plain::factor(40);
    let a = l.times(&l.transposed());
    for (pivot, change) in [(0, -256.0), (31, -1024.0), (32, -300.0), (5, f64::NAN), (38, f64::INFINITY)] {
        let damaged = a.map(|i, j, x| if i == j && (i == pivot || i == 39) { x + change } else { x });
        let outcome = linalg::cholesky(space, damaged.upload::<f64, E>(space, Layout::Left)?.view_mut());
        assert_eq!(outcome, Err(Error::NotPositiveDefinite { label: "matrix".to_owned(), pivot }));
    }
    Ok(())
}

/// The pivot is positive and finite, but its reciprocal is infinite.
fn a_subnormal_pivot_is_factored<E: ExecutionSpace>(space: &E) -> Result<()> {
    let tiny = f64::MIN_POSITIVE / 256.0;
    let mut a = View::from_slice(space, "a", Shape::left([2, 2]), &[tiny, 0.0, 0.0, 4.0])?;
    linalg::cholesky(space, a.view_mut())?;
    assert_eq!(a.to_vec()?, [tiny.sqrt(), 0.0, 0.0, 2.0]);
    Ok(())
}

fn extents_that_disagree_are_refused<E: ExecutionSpace>(space: &E) -> Result<()> {
    let matrix = |label, extents| View::<f32, 2, _>::zeros(space, label, extents);
    let a = matrix("a", [2, 3])?;
    let square = matrix("square", [3, 3])?;
    let mut c = matrix("c", [2, 4])?;
    let (x, mut y) = (vector(space, "x", &[0.0; 3])?, vector(space, "y", &[0.0; 4])?);
    let refusals = [
        (linalg::dot(space, &x, &y).map(drop), "`y`: `dot` needs its extents to be [3], but they are [4]"),
        (linalg::axpy(space, 1.0, &x, y.view_mut()), "`y`: `axpy`"),
        (linalg::gemv(space, 1.0, &a, &x, 0.0, y.view_mut()), "`y`: `gemv` needs its extents to be [2]"),
        (linalg::gemv(space, 1.0, &c.transposed(), &x, 0.0, y.view_mut()), "`x`: `gemv`"),
        (linalg::gemm(space, 1.0, &a, &a, 0.0, c.view_mut()), "`a`: `gemm` needs its extents to be [3, 3]"),
        (
            linalg::gemm(space, 1.0, &a, &square, 0.0, c.view_mut()),
            "`c`: `gemm` needs its extents to be [2, 3]",
        ),
        (linalg::syrk(space, Triangle::Lower, 1.0, &a, 0.0, c.view_mut()), "`c`: `syrk`"),
        (linalg::trsm(space, Triangle::Lower, &a, c.view_mut()), "`a`: `trsm`"),
        (linalg::trsm(space, Triangle::Lower, &square, c.view_mut()), "`c`: `trsm`"),
        (linalg::trsv(space, Triangle::Lower, &square, y.view_mut()), "`y`: `trsv`"),
        (linalg::cholesky(space, c.view_mut()), "`c`: `cholesky` needs its extents to be [2, 2]"),
        (linalg::cholesky_solve(space, &square, c.view_mut()), "`c`: `cholesky_solve`"),
        (linalg::cholesky_inverse(space, c.view_mut()), "`c`: `cholesky_inverse`"),
    ];
    for (outcome, expected) in refusals {
        assert!(
            matches!(&outcome, Err(error @ Error::Shape { .. }) if error.to_string().contains(expected)),
            "{outcome:?} lacks {expected}"
        );
    }
    Ok(())
}

crate::cases![
    vectors[ExactF32],
    a_matrix_times_a_vector[F64],
    products_in_each_layout[F64],
    a_product_in_f32,
    a_product_that_fills_the_device[F64],
    a_zero_factor_is_not_read[F64],
    a_symmetric_update_keeps_to_its_triangle[F64],
    triangular_solves[F64],
    cholesky_and_its_inverse[F64],
    cholesky_in_f32_by_rows[ExactF32],
    the_first_bad_pivot_is_named[F64],
    a_subnormal_pivot_is_factored[F64],
    extents_that_disagree_are_refused,
];
