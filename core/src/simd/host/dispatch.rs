//! The choice of instructions. `cx.isa()` is a constant in each inner loop, so one arm of each choice is left.

#[cfg(target_arch = "x86_64")]
use {
    super::x86::{self, avx2, avx512, count, sse2},
    crate::context::Isa,
    std::arch::x86_64::{__m128i, __m256i, __m512i},
};

use super::operation::Operation;
use crate::Num;
use crate::context::Cx;
use crate::simd::{Simd, Width};

/// Returns from the widest arm that the processor has, whose registers the lanes fill, and whose condition
/// holds. A constant condition keeps the other arms from being compiled at all.
macro_rules! widest {
    ($cx:ident, $lane:ty, $($register:ident: $isa:pat, if $condition:expr => $call:expr;)*) => {
        let _ = $cx;
        $(
            #[cfg(target_arch = "x86_64")]
            if const { count::<$register, $lane, W>() > 0 && $condition } {
                if matches!($cx.isa(), $isa) {
                    // SAFETY: a context names only a set that the processor has. The condition is the callee's.
                    return unsafe { $call };
                }
            }
        )*
    };
}

/// Applies an operation to each lane.
#[inline(always)]
pub fn each<O: Operation<T, N>, T: Num, W: Width, const N: usize>(
    cx: Cx<'_>,
    vectors: [Simd<T, W>; N],
) -> Simd<O::Output, W> {
    widest! { cx, T,
        __m512i: Isa::Avx512, if O::KINDS[2] & T::__KIND != 0 => avx512::each::<O, T, W, N>(&vectors);
        __m256i: Isa::Avx512 | Isa::Avx2, if O::KINDS[1] & T::__KIND != 0 => avx2::each::<O, T, W, N>(&vectors);
        __m128i: _, if O::KINDS[0] & T::__KIND != 0 => sse2::each::<O, T, W, N>(&vectors);
    }
    Simd::from_fn(
        #[inline(always)]
        |lane| {
            let mut operands = [T::ZERO; N];
            for operand in 0..N {
                operands[operand] = vectors[operand].as_slice()[lane];
            }
            O::lane(operands)
        },
    )
}

/// The value in every lane.
#[inline(always)]
pub fn splat<T: Num, W: Width>(cx: Cx<'_>, value: T) -> Simd<T, W> {
    widest! { cx, T,
        __m512i: Isa::Avx512, if T::__KIND != 0 => avx512::splat(std::mem::transmute_copy(&value));
        __m256i: Isa::Avx512 | Isa::Avx2, if T::__KIND != 0 => avx2::splat(std::mem::transmute_copy(&value));
        __m128i: _, if T::__KIND != 0 => sse2::splat(std::mem::transmute_copy(&value));
    }
    Simd::from_fn(|_| value)
}

/// Whether any lane is set, where each is all ones or all zeros.
#[inline(always)]
pub fn any<T: Num, W: Width>(cx: Cx<'_>, words: Simd<T, W>) -> bool {
    widest! { cx, T,
        __m512i: Isa::Avx512, if true => avx512::any(&words);
        __m256i: Isa::Avx512 | Isa::Avx2, if true => avx2::any(&words);
        __m128i: _, if true => sse2::any(&words);
    }
    words.as_slice().iter().fold(false, |any, &word| any | (word != T::ZERO))
}

/// `table[index]` in each lane, or zero past its end.
#[inline(always)]
pub fn lookup<T: Num, W: Width, const N: usize>(
    cx: Cx<'_>,
    indices: Simd<u8, W>,
    table: &[T; N],
) -> Simd<T, W> {
    widest! { cx, u8,
        __m512i: Isa::Avx512, if size_of::<T>() == 1 && N <= 256 => x86::lookup_avx512(&indices, table);
        __m256i: Isa::Avx512 | Isa::Avx2, if size_of::<T>() == 1 && N <= 256 => x86::lookup_avx2(&indices, table);
        __m128i: Isa::Avx512 | Isa::Avx2, if size_of::<T>() == 1 && N <= 256 => x86::lookup_ssse3(&indices, table);
    }
    Simd::from_fn(|lane| table.get(usize::from(indices.as_slice()[lane])).map_or(T::ZERO, |&entry| entry))
}
