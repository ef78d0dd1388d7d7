"""Kernels with a known fault get the right diagnosis, and a good one gets no advice."""

from pathlib import Path

from tests import harness

NAIVE = Path(__file__).parent / "naive"

FMA = """
    % fixed BLOCKS = 4, 4096
    % out float y[1 << 20]
    % launch k<<<BLOCKS, 256>>>(y, 0.5f)
    % expect y[i] = 8
    % flops 2 * 8 * 512 * (1 << 20)
    __global__ void k(float* y, float half) {
      for (int i = blockIdx.x * 256 + threadIdx.x; i < 1 << 20; i += BLOCKS * 256) {
        float chains[8], sum = 0;
        for (int k = 0; k < 8; ++k) chains[k] = i + k;
    #pragma unroll 32
        for (int round = 0; round < 512; ++round)
          for (float& x : chains) x = fmaf(x, half, half);
        for (float x : chains) sum += x;
        y[i] = sum;
      }
    }
"""


def advice(best):
    return [each["kind"] for each in best["advice"]]


class Diagnoses(harness.GpuCase):
    def best_of(self, template, *options):
        return self.json("run", template, "--device", "0", *options)["results"][0]["best"]

    def need_slower_memory(self):
        """Where each SM has more bandwidth, as on an H200, something else holds a naive kernel up."""
        (peak,) = self.json("peak", "--device", "0")["results"]
        per_sm = peak["copy_gb_per_s"]["peak"] / self.json("devices")["devices"][0]["sm_count"]
        if per_sm > 30:
            self.skipTest(f"this GPU's memory gives each SM {per_sm:.0f} GB/s")

    def counted(self, template, *options):
        best = self.best_of(template, "--counters", *options)
        if best["counters"] is None:
            self.skipTest(best["counters_error"])
        return best

    def test_a_scalar_add_one_is_bound_by_memory_and_its_accesses_are_too_narrow(self):
        self.need_slower_memory()
        best = self.best_of(NAIVE / "add_one.kt")
        self.assertEqual((best["bound"], advice(best)), ("memory", ["narrow_accesses"]))
        self.assertEqual(best["memory"]["bytes"], 2 * 4 * 8192**2)

    def test_one_byte_for_each_thread_is_bound_by_its_blocks(self):
        for result in self.json("run", NAIVE / "byte_write.kt", "--device", "0")["results"]:
            best = result["best"]
            self.assertEqual(
                (best["bound"], advice(best)), ("blocks", ["blocks", "narrow_accesses"])
            )

    def test_an_empty_kernel_on_a_large_grid_is_bound_by_its_blocks(self):
        best = self.best_of(NAIVE / "empty.kt")
        self.assertEqual((best["bound"], advice(best)), ("blocks", ["blocks"]))
        self.assertIsNone(best["memory"])

    def test_a_strided_copy_has_no_known_bound_and_is_sent_to_the_counters(self):
        best = self.best_of(NAIVE / "strided_copy.kt")
        self.assertEqual((best["bound"], advice(best)), (None, ["measure"]))

    def test_undeclared_arithmetic_is_not_taken_for_slow_memory(self):
        for name, bound in (("convolution.kt", "cache"), ("in_polygon.kt", "compute")):
            best = self.best_of(NAIVE / name)
            self.assertEqual((best["bound"], best["most_gain"], best["limit_us"]), (None,) * 3)
            self.assertRegex(best["bound_reason"], "^unknown: ")
            counted = self.counted(NAIVE / name)
            self.assertEqual((counted["bound"], counted["most_gain"]), (bound, None))

    def test_the_counters_show_that_a_strided_copy_is_not_coalesced(self):
        self.need_slower_memory()
        best = self.counted(NAIVE / "strided_copy.kt")
        self.assertEqual(best["bound"], "memory")
        self.assertEqual(advice(best), ["uncoalesced", "uncoalesced", "traffic"])
        for accesses in ("loads", "stores"):
            self.assertAlmostEqual(best["counters"][accesses]["sectors_per_request"], 32, delta=0.1)
            self.assertAlmostEqual(best["counters"][accesses]["coalescing"], 4 / 32, delta=0.001)

    def test_a_kernel_that_spills_is_told_so(self):
        best = self.best_of(NAIVE / "spills.kt")
        self.assertEqual(advice(best), ["spills"])
        self.assertGreater(best["launches"][0]["spill_bytes"], 0)
        counted = self.counted(NAIVE / "spills.kt")
        self.assertEqual(advice(counted)[0], "spills")
        self.assertGreater(counted["counters"]["local_bytes"], counted["memory"]["bytes"] / 4)

    def test_a_tiny_problem_is_bound_by_its_launch(self):
        self.assertEqual(self.tune(harness.COPY)["best"]["bound"], "launch")

    def test_arithmetic_is_bound_by_compute_once_it_fills_the_device(self):
        few, many = (result["best"] for result in self.tune_all(FMA))
        self.assertEqual((few["bound"], advice(few)), ("parallelism", ["grid"]))
        self.assertEqual((many["bound"], many["above_ceiling"]), ("compute", None))

    def test_overstated_bytes_are_flagged_and_give_no_limit(self):
        best = self.tune(harness.COPY + "    % bytes 1 << 30\n")["best"]
        self.assertIn("`bytes` counts more", best["above_ceiling"])
        self.assertIsNone(best["most_gain"])

    def test_a_good_copy_gets_no_advice_and_moves_what_it_declares(self):
        options = ("--size", f"n={1 << 26}", "--budget", 20)
        best = self.best_of("copy.kt", *options)
        self.assertEqual((best["bound"], advice(best)), ("memory", []))
        counted = self.counted("copy.kt", *options)
        self.assertEqual((counted["params"], counted["time_us"]), (best["params"], best["time_us"]))
        for side in ("dram_read_bytes", "dram_write_bytes"):
            self.assertAlmostEqual(counted["counters"][side] / (8 << 26), 1, delta=0.1)

    def test_each_objective_has_its_own_verdict(self):
        options = ("--budget", 2)
        self.best_of("copy.kt", *options)
        run = ("run", "copy.kt", "--device", "0", *options, "--objective", "energy")
        (result,) = self.json(*run)["results"]
        best = result["best"]
        self.assertEqual((result["measured"], best["objective"]), (0, "energy"))
        self.assertEqual(best["energy_j"], min(each["energy_j"] for each in best["finalists"]))
        self.assertTrue(all(5 < each["power_w"] < 2000 for each in best["finalists"]))
        self.assertEqual(self.json(*run)["results"][0]["best"], best)
        self.assertEqual(self.best_of("copy.kt", *options)["objective"], "time")
        query = ("query", "copy.kt", "--device", "0")
        self.assertEqual(self.json(*query)["best"]["objective"], "time")
        self.assertEqual(self.json(*query, "--objective", "energy")["best"], best)

    def test_the_measured_ceilings_lie_below_the_theoretical_ones(self):
        (peak,) = self.json("peak", "--device", "0")["results"]
        for name, rate in peak.items():
            if name.endswith("_per_s") and rate["peak"]:
                self.assertTrue(0 < rate["measured"] < 1.01 * rate["peak"], name)
        (stored,) = self.json("peak", "--gpu", peak["device"]["name"])["results"]
        self.assertEqual(stored, {**peak, "reused": True})


if __name__ == "__main__":
    harness.main_with_gpu()
