//! `einkorn::linalg` against faer, on random shapes and layouts. The conformance suite has the exact cases.

use std::sync::LazyLock;

use einkorn::linalg::{self, Scalar, Triangle};
use einkorn::prelude::*;
use einkorn::random::Philox;
use einkorn::testing::{HostTuning, Isa, rayon_tuned};
use einkorn::{AnyMemory, Result};
use faer::linalg::solvers::{DenseSolveCore, Solve};
use faer::{Mat, Scale, Side};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Serial, and then three threads under each instruction set.
static HOSTS: LazyLock<Vec<AnySpace>> = LazyLock::new(|| {
    let forced =
        |isa| rayon_tuned(3, HostTuning { isa: Some(isa), always_share: true, vectorize: None }).unwrap();
    [Serial::new().into()].into_iter().chain(Isa::available().into_iter().map(forced)).collect()
});

/// Makes random operands, each in a layout of its own.
struct Trial<'a> {
    space: &'a AnySpace,
    random: Philox,
    /// With 4, some layouts have gaps between all elements.
    layouts: u32,
}

impl Trial<'_> {
    /// Its elements are exact in `f32`.
    fn matrix(&mut self, rows: usize, columns: usize) -> Mat<f64> {
        Mat::from_fn(rows, columns, |_, _| f64::from(self.random.uniform::<f32>() - 0.5))
    }

    fn upload<T: Scalar>(&mut self, matrix: &Mat<f64>) -> Result<View<T, 2, AnyMemory>> {
        let (rows, columns) = matrix.shape();
        let strides = [[columns + 3, 1], [1, rows + 1], [2 * columns + 1, 2], [3, 3 * rows + 2]];
        let shape = Shape::strided([rows, columns], strides[self.random.below(self.layouts) as usize]);
        View::from_fn(self.space, "operand", shape, |[i, j]| matrix[(i, j)].cast())
    }

    fn products<T: Scalar>(&mut self, [m, n, k]: [usize; 3]) -> Result<()> {
        let space = self.space;
        let [alpha, beta] = [1.5, -0.25];
        let (a, b, c, square) = (self.matrix(m, k), self.matrix(k, n), self.matrix(m, n), self.matrix(m, m));
        let left = self.upload::<T>(&a)?;
        let right = self.upload(&b)?;
        let mut got = self.upload(&c)?;
        let expected = Scale(alpha) * &a * &b + Scale(beta) * &c;
        linalg::gemm(space, alpha.cast(), &left, &right, beta.cast(), got.view_mut())?;
        assert_near("gemm", &got, &expected, |_, _| true)?;

        let mut got = self.upload(&c)?;
        linalg::gemv(
            space,
            alpha.cast(),
            &left,
            &*right.subview((.., 0))?,
            beta.cast(),
            got.subview_mut((.., 0))?,
        )?;
        assert_near("gemv", &got, &expected, |_, j| j == 0)?;

        let mut got = self.upload(&square)?;
        linalg::syrk(space, Triangle::Upper, alpha.cast(), &left, beta.cast(), got.view_mut())?;
        assert_near("syrk", &got, &(Scale(alpha) * &a * a.transpose() + Scale(beta) * &square), |i, j| i <= j)
    }

    fn solves<T: Scalar>(&mut self, n: usize, columns: usize) -> Result<()> {
        let space = self.space;
        let root = self.matrix(n, n);
        let b = self.matrix(n, columns);
        let a = Scale(1.0 / n as f64) * &root * root.transpose() + Scale(0.1) * Mat::<f64>::identity(n, n);
        let oracle = a.llt(Side::Lower).unwrap();
        let mut l = self.upload::<T>(&a)?;
        linalg::cholesky(space, l.view_mut())?;
        assert_near("cholesky", &l, &oracle.L().to_owned(), |i, j| j <= i)?;

        let mut got = self.upload(&b)?;
        let mut expected = b.clone();
        linalg::trsm(space, Triangle::Upper, &l.transposed(), got.view_mut())?;
        oracle.L().transpose().solve_upper_triangular_in_place(&mut expected);
        assert_near("trsm", &got, &expected, |_, _| true)?;

        let mut got = self.upload(&b)?;
        linalg::cholesky_solve(space, &l, got.view_mut())?;
        assert_near("cholesky_solve", &got, &oracle.solve(&b), |_, _| true)?;

        linalg::cholesky_inverse(space, l.view_mut())?;
        assert_near("cholesky_inverse", &l, &oracle.inverse(), |_, _| true)
    }

    fn vectors<T: Scalar>(&mut self, n: usize) -> Result<()> {
        let space = self.space;
        let pair = self.matrix(n, 2);
        let mut view = self.upload::<T>(&pair)?;
        let x = pair.col(0);
        let y = pair.col(1);
        let (first, mut second) = view.split_at_mut(1, 1)?;
        let own = first.subview((.., 0))?;
        let mut other = second.subview_mut((.., 0))?;
        let got = [
            linalg::dot(space, &own, &other)?,
            linalg::norm_l1(space, &own)?,
            linalg::norm_l2(space, &own)?,
            linalg::norm_max(space, &own)?,
        ];
        for (got, expected) in
            got.into_iter().zip([x.transpose() * y, x.norm_l1(), x.norm_l2(), x.norm_max()])
        {
            assert!(
                (got.cast::<f64>() - expected).abs() <= allowed::<T>(expected.abs()),
                "{got} is not {expected}"
            );
        }
        linalg::axpy(space, T::from_f64(3.0), &own, other.view_mut())?;
        assert_near("axpy", &second, &(Scale(3.0) * x + y).as_mat().to_owned(), |_, _| true)
    }
}

fn allowed<T: Scalar>(size: f64) -> f64 {
    64.0 * <T as Real>::EPSILON.cast::<f64>() * size.max(1.0)
}

fn assert_near<T: Scalar>(
    call: &str,
    got: &View<T, 2, AnyMemory>,
    expected: &Mat<f64>,
    counts: impl Fn(usize, usize) -> bool,
) -> Result<()> {
    let columns = expected.ncols();
    let allowed = allowed::<T>(expected.norm_max());
    for (at, got) in got.to_vec()?.into_iter().enumerate() {
        let place @ (i, j) = (at / columns, at % columns);
        let near = (got.cast::<f64>() - expected[place]).abs() <= allowed;
        assert!(
            near || !counts(i, j),
            "{call} gives {got} at {place:?} of {:?}, and faer {}",
            expected.shape(),
            expected[place]
        );
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 12, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn products_on_the_host(m in 1..200_usize, n in 1..300_usize, k in 0..600_usize, seed: u64) {
        for (stream, space) in (0..).zip(&*HOSTS) {
            let mut trial = Trial { space, random: Philox::new(seed, stream), layouts: 4 };
            trial.products::<f32>([m, n, k])?;
            trial.products::<f64>([m, n, k])?;
        }
    }

    #[test]
    fn solves_on_the_host(n in 1..300_usize, columns in prop_oneof![Just(1), 2..300_usize], seed: u64) {
        for (stream, space) in (0..).zip(&*HOSTS) {
            let mut trial = Trial { space, random: Philox::new(seed, stream), layouts: 4 };
            trial.solves::<f32>(n, columns)?;
            trial.solves::<f64>(n, columns)?;
            trial.vectors::<f32>(n)?;
            trial.vectors::<f64>(n)?;
        }
    }

    /// Each layout is a kernel to compile, so a device gets fewer.
    #[test]
    fn on_opencl(shape in prop::array::uniform3(2..150_usize), seed: u64) {
        let mut trial = Trial { space: &einkorn::open("opencl")?, random: Philox::new(seed, 0), layouts: 1 };
        trial.products::<f64>(shape)?;
        trial.solves::<f64>(shape[0], shape[1])?;
    }
}

#[test]
fn the_threads_change_no_bit() -> Result<()> {
    let inverse = |space| {
        let mut trial = Trial { space, random: Philox::new(0, 0), layouts: 1 };
        let root = trial.matrix(300, 400);
        let root = trial.upload::<f64>(&root)?;
        let mut a = View::zeros(space, "a", [300, 300])?;
        linalg::syrk(space, Triangle::Lower, 1.0, &root, 0.0, a.view_mut())?;
        linalg::cholesky(space, a.view_mut())?;
        linalg::cholesky_inverse(space, a.view_mut())?;
        a.to_vec()
    };
    assert!(inverse(&HOSTS[0])? == inverse(&HOSTS[HOSTS.len() - 1])?);
    Ok(())
}
