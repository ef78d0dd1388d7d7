"""Runs the program as a user would. $TUNER names it; the default is build/bin/tuner."""

import json
import os
import re
import struct
import subprocess
import sys
import tempfile
import textwrap
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TUNER = str(Path(os.environ.get("TUNER", ROOT / "build/bin/tuner")).resolve())
SKIPPED = 77
# These lines come only when a run takes a while, so no test may depend on them.
PROGRESS = re.compile(
    r"^tuner: \S+: (starting|checking and timing|[\d,]+ (of|tried)).*\n", re.MULTILINE
)

COPY = """
    % size n = 1000
    % param BLOCK = 32, 64, 128
    % in float x[n]
    % out float y[n]
    % launch copy<<<ceil_div(n, BLOCK), BLOCK>>>(y, x, n)
    % expect y[i] = x[i]
    __global__ void copy(float* y, const float* x, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] = x[i];
    }
"""


def template_text(text):
    """In tests, a line that starts with % is a directive."""
    lines = textwrap.dedent(text).lstrip("\n").splitlines()
    return "".join(
        ("#pragma tuner" + line[1:] if line.startswith("%") else line) + "\n" for line in lines
    )


def npy(descr, code, values):
    header = f"{{'descr': '{descr}', 'fortran_order': False, 'shape': ({len(values)},), }}\n"
    start = b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode()
    return start + struct.pack(f"<{len(values)}{code}", *values)


def by_param(result, name):
    return {variant["params"][name]: variant for variant in result["variants"]}


def statuses(result, name):
    return {value: variant["status"] for value, variant in by_param(result, name).items()}


def code_warnings(best):
    """Without those about the state of the GPU, which others may be using."""
    return [warning for warning in best["warnings"] if "GPU" not in warning]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("it never happened")
        time.sleep(0.01)


def has_gpu():
    listed = subprocess.run([TUNER, "devices", "--json"], capture_output=True, check=True)
    return any(device["kind"] == "cuda" for device in json.loads(listed.stdout)["devices"])


class Case(unittest.TestCase):
    device = "cpu"
    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.cache = self.folder / "cache.db"
        self.scratch = self.folder / "tmp"
        self.scratch.mkdir()
        self.env = {**os.environ, "TUNER_CACHE": str(self.cache), "TMPDIR": str(self.scratch)}

    def write(self, text, name="t.kt"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(template_text(text), encoding="utf-8")
        return name

    def start(self, *arguments):
        pipe = subprocess.PIPE
        command = [TUNER, *map(str, arguments)]
        return subprocess.Popen(
            command, cwd=self.folder, env=self.env, stdout=pipe, stderr=pipe, encoding="utf-8"
        )

    def tuner(self, *arguments, code=0):
        with self.start(*arguments) as process:
            out, err = process.communicate()
        self.assertEqual(process.returncode, code, f"\n{out[-3000:]}\n{err[-3000:]}")
        return subprocess.CompletedProcess(arguments, code, out, PROGRESS.sub("", err))

    def json(self, *arguments, code=0):
        return json.loads(self.tuner(*arguments, "--json", code=code).stdout)

    def tune_all(self, text, *options, code=0):
        """With no text, it tunes what was written before."""
        name = self.write(text) if text else "t.kt"
        return self.json("run", name, "--device", self.device, *options, code=code)["results"]

    def tune(self, text=None, *options, code=0):
        (result,) = self.tune_all(text, *options, code=code)
        return result

    def tune_right(self, text, *options):
        """Tunes a template all of whose variants are right, at any size."""
        results = self.tune_all(text, *options)
        for result in results:
            self.assertEqual([v for v in result["variants"] if v["status"] != "ok"], [])
            self.assertEqual(code_warnings(result["best"]), [])
        return results[0]

    def refusal(self, text, *options, code=2):
        return self.tuner(
            "run", self.write(text), "--device", self.device, *options, code=code
        ).stderr

    def query(self, *options, code=0):
        if code != 0:
            return self.tuner("query", "t.kt", "--device", self.device, *options, code=code).stderr
        return self.json("query", "t.kt", "--device", self.device, *options)

    def workers(self):
        """The processes that this test's runs started, and theirs."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if f"TUNER_CACHE={self.cache}".encode() in (process / "environ").read_bytes():
                    found.append((int(process.name), (process / "cmdline").read_bytes()))
            except OSError:
                continue
        return found


class GpuCase(Case):
    device = "0"


def main_with_gpu():
    if not has_gpu():
        print("skipped: this machine has no GPU")
        sys.exit(SKIPPED)
    unittest.main()
