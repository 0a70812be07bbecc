//! Reductions into an array whose length is known only at run time.

use einkorn::prelude::*;
use einkorn::{Result, reduce_array};

use crate::support::{fault, fractions, noise, refusal};

crate::cases![every_shape_of_table_is_reduced, float_columns_repeat, bad_array_reductions_are_reported];

/// Rows and columns: none, few and long, many and short, and ragged against every block and band.
const SHAPES: [[usize; 2]; 9] =
    [[0, 3], [5, 0], [1, 1], [9, 7], [70_001, 1], [20_003, 3], [3, 20_003], [131, 1025], [1100, 37]];

fn every_shape_of_table_is_reduced<E: ExecutionSpace>(space: &E) -> Result<()> {
    // A tuple, of one reducer that changes the type, one that has ties, and one that has a capture.
    let modulus = 1_000_003_u32;
    let reducer = (MinMax, MaxLoc, reducer!(0, |a: u32, b| (a + b) % modulus));
    let start = 2;
    for [rows, columns] in SHAPES {
        let values: Vec<_> =
            noise((start + rows) * columns).into_iter().map(|bits| bits as u16 >> 3).collect();
        let x = View::from_slice(space, "x", [start + rows, columns], &values)?;
        let stale = ((1, 1), (u16::MAX, 1), 1);
        let mut out = View::from_elem(space, "out", [columns, 2], stale)?;
        let value = device_fn!(|i: usize, k: usize| (x[[i, k]], (x[[i, k]], i), u32::from(x[[i, k]])));
        reduce_array(space, "columns", start..start + rows, reducer, &value, out.subview_mut((.., 1))?)?;

        for (k, got) in out.to_vec()?.chunks(2).enumerate() {
            let column = || (start..start + rows).map(|i| (values[i * columns + k], i));
            let (least, greatest) = (column().map(|item| item.0).min(), column().map(|item| item.0).max());
            let first = column().find(|item| Some(item.0) == greatest).unwrap_or((0, usize::MAX));
            let sum = column().map(|item| u32::from(item.0)).sum::<u32>() % modulus;
            let expected = ((least.unwrap_or(u16::MAX), greatest.unwrap_or(0)), first, sum);
            assert_eq!(got, [stale, expected], "in column {k} of {rows} by {columns}");
        }
    }
    Ok(())
}

fn column_sums<E: ExecutionSpace>(
    space: &E,
    values: &[f32],
    [rows, columns]: [usize; 2],
    end: usize,
) -> Result<Vec<f32>> {
    let x = View::from_slice(space, "x", [rows, columns], values)?;
    let mut sums = View::zeros(space, "sums", [columns])?;
    reduce_array(space, "sums", 0..end, Sum, &device_fn!(|i: usize, k: usize| x[[i, k]]), sums.view_mut())?;
    sums.to_vec()
}

fn float_columns_repeat<E: ExecutionSpace>(space: &E) -> Result<()> {
    for shape @ [rows, columns] in [[50_001, 3], [300, 1500]] {
        let values: Vec<_> = fractions(rows * columns).into_iter().map(|x| x as f32).collect();
        let sums = column_sums(space, &values, shape, rows)?;
        for (k, &sum) in sums.iter().enumerate() {
            let exact: f64 = values[k..].iter().step_by(columns).map(|&x| f64::from(x)).sum();
            assert!(
                (f64::from(sum) - exact).abs() < 1e-5 * exact,
                "{sum} is not {exact}, in column {k} of {shape:?}"
            );
        }
        assert_eq!(column_sums(space, &values, shape, rows)?, sums, "for {shape:?}");
        if space.info().is_host() {
            let serial = einkorn::open("serial")?;
            assert_eq!(column_sums(&serial, &values, shape, rows)?, sums, "for {shape:?}");
        }
    }
    Ok(())
}

fn bad_array_reductions_are_reported<E: ExecutionSpace>(space: &E) -> Result<()> {
    let past_the_end = fault(space, column_sums(space, &[1.0; 2000], [1000, 2], 1001)).to_string();
    assert!(past_the_end.contains("kernel `sums`: index [1000, "), "{past_the_end}");
    let too_many = refusal(column_sums(space, &[1.0; 2], [1, 2], usize::MAX));
    assert!(too_many.contains("more than 2^62 values"), "{too_many}");
    Ok(())
}
