"""The exported launcher and libtuner refuse the same overlapping buffers, in the same words."""

import ctypes
import unittest

from tests.export.rig import H100, LIBTUNER, Forge, MockDriver, compile_cpp
from tests.harness import TUNER, template_text
from tests.tools import module_folder, run

TEMPLATE = """
    % size n = 64
    % param BLOCK = 32, 64
    % in float a[n]
    % out float y[n]
    % in float b[2 * n]
    % out float z[n]
    % inout float sum[n]
    % in float late[n]
    % in float empty[0]
    % scratch float spare[n]
    % inplace y = a
    % inplace z = a
    % launch mix<<<ceil_div(n, BLOCK), BLOCK>>>(y, z, sum, a, b, empty, spare, n)
    % launch idle<<<1, 1>>>(late) if n > 64
    % expect y[i] = a[i] + b[2 * i]
    % expect z[i] = a[i]
    % expect sum[i] = sum[i] + a[i]
    __global__ void mix(float* y, float* z, float* sum, const float* a, const float* b,
                        const float*, float*, size_t n) {
      const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
      if (i >= n) return;
      const float own = a[i];
      y[i] = own + b[2 * i];
      z[i] = own;
      sum[i] += own;
    }
    __global__ void idle(const float*) {}
"""
SOURCE = """
#include <tuner/runtime.hpp>
#include "t.hpp"
#define BUFFERS p[0], p[1], p[2], p[3], p[4], p[5], p[6]
extern "C" const char* by_header(const char*, const char*, long n, float** p) {
  const auto result = tuned::t::launch(n, BUFFERS, p[7], 1 << 30);
  if (result) return "ok";
  return result.status() == tuned::t::Status::bad_argument ? result.message() : "another status";
}
extern "C" const char* by_library(const char* path, const char* cache, long n, float** p) try {
  tuner::runtime::Options options;
  options.cache = cache;
  static const tuner::runtime::Kernel kernel(path, options);
  kernel.launch({n}, {BUFFERS}, nullptr, {p[7], 1 << 30});
  return "ok";
} catch (const tuner::runtime::InputError& error) {
  static std::string kept;
  return (kept = error.what()).c_str();
}
"""
NAMES = ["a", "y", "b", "z", "sum", "late", "empty", "workspace"]
APART = {name: (at + 1) << 20 for at, name in enumerate(NAMES)}
A, Y, B, Z, SUM, LATE, _, WORKSPACE = APART.values()
BYTES = 4 * 64


class Overlap(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = module_folder()
        cls.template, cls.dump = folder / "t.kt", folder / "tuning.json"
        cls.template.write_text(template_text(TEMPLATE))
        forge = Forge(cls.template)
        forge.add(H100, {"n": 64}, {"BLOCK": 64}, "tuned")
        forge.save(cls.dump)
        run(TUNER, "export", cls.template, "--cache", cls.dump, "-o", folder / "t.hpp")
        (folder / "ways.cpp").write_text(SOURCE)
        compile_cpp("-shared", "-fPIC", "ways.cpp", *LIBTUNER, "-o", "ways.so", cwd=folder)
        cls.driver = MockDriver()
        cls.driver.install(H100)
        cls.ways = ctypes.CDLL(str(folder / "ways.so"))

    def answers(self, n, moved):
        pointers = (ctypes.c_void_p * len(NAMES))(*(APART | moved).values())
        for way in (self.ways.by_header, self.ways.by_library):
            way.restype = ctypes.c_char_p
            answer = way(bytes(self.template), bytes(self.dump), ctypes.c_long(n), pointers)
            yield answer.decode(), self.driver.calls("launch")

    def assert_runs(self, n=64, **moved):
        for answer, launches in self.answers(n, moved):
            self.assertEqual((answer, bool(launches)), ("ok", n != 0))

    def assert_refused(self, words, n=64, **moved):
        for answer, launches in self.answers(n, moved):
            self.assertRegex(answer, "(?s)" + words)
            self.assertEqual(launches, [])

    def test_an_output_over_an_input_is_refused_with_the_line_that_would_allow_it(self):
        self.assert_refused("'y' overlaps 'b'.*add `#pragma tuner inplace y = b`", y=B)

    def test_each_buffer_reaches_as_far_as_its_length_at_the_sizes_asked(self):
        for start in (B - BYTES, B + 2 * BYTES):
            self.assert_runs(y=start)
            self.assert_refused("'y' overlaps 'b'", y=start, n=65)
        for start in (B - BYTES + 4, B + 16, B + 2 * BYTES - 4):
            self.assert_refused("'y' overlaps 'b'", y=start)

    def test_whatever_is_written_overlaps_nothing(self):
        self.assert_refused("'y' overlaps 'z'.*`inplace`", z=Y)
        self.assert_refused("'z' overlaps 'sum'.*`inplace`", sum=Z + 16)
        self.assert_refused("'sum' overlaps 'a'.*`inplace`", sum=A)
        self.assert_refused("the workspace overlaps 'b'", workspace=B + BYTES)
        self.assert_refused("the workspace overlaps 'y'", y=WORKSPACE + BYTES - 4)
        self.assert_runs(y=WORKSPACE + BYTES)

    def test_inputs_may_overlap(self):
        self.assert_runs(a=B)
        self.assert_runs(a=B + 16)

    def test_empty_and_unused_buffers_overlap_nothing(self):
        self.assert_runs(empty=Y + 16)
        self.assert_runs(n=0, y=B, z=B, workspace=B)
        self.assert_runs(y=LATE)
        self.assert_refused("'y' overlaps 'late'", y=LATE, n=65)

    def test_a_declared_pair_may_share_its_start_and_nothing_else(self):
        self.assert_runs(y=A)
        self.assert_runs(z=A)
        for start in (A - 16, A + 16):
            self.assert_refused("'y' overlaps 'a' at another address.*inplace y = a`", y=start)
        self.assert_refused("'y' overlaps 'z'", y=A, z=A)
        self.assert_refused("'y' overlaps 'b'", y=B, a=B)


if __name__ == "__main__":
    unittest.main()
