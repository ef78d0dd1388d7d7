"""Parses the Python in a problem file, and builds and takes apart its trees."""

import ast
import math
from collections.abc import Callable, Iterator
from typing import Any

Node = ast.expr

MOST_CHARACTERS = 1 << 20
MOST_DEPTH = 100
MODULES = ("math", "np", "numpy")
MODULE_CONSTANTS = {"pi": math.pi, "e": math.e, "inf": math.inf}

OPERATORS: dict[type[ast.AST], str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"},
    **{ast.Pow: "**", ast.LShift: "<<", ast.RShift: ">>"},
    **{ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^"},
    **{ast.USub: "-", ast.UAdd: "+", ast.Invert: "~", ast.Not: "!", ast.And: "&&", ast.Or: "||"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.In: "in", ast.NotIn: "not in", ast.Is: "is", ast.IsNot: "is not"},
}
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp)
ALLOWED = (
    *OPERATORS,
    *COMPREHENSIONS,
    *(ast.Constant, ast.Name, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.Starred),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.NamedExpr),
    *(ast.Subscript, ast.Slice, ast.JoinedStr, ast.FormattedValue),
    *(ast.Call, ast.keyword, ast.Attribute, ast.Lambda, ast.arguments, ast.arg),
    *(ast.comprehension, ast.Load, ast.Store),
)


class Unsupported(Exception):
    """Why an expression cannot be carried over."""


def parse(text: str) -> Node:
    if len(text) > MOST_CHARACTERS:
        raise Unsupported("it is longer than 1 MiB")
    too_deep = Unsupported(f"it nests more than {MOST_DEPTH} deep")
    try:
        tree = ast.parse(" ".join(text.splitlines()).strip(), mode="eval").body
    except (RecursionError, MemoryError):
        raise too_deep from None
    except (SyntaxError, ValueError) as error:
        reason = str(error.args[0])
        if "too many nested" in reason:
            raise too_deep from None
        if "&&" in text or "||" in text:
            reason = "Python writes `and` and `or`"
        raise Unsupported("it ends too soon" if "never closed" in reason else reason) from None
    level: list[ast.AST] = [tree]
    for _ in range(MOST_DEPTH):
        for node in level:
            if not isinstance(node, ALLOWED):
                raise Unsupported(f"Python's {type(node).__name__} is not supported")
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise too_deep
    return rewrite(tree, without_modules)


def without_modules(node: Node) -> Node:
    match node:
        case ast.Attribute(ast.Name(module), name) if module in MODULES:
            return literal(MODULE_CONSTANTS[name]) if name in MODULE_CONSTANTS else named(name)
        case ast.Call(ast.Attribute(array, "tolist"), []):
            return array
    return node


def rewrite(node: Node, change: Callable[[Node], Node]) -> Node:
    """A copy, in which each part is changed after its own parts."""

    def copy(part: Any) -> Any:
        if isinstance(part, list):
            return [copy(each) for each in part]
        if isinstance(part, ast.AST) and not isinstance(part, ast.Constant):
            part = type(part)(**{name: copy(value) for name, value in ast.iter_fields(part)})
        return change(part) if isinstance(part, ast.expr) else part

    result: Node = copy(node)
    return result


def names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def read_names(node: ast.AST) -> Iterator[str]:
    parts = list(ast.iter_child_nodes(node))
    bound: set[str] = set()
    if isinstance(node, ast.Name):
        yield node.id
    elif isinstance(node, ast.Call):
        keys = [each for each in node.keywords if each.arg == "key"]
        functions = [node.func, *(each.value for each in keys)]
        parts = [*node.args, *(each for each in node.keywords if each not in keys)]
        parts += [each for each in functions if not isinstance(each, ast.Name)]
    elif isinstance(node, ast.Lambda):
        bound = {each.arg for each in node.args.args}
    elif isinstance(node, COMPREHENSIONS):
        yield from read_names(node.generators[0].iter)
        bound = {name for each in node.generators for name in names_in(each.target)}
    yield from (name for part in parts for name in read_names(part) if name not in bound)


def free_names(node: Node) -> list[str]:
    assigned = {each.target.id for each in ast.walk(node) if isinstance(each, ast.NamedExpr)}
    return sorted(set(read_names(node)) - assigned)


def node_count(node: Node) -> int:
    return sum(isinstance(each, ast.expr) for each in ast.walk(node))


def symbol_of(operator: ast.AST) -> str:
    return OPERATORS[type(operator)]


def operator_for(symbol: str) -> Any:
    return next(kind for kind, each in OPERATORS.items() if each == symbol)()


def integer_in(node: Node) -> int | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, int) else None


def literal(value: Any) -> Node:
    return ast.Constant(value)


def named(name: str) -> Node:
    return ast.Name(name, ast.Load())


def operation(left: Node, symbol: str, right: Node) -> Node:
    return ast.BinOp(left, operator_for(symbol), right)


def comparison(left: Node, symbol: str, right: Node) -> Node:
    return ast.Compare(left, [operator_for(symbol)], [right])


def applied(function: str, argument: Node) -> Node:
    return ast.Call(named(function), [argument], [])


def links_of(chain: ast.Compare) -> list[Node]:
    """`a < b` and `b < c`, of `a < b < c`."""
    lefts = [chain.left, *chain.comparators]
    return [ast.Compare(lefts[at], [op], [lefts[at + 1]]) for at, op in enumerate(chain.ops)]
