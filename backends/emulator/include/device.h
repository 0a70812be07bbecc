// CUDA's and HIP's device language for g++. It includes nothing, so that it compiles quickly.
#define EK_EMULATOR 1

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
// Each block in flight runs in its own copy of the library.
#define __shared__ static

typedef __SIZE_TYPE__ size_t;

#define EK_EMULATOR_HIDDEN __attribute__((visibility("hidden")))
extern "C" char __bss_start[] EK_EMULATOR_HIDDEN, _end[] EK_EMULATOR_HIDDEN;

namespace ek_emulator {

typedef unsigned long long u64;

// These four mirror src/lane.rs.
enum class operation : unsigned { pause, barrier, shuffle, ballot, sync, fail };

struct request {
    operation what;
    unsigned line, source;
    u64 mask, value;
    const char *file, *reason;
};

struct lane {
    unsigned thread, block, threads, blocks;
    void *shared, *coroutine;
    u64 (*suspend)(void *coroutine, const request *);
};

struct entry {
    void (*run)(const lane *, void *const *arguments);
    const size_t *sizes;
    size_t parameters, max_threads;
    char *shared, *shared_end;
};

struct context : lane {
    fences passed;
};

static thread_local context *running;
EK_EMULATOR_UNSEEN static context *self() { return running; }
EK_EMULATOR_UNSEEN static void become(context *me) { running = me; }

// Hands control to the scheduler, which may run other lanes on this thread.
__noinline__ static u64 ask(const request &question) {
    context *me = self();
    u64 answer = me->suspend(me->coroutine, &question);
    become(me);
    return answer;
}

__noinline__ static void pause() { ask({operation::pause}); }

// Loops give way now and then, so that one which waits for another block cannot hold the thread.
static int ticks = 1;
EK_EMULATOR_UNSEEN static bool tick() {
    int left = __atomic_load_n(&ticks, __ATOMIC_RELAXED);
    __atomic_store_n(&ticks, left > 0 ? left - 1 : 997, __ATOMIC_RELAXED);
    if (left == 0) pause();
    return false;
}

struct location {
    const char *file;
    unsigned line;
};

static void fail(const location *at, const char *reason) {
    ask({operation::fail, at->line, 0, 0, 0, at->file, reason});
}

template <class To, class From> static inline To bits(From from) {
    static_assert(sizeof(To) <= 8 && sizeof(From) <= 8);
    To to{};
    __builtin_memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return to;
}

static inline unsigned lane_rank() { return self()->thread % EK_WAVE; }

// A mask of 0 stands for whichever lanes are active, as in HIP, so CUDA's masks pass through here.
static u64 checked(unsigned mask, unsigned line) {
    if (!(mask >> lane_rank() & 1)) ask({operation::fail, line, 0, 0, 0, "line", "a mask without its own lane"});
    return mask;
}

enum class pattern { index, up, down, butterfly };
__noinline__ static u64 shuffle(u64 mask, u64 value, pattern how, unsigned by, unsigned width, unsigned line) {
    if (width - 1 >= EK_WAVE || (width & (width - 1)))
        ask({operation::fail, line, 0, 0, 0, "line", "a shuffle whose width is not a power of two within the wave"});
#ifndef EK_EMULATOR_HIP
    by %= 32; // PTX reads five bits of it.
#endif
    unsigned me = lane_rank(), first = me - me % width, source = me;
    if (how == pattern::index) source = first + by % width;
    if (how == pattern::up && int(me - by) >= int(first)) source = me - by;
    if (how == pattern::down && int(me + by) < int(first + width)) source = me + by;
    if (how == pattern::butterfly && int(me ^ by) < int(first + width)) source = me ^ by;
    return ask({operation::shuffle, line, source % EK_WAVE, mask, value});
}

__noinline__ static u64 ballot(u64 mask, bool vote, unsigned line) {
    return ask({operation::ballot, line, 0, mask, vote});
}

__noinline__ static void sync(u64 mask, bool orders_memory, unsigned line) {
    ask({operation::sync, line, 0, mask, orders_memory});
}

static inline void fence() { pause(), self()->passed.pass(); }

// Gives the number of threads that voted true.
__noinline__ static unsigned barrier(bool vote, unsigned line) {
    return ask({operation::barrier, line, 0, 0, vote});
}

// Stands for `extern __shared__`, which g++ cannot be taught.
static inline void *dynamic_shared() { return self()->shared; }

struct axes {
    unsigned x, y, z;
};

template <auto kernel> struct signature;
template <class... Parameters, void (*kernel)(Parameters...)> struct signature<kernel> {
    static constexpr size_t count = sizeof...(Parameters), sizes[] = {sizeof(Parameters)...};

    template <size_t... index> static void call(void *const *arguments) {
        kernel(*static_cast<Parameters *>(arguments[index])...);
    }

    static void run(const lane *given, void *const *arguments) {
        context me{*given};
        become(&me);
        call<__integer_pack(count)...>(arguments);
    }

    // Shared variables are the only ones without an initial value, so they make up the .bss section.
    static constexpr entry describe(size_t max_threads) {
        return {run, sizes, count, max_threads, __bss_start, _end};
    }
};

} // namespace ek_emulator

#define EK_EMULATOR_ENTRY(symbol, kernel, max_threads)                                                   \
    extern "C" __attribute__((visibility("default"))) const ek_emulator::entry symbol =                  \
        ek_emulator::signature<kernel>::describe(max_threads);

// What the undefined-behaviour sanitizer calls. Each record starts with a location.
#define EK_EMULATOR_UNDEFINED(check, reason)                                                             \
    void ek_emulator_##check(const ek_emulator::location *) asm("__ubsan_handle_" #check);                   \
    void ek_emulator_##check(const ek_emulator::location *at) { ek_emulator::fail(at, reason); }
EK_EMULATOR_UNDEFINED(type_mismatch_v1_abort, "a misaligned access")
EK_EMULATOR_UNDEFINED(out_of_bounds_abort, "a subscript past the end of an array")
EK_EMULATOR_UNDEFINED(add_overflow_abort, "a signed overflow")
EK_EMULATOR_UNDEFINED(sub_overflow_abort, "a signed overflow")
EK_EMULATOR_UNDEFINED(mul_overflow_abort, "a signed overflow")
EK_EMULATOR_UNDEFINED(negate_overflow_abort, "a signed overflow")
EK_EMULATOR_UNDEFINED(divrem_overflow_abort, "an undefined division")
EK_EMULATOR_UNDEFINED(shift_out_of_bounds_abort, "a shift past the width")
EK_EMULATOR_UNDEFINED(float_cast_overflow_abort, "a cast of a float that is out of range")
EK_EMULATOR_UNDEFINED(builtin_unreachable, "code that was marked unreachable")
EK_EMULATOR_UNDEFINED(missing_return, "the end of a function that must return a value")

#define threadIdx (ek_emulator::axes{ek_emulator::self()->thread, 0, 0})
#define blockIdx (ek_emulator::axes{ek_emulator::self()->block, 0, 0})
#define blockDim (ek_emulator::axes{ek_emulator::self()->threads, 1, 1})
#define gridDim (ek_emulator::axes{ek_emulator::self()->blocks, 1, 1})
constexpr int warpSize = EK_WAVE;

#define EK_EMULATOR_LINE unsigned line = __builtin_LINE()
static inline void __syncthreads(EK_EMULATOR_LINE) { ek_emulator::barrier(false, line); }
static inline int __syncthreads_or(int vote, EK_EMULATOR_LINE) { return ek_emulator::barrier(vote, line) != 0; }
static inline int __syncthreads_and(int vote, EK_EMULATOR_LINE) { return ek_emulator::barrier(!vote, line) == 0; }
static inline int __syncthreads_count(int vote, EK_EMULATOR_LINE) { return ek_emulator::barrier(vote, line); }

#ifdef EK_EMULATOR_HIP
#define EK_EMULATOR_SHUFFLE(name, how)                                                                   \
    template <class T> static inline T name(T value, unsigned by, int width = EK_WAVE, EK_EMULATOR_LINE) { \
        using namespace ek_emulator;                                                                     \
        return bits<T>(shuffle(0, bits<u64>(value), pattern::how, by, width, line));                 \
    }
static inline ek_emulator::u64 __ballot(int vote, EK_EMULATOR_LINE) { return ek_emulator::ballot(0, vote, line); }
static inline int __any(int vote, EK_EMULATOR_LINE) { return ek_emulator::ballot(0, vote, line) != 0; }
static inline int __all(int vote, EK_EMULATOR_LINE) { return ek_emulator::ballot(0, !vote, line) == 0; }
static inline void __builtin_amdgcn_wave_barrier(EK_EMULATOR_LINE) {
    // The barrier alone only keeps the compiler from moving code.
    bool &fenced = ek_emulator::self()->passed.wave;
    ek_emulator::sync(0, fenced, line);
    fenced = false;
}
static inline void __builtin_amdgcn_fence(int order, const char *scope) {
    if (scope[0] != 'w') return ek_emulator::fence(); // Neither "wavefront" nor "workgroup".
    ek_emulator::self()->passed.wave |= order != __ATOMIC_ACQUIRE;
    ek_emulator::pause();
}
static inline void __builtin_amdgcn_s_sleep(int) { ek_emulator::pause(); }
#else
#define EK_EMULATOR_SHUFFLE(name, how)                                                                   \
    template <class T>                                                                               \
    static inline T name##_sync(unsigned mask, T value, unsigned by, int width = EK_WAVE, EK_EMULATOR_LINE) { \
        using namespace ek_emulator;                                                                     \
        return bits<T>(shuffle(checked(mask, line), bits<u64>(value), pattern::how, by, width, line)); \
    }
static inline unsigned __ballot_sync(unsigned mask, int vote, EK_EMULATOR_LINE) {
    return ek_emulator::ballot(ek_emulator::checked(mask, line), vote, line);
}
static inline int __any_sync(unsigned mask, int vote, EK_EMULATOR_LINE) {
    return __ballot_sync(mask, vote, line) != 0;
}
static inline int __all_sync(unsigned mask, int vote, EK_EMULATOR_LINE) {
    return __ballot_sync(mask, !vote, line) == 0;
}
static inline void __syncwarp(unsigned mask = ~0u, EK_EMULATOR_LINE) { ek_emulator::sync(ek_emulator::checked(mask, line), true, line); }
static inline unsigned __activemask(EK_EMULATOR_LINE) { return ek_emulator::ballot(0, true, line); }
#endif
EK_EMULATOR_SHUFFLE(__shfl, index)
EK_EMULATOR_SHUFFLE(__shfl_up, up)
EK_EMULATOR_SHUFFLE(__shfl_down, down)
EK_EMULATOR_SHUFFLE(__shfl_xor, butterfly)

// Whatever blocks talk through is a point where another block may overtake this one.
static inline void __threadfence() { ek_emulator::fence(); }
static inline void __threadfence_block() { ek_emulator::pause(); }
static inline void __threadfence_system() { ek_emulator::fence(); }
static inline void __nanosleep(unsigned) { ek_emulator::pause(); }
template <class T> static inline T __ldg(const T *from) { return *from; }
template <class T> static inline T __ldcg(const T *from) { return ek_emulator::pause(), *from; }

namespace ek_emulator {

template <class T> struct same {
    typedef T type;
};

template <class T> static inline T *reading(T *at) { return self()->passed.note_read(at), at; }
template <class T> static inline T *writing(T *at) { return pause(), self()->passed.note_write(at), at; }

template <class T, class Update> static inline T update(T *at, Update next) {
    reading(writing(at));
    T old;
    __atomic_load(at, &old, __ATOMIC_RELAXED);
    for (T value = next(old); !__atomic_compare_exchange(at, &old, &value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED);)
        value = next(old);
    return old;
}

template <class T> static inline T wrapping_add(T a, T b) { return T(u64(a) + u64(b)); }
#ifdef EK_EMULATOR_HIP
static inline float flushed(float x) { return x; }
#else
// CUDA's atomic addition flushes subnormal terms and sums.
static inline float flushed(float x) { return __builtin_fabsf(x) < __FLT_MIN__ ? __builtin_copysignf(0, x) : x; }
#endif
static inline float wrapping_add(float a, float b) { return flushed(flushed(a) + flushed(b)); }
static inline double wrapping_add(double a, double b) { return a + b; }

} // namespace ek_emulator

#define EK_EMULATOR_ATOMIC(name, result)                                                                 \
    template <class T> __noinline__ static T name(T *at, typename ek_emulator::same<T>::type value) {    \
        return ek_emulator::update(at, [=](T old) -> T { return result; });                              \
    }
EK_EMULATOR_ATOMIC(atomicAdd, ek_emulator::wrapping_add(old, value))
EK_EMULATOR_ATOMIC(atomicSub, ek_emulator::u64(old) - ek_emulator::u64(value))
EK_EMULATOR_ATOMIC(atomicExch, value)
EK_EMULATOR_ATOMIC(atomicMin, value < old ? value : old)
EK_EMULATOR_ATOMIC(atomicMax, value > old ? value : old)
EK_EMULATOR_ATOMIC(atomicAnd, old & value)
EK_EMULATOR_ATOMIC(atomicOr, old | value)
EK_EMULATOR_ATOMIC(atomicXor, old ^ value)
EK_EMULATOR_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
template <class T>
__noinline__ static T atomicCAS(T *at, typename ek_emulator::same<T>::type expected, typename ek_emulator::same<T>::type value) {
    return ek_emulator::update(at, [=](T old) { return old == expected ? value : old; });
}

#define __atomic_load_n(at, ...) __atomic_load_n(ek_emulator::reading(at), __VA_ARGS__)
#define __atomic_store_n(at, ...) __atomic_store_n(ek_emulator::writing(at), __VA_ARGS__)
#define for(...) for (__VA_ARGS__) if (ek_emulator::tick()) {} else
#define while(...) while (ek_emulator::tick() || (__VA_ARGS__))
#define goto if (ek_emulator::tick()) {} else goto
