"""on_miss="tune": tuning on the arrays of the first call at each size."""

import ctypes
import inspect
import math
import os
import threading
from collections.abc import Callable, Mapping
from typing import Any

from tuner import _driver
from tuner._arrays import HOST, Array, on_host
from tuner._errors import NoResult, refusal
from tuner._native import Kind, Role
from tuner._options import Path, Value
from tuner._reference import identify
from tuner._results import Choice
from tuner._signature import Parameter, Signature, sizes_text
from tuner._tuning import tune

_SETTLED_BY_THE_CALL = {
    *("template", "fixed", "device", "cache"),
    *("inputs", "expected", "sizes", "shapes", "variants", "data"),
}


def _start_of(array: Array, parameter: Parameter, sizes: Mapping[str, int]) -> Array:
    """A call may pass more than the buffer needs."""
    needed = math.prod(parameter.shape_at(sizes)) * parameter.element_bytes // array.item_bytes
    return array._replace(length=min(array.length, needed))


def _as_array(number: float, like: Array) -> Array:
    held: Any
    if isinstance(number, float):
        held, kind = ctypes.c_double(number), Kind.floating
    elif number < 0:
        held, kind = ctypes.c_int64(number), Kind.signed_integer
    else:
        held, kind = ctypes.c_uint64(number), Kind.unsigned_integer
    return Array(ctypes.addressof(held), 1, kind, 8, True, (), HOST, like.library, held)


class FirstUse:
    def __init__(
        self,
        template: Path,
        fixed: Mapping[str, Value] | None,
        cache: Path | None,
        options: Mapping[str, Any],
    ) -> None:
        known = inspect.signature(tune).parameters
        allowed = [each for each in known if each not in _SETTLED_BY_THE_CALL]
        if unknown := [name for name in options if name not in allowed]:
            raise refusal(f"`tuning` has '{unknown[0]}'", f"it may have {', '.join(allowed)}")
        # The program may change folder before they are used.
        self.template = os.path.abspath(template) if os.path.isfile(template) else template
        self.cache = os.path.abspath(cache) if cache else None
        self.lock = threading.RLock()
        self.constants: dict[tuple[int, str], Array] = {}
        self._fixed = dict(fixed or {})
        self._options = {"vary_inputs": True, **options}
        self._tuned: set[tuple[int, ...]] = set()

    def _is_checked_as_asked(self, choice: Choice, gpu: int, arrays: Mapping[str, Array]) -> bool:
        reference = self._options.get("reference")
        if reference is None:
            return True
        key, _ = identify(reference, self._options.get("library"), arrays.values(), gpu)
        return bool(key == (choice.details["reference"] or {}).get("key"))

    def keep_constant(self, gpu: int, name: str, data: Array) -> None:
        size = data.length * data.item_bytes
        copy = ctypes.create_string_buffer(ctypes.string_at(data.address, size), size)
        self.constants[gpu, name] = data._replace(address=ctypes.addressof(copy), owner=copy)

    def needs_tuning(
        self,
        gpu: int,
        sizes: Mapping[str, int],
        arrays: Mapping[str, Array],
        lookup: Callable[..., Choice],
    ) -> bool:
        # With a size of 0 there is nothing to time.
        if (gpu, *sizes.values()) in self._tuned or 0 in sizes.values():
            return False
        try:
            choice = lookup(**sizes)
        except NoResult:
            return True
        if choice.origin != "tuned" or not self._is_checked_as_asked(choice, gpu, arrays):
            return True
        self._tuned.add((gpu, *sizes.values()))
        return False

    def tune(
        self,
        signature: Signature,
        gpu: int,
        stream: int,
        sizes: Mapping[str, int],
        arrays: Mapping[str, Array],
        numbers: Mapping[str, float],
    ) -> None:
        what = f"{signature.name} with {sizes_text(sizes) or 'its one size'}"
        if gpu != HOST:
            with _driver.using(gpu):
                if _driver.is_capturing(stream):
                    raise refusal(
                        f"{what} cannot be tuned while a graph is being captured",
                        "call it once at that size before the capture",
                    )
        parameters = signature.parameters
        inputs = {
            name: on_host(name, array.owner)
            for name, array in arrays.items()
            if parameters[name].role != Role.out
        }
        inputs.update((name, data) for (at, name), data in self.constants.items() if at == gpu)
        given = {name: _start_of(each, parameters[name], sizes) for name, each in inputs.items()}
        if first := next(iter(arrays.values()), None):
            given.update((name, _as_array(each, first)) for name, each in numbers.items())
        (result,) = tune(
            self.template,
            inputs=given,
            sizes=sizes,
            fixed=self._fixed,
            device="cpu" if gpu == HOST else gpu,
            cache=self.cache,
            **self._options,
        )
        if result.best is None:
            raise NoResult(f"tuner: error: tuning {what} gave no winner\n{result.text}")
        self._tuned.add((gpu, *sizes.values()))
