//! Atomics: what each returns, and that contended updates are never lost.

use einkorn::Result;
use einkorn::prelude::*;

use crate::support::vector;

fn numbers<T: AtomicNum, E: ExecutionSpace>(space: &E) -> Result<()> {
    let of = |value: i32| -> T { value.cast() };
    let mut cells = vector(space, "cells", &[of(12); 19])?;
    let mut seen = View::<[T; 18], 1, _>::zeros(space, "seen", [1])?;
    let a = cells.atomic();
    let five = of(5);
    let twelve = of(12);
    let twenty = of(20);
    space.parallel_for(
        "each",
        0..1,
        kernel!(|i| {
            seen[i] = [
                a.fetch_add(0, five),
                a.fetch_sub(1, five),
                a.fetch_mul(2, five),
                a.fetch_div(3, twelve),
                a.fetch_rem(4, five),
                a.fetch_min(5, five),
                a.fetch_max(6, twenty),
                a.add_fetch(7, five),
                a.sub_fetch(8, five),
                a.mul_fetch(9, five),
                a.div_fetch(10, twelve),
                a.rem_fetch(11, five),
                a.min_fetch(12, twenty),
                a.max_fetch(13, five),
                a.swap(14, five),
                a.compare_exchange(15, twelve, five),
                a.compare_exchange(16, twenty, five),
                a.load(17),
            ];
            a.store(18, twenty);
        }),
    )?;
    assert_eq!(
        seen.to_vec()?,
        [[12, 12, 12, 12, 12, 12, 12, 17, 7, 60, 1, 2, 12, 12, 12, 12, 12, 12].map(of)]
    );
    assert_eq!(cells.to_vec()?, [17, 7, 60, 1, 2, 5, 20, 17, 7, 60, 1, 2, 12, 12, 5, 5, 12, 12, 20].map(of));

    // Below zero for signed types, and past the signed range for the others.
    let far = T::MAX / of(2) + T::MAX / of(4);
    let n = 3000;
    let low = if T::MIN < T::ZERO { of(-7) } else { of(7) };
    let mut totals = View::from_slice(space, "totals", [2, 3], &[0, 6000, 1, 100, 100, 0].map(of))?;
    let a = totals.atomic();
    space.parallel_for(
        "contend",
        0..n,
        kernel!(|i| {
            a.fetch_add([0, 0], T::ONE);
            a.fetch_sub([0, 1], T::ONE);
            a.fetch_mul([0, 2], if i % 300 == 0 { five } else { T::ONE });
            a.fetch_min([1, 0], if i == 1234 { low } else { far });
            a.fetch_max([1, 1], if i == 2345 { far } else { low });
            let mut old = a.load([1, 2]);
            loop {
                let found = a.compare_exchange([1, 2], old, old + five);
                if found == old {
                    break;
                }
                old = found;
            }
        }),
    )?;
    assert_eq!(totals.to_vec()?, [of(3000), of(3000), of(9_765_625), low, far, of(15_000)]);
    Ok(())
}

fn integers<T: AtomicNum + Int, E: ExecutionSpace>(space: &E) -> Result<()> {
    numbers::<T, E>(space)?;
    let of = |value: i32| -> T { value.cast() };
    let mut cells = vector(space, "cells", &[of(12); 15])?;
    let mut seen = View::<[T; 15], 1, _>::zeros(space, "seen", [1])?;
    let a = cells.atomic();
    let ten = of(10);
    let twelve = of(12);
    space.parallel_for(
        "bits",
        0..1,
        kernel!(|i| seen[i] = [
            a.fetch_and(0, ten),
            a.fetch_or(1, ten),
            a.fetch_xor(2, ten),
            a.fetch_nand(3, ten),
            a.fetch_shl(4, 2),
            a.fetch_shr(5, 2),
            a.and_fetch(6, ten),
            a.or_fetch(7, ten),
            a.xor_fetch(8, ten),
            a.nand_fetch(9, ten),
            a.shl_fetch(10, 2),
            a.shr_fetch(11, 2),
            a.fetch_inc_mod(12, twelve),
            a.fetch_dec_mod(13, ten),
            a.fetch_dec_mod(14, twelve),
        ]),
    )?;
    assert_eq!(seen.to_vec()?, [[12, 12, 12, 12, 12, 12, 8, 14, 6, !8, 48, 3, 12, 12, 12].map(of)]);
    assert_eq!(cells.to_vec()?, [8, 14, 6, !8, 48, 3, 8, 14, 6, !8, 48, 3, 0, 10, 11].map(of));
    Ok(())
}

fn integers_of_32_bits<E: ExecutionSpace>(space: &E) -> Result<()> {
    integers::<i32, E>(space).and_then(|()| integers::<u32, E>(space))
}

fn integers_of_64_bits<E: ExecutionSpace>(space: &E) -> Result<()> {
    integers::<i64, E>(space).and_then(|()| integers::<usize, E>(space))
}

fn floats_of_32_bits<E: ExecutionSpace>(space: &E) -> Result<()> {
    numbers::<f32, E>(space)
}

fn a_sum_keeps_subnormal_numbers<E: ExecutionSpace>(space: &E) -> Result<()> {
    let least = f32::from_bits(1);
    let normal = f32::MIN_POSITIVE;
    let mut sums = vector(space, "sums", &[0.0, 1.5 * normal, least])?;
    let terms = vector(space, "terms", &[least, -normal, 1.0])?;
    let shared = sums.atomic();
    space.parallel_for(
        "add",
        0..3,
        kernel!(|i| {
            shared.fetch_add(i, terms[i]);
        }),
    )?;
    assert_eq!(sums.to_vec()?, [least, 0.5 * normal, 1.0]);
    Ok(())
}

fn floats_of_64_bits<E: ExecutionSpace>(space: &E) -> Result<()> {
    numbers::<f64, E>(space)
}

fn a_nan_does_not_stall_an_update<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut cells = vector(space, "cells", &[f32::NAN; 3])?;
    let a = cells.atomic();
    space.parallel_for(
        "nan",
        0..100,
        kernel!(|i| {
            a.fetch_add(0, 1.0);
            a.fetch_mul(1, 2.0);
            a.fetch_max(2, i as f32);
        }),
    )?;
    assert!(matches!(cells.to_vec()?[..], [sum, product, 99.0] if sum.is_nan() && product.is_nan()));
    Ok(())
}

#[device]
fn ticket<M: MemorySpace>(counter: Atomic<'_, u32, 0, M>) -> u32 {
    counter.fetch_add([], 1)
}

fn tickets_are_unique_through_copies_of_a_handle<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut counter = View::zeros(space, "counter", [])?;
    let mut tickets = View::zeros(space, "tickets", [2000])?;
    let handle = counter.atomic();
    let copy = handle;
    space.parallel_for(
        "tickets",
        0..2000,
        kernel!(|i| tickets[i] = if i % 2 == 0 { ticket(handle) } else { copy.fetch_add([], 1) }),
    )?;
    let mut tickets = tickets.to_vec()?;
    tickets.sort_unstable();
    assert_eq!(tickets, (0..2000).collect::<Vec<_>>());
    Ok(())
}

fn indices_pass_32_bits_in_each_pattern<E: ExecutionSpace>(space: &E) -> Result<()> {
    for start in [(1 << 31) - 5, (1 << 32) - 5, usize::MAX - 10] {
        let mut hits = vector(space, "hits", &[0_u32; 10])?;
        let shared = hits.atomic();
        space.parallel_for("far", start..start + 10, kernel!(|i| _ = shared.fetch_add(i - start, 1)))?;
        assert_eq!(hits.to_vec()?, [1; 10], "from {start}");
        let expected = (start as u128 * 10 + 45, (start, start + 9));
        assert_eq!(
            space.parallel_reduce("far", start..start + 10, (Sum, MinMax), kernel!(|i| (i as u128, i)))?,
            expected
        );
        let corner =
            space.parallel_reduce("corner", [start..start + 3, 5..7], Max, kernel!(|[i, j]| i + j))?;
        assert_eq!(corner, start + 8);
        assert_eq!(
            space.parallel_scan(
                "far",
                start..start + 10,
                Max,
                kernel!(|i| i, |i, before| assert!(before < i))
            )?,
            start + 9
        );
    }
    Ok(())
}

fn a_scans_second_closure_runs_once_and_can_compact<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut kept = View::<u32, 1, _>::zeros(space, "kept", [3000])?;
    let slots = kept.atomic();
    let keep = kernel!(|i| usize::from(i % 3 == 0), |i, slot| if i % 3 == 0 {
        slots.fetch_add(slot, i as u32);
    });
    assert_eq!(space.parallel_scan("compact", 0..9000, Sum, keep)?, 3000);
    assert_eq!(kept.to_vec()?, (0..9000).step_by(3).collect::<Vec<_>>());
    Ok(())
}

crate::cases![
    integers_of_32_bits,
    integers_of_64_bits[Atomics64],
    floats_of_32_bits, floats_of_64_bits[F64, Atomics64],
    a_sum_keeps_subnormal_numbers[ExactF32],
    a_nan_does_not_stall_an_update,
    tickets_are_unique_through_copies_of_a_handle, indices_pass_32_bits_in_each_pattern, a_scans_second_closure_runs_once_and_can_compact];
