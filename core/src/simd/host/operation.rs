//! The operations that work lane by lane: what each does to one lane, and its x86 instructions.

#[cfg(target_arch = "x86_64")]
use {super::register::recast, crate::simd::kind::*, std::arch::x86_64::*};

use crate::{Int, Num, Real};

/// An operation on `N` lanes of type `T`.
///
/// Each `unsafe` function needs its instruction set, and `T` in that set's `KINDS`.
pub trait Operation<T, const N: usize> {
    /// It has the size of `T`.
    type Output: Num;

    fn lane(operands: [T; N]) -> Self::Output;

    /// The lanes for which SSE2, AVX2 and AVX-512 have an instruction.
    #[cfg(target_arch = "x86_64")]
    const KINDS: [u16; 3];
    #[cfg(target_arch = "x86_64")]
    unsafe fn sse2(operands: [__m128i; N]) -> __m128i;
    #[cfg(target_arch = "x86_64")]
    unsafe fn avx2(operands: [__m256i; N]) -> __m256i;
    #[cfg(target_arch = "x86_64")]
    unsafe fn avx512(operands: [__m512i; N]) -> __m512i;
}

/// A row gives the instructions of the three sets for some kinds of lane, with `_` for none.
macro_rules! operations {
    ($(
        $name:ident<$bound:ident, $count:literal> $operands:tt -> $output:ty = $lane:expr,
        { $($kinds:expr => $sse2:tt $avx2:tt $avx512:tt;)* }
    )*) => {$(
        pub enum $name {}

        impl<T: $bound> Operation<T, $count> for $name {
            type Output = $output;

            #[inline(always)]
            fn lane($operands: [T; $count]) -> $output {
                $lane
            }

            #[cfg(target_arch = "x86_64")]
            const KINDS: [u16; 3] = [
                0 $(| operations!(@kinds $kinds, $sse2))*,
                0 $(| operations!(@kinds $kinds, $avx2))*,
                0 $(| operations!(@kinds $kinds, $avx512))*,
            ];
            operations!(@set sse2, "sse2", __m128i, $count, $operands, $($kinds => $sse2)*);
            operations!(@set avx2, "avx2,fma", __m256i, $count, $operands, $($kinds => $avx2)*);
            operations!(@set avx512, "avx512f,avx512bw,avx512dq", __m512i, $count, $operands, $($kinds => $avx512)*);
        }
    )*};
    (@kinds $kinds:expr, _) => { 0 };
    (@kinds $kinds:expr, $instruction:tt) => { $kinds };
    (@set $set:ident, $features:literal, $register:ty, $count:literal, $operands:tt, $($kinds:expr => $instruction:tt)*) => {
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = $features)]
        #[inline]
        #[allow(unused_variables, clippy::redundant_closure_call)]
        unsafe fn $set($operands: [$register; $count]) -> $register {
            $(operations!(@row $kinds, $instruction, $operands);)*
            // SAFETY: the caller has found a row for `T`.
            unsafe { std::hint::unreachable_unchecked() }
        }
    };
    (@row $kinds:expr, _, $operands:tt) => {};
    (@row $kinds:expr, $instruction:tt, [$($operand:ident),*]) => {
        if const { T::__KIND & ($kinds) != 0 } {
            return recast($instruction($(recast($operand)),*));
        }
    };
}

/// All ones or all zeros.
#[inline(always)]
fn word<I: Int>(set: bool) -> I {
    if set { !I::ZERO } else { I::ZERO }
}

/// The masked distance in a register's first lane, as the shifts take it.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "sse2")]
#[inline]
fn distance<T: Int, R>(register: R) -> __m128i {
    // SAFETY: a register has at least 16 bytes, all initialised.
    let first = _mm_cvtsi128_si32(unsafe { std::mem::transmute_copy(&register) });
    _mm_cvtsi32_si128(first & (T::BITS as i32 - 1))
}

operations! {
    Add<Num, 2>[a, b] -> T = a.__add(b), {
        I8 | U8 => _mm_add_epi8 _mm256_add_epi8 _mm512_add_epi8;
        I16 | U16 => _mm_add_epi16 _mm256_add_epi16 _mm512_add_epi16;
        I32 | U32 => _mm_add_epi32 _mm256_add_epi32 _mm512_add_epi32;
        I64 | U64 => _mm_add_epi64 _mm256_add_epi64 _mm512_add_epi64;
        F32 => _mm_add_ps _mm256_add_ps _mm512_add_ps;
        F64 => _mm_add_pd _mm256_add_pd _mm512_add_pd;
    }
    Sub<Num, 2>[a, b] -> T = a.__sub(b), {
        I8 | U8 => _mm_sub_epi8 _mm256_sub_epi8 _mm512_sub_epi8;
        I16 | U16 => _mm_sub_epi16 _mm256_sub_epi16 _mm512_sub_epi16;
        I32 | U32 => _mm_sub_epi32 _mm256_sub_epi32 _mm512_sub_epi32;
        I64 | U64 => _mm_sub_epi64 _mm256_sub_epi64 _mm512_sub_epi64;
        F32 => _mm_sub_ps _mm256_sub_ps _mm512_sub_ps;
        F64 => _mm_sub_pd _mm256_sub_pd _mm512_sub_pd;
    }
    Mul<Num, 2>[a, b] -> T = a.__mul(b), {
        I16 | U16 => _mm_mullo_epi16 _mm256_mullo_epi16 _mm512_mullo_epi16;
        I32 | U32 => _ _mm256_mullo_epi32 _mm512_mullo_epi32;
        I64 | U64 => _ _ _mm512_mullo_epi64;
        F32 => _mm_mul_ps _mm256_mul_ps _mm512_mul_ps;
        F64 => _mm_mul_pd _mm256_mul_pd _mm512_mul_pd;
    }
    // Only for floats, whose division cannot fault.
    Div<Num, 2>[a, b] -> T = a.__div(b), {
        F32 => _mm_div_ps _mm256_div_ps _mm512_div_ps;
        F64 => _mm_div_pd _mm256_div_pd _mm512_div_pd;
    }
    And<Int, 2>[a, b] -> T = a & b, { !OTHER => _mm_and_si128 _mm256_and_si256 _mm512_and_si512; }
    Or<Int, 2>[a, b] -> T = a | b, { !OTHER => _mm_or_si128 _mm256_or_si256 _mm512_or_si512; }
    Xor<Int, 2>[a, b] -> T = a ^ b, { !OTHER => _mm_xor_si128 _mm256_xor_si256 _mm512_xor_si512; }

    // Every lane of `b` is the same.
    ShiftLeft<Int, 2>[a, b] -> T = a.__shl(b.cast()), {
        I16 | U16 => (|a, b| _mm_sll_epi16(a, distance::<T, __m128i>(b)))
            (|a, b| _mm256_sll_epi16(a, distance::<T, __m256i>(b))) (|a, b| _mm512_sll_epi16(a, distance::<T, __m512i>(b)));
        I32 | U32 => (|a, b| _mm_sll_epi32(a, distance::<T, __m128i>(b)))
            (|a, b| _mm256_sll_epi32(a, distance::<T, __m256i>(b))) (|a, b| _mm512_sll_epi32(a, distance::<T, __m512i>(b)));
        I64 | U64 => (|a, b| _mm_sll_epi64(a, distance::<T, __m128i>(b)))
            (|a, b| _mm256_sll_epi64(a, distance::<T, __m256i>(b))) (|a, b| _mm512_sll_epi64(a, distance::<T, __m512i>(b)));
    }
    ShiftRight<Int, 2>[a, b] -> T = a.__shr(b.cast()), {
        I16 => (|a, b| _mm_sra_epi16(a, distance::<T, __m128i>(b)))
            (|a, b| _mm256_sra_epi16(a, distance::<T, __m256i>(b))) (|a, b| _mm512_sra_epi16(a, distance::<T, __m512i>(b)));
        U16 => (|a, b| _mm_srl_epi16(a, distance::<T, __m128i>(b)))
            (|a, b| _mm256_srl_epi16(a, distance::<T, __m256i>(b))) (|a, b| _mm512_srl_epi16(a, distance::<T, __m512i>(b)));
        I32 => (|a, b| _mm_sra_epi32(a, distance::<T, __m128i>(b)))
            (|a, b| _mm256_sra_epi32(a, distance::<T, __m256i>(b))) (|a, b| _mm512_sra_epi32(a, distance::<T, __m512i>(b)));
        U32 => (|a, b| _mm_srl_epi32(a, distance::<T, __m128i>(b)))
            (|a, b| _mm256_srl_epi32(a, distance::<T, __m256i>(b))) (|a, b| _mm512_srl_epi32(a, distance::<T, __m512i>(b)));
        U64 => (|a, b| _mm_srl_epi64(a, distance::<T, __m128i>(b)))
            (|a, b| _mm256_srl_epi64(a, distance::<T, __m256i>(b))) (|a, b| _mm512_srl_epi64(a, distance::<T, __m512i>(b)));
    }

    SaturatingAdd<Int, 2>[a, b] -> T = a.saturating_add(b), {
        I8 => _mm_adds_epi8 _mm256_adds_epi8 _mm512_adds_epi8;
        U8 => _mm_adds_epu8 _mm256_adds_epu8 _mm512_adds_epu8;
        I16 => _mm_adds_epi16 _mm256_adds_epi16 _mm512_adds_epi16;
        U16 => _mm_adds_epu16 _mm256_adds_epu16 _mm512_adds_epu16;
    }
    SaturatingSub<Int, 2>[a, b] -> T = a.saturating_sub(b), {
        I8 => _mm_subs_epi8 _mm256_subs_epi8 _mm512_subs_epi8;
        U8 => _mm_subs_epu8 _mm256_subs_epu8 _mm512_subs_epu8;
        I16 => _mm_subs_epi16 _mm256_subs_epi16 _mm512_subs_epi16;
        U16 => _mm_subs_epu16 _mm256_subs_epu16 _mm512_subs_epu16;
    }
    // The instructions for floats treat NaN and zero in another way than a kernel does.
    Min<Num, 2>[a, b] -> T = a.__min(b), {
        I8 => _ _mm256_min_epi8 _mm512_min_epi8;
        U8 => _mm_min_epu8 _mm256_min_epu8 _mm512_min_epu8;
        I16 => _mm_min_epi16 _mm256_min_epi16 _mm512_min_epi16;
        U16 => _ _mm256_min_epu16 _mm512_min_epu16;
        I32 => _ _mm256_min_epi32 _mm512_min_epi32;
        U32 => _ _mm256_min_epu32 _mm512_min_epu32;
        I64 => _ _ _mm512_min_epi64;
        U64 => _ _ _mm512_min_epu64;
    }
    Max<Num, 2>[a, b] -> T = a.__max(b), {
        I8 => _ _mm256_max_epi8 _mm512_max_epi8;
        U8 => _mm_max_epu8 _mm256_max_epu8 _mm512_max_epu8;
        I16 => _mm_max_epi16 _mm256_max_epi16 _mm512_max_epi16;
        U16 => _ _mm256_max_epu16 _mm512_max_epu16;
        I32 => _ _mm256_max_epi32 _mm512_max_epi32;
        U32 => _ _mm256_max_epu32 _mm512_max_epu32;
        I64 => _ _ _mm512_max_epi64;
        U64 => _ _ _mm512_max_epu64;
    }

    Equal<Num, 2>[a, b] -> T::__Word = word(a == b), {
        I8 | U8 => _mm_cmpeq_epi8 _mm256_cmpeq_epi8 (|a, b| _mm512_movm_epi8(_mm512_cmpeq_epi8_mask(a, b)));
        I16 | U16 => _mm_cmpeq_epi16 _mm256_cmpeq_epi16 (|a, b| _mm512_movm_epi16(_mm512_cmpeq_epi16_mask(a, b)));
        I32 | U32 => _mm_cmpeq_epi32 _mm256_cmpeq_epi32 (|a, b| _mm512_movm_epi32(_mm512_cmpeq_epi32_mask(a, b)));
        I64 | U64 => _ _mm256_cmpeq_epi64 (|a, b| _mm512_movm_epi64(_mm512_cmpeq_epi64_mask(a, b)));
        F32 => _mm_cmpeq_ps (_mm256_cmp_ps::<_CMP_EQ_OQ>) (|a, b| _mm512_movm_epi32(_mm512_cmpeq_ps_mask(a, b)));
        F64 => _mm_cmpeq_pd (_mm256_cmp_pd::<_CMP_EQ_OQ>) (|a, b| _mm512_movm_epi64(_mm512_cmpeq_pd_mask(a, b)));
    }
    Greater<Num, 2>[a, b] -> T::__Word = word(a > b), {
        I8 => _mm_cmpgt_epi8 _mm256_cmpgt_epi8 (|a, b| _mm512_movm_epi8(_mm512_cmpgt_epi8_mask(a, b)));
        I16 => _mm_cmpgt_epi16 _mm256_cmpgt_epi16 (|a, b| _mm512_movm_epi16(_mm512_cmpgt_epi16_mask(a, b)));
        I32 => _mm_cmpgt_epi32 _mm256_cmpgt_epi32 (|a, b| _mm512_movm_epi32(_mm512_cmpgt_epi32_mask(a, b)));
        I64 => _ _mm256_cmpgt_epi64 (|a, b| _mm512_movm_epi64(_mm512_cmpgt_epi64_mask(a, b)));
        F32 => _mm_cmpgt_ps (_mm256_cmp_ps::<_CMP_GT_OQ>) (|a, b| _mm512_movm_epi32(_mm512_cmplt_ps_mask(b, a)));
        F64 => _mm_cmpgt_pd (_mm256_cmp_pd::<_CMP_GT_OQ>) (|a, b| _mm512_movm_epi64(_mm512_cmplt_pd_mask(b, a)));
    }
    GreaterOrEqual<Num, 2>[a, b] -> T::__Word = word(a >= b), {
        F32 => _mm_cmpge_ps (_mm256_cmp_ps::<_CMP_GE_OQ>) (|a, b| _mm512_movm_epi32(_mm512_cmple_ps_mask(b, a)));
        F64 => _mm_cmpge_pd (_mm256_cmp_pd::<_CMP_GE_OQ>) (|a, b| _mm512_movm_epi64(_mm512_cmple_pd_mask(b, a)));
    }

    MulAdd<Real, 3>[a, b, c] -> T = a.__mul_add(b, c), {
        F32 => _ _mm256_fmadd_ps _mm512_fmadd_ps;
        F64 => _ _mm256_fmadd_pd _mm512_fmadd_pd;
    }
    Sqrt<Real, 1>[a] -> T = a.sqrt(), {
        F32 => _mm_sqrt_ps _mm256_sqrt_ps _mm512_sqrt_ps;
        F64 => _mm_sqrt_pd _mm256_sqrt_pd _mm512_sqrt_pd;
    }
}
