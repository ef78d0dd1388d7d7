"""Tunes CUDA kernels, and launches the winners on the arrays of PyTorch, CuPy and JAX."""

from tuner import _native
from tuner._errors import DeviceError, Error, InputError, NoResult, Unavailable
from tuner._kernel import Kernel
from tuner._operators import custom_op
from tuner._results import Choice, Launch, Progress, Result, Variant, records
from tuner._tuning import stored_results, tune

__version__ = _native.version
__all__ = [
    "Choice",
    "DeviceError",
    "Error",
    "InputError",
    "Kernel",
    "Launch",
    "NoResult",
    "Progress",
    "Result",
    "Unavailable",
    "Variant",
    "custom_op",
    "records",
    "stored_results",
    "tune",
]
