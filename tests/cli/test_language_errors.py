"""Mistakes with addresses, descriptors, repeats and comparisons, which `check` finds with no GPU."""

import unittest

from tests import harness

KERNELS = """
#include <cuda.h>
struct Pair {{ const float* x; float scale; }};
% size n = 64
% in float x[n * n]
% out float y[n]
% scratch float other[n + 1]
{lines}
% expect y[i] = x[i]
__global__ void plain(float* y, const float* x) {{}}
__global__ void paired(float* y, Pair pair) {{}}
__global__ void mapped(float* y, const __grid_constant__ CUtensorMap map) {{}}
__global__ void textured(float* y, cudaTextureObject_t image) {{}}
"""
PLAIN = "% launch plain<<<3, 1>>>(y, x)"
MAPPED = "\n% launch mapped<<<1, 1>>>(y, m)"
MISTAKES = {
    "% launch plain<<<1, 1>>>(y, x[0])": "its elements cannot be passed",
    "% value Pair p = {x, sinf(n)}\n" + PLAIN: "a launcher cannot work out 'sinf(n)'",
    "% in Pair pairs[1] = Pair{x, 1}\n" + PLAIN: "'pairs' would hold addresses",
    "% value CUtensorMap m = {}" + MAPPED: "a null tensor map",
    "% launch textured<<<1, 1>>>(y, 0)": "a null texture",
    "% tensormap m = x dims(n, n)" + MAPPED: "needs `dims`, and a `box`",
    "% texture t = x dims(n, n) wrap\n" + PLAIN: "need `normalized`",
    PLAIN + " with clusters(2)": "cluster",
    PLAIN + " repeat 2 swap(y, x)": "cannot be swapped",
    PLAIN + "\n% optional other": "is not passed by the caller",
    PLAIN + "\n% compare y first y": "its own count",
    PLAIN + "\n% accept y[j] if other[j] > 0": "scratch buffer 'other' may not appear",
}
# These may depend on the params, so they rule out one variant only.
OBSTACLES = {
    "% launch plain<<<1, 1>>>(y, x + n * n + 1)": "leads outside 'x'",
    "% tensormap m = x dims(n, n + 1) box(8, 8)" + MAPPED: "past the end of the buffer",
    "% tensormap m = x dims(n - 1, n) box(8, 8)" + MAPPED: "not a multiple of 16 bytes",
    "% tensormap m = x dims(n, n) box(64, 8) swizzle(128)" + MAPPED: "more bytes than the swizzle",
    "% tensormap m = x dims(n, n) box(8, 8) swizzle(16)" + MAPPED: "is not 0, 32, 64 or 128",
    PLAIN + " with cluster(2)": "the grid's x is not a multiple of the cluster's",
    PLAIN + " with carveout(101)": "`carveout` takes at most 100",
    PLAIN + " repeat -1": "the count of the `repeat`",
    PLAIN + " repeat 2 swap(y, other)": "differ in size",
}


class Mistakes(harness.Case):
    def test_each_is_named_at_its_line(self):
        for lines, cause in MISTAKES.items():
            with self.subTest(lines):
                name = self.write(KERNELS.format(lines=lines))
                message = self.tuner("check", name, "--arch", "sm_90", code=2).stderr
                self.assertRegex(message, r"t\.kt:[78]:\d+: error")
                self.assertIn(cause, message)

    def test_a_launch_that_would_be_refused_is_found_beforehand(self):
        for lines, cause in OBSTACLES.items():
            with self.subTest(lines):
                name = self.write(KERNELS.format(lines=lines))
                (variant,) = self.json("check", name, "--arch", "sm_90", code=1)["variants"]
                self.assertEqual(variant["status"], "cannot-launch")
                self.assertIn(cause, variant["message"])

    def test_the_cpu_device_names_what_it_cannot_run(self):
        text = "% launch empty<<<2, 1>>>() with cluster(2)\n__global__ void empty() {}"
        result = self.tune(text, code=1)
        self.assertIn("thread block clusters", result["variants"][0]["message"])
        text = KERNELS.format(lines="% tensormap m = x dims(n, n) box(8, 8)" + MAPPED)
        self.assertIn("cannot run tensor maps", self.refusal(text))


class CompilerMessages(harness.Case):
    def message(self, text, code):
        process = self.tuner("check", self.write(text), "--arch", "sm_90", code=code)
        message = process.stdout + process.stderr
        for inside in ("tuner_probe", "tuner_kernel", "__nv_name_map", "ptxas info", "\0"):
            self.assertNotIn(inside, message)
        return message

    def test_too_much_shared_memory_is_named_with_its_limit(self):
        text = """
            % out float y[1]
            % launch stage<<<1, 1>>>(y)
            __global__ void stage(float* y) {
              __shared__ float s[20000];
              s[threadIdx.x] = *y;
              __syncthreads();
              *y = s[int(*y)];
            }
        """
        self.assertIn(
            "'stage(float*)' uses too much shared memory: 80,000 bytes are static",
            self.message(text, code=2),
        )

    def test_a_name_that_is_undefined_is_one_error(self):
        for name, lines in {
            "fil": "% launch fil<<<1, 1>>>(y)",
            "table": "% constant float table[4]\n% launch fill<<<1, 1>>>(y)",
        }.items():
            with self.subTest(name):
                text = f"% out float y[1]\n{lines}\n__global__ void fill(float* y) {{}}"
                message = self.message(text, code=2)
                self.assertRegex(message, f"\"{name}\" is undefined|no __constant__.*'{name}'")
                self.assertEqual(message.count("error:"), 1)


class CommandLineFlags(harness.Case):
    TEXT = """
        #define QUOTED(name) #name
        #define LIBRARY(name) QUOTED(lib/name.h)
        #define STANDARD(name) <cuda/std/name>
        #include LIBRARY(factor)
        #include STANDARD(cstdint)
        % out int y[1]
        % launch fill<<<1, 1>>>(y)
        % expect y[i] = 6
        __global__ void fill(int* y) { *y = FACTOR * sizeof(WORD); }
    """

    def test_they_count_as_an_options_line_and_a_macro_may_name_a_header(self):
        (self.folder / "my headers/lib").mkdir(parents=True)
        header = self.folder / "my headers/lib/factor.h"
        header.write_text("#define FACTOR 2\n")
        flags = ("-I", "my headers", '-DWORD="ab"')
        self.tune_right(self.TEXT, *flags)
        self.assertIsNotNone(self.query(*flags)["best"])
        self.query("-I", "my headers", '-DWORD="abc"', code=1)
        header.write_text("#define FACTOR 3\n")
        self.query(*flags, code=1)
        self.assertIn("'nowhere', which is no folder", self.refusal(self.TEXT, "-Inowhere"))


if __name__ == "__main__":
    unittest.main()
