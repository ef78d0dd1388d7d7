"""Ranges of sizes and workloads, which a rule of a few variants serves."""

# Each variant takes as long as `ticks` says, and copies as many as `count` says.
WAITING = """
    % size n = {sizes}
    % param V = {values}
    {lines}
    % in int x[n] = i + 1
    % out int y[n]
    % launch k<<<1, 1>>>(y, x, n)
    % expect y[i] = x[i]
    __global__ void k(int* y, const int* x, int n) {{
      long long sum = 0;
      for (int turn = 0; turn < 2000 * ({ticks}); ++turn) sum += clock64();
      if (sum == -1) return;
      for (int i = 0; i < ({count}); ++i) y[i] = x[i];
    }}
"""
SMALL_OR_LARGE = "V_IS_plain ? 6 : V_IS_small == (n <= 64) ? 2 : V_IS_small ? 20 : 4"


def waiting(sizes, ticks=SMALL_OR_LARGE, values="plain, small, large", lines="", count="n"):
    return WAITING.format(sizes=sizes, values=values, lines=lines, ticks=ticks, count=count)


def regions(rule):
    return {
        variant["params"]["V"]: [region["text"] for region in variant["regions"]]
        for variant in rule["variants"]
    }


class Rules:
    def rule(self, text, *options):
        name = self.write(text) if text else "t.kt"
        self.output = self.json("run", name, "--device", self.device, *options)
        (rule,) = self.output["rules"]
        return rule

    def chosen(self, *sizes):
        first = self.query("--size", "n=" + ",".join(map(str, sizes)))
        return [each["best"]["params"]["V"] for each in (first, *first["other_problems"])]

    def test_a_large_range_is_sampled_and_judged_on_other_shapes(self):
        text = waiting(
            "1..600",
            f"V_IS_quads ? 1 : {SMALL_OR_LARGE}",
            "plain, small, large, quads",
            "% require V != quads or (n % 4 == 0 and n >= 200)",
        )
        rule = self.rule(text)
        expected = {1: "small", 63: "small", 64: "small", 65: "large", 196: "large"}
        expected |= {199: "large", 200: "quads", 201: "large", 599: "large", 600: "quads"}
        self.assertEqual(self.chosen(*expected), list(expected.values()))
        self.assertLess(rule["shapes"], 300)
        self.assertEqual((rule["loss"]["held_out"], rule["loss"]["shapes"]), (True, 24))
        self.assertLess(rule["loss"]["mean"], 0.2)
        self.assertGreater(rule["gain_over_default"], 1.5)
        self.assertEqual(self.rule(None), rule)
        self.assertEqual(sum(each["measured"] for each in self.output["results"]), 0)

    def test_a_small_set_is_tuned_whole_and_one_variant_is_the_best_overall(self):
        rule = self.rule(waiting("16..256 times 2"))
        self.assertEqual(regions(rule), {"small": ["n <= 64"], "large": ["n > 64"]})
        self.assertEqual((rule["shapes"], rule["loss"]["held_out"]), (5, False))
        single = self.rule(None, "--variants", 1)
        self.assertEqual(regions(single), {"large": ["all shapes"]})
        self.assertGreater(single["loss"]["worst"], 0.3)
        self.assertEqual(self.query()["rules"], [single])

    def test_a_workloads_weights_decide_where_there_is_one_variant(self):
        self.write(waiting("8"))
        for weights, winner in (((1000, 1), "small"), ((1, 1), "large")):
            (self.folder / "w.csv").write_text("n,weight\n10,{}\n500,{}\n".format(*weights))
            rule = self.rule(None, "--shapes", "w.csv", "--variants", 1)
            self.assertEqual(list(regions(rule)), [winner])

    def test_a_variant_that_is_wrong_only_at_an_edge_serves_nowhere(self):
        text = waiting(
            "1..8",
            "V_IS_fast && n > 100 ? 1 : V_IS_fast ? 9 : 3",
            "plain, fast",
            count="V_IS_fast && n == 129 ? 128 : n",
        )
        rule = self.rule(text, "--size", "n=100,200,300", "--variants", 2)
        self.assertEqual(regions(rule), {"plain": ["all shapes"]})
        self.assertRegex(rule["warnings"][0], "V=fast.*at n=129")
        self.assertEqual(self.chosen(129, 300), ["plain", "plain"])

    def test_a_variant_is_checked_as_far_as_its_region_goes(self):
        self.rule(waiting("1..3000", values="small, large, plain"), "--budget", 60)
        for n in (1, 3000):
            answer = self.query("--size", f"n={n}")
            self.assertIsNone(answer["miss"])
            self.assertIsNotNone(answer["best"]["place_in_rule"])
        self.assertLessEqual(sum(each["measured"] for each in self.output["results"]), 60)
