// Integers of 8 and 16 bits, packed in words of 32.

//: ek_saturating_$F_$T from add sub for i8 i16 u8 u16
EK_FN $T ek_saturating_$F_$T($T a, $T b) { return ($T)ek_min_i32(ek_max_i32(ek_$F_i32(a, b), $MIN), $MAX); }

//: ek_lanewise_$F_$T from add sub min max saturating_add saturating_sub for i8 i16 u8 u16
EK_FN u32 ek_lanewise_$F_$T(u32 a, u32 b) {
    u32 word = 0;
    for (u32 bit = 0; bit < 32; bit += $BITS) word |= (u32)($U)ek_$F_$T(($T)(a >> bit), ($T)(b >> bit)) << bit;
    return word;
}

//: ek_packed_$F_$T from add sub min max saturating_add saturating_sub for i8 i16 u8 u16 on hip opencl
EK_FN u32 ek_packed_$F_$T(u32 a, u32 b) { return ek_lanewise_$F_$T(a, b); }

//: ek_packed_$F_$T from add sub for i8 i16 u8 u16 on cuda
// From sm_90 on, the compiler fuses this with a packed minimum or maximum of 16-bit lanes.
EK_FN u32 ek_packed_$F_$T(u32 a, u32 b) {
#ifdef EK_EMULATOR
    return ek_lanewise_$F_$T(a, b);
#else
    return $BITS == 16 ? __v$F2(a, b) : __v$F4(a, b);
#endif
}

//: ek_packed_$F_$T from min max for i8 i16 u8 u16 on cuda
EK_FN u32 ek_packed_$F_$T(u32 a, u32 b) {
#ifdef EK_EMULATOR
    return ek_lanewise_$F_$T(a, b);
#else
    if ($MIN != 0) return $BITS == 16 ? __v$Fs2(a, b) : __v$Fs4(a, b);
    return $BITS == 16 ? __v$Fu2(a, b) : __v$Fu4(a, b);
#endif
}

//: ek_packed_saturating_$F_$T from add sub for i8 i16 u8 u16 on cuda
EK_FN u32 ek_packed_saturating_$F_$T(u32 a, u32 b) {
#ifdef EK_EMULATOR
    return ek_lanewise_saturating_$F_$T(a, b);
#else
    if ($MIN != 0) return $BITS == 16 ? __v$Fss2(a, b) : __v$Fss4(a, b);
    return $BITS == 16 ? __v$Fus2(a, b) : __v$Fus4(a, b);
#endif
}
