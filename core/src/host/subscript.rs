//! Checked subscripts of views and arrays.

use std::marker::PhantomData;

use super::{Cx, Faults, Flow, Stop};
use crate::FaultKind;
use crate::ir::Type;
use crate::kernel::{Fact, Token};
use crate::memory::MAX_VIEW_RANK;
use crate::value::{Anywhere, Data, Value};

/// Something with `R` extents.
///
/// # Safety
/// `shape` and `stride` give the true extents and strides.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a view or an array of rank {R}",
    note = "give one subscript for each axis, as in `x[i]` or `x[[i, j]]`"
)]
pub unsafe trait Shaped<const R: usize> {
    /// The extents.
    fn shape(&self) -> [usize; R];

    /// The distance between neighbours on one axis, in elements.
    #[inline(always)]
    fn stride(&self, _axis: usize) -> usize {
        1
    }

    /// Whether it is in a device's memory.
    #[inline(always)]
    fn is_on_device(&self) -> bool {
        false
    }

    /// The label of a view. An array goes by its name in the source.
    #[inline(always)]
    fn name(&self) -> Option<&str> {
        None
    }
}

/// Something whose elements can be read.
///
/// # Safety
/// Inside a running kernel, `element` points to a valid value that nothing else writes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a view or an array of rank {R}",
    note = "give one subscript for each axis, as in `x[i]` or `x[[i, j]]`; read an atomic handle with `load`"
)]
pub unsafe trait Subscript<const R: usize>: Shaped<R> {
    /// The type of an element.
    type Item;

    /// # Safety
    /// The index is in bounds.
    unsafe fn element(&self, index: [usize; R]) -> *const Self::Item;
}

/// Something whose elements can be written.
///
/// # Safety
/// Inside a running kernel, `element_mut` points to a valid value that nothing else uses.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot write to `{Self}` with {R} subscript(s)",
    note = "give one subscript for each axis; a device function cannot write a view, so pass it `&mut y[i]` or an atomic handle"
)]
pub unsafe trait SubscriptMut<const R: usize>: Subscript<R> {
    /// # Safety
    /// The index is in bounds.
    unsafe fn element_mut(&mut self, index: [usize; R]) -> *mut Self::Item;
}

/// An atomic handle.
///
/// # Safety
/// Inside a running kernel, `element` points to a valid value that is only ever used atomically.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an atomic handle of rank {R}",
    note = "take one before the kernel, with `let shared = view.atomic();`, and give one subscript for each axis",
    note = "to swap two elements, write `(a[i], a[j]) = (a[j], a[i])`"
)]
pub unsafe trait Atomics<const R: usize>: Shaped<R> {
    /// The type of an element.
    type Item;

    /// Whether another thread of the host may have the same elements.
    const SHARED: bool = true;

    /// # Safety
    /// The index is in bounds.
    unsafe fn element(&self, index: [usize; R]) -> *mut Self::Item;
}

// SAFETY: the extent is the length.
#[diagnostic::do_not_recommend]
unsafe impl<T, const N: usize> Shaped<1> for [T; N] {
    #[inline(always)]
    fn shape(&self) -> [usize; 1] {
        [N]
    }
}

// SAFETY: the element is part of the borrowed array.
#[diagnostic::do_not_recommend]
unsafe impl<T, const N: usize> Subscript<1> for [T; N] {
    type Item = T;

    #[inline(always)]
    unsafe fn element(&self, [index]: [usize; 1]) -> *const T {
        // SAFETY: the index is in bounds.
        unsafe { self.as_ptr().add(index) }
    }
}

// SAFETY: the element is part of the mutably borrowed array.
#[diagnostic::do_not_recommend]
unsafe impl<T, const N: usize> SubscriptMut<1> for [T; N] {
    #[inline(always)]
    unsafe fn element_mut(&mut self, [index]: [usize; 1]) -> *mut T {
        // SAFETY: the index is in bounds.
        unsafe { self.as_mut_ptr().add(index) }
    }
}

macro_rules! forward {
    ($($pointer:ty),*) => {$(
        // SAFETY: all is as for the referent.
        #[diagnostic::do_not_recommend]
        unsafe impl<B: Shaped<R>, const R: usize> Shaped<R> for $pointer {
            #[inline(always)]
            fn shape(&self) -> [usize; R] {
                B::shape(self)
            }

            #[inline(always)]
            fn stride(&self, axis: usize) -> usize {
                B::stride(self, axis)
            }

            #[inline(always)]
            fn is_on_device(&self) -> bool {
                B::is_on_device(self)
            }

            #[inline(always)]
            fn name(&self) -> Option<&str> {
                B::name(self)
            }
        }
        forward!(@element $pointer, Subscript, *const B::Item);
        forward!(@element $pointer, Atomics, *mut B::Item, const SHARED: bool = B::SHARED;);
    )*};
    (@element $pointer:ty, $name:ident, $result:ty $(, $($more:tt)*)?) => {
        // SAFETY: all is as for the referent.
        #[diagnostic::do_not_recommend]
        unsafe impl<B: $name<R>, const R: usize> $name<R> for $pointer {
            type Item = B::Item;
            $($($more)*)?

            #[inline(always)]
            unsafe fn element(&self, index: [usize; R]) -> $result {
                // SAFETY: the index is in bounds.
                unsafe { B::element(self, index) }
            }
        }
    };
}

forward!(&B, &mut B);

impl Cx<'_> {
    /// Whether the user vouches for every subscript.
    #[inline(always)]
    pub(crate) fn is_unchecked(self) -> bool {
        self.unchecked
    }
}

/// The axes of one subscript whose checks are made elsewhere, a bit for each.
#[derive(Clone, Copy)]
pub struct Proofs {
    launch: u8,
    nested: u8,
}

impl Proofs {
    /// Every axis is checked here.
    pub const NONE: Self = Self { launch: 0, nested: 0 };

    /// # Safety
    /// Each `launch` axis has a guard in the syntax, and each `nested` axis one in the enclosing pattern.
    #[inline(always)]
    pub const unsafe fn new(launch: u8, nested: u8) -> Self {
        Self { launch, nested }
    }
}

/// What a subscript needs besides its base and index: its proofs, its base's spelling, and its line.
pub type Use = (Proofs, &'static str, u32);

/// Faults on a device's view that a call from plain Rust has come by, through a field that no argument lists.
#[inline(always)]
pub(crate) fn reach<const R: usize>(cx: Cx<'_>, base: &impl Shaped<R>, line: u32) -> Flow<()> {
    if cx.worker.is_none() && base.is_on_device() {
        return Err(cx.panic("a call outside a kernel cannot reach a view in a device's memory", line));
    }
    Ok(())
}

/// Faults unless the index is in bounds.
#[inline(always)]
pub(crate) fn check<const R: usize>(
    cx: Cx<'_>,
    base: &impl Shaped<R>,
    index: [usize; R],
    (proofs, name, line): Use,
) -> Flow<()> {
    reach(cx, base, line)?;
    let proven = if cx.fast { proofs.launch } else { 0 } | if cx.nested { proofs.nested } else { 0 };
    let shape = base.shape();
    let mut outside = false;
    // A loop here is unrolled too late: the optimiser then routes the fault's path back through the
    // kernel's own loop, whose registers must outlive the call.
    macro_rules! axes {
        ($($axis:literal)*) => {$(
            if const { $axis < R } {
                outside |= (proven & (1 << $axis) == 0) & (index[$axis] >= shape[$axis]);
            }
        )*};
    }
    const { assert!(R <= 8) };
    axes!(0 1 2 3 4 5 6 7);
    if outside && !cx.unchecked {
        // A fresh copy, so that the index and the view need no address on the hot path.
        let mut report = [[0; MAX_VIEW_RANK]; 2];
        report[0][..R].copy_from_slice(&index);
        report[1][..R].copy_from_slice(&shape);
        out_of_bounds(cx.faults, base.name().unwrap_or(name), &report, R, cx.file, line);
        return Err(Stop);
    }
    Ok(())
}

#[cold]
#[inline(never)]
fn out_of_bounds(
    faults: &Faults,
    view: &str,
    [index, extents]: &[[usize; MAX_VIEW_RANK]; 2],
    rank: usize,
    file: &'static str,
    line: u32,
) {
    let (index, extents) = (index[..rank].to_vec(), extents[..rank].to_vec());
    faults.raise(FaultKind::OutOfBounds { view: view.to_owned(), index, extents }, file, line);
}

/// `&base[index]`.
#[inline(always)]
pub fn at<'a, B: Subscript<R>, const R: usize>(
    cx: Cx<'_>,
    index: [usize; R],
    base: &'a B,
    site: Use,
) -> Flow<&'a B::Item> {
    check(cx, base, index, site)?;
    // SAFETY: the index is in bounds, and a context exists only while a kernel runs.
    Ok(unsafe { &*base.element(index) })
}

/// `&mut base[index]`.
#[inline(always)]
pub fn at_mut<'a, B: SubscriptMut<R>, const R: usize>(
    cx: Cx<'_>,
    index: [usize; R],
    base: &'a mut B,
    site: Use,
) -> Flow<&'a mut B::Item> {
    check(cx, base, index, site)?;
    // SAFETY: as in `at`.
    Ok(unsafe { &mut *base.element_mut(index) })
}

/// One element of an atomic handle, and whether other threads may have it too.
#[derive(Clone, Copy)]
pub struct Cell<'a, T>(pub(crate) *mut T, pub(crate) bool, PhantomData<&'a ()>);

impl<'a, T> Cell<'a, T> {
    /// The same element as an integer of its size.
    #[inline(always)]
    pub(crate) fn cast<U>(self) -> Cell<'a, U> {
        const { assert!(size_of::<T>() == size_of::<U>()) };
        Cell(self.0.cast(), self.1, PhantomData)
    }
}

impl<'a, T> Cell<'a, num_complex::Complex<T>> {
    /// The real and the imaginary part, which `repr(C)` puts in that order.
    #[inline(always)]
    pub(crate) fn parts(self) -> [Cell<'a, T>; 2] {
        [0, 1].map(|part| Cell(self.0.cast::<T>().wrapping_add(part), self.1, PhantomData))
    }
}

// SAFETY: it is a reference to plain data, and never a capture, since it is not `Sync`.
unsafe impl<T: Data> Value for Cell<'_, T> {
    type Memory = Anywhere;

    fn ty() -> Type {
        Type::Ref(Box::new(T::ty()))
    }
}

/// The element of an atomic handle at `index`.
#[inline(always)]
pub fn cell<'a, B: Atomics<R>, const R: usize>(
    cx: Cx<'_>,
    index: [usize; R],
    base: &'a B,
    site: Use,
) -> Flow<Cell<'a, B::Item>> {
    check(cx, base, index, site)?;
    // A loop over an atomic may be waiting for an index that has faulted.
    if B::SHARED && cx.faults.raised() {
        return Err(Stop);
    }
    // SAFETY: the index is in bounds.
    Ok(Cell(unsafe { base.element(index) }, B::SHARED, PhantomData))
}

/// `base.extents()`.
#[inline(always)]
pub fn extents<const R: usize>(base: &impl Shaped<R>) -> [usize; R] {
    base.shape()
}

/// `base.len()`.
#[inline(always)]
pub fn len<const R: usize>(base: &impl Shaped<R>) -> usize {
    base.shape().into_iter().fold(1, usize::wrapping_mul)
}

/// The token of `is_empty`, or else of `len`.
pub enum Measure<const EMPTY: bool> {}

// SAFETY: only the methods below return it.
unsafe impl<const EMPTY: bool> Token for Measure<EMPTY> {
    fn fact() -> Fact {
        Fact::Length { is_empty: EMPTY }
    }
}

/// The methods of views and arrays whose names a user's type may have too.
#[allow(missing_docs)]
pub trait Length<const R: usize>: Shaped<R> + Sized {
    #[inline(always)]
    fn __device_len(&self, _: Cx<'_>) -> (Flow<usize>, PhantomData<Measure<false>>) {
        (Ok(len(self)), PhantomData)
    }

    #[inline(always)]
    fn __device_is_empty(&self, _: Cx<'_>) -> (Flow<bool>, PhantomData<Measure<true>>) {
        (Ok(len(self) == 0), PhantomData)
    }
}

impl<B: Shaped<R>, const R: usize> Length<R> for B {}

/// A subscript on its way to `usize`. An inherent method comes before a trait's, so an integer whose
/// type is still open becomes `usize`, as in plain Rust, while other unsigned types are accepted too.
pub struct Sub<T>(pub T);

impl Sub<usize> {
    /// One of several subscripts.
    #[inline(always)]
    pub fn __one(self) -> usize {
        self.0
    }

    /// All of the subscripts.
    #[inline(always)]
    pub fn __all(self) -> [usize; 1] {
        [self.0]
    }
}

/// The methods of [`Sub`] for other types.
pub trait Position<T>: Sized {
    /// The wrapped value.
    fn __value(self) -> T;

    /// One of several subscripts.
    #[inline(always)]
    fn __one(self) -> usize
    where
        T: Unsigned,
    {
        self.__value().widen()
    }

    /// All of the subscripts.
    #[inline(always)]
    fn __all<const R: usize>(self) -> [usize; R]
    where
        T: Subscripts<R>,
    {
        self.__value().widen_all()
    }
}

impl<T> Position<T> for Sub<T> {
    #[inline(always)]
    fn __value(self) -> T {
        self.0
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a subscript",
    note = "a subscript is an unsigned integer of up to 64 bits: convert it with `as usize`"
)]
pub trait Unsigned {
    fn widen(self) -> usize;
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a subscript here",
    note = "a subscript is an unsigned integer of up to 64 bits, or an array of one for each axis: convert it with `as usize`"
)]
pub trait Subscripts<const R: usize> {
    fn widen_all(self) -> [usize; R];
}

macro_rules! unsigned {
    ($($name:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Unsigned for $name {
            #[inline(always)]
            fn widen(self) -> usize {
                self as usize
            }
        }

        #[diagnostic::do_not_recommend]
        impl Subscripts<1> for $name {
            #[inline(always)]
            fn widen_all(self) -> [usize; 1] {
                [self as usize]
            }
        }
    )*};
}

unsigned!(u8, u16, u32, u64);

#[diagnostic::do_not_recommend]
impl<const R: usize> Subscripts<R> for [usize; R] {
    #[inline(always)]
    fn widen_all(self) -> [usize; R] {
        self
    }
}
