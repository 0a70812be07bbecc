//! Structs that hold views, and device code as a value.

use einkorn::prelude::*;
use einkorn::{FaultKind, Result};

use crate::support::{agrees, fault, refusal, vector};

#[derive(Capture)]
struct Csr<T: Num, M: MemorySpace> {
    #[einkorn(skip)]
    hidden: u32,
    offsets: View<u32, 1, M>,
    entries: View<(u32, T), 1, M>,
    shift: Option<T>,
}

#[device]
impl<T: Num, M: MemorySpace> Csr<T, M> {
    fn row_times(&self, row: usize, x: &View<T, 1, M>) -> T {
        let mut sum = if let Some(shift) = self.shift { shift * x[row] } else { T::ZERO };
        for k in self.offsets[row]..self.offsets[row + 1] {
            let (column, value) = self.entries[k];
            sum += value * x[column];
        }
        sum
    }

    fn skipped(&self) -> u32 {
        self.hidden
    }
}

/// It borrows, nests, and holds a handle and a table.
#[derive(Clone, Copy, Capture)]
struct Tally<'a, M: MemorySpace>(&'a Csr<i32, M>, Atomic<'a, i32, 1, M>, [i32; 2]);

#[device]
impl<M: MemorySpace> Tally<'_, M> {
    fn add(&self, row: usize, x: &View<i32, 1, M>) {
        self.1.fetch_add(row % 2, self.2[row % 2] * self.0.row_times(row, x));
    }
}

#[device]
fn add_twice<M: MemorySpace>(mut tally: Tally<'_, M>, row: usize, x: &View<i32, 1, M>) {
    tally.add(row, x);
    tally.2[0] = 100;
    tally.add(row, x);
}

fn matrix<E: ExecutionSpace>(space: &E, shift: Option<i32>) -> Result<Csr<i32, E::Memory>> {
    let offsets = vector(space, "offsets", &[0, 2, 2, 3])?;
    let entries = vector(space, "entries", &[(0, 1), (2, 2), (1, -3)])?;
    Ok(Csr { hidden: 1, offsets, entries, shift })
}

fn a_struct_of_views_is_borrowed_whole<E: ExecutionSpace>(space: &E) -> Result<()> {
    let x = vector(space, "x", &[1, 10, 100])?;
    for (shift, expected) in [(None, [201, 0, -30]), (Some(2), [203, 20, 170])] {
        let a = Box::new(matrix(space, shift)?);
        let mut y = vector(space, "y", &[0; 4])?;
        let mut product = kernel!(|i| y[i] = a.row_times(i, &x));
        space.parallel_for("product", 0..3, &mut product)?;
        let failed = fault(space, space.parallel_for("product", 3..4, product));
        let FaultKind::OutOfBounds { view, .. } = failed.kind else { panic!("{failed}") };
        assert_eq!(view, if shift.is_some() { "x" } else { "offsets" });
        assert_eq!(y.to_vec()?[..3], expected, "for {shift:?}");
    }

    let a = matrix(space, None)?;
    let mut sums = vector(space, "sums", &[0, 0])?;
    let tally = Tally(&a, sums.atomic(), [2, 3]);
    space.parallel_for("tally", 0..3, kernel!(|i| add_twice(tally, i, &x)))?;
    // The macro cannot see into a method, so these are refused at the launch.
    let message = refusal(space.parallel_for("team", Teams::new(1), kernel!(|_team: Team| tally.add(0, &x))));
    assert!(
        message.contains("calls `add`, which has side effects") && message.contains("team.single"),
        "{message}"
    );
    let message = refusal(space.parallel_reduce("skipped", 0..1, Sum, kernel!(|_| a.skipped())));
    assert!(message.contains("no field `hidden`"), "{message}");
    let on_host = kernel!(|_| if einkorn::target::IS_HOST { a.skipped() } else { 0 });
    assert!(refusal(space.parallel_reduce("skipped", 0..1, Sum, on_host)).contains("no field `hidden`"));
    assert_eq!(sums.to_vec()?, [102 * 171, 0]);
    Ok(())
}

#[device]
fn trapezoid<F: DeviceFn<(i32,), Output = i32>>(f: F, a: i32, b: i32) -> i32 {
    (b - a) * (f(a) + f(b)) / 2
}

#[derive(Clone, Copy, Element)]
struct Power(u32);

#[device]
impl DeviceFn<(i32, usize)> for Power {
    type Output = i32;

    fn call(&self, (base, _): (i32, usize)) -> i32 {
        base.pow(self.0)
    }
}

fn map<E, F>(space: &E, data: &[i32], f: &F) -> Result<Vec<i32>>
where
    E: ExecutionSpace,
    F: DeviceFn<(i32, usize), Output = i32> + Capture<E::Memory>,
{
    let mut x = vector(space, "x", data)?;
    space.parallel_for("map", 0..data.len(), kernel!(|i| x[i] = f.call((x[i], i))))?;
    x.to_vec()
}

fn a_generic_kernel_takes_a_callable<E: ExecutionSpace>(space: &E) -> Result<()> {
    let weights = vector(space, "weights", &[2, 3, 4])?;
    let bias = 7;
    let weighted = device_fn!(|value: i32, i| value * weights[i] + bias);
    assert_eq!(map(space, &[1, 2, 3], &weighted)?, [9, 13, 19]);
    assert_eq!(
        map(space, &[1, 2, 3], &device_fn!(|value, i| -weighted.call((value, 2 - i))))?,
        [-11, -13, -13]
    );
    assert_eq!(map(space, &[1, 2, 3], &Power(3))?, [1, 8, 27]);
    assert!(matches!(fault(space, map(space, &[0; 4], &weighted)).kind, FaultKind::OutOfBounds { .. }));
    Ok(())
}

fn a_closure_copies_what_it_captures<E: ExecutionSpace>(space: &E) -> Result<()> {
    let outer = 5;
    let outputs = crate::support::evaluate!(space, [1_i32, 4], |input| {
        let mut slope = input;
        let line = move |x: i32| slope * x + outer;
        slope = 1000;
        (line(2), trapezoid(line, 0, 2), trapezoid(|x| if x > 0 { return slope } else { 0 }, 0, input))
    });
    assert_eq!(outputs, [(7, 12, 500), (13, 18, 2000)]);
    agrees!(space, [[1_u8, 2], [9, 3]], |table| {
        let pick = |k: usize, (a, b): (u8, u8)| {
            let rest = || b + table[0];
            table[k] * a + rest()
        };
        pick(1, (2, 3))
    });
    Ok(())
}

crate::cases![
    a_struct_of_views_is_borrowed_whole,
    a_generic_kernel_takes_a_callable,
    a_closure_copies_what_it_captures
];
