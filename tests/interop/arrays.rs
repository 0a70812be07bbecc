//! `ndarray`.

use einkorn::prelude::*;
use ndarray::{Array, Array2, ShapeBuilder, arr0, s};

use crate::{Outcome, assert_refused};

#[test]
fn a_kernel_works_on_arrays_where_they_are() -> Outcome {
    let source = Array::from_shape_fn((4, 6).f(), |(i, j)| (10 * i + j) as i32);
    let mut target = Array2::<i32>::zeros((6, 5));
    let x = source.slice(s![1.., ..;2]);
    let row = source.slice(s![0, ..3]);
    let repeated = row.broadcast((3, 3)).ok_or("no broadcast")?;
    let mut expected = target.clone();
    expected.slice_mut(s![..;2, 1..4]).assign(&(&x + &repeated));

    let x = ViewRef::from_ndarray("x", x)?;
    let repeated = ViewRef::from_ndarray("row", repeated)?;
    let mut y = ViewMut::from_ndarray("y", target.slice_mut(s![..;2, 1..4]))?;
    Rayon::new().parallel_for(
        "add",
        [0..3, 0..3],
        kernel!(|[i, j]| y[[i, j]] = x[[i, j]] + repeated[[i, j]]),
    )?;
    assert!(std::ptr::eq(&x[[0, 1]], &source[[1, 2]]));
    assert_eq!(target, expected);
    Ok(())
}

#[test]
fn a_view_lends_itself_in_any_layout() -> Outcome {
    for shape in
        [Shape::left([3, 1, 4]), Shape::right([3, 1, 4]), Shape::strided([3, 1, 4], [2, usize::MAX, 9])]
    {
        let mut view = View::from_fn(&Serial::new(), "v", shape, |[i, _, k]| 10 * i + k)?;
        assert_eq!(view.as_ndarray(), Array::from_shape_fn((3, 1, 4), |(i, _, k)| 10 * i + k));
        view.as_ndarray_mut().slice_mut(s![.., 0, 2]).fill(0);
        assert_eq!((view[[2, 0, 2]], view[[2, 0, 3]]), (0, 23));
    }
    Ok(())
}

#[test]
fn odd_arrays_are_taken_or_refused() -> Outcome {
    let mut empty = Array2::<f32>::zeros((0, 3));
    assert_eq!(ViewMut::from_ndarray("empty", empty.view_mut())?.as_ndarray_mut().dim(), (0, 3));
    assert_eq!(ViewRef::from_ndarray("one", arr0(7).view())?.as_ndarray(), arr0(7));
    let a = Array::from_shape_fn((1, 3), |(_, j)| j);
    assert_eq!(ViewRef::from_ndarray("row", a.slice(s![..;-1, ..]))?.to_vec()?, [0, 1, 2]);
    assert_refused(
        ViewRef::from_ndarray("a", a.slice(s![.., ..;-1])),
        "view `a`: the array runs backwards on axis 1",
    );
    let vast = |first| ViewRef::new("vast", Shape::strided([first, 1 << 31, 1 << 32], [0; 3]), &[0_u8]);
    assert_refused(vast(0), "`vast`");
    assert_refused(vast(1), "`vast`");
    Ok(())
}
