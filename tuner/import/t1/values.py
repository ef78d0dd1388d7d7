"""The operators and functions that expressions may use, with limits on what they may build."""

import builtins
import math
import operator
from collections.abc import Callable, Collection, Iterable
from typing import Any

from .syntax import Unsupported

MOST_ITEMS = 1_000_000
MOST_CHARACTERS = 10_000
MOST_BITS = 1024  # On the way to a result, which has 64.

Function = Callable[..., Any]


def check_length(length: float, of: object = ()) -> None:
    if isinstance(of, str) and length > MOST_CHARACTERS:
        raise Unsupported(f"a string may have at most {MOST_CHARACTERS:,} characters")
    if length > MOST_ITEMS:
        raise Unsupported(f"a list may have at most {MOST_ITEMS:,} items")


def check_bits(bits: float, most: int = MOST_BITS) -> None:
    if bits > most:
        raise Unsupported("a number does not fit in 64 bits")


def checked(value: Any) -> Any:
    if isinstance(value, int):
        check_bits(value.bit_length())
    elif isinstance(value, set):
        return ordered_set(sorted(value))
    elif isinstance(value, Collection):
        check_length(len(value), value)
    return value


def ordered_set(items: Iterable[Any] = ()) -> Any:
    """Python's own order for strings changes from run to run."""
    return dict.fromkeys(items).keys()


def multiply(left: Any, right: Any) -> Any:
    for items, count in ((left, right), (right, left)):
        if isinstance(items, Collection) and isinstance(count, int):
            check_length(len(items) * count, items)
    return left * right


def power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int):
        check_bits((base.bit_length() - 1) * exponent)
    return base**exponent


def shift_left(number: int, count: int) -> int:
    check_bits(count)
    return number << count


def arange(*bounds: Any) -> list[Any]:
    start, stop, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    check_length((stop - start) / step)
    return [start + at * step for at in range(math.ceil((stop - start) / step))]


def product(factors: Iterable[Any]) -> Any:
    result = 1
    for factor in factors:
        result = checked(multiply(result, factor))
    return result


def listed(function: Function) -> Function:
    return lambda *arguments: list(function(*arguments))


def members(module: object, names: str) -> dict[str, Function]:
    return {name: getattr(module, name) for name in names.split()}


UNARY: dict[str, Function] = {
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
    "!": operator.not_,
}
BINARY: dict[str, Function] = {
    **{"+": operator.add, "-": operator.sub, "*": multiply, "**": power},
    **{"/": operator.truediv, "//": operator.floordiv, "%": operator.mod},
    **{"<<": shift_left, ">>": operator.rshift},
    **{"&": operator.and_, "|": operator.or_, "^": operator.xor},
    **{"==": operator.eq, "!=": operator.ne, "is": operator.is_, "is not": operator.is_not},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    "in": lambda item, items: item in items,
    "not in": lambda item, items: item not in items,
}
FUNCTIONS: dict[str, Function] = {
    **members(builtins, "range list tuple dict sorted len min max sum all any"),
    **members(builtins, "abs round divmod int float bool str"),
    **members(math, "floor ceil trunc fabs sqrt isqrt exp log log2 log10 gcd lcm sin cos tan tanh"),
    **{
        name: listed(each)
        for name, each in members(builtins, "reversed zip enumerate map filter").items()
    },
    **{"set": ordered_set, "pow": power, "arange": arange, "prod": product},
}
METHODS = frozenset(
    ("bit_length", "count", "index", "get", "keys", "values", "items")
    + ("split", "strip", "lower", "upper", "startswith", "endswith")
)
