// Reduce, scan and sort through CUB, and a device copy as the ceiling. Usage: patterns LOG2_N DEVICE, up to 28.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/cub.cuh>
#include <vector>
__global__ void fill(double* d, unsigned* u, long n) {
  long i = blockIdx.x * 256L + threadIdx.x;
  if (i < n) { d[i] = (i % 977) * .37; unsigned h = i * 2654435761u; h ^= h >> 15; u[i] = h * 2246822519u; }
}
template <class F> double median_seconds(F f) {
  std::vector<float> t(15);
  cudaEvent_t a, b;
  cudaEventCreate(&a); cudaEventCreate(&b);
  for (auto& ms : t) { cudaEventRecord(a); f(); cudaEventRecord(b); cudaEventSynchronize(b); cudaEventElapsedTime(&ms, a, b); }
  std::sort(t.begin(), t.end());
  return t[7] / 1e3;
}
int main(int argc, char** argv) {
  if (argc != 3 || cudaSetDevice(atoi(argv[2])) != cudaSuccess) return fputs("usage: patterns LOG2_N DEVICE\n", stderr), 1;
  const int n = 1 << atoi(argv[1]);
  double *d, *e; unsigned *u, *v; void* tmp; size_t bytes = 3UL << 30;
  cudaMalloc(&d, 8L * n); cudaMalloc(&e, 8L * n); cudaMalloc(&u, 4L * n); cudaMalloc(&v, 4L * n); cudaMalloc(&tmp, bytes);
  fill<<<n / 256, 256>>>(d, u, n);
  printf("cuda memcpy   %7.0f GB/s\n", 16e-9 * n / median_seconds([&] { cudaMemcpyAsync(e, d, 8L * n, cudaMemcpyDeviceToDevice); }));
  printf("cub sum-f64   %7.0f GB/s\n", 8e-9 * n / median_seconds([&] { cub::DeviceReduce::Sum(tmp, bytes, d, e, n); }));
  printf("cub scan-u32  %7.0f GB/s\n", 8e-9 * n / median_seconds([&] { cub::DeviceScan::InclusiveSum(tmp, bytes, u, v, n); }));
  printf("cub sort-u32  %7.1f Gkeys/s\n", 1e-9 * n / median_seconds([&] { cub::DeviceRadixSort::SortKeys(tmp, bytes, u, v, n); }));
  printf("status: %s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
