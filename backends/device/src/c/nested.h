// What nested ranges and prints need. `print/range.rs`, `print/copy.rs` and `queue/prints.rs` use these.

//: ek_digits_$T for i32 u64
// Spells a thread's rank, or a count of threads, as offsets on the axes of a range. The last is the fastest.
EK_FN void ek_digits_$T($T* digits, const $T* counts, u32 axes, u32 number) {
#pragma unroll
    for (u32 a = axes - 1; a > 0; a--) {
        // The number is small, so any large count gives the same digits, and 32 bits will do.
        const u32 radix = (u64)counts[a] - 1 < 4096 ? (u32)counts[a] : 4096;
        digits[a] = number % radix;
        number /= radix;
    }
    digits[0] = number;
}

//: ek_advance_$T for i32 u64
// Adds one such spelling to another, so that a loop over the range never divides.
EK_FN void ek_advance_$T($T* digits, const $T* step, const $T* counts, u32 axes) {
    bool carry = false;
#pragma unroll
    for (u32 a = axes - 1; a > 0; a--) {
        digits[a] += step[a] + carry;
        carry = digits[a] >= counts[a];
        if (carry) digits[a] -= counts[a];
    }
    digits[0] += step[0] + carry;
}

//: ek_block16
typedef struct __attribute__((aligned(16), may_alias)) {
    u32 words[4];
} ek_block16;

//: ek_zeros16
EK_FN ek_block16 ek_zeros16(void) {
    const ek_block16 zeros = {{0, 0, 0, 0}};
    return zeros;
}

//: ek_copy_async on cuda
// Starts a copy from global to shared memory, of 4, 8 or 16 aligned bytes.
template <class T> EK_FN void ek_copy_async(T* to, const T* from) {
#if defined(EK_EMULATOR) || __CUDA_ARCH__ < 800
    *to = *from;
#else
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;"
                 :
                 : "r"((u32)__cvta_generic_to_shared(to)), "l"(__cvta_generic_to_global(from)), "n"(sizeof(T)));
#endif
}

//: ek_await_copies on cuda
EK_FN void ek_await_copies(void) {
#if !defined(EK_EMULATOR) && __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" : : : "memory");
#endif
}

//: ek_print
// Begins a record, and returns the room for its value, or null if the buffer is full. The buffer is in
// units of four words: its head has the units taken and the records dropped, and a record's head has
// its site, from 1, and its launch. Neither count grows without bound, so neither wraps.
EK_FN EK_GLOBAL u32* ek_print(EK_GLOBAL u32* buffer, u32 site, u32 launch, u32 units) {
    const u32 at = ek_atomic_load_u32(buffer) < EK_PRINT_UNITS ? ek_atomic_add_u32(buffer, units) : EK_PRINT_UNITS;
    if (at < EK_PRINT_UNITS) {
        EK_GLOBAL u32* record = buffer + 4 + 4 * at;
        const bool fits = units <= EK_PRINT_UNITS - at;
        record[0] = fits ? site : 0;
        record[1] = launch;
        if (fits) return record + 4;
    }
    if (ek_atomic_load_u32(buffer + 1) < 1u << 31) ek_atomic_add_u32(buffer + 1, 1);
    return 0;
}
