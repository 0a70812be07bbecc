//! Allocating and copying. No case here compiles a kernel, and each uses one more call of the driver.

use einkorn::Result;
use einkorn::prelude::*;

use crate::support::{noise, vector};

/// Ranges whose ends fall on and off the boundaries of words.
const RANGES: [(usize, usize); 7] = [(0, 1), (0, 64), (1, 2), (3, 10), (16, 49), (7, 200), (199, 200)];

fn bytes(count: usize) -> Vec<u8> {
    noise(count).into_iter().map(|bits| bits as u8 | 1).collect()
}

fn what_is_written_is_read_back<E: ExecutionSpace>(space: &E) -> Result<()> {
    for count in [1, 3, 16, 4097, (1 << 20) + 1] {
        let data = bytes(count);
        assert_eq!(vector(space, "x", &data)?.to_vec()?, data, "for {count} bytes");
    }
    Ok(())
}

fn allocations_are_apart<E: ExecutionSpace>(space: &E) -> Result<()> {
    let data = |number: u8| vec![number; 1 + 37 * usize::from(number)];
    let views = (0..40).map(|number| vector(space, "x", &data(number))).collect::<Result<Vec<_>>>()?;
    for (number, view) in (0..).zip(views) {
        assert_eq!(view.to_vec()?, data(number), "for allocation {number}");
    }
    Ok(())
}

fn the_source_of_a_write_is_free_on_return<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut data = bytes(1 << 20);
    let x = vector(space, "x", &data)?;
    data.fill(0);
    assert_eq!(x.to_vec()?, bytes(1 << 20), "after the host's bytes were zeroed");
    Ok(())
}

fn reads_and_writes_take_an_offset<E: ExecutionSpace>(space: &E) -> Result<()> {
    for (start, end) in RANGES {
        let mut expected = bytes(200);
        let mut x = vector(space, "x", &expected)?;
        assert_eq!(x.subview(start..end)?.to_vec()?, expected[start..end], "for a read of {start}..{end}");
        expected[start..end].iter_mut().for_each(|byte| *byte = !*byte);
        x.subview_mut(start..end)?.copy_from(&ViewRef::new("new", [end - start], &expected[start..end])?)?;
        assert_eq!(x.to_vec()?, expected, "after a write of {start}..{end}");
    }
    Ok(())
}

fn zeroing_reaches_the_last_byte<E: ExecutionSpace>(space: &E) -> Result<()> {
    for count in [1, 3, 16, 18, 1001, 65_537] {
        // The next allocation is likely to get these bytes.
        drop(vector(space, "dirty", &bytes(count))?);
        assert_eq!(
            View::<u8, 1, _>::zeros(space, "x", [count])?.to_vec()?,
            vec![0; count],
            "for {count} bytes"
        );
    }
    Ok(())
}

fn a_copy_takes_both_offsets<E: ExecutionSpace>(space: &E) -> Result<()> {
    let data = bytes(205);
    let x = vector(space, "x", &data)?;
    for (start, end) in RANGES {
        let mut expected = vec![0; 200];
        let mut y = vector(space, "y", &expected)?;
        y.subview_mut(start..end)?.copy_from(&x.subview(start + 5..end + 5)?)?;
        expected[start..end].copy_from_slice(&data[start + 5..end + 5]);
        assert_eq!(y.to_vec()?, expected, "after a copy to {start}..{end} from 5 bytes further on");
    }
    Ok(())
}

fn transfers_keep_their_order<E: ExecutionSpace>(space: &E) -> Result<()> {
    let data = bytes(1 << 20);
    let (mut x, mut y) = (vector(space, "x", &data)?, View::zeros(space, "y", [data.len()])?);
    y.copy_from(&x)?;
    x.write(data.len() - 1, 0)?;
    assert_eq!(y.to_vec()?, data, "for a copy that followed the zeroing, and whose source was written next");
    Ok(())
}

fn a_view_outlives_its_space<E: ExecutionSpace>(space: &E) -> Result<()> {
    let data = bytes(1000);
    let brief = crate::support::another_queue(space)?;
    let (x, mut y) = (vector(&brief, "x", &data)?, View::zeros(&brief, "y", [1000])?);
    y.copy_from(&x)?;
    drop((brief, x));
    assert_eq!(y.to_vec()?, data);
    Ok(())
}

crate::cases![
    what_is_written_is_read_back,
    allocations_are_apart,
    the_source_of_a_write_is_free_on_return,
    reads_and_writes_take_an_offset,
    zeroing_reaches_the_last_byte,
    a_copy_takes_both_offsets,
    transfers_keep_their_order,
    a_view_outlives_its_space,
];
