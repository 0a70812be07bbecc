//! The parts of a partition are disjoint, cover their view, and hold the elements that they should.

use einkorn::Segments;
use einkorn::prelude::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// A split before an index, or an interleaving.
#[derive(Clone, Copy, Debug)]
struct Cut {
    axis: usize,
    at: Option<usize>,
}

/// Makes each cut in both parts of the last. `indices` lists, for each axis, the whole view's indices
/// that the part should have. Each element gets its own index there, and a count of its visits.
fn visit(mut part: ViewMut<'_, ([usize; 3], u32), 3, HostMemory>, indices: [Vec<usize>; 3], cuts: &[Cut]) {
    assert_eq!(part.extents(), indices.each_ref().map(Vec::len));
    let Some((&Cut { axis, at }, rest)) = cuts.split_first() else {
        for at in every_index(part.extents()) {
            part[at] = ([0, 1, 2].map(|axis| indices[axis][at[axis]]), part[at].1 + 1);
        }
        return;
    };
    let at = at.map(|at| at % (indices[axis].len() + 1));
    let (first, second) = match at {
        Some(at) => part.split_at_mut(axis, at).unwrap(),
        None => part.interleave_mut(axis).unwrap(),
    };
    for (side, part) in [first, second].into_iter().enumerate() {
        let mut indices = indices.clone();
        let kept = indices[axis]
            .iter()
            .enumerate()
            .filter(|&(k, _)| side == at.map_or(k % 2, |at| usize::from(k >= at)));
        indices[axis] = kept.map(|(_, &index)| index).collect();
        visit(part, indices, rest);
    }
}

fn every_index([l, m, n]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..l * m * n).map(move |k| [k / n / m, k / n % m, k % n])
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn splits_and_interleavings_visit_each_element_once(
        extents in [0..6_usize, 0..6, 0..6],
        order in Just([0, 1, 2]).prop_shuffle(),
        gaps in [0..3_usize, 0..3, 0..3],
        cuts in prop::collection::vec((0..3_usize, any::<Option<usize>>()), 0..5),
    ) {
        let mut strides = [0; 3];
        let mut span = 1;
        for axis in order {
            strides[axis] = span + gaps[axis];
            span = strides[axis] * extents[axis].max(1);
        }
        let mut data = vec![([0; 3], 0); span];
        let mut view = ViewMut::new("v", Shape::strided(extents, strides), &mut data).unwrap();
        let cuts: Vec<_> = cuts.into_iter().map(|(axis, at)| Cut { axis, at }).collect();
        visit(view.view_mut(), extents.map(|extent| (0..extent).collect()), &cuts);
        for at in every_index(extents) {
            prop_assert_eq!(view[at], (at, 1));
        }
        prop_assert_eq!(data.iter().map(|element| element.1 as usize).sum::<usize>(), extents.iter().product());
    }

    #[test]
    fn offsets_are_accepted_only_if_their_segments_are_disjoint(
        start in prop_oneof![4 => 0..3_i128, 1 => Just(-1), 1 => Just((1 << 64) - 2)],
        steps in prop::collection::vec(prop_oneof![9 => 0..4_i128, 1 => Just(-1)], 0..9),
    ) {
        let offsets: Vec<_> = (0..=steps.len()).map(|k| start + steps[..k].iter().sum::<i128>()).collect();
        let valid = offsets.is_sorted() && offsets.iter().all(|&offset| usize::try_from(offset).is_ok());
        let space = Rayon::new();
        let segments = Segments::new(&space, View::from_slice(&space, "offsets", [offsets.len()], &offsets)?);
        prop_assert_eq!(segments.is_ok(), valid);
        let Ok(segments) = segments else { return Ok(()) };

        let mut owners = View::<(usize, u32), 1, _>::zeros(&space, "owners", [30])?;
        let launched = space.parallel_for("claim", 0..segments.count(), kernel!(|i| {
            let mut own = owners.segment_mut(i, &segments);
            for k in 0..own.len() {
                own[k] = (i, own[k].1 + 1);
            }
        }));
        prop_assert_eq!(launched.is_ok(), start < 30 || steps.is_empty());
        for (index, &got) in owners.iter().enumerate() {
            let owner = offsets.windows(2).position(|bounds| (bounds[0]..bounds[1]).contains(&(index as i128)));
            prop_assert_eq!(got, owner.map_or((0, 0), |i| (i, 1)));
            prop_assert_eq!(segments.containing(index), owner);
        }
    }
}

#[test]
fn interleaving_needs_an_axis_and_takes_any_stride() {
    let mut data = [7];
    let mut lone = ViewMut::new("lone", Shape::strided([1], [usize::MAX]), &mut data).unwrap();
    assert_eq!(
        lone.interleave_mut(1).unwrap_err().to_string(),
        "view `lone`: it has rank 1, so no axis 1 to interleave"
    );
    let (even, odd) = lone.interleave_mut(0).unwrap();
    assert_eq!((even.to_vec().unwrap(), odd.len()), (vec![7], 0));
}
