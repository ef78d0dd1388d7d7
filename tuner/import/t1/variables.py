"""Answers questions about an expression by trying the values of its names."""

import itertools
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from . import terms
from .evaluate import Steps, Undefined, evaluator
from .syntax import Node, Unsupported, free_names
from .terms import Term, infix, joined

MOST_COMBINATIONS = 50_000


@dataclass
class Variable:
    spelling: str  # In the template.
    values: list[Any]
    literals: list[str]  # Each value as the template writes it.
    is_param: bool = True

    @property
    def is_integer(self) -> bool:
        return all(isinstance(value, int) for value in self.values)

    def is_among(self, chosen: list[int]) -> Term:
        name = Term(self.spelling)
        if self.is_integer and len(chosen) >= 3:
            low, high = (end(self.values[at] for at in chosen) for end in (min, max))
            if sum(low <= value <= high for value in self.values) == len(chosen):
                ends = ((">=", low, min(self.values)), ("<=", high, max(self.values)))
                bounds = [infix(name, op, terms.number(at)) for op, at, end in ends if at != end]
                return joined(bounds, "&&")
        if 2 * len(chosen) <= len(self.values):
            return joined((infix(name, "==", Term(self.literals[at])) for at in chosen), "||")
        others = sorted(set(range(len(self.values))) - set(chosen))
        return joined((infix(name, "!=", Term(self.literals[at])) for at in others), "&&")


class Variables(dict[str, Variable]):
    def __init__(self) -> None:
        self.steps = Steps()

    def __missing__(self, name: str) -> Variable:
        raise Unsupported(f"'{name}' is not a tuning parameter")

    def constant(self, node: Node) -> Any:
        return evaluator(node, self.steps)({})

    def can_try_all(self, node: Node) -> bool:
        return math.prod(len(self[name].values) for name in free_names(node)) <= MOST_COMBINATIONS

    def values_of(self, *nodes: Node) -> Iterator[list[Any]]:
        """For each combination of the first's names, or a sample. None where there is no value."""
        names = free_names(nodes[0])
        lists = [self[name].values for name in names]
        chance = random.Random(1)
        sample = (tuple(map(chance.choice, lists)) for _ in range(MOST_COMBINATIONS))
        evaluators = [evaluator(node, self.steps) for node in nodes]
        for row in itertools.product(*lists) if self.can_try_all(nodes[0]) else sample:
            results = []
            for evaluate in evaluators:
                try:
                    results.append(evaluate(dict(zip(names, row, strict=True))))
                except Undefined:
                    results.append(None)
            yield results

    def by_cases(self, node: Node) -> Term:
        """`MODE == tile && BLOCK <= 128 || …`. Where the expression has no value, this is 0."""
        if not self.can_try_all(node):
            raise Unsupported(
                "it is more than integer arithmetic, and its params have over "
                f"{MOST_COMBINATIONS:,} combinations to list"
            )
        table = tuple(whole(value or 0) for (value,) in self.values_of(node))
        return cases_of(table, [self[name] for name in free_names(node)])


def whole(value: Any) -> int:
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        return int(value)
    raise Unsupported(f"it can be {value!r:.80}, which is not a whole number")


def cases_of(table: tuple[int, ...], axes: list[Variable]) -> Term:
    if len(set(table)) == 1:
        return terms.number(table[0])
    # The values of the first axis, grouped by what the others then decide.
    stride = len(table) // len(axes[0].values)
    groups: dict[tuple[int, ...], list[int]] = {}
    for at in range(len(axes[0].values)):
        groups.setdefault(table[at * stride : (at + 1) * stride], []).append(at)
    cases = [(groups[part], cases_of(part, axes[1:])) for part in sorted(groups)]
    result = cases[0][1]
    if len(cases) > 1 and set(table) == {0, 1}:
        tests = [(axes[0].is_among(chosen), rest) for chosen, rest in cases if rest.text != "0"]
        return joined((t if rest.text == "1" else infix(t, "&&", rest) for t, rest in tests), "||")
    for chosen, rest in cases[1:]:
        result = terms.choice(axes[0].is_among(chosen), rest, result)
    return result
