"""Writes a generator, which is Python in the index `i`, as C++ with the same values."""

import ast
import math
from typing import Any, NamedTuple

from . import terms
from .evaluate import Steps, evaluator
from .syntax import Node, Unsupported, comparison, free_names, links_of, symbol_of
from .terms import Term, call, infix, joined

REAL_FUNCTIONS = ("sqrt", "exp", "log", "log2", "log10", "sin", "cos", "tan", "tanh", "fabs", "pow")
ROUNDINGS = {"int": "trunc", "trunc": "trunc", "floor": "floor", "ceil": "ceil", "round": "rint"}


class Value(NamedTuple):
    term: Term  # A `long long`, a `bool` or a `double`.
    is_real: bool = False
    is_natural: bool = False  # Known not to be negative.

    @property
    def real(self) -> Term:
        return self.term if self.is_real else call("double", self.term)


def constant(value: Any) -> Value:
    if isinstance(value, int):
        plain = terms.number(value)
        wide = Term(plain.text + "LL", plain.precedence)
        return Value(plain if abs(value) < 256 else wide, False, value >= 0)
    if isinstance(value, float) and math.isfinite(value):
        return Value(Term(repr(value), terms.PREFIX if value < 0 else terms.TIGHTEST), True)
    raise Unsupported(f"{value!r:.80} is not a finite number")


def choice(test: Term, if_true: Value, if_false: Value) -> Value:
    term = terms.choice(test, if_true.term, if_false.term)
    return Value(term, if_true.is_real or if_false.is_real)


def as_integer(term: Term) -> Value:
    return Value(Term(f"(long long){term.operand(terms.TIGHTEST)}", terms.PREFIX))


def operation(left: Value, symbol: str, right: Value) -> Value:
    is_real = left.is_real or right.is_real
    if symbol == "/":
        return Value(infix(left.real, "/", right.term), True)
    if symbol == "**":
        return Value(call("pow", left.real, right.real), True)
    if symbol == "<<":
        return Value(infix(as_integer(left.term).term, symbol, right.term))
    if left.is_natural and right.is_natural and symbol != "-":
        return Value(infix(left.term, symbol.replace("//", "/"), right.term), False, True)
    if symbol not in ("//", "%"):
        return Value(infix(left.term, symbol, right.term), is_real)
    if not is_real:
        return Value(terms.floored(left.term, symbol, right.term))
    quotient = call("floor", infix(left.real, "/", right.term))
    rest = infix(left.term, "-", infix(quotient, "*", right.term))
    return Value(quotient if symbol == "//" else rest, True)


def function(name: str, arguments: list[Value]) -> Value:
    match name, arguments:
        case "min" | "max", [one, other, *rest]:
            chosen = choice(infix(other.term, "<" if name == "min" else ">", one.term), other, one)
            return function(name, [chosen, *rest]) if rest else chosen
        case "abs", [value]:
            return function("max", [value, Value(terms.prefix("-", value.term), value.is_real)])
        case "float", [value]:
            return Value(value.real, True)
        case "bool", [value]:
            return Value(infix(value.term, "!=", Term("0")))
        case _, [value] if name in ROUNDINGS:
            return as_integer(call(ROUNDINGS[name], value.term)) if value.is_real else value
    if name not in REAL_FUNCTIONS or len(arguments) != (2 if name == "pow" else 1):
        raise Unsupported(f"{name}() has no counterpart in C++")
    return Value(call(name, *(each.real for each in arguments)), True)


class Generator:
    def __init__(self, steps: Steps) -> None:
        self.steps = steps
        self.names = {"i": as_integer(Term("i"))._replace(is_natural=True)}

    def items(self, node: Node) -> list[Value]:
        if isinstance(node, (ast.List, ast.Tuple)):
            return [self.write(each) for each in node.elts]
        items = evaluator(node, self.steps)({})
        if not isinstance(items, (list, tuple, range)):
            raise Unsupported(f"{items!r:.80} is not a list")
        return [constant(each) for each in items]

    def write(self, node: Node) -> Value:
        self.steps.spend(100)
        if not free_names(node):
            return constant(evaluator(node, self.steps)({}))
        match node:
            case ast.Name(name) if name in self.names:
                return self.names[name]
            case ast.Name(name):
                raise Unsupported(f"data may depend on `i` alone, not on '{name}'")
            case ast.UnaryOp(op, operand):
                term, is_real, _ = self.write(operand)
                return Value(terms.prefix(symbol_of(op), term), is_real and symbol_of(op) != "!")
            case ast.BinOp(left, operator, right):
                one, other = self.write(left), self.write(right)
                value = operation(one, symbol_of(operator), other)
                stays_whole = not one.is_real and other.is_natural
                if isinstance(operator, ast.Pow) and stays_whole:
                    return as_integer(call("rint", value.term))
                return value
            case ast.IfExp(test, body, orelse):
                return choice(self.write(test).term, self.write(body), self.write(orelse))
            case ast.BoolOp(logical, [first, *others]):
                one = self.write(first)
                other = self.write(ast.BoolOp(logical, others) if others[1:] else others[0])
                return choice(
                    one.term, *((one, other) if symbol_of(logical) == "||" else (other, one))
                )
            case ast.Compare(_, [_, _, *_]):
                return Value(joined((self.write(link).term for link in links_of(node)), "&&"))
            case ast.Compare(left, [ast.NotIn()], [right]):
                return Value(terms.prefix("!", self.write(comparison(left, "in", right)).term))
            case ast.Compare(left, [ast.In()], [right]):
                tests = [infix(self.write(left).term, "==", e.term) for e in self.items(right)]
                return Value(joined(tests or [Term("false")], "||"))
            case ast.Compare(left, [relation], [right]) if "i" not in symbol_of(relation):
                return Value(
                    infix(self.write(left).term, symbol_of(relation), self.write(right).term)
                )
            case ast.Subscript(table, index) if items := self.items(table):
                at = terms.floored(self.write(index).term, "%", terms.number(len(items)))
                value = items.pop()
                while items:
                    value = choice(
                        infix(at, "==", terms.number(len(items) - 1)), items.pop(), value
                    )
                return value
            case ast.Call(ast.Name(name), [ast.List() | ast.Tuple() as given], []):
                return function(name, self.items(given))
            case ast.Call(ast.Name(name), arguments, []):
                return function(name, [self.write(each) for each in arguments])
        raise Unsupported("C++ has nothing like it")
