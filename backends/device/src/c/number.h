// Rust's arithmetic where C's differs: signed overflow, promotion to int, shifts and casts.

//: ek_add_$T for i8 i16 i32 i64 u8 u16
EK_FN $T ek_add_$T($T a, $T b) { return ($T)(($W)a + ($W)b); }

//: ek_sub_$T for i8 i16 i32 i64 u8 u16
EK_FN $T ek_sub_$T($T a, $T b) { return ($T)(($W)a - ($W)b); }

//: ek_mul_$T for i8 i16 i32 i64 u8 u16
EK_FN $T ek_mul_$T($T a, $T b) { return ($T)(($W)a * ($W)b); }

//: ek_neg_$T for i8 i16 i32 i64 u8 u16 u32 u64
EK_FN $T ek_neg_$T($T a) { return ($T)(0 - ($W)a); }

//: ek_not_$T for i8 i16 i32 i64 u8 u16 u32 u64
EK_FN $T ek_not_$T($T a) { return ($T)~($W)a; }

//: ek_shl_$T for i8 i16 i32 i64 u8 u16 u32 u64
EK_FN $T ek_shl_$T($T a, u32 distance) { return ($T)(($W)a << (distance % $BITS)); }

//: ek_shr_$T for i8 i16 i32 i64 u8 u16 u32 u64
EK_FN $T ek_shr_$T($T a, u32 distance) { return ($T)(a >> (distance % $BITS)); }

//: ek_min_$T for ek_bool i8 i16 i32 i64 u8 u16 u32 u64
EK_FN $T ek_min_$T($T a, $T b) { return b < a ? b : a; }

//: ek_max_$T for ek_bool i8 i16 i32 i64 u8 u16 u32 u64
EK_FN $T ek_max_$T($T a, $T b) { return b > a ? b : a; }

//: ek_count_ones_$T for i8 i16 i32 i64 u8 u16 u32 u64 on cuda hip
EK_FN u32 ek_count_ones_$T($T a) { return $BITS == 64 ? __popcll(($U)a) : __popc((u32)($U)a); }

//: ek_count_ones_$T for i8 i16 i32 i64 u8 u16 u32 u64 on opencl
EK_FN u32 ek_count_ones_$T($T a) { return (u32)popcount(($W)($U)a); }

//: ek_leading_zeros_$T for i8 i16 i32 i64 u8 u16 u32 u64 on cuda hip
EK_FN u32 ek_leading_zeros_$T($T a) { return $BITS == 64 ? __clzll(($U)a) : __clz((u32)($U)a) + $BITS - 32; }

//: ek_leading_zeros_$T for i8 i16 i32 i64 u8 u16 u32 u64 on opencl
EK_FN u32 ek_leading_zeros_$T($T a) { return (u32)(clz(($W)($U)a) + $BITS - 8 * sizeof($W)); }

//: ek_trailing_zeros_$T for i8 i16 i32 i64 u8 u16 u32 u64
EK_FN u32 ek_trailing_zeros_$T($T a) { return ek_count_ones_$T(($T)(~($W)a & (($W)a - 1))); }

//: ek_$F_to_$T from f32 f64 for i8 i16 i32 i64 u8 u16 u32 u64
EK_FN $T ek_$F_to_$T($F a) {
    if (a != a) return 0;
    if (a <= ($F)$MIN) return $MIN;
    return a >= $LIMIT ? $MAX : ($T)a;
}

//: ek_to_bits_f32 on cuda hip
EK_FN u32 ek_to_bits_f32(f32 a) { return __float_as_uint(a); }

//: ek_from_bits_f32 on cuda hip
EK_FN f32 ek_from_bits_f32(u32 a) { return __uint_as_float(a); }

//: ek_to_bits_f64 on cuda hip
EK_FN u64 ek_to_bits_f64(f64 a) { return (u64)__double_as_longlong(a); }

//: ek_from_bits_f64 on cuda hip
EK_FN f64 ek_from_bits_f64(u64 a) { return __longlong_as_double((i64)a); }

//: ek_to_bits_f32 on opencl
EK_FN u32 ek_to_bits_f32(f32 a) { return as_uint(a); }

//: ek_from_bits_f32 on opencl
EK_FN f32 ek_from_bits_f32(u32 a) { return as_float(a); }

//: ek_to_bits_f64 on opencl
EK_FN u64 ek_to_bits_f64(f64 a) { return as_ulong(a); }

//: ek_from_bits_f64 on opencl
EK_FN f64 ek_from_bits_f64(u64 a) { return as_double(a); }

//: ek_min_$T for f32 f64
// Equal numbers differ at most in the sign of a zero, which fmin may take from either.
EK_FN $T ek_min_$T($T a, $T b) {
    if (a == b) return ek_from_bits_$T(ek_to_bits_$T(a) | ek_to_bits_$T(b));
    return a < b || b != b ? a : b;
}

//: ek_max_$T for f32 f64
EK_FN $T ek_max_$T($T a, $T b) {
    if (a == b) return ek_from_bits_$T(ek_to_bits_$T(a) & ek_to_bits_$T(b));
    return a > b || b != b ? a : b;
}

//: ek_$F_$T from floor ceil trunc round rint for f32 f64 on opencl
// A large number is whole already. PoCL 3.1 converts it to `int`, which for a constant its optimiser takes as unreachable.
EK_FN $T ek_$F_$T($T a) { return fabs(a) < ($BITS == 32 ? 0x1p23f : 0x1p52f) ? $F(a) : a; }

//: ek_div_$T for u8 u16 u32 u64 on opencl
// LLVM 15 makes a shift of `a / max(2 << n, 1)`, even where `2 << n` overflows. A second use of the divisor stops it.
#if __clang_major__ == 15 || __clang_major__ == 16
EK_FN $T ek_div_$T($T a, $T b) { return b > a ? 0 : a / b; }
#else
EK_FN $T ek_div_$T($T a, $T b) { return a / b; }
#endif
