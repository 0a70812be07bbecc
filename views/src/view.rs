//! The owning view, and what can be asked of any view.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use einkorn_core::internal::{DeviceBuffer, Location, RawView};
use einkorn_core::{Element, Layout, MemorySpace};

use crate::geometry;
use crate::owner::Owner;

/// A multidimensional array that kernels can read and write, like `Kokkos::View`.
///
/// A view owns its elements, which have the type `T` and lie in the memory space `M`: the host's memory or a GPU's. The
/// rank `R` is its number of axes, and the length of an axis is called its extent. Every view has a label, which errors
/// and profilers show.
///
/// | To | Use |
/// |---|---|
/// | allocate a view | [`zeros`](Self::zeros), [`from_elem`](Self::from_elem), [`from_slice`](Self::from_slice), [`from_fn`](Self::from_fn) |
/// | borrow a part of it | [`subview`](Self::subview), [`subview_mut`](Self::subview_mut), [`split_at_mut`](Self::split_at_mut) |
/// | make a deep copy | [`copy_from`](Self::copy_from), [`to_space`](Self::to_space) |
/// | read it on the host | [`to_vec`](Self::to_vec), [`read`](Self::read), [`mirror_view`](Self::mirror_view) |
/// | update any element from any index of a kernel | [`atomic`](Self::atomic), [`scatter`](Self::scatter) |
///
/// The borrowed views [`ViewRef`](crate::ViewRef) and [`ViewMut`](crate::ViewMut) dereference to this type. So a
/// function that only reads should take `&View`, just as one that reads text takes `&str`.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Rayon::new();
/// let x = View::from_slice(&space, "x", [3], &[1.0, 2.0, 3.0])?;
/// let mut y = View::<f64, 1, _>::zeros(&space, "y", [3])?;
/// space.parallel_for("double", 0..3, kernel!(|i| y[i] = 2.0 * x[i]))?;
/// assert_eq!(y.to_vec()?, [2.0, 4.0, 6.0]);
/// # einkorn::Result::<()>::Ok(())
/// ```
///
/// # In a kernel
/// A kernel subscripts a view with `x[i]` or `x[[i, j]]`, and asks for its size with `len`, `extent` and `extents`. It
/// can also borrow a part of the view. The methods for that exist only inside `kernel!` and `#[device]`. They give a
/// [`Window`](einkorn_core::Window) to read or a [`Part`](einkorn_core::Part) to write.
///
/// | To read | To write | What it borrows |
/// |---|---|---|
/// | `x.window(start, extents)` | | It borrows any box of elements. |
/// | `x.row(i)` | `y.row_mut(i)` | It borrows index `i` of the first axis, and drops that axis. |
/// | `x.tile(place, shape)` | `y.tile_mut(place, shape)` | It borrows the tile that starts at `place * shape`, clipped to the view. |
/// | | `y.segment_mut(i, &segments)` | It borrows segment `i` of a vector: see [`Segments`](crate::Segments). |
///
/// # Limits
/// The rank is at most 8, and an element has at least one byte. Neither of these compiles:
///
/// ```compile_fail,E0080
/// let _ = einkorn::View::<u8, 9, _>::zeros(&einkorn::Serial::new(), "v", [1; 9]);
/// ```
///
/// ```compile_fail,E0080
/// let _ = einkorn::View::<[u8; 0], 1, _>::zeros(&einkorn::Serial::new(), "v", [1]);
/// ```
// `geometry` states the invariants. Behind `&View` there may be a borrowed view, but a `View` held
// by value or by `&mut` always has an `Owner`.
#[repr(transparent)]
pub struct View<T: Element, const R: usize, M: MemorySpace> {
    pub(crate) raw: RawView<T, R>,
    pub(crate) memory: PhantomData<M>,
}

impl<T: Element, const R: usize, M: MemorySpace> Drop for View<T, R, M> {
    fn drop(&mut self) {
        // SAFETY: a view that is dropped is an owning one, and all borrows of it have ended.
        unsafe { Owner::free(self.raw.label) }
    }
}

impl<T: Element, const R: usize, M: MemorySpace> View<T, R, M> {
    /// Returns the name that errors and profilers show. Subviews and copies keep it.
    #[inline]
    pub fn label(&self) -> &str {
        // SAFETY: the label lives as long as the view.
        unsafe { self.raw.label.as_ref() }
    }

    /// Returns the length of each axis.
    #[inline(always)]
    pub fn extents(&self) -> [usize; R] {
        self.raw.extents
    }

    /// Returns the length of one axis.
    ///
    /// # Panics
    /// Panics if `axis` is not below the rank.
    #[inline(always)]
    #[track_caller]
    pub fn extent(&self, axis: usize) -> usize {
        assert!(axis < R, "view `{}` has rank {R}, so it has no axis {axis}", self.label());
        self.raw.extents[axis]
    }

    /// Returns the distance in memory between neighbours along each axis, counted in elements.
    #[inline]
    pub fn strides(&self) -> [usize; R] {
        self.raw.strides
    }

    /// Returns the number of elements. That is the product of the extents, which is 1 at rank 0.
    #[inline(always)]
    pub fn len(&self) -> usize {
        geometry::len(&self.raw.extents)
    }

    /// Returns whether the view has no elements, because an extent is 0.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the number of elements from the first to the last in memory, with any gaps included.
    pub fn span(&self) -> usize {
        geometry::span(&self.raw.extents, &self.raw.strides)
    }

    /// Returns whether the elements fill their span without gaps or repeats, in any order of axes.
    pub fn is_contiguous(&self) -> bool {
        geometry::is_contiguous(&self.raw.extents, &self.raw.strides)
    }

    /// Returns the memory layout that the strides describe. A view with gaps is [`Layout::Strided`].
    ///
    /// Where both the left and the right layout fit, as they do at rank 1, this returns the memory space's default.
    pub fn layout(&self) -> Layout {
        let default = self.buffer().map_or(Layout::Right, |buffer| buffer.queue().info().default_layout);
        let mut layouts = [default, Layout::Left, Layout::Right].into_iter();
        layouts.find(|&layout| self.has_layout(layout)).unwrap_or(Layout::Strided)
    }

    /// Returns whether every element is where `layout` would put it. Every view has the strided layout.
    pub fn has_layout(&self, layout: Layout) -> bool {
        layout == Layout::Strided
            || geometry::is_packed(
                &self.raw.extents,
                &self.raw.strides,
                &geometry::order_of_layout(layout, R),
            )
    }

    pub(crate) fn buffer(&self) -> Option<&DeviceBuffer> {
        // SAFETY: the buffer lives as long as the view.
        self.raw.buffer.map(|buffer| unsafe { buffer.as_ref() })
    }

    pub(crate) fn location(&self) -> Location {
        self.buffer()
            .map_or(Location::Host, |buffer| Location::Device(Arc::clone(buffer.queue()), buffer.placement()))
    }

    /// Leaves out the elements: they may be many, and reading a device's would wait and could fail.
    pub(crate) fn describe(&self, kind: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(kind)
            .field("label", &self.label())
            .field("element", &format_args!("{}", std::any::type_name::<T>()))
            .field("extents", &self.raw.extents)
            .field("strides", &self.raw.strides)
            .field("memory", &format_args!("{}", self.location().name()))
            .finish()
    }
}

// rustc does not apply `Deref` to an argument like `&x.subview(..)?`, so copies take `AsRef`.
impl<T: Element, const R: usize, M: MemorySpace> AsRef<Self> for View<T, R, M> {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl<T: Element, const R: usize, M: MemorySpace> fmt::Debug for View<T, R, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe("View", f)
    }
}
