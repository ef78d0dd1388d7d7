import importlib.util
import json
import shutil
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests import harness
from tests.capture.rig import directives_in
from tests.capture.samples import SAMPLES, Sample

HAS_TORCH = importlib.util.find_spec("torch") is not None
OTHERS = Sample("others", "", "", ())


@unittest.skipUnless(shutil.which("nvcc"), "there is no nvcc")
class Programs(harness.GpuCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.root = Path(folder.name)
        pool = ThreadPoolExecutor(len(SAMPLES) + 1)
        cls.addClassCleanup(pool.shutdown)
        cls.builds = {
            sample: pool.submit(sample.build, cls.root / sample.name)
            for sample in (OTHERS, *SAMPLES)
            if HAS_TORCH or not sample.is_extension
        }

    def capture(self, sample, kernel, *wanted, code=0):
        command = self.builds[sample].result()
        self.folder = self.root / sample.name
        options = ("--kernel", kernel, "--source", f"{sample.name}.cu", "-o", "t.kt", "--force")
        report = self.tuner("capture", *options, "--", *command, code=code).stderr
        text = "\n".join(directives_in(self.folder / "t.kt")) if wanted else ""
        self.assertEqual([part for part in wanted if part not in text], [], text)
        return report

    def test_graphs_are_listed_but_not_captured(self):
        self.assertIn("replayed CUDA graph", self.capture(OTHERS, "in_graph", code=1))
        listed = json.loads(self.tuner("capture", "--json", "--", "./others").stdout)["kernels"]
        launches = {each["name"]: each["launches"] for each in listed if each["time_us"] > 0}
        self.assertEqual((len(launches), launches["in_graph"], launches["staged"]), (7, 3, 1))

    def test_pointers_inside_a_buffer_are_refused(self):
        self.assertIn("pointers inside", self.capture(OTHERS, "first_of_each", code=2))

    def test_kernels_with_unusual_results_or_accesses(self):
        cases = {
            "add_up": ("inout float total_copy[1]", "param TUNED_CHUNK"),
            "keep_positive": ("compare kept unordered", "inout int count[1]"),
            "on_tensor_cores": ("out float c[m * n]", "in __half a[m * k]", "in __half b[n * k]"),
            "scale_range": ("out float out[1024]", "(first, first + 1024, out)"),
            "staged": ("in float4 from[n]", "out float4 to[n]", "copying[1] = {from, to}"),
        }
        for kernel, wanted in cases.items():
            with self.subTest(kernel):
                self.capture(OTHERS, kernel, *wanted)
                self.assertEqual(
                    "t.source.cu" in (self.folder / "t.kt").read_text(), kernel == "add_up"
                )
                self.assertIsNotNone(self.tune(None, "--budget", 4)["best"])

    def test_the_default_gives_each_programs_own_bits(self):
        for sample in SAMPLES:
            with self.subTest(sample.name):
                if sample not in self.builds:
                    self.skipTest("there is no PyTorch")
                report = self.capture(sample, sample.kernel, *sample.directives)
                self.assertNotIn("note:", report)
                expected = (self.folder / f"t.{sample.output}.expected.npy").read_bytes()
                self.assertTrue(expected[128:] == (self.folder / "out.bin").read_bytes())
                with (self.folder / "t.kt").open("a") as file:
                    file.write(f"#pragma tuner tolerance {sample.output} exact\n")
                self.assertEqual(self.tune(None, "--budget", 1)["variants"][0]["status"], "ok")


if __name__ == "__main__":
    harness.main_with_gpu()
