#!/usr/bin/env python3
"""Times a default `run` on GPU 0 with two builds of tuner, in turns and from empty caches.

Exits with 1 unless the second takes half the time of the first, with a winner within 2% of its.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def tune(tuner: Path, template: Path) -> tuple[float, float]:
    """Returns the seconds that it took, and the winner's microseconds."""
    with tempfile.TemporaryDirectory() as folder:
        env = {**os.environ, "TUNER_CODE_STORE": folder, "TUNER_CACHE": f"{folder}/cache.db"}
        env["CUDA_CACHE_DISABLE"] = "1"
        command = [str(tuner), "run", str(template), "--device=0", "--json"]
        start = time.monotonic()
        output = subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE).stdout
        seconds = time.monotonic() - start
    (result,) = json.loads(output)["results"]
    stages = ", ".join(f"{name} {value:.3g}" for name, value in result["profile"].items())
    best_us = float(result["best"]["time_us"])
    print(
        f"  {tuner}: {seconds:.1f} s, {result['measured']} of {result['space']} tried, "
        f"winner {best_us:.1f} us\n    {stages}",
        flush=True,
    )
    return seconds, best_us


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", type=Path)
    parser.add_argument("later", type=Path)
    parser.add_argument("templates", type=Path, nargs="+")
    options = parser.parse_args()
    holds = True
    for template in options.templates:
        print(template)
        earlier_s, earlier_us = tune(options.earlier, template)
        later_s, later_us = tune(options.later, template)
        print(f"  {later_s / earlier_s:.2f} of the time, winner {later_us / earlier_us - 1:+.1%}")
        holds = holds and later_s <= earlier_s / 2 and later_us <= 1.02 * earlier_us
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
