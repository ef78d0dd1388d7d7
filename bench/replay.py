#!/usr/bin/env python3
"""Measures how many configurations the search needs on recorded spaces.

FOLDER holds CSV files named KERNEL_GPU.csv, in the format that `tuner replay` reads. Priors are
tried if each kernel was recorded on several GPUs.
Exits with 1 if a target is missed.
"""

import argparse
import csv
import json
import math
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Most searches end far below the metric's cap, so a short run is tried first. Its trace is the
# start of the long one's.
BUDGETS = (160, 2000)
AUTO_BATCH = 16
AUTO_MARGIN = 1.02
AUTO_TARGET_SUCCESS = 0.95
AUTO_TARGET_SHARE = 0.05
LEAST_SPACE_FOR_SHARE = 1000  # `auto` is meant to try more of a smaller one.
# Recordings hold no compile times. This line fits NVRTC's for the convolution in bench/versus.
COMPILE_MS = 24
COMPILE_MS_PER_UNROLLED_COPY = 39


@dataclass(frozen=True)
class Mode:
    name: str
    strategy: str = "model"
    batch: int = 1
    with_priors: bool = False
    target: int | None = None


MODES = (
    Mode("model", target=25),
    Mode("batch 16", batch=16, target=32),
    Mode("priors", with_priors=True, target=9),
    Mode("hill-climb", strategy="hill-climb"),
    Mode("random", strategy="random"),
)


@dataclass(frozen=True)
class Bench:
    tuner: Path
    spaces: list[Path]
    seeds: range

    def replay(self, space: Path, seed: int, *options: str) -> Any:
        command = [str(self.tuner), "replay", str(space), f"--seed={seed}", "--json", *options]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode not in (0, 1):
            sys.exit(result.stderr)
        return json.loads(result.stdout)

    def evaluations(self, space: Path, mode: Mode, seed: int) -> int:
        """Configurations evaluated until the best so far is within 1% of the optimum."""
        options = [f"--strategy={mode.strategy}", f"--batch={mode.batch}"]
        if mode.with_priors:
            options += [f"--prior={other}" for other in self.other_gpus(space)]
        for budget in BUDGETS:
            result = self.replay(space, seed, f"--budget={budget}", *options)
            if (count := result["evaluations_to_within_1_percent"]) is not None:
                return int(count)
        return BUDGETS[-1]

    def other_gpus(self, space: Path) -> list[Path]:
        kernel = space.stem.partition("_")[0]
        return [s for s in self.spaces if s != space and s.stem.partition("_")[0] == kernel]

    def auto(self, space: Path, *options: str) -> list[Any]:
        return [self.replay(space, seed, f"--batch={AUTO_BATCH}", *options) for seed in self.seeds]


def share_near_optimum(results: list[Any]) -> float:
    return statistics.mean(
        bool(r["best"]) and r["best"]["time_ms"] <= AUTO_MARGIN * r["optimum_ms"] for r in results
    )


@dataclass(frozen=True)
class CompileModel:
    unrolled: list[str]
    launch_only: list[str]

    def compiles(self, space: Path) -> list[dict[str, Any]]:
        """For each row, the params that reach the code and the time to compile it."""
        with space.open(newline="") as file:
            rows: list[dict[str, Any]] = list(csv.DictReader(file))
        for row in rows:
            copies = math.prod(float(row.get(name, 1)) for name in self.unrolled)
            row["time_ms"] = COMPILE_MS + COMPILE_MS_PER_UNROLLED_COPY * copies
            for name in self.launch_only:
                row.pop(name, None)
        return rows


def compile_seconds(results: list[Any], compiles: list[dict[str, Any]]) -> float:
    """The median over the searches, each of which compiles a binary once."""
    totals = []
    for result in results:
        rows = (compiles[row] for row in result["trace"])
        totals.append(sum({tuple(row.values()): row["time_ms"] for row in rows}.values()))
    return float(statistics.median(totals)) / 1000


def print_row(name: str, cells: list[str]) -> None:
    print(f"{name:<28}" + "".join(f"{cell:>12}" for cell in cells), flush=True)


def report_model(bench: Bench) -> bool:
    has_priors = all(bench.other_gpus(space) for space in bench.spaces)
    modes = [mode for mode in MODES if has_priors or not mode.with_priors]
    print_row("evaluations to 1%", [mode.name for mode in modes])
    rows = []
    for space in bench.spaces:
        row = [
            statistics.median(bench.evaluations(space, mode, seed) for seed in bench.seeds)
            for mode in modes
        ]
        print_row(space.stem, [f"{median:.1f}" for median in row])
        rows.append(row)
    means = [statistics.geometric_mean(column) for column in zip(*rows, strict=True)]
    print_row("geometric mean", [f"{mean:.1f}" for mean in means])
    print_row("target", [f"{mode.target:.1f}" if mode.target else "" for mode in modes])
    return all(mean <= (mode.target or mean) for mean, mode in zip(means, modes, strict=True))


def report_auto(bench: Bench) -> bool:
    print_row(f"auto, batch {AUTO_BATCH}", ["within 2%", "tries", "share"])
    met = True
    for space in bench.spaces:
        results = bench.auto(space)
        success = share_near_optimum(results)
        tries = statistics.median(result["evaluated"] for result in results)
        size = results[0]["space"]
        share = tries / size
        print_row(space.stem, [f"{success:.0%}", f"{tries:.1f}", f"{share:.1%}"])
        is_frugal = share <= AUTO_TARGET_SHARE or size < LEAST_SPACE_FOR_SHARE
        met = met and success >= AUTO_TARGET_SUCCESS and is_frugal
    print_row("target", [f"{AUTO_TARGET_SUCCESS:.0%}", "", f"{AUTO_TARGET_SHARE:.1%}"])
    return met


def report_compiles(bench: Bench, model: CompileModel) -> None:
    print_row("auto, seconds compiling", ["unweighed", "weighed", "within 2%"])
    rows = []
    for space in bench.spaces:
        compiles = model.compiles(space)
        with tempfile.NamedTemporaryFile("w", suffix=".csv", newline="") as file:
            writer = csv.DictWriter(file, list(compiles[0]))
            writer.writeheader()
            writer.writerows(compiles)
            file.flush()
            weighed = bench.auto(space, f"--compile-times={file.name}")
        row = [compile_seconds(results, compiles) for results in (bench.auto(space), weighed)]
        print_row(space.stem, [*(f"{s:.1f}" for s in row), f"{share_near_optimum(weighed):.0%}"])
        rows.append(row)
    means = [statistics.geometric_mean(column) for column in zip(*rows, strict=True)]
    print_row("geometric mean", [f"{mean:.1f}" for mean in means])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tuner", type=Path, help="the program, such as build/bin/tuner")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--seeds", type=int, default=20, help="how many (default: 20)")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument(
        "--unrolled",
        nargs="+",
        default=[],
        metavar="PARAM",
        help="also report compile time, modelled as growing with the product of these params",
    )
    parser.add_argument(
        "--launch-only",
        nargs="+",
        default=[],
        metavar="PARAM",
        help="with --unrolled: params that need no compile",
    )
    arguments = parser.parse_args()
    spaces = sorted(arguments.folder.glob("*.csv"))
    if not spaces:
        parser.error(f"there is no .csv file in {arguments.folder}")
    if not arguments.tuner.is_file():
        parser.error(f"there is no program at {arguments.tuner}")
    if arguments.seeds < 1:
        parser.error("--seeds must be at least 1")

    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    bench = Bench(arguments.tuner.resolve(), spaces, seeds)
    model_met = report_model(bench)
    print()
    auto_met = report_auto(bench)
    if arguments.unrolled:
        print()
        report_compiles(bench, CompileModel(arguments.unrolled, arguments.launch_only))
    return 0 if auto_met and model_met else 1


if __name__ == "__main__":
    sys.exit(main())
