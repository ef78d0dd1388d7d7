"""An imported template has the space that Python gives. Python itself is the oracle here."""

import itertools
import math
import random
import re
import unittest

from tests.formats.problems import ImportCase, problem

PARAMS = {
    "a": [-7, -2, 0, 1, 3, 8, 24],
    "b": [1, 2, 3, 16, 32, 64],
    "c": [-3, 5, 10],
    "f": [0.1, 0.5, 2.0],
    "m": ["row", "tile", "auto"],
    "t": [True, False],
}
CONDITIONS = [
    "2 <= b <= 32",
    "a < b < c != 5",
    "b / 3 == 1",
    "b // 3 == 1",
    "a // c == -1",
    "a % c == 3",
    "-a ** 2 < -b",
    "2 ** b > 1000 if b < 60 else t",
    "b & (b - 1) == 0",
    "a | 1 ^ b > 3",
    "a >> 1 < 0",
    "32 % (64 / b) == 0",  # 64 / 3 is inexact.
    "not 96 % (b / c)",
    "a / c < 0.3",
    "a * 0.1 * 3 == a * 0.3",
    "int(a / b) == 0",
    "math.ceil(a / b) > math.floor(c / b)",
    "round(b / 2) % 2 == 0",
    "a != 0 and b % a == 0",
    "(a or b) + (t and c) > 6",
    "f * b >= 3.2",
    "m == 'tile' or b > 16",
    "m != 'nothing' and m not in ('row', 'auto')",
    "'o' in m and t == True",
    "b in [1, 2, a] or a in range(0, 9, 4)",
    "min(a, b, c) > 0 or max([a, b]) == 64 or abs(a) == 7",
    "all(x > 0 for x in (a, c))",
    "math.log2(b) % 2 == 0",
    "1e1 < b + t",
    "(p := a * b) > 3 and p < 100",
    "{'row': 2, 'tile': 16}.get(m, 1) == b",
    "f'{m}{b:02}'.endswith('e16') or m.startswith('a')",
    "sorted([a, b, c], key=lambda v: -abs(v))[0] == b",
    "sum(x * y for x, y in zip([a, b], [*(c, 1)])) > 0",
    "b in {2**k for k in range(4)} - {2}",
]


def configurations(params, conditions):
    rows = (dict(zip(params, row, strict=True)) for row in itertools.product(*params.values()))
    codes = [compile(text, "condition", "eval") for text in conditions]
    return [row for row in rows if all(eval(code, {"math": math, **row}) for code in codes)]


def random_arithmetic(chance, depth):
    if depth == 0:
        return chance.choice(["a", "b", "c", "t", "2", "3", "0.5"])
    symbol = chance.choice(["+", "-", "*", "/", "//", "%"])
    divides = symbol in ("/", "//", "%")
    right = chance.choice("bc34") if divides else random_arithmetic(chance, chance.randrange(depth))
    return f"({random_arithmetic(chance, depth - 1)} {symbol} {right})"


class SpaceTest(ImportCase):
    def imported_space(self, params, conditions):
        return self.imported(problem({n: repr(v) for n, v in params.items()}, conditions))

    def assert_same_size(self, condition):
        wanted = len(configurations(PARAMS, [condition]))
        with self.subTest(condition):
            if wanted > 0:
                self.assertEqual(self.imported_space(PARAMS, [condition])["space"], wanted)

    def test_conditions_mean_what_they_do_in_python(self):
        for condition in CONDITIONS:
            self.assertTrue(configurations(PARAMS, [condition]), condition)
            self.assert_same_size(condition)

    def test_random_arithmetic_means_what_it_does_in_python(self):
        chance = random.Random(1)
        for _ in range(60):
            left, right = random_arithmetic(chance, 3), random_arithmetic(chance, 1)
            self.assert_same_size(f"{left} {chance.choice(['<', '>=', '==', '!='])} {right}")

    def test_a_run_tries_exactly_those_configurations(self):
        conditions = ["1 < b <= 32 > a", "a % c == 1 or m == 'tile' and a // c < 0", "f * b == 8"]
        self.imported_space(PARAMS, conditions)
        tried = [v["params"] for v in self.tune(None, "--strategy", "exhaustive")["variants"]]
        self.assertCountEqual(tried, configurations(PARAMS, conditions))

    def test_a_condition_may_be_a_lambda(self):
        for condition in ("lambda a, b: a * b > 40", "lambda p: p['a'] * p['b'] > 40"):
            self.assertIn("require  a * b > 40\n", self.imported_space(PARAMS, [condition])["text"])

    def test_nothing_leads_from_an_expression_to_the_interpreter(self):
        for code in (
            "().__class__",
            "'{0.__class__}'.format(1)",
            "__import__('os').system('touch ran')",
            "list(map(eval, ['1']))",
            "(lambda: 1).__globals__",
            "(yield)",
        ):
            with self.subTest(code):
                self.assertIn("cannot be carried over", self.rejection(problem({"P": code})))
        self.assertFalse((self.folder / "ran").exists())

    def test_arithmetic_stays_arithmetic_in_a_space_too_large_to_list(self):
        params = {name: list(range(1, 65)) for name in "wxyz"}
        text = self.imported_space(params, ["32 <= w * x <= 64", "w * x / y <= z / 2"])["text"]
        self.assertIn("32 <= w * x && w * x <= 64\n", text)
        self.assertIn("w * x * 2 <= z * y\n", text)

    def test_values_are_python_expressions(self):
        for values, wanted in {
            "[2**i for i in range(3, 9)]": "8..256 times 2",
            "list(range(32, 257, 32))": "32..256 step 32",
            "[1, 2] + [4*i for i in range(1, 4) if i != 2]": "1, 2, 4, 12",
            "range(3, 0, -1)": "3, 2, 1",
            "(1, 1, 0x10, 1_000,)": "1, 16, 1000",
            "[True, False]": "true, false",
            "[1/4, 1e3, -2.5]": "0.25, 1000.0, -2.5",
            "['float', 'unsigned int']": "float, unsigned int",
            "7": "7",
            "numpy.arange(1, 4).tolist()": "1, 2, 3",
            "list(np.arange(0.5, 2, 0.5))": "0.5, 1.0, 1.5",
            "[len([] * 10**18 + [0] * 3), len(['' * 10**18])]": "3, 1",
        }.items():
            with self.subTest(values):
                self.assertIn(f" P = {wanted}\n", self.imported(problem({"P": values}))["text"])

    def test_values_that_are_code_are_numbered(self):
        result = self.imported(problem({"OP": "['a + b', '', 'f(a, b)']"}, ["OP != ''"]))
        self.assertEqual(result["space"], 2)
        self.assertIn("#elif OP_index == 2\n#define OP f(a, b)\n", result["text"])
        self.assertIn("OP_index", result["not_carried_over"][0])

    def test_defaults_are_kept_if_they_are_in_the_space(self):
        params = {
            "P": {"Values": "[1, 2, 4]", "Default": 4},
            "Q": {"Values": "[1, 2]", "Default": [2]},
        }
        self.assertEqual(self.imported(problem(params))["text"].count(" default "), 2)
        result = self.imported(problem(params, ["P * Q < 8"]))
        self.assertEqual(re.findall(r"(\w) = .* default (\d)", result["text"]), [("P", "4")])
        self.assertIn("the default of Q", result["not_carried_over"][0])

    def test_as_many_defaults_are_kept_as_can_be(self):
        for count in (3, 30):
            names = [f"P{at}" for at in range(count)]
            params = {name: {"Values": "[1, 2]", "Default": 2} for name in names}
            # The first default rules out two others, or in the long list, every second is ruled out.
            rules = (
                ["P0 + P1 < 4", "P0 + P2 < 4"] if count == 3 else [f"{n} < 2" for n in names[::2]]
            )
            kept = re.findall(r"(\w+) = .* default", self.imported(problem(params, rules))["text"])
            self.assertEqual(kept, names[1:] if count == 3 else names[1::2])

    def test_a_default_may_be_written_as_text(self):
        params = {
            "P": {"Values": "[1, 16]", "Default": "2**4"},
            "Q": {"Values": "[False, True]", "Default": "true"},
            "R": {"Values": "[0.25, 0.5]", "Default": "[0.50]"},
        }
        found = re.findall(r"default (.*)", self.imported(problem(params))["text"])
        self.assertEqual(found, ["16", "true", "0.5"])

    def test_python_is_never_run(self):
        code = "open('ran', 'w').close() or [1]"
        for document in (problem({"P": code}), problem({"P": "[1]"}, [code])):
            self.assertRegex(self.rejection(document), r"p\.json:\d+:\d+: error: .*open\(\)")
        self.assertFalse((self.folder / "ran").exists())

    def test_a_space_that_cannot_be_kept_is_refused(self):
        for values, condition, reason in [
            ("[]", "1", "no values"),
            ("[1, 2", "1", "ends too soon"),
            ("range(10**12)", "1", "at most"),
            ("['ab' * 10**6]", "1", "at most 10,000 characters"),
            ("[len(set([0] * 900_000)) for i in range(999)]", "1", "takes too long"),
            ("[9**9**9]", "1", "64 bits"),
            ("[" * 5000, "1", "nests"),
            ("[1]", "Q > 1", "'Q' is not a tuning parameter"),
            ("[1]", "P > 0 && P < 2", "Python writes `and`"),
            ("[1]", "P > 1", "no configuration"),
        ]:
            with self.subTest(reason):
                self.assertIn(reason, self.rejection(problem({"P": values}, [condition])))
        self.assertIn("name of a macro", self.rejection(problem({"a b": "[1]"})))


if __name__ == "__main__":
    unittest.main()
