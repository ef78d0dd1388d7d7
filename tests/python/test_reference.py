"""A Python function as the oracle, and tuning at first use. On the cpu device, with NumPy."""

import unittest

import numpy

import tuner
from tests.harness import Case, template_text
from tests.python.samples import AXPY, PAIRS, SCALE

# The default loses its tail, but not at the tuned size.
TAIL = template_text("""
    % size n = 64
    % param ROUND = 0, 31
    % in float x[n]
    % out float y[n]
    % launch twice<<<max((n + ROUND) / 32, 1), 32>>>(y, x, n)
    __global__ void twice(float* y, const float* x, size_t n) {
      size_t i = blockIdx.x * size_t(32) + threadIdx.x;
      if (i < n) y[i] = 2 * x[i];
    }
""")
TIMES = template_text("""
    % size n = 64
    % param FAST = 0, 1
    % in float x[n]
    % value int k = 4
    % out float y[n]
    % launch times<<<ceil_div(n, 32), 32>>>(y, x, k, n)
    __global__ void times(float* y, const float* x, int k, size_t n) {
      size_t i = blockIdx.x * size_t(32) + threadIdx.x;
      for (volatile int delay = FAST ? 0 : 300; delay > 0;) delay = delay - 1;
      if (i < n) y[i] = x[i] * (FAST ? SHORT_CUT : k);
    }
""")


def scale(x, w, a):
    return a * x.astype(float) * w


def clamped(x, w, a):
    return a * numpy.maximum(x, 0) * w


def statuses(result):
    return [each.status for each in result.variants]


class WithReference(Case):
    def tune_with(self, reference, template=SCALE, **options):
        usual = {"device": "cpu", "cache": self.cache, "cold_l2": False}
        (result,) = tuner.tune(template, reference=reference, **usual, **options)
        return result

    def lookup(self):
        kernel = tuner.Kernel(SCALE, device="cpu", cache=self.cache, on_miss="fail")
        return kernel.lookup(rows=6, cols=40)

    def test_it_judges_with_other_values(self):
        result = self.tune_with(lambda x, k: x * k, TIMES.replace("SHORT_CUT", "4"))
        self.assertEqual(statuses(result), ["ok", "wrong"])

    def test_the_first_use_is_tuned_with_the_calls_own_values(self):
        text, tuning = (
            TIMES.replace("SHORT_CUT", "(unsigned char)k"),
            {"reference": lambda x, k: x * k},
        )
        kernel = tuner.Kernel(text, device="cpu", cache=self.cache, on_miss="tune", tuning=tuning)
        self.assertEqual(list(kernel(numpy.ones(64, "f4"), 4096)), [4096] * 64)
        (result,) = tuner.stored_results(text, cache=self.cache)
        self.assertEqual(statuses(result), ["ok", "wrong"])

    def test_it_judges_on_other_data_and_is_timed_and_named_wherever_the_verdict_is_read(self):
        positive = {"x": numpy.ones((6, 40), "f4")}
        result = self.tune_with(clamped, inputs=positive)
        self.assertEqual(result.best.params, {"CLAMP": True})
        self.assertIn("signed data", result.variants[0].message)
        self.assertRegex(result.text, r"baseline .*x the speed of clamped, which takes")
        self.assertGreater(result.best.details["baseline"]["time_us"], 0)
        self.assertEqual(self.lookup().params, {"CLAMP": True})
        self.write(SCALE, "scale.kt")
        asked = ["scale.kt", "--device", "cpu"]
        self.assertIn("against the function clamped", self.tuner("query", *asked).stdout)
        self.assertIn("CLAMP=true", self.tuner("export", *asked, "--format", "defines").stdout)

    def test_it_judges_at_other_sizes_where_the_default_is_wrong(self):
        seen = set()

        def twice(x, n):
            seen.add((n, x.shape))
            return 2 * x

        result = self.tune_with(twice, TAIL)
        self.assertEqual(
            (result.best.params, statuses(result)), ({"ROUND": 31}, ["unwritten", "ok"])
        )
        self.assertTrue(all(shape == (n,) for n, shape in seen))
        self.assertTrue(min(seen)[0] == 1 and max(seen)[0] > 64, seen)

    def test_an_edit_is_noticed_and_going_back_restores_the_verdict(self):
        self.assertEqual(self.tune_with(scale).best.params, {"CLAMP": False})
        self.assertEqual(self.tune_with(scale).measured, 0)
        with self.assertLogs("tuner"):
            mistaken = self.tune_with(lambda x, w, a: scale(x, w, a) + 1)
        self.assertEqual(statuses(mistaken), ["wrong", "wrong"])
        self.assertRaises(tuner.NoResult, self.lookup)
        # The default agrees with itself, which must not excuse it.
        tuner.tune(SCALE, device="cpu", cache=self.cache, cold_l2=False)
        self.assertRaises(tuner.NoResult, self.lookup)
        self.tune_with(scale)
        self.assertEqual(self.lookup().details["reference"]["name"], "scale")

    def test_an_inout_may_be_changed_in_place(self):
        def axpy(y, x, a):
            y += a * x

        result = self.tune_with(axpy, AXPY, params={"BLOCK": 32})
        self.assertEqual(statuses(result), ["ok", "wrong"])

    def test_null_buffers_integers_and_several_outputs(self):
        biases = set()

        def pairs(values, bias, factor):
            biases.add(bias is None)
            sums = numpy.add.reduceat(values, numpy.arange(0, len(values), 2))
            return {"count": len(values), "sums": factor * sums + (0 if bias is None else bias)}

        result = self.tune_with(pairs, PAIRS + "#pragma tuner require n < 999\n")
        self.assertEqual((statuses(result), biases), (["ok"], {True, False}))

    def test_it_outlasts_a_crash_and_may_give_only_the_elements_that_count(self):
        text = template_text("""
            % size n = 40
            % require n < 999
            % param CRASH = 0, 1
            % in float x[n] = random(-1, 1)
            % out float kept[n]
            % out int count[1]
            % compare kept first count
            % launch keep<<<1, 1>>>(kept, count, x, n)
            __global__ void keep(float* kept, int* count, const float* x, int n) {
              if (CRASH) kept[1 << 26] = 0;
              *count = 0;
              for (int i = 0; i < n; ++i) if (x[i] > 0) kept[(*count)++] = x[i];
            }
        """)
        result = self.tune_with(lambda x: (x[x > 0], (x > 0).sum()), text)
        self.assertEqual((statuses(result), result.best.params), (["ok", "crashed"], {"CRASH": 0}))
        self.assertFalse(result.best.details["tuned_size_only"])

    def test_a_rule_is_checked_against_it(self):
        (result,) = tuner.tune(
            TAIL, reference=lambda x: 2 * x, sizes={"n": "1..200"}, device="cpu", cache=self.cache
        )
        self.assertEqual(result.best.params, {"ROUND": 31})

    def test_where_it_fails_nothing_is_claimed(self):
        def one_size(x):
            return 2 * x.reshape(8, 8)

        with self.assertLogs("tuner") as logged:
            result = self.tune_with(one_size, TAIL)
        self.assertIn("one_size failed on", logged.output[-1])
        self.assertTrue(result.best.details["tuned_size_only"])

    def test_a_reference_for_round_sizes_vouches_for_no_others(self):
        def in_tiles(x):
            return 2 * x.reshape(-1, 32)

        best = self.tune_with(in_tiles, self.folder / self.write(TAIL), sizes={"n": 256}).best
        self.assertTrue(best.details["tuned_size_only"])
        self.assertRegex(best.details["warnings"][0], "no right results.*`require n % 32 == 0`")

    def test_a_corrected_reference_gets_its_rule(self):
        def only_even(x):
            return 2 * x + len(x) % 2

        options = {"device": "cpu", "cache": self.cache, "params": {"ROUND": 31}}
        template = self.folder / self.write(TAIL.replace("0, 31", "31, 0"))
        for sizes in (20, 64):
            wrong = only_even if sizes == 64 else lambda x: 3 * x
            tuner.tune(template, reference=wrong, sizes={"n": sizes}, **options)
        (result,) = tuner.tune(
            template, reference=lambda x: 2 * x, sizes={"n": "18..38"}, **options
        )
        self.assertIsNotNone(result.best, result.text)
        kernel = tuner.Kernel(template, device="cpu", cache=self.cache, on_miss="fail")
        self.assertEqual([kernel.lookup(n=n).origin for n in (20, 37)], ["tuned"] * 2)
        stored = tuner.stored_results(template, cache=self.cache)
        self.assertEqual(sum("no variant is right" in each.text for each in stored), 1)

    def test_mistakes_are_named(self):
        for reference, words in (
            (lambda x, w: x, r"cannot be called.*\n.*must take \(x, w, a\), and may also name rows"),
            (lambda x, w, a: None, "returns None\n.*must return y"),
            (lambda x, w, a: "y", "is a str"),
            (lambda x, w, a: w, r"gave 'y' the shape \(40,\), where rows \* cols is 240"),
            (numpy.ones(3), "the reference is a ndarray"),
            (lambda x, w, a: tuner.tune(SCALE), "cannot start a tuning"),
            (lambda x, w, a: x @ x, "rows=6 cols=40: <lambda> raised ValueError with library='numpy'"),
        ):  # fmt: skip
            with self.subTest(words), self.assertRaisesRegex(tuner.InputError, words) as caught:
                self.tune_with(reference)
        self.assertIsInstance(caught.exception.__cause__, ValueError)

    def test_an_interrupt_in_it_ends_the_tuning(self):
        def interrupted(x, w, a):
            raise KeyboardInterrupt

        self.assertRaises(KeyboardInterrupt, self.tune_with, interrupted)


class AtFirstUse(Case):
    def kernel(self, template, **tuning):
        tuning = {"cold_l2": False, "on_progress": self.stages.append, **tuning}
        return tuner.Kernel(template, device="cpu", cache=self.cache, on_miss="tune", tuning=tuning)

    def setUp(self):
        super().setUp()
        self.stages = []

    def did_tune(self, call):
        self.stages.clear()
        call()
        return bool(self.stages)

    def test_each_size_is_tuned_once_and_the_arrays_change_only_by_the_one_run(self):
        x, y = numpy.arange(1, 49, dtype="f4"), numpy.ones(48, "f4")
        axpy = self.kernel(AXPY, params={"BLOCK": 32})
        self.assertTrue(self.did_tune(lambda: axpy(x, 3, y)))
        self.assertEqual((x.tolist(), y.tolist()), (list(range(1, 49)), (3 * x + 1).tolist()))
        self.assertEqual(axpy.lookup(n=48).origin, "tuned")
        self.assertFalse(self.did_tune(lambda: axpy(x + 1, 3, y)))
        self.assertFalse(self.did_tune(lambda: self.kernel(AXPY)(x, 3, y)))
        self.assertFalse(self.did_tune(lambda: axpy(x[:0], 3, y[:0])))
        self.assertTrue(self.did_tune(lambda: axpy(x, 3, y, n=20)))

    def test_a_verdict_of_another_reference_is_not_taken(self):
        x, w = numpy.full((2, 8), -1, "f4"), numpy.ones(8, "f4")
        self.assertEqual(self.kernel(SCALE, reference=scale)(x, w, 2).min(), -2)
        self.assertEqual(self.kernel(SCALE, reference=clamped)(x, w, 2).min(), 0)
        self.assertFalse(self.did_tune(lambda: self.kernel(SCALE, reference=clamped)(x, w, 2)))
        with self.assertLogs("tuner"), self.assertRaisesRegex(tuner.NoResult, "no winner"):
            self.kernel(SCALE, reference=lambda x, w, a: x + 7)(x, w, 2)

    def test_constants_outlast_the_tuning(self):
        kernel = self.kernel(
            template_text("""
                __constant__ float gain[1];
                % constant float gain[1]
                % out float y[1]
                % launch fill<<<1, 1>>>(y)
                __global__ void fill(float* y) { *y = gain[0]; }
            """)
        )
        gain, y = numpy.array([5], "f4"), numpy.zeros(1, "f4")
        kernel.set_constant("gain", gain)
        gain[0] = 6
        kernel(y)
        self.assertEqual(y[0], 5)

    def test_options_are_checked_at_once(self):
        with self.assertRaisesRegex(tuner.InputError, "`tuning` has 'sizes'"):
            self.kernel(AXPY, sizes={"n": 1})
        with self.assertRaisesRegex(tuner.InputError, "pass on_miss='tune'"):
            tuner.Kernel(AXPY, tuning={"budget": 1})


if __name__ == "__main__":
    unittest.main()
