"""Calling a tuner.Kernel, on the cpu device with NumPy arrays."""

import ctypes
import multiprocessing
import unittest

import numpy

import tuner
from tests.harness import ROOT, template_text
from tests.python.samples import AXPY, EVERYTHING, TWICE_IN_PLACE

NO_CACHE = "/nonexistent/cache.db"


class Line(ctypes.Structure):
    _fields_ = [("slope", ctypes.c_double), ("offset", ctypes.c_double)]


class Launching(unittest.TestCase):
    axpy = tuner.Kernel(AXPY, device="cpu", cache=NO_CACHE)

    def setUp(self):
        self.x = numpy.arange(40, dtype=numpy.float32)
        self.y = numpy.ones_like(self.x)

    def test_it_writes_into_the_callers_array(self):
        self.axpy(self.x, 3, self.y, n=40)
        self.axpy(self.x.reshape(4, 10), y=self.y, a=numpy.float32(0.5), n=numpy.int64(40))
        self.assertEqual(self.y.tolist(), (3.5 * self.x + 1).tolist())
        self.assertEqual(self.axpy.lookup(n=40).origin, "default")

    def test_computed_values_may_be_left_out_and_optional_buffers_be_none(self):
        kernel = tuner.Kernel(ROOT / "tests/export/built.kt", device="cpu", cache=NO_CACHE)
        total, bias = numpy.zeros(1, numpy.float32), numpy.ones(44, numpy.float32)
        kernel(self.y, None, total, 0.5, n=40, steps=3)
        self.assertEqual((self.y[-1], total[0]), (1 + 3 * 40.5, 81))
        kernel(self.x, bias, total, scale=0, twice_n=7, nothing=b"\0", n=40, steps=2)
        self.assertEqual((self.x[-1], total[0]), (39 + 2 * 41, 7))

    def test_floating_point_values_are_worked_out_as_the_compiler_would(self):
        formulas = [
            *("1.0f / n", "1 / sqrtf(n)", "rsqrt(double(n))", "n / 2 * 0.1f", "n % 4 * -0.25 + 1"),
            *(
                "(float)n / (n - 1)",
                "-2.0f / n - -1",
                "powf(10000, -2.0f / n)",
                "std::log2(n + .5)",
            ),
            *("static_cast<float>(n * n * n) / 3", "1e-3 * ceil_div(n, 7)", "expf(logf(n) / 3)"),
        ]
        lines = [f"% value double v{at} = {formula}" for at, formula in enumerate(formulas)]
        names = ", ".join(f"v{at}" for at in range(len(formulas)))
        same = ", ".join(formulas).replace("ceil_div(n, 7)", "((n + 6) / 7)")
        template = template_text("\n".join([
            "struct Both { double* y; float half; };",
            "% size n = 8",
            f"% out double y[{2 * len(formulas) + 1}]",
            *lines,
            "% value Both both = {y, 0.5f * n}",
            f"% launch k<<<1, 1>>>(both, n, {names})",
            f"__global__ void k(Both both, long long n, double {names.replace(',', ', double')}) {{",
            f"  const double all[] = {{{names}, {same}, both.half}};",
            "  for (const double each : all) *both.y++ = each; }",
        ]))  # fmt: skip
        y = numpy.zeros(2 * len(formulas) + 1)
        tuner.Kernel(template, device="cpu", cache=NO_CACHE)(y, n=1003)
        self.assertEqual(y[: len(formulas)].tolist(), y[len(formulas) : -1].tolist())
        self.assertEqual(y[-1], 501.5)

    def test_a_value_is_built_exactly_or_not_at_all(self):
        def launch(struct, value, read):
            template = template_text(f"""
                #include <cassert>
                {struct};
                % size n = 8
                % out long long y[1]
                % value int shift = 1
                % value S s = {value}
                % launch k<<<1, 1>>>(y, s)
                __global__ void k(long long* y, S s) {{ *y = {read}; }}
            """)
            y = numpy.zeros(1, numpy.int64)
            tuner.Kernel(template, device="cpu", cache=NO_CACHE)(y, -3, n=2000)
            return y[0]

        plain = "struct S { long long a; int b; int c = 5; }"
        self.assertEqual(launch(plain, "{int(1 - n), shift}", "s.a + s.b + s.c"), -1997)
        clamp = "struct C { int v; __device__ C(int n) : v(n < 8 ? 8 : n) { assert(n < 9999); } }"
        for struct, value in (
            ("struct S { long long a; }", "{shift}"),
            ("struct S { int a; bool big = a > 1000; }", "{int(n)}"),
            (clamp + "; struct S { C c; }", "{int(n)}"),
        ):
            with self.subTest(struct), self.assertRaisesRegex(tuner.InputError, "must be passed"):
                launch(struct, value, "0")

    def test_a_launch_is_named_with_its_template_arguments_as_in_the_commands_json(self):
        template = AXPY.replace("axpy<<<", "axpy<BLOCK><<<")
        template = template.replace("__global__", "template <int> __global__")
        choice = tuner.Kernel(template, device="cpu", cache=NO_CACHE).lookup(n=40)
        self.assertEqual(choice.launches[0].kernel, "axpy<32>")

    def test_a_forked_child_can_go_on_launching(self):
        def launch():
            self.axpy(self.x, 1, self.y, n=40)
            return self.y.tolist()

        self.assertEqual(launch(), (self.x + 1).tolist())
        child = multiprocessing.get_context("fork").Process(
            target=lambda: self.assertEqual(launch(), (2 * self.x + 1).tolist())
        )
        child.start()
        self.addCleanup(child.kill)
        child.join(timeout=60)
        self.assertEqual(child.exitcode, 0)

    def test_structs_constants_and_scratch_buffers(self):
        kernel = tuner.Kernel(EVERYTHING, fixed={"T": "double"}, device="cpu", cache=NO_CACHE)
        points = numpy.array([(1, 10), (2, 20)], dtype=[("x", "f4"), ("tag", "i4")])
        y = numpy.zeros(2)
        with self.assertRaisesRegex(tuner.InputError, "'bonus' has not been set"):
            kernel(points, Line(2, 0.5), y, n=2)
        kernel.set_constant("bonus", numpy.array([100], dtype=numpy.int32))
        kernel(points, Line(2, 0.5), y, n=2)
        self.assertEqual(y.tolist(), [112.5, 124.5])
        line = numpy.array((3, 0), dtype="f8, f8")[()]
        kernel(points.view(numpy.uint8), line, y, n=2)
        self.assertEqual(y.tolist(), [113, 126])

    def test_a_wrong_call_is_refused_before_anything_runs(self):
        x, y = self.x, self.y
        frozen = y.view()
        frozen.flags.writeable = False
        for arguments, named, words in (
            ((x.astype(float), 1, y), {"n": 40}, "'x' is a buffer of float, but .* double"),
            ((x.view("i4"), 1, y), {"n": 40}, "'x' is a buffer of float, but .* int"),
            ((x, 1, y), {"n": 41}, "'x' has 41 elements at these sizes, but is given 40"),
            ((x[::2], 1, y), {"n": 20}, "'x' is not contiguous"),
            ((x.reshape(4, 10).T, 1, y), {"n": 40}, "'x' is not contiguous"),
            ((x[1:], 1, y), {"n": 39}, "'x' must be aligned.*\n.*pass a copy"),
            ((x, 1, frozen), {"n": 40}, "'y' is written"),
            ((x, y, 1), {"n": 40}, "'a' is a value"),
            ((list(x), 1, y), {"n": 40}, "'x' is given a list"),
            ((x, 1 << 64, y), {"n": 40}, "fits in 64 bits"),
            ((x, 1, y[:20]), {}, r"'y' has the shape \(20,\).* n=40 from 'x'"),
            ((x, 1, y), {"n": 4.0}, "n is 4.0"),
            ((x, 1, y), {"n": -1}, "n is -1"),
            ((x, 1), {"n": 40}, r"'y' is not given\n.*kernel\(x, a, y, n=...\)"),
            ((x, 1, y, y), {"n": 40}, "4 arguments"),
            ((x, 1, y), {"n": 40, "x": x}, "'x' is given twice"),
            ((x, 1, y), {"n": 40, "b": 1}, "'b' is unknown"),
        ):
            with self.assertRaisesRegex(tuner.InputError, words):
                self.axpy(*arguments, **named)
        self.assertEqual(y.tolist(), [1] * 40)

    def test_arrays_may_overlap_only_as_an_inplace_line_says(self):
        x = self.x
        for y in (x, x[8:]):
            with self.assertRaisesRegex(tuner.InputError, "'y' overlaps 'x'"):
                self.axpy(x, 1, y, n=20)
        twice = tuner.Kernel(TWICE_IN_PLACE, device="cpu", cache=NO_CACHE)
        with self.assertRaisesRegex(tuner.InputError, "inplace y = x` allows only the same"):
            twice(x, x[8:], n=20)
        twice(x, x, n=40)
        self.assertEqual(x.tolist(), list(range(0, 80, 2)))

    def test_host_arrays_never_reach_a_gpu(self):
        for device, words in ((None, "a GPU"), ("cuda:1", "GPU 1")):
            with self.assertRaisesRegex(tuner.InputError, f"'x' is in host memory.* for {words}"):
                tuner.Kernel(AXPY, device=device, cache=NO_CACHE)(self.x, 1, self.y, n=40)


if __name__ == "__main__":
    unittest.main()
