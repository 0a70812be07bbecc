//! The order of a view's elements.

/// How a view's elements are arranged in memory.
///
/// The layout changes the speed of a kernel, but never the meaning of a subscript. A new view takes the default layout
/// of its execution space, unless you give it a `Shape` in place of its extents.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let by_rows = View::<f32, 2, _>::zeros(&space, "by rows", [2, 3])?;
/// assert_eq!(by_rows.layout(), Layout::Right);
/// let by_columns = View::<f32, 2, _>::zeros(&space, "by columns", Shape::left([2, 3]))?;
/// assert_eq!(by_columns.layout(), Layout::Left);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// The first axis has stride 1, as in Fortran's column-major order. This is the default on a GPU.
    #[doc(alias("LayoutLeft", "column-major"))]
    Left,
    /// The last axis has stride 1, as in C's row-major order. This is the default on a CPU.
    #[doc(alias("LayoutRight", "row-major"))]
    Right,
    /// The view has any other strides, as a subview often does.
    #[doc(alias = "LayoutStride")]
    Strided,
}
