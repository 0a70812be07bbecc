//! The owning view, and what can be asked of any view.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use einkorn_core::internal::{DeviceBuffer, Location, RawView};
use einkorn_core::{Element, Layout, MemorySpace};

use crate::geometry;
use crate::owner::Owner;

/// An array of rank `R` that owns its elements in the memory space `M`.
///
/// [`ViewRef`] and [`ViewMut`] dereference to this type, so `&View` is the parameter type for
/// anything that only reads, as `&str` is for text.
///
/// ```
/// # use einkorn::{MemorySpace, Serial, View};
/// # let space = Serial::new();
/// fn first<M: MemorySpace>(x: &View<i32, 1, M>) -> einkorn::Result<i32> {
///     x.read(0)
/// }
///
/// let a = View::from_slice(&space, "a", [2, 3], &[1, 2, 3, 4, 5, 6])?;
/// let column = a.subview((.., 2))?;
/// assert_eq!(first(&column)?, 3);
/// # einkorn::Result::<()>::Ok(())
/// ```
///
/// The rank is at most 8, and an element has at least one byte:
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
    /// The name that errors use. Subviews and copies keep it.
    #[inline]
    pub fn label(&self) -> &str {
        // SAFETY: the label lives as long as the view.
        unsafe { self.raw.label.as_ref() }
    }

    /// The length of each axis.
    #[inline(always)]
    pub fn extents(&self) -> [usize; R] {
        self.raw.extents
    }

    /// The length of one axis.
    ///
    /// # Panics
    /// If `axis` is not below the rank.
    #[inline(always)]
    #[track_caller]
    pub fn extent(&self, axis: usize) -> usize {
        assert!(axis < R, "view `{}` has rank {R}, so it has no axis {axis}", self.label());
        self.raw.extents[axis]
    }

    /// The distance between neighbours along each axis, in elements.
    #[inline]
    pub fn strides(&self) -> [usize; R] {
        self.raw.strides
    }

    /// The number of elements: the product of the extents, which is 1 at rank 0.
    #[inline(always)]
    pub fn len(&self) -> usize {
        geometry::len(&self.raw.extents)
    }

    /// Whether an extent is 0.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of elements from the first to the last in memory, gaps included.
    pub fn span(&self) -> usize {
        geometry::span(&self.raw.extents, &self.raw.strides)
    }

    /// Whether the elements fill their span without gaps or repeats, in any order of axes.
    pub fn is_contiguous(&self) -> bool {
        geometry::is_contiguous(&self.raw.extents, &self.raw.strides)
    }

    /// The layout that the strides describe. A view with gaps is [`Layout::Strided`].
    ///
    /// Where both left and right fit, as at rank 1, this is the memory space's default.
    pub fn layout(&self) -> Layout {
        let default = self.buffer().map_or(Layout::Right, |buffer| buffer.queue().info().default_layout);
        let mut layouts = [default, Layout::Left, Layout::Right].into_iter();
        layouts.find(|&layout| self.has_layout(layout)).unwrap_or(Layout::Strided)
    }

    /// Whether every element is where `layout` would put it. Any view has the strided layout.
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
