import unittest

from tests import harness
from tests.scenarios import rules
from tests.scenarios.rules import regions, waiting

TWO_SIZES = """
    % size rows = 1..1 << 20
    % size cols = 96..960
    % size all = rows * cols
    % require cols % 96 == 0
    % out int y[all]
    % launch k<<<rows, cols>>>(y)
    __global__ void k(int* y) { y[blockIdx.x * blockDim.x + threadIdx.x] = 1; }
"""


class OnCpu(rules.Rules, harness.Case):
    def test_the_verdict_is_one_table_and_query_repeats_it(self):
        text = self.tuner("run", self.write(waiting("32..128 times 2")), "--device", "cpu").stdout
        table = r"2 variants for n=32..128, .*\n.*V +gain +where\n +1 +small +[\d.]+x +n <= 64\n"
        self.assertRegex(text, "^rule: " + table)
        self.assertIn("on the 3 shapes themselves", text)
        self.assertTrue(text.startswith(self.tuner("query", "t.kt", "--device", "cpu").stdout))
        self.assertIn("and 3 shapes with no verdict", self.tuner("cache", "list").stdout)
        one = self.tuner("query", "t.kt", "--device", "cpu", "--size", "n=100").stdout
        self.assertRegex(one, r"(?s)^best: V=large.*variant 2 of 2 .*n > 64")

    def test_a_list_keeps_its_verdicts_and_ends_with_a_table(self):
        text = self.tuner("run", self.write(waiting("10, 100")), "--device", "cpu").stdout
        self.assertEqual(text.count("best: "), 2)
        self.assertRegex(text, r"in all:\n.*\n +n=10 .*V=small\n +n=100 .*V=large\n$")

    def test_a_single_verdict_keeps_its_size_and_a_dump_keeps_the_rule(self):
        self.rule(waiting("32..128 times 2"), "--variants", 1)
        self.tune(None, "--size", "n=33")
        self.assertEqual(self.chosen(32, 33, 34), ["large", "small", "large"])
        self.tuner("cache", "dump", "--verdicts", "-o", "tuning.json")
        self.env["TUNER_CACHE"] = str(self.folder / "tuning.json")
        self.assertEqual(self.chosen(32, 33, 34), ["large", "small", "large"])

    def test_a_variant_found_wrong_later_is_withdrawn(self):
        text = waiting("32..128 times 2", count="V_IS_large && n == 99 ? 1 : n")
        self.assertIn("large", regions(self.rule(text)))
        self.tune(None, "--size", "n=99")
        self.assertNotIn("large", self.chosen(98, 100))
        (rule,) = self.query()["rules"]
        self.assertEqual([each["withdrawn"] for each in rule["variants"]], [False, True])
        self.assertNotIn("large", regions(self.rule(None)))

    def test_a_size_that_every_variant_fails_later_is_not_served(self):
        text = waiting("3000, 20000", "V_IS_fast ? 1 : 4", "plain, fast", count="n == 8001 ? 1 : n")
        self.assertEqual(list(regions(self.rule(text, "--variants", 2))), ["fast"])
        self.assertEqual(self.chosen(8001), ["fast"])
        self.assertIn("n=8001", self.tune(None, "--size", "n=2000")["best"]["warnings"][0])
        self.query("--size", "n=8001", code=1)
        self.assertEqual(self.chosen(1999), ["fast"])
        (result,) = self.tune_all(None, "--size", "n=10000,20000", "--variants", 2, code=1)
        self.assertIn("fails at n=8001", result["refusal"])
        self.assertTrue(self.tune(None, "--size", "n=30000")["best"]["tuned_size_only"])

    def test_such_a_failure_outlasts_the_verdict_that_found_it(self):
        text = waiting("20000", "V_IS_fast ? 1 : 4", "plain, fast", count="n == 1999 ? 1 : n")
        self.tune(text)
        self.tune_all(None, "--size", "n=1500,2000", "--variants", 2, code=1)
        self.query("--size", "n=1999", code=1)
        self.tuner("cache", "dump", "--verdicts", "-o", "tuning.json")
        self.query("--size", "n=1999", "--cache", "tuning.json", code=1)

    def test_a_narrowed_run_withdraws_only_what_it_tried(self):
        count = "V_IS_plain && n == 8001 ? 1 : n"
        self.tune(waiting("20000", "V_IS_fast ? 1 : 4", "plain, fast", count=count))
        self.tune(None, "--size", "n=2000", "--param", "V=plain")
        self.assertEqual(self.chosen(8001, 15000), ["fast", "fast"])

    def test_a_hang_in_a_check_or_of_every_variant_counts_at_its_size(self):
        ticks = "n == 777 || (V_IS_fast && n == 1999) ? 1000000 : V_IS_fast ? 1 : 3"
        self.tune(waiting("3000", ticks, "plain, fast"))
        self.tune(None, "--size", "n=2000", "--timeout", "1s", "--l2", "warm")
        self.assertEqual(self.chosen(1999), ["plain"])
        self.tune_all(None, "--size", "n=777", "--timeout", "0.3s", code=1)
        self.query("--size", "n=777", code=1)

    def test_a_hang_counts_in_other_runs_too(self):
        ticks = "V_IS_plain ? 3 : n == 777 ? 1000000 : 1"
        options = ("--variants", 2, "--timeout", "1s")
        self.rule(waiting("700, 900", ticks, "plain, fast"), *options)
        self.assertEqual(self.chosen(778), ["fast"])
        self.tune(None, "--size", "n=777", "--timeout", "1s", "--l2", "warm")
        self.assertEqual(self.chosen(777), ["plain"])
        rule = self.rule(None, *options)
        self.assertEqual(list(regions(rule)), ["plain"])
        self.assertIn("at n=777 failed or hung", rule["warnings"][0])

    def test_a_narrower_run_leaves_a_better_rule_in_place(self):
        whole = self.rule(waiting("16..256 times 2"))
        for options in (("--budget", "0.01s"), ("--param", "V=plain"), ("--param", "V=small")):
            self.assertEqual(self.rule(None, *options), whole, options)
            self.assertEqual(self.query()["rules"], [whole])

    def test_a_narrower_run_replaces_a_worse_rule(self):
        self.rule(waiting("16..256 times 2"), "--param", "V=plain")
        self.assertEqual(list(regions(self.rule(None, "--param", "V=large"))), ["large"])
        self.assertEqual(self.chosen(100), ["large"])

    def test_divisors_that_do_not_divide_each_other(self):
        self.rule(waiting("1..3000", "12 / V", "1, 3, 4", "% require n % V == 0"))
        sizes = [*range(241, 253), *range(2989, 3001)]
        wanted = [4 if n % 4 == 0 else 3 if n % 3 == 0 else 1 for n in sizes]
        self.assertEqual(self.chosen(*sizes), wanted)

    def test_a_refusal_does_not_blame_a_shape_at_which_all_are_right(self):
        (result,) = self.tune_all(waiting("7, 20", count="n == 7 ? 1 : n"), "--variants", 2, code=1)
        self.assertRegex(result["refusal"], "n=20, each .* another size.*`require`.*at n=7 is")

    def test_there_is_no_rule_if_no_variant_is_right_at_some_shape(self):
        (result,) = self.tune_all(waiting("2..9", count="n / 2 * 2"), code=1)
        self.assertRegex(result["refusal"], r"no rule can serve n=2..9: at n=[3579], no variant")
        (result,) = self.tune_all(None, "--size", "n=16..64 times 2", "--param", "V=plain", code=1)
        self.assertIn("no rule can serve", result["refusal"])
        self.query("--size", "n=4", code=1)

    def test_nor_is_there_if_all_fail_between_the_shapes_that_were_measured(self):
        text = waiting("64..65536 times 4", "1", "only", count="n > 20000 ? n / 2 * 2 : n")
        (result,) = self.tune_all(text, code=1)
        self.assertRegex(result["refusal"], "no rule can serve.*at n=65535")
        text = waiting("64..65536 times 2", "1", "only", count="n == 32769 ? 1 : n")
        (result,) = self.tune_all(text, code=1)
        self.assertRegex(result["refusal"], "right at all its sizes.*fails at n=32769")

    def test_a_variant_that_hangs_at_one_shape_serves_at_none(self):
        ticks = "V_IS_plain ? 3 : n == 200 ? 1000000 : 1"
        self.write(waiting("8", ticks, "plain, fast"))
        (self.folder / "w.csv").write_text("n,weight\n100,900\n200,1\n300,900\n")
        rule = self.rule(None, "--shapes", "w.csv", "--variants", 1, "--timeout", "1s")
        self.assertEqual(list(regions(rule)), ["plain"])

    def test_every_shape_is_served_or_there_is_no_rule(self):
        text = waiting("8, 300", "1", "16, 512", "% require n <= V and n > V / 4")
        (result,) = self.tune_all(text, "--variants", 1, code=1)
        self.assertIn("--variants can allow more", result["refusal"])
        self.rule(None, "--variants", 2)
        self.assertEqual(self.chosen(8, 300), [16, 512])

    def test_edges_are_checked_where_another_default_is_the_reference(self):
        text = waiting("10..100 step 10", "V == 512 ? 1 : 4", "80, 128, 512", "% require n <= V")
        self.rule(text.replace("% expect y[i] = x[i]", ""))
        self.assertEqual(self.chosen(10, 80, 90, 100), [512] * 4)

    def test_a_small_budget_on_a_full_cache_loses_no_variant(self):
        self.rule(waiting("32..128 times 2"))
        self.assertEqual(self.rule(None, "--budget", 1)["warnings"], [])

    def test_a_rule_for_tied_sizes_leaves_a_general_one_in_place(self):
        text = waiting("1..2", "1", "only").replace("% param", "% size m = 1..2\n    % param")
        self.rule(text)
        self.rule(None, "--size", "m=n")
        rules = self.query("--size", "n=1,m=2")["rules"]
        self.assertEqual([list(each["sizes"]) for each in rules], [["n", "m"], ["n"]])

    def test_the_loss_is_measured_however_short_the_time(self):
        rule = self.rule(waiting("1..1000"), "--budget", "0.1s")
        self.assertEqual((rule["loss"]["shapes"], rule["loss"]["held_out"]), (6, True))

    def test_many_sizes_keep_to_the_budget(self):
        sizes = "".join(f"% size {name} = 1..64 times 2\n    " for name in "abcdefg")
        rule = self.rule(waiting("4", "1", "only", sizes), "--budget", 10)
        self.assertLessEqual(rule["shapes"], 10)

    def test_each_fixed_value_has_its_own_rule(self):
        text = waiting("8, 9", "V_IS_plain == F ? 1 : 3", "plain, other", "% fixed F = 0, 1")
        run = self.json("run", self.write(text), "--device", "cpu", "--variants", 2)
        found = [(rule["fixed"], list(regions(rule))) for rule in run["rules"]]
        self.assertEqual(found, [({"F": 0}, ["other"]), ({"F": 1}, ["plain"])])

    def test_check_takes_the_ends_that_the_template_allows(self):
        first = self.json("check", self.write(TWO_SIZES), "--size", "cols=1..1000")
        ends = [each["sizes"] for each in (first, *first["other_problems"])]
        self.assertEqual(ends[0], {"rows": 1, "cols": 96, "all": 96})
        self.assertEqual((ends[1]["rows"], ends[1]["cols"] % 96), (1 << 20, 0))

    def test_workloads_as_people_save_them(self):
        self.rule(waiting("32..128 times 2"))
        for contents in (
            b"n\n10\n100",
            b"\xef\xbb\xbfn;Weight\r\n10;0,5\r\n100;2\r\n\r\n7;0\r\n",
            "n\tweight\n100\t1\n10\t2\n10\t3\n".encode("utf-16"),
            b',"n",weight\n0,10.0,1e3\n1, 100 ,1\n',
            b"n\n10.000000\n100.000000",
        ):
            (self.folder / "w.csv").write_bytes(contents)
            first = self.query("--shapes", "w.csv")
            found = [each["sizes"]["n"] for each in (first, *first["other_problems"])]
            self.assertEqual(found, [10, 100], contents)

    def test_bad_workloads_are_named(self):
        self.write(TWO_SIZES)
        for contents, words in (
            ("", "w.csv:1:1: error: this file is empty"),
            ("rows,cols\n", "no shape"),
            ("rows\n1\n", "no column is named 'cols'"),
            ("rows,cols,wieght\n1,96,1\n", "w.csv:1:11: .*'wieght' is neither"),
            ("rows,cols,rows\n1,96,1\n", "two columns"),
            ("rows,cols\n1,96\n-1,96\n", "w.csv:3:1: .*'-1' is not a size"),
            ("rows;cols\n4.000;96\n", "'4.000' is not a size"),
            ("rows,cols\n1\n", "w.csv:2:1: .*1 column,"),
            ("rows,cols,weight\n1,96,nan\n", "'nan' is not a weight"),
            ("rows,cols\n1,95\n2,97\n", "cols % 96 == 0"),
        ):
            (self.folder / "w.csv").write_text(contents)
            done = self.tuner("run", "t.kt", "--device", "cpu", "--shapes", "w.csv", code=2)
            self.assertRegex(done.stderr, words)

    def test_bad_ranges_are_named(self):
        for options, words in (
            (("--size", "rows=9..1"), "range is empty"),
            (("--size", "rows=-1..1"), "negative"),
            (("--size", "rows=1..9 step 0"), "count up"),
            (("--size", "rows=0..9 times 2"), "never grows"),
            (("--size", "cols=rows..9"), "must be constants"),
            (("--size", "(rows,cols)=(1..4,96)"), "paired sizes have no ranges"),
            (("--size", "cols=1..95"), "cols % 96 == 0"),
            (("--variants", "0"), "--variants"),
            (("--objective", "sustained"), "another objective"),
        ):
            self.assertIn(words, self.refusal(TWO_SIZES, *options))
        self.assertIn("no ranges", self.refusal(TWO_SIZES + "    % verify rows = 1..4\n"))


if __name__ == "__main__":
    unittest.main()
