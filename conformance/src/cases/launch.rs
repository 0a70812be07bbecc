//! The first launches: one thread, then arguments, then several blocks.

use einkorn::Result;
use einkorn::prelude::*;

use crate::support::vector;

fn one_index_writes_a_constant<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut y = vector(space, "y", &[0_u32; 2])?;
    space.parallel_for("first", 0..1, kernel!(|i| y[i] = 42))?;
    assert_eq!(y.to_vec()?, [42, 0], "for the range 0..1");
    Ok(())
}

fn each_launch_keeps_its_own_arguments<E: ExecutionSpace>(space: &E) -> Result<()> {
    let (x, mut y) = (vector(space, "x", &[1_u64, 2, 3])?, vector(space, "y", &[(0, 0, 0); 3])?);
    let captures = [(1_u8, 1_u64 << 40, -1_i16), (2, 2 << 40, -2), (3, 3 << 40, -3)];
    for (k, (byte, long, short)) in captures.into_iter().enumerate() {
        space.parallel_for("arguments", k..k + 1, kernel!(|i| y[i] = (byte, long + x[i], short)))?;
    }
    let expected = captures.map(|(byte, long, short)| (byte, long + u64::from(byte), short));
    assert_eq!(y.to_vec()?, expected, "for the captures {captures:?}");
    Ok(())
}

fn kernels_with_one_label_are_told_apart<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut y = vector(space, "y", &[5_u32; 20_000])?;
    space.parallel_for("same", 0..y.len(), kernel!(|i| y[i] += 3))?;
    space.parallel_for("same", 0..y.len(), kernel!(|i| y[i] *= 3))?;
    assert_eq!(y.to_vec()?, [24; 20_000], "for (5 + 3) * 3");
    Ok(())
}

crate::cases![
    one_index_writes_a_constant,
    each_launch_keeps_its_own_arguments,
    kernels_with_one_label_are_told_apart,
];
