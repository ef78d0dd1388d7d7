#!/usr/bin/env python3
"""Times tuner beside the newest Kernel Tuner on GPU 0, from empty caches.

Needs CuPy and cuda-bindings for the installed CUDA. Exits with 1 if a target is missed.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from workloads import CONVOLUTION, COPY, FOLDER, Configuration, Workload

SEEDS = range(10)
REFEREED_OF_LARGE_SPACE = 60


class Bench:
    def __init__(self, tuner: Path, scratch: Path, output: Path) -> None:
        self.tuner = tuner
        self.scratch = scratch
        self.output = output
        self.figures: dict[str, Any] = {}
        self.all_met = True
        # The driver and NVRTC keep compiled code in this cache.
        self.env = {**os.environ, "CUDA_CACHE_DISABLE": "1", "CUPY_CACHE_IN_MEMORY": "1"}
        self.env["TUNER_CODE_STORE_MB"] = "0"
        self.env["PYTHONPATH"] = str(scratch / "site")

    def install_peer(self, wheels: Path | None) -> None:
        source = ["--no-deps", *map(str, wheels.glob("*.whl"))] if wheels else ["kernel_tuner"]
        pip = [sys.executable, "-m", "pip", "install", "-q", "--no-compile"]
        subprocess.run([*pip, "--target", str(self.scratch / "site"), *source], check=True)

    def call(self, *command: str | Path, given: str = "") -> Any:
        done = subprocess.run(command, input=given, capture_output=True, text=True, env=self.env)
        if done.returncode != 0:
            sys.exit(f"{command} failed:\n{done.stderr[-3000:]}")
        return json.loads(done.stdout)

    def tune(self, template: str | Path, *options: str, keep_cache: bool = False) -> Any:
        """The result, with the wall time of the whole process as "seconds"."""
        for file in [] if keep_cache else self.scratch.glob("cache.db*"):
            file.unlink()
        start = time.perf_counter()
        fixed = ["--device=0", "--json", f"--cache={self.scratch / 'cache.db'}"]
        (result,) = self.call(self.tuner, "run", template, *fixed, *options)["results"]
        return {**result, "seconds": time.perf_counter() - start}

    def referee(self, workload: Workload, field: list[Configuration]) -> list[float]:
        """How far each is behind the fastest of them."""
        script = FOLDER / "referee.py"
        times = self.call(sys.executable, script, workload.name, given=json.dumps(field))
        return [each / min(times) - 1 for each in times]

    def judge(self, met: bool, text: str) -> None:
        self.all_met &= met
        print("met   " if met else "MISSED", text, flush=True)

    def keep(self, name: str, figures: Any) -> None:
        self.figures[name] = figures
        (self.output / "versus.json").write_text(json.dumps(self.figures))

    def exhaustive(self, workload: Workload, target: int) -> None:
        values = workload.values.items()
        options = [f"--param={name}={','.join(map(str, each))}" for name, each in values]
        runs = [self.tune(workload.template, "--strategy=exhaustive", *options) for _ in range(3)]
        ours = sorted(runs, key=lambda run: run["seconds"])[1]
        peer = self.call(sys.executable, FOLDER / "peer.py", workload.name)
        self.keep(workload.name, {"tuner": ours, "kernel_tuner": peer})
        if ours["measured"] != peer["measured"]:
            sys.exit(f"the spaces differ: {ours['measured']} and {peer['measured']}")
        ratio = peer["seconds"] / ours["seconds"]
        self.judge(
            ratio >= target,
            f"{workload.name}, {peer['measured']} configurations: {ours['seconds']:.2f} s against "
            f"{peer['seconds']:.1f} s for Kernel Tuner {peer['version']}: {ratio:.1f} times less",
        )
        field = [variant["params"] for variant in ours["variants"] if variant["status"] == "ok"]
        behind = self.referee(workload, field)
        worst = max(behind[field.index(run["best"]["params"])] for run in runs)
        (theirs,) = (each for each in ours["variants"] if each["params"] == peer["params"])
        if theirs["status"] == "ok":
            of_theirs = f"{behind[field.index(peer['params'])]:.2%}"
        else:
            of_theirs = f"{theirs['status']} ({theirs['message']})"
        self.judge(
            worst <= 0.01,
            f"{workload.name}, timed again: the worst of our three winners is {worst:.2%} behind "
            f"the best; Kernel Tuner's is {of_theirs}",
        )

    def search(self) -> None:
        whole = self.tune(CONVOLUTION.template, "--strategy=exhaustive")
        runs = [self.tune(CONVOLUTION.template, f"--seed={seed}") for seed in SEEDS]
        self.keep("search", {"exhaustive": whole, "auto": runs})
        right = [variant for variant in whole["variants"] if variant["status"] == "ok"]
        right.sort(key=lambda variant: variant["time_us"])
        near = sum(each["time_us"] <= 1.02 * whole["best"]["time_us"] for each in right)
        self.judge(
            whole["space"] >= 2000 and near < whole["space"] / 100,
            f"the space has {whole['space']} configurations, {near} within 2% of the best",
        )
        winners = [run["best"]["params"] for run in [whole, *runs]]
        field = [each["params"] for each in right[:REFEREED_OF_LARGE_SPACE]]
        field += [params for params in winners if params not in field]
        behind = self.referee(CONVOLUTION, field)
        first, *others = (behind[field.index(params)] for params in winners)
        self.judge(first <= 0.01, f"its exhaustive winner is {first:.2%} behind the best")
        good = sum((1 + each) / (1 + first) <= 1.02 for each in others)
        seconds = [run["seconds"] for run in runs]
        self.judge(
            good >= 9 and statistics.mean(seconds) <= whole["seconds"] / 10,
            f"auto is within 2% for {good} of {len(runs)} seeds ({max(others):.2%} at worst), in "
            f"{statistics.mean(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f}) against "
            f"{whole['seconds']:.1f} s, after {statistics.mean(r['measured'] for r in runs)} tries",
        )

    def repeat(self) -> None:
        runs = [self.tune("copy.kt") for _ in range(5)]
        self.keep("repeat", runs)
        times = [run["best"]["time_us"] for run in runs]
        longest = max(run["seconds"] for run in runs)
        self.judge(
            max(times) <= 1.01 * min(times) and longest < 10,
            f"five runs of the bundled copy.kt report {min(times):.2f} to {max(times):.2f} us, "
            f"in {longest:.2f} s or less",
        )
        again = statistics.median(self.tune("copy.kt", keep_cache=True)["seconds"] for _ in "123")
        self.judge(again < 0.5, f"a repeated run takes {again:.2f} s")


def main() -> None:
    parts = ["copy", "convolution", "search", "repeat"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tuner", type=Path, help="the program")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--wheels", type=Path, help="install the wheels of this folder, not PyPI's")
    parser.add_argument("--output", type=Path, default=Path(), help="the folder for the raw data")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.tuner.resolve(), Path(scratch), arguments.output)
        if {"copy", "convolution"} & set(arguments.only):
            bench.install_peer(arguments.wheels)
        for workload, target in ((COPY, 25), (CONVOLUTION, 10)):
            if workload.name in arguments.only:
                bench.exhaustive(workload, target)
        if "search" in arguments.only:
            bench.search()
        if "repeat" in arguments.only:
            bench.repeat()
    sys.exit(0 if bench.all_met else 1)


if __name__ == "__main__":
    main()
