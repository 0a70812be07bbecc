//! The element types that NumPy and einkorn share.

use einkorn_core::{Complex, Element, f16};

/// An element of an `.npy` file: `bool`, an integer of up to 64 bits, `f16`, `f32`, `f64`, or a `Complex` of the last two.
pub trait Dtype: Element + Coded {}

impl<T: Element + Coded> Dtype for T {}

/// # Safety
/// The type has no padding. Any bytes are a value, or its letter is `b` and it is `bool`.
pub unsafe trait Coded {
    /// NumPy's letter for its kind.
    #[doc(hidden)]
    const __LETTER: char;
}

macro_rules! letters {
    ($($letter:literal: $($element:ty),*;)*) => {$($(
        // SAFETY: it is `bool`, a number or a pair of floats.
        unsafe impl Coded for $element {
            const __LETTER: char = $letter;
        }
    )*)*};
}

letters! {
    'b': bool;
    'i': i8, i16, i32, i64, isize;
    'u': u8, u16, u32, u64, usize;
    'f': f16, f32, f64;
    'c': Complex<f32>, Complex<f64>;
}

pub(super) fn descr<T: Dtype>() -> String {
    format!("{}{}{}", if size_of::<T>() == 1 { '|' } else { '<' }, T::__LETTER, size_of::<T>())
}

/// Whether a file of this type is big-endian, or why it does not hold `T`.
pub(super) fn is_swapped<T: Dtype>(found: &str) -> Result<bool, String> {
    let wanted = descr::<T>();
    if found.strip_prefix(['<', '>', '|', '=']).unwrap_or(found) == &wanted[1..] {
        return Ok(found.starts_with('>'));
    }
    let found: String = found.escape_debug().take(40).collect();
    Err(format!("its dtype is '{found}', and a view of {} needs '{wanted}'", std::any::type_name::<T>()))
}

/// Makes a file's bytes into elements.
pub(super) fn mend<T: Dtype>(bytes: &mut [u8], swapped: bool) {
    if T::__LETTER == 'b' {
        bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
    } else if swapped {
        let number = size_of::<T>() / if T::__LETTER == 'c' { 2 } else { 1 };
        bytes.chunks_exact_mut(number).for_each(<[u8]>::reverse);
    }
}
