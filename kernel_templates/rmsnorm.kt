// Divides each row by its root mean square and multiplies it by a weight for each column, in bf16.
// A warp, a block or a cluster keeps the row in its registers. What does not fit is read twice.
#include <cuda_bf16.h>

#pragma tuner size   (rows, cols) = (16384, 8192)
#pragma tuner verify (rows, cols) = (1, 1), (5, 1027), (3, 40009), (3, 40008)

#pragma tuner param   THREADS = 32..1024 times 2 default 256  // for a row, in each block
#pragma tuner param   PACKS   = 1, 2, 4, 8, 16                // of 16 bytes, that each thread keeps
#pragma tuner param   CLUSTER = 1, 2, 4, 8                    // blocks for a row
#pragma tuner param   AHEAD   = 0, 1, 2, 4                    // MiB by which the loads into L2 lead
#pragma tuner param   WEIGHTS = late, early                   // early ones take as many registers again
#pragma tuner require THREADS * PACKS <= (WEIGHTS == early ? 4096 : 8192)
#pragma tuner require CLUSTER == 1 or (device.arch >= 90 and THREADS >= 128)
#pragma tuner let     rows_each = THREADS == 32 ? 4 : 1
#pragma tuner let     blocks    = ceil_div(rows, rows_each) * CLUSTER

#pragma tuner in        __nv_bfloat16 x[rows * cols]
#pragma tuner in        __nv_bfloat16 weight[cols]
#pragma tuner out       __nv_bfloat16 y[rows * cols]
#pragma tuner value     float epsilon = 1e-5f
#pragma tuner launch    rmsnorm<<<blocks, dim3(THREADS, rows_each)>>>(y, x, weight, rows, cols, epsilon, AHEAD << 19) if device.arch < 90
#pragma tuner launch    rmsnorm<<<blocks, dim3(THREADS, rows_each)>>>(y, x, weight, rows, cols, epsilon, AHEAD << 19) \
                        with cluster(CLUSTER), dependent if device.arch >= 90
#pragma tuner reference plain_rmsnorm<<<rows, 32>>>(y, x, weight, cols, epsilon)

using bf16 = __nv_bfloat16;

struct alignas(16) Pack {
  unsigned pairs[4];
  __device__ float operator[](int at) const {
    return __uint_as_float(at % 2 ? pairs[at / 2] & 0xffff0000 : pairs[at / 2] << 16);
  }
  __device__ float squares() const {
    float sum = 0;
    for (int at = 0; at < 8; ++at) sum += (*this)[at] * (*this)[at];
    return sum;
  }
};

template <class Number>
__device__ Number warp_sum(Number own) {
  for (int step = 16; step > 0; step /= 2) own += __shfl_xor_sync(~0U, own, step);
  return own;
}

__device__ float row_sum(float own) {
  own = warp_sum(own);
  if (THREADS == 32) return own;
  constexpr int warps = CLUSTER * THREADS / 32;
  __shared__ float of_warps[warps];
  const int lane = threadIdx.x % 32, warp = (blockIdx.x % CLUSTER * THREADS + threadIdx.x) / 32;
#if CLUSTER > 1
  __cluster_barrier_wait();  // All its blocks have started.
  if (lane < CLUSTER) static_cast<float*>(__cluster_map_shared_rank(of_warps, lane))[warp] = own;
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
#else
  if (lane == 0) of_warps[warp] = own;
  __syncthreads();
#endif
  float sum = 0;
  for (int at = lane; at < warps; at += 32) sum += of_warps[at];
  return warp_sum(sum);
}

// Eight weights from any element on.
__device__ Pack weights_at(const bf16* weight, bool is_aligned) {
  Pack pack;
  if (is_aligned) {
    const uint4 words = __ldg(reinterpret_cast<const uint4*>(weight));
    return {words.x, words.y, words.z, words.w};
  }
  const unsigned short* bits = reinterpret_cast<const unsigned short*>(weight);
  for (int at = 0; at < 4; ++at) pack.pairs[at] = bits[2 * at] | unsigned(bits[2 * at + 1]) << 16;
  return pack;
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
rmsnorm(bf16* y, const bf16* x, const bf16* weight, size_t rows, int cols, float epsilon, int ahead) {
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

  Pack kept[PACKS] = {}, weights[PACKS] = {};
#pragma unroll
  for (int k = 0; k < PACKS; ++k)
    if (first + k * all < packs) kept[k] = from[first + k * all];
#pragma unroll
  for (int k = 0; k < PACKS; ++k)
    if (WEIGHTS_IS_early && first + k * all < packs) weights[k] = weights_at(weight + head + 8 * (first + k * all), head == 0);
  const float lone = single < cols ? float(x[single]) : 0;
  float squares = lone * lone;
#pragma unroll 1
  for (int at = first + PACKS * all; at < packs; at += all) squares += Pack(from[at]).squares();
#pragma unroll
  for (Pack& pack : kept) {
    squares += pack.squares();
#ifdef __CUDACC_RTC__
    // Else the compiler keeps the unpacked floats, in twice the registers.
    for (unsigned& pair : pack.pairs) asm volatile("prmt.b32 %0, %0, 0, 0x3210;" : "+r"(pair));
#endif
  }
  const float scale = rsqrtf(row_sum(squares) / cols + epsilon);

  const auto store = [&](int at, Pack pack, Pack factors) {
    Pack out;
    for (int k = 0; k < 8; k += 2) {
      const __nv_bfloat162 pair = __floats2bfloat162_rn(pack[k] * scale * factors[k], pack[k + 1] * scale * factors[k + 1]);
      memcpy(&out.pairs[k / 2], &pair, 4);
    }
    to[at] = out;
  };
  const auto store_kept = [&](bool is_aligned) {
#pragma unroll
    for (int k = 0; k < PACKS; ++k) {
      const unsigned at = first + k * all;
      if (at < packs) store(at, kept[k], WEIGHTS_IS_early ? weights[k] : weights_at(weight + head + 8 * at, is_aligned));
    }
  };
  if (WEIGHTS_IS_early || head == 0) store_kept(true);
  else store_kept(false);
#pragma unroll 1
  for (int at = first + PACKS * all; at < packs; at += all) store(at, from[at], weights_at(weight + head + 8 * at, head == 0));
  if (single < cols) y[single] = lone * scale * float(weight[single]);
}

__global__ void plain_rmsnorm(bf16* y, const bf16* x, const bf16* weight, size_t cols, float epsilon) {
  x += blockIdx.x * cols, y += blockIdx.x * cols;
  double squares = 0;
  for (size_t i = threadIdx.x; i < cols; i += 32) squares += float(x[i]) * float(x[i]);
  const float scale = 1 / sqrt(warp_sum(squares) / cols + epsilon);
  for (size_t i = threadIdx.x; i < cols; i += 32) y[i] = float(x[i]) * scale * float(weight[i]);
}
