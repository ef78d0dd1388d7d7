"""tuner.tune() and what reads its results, on the cpu device."""

import json
import os
import pickle
import signal
import subprocess
import sys
import unittest

import numpy
import pandas

import tuner
from tests.harness import COPY, Case, wait_for
from tests.python.samples import AXPY
from tests.scenarios.faults import HANG, faulty
from tests.scenarios.rules import waiting

X = numpy.arange(70, dtype=numpy.float32)
ONES = numpy.ones_like(X)


class Tuning(Case):
    def tune_axpy(self, template=AXPY, **options):
        usual = {"sizes": {"n": X.size}, "params": {"BLOCK": 32}, "cold_l2": False}
        usual["device"] = "cpu"
        return tuner.tune(template, cache=self.cache, **{**usual, **options})

    def test_the_given_arrays_decide_which_variant_is_right(self):
        inputs = {"x": X.reshape(7, 10), "y": ONES}
        (result,) = self.tune_axpy(inputs=inputs, expected={"y": 2.0 * X.astype(float) + 1})
        self.assertEqual(result.best.params, {"BLOCK": 32, "WRONG": False})
        self.assertEqual([each.status for each in result.variants], ["ok", "wrong"])
        self.assertEqual((result.sizes, result.measured, result.reused), ({"n": 70}, 2, 0))
        self.assertAlmostEqual(result.best.gb_per_s, 3 * X.nbytes / result.best.time_us / 1e3)
        self.assertEqual(pickle.loads(pickle.dumps(result)), result)

        shown = self.tuner("query", "axpy", "--device", "cpu", "--size", "n=70").stdout
        self.assertIn("a program's own arrays", shown)

        (again,) = self.tune_axpy(inputs=inputs, expected={"y": 2.0 * X.astype(float) + 1})
        self.assertEqual((again.measured, again.reused), (0, 2))

        with self.assertLogs("tuner") as logs:
            (other,) = self.tune_axpy(inputs=inputs, expected={"y": 5 * X})
        self.assertEqual((other.best, other.measured), (None, 2))
        self.assertIn("no winner", logs.output[0])

    def test_the_cache_answers_the_module_and_the_command_alike(self):
        path = self.folder / self.write(AXPY, "axpy.kt")
        tuned = self.tune_axpy(path, params={"BLOCK": numpy.array(32), "WRONG": [False, True]})
        best = tuned[0].best
        near = tuner.Kernel(path, device="cpu", cache=self.cache).lookup(n=256)
        self.assertEqual((near.origin, near.tuned_sizes), ("nearest", {"n": 70}))
        self.assertEqual((near.time_us, near.launches[0].grid), (best.time_us, (8, 1, 1)))
        by_name = tuner.Kernel("axpy", device=best.device, cache=self.cache, on_miss="fail")
        self.assertEqual(by_name.lookup(n=70), best)
        self.assertRaises(tuner.NoResult, by_name.lookup, n=71)
        queried = self.json("query", "axpy", "--device", "cpu", "--size", "n=70")
        self.assertEqual(queried["best"]["params"], best.params)

        stored = tuner.records(tuner.stored_results(path, cache=self.cache))
        self.assertCountEqual(stored, tuner.records(tuned))
        table = pandas.DataFrame(stored).set_index("status")
        self.assertEqual(table.loc["ok", "time_us"], best.time_us)
        self.assertEqual(table.is_best.to_dict(), {"ok": True, "wrong": False})
        self.assertEqual([table[name].dtype.kind for name in ("n", "BLOCK", "WRONG")], list("iib"))
        self.assertEqual(tuner.stored_results(AXPY + "int other;\n", cache=self.cache), [])

    def test_beyond_its_range_a_verdict_gives_way_to_the_default(self):
        self.tune_axpy(params={"BLOCK": 64, "WRONG": False})
        dump = json.loads(self.tuner("cache", "dump", "--verdicts").stdout)
        dump["tasks"][0]["verdict"]["details"]["range"] = {"least": [1], "most": [[280]]}
        (self.folder / "tuning.json").write_text(json.dumps(dump))
        kernel = tuner.Kernel(AXPY, device="cpu", cache=self.folder / "tuning.json")
        self.assertEqual(kernel.lookup(n=280).origin, "nearest")
        beyond = kernel.lookup(n=281)
        self.assertEqual((beyond.origin, beyond.params["BLOCK"]), ("default", 32))
        self.assertRegex(beyond.miss, "only from n=1 to n=280.*`#pragma tuner verify n = 281`")
        y = numpy.ones(281, "f4")
        with self.assertLogs("tuner") as logs:
            kernel(y.copy(), 2, y, n=281)
            kernel(numpy.ones(300, "f4"), 2, numpy.ones(300, "f4"), n=300)
        self.assertEqual(y.tolist(), [3] * 281)
        (notice,) = logs.output
        self.assertRegex(notice, "the default configuration runs.*verify n = 281")

    def test_a_verdict_of_earlier_checks_serves_any_size_with_one_notice(self):
        self.tune_axpy(params={"BLOCK": 64, "WRONG": False})
        dump = json.loads(self.tuner("cache", "dump", "--verdicts").stdout)
        details = dump["tasks"][0]["verdict"]["details"]
        del details["checks"], details["range"]
        (self.folder / "tuning.json").write_text(json.dumps(dump))
        kernel = tuner.Kernel(AXPY, device="cpu", cache=self.folder / "tuning.json")
        with self.assertLogs("tuner") as logs:
            origins = [kernel.lookup(n=n).origin for n in (70, 1 << 30)]
        self.assertEqual(origins, ["tuned", "nearest"])
        (notice,) = logs.output
        self.assertIn("the next `tuner run` will check it by the new rules", notice)

    def test_a_mistake_in_the_expected_values_is_overruled_by_a_later_pass(self):
        inputs = {"x": X, "y": ONES}
        with self.assertLogs("tuner"):
            self.tune_axpy(inputs=inputs, expected={"y": 5 * X})
        self.tune_axpy(inputs=inputs, expected={"y": 2 * X + 1})
        self.tuner("cache", "dump", "--verdicts", "-o", "tuning.json")
        for cache in (self.cache, self.folder / "tuning.json"):
            kernel = tuner.Kernel(AXPY, device="cpu", cache=cache)
            self.assertEqual([kernel.lookup(n=n).origin for n in (70, 71)], ["tuned", "nearest"])

    def test_a_default_that_was_found_wrong_outlasts_its_verdict_and_never_runs(self):
        template = AXPY.replace("false, true", "true, false")
        with self.assertLogs("tuner"):
            (result,) = self.tune_axpy(template, inputs={"x": X, "y": X}, expected={"y": 3 * X})
        self.assertEqual(result.best.params, {"BLOCK": 32, "WRONG": False})
        kernel = tuner.Kernel(
            template.replace("true, false", "true"), device="cpu", cache=self.cache
        )
        with self.assertRaisesRegex(tuner.NoResult, "its default is wrong"):
            kernel(X, 2, X.copy(), n=X.size)

    def test_arrays_that_do_not_fit_their_buffers_are_refused(self):
        for options, words in (
            (
                {"inputs": {"x": X.astype(float)}},
                "buffer of float, but its input array holds double",
            ),
            ({"inputs": {"x": X[:5]}}, "70 elements at these sizes, but its input array has 5"),
            ({"inputs": {"z": X}}, "it has x, y"),
            ({"inputs": {"x": [1.0]}}, "'x' is given a list"),
            ({"inputs": {"x": X.astype(">f4")}}, "dtype >f4"),
            ({"expected": {"x": X}}, "no `out` or `inout` buffer 'x'"),
        ):
            with self.assertRaisesRegex(tuner.InputError, words):
                self.tune_axpy(**options)

    def test_bad_options_and_templates_are_value_errors(self):
        for options, words in (
            ({"strategy": "luck"}, "unknown strategy"),
            ({"device": "0,1"}, "not one device"),
            ({"budget": -1}, "the budget is -1"),
            ({"budget": 0}, "the budget is 0"),
            ({"budget_s": 0}, "budget_s is 0"),
            ({"timeout_s": "30s"}, "timeout_s is '30s'"),
            ({"sizes": {"m": 1}}, "'m'"),
            ({"template": "absent.kt"}, "no template 'absent.kt'"),
            ({"template": AXPY.replace("param BLOCK", "parm BLOCK")}, "<text>:2:15: error"),
            ({"template": AXPY.replace("a * x", "b * x")}, r"axpy.<text>:10:\d+: error"),
        ):
            with self.assertRaisesRegex(ValueError, words):
                self.tune_axpy(**options)

    def test_a_program_that_ignores_its_children_can_tune(self):
        self.addCleanup(
            signal.signal, signal.SIGCHLD, signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        )
        (result,) = self.tune_axpy()
        self.assertEqual([each.status for each in result.variants], ["ok", "wrong"])

    def test_what_a_callback_raises_ends_the_search(self):
        def stop(progress):
            if progress.done:
                raise TimeoutError(progress.stage)

        with self.assertRaisesRegex(TimeoutError, "searching|final"):
            self.tune_axpy(on_progress=stop)

    def test_ctrl_c_ends_a_hung_run_and_keeps_what_was_finished(self):
        path = self.folder / self.write(faulty(hangs=HANG))
        script = (
            "import sys, tuner\n"
            "try: tuner.tune(sys.argv[1], device='cpu', timeout_s=600)\n"
            "except KeyboardInterrupt: print(len(tuner.stored_results(sys.argv[1])[0].variants))"
        )
        with subprocess.Popen(
            [sys.executable, "-c", script, path],
            cwd=self.folder,
            env=self.env,
            stdout=subprocess.PIPE,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            self.addCleanup(process.kill)
            wait_for(lambda: tuner.records(tuner.stored_results(path, cache=self.cache)))
            os.killpg(process.pid, signal.SIGINT)  # As a terminal does.
            self.assertEqual(process.communicate(timeout=60)[0], b"1\n")
        wait_for(lambda: not self.workers())


class Rules(Case):
    def test_a_long_range_gives_a_rule_that_a_kernel_follows(self):
        path = self.folder / self.write(waiting("8"))
        options = {"device": "cpu", "cache": self.cache}
        results = tuner.tune(path, sizes={"n": range(2, 200, 2)}, variants=2, **options)
        self.assertEqual([each.best.params["V"] for each in results], ["small", "large"])
        self.assertIn("rule: 2 variants for n=2..198", results[0].text)
        kernel = tuner.Kernel(path, on_miss="fail", **options)
        choices = [kernel.lookup(n=n) for n in (63, 67)]
        self.assertEqual([each.details["place_in_rule"] for each in choices], [0, 1])
        self.assertEqual([each.origin for each in choices], ["tuned", "tuned"])
        self.assertRaises(tuner.NoResult, kernel.lookup, n=199)

    def test_a_short_range_is_a_list_and_a_file_is_a_workload(self):
        path = self.folder / self.write(waiting("8"))
        options = {"device": "cpu", "cache": self.cache}
        results = tuner.tune(path, sizes={"n": range(5, 7)}, **options)
        self.assertEqual([each.best.details["rule"] for each in results], [None, None])
        (self.folder / "w.csv").write_text("n\n5\n6\n")
        (result,) = tuner.tune(path, shapes=self.folder / "w.csv", **options)
        self.assertEqual(result.best.details["rule"]["shapes"], 2)


class Explanations(Case):
    def test_results_hold_what_the_command_prints(self):
        path = self.folder / self.write(COPY)
        (result,) = tuner.tune(path, device="cpu", cache=self.cache)
        answer = self.tuner("query", path, "--device", "cpu").stdout
        best = self.json("query", path, "--device", "cpu")["best"]
        choice = tuner.Kernel(path, device="cpu", cache=self.cache).lookup(**result.sizes)
        (stored,) = tuner.stored_results(path, cache=self.cache)
        self.assertIn("verified against `expect`", answer)
        self.assertEqual([choice.text, stored.text], [answer, answer])
        self.assertTrue(result.text.startswith(answer), result.text)
        self.assertEqual([choice.details, result.best.details, stored.best.details], [best] * 3)


if __name__ == "__main__":
    unittest.main()
