#!/usr/bin/env python3
"""Whether a seeded fault can win, and whether a right variant can be rejected.

Usage: bench/mutants.py [--tuner build/bin/tuner] [--device 0] [--jobs 8] [--only NAME] [--quick]

Each mutants/FAMILY_NAME.kt has a param V. Its values that start with `bad_` are the faults; the
others are right, and the first is the default. Those that start with `bad_gpu_` need a GPU.

Many checks run only on a winner, so a variant proves nothing by losing. The default is therefore
slowed, by a launch that is added to a copy of the template, and each other variant is tuned against
it until that variant has either won or been rejected. The slowed default is checked by winning
against the faults. Each run has default settings and an empty cache.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TEMPLATES = Path(__file__).resolve().parent / "mutants"
TARGET_PERCENT = 98
QUICK = ("elementwise_relu", "optimiser_sgd", "softmax_rows", "transpose_tiled")

# In ticks of clock64(): cycles on a GPU, and nanoseconds on the cpu device.
FIRST_DELAY = {"gpu": 100_000, "cpu": 2_000_000}
MOST_DELAYS = 5
DELAY = """
#pragma tuner param  DELAY = {ticks}, 0
#pragma tuner launch delay<<<1, 1>>>(DELAY) if DELAY > 0
__global__ void delay(long long ticks) {{
  for (const long long start = clock64(); clock64() - start < ticks;) {{}}
}}
"""


@dataclass(frozen=True)
class Kernel:
    name: str
    source: str
    right: list[str]
    faults: list[str]


@dataclass(frozen=True)
class Fate:
    """What became of a variant: it `won`, was `rejected`, or is `undecided`."""

    kernel: str
    variant: str
    outcome: str
    detail: str = ""

    @property
    def is_fault(self) -> bool:
        return self.variant.startswith("bad_")

    @property
    def is_miss(self) -> bool:
        return self.outcome != ("rejected" if self.is_fault else "won")


class NoResult(Exception):
    """A run that says nothing about its variants."""


def read_kernel(path: Path) -> Kernel:
    source = path.read_text()
    line = re.search(r"^#pragma tuner param +V =(.*)", source.replace("\\\n", ""), re.MULTILINE)
    if line is None:
        raise SystemExit(f"{path} has no param V")
    variants = [each.strip() for each in line[1].split(",")]
    faults = [each for each in variants if each.startswith("bad_")]
    return Kernel(path.stem, source, [each for each in variants if each not in faults], faults)


def tune(options: argparse.Namespace, kernel: Kernel, rivals: list[str], ticks: int) -> Any:
    """Tunes the rivals and the slowed default, which `run` tries whatever --param says."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(TEMPLATES / "common.cuh", folder)
        path = Path(folder, f"{kernel.name}.kt")
        path.write_text(kernel.source + DELAY.format(ticks=ticks))
        command = [options.tuner, "run", str(path), "--json", "--device", options.device]
        command += ["--cache", f"{folder}/cache.db", "--strategy", "exhaustive"]
        if rivals:
            command += ["--param", "DELAY=0", "--param", "V=" + ",".join(rivals)]
        else:
            command += ["--param", f"DELAY={ticks}", "--param", f"V={kernel.right[0]}"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1) or not done.stdout:
        raise NoResult(f"exit code {done.returncode}: {done.stderr.strip()}")
    return json.loads(done.stdout)["results"][0] | {"stderr": done.stderr.strip()}


def fates_in(kernel: Kernel, result: Any) -> list[Fate]:
    """The variants that a run decided. One that only lost on time is not among them."""
    fates = []
    for variant in result["variants"]:
        if variant["status"] != "ok":
            # A fault that could not run was never put to the test.
            could_run = variant["status"] not in ("compile-error", "cannot-launch")
            outcome = "rejected" if could_run else "undecided"
            detail = f"{variant['status']}: {variant['message']}"
            fates.append(Fate(kernel.name, variant["params"]["V"], outcome, detail))
    if best := result["best"]:
        name = best["params"]["V"]
        # Every right variant is right at all sizes, so to confine one is a false alarm.
        confined = best["tuned_size_only"] and name in kernel.right
        outcome = "rejected" if confined else "won"
        fates.append(Fate(kernel.name, name, outcome, "; ".join(best["warnings"])))
    return fates


def decide(options: argparse.Namespace, kernel: Kernel, variants: list[str]) -> list[Fate]:
    """Tunes until each of the variants has won or been rejected."""
    default = kernel.right[0]
    ticks = FIRST_DELAY["cpu" if options.device == "cpu" else "gpu"]
    pending, delays = list(variants), 0
    fates: list[Fate] = []
    try:
        while pending:
            result = tune(options, kernel, [each for each in pending if each != default], ticks)
            decided = fates_in(kernel, result)
            # The default is in every run, and one rejection is enough to count against it.
            fates += [each for each in decided if each.variant in pending or each.is_miss]
            pending = [each for each in pending if all(each != fate.variant for fate in decided)]
            if pending and not result["best"]:
                raise NoResult(f"no verdict: {result['stderr']}")
            if pending and result["best"]["params"]["V"] == default:
                ticks, delays = 4 * ticks, delays + 1
                if delays == MOST_DELAYS:
                    raise NoResult("it neither won nor was rejected")
    except NoResult as error:
        fates += [Fate(kernel.name, each, "undecided", str(error)) for each in pending]
    return fates


def decide_all(options: argparse.Namespace, kernels: list[Kernel]) -> list[Fate]:
    # The faults share a run, since each that is rejected makes way for the next.
    groups = [(kernel, [kernel.right[0], *kernel.faults]) for kernel in kernels]
    groups += [(kernel, [variant]) for kernel in kernels for variant in kernel.right[1:]]
    fates: dict[tuple[str, str], Fate] = {}
    with ThreadPoolExecutor(options.jobs) as pool:
        for group in pool.map(lambda each: decide(options, *each), groups):
            for fate in group:
                if fate.is_miss or (fate.kernel, fate.variant) not in fates:
                    fates[fate.kernel, fate.variant] = fate
    return [fates[key] for key in sorted(fates)]


def print_row(label: str, fates: list[Fate]) -> None:
    faults = [each for each in fates if each.is_fault]
    right = [each for each in fates if not each.is_fault]
    print(
        f"{label:<14}{len({each.kernel for each in fates}):>8}"
        f"{len(faults):>8}{sum(not each.is_miss for each in faults):>11}"
        f"{len(right):>8}{sum(each.is_miss for each in right):>10}"
    )


def report(fates: list[Fate], verbose: bool) -> bool:
    """Prints the misses and the table, and says whether the targets are met."""
    for fate in fates:
        if fate.is_miss or verbose:
            label = "MISS" if fate.is_miss else "ok  "
            print(f"{label} {fate.kernel} {fate.variant}: {fate.outcome}. {fate.detail}".rstrip())
    print(f"{'family':<14}{'kernels':>8}{'faults':>8}{'never win':>11}{'right':>8}{'rejected':>10}")
    families: dict[str, list[Fate]] = {}
    for fate in fates:
        families.setdefault(fate.kernel.split("_")[0], []).append(fate)
    for family, members in families.items():
        print_row(family, members)
    print_row("all", fates)
    faults = sum(each.is_fault for each in fates)
    caught = sum(each.is_fault and not each.is_miss for each in fates)
    rejected = sum(not each.is_fault and each.is_miss for each in fates)
    undecided = sum(each.outcome == "undecided" for each in fates)
    share = f"{100 * caught / faults:.1f}%"
    print(f"faults that never win: {caught} of {faults}, {share} (target: {TARGET_PERCENT}%)")
    print(f"right variants rejected: {rejected} of {len(fates) - faults} (target: 0)")
    if undecided:
        print(f"undecided, and counted as misses: {undecided} (target: 0)")
    return 100 * caught >= TARGET_PERCENT * faults and rejected == 0 and undecided == 0


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tuner", default="build/bin/tuner", help="the program to test")
    parser.add_argument("--device", help="a GPU's number, or cpu; 0 by default, cpu with --quick")
    parser.add_argument("--jobs", type=int, help="runs at once; by default one a core, up to 8")
    parser.add_argument("--only", action="append", metavar="NAME", help="a kernel or a family")
    parser.add_argument("--quick", action="store_true", help="only " + ", ".join(QUICK))
    parser.add_argument("--verbose", action="store_true", help="show what became of each variant")
    options = parser.parse_args()
    if options.device is None:
        options.device = "cpu" if options.quick else "0"
    if options.jobs is None:
        options.jobs = min(len(os.sched_getaffinity(0)), 8)
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    if shutil.which(options.tuner) is None:
        parser.error(f"{options.tuner} is not a program; name it with --tuner")
    return options


def chosen_kernels(options: argparse.Namespace) -> list[Kernel]:
    paths = sorted(TEMPLATES.glob("*.kt"))
    if options.quick:
        paths = [TEMPLATES / f"{name}.kt" for name in QUICK]
    if options.only:
        names = {path: {path.stem, path.stem.split("_")[0]} for path in paths}
        if unknown := set(options.only).difference(*names.values()):
            known = ", ".join(path.stem for path in paths)
            raise SystemExit(f"no kernel or family is called {min(unknown)}; there are {known}")
        paths = [path for path in paths if names[path].intersection(options.only)]
    return [read_kernel(path) for path in paths]


def main() -> int:
    options = parse_options()
    kernels = chosen_kernels(options)
    if options.device == "cpu":
        for kernel in kernels:
            for fault in [each for each in kernel.faults if each.startswith("bad_gpu_")]:
                print(f"skipped, since it needs a GPU: {kernel.name} {fault}")
                kernel.faults.remove(fault)
    start = time.monotonic()
    passed = report(decide_all(options, kernels), options.verbose)
    print(f"took {time.monotonic() - start:.0f} s on device {options.device}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
