// How a thread's fault reaches the host. `queue/log.rs` reads what these write.

//: ek_state
// Device memory that all launches on a queue share.
typedef struct {
    u32 faulted;   // Set by the first fault, until the host has reported it.
    u32 finished;  // The blocks of a reduction that have stored their totals.
    u32 tickets;   // The tiles that single-pass scans have begun.
    u32 cleared;   // The faults that the host has reported. It is raised before `faulted` is lowered.
} ek_state;

//: ek_mailbox
typedef struct {
    u64 site, launch, view, index[9], extent[8];
} ek_mailbox;

//: EK_OWN_EXTENTS
// Added to a view's number for each of its extents that is posted, as the host cannot know those of a part.
#define EK_OWN_EXTENTS 0x1000000U

//: ek_fault
typedef struct {
    EK_GLOBAL ek_state* state;
    EK_GLOBAL ek_mailbox* mailbox;
    u32 launch;
    u32 stopped;  // This thread runs no more of the user's code.
    u32 deferred;  // A check whose report is deferred has failed.
} ek_fault;

//: EK_DEFERRED_FAULT
#define EK_DEFERRED_FAULT() EK_UNLIKELY(ek->fault.deferred)

//: ek_fail
// Stops the thread. If its fault is the first, posts it and returns true, for the caller to add subscripts.
// Sites and views count from 1. Reporting in place costs code, but a passing check then only branches.
EK_FN bool ek_fail(ek_fault* fault, u32 site, u32 view) {
    fault->stopped = true;
    if (ek_atomic_swap_u32(&fault->state->faulted, 1)) return false;
    fault->mailbox->site = site;
    fault->mailbox->launch = fault->launch;
    fault->mailbox->view = view;
    return true;
}

//: ek_poll
// Stops this thread if any has faulted, since it may be waiting for that one.
EK_FN bool ek_poll(ek_fault* fault) {
    if (ek_atomic_load_u32(&fault->state->faulted)) fault->stopped = true;
    return fault->stopped;
}

//: ek_poll_cached on cuda hip
// As `ek_poll`, but most blocks read the flag from their multiprocessor's cache, which a launch begins empty.
// The others keep that cache up to date, so a fault still stops a launch soon.
EK_FN bool ek_poll_cached(ek_fault* fault) {
    u32* flag = &fault->state->faulted;
    if (EK_UNLIKELY(ek_block_rank() % 32 == 31 && ek_atomic_load_u32(flag))) ek_cached_store(flag, 1);
    if (ek_cached_load(flag)) fault->stopped = true;
    return fault->stopped;
}

//: ek_poll_cached on opencl
EK_FN bool ek_poll_cached(ek_fault* fault) { return ek_poll(fault); }

//: ek_cached_load on cuda
EK_FN u32 ek_cached_load(u32* p) {
#ifdef EK_EMULATOR
    return ek_atomic_load_u32(p);
#else
    u32 word;
    asm volatile("ld.relaxed.cta.global.u32 %0, [%1];" : "=r"(word) : "l"(p));
    return word;
#endif
}

//: ek_cached_store on cuda
EK_FN void ek_cached_store(u32* p, u32 word) {
#ifdef EK_EMULATOR
    ek_atomic_store_u32(p, word);
#else
    asm volatile("st.relaxed.cta.global.u32 [%0], %1;" : : "l"(p), "r"(word));
#endif
}

//: ek_cached_load on hip
EK_FN u32 ek_cached_load(u32* p) {
#ifdef EK_EMULATOR
    return ek_atomic_load_u32(p);
#else
    return __hip_atomic_load(p, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
#endif
}

//: ek_cached_store on hip
EK_FN void ek_cached_store(u32* p, u32 word) { ek_atomic_store_u32(p, word); }
