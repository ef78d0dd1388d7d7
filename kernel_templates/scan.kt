// The running sums of n integers, in one pass. Each block publishes the sum of its tile, and looks
// back over those before it until it meets one that already knows its own running sum.
#pragma tuner size   n = 1 << 28
#pragma tuner verify n = 1, 31, 4097, 300007

#pragma tuner param   THREADS = 128..1024 times 2 default 256
#pragma tuner param   PACKS   = 1, 2, 4, 8, 16   // of four integers, in each thread
#pragma tuner param   DELAY   = 0, 1000, 2000    // nanoseconds before the first look back
#pragma tuner param   ORDER   = ticket, index    // GPUs start blocks in order, as CUB too assumes
#pragma tuner require THREADS * PACKS <= 8192
#pragma tuner require ORDER == ticket or device.arch != 0
#pragma tuner let     tiles = ceil_div(n, THREADS * PACKS * 4)

#pragma tuner in       unsigned           x[n]
#pragma tuner out      unsigned           y[n]
#pragma tuner scratch  unsigned long long states[tiles + 1] = 0   // the last hands out the tickets
#pragma tuner scratch  char               for_cub[n / 16 + 65536]
#pragma tuner launch   scan<<<tiles, THREADS>>>(y, x, states, n, DELAY)
#pragma tuner accept   y[i] if y[i] == (i > 0 ? y[i - 1] : 0) + x[i]
#pragma tuner baseline CUB(y, x, n, for_cub, n / 16 + 65536, stream)

// A state is one of these and a sum, in one word, so that no fence is needed between the two.
constexpr unsigned long long TILE_SUM = 1ULL << 32, RUNNING_SUM = 2ULL << 32;

__device__ unsigned warp_sum(unsigned own) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(~0U, own);
#else
  for (int step = 16; step > 0; step /= 2) own += __shfl_xor_sync(~0U, own, step);
  return own;
#endif
}

// One warp finds the sum of all the tiles before this one.
__device__ unsigned look_back(volatile unsigned long long* states, int tile, unsigned tile_sum, int delay) {
  const int lane = threadIdx.x;
  if (lane == 0) states[tile] = TILE_SUM | tile_sum;
  if (delay != 0) __nanosleep(delay);
  unsigned before = 0;
  for (int at = tile - 1 - lane;;) {
    const unsigned long long state = at >= 0 ? +states[at] : RUNNING_SUM;
    const unsigned known = __ballot_sync(~0U, state >= RUNNING_SUM);
    const unsigned needed = known ^ (known - 1);  // The lanes up to the first that knows.
    if ((__ballot_sync(~0U, state == 0) & needed) != 0) {
      __nanosleep(100);
      continue;
    }
    before += warp_sum(needed >> lane & 1 ? unsigned(state) : 0);
    if (known != 0) break;
    at -= 32;
  }
  if (lane == 0) states[tile] = RUNNING_SUM | (before + tile_sum);
  return before;
}

__global__ void __launch_bounds__(THREADS)
scan(unsigned* y, const unsigned* x, unsigned long long* states, size_t n, int delay) {
  __shared__ unsigned ticket, before_tile, of_warps[THREADS / 32];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  if (ORDER_IS_ticket) {
    if (threadIdx.x == 0) ticket = atomicAdd(states + gridDim.x, 1);
    __syncthreads();
  }
  const unsigned tile = ORDER_IS_ticket ? ticket : blockIdx.x;
  const size_t begin = (size_t(tile) * THREADS + warp * 32) * PACKS * 4 + lane * 4;
  const bool is_whole = (tile + size_t(1)) * THREADS * PACKS * 4 <= n;
  x += begin, y += begin;

  uint4 kept[PACKS];
  if (is_whole) {
#pragma unroll
    for (int k = 0; k < PACKS; ++k) kept[k] = *reinterpret_cast<const uint4*>(x + k * 128);
  } else {
    const auto element = [&](int at) { return begin + at < n ? x[at] : 0; };
#pragma unroll
    for (int k = 0; k < PACKS; ++k)
      kept[k] = {element(k * 128), element(k * 128 + 1), element(k * 128 + 2), element(k * 128 + 3)};
  }
  unsigned sum = 0;
#pragma unroll
  for (uint4& pack : kept) sum += pack.w += pack.z += pack.y += pack.x;
  sum = warp_sum(sum);
  if (lane == 0) of_warps[warp] = sum;
  __syncthreads();
  if (warp == 0) {
    const unsigned before = look_back(states, tile, warp_sum(lane < THREADS / 32 ? of_warps[lane] : 0), delay);
    if (lane == 0) before_tile = before;
  }
  unsigned carry = warp_sum(lane < warp ? of_warps[lane] : 0);
  __syncthreads();
  carry += before_tile;

#pragma unroll
  for (int k = 0; k < PACKS; ++k) {
    unsigned through = kept[k].w;
    for (int step = 1; step < 32; step *= 2) {
      const unsigned other = __shfl_up_sync(~0U, through, step);
      if (lane >= step) through += other;
    }
    const unsigned offset = carry + through - kept[k].w;
    const unsigned sums[4] = {kept[k].x + offset, kept[k].y + offset, kept[k].z + offset, kept[k].w + offset};
    carry += __shfl_sync(~0U, through, 31);
    if (is_whole) *reinterpret_cast<uint4*>(y + k * 128) = {sums[0], sums[1], sums[2], sums[3]};
    for (int at = 0; at < 4; ++at)
      if (!is_whole && begin + k * 128 + at < n) y[k * 128 + at] = sums[at];
  }
}

#ifdef TUNER_HOST
#include <cub/device/device_scan.cuh>

cudaError_t CUB(unsigned* y, const unsigned* x, unsigned n, void* workspace, size_t bytes, cudaStream_t stream) {
  return cub::DeviceScan::InclusiveSum(workspace, bytes, x, y, n, stream);
}
#endif
