// The OpenMP versions of the kernels in src/bin/ports, which says what each computes.
// Build: gcc -O3 -march=native -fopenmp ports_openmp.c -lm. Usage: OMP_NUM_THREADS=N ports [NAME SIZE]...
#include "ports_openmp.h"

// fmin is a call of the library, which would keep a loop scalar.
INLINE double lesser(double a, double b) { return a < b ? a : b; }

INLINE void add(double* to, double value, bool atomic) {
  if (atomic) {
#pragma omp atomic
    *to += value;
  } else {
    *to += value;
  }
}

INLINE float normal_cdf(float x) {
  float t = 1 / (1 + 0.2316419f * fabsf(x));
  float series = t * (0.31938153f + t * (-0.35656378f + t * (1.7814779f + t * (-1.8212559f + t * 1.3302744f))));
  float tail = 0.39894228f * expf(-0.5f * x * x) * series;
  return 0.5f + copysignf(0.5f - tail, x);  // gcc would make a branch of a choice, and it is hard to predict.
}
KERNEL black_scholes_step(long n, float rate, float volatility, const float* restrict spot,
                          const float* restrict strike, const float* restrict years, float* restrict call,
                          float* restrict put) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    float spread = volatility * sqrtf(years[i]);
    float d1 = (logf(spot[i] / strike[i]) + rate * years[i]) / spread + 0.5f * spread;
    float discounted = strike[i] * expf(-rate * years[i]);
    float price = spot[i] * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
    call[i] = price;
    put[i] = price - spot[i] + discounted;
  }
}
static Outcome black_scholes(long n) {
  float *spot = RANDOM(float, n, 1, 20, 60), *strike = RANDOM(float, n, 2, 20, 60);
  float *years = RANDOM(float, n, 3, 0.25, 5), *call = ZEROS(float, n), *put = ZEROS(float, n);
  double seconds = BEST_SECONDS(black_scholes_step(n, 0.03f, 0.3f, spot, strike, years, call, put));
  return (Outcome){CHECKSUM(call, n) + CHECKSUM(put, n), seconds};
}

typedef struct { double factor, power, activation; } Law;
INLINE double arrhenius(Law law, double temperature) {
  return law.factor * pow(temperature, law.power) * exp(-law.activation / temperature);
}
KERNEL reaction_rate_step(long n, Law low, Law high, double centre, const double* restrict temperature,
                          const double* restrict density, double* restrict rate) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    double limit = arrhenius(high, temperature[i]);
    double reduced = arrhenius(low, temperature[i]) * density[i] / limit;
    double width = 0.43 * log(reduced);
    rate[i] = limit * reduced / (1 + reduced) * pow(centre, 1 / (1 + width * width));
  }
}
static Outcome reaction_rate(long n) {
  double *temperature = RANDOM(double, n, 1, 800, 2500), *density = RANDOM(double, n, 2, 0.1, 10);
  double* rate = ZEROS(double, n);
  Law low = {4e6, -1.3, 900}, high = {20, 0.44, 1500};
  double seconds = BEST_SECONDS(reaction_rate_step(n, low, high, 0.6, temperature, density, rate));
  return (Outcome){CHECKSUM(rate, n), seconds};
}

KERNEL fourier_sum_step(long n, long modes, const double* restrict time, const double* restrict frequency,
                        const double* restrict amplitude, double* restrict real, double* restrict imaginary) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    double re = 0, im = 0;
    for (long k = 0; k < modes; k++) {
      double phase = frequency[k] * time[i];
      re += amplitude[k] * cos(phase);
      im += amplitude[k] * sin(phase);
    }
    real[i] = re, imaginary[i] = im;
  }
}
static Outcome fourier_sum(long n) {
  long modes = 14;
  double *time = RANDOM(double, n, 1, 0, 10), *frequency = RANDOM(double, modes, 2, -6, 6);
  double *amplitude = RANDOM(double, modes, 3, 0.1, 1), *real = ZEROS(double, n), *imaginary = ZEROS(double, n);
  double seconds = BEST_SECONDS(fourier_sum_step(n, modes, time, frequency, amplitude, real, imaginary));
  return (Outcome){CHECKSUM(real, n) + CHECKSUM(imaginary, n), seconds};
}

KERNEL nbody_step(long n, long massive, float softening, const float* restrict x, const float* restrict y,
                  const float* restrict z, const float* restrict mass, float* restrict ax, float* restrict ay,
                  float* restrict az) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    float xi = x[i], yi = y[i], zi = z[i], sx = 0, sy = 0, sz = 0;
    for (long j = 0; j < massive; j++) {
      float dx = x[j] - xi, dy = y[j] - yi, dz = z[j] - zi;
      float r2 = dx * dx + dy * dy + dz * dz + softening;
      float pull = mass[j] / (r2 * sqrtf(r2));
      sx += pull * dx, sy += pull * dy, sz += pull * dz;
    }
    ax[i] = sx, ay[i] = sy, az[i] = sz;
  }
}
static Outcome nbody(long n) {
  long massive = 150;
  float *x = RANDOM(float, n, 1, -1, 1), *y = RANDOM(float, n, 2, -1, 1), *z = RANDOM(float, n, 3, -1, 1);
  float* mass = RANDOM(float, massive, 4, 0.5, 1.5);
  float *ax = ZEROS(float, n), *ay = ZEROS(float, n), *az = ZEROS(float, n);
  double seconds = BEST_SECONDS(nbody_step(n, massive, 0.01f, x, y, z, mass, ax, ay, az));
  return (Outcome){CHECKSUM(ax, n) + CHECKSUM(ay, n) + CHECKSUM(az, n), seconds};
}

KERNEL lennard_jones_step(long n, long width, double cutoff2, const double* restrict x,
                          const uint32_t* restrict count, const uint32_t* restrict neighbour,
                          double* restrict force) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    double xi = x[3 * i], yi = x[3 * i + 1], zi = x[3 * i + 2], fx = 0, fy = 0, fz = 0;
    for (long k = 0; k < count[i]; k++) {
      long j = neighbour[i * width + k];
      double dx = xi - x[3 * j], dy = yi - x[3 * j + 1], dz = zi - x[3 * j + 2];
      double r2 = dx * dx + dy * dy + dz * dz;
      if (r2 < cutoff2) {
        double inverse2 = 1 / r2, inverse6 = inverse2 * inverse2 * inverse2;
        double push = 48 * inverse6 * (inverse6 - 0.5) * inverse2;
        fx += push * dx, fy += push * dy, fz += push * dz;
      }
    }
    force[3 * i] = fx, force[3 * i + 1] = fy, force[3 * i + 2] = fz;
  }
}
static Outcome lennard_jones(long side) {
  long n = side * side * side, width = 96;
  double *x = TABLE(double, 3 * n, lattice(side, 1.1, i)), *force = ZEROS(double, 3 * n);
  uint32_t *count = ZEROS(uint32_t, n), *neighbour = ZEROS(uint32_t, n * width);
  list_neighbours(side, width, x, count, neighbour);
  double seconds = BEST_SECONDS(lennard_jones_step(n, width, 6.25, x, count, neighbour, force));
  return (Outcome){CHECKSUM(force, 3 * n), seconds};
}

KERNEL mandelbrot_step(long n, uint32_t limit, float left, float bottom, float pixel, uint32_t* restrict image) {
#pragma omp parallel for schedule(dynamic)
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      float cx = left + pixel * i, cy = bottom + pixel * j, x = 0, y = 0;
      uint32_t steps = 0;
      while (steps < limit && x * x + y * y <= 4) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy, x = next, steps++;
      }
      image[j * n + i] = steps;
    }
}
static Outcome mandelbrot(long n) {
  uint32_t* image = ZEROS(uint32_t, n * n);
  double seconds = BEST_SECONDS(mandelbrot_step(n, 100, -1.99f, -1.24f, 2.5f / n, image));
  return (Outcome){CHECKSUM(image, n * n), seconds};
}

INLINE float magnus(float celsius, float a, float b) { return 611.2f * expf(a * celsius / (b + celsius)); }
KERNEL condensation_step(long n, float onset, const float* restrict celsius, const float* restrict pressure,
                         const float* restrict vapour, float* restrict rain, double* restrict total) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (long i = 0; i < n; i++) {
    float t = celsius[i], saturated;
    if (t > 0) {
      saturated = magnus(t, 17.62f, 243.12f);
    } else if (t < -23) {
      saturated = magnus(t, 22.46f, 272.62f);
    } else {
      float liquid = 0.5f + 0.5f * tanhf(0.25f * (t + 11.5f));
      saturated = liquid * magnus(t, 17.62f, 243.12f) + (1 - liquid) * magnus(t, 22.46f, 272.62f);
    }
    float excess = vapour[i] - 0.622f * saturated / (pressure[i] - 0.378f * saturated);
    float fallen = excess > 0 ? excess * tanhf(excess / onset) : 0;
    rain[i] = fallen;
    sum += fallen;
  }
  *total = sum;
}
static Outcome condensation(long n) {
  float *celsius = RANDOM(float, n, 1, -45, 25), *pressure = RANDOM(float, n, 2, 5e4, 1e5);
  float *vapour = RANDOM(float, n, 3, 0, 0.012), *rain = ZEROS(float, n);
  double total, seconds = BEST_SECONDS(condensation_step(n, 0.004f, celsius, pressure, vapour, rain, &total));
  return (Outcome){CHECKSUM(rain, n) + total, seconds};
}

INLINE void deposit(long side, double x, double y, double q, double* restrict density, bool atomic) {
  long i = x, j = y;
  double u = x - i, v = y - j, *cell = density + j * side + i;
  add(cell, q * (1 - v) * (1 - u), atomic);
  add(cell + 1, q * (1 - v) * u, atomic);
  add(cell + side, q * v * (1 - u), atomic);
  add(cell + side + 1, q * v * u, atomic);
}
KERNEL deposit_atomic_step(long n, long side, const double* restrict x, const double* restrict y,
                           const double* restrict charge, double* restrict density) {
  memset(density, 0, side * side * sizeof *density);
  if (omp_get_max_threads() == 1) {
    for (long p = 0; p < n; p++) deposit(side, x[p], y[p], charge[p], density, false);
  } else {
#pragma omp parallel for
    for (long p = 0; p < n; p++) deposit(side, x[p], y[p], charge[p], density, true);
  }
}
static Outcome deposit_atomic(long side) {
  long n = 4 * side * side;
  double *x = RANDOM(double, n, 1, 0, side - 1), *y = TABLE(double, n, i * (side - 3) / n + noise(2, i, 0, 3));
  double *charge = RANDOM(double, n, 3, 0.5, 1.5), *density = ZEROS(double, side * side);
  double seconds = BEST_SECONDS(deposit_atomic_step(n, side, x, y, charge, density));
  return (Outcome){CHECKSUM(density, side * side), seconds};
}

INLINE void cross(const double* a, const double* b, double* c) {
  c[0] = a[1] * b[2] - a[2] * b[1], c[1] = a[2] * b[0] - a[0] * b[2], c[2] = a[0] * b[1] - a[1] * b[0];
}
INLINE void push_nodes(const uint32_t* restrict corner, double energy, const double* restrict x,
                       double* restrict force) {
  double edge[3][3], face[3][3];
  for (int k = 0; k < 3; k++)
    for (int d = 0; d < 3; d++) edge[k][d] = x[3L * corner[k + 1] + d] - x[3L * corner[0] + d];
  cross(edge[1], edge[2], face[0]), cross(edge[2], edge[0], face[1]), cross(edge[0], edge[1], face[2]);
  double scale = energy / (edge[0][0] * face[0][0] + edge[0][1] * face[0][1] + edge[0][2] * face[0][2]);
  for (int d = 0; d < 3; d++) {
    for (int k = 0; k < 3; k++) force[3L * corner[k + 1] + d] += scale * face[k][d];
    force[3L * corner[0] + d] -= scale * (face[0][d] + face[1][d] + face[2][d]);
  }
}
KERNEL nodal_force_scatter_step(long n, long nodes, const uint32_t* restrict corner, const double* restrict energy,
                                const double* restrict x, double* restrict force) {
  memset(force, 0, 3 * nodes * sizeof *force);
  if (omp_get_max_threads() == 1) {
    for (long e = 0; e < n; e++) push_nodes(corner + 4 * e, energy[e], x, force);
  } else {
#pragma omp parallel for reduction(+ : force[:3 * nodes])
    for (long e = 0; e < n; e++) push_nodes(corner + 4 * e, energy[e], x, force);
  }
}
static Outcome nodal_force_scatter(long side) {
  long nodes = side * side * side, n = 6 * (side - 1) * (side - 1) * (side - 1);
  double* x = TABLE(double, 3 * nodes, lattice(side, 1, i));
  uint32_t* corner = TABLE(uint32_t, 4 * n, tetrahedron_corner(side, i));
  double *energy = RANDOM(double, n, 1, 0.5, 1.5), *force = ZEROS(double, 3 * nodes);
  double seconds = BEST_SECONDS(nodal_force_scatter_step(n, nodes, corner, energy, x, force));
  return (Outcome){CHECKSUM(force, 3 * nodes), seconds};
}

enum { P = 4, Q = 5 };
#define BOX(nk, nj, ni) for (int k = 0; k < nk; k++) for (int j = 0; j < nj; j++) for (int i = 0; i < ni; i++)
#define SUM(count, term) ({ double s_ = 0; for (int m = 0; m < count; m++) s_ += term; s_; })
KERNEL mass_team_step(long n, const double (*restrict basis)[P], const double (*restrict weight)[Q][Q][Q],
                      const double (*restrict u)[P][P][P], double (*restrict v)[P][P][P]) {
#pragma omp parallel for
  for (long e = 0; e < n; e++) {
    double ppq[P][P][Q], pqq[P][Q][Q], qqq[Q][Q][Q];
    BOX(P, P, Q) ppq[k][j][i] = SUM(P, basis[i][m] * u[e][k][j][m]);
    BOX(P, Q, Q) pqq[k][j][i] = SUM(P, basis[j][m] * ppq[k][m][i]);
    BOX(Q, Q, Q) qqq[k][j][i] = SUM(P, basis[k][m] * pqq[m][j][i]) * weight[e][k][j][i];
    BOX(P, Q, Q) pqq[k][j][i] = SUM(Q, basis[m][k] * qqq[m][j][i]);
    BOX(P, P, Q) ppq[k][j][i] = SUM(Q, basis[m][j] * pqq[k][m][i]);
    BOX(P, P, P) v[e][k][j][i] = SUM(Q, basis[m][i] * ppq[k][j][m]);
  }
}
static Outcome mass_team(long n) {
  void *basis = RANDOM(double, Q * P, 1, -0.3, 1), *weight = RANDOM(double, n * Q * Q * Q, 2, 0.5, 1.5);
  void *u = RANDOM(double, n * P * P * P, 3, -1, 1), *v = ZEROS(double, n * P * P * P);
  double seconds = BEST_SECONDS(mass_team_step(n, basis, weight, u, v));
  return (Outcome){CHECKSUM((double*)v, n * P * P * P), seconds};
}

KERNEL advection_step(long n, const double* restrict density, const double* restrict swept,
                      const double* restrict volume, double* restrict flux) {
#pragma omp parallel for
  for (long j = 0; j < n; j++)
    for (long at = j * n + 2; at < j * n + n - 1; at++) {
      // Loads and arithmetic stand outside the choices, so that gcc vectorises the loop.
      double moved = swept[at], left_size = volume[at - 1], right_size = volume[at];
      double far_left = density[at - 2], left = density[at - 1], right = density[at], far_right = density[at + 1];
      double upwind = moved > 0 ? far_left : far_right, donor = moved > 0 ? left : right;
      double downwind = moved > 0 ? right : left, courant = fabs(moved) / (moved > 0 ? left_size : right_size);
      double behind = donor - upwind, ahead = downwind - donor;
      double smooth = ((2 - courant) * fabs(ahead) + (1 + courant) * fabs(behind)) * (1.0 / 6);
      double slope = copysign(lesser(lesser(smooth, fabs(behind)), behind * ahead > 0 ? fabs(ahead) : 0), ahead);
      flux[at] = moved * (donor + (1 - courant) * slope);
    }
}
static Outcome advection(long n) {
  double* density = TABLE(double, n * n, 2 + ripple(n, i, 0.21, 0.13) + noise(1, i, 0, 0.1));
  double* swept = TABLE(double, n * n, 0.4 * ripple(n, i, 0.11, -0.17));
  double *volume = RANDOM(double, n * n, 2, 0.9, 1.1), *flux = ZEROS(double, n * n);
  double seconds = BEST_SECONDS(advection_step(n, density, swept, volume, flux));
  return (Outcome){CHECKSUM(flux, n * n), seconds};
}

enum { HALO = 2 };
#define AT(u, k, j, i) u[(((k) + HALO) * (n + 2 * HALO) + (j) + HALO) * (2 * n + 2 * HALO) + (i) + HALO]
KERNEL wave_signed_step(long n, float courant2, const float* restrict weight, const float* restrict now,
                        const float* restrict before, float* restrict next) {
#pragma omp parallel for
  for (long k = 0; k < n; k++)
    for (long j = 0; j < n; j++)
#pragma omp simd
      for (long i = 0; i < 2 * n; i++) {
        float laplacian = weight[0] * AT(now, k, j, i);
#pragma GCC unroll 2
        for (long r = 1; r <= HALO; r++)
          laplacian += weight[r] * (AT(now, k, j, i - r) + AT(now, k, j, i + r) + AT(now, k, j - r, i) +
                                    AT(now, k, j + r, i) + AT(now, k - r, j, i) + AT(now, k + r, j, i));
        AT(next, k, j, i) = 2 * AT(now, k, j, i) - AT(before, k, j, i) + courant2 * laplacian;
      }
}
static Outcome wave_signed(long n) {
  long cells = (n + 4) * (n + 4) * (2 * n + 4);
  float *now = RANDOM(float, cells, 1, -1, 1), *before = RANDOM(float, cells, 2, -1, 1), *next = ZEROS(float, cells);
  float weight[] = {-7.5f, 4.0f / 3, -1.0f / 12};
  double seconds = BEST_SECONDS(wave_signed_step(n, 0.1f, weight, now, before, next));
  return (Outcome){CHECKSUM(next, cells), seconds};
}

KERNEL matrix_product_step(long n, const double* restrict a, const double* restrict b, double* restrict c) {
#pragma omp parallel for
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      double sum = 0;
      for (long k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}
static Outcome matrix_product(long n) {
  double *a = RANDOM(double, n * n, 1, -1, 1), *b = RANDOM(double, n * n, 2, -1, 1), *c = ZEROS(double, n * n);
  double seconds = BEST_SECONDS(matrix_product_step(n, a, b, c));
  return (Outcome){CHECKSUM(c, n * n), seconds};
}

KERNEL csr_and_move_step(long n, double dt, const uint32_t* restrict start, const uint32_t* restrict column,
                         const double* restrict value, const double* restrict curvature, const double* restrict x,
                         const double* restrict normal, double* restrict speed, double* restrict moved) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    double sum = 0;
    for (long k = start[i]; k < start[i + 1]; k++) sum += value[k] * curvature[column[k]];
    speed[i] = sum;
  }
#pragma omp parallel for
  for (long i = 0; i < n; i++)
    for (int d = 0; d < 3; d++) moved[3 * i + d] = x[3 * i + d] + dt * speed[i] * normal[3 * i + d];
}
static Outcome csr_and_move(long n) {
  uint32_t *start = ZEROS(uint32_t, n + 1), *column = ZEROS(uint32_t, 8 * n);
  long entries = list_columns(n, start, column);
  double *value = RANDOM(double, entries, 3, -1, 1), *curvature = RANDOM(double, n, 4, -1, 1);
  double *x = RANDOM(double, 3 * n, 5, -1, 1), *normal = RANDOM(double, 3 * n, 6, -1, 1);
  double *speed = ZEROS(double, n), *moved = ZEROS(double, 3 * n);
  double seconds = BEST_SECONDS(csr_and_move_step(n, 0.5, start, column, value, curvature, x, normal, speed, moved));
  return (Outcome){CHECKSUM(moved, 3 * n), seconds};
}

int main(int argc, char** argv) { return run_ports(argc - 1, argv + 1); }
