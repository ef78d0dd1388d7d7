"""The programs that are captured on a GPU, by the tests and by bench/capture.py."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent / "programs"


@dataclass(frozen=True)
class Sample:
    name: str
    kernel: str
    output: str
    directives: tuple[str, ...]
    flags: tuple[str, ...] = ()
    is_extension: bool = False

    def build(self, folder: Path) -> list[str]:
        """Returns the command that runs it there."""
        shutil.copytree(FOLDER, folder, dirs_exist_ok=True)
        nvcc = ["nvcc", "-O2", "-std=c++17", "-arch=native", f"{self.name}.cu", *self.flags]
        command = [sys.executable, "extension.py", self.name]
        steps = [[*nvcc, "-o", self.name, "-lcuda"], [*nvcc, "-cubin"]]
        for step in [command] if self.is_extension else steps:
            subprocess.run(step, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return command if self.is_extension else [f"./{self.name}"]


SAMPLES = (
    Sample("saxpy", "saxpy", "z", ("out float z[n]", "recorded n == 20000003")),
    Sample(
        "matmul", "matmul", "c", ("out float c[m * n]", "param TUNED_TILE", "in float b[n * k]")
    ),
    Sample(
        "blur",
        "blur",
        "target",
        ("in float source[extent_x * extent_y]", "constant float weights[9]", "param BLOCK_Y"),
    ),
    Sample(
        "histogram",
        "histogram",
        "counts",
        ("inout unsigned int counts[256]", "launch histogram<<<BLOCKS, BLOCK, 1024>>>"),
    ),
    Sample("tiles", "twice", "to", ("out float to[rows * cols]", "param TILE_ROWS", "tensormap")),
    Sample(
        "softmax",
        "softmax",
        "y",
        ("options --use_fast_math", "out float y[cols * blocks_x]", "param THREADS"),
        ("--use_fast_math", "--default-stream=per-thread"),
    ),
    Sample(
        "rms_norm",
        "rms_norm_kernel",
        "out",
        ("in c10::Half gain[hidden]", "out c10::Half out[hidden * blocks_x]", "param BLOCK"),
        is_extension=True,
    ),
    Sample("gate", "gate_kernel", "gated", ("out float gated[", "recorded"), is_extension=True),
)
