// cuBLAS' product, and cuSOLVER's Cholesky factorisation and inverse, in f64.
// Usage: linalg SIDE DEVICE gemm|cholesky|inverse
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cusolverDn.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

// All three libraries use 0 for success.
#define CHECK(call) \
  if (int status = (call)) fprintf(stderr, "%s gave status %d\n", #call, status), exit(1)

__global__ void fill(double* a, long n) {
  const long at = blockIdx.x * 256L + threadIdx.x, i = at % n, j = at / n;
  if (j < n) a[at] = 1.0 / (1 + (i > j ? i - j : j - i)) + (i == j);
}

int main(int count, char** words) {
  if (count != 4) return fprintf(stderr, "usage: linalg SIDE DEVICE gemm|cholesky|inverse\n"), 2;
  const long n = atol(words[1]);
  const std::string routine = words[3];
  const auto lower = CUBLAS_FILL_MODE_LOWER;
  const double one = 1, zero = 0;
  cublasHandle_t blas;
  cusolverDnHandle_t solver;
  cudaEvent_t start, end;
  double *a, *c, *work;
  int *verdict, factoring = 0, inverting = 0;
  CHECK(cudaSetDevice(atoi(words[2])));
  CHECK(cublasCreate(&blas));
  CHECK(cusolverDnCreate(&solver));
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&end));
  CHECK(cudaMalloc(&a, 8 * n * n));
  CHECK(cudaMalloc(&c, 8 * n * n));
  CHECK(cudaMalloc(&verdict, sizeof(int)));
  CHECK(cusolverDnDpotrf_bufferSize(solver, lower, n, c, n, &factoring));
  CHECK(cusolverDnDpotri_bufferSize(solver, lower, n, c, n, &inverting));
  const int room = std::max({factoring, inverting, 1});
  CHECK(cudaMalloc(&work, 8L * room));
  fill<<<(n * n + 255) / 256, 256>>>(a, n);

  // The first run loads the kernels.
  float milliseconds = 0;
  for (int run = 0; run < 2; run++) {
    CHECK(cudaMemcpy(c, a, 8 * n * n, cudaMemcpyDeviceToDevice));
    if (routine == "inverse") {
      CHECK(cusolverDnDpotrf(solver, lower, n, c, n, work, room, verdict));
    }
    CHECK(cudaEventRecord(start));
    if (routine == "gemm") {
      CHECK(cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, a, n, &zero, c, n));
    } else if (routine == "cholesky") {
      CHECK(cusolverDnDpotrf(solver, lower, n, c, n, work, room, verdict));
    } else {
      CHECK(cusolverDnDpotri(solver, lower, n, c, n, work, room, verdict));
    }
    CHECK(cudaEventRecord(end));
    CHECK(cudaEventSynchronize(end));
    CHECK(cudaEventElapsedTime(&milliseconds, start, end));
  }

  std::vector<double> result(n * n);
  CHECK(cudaMemcpy(result.data(), c, 8 * n * n, cudaMemcpyDeviceToHost));
  long double sum = 0;
  for (long j = 0; j < n; j++)
    for (long i = j; i < n; i++) sum += result[j * n + i];
  printf("nvidia time %.9f s\nnvidia sum %.17Lg -\n", milliseconds / 1e3, sum);
}
