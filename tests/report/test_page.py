"""The HTML report, in a real browser if there is one."""

import json
import re
import shutil
import subprocess
import unittest
import urllib.parse
from pathlib import Path

from tests.report.tuned import MARKUP, SCALE, TunedCase
from tests.scenarios.rules import waiting

BROWSER = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
PROBE = (Path(__file__).parent / "probe.js").read_text(encoding="utf-8")


class PageTest(TunedCase):
    def browse(self, page):
        if BROWSER is None:
            self.skipTest("there is no chromium")
        path = self.folder / "probed.html"
        path.write_text(f"{page}<script>{PROBE}</script>", encoding="utf-8")
        # Its sandbox does not start as root, as in a container.
        flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom"
        command = [BROWSER, *flags.split(), "--enable-logging=stderr", path.as_uri()]
        command.append(f"--user-data-dir={self.scratch}")
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
        self.assertEqual([line for line in done.stderr.splitlines() if "CONSOLE" in line], [])
        return json.loads(urllib.parse.unquote(re.search("<title>(.*)</title>", done.stdout)[1]))

    def test_it_needs_no_other_file_and_text_stays_text(self):
        page = self.report().stdout
        self.assertNotRegex(page, r"https?:|<link|<img|@import|url\(")
        self.assertEqual(page.count("</script>"), 2)
        self.assertIn(self.tuner("query", "t.kt").stdout.split("\n")[0], page)

    def test_reading_it(self):
        seen = self.browse(self.report().stdout)
        sections = "overview verdict roofline params heat progress failures table"
        self.assertEqual(seen["sections"], sections.split())
        self.assertEqual((seen["images"], seen["brokenShapes"], len(seen["plots"])), (0, 0, 3))
        best = " ".join(f"{k}={v}" for k, v in self.results[0]["best"]["params"].items())
        self.assertIn(best, seen["headline"])
        self.assertEqual([row[2] for row in seen["overview"][1:3]], ["n=1000", "n=3000"])
        self.assertIn("n=3000", seen["lastVerdict"])

        self.assertRegex(seen["progress"], r"after \d of 9\.")

        groups = [" ".join(re.split("[ ,:]", text)[:2]) for text in seen["failures"]]
        self.assertCountEqual(groups, ["2 cannot-launch", "1 wrong", "1 compile-error"])
        self.assertTrue(any(MARKUP in text for text in seen["messages"]))

        self.assertEqual(seen["heat"][0], ["BLOCK \\ SHIFT", "-1", "0"])
        failed = [
            [cell == "\N{MULTIPLICATION SIGN}" for cell in row[1:]] for row in seen["heat"][1:]
        ]
        self.assertEqual(failed, [[False, False], [False, False], [True, False], [True, True]])

        times = [float(row[4].replace(",", "")) for row in seen["byTime"][1:6]]
        self.assertEqual(times, sorted(times))
        blocks = [32] * 3 + [64] * 2 + [128] * 2 + [2048] * 2
        self.assertEqual([int(row[1]) for row in seen["rising"][1:]], blocks)
        self.assertEqual([int(row[1]) for row in seen["falling"][1:]], blocks[::-1])
        self.assertEqual([row[1:3] for row in seen["filtered"][1:]], [["64", "-1"], ["32", "-1"]])

    def test_the_map_of_a_rule(self):
        ticks = "V_IS_plain == (n % 2 == 1) ? 1 : 3"
        self.tune_all(waiting("1..12", ticks, "plain, even"))
        seen = self.browse(self.report().stdout)
        self.assertEqual((seen["sections"][0], seen["brokenShapes"]), ("rules", 0))
        self.assertEqual(seen["regions"], ["1: V=even, for n % 2 == 0"])
        self.assertEqual(seen["otherRegions"], ["2: V=plain, for n % 2 != 0"])
        self.assertEqual(len(seen["overview"]), 3 + 3)

    def test_the_roofline_of_a_gpu(self):
        def as_gpu(text):
            dump = json.loads(text)
            dump["devices"][0]["properties"].update(
                kind="cuda",
                arch=90,
                sm_count=10,
                clock_khz=1_000_000,
                memory_clock_khz=1_000_000,
                memory_bus_bits=1024,
            )
            return json.dumps(dump)

        self.use_dump(as_gpu)
        seen = self.browse(self.report().stdout)
        self.assertIn("in theory: 256 GB/s, 2,560 GFLOP/s", seen["roofline"])
        self.assertEqual(seen["brokenShapes"], 0)
        self.assertIn("course of the search is not known", seen["progress"])

    def test_a_search_in_which_nothing_was_right(self):
        self.tune(SCALE.replace("y[i] = 2 * x[i]\n", "y[i] = 0\n"), "--size", "n=10", code=1)
        seen = self.browse(self.tuner("report", "t.kt").stdout)
        self.assertEqual(seen["sections"], ["verdict", "failures", "table"])
        self.assertIn("no variant is right", seen["headline"])


if __name__ == "__main__":
    unittest.main()
