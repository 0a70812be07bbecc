// What ThreadSanitizer is told of fences, which it does not model. An atomic write that follows a fence
// releases, and a fence acquires from the last few places that the thread has read atomically.

#ifdef __SANITIZE_THREAD__
// The emulator's own state is shared by the lanes, and must stay out of sight.
#define EK_EMULATOR_UNSEEN __attribute__((noinline, no_sanitize("thread", "undefined")))

extern "C" void __tsan_acquire(const volatile void *), __tsan_release(const volatile void *);
extern "C" void __tsan_read_range(const void *, __SIZE_TYPE__), __tsan_write_range(void *, __SIZE_TYPE__);
#else
#define EK_EMULATOR_UNSEEN __attribute__((always_inline, no_sanitize("undefined"))) inline

#define __tsan_acquire(at)
#define __tsan_release(at)
#define __tsan_read_range(at, bytes)
#define __tsan_write_range(at, bytes)
#endif

namespace ek_emulator {

struct fences {
    static constexpr unsigned remembered = 8;
    const volatile void *read[remembered];
    unsigned reads;
    // Whether the thread has passed a fence for the device, and one of any scope since its last wave barrier.
    bool device, wave;

    EK_EMULATOR_UNSEEN void note_read(const volatile void *at) { read[reads++ % remembered] = at; }

    EK_EMULATOR_UNSEEN void note_write(const volatile void *at) {
        if (device) __tsan_release(at);
    }

    EK_EMULATOR_UNSEEN void pass() {
        device = wave = true;
        for (unsigned k = 0; k < reads && k < remembered; k++) __tsan_acquire(read[k]);
        reads = 0;
    }
};

} // namespace ek_emulator
