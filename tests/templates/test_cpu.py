import unittest

from tests import harness
from tests.templates.bundled import AWKWARD_SIZES, FOLDER, Bundled


class OnCpu(Bundled, harness.Case):
    def test_no_template_is_left_out_of_the_tests_or_the_manual(self):
        names = sorted(path.stem for path in FOLDER.glob("*.kt"))
        self.assertEqual(names, sorted(AWKWARD_SIZES))
        manual = (harness.ROOT / "docs/bundled.md").read_text(encoding="utf-8")
        self.assertEqual([name for name in names if f"| `{name}` |" not in manual], [])

    def test_each_default_compiles_for_a_gpu_without_spills(self):
        for name in AWKWARD_SIZES:
            with self.subTest(name):
                checked = self.json("check", FOLDER / f"{name}.kt", "--arch", "sm_90")
                (default,) = checked["variants"]
                self.assertEqual((default["status"], default["spill_bytes"]), ("ok", 0))

    def test_some_variants_of_each_are_right_at_awkward_sizes(self):
        for name in sorted(AWKWARD_SIZES.keys() - {"gemm"}):
            with self.subTest(name):
                self.assert_all_right(name, "--strategy", "random", "--budget", 4)


if __name__ == "__main__":
    unittest.main()
