"""What -o replaces, on each command that has it."""

import errno
import json
import os
import re
import stat
import unittest

from tests.formats.problems import ImportCase, problem
from tests.harness import COPY

EXPORTS = [("export", "t.kt", "--format", each) for each in ("launcher", "config", "json")]
DEFINES = ("export", "t.kt", "--format", "defines")
REPORTS = [("report", "t.kt", "--format", each) for each in ("html", "t4")]
CSV = ("report", "t.kt", "--format", "csv")
IMPORT = ("import", "p.json")
DUMP = ("cache", "dump")
COMMANDS = [*EXPORTS, DEFINES, *REPORTS, CSV, IMPORT, DUMP]
INIT = ("init", "copy.cu")


class Outputs(ImportCase):
    def setUp(self):
        super().setUp()
        self.save(problem({"A": "[1, 2]"}))
        self.write(COPY[COPY.index("    __global__") :], "copy.cu")
        self.tune(COPY.replace("32, 64, 128", "32"))
        self.out = self.folder / "out"

    def put(self, command, *options):
        self.tuner(*command, "-o", self.out, *options)
        return self.out.read_bytes()

    def assert_refused(self, command, cause="--force"):
        before = self.out.read_bytes()
        self.assertIn(cause, self.tuner(*command, "-o", self.out, code=2).stderr, command)
        self.assertEqual(self.out.read_bytes(), before)

    def has_attributes(self):
        try:
            os.setxattr(self.scratch, "user.test", b"1")
        except OSError as error:
            return error.errno != errno.ENOTSUP
        return True

    def test_another_kind_of_file_needs_force(self):
        written = {command: self.put(command, "--force") for command in (*COMMANDS, INIT)}
        strangers = [b"int main() {}\n", b'{"notes": 1}\n', self.cache.read_bytes()]
        for command, own in written.items():
            for text in (*strangers, *(text for text in written.values() if text != own)):
                self.out.write_bytes(text)
                self.assert_refused(command)
            self.assertEqual(self.put(command, "--force"), own)

    def test_its_own_output_is_replaced_and_keeps_its_mode(self):
        paths = {command: self.folder / f"out{at}" for at, command in enumerate(COMMANDS)}
        old = {}
        for command, self.out in paths.items():
            self.out.touch()
            old[command] = self.put(command)
            self.out.chmod(0o640)
        self.save(problem({"A": "[1, 2, 3]"}))
        self.tune(COPY.replace("32, 64, 128", "64"))
        for command, self.out in paths.items():
            self.assertNotEqual(self.put(command), old[command], command)
            self.assertEqual(stat.S_IMODE(self.out.stat().st_mode), 0o640)

    def test_an_edit_needs_force(self):
        edits = (
            lambda text: text + b"// mine\n",
            lambda text: b"// mine\n" + text,
            lambda text: re.sub(rb"\b(32|2)\b(?!.*\b(32|2)\b)", b"48", text, flags=re.DOTALL),
        )
        bare = [DEFINES, CSV] if self.has_attributes() else []
        for command in (*EXPORTS, *REPORTS, IMPORT, INIT, *bare):
            for edit in edits:
                text = self.put(command, "--force")
                self.assertNotEqual(edit(text), text, command)
                self.out.write_bytes(edit(text))
                self.assert_refused(command)
                self.out.unlink()  # As an editor does that writes a new file.
                self.out.write_bytes(edit(text))
                self.assert_refused(command)

    def test_the_line_ends_of_a_checkout_are_no_edit(self):
        for command in COMMANDS:
            text = self.put(command, "--force")
            self.out.write_bytes(text.replace(b"\n", b"\r\n"))
            self.assertEqual(self.put(command), text)

    def test_not_even_force_replaces_an_input(self):
        inputs = {"t.kt": (DEFINES, CSV, DUMP), "cache.db": (DEFINES, CSV, DUMP)}
        for name, commands in {**inputs, "k.cu": [IMPORT], "copy.cu": [INIT]}.items():
            self.out = self.folder / name
            for command in commands:
                self.assert_refused((*command, "--force"), "is made from")

    def test_links_and_streams_are_written_through(self):
        self.out.symlink_to("target")
        text = self.put(DEFINES)
        self.assertEqual(self.put(DEFINES), (self.folder / "target").read_bytes())
        self.assertTrue(self.out.is_symlink())
        self.assertEqual(self.tuner(*DEFINES, "-o", "/dev/stdout").stdout, text.decode())

    def test_a_dump_never_loses_a_verdict(self):
        self.put(DUMP, "--verdicts")
        self.tune(None, "--force")
        first = self.put(DUMP, "--verdicts")
        self.tuner("cache", "merge", "absent.json", "--cache", "empty.db", code=2)
        self.assert_refused((*DUMP, "--cache", "empty.db"), "1 verdict")
        other = (*DUMP, "--cache", "other.db")
        self.tune(None, "--size", "n=500", "--cache", "other.db")
        self.assert_refused(other, "tuner cache merge")

        second = self.tuner(*other).stdout.encode()
        sides = (second.removeprefix(b"{\n"), first.removeprefix(b"{\n"))
        self.out.write_bytes(b"{\n<<<<<<< a\n%b=======\n%b>>>>>>> b\n" % sides)
        self.assert_refused(other, "1 verdict")
        self.tuner("cache", "merge", self.cache, "--cache", "other.db")
        self.assertEqual(len(json.loads(self.put(other))["tasks"]), 2)
        self.assertEqual(len(json.loads(self.put(DUMP, "--force"))["tasks"]), 1)


if __name__ == "__main__":
    unittest.main()
