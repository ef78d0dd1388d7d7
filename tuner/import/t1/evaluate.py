"""Works out the values of expressions. It walks their trees, and Python runs none of them."""

import ast
from collections.abc import Callable, Collection, Iterator
from typing import Any

from .syntax import Node, Unsupported, node_count, symbol_of
from .values import BINARY, FUNCTIONS, METHODS, UNARY, checked, ordered_set

Bindings = dict[str, Any]
Evaluator = Callable[[Bindings], Any]

MOST_STEPS = 20_000_000


class Undefined(Unsupported):
    """The expression has no value here, as after a division by zero."""


class Steps:
    """What is left of the work that one file may take."""

    def __init__(self) -> None:
        self.left = MOST_STEPS

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise Unsupported("it takes too long to work out")

    def call(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        result = checked(function(*arguments, **keywords))
        for value in (result, *arguments):
            if not isinstance(value, (int, float)) and isinstance(value, Collection):
                self.spend(len(value))
        return result


def evaluator(node: Node, steps: Steps) -> Evaluator:
    evaluate = Builder(steps).paid(node)

    def guarded(names: Bindings) -> Any:
        try:
            return evaluate(names)
        except (ArithmeticError, LookupError, ValueError) as error:
            raise Undefined(str(error)) from None
        except (TypeError, AttributeError, RecursionError, MemoryError) as error:
            raise Unsupported(str(error) or "it takes too much memory") from None

    return guarded


def assign(target: Node, value: Any, names: Bindings) -> None:
    if isinstance(target, ast.Name):
        names[target.id] = value
    elif isinstance(target, (ast.Tuple, ast.List)):
        for part, item in zip(target.elts, value, strict=True):
            assign(part, item, names)
    else:
        raise Unsupported("only names can be assigned to")


def look_up(name: str, names: Bindings) -> Any:
    if name not in names and name not in FUNCTIONS:
        raise Unsupported(f"'{name}' is not a tuning parameter")
    return names[name] if name in names else FUNCTIONS[name]


class Builder:
    """Turns a tree into closures once, since it is evaluated for many combinations of values."""

    def __init__(self, steps: Steps) -> None:
        self.steps = steps

    def paid(self, node: Node) -> Evaluator:
        evaluate, cost = self.build(node), node_count(node)

        def run(names: Bindings) -> Any:
            self.steps.spend(cost)
            return evaluate(names)

        return run

    def build(self, node: Node | None) -> Evaluator:
        call = self.steps.call
        match node:
            case None:
                return lambda _: None
            case ast.Constant(value):
                return lambda _: value
            case ast.Name(name):
                return lambda names: look_up(name, names)
            case ast.UnaryOp(op, operand):
                return self.applying(UNARY[symbol_of(op)], operand)
            case ast.BinOp(left, op, right):
                return self.applying(BINARY[symbol_of(op)], left, right)
            case ast.Slice(lower, upper, step):
                return self.applying(slice, lower, upper, step)
            case ast.Subscript(items, index):
                whole, key = self.build(items), self.build(index)
                return lambda names: call(lambda part: part, whole(names)[key(names)])
            case ast.BoolOp() | ast.Compare():
                return self.logical(node)
            case ast.IfExp():
                test, body, orelse = map(self.build, (node.test, node.body, node.orelse))
                return lambda names: (body if test(names) else orelse)(names)
            case ast.NamedExpr(target, source):
                compute = self.build(source)
                return lambda names: names.update({target.id: compute(names)}) or names[target.id]
            case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
                kinds: dict[type, Any] = {ast.List: list, ast.Tuple: tuple, ast.Set: ordered_set}
                kind, spread = kinds[type(node)], self.spread(parts)
                return lambda names: call(kind, spread(names))
            case ast.Dict(keys, values):
                every_key, every_value = self.spread(keys), self.spread(values)
                return lambda names: dict(zip(every_key(names), every_value(names), strict=True))
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
                return self.comprehension(list, item, loops)
            case ast.SetComp(item, loops):
                return self.comprehension(ordered_set, item, loops)
            case ast.DictComp(item, mapped, loops):
                return self.comprehension(dict, ast.Tuple([item, mapped], ast.Load()), loops)
            case ast.JoinedStr(parts):
                return self.applying(lambda *texts: "".join(texts), *parts)
            case ast.FormattedValue(shown, -1, spec):
                return self.applying(lambda each, how: format(each, how or ""), shown, spec)
            case ast.Lambda(parameters, result):
                given, run = [each.arg for each in parameters.args], self.paid(result)
                return lambda names: lambda *args: run(names | dict(zip(given, args, strict=True)))
            case ast.Call():
                return self.calling(node)
        raise Unsupported(f"Python's {type(node).__name__} is not supported there")

    def applying(self, function: Callable[..., Any], *operands: Node | None) -> Evaluator:
        parts, call = [self.build(each) for each in operands], self.steps.call
        return lambda names: call(function, *[part(names) for part in parts])

    def spread(self, nodes: Collection[Node | None]) -> Evaluator:
        if None in nodes:
            raise Unsupported("`**` is not supported there")
        parts = [
            (True, self.build(each.value))
            if isinstance(each, ast.Starred)
            else (False, self.build(each))
            for each in nodes
        ]
        return lambda names: [
            item for is_many, part in parts for item in (part(names) if is_many else [part(names)])
        ]

    def logical(self, node: ast.BoolOp | ast.Compare) -> Evaluator:
        if isinstance(node, ast.BoolOp):
            *firsts, last = map(self.build, node.values)
            decides = isinstance(node.op, ast.Or)

            def choose(names: Bindings) -> Any:
                for operand in firsts:
                    if bool(value := operand(names)) == decides:
                        return value
                return last(names)

            return choose
        first, *others = map(self.build, (node.left, *node.comparators))
        tests = [BINARY[symbol_of(op)] for op in node.ops]

        def compare(names: Bindings) -> bool:
            left = first(names)
            for test, other in zip(tests, others, strict=True):
                if not self.steps.call(test, left, left := other(names)):
                    return False
            return True

        return compare

    def comprehension(self, kind: Any, item: Node, loops: list[ast.comprehension]) -> Evaluator:
        make = self.paid(item)
        levels = [(e.target, self.paid(e.iter), [self.paid(test) for test in e.ifs]) for e in loops]

        def items(names: Bindings, depth: int) -> Iterator[Any]:
            if depth == len(levels):
                yield make(names)
                return
            target, source, tests = levels[depth]
            for value in source(names):
                self.steps.spend(1)
                assign(target, value, names)
                if all(test(names) for test in tests):
                    yield from items(names, depth + 1)

        return lambda names: checked(kind(items(dict(names), 0)))

    def calling(self, node: ast.Call) -> Evaluator:
        function: Evaluator
        match node.func:
            case ast.Attribute(owner, name) if name in METHODS:
                function = self.applying(lambda value: getattr(value, name), owner)
            case ast.Attribute(_, name) | ast.Name(name) if name not in FUNCTIONS:
                # What is called first is refused first.
                self.build(node.func.value if isinstance(node.func, ast.Attribute) else None)
                raise Unsupported(f"{name}() is not among the functions that are read")
            case _:
                function = self.build(node.func)
        arguments = self.spread(node.args)
        keywords = {str(each.arg): self.build(each.value) for each in node.keywords}
        return lambda names: self.steps.call(
            function(names), *arguments(names), **{k: v(names) for k, v in keywords.items()}
        )
