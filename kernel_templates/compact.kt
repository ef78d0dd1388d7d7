// Keeps the positive ones of n floats, in any order. Each block claims room for its tile's with one
// atomic, and each warp writes its own side by side.
#pragma tuner size   n = 1 << 28
#pragma tuner verify n = 1, 31, 4097, 100003

#pragma tuner param THREADS = 128..1024 times 2 default 256
#pragma tuner param PACKS   = 1, 2, 4, 8    // of four floats, in each thread
#pragma tuner param STAGED  = false, true   // whether they leave through shared memory, in whole lines
#pragma tuner require THREADS * PACKS <= 2048

#pragma tuner in        float              x[n] = random(-1, 1)
#pragma tuner out       float              kept[n]
#pragma tuner out       unsigned long long count[1]
#pragma tuner scratch   char               for_cub[n / 16 + 65536]
#pragma tuner launch    clear<<<1, 1>>>(count)
#pragma tuner launch    compact<<<ceil_div(n, THREADS * PACKS * 4), THREADS>>>(kept, count, x, n)
#pragma tuner reference clear<<<1, 1>>>(count)
#pragma tuner reference plain_compact<<<ceil_div(n, 256), 256>>>(kept, count, x, n)
#pragma tuner compare   kept first count unordered
#pragma tuner baseline  CUB(kept, count, x, n, for_cub, n / 16 + 65536, stream)
#pragma tuner bytes     4 * n + 2 * n   // half are kept

struct IsKept {
  __host__ __device__ bool operator()(float element) const { return element > 0; }
};

__global__ void clear(unsigned long long* count) { *count = 0; }

__global__ void __launch_bounds__(THREADS)
compact(float* kept, unsigned long long* count, const float* x, size_t n) {
  constexpr int tile = THREADS * PACKS * 4;
  __shared__ unsigned in_tile;
  __shared__ unsigned long long start;
  __shared__ float staged[STAGED ? tile : 1];
  const size_t begin = size_t(blockIdx.x) * tile + threadIdx.x * 4;
  const int lane = threadIdx.x % 32;
  const IsKept is_kept;

  float own[PACKS * 4];
  unsigned flags = 0;
  if ((blockIdx.x + size_t(1)) * tile <= n) {
#pragma unroll
    for (int k = 0; k < PACKS; ++k) {
      const float4 pack = *reinterpret_cast<const float4*>(x + begin + k * THREADS * 4);
      own[4 * k] = pack.x, own[4 * k + 1] = pack.y, own[4 * k + 2] = pack.z, own[4 * k + 3] = pack.w;
    }
#pragma unroll
    for (int k = 0; k < PACKS * 4; ++k) flags |= unsigned(is_kept(own[k])) << k;
  } else {
#pragma unroll
    for (int k = 0; k < PACKS * 4; ++k) {
      const size_t i = begin + k / 4 * THREADS * 4 + k % 4;
      own[k] = i < n ? x[i] : 0;
      flags |= unsigned(i < n && is_kept(own[k])) << k;
    }
  }
  if (threadIdx.x == 0) in_tile = 0;
  unsigned in_warp = __popc(flags);
  for (int step = 16; step > 0; step /= 2) in_warp += __shfl_xor_sync(~0U, in_warp, step);
  __syncthreads();
  unsigned at = __shfl_sync(~0U, lane == 0 ? atomicAdd(&in_tile, in_warp) : 0, 0);
  __syncthreads();
  if (threadIdx.x == 0) start = atomicAdd(count, in_tile);
  if (!STAGED) __syncthreads();

  float* const to = STAGED ? staged : kept + start;
#pragma unroll
  for (int k = 0; k < PACKS * 4; ++k) {
    const unsigned keepers = __ballot_sync(~0U, flags >> k & 1);
    if (flags >> k & 1) to[at + __popc(keepers & ((1U << lane) - 1))] = own[k];
    at += __popc(keepers);
  }
  if (!STAGED) return;
  __syncthreads();
  for (int i = threadIdx.x - start % 32; i < int(in_tile); i += THREADS)
    if (i >= 0) kept[start + i] = staged[i];
}

__global__ void plain_compact(float* kept, unsigned long long* count, const float* x, size_t n) {
  const size_t i = size_t(blockIdx.x) * 256 + threadIdx.x;
  if (i < n && IsKept()(x[i])) kept[atomicAdd(count, 1)] = x[i];
}

#ifdef TUNER_HOST
#include <cub/device/device_select.cuh>

// It also keeps their order.
cudaError_t CUB(float* kept, unsigned long long* count, const float* x, long long n, void* workspace,
                size_t bytes, cudaStream_t stream) {
  return cub::DeviceSelect::If(workspace, bytes, x, kept, count, n, IsKept(), stream);
}
#endif
