"""The progress bar of tuner.tune()."""

import contextlib
import io
import sys
from unittest import mock

import tuner
from tests.harness import Case
from tests.python.samples import AXPY, main_with


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Bar(Case):
    def shown(self, stream, delay_s=1e-3, **options):
        options.update(device="cpu", cache=self.cache, params={"WRONG": False}, cold_l2=False)
        with contextlib.redirect_stderr(stream), mock.patch("tuner._progress._DELAY_S", delay_s):
            tuner.tune(AXPY, force=True, **options)
        return stream.getvalue()

    def test_a_terminal_shows_it_until_the_end(self):
        shown = self.shown(Terminal())
        self.assertRegex(shown, r"final \|.*\| \d\d:\d\d, 2 tried, best .* us BLOCK=")
        self.assertRegex(shown, r"\r *\r$")

    def test_a_notebook_shows_it(self):
        with mock.patch.dict(sys.modules, ipykernel=sys):
            self.assertIn(" tried", self.shown(io.StringIO()))

    def test_a_short_tuning_and_a_log_show_none_unless_asked(self):
        self.assertEqual(self.shown(Terminal(), delay_s=3600), "")
        self.assertEqual(self.shown(Terminal(), progress=False), "")
        self.assertEqual(self.shown(io.StringIO()), "")
        self.assertIn(" tried", self.shown(io.StringIO(), delay_s=3600, progress=True))


if __name__ == "__main__":
    main_with("tqdm")
