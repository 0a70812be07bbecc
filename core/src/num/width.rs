//! How many lanes a vector has.

use super::{Int, Num};

/// The number of lanes in a [`Simd`](crate::simd::Simd), which is either [`Native`] or [`Fixed`].
///
/// [`Simd`](crate::simd::Simd) has an example.
pub trait Width: Storage + Copy + Send + Sync + 'static {
    /// The lanes on the host, whatever its instruction set.
    const HOST: usize;
    /// The lanes on CUDA, HIP and OpenCL.
    const DEVICE: usize;
}

/// Seals [`Width`].
///
/// # Safety
/// `Array<T>` begins with `Width::HOST` values of `T`, and has no other field.
pub unsafe trait Storage {
    #[doc(hidden)]
    type Array<T: Num>: Copy + Send + Sync;
    /// Whether a device has the same lanes as the host.
    #[doc(hidden)]
    const FIXED: bool;
}

/// A width of `N` lanes on every execution space, from 1 to 256. [`Simd`](crate::simd::Simd) has an example.
#[derive(Clone, Copy, Debug)]
pub enum Fixed<const N: usize> {}

impl<const N: usize> Width for Fixed<N> {
    const HOST: usize = {
        assert!(N >= 1 && N <= 256, "a `Fixed` vector has from 1 to 256 lanes");
        N
    };
    const DEVICE: usize = Self::HOST;
}

// SAFETY: it is the array.
unsafe impl<const N: usize> Storage for Fixed<N> {
    type Array<T: Num> = [T; N];
    const FIXED: bool = true;
}

/// The width that suits the number `L` on the hardware. [`Lanes`](crate::simd::Lanes) has an example.
///
/// On the host it holds 64 bytes of `L`. On a device it holds one register of 4 bytes, or else one lane. Numbers of one
/// size have the same width.
pub type Native<L> = <L as Lane>::__Native;

/// What [`Native`] stands for: the width that has `N` lanes on the host.
#[derive(Clone, Copy, Debug)]
pub enum NativeWidth<const N: usize> {}

impl<const N: usize> Width for NativeWidth<N> {
    const HOST: usize = {
        assert!(N.is_power_of_two() && N >= 4 && N <= 64, "name this width as `Native<L>`");
        N
    };
    const DEVICE: usize = Self::HOST.div_ceil(16);
}

/// Keeps a vector on the stack within its cache lines.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Aligned<A>(A);

// SAFETY: the array is the only field.
unsafe impl<const N: usize> Storage for NativeWidth<N> {
    type Array<T: Num> = Aligned<[T; N]>;
    const FIXED: bool = false;
}

/// What vectors need to know of a number.
#[allow(missing_docs)]
pub trait Lane {
    /// One of [`kind`], or 0 for a number that no instruction works on.
    const __KIND: u16;
    type __Native: Width;
    /// The signed integer of this size.
    type __Word: Int;
}

/// The types of lane that instructions tell apart, as sets.
pub(crate) mod kind {
    pub const I8: u16 = 1 << 0;
    pub const U8: u16 = 1 << 1;
    pub const I16: u16 = 1 << 2;
    pub const U16: u16 = 1 << 3;
    pub const I32: u16 = 1 << 4;
    pub const U32: u16 = 1 << 5;
    pub const I64: u16 = 1 << 6;
    pub const U64: u16 = 1 << 7;
    pub const F32: u16 = 1 << 8;
    pub const F64: u16 = 1 << 9;
    pub const OTHER: u16 = 0;
}

/// Lets numbers be lanes, given the kind of each and the signed integer of its size.
macro_rules! lane {
    ($($name:ty => $kind:ident, $word:ty);* $(;)?) => {$(
        impl Lane for $name {
            const __KIND: u16 = kind::$kind;
            type __Native = NativeWidth<{ 64 / size_of::<$name>() }>;
            type __Word = $word;
        }

        const _: () = assert!(size_of::<$name>() == size_of::<$word>());
    )*};
}

lane! {
    i8 => I8, i8; i16 => I16, i16; i32 => I32, i32; i64 => I64, i64; isize => I64, i64; i128 => OTHER, i128;
    u8 => U8, i8; u16 => U16, i16; u32 => U32, i32; u64 => U64, i64; usize => U64, i64; u128 => OTHER, i128;
    f32 => F32, i32; f64 => F64, i64; half::f16 => OTHER, i16; half::bf16 => OTHER, i16;
}
