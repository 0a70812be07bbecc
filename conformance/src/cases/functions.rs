//! Device functions, generic kernels, and one kernel launched again.

use einkorn::Result;
use einkorn::prelude::*;

use crate::support::{evaluate, vector};

#[device]
fn halve(mut x: u32, mut pair: [u32; 2]) -> u32 {
    x /= 2;
    pair[0] = x;
    pair[0] + pair[1]
}

#[device]
fn factors(n: u32) -> (u32, u32) {
    for a in 2..n {
        for b in a..n {
            if a * b == n {
                return (a, b);
            }
        }
    }
    (1, n)
}

fn parameters_are_copies_and_return_leaves_only_the_callee<E: ExecutionSpace>(space: &E) -> Result<()> {
    let got = evaluate!(space, [15, 7], |n| {
        let pair = [n, 1];
        (halve(n, pair), factors(n), n, pair)
    });
    assert_eq!(got, [(8, (3, 5), 15, [15, 1]), (4, (1, 7), 7, [7, 1])]);
    Ok(())
}

#[device]
fn bump<T: Num>(target: &mut T, by: &T) -> T {
    *target += *by;
    *target
}

#[device]
fn bump_twice<T: Num, const N: usize>(row: &mut [T; N], (k, by): (usize, T)) {
    let last = &mut row[N - 1];
    bump(last, &by);
    bump(last, &by);
    row[k] = T::zero();
}

const STEPS: [i32; 2] = [100, 200];

fn references_may_point_to_any_memory<E: ExecutionSpace>(space: &E) -> Result<()> {
    let x = vector(space, "x", &[1, 2])?;
    let captured = [1000, 2000];
    let mut y = vector(space, "y", &[10, 20])?;
    let mut rows = vector(space, "rows", &[[1.0_f32; 3]; 2])?;
    space.parallel_for(
        "bump",
        0..2,
        kernel!(|i| {
            let mut local = 5;
            let before_and_after = local + bump(&mut local, &x[i]) + local;
            bump(&mut y[i], &before_and_after);
            bump(&mut y[i], &STEPS[i]);
            bump(&mut y[i], &captured[i]);
            bump_twice(&mut rows[i], (i, 0.25));
        }),
    )?;
    assert_eq!(y.to_vec()?, [1127, 2239]);
    assert_eq!(rows.to_vec()?, [[0.0, 1.0, 1.5], [1.0, 0.0, 1.5]]);
    Ok(())
}

mod nested {
    use einkorn::prelude::*;

    #[device]
    pub fn sqrt<T>(x: T) -> T
    where
        T: Int,
    {
        let mut root = T::ZERO;
        for k in T::ONE..=x {
            if k * k <= x {
                root = k;
            }
        }
        root
    }

    #[device]
    pub(crate) fn horner<T: Real, const N: usize>(coefficients: &[T; N], x: T) -> T {
        let mut sum = T::TAU() - T::from_f64(2.0) * T::PI();
        for k in (0..N).rev() {
            sum = sum * x + coefficients[k];
        }
        sum
    }
}

fn each_instance_of_a_generic_function_is_its_own<E: ExecutionSpace>(space: &E) -> Result<()> {
    let cubic = [1.0, 0.0, 0.0, 2.0];
    let got = evaluate!(space, [10], |n| {
        let line = nested::horner(&[1.0_f32, 0.5], n as f32);
        (
            nested::sqrt(n),
            nested::sqrt::<u8>(15),
            line,
            self::nested::horner(&cubic, f64::from(n)),
            f64::sqrt(4.0),
        )
    });
    assert_eq!(got, [(3, 3, 6.0, 2001.0, 2.0)]);
    Ok(())
}

#[device]
fn smooth<T: Num, M: MemorySpace>(x: &View<T, 1, M>, centre: usize) -> T {
    x[centre - 1] + x[centre] + x[centre] + x[centre + 1]
}

fn functions_take_views<E: ExecutionSpace>(space: &E) -> Result<()> {
    let floats = vector(space, "floats", &[1.0_f32, 2.0, 4.0])?;
    let table = View::from_slice(space, "table", [3, 2], &[1, 9, 2, 9, 3, 9])?;
    let reference = &floats;
    let column = table.subview((.., 0))?;
    let got = evaluate!(space, [1], |k| {
        let alias = &column;
        (smooth(&floats, k), smooth(reference, k), smooth(&column, k), smooth(alias, k) + alias[2])
    });
    assert_eq!(got, [(9.0, 9.0, 8, 11)]);
    Ok(())
}

struct Axpy<T: Real, E: ExecutionSpace> {
    a: T,
    x: View<T, 1, E::Memory>,
    y: View<T, 1, E::Memory>,
}

impl<T: Real, E: ExecutionSpace> Axpy<T, E> {
    fn step(&mut self, space: &E) -> Result<()> {
        space.parallel_for("axpy", 0..self.y.len(), kernel!(|i| self.y[i] += self.a * self.x[i]))
    }
}

fn one_kernel_runs_with_another_element_type<E: ExecutionSpace>(space: &E) -> Result<()> {
    fn run<T: Real, E: ExecutionSpace>(space: &E) -> Result<Vec<T>> {
        let data = [T::ONE, T::from_f64(0.1)];
        let mut axpy = Axpy::<T, E> {
            a: T::from_f64(3.0),
            x: vector(space, "x", &data)?,
            y: vector(space, "y", &data)?,
        };
        axpy.step(space)?;
        axpy.a = -T::ONE;
        axpy.step(space)?;
        axpy.y.to_vec()
    }
    assert_eq!(run::<f64, E>(space)?, [3.0, 0.1 + 3.0 * 0.1 - 0.1]);
    assert_eq!(run::<f32, E>(space)?, [3.0, 0.1 + 3.0 * 0.1 - 0.1]);
    Ok(())
}

fn one_kernel_runs_with_another_constant<E: ExecutionSpace>(space: &E) -> Result<()> {
    fn scaled<const FACTOR: usize, E: ExecutionSpace>(space: &E) -> Result<usize> {
        Ok(evaluate!(space, [0, 1, 2, 3], |i| FACTOR * i + const { FACTOR + 1 }).into_iter().sum())
    }
    assert_eq!([scaled::<1, E>(space)?, scaled::<10, E>(space)?, scaled::<1, E>(space)?], [14, 104, 14]);
    Ok(())
}

fn one_kernel_runs_with_another_layout<E: ExecutionSpace>(space: &E) -> Result<()> {
    let shapes = [Shape::right([5, 37]), Shape::left([5, 37]), Shape::strided([5, 37], [2, 11])];
    let data: Vec<usize> = (0..5 * 37).collect();
    let expected: Vec<usize> = data.iter().map(|k| k * 1000 + k / 37 * 100 + k % 37).collect();
    for (from, to) in [(0, 0), (1, 1), (0, 1), (2, 0), (1, 2), (0, 0)] {
        let (x, mut y) =
            (View::from_slice(space, "x", shapes[from], &data)?, View::zeros(space, "y", shapes[to])?);
        space.parallel_for(
            "tag",
            [0..5, 0..37],
            kernel!(|[i, j]| y[[i, j]] = x[[i, j]] * 1000 + i * 100 + j),
        )?;
        assert_eq!(y.to_vec()?, expected, "from layout {from} to {to}");
    }
    Ok(())
}

fn a_kernel_can_be_kept_and_returned<E: ExecutionSpace>(space: &E) -> Result<()> {
    fn adding<M: MemorySpace>(
        y: &mut View<u32, 1, M>,
        step: u32,
    ) -> impl einkorn::Kernel<M, Index = usize, Output = ()> {
        kernel!(move |i| y[i] += step)
    }
    let mut y = vector(space, "y", &[0; 3])?;
    let mut kept = adding(&mut y, 2);
    for end in 1..=3 {
        space.parallel_for("again", 0..end, &mut kept)?;
    }
    drop(kept);
    assert_eq!(y.to_vec()?, [6, 4, 2]);
    Ok(())
}

crate::cases![
    parameters_are_copies_and_return_leaves_only_the_callee,
    references_may_point_to_any_memory,
    each_instance_of_a_generic_function_is_its_own[F64],
    functions_take_views,
    one_kernel_runs_with_another_element_type[F64],
    one_kernel_runs_with_another_constant,
    one_kernel_runs_with_another_layout,
    a_kernel_can_be_kept_and_returned,
];
