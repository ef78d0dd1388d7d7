// y = A x for a sparse matrix in CSR form. Either a few threads take each row, or each block takes
// as many entries, whatever rows they are in. For your own matrices, use a `data` line and
// `file(…)`, and remove the `tolerance`.
#pragma tuner size    (rows, cols, nnz) = (1 << 22, 1 << 22, 1 << 26)
#pragma tuner verify  (rows, cols, nnz) = (1, 1, 1), (9001, 77, 13), (13, 9001, 30011)
#pragma tuner require min(rows, cols) > 0 and max(rows, cols, nnz) < 1 << 30
// Rows of one length near the diagonal; or lengths that follow a power law, and any columns.
#pragma tuner fixed   MATRIX = regular, skewed

#pragma tuner param   SHARE   = by_row, by_entry
#pragma tuner param   THREADS = 128, 256, 512 default 256
#pragma tuner param   LANES   = 1..32 times 2 default 8   // threads for a row
#pragma tuner param   ENTRIES = 1, 2, 4, 8, 16            // that a thread loads at once
#pragma tuner param   STREAM  = false, true               // whether the matrix leaves the caches to x
#pragma tuner require SHARE == by_row ? ENTRIES <= 8 : (LANES == 8 and ENTRIES >= 2)
#pragma tuner let     tiles = max(ceil_div(nnz, THREADS * ENTRIES), 1)

#pragma tuner in      int   starts[rows + 1] = start_of_row(i, rows, nnz)
#pragma tuner in      int   columns[nnz]     = column_of_entry(i, rows, cols, nnz)
#pragma tuner in      float values[nnz]      = small_odd_number(i)
#pragma tuner in      float x[cols]          = small_odd_number(~i)
#pragma tuner out     float y[rows]
#pragma tuner scratch int   first_rows[tiles + 1]
#pragma tuner scratch char  for_cusparse[nnz / 4 + rows + 65536]

#pragma tuner launch    by_rows<<<ceil_div(rows * LANES, THREADS), THREADS>>>(y, starts, columns, values, x, rows) if SHARE == by_row
#pragma tuner launch    find_rows<<<ceil_div(tiles + 1, 128), 128>>>(y, first_rows, starts, rows, tiles) if SHARE == by_entry
#pragma tuner launch    by_entries<<<tiles, THREADS>>>(y, first_rows, starts, columns, values, x, nnz) if SHARE == by_entry
#pragma tuner reference plain_spmv<<<ceil_div(rows, 128), 128>>>(y, starts, columns, values, x, rows)
#pragma tuner tolerance y exact
#pragma tuner baseline  cusparse(y, starts, columns, values, x, rows, cols, nnz, for_cusparse, nnz / 4 + rows + 65536, stream)
#pragma tuner options   -lcusparse
#pragma tuner flops     2 * nnz

__device__ unsigned long long scrambled(unsigned long long i) {
  i = (i + 1) * 0x9e3779b97f4a7c15;
  return (i ^ i >> 32) * 0x9e3779b97f4a7c15;
}

// Their sums are exact in any order, so no tolerance is needed that could hide a lost entry.
__device__ float small_odd_number(long long i) { return int(scrambled(i) >> 61) * 2 - 7; }

__device__ int start_of_row(long long row, long long rows, long long nnz) {
  return MATRIX_IS_regular || row == rows ? row * nnz / rows : nnz * sqrt(double(row) / rows);
}

__device__ int column_of_entry(long long i, long long rows, long long cols, long long nnz) {
  if (MATRIX_IS_skewed) return (scrambled(i + nnz) >> 32) % cols;
  const long long row = i * rows / nnz, place = i - row * nnz / rows;
  return (row + place / 4 * 2048 + place % 4) % cols;
}

__device__ float lane_sum(float own, int lanes) {
  for (int step = lanes / 2; step > 0; step /= 2) own += __shfl_xor_sync(~0U, own, step);
  return own;
}

template <class T>
__device__ T load(const T* entry) {
  return STREAM ? __ldcs(entry) : __ldg(entry);
}

// The products of the entries `first`, `first + stride` and so on, with all their loads in flight.
__device__ void multiply(float (&products)[ENTRIES], const int* columns, const float* values, const float* x,
                         int first, int stride, int end) {
  int places[ENTRIES];
#pragma unroll
  for (int k = 0; k < ENTRIES; ++k) {
    const int at = first + k * stride;
    places[k] = at < end ? load(columns + at) : -1;
    products[k] = at < end ? load(values + at) : 0;
  }
#pragma unroll
  for (int k = 0; k < ENTRIES; ++k)
    if (places[k] >= 0) products[k] *= __ldg(x + places[k]);
}

__global__ void __launch_bounds__(THREADS)
by_rows(float* y, const int* starts, const int* columns, const float* values, const float* x, int rows) {
  const int row = blockIdx.x * (THREADS / LANES) + threadIdx.x / LANES;
  const int begin = starts[min(row, rows)], end = starts[min(row + 1, rows)];
  float sum = 0;
#pragma unroll 1
  for (int at = begin + threadIdx.x % LANES; at < end; at += LANES * ENTRIES) {
    float products[ENTRIES];
    multiply(products, columns, values, x, at, LANES, end);
    for (const float product : products) sum += product;
  }
  sum = lane_sum(sum, LANES);
  if (row < rows && threadIdx.x % LANES == 0) y[row] = sum;
}

// The row in which each tile starts. Several tiles add to such a row, so it is cleared.
__global__ void find_rows(float* y, int* first_rows, const int* starts, int rows, int tiles) {
  const int tile = blockIdx.x * 128 + threadIdx.x;
  if (tile > tiles) return;
  int low = 0;
  for (int high = rows; tile > 0 && high - low > 1;) {
    const int middle = (low + high) / 2;
    (starts[middle] <= tile * THREADS * ENTRIES ? low : high) = middle;
  }
  first_rows[tile] = low;
  y[low] = 0;
}

__global__ void __launch_bounds__(THREADS)
by_entries(float* y, const int* first_rows, const int* starts, const int* columns, const float* values,
           const float* x, int nnz) {
  constexpr int tile = THREADS * ENTRIES;
  __shared__ float of_tile[tile + tile / 32];  // Padded, so that rows of one length spread over the banks.
  const int begin = blockIdx.x * tile, first = first_rows[blockIdx.x], last = first_rows[blockIdx.x + 1];
  float products[ENTRIES];
  multiply(products, columns, values, x, begin + threadIdx.x, THREADS, nnz);
#pragma unroll
  for (int k = 0; k < ENTRIES; ++k) of_tile[(threadIdx.x + k * THREADS) * 33 / 32] = products[k];
  int lanes = 1;
  while (lanes < 32 && last - first < THREADS / (2 * lanes)) lanes *= 2;
  __syncthreads();

  for (int base = first; base <= last; base += THREADS / lanes) {
    const int row = base + threadIdx.x / lanes, lane = threadIdx.x % lanes;
    float sum = 0;
    if (row <= last) {
      const int end = min(starts[row + 1] - begin, tile);
      for (int at = max(starts[row] - begin, 0) + lane; at < end; at += lanes) sum += of_tile[at + at / 32];
    }
    sum = lane_sum(sum, lanes);
    if (row > last || lane != 0) continue;
    if (row == first || row == last) atomicAdd(y + row, sum);
    else y[row] = sum;
  }
}

__global__ void plain_spmv(float* y, const int* starts, const int* columns, const float* values, const float* x, int rows) {
  const int row = blockIdx.x * 128 + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
#pragma unroll 16
  for (int at = starts[row]; at < starts[row + 1]; ++at) sum += values[at] * x[columns[at]];
  y[row] = sum;
}

#ifdef TUNER_HOST
#include <cusparse.h>

// Like the kernels above, it is told nothing of the matrix beforehand.
cusparseStatus_t cusparse(float* y, const int* starts, const int* columns, const float* values, const float* x,
                          int rows, int cols, int nnz, void* workspace, size_t bytes, cudaStream_t stream) {
  static cusparseHandle_t handle = nullptr;
  if (handle == nullptr) {
    if (const cusparseStatus_t status = cusparseCreate(&handle)) return status;
    cusparseSetStream(handle, stream);
  }
  cusparseConstSpMatDescr_t matrix;
  cusparseConstDnVecDescr_t input;
  cusparseDnVecDescr_t output;
  cusparseCreateConstCsr(&matrix, rows, cols, nnz, starts, columns, values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                         CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
  cusparseCreateConstDnVec(&input, cols, x, CUDA_R_32F);
  cusparseCreateDnVec(&output, rows, y, CUDA_R_32F);
  const float one = 1, zero = 0;
  const auto call = [&](auto function, auto last) {
    return function(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, input, &zero, output, CUDA_R_32F,
                    CUSPARSE_SPMV_ALG_DEFAULT, last);
  };
  size_t needed = 0;
  cusparseStatus_t status = call(cusparseSpMV_bufferSize, &needed);
  if (status == CUSPARSE_STATUS_SUCCESS)
    status = needed <= bytes ? call(cusparseSpMV, workspace) : CUSPARSE_STATUS_INSUFFICIENT_RESOURCES;
  cusparseDestroySpMat(matrix);
  cusparseDestroyDnVec(input);
  cusparseDestroyDnVec(output);
  return status;
}
#endif
