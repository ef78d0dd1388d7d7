#!/usr/bin/env python3
"""Times torch.compile with max-autotune on softmax or RMS norm, as `tuner run` times a finalist.

Takes the operation and then ROWSxCOLS for each shape. Prints the microseconds as a JSON list.
"""

import fcntl
import json
import math
import multiprocessing
import os
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

L2_MULTIPLE = 4
MOST_COPIES = 128
MOST_RUNS = 255
BATCHES = 11
BATCH_US = 1000
GATE_CYCLES_FOR_EACH_RUN = 400_000  # Several times what Python takes to queue one.


@contextmanager
def own_gpu(folder: str) -> Iterator[None]:
    """Shapes compile side by side, and take turns to measure."""
    with open(os.path.join(folder, "gpu.lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def median_us(torch: Any, function: Callable[[Any], Any], first: Any) -> float:
    l2_bytes = torch.cuda.get_device_properties(0).L2_cache_size
    enough = math.ceil(L2_MULTIPLE * l2_bytes / (2 * first.nbytes))
    inputs = [first.clone() for _ in range(min(enough, MOST_COPIES))]
    outputs = [function(each) for each in inputs]  # Kept, so that they rotate too.
    flush = torch.empty(2 * l2_bytes if enough > MOST_COPIES else 0, dtype=torch.int8, device=0)
    turn = 0

    def batch(runs: int) -> float:
        nonlocal turn
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        flush.fill_(1)
        torch.cuda._sleep(GATE_CYCLES_FOR_EACH_RUN * (runs + 4))
        for run in range(runs + 1):
            if run == 1:
                start.record()
            turn = (turn + 1) % len(inputs)
            outputs[turn] = function(inputs[turn])
        stop.record()
        stop.synchronize()
        return float(1000 * start.elapsed_time(stop) / runs)

    most = MOST_COPIES - 1 if enough > MOST_COPIES else MOST_RUNS
    runs = min(math.ceil(BATCH_US / min(batch(8), batch(8))), most)
    return statistics.median(batch(runs) for _ in range(BATCHES))


def time_shape(operation: str, shape: str, folder: str) -> float:
    import torch
    from torch._inductor.runtime.triton_heuristics import CachingAutotuner

    if not hasattr(CachingAutotuner.bench, "__wrapped__"):
        CachingAutotuner.bench = own_gpu(folder)(CachingAutotuner.bench)
    rows, cols = map(int, shape.split("x"))
    with own_gpu(folder):
        x = torch.empty(rows, cols, dtype=torch.bfloat16, device=0).uniform_(-2, 2)
        weight = x[0].clone()
        torch.cuda.synchronize()

    def eager(x: Any) -> Any:
        if operation == "softmax":
            return torch.softmax(x, -1)
        return torch.nn.functional.rms_norm(x, (cols,), weight, 1e-5)

    # Its CUDA graphs would copy each input first.
    torch.compiler.reset()
    compiled = torch.compile(eager, mode="max-autotune-no-cudagraphs", dynamic=False)
    compiled(x)
    with own_gpu(folder):
        return median_us(torch, compiled, x)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as shared:
        os.environ.update(TORCHINDUCTOR_CACHE_DIR=shared, TORCHINDUCTOR_COMPILE_THREADS="1")
        jobs = [(sys.argv[1], shape, shared) for shape in sys.argv[2:]]
        with multiprocessing.get_context("spawn").Pool(min(os.cpu_count() or 1, 10)) as pool:
            print(json.dumps(pool.starmap(time_shape, jobs, chunksize=1)))
