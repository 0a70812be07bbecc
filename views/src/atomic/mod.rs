//! Atomic handles.

mod methods;

use std::fmt;
use std::marker::PhantomData;

use einkorn_core::internal::{Argument, Atomics, Owned, RawView, Readable, Referent, Shaped, Value};
use einkorn_core::ir::{Access, Type};
use einkorn_core::{AtomicSum, Element, MemorySpace};

use crate::kernel::{address, view_value};

/// A view whose elements any index of a kernel may update, from [`View::atomic`](crate::View::atomic).
///
/// It is `Copy` and has no destructor, so the view's borrow ends at its last use. Its methods exist
/// only inside `kernel!` and `#[device]`. Each takes the index first, and has relaxed ordering.
///
/// | Methods | Types | They return |
/// |---|---|---|
/// | `load(i)`, `store(i, v)` | all | the value, nothing |
/// | `swap(i, v)` | all | the old value |
/// | `compare_exchange(i, expected, new)` | all | the old value; it was replaced if its bits were `expected`'s |
/// | `fetch_add`, `_sub`, `_mul`, `_div`, `_rem`, `_min`, `_max` | all | the old value |
/// | `fetch_and`, `_or`, `_xor`, `_nand`, `_shl`, `_shr` | integers | the old value |
/// | `add_fetch` and so on, for the two rows above | as above | the new value |
/// | `fetch_inc_mod(i, limit)`, `fetch_dec_mod(i, limit)` | integers | the old value; they wrap within `0..=limit` |
///
/// A [`Complex`](einkorn_core::Complex) has only `fetch_add`, which adds [part by part](AtomicSum).
///
/// ```
/// use einkorn::prelude::*;
///
/// # fn main() -> einkorn::Result<()> {
/// let space = Rayon::new();
/// let mut bins = View::<u32, 1, _>::zeros(&space, "bins", [2])?;
/// let shared = bins.atomic();
/// space.parallel_for("parity", 0..7, kernel!(|i| { shared.fetch_add(i % 2, 1); }))?;
/// assert_eq!(bins.to_vec()?, [4, 3]);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Copy)]
pub struct Atomic<'a, T: Element, const R: usize, M: MemorySpace> {
    raw: RawView<T, R>,
    borrow: PhantomData<(&'a T, M)>,
}

writing_methods! {
    impl<M> {
        /// A handle through which kernels update the elements atomically.
        #[inline]
        pub fn atomic(&mut self) -> Atomic<'_, T, R, M>
        where
            T: AtomicSum,
        {
            Atomic { raw: self.raw, borrow: PhantomData }
        }
    }
}

view_value!(Atomic<'_, T, R, M>, Atomic);

// SAFETY: it is no reference.
#[diagnostic::do_not_recommend]
unsafe impl<T: Element, const R: usize, M: MemorySpace> Referent for Atomic<'_, T, R, M> {}

#[diagnostic::do_not_recommend]
impl<T: Element, const R: usize, M: MemorySpace> Readable for Atomic<'_, T, R, M> {
    type Handle<'a>
        = Owned<Self>
    where
        Self: 'a;

    #[inline(always)]
    fn handle(&self) -> Owned<Self> {
        Owned(*self)
    }
}

// SAFETY: the handle borrows the view mutably, and it and its copies have only atomic methods.
#[diagnostic::do_not_recommend]
unsafe impl<T: Element, const R: usize, M: MemorySpace> Atomics<R> for Atomic<'_, T, R, M> {
    type Item = T;

    #[inline(always)]
    unsafe fn element(&self, index: [usize; R]) -> *mut T {
        // SAFETY: the index is in bounds, and a running kernel's views are on the host.
        unsafe { address(&self.raw, index) }
    }
}

impl<T: Element, const R: usize, M: MemorySpace> fmt::Debug for Atomic<'_, T, R, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Atomic")
            .field("label", &self.name().unwrap_or_default())
            .field("extents", &self.shape())
            .finish()
    }
}
