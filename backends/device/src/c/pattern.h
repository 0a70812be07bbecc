// The loops around a kernel's closure. The printer provides `ek_body`, which calls it, and under a
// reducer `ek_value` and the functions of reducer 0. `grid.rs` fills in the two structs.

//: ek_grid
typedef struct {
    u64 tiles;     // A block works on one tile at a time.
    u64 chunk;     // The tiles that each block of a fixed-order scan takes.
    u32 launch;    // The number under which a fault is reported.
    u32 partials;  // The block totals that an earlier launch has left in the scratch buffer.
    u32 writes;    // Whether this is the second launch of a fixed-order scan.
    u32 ticket;    // The ticket of a single-pass scan's first tile.
    u64 epoch;     // Tells this scan's tile states from those of earlier ones.
    u64 total;     // Where in its buffer a total goes.
    u64 slab;      // The bytes of global scratch that each block has.
    u64 lanes[2];  // The policy's own range, where an index stands for several lanes.
    u64 first;     // The first tile, where a long range takes several launches. `tiles` is then their end.
} ek_grid;

//: ek_axis
// One axis of the policy. The fastest comes first.
typedef struct {
    u64 start, extent;
    u64 inner_start, inner_extent;  // The offsets of a thread's first item that put all of them in the interior.
    u64 thread_bits;                // The axis takes this many bits of a thread's rank.
    ek_divisor tiles;
} ek_axis;

//: ek_visit_for
#define EK_TOTAL_PARAMETER
#define EK_TOTAL_ARGUMENT
EK_FN void ek_visit(ek_thread* ek, bool fast, const EK_COORDINATE* at) { ek_body(ek, fast, at); }

//: ek_visit_reduce
#define EK_TOTAL_PARAMETER , ek_value* total
#define EK_TOTAL_ARGUMENT , total
EK_FN void ek_visit(ek_thread* ek, bool fast, const EK_COORDINATE* at, ek_value* total) {
    const ek_value value = ek_body(ek, fast, at);
    if (!ek->fault.stopped) *total = ek_join_0(ek, *total, value);
}

//: ek_iterate_range
// Visits this thread's indices until one faults. On a single axis its items lie a block apart, so that
// a wave's accesses coalesce. Otherwise they are neighbours on the slowest axis, and share loads.
EK_FN void ek_iterate(ek_thread* ek, const ek_parameters* p EK_TOTAL_PARAMETER) {
    const u32 last = EK_RANK - 1, step = EK_RANK == 1 ? EK_BLOCK : 1;
#pragma unroll 1
    for (EK_INDEX tile = (EK_INDEX)p->grid.first + ek_block_rank(); tile < (EK_INDEX)p->grid.tiles; tile += ek_grid_size()) {
        EK_COORDINATE at[EK_RANK];
        EK_INDEX offset = 0, rest = tile;
        u32 thread = ek_thread_rank();
        bool inside = true, interior = true;
#pragma unroll
        for (u32 a = 0; a < EK_RANK; a++) {
            const ek_axis axis = p->axes[a];
            const u32 bits = (u32)axis.thread_bits;
            if (EK_RANK == 1) {
                offset = rest * (EK_BLOCK * EK_ITEMS) + thread;
            } else if (a == last) {
                offset = ((rest << bits) + thread) * EK_ITEMS;
            } else {
                offset = (ek_split_index(&rest, axis.tiles) << bits) + (thread & ((1u << bits) - 1));
                thread >>= bits;
            }
            inside &= offset < (EK_INDEX)axis.extent;
            interior &= offset - (EK_INDEX)axis.inner_start < (EK_INDEX)axis.inner_extent;
            at[a] = (EK_COORDINATE)((EK_INDEX)axis.start + offset);
        }
#if EK_ITEMS == 1
        if (inside) ek_visit(ek, interior, at EK_TOTAL_ARGUMENT);
        if (ek->fault.stopped) return;
#else
        if (interior) {
#pragma unroll
            for (u32 item = 0; item < EK_ITEMS; item++, at[last] += step) {
                ek_visit(ek, true, at EK_TOTAL_ARGUMENT);
                if (ek->fault.stopped) return;
            }
        } else if (inside) {
            const EK_INDEX end = (EK_INDEX)ek_min_u64(offset + EK_ITEMS * step, p->axes[last].extent);
#pragma unroll 1
            for (; offset < end; offset += step, at[last] += step) {
                ek_visit(ek, false, at EK_TOTAL_ARGUMENT);
                if (ek->fault.stopped) return;
            }
        }
#endif
    }
}

//: ek_iterate_league
// Runs this block's teams. All its threads hold the same values, and stop together. The league's extents
// follow the indices.
EK_FN void ek_iterate(ek_thread* ek, const ek_parameters* p EK_TOTAL_PARAMETER) {
#pragma unroll 1
    for (EK_INDEX team = (EK_INDEX)p->grid.first + ek_block_rank(); team < (EK_INDEX)p->grid.tiles; team += ek_grid_size()) {
        EK_COORDINATE at[2 * EK_RANK];
        EK_INDEX rest = team;
        bool interior = true;
#pragma unroll
        for (u32 a = 0; a < EK_RANK; a++) {
            const ek_axis axis = p->axes[a];
            at[a] = a == EK_RANK - 1 ? rest : ek_split_index(&rest, axis.tiles);
            at[EK_RANK + a] = axis.extent;
            interior &= (EK_INDEX)at[a] - (EK_INDEX)axis.inner_start < (EK_INDEX)axis.inner_extent;
        }
        ek_visit(ek, interior, at EK_TOTAL_ARGUMENT);
        if (ek->fault.stopped) return;
    }
}

//: ek_run_for
EK_FN void ek_run(ek_thread* ek, const ek_parameters* p) { ek_iterate(ek, p); }

//: ek_finish
// Joins the blocks' totals in a fixed order, and posts the result.
EK_FN void ek_finish(ek_thread* ek, u32 count) {
    const EK_GLOBAL ek_value* partials = (const EK_GLOBAL ek_value*)ek->scratch;
    ek_value total = ek_identity_0(ek);
    for (u32 k = ek_thread_rank(); k < count; k += EK_THREADS) total = ek_join_0(ek, total, partials[k]);
    total = ek_reduce_0(ek, total);
    if (ek_thread_rank() == 0) *(EK_GLOBAL ek_value*)ek->total = total;
}

//: ek_store_total
EK_FN void ek_store_total(ek_thread* ek, const ek_parameters* p) {
    ek_value total = ek_identity_0(ek);
    ek_iterate(ek, p, &total);
#if !EK_TEAMS
    total = ek_reduce_0(ek, total);
#endif
    EK_GLOBAL void* totals = ek_grid_size() == 1 ? ek->total : ek->scratch;
    if (ek_thread_rank() == 0) {
        EK_GLOBAL ek_value* own = (EK_GLOBAL ek_value*)totals + ek_block_rank();
        if (EK_UNLIKELY(p->grid.first)) total = ek_join_0(ek, *own, total);
        *own = total;
    }
}

//: ek_run_reduce on opencl
// Only the end of a launch orders memory between blocks here, so a second entry finishes.
EK_FN void ek_run(ek_thread* ek, const ek_parameters* p) { ek_store_total(ek, p); }

//: ek_run_reduce on cuda hip
// The last block to store its total finishes.
EK_FN void ek_run(ek_thread* ek, const ek_parameters* p) {
    ek_store_total(ek, p);
    if (ek_grid_size() == 1) return;
    bool last = false;
    if (ek_thread_rank() == 0) {
        __threadfence();
        last = ek_atomic_add_u32(&ek->fault.state->finished, 1) == ek_grid_size() - 1;
        if (last) {
            __threadfence();
            ek_atomic_store_u32(&ek->fault.state->finished, 0);
        }
    }
    if (__syncthreads_or(last)) ek_finish(ek, ek_grid_size());
}
