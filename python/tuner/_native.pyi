from collections.abc import Callable
from enum import Enum
from os import PathLike
from typing import Any

from tuner._arrays import Array
from tuner._reference import Reference

version: str

class Kind(Enum):
    boolean = ...
    signed_integer = ...
    unsigned_integer = ...
    floating = ...
    bfloat = ...
    structure = ...

class OnMiss(Enum):
    nearest = ...
    default = ...
    fail = ...

class Origin(Enum):
    tuned = ...
    nearest = ...
    default = ...

class Stage(Enum):
    starting = ...
    searching = ...
    final = ...

class Source:
    def __init__(self, path: str | PathLike[str], /) -> None: ...
    @staticmethod
    def from_text(text: str, /) -> Source: ...

class Device:
    @staticmethod
    def current() -> Device: ...
    @staticmethod
    def gpu(number: int, /) -> Device: ...
    @staticmethod
    def named(part: str, /) -> Device: ...
    @staticmethod
    def cpu() -> Device: ...

class TuneOptions:
    cache: str | PathLike[str]
    device: Device
    sizes: dict[str, str]
    fixed: dict[str, str]
    params: dict[str, str]
    strategy: str
    most_configurations: int | None
    seed: int
    cold_l2: bool
    force: bool
    data: list[str | PathLike[str]]
    objective: str
    shapes: str | PathLike[str]
    most_variants: int | None
    jobs: int
    def limit_time(self, most_time_s: float | None, timeout_s: float | None, /) -> None: ...

class Launch:
    kernel: str
    grid: list[int]
    block: list[int]
    shared_bytes: int

class Explanation:
    text: str
    json: str

class Choice:
    origin: Origin
    device: str
    params: dict[str, str]
    launches: list[Launch]
    tuned_sizes: list[int]
    time_us: float | None
    noise: float | None
    gb_per_s: float | None
    gflop_per_s: float | None
    peak_fraction: float | None
    miss: str

class Variant:
    params: dict[str, str]
    status: str
    time_us: float | None
    message: str

class TuneResult:
    device: str
    size_names: list[str]
    sizes: list[int]
    fixed: dict[str, str]
    measured: int
    reused: int
    best: Choice | None
    variants: list[Variant]

class Progress:
    stage: Stage
    done: int
    failed: int
    total: float | None
    seconds_left: float | None
    best_params: dict[str, str]
    best_time_us: float | None

class Term:
    operation: str
    value: int
    operands: list[Term]

class Role(Enum):
    input = ...
    out = ...
    inout = ...
    constant = ...
    scalar = ...

class Parameter:
    name: str
    role: Role
    type_name: str
    kind: Kind
    item_bytes: int
    element_bytes: int
    shape: list[Term]
    is_optional: bool
    has_init: bool
    is_partly_compared: bool

class Imported:
    address: int
    kind: Kind
    item_bits: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    is_read_only: bool

class RepeatedCalls:
    def __init__(self, kernel: Kernel, /) -> None: ...
    def accept(
        self, type: type, capsule: object, is_negated: Any, is_conj: Any, note_writes: Any, /
    ) -> None: ...
    def remember(
        self,
        in_order: tuple[object, ...],
        by_name: dict[str, Any],
        sizes: list[int],
        arguments: list[Array | int | float | bytes | None],
        sources: list[Any],
        written: list[Any],
        allocate_workspace: Callable[[], object] | None,
        workspace_bytes: int,
        /,
    ) -> None: ...
    def run(self, in_order: tuple[object, ...], by_name: dict[str, Any], /) -> Any: ...

class Kernel:
    def __init__(
        self,
        source: Source,
        cache: str | PathLike[str],
        device: Device,
        fixed: dict[str, str],
        on_miss: OnMiss,
        /,
    ) -> None: ...
    def name(self) -> str: ...
    def parameters(self) -> list[Parameter]: ...
    def size_names(self) -> list[str]: ...
    def argument_names(self) -> list[str]: ...
    def required_argument_names(self) -> list[str]: ...
    def explain(self, sizes: list[int], /) -> Explanation: ...
    def lookup(self, sizes: list[int], /) -> Choice: ...
    def workspace_bytes(self, sizes: list[int], /) -> int: ...
    def set_constant(self, name: str, array: Array, stream: int, /) -> None: ...
    def launch(
        self,
        sizes: list[int],
        arguments: list[Array | int | float | bytes | None],
        stream: int,
        workspace: int,
        workspace_bytes: int,
        /,
    ) -> None: ...

def current_device() -> int: ...
def import_array(array: object, /) -> Imported: ...
def tune(
    source: Source,
    options: TuneOptions,
    inputs: dict[str, Array],
    expected: dict[str, Array],
    reference: Reference | None,
    varies_inputs: bool,
    on_progress: Callable[[Progress], object],
    on_notice: Callable[[str], object],
    /,
) -> tuple[list[TuneResult], list[Explanation]]: ...
def stored_results(
    source: Source, cache: str | PathLike[str], /
) -> tuple[list[TuneResult], list[Explanation]]: ...
