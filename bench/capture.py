#!/usr/bin/env python3
"""Captures eight programs on GPU 0, tunes each, and sets the default's time against the program's.

Exits with 1 if they differ by more than 3%.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from tests.capture.samples import SAMPLES, Sample  # noqa: E402


def measure(tuner: Path, sample: Sample, command: list[str], folder: Path) -> bool:
    def output_of(*words: str | Path) -> str:
        return subprocess.run(
            words, cwd=folder, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    own_us = float(output_of(*command).split()[0])
    start = time.monotonic()
    options = ("--kernel", sample.kernel, "--source", f"{sample.name}.cu", "-o", "t.kt", "--force")
    output_of(tuner, "capture", *options, "--", *command)
    seconds = time.monotonic() - start
    # The programs launch on the same buffers again and again.
    run = output_of(tuner, "run", "t.kt", "--device=0", "--l2=warm", "--cache=t.db", "--json")
    (result,) = json.loads(run)["results"]
    best = result["best"]
    default_us = float(best["time_us"] * best["gain_over_default"])
    holds = abs(default_us / own_us - 1) <= 0.03
    print(
        f"{sample.name:10} program {own_us:7.1f} us, default {default_us:7.1f} us "
        f"({default_us / own_us - 1:+.1%}), best {best['gain_over_default']:.2f}x of "
        f"{len(result['variants'])}, captured in {seconds:.1f} s{'' if holds else '  MISSED'}",
        flush=True,
    )
    return holds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuner", type=Path, default=ROOT / "build/bin/tuner")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="build and capture there")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = options.keep or Path(scratch)
        with ThreadPoolExecutor(len(SAMPLES)) as pool:
            commands = list(pool.map(lambda each: each.build(root / each.name), SAMPLES))
        held = [
            measure(options.tuner.resolve(), sample, command, root / sample.name)
            for sample, command in zip(SAMPLES, commands, strict=True)
        ]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
