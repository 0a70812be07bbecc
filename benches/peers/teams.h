// The data of the team workloads, as benches/src/teams.rs makes it, and the checksum of a result.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __CUDACC__
#define BOTH __host__ __device__ static inline
#else
#define BOTH static inline
#endif

BOTH uint64_t mix(uint64_t i) {
  i = (i + 1) * 0x9e3779b97f4a7c15u;
  i = (i ^ i >> 32) * 0xd6e8feb86659fd93u;
  return i ^ i >> 32;
}

BOTH float matrix_at(uint64_t i) { return mix(i) >> 40; }

// Rows have 9 to 39 entries, in a band of about 4,000 columns. Sums of these values are exact.
BOTH uint32_t row_start(uint64_t row) { return row == 0 ? 0 : 24 * row + mix(row) % 16; }
BOTH uint32_t column_at(uint64_t row, uint64_t entry, uint64_t rows) {
  return (row + 97 * (entry - row_start(row)) + mix(entry) % 97) % rows;
}
BOTH double entry_at(uint64_t entry) { return entry % 13 + 1; }
BOTH double vector_at(uint64_t i) { return i % 977; }

#define PRINT_CHECKSUM(name, values, n)                                    \
  do {                                                                     \
    uint64_t sum = 0;                                                      \
    for (long i = 0; i < (n); i++) sum += (uint64_t)(values)[i] * mix(i);  \
    printf("checksum %s %llu sum\n", name, (unsigned long long)sum >> 12); \
  } while (0)

// Whether the command line, from `first` on, names this workload.
static int wanted(int argc, char** argv, int first, const char* name) {
  for (int k = first; k < argc; k++)
    if (!strcmp(argv[k], name)) return 1;
  return 0;
}
