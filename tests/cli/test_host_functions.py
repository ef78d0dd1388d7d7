"""What can be told of host functions without a GPU."""

import shutil
import subprocess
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

    def test_nor_is_a_header_that_only_it_includes(self):
        def tune(body, text):
            (self.folder / "own.h").write_text(f"#pragma once\n{body}\n")
            return self.tune(text)["measured"]

        text = with_host(BASELINE, includes='#include "own.h"')
        self.assertEqual([tune("int one();", text), tune("int two();", text)], [2, 0])
        shared = text + '    #include "own.h"\n'
        self.assertEqual([tune("int one();", shared), tune("int two();", shared)], [2, 2])

    def test_only_tuner_defines_the_macro(self):
        for line in ("#define TUNER_HOST", "% options -DTUNER_HOST"):
            self.assertIn("only tuner may define", self.check(with_host(line), code=2))

    @unittest.skipUnless(shutil.which("nvcc"), "there is no nvcc")
    def test_a_deduced_size_is_an_integer_and_a_library_may_be_in_any_folder(self):
        folder = self.folder / "my $libs"
        folder.mkdir()
        command = ["g++", "-shared", "-fPIC", "-xc++", "-", "-o", folder / "libown.so"]
        subprocess.run(command, input=b"int own(long long n) { return n < 0; }", check=True)
        lines = """% expect y[i] = alpha * x[i]
    % baseline twice(y, n)
    % options -lown "-Lmy $libs"
        """
        twice = (
            "int own(long long); template <class I> int twice(float*, I n) { return own(2 * n); }"
        )
        self.assertEqual(self.check(with_host(lines, includes=twice)), "")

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
