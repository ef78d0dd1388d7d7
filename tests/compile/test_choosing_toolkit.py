"""Of the toolkits that are installed, the first that fits the GPU and the driver compiles."""

import shutil
import unittest

from tests.compile.toolkits import CONDA_12_2, PIP_12_8, PIP_13_0, compiled_by, needs
from tests.device.machines import GOT_TO_THE_GPU, MAJOR, MINOR, MockCase, attributes
from tests.harness import COPY, template_text


class Naming(MockCase):
    def test_a_mistyped_folder_is_an_error(self):
        for variable in ("CUDA_HOME", "CUDA_PATH"):
            for folder, fault in (
                ("/usr/local/cdua", "does not exist"),
                (self.scratch, "holds no"),
            ):
                self.env[variable] = str(folder)
                errors = self.tuner("check", "t.kt", code=3).stderr
                self.assertIn(f"{variable} is '{folder}', which {fault}", errors)
            del self.env[variable]

    def test_a_toolkit_of_cuda_11_is_passed_over(self):
        self.write("", "cuda-11.8/lib64/libcudart.so.11.0")
        self.env["CUDA_PATH"] = str(self.folder / "cuda-11.8")
        self.tuner("check", "t.kt")

    def test_an_architecture_that_none_has_is_named_with_those_that_they_have(self):
        for arch, remedy in (("sm_35", "an older"), ("sm_990", "a newer")):
            errors = self.tuner("check", "t.kt", "--arch", arch, code=3).stderr
            self.assertRegex(errors, rf"compiles for {arch}: NVRTC 1\d.\d+ in .* is for sm_\d+ to")
            self.assertIn(f"install {remedy} toolkit", errors)


@needs(CONDA_12_2, PIP_12_8, PIP_13_0)
class Choosing(MockCase):
    def setUp(self):
        super().setUp()
        self.env["CUDACXX"] = "no-nvcc-to-fall-back-on"

    def expect(self, version, arch):
        self.write(compiled_by(version) + template_text(COPY))
        self.tuner("check", "t.kt", "--arch", arch)

    def test_an_old_gpu_gets_the_older_one(self):
        self.env.update(CUDA_HOME=str(PIP_13_0), CUDA_PATH=str(CONDA_12_2))
        self.expect("13.0", "sm_90")
        self.expect("12.2", "sm_70")
        self.env.update(attributes({MAJOR: 7, MINOR: 0}))
        self.assertIn(GOT_TO_THE_GPU, self.failure())

    def test_a_new_gpu_gets_the_newer_one(self):
        self.env.update(CUDA_HOME=str(CONDA_12_2), CUDA_PATH=str(PIP_12_8))
        self.expect("12.2", "sm_90a")
        self.expect("12.8", "sm_120")

    def test_a_driver_for_cuda_12_gets_a_toolkit_of_cuda_12(self):
        self.env.update(CUDA_HOME=str(PIP_13_0), CUDA_PATH=str(PIP_12_8), MOCK_CUDA_VERSION="12020")
        self.expect("12.8", "sm_90")

    def test_the_wheels_of_the_active_environment_are_found(self):
        packages = self.folder / "venv/lib/python3.11/site-packages"
        packages.mkdir(parents=True)
        (packages / "nvidia").symlink_to(PIP_12_8)
        self.env.update(VIRTUAL_ENV=str(self.folder / "venv"))
        errors = self.tuner("check", "t.kt", "--arch", "sm_35", code=3).stderr
        self.assertIn(f"NVRTC 12.8 in {PIP_12_8.resolve()}", errors)

    def test_with_only_what_pytorch_brings_a_missing_header_names_its_package(self):
        wheels = self.folder / "nvidia"
        (wheels / "cuda_nvrtc/lib").mkdir(parents=True)
        for name in ("libnvrtc.so.12", "libnvrtc-builtins.so.12.8"):
            shutil.copy(PIP_12_8 / "cuda_nvrtc/lib" / name, wheels / "cuda_nvrtc/lib")
        (wheels / "cuda_runtime").symlink_to(PIP_12_8 / "cuda_runtime")
        self.env["CUDA_HOME"] = str(wheels)
        self.write("#include <cuda_bf16.h>\n" + compiled_by("12.8") + template_text(COPY))
        self.assertIn(GOT_TO_THE_GPU, self.failure())
        for header, package in (("cooperative_groups.h", "cccl"), ("mma.h", "nvcc")):
            self.write(f"#include <{header}>\n" + template_text(COPY))
            errors = self.tuner("check", "t.kt", code=3).stderr
            self.assertIn(f"pip install 'nvidia-cuda-{package}-cu12==12.8.*'", errors)


if __name__ == "__main__":
    unittest.main()
