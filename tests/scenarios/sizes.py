"""Checks at other sizes, the range that a verdict serves, and the oracle's own faults."""

from tests.harness import COPY, statuses
from tests.scenarios.variants import Variants, elementwise

MATRIX = """
    % size (rows, cols) = (64, 64)
    % param KIND = slow, square
    % in float x[rows * cols]
    % out float y[rows * cols]
    % launch k<<<rows, 64>>>(y, x, rows, cols)
    % expect y[i] = x[i] + i / cols
    __global__ void k(float* y, const float* x, int rows, int cols) {
      if (KIND_IS_slow && blockIdx.x + threadIdx.x == 0)
        for (long long t = clock64(); clock64() - t < 200000;) {}
      for (int col = threadIdx.x; col < cols; col += 64) {
        size_t i = size_t(blockIdx.x) * cols + col;
        y[i] = x[i] + i / (KIND_IS_square ? rows : cols);
      }
    }
"""


class Sizes(Variants):
    def test_odd_tile_edge_and_larger_sizes_need_no_verify_line(self):
        text = elementwise(
            "x[i]",
            tail="i < n / 4 * 4 ? x[i] : 0",
            edge="n % 64 == 1 && n > 1 && i == n - 1 ? 0 : x[i]",
            wraps="x[i % 2048]",
        )
        self.expect_rejected(text, tail=r"at n=\d+", edge=r"at n=\d+", wraps=r"y\[2048\]")

    def test_a_verify_line_does_not_replace_them(self):
        data = ("in float x[n]", "out float y[n]", "verify n = 512")
        self.expect_rejected(elementwise("x[i]", data, tail="i < n / 4 * 4 ? x[i] : 0"), tail="at")

    def test_a_default_that_races_at_larger_sizes_rejects_nobody_there(self):
        text = """
            % size n = 1024
            % param KIND = slow, fast
            % inout int y[1024]
            % launch k<<<ceil_div(n, 64), 64>>>(y, n)
            __global__ void k(int* y, long n) {
              long i = (KIND_IS_slow ? blockIdx.x : gridDim.x - 1 - blockIdx.x) * 64L + threadIdx.x;
              if (i < n) y[i % 1024] = i;
              if (KIND_IS_slow && i == 0) for (long long t = clock64(); clock64() - t < 200000;) {}
            }
        """
        best = self.expect_rejected(text)["best"]
        self.assertEqual(best["params"], {"KIND": "fast"})
        self.assertEqual(best["range"]["most"], [{"n": 1024}])
        # There is no warning if the race already shows while the right values are made.
        for warning in (each for each in best["warnings"] if "smaller sizes" in each):
            self.assertIn("in the default, which is the reference", warning)

    def test_equal_sizes_are_told_apart(self):
        self.expect_rejected(MATRIX, square=r"at rows=\d+ cols=\d+")

    def test_beyond_its_range_the_default_answers_until_verify_widens_it(self):
        # Sizes grow only as far as they are quickly checked, so the `require` sets the range.
        data = ("in float x[n]", "out float y[n]", "require n < 5000 or n == 3000001")
        text = elementwise("x[i]", data, fast="x[i]")
        (most,) = self.tune_right(text)["best"]["range"]["most"]
        self.assertTrue(2048 < most["n"] < 5000, most)
        inside = self.query("--size", f"n={most['n']}")
        self.assertEqual((inside["best"]["params"], inside["miss"]), ({"KIND": "fast"}, None))
        beyond = self.query("--size", "n=3000001")
        self.assertEqual(
            (beyond["best"]["params"], beyond["tuned_sizes"]), ({"KIND": "slow"}, None)
        )
        self.assertIn("verify n = 3000001", beyond["miss"])
        self.tune_right(text + "    % verify n = 3000001\n")
        self.assertEqual(self.query("--size", "n=3000001")["best"]["params"], {"KIND": "fast"})

    def test_a_missing_require_is_named_and_then_suffices(self):
        text = COPY.replace("1000", "1024").replace("if (i < n) y[i]", "if (i < n / 4 * 4) y[i]")
        best = self.tune(text)["best"]
        self.assertTrue(best["tuned_size_only"])
        self.assertIn("`require n % 4 == 0`", best["warnings"][0])
        self.tune_right(text + "    % require n % 4 == 0\n")
        self.assertEqual(self.query("--size", "n=2000")["tuned_sizes"], {"n": 1024})

    def test_a_run_that_launches_nothing_has_no_verdict(self):
        text = """
            % param GO = 0
            % inout float y[8]
            % launch k<<<1, 8>>>(y) if GO
            __global__ void k(float* y) { y[threadIdx.x] += 1; }
        """
        with self.start("run", self.write(text), "--device", self.device) as process:
            output = "".join(process.communicate())
        self.assertIn(process.returncode, (1, 2))
        self.assertRegex(output, "launch")
        self.query(code=1)


class Oracle(Variants):
    def test_an_expect_that_reads_outside_a_buffer_is_an_error_at_its_line(self):
        for index in ("i + 1", "i - 1", "i + 1000000000"):
            message = self.refusal(COPY.replace("expect y[i] = x[i]", f"expect y[i] = x[{index}]"))
            self.assertRegex(message, r"t.kt:6:\d+: error: .*outside", index)

    def test_a_default_that_alone_disagrees_is_doubted(self):
        text = elementwise("2 * x[i]", one="3 * x[i]", other="x[i] * 3")
        result = self.tune(text.replace("% expect", "// "))
        self.assertEqual(statuses(result, "KIND"), {"slow": "ok", "one": "wrong", "other": "wrong"})
        self.assertIn("the only one to disagree", " ".join(result["best"]["warnings"]))

    def test_a_default_that_does_not_compile_is_named_as_the_reference(self):
        text = elementwise("x[i]", other="x[i]").replace("% expect", "// ")
        with self.start(
            "run",
            self.write(text + '    static_assert(!KIND_IS_slow, "");\n'),
            "--device",
            self.device,
        ) as process:
            output = "".join(process.communicate())
        self.assertNotEqual(process.returncode, 0)
        self.assertRegex(output, r"default configuration.*(reference|compile)")
