"""Races and stale state that a usual run hides, and right code that must not be taken for them."""

from tests.harness import by_param, statuses

# SAFE=0 is the fault. SAFE=1 waits for the clock, so the fault wins if it goes unnoticed.
FRAME = """
    % size n = 4096
    % require n % 256 == 0
    % param SAFE = 1, 0
    __device__ void dawdle() {
      if (!SAFE || threadIdx.x + blockIdx.x != 0) return;
      for (long long start = clock64(); clock64() - start < 200000;) {}
    }
"""

# Each thread computes `value` from `own`, its element of x, and from `tile`.
TILED = (
    FRAME
    + """
    % in float x[n] = 1 + i * 37 % 101
    % out float y[n]
    % launch k<<<n / 128, 128, 128 * sizeof(float)>>>(y, x)
    % expect y[i] = EXPECT
    __global__ void k(float* y, const float* x) {
      DECLARATION;
      const int t = threadIdx.x, i = blockIdx.x * 128 + t;
      float own = x[i], value = 0;
      BODY
      y[i] = value;
      dawdle();
    }
"""
)

# The tuned size fills every tile, and fmaxf drops a NaN.
PADDED = (
    FRAME.replace("% require n % 256 == 0", "")
    + """
    % in float x[n] = 1 + i * 37 % 101
    % out float y[n]
    % launch k<<<ceil_div(n, 128), 128>>>(y, x, n)
    % expect y[i] = (i ^ 1) < n ? fmaxf(x[i], x[i ^ 1]) : x[i]
    __global__ void k(float* y, const float* x, int n) {
      volatile __shared__ float tile[128];
      const int t = threadIdx.x, i = blockIdx.x * 128 + t;
      if (i < n) tile[t] = x[i];
      else if (SAFE) tile[t] = 0;
      __syncthreads();
      if (i < n) y[i] = fmaxf(tile[t], tile[t ^ 1]);
      dawdle();
    }
"""
)


def tiled(expect, body, declaration="volatile __shared__ float tile[128]"):
    return TILED.replace("EXPECT", expect).replace("BODY", body).replace("DECLARATION", declaration)


class Races:
    def expect_caught(self, text, diagnosis):
        result = self.tune(text)
        variants = by_param(result, "SAFE")
        self.assertEqual([variants[1]["status"], variants[0]["status"]], ["ok", "wrong"], variants)
        self.assertEqual(result["best"]["params"], {"SAFE": 1})
        # On a GPU, a usual run may already have shown the fault.
        if self.device == "cpu":
            self.assertIn(diagnosis, variants[0]["message"])

    def expect_passed(self, text):
        run = self.tuner("run", self.write(text), "--device", self.device)
        self.assertNotIn("race", run.stdout + run.stderr)
        self.assertEqual({variant["status"] for variant in self.tune()["variants"]}, {"ok"})

    def test_a_read_of_an_earlier_warps_value_needs_a_barrier(self):
        body = "tile[t] = own; if (SAFE) __syncthreads(); value = tile[t % 32];"
        self.expect_caught(tiled("x[i / 128 * 128 + i % 32]", body), "__syncthreads()")

    def test_a_tile_is_not_written_again_while_it_is_read(self):
        body = """
          for (int step = 1; step <= 2; ++step) {
            if (t >= 96) tile[t] = step * ((const volatile float*)x)[i];
            __syncthreads();
            if (t < 32) value += tile[t + 96];
            if (SAFE) __syncthreads();
          }"""
        self.expect_caught(tiled("i % 128 < 32 ? 3 * x[i + 96] : 0", body), "__syncthreads()")

    def test_a_barrier_in_the_wrong_place_does_not_count(self):
        body = """
          if (!SAFE) __syncthreads();
          if (t == 0) tile[0] = own;
          if (SAFE) __syncthreads();
          __syncwarp();
          value = tile[0];"""
        self.expect_caught(tiled("x[i / 128 * 128]", body), "race")

    def test_lanes_that_share_values_need_a_warp_barrier(self):
        body = "tile[t] = own; if (SAFE) __syncwarp(); value = tile[t - (t % 32 != 0)];"
        self.expect_caught(tiled("x[i - (i % 32 != 0)]", body), "__syncwarp()")

    def test_shared_memory_holds_nothing_that_a_maximum_or_a_minimum_can_count_on(self):
        for function, start, declaration in (
            ("fmaxf", "0", "volatile __shared__ float tile[128]"),
            ("fminf", "1e9f", "extern __shared__ volatile float tile[]"),
        ):
            with self.subTest(function):
                body = f"if (SAFE) tile[t] = {start}; value = {function}(tile[t], own);"
                self.expect_caught(tiled("x[i]", body, declaration), "before it is written")

    def test_a_count_in_shared_memory_needs_an_atomic(self):
        body = """
            if (t == 0) count = 0;
            __syncthreads();
            if (SAFE) atomicAdd(&count, 1); else ++count;
            __syncthreads();
            value = own + count;"""
        result = self.tune(tiled("x[i] + 128", body, "__shared__ int count"))
        self.assertEqual(statuses(result, "SAFE"), {1: "ok", 0: "wrong"})

    def test_warps_may_write_beside_each_other_or_leave_any_one_value(self):
        body = """
            bytes[t % 32 * 4 + t / 32] = t;
            any = 1000 * t;
            __syncthreads();
            value = own + (bytes[t] != t % 4 * 32 + t / 4) + (any % 1000 != 0);"""
        self.tune_right(tiled("x[i]", body, "__shared__ char bytes[128]; __shared__ int any"))

    def test_a_flag_in_shared_memory_is_not_set_by_itself(self):
        body = "if (SAFE) tile[t] = 1; value = tile[t] != 0 ? own : 0;"
        text = tiled("x[i]", body, "volatile __shared__ int tile[128]")
        self.expect_caught(text, "before it is written")

    def test_the_padding_of_a_partial_tile_is_written_too(self):
        self.expect_caught(PADDED, "before it is written")

    def test_a_fault_that_all_have_in_partial_tiles_keeps_the_winner_to_its_size(self):
        best = self.tune(PADDED.replace("else if (SAFE)", "else if (false)"))["best"]
        self.assertTrue(best["tuned_size_only"])

    def test_a_tile_that_is_used_again_only_at_larger_sizes_needs_its_barrier(self):
        text = """
    % in float x[n] = 1 + i * 37 % 101
    % out float y[n]
    % launch k<<<32, 128>>>(y, x, n)
    % expect y[i] = x[i | 96]
    __global__ void k(float* y, const float* x, long n) {
      volatile __shared__ float tile[128];
      for (long first = blockIdx.x * 128; first < n; first += 32 * 128) {
        tile[threadIdx.x] = x[first + threadIdx.x];
        __syncthreads();
        y[first + threadIdx.x] = tile[threadIdx.x | 96];
        if (SAFE) __syncthreads();
      }
      dawdle();
    }
"""
        self.expect_caught(FRAME + text, "__syncthreads()")

    def test_a_variant_gains_nothing_by_what_another_left_in_their_common_code(self):
        text = """
    % in int x[n]
    % out int y[1]
    % launch reset<<<1, 1>>>() if SAFE
    % launch search<<<n / 128, 128>>>(x)
    % launch fetch<<<1, 1>>>(y)
    % expect y[i] = largest(x, n)
    __device__ int top = -2147483647 - 1;
    __device__ int largest(const int* x, long n) {
      int most = x[0];
      for (long i = 1; i < n; ++i) most = max(most, x[i]);
      return most;
    }
    __global__ void reset() { top = -2147483647 - 1; dawdle(); }
    __global__ void search(const int* x) { atomicMax(&top, x[blockIdx.x * 128L + threadIdx.x]); }
    __global__ void fetch(int* y) { *y = top; }
"""
        self.expect_caught(FRAME.replace("!SAFE || ", "") + text, "y[0]")

    def test_no_block_is_sure_to_start_first(self):
        text = """
            % out int total[1]
            % launch clear<<<1, 1>>>(total) if SAFE
            % launch count<<<n / 64, 32>>>(total, n)
            % expect total[i] = n / 64
            __global__ void clear(int* total) { *total = 0; dawdle(); }
            __global__ void count(int* total, int n) {
              if (threadIdx.x != 0) return;
              if (!SAFE && blockIdx.x == 0) *total = 0;
              for (long long start = clock64(); blockIdx.x != 0 && clock64() - start < 3000;) {}
              atomicAdd(total, 1);
            }
        """
        result = self.tune(FRAME + text.replace("\n        ", "\n"))
        self.assertEqual(result["best"]["params"], {"SAFE": 1})
        self.assertNotEqual(by_param(result, "SAFE")[0]["status"], "ok")

    def test_a_result_is_not_kept_from_one_call_to_the_next(self):
        for place, inside, init in (
            ("__device__ float kept[4096];", "", "= i + 1"),
            ("", "static float kept[4096];", ""),
        ):
            with self.subTest(place or inside):
                text = f"""
    % in float x[n] {init}
    % out float y[n]
    % launch k<<<n / 128, 128>>>(y, x)
    % expect y[i] = 2 * x[i]
    {place}
    __global__ void k(float* y, const float* x) {{
      {inside}
      const int i = blockIdx.x * 128 + threadIdx.x;
      if (!SAFE && i < 4096 && kept[i] == 0) kept[i] = 2 * x[i];
      y[i] = !SAFE && i < 4096 ? kept[i] : 2 * x[i];
      dawdle();
    }}"""
                self.expect_caught(FRAME + text, "")

    def test_tables_and_counters_that_reset_themselves_are_right(self):
        self.expect_passed("""
            % size n = 5000
            % param BLOCK = 48, 128
            % in int x[n] = random(0, 1000)
            % out int total[1]
            % launch k<<<ceil_div(n, BLOCK), BLOCK>>>(total, x, n)
            % expect total[i] = weighted(x, n)
            __device__ int weights[3] = {1, 2, 3};
            __device__ unsigned finished, sum;
            __device__ int weighted(const int* x, int n) {
              unsigned all = 0;
              for (int i = 0; i < n; ++i) all += x[i] * (i % 3 + 1);
              return all;
            }
            __global__ void k(int* total, const int* x, int n) {
              __shared__ unsigned part;
              const int i = blockIdx.x * BLOCK + threadIdx.x;
              if (threadIdx.x == 0) part = 0;
              __syncthreads();
              if (i < n) atomicAdd(&part, unsigned(x[i] * weights[i % 3]));
              __syncthreads();
              if (threadIdx.x != 0) return;
              atomicAdd(&sum, part);
              __threadfence();
              if (atomicInc(&finished, gridDim.x - 1) == gridDim.x - 1) *total = atomicExch(&sum, 0u);
            }
        """)

    def test_a_block_may_wait_for_the_one_before_it(self):
        self.expect_passed("""
            % size n = 64
            % scratch int ready[n] = 0
            % out int y[n]
            % launch k<<<n, 32>>>(y, ready)
            % expect y[i] = i + 1
            __global__ void k(int* y, volatile int* ready) {
              if (threadIdx.x != 0) return;
              while (blockIdx.x > 0 && ready[blockIdx.x - 1] == 0) __nanosleep(100);
              __threadfence();
              y[blockIdx.x] = ready[blockIdx.x] = blockIdx.x > 0 ? ready[blockIdx.x - 1] + 1 : 1;
            }
        """)

    def test_warps_that_use_shuffles_votes_and_their_own_barriers_are_right(self):
        body = """
          tile[t] = own;
          __syncwarp();
          own = tile[t ^ 1];
          __syncwarp();
          for (int step = 16; step > 0; step /= 2) own += __shfl_xor_sync(~0u, own, step);
          if (t % 32 == 0) tile[t] = own;
          if (__syncthreads_count(t % 32 == 0) == 4) value = tile[t / 32 * 32 ^ 32];"""
        total = """
    __device__ float total(const float* x) {
      float sum = 0;
      for (int k = 0; k < 32; ++k) sum += x[k];
      return sum;
    }
"""
        self.expect_passed(tiled("total(x + (i / 32 * 32 ^ 32))", body) + total)
