//! A tour of the library, whose spellings never change.

use einkorn::prelude::*;

#[device]
fn square<T: Real>(x: T) -> T { x * x }

pub fn main() -> einkorn::Result<()> {
    let space = einkorn::auto()?;      // or einkorn::open("opencl:0"), Rayon::new(), Cuda::new(0)?
    let n = 1 << 20;
    let x = View::from_slice(&space, "x", [n], &vec![1.0_f64; n])?;
    let mut y = View::<f64, 1, _>::zeros(&space, "y", [n])?;
    let a = 2.0;

    space.parallel_for("axpy", 0..n, kernel!(|i| y[i] += a * x[i]))?;
    let norm = space.parallel_reduce("norm", 0..n, Sum, kernel!(|i| square(y[i])))?.sqrt();
    let total = space.parallel_scan("prefix", 0..n, Sum, kernel!(|i| y[i], |i, before| y[i] = before))?;

    let ramp: Vec<f64> = (0..64 * 64).map(f64::from).collect();
    let u = View::from_slice(&space, "u", [64, 64], &ramp)?;      // from_slice and to_vec use row-major order
    let mut v = View::<f64, 2, _>::zeros(&space, "v", [64, 64])?;
    space.parallel_for("blur", [1..63, 0..64], kernel!(|[i, j]| v[[i, j]] = u[[i - 1, j]] + u[[i + 1, j]]))?;

    space.parallel_for("gemv", Teams::new(64), kernel!(|team: Team| {
        let row = team.league_rank();
        let sum = team.parallel_reduce(0..64, Sum, |col| v[[row, col]] * x[col]);
        team.single(|| y[row] = sum);
    }))?;

    let mut bins = View::<u32, 1, _>::zeros(&space, "bins", [16])?;
    let shared = bins.atomic();
    space.parallel_for("histogram", 0..n, kernel!(|i| { shared.fetch_add(i % 16, 1); }))?;

    space.fence()?;                                               // only for timing: a read waits by itself
    let (y, bins) = (y.to_vec()?, bins.to_vec()?);
    println!("{norm} {total} {} {} {}", y[1], y[100], bins[0]);   // 2048 2097152 12224 200 65536
    Ok(())
}
