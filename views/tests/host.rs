//! What only views in host memory can do.

use einkorn::{Error, HostMemory, Result, Serial, Shape, View, ViewMut, ViewRef};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[test]
fn a_borrowed_view_is_the_slice_itself() -> Result<()> {
    let mut data = [1, 2, 3, 4, 5, 6];
    let shared = ViewRef::new("a", [2, 3], &data)?;
    assert!(std::ptr::eq(shared.as_slice()?, data.as_slice()));
    assert_eq!((shared[[1, 0]], shared.get([1, 2]), shared.get([2, 0])), (4, Some(&6), None));

    let mut columns = ViewMut::new("a", Shape::left([2, 3]), &mut data)?;
    columns[[1, 0]] = 20;
    *columns.get_mut([0, 2]).unwrap() = 50;
    assert_eq!(columns.get_mut([0, 3]), None);
    assert!(columns.iter().eq(&[1, 3, 50, 20, 4, 6]));
    assert!(columns.as_mut_slice().is_err());
    columns.transposed_mut().as_mut_slice()?[5] = 60;
    assert_eq!(data, [1, 20, 3, 4, 50, 60]);
    Ok(())
}

#[test]
fn a_borrowed_view_must_fit_its_slice() {
    let mut data = [0_u32; 6];
    let message = |shape: Shape<2>| ViewRef::new("a", shape, &data).unwrap_err().to_string();
    assert_eq!(message([2, 2].into()), "view `a`: extents [2, 2] need 4 elements, but the slice has 6");
    assert_eq!(
        message(Shape::strided([2, 3], [4, 1])),
        "view `a`: extents [2, 3] with strides [4, 1] span 7 elements, but the slice has 6"
    );
    assert!(message(Shape::strided([2, 2], [usize::MAX, 1])).contains("2^63"));
    assert!(message(Shape::strided([1 << 32, 1 << 32], [0, 0])).contains("2^63"));

    let repeated = Shape::strided([2, 3], [0, 1]);
    assert_eq!(ViewRef::new("a", repeated, &data).unwrap().mirror().unwrap().span(), 6);
    assert!(matches!(ViewMut::new("a", repeated, &mut data), Err(Error::Shape { .. })));
}

#[test]
fn a_vector_too_large_is_an_error() -> Result<()> {
    let repeated = ViewRef::new("repeated", Shape::strided([1 << 62], [0]), &[1_u64])?;
    assert!(matches!(repeated.to_vec(), Err(Error::Allocation { .. })));
    assert!(matches!(repeated.mirror(), Err(Error::Allocation { .. })));
    Ok(())
}

#[test]
#[should_panic(expected = "index [1, 3] is out of bounds for `a` with extents [2, 3]")]
fn a_bad_index_panics_with_label_and_extents() {
    let _ = ViewRef::new("a", [2, 3], &[0; 6]).unwrap()[[1, 3]];
}

#[test]
fn plain_data_has_bytes() -> Result<()> {
    let mut view = View::from_slice(&Serial::new(), "v", [2], &[0x0102_u16, 0x0304])?;
    assert_eq!(view.as_bytes()?, [2, 1, 4, 3]);
    view.as_bytes_mut()?[3] = 0xff;
    assert_eq!(view[1], 0xff04);
    Ok(())
}

#[test]
fn allocations_are_aligned_to_a_cache_line() -> Result<()> {
    for len in [0, 1, 63, 1000, 1 << 16] {
        let view = View::<u8, 1, _>::zeros(&Serial::new(), "", [len])?;
        assert_eq!(view.as_slice()?.as_ptr().addr() % 64, 0);
    }
    Ok(())
}

#[test]
fn equal_extents_keep_the_allocation() -> Result<()> {
    let mut view = View::from_elem(&Serial::new(), "v", [5], 3)?;
    let address = view.as_slice()?.as_ptr();
    view.resize([5])?;
    assert_eq!((view.as_slice()?.as_ptr(), view[4]), (address, 3));
    view.realloc([5])?;
    assert_eq!((view.as_slice()?.as_ptr(), view[4]), (address, 0));
    Ok(())
}

/// The view spans 8 GiB, of which only the pages that are touched exist.
#[test]
fn offsets_past_32_bits_are_right() -> Result<()> {
    let mut view = View::<u16, 8, _>::zeros(&Serial::new(), "vast", [16; 8])?;
    view[[15; 8]] = 1;
    view.subview_mut((8, 0, 0, 0, 0, 0, 0, ..))?.fill(2)?;
    let all = view.as_slice()?;
    assert_eq!((all.len(), all[(1 << 32) - 1], all[1 << 31], all[0]), (1 << 32, 1, 2, 0));
    drop(view);

    let mut view =
        View::<u8, 2, _>::zeros(&Serial::new(), "vast", Shape::strided([2, 3], [(1 << 32) + 1, 1]))?;
    view.copy_from(&ViewRef::new("ramp", [2, 3], &[1, 2, 3, 4, 5, 6])?)?;
    assert_eq!((view.span(), view.to_vec()?), ((1 << 32) + 4, vec![1, 2, 3, 4, 5, 6]));
    Ok(())
}

/// Each part's gaps are the other's elements, so even reading a gap would be a race.
#[test]
fn interleaved_parts_can_be_written_from_two_threads() -> Result<()> {
    let mut view = View::<u8, 2, _>::zeros(&Serial::new(), "v", [3, 2])?;
    let (left, right) = view.split_at_mut(1, 1)?;
    std::thread::scope(|scope| {
        for (mut part, value) in [(left, 1), (right, 2)] {
            scope.spawn(move || {
                part.fill(value).unwrap();
                let copy = part.mirror().unwrap();
                part.copy_from(&copy).unwrap();
            });
        }
    });
    assert_eq!(view.as_slice()?, [1, 2, 1, 2, 1, 2]);
    Ok(())
}

#[test]
fn borrows_are_covariant_and_can_be_returned() -> Result<()> {
    fn row<'short, 'long: 'short>(
        a: ViewMut<'long, u8, 2, HostMemory>,
    ) -> Result<ViewMut<'short, u8, 1, HostMemory>> {
        a.into_subview((1, ..))
    }
    let mut data = [0; 4];
    row(ViewMut::new("a", [2, 2], &mut data)?)?.fill(7)?;
    assert_eq!(data, [0, 0, 7, 7]);
    Ok(())
}

#[test]
fn debug_shows_the_shape() -> Result<()> {
    assert_eq!(
        format!("{:?}", ViewRef::new("a", [1, 2], &[0.5_f32; 2])?),
        r#"ViewRef { label: "a", element: f32, extents: [1, 2], strides: [2, 1], memory: host }"#
    );
    Ok(())
}

/// Injective strides, with the axes in any order and gaps after any of them, and their span.
fn strides(extents: [usize; 4]) -> impl Strategy<Value = ([usize; 4], usize)> {
    let gap = || prop_oneof![3 => Just(0), 1 => 1..3_usize];
    (Just([0, 1, 2, 3]).prop_shuffle(), [gap(), gap(), gap(), gap()]).prop_map(move |(order, gaps)| {
        let mut strides = [0; 4];
        let mut next = 1;
        for axis in order {
            strides[axis] = next + gaps[axis];
            next = strides[axis] * extents[axis].max(1);
        }
        (strides, next)
    })
}

fn offsets(extents: [usize; 4], strides: [usize; 4]) -> Vec<usize> {
    let along = |axis: usize| (0..extents[axis]).map(move |k| k * strides[axis]);
    (0..4).fold(vec![0], |outer, axis| {
        outer.iter().flat_map(|start| along(axis).map(move |k| start + k)).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn copies_and_fills_agree_with_a_loop(
        (extents, (to, to_len), (from, from_len)) in [1..40_usize, 0..4, 1..3, 1..40]
            .prop_flat_map(|extents| (Just(extents), strides(extents), strides(extents))),
    ) {
        let source: Vec<u32> = (1..=from_len as u32).collect();
        let mut actual = vec![0; to_len];
        let mut expected = vec![0; to_len];
        let view = ViewRef::new("source", Shape::strided(extents, from), &source)?;
        ViewMut::new("target", Shape::strided(extents, to), &mut actual)?.copy_from(&view)?;
        for (to, from) in offsets(extents, to).into_iter().zip(offsets(extents, from)) {
            expected[to] = source[from];
        }
        prop_assert_eq!(&actual, &expected);

        ViewMut::new("target", Shape::strided(extents, to), &mut actual)?.fill(u32::MAX)?;
        offsets(extents, to).into_iter().for_each(|to| expected[to] = u32::MAX);
        prop_assert_eq!(actual, expected);
    }
}

#[test]
fn a_reshaped_view_has_the_same_elements_in_row_major_order() -> Result<()> {
    let mut x = View::from_fn(&Serial::new(), "x", [2, 6], |[i, j]| 6 * i + j)?;
    x.subview_mut((1, ..))?.into_reshaped([3, 1, 2])?[[2, 0, 1]] = 99;
    assert_eq!(x.reshaped([4, 3])?.subview((3, ..))?.to_vec()?, [9, 10, 99]);
    assert_eq!(x.subview((..0, ..))?.reshaped([5, 0])?.extents(), [5, 0]);
    for extents in [[5, 2], [13, 1], [0, 12], [1 << 63, 2], [usize::MAX; 2]] {
        assert!(matches!(x.reshaped_mut(extents), Err(Error::Shape { .. })), "{extents:?}");
    }
    assert!(x.transposed().reshaped([12]).is_err() && x.subview((.., ..3))?.reshaped([6]).is_err());
    Ok(())
}
