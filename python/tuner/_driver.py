"""The few calls of the CUDA driver that not every array library offers."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_float, c_int, c_size_t, c_void_p
from functools import cache

from tuner._errors import DeviceError, Unavailable


@cache
def _library() -> ctypes.CDLL:
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise Unavailable(f"tuner: error: cannot load the CUDA driver: {error}") from None


def _call(function: str, *arguments: object) -> None:
    if status := _library()[function](*arguments):
        name = c_char_p(b"an unknown error")
        _library().cuGetErrorName(status, byref(name))
        raise DeviceError(f"tuner: error: {function} gave {(name.value or b'').decode()}")


@cache
def _primary_context(gpu: int) -> c_void_p:
    device, context = c_int(), c_void_p()
    _call("cuInit", 0)
    _call("cuDeviceGet", byref(device), gpu)
    _call("cuDevicePrimaryCtxRetain", byref(context), device)
    return context


@contextmanager
def using(gpu: int) -> Iterator[None]:
    """Makes it the current GPU of this thread, for libtuner and for all array libraries."""
    _call("cuCtxPushCurrent_v2", _primary_context(gpu))
    try:
        yield
    finally:
        _call("cuCtxPopCurrent_v2", byref(c_void_p()))


def wait(stream: int) -> None:
    _call("cuStreamSynchronize", c_void_p(stream))


def is_capturing(stream: int) -> bool:
    status = c_int()
    _call("cuStreamIsCapturing", c_void_p(stream), byref(status))
    return status.value != 0


def download(target: int, source: int, size: int) -> None:
    _call("cuMemcpyDtoH_v2", c_void_p(target), c_void_p(source), c_size_t(size))


def stall(stream: int, seconds: float) -> None:
    """Holds later work back. Unlike a gate, it cannot deadlock with code that waits for the GPU."""
    sleep = ctypes.CDLL(None).usleep
    _call("cuLaunchHostFunc", c_void_p(stream), sleep, c_void_p(int(seconds * 1e6)))


def seconds_taken(stream: int, queue: Callable[[], object]) -> float:
    """By the work that `queue` adds to the stream."""
    events = c_void_p(), c_void_p()
    milliseconds = c_float()
    try:
        for event in events:
            _call("cuEventCreate", byref(event), 0)
        _call("cuEventRecord", events[0], c_void_p(stream))
        queue()
        _call("cuEventRecord", events[1], c_void_p(stream))
        _call("cuEventSynchronize", events[1])
        _call("cuEventElapsedTime", byref(milliseconds), *events)
    finally:
        for event in filter(None, events):
            _library().cuEventDestroy_v2(event)
    return milliseconds.value / 1000
