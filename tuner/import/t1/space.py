"""The `param` and `require` lines."""

import ast
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import combinations, islice, pairwise
from typing import Any

from . import syntax
from .draft import MOST_NAMES, Draft, Json, directive, one_line
from .evaluate import Undefined
from .syntax import Unsupported
from .values import check_bits
from .variables import Variable

MOST_VALUES = 100_000
MOST_SUBSETS = 300


def macro_text(value: Any) -> str:
    if isinstance(value, int):
        check_bits(value.bit_length(), 63)
    elif not isinstance(value, (float, Collection)):
        raise Unsupported("a value is neither a number nor text")
    return str(value).lower() if isinstance(value, bool) else str(value)


def numbered(draft: Draft, name: str, values: list[Any]) -> Variable:
    """A param counts through the values, and the macro `name` stands for the one chosen."""
    index = draft.claim_name(name + "_index")
    for at, text in enumerate(map(macro_text, values)):
        if text.strip() != one_line(text).strip() or "/*" in text:
            raise Unsupported("a value has a line break, a comment or a last backslash")
        draft.macros += f"#{'elif' if at else 'if'} {index} == {at}\n"
        draft.macros += f"#define {name} {one_line(text)}\n"
    draft.macros += "#endif\n"
    draft.leave_out(f"the values of {name} are not numbers or names, so the param is {index}")
    return Variable(index, values, [str(at) for at in range(len(values))])


def read_variable(draft: Draft, name: str, node: Json) -> Variable:
    given = draft.variables.constant(draft.expression(node))
    if isinstance(given, str) or not isinstance(given, Collection):
        given = [given]
    draft.variables.steps.spend(len(given))
    distinct: dict[Any, Any] = {}
    for value in given:
        distinct.setdefault(value if isinstance(value, (int, float)) else repr(value), value)
    values = list(distinct.values())
    if not 0 < len(values) <= MOST_VALUES:
        raise Unsupported(
            f"it has more than {MOST_VALUES:,} values" if values else "it has no values"
        )
    texts = [macro_text(value) for value in values]
    if not all(isinstance(value, (int, float)) for value in values):
        read = draft.program.ask("values", text=", ".join(texts))
        if [text.replace(" ", "") for text in read] != [text.replace(" ", "") for text in texts]:
            return numbered(draft, name, values)
    return Variable(name, values, texts)


def values_text(variable: Variable) -> str:
    values = variable.values
    if variable.is_integer and len(values) >= 6:
        ends, step = f"{variable.literals[0]}..{variable.literals[-1]}", values[1] - values[0]
        if all(after - before == step for before, after in pairwise(values)):
            return ends if step == 1 else f"{ends} step {step}"
        if values[0] > 0 and all(after == 2 * before for before, after in pairwise(values)):
            return f"{ends} times 2"
    return ", ".join(variable.literals)


def is_boolean(text: str) -> bool:
    return text.strip().lower() in ("true", "false")


def default_clause(draft: Draft, variable: Variable, given: Json) -> str:
    node = given.items[0] if len(given.items) == 1 else given
    if not node or len(variable.values) == 1:
        return ""
    meanings: list[Any] = [node.text if node.kind == "string" else node.number]
    if node.kind == "array":  # JSON has no tuples.
        with suppress(Unsupported, Undefined):
            items = draft.variables.constant(draft.expression(node))
            meanings = [items, tuple(items)]
    if node.kind == "string":
        meanings += [node.text.strip().lower() == "true"] if is_boolean(node.text) else []
        with suppress(Unsupported, Undefined):
            value = draft.variables.constant(draft.expression(node))
            meanings.append(value[0] if isinstance(value, list) and len(value) == 1 else value)
    for meaning in meanings:
        for value, text in zip(variable.values, variable.literals, strict=True):
            if meaning in (value, str(value)):
                return f" default {text}"
    draft.leave_out(f"the default of {variable.spelling}: it is not among its values")
    return ""


def read_param(draft: Draft, param: Json) -> tuple[str, str]:
    """The line's values and its default."""
    node = draft.member(param, "Name")
    name = node.text
    if len(draft.variables) == MOST_NAMES:
        draft.fail(param, f"more params than the limit of {MOST_NAMES}")
    if name in draft.variables:
        draft.fail(node, f"'{name}' is declared twice")
    if draft.claim_name(name) != name:
        hint = "rename it, here and in the kernel"
        draft.fail(node, f"'{name:.80}' cannot be the name of a macro", hint)
    with draft.at(draft.member(param, "Values")):
        variable = draft.variables[name] = read_variable(draft, name, param["Values"])
    default = default_clause(draft, variable, param["Default"])
    if name.startswith(("nvml_", "tegra_")):
        draft.leave_out(f"what {name} does: a device's settings are never changed")
    draft.leave_out_others(param, "Name Type Values Default")
    return f"{variable.spelling} = {values_text(variable)}", default


def lambda_body(draft: Draft, function: ast.Lambda) -> syntax.Node:
    """Kernel Tuner passes the params by name, or all of them as one dictionary."""
    others = {each.arg for each in function.args.args} - draft.variables.keys()

    def by_name(node: syntax.Node) -> syntax.Node:
        match node:
            case ast.Subscript(ast.Name(whole), ast.Constant(str(name))) if whole in others:
                return syntax.named(name)
        return node

    return syntax.rewrite(function.body, by_name)


def read_condition(draft: Draft, condition: Json) -> str:
    text = condition if condition.kind == "string" else draft.member(condition, "Expression")
    with draft.at(text):
        node = draft.expression(text)
        if isinstance(node, ast.Lambda):
            node = lambda_body(draft, node)
        draft.variables.can_try_all(node)  # Refuses a name that is no param.
        return directive("require", draft.translator.condition(node).text)


def space_text(params: list[tuple[str, str]], with_default: Collection[int]) -> str:
    return "".join(
        directive("param", values + (default if at in with_default else ""))
        for at, (values, default) in enumerate(params)
    )


def most_that_hold(items: list[int], holds: Callable[[Collection[int]], bool]) -> Collection[int]:
    """A largest subset that holds, or if too many must go to try each, one that cannot grow."""
    subsets = (each for size in range(len(items), -1, -1) for each in combinations(items, size))
    for subset in islice(subsets, MOST_SUBSETS):
        if holds(subset):
            return subset
    kept: list[int] = []
    for item in items:
        if holds([*kept, item]):
            kept.append(item)
    return kept


def draft_space(draft: Draft) -> tuple[str, float]:
    """The lines, and the number of configurations."""
    space = draft.member(draft.root, "ConfigurationSpace")
    draft.leave_out_others(space, "TuningParameters Conditions")
    draft.member(space, "TuningParameters")
    params = [read_param(draft, param) for param in draft.items(space, "TuningParameters")]
    for setting in draft.root["BenchmarkConfig"].items:
        if setting.is_number and setting.key not in draft.variables:
            with draft.at(setting):
                draft.constants[setting.key] = syntax.parse(setting.text)
    rules = "".join(read_condition(draft, each) for each in draft.items(space, "Conditions"))
    size = draft.program.ask("space", text=space_text(params, ()) + rules, offset=space.offset)

    def can_keep(chosen: Collection[int]) -> bool:
        text = space_text(params, chosen) + rules
        return bool(draft.program.ask("has_default", text=text, offset=space.offset))

    given = [at for at, (_, default) in enumerate(params) if default]
    kept = most_that_hold(given, can_keep)
    for at, name in enumerate(list(draft.variables)[: len(params)]):
        if at in given and at not in kept:
            draft.leave_out(f"the default of {name}: with the other defaults it breaks a condition")
    return space_text(params, kept) + rules, size
