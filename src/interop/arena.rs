//! Values that a scope lends out, and drops at its end whatever its borrowers did.

use std::cell::RefCell;

trait Kept {}

impl<T> Kept for T {}

/// A `Box` would claim the only access to a value that is lent.
#[derive(Default)]
pub(super) struct Arena<'v>(RefCell<Vec<*mut (dyn Kept + 'v)>>);

impl<'v> Arena<'v> {
    #[cfg_attr(not(any(feature = "cuda", feature = "opencl")), expect(dead_code))]
    #[expect(clippy::mut_from_ref, reason = "each call gives a new value")]
    pub(super) fn keep<T: 'v>(&self, value: T) -> &mut T {
        let value = Box::into_raw(Box::new(value));
        self.0.borrow_mut().push(value);
        // SAFETY: the value is used again only by the drop, which comes after this borrow.
        unsafe { &mut *value }
    }
}

impl Drop for Arena<'_> {
    fn drop(&mut self) {
        for value in self.0.get_mut().drain(..).rev() {
            // SAFETY: `keep` made it of a box, and its borrow has ended.
            drop(unsafe { Box::from_raw(value) });
        }
    }
}
