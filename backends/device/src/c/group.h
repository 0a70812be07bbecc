// Groups: neighbouring lanes of one wave, which exchange registers. Other groups of the wave may be elsewhere.

//: ek_group on cuda hip
typedef struct {
    u32 size, rank;
    u32 first;   // The lane of rank 0.
    u64 lanes;   // A bit for each of its lanes.
    bool ended;  // All its threads know that one has faulted.
} ek_group;

//: ek_form_group on cuda hip
EK_FN ek_group ek_form_group(u64 asked) {
    const u32 size = (u32)ek_min_u64(asked, EK_WAVE), rank = ek_thread_rank() & (size - 1);
    const u32 first = ek_lane() - rank;
    const ek_group group = {size, rank, first, ~0ULL >> (64 - size) << first, false};
    return group;
}

//: ek_group_ballot on cuda
EK_FN u64 ek_group_ballot(const ek_group* group, bool vote) {
    return (__ballot_sync((u32)group->lanes, vote) & (u32)group->lanes) >> group->first;
}

//: ek_group_ballot on hip
EK_FN u64 ek_group_ballot(const ek_group* group, bool vote) {
    return (__ballot(vote) & group->lanes) >> group->first;
}

//: ek_group_match on cuda hip
// The ranks that have this thread's byte. CUDA's own instruction takes a step for each distinct value.
EK_FN u64 ek_group_match(const ek_group* group, u32 byte) {
    u64 peers = group->lanes;
#pragma unroll
    for (u32 bit = 1; bit < 256; bit *= 2) {
#if defined(__CUDA_ARCH__) && !defined(EK_EMULATOR)
        // Written in C, the one predicate becomes two, and a mask. The bits come four at a time, since ptxas would load
        // seven predicates at once, and can then fail for want of another.
        u32 votes;
        asm volatile("{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
                     "vote.sync.ballot.b32 %0, set, %3; @!set not.b32 %0, %0; }"
                     : "=&r"(votes)
                     : "r"(bit < 16 ? byte : byte >> 4), "r"(bit < 16 ? bit : bit >> 4), "r"((u32)group->lanes));
#else
        const u64 set = ek_group_ballot(group, byte & bit) << group->first, votes = byte & bit ? set : ~set;
#endif
        peers &= votes;
    }
    return peers >> group->first;
}

//: ek_group_vote on cuda
// Stops all of a group if one has stopped, and comes between any fault and the next exchange. Votes with
// one mask pair up wherever they stand, so a thread that faults leaves at once, and casts its last
// in `ek_group_leave`.
EK_FN bool ek_group_vote(ek_group* group, ek_fault* fault) {
    if (!EK_UNLIKELY(__any_sync((u32)group->lanes, fault->stopped))) return false;
    fault->stopped = group->ended = true;
    return true;
}

//: ek_group_vote on hip
// Stops all of a group if one has stopped, and comes between any fault and the next exchange. A thread
// that has left is inactive, and so is missing from the ballot.
EK_FN bool ek_group_vote(ek_group* group, ek_fault* fault) {
    if (!EK_UNLIKELY((~__ballot(!fault->stopped) & group->lanes) != 0)) return false;
    fault->stopped = true;
    return true;
}

//: ek_group_leave on cuda
EK_FN void ek_group_leave(ek_group* group, ek_fault* fault) {
    if (!group->ended) ek_group_vote(group, fault);
}

//: ek_group_barrier on cuda
EK_FN void ek_group_barrier(const ek_group* group) { __syncwarp((u32)group->lanes); }

//: ek_group_barrier on hip
EK_FN void ek_group_barrier(const ek_group* group) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

//: ek_group_from on cuda
EK_FN u32 ek_group_from(const ek_group* group, u32 word, u64 rank) {
    return __shfl_sync((u32)group->lanes, word, (u32)rank & (group->size - 1), group->size);
}

//: ek_group_from on hip
EK_FN u32 ek_group_from(const ek_group* group, u32 word, u64 rank) {
    return __shfl(word, (u32)rank & (group->size - 1), group->size);
}

//: ek_group_$T for up down xor on cuda
// The instruction takes a distance modulo the wave's width, and may cross to another group.
EK_FN u32 ek_group_$T(const ek_group* group, u32 word, u64 distance) {
    return __shfl_$T_sync((u32)group->lanes, word, distance < group->size ? (u32)distance : 0, group->size);
}

//: ek_group_$T for up down xor on hip
EK_FN u32 ek_group_$T(const ek_group* group, u32 word, u64 distance) {
    return __shfl_$T(word, distance < group->size ? (u32)distance : 0, group->size);
}
