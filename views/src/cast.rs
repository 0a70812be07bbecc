//! Copies that convert the element type.

use einkorn_core::internal::RawView;
use einkorn_core::{Element, ExecutionSpace, MemorySpace, Num, Result, kernel};

use crate::transfer::require_equal_extents;
use crate::{View, ViewMut, geometry};

writing_methods! {
    impl<M> {
        /// Copies as [`copy_from`](Self::copy_from) does, but converts each number as Rust's `as` does.
        ///
        /// A kernel on `space` does the conversion, between two temporary vectors of [`len`](View::len) elements.
        ///
        /// # Examples
        /// ```
        /// # use einkorn::{Serial, View};
        /// # let space = Serial::new();
        /// let x = View::from_slice(&space, "x", [3], &[-1.5, 2.9, 1e9])?;
        /// let mut y = View::<u8, 1, _>::zeros(&space, "y", [3])?;
        /// y.cast_from(&space, &x)?;
        /// assert_eq!(y.to_vec()?, [0, 2, 255]);
        /// # einkorn::Result::<()>::Ok(())
        /// ```
        pub fn cast_from<S: Num, N: MemorySpace>(
            &mut self,
            space: &impl ExecutionSpace,
            source: &impl AsRef<View<S, R, N>>,
        ) -> Result<()>
        where
            T: Num,
        {
            cast_into(self.view_mut(), space, source.as_ref())
        }
    }
}

fn cast_into<T: Num, S: Num, const R: usize>(
    mut target: ViewMut<'_, T, R, impl MemorySpace>,
    space: &impl ExecutionSpace,
    source: &View<S, R, impl MemorySpace>,
) -> Result<()> {
    require_equal_extents((target.label(), &target.extents()), (source.label(), &source.extents()))?;
    let (extents, like) = (target.extents(), target.strides());
    let mut flat = View::zeros(space, source.label(), [target.len()])?;
    unflatten(&mut flat, extents, like).copy_from(source)?;
    let mut flat = cast_flat(space, target.label(), &flat)?;
    target.copy_from(&unflatten(&mut flat, extents, like))
}

/// Working at rank 1 takes one kernel for each pair of types, whatever the rank and layouts.
fn cast_flat<E: ExecutionSpace, S: Num, T: Num>(
    space: &E,
    label: &str,
    from: &View<S, 1, E::Memory>,
) -> Result<View<T, 1, E::Memory>> {
    let mut to = View::<T, 1, _>::zeros(space, label, from.extents())?;
    space.parallel_for("cast", 0..from.len(), kernel!(|i| to[i] = from[i].cast::<T>()))?;
    Ok(to)
}

/// The elements of `flat` under another view's extents, with the axes ordered like its strides.
fn unflatten<T: Element, const R: usize, M: MemorySpace>(
    flat: &mut View<T, 1, M>,
    extents: [usize; R],
    like: [usize; R],
) -> ViewMut<'_, T, R, M> {
    let strides = geometry::truncate(geometry::packed(&extents, &geometry::order_by_stride(&like)));
    assert!(
        flat.is_contiguous()
            && geometry::checked_span(&extents, &strides, size_of::<T>()) == Some(flat.len())
    );
    let RawView { origin, label, buffer, .. } = flat.raw;
    // SAFETY: packed strides are injective, and the assertion shows that they span just `flat`.
    unsafe { ViewMut::from_raw(RawView { origin, extents, strides, label, buffer }) }
}
