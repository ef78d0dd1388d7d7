"""A template's arithmetic on sizes, forwards and backwards. The sizes may be PyTorch's symbols."""

import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from tuner import _native


def _quotient(a: Any, b: Any) -> Any:
    return a // b if a >= 0 and b > 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _test(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], int]:
    return lambda a, b: 1 if compare(a, b) else 0


_UNARY: dict[str, Callable[[Any], Any]] = {
    "-": operator.neg,
    "~": lambda a: -a - 1,
    "!": lambda a: 1 if a == 0 else 0,
}
_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _quotient,
    "%": lambda a, b: a - _quotient(a, b) * b,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<": _test(operator.lt),
    "<=": _test(operator.le),
    ">": _test(operator.gt),
    ">=": _test(operator.ge),
    "==": _test(operator.eq),
    "!=": _test(operator.ne),
    "ceil_div": lambda a, b: (a + b - 1) // b if b > 0 else -(-a // b),
    "round_up": lambda a, b: _BINARY["ceil_div"](a, b) * b,
    "min": min,
    "max": max,
}


class Term(NamedTuple):
    operation: str
    leaf: Any  # The constant, or the name of the size.
    operands: tuple["Term", ...]
    sizes: frozenset[str]

    def at(self, sizes: Mapping[str, Any]) -> Any:
        operation, operands = self.operation, self.operands
        if not operands:
            return sizes[self.leaf] if operation == "size" else self.leaf
        first = operands[0].at(sizes)
        if operation == "?":
            return operands[1 if first != 0 else 2].at(sizes)
        if operation in ("&&", "||"):
            is_settled = bool(first != 0) == (operation == "||")
            return 1 if (first if is_settled else operands[1].at(sizes)) != 0 else 0
        if len(operands) == 1:
            return _UNARY[operation](first)
        return _BINARY[operation](first, operands[1].at(sizes))

    def solve(self, result: Any, known: Mapping[str, Any]) -> dict[str, Any]:
        """The one unknown size, if only one value of it can give that result. It may not."""
        if self.operation == "size":
            return {} if self.leaf in known else {self.leaf: result}
        is_open = [not each.sizes <= known.keys() for each in self.operands]
        if is_open not in ([True, False], [False, True]):
            return {}
        unknown, other = self.operands if is_open[0] else reversed(self.operands)
        value = other.at(known)
        if self.operation == "+":
            return unknown.solve(result - value, known)
        if self.operation == "-":
            return unknown.solve(result + value if is_open[0] else value - result, known)
        if self.operation == "*" and value != 0:
            return unknown.solve(result // value, known)
        if self.operation == "<<" and is_open[0]:
            return unknown.solve(result >> value, known)
        return {}

    def __str__(self) -> str:
        if not self.operands:
            return str(self.leaf)
        if self.operation[0].isalpha():
            return f"{self.operation}({self.operands[0]}, {self.operands[1]})"
        parts = [
            f"({each})" if each.operands and each.operation != "*" else str(each)
            for each in self.operands
        ]
        if len(parts) == 3:
            return "{} ? {} : {}".format(*parts)
        return self.operation + parts[0] if len(parts) == 1 else f" {self.operation} ".join(parts)


def _combined(operation: str, *operands: Term) -> Term:
    return Term(operation, None, operands, frozenset().union(*(each.sizes for each in operands)))


def product_of(first: Term, *others: Term) -> Term:
    return _combined("*", first, product_of(*others)) if others else first


def term_from(term: _native.Term, size_names: list[str]) -> Term:
    if term.operation == "size":
        return Term("size", size_names[term.value], (), frozenset([size_names[term.value]]))
    if term.operation == "constant":
        return Term("constant", term.value, (), frozenset())
    return _combined(term.operation, *(term_from(each, size_names) for each in term.operands))
