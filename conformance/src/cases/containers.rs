//! Dual views, bitsets, hash maps and sparse matrices.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use einkorn::containers::{Bitset, DualView, HashMap};
use einkorn::linalg::{Csr, spmv};
use einkorn::observe::{self, Activity, Kind, Observer};
use einkorn::prelude::*;
use einkorn::{Result, Segments};

use crate::support::{fault, misfit, noise, spaced, vector};

crate::cases![
    a_dual_view_copies_only_what_is_stale,
    a_bitset_counts_at_every_size,
    one_of_racing_setters_succeeds,
    racing_inserts_make_one_entry[Atomics64],
    a_full_map_says_so_and_a_rehash_keeps_its_entries[Atomics64],
    a_sparse_matrix_multiplies_a_vector,
    a_malformed_sparse_matrix_is_refused,
];

/// Counts the copies that one thread makes.
struct Copies(std::thread::ThreadId, Mutex<usize>);

impl Observer for Copies {
    fn begin(&self, activity: &Activity) {
        let own = activity.kind == Kind::Copy && std::thread::current().id() == self.0;
        *self.1.lock().unwrap() += usize::from(own);
    }
}

fn a_dual_view_copies_only_what_is_stale<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut x = DualView::new(View::from_slice(space, "x", [2, 2], &[1, 2, 3, 4])?);
    let copies = Arc::new(Copies(std::thread::current().id(), Mutex::new(0)));
    let _subscription = observe::subscribe(copies.clone());
    let copied = || std::mem::take(&mut *copies.1.lock().unwrap());
    let one = usize::from(!space.info().is_host());

    assert_eq!((x.host()?[[1, 0]], copied()), (3, one));
    x.host_mut()?[[0, 1]] = 20;
    assert_eq!((x.host()?[[0, 1]], copied()), (20, 0));
    x.device()?;
    assert_eq!((x.host()?[[0, 1]], copied()), (20, one));
    let mut there = x.device_mut()?;
    space.parallel_for("add", [0..2, 0..2], kernel!(|[i, j]| there[[i, j]] += 1))?;
    x.device()?;
    assert_eq!(copied(), 0);
    x.host_mut()?[[1, 1]] *= 10;
    assert_eq!(copied(), one);

    x.resize([3, 2])?;
    assert_eq!((x.extents(), x.host()?.to_vec()?), ([3, 2], vec![2, 21, 4, 50, 0, 0]));
    x.device_mut()?.write([0, 0], 7)?;
    x.resize([1, 2])?;
    x.host_mut()?[[0, 1]] += 1;
    assert_eq!(x.into_device()?.to_vec()?, [7, 22]);
    Ok(())
}

fn a_bitset_counts_at_every_size<E: ExecutionSpace>(space: &E) -> Result<()> {
    for len in [0, 10, 1 << 16, 10_000_001] {
        let mut bits = Bitset::new(space, "bits", len)?;
        assert_eq!((bits.len(), bits.count(space)?), (len, 0));
        bits.set_all()?;
        assert_eq!(bits.count(space)?, len);
        bits.reset_all()?;
        assert_eq!(bits.count(space)?, 0, "of {len}");
    }
    Ok(())
}

fn one_of_racing_setters_succeeds<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut bits = Bitset::new(space, "bits", 1003)?;
    let change = |bits: &mut Bitset<E::Memory>, step: usize, on: bool| {
        let shared = bits.atomic();
        let change = kernel!(|i| {
            let bit = i % 335 * step;
            let changed = if on { shared.set(bit) } else { shared.reset(bit) };
            assert!(shared.test(bit) == on);
            u32::from(changed)
        });
        space.parallel_reduce("change", 0..20_000, Sum, change)
    };
    assert_eq!(change(&mut bits, 3, true)?, 335);
    assert_eq!(change(&mut bits, 2, false)?, 112);
    let wrong = kernel!(|i| u32::from(bits.test(i) != (i % 3 == 0 && (i % 2 == 1 || i > 668))));
    assert_eq!(space.parallel_reduce("test", 0..1003, Sum, wrong)?, 0);
    let near = bits.to_space(&Serial::new())?;
    assert_eq!([3, 6, 1002].map(|bit| near.test(bit)), [true, false, true]);
    let mut short = Bitset::new(space, "short", 1002)?;
    let past = fault(space, change(&mut short, 3, true));
    assert!(past.to_string().contains("past the end of its bitset") && past.file == file!(), "{past}");
    Ok(())
}

fn racing_inserts_make_one_entry<E: ExecutionSpace>(space: &E) -> Result<()> {
    // Keys share their first words, and have those that a map might keep for itself.
    let words = [0, 1, u64::MAX, 1 << 32, u64::from(u32::MAX)];
    let keys: Vec<_> =
        noise(30_000).into_iter().map(|bits| (words[bits as usize % 5], (bits >> 40) as i8)).collect();
    let mut expected = BTreeMap::new();
    keys.iter().for_each(|&key| *expected.entry(key).or_insert(0) += 1);
    let x = vector(space, "keys", &keys)?;

    let mut tally = HashMap::<_, u32, _>::new(space, "tally", expected.len())?;
    let sums = tally.accumulator();
    let add = kernel!(|i| usize::from(sums.add(x[i], 1).is_new()));
    assert_eq!(space.parallel_reduce("tally", 0..x.len(), Sum, add)?, expected.len());
    assert_eq!(BTreeMap::from_iter(tally.to_vec()?), expected);
    assert_eq!((tally.count(space)?, tally.overflowed()?), (expected.len(), false));

    let look_up = kernel!(|i| {
        assert!(tally.get((x[i].0 ^ 2, x[i].1)).is_none());
        tally.get(x[i]).unwrap()
    });
    let squares = expected.values().map(|count| count * count).sum();
    assert_eq!(space.parallel_reduce("look up", 0..x.len(), Sum, look_up)?, squares);

    // An insert gives the slot that a look-up does, by which the values can be changed.
    let mut slots = View::zeros(space, "slots", [x.len()])?;
    let inserter = tally.inserter();
    space.parallel_for(
        "slots",
        0..x.len(),
        kernel!(|i| slots[i] = inserter.insert(x[i], 0).slot().unwrap()),
    )?;
    tally.values_mut().write(slots.read(0)?, 0)?;
    let near = tally.to_space(&Serial::new())?;
    assert_eq!(slots.to_vec()?, keys.iter().map(|&key| near.slot(key).unwrap()).collect::<Vec<_>>());
    assert_eq!((near.get(keys[0]), near.get(keys[1])), (Some(0), Some(expected[&keys[1]])));
    Ok(())
}

fn a_full_map_says_so_and_a_rehash_keeps_its_entries<E: ExecutionSpace>(space: &E) -> Result<()> {
    let insert = |map: &mut HashMap<u32, (u32, u8), E::Memory>, keys: usize, round: u8| {
        let inserter = map.inserter();
        let insert = kernel!(|i| {
            let key = (i % keys) as u32;
            let outcome = inserter.insert(key, (3 * key, round));
            (usize::from(outcome.is_new()), usize::from(outcome.slot().is_none()))
        });
        space.parallel_reduce("insert", 0..4 * keys, (Sum, Sum), insert)
    };
    for capacity in [0, 100] {
        let mut map = HashMap::new(space, "map", capacity)?;
        let (new, full) = insert(&mut map, 1000, 1)?;
        assert!(new >= capacity && new <= map.slots() && map.overflowed()?, "{new} of {capacity}");
        assert_eq!((map.count(space)?, full), (new, 4 * (1000 - new)));

        let early = BTreeMap::from_iter(map.to_vec()?);
        map.rehash(space, 1000)?;
        assert_eq!((BTreeMap::from_iter(map.to_vec()?), map.overflowed()?), (early.clone(), false));
        assert_eq!(insert(&mut map, 1000, 2)?, (1000 - new, 0));
        map.retain(space, &device_fn!(|key: u32, _value: (u32, u8)| key % 4 > 0))?;
        map.rehash(space, 0)?;
        let entry = |key| (key, (3 * key, if early.contains_key(&key) { 1 } else { 2 }));
        let expected: BTreeMap<_, _> = (0..1000).filter(|key| key % 4 > 0).map(entry).collect();
        assert_eq!(BTreeMap::from_iter(map.to_vec()?), expected);

        map.clear()?;
        assert_eq!((map.count(space)?, insert(&mut map, 5, 3)?), (0, (5, 0)));
    }
    Ok(())
}

fn a_sparse_matrix_multiplies_a_vector<E: ExecutionSpace>(space: &E) -> Result<()> {
    // Small integers, so that every order of summing is exact.
    for (rows, columns, entries) in [(0, 3, 0), (3, 0, 0), (1003, 13, 700), (300, 500, 2000), (9, 4000, 5000)]
    {
        let place = |bits: u64| {
            (bits as usize % rows, (bits >> 20) as usize % columns, f32::from(bits.to_be() as i8))
        };
        let triplets: Vec<_> = noise(entries).into_iter().map(place).collect();
        let a: Csr<f32, _> = Csr::from_triplets(space, "a", [rows, columns], triplets.iter().copied())?;
        let numbers: Vec<_> = (0..columns).map(|k| (k % 7) as f32).collect();
        let mut product = vec![0.0; rows];
        triplets.iter().for_each(|&(row, column, value)| product[row] += value * numbers[column]);
        let scaled = |factor: f32| product.iter().map(|y| factor * y).collect::<Vec<_>>();

        let mut x = spaced(space, "x", &numbers, 1 + rows % 2)?;
        let mut y = View::from_elem(space, "y", [rows], f32::NAN)?;
        spmv(space, 2.0, &a, &x, 0.0, y.view_mut())?;
        assert_eq!(y.to_vec()?, scaled(2.0), "for {rows} by {columns}");
        spmv(space, 1.0, &a, &x, -2.0, y.view_mut())?;
        x.fill(f32::NAN)?;
        spmv(space, 0.0, &a, &x, 2.0, y.view_mut())?;
        assert_eq!(y.to_vec()?, scaled(-6.0), "for {rows} by {columns}");
        assert!(misfit(spmv(space, 1.0, &a, &y, 0.0, x.view_mut())).contains("`spmv` needs"));
    }
    Ok(())
}

fn a_malformed_sparse_matrix_is_refused<E: ExecutionSpace>(space: &E) -> Result<()> {
    let new = |offsets: &[i8], columns: &[i8], values: usize| {
        let rows = Segments::new(space, vector(space, "offsets", offsets)?)?;
        Csr::new(
            space,
            3,
            rows,
            vector(space, "columns", columns)?,
            View::<f32, 1, _>::zeros(space, "values", [values])?,
        )
    };
    assert_eq!(new(&[0, 0, 2], &[2, 0], 2)?.extents(), [2, 3]);
    let from_triplets =
        |row, column| Csr::<f32, _, i8>::from_triplets(space, "a", [2, 200], [(row, column, 1.0)]);
    for (refused, reason) in [
        (new(&[0, 2], &[0, 3], 2), "view `columns`: entry 1 is in column 3, but the matrix has 3"),
        (new(&[0, 2], &[-1, 0], 2), "entry 0 is in column -1"),
        (new(&[1, 2], &[0, 1], 2), "not from 1 to 2"),
        (new(&[0, 3], &[0, 1], 2), "not from 0 to 3"),
        (new(&[0, 2], &[0, 1], 3), "view `values`"),
        (from_triplets(2, 0), "the entry at [2, 0] is outside the extents [2, 200]"),
        (from_triplets(0, 128), "its indices reach 128, which `i8` cannot hold"),
    ] {
        let message = misfit(refused);
        assert!(message.contains(reason), "{message}");
    }
    Ok(())
}
