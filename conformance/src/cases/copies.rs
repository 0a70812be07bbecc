//! Copies, fills and mirrors, within a space and between it and the host.

use std::fmt::Debug;

use einkorn::prelude::*;
use einkorn::{Error, Result};

const EXTENTS: [usize; 3] = [3, 4, 5];

/// Left, right, permuted, padded, and without any stride of 1.
const STRIDES: [[usize; 3]; 5] = [[1, 3, 12], [20, 5, 1], [4, 1, 12], [30, 6, 1], [2, 7, 29]];

fn ramp(len: usize) -> Vec<u32> {
    (1..=len as u32).collect()
}

fn copy_between<F: ExecutionSpace, T: ExecutionSpace>(from: &F, to: &T) -> Result<()> {
    for source_strides in STRIDES {
        let source = View::from_slice(from, "source", Shape::strided(EXTENTS, source_strides), &ramp(60))?;
        for target_strides in STRIDES {
            let mut target = View::zeros(to, "target", Shape::strided(EXTENTS, target_strides))?;
            target.copy_from(&source)?;
            assert_eq!(target.to_vec()?, ramp(60), "{source:?} to {target:?}");
            // A single read shares no code with the strided copies, so two faults cannot cancel.
            assert_eq!(target.read([1, 2, 3])?, 34, "{source:?} to {target:?}");
        }
    }
    Ok(())
}

fn layouts_convert_within_a_space<E: ExecutionSpace>(space: &E) -> Result<()> {
    copy_between(space, space)
}

fn layouts_convert_from_the_host<E: ExecutionSpace>(space: &E) -> Result<()> {
    copy_between(&Serial::new(), space)
}

fn layouts_convert_to_the_host<E: ExecutionSpace>(space: &E) -> Result<()> {
    copy_between(space, &Serial::new())
}

fn a_copy_leaves_the_gaps<E: ExecutionSpace>(space: &E) -> Result<()> {
    fn check<M: MemorySpace, N: MemorySpace>(
        mut target: View<u32, 2, M>,
        source: &View<u32, 2, N>,
    ) -> Result<()> {
        target.subview_mut((1..3, 1..3))?.copy_from(&source.subview((..2, 1..))?)?;
        assert_eq!(target.to_vec()?, [77, 77, 77, 77, 77, 2, 3, 77, 77, 5, 6, 77]);
        Ok(())
    }
    let host = Serial::new();
    let here = View::from_slice(space, "source", [3, 3], &ramp(9))?;
    let there = here.to_space(&host)?;
    for shape in [Shape::left([3, 4]), Shape::right([3, 4])] {
        check(View::from_elem(space, "target", shape, 77)?, &here)?;
        check(View::from_elem(space, "target", shape, 77)?, &there)?;
        check(View::from_elem(&host, "target", shape, 77)?, &here)?;
    }
    Ok(())
}

fn elements_of_any_size_are_copied_and_filled<E: ExecutionSpace>(space: &E) -> Result<()> {
    fn check<E: ExecutionSpace, T: Element + PartialEq + Debug>(space: &E, make: fn(u8) -> T) -> Result<()> {
        let mut expected: Vec<T> = (1..=35).map(make).collect();
        let source = View::from_slice(space, "source", Shape::right([5, 7]), &expected)?;
        let mut target = View::from_elem(space, "target", Shape::left([5, 7]), make(200))?;
        assert_eq!(target.to_vec()?, [make(200); 35]);
        target.copy_from(&source)?;
        target.subview_mut((2, 1..6))?.fill(make(100))?;
        expected[15..20].fill(make(100));
        assert_eq!(target.to_vec()?, expected);
        Ok(())
    }
    check(space, |k| k % 3 == 1)?;
    check(space, |k| -i16::from(k))?;
    check(space, |k| [k, !k, k / 2])?;
    check(space, |k| f64::from(k) / 3.0)?;
    check(space, |k| [f32::from(k), 0.5, -f32::from(k)])?;
    check(space, |k| (k, u64::MAX - u64::from(k), i16::from(k)))?;
    check(space, |k| [u64::from(k); 33])
}

fn odd_counts_and_starts_copy_exactly<E: ExecutionSpace>(space: &E) -> Result<()> {
    let bytes: Vec<u8> = (1..=200).collect();
    let source = View::from_slice(space, "source", [200], &bytes)?;
    for (to, from, count) in [(1, 0, 1), (3, 5, 7), (0, 1, 64), (7, 2, 129), (199, 199, 1)] {
        let mut expected = vec![0; 200];
        expected[to..to + count].copy_from_slice(&bytes[from..from + count]);
        let part = source.subview(from..from + count)?;
        let mut within = View::zeros(space, "within", [200])?;
        within.subview_mut(to..to + count)?.copy_from(&part)?;
        assert_eq!(within.to_vec()?, expected);
        let mut uploaded = View::zeros(space, "uploaded", [200])?;
        uploaded.subview_mut(to..to + count)?.copy_from(&ViewRef::new(
            "bytes",
            [count],
            &bytes[from..from + count],
        )?)?;
        assert_eq!(uploaded.to_vec()?, expected);
        let mut downloaded = vec![0; 200];
        ViewMut::new("downloaded", [count], &mut downloaded[to..to + count])?.copy_from(&part)?;
        assert_eq!(downloaded, expected);
    }
    Ok(())
}

fn a_transpose_covers_partial_tiles<E: ExecutionSpace>(space: &E) -> Result<()> {
    let source = View::from_slice(space, "source", [33, 70], &ramp(33 * 70))?;
    let mut target = View::zeros(space, "target", [70, 33])?;
    target.copy_from(&source.transposed())?;
    assert_eq!(target.to_vec()?, (0..33 * 70).map(|k| 1 + k % 33 * 70 + k / 33).collect::<Vec<u32>>());
    Ok(())
}

fn a_stride_of_zero_broadcasts<E: ExecutionSpace>(space: &E) -> Result<()> {
    let rows = ViewRef::new("row", Shape::strided([2, 3], [0, 1]), &[1, 2, 3])?;
    assert_eq!(rows.to_space(space)?.to_vec()?, [1, 2, 3, 1, 2, 3]);
    let mut padded = View::zeros(space, "padded", Shape::strided([3, 2], [1, 5]))?;
    padded.copy_from(&rows.transposed())?;
    assert_eq!(padded.to_vec()?, [1, 1, 2, 2, 3, 3]);
    Ok(())
}

fn different_extents_are_an_error<E: ExecutionSpace>(space: &E) -> Result<()> {
    let source = View::from_elem(space, "source", [3, 2], 1_u8)?;
    let mut target = View::zeros(space, "target", [2, 3])?;
    assert_eq!(
        target.copy_from(&source).expect_err("the extents differ").to_string(),
        "view `target`: it has extents [2, 3], so it cannot take a copy of `source` with extents [3, 2]"
    );
    assert_eq!(target.to_vec()?, [0; 6]);
    Ok(())
}

fn empty_views_copy<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut parent = View::from_elem(space, "parent", [2, 3], 4_u8)?;
    let mut empty = View::from_slice(space, "empty", [0, 3], &[])?;
    parent.subview_mut((2.., ..))?.copy_from(&empty)?;
    empty.copy_from(&parent.subview((1..1, ..))?)?;
    empty.copy_from(&empty.mirror()?)?;
    assert_eq!((parent.to_vec()?, empty.to_vec()?), (vec![4; 6], vec![]));
    Ok(())
}

fn rank_zero_copies_to_and_from_a_scalar<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut scalar = View::from_scalar(space, "scalar", -2.5_f32)?;
    assert_eq!((scalar.len(), scalar.to_scalar()?), (1, -2.5));
    let mut line = View::zeros(space, "line", [3])?;
    line.subview_mut(1)?.copy_from(&scalar)?;
    scalar.fill(4.0)?;
    assert_eq!((line.to_vec()?, scalar.to_scalar()?), (vec![0.0, -2.5, 0.0], 4.0));
    Ok(())
}

fn a_mirror_is_a_copy_with_the_same_layout<E: ExecutionSpace>(space: &E) -> Result<()> {
    for strides in STRIDES {
        let mut view = View::from_slice(space, "v", Shape::strided(EXTENTS, strides), &ramp(60))?;
        let mut mirror = view.mirror()?;
        assert_eq!((mirror.extents(), mirror.strides(), mirror.layout()), (EXTENTS, strides, view.layout()));
        assert!(mirror.iter().eq(&ramp(60)));
        mirror[[1, 2, 3]] = 0;
        assert_eq!(view.read([1, 2, 3])?, 34);
        view.copy_from(&mirror)?;
        assert_eq!(view.read([1, 2, 3])?, 0);
    }
    Ok(())
}

fn a_mirror_view_aliases_host_memory<E: ExecutionSpace>(space: &E) -> Result<()> {
    let view = View::from_slice(space, "v", [4], &ramp(4))?;
    let (first, second) = (view.mirror_view()?, view.mirror_view()?);
    assert_eq!(first.as_slice()?, ramp(4));
    assert_eq!(std::ptr::eq(&first[0], &second[0]), space.info().is_host());
    Ok(())
}

fn another_space_gets_its_own_layout<E: ExecutionSpace>(space: &E) -> Result<()> {
    let data = ramp(6);
    let moved = ViewRef::new("v", Shape::left([2, 3]), &data)?.to_space(space)?;
    assert_eq!((moved.label(), moved.layout()), ("v", space.info().default_layout));
    assert_eq!(moved.to_vec()?, [1, 3, 5, 2, 4, 6]);
    Ok(())
}

fn a_copy_can_convert_its_elements<E: ExecutionSpace>(space: &E) -> Result<()> {
    let values = [-1.5, 2.9, 1e9, f32::NAN, f32::NEG_INFINITY, 300.0];
    let source = ViewRef::new("source", [2, 3], &values)?;
    for shape in [Shape::left([2, 4]), Shape::right([2, 4])] {
        let mut target = View::from_elem(space, "target", shape, 7_i16)?;
        target.subview_mut((.., 1..))?.cast_from(space, &source)?;
        assert_eq!(target.to_vec()?, [7, -1, 2, i16::MAX, 7, 0, i16::MIN, 300]);
        assert!(matches!(target.cast_from(space, &source), Err(Error::Shape { .. })));
        target.subview_mut((..0, 1..))?.cast_from(space, &source.subview((2.., ..))?)?;

        let mut byte = View::<u8, 0, _>::zeros(space, "byte", [])?;
        byte.cast_from(space, &target.subview((1, 3))?)?;
        assert_eq!(byte.to_scalar()?, 44);
    }
    Ok(())
}

fn kernels_see_subviews_and_transposes<E: ExecutionSpace>(space: &E) -> Result<()> {
    for shape in [Shape::left([3, 4]), Shape::right([3, 4]), Shape::strided([3, 4], [2, 7])] {
        let mut view = View::from_slice(space, "v", shape, &ramp(12))?;
        let (from, mut to) = view.split_at_mut(1, 2)?;
        let (from, mut to) = (from.subview((1.., ..))?.transposed(), to.subview_mut((..2, ..))?);
        space.parallel_for("transpose", [0..2, 0..2], kernel!(|[i, j]| to[[i, j]] = 10 * from[[i, j]]))?;
        assert_eq!(view.to_vec()?, [1, 2, 50, 90, 5, 6, 60, 100, 9, 10, 11, 12]);
    }
    Ok(())
}

crate::cases![
    layouts_convert_within_a_space,
    layouts_convert_from_the_host,
    layouts_convert_to_the_host,
    a_copy_leaves_the_gaps,
    elements_of_any_size_are_copied_and_filled,
    odd_counts_and_starts_copy_exactly,
    a_transpose_covers_partial_tiles,
    a_stride_of_zero_broadcasts,
    different_extents_are_an_error,
    empty_views_copy,
    rank_zero_copies_to_and_from_a_scalar,
    a_mirror_is_a_copy_with_the_same_layout,
    a_mirror_view_aliases_host_memory,
    another_space_gets_its_own_layout,
    a_copy_can_convert_its_elements,
    kernels_see_subviews_and_transposes,
];
