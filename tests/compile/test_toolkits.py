"""The header cases and the bundled templates compile with other toolkits than the build's."""

import shutil
import unittest

from tests.compile.test_headers import ALL_USES, HeaderCases
from tests.compile.toolkits import CONDA_12_2, PIP_12_8, PIP_13_0, compiled_by, needs
from tests.device.machines import GOT_TO_THE_GPU, MockCase
from tests.harness import COPY, ROOT, template_text
from tests.tools import BUILD, run


class OnToolkit(HeaderCases):
    def setUp(self):
        super().setUp()
        self.env["CUDA_HOME"] = str(self.toolkit)

    def test_it_is_that_toolkit_which_compiles(self):
        self.tuner("check", self.write(compiled_by(self.version) + template_text(COPY)))

    def test_each_bundled_template_passes_check(self):
        templates = sorted((ROOT / "kernel_templates").glob("*.kt"))
        self.assertTrue(templates)
        for template in templates:
            with self.subTest(template.stem):
                (default,) = self.json("check", template)["variants"]
                self.assertEqual(default["status"], "ok")

    def test_the_checking_kernels_compile(self):
        self.assertIn(GOT_TO_THE_GPU, self.failure())


@needs(CONDA_12_2)
class Conda12(OnToolkit, MockCase):
    toolkit, version = CONDA_12_2, "12.2"

    @unittest.skipUnless(shutil.which("nvcc"), "there is no nvcc on the PATH")
    def test_a_launch_from_a_kernel_goes_to_nvcc(self):
        text = """
            % out int y[1]
            % launch parent<<<1, 1>>>(y)
            __global__ void child(int* y) { *y = 1; }
            __global__ void parent(int* y) { child<<<1, 1>>>(y); }
        """
        (default,) = self.json("check", self.write(text))["variants"]
        self.assertEqual(default["status"], "ok")

    def test_the_tensor_benchmarks_and_the_race_checks_compile(self):
        cases = run(BUILD / "bin/scheduling_test", "--test-case=*tensor benchmarks*", env=self.env)
        self.assertRegex(cases, r"test cases: +1 \| +1 passed")
        self.assertIn("SUCCESS", run(BUILD / "bin/disturbed_program_test", env=self.env))


@needs(PIP_12_8)
class Pip12(OnToolkit, MockCase):
    toolkit, version = PIP_12_8, "12.8"


@needs(PIP_13_0)
class Pip13(MockCase):
    """It is the compiler of the other tests, so only its layout is in question."""

    def test_every_header_is_found(self):
        self.env["CUDA_HOME"] = str(PIP_13_0)
        HeaderCases.check(self, list(ALL_USES))


if __name__ == "__main__":
    unittest.main()
