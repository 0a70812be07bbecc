//! The extents and layout that a user asks for.

use einkorn_core::internal::{MAX_VIEW_RANK, mismatch};
use einkorn_core::{Layout, Result};

use crate::geometry;

/// The extents of a new view, together with its memory layout.
///
/// A plain array such as `[64, 64]` converts to a shape in the default layout of the memory space. Use this type when
/// you need a particular layout: row-major, column-major or strided.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let rows = View::<f32, 2, _>::zeros(&space, "rows", Shape::right([10, 20]))?;
/// assert_eq!(rows.strides(), [20, 1]);
///
/// let columns = View::<f32, 2, _>::zeros(&space, "columns", Shape::left([10, 20]))?;
/// assert_eq!(columns.strides(), [1, 10]);
///
/// let padded = View::<f32, 2, _>::zeros(&space, "padded", Shape::strided([10, 20], [1, 15]))?;
/// assert_eq!((padded.len(), padded.span()), (200, 295));
/// # einkorn::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape<const R: usize> {
    pub(crate) extents: [usize; R],
    pub(crate) arrangement: Arrangement<R>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arrangement<const R: usize> {
    Default,
    Packed(Layout),
    Strided([usize; R]),
}

impl<const R: usize> Shape<R> {
    /// Asks for column-major order, as in Fortran and Kokkos' `LayoutLeft`. The first axis has stride 1, and there are
    /// no gaps.
    pub fn left(extents: [usize; R]) -> Self {
        Self { extents, arrangement: Arrangement::Packed(Layout::Left) }
    }

    /// Asks for row-major order, as in C and Kokkos' `LayoutRight`. The last axis has stride 1, and there are no gaps.
    pub fn right(extents: [usize; R]) -> Self {
        Self { extents, arrangement: Arrangement::Packed(Layout::Right) }
    }

    /// Asks for the given strides, counted in elements, as in Kokkos' `LayoutStride`.
    ///
    /// In a view that can be written, each stride must step over everything that the axes of smaller stride cover. A
    /// [`ViewRef`](crate::ViewRef) accepts any strides, even 0.
    pub fn strided(extents: [usize; R], strides: [usize; R]) -> Self {
        Self { extents, arrangement: Arrangement::Strided(strides) }
    }

    /// No gaps, with the axes in the same order of speed as in `strides`.
    pub(crate) fn ordered_like(extents: [usize; R], strides: &[usize; R]) -> Self {
        let strides = geometry::packed(&extents, &geometry::order_by_stride(strides));
        Self::strided(extents, geometry::truncate(strides))
    }

    /// The layout and strides for elements of type `T`. Every view is made through this.
    pub(crate) fn resolve<T>(&self, default: Layout) -> (Layout, [usize; R]) {
        const {
            assert!(R <= MAX_VIEW_RANK, "a view has at most 8 axes");
            assert!(size_of::<T>() > 0, "the elements of a view cannot have size 0");
        }
        let layout = match self.arrangement {
            Arrangement::Default => default,
            Arrangement::Packed(layout) => layout,
            Arrangement::Strided(strides) => return (Layout::Strided, strides),
        };
        (layout, geometry::truncate(geometry::packed(&self.extents, &geometry::order_of_layout(layout, R))))
    }
}

impl<const R: usize> From<[usize; R]> for Shape<R> {
    fn from(extents: [usize; R]) -> Self {
        Self { extents, arrangement: Arrangement::Default }
    }
}

/// Refuses strides that a writable view cannot have.
pub(crate) fn require_injective(label: &str, extents: &[usize], strides: &[usize]) -> Result<()> {
    if geometry::is_injective(extents, strides) {
        return Ok(());
    }
    let reason = format!(
        "strides {strides:?} overlap or interleave for extents {extents:?}: in a writable view, each \
         stride must step over the axes of smaller stride"
    );
    Err(mismatch(label, reason))
}

/// Refuses a slice that does not have one element for each index.
pub(crate) fn require_len(label: &str, extents: &[usize], len: usize) -> Result<()> {
    let needed = match extents.contains(&0) {
        true => Some(0),
        false => extents.iter().try_fold(1_usize, |product, &extent| product.checked_mul(extent)),
    };
    if needed == Some(len) {
        return Ok(());
    }
    let needed = needed.map_or_else(|| "over 2^64".to_owned(), |needed| needed.to_string());
    Err(mismatch(label, format!("extents {extents:?} need {needed} elements, but the slice has {len}")))
}
