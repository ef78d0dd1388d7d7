"""What the tests' programs do with the mock driver."""

import ctypes
import struct
from array import array

cuda = ctypes.CDLL("libcuda.so.1")
SYMBOLS = {
    "saxpy": "_Z5saxpyifPKfPf",
    "transpose": "_ZN3ops9transposeIfLi2ELi4EEEvPT_PKS1_iiii",
    "transpose_int": "_ZN3ops9transposeIiLi2ELi4EEEvPT_PKS1_iiii",
    "filter": "_Z6filter9Filtering",
    "difference": "_Z10difference4ViewPKiS1_i",
    "smooth": "_Z6smoothPfPKfi",
    "gather_rows": "_Z11gather_rowsPfPKfPKii",
    "keep_last": "_Z9keep_lastPKii",
    "follow": "_Z6followPfPK3Row",
    "only_reads": "_Z10only_readsPKfPf",
    "interior": "_Z8interiorPfPKfi",
    "pair_up": "_Z7pair_upP5PointPKfi",
    "scale_range": "_Z11scale_rangePKfS0_Pf",
    "negate": "_Z6negatePdi",
}


def start():
    cuda.cuInit(0)


def allocate(size):
    address = ctypes.c_uint64()
    cuda.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(size))
    return address.value


def allocate_adjacent(count, size):
    first = allocate(count * size)
    starts = [first + index * size for index in range(count)]
    for start in starts:
        cuda.mock_set_allocation(ctypes.c_uint64(start), ctypes.c_size_t(size))
    return starts


def fill(address, values, code="f"):
    data = array(code, values).tobytes()
    ctypes.memmove(address, data, len(data))
    return address


def buffer(values, code="f"):
    values = list(values)
    return fill(allocate(len(values) * array(code).itemsize), values, code)


def variable(name):
    address, size = ctypes.c_uint64(), ctypes.c_size_t()
    cuda.cuModuleGetGlobal_v2(ctypes.byref(address), ctypes.byref(size), None, name.encode())
    return address.value


def launch(name, grid, block, layout, *values, stream=0):
    """`layout` has a format of `struct` for each argument, with spaces between them."""
    function = ctypes.c_void_p()
    assert cuda.cuModuleGetFunction(ctypes.byref(function), None, SYMBOLS[name].encode()) == 0
    arguments = [
        ctypes.create_string_buffer(struct.pack(code, *(v if isinstance(v, tuple) else [v])))
        for code, v in zip(layout.split(), values, strict=True)
    ]
    pointers = (ctypes.c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
    extents = [(*(e if isinstance(e, tuple) else [e]), 1, 1)[:3] for e in (grid, block)]
    cuda.cuLaunchKernel(
        function, *extents[0], *extents[1], 0, ctypes.c_void_p(stream), pointers, None
    )


def saxpy(n, stream=0):
    x, y = buffer(i + 0.5 for i in range(n)), buffer([1] * n)
    launch("saxpy", -(-n // 128), 128, "i f P P", n, 2, x, y, stream=stream)


def wait():
    cuda.cuStreamSynchronize(None)
