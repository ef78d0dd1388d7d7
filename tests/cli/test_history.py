"""What stays in a cache through later runs, merges and pruning."""

import json
import shutil
import unittest

from tests.harness import COPY, Case, statuses

# FAST=1 stands in for a rare race: it is wrong only while $UNLUCKY is set.
FLAKY = """
    % size n = 100
    % param FAST = 0, 1
    % out int y[n]
    % launch k<<<ceil_div(n, 10), 10>>>(y, n)
    % expect y[i] = i
    extern "C" char* getenv(const char*) noexcept;
    __global__ void k(int* y, long n) {
      long i = blockIdx.x * 10L + threadIdx.x;
      if (i == 0 && !FAST) for (volatile int j = 0; j < 1000000; j = j + 1) {}
      if (i < n) y[i] = FAST && i == 0 && getenv("UNLUCKY") ? -1 : i;
    }
"""
SLOW, FAST = {"FAST": 0}, {"FAST": 1}
ONE = COPY.replace("32, 64, 128", "32")


class History(Case):
    def unlucky(self, *options, code=0):
        self.env["UNLUCKY"] = "1"
        result = self.tune(FLAKY, *options, code=code)
        del self.env["UNLUCKY"]
        self.assertEqual(statuses(result, "FAST")[1], "wrong")

    def served(self, *options):
        return self.query(*options)["best"]["params"]

    def dumped(self):
        return self.json("cache", "dump")

    def save(self, dump, name):
        (self.folder / name).write_text(json.dumps(dump))
        return name

    def in_format_1(self):
        """Gives a dump as the first release would have written it, and empties the cache."""
        dump = self.dumped()
        dump["tuner_cache"] = 1
        for task in dump["tasks"]:
            for record in (*task["measurements"], task["verdict"]):
                for key in ("checks", "requires", "range", "data_sets", "worst_error"):
                    record["details"].pop(key, None)
        self.cache.unlink()
        return dump


class Faults(History):
    def test_a_fault_stays_through_force_and_other_ways_of_timing(self):
        self.unlucky()
        for options in (["--force"], ["--l2", "warm"], []):
            result = self.tune(None, *options)
            self.assertEqual(result["best"]["params"], SLOW)
            self.assertEqual(statuses(result, "FAST"), {0: "ok", 1: "wrong"})

    def test_a_fault_stays_through_a_merge_either_way(self):
        self.unlucky("--cache", "a.db")
        self.assertEqual(self.tune(None, "--cache", "b.db")["best"]["params"], FAST)
        self.tuner("cache", "dump", "--verdicts", "--cache", "a.db", "-o", "a.json")
        for source, target in (("b.db", "a.db"), ("a.json", "b.db")):
            self.tuner("cache", "merge", source, "--cache", target)
            self.assertEqual(self.served("--cache", target), SLOW)
        self.assertEqual(self.tune(None, "--cache", "b.db")["best"]["params"], SLOW)

    def test_a_winner_that_failed_elsewhere_is_not_served_and_the_next_run_replaces_it(self):
        self.tune(FLAKY)
        self.unlucky("--cache", "a.db", "--l2", "warm")
        self.tuner("cache", "merge", "a.db")
        self.query("--l2", "cold", code=1)
        self.tuner("export", "t.kt", "--format", "defines", "--l2", "cold", code=1)
        self.assertEqual(self.tune()["best"]["params"], SLOW)
        self.assertEqual(self.served("--l2", "cold"), SLOW)

    def test_an_edit_or_a_prune_starts_afresh(self):
        self.unlucky()
        self.assertEqual(self.tune(FLAKY.replace("-1", "-2"))["best"]["params"], FAST)
        self.tuner("cache", "prune", "--all", "--template", "t.kt")
        self.assertEqual(self.tune(FLAKY)["best"]["params"], FAST)


class EarlierChecks(History):
    def test_an_old_verdict_answers_until_a_run_finds_it_wrong(self):
        self.tune(FLAKY)
        old = self.save(self.in_format_1(), "old.json")
        self.assertEqual(self.served("--cache", old), FAST)
        self.tuner("cache", "merge", old)
        self.assertEqual(self.served(), FAST)
        self.unlucky()
        self.tuner("cache", "merge", old)
        self.assertEqual(self.served(), SLOW)

    def test_old_passes_and_faults_are_measured_again_once(self):
        self.unlucky()
        old = self.save(self.in_format_1(), "old.json")
        for measured in (2, 0):
            self.tuner("cache", "merge", old)
            result = self.tune()
            self.assertEqual((result["measured"], result["best"]["params"]), (measured, FAST))
        self.assertEqual(self.served(), FAST)

    def test_under_a_budget_the_fastest_old_result_comes_first(self):
        self.tune(COPY.replace("32, 64, 128", "32, 64, 128, 256 default 32"))
        dump = self.in_format_1()
        for record in dump["tasks"][0]["measurements"]:
            record["time_us"] = 1.0 if record["params"] == {"BLOCK": 128} else 9.0
        self.tuner("cache", "merge", self.save(dump, "old.json"))
        self.assertEqual(set(statuses(self.tune(None, "--budget", 2), "BLOCK")), {32, 128})


class Objectives(History):
    def test_each_has_its_own_verdict(self):
        # The cpu device has no meter, so an old dump brings the verdict for energy.
        self.tune(FLAKY, "--budget", 1)
        dump = self.in_format_1()
        energy = {"joules": 0.5, "watts": 100.0, "noise": 0.01}
        dump["tasks"][0]["verdict"]["details"]["energies"] = [energy]
        self.tuner("cache", "merge", self.save(dump, "old.json"))
        self.assertEqual(self.query()["best"]["objective"], "energy")
        self.assertIn("--objective", self.query("--objective", "time", code=1))

        self.tune()
        self.tuner("cache", "dump", "--verdicts", "-o", "new.json")
        for cache in (self.cache, "new.json"):
            for options, best in (([], FAST), (["--objective", "energy"], SLOW)):
                arguments = ("t.kt", "--cache", cache, *options)
                self.assertEqual(self.served(*arguments[1:]), best)
                flags = self.tuner("export", *arguments, "--format", "defines").stdout
                self.assertIn(f"-DFAST={best['FAST']}", flags)
                rows = self.tuner("report", *arguments, "--format", "csv").stdout
                self.assertRegex(rows, rf"\n{best['FAST']},[^,]+,ok,1,")
        self.assertIn("(for energy)", self.tuner("cache", "list").stdout)
        self.assertIn("time, sustained or energy", self.query("--objective", "cost", code=2))


class Pruning(History):
    def version(self, number, name="t.kt"):
        return self.write(ONE + f"    constexpr int version = {number};\n", name)

    def run_version(self, number, name="t.kt"):
        self.tuner("run", self.version(number, name), "--device", "cpu")

    def pruned(self, *options):
        return len(self.json("cache", "prune", *options)["removed"])

    def test_the_version_on_disk_and_the_last_with_a_verdict_stay(self):
        for number in (1, 2, 3):
            self.run_version(number)
        self.refusal(ONE + "    a typo\n")
        self.version(1)
        self.assertEqual(self.pruned(), 1)
        for number, code in ((1, 0), (2, 1), (3, 0)):
            self.version(number)
            self.query(code=code)

    def test_a_version_stays_while_a_copy_holds_it(self):
        self.run_version(1, "copy/t.kt")
        for number in (1, 2):
            self.run_version(number)
        self.assertEqual(self.pruned(), 0)
        self.assertEqual(self.pruned("--all", "--template", "t.kt"), 1)
        self.tuner("query", "copy/t.kt", "--device", "cpu")

    def test_a_path_selects_that_file_only(self):
        self.run_version(1, "a/t.kt")
        self.run_version(2, "b/t.kt")
        self.assertEqual(len(self.json("cache", "list", "a/t.kt")["tasks"]), 1)
        self.assertEqual(self.pruned("--all", "--dry-run", "--template", "t"), 2)
        self.assertIn("knows 2", self.tuner("cache", "list", "t.kt", code=2).stderr)
        shutil.rmtree(self.folder / "a")
        self.assertEqual(self.pruned("--all", "--template", "c/t.kt"), 0)
        self.assertEqual(self.pruned("--all", "--template", "a/t.kt"), 1)
        self.tuner("query", "b/t.kt", "--device", "cpu")


if __name__ == "__main__":
    unittest.main()
