//! The types that a kernel can hold.

use std::mem::offset_of;

use crate::MemorySpace;
use crate::ir::{Access, Scalar, Type};
use crate::launch::Argument;

/// Plain data that a view can hold and a kernel can compute with: the numbers, `bool`, and arrays
/// and tuples of elements. All zeros is a valid value, and padding is allowed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not plain data that a view can hold",
    note = "use numbers, `bool`, or arrays and tuples of them; in generic code, add the bound `Element`"
)]
pub trait Element: Data + 'static {}

/// Anything that a kernel can name or pass to a device function.
///
/// # Safety
/// `ty`, `ACCESS` and `argument` describe the value truly, and `Memory` is that of any view in it.
#[diagnostic::on_unimplemented(
    message = "a device function cannot take `{Self}`",
    note = "pass plain data (numbers, `bool`, arrays and tuples), `&` or `&mut` to plain data, `&View`, an atomic handle or `&Team`",
    note = "in generic code, add the bound `Real`, `Int`, `Num` or `Element`"
)]
pub unsafe trait Value {
    /// The memory space that the value ties a kernel to, or `Anywhere`.
    type Memory;

    /// What a kernel that captures the value does with it.
    const ACCESS: Access = Access::Read;

    /// The type on a device.
    fn ty() -> Type;

    /// The value as a launch's argument.
    #[inline]
    fn argument(&self) -> Argument<'_> {
        Argument::Data(std::ptr::from_ref(self).cast())
    }
}

/// A value that holds no reference, and so means the same wherever its bytes are.
///
/// # Safety
/// `ty` is a scalar, an array or a record, with the layout of `Self`.
#[diagnostic::on_unimplemented(
    message = "a kernel needs plain data here, and `{Self}` is not",
    note = "plain data is numbers, `bool`, and arrays and tuples of them; in generic code, add the bound `Real`, `Int`, `Num` or `Element`",
    note = "a reference or a view can only be bound by an immutable `let`, or passed to a device function"
)]
pub unsafe trait Data: Value<Memory = Anywhere> + Copy + Send + Sync {
    /// `N` values, with each field of a tuple in an array of its own, so that a loop over them vectorises.
    type Columns<const LANES: usize>: Columns<Self>;
}

/// Several values of type `T`.
#[allow(missing_docs)]
pub trait Columns<T> {
    fn splat(value: T) -> Self;
    fn get(&self, lane: usize) -> T;
    fn set(&mut self, lane: usize, value: T);
}

impl<T: Copy, const N: usize> Columns<T> for [T; N] {
    #[inline(always)]
    fn splat(value: T) -> Self {
        [value; N]
    }

    #[inline(always)]
    fn get(&self, lane: usize) -> T {
        self[lane]
    }

    #[inline(always)]
    fn set(&mut self, lane: usize, value: T) {
        self[lane] = value;
    }
}

/// What a shared reference in a kernel can point to.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot use a reference to `{Self}`",
    note = "refer to plain data, a `View` or a `Team`; in place of a slice, use a fixed array or a view"
)]
pub trait Referent: Value {}

#[diagnostic::do_not_recommend]
impl<T: Data> Referent for T {}

/// The memory space of a value that holds no view.
pub enum Anywhere {}

/// A value's memory space, if a kernel that runs on `M` may capture it.
#[diagnostic::on_unimplemented(
    message = "this kernel uses a view in `{Self}`, but the space runs on `{M}`",
    note = "make the view with this space, or copy it there; an `AnySpace` takes a view after `as_any` or `into_any`"
)]
pub trait Within<M> {}

#[diagnostic::do_not_recommend]
impl<M: MemorySpace> Within<M> for Anywhere {}
#[diagnostic::do_not_recommend]
impl<M: MemorySpace> Within<M> for M {}

// SAFETY: all is as for the referent. A reference to a view is that view.
unsafe impl<T: Referent> Value for &T {
    type Memory = T::Memory;
    const ACCESS: Access = T::ACCESS;

    fn ty() -> Type {
        match T::ty() {
            view @ Type::View { .. } => view,
            data => Type::Ref(Box::new(data)),
        }
    }

    #[inline]
    fn argument(&self) -> Argument<'_> {
        T::argument(self)
    }
}

// SAFETY: it is a reference to plain data, and never a capture, since it is not `Copy`.
#[diagnostic::do_not_recommend]
unsafe impl<T: Data> Value for &mut T {
    type Memory = Anywhere;

    fn ty() -> Type {
        Type::Ref(Box::new(T::ty()))
    }
}

/// Makes a type plain data. The caller vouches that `$ty` is its layout.
macro_rules! unsafe_data {
    ([$($generics:tt)*] $name:ty => $ty:expr) => {
        unsafe_data!([$($generics)*] $name => $ty, <LANES> [Self; LANES]);
    };
    ([$($generics:tt)*] $name:ty => $ty:expr, <$lanes:ident> $columns:ty) => {
        // SAFETY: the caller vouches for the layout, and the type holds no view.
        unsafe impl<$($generics)*> $crate::value::Value for $name {
            type Memory = $crate::value::Anywhere;

            fn ty() -> $crate::ir::Type {
                $ty
            }
        }

        // SAFETY: as above.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> $crate::value::Data for $name {
            type Columns<const $lanes: usize> = $columns;
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::kernel::Readable for $name {
            type Handle<'a>
                = &'a Self
            where
                Self: 'a;

            #[inline(always)]
            fn handle(&self) -> &Self {
                self
            }
        }
    };
}
pub(crate) use unsafe_data;

macro_rules! scalars {
    ($($name:ty => $scalar:ident),*) => {$(
        unsafe_data!([] $name => Type::Scalar(Scalar::$scalar));
        #[diagnostic::do_not_recommend]
        impl Element for $name {}
    )*};
}

scalars!(bool => Bool, f32 => F32, f64 => F64);
scalars!(i8 => I8, i16 => I16, i32 => I32, i64 => I64, i128 => I128, isize => I64);
scalars!(u8 => U8, u16 => U16, u32 => U32, u64 => U64, u128 => U128, usize => U64);

unsafe_data!([T: Data, const N: usize] [T; N] => Type::Array(Box::new(T::ty()), N));
impl<T: Element, const N: usize> Element for [T; N] {}

unsafe_data!([] () => Type::record::<Self>(Vec::new()));
#[diagnostic::do_not_recommend]
impl Element for () {}

/// The columns of a tuple.
pub struct Fields<C>(C);

macro_rules! tuples {
    ($(($($name:ident $field:tt),*))*) => {$(
        unsafe_data!(
            [$($name: Data),*] ($($name,)*) => Type::record::<Self>(vec![$((offset_of!(Self, $field), $name::ty())),*]),
            <LANES> Fields<($(Column<$name, LANES>,)*)>
        );

        #[diagnostic::do_not_recommend]
        impl<$($name: Element),*> Element for ($($name,)*) {}

        impl<$($name: Data,)* const N: usize> Columns<($($name,)*)> for Fields<($(Column<$name, N>,)*)> {
            #[inline(always)]
            fn splat(value: ($($name,)*)) -> Self {
                Self(($(Column(Columns::splat(value.$field)),)*))
            }

            #[inline(always)]
            fn get(&self, lane: usize) -> ($($name,)*) {
                ($((self.0).$field.0.get(lane),)*)
            }

            #[inline(always)]
            fn set(&mut self, lane: usize, value: ($($name,)*)) {
                $((self.0).$field.0.set(lane, value.$field);)*
            }
        }
    )*};
}

/// The columns of one field.
pub struct Column<T: Data, const N: usize>(T::Columns<N>);

tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10, L 11)
}
