//! Sorts, against the standard library's stable one.

use std::cmp::Ordering;
use std::fmt::Debug;

use einkorn::Result;
use einkorn::algorithms::{
    PairSorter, SortKey, lower_bound, precedes, sort, sort_by, sort_by_key, upper_bound,
};
use einkorn::prelude::*;

use crate::support::{assert_same, lengths_and_strides, misfit, noise, spaced, vector};

crate::cases![
    values_move_with_their_keys,
    skewed_keys_keep_their_values,
    numbers_sort_with_their_extremes,
    numbers_of_other_widths_sort[Slow],
    a_comparator_sorts_and_keeps_ties_in_order,
    a_comparator_that_is_no_order_loses_nothing,
    bounds_are_found_in_sorted_numbers,
];

fn values_move_with_their_keys<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut sorter = PairSorter::new();
    for (len, stride) in lengths_and_strides() {
        // Many ties; digits that all keys share, which the host passes over; and keys that are all the same.
        for mask in [0xff80_01ff_u32, 0x00ff_0000, 0] {
            let mut pairs: Vec<_> =
                noise(len).into_iter().map(|bits| bits as u32 & mask).zip(0_u32..).collect();
            let (keys, values): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
            let mut keys = spaced(space, "keys", &keys, stride)?;
            let mut values = vector(space, "values", &values)?;
            sorter.sort(space, keys.view_mut(), values.view_mut())?;
            pairs.sort_by_key(|pair| pair.0);
            let got: Vec<_> = keys.to_vec()?.into_iter().zip(values.to_vec()?).collect();
            assert_eq!(got, pairs, "for {len} keys of the mask {mask:x}, {stride} apart");
        }
    }
    let mut keys = vector(space, "keys", &[2_u32, 1])?;
    let mut values = vector(space, "values", &[0_u32; 3])?;
    let unequal = misfit(sort_by_key(space, keys.view_mut(), values.view_mut()));
    assert_eq!(unequal, "view `values`: `sort_by_key` needs its extents to be [2], but they are [3]");
    assert_eq!(keys.to_vec()?, [2, 1]);
    Ok(())
}

fn skewed_keys_keep_their_values<E: ExecutionSpace>(space: &E) -> Result<()> {
    // Most keys share their high digits, so the host splits a bucket again and again.
    let len = if space.info().is_host() { 600_011 } else { 5003 };
    let skews: [fn(u64) -> u32; 3] = [
        |bits| (bits >> 32) as u32 >> (bits % 32),
        |bits| bits as u32 & 0x8001_0100,
        |bits| if bits % 1024 == 0 { (bits >> 32) as u32 } else { 7 << 20 },
    ];
    for (number, skew) in skews.into_iter().enumerate() {
        let mut pairs: Vec<_> = noise(len).into_iter().map(skew).zip(0_u32..).collect();
        let (keys, values): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
        let mut keys = vector(space, "keys", &keys)?;
        let mut values = spaced(space, "values", &values, 2)?;
        sort_by_key(space, keys.view_mut(), values.view_mut())?;
        pairs.sort_by_key(|pair| pair.0);
        let got: Vec<_> = keys.to_vec()?.into_iter().zip(values.to_vec()?).collect();
        assert_eq!(got, pairs, "for skew {number}");
    }
    Ok(())
}

fn sorts<E: ExecutionSpace, K: SortKey + Debug>(
    space: &E,
    special: &[K],
    from_bits: fn(u64) -> K,
    order: fn(&K, &K) -> Ordering,
) -> Result<()> {
    // The host shares only a long sort among its threads.
    for len in [0, 9, 5003].into_iter().chain(space.info().is_host().then_some(100_003)) {
        let mut numbers: Vec<_> = noise(len).into_iter().map(from_bits).collect();
        numbers.extend(special.iter().chain(&[K::MAX, K::ZERO, K::MIN, K::ONE, K::MAX, K::MIN]).take(len));
        let mut keys = vector(space, "keys", &numbers)?;
        sort(space, keys.view_mut())?;
        numbers.sort_by(order);
        let got = keys.to_vec()?;
        let wrong = got.iter().zip(&numbers).position(|(got, expected)| order(got, expected).is_ne());
        assert_same(wrong.map(|at| (at, got[at], numbers[at])), None, (std::any::type_name::<K>(), len));
    }
    Ok(())
}

macro_rules! integers {
    ($space:expr, $($integer:ident)*) => {
        $(sorts($space, &[], |bits| (u128::from(bits) * u128::from(!bits)) as $integer, $integer::cmp)?;)*
    };
}

macro_rules! floats {
    ($space:expr, $($float:ident)*) => {$(
        let special = [<$float as Real>::NAN, <$float as Real>::INFINITY, <$float as Num>::ZERO];
        let signed = [special, special.map(|number| -number)].concat();
        sorts($space, &signed, |bits| $float::from_bits(bits as _), $float::total_cmp)?;
    )*};
}

fn numbers_sort_with_their_extremes<E: ExecutionSpace>(space: &E) -> Result<()> {
    integers!(space, i8 i64);
    floats!(space, f32);
    Ok(())
}

fn numbers_of_other_widths_sort<E: ExecutionSpace>(space: &E) -> Result<()> {
    integers!(space, u128);
    floats!(space, f16);
    if space.info().f64 {
        floats!(space, f64);
    }
    Ok(())
}

fn a_comparator_sorts_and_keeps_ties_in_order<E: ExecutionSpace>(space: &E) -> Result<()> {
    let ranks: Vec<_> = noise(256).into_iter().map(|bits| bits as i8).collect();
    let table = vector(space, "ranks", &ranks)?;
    let descending = device_fn!(|a: (u8, u32), b: (u8, u32)| table[a.0] > table[b.0]);
    for (len, stride) in lengths_and_strides().chain([(4097, 1), (3 * 4096, 1)]) {
        let mut pairs: Vec<_> = noise(len).into_iter().map(|bits| bits as u8).zip(0_u32..).collect();
        let mut items = spaced(space, "items", &pairs, stride)?;
        sort_by(space, items.view_mut(), &descending)?;
        pairs.sort_by_key(|pair| std::cmp::Reverse(ranks[usize::from(pair.0)]));
        assert_eq!(items.to_vec()?, pairs, "for {len} items, {stride} apart");
    }
    Ok(())
}

fn a_comparator_that_is_no_order_loses_nothing<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut numbers: Vec<_> = noise(9001)
        .into_iter()
        .map(|bits| if bits % 9 == 0 { f32::NAN } else { (bits >> 40) as f32 })
        .collect();
    let bits = |numbers: &[f32]| numbers.iter().map(|x| x.to_bits()).collect::<Vec<_>>();
    let marked = numbers[9000];
    let mut items = vector(space, "items", &numbers)?;
    let mut sort = |way: u32| -> Result<_> {
        let less = device_fn!(|a: f32, b: f32| match way {
            0 => a < b,
            1 => (a.to_bits() * 7 + b.to_bits() * 13) % 1021 < 500,
            2 => {
                assert!(a != marked && b != marked, "marked");
                precedes(a, b)
            }
            _ => precedes(a, b),
        });
        let outcome = sort_by(space, items.view_mut(), &less).and_then(|()| space.fence());
        Ok((outcome.err().map(|error| error.to_string()), bits(&items.to_vec()?)))
    };
    for (way, cause) in
        [(0, "the comparator is not an order"), (1, "the comparator is not an order"), (2, "marked")]
    {
        let (message, left) = sort(way)?;
        assert!(message.as_ref().is_some_and(|message| message.contains(cause)), "{message:?}");
        assert!(left == bits(&numbers), "after \"{cause}\" the items have changed");
    }
    let got = sort(3)?;
    numbers.sort_by(f32::total_cmp);
    assert_eq!(got, (None, bits(&numbers)));
    Ok(())
}

fn bounds_are_found_in_sorted_numbers<E: ExecutionSpace>(space: &E) -> Result<()> {
    let wanted: Vec<i32> = (-130..130).chain([i32::MIN, i32::MAX]).collect();
    let keys = vector(space, "keys", &wanted)?;
    let mut bounds = View::zeros(space, "bounds", [keys.len()])?;
    for (len, stride) in lengths_and_strides() {
        let mut numbers: Vec<_> = noise(len).into_iter().map(|bits| i32::from(bits as i8 & !1)).collect();
        numbers.sort();
        let x = spaced(space, "x", &numbers, stride)?;
        let find = kernel!(|i| {
            let sorted = x.window(0, x.len());
            bounds[i] = (lower_bound(&sorted, keys[i]), upper_bound(&sorted, keys[i]));
        });
        space.parallel_for("bounds", 0..keys.len(), find)?;
        let serial = |&key| (numbers.partition_point(|&x| x < key), numbers.partition_point(|&x| x <= key));
        assert_eq!(
            bounds.to_vec()?,
            wanted.iter().map(serial).collect::<Vec<_>>(),
            "in {len}, {stride} apart"
        );
    }
    Ok(())
}
