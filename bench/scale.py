#!/usr/bin/env python3
"""Measures tuner on long searches, large caches and large inputs. Exits with 1 on a miss."""

import argparse
import contextlib
import gzip
import json
import os
import resource
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grow_cache import add_sizes, grow

# Its params reach only the launch, and no two configurations launch alike.
LONG = """
#pragma tuner size n = 32
#pragma tuner param BLOCK = 32..281
#pragma tuner param SHARED = 0..399
#pragma tuner in float x[n]
#pragma tuner out float y[n]
#pragma tuner launch copy<<<ceil_div(n, BLOCK), BLOCK, 4 * SHARED>>>(y, x, n)
#pragma tuner expect y[i] = x[i]
__global__ void copy(float* y, const float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i];
}
"""
# 10^12 combinations, tied together by one requirement.
VAST = LONG.replace(
    "#pragma tuner param SHARED = 0..399",
    "".join(f"#pragma tuner param {name} = 1..{250 if name < 'D' else 256}\n" for name in "ABCD")
    + "#pragma tuner require (A * B + C * D) % 7 == BLOCK % 7\n"
    + "#pragma tuner let SHARED = A + B + C + D",
)

SIZED = LONG.replace("32..281", "32").replace("0..399", "0..999")
BUFFERS = 250
MANY_BUFFERS = "".join(
    [
        "#pragma tuner size n = 1000\n",
        *(f"#pragma tuner in float x{at}[n]\n" for at in range(BUFFERS - 1)),
        "#pragma tuner out float y[n]\n",
        "#pragma tuner launch add<<<ceil_div(n, 64), 64>>>(y, n, ",
        ", ".join(f"x{at}" for at in range(BUFFERS - 1)),
        f")\n#pragma tuner expect y[i] = x0[i] + x{BUFFERS - 2}[i]\n",
        "__global__ void add(float* y, int n, ",
        ", ".join(f"const float* x{at}" for at in range(BUFFERS - 1)),
        ") {\n  int i = blockIdx.x * 64 + threadIdx.x;\n",
        f"  if (i < n) y[i] = x0[i] + x{BUFFERS - 2}[i];\n}}\n",
    ]
)


@dataclass
class Outcome:
    answer: Any
    seconds: float
    own_mb: float  # The peak of the tuner process.
    family_mb: float  # The peak with its workers, shared pages counted once.


def megabytes(pid: int, file: str, field: str) -> float:
    with contextlib.suppress(OSError):
        for line in Path(f"/proc/{pid}/{file}").read_text().splitlines():
            if line.startswith(field):
                return int(line.split()[1]) * 1024 / 1e6
    return 0


def family(pid: int) -> list[int]:
    members = [pid]
    with contextlib.suppress(OSError):
        for stat in Path("/proc").glob("[0-9]*/stat"):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == pid:
                members.append(int(stat.parent.name))
    return members


def watch(*command: str | Path, code: int = 0) -> Outcome:
    own = whole = 0.0
    start = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(
            [*command, "--json"], stdout=output, stderr=subprocess.DEVNULL
        ) as run:
            while run.poll() is None:
                own = max(own, megabytes(run.pid, "status", "VmHWM:"))
                shares = (megabytes(each, "smaps_rollup", "Pss:") for each in family(run.pid))
                whole = max(whole, sum(shares))
                time.sleep(0.02)
        seconds = time.perf_counter() - start
        if run.returncode != code:
            sys.exit(f"{command} exited with {run.returncode}")
        output.seek(0)
        return Outcome(json.load(output) if code == 0 else None, seconds, own, max(whole, own))


def milliseconds(*command: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, capture_output=True, check=True)
    return 1000 * (time.perf_counter() - start)


def judge(met: bool, text: str) -> bool:
    print("met   " if met else "MISSED", text, flush=True)
    return met


def vast_space(tuner: Path, device: str) -> bool:
    Path("vast.kt").write_text(VAST)
    run = watch(tuner, "run", "vast.kt", f"--device={device}", "--budget=20")
    (result,) = run.answer["results"]
    return judge(
        run.seconds < 2 and run.own_mb < 200,
        f"20 tries in a space of about {result['space']:.2g}, of 1e+12 combinations: "
        f"{run.seconds:.2f} s from start to verdict, {run.own_mb:.0f} MB",
    )


def long_search(tuner: Path, device: str) -> bool:
    Path("long.kt").write_text(LONG)
    run = watch(tuner, "run", "long.kt", f"--device={device}", "--strategy=exhaustive")
    return judge(
        run.own_mb < 500,
        f"{run.answer['results'][0]['measured']} configurations in {run.seconds:.0f} s: "
        f"{run.own_mb:.0f} MB, and {run.family_mb:.0f} MB with the workers",
    )


def large_cache(tuner: Path, device: str) -> bool:
    (result,) = watch(tuner, "run", "copy.kt", f"--device={device}").answer["results"]
    with contextlib.closing(sqlite3.connect(os.environ["TUNER_CACHE"])) as db:
        total = grow(db, 1_000_000, deepen=False)
    which = "--device=cpu" if device == "cpu" else f"--gpu={result['device']['name']}"
    query = statistics.median(milliseconds(tuner, "query", "copy.kt", which) for _ in range(21))
    again = (milliseconds(tuner, "run", "copy.kt", f"--device={device}") for _ in range(5))
    repeated = statistics.median(again)
    return judge(
        query < 20 and repeated < 500,
        f"with {total} measurements stored: query {query:.1f} ms, a repeated run {repeated:.0f} ms",
    )


def sized_cache(tuner: Path, device: str, sizes: int, rows: int) -> list[str]:
    """A cache with so many rows at each of so many sizes. Returns the operands that read it."""
    Path("sized.kt").write_text(SIZED)
    operands = ["sized.kt", f"--cache={sizes}x{rows}.db", f"--device={device}"]
    watch(tuner, "run", *operands, "--budget=1")
    with contextlib.closing(sqlite3.connect(f"{sizes}x{rows}.db")) as db:
        add_sizes(db, range(33, 32 + sizes), "SHARED", range(rows))
    return operands


def least_milliseconds(*command: str | Path) -> float:
    return min(milliseconds(*command) for _ in range(3))


def query_of_many_sizes(tuner: Path, device: str) -> bool:
    few, shallow, deep = (
        least_milliseconds(tuner, "query", *sized_cache(tuner, device, sizes, rows), "--size=n=99")
        for sizes, rows in ((100, 10), (1000, 10), (1000, 1000))
    )
    return judge(
        deep < 2 * shallow and shallow < 12 * few,
        f"query of 1,000 sizes: {deep:.0f} ms with a million rows, {shallow:.0f} ms with 10,000; "
        f"of 100 sizes: {few:.0f} ms",
    )


def report_of_many_sizes(tuner: Path, device: str) -> bool:
    few, many = (
        least_milliseconds(tuner, "report", *sized_cache(tuner, device, sizes, 10))
        for sizes in (300, 3000)
    )
    return judge(
        many < 12 * few,
        f"report of 3,000 sizes: {many:.0f} ms, {many / few:.1f} times as long as of 300",
    )


def many_buffers(tuner: Path, _device: str) -> bool:
    """On the CPU, since CUDA itself reserves far more addresses than such a limit allows."""
    Path("buffers.kt").write_text(MANY_BUFFERS)
    start = time.perf_counter()
    run = subprocess.run(
        [tuner, "run", "buffers.kt", "--device=cpu"],
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30)),
    )
    outcome = "a verdict" if run.returncode == 0 else run.stderr.strip() or run.stdout.strip()
    return judge(
        run.returncode == 0,
        f"{BUFFERS} buffers of 4 kB within 4 GiB of addresses, after "
        f"{time.perf_counter() - start:.1f} s: {outcome}",
    )


def oversized_gzip(tuner: Path, _device: str) -> bool:
    with gzip.open("large.csv.gz", "wb", compresslevel=1) as file:
        file.write(b"BLOCK,time_ms\n")
        for _ in range(1500):
            file.write(b"128,0.125\n" * 100_000)
    run = watch(tuner, "replay", "large.csv.gz", code=2)
    return judge(
        run.seconds < 2 and run.own_mb < 100,
        f"a gzip that unpacks to 1.5 GB is refused: {run.seconds:.2f} s, {run.own_mb:.0f} MB",
    )


def main() -> None:
    parts = {
        "vast": vast_space,
        "long": long_search,
        "cache": large_cache,
        "query": query_of_many_sizes,
        "report": report_of_many_sizes,
        "buffers": many_buffers,
        "gzip": oversized_gzip,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tuner", type=Path, help="the program")
    parser.add_argument("--device", default="0")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    tuner = arguments.tuner.resolve()
    all_met = True
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            os.environ["TUNER_CACHE"] = f"{scratch}/cache.db"
            all_met &= parts[name](tuner, arguments.device)
    sys.exit(0 if all_met else 1)


if __name__ == "__main__":
    main()
