"""Times a reference function as nearly as may be in the way that variants are timed."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from itertools import cycle

from tuner import _driver
from tuner._arrays import HOST, Library

_BATCH_S = 1e-3
_MOST_RUNS = 32  # In a batch. The driver queues only so many launches.
_LEAST_SAMPLES, _MOST_SAMPLES = 3, 11
_ENOUGH_S = 1.0


def times_us(calls: Sequence[Callable[[], object]], library: Library, gpu: int) -> list[float]:
    """Each of `calls` works on its own copy of the inputs, so that none finds them in L2."""
    turns = cycle(calls)
    results: deque[object] = deque(maxlen=len(calls))  # Kept, so that outputs rotate too.
    stream = library.current_stream(gpu) if gpu != HOST and library.has_streams else None

    def queue(runs: int) -> None:
        for _ in range(runs):
            results.append(next(turns)())

    def by_the_clock(runs: int) -> float:
        start = time.perf_counter()
        queue(runs)
        library.wait_for(list(results)[-runs:])
        if stream is not None:
            _driver.wait(stream)
        return (time.perf_counter() - start) / runs

    def sample(runs: int, expected_s: float) -> float:
        if stream is None:
            return by_the_clock(runs)
        # The GPU starts only once all is queued, so Python's pace does not show.
        _driver.stall(stream, min(2 * (runs + 1) * expected_s, 0.05) + 1e-3)
        queue(1)
        return _driver.seconds_taken(stream, lambda: queue(runs)) / runs

    by_the_clock(1)
    expected_s = by_the_clock(1)
    runs = max(1, min(round(_BATCH_S / expected_s), _MOST_RUNS))
    by_the_clock(min(len(calls) + 1, round(_ENOUGH_S / expected_s) + 1))  # Fills memory pools.
    samples: list[float] = []
    start = time.perf_counter()
    while len(samples) < (
        _MOST_SAMPLES if time.perf_counter() - start < _ENOUGH_S else _LEAST_SAMPLES
    ):
        samples.append(1e6 * sample(runs, expected_s))
    return samples
