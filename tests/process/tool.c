// A Kokkos tool, and the ranges of NVTX and roctx. Each call prints a line.
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct { char name[64]; } space;
typedef unsigned long long number;

static void named(const char* call, const char* name) { printf("%s %.4s\n", call, name); }

void kokkosp_init_library(int order, uint64_t version, uint32_t count, void* info) {
    printf("init %d %llu %u %d\n", order, (number)version, count, info != NULL);
}
void kokkosp_request_tool_settings(uint32_t count, bool* settings) { printf("settings %u %d\n", count, settings[0]); }
void kokkosp_finalize_library(void) { puts("finalize"); }

static uint64_t kernels = 40;
void kokkosp_begin_parallel_for(const char* name, uint32_t device, uint64_t* id) {
    printf("for %.4s %x %llu\n", name, device, (number)(*id = kernels++));
}
void kokkosp_end_parallel_for(uint64_t id) { printf("end %llu\n", (number)id); }
void kokkosp_push_profile_region(const char* name) { named("push", name); }
void kokkosp_pop_profile_region(void) { puts("pop"); }

static const void* first;
void kokkosp_allocate_data(space in, const char* name, const void* at, uint64_t bytes) {
    if (bytes == 300000) first = at;
    printf("allocate %s %s %llu\n", in.name, name, (number)bytes);
}
void kokkosp_deallocate_data(space in, const char* name, const void* at, uint64_t bytes) {
    printf("free %s %s %llu %d\n", in.name, name, (number)bytes, at && at == first);
}
void kokkosp_begin_deep_copy(space to, const char* target, const void* a, space from, const char* source, const void* b, uint64_t bytes) {
    printf("copy %s %s %s %llu\n", to.name, target, from.name, (number)bytes);
}
void kokkosp_end_deep_copy(void) { puts("copied"); }

int nvtxRangePushA(const char* name) { return printf("nvtx %.12s\n", name); }
int nvtxRangePop(void) { return puts("nvtx pop"); }
int roctxRangePushA(const char* name) { return printf("roctx %.12s\n", name); }
int roctxRangePop(void) { return puts("roctx pop"); }
