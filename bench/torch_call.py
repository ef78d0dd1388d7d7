#!/usr/bin/env python3
"""Times the host's cost of a call of tuner.Kernel and of torch.add, side by side.

The tensors are so small that the GPU keeps up. Exits with 1 if the Kernel costs more than
torch.add with `out=`.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable

import torch

import tuner

ADD = """
#pragma tuner size   n = 1024
#pragma tuner in     float a[n]
#pragma tuner in     float b[n]
#pragma tuner out    float c[n]
#pragma tuner launch add<<<ceil_div(n, 256), 256>>>(c, a, b, n)
#pragma tuner expect c[i] = a[i] + b[i]
__global__ void add(float* c, const float* a, const float* b, size_t n) {
  size_t i = size_t(blockIdx.x) * 256 + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}
"""
ROUNDS = 21
CALLS = 500  # Fewer than the driver's queue holds.
TARGET, OURS = "torch.add(a, b, out=c)", "kernel(a, b, c)"


def microseconds(call: Callable[[], object]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(CALLS):
        call()
    return (time.perf_counter() - start) / CALLS * 1e6


def main(cache: str) -> int:
    tuner.tune(ADD, cache=cache)
    kernel = tuner.Kernel(ADD, cache=cache)
    operator = tuner.custom_op(kernel)
    a, b, c = (torch.rand(1024, device="cuda") for _ in range(3))
    torch.testing.assert_close((kernel(a, b), kernel(a, b), operator(a, b)), (a + b,) * 3)
    calls: dict[str, Callable[[], object]] = {
        TARGET: lambda: torch.add(a, b, out=c),
        OURS: lambda: kernel(a, b, c),
        "kernel(a, b, c, n=1024)": lambda: kernel(a, b, c, n=1024),
        "torch.add(a, b)": lambda: torch.add(a, b),
        "kernel(a, b)": lambda: kernel(a, b),
        "operator(a, b)": lambda: operator(a, b),
    }
    rounds = [{name: microseconds(call) for name, call in calls.items()} for _ in range(ROUNDS + 1)]
    times = {name: sorted(each[name] for each in rounds[1:]) for name in calls}
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    print(f"median of {ROUNDS} rounds of {CALLS} calls, in turns (least to most)")
    for name, samples in times.items():
        median = statistics.median(samples)
        print(f"{name:26}{median:6.2f} us  ({samples[0]:.2f} to {samples[-1]:.2f})")
    return int(statistics.median(times[OURS]) > statistics.median(times[TARGET]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(f"{folder}/cache.db"))
