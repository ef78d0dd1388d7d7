"""Kernels as PyTorch operators, which torch.compile can trace. They live until the program ends."""

import hashlib
import re
import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from tuner._arrays import HOST
from tuner._backward import Backward
from tuner._errors import refusal
from tuner._kernel import Kernel, kernels
from tuner._layout import Layout, layout_of
from tuner._native import Role
from tuner._signature import Parameter

_ALIGNMENT = 16  # Enough for any vector load.

_lock = threading.Lock()
_names_used: Counter[str] = Counter()
_traced: dict[tuple[object, ...], "Operator"] = {}


def _schema_type(parameter: Parameter, index: int) -> str:
    if parameter.role != Role.scalar:
        tensor = f"Tensor(a{index}!)" if parameter.is_output else "Tensor"
        return tensor + "?" * parameter.is_optional
    if parameter.lanes > 1 or parameter.is_struct or parameter.dtype.startswith("complex"):
        return "int[]"  # Its bytes.
    return (
        "bool" if parameter.dtype == "bool" else "SymInt" if "int" in parameter.dtype else "float"
    )


def _readable(tensor: Any) -> Any:
    """An operator must take any layout: autograd hands out slices and broadcasts."""
    if tensor.is_contiguous() and tensor.data_ptr() % _ALIGNMENT == 0:
        return tensor
    return tensor.clone(memory_format=torch.contiguous_format)


class Operator:
    """One way to call a kernel: with the arguments `passed`, and then any of the sizes."""

    def __init__(
        self,
        kernel: Kernel,
        passed: Sequence[str],
        allocated: Sequence[str],
        name: str | None = None,
        depends_on: object = None,
    ) -> None:
        self.signature = signature = kernel._signature
        self.passed, self.allocated = tuple(passed), tuple(allocated)
        self.names = (*passed, *signature.size_names)
        self._kernel = kernel
        parameters = [signature.parameters[each] for each in passed]
        types = [_schema_type(each, index) for index, each in enumerate(parameters)]
        self._tensors = [each for each in parameters if each.role != Role.scalar]
        self._structs = [each for each, kind in zip(passed, types, strict=True) if kind == "int[]"]
        self._absent = dict.fromkeys(set(signature.required_names) - {*passed, *allocated})
        arguments = [f"{kind} {each}" for each, kind in zip(passed, types, strict=True)]
        arguments += [f"SymInt? {each}=None" for each in signature.size_names]
        returns = "Tensor" if len(allocated) == 1 else f"({', '.join(['Tensor'] * len(allocated))})"
        schema = f"({', '.join(arguments)}) -> {returns}"
        self.name = name or self._new_name(schema, depends_on)
        self.definition = torch.library.custom_op(
            self.name,
            self._run,
            mutates_args=[each.name for each in parameters if each.is_output],
            schema=schema,
        )
        self.definition.register_fake(self._fake)
        vars(self.definition)["__deepcopy__"] = lambda _: self.definition

    @property
    def interface(self) -> str:
        """All that a compiled graph has taken for granted."""
        parameters = self.signature.parameters.values()
        return repr([(each.name, each.dtype, each.lanes, str(each.length)) for each in parameters])

    def _new_name(self, schema: str, depends_on: object) -> str:
        # PyTorch keeps compiled graphs on disk, and knows an operator there only by its name.
        digest = hashlib.sha256(f"{schema} {self.interface} {depends_on}".encode()).hexdigest()
        stem = re.sub(r"\W|^\d", "_", self.signature.name, flags=re.ASCII) + "_" + digest[:8]
        with _lock:
            _names_used[stem] += 1
            return f"tuner::{stem}_{_names_used[stem]}"

    def layout(self, given: Mapping[str, Any]) -> Layout:
        """Shapes that do not fit are left for the real call to refuse."""
        sizes = {name: given.get(name) for name in self.signature.size_names}
        arrays = {
            name: (tuple(each.shape), each.element_size())
            for name, each in given.items()
            if isinstance(each, torch.Tensor)
        }
        named = {name: size for name, size in sizes.items() if size is not None}
        return layout_of(self.signature, named, arrays, self.allocated, checks=False)

    def _run(self, *arguments: Any) -> Any:
        given = dict(zip(self.names, arguments, strict=False))
        for name in self.signature.size_names:
            if given.get(name, 0) is None:
                del given[name]
        copied = []
        for each in self._tensors:
            if (tensor := given[each.name]) is not None:
                given[each.name] = _readable(tensor)
                if each.is_output and given[each.name] is not tensor:
                    copied.append((tensor, given[each.name]))
        for name in self._structs:
            given[name] = bytes(given[name])
        outputs = self._kernel._call_now((), given | self._absent)
        for tensor, copy in copied:
            tensor.copy_(copy)
        return outputs

    def _fake(self, *arguments: Any) -> Any:
        given = dict(zip(self.names, arguments, strict=False))
        devices = [each.device for each in arguments if isinstance(each, torch.Tensor)]
        gpu = self._kernel._gpu
        device = devices[0] if devices else "cpu" if gpu == HOST else torch.device("cuda", gpu)
        outputs = tuple(
            torch.empty(
                shape, dtype=getattr(torch, self.signature.parameters[name].dtype), device=device
            )
            for name, shape in self.layout(given).shapes.items()
        )
        return outputs if len(outputs) > 1 else outputs[0] if outputs else None


def _functional(kernel: Kernel, name: str | None = None, depends_on: object = None) -> Operator:
    signature = kernel._signature
    passed = signature.names_of(Role.input, Role.inout, Role.scalar)
    return Operator(kernel, passed, signature.names_of(Role.out), name, depends_on)


def define_operator(kernel: Kernel, backward: Kernel | None, name: str | None) -> Any:
    if name is not None and not re.fullmatch(r"[A-Za-z_]\w*::[A-Za-z_]\w*", str(name), re.ASCII):
        raise refusal(f"the operator's name is {name!r}", "give one such as 'mylib::norm'")
    if backward is None:
        return _functional(kernel, name).definition
    wiring = Backward(kernel._signature, backward._signature)
    gradients = _functional(backward, name and name + "_backward")
    forward = _functional(kernel, name, gradients.name)
    wiring.register(forward, gradients)
    return forward.definition


@torch.compiler.assume_constant_result  # type: ignore[misc,untyped-decorator,unused-ignore]
def _plan_call(key: str, count: int, keywords: tuple[str, ...], nones: tuple[int, ...]) -> str:
    """The operator's name, then for each of its arguments an index among the call's, or "-".

    This runs once, while the call is traced.
    """
    kernel = kernels[key]
    form = kernel._signature.form_of(count, keywords, nones)
    passed = {name: at for name, at in form.arguments.items() if at is not None and at not in nones}
    which = (key, *passed, None, *form.allocated)
    if which not in _traced:
        _traced[which] = Operator(kernel, list(passed), form.allocated)
    sizes = [form.sizes.get(name, "-") for name in kernel._signature.size_names]
    return " ".join(map(str, [_traced[which].name.partition("::")[2], *passed.values(), *sizes]))


def _traceable(given: Any) -> Any:
    # Autograd does not see the call when it is not compiled either.
    if isinstance(given, torch.Tensor):
        return given.detach() if given.requires_grad else given
    return list(given) if isinstance(given, bytes) else given


def traced_call(key: str, in_order: tuple[object, ...], by_name: dict[str, object]) -> Any:
    """What torch.compile sees of a call of a Kernel."""
    given = [*in_order, *by_name.values()]
    nones = tuple([at for at, each in enumerate(given) if each is None])
    name, *places = _plan_call(key, len(in_order), tuple(by_name), nones).split()
    arguments = [None if at == "-" else _traceable(given[int(at)]) for at in places]
    return getattr(torch.ops.tuner, name).default(*arguments)
