"""Captures small Python programs, which call the mock driver."""

import sys
import textwrap
from array import array
from pathlib import Path

from tests import harness

MOCK = Path(__file__).parent / "mock"


def elements(path, code):
    return list(array(code, path.read_bytes()[128:]))


def directives_in(path):
    lines = [line for line in path.read_text().splitlines() if line.startswith("#pragma")]
    return [" ".join(line.split("//")[0].split()[2:]) for line in lines]


class CaptureCase(harness.Case):
    def setUp(self):
        super().setUp()
        libraries = Path(harness.TUNER).parents[1] / "mock_capture"
        self.env |= {"LD_LIBRARY_PATH": str(libraries), "PYTHONPATH": str(MOCK)}
        (self.folder / "kernels.cu").write_bytes((MOCK / "kernels.cu").read_bytes())

    def program(self, text, starts=True):
        head = "from program import *\n" + "start()\n" * starts
        return ("--", sys.executable, "-B", "-c", head + textwrap.dedent(text))

    def capture(self, kernel, text, *options, code=0):
        options = ("--kernel", kernel, "--source", "kernels.cu", "-o", "t.kt", *options)
        return self.tuner("capture", *options, *self.program(text), code=code).stderr

    def directives(self):
        return directives_in(self.folder / "t.kt")

    def assert_has(self, *wanted):
        lines = self.directives()
        self.assertEqual([line for line in wanted if line not in lines], [], "\n".join(lines))

    def assert_runs(self, *options):
        """On the cpu device, which runs the real source."""
        result = self.tune(None, "--budget", 3, *options)
        self.assertEqual([v for v in result["variants"] if v["status"] != "ok"], [])
        return result

    def files(self):
        return sorted(p.name for p in self.folder.iterdir() if p.name not in ("tmp", "kernels.cu"))
