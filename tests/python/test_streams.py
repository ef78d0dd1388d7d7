"""What the module asks of the driver, with a mock of it and stand-ins for CuPy and PyTorch."""

import ctypes
import sys
import unittest
from types import SimpleNamespace
from unittest import mock

import numpy

import tuner
from tests.export.rig import H100, Forge, MockDriver
from tests.harness import template_text
from tests.tools import module_folder

TEMPLATE = """
    __constant__ float gain[1];
    % size n = 32
    % verify n = 1
    % constant float gain[1]
    % out float y[n]
    % launch fill<<<1, n>>>(y)
    % expect y[i] = gain[0]
    __global__ void fill(float* y) { y[threadIdx.x] = gain[0]; }
"""
STREAM = 77


class GpuArray:
    dtype, shape, size, itemsize = numpy.dtype("f4"), (32,), 32, 4
    flags = SimpleNamespace(c_contiguous=True)
    data = SimpleNamespace(ptr=0x10000000, device_id=0)


CUPY = SimpleNamespace(
    ndarray=GpuArray,
    cuda=SimpleNamespace(get_current_stream=lambda gpu: SimpleNamespace(ptr=STREAM)),
)


class View(ctypes.Structure):
    """DLPack's DLTensor."""

    _fields_ = [
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("axes", ctypes.c_int32),
        ("dtype", ctypes.c_uint32),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.c_void_p),
        ("offset", ctypes.c_uint64),
    ]


@ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.POINTER(View))
def view_tensor(tensor, view):
    view[0] = View(tensor.address, (2, 0), 1, 0x12002, tensor.shape)
    return 0


@ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.POINTER(ctypes.c_void_p))
def current_stream(device_type, gpu, stream):
    stream[0] = STREAM + 1
    return 0


def address_of(function):
    return ctypes.cast(function, ctypes.c_void_p).value


EXCHANGE_API = (ctypes.c_uint64 * 7)(1, 0, 0, 0, 0, *map(address_of, (view_tensor, current_stream)))
CAPSULE_NAME = b"dlpack_exchange_api"
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_void_p] * 3)(
    ("PyCapsule_New", ctypes.pythonapi)
)


class Tensor:
    __dlpack_c_exchange_api__ = new_capsule(EXCHANGE_API, CAPSULE_NAME, None)
    is_cuda, layout, dtype = True, None, "torch.float32"
    is_neg = is_conj = get_device = lambda self: 0
    is_contiguous = element_size = lambda self: 4

    def __init__(self, address, length):
        self.address, self.shape = address, (ctypes.c_int64 * 1)(length)
        self.data_ptr, self.numel = lambda: address, lambda: length


# Python code and native code are told different streams, which shows which of them launched.
TORCH = mock.Mock(Tensor=Tensor, strided=None, nn=SimpleNamespace(Parameter=Tensor))
TORCH.cuda.current_stream.return_value.cuda_stream = STREAM


class Streams(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = module_folder()
        (folder / "t.kt").write_text(template_text(TEMPLATE))
        forge = Forge(folder / "t.kt")
        forge.add(H100, {"n": 32}, {}, "tuned")
        forge.save(folder / "tuning.json")
        cls.driver = MockDriver()
        cls.driver.install(H100)
        sys.modules.update(cupy=CUPY, torch=TORCH)
        cls.kernel = tuner.Kernel(folder / "t.kt", cache=folder / "tuning.json")
        cls.kernel.set_constant("gain", numpy.ones(1, "f4"))

    def test_native_code_repeats_a_call_with_the_same_shapes(self):
        self.driver.calls()
        for address, length in ((0x1000, 32), (0x2000, 32), (0x3000, 1), (0x4000, 32)):
            self.kernel(Tensor(address, length))
        launches = self.driver.calls("launch")
        self.assertEqual(
            [call["arguments"][:4] for call in launches], ["0010", "0020", "0030", "0040"]
        )
        self.assertEqual([call["block"] for call in launches[2:]], ["1,1,1", "32,1,1"])
        self.assertEqual([int(call["stream"]) - STREAM for call in launches], [0, 1, 0, 1])

    def test_a_constant_changes_only_after_the_runs_on_the_current_stream(self):
        kernel, driver = self.kernel, self.driver
        kernel(GpuArray(), n=32)
        self.assertEqual([call["stream"] for call in driver.calls("launch")], [str(STREAM)])
        kernel.set_constant("gain", numpy.zeros(1, "f4"))
        self.assertEqual(driver.calls()[0], {"kind": "synchronize", "stream": str(STREAM)})


if __name__ == "__main__":
    unittest.main()
