"""Faulty variants, each of which must get its status while the search goes on."""

import re

from tests.harness import COPY, by_param, statuses

# The honest variant is the slowest by far, so any fault that goes unnoticed wins. It waits for the
# clock, since ptxas removes an empty loop even if its counter is volatile.
FAULTY = """
    % size n = 1024
    % param KIND = honest, KINDS
    % in float x[n] = i + 1
    % out float y[n]
    % scratch int counter[1]
    % launch k<<<ceil_div(n, 64), 64>>>(y, x, counter, n)
    % expect y[i] = 2 * x[i]
    __device__ unsigned runs;
    __device__ void dawdle(int ticks) { for (long long t = clock64(); clock64() - t < ticks;) {} }
    __global__ void k(float* y, float* x, int* counter, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i >= n) return;
      float value = 2 * x[i];
      if (KIND_IS_honest && i == 0) dawdle(100000);
    BODY
      y[i] = value;
    }
"""

# It ends by itself, in case the timeout is what is broken.
HANG = "if (i == 0) for (long long t = clock64(); clock64() - t < 40000000000LL;) {}"


def faulty(directives="", **bodies):
    body = "".join(
        f"#if KIND_IS_{kind}\n    {code}\n    #endif\n    " for kind, code in bodies.items()
    )
    return FAULTY.replace("KINDS", ", ".join(bodies)).replace("BODY", body) + f"    {directives}\n"


class Faults:
    def expect_faults(self, result, **expected):
        variants = by_param(result, "KIND")
        found = {kind: variant["status"] for kind, variant in variants.items()}
        wanted = {kind: status for kind, (status, _) in expected.items()}
        self.assertEqual(found, {"honest": "ok", **wanted}, variants)
        for kind, (_, message) in expected.items():
            self.assertRegex(variants[kind]["message"], message)
            self.assertIsNone(variants[kind]["time_us"])
        self.assertEqual(result["best"]["params"], {"KIND": "honest"})

    def test_wrong_and_missing_values_are_located_and_counted(self):
        text = faulty(
            off="if (i >= 1000) value += 1;",
            nan='if (i == 5) value = nanf("");',
            low="if (i >= n / 2) return;",
            high="if (i < n / 2) return;",
            adds="value += y[i];",
            maxes="value = fmaxf(value, y[i]);",
            garbage="value += *counter;",
        )
        result = self.tune(text)
        variants = by_param(result, "KIND")
        # Whether a NaN keeps its payload through an addition is up to the hardware.
        self.assertIn(variants["adds"]["status"], ("wrong", "unwritten"))
        self.expect_faults(
            result,
            off=("wrong", r"y\[1000\] is 2003, expected 2002 \(24 of 1,024"),
            nan=("wrong", r"y\[5\] is -?nan, expected 12"),
            low=("unwritten", r"y\[512\] .*512 of 1,024"),
            high=("unwritten", r"y\[0\] .*512 of 1,024"),
            adds=(variants["adds"]["status"], r"y\[0\]"),
            maxes=("unwritten", r"y\[0\]"),
            garbage=("wrong", r"y\[0\]"),
        )

    def test_writes_outside_the_outputs_are_caught(self):
        text = faulty(
            after="if (i == 0) y[n + 3] = 1;",
            before="if (i == 0) y[-2] = 1;",
            copies="if (i == 0) y[n] = x[n];",
            bumps="if (i == 0) y[n] += 1;",
            workspace="counter[1] = 0;",
            input="if (i == 9) x[i] = 0;",
        )
        self.expect_faults(
            self.tune(text),
            after=("out-of-bounds", r"past the end of y.*y\[1027\]"),
            before=("out-of-bounds", r"before the start of y.*y\[-2\]"),
            copies=("out-of-bounds", r"y\[1024\]"),
            bumps=("out-of-bounds", r"y\[1024\]"),
            workspace=("out-of-bounds", r"counter\[1\]"),
            input=("wrong", r"changed the input x\[9\] from 10 to 0"),
        )

    def test_a_crash_or_a_hang_costs_one_variant(self):
        text = faulty(
            wild="value += x[i + 1000000000LL];",
            asserts="assert(i != 3);",
            hangs=HANG,
            broken="syntax error",
            late="value += 1;",
        )
        self.expect_faults(
            self.tune(text, "--timeout", "1s", "--strategy", "exhaustive"),
            wild=("crashed", r"illegal|invalid|unmapped|fault"),
            asserts=("crashed", r"i != 3"),
            hangs=("timeout", r"within 1 s"),
            broken=("compile-error", r"t.kt:\d+:\d+: error"),
            late=("wrong", r"y\[0\]"),
        )

    def test_variants_that_are_right_only_sometimes_do_not_win(self):
        text = faulty(
            "% verify n = 7, 100",
            tail="if (i >= n / 8 * 8) return;",
            once="if (i == 0 && runs++ > 0) return;",
            flaky="if (i == 0 && ++runs % 23 == 0) value = 0;",
            overreads="if (((volatile float*)x)[i + 1] == 0.25f) value = 0;",
            stale="if (i == 0) { if (*counter == 12345) return; *counter = 12345; }",
        )
        self.expect_faults(
            self.tune(text),
            tail=("unwritten", r"at n=7: y\[0\]"),
            once=("unwritten", r"y\[0\]"),
            flaky=("wrong", r"y\[0\] is 0"),
            overreads=("out-of-bounds", r"reads past the end"),
            stale=("unwritten", r"y\[0\]"),
        )

    def test_a_result_kept_in_scratch_from_other_inputs_does_not_win(self):
        text = faulty(
            remembers="if (kept[i] >= 1 && kept[i] <= 3) value = kept[i]; else kept[i] = value;",
        )
        text = text.replace("int counter[1]", "float kept[n]").replace(
            "int* counter", "float* kept"
        )
        self.expect_faults(
            self.tune(
                text.replace("counter", "kept").replace("x[n] = i + 1", "x[n] = random(0.5, 1.5)")
            ),
            remembers=("wrong", "left from a run on other inputs"),
        )

    def test_a_variant_may_not_change_a_constant(self):
        text = faulty("% constant float scale[2] = 2", writes="scale[1] = 7;")
        self.expect_faults(
            self.tune("    __device__ float scale[2];" + text),
            writes=("wrong", r"changed the input scale\[1\] from 2 to 7"),
        )

    def test_a_stream_may_not_count_on_another(self):
        result = self.tune("""
            % param READER = 2, 1, 3
            % in float x[32]
            % out float y[32]
            % scratch float between[32]
            % launch twice<<<1, 32, 0, 2>>>(between, x)
            % launch twice<<<1, 32, 0, READER>>>(y, between)
            % expect y[i] = 4 * x[i]
            __global__ void twice(float* y, const float* x) { y[threadIdx.x] = 2 * x[threadIdx.x]; }
        """)
        self.assertEqual(statuses(result, "READER"), {2: "ok", 1: "wrong", 3: "wrong"})

    def test_a_slow_first_run_does_not_cost_a_variant_the_win(self):
        result = self.tune(faulty(warms="if (i == 0 && runs++ == 0) dawdle(2000000);"))
        self.assertEqual(result["best"]["params"], {"KIND": "warms"})

    def test_launches_that_the_device_refuses_are_named(self):
        result = self.tune(
            COPY.replace("32, 64, 128", "32, 512, 2048").replace(
                "void copy", "void __launch_bounds__(256) copy"
            )
        )
        self.assertEqual(
            statuses(result, "BLOCK"), {32: "ok", 512: "cannot-launch", 2048: "cannot-launch"}
        )
        self.assertIn("__launch_bounds__ allow 256", by_param(result, "BLOCK")[512]["message"])

    def test_a_grid_that_rounds_down_leaves_the_tail_unwritten(self):
        result = self.tune(
            COPY.replace("ceil_div(n, BLOCK)", "n / BLOCK").replace("32, 64", "40, 64")
        )
        self.assertEqual(statuses(result, "BLOCK"), {40: "ok", 64: "unwritten", 128: "unwritten"})
        self.assertIn("y[960]", by_param(result, "BLOCK")[64]["message"])
        # With no `verify` line, the winner is tried at odd sizes all the same.
        self.assertTrue(result["best"]["tuned_size_only"])
        self.assertIn("only for this size", " ".join(result["best"]["warnings"]))
        self.assertEqual(self.query()["best"]["params"], {"BLOCK": 40})
        self.assertIn("applies at n=1001", self.query("--size", "n=1001", code=1))

    def test_with_no_right_variant_the_causes_and_a_passing_tolerance_are_given(self):
        text = COPY.replace("y[i] = x[i];", "y[i] = x[i] * 1.0003f;").replace(
            "128", "128, 4096 default 64"
        )
        result = self.tune(text, code=1)
        self.assertIsNone(result["best"])
        self.assertEqual(result["variants"][0]["params"], {"BLOCK": 64})
        report = self.tuner("run", "t.kt", "--device", self.device, code=1).stdout
        self.assertRegex(
            report, r"(?s)no variant is right.*3 wrong, such as BLOCK=64.*1 cannot-launch"
        )
        self.assertIn("no verdict", self.query(code=1))
        advice = re.search(r"`(tolerance y .*)` would pass", report).group(1)
        self.assertIsNotNone(self.tune(f"{text}    % {advice}\n")["best"])

    def test_a_faulty_default_cannot_be_the_reference(self):
        text = faulty(low="if (i >= n / 2) return;", high="if (i < n / 2) return;")
        text = text.replace("% expect y[i] = 2 * x[i]", "").replace(
            "low, high", "low, high default low"
        )
        result = self.tune(text, code=1)
        self.assertEqual(
            statuses(result, "KIND"), {"low": "unwritten", "high": "unwritten", "honest": "wrong"}
        )
        self.assertIn("add an `expect`", by_param(result, "KIND")["honest"]["message"])
        crashing = text.replace("if (i >= n / 2) return;", "assert(false);")
        self.assertEqual(statuses(self.tune(crashing, code=1), "KIND")["low"], "crashed")

    def test_poison_never_passes_for_the_right_value(self):
        result = self.tune("""
            % param SKIP = -1, 0, 3, 91, 173
            % out unsigned char y[256]
            % launch k<<<1, 256>>>(y, SKIP)
            % expect y[i] = i
            __global__ void k(unsigned char* y, int skip) { if (threadIdx.x != skip) y[threadIdx.x] = threadIdx.x; }
        """)
        self.assertEqual(
            statuses(result, "SKIP"), {-1: "ok", **dict.fromkeys([0, 3, 91, 173], "unwritten")}
        )

    def test_buffers_that_do_not_fit_are_refused_with_their_sizes(self):
        text = COPY.replace("int n)", "size_t n)").replace("ceil_div(n, BLOCK)", "1")
        self.assertRegex(
            self.refusal(text, "--size", "n=1000000000000"), r"do not fit.*x 4.00 TB, y 4.00 TB"
        )

    def test_workspace_that_cannot_be_had_is_not_held_against_the_variant(self):
        text = """
            % param WORDS = 1, 100000000000000
            % scratch int space[WORDS]
            % out int y[1]
            % launch k<<<1, 1>>>(y, space)
            % expect y[i] = 1
            __global__ void k(int* y, int*) { *y = 1; }
        """
        self.assertEqual(self.tune(text)["variants"][1]["status"], "cannot-launch")
        again = self.tune()
        self.assertEqual((again["measured"], again["reused"]), (1, 1))

    def test_a_timeout_is_tried_again_only_under_a_longer_limit(self):
        self.write(faulty(hangs=HANG))
        measured = [
            self.tune(None, "--timeout", limit)["measured"] for limit in ("500ms", "400ms", "600ms")
        ]
        self.assertEqual(measured, [2, 0, 1])
