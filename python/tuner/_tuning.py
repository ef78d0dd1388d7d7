"""Tuning, and reading back what it stored."""

import logging
from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from typing import Any

from tuner import _native
from tuner._arrays import on_host
from tuner._errors import InputError
from tuner._options import (
    Path,
    Value,
    as_range,
    assignments,
    count_of,
    device_of,
    seconds_of,
    source_of,
)
from tuner._progress import progress_bar
from tuner._reference import Reference, require_outside_reference
from tuner._results import Progress, Result, progress_from, result_from

_log = logging.getLogger("tuner")


def tune(
    template: Path,
    *,
    inputs: Mapping[str, object] | None = None,
    expected: Mapping[str, object] | None = None,
    reference: Callable[..., object] | None = None,
    library: str | None = None,
    vary_inputs: bool | None = None,
    sizes: Mapping[Any, int | str | Iterable[int | Iterable[int]]] | None = None,
    fixed: Mapping[str, Value | Iterable[Value]] | None = None,
    params: Mapping[str, Value | Iterable[Value]] | None = None,
    data: Path | Iterable[Path] = (),
    shapes: Path | None = None,
    variants: int | None = None,
    device: int | str | None = None,
    cache: Path | None = None,
    strategy: str = "auto",
    objective: str = "time",
    budget: int | None = None,
    budget_s: float | None = None,
    seed: int = 0,
    timeout_s: float | None = None,
    cold_l2: bool = True,
    jobs: int | None = None,
    force: bool = False,
    progress: bool | None = None,
    on_progress: Callable[[Progress], object] | None = None,
) -> list[Result]:
    """Does what `tuner run` does, and returns a result for each size and `fixed` value.

    `template` is a path, the name of a bundled template, or a template's text. `inputs` and
    `expected` map the names of buffers to arrays, which stand in for the template's INIT and
    `expect`. Ctrl-C, or an exception from `on_progress`, ends the search with all finished work
    stored.

    `reference` takes the inputs and values as a Kernel does, as arrays of `library`, and returns
    the right outputs. It is the oracle at every size and on all data, and the baseline.

    A size that is a `range` of over 64 values or a text such as "1..4096", a CSV file of `shapes`,
    or a number of `variants` asks for a rule. There is then a result for each of its variants.
    """
    require_outside_reference()
    options = _native.TuneOptions()
    options.cache = cache or ""
    options.device = device_of(device)
    options.sizes = assignments({name: as_range(each) for name, each in (sizes or {}).items()})
    options.shapes = shapes or ""
    if variants is not None:
        options.most_variants = count_of("variants", variants, least=1)
    options.fixed = assignments(fixed)
    options.params = assignments(params)
    options.data = [data] if isinstance(data, (str, PathLike)) else list(data)
    options.strategy = str(strategy)
    options.objective = str(objective)
    if budget is not None:
        options.most_configurations = count_of("the budget", budget, least=1)
    options.limit_time(seconds_of("budget_s", budget_s), seconds_of("timeout_s", timeout_s))
    options.seed = count_of("the seed", seed, 64)
    options.cold_l2 = bool(cold_l2)
    options.jobs = count_of("jobs", jobs or 0)
    options.force = bool(force)

    given = {name: on_host(name, array) for name, array in (inputs or {}).items()}
    oracle = None
    if reference is not None:
        oracle = Reference(reference, source_of(template), device, cache, library, given.values())
    with progress_bar(progress) as show:

        def report(step: _native.Progress) -> None:
            latest = progress_from(step)
            show(latest)
            if on_progress:
                on_progress(latest)

        try:
            found = _native.tune(
                source_of(template),
                options,
                given,
                {name: on_host(name, array) for name, array in (expected or {}).items()},
                oracle,
                oracle is not None if vary_inputs is None else bool(vary_inputs),
                report,
                _log.warning,
            )
        except InputError as error:
            raise error from (oracle.cause_of(error) if oracle else None)
    if oracle and oracle.failures:
        _log.warning("%s", oracle.failure_notice())
    results = list(map(result_from, *found))
    for result in results:
        if result.best is None and result.variants:
            first = result.variants[0]
            failure = f"{first.params} is {first.status}: {first.message}"
            _log.warning(
                "there is no winner at %s; %s",
                {**result.sizes, **result.fixed},
                result.text if first.status == "ok" else failure,
            )
    return results


def stored_results(template: Path, *, cache: Path | None = None) -> list[Result]:
    """All that the cache holds for this version of the template, on any device. Never tunes."""
    return list(map(result_from, *_native.stored_results(source_of(template), cache or "")))
