"""Addresses in arguments, repeats, and checks other than element by element."""

from tests.harness import code_warnings, statuses

WEIGH = """
    struct Cells {{ const float* mass; float* weight; {members} }};
    % size n = 1000
    % param BLOCK = 64, 128
    % in float mass[2 * n]
    % out float weight[n]
    % value float g = 9.81f
    {lines}
    % expect weight[i] = g * mass[n + i]
    __device__ void weigh(Cells cells, int n, float g) {{
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) cells.weight[i] = g * cells.mass[i];
    }}
"""

# Each step moves every element one place on, and adds one.
STEPS = """
    % size n = 64
    % size steps = 7
    % verify steps = 0, 1, 2, 3, 4, 6
    % param DEPTH = 1, 2, 3
    {lines}
    % scratch int other[n]
    % launch advance<<<ceil_div(n, 32), 32>>>(other, u, n, DEPTH) repeat steps / DEPTH swap(u, other)
    % launch advance<<<ceil_div(n, 32), 32>>>(other, u, n, 1) repeat steps % DEPTH swap(other, u)
    __global__ void advance(int* next, const int* last, int n, int depth) {{
      const int i = blockIdx.x * 32 + threadIdx.x;
      if (i < n) next[i] = last[(i + depth) % n] + depth;
    }}
    __global__ void start(int* u, const int* x) {{ u[blockIdx.x] = x[blockIdx.x]; }}
"""

COMPACT = """
    % size n = 500
    % param V = atomic, reversed, drops_one, repeats_one, writes_past, rounds
    % in float x[n] = random(-1, 1)
    % out float kept[n]
    % inout unsigned count[1] = 0
    % launch compact<<<n, 1>>>(kept, count, x, n)
    % reference in_order<<<1, 1>>>(kept, count, x, n)
    % compare kept first count unordered
    __global__ void in_order(float* kept, unsigned* count, const float* x, int n) {
      for (int i = 0; i < n; ++i)
        if (x[i] > 0) kept[count[0]++] = x[i];
    }
    __global__ void compact(float* kept, unsigned* count, const float* x, int n) {
      const int i = V_IS_atomic ? blockIdx.x : n - 1 - blockIdx.x;
      if (V_IS_writes_past && i == 0) kept[n] = 0;
      if (!(x[i] > 0)) return;
      const unsigned at = atomicAdd(count, 1);
      if (V_IS_drops_one && at == 5) return;
      kept[at] = V_IS_repeats_one && at == 5 ? 0.25f : x[i] * (V_IS_rounds ? 1.0000002f : 1);
    }
"""


def filled(text, **parts):
    return "\n".join(line.strip() for line in text.format(**parts).splitlines())


class Arguments:
    def test_an_argument_may_point_into_a_buffer(self):
        self.tune_right("""
            % size n = 100
            % in short qkv[3 * n]
            % out int y[n]
            % launch mix<<<n, 1>>>(y, qkv, qkv + n, &qkv[2 * n])
            % expect y[i] = qkv[i] + 2 * qkv[n + i] + 3 * qkv[2 * n + i]
            __global__ void mix(int* y, const short* q, const short* k, const short* v) {
              const int i = blockIdx.x;
              y[i] = q[i] + 2 * k[i] + 3 * v[i];
            }
        """)

    def test_a_struct_holds_addresses_sizes_and_other_values(self):
        members = "char tag; double count; struct { float g; bool is_odd; } more; long long low;"
        for code in (
            "{mass + n, weight, 'a', double(n), {g, n % 2 == 1}, -int(3)}",
            "Cells{.mass = &mass[n], .weight = (float*)weight, .tag = 'a', .count = double(n),"
            " .more = {.g = g, .is_odd = n % 2 == 1}, .low = static_cast<int>(n - n - 3)}",
        ):
            lines = f"""% options -std=c++20
                % value Cells cells = {code}
                % launch run<<<ceil_div(n, BLOCK), BLOCK>>>(cells)
                __device__ void weigh(Cells, int, float);
                __global__ void run(Cells c) {{
                  if (c.tag == 'a' && c.low == -3 && c.more.is_odd == int(c.count) % 2)
                    weigh(c, c.count, c.more.g);
                }}"""
            with self.subTest(code):
                best = self.tune_right(filled(WEIGH, members=members, lines=lines))["best"]
                self.assertFalse(best["tuned_size_only"])
                self.assertIn("other values of g", best["data_sets"])

    def test_a_constant_holds_addresses(self):
        lines = """% constant Cells cells[1] = Cells{mass + n, const_cast<float*>(&weight[0])}
            % launch run<<<ceil_div(n, BLOCK), BLOCK>>>(n, g)
            __constant__ Cells cells[1];
            __device__ void weigh(Cells, int, float);
            __global__ void run(int n, float g) { weigh(cells[0], n, g); }"""
        best = self.tune_right(filled(WEIGH, members="", lines=lines))["best"]
        self.assertFalse(best["tuned_size_only"])

    def test_a_value_with_a_constructor_is_still_the_callers(self):
        self.tune_right("""
            struct Divider { int d, half; __device__ Divider(int n) : d(n), half(n / 2) {} };
            % size n = 100
            % out int y[n]
            % value Divider by = {int(n)}
            % launch fill<<<n, 1>>>(y, by)
            % expect y[i] = n + n / 2
            __global__ void fill(int* y, Divider by) { y[blockIdx.x] = by.d + by.half; }
        """)

    def test_a_function_of_the_users_is_no_formula(self):
        text = """
            struct Scaled { float* y; float by; };
            % size n = 100
            % out float y[1]
            % value Scaled s = {y, 1.0f / log2(n)}
            % launch put<<<1, 1>>>(s)
            __global__ void put(Scaled s) { *s.y = s.by; }
            // own
        """
        own = "__host__ __device__ constexpr int log2(long long n) { return 6; }"
        self.tune(
            text.replace("// own", f"namespace other {{ {own} }}").replace("(n)", "(1.0f * n)")
        )
        for code in (own, f"namespace a {{ {own} }} using namespace a;", "#define log2(n) 6"):
            self.assertIn("cannot work out", self.refusal(text.replace("// own", code)))

    def test_members_of_every_integer_type_compile_as_written(self):
        self.tune_right("""
            struct Shape { size_t bytes; int step; long long least; short rest; };
            % size n = 100
            % out long long y[1]
            % value Shape s = {n * sizeof(float), n > 3 ? 1 : 2, min(n, 5), (short)(n % 7)}
            % launch total<<<1, 1>>>(y, s)
            % expect y[i] = 4 * n + (n > 3 ? 1 : 2) + min(n, 5) + n % 7
            __global__ void total(long long* y, Shape s) { *y = s.bytes + s.step + s.least + s.rest; }
        """)

    def test_a_variant_must_be_right_without_its_optional_buffers(self):
        result = self.tune("""
            % size n = 100
            % param V = careful, forgets default forgets
            % in float x[n]
            % in float bias[n]
            % out float y[n]
            % out float doubled[n]
            % optional bias, doubled
            % launch add<<<n, 1>>>(y, doubled, x, bias)
            % expect y[i] = x[i] + (bias ? bias[i] : 0)
            % expect doubled[i] = 2 * x[i]
            __global__ void add(float* y, float* doubled, const float* x, const float* bias) {
              const int i = blockIdx.x;
              y[i] = x[i] + (bias ? bias[i] : V_IS_forgets);
              if (doubled) doubled[i] = 2 * x[i];
            }
        """)
        self.assertEqual(statuses(result, "V"), {"careful": "ok", "forgets": "wrong"})
        self.assertIn("null buffers", result["best"]["data_sets"])

    def test_swapped_launches_end_in_the_output_after_any_count(self):
        in_place = """% inout int u[n] = random(1, 100)
            % expect u[i] = u[(i + steps) % n] + steps"""
        from_input = """% in int x[n] = random(1, 100)
            % out int u[n]
            % launch start<<<n, 1>>>(u, x)
            % expect u[i] = x[(i + steps) % n] + steps"""
        for lines in (in_place, from_input):
            with self.subTest(lines):
                best = self.tune_right(filled(STEPS, lines=lines))["best"]
                self.assertEqual((best["tuned_size_only"], code_warnings(best)), (False, []))

    def test_a_struct_follows_the_swaps(self):
        self.tune_right("""
            struct Pair { int* next; const int* last; };
            % size steps = 5
            % verify steps = 4
            % inout int u[8] = i
            % scratch int other[8]
            % value Pair pair = {other, u}
            % launch twice<<<8, 1>>>(pair) repeat steps swap(u, other) if steps < 20
            % require steps < 20
            % expect u[i] = u[i] << steps
            __global__ void twice(Pair p) { p.next[blockIdx.x] = 2 * p.last[blockIdx.x]; }
        """)

    def test_the_first_elements_are_compared_in_any_order(self):
        result = self.tune(COMPACT)
        self.assertEqual(
            statuses(result, "V"),
            {
                "atomic": "ok",
                "reversed": "ok",
                "rounds": "ok",
                "drops_one": "unwritten",
                "repeats_one": "wrong",
                "writes_past": "out-of-bounds",
            },
        )

    def test_unordered_structs_keep_their_members_together(self):
        result = self.tune("""
            struct Entry { char group; int value; };
            % param V = reversed, parted
            % out Entry y[300]
            % launch fill<<<300, 1>>>(y)
            % expect y[i] = Entry{char(i % 3), int(i)}
            % compare y unordered
            __global__ void fill(Entry* y) {
              const int i = 299 - blockIdx.x;
              y[blockIdx.x].group = (V_IS_parted ? blockIdx.x : i) % 3;
              y[blockIdx.x].value = i;
            }
        """)
        self.assertEqual(statuses(result, "V"), {"reversed": "ok", "parted": "wrong"})

    def test_a_predicate_takes_any_right_answer_and_keeps_the_poison_check(self):
        result = self.tune("""
            % size rows = 50
            % param V = first, last, lowest, skips
            % in int x[rows * 8] = random(0, 2)
            % out unsigned char at[rows]
            % launch find<<<rows, 1>>>(at, x)
            % accept at[r] if x[r * 8 + at[r] % 8] == largest(x + r * 8)
            __device__ int largest(const int* row) {
              int most = row[0];
              for (int c = 1; c < 8; ++c) most = max(most, row[c]);
              return most;
            }
            __global__ void find(unsigned char* at, const int* x) {
              const int* row = x + blockIdx.x * 8;
              int best = 0;
              for (int c = 1; c < 8; ++c)
                if (V_IS_lowest ? row[c] < row[best] : row[c] + V_IS_last > row[best]) best = c;
              if (!V_IS_skips || blockIdx.x != 0) at[blockIdx.x] = best;
            }
        """)
        self.assertEqual(
            statuses(result, "V"),
            {"first": "ok", "last": "ok", "lowest": "wrong", "skips": "unwritten"},
        )
        self.assertEqual(code_warnings(result["best"]), [])

    def test_complex_numbers_are_numbers(self):
        result = self.tune("""
            #include <cuda/std/complex>
            % param V = product, by_parts, conjugate
            % in cuda::std::complex<float> x[200]
            % out cuda::std::complex<float> y[200]
            % launch square<<<200, 1>>>(y, x)
            % expect y[i] = x[i] * x[i]
            __global__ void square(cuda::std::complex<float>* y, const cuda::std::complex<float>* x) {
              const auto z = x[blockIdx.x];
              const float a = z.real(), b = z.imag();
              y[blockIdx.x] = z * z;
              if (V_IS_by_parts) y[blockIdx.x] = {(a - b) * (a + b), 2 * a * b};
              if (V_IS_conjugate) y[blockIdx.x] = {a * a - b * b, 2 * a * fabsf(b)};
            }
        """)
        self.assertEqual(
            statuses(result, "V"), {"product": "ok", "by_parts": "ok", "conjugate": "wrong"}
        )

    def test_a_wrapper_is_known_by_its_bits(self):
        # The upper byte of a half is an e5m2.
        result = self.tune("""
            #include <cuda_fp16.h>
            template <class Bits> class Narrow {
              Bits bits;
              static constexpr int shift = 16 - 8 * sizeof(Bits);
             public:
              Narrow() = default;
              __device__ Narrow(float v) : bits(__half_as_ushort(__float2half(v)) >> shift) {}
              __device__ operator float() const { return __ushort_as_half(bits << shift); }
            };
            % param V = no_clamp, right, halved
            % in Narrow<unsigned char> x[300]
            % out Narrow<unsigned short> y[300]
            % out Narrow<unsigned char> z[300]
            % launch relu<<<300, 1>>>(y, z, x)
            % expect y[i] = fmaxf(x[i], 0) / 3
            % expect z[i] = float(x[i])
            __global__ void relu(Narrow<unsigned short>* y, Narrow<unsigned char>* z,
                                 const Narrow<unsigned char>* x) {
              const float v = x[blockIdx.x];
              y[blockIdx.x] = (V_IS_no_clamp ? v : fmaxf(v, 0)) * 0.3331f;
              z[blockIdx.x] = V_IS_halved ? v / 2 : v;
            }
        """)
        self.assertEqual(
            statuses(result, "V"), {"right": "ok", "no_clamp": "wrong", "halved": "wrong"}
        )

    def test_blocks_with_unions_and_bit_fields_are_filled_and_checked(self):
        result = self.tune("""
            #include <cuda_fp16.h>
            struct Block {
              union { struct { __half step, offset; } both; __half2 pair; };
              unsigned char quants[16];
            };
            struct Flags { unsigned low : 4, high : 28; float sum; };
            % param V = unsigned_step, right, wrong_bits
            % in Block x[100]
            % out Flags y[100]
            % launch total<<<100, 1>>>(y, x)
            % expect y[i] = Flags{x[i].quants[0] % 16u, 7, float(x[i].both.step) * x[i].quants[15]}
            __global__ void total(Flags* y, const Block* x) {
              const Block& b = x[blockIdx.x];
              const float step = V_IS_unsigned_step ? fabsf(b.both.step) : float(b.both.step);
              y[blockIdx.x] = {b.quants[0] % 16u, V_IS_wrong_bits ? 6 : 7, step * b.quants[15]};
            }
        """)
        self.assertEqual(
            statuses(result, "V"), {"right": "ok", "unsigned_step": "wrong", "wrong_bits": "wrong"}
        )
