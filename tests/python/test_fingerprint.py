"""Which edits of a reference function make stored results out of date."""

import functools
import subprocess
import sys
import textwrap
import threading
import unittest

from tuner._fingerprint import fingerprint_of

from tests.harness import Case

HELPERS = """
    OFFSET = 11
    def shift(x):
        return x + OFFSET
    def unused():
        return 12
"""
PROGRAM = """
    import functools, re, numpy, helpers
    GAIN = 21
    TABLE = numpy.arange(22)
    SETTINGS = {"modes": {"a", "b", "c"}, "pattern": re.compile("23")}
    class Base:
        limit = 24
        @staticmethod
        def clip(x):
            return min(x, 25)
    class Model(Base):
        def __init__(self):
            self.weight = 26
        def __call__(self, x):
            return self.clip(x) * self.weight * self.limit
    @functools.cache
    def cached(x):
        return x - 27
    def make(bias):
        model = Model()
        def reference(x, scale, power=28, *, eps=29):
            # comment
            from late import FACTOR
            rows = [GAIN * each for each in TABLE if SETTINGS]
            return numpy.sin(model(helpers.shift(cached(x)))) + bias + 30 + sum(rows) * FACTOR
        return reference
    UNUSED = 13
    REFERENCE = functools.partial(make(31), scale=32)
"""


class Fingerprints(Case):
    def key(self, old="", new=""):
        for name, text in (("helpers", HELPERS), ("program", PROGRAM), ("late", "FACTOR = 33")):
            (self.folder / f"{name}.py").write_text(textwrap.dedent(text).replace(old, new))
        for name in ("helpers", "program", "late"):
            sys.modules.pop(name, None)
        sys.path_importer_cache.pop(str(self.folder), None)
        with self.assertNoLogs("tuner"):
            return fingerprint_of(__import__("program").REFERENCE).key

    def setUp(self):
        super().setUp()
        sys.dont_write_bytecode = True
        sys.path.insert(0, str(self.folder))
        self.addCleanup(sys.path.remove, str(self.folder))

    def test_all_that_it_reaches_counts(self):
        edits = [(str(number), "99") for number in (11, *range(21, 34))]
        edits += [("sin", "cos"), ("+ bias", "- bias"), ('"c"', '"d"')]
        for old, new in edits:
            with self.subTest(old):
                self.assertNotEqual(self.key(old, new), self.key())

    def test_comments_layout_and_what_it_cannot_reach_do_not(self):
        for old, new in (("# comment", "# other\n\n"), ("12", "99"), ("13", "99")):
            with self.subTest(old):
                self.assertEqual(self.key(old, new), self.key())

    def test_an_attribute_of_the_function_counts(self):
        def scaled(x):
            return x * scaled.gain

        keys = set()
        for scaled.gain in (2, 3, 2):
            keys.add(fingerprint_of(scaled).key)
        self.assertEqual(len(keys), 2)

    def test_what_is_registered_with_a_generic_function_counts(self):
        generic, keys = functools.singledispatch(lambda x: x), set()
        for own in (lambda x: 2 * x, lambda x: 3 * x):
            generic.register(float, own)
            keys.add(fingerprint_of(generic).key)
        self.assertEqual(len(keys), 2)
        self.assertIn(fingerprint_of(generic).key, keys)

    def test_another_process_gets_the_same_key(self):
        key = self.key()
        code = "import program, tuner._fingerprint as f; print(f.fingerprint_of(program.REFERENCE).key)"
        for seed in "12":
            done = subprocess.run(
                [sys.executable, "-B", "-c", code],
                cwd=self.folder,
                env={**self.env, "PYTHONHASHSEED": seed},
                capture_output=True,
                text=True,
            )
            self.assertEqual(done.stdout.strip(), key, done.stderr)

    def test_what_cannot_be_read_never_gets_the_same_key(self):
        lock = threading.Lock()
        with self.assertLogs("tuner") as logged:
            keys = {fingerprint_of(lambda: lock).key for _ in range(2)}
        self.assertEqual(len(keys), 2)
        self.assertIn("no stored result is reused", logged.output[0])


if __name__ == "__main__":
    unittest.main()
