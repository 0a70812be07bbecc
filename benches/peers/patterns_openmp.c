// The pattern workloads of einkorn-bench as plain OpenMP loops. Usage: patterns LOG2_N, from 15 up.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
static int by_value(const void* a, const void* b) { return (*(double*)a > *(double*)b) - (*(double*)a < *(double*)b); }
#define MEDIAN(batch, ...) ({ double t[15]; for (int r = 0; r < 15; r++) { double t0 = omp_get_wtime(); \
  for (int k = 0; k < batch; k++) { __VA_ARGS__; } t[r] = (omp_get_wtime() - t0) / batch; } qsort(t, 15, 8, by_value); t[7]; })
static void rate(const char* name, double bytes, double s) { printf("openmp %-12s %9.1f GB/s\n", name, bytes / s / 1e9); }
static void cost(const char* name, double s) { printf("openmp %-12s %9.2f us\n", name, s * 1e6); }

static void triad(long n, double* restrict a, const double* b, const double* c) {
#pragma omp parallel for simd
  for (long i = 0; i < n; i++) a[i] = b[i] + .4 * c[i];
}
static void copy(long n, float* restrict f, const float* g) {
#pragma omp parallel for simd
  for (long i = 0; i < n; i++) f[i] = g[i];
}
static double dot(long n, const double* b, const double* c) {
  double s = 0;
#pragma omp parallel for simd reduction(+ : s)
  for (long i = 0; i < n; i++) s += b[i] * c[i];
  return s;
}
static void scan(long n, unsigned* restrict v, const unsigned* u) {
  unsigned totals[1024];
#pragma omp parallel
  {
    long p = omp_get_num_threads(), me = omp_get_thread_num(), lo = n * me / p, hi = n * (me + 1) / p;
    unsigned s = 0;
    for (long i = lo; i < hi; i++) s += u[i];
    totals[me] = s;
#pragma omp barrier
    s = 0;
    for (long t = 0; t < me; t++) s += totals[t];
    for (long i = lo; i < hi; i++) v[i] = s += u[i];
  }
}
static void stencil(long m, double* restrict q, const double* p) {
#pragma omp parallel for collapse(2)
  for (long i = 1; i < m - 1; i++)
    for (long j = 1; j < m - 1; j++)
      for (long x = (i * m + j) * m + 1, end = x + m - 2; x < end; x++)
        q[x] = p[x - m * m] + p[x + m * m] + p[x - m] + p[x + m] + p[x - 1] + p[x + 1] - 6 * p[x];
}
static void gemv(long n, double* restrict y, const double* w, const double* x) {
#pragma omp parallel for
  for (long r = 0; r < n; r++) {
    double s = 0;
#pragma omp simd reduction(+ : s)
    for (long j = 0; j < n; j++) s += w[r * n + j] * x[j];
    y[r] = s;
  }
}
int main(int argc, char** argv) {
  int log2n = atoi(argv[1]);
  long n = 1L << log2n, m = 1L << (log2n / 3), rows = 1L << (log2n / 2);
  double *a = malloc(8 * n), *b = malloc(8 * n), *c = malloc(8 * n);
  float *f = malloc(4 * n), *g = malloc(4 * n);
  unsigned *u = malloc(4 * n), *v = malloc(4 * n);
#pragma omp parallel for
  for (long i = 0; i < n; i++) a[i] = f[i] = v[i] = 1, b[i] = i % 977 * .37, c[i] = i % 31 * .11, g[i] = i % 91, u[i] = (unsigned)i * 2654435761u >> 28;
  volatile double sink;
  rate("triad", 24. * n, MEDIAN(1, triad(n, a, b, c)));
  rate("copy-f32", 8. * n, MEDIAN(1, copy(n, f, g)));
  rate("dot", 16. * n, MEDIAN(1, sink = dot(n, b, c)));
  rate("scan-u32", 8. * n, MEDIAN(1, scan(n, v, u)));
  rate("stencil7", 16. * m * m * m, MEDIAN(1, stencil(m, a, b)));
  rate("team-gemv", 8. * rows * rows, MEDIAN(1, gemv(rows, a, c, b)));
  cost("for-1k", MEDIAN(2000, triad(1024, a, b, c)));
  cost("reduce-1k", MEDIAN(2000, sink = dot(1024, b, c)));
  cost("dot-32k", MEDIAN(500, sink = dot(32768, b, c)));
}
