"""The type, length and contents of one argument."""

import ast
import os
import re
from typing import NamedTuple

from . import terms
from .draft import Draft, Json, number_text
from .generators import Generator
from .syntax import Node, Unsupported, applied, free_names, literal, operation, rewrite
from .terms import Term


class ElementType(NamedTuple):
    """A T1 type in CUDA's terms. A vector type is several elements of its scalar."""

    scalar: str
    numpy: str
    lanes: int = 1

    @property
    def is_floating(self) -> bool:
        return self.numpy[1] == "f"

    @property
    def scalar_bytes(self) -> int:
        return int(self.numpy[2])


SCALARS = {
    "bool": ElementType("bool", "|b1"),
    "int8": ElementType("signed char", "|i1"),
    "uint8": ElementType("unsigned char", "|u1"),
    "int16": ElementType("short", "<i2"),
    "uint16": ElementType("unsigned short", "<u2"),
    **dict.fromkeys(("int32", "int"), ElementType("int", "<i4")),
    **dict.fromkeys(("uint32", "uint"), ElementType("unsigned", "<u4")),
    "int64": ElementType("long long", "<i8"),
    "uint64": ElementType("unsigned long long", "<u8"),
    "half": ElementType("__half", "<f2"),
    "float": ElementType("float", "<f4"),
    "double": ElementType("double", "<f8"),
}


def element_type(draft: Draft, argument: Json) -> ElementType:
    given = draft.member(argument, "Type")
    if given.text in SCALARS:
        return SCALARS[given.text]
    if vector := re.fullmatch(r"(half|float|double)(2|3|4|8|16)", given.text):
        return SCALARS[vector[1]]._replace(lanes=int(vector[2]))
    if given.text != "custom":
        draft.fail(given, f"'{given.text:.80}' is not a type of T1")
    size = draft.member(argument, "TypeSize")
    if not re.fullmatch(r"[1-9][0-9]{0,17}", size.text):
        draft.fail(size, "this is not a number of bytes")
    draft.leave_out("the 'custom' type: it is declared as bytes; put the struct's name there")
    return SCALARS["uint8"]._replace(lanes=int(size.text))


def length_of(draft: Draft, argument: Json, element: ElementType) -> Term:
    """The number of scalars, in an EXPR that uses no param."""
    variables = draft.variables

    # Here Kernel Tuner takes a param's name for the list of its values: `max(filter_width)`.
    def with_value_lists(node: Node) -> Node:
        match node:
            case ast.Call(ast.Name("max" | "min" | "len" | "sum" as function), [ast.Name(name)]):
                return applied(function, literal(variables[name].values))
            case ast.Subscript(ast.Name(name), index):
                return ast.Subscript(literal(variables[name].values), index, ast.Load())
        return node

    size = draft.member(argument, "Size")
    with draft.at(size):
        count = applied("int", rewrite(draft.expression(size), with_value_lists))
        if element.lanes > 1:
            count = operation(count, "*", literal(element.lanes))
        if not variables.can_try_all(count):
            raise Unsupported("it depends on too many params")
        used = [variables[name] for name in free_names(count)]
        if any(len(variable.values) > 1 for variable in used):
            draft.leave_out(
                f"the Size `{size.text:.80}`: a length may not depend on a param, so it is the "
                "largest"
            )
        if not any(variable.is_param for variable in used):
            return draft.translator.integer(count)
        return terms.number(max(0, *(value or 0 for (value,) in variables.values_of(count))))


def constant_contents(draft: Draft, node: Json, element: ElementType) -> str:
    with draft.at(node):
        value = draft.expression(node)
        if free_names(value):
            raise Unsupported("it is not a constant")
        return str(
            draft.variables.constant(applied("float" if element.is_floating else "int", value))
        )


def random_contents(draft: Draft, argument: Json, element: ElementType) -> str:
    if argument["RandomSeed"]:
        draft.leave_out("RandomSeed: random data depend on a buffer's name")
    end = argument["FillValue"]
    if not end.is_number or end.number <= 0:
        return ""
    last = number_text(end.number) if element.is_floating else f"{max(end.number - 1, 1):.0f}"
    return f"random(0, {last})"


def file_contents(draft: Draft, source: Json, element: ElementType, name: str) -> str:
    """Templates read .npy files, which are raw data after a header."""
    path = draft.locate(source.text)
    try:
        with path.open("rb") as data:
            count, rest = divmod(os.fstat(data.fileno()).st_size, element.scalar_bytes)
    except (OSError, ValueError) as error:
        raise Unsupported(f"cannot read '{path}': {error.args[-1]}") from None
    if rest:
        raise Unsupported(f"this file is not a whole number of {element.scalar}s")
    layout = f"{{'descr': '{element.numpy}', 'fortran_order': False, 'shape': ({count},), }}"
    header = b"\x93NUMPY\1\0\x76\0" + f"{layout:117}\n".encode()
    file = re.sub(r"\W", "_", draft.output.stem) + f".{name}.npy"
    draft.data_files.append({"name": file, "header": list(header), "path": list(bytes(path))})
    return f'file("{file}")'


def contents_of(draft: Draft, argument: Json, element: ElementType, name: str) -> str:
    """An INIT, or right values. Empty if the argument gives none that can be carried over."""
    fill = argument["FillType"].text
    if not fill and not argument["FillValue"]:
        return ""
    if fill in ("", "Constant"):
        return constant_contents(draft, draft.member(argument, "FillValue"), element)
    if fill == "Random":
        return random_contents(draft, argument, element)
    try:
        if fill not in ("Generator", "BinaryRaw"):
            raise Unsupported('templates read .npy files: write file("x.npy")')
        if not (source := argument["DataSource"]):
            raise Unsupported("'DataSource' is missing here")
        if fill == "BinaryRaw":
            return file_contents(draft, source, element, name)
        return Generator(draft.variables.steps).write(draft.expression(source)).term.text
    except Unsupported as error:
        draft.leave_out(f"the {fill:.40} data of {name}: {error}")
        return ""
