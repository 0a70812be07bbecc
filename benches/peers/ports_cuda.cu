// The CUDA versions of the kernels in src/bin/ports, which says what each computes.
// Arrays have einkorn's layout on a GPU: the first subscript is the fastest, and threadIdx.x runs along it.
// Build: nvcc -O3 -arch=native -fmad=false ports_cuda.cu. Usage: ports DEVICE [NAME SIZE]...
#include <vector>

#include "ports.h"

#define CHECK(call) check(call, #call)
static void check(cudaError_t status, const char* call) {
  if (status != cudaSuccess) fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(status)), exit(1);
}

static cudaStream_t stream;
static void fence(void) { CHECK(cudaStreamSynchronize(stream)); }

// An array frees itself.
static void release(void) {}

using Extents = std::vector<long>;

static long product(const Extents& extents) {
  long count = 1;
  for (long extent : extents) count *= extent;
  return count;
}

// An array on the device. The host counts its elements in row-major order.
template <class T> struct Array {
  Extents extents;
  long count;
  T* at;

  explicit Array(const Extents& extents) : extents(extents), count(product(extents)) {
    CHECK(cudaMalloc(&at, count * sizeof(T)));
    clear();
  }
  template <class F> Array(const Extents& extents, F value) : Array(extents) {
    std::vector<T> stored(count);
    each([&](long i, long offset) { stored[offset] = value(i); });
    CHECK(cudaMemcpyAsync(at, stored.data(), count * sizeof(T), cudaMemcpyHostToDevice, stream));
    fence();
  }
  Array(const Array&) = delete;
  ~Array() { CHECK(cudaFree(at)); }

  void clear() { CHECK(cudaMemsetAsync(at, 0, count * sizeof(T), stream)); }

  double checksum() const {
    std::vector<T> stored(count), rows(count);
    CHECK(cudaMemcpyAsync(stored.data(), at, count * sizeof(T), cudaMemcpyDeviceToHost, stream));
    fence();
    each([&](long i, long offset) { rows[i] = stored[offset]; });
    return CHECKSUM(rows, count);
  }

  // Gives each element's place in row-major order, and its offset on the device. The rank is at most 4.
  template <class F> void each(F visit) const {
    Extents n = extents;
    n.insert(n.begin(), 4 - n.size(), 1L);
    long i = 0;
    for (long a = 0; a < n[0]; a++)
      for (long b = 0; b < n[1]; b++)
        for (long c = 0; c < n[2]; c++)
          for (long d = 0; d < n[3]; d++) visit(i++, a + n[0] * (b + n[1] * (c + n[2] * d)));
  }
};

static auto uniform(uint32_t seed, double low, double high) {
  return [=](long i) { return noise(seed, i, low, high); };
}
template <class T> static auto listed(const std::vector<T>& values) {
  return [&values](long i) { return values[i]; };
}

constexpr int BLOCK = 256;
static const dim3 TILE(32, 8), BRICK(32, 4, 2);

// Starts enough blocks for a thread at each index.
template <class... Parameters, class... Arguments>
static void launch(void (*kernel)(Parameters...), dim3 indices, dim3 block, Arguments... arguments) {
  dim3 grid((indices.x + block.x - 1) / block.x, (indices.y + block.y - 1) / block.y,
            (indices.z + block.z - 1) / block.z);
  kernel<<<grid, block, 0, stream>>>(arguments...);
  CHECK(cudaGetLastError());
}

__device__ int index_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int index_y() { return blockIdx.y * blockDim.y + threadIdx.y; }
__device__ int index_z() { return blockIdx.z * blockDim.z + threadIdx.z; }

__device__ float normal_cdf(float x) {
  float t = 1 / (1 + 0.2316419f * fabsf(x));
  float series = t * (0.31938153f + t * (-0.35656378f + t * (1.7814779f + t * (-1.8212559f + t * 1.3302744f))));
  float tail = 0.39894228f * expf(-0.5f * x * x) * series;
  return x > 0 ? 1 - tail : tail;
}
__global__ void black_scholes_step(int n, float rate, float volatility, const float* __restrict__ spot,
                                   const float* __restrict__ strike, const float* __restrict__ years,
                                   float* __restrict__ call, float* __restrict__ put) {
  int i = index_x();
  if (i >= n) return;
  float spread = volatility * sqrtf(years[i]);
  float d1 = (logf(spot[i] / strike[i]) + rate * years[i]) / spread + 0.5f * spread;
  float discounted = strike[i] * expf(-rate * years[i]);
  float price = spot[i] * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
  call[i] = price;
  put[i] = price - spot[i] + discounted;
}
static Outcome black_scholes(long n) {
  Array<float> spot({n}, uniform(1, 20, 60)), strike({n}, uniform(2, 20, 60)), years({n}, uniform(3, 0.25, 5));
  Array<float> call(Extents{n}), put(Extents{n});
  double seconds =
      BEST_SECONDS(launch(black_scholes_step, n, BLOCK, n, 0.03f, 0.3f, spot.at, strike.at, years.at, call.at, put.at));
  return {call.checksum() + put.checksum(), seconds};
}

struct Law { double factor, power, activation; };
__device__ double arrhenius(Law law, double temperature) {
  return law.factor * pow(temperature, law.power) * exp(-law.activation / temperature);
}
__global__ void reaction_rate_step(int n, Law low, Law high, double centre, const double* __restrict__ temperature,
                                   const double* __restrict__ density, double* __restrict__ rate) {
  int i = index_x();
  if (i >= n) return;
  double limit = arrhenius(high, temperature[i]);
  double reduced = arrhenius(low, temperature[i]) * density[i] / limit;
  double width = 0.43 * log(reduced);
  rate[i] = limit * reduced / (1 + reduced) * pow(centre, 1 / (1 + width * width));
}
static Outcome reaction_rate(long n) {
  Array<double> temperature({n}, uniform(1, 800, 2500)), density({n}, uniform(2, 0.1, 10)), rate(Extents{n});
  Law low = {4e6, -1.3, 900}, high = {20, 0.44, 1500};
  double seconds =
      BEST_SECONDS(launch(reaction_rate_step, n, BLOCK, n, low, high, 0.6, temperature.at, density.at, rate.at));
  return {rate.checksum(), seconds};
}

__global__ void fourier_sum_step(int n, int modes, const double* __restrict__ time,
                                 const double* __restrict__ frequency, const double* __restrict__ amplitude,
                                 double* __restrict__ real, double* __restrict__ imaginary) {
  int i = index_x();
  if (i >= n) return;
  double re = 0, im = 0;
  for (int k = 0; k < modes; k++) {
    double phase = frequency[k] * time[i];
    re += amplitude[k] * cos(phase);
    im += amplitude[k] * sin(phase);
  }
  real[i] = re, imaginary[i] = im;
}
static Outcome fourier_sum(long n) {
  long modes = 14;
  Array<double> time({n}, uniform(1, 0, 10)), frequency({modes}, uniform(2, -6, 6));
  Array<double> amplitude({modes}, uniform(3, 0.1, 1)), real(Extents{n}), imaginary(Extents{n});
  double seconds = BEST_SECONDS(
      launch(fourier_sum_step, n, BLOCK, n, modes, time.at, frequency.at, amplitude.at, real.at, imaginary.at));
  return {real.checksum() + imaginary.checksum(), seconds};
}

__global__ void nbody_step(int n, int massive, float softening, const float* __restrict__ x,
                           const float* __restrict__ y, const float* __restrict__ z, const float* __restrict__ mass,
                           float* __restrict__ ax, float* __restrict__ ay, float* __restrict__ az) {
  int i = index_x();
  if (i >= n) return;
  float xi = x[i], yi = y[i], zi = z[i], sx = 0, sy = 0, sz = 0;
  for (int j = 0; j < massive; j++) {
    float dx = x[j] - xi, dy = y[j] - yi, dz = z[j] - zi;
    float r2 = dx * dx + dy * dy + dz * dz + softening;
    float pull = mass[j] / (r2 * sqrtf(r2));
    sx += pull * dx, sy += pull * dy, sz += pull * dz;
  }
  ax[i] = sx, ay[i] = sy, az[i] = sz;
}
static Outcome nbody(long n) {
  long massive = 150;
  Array<float> x({n}, uniform(1, -1, 1)), y({n}, uniform(2, -1, 1)), z({n}, uniform(3, -1, 1));
  Array<float> mass({massive}, uniform(4, 0.5, 1.5)), ax(Extents{n}), ay(Extents{n}), az(Extents{n});
  double seconds =
      BEST_SECONDS(launch(nbody_step, n, BLOCK, n, massive, 0.01f, x.at, y.at, z.at, mass.at, ax.at, ay.at, az.at));
  return {ax.checksum() + ay.checksum() + az.checksum(), seconds};
}

__global__ void lennard_jones_step(int n, double cutoff2, const double* __restrict__ x, const int* __restrict__ count,
                                   const int* __restrict__ neighbour, double* __restrict__ force) {
  int i = index_x();
  if (i >= n) return;
  double xi = x[i], yi = x[i + n], zi = x[i + 2 * n], fx = 0, fy = 0, fz = 0;
  for (int k = 0; k < count[i]; k++) {
    int j = neighbour[i + k * n];
    double dx = xi - x[j], dy = yi - x[j + n], dz = zi - x[j + 2 * n];
    double r2 = dx * dx + dy * dy + dz * dz;
    if (r2 < cutoff2) {
      double inverse2 = 1 / r2, inverse6 = inverse2 * inverse2 * inverse2;
      double push = 48 * inverse6 * (inverse6 - 0.5) * inverse2;
      fx += push * dx, fy += push * dy, fz += push * dz;
    }
  }
  force[i] = fx, force[i + n] = fy, force[i + 2 * n] = fz;
}
static Outcome lennard_jones(long side) {
  long n = side * side * side, width = 96;
  std::vector<double> points(3 * n);
  for (long i = 0; i < 3 * n; i++) points[i] = lattice(side, 1.1, i);
  std::vector<uint32_t> counts(n), lists(n * width);
  list_neighbours(side, width, points.data(), counts.data(), lists.data());
  Array<double> x({n, 3}, listed(points)), force(Extents{n, 3});
  Array<int> count({n}, listed(counts)), neighbour({n, width}, listed(lists));
  double seconds = BEST_SECONDS(launch(lennard_jones_step, n, BLOCK, n, 6.25, x.at, count.at, neighbour.at, force.at));
  return {force.checksum(), seconds};
}

__global__ void mandelbrot_step(int n, int limit, float left, float bottom, float pixel, int* __restrict__ image) {
  int j = index_x(), i = index_y();
  if (j >= n || i >= n) return;
  float cx = left + pixel * i, cy = bottom + pixel * j, x = 0, y = 0;
  int steps = 0;
  while (steps < limit && x * x + y * y <= 4) {
    float next = x * x - y * y + cx;
    y = 2 * x * y + cy, x = next, steps++;
  }
  image[j + i * n] = steps;
}
static Outcome mandelbrot(long n) {
  Array<int> image(Extents{n, n});
  double seconds = BEST_SECONDS(launch(mandelbrot_step, dim3(n, n), TILE, n, 100, -1.99f, -1.24f, 2.5f / n, image.at));
  return {image.checksum(), seconds};
}

// Thread 0 gets the sum.
__device__ double block_sum(double value) {
  __shared__ double warps[BLOCK / 32];
  for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(~0u, value, step);
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = value;
  __syncthreads();
  if (threadIdx.x == 0)
    for (int warp = 1; warp < BLOCK / 32; warp++) value += warps[warp];
  return value;
}
__device__ float magnus(float celsius, float a, float b) { return 611.2f * expf(a * celsius / (b + celsius)); }
__global__ void condensation_step(int n, float onset, const float* __restrict__ celsius,
                                  const float* __restrict__ pressure, const float* __restrict__ vapour,
                                  float* __restrict__ rain, double* __restrict__ total) {
  int i = index_x();
  float fallen = 0;
  if (i < n) {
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
    if (excess > 0) fallen = excess * tanhf(excess / onset);
    rain[i] = fallen;
  }
  double sum = block_sum(fallen);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}
static Outcome condensation(long n) {
  Array<float> celsius({n}, uniform(1, -45, 25)), pressure({n}, uniform(2, 5e4, 1e5));
  Array<float> vapour({n}, uniform(3, 0, 0.012)), rain(Extents{n});
  Array<double> total(Extents{1});
  double* pinned;
  CHECK(cudaMallocHost(&pinned, sizeof(double)));
  auto step = [&] {
    total.clear();
    launch(condensation_step, n, BLOCK, n, 0.004f, celsius.at, pressure.at, vapour.at, rain.at, total.at);
    CHECK(cudaMemcpyAsync(pinned, total.at, sizeof(double), cudaMemcpyDeviceToHost, stream));
    fence();
  };
  double seconds = BEST_SECONDS(step());
  double checksum = rain.checksum() + *pinned;
  CHECK(cudaFreeHost(pinned));
  return {checksum, seconds};
}

__global__ void deposit_atomic_step(int n, int side, const double* __restrict__ x, const double* __restrict__ y,
                                    const double* __restrict__ charge, double* __restrict__ density) {
  int p = index_x();
  if (p >= n) return;
  int i = x[p], j = y[p];
  double u = x[p] - i, v = y[p] - j, q = charge[p];
  double* cell = density + (j + i * side);
  atomicAdd(cell, q * (1 - v) * (1 - u));
  atomicAdd(cell + side, q * (1 - v) * u);
  atomicAdd(cell + 1, q * v * (1 - u));
  atomicAdd(cell + side + 1, q * v * u);
}
static Outcome deposit_atomic(long side) {
  long n = 4 * side * side;
  Array<double> x({n}, uniform(1, 0, side - 1)), charge({n}, uniform(3, 0.5, 1.5)), density(Extents{side, side});
  Array<double> y({n}, [=](long p) { return p * (side - 3) / n + noise(2, p, 0, 3); });
  auto step = [&] {
    density.clear();
    launch(deposit_atomic_step, n, BLOCK, n, side, x.at, y.at, charge.at, density.at);
  };
  double seconds = BEST_SECONDS(step());
  return {density.checksum(), seconds};
}

__device__ void cross(const double* a, const double* b, double* c) {
  c[0] = a[1] * b[2] - a[2] * b[1], c[1] = a[2] * b[0] - a[0] * b[2], c[2] = a[0] * b[1] - a[1] * b[0];
}
__global__ void nodal_force_scatter_step(int n, int nodes, const int* __restrict__ corner,
                                         const double* __restrict__ energy, const double* __restrict__ x,
                                         double* __restrict__ force) {
  int e = index_x();
  if (e >= n) return;
  int apex = corner[e], base[3] = {corner[e + n], corner[e + 2 * n], corner[e + 3 * n]};
  double edge[3][3], face[3][3];
  for (int k = 0; k < 3; k++)
    for (int d = 0; d < 3; d++) edge[k][d] = x[base[k] + d * nodes] - x[apex + d * nodes];
  cross(edge[1], edge[2], face[0]), cross(edge[2], edge[0], face[1]), cross(edge[0], edge[1], face[2]);
  double scale = energy[e] / (edge[0][0] * face[0][0] + edge[0][1] * face[0][1] + edge[0][2] * face[0][2]);
  for (int d = 0; d < 3; d++) {
    for (int k = 0; k < 3; k++) atomicAdd(&force[base[k] + d * nodes], scale * face[k][d]);
    atomicAdd(&force[apex + d * nodes], -scale * (face[0][d] + face[1][d] + face[2][d]));
  }
}
static Outcome nodal_force_scatter(long side) {
  long nodes = side * side * side, n = 6 * (side - 1) * (side - 1) * (side - 1);
  Array<double> x({nodes, 3}, [=](long i) { return lattice(side, 1, i); });
  Array<int> corner({n, 4}, [=](long i) { return tetrahedron_corner(side, i); });
  Array<double> energy({n}, uniform(1, 0.5, 1.5)), force(Extents{nodes, 3});
  auto step = [&] {
    force.clear();
    launch(nodal_force_scatter_step, n, BLOCK, n, nodes, corner.at, energy.at, x.at, force.at);
  };
  double seconds = BEST_SECONDS(step());
  return {force.checksum(), seconds};
}

constexpr int P = 4, Q = 5;
#define SUM(count, term) ({ double s_ = 0; for (int m = 0; m < count; m++) s_ += term; s_; })
// A block of Q by Q by Q threads takes an element. threadIdx.x runs along the rows of the shared arrays.
__global__ void mass_team_step(int n, const double* __restrict__ basis, const double* __restrict__ weight,
                               const double* __restrict__ u, double* __restrict__ v) {
  __shared__ double ppq[P][P][Q], pqq[P][Q][Q], qqq[Q][Q][Q];
  int e = blockIdx.x, i = threadIdx.x, j = threadIdx.y, k = threadIdx.z;
  if (k < P && j < P) ppq[k][j][i] = SUM(P, basis[i + Q * m] * u[e + n * (k + P * (j + P * m))]);
  __syncthreads();
  if (k < P) pqq[k][j][i] = SUM(P, basis[j + Q * m] * ppq[k][m][i]);
  __syncthreads();
  qqq[k][j][i] = SUM(P, basis[k + Q * m] * pqq[m][j][i]) * weight[e + n * (k + Q * (j + Q * i))];
  __syncthreads();
  if (k < P) pqq[k][j][i] = SUM(Q, basis[m + Q * k] * qqq[m][j][i]);
  __syncthreads();
  if (k < P && j < P) ppq[k][j][i] = SUM(Q, basis[m + Q * j] * pqq[k][m][i]);
  __syncthreads();
  if (k < P && j < P && i < P) v[e + n * (k + P * (j + P * i))] = SUM(Q, basis[m + Q * i] * ppq[k][j][m]);
}
static Outcome mass_team(long n) {
  Array<double> basis({Q, P}, uniform(1, -0.3, 1)), weight({n, Q, Q, Q}, uniform(2, 0.5, 1.5));
  Array<double> u({n, P, P, P}, uniform(3, -1, 1)), v(Extents{n, P, P, P});
  double seconds =
      BEST_SECONDS(launch(mass_team_step, dim3(n * Q, Q, Q), dim3(Q, Q, Q), n, basis.at, weight.at, u.at, v.at));
  return {v.checksum(), seconds};
}

__global__ void advection_step(int n, const double* __restrict__ density, const double* __restrict__ swept,
                               const double* __restrict__ volume, double* __restrict__ flux) {
  int j = index_x(), i = index_y() + 2;
  if (j >= n || i >= n - 1) return;
  int at = j + i * n;
  double moved = swept[at], upwind, donor, downwind, size;
  if (moved > 0) {
    upwind = density[at - 2 * n], donor = density[at - n], downwind = density[at], size = volume[at - n];
  } else {
    upwind = density[at + n], donor = density[at], downwind = density[at - n], size = volume[at];
  }
  double courant = fabs(moved) / size, behind = donor - upwind, ahead = downwind - donor, slope = 0;
  if (behind * ahead > 0) {
    double smooth = ((2 - courant) * fabs(ahead) + (1 + courant) * fabs(behind)) * (1.0 / 6);
    slope = copysign(fmin(fmin(smooth, fabs(behind)), fabs(ahead)), ahead);
  }
  flux[at] = moved * (donor + (1 - courant) * slope);
}
static Outcome advection(long n) {
  Array<double> density({n, n}, [=](long i) { return 2 + ripple(n, i, 0.21, 0.13) + noise(1, i, 0, 0.1); });
  Array<double> swept({n, n}, [=](long i) { return 0.4 * ripple(n, i, 0.11, -0.17); });
  Array<double> volume({n, n}, uniform(2, 0.9, 1.1)), flux(Extents{n, n});
  double seconds =
      BEST_SECONDS(launch(advection_step, dim3(n, n - 3), TILE, n, density.at, swept.at, volume.at, flux.at));
  return {flux.checksum(), seconds};
}

constexpr int HALO = 2;
struct Weights { float at[HALO + 1]; };
__global__ void wave_signed_step(int n, float courant2, Weights weight, const float* __restrict__ now,
                                 const float* __restrict__ before, float* __restrict__ next) {
  int k = index_x(), j = index_y(), i = index_z();
  if (k >= n || j >= n || i >= 2 * n) return;
  int line = n + 2 * HALO, plane = line * line, at = k + HALO + (j + HALO) * line + (i + HALO) * plane;
  float laplacian = weight.at[0] * now[at];
  for (int r = 1; r <= HALO; r++)
    laplacian += weight.at[r] * (now[at - r * plane] + now[at + r * plane] + now[at - r * line] + now[at + r * line] +
                                 now[at - r] + now[at + r]);
  next[at] = 2 * now[at] - before[at] + courant2 * laplacian;
}
static Outcome wave_signed(long n) {
  Extents extents = {n + 2 * HALO, n + 2 * HALO, 2 * n + 2 * HALO};
  Array<float> now(extents, uniform(1, -1, 1)), before(extents, uniform(2, -1, 1)), next(extents);
  Weights weight = {{-7.5f, 4.0f / 3, -1.0f / 12}};
  double seconds =
      BEST_SECONDS(launch(wave_signed_step, dim3(n, n, 2 * n), BRICK, n, 0.1f, weight, now.at, before.at, next.at));
  return {next.checksum(), seconds};
}

__global__ void matrix_product_step(int n, const double* __restrict__ a, const double* __restrict__ b,
                                    double* __restrict__ c) {
  int i = index_x(), j = index_y();
  if (i >= n || j >= n) return;
  double sum = 0;
  for (int k = 0; k < n; k++) sum += a[i + k * n] * b[k + j * n];
  c[i + j * n] = sum;
}
static Outcome matrix_product(long n) {
  Array<double> a({n, n}, uniform(1, -1, 1)), b({n, n}, uniform(2, -1, 1)), c(Extents{n, n});
  double seconds = BEST_SECONDS(launch(matrix_product_step, dim3(n, n), TILE, n, a.at, b.at, c.at));
  return {c.checksum(), seconds};
}

__global__ void csr_step(int n, const int* __restrict__ start, const int* __restrict__ column,
                         const double* __restrict__ value, const double* __restrict__ curvature,
                         double* __restrict__ speed) {
  int i = index_x();
  if (i >= n) return;
  double sum = 0;
  for (int k = start[i]; k < start[i + 1]; k++) sum += value[k] * curvature[column[k]];
  speed[i] = sum;
}
__global__ void move_step(int n, double dt, const double* __restrict__ x, const double* __restrict__ speed,
                          const double* __restrict__ normal, double* __restrict__ moved) {
  int i = index_x(), at = i + index_y() * n;
  if (i < n) moved[at] = x[at] + dt * speed[i] * normal[at];
}
static Outcome csr_and_move(long n) {
  std::vector<uint32_t> offsets(n + 1), columns(8 * n);
  long entries = list_columns(n, offsets.data(), columns.data());
  Array<int> start({n + 1}, listed(offsets)), column({entries}, listed(columns));
  Array<double> value({entries}, uniform(3, -1, 1)), curvature({n}, uniform(4, -1, 1));
  Array<double> x({n, 3}, uniform(5, -1, 1)), normal({n, 3}, uniform(6, -1, 1));
  Array<double> speed(Extents{n}), moved(Extents{n, 3});
  auto step = [&] {
    launch(csr_step, n, BLOCK, n, start.at, column.at, value.at, curvature.at, speed.at);
    launch(move_step, dim3(n, 3), BLOCK, n, 0.5, x.at, speed.at, normal.at, moved.at);
  };
  double seconds = BEST_SECONDS(step());
  return {moved.checksum(), seconds};
}

int main(int argc, char** argv) {
  if (argc < 2) return fputs("usage: ports DEVICE [NAME SIZE]...\n", stderr), 1;
  CHECK(cudaSetDevice(atoi(argv[1])));
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return run_ports(argc - 2, argv + 2);
}
