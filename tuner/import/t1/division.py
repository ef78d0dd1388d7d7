"""Rewrites Python's `/`, which gives a float, with the integers that a template has.

It takes arithmetic to be exact and divisors to be positive, so its results must be checked.
"""

import ast
from fractions import Fraction

from .syntax import (
    Node,
    Unsupported,
    applied,
    comparison,
    integer_in,
    literal,
    node_count,
    operation,
    symbol_of,
)


def times(left: Node, right: Node) -> Node:
    if node_count(left) + node_count(right) > 500:
        raise Unsupported("its fractions are nested too deeply")
    if integer_in(left) == 1:
        return right
    return left if integer_in(right) == 1 else operation(left, "*", right)


def fraction_of(node: Node) -> tuple[Node, Node]:
    match node:
        case ast.Constant(float(value)) if abs(value) < 1e12 and round(value, 6) == value:
            exact = Fraction(repr(value))
            return literal(exact.numerator), literal(exact.denominator)
        case ast.Call(ast.Name("float"), [argument]):
            return fraction_of(argument)
        case ast.UnaryOp(ast.USub() as op, operand):
            top, bottom = fraction_of(operand)
            return ast.UnaryOp(op, top), bottom
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.Div() | ast.Mod(), right):
            (a, b), symbol, (c, d) = fraction_of(left), symbol_of(node.op), fraction_of(right)
            if symbol == "/":
                return times(a, d), times(b, c)
            if symbol == "*":
                return operation(a, "*", c), times(b, d)
            return operation(times(a, d), symbol, times(c, b)), times(b, d)
    return node, literal(1)


def is_whole(node: Node) -> bool:
    return integer_in(fraction_of(node)[1]) == 1


def without_fractions(node: Node) -> Node | None:
    """Of a comparison, `//` or rounding. A `/` is left only in int(a / b) and ceil(a / b)."""
    match node:
        case ast.Call(ast.Name("int" | "floor" | "ceil" as name), [value]) if not is_whole(value):
            top, bottom = fraction_of(value)
            if name == "floor":
                return operation(top, "//", bottom)
            return applied(name, operation(top, "/", bottom))
        case ast.Compare(left, [op], [right]) | ast.BinOp(left, ast.FloorDiv() as op, right):
            symbol = symbol_of(op)
            if "i" in symbol or (is_whole(left) and is_whole(right)):  # `in` and `is`.
                return None
            (a, b), (c, d) = fraction_of(left), fraction_of(right)
            if symbol == "//":
                return operation(times(a, d), symbol, times(c, b))
            return comparison(times(a, d), symbol, c if integer_in(c) == 0 else times(c, b))
    return None
