//! Compile-time checks of our function types against the vendors' Rust bindings.

use std::ffi::c_void;

use crate::Function;

/// Our type may stand for `Theirs` in a C function's signature.
///
/// `Vendor` is a type of the backend's own, which lets it implement the trait for foreign types.
#[diagnostic::on_unimplemented(
    message = "einkorn declares `{Self}` where the vendor's bindings have `{Theirs}`"
)]
pub trait StandsFor<Vendor, Theirs> {}

macro_rules! identities {
    ($($type:ty),*) => { $(impl<V> StandsFor<V, $type> for $type {})* };
}
identities!(i8, u8, i32, u32, u64, usize, f32, c_void);

impl<V, Theirs, Ours: StandsFor<V, Theirs>> StandsFor<V, *mut Theirs> for *mut Ours {}
impl<V, Theirs, Ours: StandsFor<V, Theirs>> StandsFor<V, *const Theirs> for *const Ours {}

/// Lists the types that stand for a vendor's enums and pointers, and checks that their sizes agree.
#[macro_export]
macro_rules! stands_for {
    ($vendor:ty; $($ours:ty => $($theirs:ty),+;)*) => {$($(
        impl $crate::StandsFor<$vendor, $theirs> for $ours {}
        const _: () = assert!(size_of::<$ours>() == size_of::<$theirs>());
    )+)*};
}

macro_rules! arity {
    ($($ours:ident $theirs:ident),*) => {
        impl<R, $($ours),*> Function<unsafe extern "C" fn($($ours),*) -> R> {
            /// Compiles only if this type stands for that of a Rust wrapper, such as cudarc has.
            pub fn check_wrapper<V, S, $($theirs),*>(self, _: V, _: unsafe fn($($theirs),*) -> S)
            where
                R: StandsFor<V, S>,
                $($ours: StandsFor<V, $theirs>),*
            {
            }

            /// Compiles only if this type stands for that of a foreign function, such as hip-sys has.
            pub fn check_foreign<V, S, $($theirs),*>(self, _: V, _: unsafe extern "C" fn($($theirs),*) -> S)
            where
                R: StandsFor<V, S>,
                $($ours: StandsFor<V, $theirs>),*
            {
            }
        }
    };
}
arity!(A1 B1);
arity!(A1 B1, A2 B2);
arity!(A1 B1, A2 B2, A3 B3);
arity!(A1 B1, A2 B2, A3 B3, A4 B4);
arity!(A1 B1, A2 B2, A3 B3, A4 B4, A5 B5, A6 B6);
arity!(A1 B1, A2 B2, A3 B3, A4 B4, A5 B5, A6 B6, A7 B7, A8 B8, A9 B9, A10 B10, A11 B11);

/// Looks up one function, or those of a struct, and passes each with its name to the backend's macro `$check`.
/// A struct's other fields follow its functions, after a semicolon.
#[macro_export]
macro_rules! bind {
    ($library:ident, $check:ident, $name:ident as $type:ty) => {{
        let function: $type = $library.function(stringify!($name))?;
        $check!(function, $name);
        function
    }};
    ($library:ident, $check:ident, $type:ident { $($field:ident: $name:ident),*; $($others:tt)* }) => {{
        let bound = $type { $($field: $library.function(stringify!($name))?,)* $($others)* };
        $($check!(bound.$field, $name);)*
        bound
    }};
}
