"""A second template as the gradient of an operator. The two are joined by their buffers' names."""

from typing import TYPE_CHECKING, Any

import torch

from tuner._errors import refusal
from tuner._native import Role
from tuner._signature import Signature

if TYPE_CHECKING:
    from tuner._torch import Operator


def _as_tuple(outputs: Any) -> tuple[Any, ...]:
    return outputs if isinstance(outputs, tuple) else () if outputs is None else (outputs,)


class Backward:
    def __init__(self, forward: Signature, backward: Signature) -> None:
        if changed := forward.names_of(Role.inout):
            raise refusal(
                f"{forward.name} changes '{changed[0]}' in place, and PyTorch takes no backward "
                "for such an operator",
                "make it an `in` and an `out`",
            )
        self._name = backward.name
        self._saved: list[str] = []  # The forward's tensors that the backward takes.
        self._values: list[str] = []
        self._incoming: dict[str, str] = {}  # The backward's buffers, by the forward's outputs.
        self._outgoing: dict[str, str] = {}  # The same, by its inputs.
        self._sums = backward.names_of(Role.inout)
        for name in backward.required_names:
            self._connect(name, forward, backward)
        if not self._incoming or not self._outgoing:
            raise refusal(
                f"{backward.name} is not a backward of {forward.name}",
                "it must take grad_y or dy for an output y, and give grad_x or dx for an input x",
            )

    def _connect(self, name: str, forward: Signature, backward: Signature) -> None:
        parameter = backward.parameters[name]
        is_value = parameter.role == Role.scalar
        shared = (
            forward.names_of(Role.scalar) if is_value else forward.names_of(Role.input, Role.out)
        )
        if name in shared and not parameter.is_output:
            (self._values if is_value else self._saved).append(name)
            return
        subjects = forward.names_of(Role.input if parameter.is_output else Role.out)
        subjects = [] if is_value else subjects
        for subject in subjects:
            if name in (f"grad_{subject}", f"d{subject}"):
                (self._outgoing if parameter.is_output else self._incoming)[subject] = name
                return
        choices = [f"grad_{each}" for each in subjects] + ([] if parameter.is_output else shared)
        raise refusal(
            f"'{name}' of {backward.name} matches nothing in {forward.name}",
            f"call it one of {', '.join(choices)}" if choices else "declare it in both templates",
        )

    def register(self, forward: "Operator", backward: "Operator") -> None:
        def keep(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
            given = dict(zip(forward.names, inputs, strict=True))
            outputs = dict(zip(forward.allocated, _as_tuple(output), strict=True))
            sizes = forward.layout(given).sizes
            ctx.plain = {name: given[name] for name in self._values}
            ctx.plain.update({name: sizes.get(name) for name in backward.signature.size_names})
            ctx.shapes = {name: getattr(given[name], "shape", None) for name in self._outgoing}
            ctx.save_for_backward(*((given | outputs)[name] for name in self._saved))
            ctx.mark_non_differentiable(
                *(each for name, each in outputs.items() if name not in self._incoming)
            )

        def differentiate(ctx: Any, *gradients: Any) -> tuple[Any, ...]:
            needs = dict(zip(forward.names, ctx.needs_input_grad, strict=False))
            for name in needs:
                if needs[name] and name not in self._outgoing:
                    raise refusal(
                        f"'{name}' needs a gradient, but {self._name} has no grad_{name}",
                        f"add that output, or pass {name}.detach()",
                    )
            incoming = dict(zip(forward.allocated, gradients, strict=True))
            given = ctx.plain | dict(zip(self._saved, ctx.saved_tensors, strict=True))
            given.update({name: incoming[output] for output, name in self._incoming.items()})
            results = self._run(backward, given, gradients[0].device)
            return tuple(
                results[self._outgoing[name]].reshape(ctx.shapes[name]) if needs[name] else None
                for name in needs
            )

        forward.definition.register_autograd(differentiate, setup_context=keep)

    def _run(self, backward: "Operator", given: dict[str, Any], device: Any) -> dict[str, Any]:
        """An `inout` gradient is a sum that the kernel adds to, so it starts at zero."""
        sizes = backward.layout(given).sizes
        for name in self._sums:
            parameter = backward.signature.parameters[name]
            shape = parameter.with_lanes(parameter.shape_at(sizes))
            given[name] = torch.zeros(shape, dtype=getattr(torch, parameter.dtype), device=device)
        outputs = _as_tuple(backward.definition(*(given[name] for name in backward.names)))
        return given | dict(zip(backward.allocated, outputs, strict=True))
