"""Looking a tuned kernel up, and launching it."""

import ctypes
from collections.abc import Mapping
from typing import Any, Literal, SupportsIndex

from tuner import _native
from tuner._arrays import HOST, Array, Library, library_of, on_host
from tuner._errors import InputError, refusal
from tuner._options import Path, Value, assignments, count_of, device_of, gpu_of, source_of
from tuner._results import Choice, choice_from

Argument = Array | int | float | bytes | None


def _argument_from(name: str, given: Any) -> Argument:
    if (library := library_of(given)) is not None:
        return library.describe(name, given)
    if hasattr(given, "dtype") and hasattr(given, "tobytes"):  # One of NumPy's scalars.
        given = given.tobytes() if given.dtype.kind in "cV" else given.item()
    if isinstance(given, ctypes.Structure | ctypes.Union | ctypes.Array):
        return bytes(given)
    if isinstance(given, int) and not -(1 << 63) <= given < 1 << 64:
        raise refusal(f"'{name}' is {given}", "pass an integer that fits in 64 bits")
    if given is None or isinstance(given, int | float | bytes):
        return given
    raise refusal(
        f"'{name}' is given a {type(given).__name__}",
        "pass a PyTorch, CuPy or NumPy array for a buffer; for a value, a number or a struct",
    )


def _place_of(gpu: int) -> str:
    return "in host memory" if gpu == HOST else f"on GPU {gpu}"


class Kernel:
    """A template and what the cache holds for it. Calling it queues one run.

    `device` is a GPU's number, "cpu", or for look-ups a part of a stored GPU's name; without it, a
    run goes to the GPU that holds its arrays. `on_miss` says what runs at a size that was not
    tuned. Keep the kernel while its runs are queued, or captured in a graph.
    """

    def __init__(
        self,
        template: Path,
        *,
        fixed: Mapping[str, Value] | None = None,
        device: int | str | None = None,
        cache: Path | None = None,
        on_miss: Literal["nearest", "default", "fail"] = "nearest",
    ) -> None:
        if on_miss not in _native.OnMiss.__members__:
            raise refusal(f"on_miss is {on_miss!r}", "choose 'nearest', 'default' or 'fail'")
        self._kernel = _native.Kernel(
            source_of(template),
            cache or "",
            device_of(device, may_be_stored=True),
            assignments(fixed),
            _native.OnMiss[on_miss],
        )
        self._gpu = HOST if str(device) == "cpu" else gpu_of(device)
        self._size_names = self._kernel.size_names()
        self._argument_names = self._kernel.argument_names()
        self._required_names = self._kernel.required_argument_names()
        self._gpu_library: Library | None = None  # That of the last run on a GPU.

    def lookup(self, /, **sizes: SupportsIndex) -> Choice:
        """What would run at these sizes."""
        values = self._take_sizes(sizes)
        if sizes:
            raise self._misuse(f"there is no size '{next(iter(sizes))}'")
        return choice_from(
            self._kernel.lookup(values), self._size_names, self._kernel.explain(values)
        )

    def set_constant(self, name: str, array: object) -> None:
        """Copies an array to a `constant` of the current GPU, once its current stream is idle."""
        library = self._gpu_library
        stream = library.current_stream(library.current_gpu()) if library else 0
        self._kernel.set_constant(name, on_host(name, array), stream)

    def __call__(self, /, *in_order: object, **by_name: Any) -> None:
        """Takes the buffers and values in the order declared or by name, and the sizes by name."""
        sizes = self._take_sizes(by_name)
        arguments = self._arguments_from(in_order, by_name)
        first = self._leading_array(arguments)
        if first is None or first.gpu == HOST or first.gpu == first.library.current_gpu():
            self._launch(sizes, arguments, first)
        else:
            with first.library.using(first.gpu):
                self._launch(sizes, arguments, first)

    def _launch(self, sizes: list[int], arguments: list[Argument], first: Array | None) -> None:
        stream = 0
        if first is not None and first.gpu != HOST:
            self._gpu_library = first.library
            stream = first.library.current_stream(first.gpu)
        size = self._kernel.workspace_bytes(sizes)
        if first is None or size == 0:
            self._kernel.launch(sizes, arguments, stream, 0, 0)
            return
        workspace = first.library.describe("workspace", first.library.allocate(size, first.gpu))
        self._kernel.launch(sizes, arguments, stream, workspace.address, size)

    def _take_sizes(self, by_name: dict[str, Any]) -> list[int]:
        try:
            return [count_of(name, by_name.pop(name)) for name in self._size_names]
        except KeyError as missing:
            raise self._misuse(f"the size {missing} is not given") from None

    def _names_for(self, count: int) -> list[str]:
        is_short = count <= len(self._required_names)
        return self._required_names if is_short else self._argument_names

    def _arguments_from(
        self, in_order: tuple[object, ...], by_name: dict[str, Any]
    ) -> list[Argument]:
        names = self._names_for(len(in_order) + len(by_name))
        if len(in_order) > len(names):
            raise self._misuse(f"{len(in_order)} arguments are given in order")
        rest = names[len(in_order) :]
        for name in by_name:
            if name not in rest:
                raise self._misuse(f"'{name}' is {'given twice' if name in names else 'unknown'}")
        try:
            given = [*in_order, *(by_name[name] for name in rest)]
        except KeyError as missing:
            raise self._misuse(f"{missing} is not given") from None
        return list(map(_argument_from, names, given))

    def _leading_array(self, arguments: list[Argument]) -> Array | None:
        """The first one, once all are known to share its device and its current stream."""
        first, first_name = None, ""
        for name, array in zip(self._names_for(len(arguments)), arguments, strict=True):
            if not isinstance(array, Array):
                continue
            if first is None:
                self._check_place(name, array.gpu)
                first, first_name = array, name
            elif array.gpu != first.gpu:
                raise refusal(
                    f"'{name}' is {_place_of(array.gpu)}, but '{first_name}' is "
                    + _place_of(first.gpu),
                    "move all the arrays to one device",
                )
            elif (
                array.library is not first.library
                and array.gpu != HOST
                and (
                    array.library.current_stream(array.gpu)
                    != first.library.current_stream(first.gpu)
                )
            ):
                raise refusal(
                    f"the libraries of '{first_name}' and '{name}' have different current streams",
                    "make one stream current in both, or pass arrays of one library",
                )
        return first

    def _check_place(self, name: str, gpu: int) -> None:
        if gpu == self._gpu or (self._gpu is None and gpu != HOST):
            return
        wanted = {None: "a GPU", HOST: "the cpu device"}.get(self._gpu, f"GPU {self._gpu}")
        remedy = "device='cpu'" if gpu == HOST else f"device={gpu}"
        raise refusal(
            f"'{name}' is {_place_of(gpu)}, but this Kernel is for {wanted}",
            f"move the array, or make a Kernel with {remedy}",
        )

    def _misuse(self, fault: str) -> InputError:
        parts = [*self._argument_names, *(f"{name}=..." for name in self._size_names)]
        return refusal(fault, f"call it as kernel({', '.join(parts)})")
