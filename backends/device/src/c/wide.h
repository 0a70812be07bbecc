// Integers of 128 bits as two words, since not every compiler has its own.

//: ek_wide
typedef struct __attribute__((aligned(16))) {
    u64 low, high;
} ek_wide;

//: $T for i128 u128
typedef ek_wide $T;

//: ek_words
EK_FN ek_wide ek_words(u64 high, u64 low) {
    const ek_wide a = {low, high};
    return a;
}

//: ek_from_unsigned
EK_FN ek_wide ek_from_unsigned(u64 a) { return ek_words(0, a); }

//: ek_from_signed
EK_FN ek_wide ek_from_signed(i64 a) { return ek_words((u64)(a >> 63), (u64)a); }

//: ek_add_$T for i128 u128
EK_FN $T ek_add_$T($T a, $T b) { return ek_words(a.high + b.high + (a.low + b.low < a.low), a.low + b.low); }

//: ek_sub_$T for i128 u128
EK_FN $T ek_sub_$T($T a, $T b) { return ek_words(a.high - b.high - (a.low < b.low), a.low - b.low); }

//: ek_mul_$T for i128 u128
EK_FN $T ek_mul_$T($T a, $T b) {
    return ek_words(ek_mul_high(a.low, b.low) + a.low * b.high + a.high * b.low, a.low * b.low);
}

//: ek_and_$T for i128 u128
EK_FN $T ek_and_$T($T a, $T b) { return ek_words(a.high & b.high, a.low & b.low); }

//: ek_or_$T for i128 u128
EK_FN $T ek_or_$T($T a, $T b) { return ek_words(a.high | b.high, a.low | b.low); }

//: ek_xor_$T for i128 u128
EK_FN $T ek_xor_$T($T a, $T b) { return ek_words(a.high ^ b.high, a.low ^ b.low); }

//: ek_not_$T for i128 u128
EK_FN $T ek_not_$T($T a) { return ek_words(~a.high, ~a.low); }

//: ek_neg_$T for i128 u128
EK_FN $T ek_neg_$T($T a) { return ek_sub_$T(ek_words(0, 0), a); }

//: ek_eq_$T for i128 u128
EK_FN bool ek_eq_$T($T a, $T b) { return a.high == b.high && a.low == b.low; }

//: ek_ne_$T for i128 u128
EK_FN bool ek_ne_$T($T a, $T b) { return !ek_eq_$T(a, b); }

//: ek_lt_$T for i128 u128
EK_FN bool ek_lt_$T($T a, $T b) { return a.high == b.high ? a.low < b.low : ($HALF)a.high < ($HALF)b.high; }

//: ek_gt_$T for i128 u128
EK_FN bool ek_gt_$T($T a, $T b) { return ek_lt_$T(b, a); }

//: ek_le_$T for i128 u128
EK_FN bool ek_le_$T($T a, $T b) { return !ek_lt_$T(b, a); }

//: ek_ge_$T for i128 u128
EK_FN bool ek_ge_$T($T a, $T b) { return !ek_lt_$T(a, b); }

//: ek_min_$T for i128 u128
EK_FN $T ek_min_$T($T a, $T b) { return ek_lt_$T(b, a) ? b : a; }

//: ek_max_$T for i128 u128
EK_FN $T ek_max_$T($T a, $T b) { return ek_lt_$T(a, b) ? b : a; }

//: ek_shl_$T for i128 u128
EK_FN $T ek_shl_$T($T a, u32 distance) {
    const u32 bits = distance % 64;
    if (distance & 64) return ek_words(a.low << bits, 0);
    return ek_words((a.high << bits) | (a.low >> 1 >> (63 - bits)), a.low << bits);
}

//: ek_shr_$T for i128 u128
EK_FN $T ek_shr_$T($T a, u32 distance) {
    const u32 bits = distance % 64;
    const $HALF high = ($HALF)a.high;
    if (distance & 64) return ek_words((u64)(high >> 63 >> 1), (u64)(high >> bits));
    return ek_words((u64)(high >> bits), (a.low >> bits) | (a.high << 1 << (63 - bits)));
}

//: ek_count_ones_$T for i128 u128
EK_FN u32 ek_count_ones_$T($T a) { return ek_count_ones_u64(a.high) + ek_count_ones_u64(a.low); }

//: ek_leading_zeros_$T for i128 u128
EK_FN u32 ek_leading_zeros_$T($T a) {
    return a.high ? ek_leading_zeros_u64(a.high) : 64 + ek_leading_zeros_u64(a.low);
}

//: ek_trailing_zeros_$T for i128 u128
EK_FN u32 ek_trailing_zeros_$T($T a) {
    return a.low ? ek_trailing_zeros_u64(a.low) : 64 + ek_trailing_zeros_u64(a.high);
}

//: ek_div_u128
EK_FN u128 ek_div_u128(u128 a, u128 b) {
    if ((a.high | b.high) == 0) return ek_words(0, a.low / b.low);
    u128 quotient = ek_words(0, 0);
    for (i32 bit = (i32)ek_leading_zeros_u128(b) - (i32)ek_leading_zeros_u128(a); bit >= 0; bit--) {
        const u128 part = ek_shl_u128(b, (u32)bit);
        quotient = ek_shl_u128(quotient, 1);
        if (ek_ge_u128(a, part)) {
            a = ek_sub_u128(a, part);
            quotient.low |= 1;
        }
    }
    return quotient;
}

//: ek_negate_if
// Negates `a` if the top bit of `sign` is set.
EK_FN ek_wide ek_negate_if(u64 sign, ek_wide a) { return sign >> 63 ? ek_neg_u128(a) : a; }

//: ek_div_i128
EK_FN i128 ek_div_i128(i128 a, i128 b) {
    return ek_negate_if(a.high ^ b.high, ek_div_u128(ek_negate_if(a.high, a), ek_negate_if(b.high, b)));
}

//: ek_rem_$T for i128 u128
EK_FN $T ek_rem_$T($T a, $T b) { return ek_sub_$T(a, ek_mul_$T(ek_div_$T(a, b), b)); }

//: ek_u128_to_$F from f32 f64
// Keeps the top 64 bits and notes any set bit below them in the lowest, so that it rounds only once.
EK_FN $F ek_u128_to_$F(u128 a) {
    if (a.high == 0) return ($F)a.low;
    const u32 zeros = ek_leading_zeros_u64(a.high);
    const u128 top = ek_shl_u128(a, zeros);
    return ($F)(top.high | (top.low != 0)) * ($F)((u64)1 << (63 - zeros)) * 2;
}

//: ek_i128_to_$F from f32 f64
EK_FN $F ek_i128_to_$F(i128 a) {
    const $F magnitude = ek_u128_to_$F(ek_negate_if(a.high, a));
    return a.high >> 63 ? -magnitude : magnitude;
}

//: ek_$F_to_u128 from f32 f64
EK_FN u128 ek_$F_to_u128($F a) {
    if (!(a >= 1)) return ek_words(0, 0);
    if (a * 0x1p-64f >= 0x1p64f) return ek_words(~(u64)0, ~(u64)0);
    const u64 high = (u64)(a * 0x1p-64f);
    return ek_words(high, (u64)(a - ($F)high * 0x1p64f));
}

//: ek_$F_to_i128 from f32 f64
EK_FN i128 ek_$F_to_i128($F a) {
    if (a >= 0x1p127f) return ek_words(~(u64)0 >> 1, ~(u64)0);
    if (a <= -0x1p127f) return ek_words((u64)1 << 63, 0);
    return a < 0 ? ek_neg_i128(ek_$F_to_u128(-a)) : ek_$F_to_u128(a);
}
