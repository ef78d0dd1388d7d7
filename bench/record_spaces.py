#!/usr/bin/env python3
"""Times every configuration of some spaces on GPU 0, and writes them for `tuner replay`."""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUNDLED = ROOT / "kernel_templates"

# The bundled templates list only values that are likely to win, so two are given more to search.
SPACES: dict[str, tuple[Path, list[str]]] = {
    "convolution7": (ROOT / "bench/versus/convolution.kt", []),
    "convolution": (BUNDLED / "convolution.kt", []),
    "sgemm": (BUNDLED / "sgemm.kt", []),
    "stencil": (
        BUNDLED / "stencil.kt",
        ["BLOCK_X=8..256 step 8", "BLOCK_Y=1..16", "TILE_Y=1..8"],
    ),
    "reduce": (BUNDLED / "reduce.kt", ["BLOCK=32..1024 step 32", "UNROLL=1..8"]),
}


def measure(tuner: Path, template: Path, params: list[str]) -> list[Any]:
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--device=0", "--strategy=exhaustive", "--json", f"--cache={scratch}/cache.db"]
        options += [f"--param={each}" for each in params]
        done = subprocess.run([tuner, "run", template, *options], capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return list(json.loads(done.stdout)["results"][0]["variants"])


def write(path: Path, variants: list[Any]) -> None:
    with path.open("w", newline="") as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow([*variants[0]["params"], "time_ms"])
        for each in sorted(variants, key=lambda each: list(each["params"].values())):
            time_ms = f"{each['time_us'] / 1000:.4g}" if each["status"] == "ok" else ""
            rows.writerow([*each["params"].values(), time_ms])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tuner", type=Path, help="the program")
    parser.add_argument("gpu", help="a name for the files, such as H100")
    parser.add_argument("--only", nargs="+", choices=SPACES, default=list(SPACES))
    parser.add_argument("--output", type=Path, default=ROOT / "bench/spaces", help="the folder")
    arguments = parser.parse_args()
    for name in arguments.only:
        variants = measure(arguments.tuner.resolve(), *SPACES[name])
        write(arguments.output / f"{name}_{arguments.gpu}.csv", variants)
        print(f"{name}: {len(variants)} configurations", flush=True)


if __name__ == "__main__":
    main()
