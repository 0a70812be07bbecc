// What the dialects spell differently. `print/support.rs` describes the `//:` lines.

//: ek_prelude on cuda hip
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef float f32;
#define EK_FN static __device__ __forceinline__
// Told that one block on a multiprocessor will do, NVRTC spends registers on issuing loads early.
#if defined(EK_EARLY_LOADS) && !defined(EK_EMULATOR)
#define EK_KERNEL extern "C" __global__ void __launch_bounds__(EK_BLOCK, 1)
#else
#define EK_KERNEL extern "C" __global__ void __launch_bounds__(EK_BLOCK)
#endif
#define EK_GLOBAL
#define EK_LOCAL
#define EK_CONSTANT
#define EK_LOCAL_VARIABLE __shared__
#define EK_CONSTANT_VARIABLE static __device__ const

//: ek_prelude on opencl
typedef char i8;
typedef short i16;
typedef int i32;
typedef long i64;
typedef uchar u8;
typedef ushort u16;
typedef uint u32;
typedef ulong u64;
typedef float f32;
// Inlining leaves LLVM intrinsics that Oclgrind cannot run, so its users define this.
#ifdef EK_NO_INLINE
#define EK_FN static
// It also counts warnings aloud, whatever its options, and constants make many.
#pragma clang diagnostic ignored "-Weverything"
#else
#define EK_FN static inline __attribute__((always_inline))
#endif
#define EK_KERNEL __kernel void
#define EK_GLOBAL __global
#define EK_LOCAL __local
#define EK_CONSTANT __constant
#define EK_LOCAL_VARIABLE __local
#define EK_CONSTANT_VARIABLE __constant

//: f64 on cuda hip
typedef double f64;

//: f64 on opencl
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double f64;

//: ek_bool
typedef u8 ek_bool;

//: EK_BY_VALUE on cuda
// Without this, a parameter whose address is taken is copied to each thread's stack.
#if defined(__grid_constant__) && __CUDA_ARCH__ >= 700
#define EK_BY_VALUE const __grid_constant__
#else
#define EK_BY_VALUE const
#endif

//: EK_BY_VALUE on hip opencl
#define EK_BY_VALUE const

//: EK_MAY_NOT_END on cuda
// C++ may assume that a loop without effects ends, and drop a check on the way to one that does not.
#define EK_MAY_NOT_END asm volatile("")

//: EK_OUTLINED on cuda hip
#define EK_OUTLINED static __device__ __noinline__

//: EK_OUTLINED on opencl
#define EK_OUTLINED static __attribute__((noinline))

//: EK_UNLIKELY on cuda hip
#define EK_UNLIKELY(condition) __builtin_expect(condition, 0)

//: EK_UNLIKELY on opencl
#define EK_UNLIKELY(condition) (condition)

//: ek_thread_rank on cuda hip
EK_FN u32 ek_thread_rank(void) { return threadIdx.x; }

//: ek_thread_rank on opencl
EK_FN u32 ek_thread_rank(void) { return (u32)get_local_id(0); }

//: ek_block_size on cuda hip
EK_FN u32 ek_block_size(void) { return blockDim.x; }

//: ek_block_size on opencl
EK_FN u32 ek_block_size(void) { return (u32)get_local_size(0); }

//: ek_block_rank on cuda hip
EK_FN u32 ek_block_rank(void) { return blockIdx.x; }

//: ek_block_rank on opencl
EK_FN u32 ek_block_rank(void) { return (u32)get_group_id(0); }

//: ek_grid_size on cuda hip
EK_FN u32 ek_grid_size(void) { return gridDim.x; }

//: ek_grid_size on opencl
EK_FN u32 ek_grid_size(void) { return (u32)get_num_groups(0); }

//: ek_barrier on cuda hip
EK_FN void ek_barrier(void) { __syncthreads(); }

//: ek_barrier on opencl
EK_FN void ek_barrier(void) {
#if EK_BLOCK > 1
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
}

//: ek_mul_high on cuda hip
EK_FN u64 ek_mul_high(u64 a, u64 b) { return __umul64hi(a, b); }

//: ek_mul_high on opencl
EK_FN u64 ek_mul_high(u64 a, u64 b) { return mul_hi(a, b); }

//: ek_lane on cuda hip
EK_FN u32 ek_lane(void) { return ek_thread_rank() % EK_WAVE; }

//: ek_wave_rank on cuda hip
EK_FN u32 ek_wave_rank(void) { return ek_thread_rank() / EK_WAVE; }

//: EK_ALL_LANES on cuda
#define EK_ALL_LANES (~0ULL >> (64 - EK_WAVE))

//: ek_shuffle_$T for up down on cuda
EK_FN u32 ek_shuffle_$T(u32 word, u32 distance) { return __shfl_$T_sync(EK_ALL_LANES, word, distance); }

//: ek_shuffle_$T for up down on hip
EK_FN u32 ek_shuffle_$T(u32 word, u32 distance) { return __shfl_$T(word, distance); }

//: ek_ballot on cuda
EK_FN u64 ek_ballot(bool vote) { return __ballot_sync(EK_ALL_LANES, vote); }

//: ek_ballot on hip
EK_FN u64 ek_ballot(bool vote) { return __ballot(vote); }

//: ek_pause on cuda
EK_FN void ek_pause(void) {
#if defined(EK_EMULATOR) || __CUDA_ARCH__ >= 700
    __nanosleep(200);
#endif
}

//: ek_pause on hip
EK_FN void ek_pause(void) {
#ifdef EK_EMULATOR
    __nanosleep(200);
#else
    __builtin_amdgcn_s_sleep(4);
#endif
}

//: ek_divisor
// A number and its reciprocal, which the host works out.
typedef struct {
    u64 value, multiplier;
    u32 narrow_multiplier, shift;
} ek_divisor;

//: ek_split
// Divides a number below 2^63 in place, and returns the remainder.
EK_FN u64 ek_split(u64* number, ek_divisor divisor) {
    const u64 quotient = ek_mul_high(*number << 1, divisor.multiplier) >> divisor.shift;
    const u64 remainder = *number - quotient * divisor.value;
    *number = quotient;
    return remainder;
}

//: ek_split_index
// The same, where a number of 32 bits is below 2^31.
EK_FN EK_INDEX ek_split_index(EK_INDEX* number, ek_divisor divisor) {
    if (sizeof(EK_INDEX) == 4) {
        const u32 whole = (u32)*number;
        *number = (u32)((u64)(whole << 1) * divisor.narrow_multiplier >> 32) >> divisor.shift;
        return whole - *number * (u32)divisor.value;
    }
    u64 wide = *number;
    const EK_INDEX remainder = (EK_INDEX)ek_split(&wide, divisor);
    *number = (EK_INDEX)wide;
    return remainder;
}

//: EK_DYNAMIC_SHARED on cuda hip
// Declares `dynamic`, the shared memory whose size the launch gives.
#ifdef EK_EMULATOR
#define EK_DYNAMIC_SHARED u8* dynamic = (u8*)ek_emulator::dynamic_shared()
#else
extern __shared__ __attribute__((aligned(16))) u8 ek_dynamic[];
#define EK_DYNAMIC_SHARED u8* dynamic = ek_dynamic
#endif
