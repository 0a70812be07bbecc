//! Sizes past 2^33.

use einkorn::Result;
use einkorn::prelude::*;

fn a_reduction_counts_past_33_bits<E: ExecutionSpace>(space: &E) -> Result<()> {
    crate::large::counts(space, (1 << 33) + 255)
}

fn a_scan_counts_past_33_bits<E: ExecutionSpace>(space: &E) -> Result<()> {
    let n = (1 << 33) + 3;
    assert_eq!(
        space.parallel_scan("ranks", 0..n, Sum, kernel!(|_| 1, |i, before| assert_eq!(before, i)))?,
        n
    );
    Ok(())
}

crate::cases![a_reduction_counts_past_33_bits, a_scan_counts_past_33_bits];
