"""A template in the making, and the file that it is made from."""

import ast
import json
import math
import os
import re
import socket
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from . import syntax
from .syntax import Node, Unsupported
from .translate import Translator
from .variables import Variables

MOST_NAMES = 256


class Program:
    """The `tuner` that started this script. It reads the file, and knows C++ and templates."""

    def __init__(self) -> None:
        self.link = socket.socket(fileno=3).makefile("rwb")

    def receive(self) -> Any:
        (length,) = struct.unpack("=Q", self.link.read(8))
        return json.loads(self.link.read(length))

    def ask(self, question: str, **details: Any) -> Any:
        text = json.dumps({"ask": question, **details}, ensure_ascii=False)
        message = text.encode(errors="replace")
        self.link.write(struct.pack("=Q", len(message)) + message)
        self.link.flush()
        return self.receive()


@dataclass(frozen=True)
class Json:
    """A value that knows its place in the file. One that is missing is null, and false."""

    kind: str = "null"
    key: str = ""
    text: str = ""  # Of a string. A number or a boolean as written.
    number: float = 0
    is_number: bool = False  # In quotes or not.
    offset: int = 0
    items: tuple["Json", ...] = ()

    @staticmethod
    def of(fields: list[Any]) -> "Json":
        kind, key, text, number, is_number, offset, items = fields
        return Json(kind, key, text, number, is_number, offset, tuple(map(Json.of, items)))

    def __getitem__(self, key: str) -> "Json":
        return next((item for item in self.items if item.key == key), Json())

    def __bool__(self) -> bool:
        return self.kind != "null"

    @property
    def is_container(self) -> bool:
        return self.kind in ("array", "object")

    def one_or_many(self) -> tuple["Json", ...]:
        return (self,) if self and not self.is_container else self.items

    def says_something(self) -> bool:
        is_set = self.text != "" if self.kind == "string" else self.number != 0
        return is_set or any(item.says_something() for item in self.items)


class Refusal(Exception):
    """Takes the place in the file, a message and a hint."""


@dataclass
class KernelSource:
    """What the kernel's file shows, if it is there."""

    name: str = ""  # As it is launched.
    include: str = ""
    path: Path = Path()
    identifiers: set[str] = field(default_factory=set)
    macros: set[str] = field(default_factory=set)
    global_names: set[str] | None = None
    parameter_names: list[str] | None = None


def directive(keyword: str, rest: str) -> str:
    return f"#pragma tuner {keyword:<8} {rest}\n"


def one_line(text: str) -> str:
    """A user's text that can stand in a `//` comment or in a message."""
    return re.sub(r"[\0-\x1f\x7f]", " ", text).rstrip("\\ ")


def number_text(value: float) -> str:
    return str(math.trunc(value)) if value == math.trunc(value) and value < 1e16 else repr(value)


class Draft:
    def __init__(self, program: Program, problem: Path, output: Path) -> None:
        self.program = program
        self.root = Json.of(program.receive())
        self.kernel = self.root["KernelSpecification"]
        self.problem = problem
        self.output = output
        self.variables = Variables()
        self.translator = Translator(self.variables)
        self.constants: dict[str, Node] = {}
        self.source = KernelSource()
        self.macros = ""  # To go above the kernel's #include.
        self.data_files: list[dict[str, Any]] = []
        self.left_out: list[str] = []
        self.names = {"NULL", "defined"}

    def fail(self, node: Json, message: str, hint: str = "") -> NoReturn:
        raise Refusal(node.offset, one_line(message), hint)

    @contextmanager
    def at(self, node: Json) -> Iterator[None]:
        try:
            yield
        except Unsupported as error:
            subject = "this" if node.is_container else f"`{node.text:.80}`"
            self.fail(
                node,
                f"{subject} cannot be carried over: {error}",
                "Python is read, never run; write it with numbers, lists, operators and simple "
                "built-ins",
            )

    def member(self, owner: Json, key: str) -> Json:
        return owner[key] or self.fail(owner, f"'{key}' is missing here")

    def items(self, owner: Json, key: str) -> tuple[Json, ...]:
        if owner[key].kind not in ("null", "array"):
            self.fail(owner[key], f"'{key}' is not a list")
        return owner[key].items

    def expression(self, node: Json) -> Node:
        if node.kind == "boolean":
            return syntax.literal(node.number != 0)
        if not node.is_container:
            return syntax.rewrite(syntax.parse(node.text), self.with_constants)
        items = [
            syntax.literal(item.text) if item.kind == "string" else self.expression(item)
            for item in node.items
        ]
        return ast.List(items, ast.Load())

    def with_constants(self, node: Node) -> Node:
        match node:
            case ast.Name(name) if name in self.constants:
                return self.constants[name]
            # ProblemSize[0] keeps its name in the template.
            case ast.Subscript(ast.List(items), ast.Constant(int(index))) if index < len(items):
                if not any(isinstance(item, ast.Starred) for item in items):
                    return items[index]
        return node

    def locate(self, name: str) -> Path:
        """Where Kernel Tuner would look for a file that the problem names."""
        folder = Path(os.path.abspath(self.problem)).parent
        places = [base / name.replace("\\", "/") for base in (folder, Path.cwd(), folder.parent)]
        return next(filter(os.path.exists, places), places[0])

    def from_output(self, path: Path) -> str:
        return os.path.relpath(os.path.realpath(path), os.path.realpath(self.output.parent))

    def claim_name(self, wanted: str) -> str:
        """`wanted`, or something like it that is free and allowed."""
        name = re.sub(r"[^\w\x80-\U0010ffff]", "_", wanted[:200])
        if re.match(r"$|\d|tuner_|TUNER_", name):
            name = "arg_" + name
        while name in self.names or self.program.ask("is_keyword", name=name):
            name += "_"
        self.names.add(name)
        return name

    def leave_out(self, what: str) -> None:
        if one_line(what) not in self.left_out:
            self.left_out.append(one_line(what))

    def leave_out_others(self, owner: Json, known: str) -> None:
        for item in owner.items:
            if item.key not in known.split() and item.says_something():
                self.leave_out(f"'{item.key:.80}': a template has nothing like it")
