"""What is remembered, what is measured again, and what a query answers."""

import sqlite3
import unittest
from contextlib import closing

from tests.harness import COPY, Case, statuses

# The smaller WORK is, the faster by far.
GRADED = """
    % size n = 100
    % param WORK = 1, 30, 900 default 900
    % out int y[n]
    % launch k<<<ceil_div(n, 10), 10>>>(y, n, WORK)
    % expect y[i] = i
    __global__ void k(int* y, long n, int work) {
      long i = blockIdx.x * 10L + threadIdx.x;
      if (i == 0) for (volatile int j = 0; j < work * 10000; j = j + 1) {}
      if (i < n) y[i] = i;
    }
"""


def counts(result):
    return result["measured"], result["reused"]


class Reuse(Case):
    def test_a_second_run_measures_and_compiles_nothing(self):
        first = self.tune(COPY)
        second = self.tune()
        self.assertEqual((counts(second), second["profile"]["compiles"]), ((0, 3), 0))
        self.assertEqual((second["best"], second["variants"]), (first["best"], first["variants"]))
        self.assertEqual(counts(self.tune(None, "--force")), (3, 0))

    def test_comments_lists_and_requires_keep_what_is_known(self):
        self.tune(COPY)
        wider = (
            "    // A note.\n"
            + COPY.replace("32, 64", "16, 32, 64")
            + "    % require BLOCK != 64\n"
        )
        self.assertEqual(counts(self.tune(wider)), (1, 2))

    def test_any_change_that_matters_is_measured_again_and_refused_by_query(self):
        self.write("#define ONE 1", "one.h")
        base = '    #include "one.h"\n' + COPY.replace("y[i] = x[i];", "y[i] = x[i] * ONE;")
        self.tune(base)
        for changed in (
            base.replace("x[i] * ONE", "ONE * x[i]"),
            base + "    % options --use_fast_math\n",
            base + "    % tolerance y exact\n",
            base + "    % verify n = 5\n",
        ):
            self.write(changed)
            self.assertIn("other source", self.query(code=1))
            self.assertEqual(counts(self.tune()), (3, 0))
        self.write(base)
        self.assertEqual(counts(self.tune()), (0, 3))
        self.write("#define ONE 2", "one.h")
        self.assertIn("other source", self.query(code=1))
        self.assertIn("other source", self.tuner("query", "t", "--device", "cpu", code=1).stderr)
        self.assertEqual(set(statuses(self.tune(code=1), "BLOCK").values()), {"wrong"})

    def test_results_of_another_toolchain_are_served_with_a_notice_and_measured_again(self):
        self.tune(COPY)
        compiler = self.folder / "newer"
        compiler.write_text(
            '#!/bin/sh\ncase "$*" in *version*) echo "g++ (X) 99.1.0";; *) exec c++ "$@";; esac\n'
        )
        compiler.chmod(0o755)
        self.env["CXX"] = str(compiler)
        self.assertIn(
            "will measure it again", self.tuner("query", "t.kt", "--device", "cpu").stderr
        )
        self.assertEqual(counts(self.tune()), (3, 0))
        self.assertEqual(self.tuner("query", "t.kt", "--device", "cpu").stderr, "")

    def test_a_narrowed_run_never_replaces_the_verdict_with_a_worse_one(self):
        self.assertEqual(self.tune(GRADED)["best"]["params"], {"WORK": 1})
        narrowed = self.tune(None, "--param", "WORK=30,40", "--force")
        self.assertEqual(narrowed["variants"][0]["params"], {"WORK": 900})
        self.assertEqual((narrowed["space"], narrowed["best"]["params"]), (2, {"WORK": 1}))

    def test_a_winner_that_the_template_no_longer_allows_gives_way_and_can_return(self):
        self.tune(GRADED)
        self.write(GRADED + "    % require WORK > 1\n")
        self.query(code=1)
        result = self.tune()
        self.assertEqual((counts(result), result["best"]["params"]), ((0, 2), {"WORK": 30}))
        self.assertEqual(self.tune(GRADED)["best"]["params"], {"WORK": 1})

    def test_a_cache_that_cannot_be_used_is_left_as_it_was(self):
        self.tune(COPY)
        with closing(sqlite3.connect(self.cache)) as database:
            database.execute("PRAGMA user_version = 999")
        for contents, cause in ((self.cache.read_bytes(), "999"), (b"my notes\n" * 99, "cache.db")):
            self.cache.write_bytes(contents)
            self.assertIn(cause, self.refusal(COPY))
            self.assertIn(cause, self.query(code=2))
            self.assertEqual(self.cache.read_bytes(), contents)

    def test_a_read_only_cache_and_a_dump_answer_queries(self):
        best = self.tune(COPY)["best"]
        self.tuner("cache", "dump", "-o", "tuning.json")
        self.cache.chmod(0o444)
        self.assertEqual(self.query()["best"], best)
        self.assertEqual(self.query("--cache", "tuning.json")["best"], best)
        self.assertIn("read-only", self.refusal(COPY))


class OtherSizes(Case):
    # It misses the tail unless n is a multiple of 4.
    PACKED = GRADED.replace("1, 30, 900 default 900", "1").replace("i < n", "i < n / 4 * 4")
    MULTIPLE = "    % require n % 4 == 0\n"

    def test_a_changed_require_reopens_what_the_verify_sizes_decided(self):
        text = self.PACKED + "    % verify n = 7, 8\n"
        self.tune(text, code=1)
        self.assertIsNotNone(self.tune(text + self.MULTIPLE)["best"])
        self.query("--size", "n=12")
        self.write(text)
        self.query("--size", "n=7", code=1)
        self.assertEqual(statuses(self.tune(code=1), "WORK"), {1: "unwritten"})

    def test_a_winner_that_no_verify_size_reaches_is_tried_at_odd_ones(self):
        text = self.PACKED + "    % require n % 2 == 0\n    % verify n = 7\n"
        self.assertTrue(self.tune(text)["best"]["tuned_size_only"])

    def test_the_default_is_tried_where_it_would_answer(self):
        text = (
            GRADED.replace("i < n", "i < n / 2 * 2") + "    % require WORK == 900 or n % 4 == 0\n"
        )
        self.assertFalse(self.tune(text)["best"]["tuned_size_only"])
        self.query("--size", "n=37", code=1)

    def test_a_kernel_made_for_the_tuned_size_is_not_used_above_it(self):
        self.tune(GRADED.replace("ceil_div(n, 10)", "10"))
        self.query("--size", "n=200", code=1)

    def test_a_configuration_found_wrong_at_one_size_stays_at_its_own(self):
        self.tune(self.PACKED.replace("n / 4 * 4", "n - (n == 77)"))
        self.query("--size", "n=77")
        self.tune(None, "--size", "n=77", code=1)
        self.query("--size", "n=77", code=1)
        self.assertTrue(self.query()["best"]["tuned_size_only"])

    def test_a_verdict_whose_measurement_has_failed_is_not_served(self):
        self.tune(self.PACKED)
        with closing(sqlite3.connect(self.cache)) as db, db:
            db.execute("UPDATE measurements SET status = 'wrong'")
        self.query(code=1)

    def test_a_verify_size_that_cannot_be_is_refused_before_the_search(self):
        text = COPY + "    % verify n = 3000000000\n"
        self.assertRegex(self.refusal(text), r"t.kt:11:.*cannot verify at n=3000000000: .*int n")
        self.assertIn("cannot verify", self.tuner("check", "t.kt", code=2).stderr)

    def test_a_merge_keeps_the_better_verdict(self):
        self.tune(GRADED)
        self.tune(None, "--budget", 1, "--cache", "narrow.db")
        self.tuner("cache", "merge", "narrow.db")
        self.assertEqual(self.query()["best"]["params"], {"WORK": 1})


class Lookup(Case):
    def tuned_size_for(self, n):
        answer = self.query("--size", f"n={n}")
        self.assertEqual(answer["sizes"], {"n": n})
        self.assertEqual(answer["best"]["launches"][0]["grid"], [-(-n // 10), 1, 1])
        return answer["tuned_sizes"] and answer["tuned_sizes"]["n"]

    def test_the_nearest_size_answers_with_ties_to_the_larger(self):
        self.tune_all(
            GRADED.replace("1, 30, 900 default 900", "1") + "    % verify n = 2000\n",
            "--size",
            "n=100,10000",
        )
        found = [self.tuned_size_for(n) for n in (1, 100, 999, 1000, 1001, 20000, 10**10)]
        self.assertEqual(found, [100, 100, 100, 10000, 10000, 10000, None])

    def test_where_the_winner_does_not_apply_the_default_does_or_nothing(self):
        self.tune(GRADED + "    % require WORK == 900 or n % 4 == 0\n    % require n % 2 == 0\n")
        self.assertEqual([self.tuned_size_for(n) for n in (8, 6)], [100, None])
        self.assertEqual(self.query("--size", "n=6")["best"]["params"], {"WORK": 900})
        self.query("--size", "n=7", code=1)

    def test_a_default_that_does_not_suit_a_size_gives_way(self):
        text = COPY.replace("32, 64, 128", "32, 64 default 64") + "    % require n % BLOCK == 0\n"
        self.assertEqual(self.tune(text, "--size", "n=96")["best"]["params"], {"BLOCK": 32})
        self.assertIn("no configuration", self.refusal(text, "--size", "n=128,7"))
        self.assertEqual(self.query("--size", "n=128")["tuned_sizes"], {"n": 96})

    def test_a_bare_name_and_a_device_name_work_without_the_file(self):
        result = self.tune(COPY)
        (self.folder / "t.kt").unlink()
        self.assertEqual(
            self.json("query", "t", "--gpu", result["device"]["name"])["best"], result["best"]
        )
        self.assertIn("nothing is stored", self.tuner("query", "t", "--gpu", "H100", code=1).stderr)
        self.assertIn(
            "nothing is stored", self.tuner("query", "other", "--device", "cpu", code=1).stderr
        )

    def test_fixed_values_are_looked_up_exactly(self):
        self.tune(COPY + "    % fixed F = 1, 2\n", "--fixed", "F=2")
        self.assertEqual(self.query("--fixed", "F=2")["sizes"], {"n": 1000, "F": 2})
        self.query("--fixed", "F=1", code=1)


if __name__ == "__main__":
    unittest.main()
