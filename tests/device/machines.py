"""For tests of the program on the mock driver, which runs nothing."""

import os
from pathlib import Path

from tests import harness
from tests.tools import BUILD

# Of CUdevice_attribute.
INTEGRATED = 18
COMPUTE_MODE = 20
MEMORY_CLOCK = 36
BUS_BITS = 37
MAJOR = 75
MINOR = 76
VIRTUAL_MEMORY = 102

# What a run ends with if nothing was wrong until it needed the GPU's memory.
GOT_TO_THE_GPU = "the mock refused"


def attributes(values):
    return {f"MOCK_CUDA_ATTRIBUTE_{which}": str(value) for which, value in values.items()}


class MockCase(harness.Case):
    def setUp(self):
        super().setUp()
        self.env.pop("CUDA_VISIBLE_DEVICES", None)
        self.env["LD_LIBRARY_PATH"] = str(BUILD / "mock_cuda")
        self.env["MOCK_CUDA_UUID"] = str(os.getpid())
        self.write(harness.COPY)
        self.addCleanup(lambda: self.lock_path().unlink(missing_ok=True))

    @staticmethod
    def lock_path():
        start = os.getpid().to_bytes(4, "little").hex()
        return Path(f"/tmp/tuner-GPU-{start}-0000-0000-0000-000000000000.lock")

    def failure(self, *options):
        return self.tuner("run", "t.kt", *options, code=3).stderr
