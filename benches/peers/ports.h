// What the peers of the ports share: the inputs, checksum and timing of src/bin/ports, and the command line.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// Each peer defines these: one waits for its kernels, and the other frees a port's memory.
static void fence(void);
static void release(void);

typedef struct { double checksum, seconds; } Outcome;

static double noise(uint32_t stream, long i, double low, double high) {
  uint32_t h = (uint32_t)i + stream * 0x9e3779b9u;
  for (int k = 0; k < 3; k++) h = (h ^ h >> 15) * 0x2c1b3c6du;
  return fma((h >> 8) / 16777216.0, high - low, low);
}

static double lattice(long side, double spacing, long i) {
  long step[] = {1, side, side * side};
  return spacing * (i / 3 / step[i % 3] % side + noise(99, i, -0.1, 0.1));
}

// The lists are in row-major order, and the counts must start at zero.
#define NEAR(a, at) for (long a = (at) < 2 ? 0 : (at) - 2; a < side && a < (at) + 3; a++)
static void list_neighbours(long side, long width, const double* x, uint32_t* count, uint32_t* neighbour) {
  long n = side * side * side;
  for (long i = 0; i < n; i++)
    NEAR(c, i / side / side) NEAR(b, i / side % side) NEAR(a, i % side) {
      long j = (c * side + b) * side + a;
      double r2 = 0;
      for (int d = 0; d < 3; d++) r2 += pow(x[3 * i + d] - x[3 * j + d], 2);
      if (j != i && r2 < 7.84) neighbour[i * width + count[i]++] = j;
    }
}

static uint32_t tetrahedron_corner(long side, long i) {
  long cubes = side - 1, cube = i / 24, order = i / 4 % 6, steps[] = {1, side, side * side};
  long path[] = {steps[order / 2], steps[(order / 2 + 1 + order % 2) % 3], steps[(order / 2 + 2 - order % 2) % 3]};
  long node = (cube / cubes / cubes * side + cube / cubes % cubes) * side + cube % cubes;
  for (int k = 0; k < i % 4; k++) node += path[k];
  return node;
}

static double ripple(long n, long i, double along, double across) { return sin(along * (i % n) + across * (i / n)); }

// A CSR matrix's rows, of at most 8 entries each. Returns the number of entries.
static long list_columns(long n, uint32_t* start, uint32_t* column) {
  start[0] = 0;
  long entries = 0;
  for (long i = 0; i < n; i++) {
    for (long k = 0; k < (long)noise(1, i / 16, 5, 9); k++, entries++)
      column[entries] = (i + 40 * k + (long)noise(2, entries, 0, 40)) % n;
    start[i + 1] = entries;
  }
  return entries;
}

#define CHECKSUM(x, n) ({ \
  double s_ = 0; \
  for (long i = 0; i < (n); i++) s_ += noise(77, i, 0.5, 1.5) * (fabs((double)(x)[i]) + 0.5 * (x)[i]); \
  s_; })

static double wall_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

#define BEST_SECONDS(...) ({ \
  double best = INFINITY, spent = 0; \
  __VA_ARGS__; \
  fence(); \
  for (long batch = 1, rounds = 0; spent < 0.04 || rounds < 2; rounds++, batch = 1e-3 / best + 1) { \
    double start_ = wall_seconds(); \
    for (long k_ = 0; k_ < batch; k_++) __VA_ARGS__; \
    fence(); \
    double taken = wall_seconds() - start_; \
    best = fmin(best, taken / batch), spent += taken; \
  } \
  best; })

#ifndef PORTS
#define PORTS(X) \
  X(black_scholes) X(reaction_rate) X(fourier_sum) X(nbody) X(lennard_jones) X(mandelbrot) X(condensation) \
  X(deposit_atomic) X(nodal_force_scatter) X(mass_team) X(advection) X(wave_signed) X(matrix_product) X(csr_and_move)
#endif
#define DECLARE(port) static Outcome port(long size);
PORTS(DECLARE)

// Runs each pair of a name and a size, and returns the exit status.
static int run_ports(int count, char** words) {
  for (int k = 0; k < count; k += 2) {
    const char* name = words[k];
    long size = k + 1 < count ? atol(words[k + 1]) : 0;
    Outcome (*run)(long) = NULL;
#define MATCH(port) if (!strcmp(name, #port)) run = port;
    PORTS(MATCH)
    if (!run || size < 1) return fprintf(stderr, "expected a port's name and size at `%s`\n", name), 1;
    Outcome outcome = run(size);
    printf("checksum %s/%ld %.17e sum\n", name, size, outcome.checksum);
    printf("time %s/%ld %.4e s\n", name, size, outcome.seconds);
    release();
  }
  return 0;
}
