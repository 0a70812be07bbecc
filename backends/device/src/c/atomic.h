// Relaxed atomics on device memory. Each returns the old value. OpenCL has a second set for local memory.

//: ek_atomic_load_$T for u32 u64 on cuda
EK_FN $T ek_atomic_load_$T($T* p) {
#ifdef EK_EMULATOR
    return __atomic_load_n(p, __ATOMIC_RELAXED);
#else
    return *(volatile $T*)p;
#endif
}

//: ek_atomic_store_$T for u32 u64 on cuda
EK_FN void ek_atomic_store_$T($T* p, $T a) {
#ifdef EK_EMULATOR
    __atomic_store_n(p, a, __ATOMIC_RELAXED);
#else
    *(volatile $T*)p = a;
#endif
}

//: ek_atomic_load_$T for u32 u64 on hip
EK_FN $T ek_atomic_load_$T($T* p) { return __atomic_load_n(p, __ATOMIC_RELAXED); }

//: ek_atomic_store_$T for u32 u64 on hip
EK_FN void ek_atomic_store_$T($T* p, $T a) { __atomic_store_n(p, a, __ATOMIC_RELAXED); }

//: ek_$F_load_$T from atomic local for u32 u64 on opencl
// OpenCL 1.2 has no atomic load or store, and plain ones would race.
EK_FN $T ek_$F_load_$T($SPACE $T* p) { return ek_$F_add_$T(p, 0); }

//: ek_$F_store_$T from atomic local for u32 u64 on opencl
EK_FN void ek_$F_store_$T($SPACE $T* p, $T a) { ek_$F_swap_$T(p, a); }

//: ek_atomic_compare_exchange_$T for u32 u64 on cuda hip
EK_FN $T ek_atomic_compare_exchange_$T($T* p, $T expected, $T a) { return atomicCAS(p, expected, a); }

//: ek_$F_compare_exchange_$T from atomic local for u32 u64 on opencl
EK_FN $T ek_$F_compare_exchange_$T($SPACE $T* p, $T expected, $T a) {
    return $ATOMIC_cmpxchg(p, expected, a);
}

//: ek_atomic_swap_$T for u32 u64 on cuda hip
EK_FN $T ek_atomic_swap_$T($T* p, $T a) { return atomicExch(p, a); }

//: ek_$F_swap_$T from atomic local for u32 u64 on opencl
EK_FN $T ek_$F_swap_$T($SPACE $T* p, $T a) { return $ATOMIC_xchg(p, a); }

//: ek_atomic_add_$T for u32 u64 f64 on cuda hip
EK_FN $T ek_atomic_add_$T($T* p, $T a) { return atomicAdd(p, a); }

//: ek_atomic_add_f32 on hip
EK_FN f32 ek_atomic_add_f32(f32* p, f32 a) { return atomicAdd(p, a); }

//: ek_atomic_add_f32 on cuda
// The instruction flushes subnormal numbers. From 2^-101 on, a term absorbs one and cannot cancel to one.
EK_FN f32 ek_atomic_add_f32(f32* p, f32 a) {
    if (!EK_UNLIKELY(ek_to_bits_f32(a) << 1 < 26u << 24)) return atomicAdd(p, a);
    u32 expected, seen = ek_atomic_load_u32((u32*)p);
    do {
        expected = seen;
        const u32 sum = ek_to_bits_f32(ek_from_bits_f32(expected) + a);
        if (sum != expected) seen = atomicCAS((u32*)p, expected, sum);
    } while (seen != expected);
    return ek_from_bits_f32(seen);
}

//: ek_$F_add_$T from atomic local for u32 u64 on opencl
EK_FN $T ek_$F_add_$T($SPACE $T* p, $T a) { return $ATOMIC_add(p, a); }

//: ek_atomic_min_$T for u32 u64 i32 i64 on cuda hip
EK_FN $T ek_atomic_min_$T($T* p, $T a) { return atomicMin(p, a); }

//: ek_$F_min_$T from atomic local for u32 u64 i32 i64 on opencl
EK_FN $T ek_$F_min_$T($SPACE $T* p, $T a) { return $ATOMIC_min(p, a); }

//: ek_atomic_max_$T for u32 u64 i32 i64 on cuda hip
EK_FN $T ek_atomic_max_$T($T* p, $T a) { return atomicMax(p, a); }

//: ek_$F_max_$T from atomic local for u32 u64 i32 i64 on opencl
EK_FN $T ek_$F_max_$T($SPACE $T* p, $T a) { return $ATOMIC_max(p, a); }

//: ek_atomic_and_$T for u32 u64 on cuda hip
EK_FN $T ek_atomic_and_$T($T* p, $T a) { return atomicAnd(p, a); }

//: ek_$F_and_$T from atomic local for u32 u64 on opencl
EK_FN $T ek_$F_and_$T($SPACE $T* p, $T a) { return $ATOMIC_and(p, a); }

//: ek_atomic_or_$T for u32 u64 on cuda hip
EK_FN $T ek_atomic_or_$T($T* p, $T a) { return atomicOr(p, a); }

//: ek_$F_or_$T from atomic local for u32 u64 on opencl
EK_FN $T ek_$F_or_$T($SPACE $T* p, $T a) { return $ATOMIC_or(p, a); }

//: ek_atomic_xor_$T for u32 u64 on cuda hip
EK_FN $T ek_atomic_xor_$T($T* p, $T a) { return atomicXor(p, a); }

//: ek_$F_xor_$T from atomic local for u32 u64 on opencl
EK_FN $T ek_$F_xor_$T($SPACE $T* p, $T a) { return $ATOMIC_xor(p, a); }

//: ek_$F_add_$T from atomic local for f32 f64 on opencl
EK_FN $T ek_$F_add_$T($SPACE $T* p, $T a) {
    $U expected, seen = ek_$F_load_$U(($SPACE $U*)p);
    do {
        expected = seen;
        const $U sum = ek_to_bits_$T(ek_from_bits_$T(expected) + a);
        seen = ek_$F_compare_exchange_$U(($SPACE $U*)p, expected, sum);
    } while (seen != expected);
    return ek_from_bits_$T(seen);
}
