#!/usr/bin/env python3
"""Times `tuner check --all` on a file with host code: by nvcc, by NVRTC, and from the store.

Needs nvcc and cuBLAS's header, but no GPU. Exits with 1 if NVRTC is not three times as quick.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TEMPLATE = """
#include <cublas_v2.h>
#include <vector>
{includes}
#pragma tuner size   (rows, cols) = (8192, 768)
#pragma tuner param  WARPS = 1..{variants}
#pragma tuner in     float x[rows * cols]
#pragma tuner out    float y[rows * cols]
#pragma tuner launch centre<<<ceil_div(rows, WARPS), 32 * WARPS>>>(y, x, rows, cols)

__global__ void centre(float* y, const float* x, int rows, int cols) {{
  const int row = blockIdx.x * WARPS + threadIdx.x / 32;
  if (row >= rows) return;
  x += row * cols, y += row * cols;
  float sum = 0;
  for (int i = threadIdx.x % 32; i < cols; i += 32) sum += x[i];
  {reduction}
  for (int i = threadIdx.x % 32; i < cols; i += 32) y[i] = x[i] - sum / cols;
}}

int main() {{
  std::vector<float> x(32);
  centre<<<1, 32>>>(x.data(), x.data(), 1, 32);
}}
"""
SOURCES = {
    "shuffles": (
        "",
        "for (int step = 16; step; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);",
    ),
    "cooperative groups": (
        "#include <cooperative_groups.h>\n#include <cooperative_groups/reduce.h>",
        "namespace cg = cooperative_groups;\n"
        "const auto warp = cg::tiled_partition<32>(cg::this_thread_block());\n"
        "sum = cg::reduce(warp, sum, cg::plus<float>());",
    ),
}


def seconds_to_check(tuner: Path, folder: Path, text: str, *options: str) -> float:
    (folder / "t.kt").write_text(text, encoding="utf-8")
    env = {**os.environ, "TUNER_CODE_STORE": str(folder)}
    start = time.perf_counter()
    command = [str(tuner), "check", "t.kt", "--all", *options]
    subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tuner", type=Path, help="the program")
    tuner = parser.parse_args().tuner.resolve()
    ratios = []
    for name, (includes, reduction) in SOURCES.items():
        for variants in (6, 32):
            text = TEMPLATE.format(includes=includes, reduction=reduction, variants=variants)
            with tempfile.TemporaryDirectory() as temporary:
                folder = Path(temporary)
                nvcc = seconds_to_check(tuner, folder, text + "#pragma tuner options -x cu\n")
                nvrtc = seconds_to_check(tuner, folder, text)
                again = seconds_to_check(tuner, folder, text, "--size=rows=1,2,3,4,5,6")
            ratios.append(nvcc / nvrtc)
            print(
                f"{name}, {variants} variants: nvcc {nvcc:.2f} s, NVRTC {nvrtc:.2f} s "
                f"({ratios[-1]:.1f} times less), at six other sizes {again:.2f} s",
                flush=True,
            )
    return 0 if min(ratios) >= 3 else 1


if __name__ == "__main__":
    sys.exit(main())
