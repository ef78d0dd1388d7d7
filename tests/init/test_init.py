"""What `tuner init` makes of realistic kernels."""

import re
import shutil
import unittest
from pathlib import Path

from tests.harness import Case

KERNELS = Path(__file__).with_name("kernels")

# Some lines of each first template, as a person who knows the kernel would write them.
RIGHT_LINES = {
    "vector_add": [
        "size count = 30000",
        "param BLOCK = 32..1024 times 2 default 128",
        "in float a[count]",
        "out float sum[count]",
        "launch add<<<ceil_div(count, BLOCK), BLOCK>>>(a, b, sum, count)",
    ],
    "annotated": [
        "fixed gap = 1",
        "param lanes = 64, 32, 128 default 64",
        "require lanes * each <= ceil_div(cols, 2)",
        "in float from[cols * rows + gap * rows]",
        "launch shift<lanes, each><<<dim3(ceil_div(cols, each * lanes), rows), lanes>>>"
        "(to, from, cols, rows)",
    ],
    "unguarded": [
        "size nx = 128",
        "size ny = 64",
        "inout float image[nx * ny]",
        "value int skip = only(0)",
    ],
    "saxpy": [
        "value float a = 0.5",
        "inout float y[n]",
        "launch saxpy<<<ceil_div(n, BLOCK * ITEMS), BLOCK>>>(n, a, x, y)",
    ],
    "tiled_matmul": [
        "in float A[K * M]",
        "in float B[K * N]",
        "out float C[M * N]",
        "launch matmul<<<dim3(ceil_div(N, 16), ceil_div(M, 16)), dim3(16, 16)>>>(A, B, C, M, N, K)",
    ],
    "transpose": [
        "param TILE = 16, 32, 64 default 32",
        "size width = 192",
        "require BLOCK_ROWS * TILE <= 1024",
        "out float to[height * width]",
    ],
    "block_sums": [
        "fixed T = float",
        "fixed BLOCK = 256",
        "inout T sums[ceil_div(n, BLOCK)]",
        "launch sum_blocks<T><<<ceil_div(n, BLOCK), BLOCK, BLOCK * sizeof(float)>>>(in, sums, n)",
    ],
    "dot": ["inout float result[1] = 0", "tolerance result rel 1e-3"],
    "histogram": ["param BLOCK = 32..1024 times 2 default 256", "inout unsigned int bins[256] = 0"],
    "convolution": ["constant float mask[25]", "in float in[height * width]"],
    "softmax": [
        "param BLOCK_SIZE = 64, 128, 256 default 128",
        "launch ops::softmax<T, BLOCK_SIZE><<<rows, BLOCK_SIZE>>>(out, in, rows, cols)",
    ],
    "nbody": ["size n = 300", "inout Body bodies[n]", "value float dt = 0.01f"],
    "gemv": [
        "in float A[m * n]",
        "launch gemv<<<ceil_div(32 * m, BLOCK), BLOCK>>>(A, x, y, m, n)",
    ],
    "mandelbrot": ["size nx = 256", "size ny = 128", "require nx % BLOCK_X == 0"],
    "embedding": ["in int tokens[places * sequences]", "in float of_place[dim * places]"],
    "jacobi": ["in double u[nx * ny]", "require BLOCK_X * BLOCK_Y <= 1024"],
}
PLAIN = "__global__ void one(float* y, int n) { if (threadIdx.x < n) y[threadIdx.x] = 1; }\n"
HELPERS = """
    #define INT4(value) (reinterpret_cast<int4*>(&(value))[0])
    #define STORE(to, value) ((to) = (value))
    __device__ void add(int& sum, const int& more) { sum += more; }
"""
GUARDED = """
    __global__ void k(int* p, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) { %s }
    }
"""


class InitCase(Case):
    def init(self, name):
        shutil.copy(KERNELS / f"{name}.cu", self.folder)
        return self.json("init", f"{name}.cu")

    def assert_tunes(self, name, *options):
        self.init(name)
        (result,) = self.json("run", f"{name}.kt", "--device", self.device, *options)["results"]
        self.assertEqual([v for v in result["variants"] if v["status"] != "ok"], [])


class Init(InitCase):
    def directives(self, name):
        text = (self.folder / name).read_text(encoding="utf-8")
        found = re.findall(r"^#pragma tuner (.*?)(?:  // CONFIRM.*)?$", text, re.MULTILINE)
        return [" ".join(line.split()) for line in found]

    def test_it_finds_the_sizes_lengths_roles_and_launch(self):
        self.assertEqual(set(RIGHT_LINES), {path.stem for path in KERNELS.glob("*.cu")})
        for name, lines in RIGHT_LINES.items():
            with self.subTest(name):
                self.init(name)
                for line in lines:
                    self.assertIn(line, self.directives(f"{name}.kt"))

    def test_first_templates_run_as_they_are(self):
        for name in ("vector_add", "transpose", "block_sums", "nbody", "mandelbrot", "unguarded"):
            with self.subTest(name):
                self.assert_tunes(name, "--budget", "2", "--l2", "warm")

    def test_it_names_a_pragma_that_it_did_not_read_and_a_launch_that_cannot_be(self):
        doubts = self.init("annotated")["confirm"]
        self.assertIn("... colour(red)", [each["directive"] for each in doubts])
        (self.folder / "wide.cu").write_text(
            "#pragma kernel block_size(2048) problem_size(n)\n"
            "__global__ void wide(int* y, int n) { y[threadIdx.x] = n; }\n"
        )
        self.assertRegex(self.tuner("init", "wide.cu").stderr, r"wide.kt:\d+:.*block's x is 2,048")

    def test_it_reads_the_branch_that_is_compiled(self):
        kernel = "__global__ void k({0}* y, int n) {{ if (threadIdx.x < n) y[threadIdx.x] = 1; }}"
        double, single = kernel.format("double"), kernel.format("float")
        opening = "__device__ void f(int a) {{\n#{}\nif (a) {{\n#else\nif (!a) {{\n#endif\n}}}}\n"
        for source in (
            f"#ifdef WIDE\n{double}\n#else\n{single}\n#endif\n",
            f"#define NARROW\n#if !defined(NARROW)\n{double}\n#else\n{single}\n#endif\n",
            opening.format("ifdef FAST") + single,
            opening.format("if FAST > 1") + single,
        ):
            with self.subTest(source):
                self.tuner("init", self.write(source, "k.cu"), "--force")
                self.assertIn("out float y[n]", self.directives("k.kt"))

    def test_template_parameters_of_other_declarations_are_not_the_kernels(self):
        source = """
            template <typename T> struct Holder { T* pointer; };
            template <typename T> __global__ void k(T* y, int n) { y[threadIdx.x] = n; }
            template <class Real> void run(Real* y) { k<Real><<<1, 32>>>(y, 32); }
        """
        self.tuner("init", self.write(source, "k.cu"))
        self.assertIn("fixed T = float", self.directives("k.kt"))
        self.tuner("check", "k.kt")

    def test_it_names_a_function_argument_that_the_file_does_not_show(self):
        source = """
            __device__ float twice(float x) { return 2 * x; }
            template <float (*ACT)(float)> __global__ void k(float* y) { y[threadIdx.x] = ACT(1); }
            template <float (*op)(float)> void run(float* y) { k<%s><<<1, 32>>>(y); }
        """
        notices = self.tuner("init", self.write(source % "op", "k.cu")).stderr
        number = int(re.search(r"k.kt:(\d+):1: .*could not be filled", notices)[1])
        self.assertIn("ACT = ", (self.folder / "k.kt").read_text().splitlines()[number - 1])
        self.tuner("init", self.write(source % "twice", "k.cu"), "--force")
        self.tuner("check", "k.kt")

    def test_template_arguments_are_followed_through_the_templates_that_pass_them_on(self):
        source = """
            #define WIDTH 8
            enum Kind { plain, packed };
            __device__ float twice(float x) { return 2 * x; }
            template <Kind K, int W, float (*F)(float), class T, class U>
            __global__ void k(T* y) { y[threadIdx.x] = F(U(K + W)); }
            template <class A, class B, int w, Kind kind, float (*op)(float)> struct Runner {
              void operator()(A* y) { k<kind, w, op, A, B><<<1, 32>>>(y); }
            };
            template <float (*f)(float), class C, Kind which = packed> void run(double* y) {
              Runner<double, C, WIDTH, which, f>()(y);
            }
            void start(double* y) { using local_t = int; run<twice, local_t>(y); }
        """
        self.tuner("init", self.write(source, "k.cu"))
        fixed = [line[6:] for line in self.directives("k.kt") if line.startswith("fixed")]
        self.assertEqual(fixed, ["K = packed", "W = 8", "F = twice", "T = double", "U = float"])
        self.tuner("check", "k.kt")

    def test_it_reads_the_headers_of_a_project_and_keeps_their_folder(self):
        self.write("#define WIDTH 24", "include/widths.h")
        source = """
            #include <widths.h>
            template <int W> __global__ void k(float* y) { y[threadIdx.x] = W; }
            void start() { auto* chosen = k<WIDTH>; }
        """
        (self.folder / "tuning").mkdir()
        self.tuner("init", self.write(source, "src/k.cu"), "-I", "include", "-o", "tuning/k.kt")
        self.assertIn("fixed W = 24", self.directives("tuning/k.kt"))
        self.tuner("check", "tuning/k.kt")

    def test_each_guess_is_marked_and_listed_by_its_line(self):
        doubts = self.init("jacobi")["confirm"]
        lines = (self.folder / "jacobi.kt").read_text().splitlines()
        marked = [number for number, line in enumerate(lines, 1) if "// CONFIRM: " in line]
        self.assertEqual([doubt["line"] for doubt in doubts], marked)
        questions = {doubt["directive"]: doubt["question"] for doubt in doubts}
        self.assertIn("a guess", questions["in double u[nx * ny]"])

    def test_it_says_how_to_free_a_macro_that_the_source_pins(self):
        first = self.init("tiled_matmul")["confirm"][0]
        self.assertEqual(first["directive"], "param TILE = 8, 16, 32 default 16")
        self.assertIn("#ifndef TILE", first["question"])

    def test_without_a_bounds_check_the_hosts_grid_says_which_size_it_covers(self):
        source = """
            __global__ void k(float* y, int m, int n) {
              int i = blockIdx.x * blockDim.x + threadIdx.x; work(y, i, m, n);
            }
            void run(float* y, int p, int q) { int blocks = UP(q, 64); k<<<blocks, 64>>>(y, p, q); }
        """
        self.tuner("init", self.write(source, "k.cu"))
        self.assertIn("launch k<<<ceil_div(n, BLOCK), BLOCK>>>(y, m, n)", self.directives("k.kt"))

    def test_a_role_is_seen_through_brackets_casts_and_intrinsics(self):
        for statement, wanted in {
            "atomicAdd(&(p[i]), 1);": "inout int p[n] = 0",
            "atomicAdd((unsigned*)&p[i], 1);": "inout int p[n] = 0",
            "(p[i])++;": "inout int p[n]",
            "*(p + i) = 1;": "out int p[n]",
            "__stcs(&p[i], 1);": "out int p[n]",
            "use(__ldg(&p[i]));": "in int p[n]",
            "use(__ldg(p + i));": "in int p[n]",
            "use(7 & p[i]);": "in int p[n]",
            "if (p) use(p[i]);": "in int p[n]",
            "use(reinterpret_cast<int4*>(&p[i])[0]);": "in int p[n]",
            "use(*(int4*)(p + i));": "in int p[n]",
            "use(reinterpret_cast<const int4*>(p));": "in int p[n]",
            "((int4*)p)[i].x = 1;": "inout int p[n]",
            "(" * 60 + "p[i]" + ")" * 60 + " = 1;": "inout int p[n]",
            "INT4(p[i]) = {};": "inout int p[n]",
            "use(INT4(p[i]));": "in int p[n]",
            "STORE(p[i], 1);": "inout int p[n]",
            "int& q = p[i]; ++q;": "inout int p[n]",
            "const int& q = p[i]; use(q);": "in int p[n]",
            "add(p[i], f(1, 2));": "inout int p[n]",
            "add(total, p[i]);": "in int p[n]",
            "use(&p[i]);": "inout int p[n]",
        }.items():
            with self.subTest(statement):
                self.tuner("init", self.write(HELPERS + GUARDED % statement, "k.cu"), "--force")
                self.assertIn(wanted, self.directives("k.kt"))
        self.assertIn("CONFIRM: `in` if it is only read", (self.folder / "k.kt").read_text())

    def test_common_idioms_give_a_template_that_compiles(self):
        index = "int i = blockIdx.x * blockDim.x + threadIdx.x;"
        for wanted, source in {
            "<<<ceil_div(n, 2 * B), B>>>": f"""
                #pragma kernel tune(B = 64, 128) set(TILE = 2 * B) problem_size(n)
                #pragma kernel block_size(B) grid_divisor(TILE)
                template <int TILE> __global__ void k(int* y, int n) {{ {index} y[i] = TILE; }}""",
            "BLOCK * sizeof(T)>>>": f"""
                template <class U> struct Shared {{
                  __device__ operator U*() {{ extern __shared__ int raw[]; return (U*)raw; }}
                }};
                template <class T> __global__ void k(T* y, int n) {{
                  {index} T* s = Shared<T>(); s[threadIdx.x] = 1; if (i < n) y[i] = s[0];
                }}""",
            "BLOCK * sizeof(double)>>>": f"""
                extern __shared__ double s[];
                __global__ void k(double* y, int n) {{ {index} if (i < n) y[i] = *s = 1; }}""",
            "SIDE * SIDE>>>": """
                template <const uint SIDE> __global__ void k(float* y, int m, int n) {
                  int row = blockIdx.x * SIDE + threadIdx.x / SIDE;
                  int col = blockIdx.y * SIDE + threadIdx.x % SIDE;
                  if (row < m && col < n) y[row * n + col] = 1;
                }""",
            "float y[1500]": f"""
                __global__ void k(float y[500][3]) {{ {index} if (i < 500) y[i][2] = 1; }}""",
            "<<<ceil_div(n, BLOCK), BLOCK>>>(y, s)": f"""
                __global__ void k(float* y, int s) {{ {index} y[i * s] += 1; }}""",
            "float y[n]": f"""
                __global__ void k(float* y, int n) {{
                  {index} if (i < n / 4) reinterpret_cast<float4*>(y)[i] = {{}};
                }}""",
            "param way = 1, 3 default 1": f"""
                #if way == 1 || way == 3
                #endif
                __global__ void k(float* y, int n) {{ {index} if (i < n) y[i] = way; }}""",
        }.items():
            with self.subTest(wanted):
                self.tuner("init", self.write(source, "k.cu"), "--force")
                self.assertIn(wanted, "\n".join(self.directives("k.kt")))
                self.tuner("check", "k.kt")

    def test_the_block_stays_within_launch_bounds(self):
        source = GUARDED.replace("void k", "void __launch_bounds__(128, 2) k") % "p[i] = 1;"
        self.tuner("init", self.write(source, "k.cu"))
        self.assertIn("param BLOCK = 32..1024 times 2 default 128", self.directives("k.kt"))
        self.assertIn("require BLOCK <= 128", self.directives("k.kt"))

    def test_a_requirement_of_both_axes_is_written_once(self):
        source = """
            __global__ void k(float* y, int n) {
              y[(blockIdx.y * 16 + threadIdx.y) * n + blockIdx.x * 16 + threadIdx.x] = 1;
            }
        """
        self.tuner("init", self.write(source, "k.cu"))
        self.assertEqual(self.directives("k.kt").count("require n % 16 == 0"), 1)

    def test_one_of_several_kernels_is_chosen_by_name(self):
        self.write(PLAIN + "namespace ops {" + PLAIN.replace("one", "two") + "}", "k.cu")
        self.assertIn("ops::two", self.tuner("init", "k.cu").stderr)
        self.assertEqual(self.json("init", "k.cu", "--kernel", "two")["path"], "two.kt")
        self.assertIn("launch ops::two<<<1, n>>>(y, n)", self.directives("two.kt"))
        self.assertIn("one", self.tuner("init", "k.cu", "--kernel", "six", code=2).stderr)

    def test_it_overwrites_nothing_unasked(self):
        self.write(PLAIN, "k.cu")
        self.write("mine", "k.kt")
        self.assertIn("--force", self.tuner("init", "k.cu", code=2).stderr)
        self.tuner("init", "k.cu", "-o", "k.cu", "--force", code=2)
        self.assertEqual((self.folder / "k.kt").read_text(), "mine\n")
        self.assertEqual((self.folder / "k.cu").read_text(), PLAIN)
        self.tuner("init", "k.cu", "--force")
        self.assertIn("launch one<<<1, n>>>(y, n)", self.directives("k.kt"))

    def test_a_windows_file_in_another_folder_is_included_by_its_path(self):
        self.write("", "my kernels/é.cu")
        self.write("", "tuning/keep")
        text = "\ufeff// Größe\n" + PLAIN
        (self.folder / "my kernels/é.cu").write_bytes(text.replace("\n", "\r\n").encode())
        self.tuner("init", "my kernels/é.cu", "-o", "tuning/k.kt")
        self.assertEqual(self.json("check", "tuning/k.kt")["variants"][0]["status"], "ok")

    def test_what_cannot_be_wrapped_is_refused_by_name(self):
        for source, words in (
            ("int main() {}", "no __global__ function"),
            ("__global__ void k(float** rows) {}", "'rows'"),
            ("struct View { int n; float* at; };\n__global__ void k(View view) {}", "'view'"),
            ("% size n = 1\n" + PLAIN, "a template already"),
        ):
            self.assertIn(words, self.tuner("init", self.write(source, "k.cu"), code=2).stderr)
        self.assertIn("absent.cu", self.tuner("init", "absent.cu", code=2).stderr)
        self.assertFalse((self.folder / "k.kt").exists())


if __name__ == "__main__":
    unittest.main()
