//! What a driver is asked to wait for. Whatever is not among its calls can overlap.

use einkorn::Result;
use einkorn::prelude::*;

use crate::{Outcome, child, printed, spy};

type Vector = View<u32, 1, einkorn::AnyMemory>;

fn add(space: &AnySpace, sums: &mut Vector, x: &Vector) -> Result<()> {
    space.parallel_for("add", 0..4, kernel!(|i| sums[i] += x[i]))
}

pub fn stream() -> Result<()> {
    let space = spy::space(false)?;
    let mut sums = View::zeros(&space, "sums", [4])?;
    let ones = View::from_slice(&space, "ones", [4], &[1; 4])?;
    let mut total = View::zeros(&space, "total", [])?;
    let alone = spy::calls().len();
    add(&space, &mut sums, &ones)?;
    space.parallel_reduce_into("total", 0..4, Sum, &mut total, kernel!(|i| sums[i]))?;
    assert_eq!(spy::calls()[alone..], ["launch"; 2], "one queue neither marks nor waits");

    let copies = space.new_queue()?;
    let slot = || Ok((View::pinned(&space, "staging", [4])?, View::zeros(&space, "x", [4])?));
    let mut slots: Vec<_> = (0..2).map(|_| slot()).collect::<Result<_>>()?;
    let mut starts = Vec::new();
    for batch in 0..6 {
        let (staging, x) = &mut slots[batch % 2];
        starts.push(spy::calls().len());
        staging.on_host_mut()?.fill(batch as u32)?;
        x.copy_on(&copies, staging)?;
        add(&space, &mut sums, x)?;
    }
    // The last batch waits for the copy and the kernel of its own slot, and for nothing of the batch before it.
    let (earlier, last) = (starts[3], starts[5]);
    let expected = [
        &format!("host waits for {}", earlier + 3),
        &format!("device waits for {}", earlier + 6),
        "start write",
        "record",
        &format!("device waits for {}", last + 3),
        "launch",
        "record",
    ];
    assert_eq!(spy::calls()[last..], expected);
    println!("{:?} {}", sums.to_vec()?, total.to_scalar()?);
    Ok(())
}

pub fn a_copy_does_not_wait_for_the_kernel_beside_it() -> Outcome {
    assert_eq!(printed(child("stream", "serial").output()?), "[16, 16, 16, 16] 4\n");
    Ok(())
}
