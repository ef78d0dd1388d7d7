"""A key for a Python function that changes whenever the function might give other results.

It follows what the code can reach: defaults, closures, globals, and from those the user's own
functions, classes and modules. An installed package counts by its version. Names of files, line
numbers and comments do not count.
"""

import copyreg
import ctypes
import dis
import hashlib
import importlib
import logging
import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from functools import cache, partialmethod
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from tuner._arrays import library_of, on_host

_PLAIN = (type(None), type(...), bool, int, float, complex, str, bytes, range)


class Fingerprint(NamedTuple):
    key: str
    packages: set[str]  # The installed ones that it uses.


@cache
def _installed_folders() -> tuple[str, ...]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return tuple(os.path.join(each, "") for each in folders)


def _is_installed(module_name: object) -> bool:
    package = sys.modules.get(str(module_name).partition(".")[0])
    if package is None or package.__name__ == "__main__":
        return False
    if package.__name__ == __package__:
        return True
    path = getattr(package, "__file__", None)
    if path is None:
        return package.__name__ in sys.stdlib_module_names
    return bool(path.startswith(_installed_folders())) or "/site-packages/" in path


def _all_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _all_code(constant)


class _Walk:
    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        self.packages: set[str] = set()
        self._seen: dict[int, tuple[int, object]] = {}  # Keeps each alive, and so its id its own.
        self._names: set[str] = set()  # All that any code mentions.
        self._modules: dict[ModuleType, set[str]] = {}  # The user's, with the names added so far.

    def finish(self) -> None:
        """A module of the user's counts by those of its members that any code names."""
        while pending := [
            (module, name)
            for module, added in self._modules.items()
            for name in sorted(self._names.intersection(vars(module)) - added)
        ]:
            for module, name in pending:
                self._modules[module].add(name)
                self.add(name, vars(module)[name])

    def add(self, *things: object) -> None:
        for thing in things:
            if type(thing) in _PLAIN:
                self.hash.update(f"{thing!r},".encode())
            elif type(thing) in (tuple, frozenset):
                self._add_contents(thing)
            elif id(thing) in self._seen:
                self.add("again", self._seen[id(thing)][0])
            else:
                self._seen[id(thing)] = len(self._seen), thing
                self._add_object(thing)

    def _add_contents(self, items: Any) -> None:
        self.add(type(items).__name__, len(items))
        if isinstance(items, set | frozenset):
            items = sorted(items, key=repr)
        self.add(*(items.items() if isinstance(items, dict) else items))

    def _add_package(self, module_name: str) -> None:
        package = module_name.partition(".")[0]
        self.packages.add("jax" if package == "jaxlib" else package)
        self.add(module_name, str(getattr(sys.modules.get(package), "__version__", "")))

    def _add_object(self, thing: Any) -> None:
        if type(thing) in (list, set, dict):
            self._add_contents(thing)
        elif isinstance(thing, CodeType):
            self._names.update(thing.co_names)
            self._names.update(each for each in thing.co_consts if isinstance(each, str))
            self.add(thing.co_code, thing.co_consts, thing.co_names, thing.co_varnames)
            self.add(thing.co_argcount, thing.co_kwonlyargcount, thing.co_flags, thing.co_freevars)
            self.add(getattr(thing, "co_exceptiontable", None))
        elif isinstance(thing, ModuleType):
            self._add_module(thing)
        elif isinstance(thing, type):
            self._add_class(thing)
        elif isinstance(thing, FunctionType):
            self._add_function(thing)
        elif isinstance(thing, MethodType):
            self.add(thing.__func__, thing.__self__)
        elif isinstance(thing, BuiltinFunctionType) and thing.__module__:
            self.add(thing.__qualname__, sys.modules.get(thing.__module__))
        elif isinstance(thing, staticmethod | classmethod):
            self.add(thing.__func__)
        elif isinstance(thing, property):
            self.add(thing.fget)
        elif library_of(thing) is not None:
            self._add_array(thing)
        elif _is_installed(type(thing).__module__) and "__wrapped__" in getattr(
            thing, "__dict__", ()
        ):
            self.add(type(thing), thing.__wrapped__)  # By jax.jit, say.
        else:
            self._add_pickled(thing)

    def _add_module(self, module: ModuleType) -> None:
        path = getattr(module, "__file__", None) or ""
        if _is_installed(module.__name__):
            self._add_package(module.__name__)
        elif path.endswith(".so"):
            with open(path, "rb") as file:
                self.hash.update(file.read())
        else:
            self._modules[module] = set()

    def _add_class(self, kind: type) -> None:
        self.add(kind.__qualname__)
        if _is_installed(kind.__module__):
            self._add_package(kind.__module__)
            return
        self.add(kind.__bases__)
        for name, member in vars(kind).items():
            is_method = callable(member) or isinstance(member, partialmethod)
            is_bookkeeping = name.startswith("_abc_") or name.startswith("__") and not is_method
            if not is_bookkeeping:
                self.add(name, member)

    def _add_function(self, function: FunctionType) -> None:
        self.add(function.__defaults__, function.__kwdefaults__)
        # Its __module__ may be that of the function that it wraps.
        home = function.__globals__.get("__name__")
        is_installed = _is_installed(home)
        wrapped = getattr(function, "__wrapped__", None) if is_installed else None
        self.add(function.__code__, wrapped)
        if is_installed:
            self._add_package(str(home))
            self.add(dict(getattr(function, "registry", {})))  # Of functools.singledispatch.
        else:
            self._add_globals(function)
            self.add(vars(function))
        for cell in function.__closure__ or ():
            try:
                contents = cell.cell_contents
            except ValueError:  # It is still empty.
                continue
            # A package's wrapper, such as torch.compile's, holds machinery beside its options.
            with suppress(Exception) if wrapped else nullcontext():
                self.add(contents)

    def _add_globals(self, function: FunctionType) -> None:
        for code in _all_code(function.__code__):
            steps = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
            for at, step in enumerate(steps):
                if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                    self.add(function.__globals__.get(step.argval))
                elif step.argval == "ops" and "torch" in sys.modules:
                    if step.opname == "LOAD_ATTR" and steps[at + 1].argval != "aten":
                        raise LookupError(
                            f"it calls an operator of torch.ops.{steps[at + 1].argval}"
                        )
                elif step.opname == "IMPORT_NAME":
                    level, members = (each.argval for each in steps[at - 2 : at])
                    with suppress(ImportError):
                        scope = function.__globals__
                        self.add(importlib.__import__(step.argval, scope, {}, members or (), level))

    def _add_array(self, thing: Any) -> None:
        array = on_host("an array that the reference uses", thing)
        self.add(type(thing), str(getattr(thing, "dtype", array.kind)), tuple(thing.shape))
        if size := array.length * array.item_bytes:
            self.hash.update((ctypes.c_char * size).from_address(array.address))

    def _add_pickled(self, thing: Any) -> None:
        reducer = copyreg.dispatch_table.get(type(thing))
        parts = reducer(thing) if reducer else thing.__reduce_ex__(4)
        self.add(type(thing))
        if isinstance(parts, str):  # The name of a global.
            self.add(parts)
        else:
            self.add(*parts[:3], *(list(each or ()) for each in parts[3:5]))


def fingerprint_of(function: object) -> Fingerprint:
    """If something that it reaches cannot be read, the key is one that was never used before."""
    walk = _Walk()
    try:
        walk.add(function)
        walk.finish()
    except Exception as error:  # Any object's own code may have run.
        logging.getLogger("tuner").warning(
            "no stored result is reused, since an edit of the reference might go unseen: %s", error
        )
        walk.hash.update(os.urandom(16))
    return Fingerprint(walk.hash.hexdigest()[:32], walk.packages)
