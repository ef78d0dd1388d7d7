"""The way in to tuner._torch, which imports PyTorch."""

from collections.abc import Mapping
from typing import Any

from tuner._kernel import Kernel, OnMiss
from tuner._options import Path, Value


def custom_op(
    template: Path | Kernel,
    *,
    backward: Path | Kernel | None = None,
    name: str | None = None,
    fixed: Mapping[str, Value] | None = None,
    device: int | str | None = None,
    cache: Path | None = None,
    on_miss: OnMiss = "nearest",
) -> Any:
    """Registers a PyTorch operator, and returns it.

    It takes the `in` and `inout` buffers and the values in the order declared, and returns the
    `out` buffers. `backward` takes `grad_y` or `dy` for an output y, and any of the forward's
    buffers, values and sizes by their names. It gives `grad_x` or `dx` for an input x.

    `name` is like "mylib::norm". The other options are those of Kernel, for whichever of the two
    is not a Kernel already.
    """
    from tuner._torch import define_operator

    def kernel_of(given: Path | Kernel) -> Kernel:
        if isinstance(given, Kernel):
            return given
        return Kernel(given, fixed=fixed, device=device, cache=cache, on_miss=on_miss)

    return define_operator(
        kernel_of(template), None if backward is None else kernel_of(backward), name
    )
