"""Measures a shipped kernel's time beside the tuner's figure, and the host's time for a launch.

Usage: python3 bench/launch/launch.py [BUILD_FOLDER]. It needs a GPU and nvcc.
"""

import base64
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
TEMPLATE = ROOT / "examples/launcher/saxpy.kt"
SIZES = (1 << 22, 1 << 24, 1 << 26)
SMALL = 1000  # Served by a rule.


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def measure(build: Path, folder: Path) -> None:
    def tuner(*arguments: object) -> str:
        return output_of(build / "bin/tuner", *arguments, "--cache", folder / "cache.db")

    sizes = "n=" + ",".join(map(str, SIZES))
    results = json.loads(tuner("run", TEMPLATE, "--device", 0, "--size", sizes, "--json"))
    tuned_us = {result["sizes"]["n"]: result["best"]["time_us"] for result in results["results"]}
    tuner("run", TEMPLATE, "--device", 0, "--size", "n=100..1 << 21", "--budget", 2000)
    tuner("export", TEMPLATE, "-o", folder / "saxpy.hpp")

    # The bare launch is of the same code, with the same geometry.
    answer = json.loads(tuner("query", TEMPLATE, "--size", f"n={SMALL}", "--json"))
    (launch,) = answer["best"]["launches"]
    tasks = json.loads(tuner("cache", "dump", "--verdicts"))["tasks"]
    verdicts = (task["verdict"] for task in tasks if task["problem"] == answer["tuned_sizes"])
    verdict = next(each for each in verdicts if each and each["params"] == answer["best"]["params"])
    (folder / "bare.cubin").write_bytes(base64.b64decode(verdict["image_base64"]))
    symbol = verdict["details"]["interface"]["kernels"][0]["compiled"]["symbol"]
    bare = [folder / "bare.cubin", symbol, launch["block"][0], launch["grid"][0], SMALL]

    flags = ["-std=c++17", "-O2", "-arch=native", f"-I{folder}", f"-I{ROOT}/tuner/api/include"]
    flags += [f"-L{build}/lib", "-ltuner", "-lcuda", f"-Xlinker=-rpath={build}/lib"]
    output_of("nvcc", HERE / "launch.cu", *flags, "-o", folder / "launch")
    output = output_of(folder / "launch", TEMPLATE, folder / "cache.db", *bare, *SIZES)
    print(answer["device"]["name"])
    report(tuned_us, [[float(word) for word in line.split()] for line in output.splitlines()])


def report(tuned_us: dict[int, float], rows: list[list[float]]) -> None:
    *on_device, (bare_ns, again_ns, header_ns, library_ns, changing_ns) = rows
    for n, us in tuned_us.items():
        print(f"n={n}: tuner {us:.2f} us")
        for column, way in enumerate(["header", "library"], 1):
            gaps = [row[column] / us - 1 for row in on_device if row[0] == n]
            print(f"  {way:8}{median(gaps):+.2%}, from {min(gaps):+.2%} to {max(gaps):+.2%}")
    print(
        f"host time: cuLaunchKernel {bare_ns:.0f} ns, the same again {again_ns:+.0f} ns, "
        f"header {header_ns:+.0f} ns, library {library_ns:+.0f} ns, "
        f"header with a new size each time {changing_ns:+.0f} ns"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        measure(Path(sys.argv[1] if sys.argv[1:] else ROOT / "build").resolve(), Path(temporary))
