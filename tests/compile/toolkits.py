"""The toolkits that `./dev test` installs beside the one that tuner is built with."""

import os
import unittest
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
FOLDER = CACHE / "tuner-dev/toolkits"
CONDA_12_2 = FOLDER / "conda-12.2"
PIP_12_8 = FOLDER / "pip-12.8/nvidia"
PIP_13_0 = FOLDER / "pip-13.0/nvidia"


def needs(*toolkits):
    missing = [str(toolkit) for toolkit in toolkits if not toolkit.exists()]
    return unittest.skipIf(missing, f"./dev test installs {', '.join(missing)}")


def compiled_by(version):
    """A line of source that no other NVRTC accepts."""
    major, minor = version.split(".")
    return f"static_assert(__CUDACC_VER_MAJOR__ == {major} && __CUDACC_VER_MINOR__ == {minor});\n"
