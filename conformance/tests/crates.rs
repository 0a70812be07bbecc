//! Device functions and kernels from another crate, which is of an older edition and renames einkorn.

use einkorn::Result;
use einkorn::prelude::*;
use einkorn_test_library::{Axpy, smooth};

#[test]
fn functions_and_kernels_work_across_crates() -> Result<()> {
    for name in ["rayon", "opencl"] {
        let space = einkorn::open(name)?;
        let x = View::from_slice(&space, "x", [3], &[1.0, 2.0, 4.0])?;
        let table = View::from_slice(&space, "table", [3, 2], &[1, 9, 2, 9, 3, 9])?;
        let column = table.subview((.., 0))?;
        let both = kernel!(|i| (smooth(&x, i), smooth(&column, i)));
        assert_eq!(space.parallel_reduce("smooth", 1..2, (Sum, Sum), both)?, (9.0, 8), "on {name}");

        let mut axpy = Axpy::<f64, AnySpace> { a: 3.0, y: View::from_elem(&space, "y", [3], 0.5)?, x };
        axpy.step(&space)?;
        assert_eq!(axpy.y.to_vec()?, [3.5, 6.5, 12.5], "on {name}");
    }
    Ok(())
}
