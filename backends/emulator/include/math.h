// The mathematical and bit functions of CUDA and HIP, on the host's libm.

#define EK_EMULATOR_MATH_1(name)                                                                         \
    extern "C" double name(double) noexcept;                                                         \
    extern "C" float name##f(float) noexcept;                                                        \
    static inline float name(float x) { return name##f(x); }
#define EK_EMULATOR_MATH_2(name)                                                                         \
    extern "C" double name(double, double) noexcept;                                                 \
    extern "C" float name##f(float, float) noexcept;                                                 \
    static inline float name(float x, float y) { return name##f(x, y); }

EK_EMULATOR_MATH_1(fabs) EK_EMULATOR_MATH_1(sqrt) EK_EMULATOR_MATH_1(cbrt)
EK_EMULATOR_MATH_1(floor) EK_EMULATOR_MATH_1(ceil) EK_EMULATOR_MATH_1(trunc)
EK_EMULATOR_MATH_1(round) EK_EMULATOR_MATH_1(rint) EK_EMULATOR_MATH_1(nearbyint)
EK_EMULATOR_MATH_1(exp) EK_EMULATOR_MATH_1(exp2) EK_EMULATOR_MATH_1(exp10) EK_EMULATOR_MATH_1(expm1)
EK_EMULATOR_MATH_1(log) EK_EMULATOR_MATH_1(log2) EK_EMULATOR_MATH_1(log10) EK_EMULATOR_MATH_1(log1p)
EK_EMULATOR_MATH_1(sin) EK_EMULATOR_MATH_1(cos) EK_EMULATOR_MATH_1(tan)
EK_EMULATOR_MATH_1(asin) EK_EMULATOR_MATH_1(acos) EK_EMULATOR_MATH_1(atan)
EK_EMULATOR_MATH_1(sinh) EK_EMULATOR_MATH_1(cosh) EK_EMULATOR_MATH_1(tanh)
EK_EMULATOR_MATH_1(asinh) EK_EMULATOR_MATH_1(acosh) EK_EMULATOR_MATH_1(atanh)
EK_EMULATOR_MATH_1(erf) EK_EMULATOR_MATH_1(erfc) EK_EMULATOR_MATH_1(tgamma) EK_EMULATOR_MATH_1(lgamma)
EK_EMULATOR_MATH_2(pow) EK_EMULATOR_MATH_2(atan2) EK_EMULATOR_MATH_2(hypot) EK_EMULATOR_MATH_2(fmod)
EK_EMULATOR_MATH_2(fmin) EK_EMULATOR_MATH_2(fmax) EK_EMULATOR_MATH_2(copysign) EK_EMULATOR_MATH_2(nextafter)

static inline double rsqrt(double x) { return 1 / sqrt(x); }
static inline float rsqrtf(float x) { return 1 / sqrtf(x); }

extern "C" double fma(double, double, double) noexcept;
extern "C" float fmaf(float, float, float) noexcept;
static inline float fma(float x, float y, float z) { return fmaf(x, y, z); }

// The sanitizer is set to ignore the C library.
static inline void *ek_emulator_copy(void *to, const void *from, size_t bytes) {
    __tsan_read_range(from, bytes);
    __tsan_write_range(to, bytes);
    return __builtin_memcpy(to, from, bytes);
}
static inline void *ek_emulator_fill(void *to, int value, size_t bytes) {
    __tsan_write_range(to, bytes);
    return __builtin_memset(to, value, bytes);
}
#define memcpy(...) ek_emulator_copy(__VA_ARGS__)
#define memset(...) ek_emulator_fill(__VA_ARGS__)

template <class T> static inline bool isnan(T x) { return __builtin_isnan(x); }
template <class T> static inline bool isinf(T x) { return __builtin_isinf(x); }
template <class T> static inline bool isfinite(T x) { return __builtin_isfinite(x); }
template <class T> static inline bool signbit(T x) { return __builtin_signbit(x); }
template <class T> static inline T min(T a, T b) { return b < a || a != a ? b : a; }
template <class T> static inline T max(T a, T b) { return b > a || a != a ? b : a; }

#define EK_EMULATOR_CAST(name, From, To) static inline To name(From x) { return __builtin_bit_cast(To, x); }
EK_EMULATOR_CAST(__float_as_uint, float, unsigned)
EK_EMULATOR_CAST(__uint_as_float, unsigned, float)
EK_EMULATOR_CAST(__float_as_int, float, int)
EK_EMULATOR_CAST(__int_as_float, int, float)
EK_EMULATOR_CAST(__double_as_longlong, double, long long)
EK_EMULATOR_CAST(__longlong_as_double, long long, double)

static inline int __popc(unsigned x) { return __builtin_popcount(x); }
static inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
static inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
static inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
static inline int __ffs(int x) { return __builtin_ffs(x); }
static inline int __ffsll(long long x) { return __builtin_ffsll(x); }
static inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
static inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned __int128)a * b >> 64;
}
static inline unsigned long long __brevll(unsigned long long x) {
    x = (x >> 1 & 0x5555555555555555) | (x & 0x5555555555555555) << 1;
    x = (x >> 2 & 0x3333333333333333) | (x & 0x3333333333333333) << 2;
    return __builtin_bswap64((x >> 4 & 0x0f0f0f0f0f0f0f0f) | (x & 0x0f0f0f0f0f0f0f0f) << 4);
}
static inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }
