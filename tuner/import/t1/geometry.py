"""The grid and the block."""

import ast
from functools import reduce

from . import terms
from .draft import Draft, Json, Refusal, directive
from .syntax import Node, applied, integer_in, literal, named, operation, rewrite
from .variables import Variable

AXES = "xyz"
KERNEL_TUNER_BLOCK = {"x": 256, "y": 1, "z": 1}


def rounded_up(count: Node, divisor: Node) -> Node:
    if 1 in (integer_in(count), integer_in(divisor)):
        return count
    return applied("ceil", operation(count, "/", divisor))


class Geometry:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.kernel = draft.kernel
        self.lets = ""
        problem = self.read_problem_size()
        self.divisors = {a: self.kernel[f"GridDiv{a.upper()}"].one_or_many() for a in AXES}
        self.is_divided = self.is_kernel_tuners()
        block = {axis: self.block_extent(axis) for axis in AXES}
        grid = {axis: self.grid_extent(axis, problem[axis], block[axis]) for axis in AXES}
        with draft.at(self.kernel):
            self.text = f"{self.extents_text(grid)}, {self.extents_text(block)}"
            self.define_if_used("block_size_", block)
            self.define_if_used("grid_size_", grid)

    def extent(self, node: Json) -> Node:
        """Both tuners drop an extent's fraction."""
        with self.draft.at(node):
            whole = self.draft.expression(node)
            if integer_in(whole) is None:
                whole = applied("int", whole)
            self.draft.translator.integer(whole)
        return whole

    def read_problem_size(self) -> dict[str, Node]:
        given = self.kernel["ProblemSize"]
        if len(given.items) > len(AXES):
            self.draft.fail(given.items[len(AXES)], "a problem has at most three sizes")
        sizes = {}
        for axis, item in zip(AXES, given.one_or_many(), strict=False):
            sizes[axis] = self.extent(item)
            if (size := integer_in(sizes[axis]) or 0) > 1:
                name = self.draft.claim_name(f"problem_size_{axis}")
                self.lets += directive("let", f"{name} = {size}")
                self.draft.variables[name] = Variable(name, [size], [str(size)], is_param=False)
                sizes[axis] = named(name)
        if given:
            listed = ast.List(list(sizes.values()), ast.Load())
            self.draft.constants["ProblemSize"] = listed if given.is_container else sizes["x"]
        return dict.fromkeys(AXES, literal(1)) | sizes

    def is_kernel_tuners(self) -> bool:
        """Whether the grid is Kernel Tuner's, and not KTT's."""
        has_divisors = any(self.divisors.values())
        if self.kernel["ProblemSize"]:
            has_param = "block_size_x" in self.draft.variables
            return has_divisors or has_param or not self.kernel["GlobalSize"]
        self.draft.member(self.kernel, "LocalSize")
        if has_divisors:
            self.draft.leave_out("GridDiv: there is no ProblemSize; the grid is GlobalSize")
        return False

    def block_extent(self, axis: str) -> Node:
        """Kernel Tuner ignores LocalSize, so its files may have anything there."""
        given, usual = self.kernel["LocalSize"][axis.upper()], KERNEL_TUNER_BLOCK[axis]
        has_param = f"block_size_{axis}" in self.draft.variables
        try:
            if given and not (self.is_divided and has_param):
                return self.extent(given)
        except Refusal:
            if not self.kernel["ProblemSize"]:
                raise
            self.draft.leave_out(
                f"LocalSize {given.key} `{given.text:.80}`: it cannot be worked out; "
                f"the block has Kernel Tuner's {usual} there"
            )
        return named(f"block_size_{axis}") if has_param else literal(usual)

    def grid_extent(self, axis: str, problem: Node, block: Node) -> Node:
        if self.is_divided:
            factors = [self.extent(item) for item in self.divisors[axis]] or [block]
            return rounded_up(problem, reduce(lambda a, b: operation(a, "*", b), factors))
        given = self.draft.member(self.kernel, "GlobalSize")[axis.upper()]
        extent = self.extent(given) if given else literal(1)
        counts_threads = (self.kernel["GlobalSizeType"] or self.kernel["Language"]).text == "OpenCL"
        return rounded_up(extent, block) if counts_threads else extent

    def extents_text(self, extents: dict[str, Node]) -> str:
        parts = [self.draft.translator.integer(node) for node in extents.values()]
        while len(parts) > 1 and parts[-1].text == "1":
            parts.pop()
        is_plain = len(parts) == 1 and ">" not in parts[0].text
        return parts[0].text if is_plain else terms.call("dim3", *parts).text

    def define_if_used(self, stem: str, extents: dict[str, Node]) -> None:
        """Kernel Tuner defines these macros for every kernel."""
        identifiers = self.draft.source.identifiers  # None if the file is missing.
        for axis, extent in extents.items():
            name = stem + axis
            is_used = name in identifiers if identifiers else stem == "block_size_"
            if is_used and name not in self.draft.variables and self.kernel["ProblemSize"]:
                value = self.draft.translator.integer(rewrite(extent, self.for_preprocessor))
                self.draft.macros += f"#define {name} ({value.text})\n"

    def for_preprocessor(self, node: Node) -> Node:
        """It knows neither `let`s nor ceil_div."""
        variables = self.draft.variables
        match node:
            case ast.Name(name) if name in variables and len(variables[name].values) == 1:
                return literal(variables[name].values[0])
            case ast.Call(ast.Name("ceil"), [ast.BinOp(top, ast.Div(), bottom)]):
                padded = operation(operation(top, "+", bottom), "-", literal(1))
                return operation(padded, "//", bottom)
        return node
