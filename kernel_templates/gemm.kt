// C = A B^T in bf16 on Hopper's tensor cores, with sums in fp32: a linear layer with weights B.
// Each block is persistent. One thread feeds tiles to a ring of stages with TMA, and one or two
// warpgroups multiply them with wgmma.
#include <cuda.h>
#include <cuda_bf16.h>

#pragma tuner arch   sm_90a
#pragma tuner size   (m, n, k) = (4096, 4096, 4096)
#pragma tuner verify (m, n, k) = (1, 1, 1), (17, 264, 1096), (301, 519, 203)
#pragma tuner require max(m, n, k) < 1 << 30

#pragma tuner param   TILE_M    = 64, 128 default 128
#pragma tuner param   TILE_N    = 32, 64, 96, 112, 128, 192, 224, 256 default 128
#pragma tuner param   CLUSTER_M = 1, 2         // blocks that share each load of B
#pragma tuner param   CLUSTER_N = 1, 2         // and of A
#pragma tuner param   SPLIT_K   = 1, 2, 4, 8   // at most, and only while some SMs would be idle
#pragma tuner param   GROUP     = 1, 4, 8, 16  // rows of clusters that pass over B together
#pragma tuner require CLUSTER_M * CLUSTER_N <= 2

#pragma tuner let blocks_in_cluster = CLUSTER_M * CLUSTER_N
#pragma tuner let down   = ceil_div(m, TILE_M * CLUSTER_M)
#pragma tuner let tiles  = max(down * ceil_div(n, TILE_N * CLUSTER_N), 1)
#pragma tuner let room   = device.sm_count / blocks_in_cluster
#pragma tuner let steps  = max(ceil_div(ceil_div(k, 64), max(min(SPLIT_K, room / tiles), 1)), 1)
#pragma tuner let splits = max(ceil_div(ceil_div(k, 64), steps), 1)
#pragma tuner let blocks = ceil_div(tiles * splits, ceil_div(tiles * splits, room)) * blocks_in_cluster
#pragma tuner let group  = min(GROUP, down)
#pragma tuner let a_rows = CLUSTER_N > 1 ? TILE_M / CLUSTER_N : min(TILE_M, round_up(m, 8))
#pragma tuner let chunk  = min(TILE_N & -TILE_N, 64)
#pragma tuner let stages = min((226 * 1024 - TILE_M * 256) / ((TILE_M + TILE_N) * 128), 16)
#pragma tuner let shared = stages * (TILE_M + TILE_N) * 128 + TILE_M * 256 + 1024
#pragma tuner let threads = 128 + 2 * TILE_M

// TMA needs rows that start at multiples of 16 bytes. Other matrices go through padded copies.
#pragma tuner let padded = n % 8 != 0 or k % 8 != 0
#pragma tuner let n8     = round_up(n, 8)
#pragma tuner let k8     = round_up(k, 8)

#pragma tuner in      __nv_bfloat16 a[m * k] = normal(0, 1)
#pragma tuner in      __nv_bfloat16 b[n * k] = normal(0, 1)
#pragma tuner out     __nv_bfloat16 c[m * n]
#pragma tuner scratch __nv_bfloat16 a8[padded ? m * k8 : 0]
#pragma tuner scratch __nv_bfloat16 b8[padded ? n * k8 : 0]
#pragma tuner scratch __nv_bfloat16 c8[padded ? m * n8 : 0]
#pragma tuner scratch float         parts[splits > 1 ? splits * m * n8 : 0]

#pragma tuner tensormap a_map  = a  dims(k, m)             box(64, a_rows) swizzle(128) promotion(256)
#pragma tuner tensormap a8_map = a8 dims(k, m) strides(k8) box(64, a_rows) swizzle(128)
#pragma tuner tensormap b_map  = b  dims(k, n)             box(64, TILE_N / CLUSTER_M) swizzle(128) promotion(256)
#pragma tuner tensormap b8_map = b8 dims(k, n) strides(k8) box(64, TILE_N / CLUSTER_M) swizzle(128)
#pragma tuner tensormap c_map  = c  dims(n, m)             box(chunk, 16) swizzle(2 * chunk)
#pragma tuner tensormap c8_map = c8 dims(n, m) strides(n8) box(chunk, 16) swizzle(2 * chunk)

#pragma tuner launch gemm<<<blocks, threads, shared>>>(a_map, b_map, c_map, parts, m, n8, k, steps, group, a_rows) \
                     with cluster(blocks_in_cluster), dependent if not padded
#pragma tuner launch add_parts<<<ceil_div(m * n8, 1024), 256>>>(c, parts, m * n8, splits) \
                     with dependent if not padded and splits > 1
#pragma tuner launch copy_rows<<<m, 256>>>(a8, k8, a, k, k) if padded
#pragma tuner launch copy_rows<<<n, 256>>>(b8, k8, b, k, k) if padded
#pragma tuner launch gemm<<<blocks, threads, shared>>>(a8_map, b8_map, c8_map, parts, m, n8, k, steps, group, a_rows) \
                     with cluster(blocks_in_cluster) if padded
#pragma tuner launch add_parts<<<ceil_div(m * n8, 1024), 256>>>(c8, parts, m * n8, splits) if padded and splits > 1
#pragma tuner launch copy_rows<<<m, 256>>>(c, n, c8, n8, n) if padded

#pragma tuner reference plain_gemm<<<ceil_div(m, 64) * ceil_div(n, 64), dim3(16, 16)>>>(c, a, b, m, n, k)
#pragma tuner baseline  cublas(c, a, b, m, n, k, stream)
#pragma tuner options   -lcublas
#pragma tuner flops     2 * m * n * k bf16

using bf16 = __nv_bfloat16;

constexpr int CLUSTER = CLUSTER_M * CLUSTER_N;
constexpr int WARPS = TILE_M / 16;  // that multiply
// A stage holds 64 columns of both tiles, in rows of 128 bytes.
constexpr int STAGE_BYTES = (TILE_M + TILE_N) * 128;
constexpr int STAGES_THAT_FIT = (226 * 1024 - TILE_M * 256) / STAGE_BYTES;
constexpr int STAGES = STAGES_THAT_FIT < 16 ? STAGES_THAT_FIT : 16;
// Each warp stores its 16 rows so many columns at a time, through two buffers of 2 KiB.
constexpr int CHUNK = TILE_N % 64 == 0 ? 64 : TILE_N % 32 == 0 ? 32 : 16;
constexpr int CHUNKS = TILE_N / CHUNK;

// wgmma names each of its registers. Those beyond the tile's are never used, and cost nothing.
#define SUMS_32 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15"
#define SUMS_64 SUMS_32 ",%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31"
#define SUMS_96 SUMS_64 ",%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47"
#define SUMS_112 SUMS_96 ",%48,%49,%50,%51,%52,%53,%54,%55"
#define SUMS_128 SUMS_112 ",%56,%57,%58,%59,%60,%61,%62,%63"
#define SUMS_160 SUMS_128 ",%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79"
#define SUMS_192 SUMS_160 ",%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95"
#define SUMS_224 SUMS_192 ",%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111"
#define SUMS_256 SUMS_224 ",%112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127"
#define WGMMA_OF(width) "wgmma.mma_async.sync.aligned.m64n" #width "k16.f32.bf16.bf16 {" SUMS_##width "}"
#define WGMMA(width) WGMMA_OF(width)
#define FOUR(at) "+f"(sums[at]), "+f"(sums[at + 1]), "+f"(sums[at + 2]), "+f"(sums[at + 3])
#define SIXTEEN(at) FOUR(at), FOUR(at + 4), FOUR(at + 8), FOUR(at + 12)
#define ALL_SUMS SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48), SIXTEEN(64), SIXTEEN(80), SIXTEEN(96), SIXTEEN(112)

// The addresses in these functions are of shared memory.
__device__ __forceinline__ unsigned descriptor_of(unsigned tile) { return (tile & 0x3ffff) >> 4 | 1 << 16; }

// The upper half of each descriptor says that the rows have 128 bytes, and are swizzled.
__device__ __forceinline__ void multiply(float (&sums)[128], unsigned a, unsigned b, bool adds) {
  asm volatile("{ .reg .pred p; .reg .b64 a, b; setp.ne.b32 p, %130, 0;"
               "mov.b64 a, {%128, 0x40000040}; mov.b64 b, {%129, 0x40000040};"
               WGMMA(TILE_N) ", a, b, p, 1, 1, 0, 0; }"
               : ALL_SUMS : "r"(a), "r"(b), "r"(int(adds)));
}

__device__ __forceinline__ void wait_for(unsigned barrier, unsigned phase) {
  asm volatile("{ .reg .pred p; AGAIN: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1; @!p bra AGAIN; }"
               :: "r"(barrier), "r"(phase) : "memory");
}

// Tells each block of the cluster that this warp is done with a stage.
__device__ __forceinline__ void release(unsigned barrier) {
  const unsigned lane = threadIdx.x % 32;
  if (lane >= CLUSTER) return;
  if constexpr (CLUSTER == 1) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" :: "r"(barrier) : "memory");
  } else {
    asm volatile("{ .reg .b32 at; mapa.shared::cluster.u32 at, %0, %1; mbarrier.arrive.shared::cluster.b64 _, [at]; }"
                 :: "r"(barrier), "r"(lane) : "memory");
  }
}

template <bool FOR_CLUSTER>
__device__ __forceinline__ void load_tile(unsigned to, const CUtensorMap& map, int column, int row, unsigned barrier) {
  if constexpr (FOR_CLUSTER) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
                 " [%0], [%1, {%2, %3}], [%4], %5;"
                 :: "r"(to), "l"(&map), "r"(column), "r"(row), "r"(barrier), "h"((unsigned short)((1 << CLUSTER) - 1))
                 : "memory");
  } else {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                 :: "r"(to), "l"(&map), "r"(column), "r"(row), "r"(barrier) : "memory");
  }
}

__device__ __forceinline__ void sync_cluster() {
  if constexpr (CLUSTER == 1) __syncthreads();
  else asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// The next kernel may get ready while this one runs, as this one did.
__device__ __forceinline__ void wait_for_last_kernel() {
  asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");
}

// A stage of the ring, and how often the ring has gone round, modulo 2.
struct Ring {
  unsigned stage = 0, phase = 0;
  __device__ void advance() {
    if (++stage == STAGES) stage = 0, phase ^= 1;
  }
};

// The pieces of work of one block, in an order that finds most tiles in L2.
struct Work {
  int down, across, group, all_steps, steps_each;
  int index = blockIdx.x / CLUSTER;
  int row, column, split, steps;

  __device__ bool find() {
    split = index / (down * across);
    steps = min(steps_each, all_steps - split * steps_each);
    const int tile = index % (down * across), top = tile / (group * across) * group;
    const int within = tile - top * across, height = min(group, down - top);
    const int along = within / height;
    row = ((top + within % height) * CLUSTER_M + blockIdx.x % CLUSTER_M) * TILE_M;
    column = ((top / group % 2 ? across - 1 - along : along) * CLUSTER_N + blockIdx.x % CLUSTER_N) * TILE_N;
    index += gridDim.x / CLUSTER;
    return steps > 0;
  }
};

// A tile's results, which leave while the next tile is multiplied.
struct Results {
  unsigned buffers;
  unsigned turn = 0;
  int row = -1, column = 0;
  unsigned pairs[TILE_N / 4];

  __device__ __forceinline__ void store(const CUtensorMap& map, int first_chunk, int end_chunk) {
    const unsigned lane = threadIdx.x % 32;
#pragma unroll
    for (int chunk = 0; chunk < CHUNKS; ++chunk) {
      if (row < 0 || chunk < first_chunk || chunk >= end_chunk) continue;
      const unsigned buffer = buffers + (turn ^= 2048);
      if (lane == 0) asm volatile("cp.async.bulk.wait_group.read 1;" ::: "memory");
      __syncwarp();
#pragma unroll
      for (int part = 0; part < CHUNK / 16; ++part) {
        const unsigned at = lane % 16 * CHUNK * 2 + part * 32 + lane / 16 * 16;
        const unsigned* four = pairs + chunk * CHUNK / 4 + part * 4;
        asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                     :: "r"(buffer + (at ^ (at / 128 % (CHUNK / 8) * 16))),
                        "r"(four[0]), "r"(four[1]), "r"(four[2]), "r"(four[3]) : "memory");
      }
      asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
      __syncwarp();
      if (lane == 0) {
        asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3]; cp.async.bulk.commit_group;"
                     :: "l"(&map), "r"(column + chunk * CHUNK), "r"(row), "r"(buffer) : "memory");
      }
    }
  }
};

__device__ __forceinline__ unsigned pack(float low, float high) {
  unsigned pair;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

__global__ void __launch_bounds__(128 + 2 * TILE_M, 1)
gemm(const __grid_constant__ CUtensorMap a_map, const __grid_constant__ CUtensorMap b_map,
     const __grid_constant__ CUtensorMap c_map, float* parts, int m, int n8, int k, int steps,
     int group, int a_rows) {
  extern __shared__ __align__(1024) char memory[];
  const unsigned stages = __cvta_generic_to_shared(memory);
  const unsigned buffers = stages + STAGES * STAGE_BYTES;
  const unsigned full = buffers + WARPS * 4096, empty = full + 8 * STAGES;
  if (threadIdx.x < STAGES) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; mbarrier.init.shared::cta.b64 [%1], %2;"
                 "fence.mbarrier_init.release.cluster;"
                 :: "r"(full + 8 * threadIdx.x), "r"(empty + 8 * threadIdx.x), "n"(WARPS * CLUSTER) : "memory");
  } else if (threadIdx.x == 32) {
    asm volatile("prefetch.tensormap [%0]; prefetch.tensormap [%1]; prefetch.tensormap [%2];"
                 :: "l"(&a_map), "l"(&b_map), "l"(&c_map));
  }
  sync_cluster();
  wait_for_last_kernel();

  Work work{(m - 1) / (TILE_M * CLUSTER_M) + 1, (n8 - 1) / (TILE_N * CLUSTER_N) + 1, group, (k + 63) / 64, steps};
  Ring ring;
  constexpr bool moves_registers = TILE_M == 128 && TILE_N > 128;
  const int warp = __shfl_sync(~0U, threadIdx.x / 32, 0);
  if (warp >= WARPS) {
    if constexpr (moves_registers) asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    const int own_a = blockIdx.x % CLUSTER_N * a_rows, own_b = blockIdx.x % CLUSTER_M * (TILE_N / CLUSTER_M);
    // Every other tile goes backwards along k, and so starts with what is still in L2.
    for (bool backwards = false; threadIdx.x == 32 * WARPS && work.find(); backwards = !backwards) {
      for (int step = 0; step < work.steps; ++step, ring.advance()) {
        const unsigned stage = stages + ring.stage * STAGE_BYTES, barrier = full + 8 * ring.stage;
        const int along_k = (work.split * steps + (backwards ? work.steps - 1 - step : step)) * 64;
        wait_for(empty + 8 * ring.stage, ring.phase ^ 1);
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                     :: "r"(barrier), "r"((a_rows * CLUSTER_N + TILE_N) * 128) : "memory");
        load_tile<(CLUSTER_M > 1)>(stage + (TILE_M + own_b) * 128, b_map, along_k, work.column + own_b, barrier);
        load_tile<(CLUSTER_N > 1)>(stage + own_a * 128, a_map, along_k, work.row + own_a, barrier);
      }
    }
    __syncwarp();
  } else {
    if constexpr (moves_registers) asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    Results results{buffers + warp * 4096};
    float sums[128] = {};
    while (work.find()) {
      unsigned last_stage = 0;
#pragma unroll 1
      for (int step = 0; step < work.steps; ++step, ring.advance()) {
        const unsigned stage = descriptor_of(stages) + ring.stage * (STAGE_BYTES / 16);
        wait_for(full + 8 * ring.stage, ring.phase);
        asm volatile("wgmma.fence.sync.aligned;" : ALL_SUMS :: "memory");
#pragma unroll
        for (int at = 0; at < 8; at += 2)  // In units of 16 bytes.
          multiply(sums, stage + warp / 4 * 64 * 8 + at, stage + TILE_M * 8 + at, at > 0 || step > 0);
        asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
        if (step > 0) release(empty + 8 * last_stage);
        last_stage = ring.stage;
        if (step < CHUNKS) results.store(c_map, step, step + 1);
      }
      asm volatile("wgmma.wait_group.sync.aligned 0;" : ALL_SUMS :: "memory");
      release(empty + 8 * last_stage);
      if (work.steps < CHUNKS) results.store(c_map, work.steps, CHUNKS);

      const int row = work.row + warp * 16;
      if (steps >= work.all_steps) {
        results.row = row < m ? row : -1, results.column = work.column;
#pragma unroll
        for (int at = 0; at < TILE_N / 4; ++at) results.pairs[at] = pack(sums[2 * at], sums[2 * at + 1]);
        continue;
      }
#pragma unroll
      for (int at = 0; at < TILE_N / 4; ++at) {
        const int i = row + at % 2 * 8 + threadIdx.x % 32 / 4, j = work.column + at / 2 * 8 + threadIdx.x % 4 * 2;
        if (i < m && j < n8)
          *reinterpret_cast<float2*>(parts + (size_t(work.split) * m + i) * n8 + j) = {sums[2 * at], sums[2 * at + 1]};
      }
    }
    results.store(c_map, 0, CHUNKS);
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
  }
  // No block may leave while the other can still reach its barriers.
  if constexpr (CLUSTER > 1) sync_cluster();
}

__global__ void add_parts(bf16* c, const float* parts, size_t count, int splits) {
  const size_t i = (size_t(blockIdx.x) * 256 + threadIdx.x) * 4;
  wait_for_last_kernel();
  if (i >= count) return;
  float4 sum = {};
#pragma unroll 4
  for (int split = 0; split < splits; ++split) {
    const float4 part = __ldcg(reinterpret_cast<const float4*>(parts + split * count + i));
    sum = {sum.x + part.x, sum.y + part.y, sum.z + part.z, sum.w + part.w};
  }
  *reinterpret_cast<uint2*>(c + i) = {pack(sum.x, sum.y), pack(sum.z, sum.w)};
}

__global__ void copy_rows(bf16* to, size_t to_pitch, const bf16* from, size_t from_pitch, int columns) {
  for (int at = threadIdx.x; at < columns; at += 256)
    to[blockIdx.x * to_pitch + at] = from[blockIdx.x * from_pitch + at];
}

__global__ void plain_gemm(bf16* c, const bf16* a, const bf16* b, size_t m, size_t n, size_t k) {
  __shared__ float a_tile[64][17], b_tile[64][17];
  const size_t top = blockIdx.x / ((n + 63) / 64) * 64, left = blockIdx.x % ((n + 63) / 64) * 64;
  const int x = threadIdx.x, y = threadIdx.y;
  float sums[4][4] = {};
  for (size_t along = x; along < k + x; along += 16) {
    for (int row = y; row < 64; row += 16) {
      a_tile[row][x] = top + row < m && along < k ? float(a[(top + row) * k + along]) : 0;
      b_tile[row][x] = left + row < n && along < k ? float(b[(left + row) * k + along]) : 0;
    }
    __syncthreads();
    for (int at = 0; at < 16; ++at)
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) sums[i][j] += a_tile[16 * i + y][at] * b_tile[16 * j + x][at];
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j)
      if (top + 16 * i + y < m && left + 16 * j + x < n) c[(top + 16 * i + y) * n + left + 16 * j + x] = sums[i][j];
}

#ifdef TUNER_HOST
#include <cublas_v2.h>

cublasStatus_t cublas(bf16* c, const bf16* a, const bf16* b, int m, int n, int k, cudaStream_t stream) {
  static cublasHandle_t handle = nullptr;
  if (handle == nullptr) {
    if (const cublasStatus_t status = cublasCreate(&handle)) return status;
    constexpr size_t workspace_bytes = 32 << 20;  // What NVIDIA advises for Hopper.
    void* workspace = nullptr;
    cudaMalloc(&workspace, workspace_bytes);
    cublasSetStream(handle, stream);
    cublasSetWorkspace(handle, workspace, workspace_bytes);
  }
  const float one = 1, zero = 0;
  // cuBLAS is column-major, so it is asked for the transpose, B A^T.
  return cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, n, m, k, &one, b, CUDA_R_16BF, k, a, CUDA_R_16BF, k,
                      &zero, c, CUDA_R_16BF, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}
#endif
