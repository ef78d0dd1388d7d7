#!/usr/bin/env python3
"""Tunes the bundled templates on GPU 0, and compares each with its limit and with NVIDIA's library.

Needs nvcc, cuobjdump and nvidia-smi, and PyTorch for softmax and rmsnorm.
Exits with 1 if a target is missed.
"""

import argparse
import base64
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
# (m, n, k) of the linear layers of a language model of 8 billion weights.
LAYERS = [
    *((16, 6144, 4096), (16, 4096, 14336), (32, 14336, 4096), (64, 4096, 4096)),
    *((128, 14336, 4096), (128, 4096, 14336), (256, 6144, 4096), (512, 4096, 4096)),
    *((1024, 14336, 4096), (2048, 4096, 14336), (4096, 6144, 4096), (8192, 14336, 4096)),
]
# (rows, cols) that move 512 MiB, and those of activations and logits.
LARGE_ROWS = [((1 << 27) // cols, cols) for cols in (1024, 4096, 8192, 16384, 32768, 65536, 131072)]
OTHER_ROWS = [
    *((16, 4096), (64, 8192), (256, 5120), (1024, 1024), (2048, 768), (4096, 4096), (512, 14336)),
    *((8192, 2048), (2048, 12288), (32, 32000), (1024, 32000), (128, 50257), (8, 128256)),
]


def output_of(*command: object) -> str:
    # The override would let cuBLAS use tensor cores.
    env = {**os.environ, "NVIDIA_TF32_OVERRIDE": "0", "TUNER_CODE_STORE_MB": "0"}
    try:
        ran = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=env)
    except OSError as error:
        sys.exit(f"cannot run {command[0]}: {error.strerror}")
    if ran.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{ran.stderr}")
    return ran.stdout


@dataclass(frozen=True)
class Tuned:
    result: Any
    wall_s: float

    @property
    def best(self) -> Any:
        return self.result["best"]

    @property
    def time_us(self) -> float:
        return float(self.best["time_us"])

    @property
    def library_share(self) -> float:
        baseline = self.best["baseline"]
        if baseline["time_us"] is None:
            sys.exit(f"{baseline['name']} was not timed: {baseline['error']}")
        return float(baseline["time_us"]) / self.time_us


@dataclass(frozen=True)
class Figure:
    text: str
    holds: bool = True


def at_least(share: float, target: float | None, of_what: str) -> Figure:
    if target is None:
        return Figure(f"{share:.1%} of {of_what}")
    return Figure(f"{share:.2%} of {of_what} (target {target:.0%})", share >= target)


@dataclass
class Bench:
    tuner: Path
    strategy: str
    folder: Path
    save: Path | None

    def json_of(self, *arguments: object) -> Any:
        cache = self.folder / "cache.db"
        return json.loads(output_of(self.tuner, *arguments, "--cache", cache, "--json"))

    def tune_all(self, name: str, *options: str, with_baseline: bool = False) -> list[Tuned]:
        template = ROOT / "kernel_templates" / f"{name}.kt"
        if with_baseline:
            parts = (template, ROOT / "bench/baselines" / template.name)
            template = self.folder / template.name
            template.write_bytes(b"".join(part.read_bytes() for part in parts))
        run = self.json_of("run", template, "--device=0", f"--strategy={self.strategy}", *options)
        if self.save:
            with (self.save / f"{name}.jsonl").open("a", encoding="utf-8") as file:
                print(json.dumps(run), file=file)
        return [Tuned(result, run["wall_s"] / len(run["results"])) for result in run["results"]]

    def tune(self, name: str, *options: str, with_baseline: bool = False) -> Tuned:
        return self.tune_all(name, *options, with_baseline=with_baseline)[0]

    def stored(self, name: str) -> Any:
        return self.json_of("cache", "dump", name, "--verdicts")

    def peak_gflop_per_s(self, name: str, clock_mhz: float | None = None) -> float:
        gpu = self.stored(name)["devices"][0]["properties"]
        lanes = 64 if gpu["arch"] <= 80 else 128
        return float(2 * lanes * gpu["sm_count"] * (clock_mhz or gpu["clock_khz"] / 1000) / 1000)


Row = tuple[Tuned | None, list[Figure]]  # Without a tuning, the figures sum up the rows above.


def of_bandwidth(tuned: Tuned, target: float | None = None) -> Figure:
    return at_least(
        tuned.best["peak_fraction"], target, f"peak, {tuned.best['gb_per_s']:,.0f} GB/s"
    )


def of_library(tuned: Tuned, target: float | None) -> Figure:
    share, baseline = tuned.library_share, tuned.best["baseline"]
    return at_least(share, target, f"{baseline['name']}'s speed, {baseline['time_us']:.1f} us")


def of_roofline(bench: Bench, name: str, tuned: Tuned) -> Figure:
    share = tuned.best["gflop_per_s"] / bench.peak_gflop_per_s(name)
    if share < tuned.best["peak_fraction"]:
        return of_bandwidth(tuned)
    return Figure(f"{share:.1%} of peak, {tuned.best['gflop_per_s']:,.0f} GFLOP/s")


def copy(bench: Bench) -> Iterator[Row]:
    wall_s = bench.tune("copy").wall_s
    wait = Figure(f"{wall_s:.1f} s to tune at its default size (target 10 s)", wall_s < 10)
    tuned = bench.tune("copy", "--size=n=1 << 27", with_baseline=True)
    library = of_library(tuned, 1)
    yield tuned, [of_bandwidth(tuned, 0.90), library, wait]


def fill(bench: Bench) -> Iterator[Row]:
    tuned = bench.tune("fill", "--size=rows=644,cols=346112", with_baseline=True)
    library = of_library(tuned, 1)
    yield tuned, [of_bandwidth(tuned, 0.96), library]


def add_one(bench: Bench) -> Iterator[Row]:
    tuned = bench.tune("add_one", "--size=rows=8192,cols=8192")
    yield tuned, [of_bandwidth(tuned, 0.90)]


def power_spectrum(bench: Bench) -> Iterator[Row]:
    tuned = bench.tune("power_spectrum", "--size=n=1 << 27")
    yield tuned, [of_bandwidth(tuned, 0.91)]


def fmas_in_busiest_loop(sass: str) -> int:
    """A loop runs from the target of a backward branch to that branch."""
    code = [(int(at, 16), text) for at, text in re.findall(r"/\*([0-9a-f]{4,})\*/(.*?);", sass)]
    branches = ((re.search(r"\bBRA\b.*0x([0-9a-f]+)", text), at) for at, text in code)
    loops = [(int(branch[1], 16), at) for branch, at in branches if branch]
    return max(sum(a <= at <= b and "FFMA" in text for at, text in code) for a, b in loops)


def peak_flops(bench: Bench) -> Iterator[Row]:
    gpu = json.loads(output_of(bench.tuner, "devices", "--json"))["devices"][0]
    query = ("--query-gpu=clocks.sm", "--format=csv,noheader,nounits", "--loop-ms=50")
    command = ("nvidia-smi", f"--id={gpu['uuid']}", *query)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            tuned = bench.tune("peak_flops")
        finally:
            watcher.terminate()
        # The highest reading: a dip in the clock can only count against the kernel.
        clock_mhz = max(map(float, watcher.communicate()[0].split()))
    rate = tuned.best["gflop_per_s"]
    share = rate / bench.peak_gflop_per_s("peak_flops", clock_mhz)

    cubin = bench.folder / "peak_flops.cubin"
    verdict = bench.stored("peak_flops")["tasks"][0]["verdict"]
    cubin.write_bytes(base64.b64decode(verdict["image_base64"]))
    found = fmas_in_busiest_loop(output_of("cuobjdump", "-sass", cubin))
    counted = verdict["params"]["CHAINS"] * verdict["params"]["UNROLL"]
    yield (
        tuned,
        [
            at_least(share, 0.98, f"peak at {clock_mhz:,.0f} MHz, {rate:,.0f} GFLOP/s"),
            Figure(f"{found} FFMA in the loop, of {counted} counted", found == counted),
        ],
    )


def reduce(bench: Bench) -> Iterator[Row]:
    tuned = bench.tune("reduce", "--size=n=1 << 28", with_baseline=True)
    yield tuned, [of_bandwidth(tuned), of_library(tuned, 1)]


def transpose(bench: Bench) -> Iterator[Row]:
    tuned = bench.tune("transpose", "--size=rows=8192,cols=8192")
    copy_us = bench.tune("copy", "--size=n=8192 * 8192 / 2").time_us
    share = at_least(copy_us / tuned.time_us, 0.95, f"copy's speed, {copy_us:.1f} us")
    yield tuned, [of_bandwidth(tuned), share]


def stencil(bench: Bench) -> Iterator[Row]:
    tuned = bench.tune("stencil", "--size=rows=8192,cols=8192")
    yield tuned, [of_roofline(bench, "stencil", tuned)]


def convolution(bench: Bench) -> Iterator[Row]:
    tuned = bench.tune("convolution", "--size=rows=4096,cols=4096")
    yield tuned, [of_roofline(bench, "convolution", tuned)]


def sgemm(bench: Bench) -> Iterator[Row]:
    tuned = bench.tune("sgemm", "--size=m=4096,n=4096,k=4096", with_baseline=True)
    library = of_library(tuned, 0.90)
    yield tuned, [of_roofline(bench, "sgemm", tuned), library]


def sizes_option(names: str, shapes: list[Any]) -> str:
    return f"--size=({names})={','.join(map(str, shapes))}"


def gemm(bench: Bench) -> Iterator[Row]:
    def figures(tuned: Tuned, target: float | None) -> list[Figure]:
        found = [
            Figure(f"{tuned.best['gflop_per_s'] / 1000:.0f} TFLOP/s"),
            of_library(tuned, target),
        ]
        own_us, other_us = tuned.best["sustained_us"], tuned.best["baseline"]["sustained_us"]
        if own_us and other_us:
            found.append(
                at_least(other_us / own_us, None, f"its sustained speed, in {own_us:.1f} us")
            )
        return found

    for side in (4096, 8192):
        tuned = bench.tune("gemm", sizes_option("m,n,k", [(side, side, side)]))
        wait = Figure(f"{tuned.wall_s:.1f} s to tune (target 60 s)", tuned.wall_s < 60)
        yield tuned, [*figures(tuned, 1), wait]
    layers = bench.tune_all("gemm", sizes_option("m,n,k", LAYERS))
    yield from ((tuned, figures(tuned, None)) for tuned in layers)
    mean = statistics.geometric_mean(tuned.library_share for tuned in layers)
    yield None, [at_least(mean, 0.95, "cuBLAS's speed in the geometric mean")]


def against_torch(bench: Bench, name: str) -> Iterator[Row]:
    shapes = LARGE_ROWS + OTHER_ROWS
    command = (sys.executable, ROOT / "bench/torch_rows.py", name)
    torch_us = json.loads(output_of(*command, *(f"{rows}x{cols}" for rows, cols in shapes)))
    all_tuned = bench.tune_all(name, sizes_option("rows,cols", shapes))
    shares = [time_us / tuned.time_us for time_us, tuned in zip(torch_us, all_tuned, strict=True)]
    for shape, tuned, share, time_us in zip(shapes, all_tuned, shares, torch_us, strict=True):
        peer = at_least(share, 0.98, f"torch.compile's speed, {time_us:.1f} us")
        yield tuned, [of_bandwidth(tuned, 0.88 if shape in LARGE_ROWS else None), peer]
    mean = statistics.geometric_mean(shares)
    yield None, [at_least(mean, 1.1, "torch.compile's speed in the geometric mean")]


def softmax(bench: Bench) -> Iterator[Row]:
    return against_torch(bench, "softmax")


def rmsnorm(bench: Bench) -> Iterator[Row]:
    return against_torch(bench, "rmsnorm")


def against_library(bench: Bench, name: str) -> Iterator[Row]:
    return ((tuned, [of_bandwidth(tuned), of_library(tuned, 1)]) for tuned in bench.tune_all(name))


def scan(bench: Bench) -> Iterator[Row]:
    return against_library(bench, "scan")


def compact(bench: Bench) -> Iterator[Row]:
    return against_library(bench, "compact")


def spmv(bench: Bench) -> Iterator[Row]:
    return against_library(bench, "spmv")


def heat(bench: Bench) -> Iterator[Row]:
    single = bench.tune("heat", "--param=DEPTH=1")
    tuned = bench.tune("heat")
    gain = single.time_us / tuned.time_us
    yield tuned, [at_least(gain, 2, f"the best speed with DEPTH=1, {single.time_us:.1f} us")]


MEMORY_BOUND = (copy, fill, add_one, power_spectrum, reduce, transpose, stencil)
WITH_PEERS = (gemm, softmax, rmsnorm, scan, compact, heat, spmv)
ROWS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    rows.__name__: rows for rows in (*MEMORY_BOUND, peak_flops, convolution, sgemm, *WITH_PEERS)
}


def describe(name: str, tuned: Tuned) -> Figure:
    result, best = tuned.result, tuned.best
    failed = sum(variant["status"] != "ok" for variant in result["variants"])
    tried = f"{result['measured']} of {result['space']} tried in {tuned.wall_s:.1f} s"
    sizes, params = (
        " ".join(f"{key}={value}" for key, value in values.items())
        for values in (result["sizes"], best["params"])
    )
    print(f"{name} {sizes}: {tuned.time_us:.2f} us ± {best['noise']:.2%}")
    print(f"  {params}: {best['gain_over_default']:.2f}x the default's speed")
    return Figure(f"{tried} on {result['device']['name']}, {failed} failed", failed == 0)


def report(name: str, tuned: Tuned | None, figures: list[Figure]) -> bool:
    if tuned:
        figures = [*figures, describe(name, tuned)]
    else:
        print(f"{name}, in all:")
    for figure in figures:
        print(f"  {figure.text}{'' if figure.holds else '  MISSED'}", flush=True)
    return all(figure.holds for figure in figures)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(ROWS)}")
    parser.add_argument("--tuner", type=Path, default=ROOT / "build/bin/tuner")
    parser.add_argument("--strategy", default="auto", help="as for `tuner run`")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="keep the JSON of each run")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in ROWS]:
        parser.error(f"no template is named {unknown[0]}")
    if options.save:
        options.save.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.tuner, options.strategy, Path(folder), options.save)
        held = [report(name, *row) for name in options.names or ROWS for row in ROWS[name](bench)]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
