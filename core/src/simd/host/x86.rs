//! Vectors as registers of SSE2, AVX2 and AVX-512.
//!
//! Each function here is compiled for its instruction set. It is inlined once its caller is, into the
//! inner loop for that set.

use std::arch::x86_64::*;
use std::mem::transmute_copy;

use super::operation::Operation;
use super::register::{Register, recast};
use crate::Num;
use crate::simd::{Simd, Width};

/// How many registers `R` the lanes fill, or 0 if they fill no whole number.
pub const fn count<R, T, W: Width>() -> usize {
    let bytes = W::HOST * size_of::<T>();
    if bytes.is_multiple_of(size_of::<R>()) { bytes / size_of::<R>() } else { 0 }
}

#[inline(always)]
fn get<R: Register, T: Num, W: Width>(vector: &Simd<T, W>, k: usize) -> R {
    assert!(k < const { count::<R, T, W>() });
    // SAFETY: the register lies within the lanes.
    unsafe { std::ptr::from_ref(vector).cast::<R>().add(k).read_unaligned() }
}

#[inline(always)]
fn set<R: Register, T: Num, W: Width>(vector: &mut Simd<T, W>, k: usize, register: R) {
    assert!(k < const { count::<R, T, W>() });
    // SAFETY: the register lies within the lanes, and any bits are a number.
    unsafe { std::ptr::from_mut(vector).cast::<R>().add(k).write_unaligned(register) }
}

macro_rules! sets {
    ($(
        $set:ident($features:literal): $register:ident $singles:ident $doubles:ident,
        splat: $splat8:ident $splat16:ident $splat32:ident $splat64:ident,
        any: $or:ident $signs:ident;
    )*) => {$(
        impl Register for $register {}
        impl Register for $singles {}
        impl Register for $doubles {}

        pub mod $set {
            use super::*;

            /// # Safety
            /// The operation has an instruction for `T` in this set.
            #[target_feature(enable = $features)]
            #[inline]
            pub unsafe fn each<O: Operation<T, N>, T: Num, W: Width, const N: usize>(
                vectors: &[Simd<T, W>; N],
            ) -> Simd<O::Output, W> {
                let mut result = Simd::ZERO;
                let mut k = 0;
                while k < const { count::<$register, T, W>() } {
                    let mut operands = [get(&vectors[0], k); N];
                    let mut operand = 1;
                    while operand < N {
                        operands[operand] = get(&vectors[operand], k);
                        operand += 1;
                    }
                    // SAFETY: the caller has checked for the instruction.
                    set(&mut result, k, unsafe { O::$set(operands) });
                    k += 1;
                }
                result
            }

            /// The lanes fill whole registers, and have up to 8 bytes.
            #[target_feature(enable = $features)]
            #[inline]
            pub fn splat<T: Num, W: Width>(word: T::__Word) -> Simd<T, W> {
                let register = match const { size_of::<T>() } {
                    1 => $splat8(word.cast()),
                    2 => $splat16(word.cast()),
                    4 => $splat32(word.cast()),
                    _ => $splat64(word.cast()),
                };
                let mut result = Simd::ZERO;
                let mut k = 0;
                while k < const { count::<$register, T, W>() } {
                    set(&mut result, k, register);
                    k += 1;
                }
                result
            }

            /// Whether any byte has its top bit set. The lanes fill whole registers.
            #[target_feature(enable = $features)]
            #[inline]
            pub fn any<T: Num, W: Width>(words: &Simd<T, W>) -> bool {
                let mut union = get(words, 0);
                let mut k = 1;
                while k < const { count::<$register, T, W>() } {
                    union = $or(union, get(words, k));
                    k += 1;
                }
                $signs(union) != 0
            }
        }
    )*};
}

sets! {
    sse2("sse2"): __m128i __m128 __m128d,
        splat: _mm_set1_epi8 _mm_set1_epi16 _mm_set1_epi32 _mm_set1_epi64x,
        any: _mm_or_si128 _mm_movemask_epi8;
    avx2("avx2,fma"): __m256i __m256 __m256d,
        splat: _mm256_set1_epi8 _mm256_set1_epi16 _mm256_set1_epi32 _mm256_set1_epi64x,
        any: _mm256_or_si256 _mm256_movemask_epi8;
    avx512("avx512f,avx512bw,avx512dq"): __m512i __m512 __m512d,
        splat: _mm512_set1_epi8 _mm512_set1_epi16 _mm512_set1_epi32 _mm512_set1_epi64,
        any: _mm512_or_si512 _mm512_movepi8_mask;
}

/// Sixteen entries of a table of bytes, with zeros past its end.
#[inline(always)]
fn piece<T: Num, const N: usize>(table: &[T; N], start: usize) -> __m128i {
    let mut entries = [T::ZERO; 16];
    let length = (N - start).min(16);
    entries[..length].copy_from_slice(&table[start..start + length]);
    // SAFETY: a number has at least one byte, and no padding.
    unsafe { transmute_copy(&entries) }
}

macro_rules! lookups {
    ($($name:ident($features:literal): $register:ident $spread:ident $splat:ident $sub:ident $adds:ident $shuffle:ident $or:ident;)*) => {$(
        /// The table has up to 256 bytes, and the indices fill whole registers.
        #[target_feature(enable = $features)]
        #[inline]
        pub fn $name<T: Num, W: Width, const N: usize>(indices: &Simd<u8, W>, table: &[T; N]) -> Simd<T, W> {
            let mut result = Simd::ZERO;
            for k in 0..const { count::<$register, u8, W>() } {
                let mut found = $splat(0);
                for sixteen in 0..N.div_ceil(16) {
                    // An index outside this piece gets its top bit set, for which a shuffle gives zero.
                    let within = $adds($sub(get(indices, k), $splat((16 * sixteen) as i8)), $splat(0x70));
                    found = $or(found, $shuffle($spread(piece(table, 16 * sixteen)), within));
                }
                set(&mut result, k, found);
            }
            result
        }
    )*};
}

lookups! {
    lookup_ssse3("ssse3"): __m128i recast _mm_set1_epi8 _mm_sub_epi8 _mm_adds_epu8 _mm_shuffle_epi8 _mm_or_si128;
    lookup_avx2("avx2"): __m256i _mm256_broadcastsi128_si256 _mm256_set1_epi8 _mm256_sub_epi8 _mm256_adds_epu8
        _mm256_shuffle_epi8 _mm256_or_si256;
    lookup_avx512("avx512f,avx512bw"): __m512i _mm512_broadcast_i32x4 _mm512_set1_epi8 _mm512_sub_epi8 _mm512_adds_epu8
        _mm512_shuffle_epi8 _mm512_or_si512;
}
