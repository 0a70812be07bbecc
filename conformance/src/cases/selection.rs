//! Selecting, searching and counting, against their serial counterparts.

use einkorn::algorithms::{find, histogram, max_element, min_element, min_max_element, partition};
use einkorn::algorithms::{reduce_segments, retain, search, select, unique};
use einkorn::prelude::*;
use einkorn::{Result, Segments};

use crate::support::{fault, lengths_and_strides, misfit, noise, refusal, spaced, vector};

crate::cases![
    compaction_keeps_the_order,
    a_short_output_and_a_changing_predicate_are_refused,
    searches_give_the_first_match,
    extremes_settle_their_ties,
    segments_are_reduced,
    a_histogram_counts_each_bin,
];

/// Numbers from -4 to 3, with many ties and runs.
pub(super) fn digits(len: usize) -> Vec<i32> {
    noise(len).into_iter().map(|bits| bits as i32 >> 29).collect()
}

/// The least's first index, and the greatest's first and last.
pub(super) fn extremes(numbers: &[i32]) -> Option<[(i32, usize); 3]> {
    let least = *numbers.iter().min()?;
    let greatest = *numbers.iter().max()?;
    let first = |wanted| numbers.iter().position(|&x| x == wanted);
    let last = numbers.iter().rposition(|&x| x == greatest)?;
    Some([(least, first(least)?), (greatest, first(greatest)?), (greatest, last)])
}

pub(super) fn first_run(numbers: &[i32], run: &[i32]) -> Option<usize> {
    (0..=numbers.len()).find(|&start| numbers[start..].starts_with(run))
}

fn below<E: ExecutionSpace>(limit: i32) -> impl DeviceFn<(i32,), Output = bool> + Capture<E::Memory> {
    device_fn!(|x: i32| x < limit)
}

fn compaction_keeps_the_order<E: ExecutionSpace>(space: &E) -> Result<()> {
    const STALE: i32 = 99;
    for (len, stride) in lengths_and_strides() {
        let numbers = digits(len);
        let padded = |front: &[i32]| [front, &vec![STALE; len - front.len()]].concat();
        let output = |label| spaced(space, label, &padded(&[]), stride);
        let x = spaced(space, "x", &numbers, stride)?;
        for limit in [-4, 1, 4] {
            let (small, large): (Vec<_>, Vec<_>) = numbers.iter().partition(|&&x| x < limit);
            let about = format!("for {len} numbers below {limit}, {stride} apart");
            let mut chosen = output("chosen")?;
            let mut rest = output("rest")?;
            let counts = partition(space, &x, &below::<E>(limit), chosen.view_mut(), rest.view_mut())?;
            assert_eq!(counts, (small.len(), large.len()), "{about}");
            assert_eq!((chosen.to_vec()?, rest.to_vec()?), (padded(&small), padded(&large)), "{about}");

            let mut out = output("out")?;
            let count = select(space, &x, &below::<E>(limit), out.view_mut())?;
            assert_eq!((count, out.to_vec()?), (small.len(), padded(&small)), "{about}");
            out.copy_from(&x)?;
            let count = retain(space, out.view_mut(), &below::<E>(limit))?;
            assert_eq!(
                (count, out.to_vec()?),
                (small.len(), [&small, &numbers[small.len()..]].concat()),
                "{about}"
            );
        }
        let mut out = output("out")?;
        let mut firsts = numbers;
        firsts.dedup();
        let count = unique(space, &x, out.view_mut())?;
        assert_eq!(
            (count, out.to_vec()?),
            (firsts.len(), padded(&firsts)),
            "for {len} numbers, {stride} apart"
        );
    }
    Ok(())
}

#[derive(Capture)]
struct Fickle<'a, M: MemorySpace>(Atomic<'a, i32, 1, M>);

#[device]
impl<M: MemorySpace> DeviceFn<(i32,)> for Fickle<'_, M> {
    type Output = bool;

    fn call(&self, (x,): (i32,)) -> bool {
        x < self.0.load(0)
    }
}

fn a_short_output_and_a_changing_predicate_are_refused<E: ExecutionSpace>(space: &E) -> Result<()> {
    let x = vector(space, "x", &[1, 7, 2, 3, 8])?;
    let mut two = View::zeros(space, "two", [2])?;
    let mut five = View::zeros(space, "five", [5])?;
    let short = misfit(select(space, &x, &below::<E>(5), two.view_mut()));
    assert_eq!(short, "view `two`: `select` has 3 elements for it, but its length is 2");
    assert_eq!(two.to_vec()?, [1, 2]);
    let short = misfit(partition(space, &x, &below::<E>(2), five.view_mut(), two.view_mut()));
    assert_eq!(short, "view `two`: `partition` has 4 elements for it, but its length is 2");
    let changing = refusal(select(space, &x, &Fickle(two.atomic()), five.view_mut()));
    assert!(changing.contains("holds an atomic handle"), "{changing}");
    Ok(())
}

fn searches_give_the_first_match<E: ExecutionSpace>(space: &E) -> Result<()> {
    for (len, stride) in lengths_and_strides() {
        let mut numbers = digits(len);
        // Two matches, and both late.
        numbers.iter_mut().rev().step_by(len / 5 + 1).take(2).for_each(|x| *x = -9);
        let x = spaced(space, "x", &numbers, stride)?;
        for limit in [-9, -8, 0] {
            let first = numbers.iter().position(|&x| x < limit);
            assert_eq!(find(space, &x, &below::<E>(limit))?, first, "below {limit} in {len}, {stride} apart");
        }
        for run in [&[][..], &[0, 1], &[5], &numbers[len - len.min(12)..], &[&numbers[..], &[0]].concat()] {
            let found = search(space, &x, &vector(space, "run", run)?)?;
            assert_eq!(
                found,
                first_run(&numbers, run),
                "for a run of {} in {len}, {stride} apart",
                run.len()
            );
        }
    }
    Ok(())
}

fn extremes_settle_their_ties<E: ExecutionSpace>(space: &E) -> Result<()> {
    let inputs = lengths_and_strides().map(|(len, stride)| (digits(len), stride));
    for (numbers, stride) in inputs.chain([(vec![i32::MAX; 3], 1), (vec![i32::MIN; 3], 1)]) {
        let x = spaced(space, "x", &numbers, stride)?;
        let expected = extremes(&numbers);
        let about = format!("for {} numbers, {stride} apart", numbers.len());
        assert_eq!(min_element(space, &x)?, expected.map(|found| found[0]), "{about}");
        assert_eq!(max_element(space, &x)?, expected.map(|found| found[1]), "{about}");
        assert_eq!(min_max_element(space, &x)?, expected.map(|found| (found[0], found[2])), "{about}");
    }
    let x = vector(space, "x", &[f32::NAN, f32::NAN, f32::INFINITY, f32::NAN])?;
    assert_eq!(min_max_element(space, &x)?, Some(((f32::INFINITY, 2), (f32::INFINITY, 2))));
    assert_eq!(min_max_element(space, &*x.subview(..2)?)?, None);
    Ok(())
}

/// Sorted cuts through `len` elements, some of which fall together.
pub(super) fn cuts(len: usize, segments: usize) -> Vec<u32> {
    let mut offsets: Vec<_> =
        noise(segments + 1).into_iter().map(|bits| (bits % (len as u64 + 1)) as u32).collect();
    offsets.sort();
    offsets
}

pub(super) fn sums_and_greatest(numbers: &[i32], offsets: &[u32]) -> Vec<(i32, i32)> {
    let runs = offsets.windows(2).map(|ends| &numbers[ends[0] as usize..ends[1] as usize]);
    runs.map(|run| (run.iter().sum(), run.iter().copied().max().unwrap_or(i32::MIN))).collect()
}

fn segments_are_reduced<E: ExecutionSpace>(space: &E) -> Result<()> {
    let reduce = |numbers: &[i32], stride, offsets: &[u32], count| {
        let doubled: Vec<_> = numbers.iter().map(|&x| (x, x)).collect();
        let segments = Segments::new(space, vector(space, "offsets", offsets)?)?;
        let mut out = View::from_elem(space, "out", [count], (9, 9))?;
        reduce_segments(
            space,
            &spaced(space, "x", &doubled, stride)?,
            &segments,
            (Sum, Max),
            out.view_mut(),
        )?;
        out.to_vec()
    };
    for (len, stride) in lengths_and_strides() {
        for count in [0, 7, len / 40, len.min(3000)] {
            let numbers = digits(len);
            let offsets = cuts(len, count);
            let got = reduce(&numbers, stride, &offsets, count)?;
            assert_eq!(
                got,
                sums_and_greatest(&numbers, &offsets),
                "for {count} segments of {len}, {stride} apart"
            );
        }
    }
    assert!(misfit(reduce(&[1, 2], 1, &[0, 2], 2)).contains("needs its extents to be [1]"));
    assert!(fault(space, reduce(&[1, 2], 1, &[0, 3], 1)).to_string().contains("out of bounds for `x`"));
    Ok(())
}

fn a_histogram_counts_each_bin<E: ExecutionSpace>(space: &E) -> Result<()> {
    for (len, stride) in lengths_and_strides() {
        let numbers: Vec<_> = noise(len).into_iter().map(|bits| bits as u16).collect();
        let x = spaced(space, "x", &numbers, stride)?;
        // Too many bins for a team's scratch come last.
        for (bins, width) in [(0, 1), (1, 40_000), (300, 200), (6000, 10)] {
            let mut counts = View::from_elem(space, "counts", [bins], 7_u32)?;
            histogram(space, &x, &device_fn!(|x: u16| usize::from(x / width)), counts.view_mut())?;
            let mut expected = vec![0; 1 << 16];
            numbers.iter().for_each(|x| expected[usize::from(x / width)] += 1);
            assert_eq!(counts.to_vec()?, expected[..bins], "for {bins} bins of {len}, {stride} apart");
        }
    }
    Ok(())
}
