//! Triangular solves. A triangle is halved until it is a leaf, so that most of the work is a product.

use einkorn_core::simd::{Lanes, Simd};
use einkorn_core::{ExecutionSpace, Part, Real, Result, Team, Teams, Window, device, kernel};
use einkorn_views::{View, ViewMut};

use super::lanes::add_product;
use super::product::{Multiplier, Update};
use super::{LEAF, Matrix, MatrixMut, Region, Scalar, Triangle, gemv, is_column_major, middle, require};

/// The unknowns that are found together, as that many chains hide the latency of a multiply-add.
const CHAINS: usize = 4;

/// Solves the triangular system `T X = B` for many right-hand sides, and overwrites `b` with `X`.
///
/// Only the named triangle of `t` is read. A zero on its diagonal gives infinities or NaN. To solve `X T = B`,
/// transpose both matrices and name the other triangle.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// use einkorn::linalg::{Triangle, trsm};
///
/// let t = View::from_slice(&space, "t", [2, 2], &[2.0, 0.0, 1.0, 1.0])?;
/// let mut b = View::from_slice(&space, "b", [2, 2], &[2.0, 4.0, 4.0, 6.0])?;
/// trsm(&space, Triangle::Lower, &t, b.view_mut())?;
/// assert_eq!(b.to_vec()?, [1.0, 2.0, 3.0, 4.0]);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn trsm<E: ExecutionSpace, T: Scalar>(
    space: &E,
    triangle: Triangle,
    t: &View<T, 2, E::Memory>,
    b: ViewMut<'_, T, 2, E::Memory>,
) -> Result<()> {
    require("trsm", t, [t.extent(0); 2])?;
    require("trsm", &b, [t.extent(0), b.extent(1)])?;
    solve(&mut Multiplier::new(space, b.extents(), t.extent(0))?, triangle, t, b)
}

/// Solves the triangular system `T x = b` by forward or back substitution, and overwrites `b` with `x`.
///
/// It is [`trsm`] for a single vector.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// use einkorn::linalg::{Triangle, trsv};
///
/// let t = View::from_slice(&space, "t", [2, 2], &[2.0, 0.0, 1.0, 1.0])?;
/// let mut b = View::from_slice(&space, "b", [2], &[2.0, 4.0])?;
/// trsv(&space, Triangle::Lower, &t, b.view_mut())?;
/// assert_eq!(b.to_vec()?, [1.0, 3.0]);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn trsv<E: ExecutionSpace, T: Scalar>(
    space: &E,
    triangle: Triangle,
    t: &View<T, 2, E::Memory>,
    b: ViewMut<'_, T, 1, E::Memory>,
) -> Result<()> {
    require("trsv", t, [t.extent(0); 2])?;
    require("trsv", &b, [t.extent(0)])?;
    solve(&mut Multiplier::new(space, [b.len(), 1], b.len())?, triangle, t, b.into_column())
}

pub(super) fn solve<E: ExecutionSpace, T: Scalar>(
    multiplier: &mut Multiplier<'_, E, T>,
    triangle: Triangle,
    t: &Matrix<T, E>,
    mut b: MatrixMut<'_, T, E>,
) -> Result<()> {
    let side = t.extent(0);
    if b.is_empty() {
        return Ok(());
    } else if side <= LEAF {
        return solve_leaf(multiplier.space, triangle, t, b);
    }
    let cut = middle(side);
    let (top, bottom) = b.split_at_mut(0, cut)?;
    let ((early, mut found), (late, mut rest)) = match triangle {
        Triangle::Lower => ((0..cut, top), (cut..side, bottom)),
        Triangle::Upper => ((cut..side, bottom), (0..cut, top)),
    };
    solve(multiplier, triangle, &*t.subview((early.clone(), early.clone()))?, found.view_mut())?;
    let between = t.subview((late.clone(), early))?;
    if rest.extent(1) == 1 {
        gemv(
            multiplier.space,
            -T::ONE,
            &between,
            &*found.subview((.., 0))?,
            T::ONE,
            rest.subview_mut((.., 0))?,
        )?;
    } else {
        multiplier.update(Update::subtract(Region::Whole), &between, &found, rest.view_mut())?;
    }
    solve(multiplier, triangle, &*t.subview((late.clone(), late))?, rest)
}

/// The row of the `k`-th unknown to be found. Backwards, an upper triangle is a lower one.
#[device(crate = einkorn_core)]
fn place(k: usize, side: usize, backwards: bool) -> usize {
    if backwards { side - 1 - k } else { k }
}

/// Each lane solves for one column of `b`.
fn solve_leaf<E: ExecutionSpace, T: Scalar>(
    space: &E,
    triangle: Triangle,
    t: &Matrix<T, E>,
    mut b: MatrixMut<'_, T, E>,
) -> Result<()> {
    let side = t.extent(0);
    let backwards = triangle == Triangle::Upper;
    let width = Lanes::<T>::width_on(space);
    let columns = if space.info().is_host() { 256 } else { 128 };
    // A device compiles a kernel for each layout, and this one is long.
    let turned = is_column_major(t);
    let t = if turned { t.transposed() } else { t.view() };
    let league = Teams::new(b.extent(1).div_ceil(columns));
    let solve = kernel!(|team: Team| {
        let mut own = b.tile_mut([0, team.league_rank()], [LEAF, columns]);
        let mut factors = team.scratch::<T>([LEAF, LEAF]);
        team.parallel_for([0..side, 0..side], |[i, j]| {
            if j <= i {
                let (row, column) = (place(i, side, backwards), place(j, side, backwards));
                let element = if turned { t[[column, row]] } else { t[[row, column]] };
                factors[[i, j]] = if i == j { element.recip() } else { -element };
            }
        });
        team.parallel_for(0..own.extent(1).div_ceil(width), |strip| {
            substitute(&factors, &mut own.tile_mut([0, strip], [LEAF, width]), backwards);
        });
    });
    space.parallel_for("trsm", league, solve)
}

/// `factors` has the reciprocals of a lower triangle's diagonal, and the rest of it negated.
#[device(crate = einkorn_core)]
fn substitute<T: Real>(factors: &Window<T, 2>, strip: &mut Part<T, 2>, backwards: bool) {
    let [side, lanes] = strip.extents();
    let whole = lanes == Simd::<T>::width();
    let mut x = [Simd::<T>::ZERO; LEAF];
    #[unroll]
    for k in 0..LEAF {
        if k < side {
            let row = strip.row(place(k, side, backwards));
            for lane in 0..Simd::<T>::width() {
                x[k][lane] = if whole || lane < lanes { row[lane] } else { T::ZERO };
            }
        }
    }
    #[unroll]
    for chains in 0..LEAF / CHAINS {
        let first = chains * CHAINS;
        let mut sums = [x[first], x[first + 1], x[first + 2], x[first + 3]];
        #[unroll]
        for j in 0..first {
            for i in 0..CHAINS {
                sums[i] = add_product(x[j], factors[[first + i, j]], sums[i]);
            }
        }
        for i in 0..CHAINS {
            for j in 0..i {
                sums[i] = add_product(sums[j], factors[[first + i, first + j]], sums[i]);
            }
            sums[i] *= factors[[first + i, first + i]];
            x[first + i] = sums[i];
        }
    }
    #[unroll]
    for k in 0..LEAF {
        if k < side {
            let mut row = strip.row_mut(place(k, side, backwards));
            for lane in 0..Simd::<T>::width() {
                if whole || lane < lanes {
                    row[lane] = x[k][lane];
                }
            }
        }
    }
}
