//! What a kernel takes from its surroundings.

use std::marker::PhantomData;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use super::Body;
use crate::host::Cx;
use crate::ir::{Access, Type};
use crate::launch::{Argument, Arguments};
use crate::value::{Data, Value, Within};

/// A value that a kernel can take by copy.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot capture `{Self}`",
    note = "it can capture numbers, `bool`, arrays and tuples of them, and atomic handles; copy what it needs into a variable first",
    note = "subscript a view, as in `x[i]`, or pass `&x` to a device function; in generic code, add the bound `Real`, `Int`, `Num` or `Element`"
)]
pub trait Capture: Value + Copy + Sync {}

#[diagnostic::do_not_recommend]
impl<T: Value + Copy + Sync> Capture for T {}

/// Something that a kernel can subscript or borrow, and does not write.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot subscript or borrow `{Self}`",
    note = "put the data in a `View`, as with `View::from_slice`, or in a fixed array; a field of a struct can be used by its path, as in `self.x[i]`"
)]
pub trait Readable {
    /// What the kernel holds.
    type Handle<'a>: Lend
    where
        Self: 'a;

    /// Borrows it for a kernel.
    fn handle(&self) -> Self::Handle<'_>;
}

/// A kernel's shared borrow of a capture.
pub trait Lend: Deref + Capture {
    /// The borrow for one run of the closure, which knows what a fast `cx` implies.
    fn lend(self, cx: Cx<'_>) -> Self;
}

impl<T> Lend for &T
where
    Self: Capture,
{
    #[inline(always)]
    fn lend(self, _: Cx<'_>) -> Self {
        self
    }
}

/// Something whose elements a kernel can write.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot write to `{Self}`",
    note = "it can write the elements of a `View`, a `&mut View` or a `ViewMut`; all else that it captures is read-only"
)]
pub trait Writable {
    /// What the kernel holds.
    type Handle<'a>: Claim
    where
        Self: 'a;

    /// Borrows it for a kernel.
    fn handle(&mut self) -> Self::Handle<'_>;
}

/// A kernel's mutable borrow of a view, which all of its indices share.
pub trait Claim: Capture {
    /// The view for one run of the closure. It lends one element at a time.
    type Claimed;

    /// # Safety
    /// No element is written through one claim and used through another at once.
    unsafe fn claim(self, cx: Cx<'_>) -> Self::Claimed;
}

macro_rules! forward {
    ($name:ident $mutable:tt: $($pointer:ty),*) => {
        $(forward!($name $mutable $pointer);)*
    };
    ($name:ident [$($mutable:tt)?] $pointer:ty) => {
        #[diagnostic::do_not_recommend]
        impl<T: $name> $name for $pointer {
            type Handle<'a> = T::Handle<'a> where Self: 'a;

            #[inline(always)]
            fn handle(&$($mutable)? self) -> T::Handle<'_> {
                T::handle(self)
            }
        }
    };
}

forward!(Readable []: &T, &mut T, Box<T>, Rc<T>, Arc<T>);
forward!(Writable [mut]: &mut T, Box<T>);

/// Lets one spelling borrow both a mutable variable and an immutable one that holds `&mut`.
pub trait Reborrow {
    /// `self`.
    #[inline(always)]
    fn __reborrow(&mut self) -> &mut Self {
        self
    }
}

impl<T: ?Sized> Reborrow for T {}

/// The handle of a capture that is read.
#[inline(always)]
pub fn read<T: Readable + ?Sized>(source: &T) -> T::Handle<'_> {
    source.handle()
}

/// The handle of a view that is written.
#[inline(always)]
pub fn write<T: Writable + ?Sized>(target: &mut T) -> T::Handle<'_> {
    target.handle()
}

/// A reducer's capture. It is an identity to type inference, so the operator can still decide a literal's type.
#[inline(always)]
pub fn copy<T: Data>(value: &T) -> T {
    *value
}

/// Whether a closure that borrows a name has captured nothing, so that the name is a `const` or a `static`.
#[inline(always)]
pub fn is_constant<F: Fn()>(_: &F) -> bool {
    size_of::<F>() == 0
}

/// One capture and the list of those after it.
///
/// It keeps its type's functions, and so needs no bound. A type that cannot be captured is then one
/// error, where it is named, and not another at the launch.
pub struct Held<T, M, Rest> {
    value: T,
    describe: fn() -> (Type, Access),
    argument: fn(&T) -> Argument<'_>,
    constant: bool,
    rest: Rest,
    memory: PhantomData<fn() -> M>,
}

impl<T, M, Rest> Held<T, M, Rest> {
    /// The capture at the front.
    #[inline(always)]
    pub fn first(&self) -> &T {
        &self.value
    }
}

/// Puts a capture in front of a list, which ends in `()`.
#[inline(always)]
pub fn capture<T: Capture, Rest>(value: &T, constant: bool, rest: Rest) -> Held<T, T::Memory, Rest> {
    let describe = || (T::ty(), T::ACCESS);
    Held { value: *value, describe, argument: T::argument, constant, rest, memory: PhantomData }
}

/// What lowering needs to know of a capture.
pub struct CaptureType {
    /// Its type.
    pub ty: Type,
    /// What the kernel does with it.
    pub access: Access,
    /// Whether every launch of this kernel type has the same value.
    pub constant: bool,
}

/// A list of captures.
pub trait Captures: Sync {
    const LENGTH: usize;
    fn describe(&self, types: &mut Vec<CaptureType>);
    fn get(&self, capture: usize) -> Argument<'_>;
}

/// A list of captures whose views are all in `M`.
pub trait CapturesWithin<M> {}

impl Captures for () {
    const LENGTH: usize = 0;

    fn describe(&self, _: &mut Vec<CaptureType>) {}

    fn get(&self, _: usize) -> Argument<'_> {
        unreachable!("a program asks only for its own captures")
    }
}

impl<T: Sync, M, Rest: Captures> Captures for Held<T, M, Rest> {
    const LENGTH: usize = Rest::LENGTH + 1;

    fn describe(&self, types: &mut Vec<CaptureType>) {
        let (ty, access) = (self.describe)();
        types.push(CaptureType { ty, access, constant: self.constant });
        self.rest.describe(types);
    }

    #[inline]
    fn get(&self, capture: usize) -> Argument<'_> {
        if capture == 0 { (self.argument)(&self.value) } else { self.rest.get(capture - 1) }
    }
}

impl<M> CapturesWithin<M> for () {}
impl<M, T, Own: Within<M>, Rest: CapturesWithin<M>> CapturesWithin<M> for Held<T, Own, Rest> {}

/// A kernel's captures, and then its reducer as one more.
pub struct WithReducer<'a> {
    captures: &'a dyn Arguments,
    length: usize,
    reducer: Argument<'a>,
}

impl<'a> WithReducer<'a> {
    #[inline]
    pub(crate) fn new<B: Body>(body: &'a B, reducer: &'a impl Data) -> Self {
        Self { captures: body, length: B::CAPTURES, reducer: Value::argument(reducer) }
    }
}

impl Arguments for WithReducer<'_> {
    fn get(&self, capture: usize) -> Argument<'_> {
        if capture == self.length { self.reducer } else { self.captures.get(capture) }
    }
}
