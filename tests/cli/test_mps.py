"""Under MPS, on the mock driver, which runs nothing: a run that is let through fails later."""

import unittest
from pathlib import Path

from tests import harness

REFUSAL = "GPU 0 is shared through MPS"


class UnderMps(harness.Case):
    def setUp(self):
        super().setUp()
        self.env.pop("TUNER_OWN_GPU", None)
        self.env["LD_LIBRARY_PATH"] = str(Path(harness.TUNER).parents[1] / "mock_cuda")
        self.env["MOCK_CUDA_MPS"] = "1"
        self.write(harness.COPY)

    def errors(self, *options):
        with self.start("run", "t.kt", *options) as process:
            _, errors = process.communicate()
        self.assertNotEqual(process.returncode, 0)
        return errors

    def expect_let_through(self, *options):
        errors = self.errors("--device", "0", *options)
        self.assertIn("the mock refused", errors)
        self.assertNotIn("MPS", errors)

    def test_a_run_is_refused_however_the_gpu_is_chosen(self):
        for options in ([], ["--device", "0"], ["--device", "all"]):
            errors = self.tuner("run", "t.kt", *options, code=3).stderr
            self.assertIn(REFUSAL, errors)
            self.assertIn("--own-gpu", errors)

    def test_a_template_that_the_cache_knows_is_refused_too(self):
        self.tune()
        self.assertIn(REFUSAL, self.errors("--device", "0"))

    def test_the_flag_or_the_variable_says_that_the_gpu_is_ours(self):
        self.expect_let_through("--own-gpu")
        self.env["TUNER_OWN_GPU"] = "1"
        self.expect_let_through()
        self.env["TUNER_OWN_GPU"] = "0"
        self.assertIn(REFUSAL, self.errors())

    def test_an_old_driver_is_under_mps_where_the_daemon_is(self):
        self.env["MOCK_CUDA_MPS"] = "unknown"
        self.env["CUDA_MPS_PIPE_DIRECTORY"] = str(self.folder)
        self.expect_let_through()
        (self.folder / "control").touch()
        self.assertIn(REFUSAL, self.errors())


if __name__ == "__main__":
    unittest.main()
