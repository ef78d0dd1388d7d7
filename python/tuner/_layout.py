"""The sizes that the arrays of a call imply, and the shapes of the outputs that it leaves out.

A buffer has one length, but the factors of that are taken as its axes: x[rows * cols].
"""

import math
from collections.abc import Iterable, Mapping
from itertools import accumulate
from operator import mul
from typing import Any, NamedTuple

from tuner._errors import refusal
from tuner._signature import Parameter, Signature, sizes_text
from tuner._terms import Term

Shape = tuple[Any, ...]  # Of integers, or of PyTorch's symbols for them.


class Layout(NamedTuple):
    sizes: dict[str, Any]  # In the order declared.
    shapes: dict[str, Shape]


class _Fact(NamedTuple):
    name: str
    term: Term
    value: Any


def in_elements(parameter: Parameter, shape: Shape, item_bytes: int) -> Shape:
    """An array of float32 may hold a buffer of float2, and one of uint8 any struct."""
    items = parameter.element_bytes // item_bytes
    is_composite = parameter.lanes > 1 or parameter.dtype.startswith("complex")
    if items <= 1 or not is_composite or not shape:
        return shape
    if len(shape) > 1 and shape[-1] == items:
        return shape[:-1]
    if shape[-1] % items == 0:
        return (*shape[:-1], shape[-1] // items)
    return (math.prod(shape) // items,)


def _axes(parameter: Parameter, shape: Shape) -> list[Shape]:
    """The axes that make each factor. The first has all that are left over, as a batch does."""
    extra = len(shape) - len(parameter.factors)
    return [shape[: extra + 1], *((each,) for each in shape[extra + 1 :])] if extra >= 0 else []


def _facts(parameter: Parameter, shape: Shape, named: Mapping[str, Any]) -> list[_Fact]:
    open_factors = sum(not each.sizes <= named.keys() for each in parameter.factors)
    if open_factors > 1 and (axes := _axes(parameter, shape)):
        pairs = zip(parameter.factors, axes, strict=True)
        return [_Fact(parameter.name, term, math.prod(axis)) for term, axis in pairs]
    return [_Fact(parameter.name, parameter.length, math.prod(shape))] if parameter.length else []


def _splits_an_axis(parameter: Parameter, shape: Shape, sizes: Mapping[str, Any]) -> bool:
    """A named size may join axes. One that cuts through an axis is meant for another array."""
    factors = parameter.factors
    if len(shape) < len(factors) or 0 in shape or not all(each.sizes for each in factors):
        return False
    ends = accumulate((each.at(sizes) for each in factors), mul)
    return not set(ends) <= {1, *accumulate(shape, mul)}


def _infer(
    signature: Signature, named: Mapping[str, Any], shapes: Mapping[str, Shape], checks: bool
) -> dict[str, Any]:
    facts = [
        fact
        for name, shape in shapes.items()
        for fact in _facts(signature.parameters[name], shape, named)
    ]
    sizes, origins = dict(named), {}
    try:
        for _ in range(len(signature.size_names) - len(named)):
            for fact in facts:
                found = fact.term.solve(fact.value, sizes)
                sizes.update(found)
                origins.update(dict.fromkeys(found, fact.name))
        decided = [each for each in facts if checks and each.term.sizes <= sizes.keys()]
        misfits = [each.name for each in decided if each.term.at(sizes) != each.value]
    except (ArithmeticError, ValueError):
        raise signature.misuse(f"a length cannot be worked out with {sizes_text(sizes)}") from None
    for name in signature.size_names:
        if name not in sizes:
            raise signature.misuse(f"the size '{name}' is not given, and no array implies it")
    misfits += [origin for size, origin in origins.items() if checks and sizes[size] < 0]
    if checks and not misfits:
        parameters = signature.parameters
        misfits = [
            each for each in shapes if _splits_an_axis(parameters[each], shapes[each], sizes)
        ]
    if misfits:
        name = misfits[0]
        implied = (f"{size}={sizes[size]} from '{origin}'" for size, origin in origins.items())
        raise refusal(
            f"'{name}' has the shape {tuple(shapes[name])}, which does not fit "
            f"{name}[{signature.parameters[name].length}] with {', '.join(implied)}",
            "each factor of a length is an axis; to use other shapes, pass all sizes by name",
        )
    return sizes


def _shape_of(
    output: Parameter, sizes: Mapping[str, Any], models: list[tuple[Parameter, Shape]]
) -> Shape:
    """That of an array with the same factors, or else its own, with another's batch axes."""
    own = output.shape_at(sizes)
    for model, shape in models:
        if model.factors == output.factors and math.prod(shape) == math.prod(own):
            return shape
    for model, shape in models:
        axes = _axes(model, shape)
        if axes and model.factors[:1] == output.factors[:1] and math.prod(axes[0]) == own[0]:
            return (*axes[0], *own[1:])
    return own


def layout_of(
    signature: Signature,
    named: Mapping[str, Any],
    arrays: Mapping[str, tuple[Shape, int]],
    allocated: Iterable[str],
    *,
    checks: bool = True,
) -> Layout:
    """`arrays` has a shape and an item's bytes for each. Unless all sizes are named, and if
    `checks` is set, each array must be exactly as long as its buffer."""
    parameters = signature.parameters
    shapes = {name: in_elements(parameters[name], *each) for name, each in arrays.items()}
    is_complete = len(named) == len(signature.size_names)
    sizes = named if is_complete else _infer(signature, named, shapes, checks)
    models = [(parameters[name], shape) for name, shape in shapes.items()]
    return Layout(
        {name: sizes[name] for name in signature.size_names},
        {
            name: parameters[name].with_lanes(_shape_of(parameters[name], sizes, models))
            for name in allocated
        },
    )
