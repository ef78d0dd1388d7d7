// The softmax of each row, in bf16. A warp, a block or a cluster keeps the row in its registers, so
// that it is read once. What does not fit there is read twice.
#include <cuda_bf16.h>

#pragma tuner size   (rows, cols) = (16384, 8192)
#pragma tuner verify (rows, cols) = (1, 1), (5, 1027), (3, 40009)

#pragma tuner param   THREADS = 32..1024 times 2 default 256  // for a row, in each block
#pragma tuner param   PACKS   = 1, 2, 4, 8, 16                // of 16 bytes, that each thread keeps
#pragma tuner param   CLUSTER = 1, 2, 4, 8                    // blocks for a row
#pragma tuner param   AHEAD   = 0, 1, 2, 4                    // MiB by which the loads into L2 lead
#pragma tuner require THREADS * PACKS <= 8192
#pragma tuner require CLUSTER == 1 or (device.arch >= 90 and THREADS >= 128)
#pragma tuner let     rows_each = THREADS == 32 ? 4 : 1
#pragma tuner let     blocks    = ceil_div(rows, rows_each) * CLUSTER

#pragma tuner in        __nv_bfloat16 x[rows * cols]
#pragma tuner out       __nv_bfloat16 y[rows * cols]
#pragma tuner launch    softmax<<<blocks, dim3(THREADS, rows_each)>>>(y, x, rows, cols, AHEAD << 19) if device.arch < 90
#pragma tuner launch    softmax<<<blocks, dim3(THREADS, rows_each)>>>(y, x, rows, cols, AHEAD << 19) \
                        with cluster(CLUSTER), dependent if device.arch >= 90
#pragma tuner reference plain_softmax<<<rows, 32>>>(y, x, cols)
#pragma tuner baseline  cudnn(y, x, rows, cols, stream)
#pragma tuner options   --use_fast_math -lcudnn

using bf16 = __nv_bfloat16;

struct alignas(16) Pack {
  unsigned pairs[4];
  __device__ float operator[](int at) const {
    return __uint_as_float(at % 2 ? pairs[at / 2] & 0xffff0000 : pairs[at / 2] << 16);
  }
};

// The sum of exp(x - top) over some elements, of which `top` is the greatest.
struct alignas(8) Tally {
  float top, sum;

  __device__ void raise(float to) {
    sum *= __expf(top - to);
    top = to;
  }
  __device__ void add(Tally other) {
    raise(fmaxf(top, other.top));
    sum += other.sum * __expf(other.top - top);
  }
  __device__ void add(const Pack& pack) {
    float greatest = top;
    for (int at = 0; at < 8; ++at) greatest = fmaxf(greatest, pack[at]);
    raise(greatest);
    for (int at = 0; at < 8; ++at) sum += __expf(pack[at] - top);
  }
  __device__ void share_in_warp() {
    float greatest = top;
    for (int step = 16; step > 0; step /= 2) greatest = fmaxf(greatest, __shfl_xor_sync(~0U, greatest, step));
    raise(greatest);
    for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
  }
};

__device__ Tally whole_row(Tally own) {
  own.share_in_warp();
  if (THREADS == 32) return own;
  constexpr int warps = CLUSTER * THREADS / 32;
  __shared__ Tally of_warps[warps];
  const int lane = threadIdx.x % 32, warp = (blockIdx.x % CLUSTER * THREADS + threadIdx.x) / 32;
#if CLUSTER > 1
  __cluster_barrier_wait();  // All its blocks have started.
  if (lane < CLUSTER) static_cast<Tally*>(__cluster_map_shared_rank(of_warps, lane))[warp] = own;
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
#else
  if (lane == 0) of_warps[warp] = own;
  __syncthreads();
#endif
  Tally all{-FLT_MAX, 0};
  for (int at = lane; at < warps; at += 32) all.add(of_warps[at]);
  all.share_in_warp();
  return all;
}

// Keeps the memory busy while the blocks of a row wait for each other. Each takes its share.
__device__ void prefetch(const bf16* x, size_t length, size_t begin, int count) {
#if __CUDA_ARCH__ >= 900
  const unsigned share = count / (8 * CLUSTER) * 8;
  begin = begin / 8 * 8 + blockIdx.x % CLUSTER * share;
  if (threadIdx.x == 0 && share != 0 && begin + share <= length)
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" :: "l"(x + begin), "r"(2 * share));
#endif
}

__global__ void __launch_bounds__(THREADS == 32 ? 128 : THREADS)
softmax(bf16* y, const bf16* x, size_t rows, int cols, int ahead) {
#if CLUSTER > 1
  __cluster_barrier_arrive_relaxed();
#endif
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");
#endif
  const size_t row = size_t(blockIdx.x / CLUSTER) * blockDim.y + threadIdx.y;
  if (THREADS == 32 && row >= rows) return;
  prefetch(x, rows * cols, row * cols + ahead, ahead == 0 ? 0 : cols);
  x += row * cols, y += row * cols;
  // A row may start and end in the middle of a pack. A few threads take those elements singly.
  constexpr int all = CLUSTER * THREADS;
  const int own = blockIdx.x % CLUSTER * THREADS + threadIdx.x;
  const int head = min(int(-(row * cols) % 8), cols), packs = (cols - head) / 8;
  const int single = own < head ? own : own + packs * 8;
  // So that each warp takes whole lines of 128 bytes. It may be negative, and then compares as large.
  const unsigned first = own - (row * cols + head) / 8 % 8;
  const Pack* from = reinterpret_cast<const Pack*>(x + head);
  Pack* to = reinterpret_cast<Pack*>(y + head);

  constexpr unsigned minus_infinities = 0xff80ff80;
  Pack kept[PACKS];
#pragma unroll
  for (int k = 0; k < PACKS; ++k) {
    kept[k] = {minus_infinities, minus_infinities, minus_infinities, minus_infinities};
    if (first + k * all < packs) kept[k] = from[first + k * all];
  }
  Tally tally{-FLT_MAX, 0};
  if (single < cols) tally.add(Tally{float(x[single]), 1});
#pragma unroll 1
  for (int at = first + PACKS * all; at < packs; at += all) tally.add(Pack(from[at]));
#pragma unroll
  for (Pack& pack : kept) {
    tally.add(pack);
#ifdef __CUDACC_RTC__
    // Else the compiler keeps the unpacked floats, in twice the registers.
    for (unsigned& pair : pack.pairs) asm volatile("prmt.b32 %0, %0, 0, 0x3210;" : "+r"(pair));
#endif
  }
  tally = whole_row(tally);

  const float scale = 1 / tally.sum;
  const auto result = [&](float element) { return __expf(element - tally.top) * scale; };
  const auto results = [&](Pack pack) {
    Pack out;
    for (int at = 0; at < 4; ++at) {
      const __nv_bfloat162 pair = __floats2bfloat162_rn(result(pack[2 * at]), result(pack[2 * at + 1]));
      memcpy(&out.pairs[at], &pair, 4);
    }
    return out;
  };
#pragma unroll
  for (int k = 0; k < PACKS; ++k)
    if (first + k * all < packs) to[first + k * all] = results(kept[k]);
#pragma unroll 1
  for (int at = first + PACKS * all; at < packs; at += all) to[at] = results(from[at]);
  if (single < cols) y[single] = result(x[single]);
}

__global__ void plain_softmax(bf16* y, const bf16* x, size_t cols) {
  const size_t begin = blockIdx.x * cols + threadIdx.x, end = (blockIdx.x + 1) * cols;
  float top = -FLT_MAX;
  double sum = 0;
  for (size_t i = begin; i < end; i += 32) top = fmaxf(top, x[i]);
  for (int step = 16; step > 0; step /= 2) top = fmaxf(top, __shfl_xor_sync(~0U, top, step));
  for (size_t i = begin; i < end; i += 32) sum += expf(float(x[i]) - top);
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
  for (size_t i = begin; i < end; i += 32) y[i] = expf(float(x[i]) - top) / float(sum);
}

#ifdef TUNER_HOST
#include <cudnn.h>

cudnnStatus_t cudnn(bf16* y, const bf16* x, int rows, int cols, cudaStream_t stream) {
  static cudnnHandle_t handle = nullptr;
  static cudnnTensorDescriptor_t shape = nullptr;
  if (handle == nullptr) {
    if (const cudnnStatus_t status = cudnnCreate(&handle)) return status;
    cudnnSetStream(handle, stream);
    cudnnCreateTensorDescriptor(&shape);
  }
  const float one = 1, zero = 0;
  cudnnSetTensor4dDescriptor(shape, CUDNN_TENSOR_NCHW, CUDNN_DATA_BFLOAT16, rows, cols, 1, 1);
  return cudnnSoftmaxForward(handle, CUDNN_SOFTMAX_ACCURATE, CUDNN_SOFTMAX_MODE_INSTANCE, &one, shape, x,
                             &zero, shape, y);
}
#endif
