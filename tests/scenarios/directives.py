"""Each directive, really run. The same cases serve the cpu device and a GPU."""

import shutil

from tests.harness import COPY, by_param, npy, statuses


class Directives:
    def test_recorded_files_are_repeated_at_other_sizes_where_the_default_is_the_reference(self):
        (self.folder / "x.npy").write_bytes(npy("<i4", "i", [5, 6, 7]))
        (self.folder / "y.npy").write_bytes(npy("<i4", "i", [10, 12, 14]))
        text = """
            % size n = 3
            % recorded n == 3
            % param FAULT = 0, 1
            % in int x[n] = file("x.npy")
            % out int y[n]
            % launch twice<<<n, 1>>>(y, x)
            % expect y = file("y.npy")
            % accept y[i] if y[i] == 10 + i % 3 * 2
            __global__ void twice(int* y, const int* x) {
              y[blockIdx.x] = 2 * x[blockIdx.x] + (FAULT && blockIdx.x > 3);
            }
        """
        self.assertEqual(
            statuses(self.tune(text, "--size", "n=20"), "FAULT"), {0: "ok", 1: "wrong"}
        )
        (self.folder / "y.npy").write_bytes(npy("<i4", "i", [10, 12, 15]))
        self.assertIsNone(self.tune(text, code=1)["best"])

    def test_a_value_of_another_type_is_passed_as_bytes_if_the_sizes_agree(self):
        text = """
            class Cursor {
              int* at_;
              long step_;
             public:
              __device__ int& operator[](int i) { return at_[i * step_]; }
            };
            struct Plain { int* at; long step; };
            % out int y[4]
            % value Plain p = {y + 3, -1}
            % launch k<<<1, 4>>>(as_bytes(p))
            % expect y[i] = 3 - i
            __global__ void k(Cursor c) { c[threadIdx.x] = threadIdx.x; }
        """
        self.tune_right(text)
        self.assertIn(
            "own size, 16", self.refusal(text.replace("long step; ", "long step, more; "))
        )

    def test_the_result_has_the_documented_fields(self):
        result = self.tune_right(COPY)
        self.assertEqual((result["sizes"], result["space"]), ({"n": 1000}, 3))
        self.assertEqual((result["measured"], result["reused"]), (3, 0))
        self.assertEqual(result["device"]["kind"], "cpu" if self.device == "cpu" else "cuda")
        best = result["best"]
        block = best["params"]["BLOCK"]
        (launch,) = best["launches"]
        self.assertEqual((launch["kernel"], launch["shared_bytes"]), ("copy", 0))
        self.assertEqual(
            (launch["grid"], launch["block"]), ([-(-1000 // block), 1, 1], [block, 1, 1])
        )
        self.assertAlmostEqual(best["gb_per_s"], 8000 / best["time_us"] / 1000)
        self.assertIsNone(best["gflop_per_s"])
        self.assertEqual(best["peak_fraction"] is None, self.device == "cpu")
        self.assertEqual(result["profile"]["variants_compiled"], 1, "BLOCK is launch-only")
        self.assertEqual(self.query()["best"], best)

    def test_sizes_multiply_pair_and_are_tuned_for_each_fixed_value(self):
        results = self.tune_all("""
            % size (rows, cols) = (1, 40), (7, 9)
            % fixed T = float, short
            % let count = rows * cols
            % in T x[count]
            % out T y[count]
            % launch flip<T><<<rows, cols>>>(y, x, rows, cols)
            % expect y[at] = x[at % rows * cols + at / rows] + count * 0
            % bytes count * sizeof(T)
            % flops 3 * count fp32
            template <class E> __global__ void flip(E* y, const E* x, int rows, int cols) {
              y[threadIdx.x * rows + blockIdx.x] = x[blockIdx.x * cols + threadIdx.x];
            }
        """)
        found = {
            (r["sizes"]["rows"], r["sizes"]["cols"], r["sizes"]["T"]): r["best"] for r in results
        }
        self.assertEqual(
            set(found), {(1, 40, "float"), (1, 40, "short"), (7, 9, "float"), (7, 9, "short")}
        )
        best = found[7, 9, "short"]
        self.assertEqual(best["launches"][0]["kernel"], "flip<short>")
        self.assertAlmostEqual(best["gb_per_s"] * best["time_us"] * 1000, 126)
        self.assertAlmostEqual(best["gflop_per_s"] * best["time_us"] * 1000, 189)

    def test_params_of_every_kind_reach_the_code_and_require_narrows_them(self):
        result = self.tune_right("""
            % param SHIFT = -2, 3, 3
            % param SCALE = 0.5f
            % param FLAG = true, false default false
            % param MODE = plain, twice
            % param ACC = unsigned int
            % require MODE == plain or not FLAG
            % require SHIFT < 0 or (MODE == plain and not FLAG)
            % options -DFROM_FLAG={SHIFT}
            % out float y[1]
            % launch k<<<1, 1>>>(y, SHIFT, SCALE, FLAG, MODE == twice)
            % expect y[i] = 1
            __global__ void k(float* y, int shift, double scale, bool flag, int twice) {
              *y = 1-SHIFT == 1 - shift && FROM_FLAG == shift && SCALE == scale && FLAG == flag &&
                   MODE_IS_twice == twice && (ACC)-1 > 0;
            }
        """)
        self.assertEqual(result["space"], 4)
        self.assertEqual(
            result["variants"][0]["params"],
            {"SHIFT": -2, "SCALE": 0.5, "FLAG": False, "MODE": "plain", "ACC": "unsigned int"},
        )

    def test_every_run_starts_from_the_initial_data(self):
        for l2 in ("cold", "warm"):
            result = self.tune_right(
                """
                % size n = 500
                % param BLOCK = 32, 64
                % inout int x[n] = i + 1
                % launch twice<<<ceil_div(n, BLOCK), BLOCK>>>(x, n)
                % expect x[i] = 2 * x[i]
                __global__ void twice(int* x, int n) {
                  int i = blockIdx.x * blockDim.x + threadIdx.x;
                  if (i < n) { assert(x[i] == i + 1); x[i] *= 2; }
                }
                """,
                "--l2",
                l2,
            )
            self.assertEqual(result["best"]["l2_method"], "flush" if l2 == "cold" else "warm")

    def test_random_data_stay_in_their_range_and_use_all_of_it(self):
        self.tune_right("""
            % in int a[4000] = random(-2, 2)
            % in float b[4000] = random(-8, -4.5f)
            % in double c[4000] = random(0.5, 1.5)
            % in unsigned char d[4000] = random(1, 100)
            % in __half h[4000] = random(1, 2)
            % out float y[10]
            % launch ends<<<1, 1>>>(y, a, b, c, d, h)
            % expect y[i] = i == 0 ? -2 : i == 1 ? 2 : i == 2 ? -8 : i == 3 ? -4.5 : i == 4 ? 0.5 : \\
                            i == 5 ? 1.5 : i == 6 ? 1 : i == 7 ? 100 : i == 8 ? 1 : 2
            % tolerance y abs 0.02
            template <class T> __device__ void span(float* y, const T* x) {
              y[0] = y[1] = float(x[0]);
              for (int i = 0; i < 4000; ++i) { y[0] = fminf(y[0], float(x[i])); y[1] = fmaxf(y[1], float(x[i])); }
            }
            __global__ void ends(float* y, int* a, float* b, double* c, unsigned char* d, __half* h) {
              span(y, a); span(y + 2, b); span(y + 4, c); span(y + 6, d); span(y + 8, h);
            }
        """)

    def test_data_and_right_results_come_from_npy_files(self):
        (self.folder / "x.npy").write_bytes(npy("<f8", "d", [1, 2, 3]))
        (self.folder / "y.npy").write_bytes(npy("<i4", "i", [1, 4, 9]))
        result = self.tune("""
            % size n = 3
            % param POWER = 2, 3
            % in float x[n] = file("x.npy")
            % out int y[n]
            % launch k<<<1, n>>>(y, x)
            % expect y = file("y.npy")
            __global__ void k(int* y, const float* x) { y[threadIdx.x] = rintf(powf(x[threadIdx.x], POWER)); }
        """)
        self.assertEqual(statuses(result, "POWER"), {2: "ok", 3: "wrong"})
        self.assertTrue(result["best"]["tuned_size_only"])
        (self.folder / "y.npy").write_bytes(npy("<i4", "i", [1, 8, 27]))
        self.assertEqual(statuses(self.tune(), "POWER"), {2: "wrong", 3: "ok"})

    def test_scratch_is_filled_for_every_run_and_sized_by_resident_blocks(self):
        self.tune_right("""
            % size n = 3000
            % param BLOCK = 32, 64
            % param ACC = int, double
            % in int x[n] = random(1, 100)
            % out int most[2]
            % scratch ACC partial[resident_blocks(first)] = -7
            % scratch unsigned count[1] = 0
            % scratch int2 pair[3] = {5, 6}
            % launch first<<<resident_blocks(first), BLOCK>>>(partial, count, pair, x, n)
            % launch second<<<1, 1>>>(most, partial, count, resident_blocks(first))
            % expect most[i] = i == 0 ? total(x, n) : 0
            __device__ int total(const int* x, long long n) {
              int sum = 0;
              for (int i = 0; i < n; ++i) sum += x[i];
              return sum;
            }
            __global__ void first(ACC* partial, unsigned* count, int2* pair, const int* x, int n) {
              if (threadIdx.x != 0) return;
              assert(partial[blockIdx.x] == -7 && pair[2].x == 5 && pair[2].y == 6);
              ACC sum = 0;
              for (int i = blockIdx.x; i < n; i += gridDim.x) sum += x[i];
              partial[blockIdx.x] = sum;
              atomicAdd(count, 1u);
            }
            __global__ void second(int* most, const ACC* partial, unsigned* count, int blocks) {
              most[0] = 0;
              for (int i = 0; i < blocks; ++i) most[0] += partial[i];
              most[1] = *count - blocks;
              assert(most[1] == 0);
            }
        """)

    def test_constants_fill_their_symbols_for_every_variant(self):
        text = """
            % size n = 64
            % param STEP = 1, 3
            % constant float filter[LENGTH] = i + 1
            % constant int bias[1] = 5
            % in float x[n + 2]
            % out float y[n]
            % launch k<<<1, n>>>(y, x)
            % expect y[i] = x[i] + 2 * x[i + 1] + filter[2] * x[i + 2] + 5
            __constant__ float filter[4];
            __device__ int bias;
            __global__ void k(float* y, const float* x) {
              float sum = bias;
              for (int j = 0; j < 3; j += STEP)
                for (int s = j; s < j + STEP; ++s) sum += filter[s] * x[threadIdx.x + s];
              y[threadIdx.x] = sum;
            }
        """
        self.tune_right(text.replace("LENGTH", "3"))
        self.assertRegex(
            self.refusal(text.replace("LENGTH", "5")), r"t.kt:3:\d+: error: .*holds 4 elements"
        )

    def test_values_and_structs_are_passed_and_checked_member_by_member(self):
        result = self.tune("""
            % size n = 50
            % param FAULT = 0, 1
            % value float alpha = 2
            % value float3 shift = {1, 2, 3}
            % value Shape shape = {n, 0.5f}
            % require sizeof(Body) == 32
            % in Body from[n]
            % out Body to[n]
            % launch k<<<1, n>>>(to, from, alpha, shift, shape)
            % expect to[i] = {from[i].tag, from[i].mass * alpha * shape.scale, {shift.x, shift.y, float(n)}}
            struct Shape { int count; float scale; };
            struct Body { char tag; double mass; float at[3]; };
            __global__ void k(Body* to, const Body* from, double alpha, float3 shift, Shape shape) {
              Body body = from[threadIdx.x];
              to[threadIdx.x] = {body.tag, body.mass * alpha * shape.scale * (1 + 1e-14),
                                 {shift.x, shift.y + (FAULT && threadIdx.x == 7), float(shape.count)}};
            }
        """)
        self.assertEqual(statuses(result, "FAULT"), {0: "ok", 1: "wrong"})
        self.assertIn(
            "to[7] (at byte 20) is 3, expected 2", by_param(result, "FAULT")[1]["message"]
        )

    def test_16_bit_floats_work_as_buffers_and_values(self):
        results = self.tune_all("""
            #include <cuda_fp16.h>
            #include <cuda_bf16.h>
            % size n = 200
            % fixed T = __half, __nv_bfloat16
            % param ERROR = 0, 1
            % value T gain = 1.5f
            % in T x[n] = random(-4, 4)
            % out T y[n]
            % launch k<<<1, n>>>(y, x, gain)
            % expect y[i] = float(x[i]) * float(gain)
            __global__ void k(T* y, const T* x, T gain) {
              y[threadIdx.x] = float(x[threadIdx.x] * gain) * (1.004f + 0.05f * ERROR);
            }
        """)
        self.assertEqual([statuses(each, "ERROR") for each in results], [{0: "ok", 1: "wrong"}] * 2)

    def test_kernels_are_found_in_namespaces_overloads_templates_and_c(self):
        self.tune_right("""
            % param U = 1, 2
            % in float x[4]
            % out float y[4]
            % launch a::b::scale<float, U><<<1, 1>>>(y, x, 0)
            % launch plain<<<1, 1>>>(y, x, 1)
            % launch twin<<<1, 1>>>(y, x, 2)
            % launch deduced<<<1, 1>>>(y, x, 3)
            % expect y[i] = x[i]
            namespace a::b {
            template <class T, int N> __global__ void scale(T* y, const T* x, int i) { y[i] = x[i]; }
            }
            extern "C" __global__ void plain(void* y, const float4* x, size_t i) { ((float*)y)[i] = x->y; }
            __global__ void twin(double* y, const double* x, int i) { y[i] = 0; }
            __global__ void twin(float* y, const float* x, unsigned i) { y[i] = x[i]; }
            template <class T> __global__ void deduced(T* y, const T* x, long i) { y[i] = x[i]; }
        """)

    def test_streams_and_conditions_make_one_run(self):
        result = self.tune_right("""
            % size n = 64
            % param SPLIT = 0, 1 default 1
            % in float x[n]
            % out float y[n]
            % launch part<<<1, n>>>(y, x, 0, n) if not SPLIT
            % launch part<<<1, n, 0, 1>>>(y, x, 0, n / 2) if SPLIT
            % launch part<<<dim3(1, 1), dim3(n, 1, 1), 0, 2>>>(y, x, n / 2, n) if SPLIT
            % expect y[i] = x[i]
            __global__ void part(float* y, const float* x, int begin, int end) {
              if (begin + threadIdx.x < end) y[begin + threadIdx.x] = x[begin + threadIdx.x];
            }
        """)
        self.assertEqual(len(result["best"]["launches"]), 1 + result["best"]["params"]["SPLIT"])

    def test_a_cooperative_launch_may_synchronise_its_grid(self):
        self.tune_right("""
            #include <cooperative_groups.h>
            % scratch int marks[resident_blocks(k)]
            % out int y[1]
            % launch k<<<resident_blocks(k), 64>>>(y, marks) with cooperative
            % expect y[i] = 1
            __global__ void k(int* y, int* marks) {
              marks[blockIdx.x] = 1;
              cooperative_groups::this_grid().sync();
              if (blockIdx.x == 0) *y = marks[gridDim.x - 1];
            }
        """)

    def test_dynamic_shared_memory_may_exceed_48_kb_up_to_the_limit(self):
        result = self.tune("""
            % param KIB = 48, 60, 400
            % out int y[64]
            % launch k<<<1, 64, KIB * 1024>>>(y, KIB * 256)
            % expect y[i] = 2 * (63 - i)
            __global__ void k(int* y, int words) {
              extern __shared__ int big[];
              __shared__ int small[64];
              big[words - 1 - threadIdx.x] = small[threadIdx.x] = threadIdx.x;
              __syncthreads();
              y[threadIdx.x] = big[words - 64 + threadIdx.x] + small[63 - threadIdx.x];
            }
        """)
        self.assertEqual(statuses(result, "KIB"), {48: "ok", 60: "ok", 400: "cannot-launch"})

    def test_outputs_are_checked_by_a_reference_or_else_by_the_default(self):
        text = """
            % param FAULT = 0, 1, 2
            % in float x[32]
            % out float y[32]
            % out float z[32]
            % launch k<<<1, 32>>>(y, z, x)
            % reference trusted<<<1, 1>>>(y, x)
            __global__ void trusted(float* y, const float* x) { for (int i = 0; i < 32; ++i) y[i] = 2 * x[i]; }
            __global__ void k(float* y, float* z, const float* x) {
              y[threadIdx.x] = x[threadIdx.x] * (FAULT == 1 ? 3 : 2);
              z[threadIdx.x] = FAULT == 2 ? 5 : 4;
            }
        """
        self.assertEqual(statuses(self.tune(text), "FAULT"), {0: "ok", 1: "wrong", 2: "wrong"})
        report = self.tuner("query", "t.kt", "--device", self.device).stdout
        self.assertIn("against the default configuration", report)
        # Another default is another reference, for z alone.
        result = self.tune(text.replace("0, 1, 2", "0, 1, 2 default 1"))
        self.assertEqual(
            (result["reused"], statuses(result, "FAULT")), (0, {0: "ok", 1: "wrong", 2: "wrong"})
        )

    def test_each_kind_of_tolerance_draws_its_line(self):
        text = """
            % param STEPS = 0, 2, 40, 4000
            % out float y[4]
            % launch k<<<1, 1>>>(y)
            % expect y[i] = i == 0 ? NAN : i == 1 ? INFINITY : 1
            TOLERANCE
            __global__ void k(float* y) {
              y[0] = -NAN; y[1] = INFINITY; y[2] = 1;
              y[3] = __int_as_float(__float_as_int(1.0f) + STEPS);
            }
        """
        for tolerance, passing in {
            "": [0, 2, 40],
            "% tolerance y exact": [0],
            "% tolerance y ulp 2": [0, 2],
            "% tolerance y rel 1e-6": [0, 2],
            "% tolerance y abs 1e-3": [0, 2, 40, 4000],
        }.items():
            found = statuses(self.tune(text.replace("TOLERANCE", tolerance)), "STEPS")
            self.assertEqual(sorted(k for k, v in found.items() if v == "ok"), passing, tolerance)

    def test_a_check_that_zeros_would_pass_is_warned_of(self):
        result = self.tune(COPY + "    % tolerance y abs 2\n")
        self.assertIn("all zeros would pass as 'y'", result["best"]["warnings"][0])

    def test_the_habits_of_cu_files_are_borne(self):
        self.tune_right("""
            #define N 64
            % options -O3
            % size N = 64
            % verify N = 0
            % require N == 0 or N == 64
            % in int where[N] = random(0, N - 1)
            % out int y[N]
            % launch k<<<ceil_div(N, 32), 32>>>(y, where)
            % expect y[i] = where[i % N]
            __global__ void k(int* y, const int* where) {
              uint i = blockIdx.x * ushort(32) + threadIdx.x;
              if (i < std::size_t(N)) y[i] = std::abs(where[i]);
            }
        """)

    def test_a_kernel_may_launch_another_on_a_gpu(self):
        text = """
            % size n = 256
            % out int y[n]
            % launch parent<<<1, 1>>>(y, n)
            % expect y[i] = i
            __global__ void child(int* y, int n) {
              for (int i = threadIdx.x; i < n; i += 64) y[i] = i;
            }
            __global__ void parent(int* y, int n) { child<<<1, 64>>>(y, n); }
        """
        if self.device == "cpu":
            error = self.refusal(text)
            self.assertRegex(error, r"^t.kt:8:\d+: error: the cpu device cannot run a launch from")
        elif shutil.which("nvcc"):
            self.tune_right(text)
        else:
            self.skipTest("there is no nvcc on the PATH")

    def test_each_member_of_a_struct_is_held_to_its_own_tolerance(self):
        text = """
            struct Body { float place, speed; int cell; };
            % param BUG = 0, 1, 2
            % out Body y[8]
            % launch k<<<1, 8>>>(y)
            % expect y[i] = Body{1000.f, 0.001f, 5000}
            __global__ void k(Body* y) {
              y[threadIdx.x] = {1000.f, BUG == 1 ? 0 : 0.001f, BUG == 2 ? 5001 : 5000};
            }
        """
        for tolerance in ("", "    % tolerance y rel 1e-3"):
            result = self.tune(text + tolerance)
            self.assertEqual(statuses(result, "BUG"), {0: "ok", 1: "wrong", 2: "wrong"})
            self.assertNotIn("would pass", result["variants"][-1]["message"])

    def test_huge_right_values_do_not_make_the_tolerance_infinite(self):
        result = self.tune("""
            % param FACTOR = 1, 2
            % out double y[8]
            % launch k<<<1, 8>>>(y)
            % expect y[i] = 1e200
            __global__ void k(double* y) { y[threadIdx.x] = 1e200 * FACTOR; }
        """)
        self.assertEqual(statuses(result, "FACTOR"), {1: "ok", 2: "wrong"})

    def test_ordinary_headers_compile_under_params_with_common_names(self):
        self.tune_right("""
            % param N = 2
            % param T = float
            % param x = 1
            % param size = 3
            #include <cassert>
            #include <cfloat>
            #include <cmath>
            #include <cstdint>
            #include <cstdio>
            % size n = 9
            % out float y[n]
            % launch k<<<1, 1>>>(y, n)
            % expect y[i] = std::sqrt(4.0f) + min(i, 0) + ceil_div(n, n)
            constexpr int one() { return x; }
            __global__ void k(T* y, std::uint32_t n) {
              if (n == UINT32_MAX) printf("%d", size);
              for (uint32_t i = 0; i < n; ++i) y[i] = std::fmax(-FLT_MAX, T(N)) + one();
            }
        """)

    def test_a_kernel_with_nothing_to_check_is_timed(self):
        result = self.tune_right("""
            % launch k<<<1, 1>>>()
            __global__ void k() { printf("noise on stdout"); }
        """)
        self.assertGreater(result["best"]["time_us"], 0)
        self.assertIsNone(result["best"]["gb_per_s"])

    def test_equal_code_with_an_equal_launch_is_measured_once(self):
        result = self.tune_right(
            COPY.replace("% in float", "% param SPARE = 1, 2\n    % in float")
            + '    static_assert(SPARE > 0, "");\n'
        )
        self.assertEqual((result["measured"], result["profile"]["duplicates"]), (6, 3))
