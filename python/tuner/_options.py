"""From Python's values to the forms in which libtuner takes its options."""

import numbers
import operator
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any, SupportsIndex

from tuner import _native
from tuner._arrays import library_of
from tuner._errors import refusal

Path = str | os.PathLike[str]
Value = bool | int | float | str


def source_of(template: Path) -> _native.Source:
    if isinstance(template, str) and "\n" in template:
        return _native.Source.from_text(template)
    return _native.Source(os.fspath(template))


def count_of(what: str, number: SupportsIndex, bits: int = 63, least: int = 0) -> int:
    try:
        count = operator.index(number)
    except TypeError:
        raise refusal(f"{what} is {number!r}", "give an integer") from None
    if not least <= count < 1 << bits:
        raise refusal(f"{what} is {count}", f"give an integer from {least} to 2**{bits} - 1")
    return count


def seconds_of(what: str, number: float | None) -> float | None:
    if number is not None and not (isinstance(number, numbers.Real) and number > 0):
        raise refusal(f"{what} is {number!r}", "give a positive time, as a number of seconds")
    return None if number is None else float(number)


def gpu_of(device: int | str | None) -> int | None:
    """The number in 1, "1" or "cuda:1"."""
    if device is None:
        return None
    numbered = re.fullmatch(r"(?:cuda:)?(-?[0-9]+)", str(device))
    return count_of("the device", int(numbered[1]), 31) if numbered else None


def device_of(device: int | str | None, *, may_be_stored: bool = False) -> _native.Device:
    if (gpu := gpu_of(device)) is not None:
        return _native.Device.gpu(gpu)
    if device is None or str(device) == "cuda":
        return _native.Device.current()
    if str(device) == "cpu":
        return _native.Device.cpu()
    if not may_be_stored:
        raise refusal(
            f"{device!r} is not one device of this machine", "give a GPU's number, or 'cpu'"
        )
    return _native.Device.named(str(device))


def _spelled(value: Any, around: str = "{}") -> str:
    if library_of(value) is not None:  # It may have no dimensions, or be on a GPU.
        value = value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, str):
        return around.format(", ".join(_spelled(each, "({})") for each in value))
    return str(value).lower() if str(value) in ("True", "False") else str(value)


def as_range(sizes: object) -> object:
    """A short `range` is a list like any other, with a verdict for each size."""
    if not isinstance(sizes, range) or not sizes[64:]:
        return sizes
    least, most = sorted((sizes[0], sizes[-1]))
    return f"{least}..{most} step {abs(sizes.step)}"


def assignments(values: Mapping[Any, object] | None) -> dict[str, str]:
    """Each entry as the two sides of an option such as `--size (m, n)=(1, 2), (3, 4)`."""
    return {_spelled(name, "({})"): _spelled(each) for name, each in (values or {}).items()}
