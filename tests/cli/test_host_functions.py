"""What can be told of host functions without a GPU."""

import shutil
import unittest

from tests import harness
from tests.scenarios.host_functions import BASELINE, LAUNCH, REFERENCE, with_host


class HostFunctions(harness.Case):
    def check(self, text, code=0):
        return self.tuner("check", self.write(text), code=code).stderr

    def test_the_cpu_device_says_what_it_cannot_run(self):
        baseline = self.tune_right(with_host(BASELINE))["best"]["baseline"]
        self.assertEqual((baseline["name"], baseline["time_us"]), ("host", None))
        self.assertIn("cannot call host functions", baseline["error"])
        self.assertIn("`reference` that is a host function", self.refusal(with_host(REFERENCE)))

    def test_a_baseline_is_no_part_of_the_key(self):
        self.assertIsNone(self.tune(with_host("% expect y[i] = alpha * x[i]"))["best"]["baseline"])
        again = self.tune(
            with_host(BASELINE + "\n    % options -lm", LAUNCH * 2, "#include <vector>")
        )
        self.assertEqual((again["measured"], again["best"]["baseline"]["name"]), (0, "host"))

    def test_slips_in_the_lines_are_named(self):
        for lines, words in (
            ("% baseline scale<<<1, 1>>>(y, x, alpha, n)", "a `baseline` is a host function"),
            ("% baseline host(y, x, alpha, BLOCK, stream)", "BLOCK"),
            (
                REFERENCE + "\n    % reference scale<<<1, 1>>>(y, x, alpha, n)",
                "another calls a host",
            ),
        ):
            self.assertIn(words, self.check(with_host(lines), code=2))

    def test_without_nvcc_the_rest_is_still_checked(self):
        self.env["CUDACXX"] = "no-such-nvcc"
        self.assertIn("host functions were not checked", self.check(with_host(BASELINE)))

    @unittest.skipUnless(shutil.which("nvcc"), "there is no nvcc")
    def test_check_compiles_and_links_them(self):
        self.assertEqual(self.check(with_host(REFERENCE)), "")
        self.assertRegex(
            self.check(with_host(BASELINE, "slip();"), code=2), r"t\.kt:16:\d+: error: .*slip"
        )
        unlinked = self.check(with_host(BASELINE, "elsewhere();", "void elsewhere();"), code=2)
        self.assertRegex(unlinked, r"undefined reference to .elsewhere(.|\n)*options -l")
        self.assertIn("-lnowhere", self.check(with_host(BASELINE + "\n    % options -lnowhere")))


if __name__ == "__main__":
    unittest.main()
