"""Looking a tuned kernel up, and launching it."""

import ctypes
import itertools
import sys
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache, partial
from typing import Any, Literal, NamedTuple, SupportsIndex
from weakref import WeakValueDictionary

from tuner import _driver, _native
from tuner._arrays import HOST, Array, Library, first_library, library_of, on_host
from tuner._errors import refusal
from tuner._first_use import FirstUse
from tuner._layout import Layout, Shape, layout_of
from tuner._options import Path, Value, assignments, count_of, device_of, gpu_of, source_of
from tuner._results import Choice, choice_from
from tuner._signature import Form, Signature

Argument = Array | int | float | bytes | None
OnMiss = Literal["nearest", "default", "fail", "tune"]

# torch.compile can hand a text to code that it does not trace, but not an object.
kernels: "WeakValueDictionary[str, Kernel]" = WeakValueDictionary()
_serial_numbers = itertools.count()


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
        "pass an array for a buffer, such as PyTorch's; for a value, a number or a struct",
    )


def _place_of(gpu: int) -> str:
    return "in host memory" if gpu == HOST else f"on GPU {gpu}"


def _on(gpu: int, action: Callable[..., Any], *arguments: object) -> Any:
    if gpu == HOST or gpu == _native.current_device():
        return action(*arguments)
    with _driver.using(gpu):
        return action(*arguments)


class _Call(NamedTuple):
    in_order: tuple[object, ...]
    by_name: dict[str, Any]
    form: Form
    arguments: dict[str, Argument]
    arrays: dict[str, Array]
    layout: Layout
    gpu: int


def _layout_at(
    signature: Signature,
    named: tuple[tuple[str, int], ...],
    arrays: tuple[tuple[str, tuple[Shape, int]], ...],
    allocated: tuple[str, ...],
) -> Layout:
    return layout_of(signature, dict(named), dict(arrays), allocated)


class Kernel:
    """A template and what the cache holds for it. Calling it queues one run.

    `device` is a GPU's number, "cpu", or for look-ups a part of a stored GPU's name; without it, a
    run goes to the GPU that holds its arrays. `on_miss` says what runs at a size that was not
    tuned; with "tune", `tuning` has further options for tuner.tune. Keep the kernel while its runs
    are queued, or captured in a graph.
    """

    def __init__(
        self,
        template: Path,
        *,
        fixed: Mapping[str, Value] | None = None,
        device: int | str | None = None,
        cache: Path | None = None,
        on_miss: OnMiss = "nearest",
        tuning: Mapping[str, Any] | None = None,
    ) -> None:
        if on_miss not in (*_native.OnMiss.__members__, "tune"):
            raise refusal(
                f"on_miss is {on_miss!r}", "choose 'nearest', 'default', 'fail' or 'tune'"
            )
        if tuning and on_miss != "tune":
            raise refusal("`tuning` is given, but nothing will be tuned", "pass on_miss='tune'")
        self._make_again = partial(
            Kernel,
            template,
            fixed=fixed,
            device=device,
            cache=cache,
            on_miss=on_miss,
            tuning=tuning,
        )
        self._first_use = None
        if on_miss == "tune":
            device_of(device)  # Refuses one that is only named.
            self._first_use = FirstUse(template, fixed, cache, tuning or {})
            template, cache = self._first_use.template, self._first_use.cache
        self._open = partial(
            _native.Kernel,
            source_of(template),
            cache or "",
            device_of(device, may_be_stored=True),
            assignments(fixed),
            _native.OnMiss["nearest" if on_miss == "tune" else on_miss],
        )
        self._kernel = self._open()
        self._earlier_kernels: list[_native.Kernel] = []  # Graphs may still hold their code.
        self._calls = _native.RepeatedCalls(self._kernel)
        self._gpu = HOST if str(device) == "cpu" else gpu_of(device)
        self._gpu_library: Library | None = None  # That of the last run on a GPU.
        self._key = str(next(_serial_numbers))
        kernels[self._key] = self

    def __deepcopy__(self, memo: object) -> "Kernel":
        """Copies of a model share it, as they share a function."""
        return self

    def __reduce__(self) -> tuple[Callable[[], "Kernel"], tuple[()]]:
        return self._make_again, ()

    def lookup(self, /, **sizes: SupportsIndex) -> Choice:
        """What would run at these sizes."""
        kernel = self._kernel
        names = kernel.size_names()
        usage = f"call it as lookup({', '.join(f'{name}=...' for name in names)})"
        if missing := [name for name in names if name not in sizes]:
            raise refusal(f"the size '{missing[0]}' is not given", usage)
        if unknown := [name for name in sizes if name not in names]:
            raise refusal(f"there is no size '{unknown[0]}'", usage)
        values = [count_of(name, sizes[name]) for name in names]
        return choice_from(kernel.lookup(values), names, kernel.explain(values))

    def set_constant(self, name: str, array: object) -> None:
        """Copies an array to a `constant` of the current GPU, once its current stream is idle."""
        gpu = self._default_gpu()
        stream = self._gpu_library.current_stream(gpu) if self._gpu_library else 0
        data = on_host(name, array)
        for kernel in (self._kernel, *self._earlier_kernels):
            _on(gpu, kernel.set_constant, name, data, stream)
        if self._first_use:
            self._first_use.keep_constant(gpu, name, data)

    def __call__(self, /, *in_order: object, **by_name: Any) -> Any:
        """Takes the buffers and values in the order declared or by name, and sizes by name.

        Sizes that the arrays imply may be left out. So may the `out` buffers, which are then
        allocated and returned: one array, or a tuple of several.
        """
        compiler = sys.modules.get("torch.compiler")
        if compiler is not None and compiler.is_compiling():
            from tuner._torch import traced_call

            return traced_call(self._key, in_order, by_name)
        outputs = self._calls.run(in_order, by_name)
        return self._run(in_order, by_name) if outputs is NotImplemented else outputs

    def _call_now(self, in_order: tuple[object, ...], by_name: dict[str, Any]) -> Any:
        """For an operator, which may run while something else is being compiled."""
        outputs = self._calls.run(in_order, by_name)
        return self._run(in_order, by_name) if outputs is NotImplemented else outputs

    @cached_property
    def _signature(self) -> Signature:
        return Signature(self._kernel)

    @cached_property
    def _form_of(self) -> Callable[[int, tuple[str, ...], tuple[int, ...]], Form]:
        return lru_cache(256)(self._signature.form_of)

    @cached_property
    def _layout_at(self) -> Callable[..., Layout]:
        return lru_cache(4096)(partial(_layout_at, self._signature))

    def _default_gpu(self) -> int:
        return _native.current_device() if self._gpu is None else self._gpu

    def _run(self, in_order: tuple[object, ...], by_name: dict[str, Any]) -> Any:
        """Does in full what self._calls repeats."""
        given = [*in_order, *by_name.values()]
        nones = tuple([at for at, each in enumerate(given) if each is None])
        form = self._form_of(len(in_order), tuple(by_name), nones)
        named = tuple([(name, count_of(name, given[at])) for name, at in form.sizes.items()])
        arguments = {
            name: None if at is None else self._argument_for(name, given[at])
            for name, at in form.arguments.items()
        }
        arrays = {name: each for name, each in arguments.items() if isinstance(each, Array)}
        gpu = self._common_gpu(arrays)
        shapes = tuple([(name, (each.shape, each.item_bytes)) for name, each in arrays.items()])
        layout = self._layout_at(named, shapes, form.allocated)
        call = _Call(in_order, by_name, form, arguments, arrays, layout, gpu)
        return _on(gpu, self._launch, call)

    def _launch(self, call: _Call) -> Any:
        _, _, form, arguments, arrays, layout, gpu = call
        first = next(iter(arrays.values()), None)
        library = first.library if first else self._imported_library(form, gpu)
        stream = 0
        if library is not None and gpu != HOST:
            self._gpu_library = library
            stream = library.current_stream(gpu)
        if self._first_use is not None:
            with self._first_use.lock:
                self._tune_if_new(self._first_use, call, stream)
        kernel, calls, sizes = self._kernel, self._calls, [*layout.sizes.values()]
        if library is None:
            return kernel.launch(sizes, [*arguments.values()], stream, 0, 0)

        like = first.owner if first else None
        size = kernel.workspace_bytes(sizes)
        allocate = library.allocator((size,), "uint8", gpu, like) if size else None
        workspace = library.describe("workspace", allocate()) if allocate else None
        allocators, outputs = {}, []
        for name, shape in layout.shapes.items():
            dtype = self._signature.parameters[name].dtype
            allocators[name] = library.allocator(shape, dtype, gpu, like)
            outputs.append(allocators[name]())
            # Even an array that is immutable may be written before anyone has seen it.
            arguments[name] = library.describe(name, outputs[-1])._replace(is_read_only=False)
        values = [*arguments.values()]
        kernel.launch(sizes, values, stream, workspace.address if workspace else 0, size)
        has_streams = library.has_streams
        written = []
        for name, each in arrays.items():
            has_streams = has_streams and each.library.has_streams
            if self._signature.parameters[name].is_output:
                each.library.note_writes((each.owner,))
                written.append(form.arguments[name])
        if gpu != HOST and not has_streams:
            _driver.wait(stream)
        if library.introduce(calls):
            sources = [*{**form.arguments, **allocators}.values()]
            calls.remember(
                call.in_order, call.by_name, sizes, values, sources, written, allocate, size
            )
        return tuple(outputs) if len(outputs) > 1 else outputs[0] if outputs else None

    def _imported_library(self, form: Form, gpu: int) -> Library | None:
        """For a call that passes no array."""
        if not form.allocated:
            return None
        library = first_library(sys.modules.keys() - (() if gpu == HOST else ["numpy"]), gpu)
        if library is None:
            raise self._signature.misuse(f"no imported library can make '{form.allocated[0]}'")
        return library

    def _tune_if_new(self, first_use: FirstUse, call: _Call, stream: int) -> None:
        sizes = call.layout.sizes
        if not first_use.needs_tuning(call.gpu, sizes, call.arrays, self.lookup):
            return
        numbers = {
            name: each for name, each in call.arguments.items() if isinstance(each, int | float)
        }
        first_use.tune(self._signature, call.gpu, stream, sizes, call.arrays, numbers)
        kernel = self._open()
        for (gpu, name), data in first_use.constants.items():
            _on(gpu, kernel.set_constant, name, data, 0)
        self._earlier_kernels.append(self._kernel)
        self._kernel, self._calls = kernel, _native.RepeatedCalls(kernel)

    def _argument_for(self, name: str, given: object) -> Argument:
        argument = _argument_from(name, given)
        is_buffer = name in self._signature.buffer_names
        if isinstance(argument, Array) == is_buffer and argument is not None:
            return argument
        if argument is None and is_buffer and self._signature.parameters[name].is_optional:
            return None
        found = "None" if argument is None else "a value" if is_buffer else "an array"
        raise self._signature.misuse(
            f"'{name}' is a {'buffer' if is_buffer else 'value'}, but is given {found}"
        )

    def _common_gpu(self, arrays: Mapping[str, Array]) -> int:
        """Once all are known to share a device and its current stream."""
        if not arrays:
            return self._default_gpu()
        (first_name, first), *others = arrays.items()
        self._check_place(first_name, first.gpu)
        for name, array in others:
            if array.gpu != first.gpu:
                raise refusal(
                    f"'{name}' is {_place_of(array.gpu)}, but '{first_name}' is "
                    + _place_of(first.gpu),
                    "move all the arrays to one device",
                )
            if (
                array.library is not first.library
                and array.gpu != HOST
                and array.library.current_stream(array.gpu)
                != first.library.current_stream(first.gpu)
            ):
                raise refusal(
                    f"the libraries of '{first_name}' and '{name}' have different current streams",
                    "make one stream current in both, or pass arrays of one library",
                )
        return first.gpu

    def _check_place(self, name: str, gpu: int) -> None:
        if gpu == self._gpu or (self._gpu is None and gpu != HOST):
            return
        wanted = {None: "a GPU", HOST: "the cpu device"}.get(self._gpu, f"GPU {self._gpu}")
        remedy = "device='cpu'" if gpu == HOST else f"device={gpu}"
        raise refusal(
            f"'{name}' is {_place_of(gpu)}, but this Kernel is for {wanted}",
            f"move the array, or make a Kernel with {remedy}",
        )
