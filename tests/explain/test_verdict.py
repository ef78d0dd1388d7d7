"""The verdict, `peak`, --counters and --objective, as far as the cpu device shows them."""

import unittest

from tests import harness
from tests.harness import COPY


class Verdict(harness.Case):
    def test_the_figures_come_with_their_sums_and_a_query_repeats_them(self):
        best = self.tune(COPY + "    % flops 3 * n\n")["best"]
        self.assertEqual((best["memory"]["bytes"], best["compute"]["flops"]), (8000, 3000))
        self.assertAlmostEqual(best["gb_per_s"], 8 / best["time_us"])
        self.assertEqual((best["flops_per_byte"], best["compute"]["precision"]), (3 / 8, "fp32"))
        (effect,) = best["param_effects"]
        self.assertEqual([each["value"] for each in effect["values"]], [32, 64, 128])
        self.assertEqual(self.query()["best"], best)
        self.assertEqual((best["bound"], best["most_gain"], best["peak_fraction"]), (None,) * 3)
        text = self.tuner("query", "t.kt", "--device", "cpu").stdout
        self.assertRegex(text, r"memory +8.00 kB / .* = .* GB/s\n")

        counted = self.tune(None, "--counters")["best"]
        self.assertEqual(counted, {**best, "counters_error": "the cpu device has none"})

    def test_the_text_claims_no_more_than_was_measured(self):
        template = COPY.replace("(i < n)", "(i < n - SHORT)").replace("32, 64, 128", "64")
        self.tune(
            "    % fixed T = float\n    % param SHORT = 0, 1" + template + "    % verify n = 7"
        )
        text = self.tuner("query", "t.kt", "--device", "cpu").stdout
        self.assertIn("params   all tries with another SHORT failed\n", text)
        self.assertRegex(text, r"at \d+ other sizes, up to n=\d+\n")

    def test_arithmetic_on_tensor_cores_has_the_precision_of_the_inputs(self):
        text = """
            % in __nv_bfloat16 x[8]
            % out float y[8]
            % launch widen<<<1, 8>>>(y, x)
            % flops 8 {}
            #ifdef __CUDACC_RTC__
            __device__ void multiply() {{ asm("// mma.sync"); }}
            #endif
            __global__ void widen(float* y, const __nv_bfloat16* x) {{ y[threadIdx.x] = x[threadIdx.x]; }}
        """
        for declared, meant in {"": "bf16", "fp16": "tensor_fp16", "fp32": "fp32"}.items():
            best = self.tune(text.format(declared))["best"]
            self.assertEqual(best["compute"]["precision"], meant)

    def test_energy_is_refused_before_anything_is_measured(self):
        self.assertIn("no energy meter", self.refusal(COPY, "--objective", "energy", code=3))
        self.assertIn("nothing is stored", self.query(code=1))

    def test_ceilings_are_measured_once_and_survive_a_run_and_a_dump(self):
        self.assertIn("no ceilings", self.tuner("peak", "--gpu", "H100", code=1).stderr)
        (peak,) = self.json("peak", "--device", "cpu")["results"]
        self.assertFalse(peak["reused"])
        for name in ("read_gb", "write_gb", "copy_gb", "l2_gb", "fp32_gflop", "fp64_gflop"):
            self.assertGreater(peak[name + "_per_s"]["measured"], 0)
        self.tune(COPY, "--budget", 1)
        stored = {"results": [{**peak, "reused": True}]}
        self.assertEqual(self.json("peak", "--device", "cpu"), stored)
        (self.folder / "dump.json").write_text(self.tuner("cache", "dump").stdout)
        from_dump = ("--gpu", peak["device"]["name"], "--cache", "dump.json")
        self.assertEqual(self.json("peak", *from_dump), stored)
        self.assertIn("not a GPU's figures", self.tuner("peak", *from_dump).stdout)
        self.assertIn("only reads", self.tuner("peak", *from_dump, "--force", code=2).stderr)


if __name__ == "__main__":
    unittest.main()
