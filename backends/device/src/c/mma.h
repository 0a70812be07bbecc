// Matrix instructions. Each adds the product of two tiles to four sums in each lane of a wave.
//
// A lane is at a place `across`, below EK_MMA_SIDE, and at one `along`, below 4. It gives the left tile's row
// `across`, on NVIDIA also the row 8 further, and the right tile's column `across`. Of each it gives the
// `along`-th value, or the `along`-th four of 16 bits. Any order of the inner index gives the same product, so this one
// serves although NVIDIA numbers the values of 16 bits in another way.
//
//              Tile      across      along       Sum v is at
// NVIDIA       16 x 8    lane / 4    lane % 4    row across + 8 (v / 2), column 2 along + v % 2
// AMD, f32     16 x 16   lane % 16   lane / 16   row 4 along + v, column across
// AMD, f64     16 x 16   lane % 16   lane / 16   row along + 4 v, column across
//
// `tiling.rs` lays private state out to match. The emulator has no such instructions, and uses shuffles.

//: EK_MMA on cuda
#if defined(EK_EMULATOR) || __CUDA_ARCH__ >= 800
#define EK_MMA 1
#else
#define EK_MMA 0
#endif
#define EK_MMA_SIDE 8
#define EK_MMA_COLUMNS 2
#define EK_MMA_ACROSS (ek_lane() / 4)
#define EK_MMA_ALONG (ek_lane() % 4)

//: EK_MMA on hip
#if (defined(EK_EMULATOR) && EK_WAVE == 64) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
#define EK_MMA 1
#else
#define EK_MMA 0
#endif
#define EK_MMA_SIDE 16
#define EK_MMA_COLUMNS 1
#define EK_MMA_ACROSS (ek_lane() % 16)
#define EK_MMA_ALONG (ek_lane() / 16)

//: ek_mma_on_emulator on cuda
#ifdef EK_EMULATOR
template <class T> EK_FN void ek_mma_on_emulator(T* sums, const T* left, const T* right, u32 depth) {
    const u32 group = ek_lane() / 4, within = ek_lane() % 4;
    for (u32 k = 0; k < 4 * depth; k++) {
        T rows[2], columns[2];
        for (u32 n = 0; n < 2; n++) {
            rows[n] = __shfl_sync(~0u, left[n * depth + k % depth], 4 * group + k / depth);
            columns[n] = __shfl_sync(~0u, right[k % depth], 4 * (2 * within + n) + k / depth);
        }
        for (u32 v = 0; v < 4; v++) sums[v] = (T)fma((f64)rows[v / 2], (f64)columns[v % 2], (f64)sums[v]);
    }
}
#endif

//: ek_mma_on_emulator on hip
#ifdef EK_EMULATOR
template <class T> EK_FN void ek_mma_on_emulator(T* sums, const T* left, const T* right, u32 depth) {
    for (u32 k = 0; k < 4 * depth; k++) {
        const T column = __shfl(right[k % depth], 16 * (k / depth) + ek_lane() % 16);
        for (u32 v = 0; v < 4; v++) {
            const u32 row = sizeof(T) == 8 ? ek_lane() / 16 + 4 * v : ek_lane() / 16 * 4 + v;
            sums[v] = (T)fma((f64)__shfl(left[k % depth], 16 * (k / depth) + row), (f64)column, (f64)sums[v]);
        }
    }
}
#endif

//: ek_mma_halves_on_emulator_$T for f16 bf16 on cuda hip
#ifdef EK_EMULATOR
EK_FN void ek_mma_halves_on_emulator_$T(f32* sums, const $T* left, u32 rows, const $T* right) {
    f32 wide_left[8], wide_right[4];
    for (u32 k = 0; k < 4 * rows; k++) wide_left[k] = ek_$T_to_f32(left[k]);
    for (u32 k = 0; k < 4; k++) wide_right[k] = ek_$T_to_f32(right[k]);
    ek_mma_on_emulator(sums, wide_left, wide_right, 4);
}
#endif

//: ek_mma_f64 on cuda
#if EK_MMA
EK_FN void ek_mma_f64(f64* sums, const f64* left, const f64* right) {
#if defined(EK_EMULATOR)
    ek_mma_on_emulator(sums, left, right, 1);
#elif __CUDA_ARCH__ >= 900
    asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                 : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
                 : "d"(left[0]), "d"(left[1]), "d"(right[0]));
#else
#pragma unroll
    for (u32 row = 0; row < 2; row++) {
        asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                     : "+d"(sums[2 * row]), "+d"(sums[2 * row + 1])
                     : "d"(left[row]), "d"(right[0]));
    }
#endif
}
#endif

//: ek_mma_$T for f16 bf16 on cuda
#if EK_MMA
EK_FN u32 ek_pair_$T(const $T* values) { return values[0].bits | (u32)values[1].bits << 16; }

EK_FN void ek_mma_$T(f32* sums, const $T* left, const $T* right) {
#ifdef EK_EMULATOR
    ek_mma_halves_on_emulator_$T(sums, left, 2, right);
#else
    // The registers of the left tile take the two rows in turn.
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.$T.$T.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
                 "{%0, %1, %2, %3};"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "r"(ek_pair_$T(left)), "r"(ek_pair_$T(left + 4)), "r"(ek_pair_$T(left + 2)),
                   "r"(ek_pair_$T(left + 6)), "r"(ek_pair_$T(right)), "r"(ek_pair_$T(right + 2)));
#endif
}
#endif

//: EK_MFMA on hip
#define EK_FOUR(type) type __attribute__((vector_size(4 * sizeof(type))))
#define EK_MFMA(instruction, type, left, right)                           \
    EK_FOUR(type) all = {sums[0], sums[1], sums[2], sums[3]};             \
    all = __builtin_amdgcn_mfma_##instruction(left, right, all, 0, 0, 0); \
    sums[0] = all[0], sums[1] = all[1], sums[2] = all[2], sums[3] = all[3]

//: ek_mma_$T for f32 f64 on hip
#if EK_MMA
EK_FN void ek_mma_$T($T* sums, const $T* left, const $T* right) {
#ifdef EK_EMULATOR
    ek_mma_on_emulator(sums, left, right, 1);
#else
    EK_MFMA($T_16x16x4$T, $T, left[0], right[0]);
#endif
}
#endif

//: EK_MFMA_f16 on hip
#define EK_MFMA_f16(a, b) \
    EK_MFMA(f32_16x16x16f16, f32, __builtin_bit_cast(EK_FOUR(_Float16), a), __builtin_bit_cast(EK_FOUR(_Float16), b))

//: EK_MFMA_bf16 on hip
#define EK_MFMA_bf16(a, b) EK_MFMA(f32_16x16x16bf16_1k, f32, a, b)

//: ek_mma_$T for f16 bf16 on hip
#if EK_MMA
EK_FN void ek_mma_$T(f32* sums, const $T* left, const $T* right) {
#ifdef EK_EMULATOR
    ek_mma_halves_on_emulator_$T(sums, left, 1, right);
#else
    const EK_FOUR(i16) a = {(i16)left[0].bits, (i16)left[1].bits, (i16)left[2].bits, (i16)left[3].bits};
    const EK_FOUR(i16) b = {(i16)right[0].bits, (i16)right[1].bits, (i16)right[2].bits, (i16)right[3].bits};
    EK_MFMA_$T(a, b);
#endif
}
#endif
