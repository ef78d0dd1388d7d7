"""A Python function as the oracle and the baseline of a tuning."""

import ctypes
import hashlib
import inspect
import numbers
import struct
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial
from importlib import import_module
from typing import Any

from tuner import _driver, _native
from tuner._arrays import HOST, Array, Library, first_library, library_named, library_of, on_host
from tuner._errors import Error, InputError, refusal
from tuner._fingerprint import fingerprint_of
from tuner._native import Role
from tuner._options import Path, device_of, gpu_of
from tuner._results import value_from
from tuner._signature import Parameter, Signature, sizes_text
from tuner._timing import times_us

Places = Mapping[str, tuple[int, int]]  # The address and the size of each, in host memory.

_FORMATS = {
    **{"bool": "?", "int8": "b", "int16": "h", "int32": "i", "int64": "q"},
    **{"uint8": "B", "uint16": "H", "uint32": "I", "uint64": "Q"},
    **{"float16": "e", "float32": "f", "float64": "d"},
}
_is_running = ContextVar("is_running", default=False)


def require_outside_reference() -> None:
    if _is_running.get():
        raise refusal(
            "a reference cannot start a tuning, since the one that called it holds the device",
            "tune what it uses beforehand",
        )


def _value_of(parameter: Parameter, data: bytes) -> object:
    if parameter.dtype == "bfloat16" and parameter.lanes == 1:
        return struct.unpack("f", b"\0\0" + data)[0]
    if parameter.lanes > 1 or parameter.dtype not in _FORMATS:
        return data
    return struct.unpack(_FORMATS[parameter.dtype], data)[0]


def identify(
    function: object, library_name: str | None, inputs: Iterable[Array], gpu: int
) -> tuple[str, Library]:
    """Its key in the cache, and the library whose arrays it is given."""
    key, packages = fingerprint_of(function)
    library = (
        (library_named(library_name) if library_name else None)
        or next((each.library for each in inputs if each.library.module), None)
        or first_library(packages, gpu)
        or first_library(sys.modules, gpu)
        or library_named("numpy")
    )
    module = library.module
    parts = [key, module.__name__, str(module.__version__), *library.precision_settings()]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32], library


class _Failure(Exception):
    """The function has no answer for these inputs."""


class Reference:
    """What tuner._native calls. It reads `name` and `key`."""

    def __init__(
        self,
        function: Callable[..., object],
        source: _native.Source,
        device: int | str | None,
        cache: Path | None,
        library: str | None,
        inputs: Iterable[Array],
    ) -> None:
        if not callable(function):
            raise refusal(
                f"the reference is a {type(function).__name__}",
                "pass a function; arrays go in `expected`",
            )
        self._function = function
        self._open = partial(_native.Kernel, source, cache or "", device_of(device))
        self._signatures: dict[tuple[str, ...], Signature] = {}
        gpu = HOST if str(device) == "cpu" else gpu_of(device)
        gpu = _native.current_device() if gpu is None else gpu
        self.key, self._library = identify(function, library, inputs, gpu)
        self.name = str(getattr(function, "__name__", type(function).__name__))
        self._gpu = HOST if self._library.module.__name__ == "numpy" else gpu
        self._usual_integers: dict[tuple[int, ...], list[bytes]] = {}
        self.failures: list[tuple[str, str]] = []  # Where, and how.
        self._last_cause: BaseException | None = None

    def cause_of(self, error: InputError) -> BaseException | None:
        is_ours = self.failures and self.failures[-1][1][:200] in str(error)
        return self._last_cause if is_ours else None

    def failure_notice(self) -> str:
        where, how = self.failures[0]
        return (
            f"{self.name} failed on {len(self.failures)} of its calls, so those checks were left "
            f"out. First, with {where}, it {how}"
        )

    def answer(
        self, values: list[int], fixed: dict[str, str], inputs: Places, outputs: Places, copies: int
    ) -> list[float] | str:
        """Fills `outputs`; or times the function, if there are to be copies of its inputs."""
        signature = self._signature_for(fixed)
        sizes = dict(zip(signature.size_names, values, strict=True))
        known = {**sizes, **{name: value_from(text) for name, text in fixed.items()}}
        gpu = HOST if self._may_index_out_of_range(signature, sizes, inputs) else self._gpu
        is_here = gpu == HOST or gpu == _native.current_device()
        try:
            with nullcontext() if is_here else _driver.using(gpu):
                with self._failing("could not be given its inputs:", Error):
                    sets = [self._inputs(signature, sizes, inputs, gpu) for _ in range(copies or 1)]
                calls = [self._bound(signature, {**known, **each}) for each in sets]
                with self._failing("raised"), self._library.for_reference(gpu):
                    if copies:
                        return times_us(calls, self._library, gpu)
                    returned = calls[0]()
                    self._library.wait_for(returned)
                results = self._results(signature, returned, sets[0])
                with self._failing("gave a result that cannot be read:", Error):
                    for name, place in outputs.items():
                        self._store(signature.parameters[name], results[name], *place)
        except _Failure as failure:
            self.failures.append((sizes_text(sizes) or "its one size", str(failure)))
            return str(failure)
        return []

    @contextmanager
    def _failing(self, words: str, passed_on: type[Exception] = _Failure) -> Iterator[None]:
        token = _is_running.set(True)
        self._last_cause = None
        try:
            yield
        except (_Failure, passed_on):
            raise
        except Exception as error:
            self._last_cause = error
            message = str(error).strip().partition("\n")[0][:500]
            library = self._library.module.__name__
            raise _Failure(
                f"{words} {type(error).__name__} with library={library!r}: {message}"
            ) from None
        finally:
            _is_running.reset(token)

    def _signature_for(self, fixed: dict[str, str]) -> Signature:
        key = tuple(fixed.values())
        if key not in self._signatures:
            self._signatures[key] = Signature(self._open(fixed, _native.OnMiss.nearest))
            self._require_bounded_indices(self._signatures[key])
        return self._signatures[key]

    def _require_bounded_indices(self, signature: Signature) -> None:
        if self._gpu == HOST or self._library.module.__name__ != "torch":
            return
        for each in signature.parameters.values():
            is_drawn = each.role not in (Role.out, Role.scalar) and not each.has_init
            if is_drawn and each.dtype in ("int32", "int64"):
                raise refusal(
                    f"'{each.name}' has no INIT, so {self.name} would be given any integers, and "
                    "on a GPU an index out of range ruins PyTorch's context",
                    f"give its range in the template: {each.name}[{each.length}] = random(0, 99)",
                )

    def _may_index_out_of_range(
        self, signature: Signature, sizes: Mapping[str, int], places: Places
    ) -> bool:
        """Whether indices come with another integer than at first. The host survives that."""
        integers = [
            each
            for each in signature.parameters.values()
            if "int" in each.dtype and not each.is_struct and each.name in places
        ]
        values = [ctypes.string_at(*places[e.name]) for e in integers if e.role == Role.scalar]
        is_usual = self._usual_integers.setdefault(tuple(sizes.values()), values) == values
        has_indices = any(
            each.role != Role.scalar and each.dtype in ("int32", "int64") for each in integers
        )
        return has_indices and not is_usual and self._library.module.__name__ == "torch"

    def _inputs(
        self, signature: Signature, sizes: Mapping[str, int], places: Places, gpu: int
    ) -> dict[str, object]:
        given: dict[str, object] = {}
        for name, parameter in signature.parameters.items():
            if parameter.role == Role.out:
                continue
            if name not in places:
                given[name] = None
                continue
            address, size = places[name]
            memory = memoryview((ctypes.c_char * size).from_address(address))
            if parameter.role == Role.scalar:
                given[name] = _value_of(parameter, bytes(memory))
            else:
                shape = parameter.with_lanes(parameter.shape_at(sizes))
                given[name] = self._library.copy_of(memory, shape, parameter.dtype, gpu)
        return given

    def _bound(self, signature: Signature, known: dict[str, object]) -> Callable[[], object]:
        """By name if the function has all the template's names, and else in the order declared."""
        names = signature.names_of(Role.input, Role.inout, Role.scalar)
        try:
            own = inspect.signature(self._function)
        except (TypeError, ValueError):  # It is built in.
            return partial(self._function, *(known[name] for name in names))
        takes = [
            name
            for name, each in own.parameters.items()
            if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        ]
        in_order = [] if set(names) <= set(takes) else [known[name] for name in names]
        try:
            taken = own.bind_partial(*in_order).arguments
            by_name = {name: known[name] for name in takes if name in known and name not in taken}
            own.bind(*in_order, **by_name)
        except TypeError as error:
            others = [name for name in known if name not in names]
            raise refusal(
                f"{self.name} cannot be called as the reference of {signature.name}: {error}",
                f"it must take ({', '.join(names)})"
                + (f", and may also name {', '.join(others)}" if others else ""),
            ) from None
        return partial(self._function, *in_order, **by_name)

    def _results(
        self, signature: Signature, returned: object, inputs: dict[str, object]
    ) -> dict[str, object]:
        """An `inout` that is not returned was changed in place."""
        names = signature.names_of(Role.out, Role.inout)
        fresh = signature.names_of(Role.out)
        if isinstance(returned, Mapping):
            if set(fresh) <= returned.keys() <= set(names):
                return {**inputs, **returned}
            found = f"the names {', '.join(map(str, returned))}"
        else:
            is_several = isinstance(returned, tuple | list)
            values: Any = returned if is_several else () if returned is None else (returned,)
            for each in (names, fresh):
                if len(values) == len(each):
                    return {**inputs, **dict(zip(each, values, strict=True))}
            found = "None" if returned is None else f"{len(values)} results"
        raise refusal(f"{self.name} returns {found}", f"it must return {', '.join(names)}")

    def _store(self, parameter: Parameter, result: Any, address: int, size: int) -> None:
        name = f"{parameter.name} from {self.name}"
        if isinstance(result, numbers.Number) or type(result).__module__ == "numpy":
            result = import_module("numpy").asarray(result)
        library = library_of(result)
        if library is None:
            raise refusal(f"{name} is a {type(result).__name__}", "return an array or a number")
        dtype = parameter.dtype
        if "complex" in str(result.dtype) and not dtype.startswith("complex"):
            if parameter.lanes != 2 or dtype not in ("float32", "float64"):
                raise refusal(f"{name} is complex", f"return {dtype}")
            dtype = f"complex{8 * parameter.element_bytes}"
        if not parameter.is_struct:
            result = library.converted(result, dtype)
        array = on_host(name, result)
        found = array.length * array.item_bytes
        if found != size and not (parameter.is_partly_compared and found < size):
            raise _Failure(
                f"gave '{parameter.name}' the shape {tuple(array.shape)}, where "
                f"{parameter.length} is {size // parameter.element_bytes}"
            )
        ctypes.memmove(address, array.address, found)
        ctypes.memset(address + found, 0, size - found)
