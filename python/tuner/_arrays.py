"""Where arrays keep their elements, on which stream they work, and how to make more of them.

No library is imported for an array: whoever has one has done that already. NumPy, CuPy and PyTorch
are asked directly, since DLPack has no structs, and exporting through it may make streams wait.
"""

import ctypes
import math
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import cache, partial
from importlib import import_module
from typing import Any, NamedTuple

from tuner import _driver, _native
from tuner._errors import refusal
from tuner._native import Kind

HOST = -1
Shape = tuple[int, ...]


class Array(NamedTuple):
    """tuner._native reads the first five fields by their position."""

    address: int
    length: int
    kind: Kind
    item_bytes: int
    is_read_only: bool
    shape: Shape
    gpu: int  # Or HOST.
    library: "Library"
    owner: Any  # These two keep the memory alive.
    exported: object = None


class Library(ABC):
    """A `dtype` is a name that NumPy and PyTorch share, such as "float32"."""

    has_streams = True  # If not, a run must end before the library is given its arrays back.

    def __init__(self, module: Any) -> None:
        self.module = module

    @abstractmethod
    def describe(self, name: str, array: Any) -> Array:
        """Raises InputError unless its elements lie side by side, in C order."""

    @abstractmethod
    def on_host(self, name: str, array: Any) -> Array:
        """Copies only if it has to."""

    @abstractmethod
    def allocator(self, shape: Shape, dtype: str, gpu: int, like: Any) -> Callable[[], Any]:
        """The current stream may go on using what that gives after it is dropped."""

    def copy_of(self, memory: memoryview, shape: Shape, dtype: str, gpu: int) -> Any:
        numpy = import_module("numpy")
        return numpy.frombuffer(memory, _numpy_dtype(dtype)).reshape(shape).copy()

    def converted(self, array: Any, dtype: str) -> Any:
        return array.astype(_numpy_dtype(dtype), copy=False)

    def current_stream(self, gpu: int) -> int:
        return 0

    def precision_settings(self) -> list[object]:
        """What changes a function's results from outside it."""
        return []

    def for_reference(self, gpu: int) -> AbstractContextManager[object]:
        """Undoes the modes that the caller is in."""
        return nullcontext()

    def wait_for(self, results: object) -> None:  # noqa: B027
        """For a library whose work is on no stream that we know."""

    def note_writes(self, arrays: tuple[Any, ...]) -> None:  # noqa: B027
        """For a library that must know when an array has changed."""

    def introduce(self, calls: _native.RepeatedCalls) -> bool:
        """Lets native code read this library's arrays, if it can."""
        return False


_KINDS = {
    "b": Kind.boolean,
    "i": Kind.signed_integer,
    "u": Kind.unsigned_integer,
    "f": Kind.floating,
    "c": Kind.structure,
    "V": Kind.structure,
}


def _kind_of(name: str, dtype: Any) -> Kind:
    if dtype.kind not in _KINDS or dtype.hasobject or not dtype.isnative:
        raise refusal(
            f"'{name}' has the dtype {dtype}, which no buffer can hold", "convert it with astype()"
        )
    return Kind.bfloat if dtype.kind == "V" and dtype.name == "bfloat16" else _KINDS[dtype.kind]


def _numpy_dtype(name: str) -> Any:
    try:
        return import_module("numpy").dtype(name)
    except TypeError:
        raise refusal(f"NumPy has no {name}", "import ml_dtypes first, or use PyTorch") from None


def _require_contiguous(name: str, is_contiguous: bool, remedy: str) -> None:
    if not is_contiguous:
        raise refusal(
            f"'{name}' is not contiguous in C order",
            f"pass {remedy.format(name)}, and copy that back if the kernel writes it",
        )


class _NumPy(Library):
    def describe(self, name: str, array: Any) -> Array:
        kind = _kind_of(name, array.dtype)
        _require_contiguous(name, array.flags.c_contiguous, "numpy.ascontiguousarray({})")
        address, is_read_only = array.__array_interface__["data"]
        return Array(
            address, array.size, kind, array.itemsize, is_read_only, array.shape, HOST, self, array
        )

    def on_host(self, name: str, array: Any) -> Array:
        return self.describe(name, self.module.ascontiguousarray(array))

    def allocator(self, shape: Shape, dtype: str, gpu: int, like: Any) -> Callable[[], Any]:
        return partial(self.module.empty, shape, _numpy_dtype(dtype))


class _CuPy(Library):
    def describe(self, name: str, array: Any) -> Array:
        kind = _kind_of(name, array.dtype)
        _require_contiguous(name, array.flags.c_contiguous, "cupy.ascontiguousarray({})")
        address, gpu = array.data.ptr, array.data.device_id
        return Array(
            address, array.size, kind, array.itemsize, False, array.shape, gpu, self, array
        )

    def on_host(self, name: str, array: Any) -> Array:
        return on_host(name, array.get())._replace(library=self)

    def allocator(self, shape: Shape, dtype: str, gpu: int, like: Any) -> Callable[[], Any]:
        return lambda: self.module.empty(shape, _numpy_dtype(dtype))

    def copy_of(self, memory: memoryview, shape: Shape, dtype: str, gpu: int) -> Any:
        return self.module.asarray(super().copy_of(memory, shape, dtype, gpu))

    def current_stream(self, gpu: int) -> int:
        return int(self.module.cuda.get_current_stream(gpu).ptr)

    def precision_settings(self) -> list[object]:
        return [os.environ.get("CUPY_TF32")]


@cache
def _torch_kind(dtype: Any) -> Kind:
    name = str(dtype).removeprefix("torch.")
    if name == "bfloat16":
        return Kind.bfloat
    # The 8-bit floats are structs in CUDA, as complex numbers are.
    is_plain = name.rstrip("0123456789") in ("bool", "int", "uint", "float")
    return _KINDS[name[0]] if is_plain else Kind.structure


class _Torch(Library):
    def describe(self, name: str, array: Any) -> Array:
        if not (array.is_cuda or array.is_cpu) or array.layout is not self.module.strided:
            raise refusal(
                f"'{name}' is a {array.layout} tensor on {array.device}",
                "pass a dense tensor on a CUDA device",
            )
        _require_contiguous(name, array.is_contiguous(), "{}.contiguous()")
        if array.is_conj() or array.is_neg():
            raise refusal(
                f"'{name}' is a view whose memory holds other signs", f"pass {name}.clone()"
            )
        kind, item_bytes = _torch_kind(array.dtype), array.element_size()
        shape, gpu = tuple(array.shape), array.get_device()
        return Array(
            array.data_ptr(), array.numel(), kind, item_bytes, False, shape, gpu, self, array
        )

    def on_host(self, name: str, array: Any) -> Array:
        return self.describe(name, array.detach().cpu().resolve_conj().resolve_neg().contiguous())

    def allocator(self, shape: Shape, dtype: str, gpu: int, like: Any) -> Callable[[], Any]:
        torch = self.module
        device = torch.device("cpu") if gpu == HOST else torch.device("cuda", gpu)
        # It takes half the time of torch.empty, which has overloads to try.
        strides = [
            math.prod(max(each, 1) for each in shape[axis + 1 :]) for axis in range(len(shape))
        ]
        return partial(
            torch.empty_strided, shape, tuple(strides), dtype=getattr(torch, dtype), device=device
        )

    def copy_of(self, memory: memoryview, shape: Shape, dtype: str, gpu: int) -> Any:
        array = self.allocator(shape, dtype, gpu, None)()
        if memory.nbytes:
            array.copy_(self.module.frombuffer(memory, dtype=array.dtype).view(shape))
        return array

    def converted(self, array: Any, dtype: str) -> Any:
        return array.to(getattr(self.module, dtype))

    def current_stream(self, gpu: int) -> int:
        return int(self.module.cuda.current_stream(gpu).cuda_stream)

    def precision_settings(self) -> list[object]:
        matmul, cudnn = self.module.backends.cuda.matmul, self.module.backends.cudnn
        is_recent = hasattr(cudnn, "conv")  # From 2.9 on, where the older names may raise.
        return [
            matmul.fp32_precision if is_recent else matmul.allow_tf32,
            cudnn.conv.fp32_precision if is_recent else cudnn.allow_tf32,
            matmul.allow_fp16_reduced_precision_reduction,
            matmul.allow_bf16_reduced_precision_reduction,
        ]

    def for_reference(self, gpu: int) -> AbstractContextManager[object]:
        torch, scope = self.module, ExitStack()
        scope.enter_context(torch.autocast("cpu" if gpu == HOST else "cuda", enabled=False))
        # Inside an operator, the dispatcher has turned autograd off.
        for name in ("AutogradFunctionality", "AutogradOther", "ADInplaceOrView"):
            key = getattr(torch._C.DispatchKey, name)
            scope.enter_context(torch._C._SetExcludeDispatchKeyGuard(key, False))
        return scope

    def note_writes(self, arrays: tuple[Any, ...]) -> None:
        """Autograd then refuses a backward pass that needs what they held."""
        for each in arrays:
            self.module.autograd.graph.increment_version(each)

    def introduce(self, calls: _native.RepeatedCalls) -> bool:
        tensor = self.module.Tensor
        api = getattr(tensor, "__dlpack_c_exchange_api__", None)
        if type(api).__name__ != "PyCapsule":  # An older PyTorch.
            return False
        for each in (tensor, self.module.nn.Parameter):
            calls.accept(
                each, api, tensor.is_neg, tensor.is_conj, self.module._C._increment_version
            )
        return True


class _DLPack(Library):
    """Any other. Exporting an array makes it ready for the default stream, which runs then use."""

    has_streams = False

    def describe(self, name: str, array: Any) -> Array:
        cpu, cuda, managed = 1, 2, 13
        try:
            device_type, gpu = array.__dlpack_device__()
            view = _native.import_array(array) if device_type in (cpu, cuda, managed) else None
        except (BufferError, RuntimeError) as error:
            raise refusal(
                f"'{name}' cannot be read through DLPack", "pass a live, dense array on one device"
            ) from error
        if view is None or view.item_bits % 8:
            raise refusal(
                f"'{name}' is on DLPack's device {device_type}, or has elements of part of a byte",
                "pass an array of whole bytes on a CUDA device",
            )
        shape, length = view.shape, math.prod(view.shape)
        is_dense = all(
            shape[axis] == 1 or stride == math.prod(shape[axis + 1 :])
            for axis, stride in enumerate(view.strides)
        )
        _require_contiguous(name, is_dense or length == 0, "a contiguous copy of {}")
        place = HOST if device_type == cpu else gpu
        elements = view.address, length, view.kind, view.item_bits // 8
        return Array(*elements, view.is_read_only, shape, place, self, array, view)

    def on_host(self, name: str, array: Any) -> Array:
        found = self.describe(name, array)
        if found.gpu == HOST:
            return found
        copy = ctypes.create_string_buffer(found.length * found.item_bytes)
        with _driver.using(found.gpu):
            _driver.download(ctypes.addressof(copy), found.address, len(copy))
        return found._replace(address=ctypes.addressof(copy), gpu=HOST, owner=copy)

    def allocator(self, shape: Shape, dtype: str, gpu: int, like: Any) -> Callable[[], Any]:
        def allocate() -> Any:
            if not hasattr(like, "__array_namespace__"):
                raise refusal(
                    f"there is no standard way to make another {type(like).__name__}",
                    "pass every output, and for `scratch` buffers use PyTorch, CuPy or JAX",
                )
            space = like.__array_namespace__()
            return space.empty(shape, dtype=getattr(space, dtype), device=like.device)

        return allocate

    def converted(self, array: Any, dtype: str) -> Any:
        space = array.__array_namespace__()
        return space.astype(array, getattr(space, dtype))


class _Jax(_DLPack):
    def describe(self, name: str, array: Any) -> Array:
        if isinstance(array, self.module.core.Tracer):
            raise refusal(
                f"'{name}' is being traced by JAX", "call the kernel outside jax.jit and jax.grad"
            )
        return super().describe(name, array)._replace(is_read_only=True)

    def allocator(self, shape: Shape, dtype: str, gpu: int, like: Any) -> Callable[[], Any]:
        return lambda: self.module.numpy.zeros(shape, self._held(dtype), device=self._device(gpu))

    def copy_of(self, memory: memoryview, shape: Shape, dtype: str, gpu: int) -> Any:
        on_host = super().copy_of(memory, shape, self._held(dtype), gpu)
        return self.module.device_put(on_host, self._device(gpu))

    def converted(self, array: Any, dtype: str) -> Any:
        return import_module("numpy").asarray(array).astype(dtype, copy=False)

    def wait_for(self, results: object) -> None:
        self.module.block_until_ready(results)

    def precision_settings(self) -> list[object]:
        return [self.module.config.jax_default_matmul_precision, self.module.config.jax_enable_x64]

    def _held(self, dtype: str) -> str:
        if self.module.dtypes.canonicalize_dtype(dtype) != dtype:
            raise refusal(
                f"JAX would narrow {dtype}", "call jax.config.update('jax_enable_x64', True)"
            )
        return dtype

    def _device(self, gpu: int) -> Any:
        if gpu == HOST:
            return self.module.local_devices(backend="cpu")[0]
        devices = self.module.local_devices(backend="gpu")
        return next(each for each in devices if each.local_hardware_id == gpu)


# In the order of preference.
_LIBRARIES: dict[str, tuple[str, type[Library]]] = {
    "torch": ("Tensor", _Torch),
    "cupy": ("ndarray", _CuPy),
    "jax": ("Array", _Jax),
    "numpy": ("ndarray", _NumPy),
}
_by_type: dict[type, Library | None] = {}


def library_of(array: object) -> Library | None:
    if type(array) not in _by_type:
        _by_type[type(array)] = _find_library(array)
    return _by_type[type(array)]


def _find_library(array: object) -> Library | None:
    for name, (type_name, library) in _LIBRARIES.items():
        if isinstance(array, getattr(sys.modules.get(name), type_name, ())):
            return library(sys.modules[name])
    return _DLPack(None) if hasattr(type(array), "__dlpack__") else None


def library_named(name: str) -> Library:
    if name not in _LIBRARIES:
        raise refusal(f"the library is {name!r}", f"choose one of {', '.join(_LIBRARIES)}")
    return _LIBRARIES[name][1](import_module(name))


def first_library(packages: Collection[str], gpu: int) -> Library | None:
    usable = (name for name in _LIBRARIES if name in packages and (name, gpu) != ("cupy", HOST))
    return next(map(library_named, usable), None)


def on_host(name: str, array: object) -> Array:
    if isinstance(array, Array) and array.gpu == HOST:
        return array
    library = library_of(array)
    if library is None:
        raise refusal(
            f"'{name}' is given a {type(array).__name__}",
            "pass a NumPy, CuPy or PyTorch array, or any that has DLPack",
        )
    return library.on_host(name, array)
