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
    u64 site, launch, view, index[9];
    u64 result[2];  // Runs on to the end of the buffer.
} ek_mailbox;

//: ek_fault
// A failed check only fills this in and returns, which keeps the cold path out of the user's loops.
typedef struct {
    EK_GLOBAL ek_state* state;
    EK_GLOBAL ek_mailbox* mailbox;
    u32 launch;
    u32 site;  // Counts from 1. Any value but 0 stops the thread.
    u32 view;  // The capture's number from 1, or 0.
    u64 index[EK_SUBSCRIPTS];
} ek_fault;

//: EK_STOPPED
// The site of a thread that stops for another's fault. It never wins the mailbox, which is taken by then.
#define EK_STOPPED 0xffffffffu

//: ek_clear_details
EK_FN void ek_clear_details(ek_fault* fault) {
    fault->view = 0;
#pragma unroll
    for (u32 axis = 0; axis < EK_SUBSCRIPTS; axis++) fault->index[axis] = 0;
}

//: ek_begin
EK_FN void ek_begin(ek_fault* fault, EK_GLOBAL ek_state* state, EK_GLOBAL ek_mailbox* mailbox, u32 launch) {
    fault->state = state;
    fault->mailbox = mailbox;
    fault->launch = launch;
    fault->site = 0;
    ek_clear_details(fault);
}

//: ek_report
// Posts the thread's fault, if it has one and is the first. Call it before the next barrier.
EK_FN void ek_report(ek_fault* fault) {
    if (fault->site && ek_atomic_swap_u32(&fault->state->faulted, 1) == 0) {
        fault->mailbox->site = fault->site;
        fault->mailbox->launch = fault->launch;
        fault->mailbox->view = fault->view;
#pragma unroll
        for (u32 axis = 0; axis < EK_SUBSCRIPTS; axis++) fault->mailbox->index[axis] = fault->index[axis];
    }
    // The details would otherwise hold registers from here on.
    ek_clear_details(fault);
}

//: ek_poll
// Stops this thread if any has faulted, since it may be waiting for that one.
EK_FN bool ek_poll(ek_fault* fault) {
    if (!fault->site && ek_atomic_load_u32(&fault->state->faulted)) fault->site = EK_STOPPED;
    return fault->site != 0;
}
