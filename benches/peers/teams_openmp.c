// The team workloads of einkorn-bench in tuned OpenMP C. Usage: teams LOG2_N WORKLOAD...
// Each has several versions, and the fastest on this machine gives the figure.
#include <omp.h>
#include <sys/mman.h>

#include "teams.h"

// In huge pages, as einkorn's views are.
static void* allocate(size_t bytes) {
  size_t page = 2 << 20, size = (bytes + page - 1) / page * page;
  void* memory = aligned_alloc(page, size);
  if (!memory) fputs("out of memory\n", stderr), exit(1);
#ifdef MADV_HUGEPAGE
  madvise(memory, size, MADV_HUGEPAGE);
#endif
  return memory;
}

static int by_value(const void* a, const void* b) { return (*(double*)a > *(double*)b) - (*(double*)a < *(double*)b); }

#define MEDIAN(samples, call) ({                                                      \
  double t[samples];                                                                  \
  for (int r = 0; r < samples; r++) t[r] = -omp_get_wtime(), call, t[r] += omp_get_wtime(); \
  qsort(t, samples, sizeof *t, by_value);                                             \
  t[samples / 2]; })

// Picks a version by a short trial, and then times that one afresh.
#define REPORT(name, bytes, versions, ...) do {                                       \
  int best = 0; double least = 1e300;                                                 \
  for (int v = 0; v < (int)(sizeof versions / sizeof *versions); v++) {               \
    double seconds = MEDIAN(3, versions[v](__VA_ARGS__));                             \
    if (seconds < least) best = v, least = seconds;                                   \
    if (getenv("PEER_TRIALS")) fprintf(stderr, "%s %d: %.2f GB/s\n", name, v, (bytes) / seconds / 1e9); \
  }                                                                                   \
  printf("openmp %s %.3f GB/s\n", name, (bytes) / MEDIAN(15, versions[best](__VA_ARGS__)) / 1e9); \
  } while (0)

// Straight from block to block. `n` is a multiple of the side.
#define BLOCKED(side)                                                                 \
  static void blocked_##side(long n, float* restrict y, const float* restrict x) {    \
    _Pragma("omp parallel for collapse(2)")                                           \
    for (long a = 0; a < n; a += side)                                                \
      for (long b = 0; b < n; b += side)                                              \
        for (long i = a; i < a + side; i++)                                           \
          for (long j = b; j < b + side; j++) y[i * n + j] = x[j * n + i];            \
  }
// Through a padded buffer, so that rows a power of two apart do not evict each other.
#define BUFFERED(side)                                                                \
  static void buffered_##side(long n, float* restrict y, const float* restrict x) {   \
    _Pragma("omp parallel for collapse(2)")                                           \
    for (long a = 0; a < n; a += side)                                                \
      for (long b = 0; b < n; b += side) {                                            \
        float tile[side][side + 1];                                                   \
        for (long j = 0; j < side; j++)                                               \
          for (long i = 0; i < side; i++) tile[j][i] = x[(b + j) * n + a + i];        \
        for (long i = 0; i < side; i++)                                               \
          for (long j = 0; j < side; j++) y[(a + i) * n + b + j] = tile[j][i];        \
      }                                                                               \
  }
BLOCKED(8) BLOCKED(16) BLOCKED(32) BUFFERED(32) BUFFERED(64) BUFFERED(128)

static void transpose(long n) {
  float *x = allocate(4 * n * n), *y = allocate(4 * n * n);
#pragma omp parallel for
  for (long i = 0; i < n * n; i++) x[i] = matrix_at(i), y[i] = 0;
  void (*versions[])(long, float*, const float*) = {blocked_8, blocked_16, blocked_32, buffered_32, buffered_64, buffered_128};
  REPORT("transpose", 8. * n * n, versions, n, y, x);
  PRINT_CHECKSUM("transpose", y, n * n);
  free(x), free(y);
}

// Each thread has several tables, so that equal neighbours do not wait for each other.
#define COUNT(tables)                                                                 \
  static void count_##tables(long words, uint32_t* bins, const uint64_t* x) {         \
    memset(bins, 0, 256 * sizeof *bins);                                              \
    _Pragma("omp parallel reduction(+ : bins[:256])") {                               \
      uint32_t own[tables][256] = {0};                                                \
      _Pragma("omp for nowait")                                                       \
      for (long i = 0; i < words; i++) {                                              \
        uint64_t word = x[i];                                                         \
        _Pragma("GCC unroll 8")                                                       \
        for (int k = 0; k < 8; k++) own[k % tables][word >> 8 * k & 255]++;           \
      }                                                                               \
      for (int t = 0; t < tables; t++)                                                \
        for (int bin = 0; bin < 256; bin++) bins[bin] += own[t][bin];                 \
    }                                                                                 \
  }
COUNT(1) COUNT(2) COUNT(4) COUNT(8)

static void histogram(long n) {
  uint64_t* x = allocate(n);
  uint32_t bins[256];
#pragma omp parallel for
  for (long i = 0; i < n / 8; i++) x[i] = mix(i);
  void (*versions[])(long, uint32_t*, const uint64_t*) = {count_1, count_2, count_4, count_8};
  REPORT("histogram", 1. * n, versions, n / 8, bins, x);
  PRINT_CHECKSUM("histogram", bins, 256);
  free(x);
}

typedef struct { long rows; uint32_t *starts, *columns; double* entries; } Csr;

#define PRODUCT(name, pragma)                                                         \
  static void name(Csr a, double* restrict y, const double* restrict x) {             \
    _Pragma("omp parallel for")                                                       \
    for (long row = 0; row < a.rows; row++) {                                         \
      double sum = 0;                                                                 \
      long start = a.starts[row], end = a.starts[row + 1];                            \
      _Pragma(pragma)                                                                 \
      for (long k = start; k < end; k++) sum += a.entries[k] * x[a.columns[k]];       \
      y[row] = sum;                                                                   \
    }                                                                                 \
  }
PRODUCT(product_plain, "GCC unroll 1")
PRODUCT(product_unrolled, "GCC unroll 4")
PRODUCT(product_simd, "omp simd reduction(+ : sum)")

static void spmv(long rows) {
  long entries = row_start(rows);
  Csr a = {rows, allocate(4 * (rows + 1)), allocate(4 * entries), allocate(8 * entries)};
  double *x = allocate(8 * rows), *y = allocate(8 * rows);
  a.starts[rows] = entries;
#pragma omp parallel for
  for (long row = 0; row < rows; row++) {
    a.starts[row] = row_start(row), x[row] = vector_at(row), y[row] = 0;
    for (long k = row_start(row); k < row_start(row + 1); k++) a.columns[k] = column_at(row, k, rows), a.entries[k] = entry_at(k);
  }
  void (*versions[])(Csr, double*, const double*) = {product_plain, product_unrolled, product_simd};
  REPORT("spmv", 12. * entries + 20. * rows, versions, a, y, x);
  PRINT_CHECKSUM("spmv", y, rows);
  free(a.starts), free(a.columns), free(a.entries), free(x), free(y);
}

int main(int argc, char** argv) {
  int log2n = argc > 2 ? atoi(argv[1]) : 0;
  if (log2n < 15 || log2n > 28) return fputs("usage: teams LOG2_N WORKLOAD..., with LOG2_N from 15 to 28\n", stderr), 1;
  if (wanted(argc, argv, 2, "transpose")) transpose(1L << log2n / 2);
  if (wanted(argc, argv, 2, "histogram")) histogram(1L << log2n);
  if (wanted(argc, argv, 2, "spmv")) spmv(1L << (log2n - 5));
}
