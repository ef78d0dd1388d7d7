"""libtuner's results as plain data, which can be printed, compared and pickled."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from tuner import _native
from tuner._options import Value


@dataclass(frozen=True)
class Launch:
    kernel: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    shared_bytes: int


@dataclass(frozen=True)
class Choice:
    """What runs on one device at one size. The figures were measured at `tuned_sizes`."""

    params: dict[str, Value]
    time_us: float | None
    noise: float | None
    gb_per_s: float | None
    gflop_per_s: float | None
    peak_fraction: float | None
    device: str
    origin: str
    tuned_sizes: dict[str, int]
    miss: str
    launches: list[Launch]
    text: str = field(default="", repr=False, compare=False)
    details: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)


@dataclass(frozen=True)
class Variant:
    params: dict[str, Value]
    status: str
    time_us: float | None
    message: str


@dataclass(frozen=True)
class Result:
    """One problem on one device. `best` is None if no variant was right."""

    device: str
    sizes: dict[str, int]
    fixed: dict[str, Value]
    best: Choice | None
    measured: int
    reused: int
    variants: list[Variant] = field(repr=False)
    text: str = field(default="", repr=False, compare=False)


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int
    failed: int
    total: float | None
    seconds_left: float | None
    best_params: dict[str, Value]
    best_time_us: float | None


def records(results: Iterable[Result]) -> list[dict[str, Any]]:
    """One flat dict for each variant of each result, as `pandas.DataFrame` takes them."""
    return [_record(result, variant) for result in results for variant in result.variants]


def _record(result: Result, variant: Variant) -> dict[str, Any]:
    outcome = {
        "status": variant.status,
        "time_us": variant.time_us,
        "is_best": result.best is not None and result.best.params == variant.params,
        "message": variant.message,
    }
    names = {**result.sizes, **result.fixed, **variant.params}
    # No name in a template can hold a dot, so one that clashes is safe with it.
    own = {f"template.{name}" if name in outcome else name: each for name, each in names.items()}
    return {"device": result.device, **own, **outcome}


def value_from(text: str) -> Value:
    if text in ("true", "false"):
        return text == "true"
    if text.lstrip("-").isdecimal():
        return int(text)
    try:
        return float(text.rstrip("fFlL")) if text[0] in "-.0123456789" else text
    except ValueError:
        return text


def _values_from(macros: dict[str, str]) -> dict[str, Value]:
    return {name: value_from(text) for name, text in macros.items()}


def choice_from(
    choice: _native.Choice, size_names: list[str], explanation: _native.Explanation
) -> Choice:
    return Choice(
        params=_values_from(choice.params),
        time_us=choice.time_us,
        noise=choice.noise,
        gb_per_s=choice.gb_per_s,
        gflop_per_s=choice.gflop_per_s,
        peak_fraction=choice.peak_fraction,
        device=choice.device,
        origin=choice.origin.name,
        tuned_sizes=dict(zip(size_names, choice.tuned_sizes, strict=False)),
        miss=choice.miss,
        launches=[
            Launch(each.kernel, tuple(each.grid), tuple(each.block), each.shared_bytes)
            for each in choice.launches
        ],
        text=explanation.text,
        details=json.loads(explanation.json)["best"],
    )


def result_from(result: _native.TuneResult, explanation: _native.Explanation) -> Result:
    return Result(
        device=result.device,
        sizes=dict(zip(result.size_names, result.sizes, strict=True)),
        fixed=_values_from(result.fixed),
        best=choice_from(result.best, result.size_names, explanation) if result.best else None,
        measured=result.measured,
        reused=result.reused,
        variants=[
            Variant(_values_from(each.params), each.status, each.time_us, each.message)
            for each in result.variants
        ],
        text=explanation.text,
    )


def progress_from(progress: _native.Progress) -> Progress:
    return Progress(
        stage=progress.stage.name,
        done=progress.done,
        failed=progress.failed,
        total=progress.total,
        seconds_left=progress.seconds_left,
        best_params=_values_from(progress.best_params),
        best_time_us=progress.best_time_us,
    )
