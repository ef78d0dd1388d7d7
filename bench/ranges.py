#!/usr/bin/env python3
"""Tunes ranges of shapes on GPU 0, and sets each rule against exhaustive searches at fresh shapes.

Exits with 1 if a target is missed.
"""

import argparse
import csv
import io
import json
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Case:
    ranges: dict[str, tuple[int, int]]
    mean_loss: float = 0.03
    worst_loss: float = 0.15
    seconds: float = 30


ROWS = Case({"rows": (1, 16384), "cols": (64, 16384)})
CASES = {
    "rmsnorm": ROWS,
    "softmax": ROWS,
    "transpose": ROWS,
    "reduce": Case({"n": (1, 1 << 28)}),
    "gemm": Case({"m": (1, 8192), "n": (4096, 4096), "k": (4096, 4096)}, 0.05, math.inf, 180),
}


def fresh_shapes(case: Case, count: int, seen: set[Shape]) -> list[Shape]:
    """Each size is even in its logarithm, and half are then rounded to a multiple of 8 or 64."""
    chance = random.Random(1)

    def size(least: int, most: int) -> int:
        value = math.exp(chance.uniform(math.log(least), math.log(most)))
        multiple = chance.choice((1, 1, 8, 64))
        return min(max(round(value / multiple) * multiple, least), most)

    shapes: set[Shape] = set()
    while len(shapes) < count:
        shapes |= {tuple(size(*ends) for ends in case.ranges.values())} - seen
    return sorted(shapes)


@dataclass(frozen=True)
class Bench:
    tuner: Path
    name: str
    folder: Path
    case: Case

    def call(self, command: str, cache: str, *options: str) -> str:
        template = ROOT / "kernel_templates" / f"{self.name}.kt"
        words = [str(self.tuner), command, str(template), f"--cache={self.folder / cache}"]
        env = {**os.environ, "TUNER_CODE_STORE": str(self.folder)}
        done = subprocess.run([*words, *options], capture_output=True, text=True, env=env)
        if done.returncode != 0:
            sys.exit(done.stderr)
        return done.stdout

    def times(self, cache: str, save: Path | None) -> dict[Shape, list[dict[str, str]]]:
        text = self.call("report", cache, "--format=csv")
        if save:
            (save / f"{self.name}-{cache}.csv").write_text(text, encoding="utf-8")
        found: dict[Shape, list[dict[str, str]]] = {}
        for row in csv.DictReader(io.StringIO(text)):
            if row["status"] == "ok":
                found.setdefault(tuple(int(row[n]) for n in self.case.ranges), []).append(row)
        return found

    def run(self, count: int, save: Path | None) -> bool:
        case = self.case
        ranges = [f"--size={name}={low}..{high}" for name, (low, high) in case.ranges.items()]
        run = json.loads(self.call("run", "rule", "--device=0", "--json", *ranges))
        (rule,) = run["rules"]
        shapes = fresh_shapes(case, count, set(self.times("rule", save)))
        workload = self.folder / "fresh.csv"
        lines = [",".join(map(str, each)) for each in (case.ranges, *shapes)]
        workload.write_text("\n".join(lines), encoding="utf-8")
        first = json.loads(self.call("query", "rule", f"--shapes={workload}", "--json"))
        everything = ("--device=0", "--strategy=exhaustive", "--variants=1")
        self.call("run", "all", f"--shapes={workload}", *everything)
        times = self.times("all", save)
        losses = {}
        for answer in (first, *first["other_problems"]):
            shape = tuple(answer["sizes"][name] for name in case.ranges)
            losses[shape] = loss_of(answer["best"]["params"], times[shape])
        mean, worst = statistics.mean(losses.values()), max(losses, key=losses.__getitem__)
        holds = mean <= case.mean_loss and losses[worst] <= case.worst_loss
        holds = holds and run["wall_s"] < case.seconds
        print(
            f"{self.name} on {rule['device']['name']}: {len(rule['variants'])} variants in "
            f"{run['wall_s']:.1f} s, {rule['gain_over_default']:.2f}x the default's speed\n"
            f"  at {count} fresh shapes: {mean:.1%} mean, {losses[worst]:.1%} at {worst}"
            f"{'' if holds else '  MISSED'}\n"
            f"  by its own measure: {rule['loss']['mean']:.1%} mean, {rule['loss']['worst']:.1%}",
            flush=True,
        )
        return holds


def loss_of(params: dict[str, Any], rows: list[dict[str, str]]) -> float:
    def is_it(row: dict[str, str]) -> bool:
        return all(row[name].lower() == str(value).lower() for name, value in params.items())

    own = min(float(row["time_ms"]) for row in rows if is_it(row))
    return own / min(float(row["time_ms"]) for row in rows) - 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(CASES)}")
    parser.add_argument("--tuner", type=Path, default=ROOT / "build/bin/tuner")
    parser.add_argument("--shapes", type=int, default=100, help="fresh ones, up to 256")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="keep every time, as CSV")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in CASES]:
        parser.error(f"no template is named {unknown[0]}")
    if options.save:
        options.save.mkdir(parents=True, exist_ok=True)
    held = []
    for name in options.names or CASES:
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(options.tuner, name, Path(folder), CASES[name])
            held.append(bench.run(options.shapes, options.save))
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
