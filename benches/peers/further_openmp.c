// The OpenMP versions of the kernels in src/bin/ports/further, which says what each computes.
// Build: gcc -O3 -march=native -fopenmp further_openmp.c -lm. Usage: OMP_NUM_THREADS=N further [NAME SIZE]...
#define PORTS(X) \
  X(lattice_boltzmann) X(hodgkin_huxley) X(kepler) X(ising_energy) X(cross_sections) X(ray_spheres) X(sobel) \
  X(backprojection) X(fir_filter) X(nearest_centre) X(softmax) X(great_circle)
#include "ports_openmp.h"

static const int EAST[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, NORTH[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
static const float WEIGHT[9] = {4.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};
KERNEL lattice_boltzmann_step(long n, float omega, const float* restrict old, float* restrict new) {
#pragma omp parallel for
  for (long j = 1; j < n - 1; j++)
#pragma GCC ivdep
    for (long i = 1; i < n - 1; i++) {
      float f[9], density = 0, u = 0, v = 0;
#pragma GCC unroll 9
      for (int q = 0; q < 9; q++) {
        f[q] = old[(q * n + j - NORTH[q]) * n + i - EAST[q]];
        density += f[q], u += f[q] * EAST[q], v += f[q] * NORTH[q];
      }
      u /= density, v /= density;
#pragma GCC unroll 9
      for (int q = 0; q < 9; q++) {
        float along = 3 * (EAST[q] * u + NORTH[q] * v);
        float equilibrium = WEIGHT[q] * density * (1 + along + 0.5f * along * along - 1.5f * (u * u + v * v));
        new[(q * n + j) * n + i] = f[q] + omega * (equilibrium - f[q]);
      }
    }
}
static Outcome lattice_boltzmann(long n) {
  float *old = RANDOM(float, 9 * n * n, 1, 0.05, 0.15), *new = ZEROS(float, 9 * n * n);
  double seconds = BEST_SECONDS(lattice_boltzmann_step(n, 1.2f, old, new));
  return (Outcome){CHECKSUM(new, 9 * n * n), seconds};
}

INLINE double gate(double open, double alpha, double beta, double dt) {
  double steady = alpha / (alpha + beta);
  return steady + (open - steady) * exp(-dt * (alpha + beta));
}
KERNEL hodgkin_huxley_step(long n, double dt, const double* restrict potential, const double* restrict gates,
                           double* restrict next) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    double v = potential[i];
    double m = gate(gates[3 * i], 0.1 * (v + 40) / (1 - exp(-0.1 * (v + 40))), 4 * exp(-(v + 65) / 18), dt);
    double h = gate(gates[3 * i + 1], 0.07 * exp(-0.05 * (v + 65)), 1 / (1 + exp(-0.1 * (v + 35))), dt);
    double k = gate(gates[3 * i + 2], 0.01 * (v + 55) / (1 - exp(-0.1 * (v + 55))), 0.125 * exp(-(v + 65) / 80), dt);
    next[i] = v - dt * (120 * m * m * m * h * (v - 50) + 36 * k * k * k * k * (v + 77) + 0.3 * (v + 54.4));
  }
}
static Outcome hodgkin_huxley(long n) {
  double *potential = RANDOM(double, n, 1, -39, 30), *gates = RANDOM(double, 3 * n, 2, 0.05, 0.95);
  double* next = ZEROS(double, n);
  double seconds = BEST_SECONDS(hodgkin_huxley_step(n, 0.01, potential, gates, next));
  return (Outcome){CHECKSUM(next, n), seconds};
}

KERNEL kepler_step(long n, const double* restrict mean, const double* restrict eccentricity, double* restrict anomaly) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    double e = eccentricity[i], angle = mean[i];
    for (int k = 0; k < 100; k++) {
      double step = (angle - e * sin(angle) - mean[i]) / (1 - e * cos(angle));
      angle -= step;
      if (fabs(step) < 1e-10) break;
    }
    anomaly[i] = angle;
  }
}
static Outcome kepler(long n) {
  double *mean = RANDOM(double, n, 1, 0.1, 6), *eccentricity = RANDOM(double, n, 2, 0, 0.7), *anomaly = ZEROS(double, n);
  double seconds = BEST_SECONDS(kepler_step(n, mean, eccentricity, anomaly));
  return (Outcome){CHECKSUM(anomaly, n), seconds};
}

KERNEL ising_energy_step(long n, const int* restrict spin, int* total) {
  int energy = 0;
#pragma omp parallel for reduction(+ : energy)
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) energy -= spin[j * n + i] * (spin[(j + 1) % n * n + i] + spin[j * n + (i + 1) % n]);
  *total = energy;
}
static Outcome ising_energy(long n) {
  int *spin = TABLE(int, n * n, noise(1, i, 0, 1) < 0.7 ? 1 : -1), energy;
  double seconds = BEST_SECONDS(ising_energy_step(n, spin, &energy));
  return (Outcome){energy, seconds};
}

KERNEL cross_sections_step(long n, long points, const double* restrict grid, const double* restrict section,
                           const double* restrict energy, double* restrict total) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    size_t low = 0, high = points - 1;
    while (high - low > 1) {
      size_t middle = (low + high) / 2;
      if (grid[middle] > energy[i]) high = middle;
      else low = middle;
    }
    double share = (energy[i] - grid[low]) / (grid[high] - grid[low]);
    total[i] = section[low] + share * (section[high] - section[low]);
  }
}
static Outcome cross_sections(long n) {
  long points = 3000;
  double *grid = TABLE(double, points, i + noise(1, i, 0, 0.9)), *section = RANDOM(double, points, 2, 1, 9);
  double *energy = RANDOM(double, n, 3, 1, points - 1), *total = ZEROS(double, n);
  double seconds = BEST_SECONDS(cross_sections_step(n, points, grid, section, energy, total));
  return (Outcome){CHECKSUM(total, n), seconds};
}

KERNEL ray_spheres_step(long n, long count, float pixel, const float* restrict centre, const float* restrict radius,
                        float* restrict depth) {
#pragma omp parallel for
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      float x = pixel * i - 0.5f, y = pixel * j - 0.5f, scale = 1 / sqrtf(x * x + y * y + 1), nearest = 20;
      for (long s = 0; s < count; s++) {
        float cx = centre[3 * s], cy = centre[3 * s + 1], cz = centre[3 * s + 2] + 6;
        float along = (cx * x + cy * y + cz) * scale;
        float gap = along * along - (cx * cx + cy * cy + cz * cz) + radius[s] * radius[s];
        if (gap < 0) continue;
        float hit = along - sqrtf(gap);
        if (hit > 0 && hit < nearest) nearest = hit;
      }
      depth[j * n + i] = nearest;
    }
}
static Outcome ray_spheres(long n) {
  float *centre = RANDOM(float, 72, 1, -2, 2), *radius = RANDOM(float, 24, 2, 0.2, 0.7), *depth = ZEROS(float, n * n);
  double seconds = BEST_SECONDS(ray_spheres_step(n, 24, 1.0f / n, centre, radius, depth));
  return (Outcome){CHECKSUM(depth, n * n), seconds};
}

#define SMOOTH(at, step) (image[(at) - (step)] + 2 * image[at] + image[(at) + (step)])
KERNEL sobel_step(long n, const uint8_t* restrict image, uint8_t* restrict edges) {
#pragma omp parallel for
  for (long j = 1; j < n - 1; j++)
    for (long at = j * n + 1; at < j * n + n - 1; at++) {
      int across = SMOOTH(at + 1, n) - SMOOTH(at - 1, n), down = SMOOTH(at + n, 1) - SMOOTH(at - n, 1);
      int strength = sqrtf(across * across + down * down);
      edges[at] = strength > 255 ? 255 : strength;
    }
}
static Outcome sobel(long n) {
  uint8_t *image = RANDOM(uint8_t, n * n, 1, 0, 120), *edges = ZEROS(uint8_t, n * n);
  double seconds = BEST_SECONDS(sobel_step(n, image, edges));
  return (Outcome){CHECKSUM(edges, n * n), seconds};
}

KERNEL backprojection_step(long n, long angles, float middle, const float* restrict sinogram,
                           const float* restrict cosine, const float* restrict sine, float* restrict slice) {
#pragma omp parallel for
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      float sum = 0;
      for (long a = 0; a < angles; a++) {
        float place = (i - middle) * cosine[a] + (j - middle) * sine[a] + 2 * middle;
        long cell = place;
        float share = place - cell;
        sum += (1 - share) * sinogram[a * 2 * n + cell] + share * sinogram[a * 2 * n + cell + 1];
      }
      slice[j * n + i] = sum;
    }
}
static Outcome backprojection(long n) {
  float *sinogram = RANDOM(float, 80 * n, 1, 0, 1), *slice = ZEROS(float, n * n);
  float *cosine = TABLE(float, 40, cos(0.078 * i)), *sine = TABLE(float, 40, sin(0.078 * i));
  double seconds = BEST_SECONDS(backprojection_step(n, 40, 0.5f * n, sinogram, cosine, sine, slice));
  return (Outcome){CHECKSUM(slice, n * n), seconds};
}

KERNEL fir_filter_step(long n, long taps, const float* restrict signal, const float* restrict response,
                       float* restrict filtered) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    float sum = 0;
    for (long k = 0; k < taps; k++) sum += response[k] * signal[i + taps - k];
    filtered[i] = sum;
  }
}
static Outcome fir_filter(long n) {
  float *signal = RANDOM(float, n + 31, 1, -1, 1), *response = RANDOM(float, 31, 2, -0.2, 0.2);
  float* filtered = ZEROS(float, n);
  double seconds = BEST_SECONDS(fir_filter_step(n, 31, signal, response, filtered));
  return (Outcome){CHECKSUM(filtered, n), seconds};
}

KERNEL nearest_centre_step(long n, long clusters, long features, const float* restrict point,
                           const float* restrict centre, uint32_t* restrict label) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    uint32_t best = 0;
    float least = INFINITY;
    for (long c = 0; c < clusters; c++) {
      float distance = 0;
      for (long d = 0; d < features; d++) {
        float gap = point[i * features + d] - centre[c * features + d];
        distance += gap * gap;
      }
      if (distance < least) best = c, least = distance;
    }
    label[i] = best;
  }
}
static Outcome nearest_centre(long n) {
  float *point = RANDOM(float, 10 * n, 1, -1, 1), *centre = RANDOM(float, 120, 2, -1, 1);
  uint32_t* label = ZEROS(uint32_t, n);
  double seconds = BEST_SECONDS(nearest_centre_step(n, 12, 10, point, centre, label));
  return (Outcome){CHECKSUM(label, n), seconds};
}

KERNEL softmax_step(long n, long classes, const float* restrict score, float* restrict probability) {
#pragma omp parallel for
  for (long row = 0; row < n; row++) {
    const float* own = score + row * classes;
    float top = -INFINITY, sum = 0;
#pragma omp simd reduction(max : top)
    for (long c = 0; c < classes; c++) top = own[c] > top ? own[c] : top;
    for (long c = 0; c < classes; c++) sum += expf(own[c] - top);
    for (long c = 0; c < classes; c++) probability[row * classes + c] = expf(own[c] - top) / sum;
  }
}
static Outcome softmax(long n) {
  float *score = RANDOM(float, 333 * n, 1, -8, 8), *probability = ZEROS(float, 333 * n);
  double seconds = BEST_SECONDS(softmax_step(n, 333, score, probability));
  return (Outcome){CHECKSUM(probability, 333 * n), seconds};
}

KERNEL great_circle_step(long n, const double* restrict latitude, const double* restrict longitude,
                         double* restrict kilometres) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    double north = sin(0.5 * (latitude[2 * i + 1] - latitude[2 * i]));
    double east = sin(0.5 * (longitude[2 * i + 1] - longitude[2 * i]));
    double haversine = north * north + cos(latitude[2 * i]) * cos(latitude[2 * i + 1]) * east * east;
    kilometres[i] = 12742 * asin(sqrt(haversine));
  }
}
static Outcome great_circle(long n) {
  double *latitude = RANDOM(double, 2 * n, 1, -1.2, 1.2), *longitude = RANDOM(double, 2 * n, 2, -3.1, 3.1);
  double* kilometres = ZEROS(double, n);
  double seconds = BEST_SECONDS(great_circle_step(n, latitude, longitude, kilometres));
  return (Outcome){CHECKSUM(kilometres, n), seconds};
}

int main(int argc, char** argv) { return run_ports(argc - 1, argv + 1); }
