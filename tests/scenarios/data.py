"""Checks on other data and values, and the tolerances that judge them."""

import re

from tests.scenarios.variants import Variants, elementwise

INTEGERS = ("in int x[n]", "out int y[n]")
SCALED = ("in float x[n]", "out float y[n]", "value float a = 1")

SUM = """
    % size n = 4096
    % param KIND = forward, backward, pairs, fused, short_by_one
    % in float x[8 * n]
    % in float w[n]
    % out float y[8]
    % launch k<<<1, 8>>>(y, x, w, n)
    % expect y[i] = exact(x + i * n, w, n)
    __device__ double exact(const float* x, const float* w, int n) {
      double sum = 0;
      for (int j = 0; j < n; ++j) sum += double(x[j]) * w[j];
      return sum;
    }
    __global__ void k(float* y, const float* x, const float* w, int n) {
      float sums[2] = {};
      x += threadIdx.x * n;
      for (int step = 0; step < n - KIND_IS_short_by_one; ++step) {
        int j = KIND_IS_backward ? n - 1 - step : step;
        float& sum = sums[KIND_IS_pairs ? j % 2 : 0];
        sum = KIND_IS_fused ? fmaf(x[j], w[j], sum) : __fadd_rn(sum, __fmul_rn(x[j], w[j]));
      }
      y[threadIdx.x] = sums[0] + sums[1];
    }
"""

NORM = """
    % size rows = 256
    % param KIND = KINDS
    % in float x[rows * 512]
    % out float y[rows * 512]
    % launch k<<<rows, 1>>>(y, x)
    __global__ void k(float* y, const float* x) {
      x += blockIdx.x * 512L, y += blockIdx.x * 512L;
      float mean = 0, squares = 0, deviations = 0;
      for (int step = 0; step < 512; ++step) {
        float value = x[KIND_IS_backward ? 511 - step : step];
        mean += value / 512, squares += value * value / 512;
      }
      for (int j = 0; j < 512; ++j) deviations += (x[j] - mean) * (x[j] - mean) / 512;
      float variance = TWO_PASSES ? deviations : VARIANCE;
      for (int j = 0; j < 512; ++j) y[j] = (x[j] - mean) * rsqrtf(variance + 1e-3f);
      if (!KIND_IS_backward) for (long long t = clock64(); clock64() - t < 20000;) {}
    }
"""


def line_in(message):
    return re.search(r"`#pragma tuner ([^`]*)`", message).group(1)


class Data(Variants):
    def test_a_variant_must_be_right_on_every_kind_of_real_data(self):
        text = elementwise(
            "fmaxf(x[i], 0)",
            unclamped="x[i]",
            saturates="fminf(fmaxf(x[i], 0), 6)",
            divides="fmaxf(x[i], 0) / x[i] * x[i]",
            flushes="x[i] < 1e-6f ? 0 : x[i]",
            selects="x[i] > 0 ? x[i] : 0",
        )
        result = self.expect_rejected(
            text,
            unclamped="on signed data in x",
            saturates="on large data in x",
            divides="on zero data in x",
            flushes="on (small|tiny) data in x",
        )
        self.assertEqual(result["best"]["params"], {"KIND": "selects"})
        self.assertLessEqual({"signed", "zero", "tiny", "shifted"}, {*result["best"]["data_sets"]})

    def test_an_oracle_that_loses_its_own_digits_rejects_nobody_for_it(self):
        for variance in ("squares - mean * mean", "fmaxf(squares - mean * mean, 0)"):
            text = NORM.replace("KINDS", "forward, backward").replace("VARIANCE", variance)
            result = self.expect_rejected(text.replace("TWO_PASSES", "false"))
            self.assertEqual(result["best"]["params"], {"KIND": "backward"})
            text = text.replace("TWO_PASSES", "KIND_IS_forward")
            self.expect_rejected(text, backward="shifted")

    def test_integers_take_their_whole_range(self):
        text = elementwise("x[i] / 4", INTEGERS, shifts="x[i] >> 2", narrow="short(x[i]) / 4")
        self.expect_rejected(text, shifts="whole-range data", narrow="whole-range data")

    def test_a_declared_domain_is_not_left(self):
        data = ("in float x[n] = random(0, 5)", "out float y[n]")
        result = self.tune_right(elementwise("fmaxf(x[i], 0)", data, unclamped="x[i]"))
        self.assertEqual(result["best"]["params"], {"KIND": "unclamped"})
        self.assertEqual(result["best"]["data_sets"], [])

    def test_roots_divisions_and_table_indices_raise_no_false_alarm(self):
        self.tune_right(elementwise("sqrtf(x[i])", other="powf(x[i], 0.5f)"))
        self.tune_right(elementwise("3 / x[i]", other="3 * (1 / x[i])"))
        self.tune_right(elementwise("1000 / x[i]", INTEGERS, other="2000 / x[i] / 2"))
        table = ("in float table[101]", "in int x[n]", "out float y[n]")
        self.tune_right(elementwise("table[x[i]]", table, other="*(table + x[i])"))

    def test_where_all_are_wrong_the_message_gives_a_line_that_narrows_the_domain(self):
        text = elementwise("fmaxf(x[i], 0)", slow=None, one="x[i]", other="fabsf(x[i])")
        line = line_in(self.expect_no_verdict(text, "every variant fails on signed data in x"))
        self.assertIn("no verdict", self.query(code=1))
        self.tune_right(text.replace("in float x[n]", line))

    def test_a_literal_value_is_varied_unless_it_is_the_only_one(self):
        text = elementwise("a * x[i]", SCALED, ignores="x[i]", unsigned_a="fabsf(a) * x[i]")
        self.expect_rejected(text, ignores="with a = 0.73", unsigned_a="with a = -1")
        alone = elementwise("a * x[i]", SCALED, slow=None, ignores="x[i]")
        line = line_in(self.expect_no_verdict(alone, "with a = 0.73"))
        self.assertEqual(line, "value float a = only(1)")
        self.tune_right(alone.replace("value float a = 1", line))

    def test_normal_data_have_their_mean_deviation_and_tails(self):
        self.tune_right("""
            % in float x[40000] = normal(-3, 0.5)
            % out float y[3]
            % launch k<<<1, 1>>>(y, x)
            % expect y[i] = i == 0 ? -3 : i == 1 ? 0.5 : 0.455
            % tolerance y abs 0.03
            __global__ void k(float* y, const float* x) {
              double sum = 0, squares = 0, far = 0;
              for (int i = 0; i < 40000; ++i) {
                sum += x[i];
                squares += (x[i] + 3) * (x[i] + 3);
                far += fabsf(x[i] + 3) > 1;
              }
              y[0] = sum / 40000, y[1] = sqrt(squares / 40000), y[2] = far / 4000;
            }
        """)

    def test_running_in_place_is_checked_where_it_is_declared(self):
        data = ("in float x[n]", "out float y[n]")
        twice = "(((volatile float*)y)[i] = x[i], y[i] = ((volatile float*)y)[i] + 1, y[i] + x[i])"
        self.tune_right(elementwise("2 * x[i] + 1", data, rereads=twice))
        text = elementwise("2 * x[i] + 1", (*data, "inplace y = x"), rereads=twice)
        result = self.expect_rejected(text, rereads=r"in place \(y = x\)")
        self.assertIn("in place", result["best"]["data_sets"])


class Tolerances(Variants):
    def test_an_outlier_does_not_loosen_the_check_of_the_rest(self):
        for mask in ("i == 7", "i % 64 == 0", "i % 8 != 0"):
            data = (f"in float x[n] = {mask} ? -1e9f : 1 + i * 1e-3f", "out float y[n]")
            text = elementwise("x[i]", data, off="x[i] + 0.01f")
            self.expect_rejected(text, off=r"y\[\d+\] is 1.0")

    def test_an_inout_is_judged_by_its_change(self):
        data = ("in float x[n]", "inout float y[n]")
        text = elementwise(
            "y[i] - 4e-6f * x[i]",
            data,
            idle="y[i]",
            backwards="y[i] + 4e-6f * x[i]",
            fused="fmaf(-4e-6f, x[i], y[i])",
        )
        self.expect_rejected(text, idle="left as it was", backwards=r"y\[\d+\]")

    def test_sums_in_any_order_pass_on_data_that_cancel(self):
        self.expect_rejected(SUM, short_by_one=r"y\[\d\]")

    def test_the_answer_for_one_row_does_not_pass_for_all(self):
        text = SUM.replace(
            "x += threadIdx.x * n;", "x += KIND_IS_short_by_one ? 0 : threadIdx.x * n;"
        )
        text = text.replace("n - KIND_IS_short_by_one", "n").replace("short_by_one", "row_0")
        self.expect_rejected(text, row_0=r"y\[1\]")

    def test_a_check_that_other_inputs_would_pass_is_sharpened(self):
        data = ("in float x[n] = random(0, 1)", "out float y[n]")
        text = elementwise("1 + 4e-6f * x[i]", data, ignores="1.000002f")
        self.expect_rejected(text, ignores="ULP, since otherwise the answer for other inputs")

    def test_a_check_that_cannot_see_gives_no_verdict(self):
        negative = ("in float x[n] = random(-2, -1)", "out float y[n]")
        self.expect_no_verdict(elementwise("fmaxf(x[i], 0)", negative), "all zeros would pass")
        self.expect_no_verdict(elementwise("sqrtf(x[i])", negative), "not numbers")
        kept = ("inout float y[n] = random(1, 2)",)
        self.expect_no_verdict(elementwise("y[i] + 1e-9f", kept), "leaving 'y' untouched")

    def test_the_error_is_given_as_a_share_of_a_typical_value(self):
        data = ("in float x[n] = random(-1, 1)", "out float y[n]")
        result = self.tune_right(elementwise("x[i]", data, slow=None, near="x[i] + 1e-6f"))
        self.assertTrue(5e-7 < result["best"]["max_error"] < 1e-5, result["best"]["max_error"])
        report = self.tuner("query", "t.kt", "--device", self.device).stdout
        self.assertRegex(report, r"to \d.\de-06 of a typical value")
