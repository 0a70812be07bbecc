//! Making views, their shapes, and their subviews.

use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use einkorn::observe::{self, Activity, Kind, Observer};
use einkorn::prelude::*;
use einkorn::{Error, Result};

/// Spells its index in decimal digits, so that a misplaced element shows where it came from.
fn digits<const R: usize>(index: [usize; R]) -> u32 {
    index.iter().fold(0, |number, &digit| 10 * number + digit as u32)
}

fn shapes(extents: [usize; 3]) -> [Shape<3>; 4] {
    let padded = Shape::strided(extents, [extents[2] + 1, (extents[0] + 2) * (extents[2] + 1), 1]);
    [extents.into(), Shape::left(extents), Shape::right(extents), padded]
}

#[track_caller]
fn message<T: std::fmt::Debug>(result: Result<T>) -> String {
    result.expect_err("the call should be refused").to_string()
}

fn every_rank_holds_its_elements<E: ExecutionSpace>(space: &E) -> Result<()> {
    fn check<E: ExecutionSpace, const R: usize>(space: &E, extents: [usize; R]) -> Result<()> {
        let ramp: Vec<u16> = (1..=extents.iter().product::<usize>() as u16).collect();
        for shape in [Shape::left(extents), Shape::right(extents)] {
            assert_eq!(View::<u16, R, _>::zeros(space, "zeros", shape)?.to_vec()?, vec![0; ramp.len()]);
            let view = View::from_slice(space, "ramp", shape, &ramp)?;
            assert_eq!((view.label(), view.extents(), view.len()), ("ramp", extents, ramp.len()));
            assert_eq!(view.read(extents.map(|extent| extent - 1))?, ramp.len() as u16);
            assert_eq!(view.to_vec()?, ramp);
        }
        Ok(())
    }
    check(space, [])?;
    check(space, [5])?;
    check(space, [2, 3])?;
    check(space, [2, 3, 4])?;
    check(space, [2, 1, 3, 2])?;
    check(space, [2, 3, 1, 2, 2])?;
    check(space, [1, 2, 3, 2, 1, 2])?;
    check(space, [2, 2, 1, 3, 2, 1, 2])?;
    check(space, [2, 1, 2, 3, 2, 2, 1, 2])
}

fn reused_memory_is_zeroed<E: ExecutionSpace>(space: &E) -> Result<()> {
    for _ in 0..3 {
        let mut view = View::<u8, 1, _>::zeros(space, "v", [1001])?;
        assert_eq!(view.to_vec()?, [0; 1001]);
        view.fill(0xff)?;
    }
    Ok(())
}

fn layouts_have_their_strides<E: ExecutionSpace>(space: &E) -> Result<()> {
    let facts = |shape: Shape<2>| {
        View::<f32, 2, _>::zeros(space, "v", shape)
            .map(|v| (v.strides(), v.layout(), v.len(), v.span(), v.is_contiguous()))
    };
    assert_eq!(facts(Shape::left([10, 20]))?, ([1, 10], Layout::Left, 200, 200, true));
    assert_eq!(facts(Shape::right([10, 20]))?, ([20, 1], Layout::Right, 200, 200, true));
    assert_eq!(facts(Shape::strided([10, 20], [1, 15]))?, ([1, 15], Layout::Strided, 200, 295, false));
    assert_eq!(facts([10, 20].into())?.1, space.info().default_layout);
    Ok(())
}

fn a_layout_matches_only_its_own_strides<E: ExecutionSpace>(space: &E) -> Result<()> {
    let matches = |extents, strides| {
        let view = View::<u8, 3, _>::zeros(space, "v", Shape::strided(extents, strides))?;
        Result::<_>::Ok([Layout::Left, Layout::Right].map(|layout| view.has_layout(layout)))
    };
    assert_eq!(matches([2, 3, 4], [1, 2, 6])?, [true, false]);
    assert_eq!(matches([2, 3, 4], [12, 4, 1])?, [false, true]);
    assert_eq!(matches([2, 3, 4], [1, 8, 2])?, [false, false]);
    assert_eq!(matches([2, 3, 4], [13, 4, 1])?, [false, false]);
    assert_eq!(matches([1, 3, 1], [99, 1, 0])?, [true, true]);
    Ok(())
}

fn a_zero_extent_is_legal<E: ExecutionSpace>(space: &E) -> Result<()> {
    for shape in shapes([4, 0, 3]) {
        let mut view = View::<f32, 3, _>::zeros(space, "empty", shape)?;
        assert_eq!((view.len(), view.span(), view.is_empty()), (0, 0, true));
        view.fill(1.0)?;
        assert_eq!(view.subview((3, .., 2..3))?.to_vec()?, []);
        assert!(view.read([0, 0, 0]).is_err());
    }
    let vast = View::<u64, 2, _>::zeros(space, "vast", Shape::strided([1 << 62, 0], [usize::MAX, 1]))?;
    assert_eq!(vast.subview((1 << 61, ..))?.to_vec()?, []);
    Ok(())
}

fn an_impossible_allocation_is_an_error<E: ExecutionSpace>(space: &E) -> Result<()> {
    let shapes = [
        [1 << 28, 1 << 28].into(),
        [1 << 30, 1 << 30].into(),
        [1 << 32, 1 << 32].into(),
        [usize::MAX, usize::MAX].into(),
        Shape::strided([2, 2], [1, usize::MAX]),
    ];
    for shape in shapes {
        let error = View::<u64, 2, _>::zeros(space, "huge", shape).expect_err("no machine has this much");
        let Error::Allocation { label, memory, .. } = error else { panic!("{error}") };
        assert_eq!(label, "huge");
        assert!(memory == "host" || memory == space.info().backend, "{memory}");
    }
    assert_eq!(View::from_elem(space, "small", [2], 7)?.to_vec()?, [7, 7]);
    Ok(())
}

fn a_bad_shape_is_an_error<E: ExecutionSpace>(space: &E) -> Result<()> {
    assert_eq!(
        message(View::from_slice(space, "x", [2, 3], &[0_u8; 5])),
        "view `x`: extents [2, 3] need 6 elements, but the slice has 5"
    );
    assert!(
        message(View::from_slice(space, "x", [1 << 32, 1 << 32], &[0_u8; 0])).contains("the slice has 0")
    );
    for strides in [[1, 1], [0, 1], [2, 1]] {
        let overlapping = View::<u8, 2, _>::zeros(space, "x", Shape::strided([3, 3], strides));
        assert!(message(overlapping).contains("overlap"));
    }
    Ok(())
}

fn one_element_can_be_read_and_written<E: ExecutionSpace>(space: &E) -> Result<()> {
    for shape in shapes([2, 3, 4]) {
        let mut view = View::<u32, 3, _>::zeros(space, "v", shape)?;
        view.write([1, 0, 2], 7)?;
        assert_eq!(view.read([1, 0, 2])?, 7);
        assert_eq!(view.to_vec()?, (0..24).map(|k| if k == 14 { 7 } else { 0 }).collect::<Vec<_>>());
        let refusal = "view `v`: index [0, 3, 0] is out of bounds for extents [2, 3, 4]";
        assert_eq!(message(view.read([0, 3, 0])), refusal);
        assert_eq!(message(view.write([0, 3, 0], 1)), refusal);
    }
    Ok(())
}

fn subviews_address_the_right_elements<E: ExecutionSpace>(space: &E) -> Result<()> {
    for shape in shapes([3, 4, 5]) {
        let view = View::from_fn(space, "v", shape, digits)?;
        assert_eq!(view.subview((2, 3, 4))?.to_scalar()?, 234);
        assert_eq!(view.subview((.., 1, 2))?.to_vec()?, [12, 112, 212]);
        assert_eq!(view.subview((1.., ..=1, 3))?.to_vec()?, [103, 113, 203, 213]);
        let nested = view.subview((1..3, .., 1..5))?.subview((1, 2.., ..2))?;
        assert_eq!((nested.label(), nested.extents()), ("v", [2, 2]));
        assert_eq!(nested.to_vec()?, [221, 222, 231, 232]);
        assert_eq!(nested.subview((.., 1))?.subview(1..)?.to_vec()?, [232]);
        assert_eq!(view.subview((3..3, 4.., 5..))?.extents(), [0, 0, 0]);
    }
    Ok(())
}

fn a_write_to_a_subview_leaves_the_rest<E: ExecutionSpace>(space: &E) -> Result<()> {
    for shape in shapes([3, 4, 5]) {
        let mut view = View::from_fn(space, "v", shape, digits)?;
        view.subview_mut((1.., 1..3, ..))?.subview_mut((.., 1, 1..4))?.fill(999)?;
        let inside = |[i, j, k]: [usize; 3]| i >= 1 && j == 2 && (1..4).contains(&k);
        let indices = (0..60).map(|n| [n / 20, n / 5 % 4, n % 5]);
        assert_eq!(
            view.to_vec()?,
            indices.map(|at| if inside(at) { 999 } else { digits(at) }).collect::<Vec<_>>()
        );
    }
    Ok(())
}

fn bad_subview_bounds_are_reported<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut view = View::<u8, 2, _>::zeros(space, "v", [3, 4])?;
    let (high, low) = (3, 1);
    let cases = [
        (message(view.subview((3, ..))), "index 3 is out of bounds on axis 0"),
        (message(view.subview((.., 2..5))), "range 2..5 is out of bounds on axis 1"),
        (message(view.subview((.., 5..))), "range 5.. is out of bounds on axis 1"),
        (message(view.subview((.., high..low))), "range 3..1 begins above its end on axis 1"),
        (
            message(view.subview((..=usize::MAX, 0))),
            "range 0..=18446744073709551615 is out of bounds on axis 0",
        ),
        (message(view.split_at_mut(1, 5)), "range 0..5 is out of bounds on axis 1"),
    ];
    for (message, problem) in cases {
        assert_eq!(message, format!("view `v`: {problem} of extents [3, 4]"));
    }
    assert!(message(view.split_at_mut(2, 0)).contains("no axis 2"));
    assert!(message(view.permuted([1, 1])).contains("each axis"));
    assert!(message(view.permuted_mut([0, 2])).contains("each axis"));
    Ok(())
}

fn axes_can_be_reordered<E: ExecutionSpace>(space: &E) -> Result<()> {
    for shape in shapes([2, 3, 4]) {
        let mut view = View::from_fn(space, "v", shape, digits)?;
        assert_eq!((view.transposed().extents(), view.transposed().read([3, 2, 1])?), ([4, 3, 2], 123));
        let rotated = view.permuted([1, 2, 0])?;
        assert_eq!((rotated.extents(), rotated.read([2, 3, 1])?), ([3, 4, 2], 123));
        view.transposed_mut().write([3, 0, 1], 7)?;
        view.permuted_mut([1, 2, 0])?.write([2, 3, 0], 8)?;
        assert_eq!((view.read([1, 0, 3])?, view.read([0, 2, 3])?), (7, 8));
    }
    Ok(())
}

fn the_parts_of_a_split_are_live_together<E: ExecutionSpace>(space: &E) -> Result<()> {
    for shape in [Shape::left([2, 4]), Shape::right([2, 4])] {
        let mut view = View::from_fn(space, "v", shape, digits)?;
        let (mut before, mut after) = view.split_at_mut(1, 2)?;
        after.copy_from(&before)?;
        before.fill(5)?;
        assert_eq!(view.to_vec()?, [5, 5, 0, 1, 5, 5, 10, 11]);
        let (all, none) = view.split_at_mut(0, 2)?;
        assert_eq!((all.extents(), none.extents()), ([2, 4], [0, 4]));
    }
    Ok(())
}

fn resize_keeps_the_overlap<E: ExecutionSpace>(space: &E) -> Result<()> {
    for shape in shapes([2, 3, 2]) {
        let mut view = View::from_fn(space, "v", shape, |index| 1000 + digits(index))?;
        let layout = view.layout();
        view.resize([3, 2, 2])?;
        assert_eq!(view.to_vec()?, [1000, 1001, 1010, 1011, 1100, 1101, 1110, 1111, 0, 0, 0, 0]);
        assert_eq!((view.label(), view.layout()), ("v", layout));
        assert!(message(view.resize([1 << 40, 1 << 40, 1])).contains("cannot allocate `v`"));
        assert_eq!(view.read([1, 1, 1])?, 1111);
    }
    Ok(())
}

fn realloc_keeps_only_label_and_layout<E: ExecutionSpace>(space: &E) -> Result<()> {
    for (shape, layout) in [(Shape::left([0, 0]), Layout::Left), (Shape::right([1, 1]), Layout::Right)] {
        let mut view = View::from_elem(space, "v", shape, 9_i16)?;
        for _ in ["new extents", "the same extents"] {
            view.realloc([2, 3])?;
            assert_eq!((view.label(), view.layout(), view.to_vec()?), ("v", layout, vec![0; 6]));
            view.fill(9)?;
        }
    }
    Ok(())
}

fn only_host_memory_is_seen_as_host<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut view = View::from_slice(space, "v", [2], &[1, 2])?.into_any();
    if space.info().is_host() {
        view.as_host_mut()?[1] = 5;
        assert_eq!(view.as_host()?.as_slice()?, [1, 5]);
    } else {
        let backend = &space.info().backend;
        let refusal =
            format!("view `v` is in {backend} memory, which the host cannot reach: copy it there first");
        assert_eq!(message(view.as_host()), refusal);
        assert_eq!(message(view.as_host_mut()), refusal);
    }
    Ok(())
}

#[allow(unsafe_code)]
fn a_view_without_a_fill_holds_what_is_written<E: ExecutionSpace>(space: &E) -> Result<()> {
    let expected: Vec<u32> = (0..24).map(|n| digits([n / 12, n / 4 % 3, n % 4])).collect();
    for shape in shapes([2, 3, 4]) {
        // SAFETY: each element is written before any is read.
        let mut view = unsafe { View::<u32, 3, _>::uninit(space, "v", shape) }?;
        view.copy_from(&ViewRef::new("digits", [2, 3, 4], &expected)?)?;
        assert_eq!(view.to_vec()?, expected, "for {shape:?}");
    }
    Ok(())
}

#[allow(unsafe_code)]
fn no_fill_runs_unless_it_is_asked_for<E: ExecutionSpace>(space: &E) -> Result<()> {
    struct Fills(ThreadId, Mutex<Vec<String>>);
    impl Observer for Fills {
        fn begin(&self, activity: &Activity) {
            if activity.kind == Kind::Fill && thread::current().id() == self.0 {
                self.1.lock().unwrap().push(activity.label.clone());
            }
        }
    }
    let fills = Arc::new(Fills(thread::current().id(), Mutex::default()));
    let _subscription = observe::subscribe(fills.clone());
    // SAFETY: no element is read.
    unsafe { View::<u32, 1, _>::uninit(space, "bare", [100]) }?;
    View::from_elem(space, "filled", [100], 7_u32)?;
    assert_eq!(*fills.1.lock().unwrap(), ["filled"]);
    Ok(())
}

crate::cases![
    every_rank_holds_its_elements,
    reused_memory_is_zeroed,
    layouts_have_their_strides,
    a_layout_matches_only_its_own_strides,
    a_zero_extent_is_legal,
    an_impossible_allocation_is_an_error,
    a_bad_shape_is_an_error,
    one_element_can_be_read_and_written,
    subviews_address_the_right_elements,
    a_write_to_a_subview_leaves_the_rest,
    bad_subview_bounds_are_reported,
    axes_can_be_reordered,
    the_parts_of_a_split_are_live_together,
    resize_keeps_the_overlap,
    realloc_keeps_only_label_and_layout,
    only_host_memory_is_seen_as_host,
    a_view_without_a_fill_holds_what_is_written,
    no_fill_runs_unless_it_is_asked_for,
];
