//! What only the host spaces have: pools, and device functions called from plain Rust.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use einkorn::prelude::*;
use einkorn::testing::{HostTuning, Isa, rayon_tuned};
use einkorn::{Error, Ranges, Result};
use einkorn_test_library::smooth;
use rayon::prelude::*;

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

/// The grouping that the manual gives for a sum of `f32` over one range.
fn documented_sum(values: &[f32]) -> f32 {
    let block = |values: &[f32]| {
        let (rounds, rest) = values.split_at(values.len() / 32 * 32);
        let mut sums: Vec<f32> = (0..32).map(|lane| rounds.iter().skip(lane).step_by(32).sum()).collect();
        while sums.len() > 1 {
            let upper = sums.split_off(sums.len() / 2);
            sums.iter_mut().zip(upper).for_each(|(sum, other)| *sum += other);
        }
        rest.iter().fold(sums[0], |sum, value| sum + value)
    };
    values.chunks(values.len().div_ceil(1024).max(1024).next_power_of_two()).map(block).sum()
}

#[test]
fn a_sums_grouping_is_the_documented_one_whatever_its_body_costs() -> Result<()> {
    let mut spaces = vec![Serial::new().into(), Rayon::with_threads(5)?.into()];
    for isa in Isa::available() {
        spaces.push(rayon_tuned(3, HostTuning { isa: Some(isa), always_share: true, vectorize: None })?);
    }
    for n in [5, 64, 1000, 5003, 40_000, 1_100_001] {
        let values: Vec<_> = (0..n).map(|i| 1.0 / (i * 7919 % 1013 + 1) as f32).collect();
        let expected = documented_sum(&values).to_bits();
        for space in &spaces {
            let x = View::from_slice(space, "x", [n], &values)?;
            let rounds = 1;
            let light = space.parallel_reduce("light", 0..n, Sum, kernel!(|i| x[i]))?;
            let mut looping = kernel!(|i| {
                let mut value = 0.0;
                for _ in 0..rounds {
                    value += x[i];
                }
                value
            });
            let heavy = space.parallel_reduce("heavy", 0..n, Sum, &mut looping)?;
            let dynamic = space.parallel_reduce("dynamic", Ranges::new(0..n).dynamic(3), Sum, looping)?;
            assert_eq!([light, heavy, dynamic].map(f32::to_bits), [expected; 3], "{n} on {space:?}");
        }
    }
    Ok(())
}

#[test]
fn neither_layout_nor_threads_change_a_tiled_sum_or_a_scan() -> Result<()> {
    let bits = |space: &Rayon, shape: Shape<2>| {
        let x = View::from_fn(space, "x", shape, |[i, j]| 1.0 / (i * 131 + j + 1) as f32)?;
        let tiles = Ranges::new([1..70, 0..131]).tile([9, 40]).dynamic(5);
        let sum = space.parallel_reduce("sum", tiles, Sum, kernel!(|[i, j]| x[[i - 1, j]]))?;
        let mut y = View::<u32, 1, _>::zeros(space, "y", [70 * 131])?;
        let scan = kernel!(|k| x[[k / 131, k % 131]], |k, before| y[k] = f32::to_bits(before));
        space.parallel_scan("scan", Ranges::new(0..70 * 131).dynamic(1), Sum, scan)?;
        Ok::<_, Error>((sum.to_bits(), y.to_vec()?))
    };
    let expected = bits(&Rayon::with_threads(1)?, Shape::right([70, 131]))?;
    for (threads, shape) in
        [(1, Shape::left([70, 131])), (2, Shape::right([70, 131])), (7, Shape::left([70, 131]))]
    {
        assert!(bits(&Rayon::with_threads(threads)?, shape)? == expected, "{threads} threads, {shape:?}");
    }
    Ok(())
}

#[test]
fn one_thread_takes_tiles_and_their_points_in_the_order_asked_for() -> Result<()> {
    let space = Serial::new();
    for (order, expected) in
        [(Layout::Right, [0, 1, 4, 2, 3, 5, 6, 7, 8]), (Layout::Left, [0, 2, 6, 1, 3, 7, 4, 5, 8])]
    {
        let mut clock = View::<u32, 0, _>::zeros(&space, "clock", [])?;
        let clock = clock.atomic();
        let mut times = View::<u32, 2, _>::zeros(&space, "times", [3, 3])?;
        let policy = Ranges::new([0..3, 0..3]).tile([2, 2]).order(order);
        space.parallel_for("time", policy, kernel!(|[i, j]| times[[i, j]] = clock.fetch_add([], 1)))?;
        assert_eq!(times.to_vec()?, expected, "{order:?}");
    }
    Ok(())
}

/// Waits, for a bounded time, until this many indices have arrived.
#[device]
fn meet(arrived: Atomic<'_, u32, 0, HostMemory>, all: u32) -> bool {
    arrived.fetch_add([], 1);
    for _ in 0..1_u64 << 35 {
        if arrived.load([]) == all {
            return true;
        }
    }
    false
}

#[test]
fn workers_arrive_for_a_few_long_indices() -> Result<()> {
    let space = Rayon::with_threads(4)?;
    // The second round finds the workers spinning, and the third finds them gone.
    for pause in [0, 0, 20] {
        std::thread::sleep(std::time::Duration::from_millis(pause));
        let mut arrived = View::<u32, 0, _>::zeros(&space, "arrived", [])?;
        let shared = arrived.atomic();
        assert!(space.parallel_reduce("meet", 0..4, einkorn::All, kernel!(|_| meet(shared, 4)))?);
        // A float sum has all four in one block.
        let met =
            space.parallel_reduce("meet", 0..4, Sum, kernel!(|_| if meet(shared, 8) { 1.0 } else { 0.0 }))?;
        assert_eq!(met, 4.0);
    }
    Ok(())
}

#[test]
fn four_threads_at_once_scatter_through_copies_or_atomics() -> Result<()> {
    let space = Rayon::with_threads(4)?;
    // A small view with gaps, one that is merged in several blocks, and one too large to copy.
    for (length, stride) in [(5, 3), (4000, 1), (100_000, 1)] {
        let mut data = vec![1_u32; length * stride];
        let mut y = ViewMut::new("y", Shape::strided([length], [stride]), &mut data)?;
        let mut arrived = View::<u32, 0, _>::zeros(&space, "arrived", [])?;
        let shared = arrived.atomic();
        let sums = y.scatter(Sum);
        let add = kernel!(|i| {
            assert!(meet(shared, 4));
            sums.update(i, 10);
            sums.update(length - 1, 100);
        });
        space.parallel_for("add", 0..4, add)?;
        // Plain Rust can update too.
        sums.update(0, 1000);
        let mut expected = vec![1; length * stride];
        (0..4).for_each(|i| expected[i * stride] = 11);
        (expected[0], expected[(length - 1) * stride]) = (1011, 401);
        assert!(data == expected, "{length} elements");
    }
    Ok(())
}

#[test]
fn launches_from_every_thread_of_a_busy_pool_end() -> Result<()> {
    let space = Rayon::new();
    let expected = harmonic(&Serial::new(), 200_000)?;
    let right = AtomicUsize::new(0);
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
fn a_launch_gets_its_workers_from_the_callers_pool() -> Result<()> {
    // The global pool has fewer threads than must meet.
    let all = rayon::current_num_threads() + 2;
    rayon::ThreadPoolBuilder::new().num_threads(all).build().unwrap().install(|| {
        let space = Rayon::new();
        assert_eq!(space.info().compute_units, all);
        let mut arrived = View::<u32, 0, _>::zeros(&space, "arrived", [])?;
        let shared = arrived.atomic();
        assert!(space.parallel_reduce(
            "meet",
            0..all,
            einkorn::All,
            kernel!(|_| meet(shared, all as u32))
        )?);
        Ok(())
    })
}

#[test]
fn rayons_tasks_may_hold_a_lock_across_a_launch() -> Result<()> {
    let space = Rayon::new();
    let sums = Mutex::new(Vec::new());
    // A thread that took another task during its launch would wait for its own lock.
    (0..100).into_par_iter().try_for_each(|_| {
        let mut sums = sums.lock().unwrap();
        harmonic(&space, 200_000).map(|sum| sums.push(sum))
    })?;
    assert_eq!(sums.into_inner().unwrap(), [harmonic(&Serial::new(), 200_000)?; 100]);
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

#[derive(Capture)]
struct Hidden<M: MemorySpace> {
    #[einkorn(skip)]
    view: View<u32, 1, M>,
}

#[device]
impl<M: MemorySpace> Hidden<M> {
    fn first(&self, by_window: bool) -> u32 {
        if by_window { self.view.window(0, 1)[0] } else { self.view[0] }
    }
}

#[test]
fn plain_rust_cannot_reach_a_device_through_a_skipped_field() -> Result<()> {
    let hidden = Hidden { view: View::from_slice(&einkorn::open("opencl")?, "x", [1], &[7])? };
    for by_window in [false, true] {
        let panic =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| hidden.first(by_window))).unwrap_err();
        assert!(
            panic.downcast_ref::<String>().is_some_and(|message| message.contains("cannot reach a view"))
        );
    }
    assert_eq!(Hidden { view: View::from_slice(&Serial::new(), "x", [1], &[7])? }.first(true), 7);
    Ok(())
}

/// Each launch would rather use plain instructions, and so must have the view to itself.
#[test]
fn serial_launches_from_several_threads_lose_no_update() -> Result<()> {
    let mut counts = View::<u64, 1, _>::zeros(&Serial::new(), "counts", [2])?;
    let shared = counts.atomic();
    let count = || {
        for _ in 0..200 {
            let add = kernel!(|i| {
                shared.fetch_add(i % 2, 1);
            });
            Serial::new().parallel_for("count", 0..10_000, add).unwrap();
        }
    };
    std::thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(count)));
    assert_eq!(counts.to_vec()?, [3_000_000; 2]);
    Ok(())
}

#[test]
fn large_copies_and_fills_that_threads_share_are_whole() -> Result<()> {
    let space = Rayon::with_threads(3)?;
    for extents @ [l, m, n] in [[1, 1, 300_007], [3, 1031, 67], [61, 59, 63]] {
        let values: Vec<u32> = (0..(l * m * n) as u32).collect();
        let right = View::from_slice(&space, "right", Shape::right(extents), &values)?;
        let mut left = View::<u32, 3, _>::zeros(&space, "left", Shape::left(extents))?;
        left.copy_from(&right)?;
        assert!((0..values.len()).all(|k| left[[k / (m * n), k / n % m, k % n]] == k as u32));
        left.fill(7)?;
        assert_eq!(left.to_vec()?, vec![7; values.len()]);
    }
    Ok(())
}

#[test]
fn a_counted_loop_sees_what_another_launch_stores() -> Result<()> {
    let mut flags = View::<u32, 1, _>::zeros(&Serial::new(), "flags", [2])?;
    let shared = flags.atomic();
    let wait = |own: usize| {
        let poll = kernel!(|_i| {
            shared.store(own, 1);
            for _ in 0..1_u64 << 36 {
                if shared.load(1 - own) == 1 {
                    return 1;
                }
            }
            0
        });
        Serial::new().parallel_reduce("poll", 0..1, Sum, poll).unwrap()
    };
    assert_eq!(
        std::thread::scope(|scope| [0, 1]
            .map(|own| scope.spawn(move || wait(own)))
            .map(|thread| thread.join().unwrap())),
        [1, 1]
    );
    Ok(())
}
