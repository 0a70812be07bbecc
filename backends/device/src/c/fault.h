// How a thread's fault reaches the host. `queue/fault.rs` reads what these write.

//: ek_state
// Device memory that all launches on a queue share.
typedef struct {
    u32 faulted;   // Set by the first fault, until the host has reported it.
    u32 finished;  // The blocks of a reduction that have stored their totals.
    u32 tickets;   // The tiles that single-pass scans have begun.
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
} ek_fault;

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
