// The ceilings of the team workloads: a device copy, CUB's histogram and cuSPARSE's product.
// Usage: teams LOG2_N DEVICE WORKLOAD...
#include <cusparse.h>

#include <algorithm>
#include <cub/cub.cuh>
#include <vector>

#include "teams.h"

// Both libraries use 0 for success.
#define CHECK(call) \
  if (int status = (call)) fprintf(stderr, "%s gave status %d\n", #call, status), exit(1)

template <class T> struct Buffer {
  T* at;
  long n;
  explicit Buffer(long n) : n(n) { CHECK(cudaMalloc(&at, sizeof(T) * std::max(n, 1L))); }
  Buffer(const Buffer&) = delete;
  ~Buffer() { cudaFree(at); }
  void print_checksum(const char* name) const {
    std::vector<T> values(n);
    CHECK(cudaMemcpy(values.data(), at, sizeof(T) * n, cudaMemcpyDeviceToHost));
    PRINT_CHECKSUM(name, values, n);
  }
};

template <class F> double median_seconds(F run) {
  std::vector<float> t(16);
  cudaEvent_t start, end;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&end));
  for (auto& ms : t) {
    CHECK(cudaEventRecord(start));
    CHECK(run());
    CHECK(cudaEventRecord(end));
    CHECK(cudaEventSynchronize(end));
    CHECK(cudaEventElapsedTime(&ms, start, end));
  }
  // The first run loads the kernel.
  std::sort(t.begin() + 1, t.end());
  return t[8] / 1e3;
}

__device__ long place() { return blockIdx.x * 256L + threadIdx.x; }

__global__ void fill_transposed(float* y, long n) { y[place()] = matrix_at(place() % n * n + place() / n); }

__global__ void fill_words(uint64_t* x) { x[place()] = mix(place()); }

__global__ void fill_rows(int* starts, int* columns, double* entries, double* x, long rows) {
  long row = place();
  if (row == 0) starts[0] = 0;
  starts[row + 1] = row_start(row + 1), x[row] = vector_at(row);
  for (long k = row_start(row); k < row_start(row + 1); k++) columns[k] = column_at(row, k, rows), entries[k] = entry_at(k);
}

// The copy moves a matrix that is already transposed, so that its checksum is comparable.
static void transpose(long n) {
  Buffer<float> x(n * n), y(n * n);
  fill_transposed<<<n * n / 256, 256>>>(x.at, n);
  double seconds = median_seconds([&] { return cudaMemcpyAsync(y.at, x.at, 4 * n * n, cudaMemcpyDeviceToDevice); });
  printf("cuda memcpy-f32 %.1f GB/s\n", 8e-9 * n * n / seconds);
  y.print_checksum("transpose");
}

static void histogram(long n) {
  Buffer<uint64_t> x(n / 8);
  Buffer<unsigned> bins(256);
  fill_words<<<n / 8 / 256, 256>>>(x.at);
  size_t bytes = 0;
  auto count = [&](void* work) {
    return cub::DeviceHistogram::HistogramEven(work, bytes, (const unsigned char*)x.at, bins.at, 257, 0, 256, (int)n);
  };
  CHECK(count(nullptr));
  Buffer<char> work(bytes);
  printf("cub histogram %.1f GB/s\n", 1e-9 * n / median_seconds([&] { return count(work.at); }));
  bins.print_checksum("histogram");
}

static void spmv(long rows) {
  const long n = row_start(rows);
  Buffer<int> starts(rows + 1), columns(n);
  Buffer<double> entries(n), x(rows), y(rows);
  fill_rows<<<rows / 256, 256>>>(starts.at, columns.at, entries.at, x.at, rows);
  CHECK(cudaMemset(y.at, 0, 8 * rows));

  cusparseHandle_t library;
  cusparseDnVecDescr_t from, to;
  CHECK(cusparseCreate(&library));
  CHECK(cusparseCreateDnVec(&from, rows, x.at, CUDA_R_64F));
  CHECK(cusparseCreateDnVec(&to, rows, y.at, CUDA_R_64F));
  const double one = 1, zero = 0;
  double least = 1e300;
  for (auto algorithm : {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}) {
    cusparseSpMatDescr_t a;
    CHECK(cusparseCreateCsr(&a, rows, rows, n, starts.at, columns.at, entries.at, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    auto with = [&](auto step, auto last) {
      return step(library, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a, from, &zero, to, CUDA_R_64F, algorithm, last);
    };
    size_t bytes;
    CHECK(with(cusparseSpMV_bufferSize, &bytes));
    Buffer<char> work(bytes);
#if CUDART_VERSION >= 12040
    CHECK(with(cusparseSpMV_preprocess, work.at));
#endif
    least = std::min(least, median_seconds([&] { return with(cusparseSpMV, work.at); }));
    CHECK(cusparseDestroySpMat(a));
  }
  printf("cusparse spmv %.1f GB/s\n", 1e-9 * (12. * n + 20. * rows) / least);
  y.print_checksum("spmv");
}

int main(int argc, char** argv) {
  int log2n = argc > 3 ? atoi(argv[1]) : 0;
  if (log2n < 15 || log2n > 28) return fputs("usage: teams LOG2_N DEVICE WORKLOAD..., with LOG2_N from 15 to 28\n", stderr), 1;
  CHECK(cudaSetDevice(atoi(argv[2])));
  if (wanted(argc, argv, 3, "transpose")) transpose(1L << log2n / 2);
  if (wanted(argc, argv, 3, "histogram")) histogram(1L << log2n);
  if (wanted(argc, argv, 3, "spmv")) spmv(1L << (log2n - 5));
  printf("status: %s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
