#!/usr/bin/env python3
"""Tunes ranges of shapes on GPU 0, and sets each rule against exhaustive searches at fresh shapes.

Exits with 1 if a target is missed.
"""

import argparse
import csv
import io
import itertools
import json
import math
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
Shape = tuple[int, ...]
Params = dict[str, Any]
Times = dict[Shape, list[Params]]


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

    @property
    def template(self) -> Path:
        return self.folder / f"{self.name}.kt"

    def call(self, command: str, cache: str, *options: str) -> str:
        words = [str(self.tuner), command, str(self.template), f"--cache={self.folder / cache}"]
        env = {**os.environ, "TUNER_CODE_STORE": str(self.folder)}
        done = subprocess.run([*words, *options], capture_output=True, text=True, env=env)
        if done.returncode != 0:
            sys.exit(done.stderr)
        return done.stdout

    def times(self, cache: str, save: Path | None) -> Times:
        text = self.call("report", cache, "--format=csv")
        if save:
            (save / f"{self.name}-{cache}.csv").write_text(text, encoding="utf-8")
        found: Times = {}
        for row in csv.DictReader(io.StringIO(text)):
            if row["status"] == "ok":
                found.setdefault(tuple(int(row[n]) for n in self.case.ranges), []).append(row)
        return found

    def sweep(self, cache: str, workload: Path, save: Path | None) -> Times:
        everything = ("--device=0", "--strategy=exhaustive", "--variants=1")
        self.call("run", cache, f"--shapes={workload}", *everything)
        return self.times(cache, save)

    def losses(
        self, picks: dict[Shape, Params], workload: Path, save: Path | None
    ) -> dict[Shape, float]:
        """The least of hundreds of short samples is too low, so the fastest are timed again."""
        times = self.sweep("all", workload, save)
        names = list(next(iter(picks.values())))
        # One configuration must be allowed at every shape, for --variants=1.
        everywhere = set.intersection(
            *({params_of(r, names) for r in rows} for rows in times.values())
        )
        lines = []
        for shape, pick in picks.items():
            fastest = sorted(times[shape], key=lambda row: float(row["time_ms"]))[:3]
            kept = {min(everywhere), *(params_of(row, names) for row in (pick, *fastest))}
            tests = [
                f"{name} != {size}" for name, size in zip(self.case.ranges, shape, strict=True)
            ]
            tests += [" && ".join(f"{n} == {v}" for n, v in each) for each in sorted(kept)]
            lines.append(f"#pragma tuner require {' || '.join(tests)}\n")
        with self.template.open("a", encoding="utf-8") as file:
            file.writelines(lines)
        again = [self.sweep(f"again{turn}", workload, save) for turn in range(3)]
        return {shape: loss_of(pick, [t[shape] for t in again]) for shape, pick in picks.items()}

    def run(self, count: int, save: Path | None) -> bool:
        case = self.case
        shutil.copy(ROOT / "kernel_templates" / self.template.name, self.template)
        ranges = [f"--size={name}={low}..{high}" for name, (low, high) in case.ranges.items()]
        run = json.loads(self.call("run", "rule", "--device=0", "--json", *ranges))
        (rule,) = run["rules"]
        shapes = fresh_shapes(case, count, set(self.times("rule", save)))
        workload = self.folder / "fresh.csv"
        lines = [",".join(map(str, each)) for each in (case.ranges, *shapes)]
        workload.write_text("\n".join(lines), encoding="utf-8")
        first = json.loads(self.call("query", "rule", f"--shapes={workload}", "--json"))
        picks = {
            tuple(answer["sizes"][name] for name in case.ranges): answer["best"]["params"]
            for answer in (first, *first["other_problems"])
        }
        losses = self.losses(picks, workload, save)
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


def params_of(row: Params, names: Iterable[str]) -> tuple[tuple[str, str], ...]:
    spellings = {"True": "true", "False": "false"}
    return tuple((name, spellings.get(str(row[name]), str(row[name]))) for name in names)


def loss_of(pick: Params, sweeps: list[list[Params]]) -> float:
    samples = defaultdict(list)
    for row in itertools.chain(*sweeps):
        samples[params_of(row, pick)].append(float(row["time_ms"]))
    medians = {params: statistics.median(times) for params, times in samples.items()}
    return medians[params_of(pick, pick)] / min(medians.values()) - 1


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
