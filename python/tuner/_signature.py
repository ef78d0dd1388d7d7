"""What a template takes, and how the arguments of a call are matched with that."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from tuner import _native
from tuner._errors import InputError, refusal
from tuner._native import Kind, Role
from tuner._terms import Term, product_of, term_from

_PREFIXES = {
    Kind.signed_integer: "int",
    Kind.unsigned_integer: "uint",
    Kind.floating: "float",
    Kind.bfloat: "bfloat",
}
# The classes that array libraries have a dtype for, by how their names end.
_CLASSES = {
    "complex<float>": "complex64",
    "complex<double>": "complex128",
    "e4m3": "float8_e4m3fn",
    "e4m3_t": "float8_e4m3fn",
    "e5m2": "float8_e5m2",
    "e5m2_t": "float8_e5m2",
    "::half_t": "float16",
    "::bfloat16_t": "bfloat16",
}


@dataclass(frozen=True)
class Parameter:
    name: str
    role: Role
    dtype: str
    lanes: int  # Items of `dtype` in one element, which make a last axis if there are several.
    element_bytes: int
    is_struct: bool
    is_optional: bool
    has_init: bool
    is_partly_compared: bool
    factors: tuple[Term, ...]
    length: Term | None

    @property
    def is_output(self) -> bool:
        return self.role in (Role.out, Role.inout)

    def with_lanes(self, shape: tuple[Any, ...]) -> tuple[Any, ...]:
        return shape if self.lanes == 1 else (*shape, self.lanes)

    def shape_at(self, sizes: Mapping[str, Any]) -> tuple[Any, ...]:
        """In elements."""
        if not self.factors:
            raise refusal(f"the length of '{self.name}' has too many terms", "simplify it")
        try:
            shape = tuple(each.at(sizes) for each in self.factors)
        except (ArithmeticError, ValueError):
            shape = (-1,)
        if any(isinstance(each, int) and each < 0 for each in shape):
            raise refusal(
                f"'{self.name}' has no length with {sizes_text(sizes)}", f"it is {self.length}"
            )
        return shape


def sizes_text(sizes: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={value}" for name, value in sizes.items())


def _dtype_of(parameter: _native.Parameter) -> tuple[str, int] | None:
    """With the bytes of one item."""
    if parameter.kind == Kind.boolean:
        return "bool", 1
    if parameter.kind in _PREFIXES:
        return f"{_PREFIXES[parameter.kind]}{8 * parameter.item_bytes}", parameter.item_bytes
    for ending, dtype in _CLASSES.items():
        if parameter.type_name.endswith(ending):
            return dtype, parameter.element_bytes
    return None


def _parameter_from(parameter: _native.Parameter, size_names: list[str]) -> Parameter:
    known = _dtype_of(parameter)
    dtype, item_bytes = known or ("uint8", 1)
    factors = tuple(term_from(each, size_names) for each in parameter.shape)
    return Parameter(
        name=parameter.name,
        role=parameter.role,
        dtype=dtype,
        lanes=parameter.element_bytes // item_bytes,
        element_bytes=parameter.element_bytes,
        is_struct=known is None,
        is_optional=parameter.is_optional,
        has_init=parameter.has_init,
        is_partly_compared=parameter.is_partly_compared,
        factors=factors,
        length=product_of(*factors) if factors else None,
    )


class Form(NamedTuple):
    """Indices count a call's arguments: those in order, then those by name."""

    sizes: dict[str, int]
    arguments: dict[str, int | None]  # All that libtuner takes. None for what is to be allocated.
    allocated: tuple[str, ...]


class Signature:
    def __init__(self, kernel: _native.Kernel) -> None:
        self.name = kernel.name()
        self.size_names = kernel.size_names()
        self.parameters = {
            each.name: _parameter_from(each, self.size_names) for each in kernel.parameters()
        }
        self.buffer_names = {
            name for name, each in self.parameters.items() if each.role != Role.scalar
        }
        self.required_names = kernel.required_argument_names()
        self._all_names = kernel.argument_names()

    def names_of(self, *roles: Role) -> list[str]:
        """Without the values that are computed from the sizes."""
        return [name for name in self.required_names if self.parameters[name].role in roles]

    def form_of(self, count: int, keywords: Collection[str], nones: Collection[int]) -> Form:
        """Of a call with `count` arguments in order, and None at some indices."""
        indices = {name: count + at for at, name in enumerate(keywords)}
        sizes = {name: indices.pop(name) for name in self.size_names if name in indices}
        names, passed = self._names_for(count, indices)
        indices.update((name, at) for at, name in enumerate(passed[:count]))
        allocated = tuple(
            name
            for name in self.names_of(Role.out)
            if name not in indices
            or (indices[name] in nones and not self.parameters[name].is_optional)
        )
        arguments = {name: None if name in allocated else indices[name] for name in names}
        return Form(sizes, arguments, allocated)

    def _names_for(self, count: int, keywords: Collection[str]) -> tuple[list[str], list[str]]:
        """What libtuner is to take, and which of that the call passes."""
        unnamed_outputs = set(self.names_of(Role.out)).difference(keywords)
        for left_out in (set(), unnamed_outputs):
            for names in (self.required_names, self._all_names):
                passed = [name for name in names if name not in left_out]
                if len(passed) >= count and set(passed[count:]) == set(keywords):
                    return names, passed
        is_short = count + len(keywords) <= len(self.required_names)
        names = self.required_names if is_short else self._all_names
        if count > len(names):
            raise self.misuse(f"{count} arguments are given in order")
        for name in keywords:
            if name not in self._all_names or name in names[:count]:
                raise self.misuse(f"'{name}' is {'given twice' if name in names else 'unknown'}")
        missing = [name for name in names[count:] if name not in keywords]
        missing.sort(key=unnamed_outputs.__contains__)
        raise self.misuse(f"'{missing[0]}' is not given" if missing else "a value is left out")

    def misuse(self, fault: str) -> InputError:
        parts = [*self._all_names, *(f"{name}=..." for name in self.size_names)]
        return refusal(fault, f"call it as kernel({', '.join(parts)})")
