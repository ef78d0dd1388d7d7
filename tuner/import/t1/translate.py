"""Writes Python expressions as EXPRs that have the same value for all values of the params."""

import ast

from . import terms
from .division import is_whole, without_fractions
from .syntax import (
    Node,
    Unsupported,
    applied,
    comparison,
    free_names,
    integer_in,
    links_of,
    literal,
    node_count,
    symbol_of,
)
from .terms import Term, infix, joined
from .variables import Variables

NO_COUNTERPART = "a template has nothing like it"


def is_boolean(node: Node) -> bool:
    if isinstance(node, ast.BoolOp):
        return all(map(is_boolean, node.values))
    is_negation = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
    return is_negation or isinstance(node, ast.Compare)


class Translator:
    """A part with no counterpart is written as a list of its cases."""

    def __init__(self, variables: Variables) -> None:
        self.variables = variables

    def integer(self, node: Node) -> Term:
        # Parts are rewritten, and some are translated twice at each level.
        self.variables.steps.spend(100 * node_count(node))
        try:
            if free_names(node) or isinstance(node, ast.BinOp):
                exact = without_fractions(node)
                if exact is None or self.agree(node, exact):
                    return self.direct(exact or node)
        except Unsupported:
            pass
        return self.variables.by_cases(node)

    def condition(self, node: Node) -> Term:
        """Only whether it is 0 counts."""
        try:
            if isinstance(node, ast.BoolOp):
                return joined(map(self.condition, node.values), symbol_of(node.op))
            return self.integer(node if is_whole(node) else comparison(node, "!=", literal(0)))
        except Unsupported:
            return self.variables.by_cases(applied("bool", node))

    def direct(self, node: Node) -> Term:
        match node:
            case ast.Name(name) if self.variables[name].is_integer:
                return Term(self.variables[name].spelling)
            case ast.UnaryOp(ast.Not(), operand):
                return terms.prefix("!", self.condition(operand))
            case ast.UnaryOp(op, operand):
                value = self.integer(operand)
                return value if isinstance(op, ast.UAdd) else terms.prefix(symbol_of(op), value)
            case ast.BinOp(left, operator, right):
                return self.operation(left, symbol_of(operator), right)
            case ast.BoolOp():
                return self.condition(node) if is_boolean(node) else self.operand_chosen(node)
            case ast.Compare(_, [_, _, *_]):
                return joined(map(self.integer, links_of(node)), "&&")
            case ast.Compare(left, [test], [right]):
                return self.comparison(left, symbol_of(test), right)
            case ast.IfExp(given, body, orelse):
                return terms.choice(self.condition(given), self.integer(body), self.integer(orelse))
            case ast.Call(ast.Name(name), arguments, []):
                return self.call(name, arguments)
        raise Unsupported(NO_COUNTERPART)

    def operand_chosen(self, node: ast.BoolOp) -> Term:
        result = self.integer(node.values[-1])
        for operand in map(self.integer, reversed(node.values[:-1])):
            arms = (operand, result) if isinstance(node.op, ast.Or) else (result, terms.number(0))
            result = terms.choice(operand, *arms)
        return result

    def comparison(self, left: Node, symbol: str, right: Node) -> Term:
        if symbol.endswith("in") and isinstance(right, (ast.List, ast.Tuple)) and right.elts:
            test, between = ("==", "||") if symbol == "in" else ("!=", "&&")
            return joined((self.integer(comparison(left, test, e)) for e in right.elts), between)
        if "i" in symbol:
            raise Unsupported(NO_COUNTERPART)
        return infix(self.integer(left), symbol, self.integer(right))

    def operation(self, left: Node, symbol: str, right: Node) -> Term:
        if symbol == "**" and integer_in(left) == 2 and self.is_never_negative(right):
            return infix(terms.number(1), "<<", self.integer(right))
        if symbol == "**" and 1 <= (factors := integer_in(right) or 0) <= 4:
            return joined([self.integer(left)] * factors, "*")
        if symbol in ("/", "**"):
            raise Unsupported(NO_COUNTERPART)
        one, other = self.integer(left), self.integer(right)
        minds_signs = symbol in ("//", "%", "<<", ">>")
        if not minds_signs or (self.is_never_negative(left) and self.is_never_negative(right)):
            return infix(one, "/" if symbol == "//" else symbol, other)
        if symbol in ("//", "%"):
            return terms.floored(one, symbol, other)
        raise Unsupported(NO_COUNTERPART)

    def call(self, name: str, arguments: list[Node]) -> Term:
        match name, arguments:
            case "min" | "max", [ast.List([_, _, *_] as given) | ast.Tuple([_, _, *_] as given)]:
                return self.call(name, given)
            case "min" | "max", [_, _, *_]:
                return terms.call(name, *map(self.integer, arguments))
            case "int", [ast.BinOp(top, ast.Div(), bottom)]:
                return infix(self.integer(top), "/", self.integer(bottom))
            case "ceil", [ast.BinOp(top, ast.Div(), bottom)]:
                return terms.call("ceil_div", self.integer(top), self.integer(bottom))
            case "abs", [argument]:
                value = self.integer(argument)
                return terms.call("max", value, terms.prefix("-", value))
            case "int" | "floor" | "ceil" | "round" | "float", [argument]:
                return self.integer(argument)
        raise Unsupported(NO_COUNTERPART)

    def is_never_negative(self, node: Node) -> bool:
        keeps_sign = isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Sub)
        parts = (each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr))
        if keeps_sign and all(map(self.is_never_negative, parts)):
            return True
        signs = self.variables.values_of(comparison(node, "<", literal(0)))
        return self.variables.can_try_all(node) and not any(below for (below,) in signs)

    def agree(self, original: Node, rewritten: Node) -> bool:
        pairs = self.variables.values_of(original, rewritten)
        return all(wanted is None or wanted == got for wanted, got in pairs)
