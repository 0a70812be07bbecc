// The 16-bit floats. They compute in f32, which has more than twice their digits, so that rounding the
// result of + - * / or a root again gives what one rounding would. `core/src/numbers` has the host's.

//: $T for f16 bf16
// A struct, so that no operator of C applies to it by mistake.
typedef struct {
    u16 bits;
} $T;

//: ek_to_bits_$T for f16 bf16
EK_FN u16 ek_to_bits_$T($T a) { return a.bits; }

//: ek_from_bits_$T for f16 bf16
EK_FN $T ek_from_bits_$T(u32 bits) {
    const $T a = {(u16)bits};
    return a;
}

//: ek_f16_to_f32 on cuda hip
EK_FN f32 ek_f16_to_f32(f16 a) {
#if defined(__CUDA_ARCH__)
    f32 wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(a.bits));
    return wide;
#elif defined(__AMDGCN__)
    return (f32)__builtin_bit_cast(_Float16, a.bits);
#else
    const u32 sign = (a.bits & 0x8000U) << 16, size = a.bits & 0x7fffU;
    if (size < 0x400) return ek_from_bits_f32(sign | ek_to_bits_f32((f32)size * 0x1p-24f));
    return ek_from_bits_f32(sign | ((size << 13) + ((size < 0x7c00 ? 112U : 224U) << 23)));
#endif
}

//: ek_f32_to_f16 on cuda hip
EK_FN f16 ek_f32_to_f16(f32 a) {
#if defined(__CUDA_ARCH__)
    u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(a));
    return ek_from_bits_f16(bits);
#elif defined(__AMDGCN__)
    // Else a product and its conversion become one multiply-add of zero, which loses the sign of -0.
    asm("" : "+v"(a));
    return ek_from_bits_f16(__builtin_bit_cast(u16, (_Float16)a));
#else
    const u32 sign = ek_to_bits_f32(a) >> 16 & 0x8000U, size = ek_to_bits_f32(a) & 0x7fffffffU;
    if (size >= 143U << 23) return ek_from_bits_f16(sign | (a != a ? 0x7e00 : 0x7c00));
    if (size < 113U << 23) return ek_from_bits_f16(sign | ek_to_bits_f32(ek_from_bits_f32(size) + 0.5f));
    return ek_from_bits_f16(sign | (size - (112U << 23) + 0xfff + (size >> 13 & 1)) >> 13);
#endif
}

//: ek_f16_to_f32 on opencl
// Every OpenCL device can load and store a half, subnormals included, without cl_khr_fp16.
EK_FN f32 ek_f16_to_f32(f16 a) { return vload_half(0, (const __private half*)&a.bits); }

//: ek_f32_to_f16 on opencl
EK_FN f16 ek_f32_to_f16(f32 a) {
    u16 bits;
    vstore_half_rte(a, 0, (__private half*)&bits);
    return ek_from_bits_f16(bits);
}

//: ek_bf16_to_f32
EK_FN f32 ek_bf16_to_f32(bf16 a) { return ek_from_bits_f32((u32)a.bits << 16); }

//: ek_f32_to_bf16
EK_FN bf16 ek_f32_to_bf16(f32 a) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800 && !defined(__OPENCL_VERSION__)
    u16 bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(a));
    return ek_from_bits_bf16(bits);
#else
    const u32 bits = ek_to_bits_f32(a);
    return ek_from_bits_bf16(a != a ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
#endif
}

//: ek_to_odd
// Turns a number that was rounded to the nearest into one rounded to odd, which a second rounding cannot
// mistake for a tie. The flags say whether the exact value is nearer to zero, or further from it.
EK_FN f32 ek_to_odd(f32 a, bool nearer, bool further) {
    return ek_from_bits_f32((ek_to_bits_f32(a) - nearer) | (u32)(nearer || further));
}

//: ek_f64_to_odd
EK_FN f32 ek_f64_to_odd(f64 a) {
    const f32 nearest = (f32)a;
    return ek_to_odd(nearest, fabs(a) < fabs((f64)nearest), fabs(a) > fabs((f64)nearest));
}

//: ek_$T_to_odd for u32 u64
EK_FN f32 ek_$T_to_odd($T a) {
    const $T lost = (($T)1 << ($BITS - 24 - ek_leading_zeros_$T(a | 1 << 23))) - 1;
    return (f32)((a | ((a & lost) + lost)) & ~lost);
}

//: ek_$T_to_odd for i32 i64
EK_FN f32 ek_$T_to_odd($T a) {
    const f32 size = ek_$U_to_odd(a < 0 ? 0 - ($U)a : ($U)a);
    return a < 0 ? -size : size;
}

//: ek_u128_to_odd
EK_FN f32 ek_u128_to_odd(u128 a) {
    if (a.high == 0) return ek_u64_to_odd(a.low);
    const u32 zeros = ek_leading_zeros_u64(a.high);
    const u128 top = ek_shl_u128(a, zeros);
    return ek_u64_to_odd(top.high | (top.low != 0)) * (f32)((u64)1 << (63 - zeros)) * 2;
}

//: ek_i128_to_odd
EK_FN f32 ek_i128_to_odd(i128 a) {
    const f32 size = ek_u128_to_odd(ek_negate_if(a.high, a));
    return a.high >> 63 ? -size : size;
}

//: ek_neg_$T for f16 bf16
EK_FN $T ek_neg_$T($T a) { return ek_from_bits_$T(a.bits ^ 0x8000U); }

//: ek_abs_$T for f16 bf16
EK_FN $T ek_abs_$T($T a) { return ek_from_bits_$T(a.bits & 0x7fffU); }

//: ek_copysign_$T for f16 bf16
EK_FN $T ek_copysign_$T($T a, $T sign) { return ek_from_bits_$T((a.bits & 0x7fffU) | (sign.bits & 0x8000U)); }

//: ek_mul_add_$T for f16 bf16
EK_FN $T ek_mul_add_$T($T a, $T b, $T c) {
    const f32 x = ek_$T_to_f32(a), y = ek_$T_to_f32(b), z = ek_$T_to_f32(c);
    // The product is exact wherever the sum can come near a tie, and so then is the error.
    const f32 product = x * y, sum = fma(x, y, z);
    const f32 error = fabs(product) > fabs(z) ? z - (sum - product) : product - (sum - z);
    const f32 outward = fabs(product) > 0x1.fffffep127f || sum == 0 ? 0.0f : sum < 0 ? -error : error;
    return ek_f32_to_$T(ek_to_odd(sum, outward < 0, outward > 0));
}

//: ek_rem_$T for f16 bf16
EK_FN $T ek_rem_$T($T a, $T b) { return ek_f32_to_$T(fmod(ek_$T_to_f32(a), ek_$T_to_f32(b))); }

//: ek_$F_$T from min max for f16 bf16
EK_FN $T ek_$F_$T($T a, $T b) { return ek_f32_to_$T(ek_$F_f32(ek_$T_to_f32(a), ek_$T_to_f32(b))); }

//: ek_add_$T for f16 bf16
EK_FN $T ek_add_$T($T a, $T b) { return ek_f32_to_$T(ek_$T_to_f32(a) + ek_$T_to_f32(b)); }

//: ek_sub_$T for f16 bf16
EK_FN $T ek_sub_$T($T a, $T b) { return ek_f32_to_$T(ek_$T_to_f32(a) - ek_$T_to_f32(b)); }

//: ek_mul_$T for f16 bf16
EK_FN $T ek_mul_$T($T a, $T b) { return ek_f32_to_$T(ek_$T_to_f32(a) * ek_$T_to_f32(b)); }

//: ek_div_$T for f16 bf16
EK_FN $T ek_div_$T($T a, $T b) { return ek_f32_to_$T(ek_$T_to_f32(a) / ek_$T_to_f32(b)); }

//: ek_eq_$T for f16 bf16
EK_FN bool ek_eq_$T($T a, $T b) { return ek_$T_to_f32(a) == ek_$T_to_f32(b); }

//: ek_ne_$T for f16 bf16
EK_FN bool ek_ne_$T($T a, $T b) { return ek_$T_to_f32(a) != ek_$T_to_f32(b); }

//: ek_lt_$T for f16 bf16
EK_FN bool ek_lt_$T($T a, $T b) { return ek_$T_to_f32(a) < ek_$T_to_f32(b); }

//: ek_le_$T for f16 bf16
EK_FN bool ek_le_$T($T a, $T b) { return ek_$T_to_f32(a) <= ek_$T_to_f32(b); }

//: ek_gt_$T for f16 bf16
EK_FN bool ek_gt_$T($T a, $T b) { return ek_$T_to_f32(a) > ek_$T_to_f32(b); }

//: ek_ge_$T for f16 bf16
EK_FN bool ek_ge_$T($T a, $T b) { return ek_$T_to_f32(a) >= ek_$T_to_f32(b); }
