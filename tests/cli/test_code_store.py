"""Compiled code is kept between runs."""

import shutil
import unittest

from tests.harness import COPY, Case, statuses

UNROLLED = COPY.replace("% in float", "% param U = 1, 2, 3\n    % in float").replace(
    "if (i < n)", "static_assert(U != 3);\n      if (i < n)"
)


class CodeStore(Case):
    def compiled(self, text=None, *options):
        result = self.tune(text, "--strategy", "exhaustive", "--param", "BLOCK=32", *options)
        self.assertEqual(statuses(result, "U"), {1: "ok", 2: "ok", 3: "compile-error"})
        return result["profile"]["variants_compiled"]

    def files(self):
        return list(self.folder.glob("tuner-code-*/*/*"))

    def test_a_new_size_or_tolerance_compiles_no_variant_but_new_source_does(self):
        self.assertEqual(self.compiled(UNROLLED), 3)
        self.assertEqual(self.compiled(None, "--size", "n=77"), 0)
        tolerant = UNROLLED.replace("% expect", "% tolerance y ulp 3\n    % expect")
        # Only the one whose error has moved to another line.
        self.assertEqual(self.compiled(tolerant), 1)
        self.assertEqual(self.compiled(UNROLLED.replace("y[i] = x[i];", "y[i] = +x[i];")), 3)

    def test_an_edited_header_is_compiled_again(self):
        text = '    #include "one.h"\n' + COPY.lstrip("\n").replace("= x[i];", "= ONE * x[i];")
        for one, code in ((1, 0), (2, 1)):
            (self.folder / "one.h").write_text(f"#define ONE {one}\n")
            self.tune(text, "--budget", 1, code=code)

    def test_flags_from_the_environment_count(self):
        text = COPY.replace("= x[i];", "= ONE * x[i];")
        for one, code in ((1, 0), (2, 1)):
            self.env["CXX"] = f"g++ -DONE={one}"
            self.tune(text, "--budget", 1, "--force", code=code)

    def test_it_may_be_damaged_or_deleted(self):
        self.compiled(UNROLLED)
        for at, path in enumerate(self.files()):
            contents = path.read_bytes()
            path.write_bytes(contents[: at % 2 * len(contents) // 2])
        self.assertEqual(self.compiled(None, "--size", "n=77"), 3)
        shutil.rmtree(self.files()[0].parents[1])
        self.assertEqual(self.compiled(None, "--size", "n=78"), 3)

    def test_a_folder_that_others_may_write_is_not_used(self):
        self.compiled(UNROLLED)
        folder = self.files()[0].parents[1]
        self.assertEqual(folder.stat().st_mode & 0o777, 0o700)
        folder.chmod(0o777)
        self.assertEqual(self.compiled(None, "--size", "n=77"), 3)

    def test_it_stays_within_its_size_and_can_be_turned_off(self):
        self.env["TUNER_CODE_STORE_MB"] = "0"
        self.tuner("check", self.write(COPY))
        self.assertEqual(self.files(), [])
        self.env["TUNER_CODE_STORE_MB"] = "3"
        text = UNROLLED.replace("U = 1, 2, 3", "U = 4..900").replace("i < n", "i < n + U % 1")
        self.tuner("check", self.write(text), "--all", "--param", "BLOCK=32")
        self.assertGreater(len(self.files()), 100)
        self.assertLess(sum(max(path.stat().st_size, 4096) for path in self.files()), 3e6)
        self.env["TUNER_CODE_STORE_MB"] = "lots"
        self.assertIn("TUNER_CODE_STORE_MB", self.tuner("check", "t.kt", code=2).stderr)

    def test_variants_that_shared_a_compile_come_back_alike(self):
        text = COPY.replace("% in float", "% param U = 1..40\n    % in float")
        text = text.replace("if (i < n)", "__shared__ volatile int s[U]; s[i % U] = 1; if (i < n)")
        command = ("check", self.write(text), "--all", "--jobs", 1)
        first = self.json(*command)
        self.assertTrue(any(path.name.endswith("-shared") for path in self.files()))
        self.assertEqual(self.json(*command, "--compile-timeout", "0.001s"), first)
        self.assertEqual(first["variants"][-1]["shared_bytes"], 160)

    def test_what_cannot_launch_is_not_compiled(self):
        text = COPY.replace("32, 64, 128", "32, 2048, 4096").replace("blockDim.x", "BLOCK")
        result = self.tune(text)
        self.assertEqual(statuses(result, "BLOCK")[4096], "cannot-launch")
        self.assertEqual(result["profile"]["variants_compiled"], 1)


if __name__ == "__main__":
    unittest.main()
