//! The first evaluations, before there is anything to model.

use einkorn::random::Philox;

use crate::model::squared_distance;

/// The pairs of points that may be compared in looking for an even design.
const EFFORT: usize = 100_000;

/// Places of which one is in each slice of each axis. Of several such designs, the one whose nearest two are furthest.
pub(crate) fn latin_hypercube(count: usize, axes: usize, random: &mut Philox) -> Vec<Vec<f64>> {
    let mut design = || {
        let mut places = vec![Vec::with_capacity(axes); count];
        for _ in 0..axes {
            let mut slices: Vec<_> = (0..count).collect();
            for (k, place) in places.iter_mut().enumerate() {
                slices.swap(k, k + random.below((count - k) as u64) as usize);
                place.push((slices[k] as f64 + random.uniform::<f64>()) / count as f64);
            }
        }
        places
    };
    let gap = |places: &Vec<Vec<f64>>| {
        let pairs = places
            .iter()
            .enumerate()
            .flat_map(|(k, a)| places[..k].iter().map(move |b| squared_distance(a, b)));
        pairs.fold(f64::INFINITY, f64::min)
    };
    let first = design();
    let others = (0..(EFFORT / count.max(1).pow(2)).min(30)).map(|_| design());
    others.fold(first, |best, other| if gap(&other) > gap(&best) { other } else { best })
}
