//! What only the host spaces have: pools, and device functions called from plain Rust.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use einkorn::prelude::*;
use einkorn::{Error, Result};
use einkorn_test_library::smooth;

#[device]
fn average(a: u8, b: u8) -> u8 {
    (a + b) / 2
}

#[test]
fn plain_rust_gets_a_kernels_arithmetic() -> Result<()> {
    assert_eq!(average(200, 100), 22);
    assert_eq!(smooth(&*ViewRef::new("x", [3], &[1, 2, 3])?, 1), 8);
    Ok(())
}

#[test]
#[should_panic = "index [3] is out of bounds for `x` with extents [3]"]
fn a_fault_outside_a_kernel_is_a_panic() {
    smooth(&ViewRef::new("x", [3], &[1, 2, 3]).unwrap(), 2);
}

#[test]
#[should_panic = "view `x` is in opencl:0 memory"]
fn plain_rust_cannot_read_a_devices_view() {
    smooth(&View::from_slice(&OpenCl::new(0).unwrap(), "x", [3], &[1, 2, 3]).unwrap(), 1);
}

fn harmonic(space: &impl ExecutionSpace, n: usize) -> Result<u64> {
    space.parallel_reduce("harmonic", 0..n, Sum, kernel!(|i| 1.0 / (i + 1) as f64)).map(f64::to_bits)
}

#[test]
fn the_number_of_threads_changes_no_bit() -> Result<()> {
    let expected = harmonic(&Serial::new(), 1_000_003)?;
    for threads in [1, 2, 5, 16] {
        let space = Rayon::with_threads(threads)?;
        assert_eq!((space.info().compute_units, harmonic(&space, 1_000_003)?), (threads, expected));
    }
    for threads in [0, usize::MAX] {
        assert!(matches!(Rayon::with_threads(threads), Err(Error::Unavailable { .. })));
    }
    Ok(())
}

#[test]
fn helpers_arrive_for_a_few_long_indices() -> Result<()> {
    let space = Rayon::with_threads(4)?;
    // The second round finds the helpers lingering, and the third finds them gone.
    for pause in [0, 0, 20] {
        std::thread::sleep(std::time::Duration::from_millis(pause));
        let mut arrived = View::<u32, 0, _>::zeros(&space, "arrived", [])?;
        let shared = arrived.atomic();
        // Each index waits, for a bounded time, until all four run at once.
        let met = space.parallel_reduce(
            "meet",
            0..4,
            einkorn::All,
            kernel!(|_| {
                shared.fetch_add([], 1);
                for _ in 0..1_u64 << 35 {
                    if shared.load([]) == 4 {
                        return true;
                    }
                }
                false
            }),
        )?;
        assert!(met);
    }
    Ok(())
}

#[test]
fn launches_from_every_thread_of_a_busy_pool_end() -> Result<()> {
    let (space, expected, right) = (Rayon::new(), harmonic(&Serial::new(), 200_000)?, AtomicUsize::new(0));
    rayon::scope(|scope| {
        for _ in 0..200 {
            scope.spawn(|_| {
                _ = right.fetch_add(usize::from(harmonic(&space, 200_000) == Ok(expected)), Relaxed)
            });
        }
    });
    assert_eq!(right.into_inner(), 200);
    Ok(())
}

#[test]
fn a_kernel_writes_the_users_own_slice() -> Result<()> {
    let mut data = vec![1.0; 6];
    let mut columns = ViewMut::new("columns", Shape::left([2, 3]), &mut data)?;
    Rayon::new().parallel_for(
        "scale",
        [0..2, 0..3],
        kernel!(|[i, j]| columns[[i, j]] *= (10 * i + j) as f64),
    )?;
    assert_eq!(data, [0.0, 10.0, 1.0, 11.0, 2.0, 12.0]);
    Ok(())
}
