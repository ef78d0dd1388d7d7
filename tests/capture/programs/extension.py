"""Builds the extension NAME.cu into the working folder, and calls it at several shapes."""

import statistics
import sys
from pathlib import Path

import torch
from torch.utils.cpp_extension import load

name = sys.argv[1]
if not Path(f"{name}.so").exists():
    load(name, [f"{name}.cu"], build_directory=".", is_python_module=False)
else:
    torch.ops.load_library(f"{name}.so")
operator = getattr(torch.ops.sample, name)
torch.manual_seed(0)
for rows, cols in ((3, 1000), (40, 768), (8000, 4096)):
    shapes = [(rows, 2, cols)] if name == "gate" else [(rows, cols), (cols,)]
    dtype = torch.float32 if name == "gate" else torch.float16
    inputs = [torch.randn(shape, device="cuda", dtype=dtype) for shape in shapes]
    result = operator(*inputs)
Path("out.bin").write_bytes(result.cpu().numpy().tobytes())
del result

times = []
for _ in range(9):
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    operator(*inputs)
    start.record()
    for _ in range(5):
        operator(*inputs)
    stop.record()
    stop.synchronize()
    times.append(start.elapsed_time(stop) * 200)
print(f"{statistics.median(times):.2f} us")
