"""`tuner replay` on files that Kernel Tuner 1.5.0 wrote: see fixtures/make.py."""

import gzip
import json
import unittest
from pathlib import Path

from tests.harness import Case

FIXTURES = Path(__file__).parent / "fixtures"
CACHE = (FIXTURES / "cache.json").read_bytes()
T4 = (FIXTURES / "t4.json").read_bytes()
BEST = {"block_size_x": 32, "MAP": "tile", "SCALE": 0.5}


class RecordingsTest(Case):
    def save(self, contents, name="r.json"):
        is_bytes = isinstance(contents, bytes)
        (self.folder / name).write_bytes(contents if is_bytes else json.dumps(contents).encode())
        return name

    def replay(self, contents):
        return self.json("replay", self.save(contents), "--strategy", "exhaustive")

    def test_a_cache_and_its_t4_are_the_same_recording(self):
        for contents in (CACHE, T4, gzip.compress(CACHE), gzip.compress(T4)):
            result = self.replay(contents)
            self.assertEqual(result["best"], {"params": BEST, "time_ms": 1.53125, "row": 2})
            self.assertEqual(sorted(result["trace"]), list(range(12)))

    def test_the_unit_of_a_t4_objective_counts_whatever_its_name(self):
        def result(p, value):
            measurements = [{"name": "Kernel", "value": value, "unit": "Nanoseconds"}]
            times = {"runtimes": [value]}
            named = {"configuration": {"P": p}, "objectives": ["Kernel"]}
            return {**named, "times": times, "measurements": measurements}

        best = self.replay({"results": [result(1, 4000), result(2, 2000)]})["best"]
        self.assertAlmostEqual(best["time_ms"], 0.002)

    def test_a_time_that_is_no_objective_keeps_its_unit(self):
        measured = [{"name": "rate", "value": 9}, {"name": "Kernel", "value": 50, "unit": "us"}]
        result = {"configuration": {"P": 1}, "objectives": ["rate"], "measurements": measured}
        best = self.replay({"results": [result | {"times": {"runtimes": [50]}}]})["best"]
        self.assertAlmostEqual(best["time_ms"], 0.05)

    def test_another_time_is_not_taken_for_that_of_the_runs(self):
        measured = [{"name": "rate", "value": 9}, {"name": "build", "value": 300, "unit": "ms"}]
        result = {"configuration": {"P": 1}, "objectives": ["rate"], "measurements": measured}
        best = self.replay({"results": [result | {"times": {"runtimes": [4, 6]}}]})["best"]
        self.assertEqual(best["time_ms"], 5)

    def test_the_csv_of_ktt(self):
        text = (
            "Kernel name,Total duration (us),Kernel duration (us),Global size,Local size,P,"
            "Maximum work-group size,Registers count,dram_reads\n"
            "k,3000,1,4096,64,1,1024,32,\nk,2000,2,2048,64,2,1024,40,7\n\n"
            "Kernel name,Status,Global size,Local size,P\nk,Results differ,1024,64,4\n"
        )
        result = self.replay(text.encode())
        self.assertEqual(result["best"], {"params": {"P": 2}, "time_ms": 2, "row": 1})
        self.assertEqual(result["space"], 2)

    def test_the_results_of_ktt(self):
        results = [
            {"Configuration": [{"Name": "P", "Value": p}], "Status": status, "TotalDuration": time}
            for p, status, time in ((1, "Ok", 3), (2, "ValidationFailed", 1), (3, "Ok", 2))
        ]
        best = self.replay({"Results": results, "Metadata": {"TimeUnit": "Seconds"}})["best"]
        self.assertEqual((best["params"], best["time_ms"]), ({"P": 3}, 2000))

    def test_a_result_of_ktt_may_list_only_its_launches(self):
        launches = [{"Duration": 2}, {"Duration": 3}]
        result = {"Configuration": [{"Name": "P", "Value": 1}], "Status": "Ok", "KernelName": "a"}
        result |= {"ComputationResults": launches, "ExtraDuration": 1}
        self.assertEqual(self.replay({"Results": [result]})["best"]["time_ms"], 6)
        mixed = self.save({"Results": [result, result | {"KernelName": "b"}]})
        self.assertIn("another kernel", self.tuner("replay", mixed, code=2).stderr)

    def test_the_xml_of_ktt(self):
        results = "".join(
            f'<KernelResult KernelName="k" Status="{status}" TotalDuration="{time}"><Configuration>'
            f'<Pair Name="P" Value="{p}" /><Pair Name="ONLY" Value="a&lt;b" />'
            "</Configuration></KernelResult>"
            for p, status, time in ((1, "Ok", 3000), (2, "ComputationFailed", 0), (3, "Ok", 2000))
        )
        text = (
            '<?xml version="1.0"?>\n<TuningData><Metadata TimeUnit="Microseconds" />'
            f"<Results>{results}</Results></TuningData>"
        ).encode()
        best = self.replay(text)["best"]
        self.assertEqual((best["params"], best["time_ms"]), ({"P": 3, "ONLY": "a<b"}, 2))
        self.assertRegex(self.tuner("replay", "r.json").stdout, "^best: P=3, 2 ms")
        for bad, words in ((text[:-30], "not XML"), (b"<?xml ?>" + b"<a>" * 10**6, "64 deep")):
            self.assertIn(words, self.tuner("replay", self.save(bad), code=2).stderr)

    def test_the_unit_counts_wherever_a_file_gives_it(self):
        results = [{"configuration": {"P": 1}, "times": {"runtimes": [2000]}}]
        for contents in (
            {"results": results, "metadata": {"timeunit": "microseconds"}},
            {"results": results, "Metadata": {"TimeUnit": "Microseconds"}},
            {"results": results, "time_unit": "us"},
            b"P,time_us\n1,2000\n",
            b"P;Time (s)\n1;0,002\n",
            b"P,time_s,time_ms\n1,5,2\n",
        ):
            self.assertAlmostEqual(self.replay(contents)["best"]["time_ms"], 2, msg=contents)

    def test_the_cache_of_a_run_that_is_still_going(self):
        done = self.tuner("replay", FIXTURES / "cache_open.json")
        self.assertIn("cut short", done.stderr)
        self.assertIn("evaluated 3 of 3", done.stdout)

    def test_a_cache_cut_anywhere_gives_its_finished_entries(self):
        start = CACHE.index(b'"cache"')
        for end in range(CACHE.index(b"},", start) + 1, len(CACHE) - 4, 61):
            with self.subTest(end):
                self.assertEqual(self.replay(CACHE[:end])["space"], CACHE[start:end].count(b"}"))

    def test_a_failure_in_the_place_of_another_objective_outweighs_a_time(self):
        entries = {
            "a": {"P": "a", "time": 1, "GFLOP/s": "RuntimeFailedConfig"},
            "SmallConfig": {"P": "SmallConfig", "time": 2, "GFLOP/s": 5},
        }
        self.assertEqual(
            self.replay({"tune_params_keys": ["P"], "cache": entries})["best"]["row"], 1
        )

    def test_a_gzip_file_that_is_cut_short(self):
        for contents in (CACHE, T4):
            result = self.replay(gzip.compress(contents, compresslevel=0)[: len(contents) // 2])
            self.assertEqual(result["best"]["params"], BEST)
            self.assertLess(result["space"], 12)

    def test_failures_as_any_version_writes_them(self):
        for failure in ("RuntimeFailedConfig", 1e20, float("inf"), float("nan")):
            cache = json.loads(CACHE)
            cache["cache"]["32,tile,0.5"]["time"] = failure
            self.assertEqual(self.replay(cache)["best"]["time_ms"], 1.5625)
        for field, value in (("invalidity", "correctness"), ("correctness", 0)):
            t4 = json.loads(T4)
            t4["results"][2][field] = value
            self.assertEqual(self.replay(t4)["best"]["time_ms"], 1.5625)

    def test_numbers_in_quotes(self):
        for contents in (CACHE, T4):
            quoted = json.loads(contents, parse_int=str, parse_float=str)
            self.assertEqual(self.replay(quoted), self.replay(contents))

    def test_units_of_time(self):
        t4 = json.loads(T4)
        t4["metadata"]["timeunit"] = "Microseconds"
        self.assertEqual(self.replay(t4)["best"]["time_ms"], 1.53125)  # Its own unit comes first.
        for result in t4["results"]:
            result["measurements"] = []
        self.assertAlmostEqual(self.replay(t4)["best"]["time_ms"], 0.00153125)

    def test_a_prior_in_another_format_leads_the_search(self):
        rows = [
            f"{m},{s},{b},{b * s + len(m) % 2}"
            for b in (128, 64, 32)
            for m in ("row", "tile")
            for s in (2, 0.5)
        ]
        space = self.save("\n".join(["MAP,SCALE,block_size_x,time_ms", *rows]).encode(), "s.csv")
        for prior in (gzip.compress(CACHE), T4):
            options = ("--strategy", "model", "--budget", 1, "--prior", self.save(prior))
            self.assertEqual(self.json("replay", space, *options)["best"]["params"], BEST)

    def test_what_is_no_recording_is_refused(self):
        for contents, reason in [
            (CACHE[:100], "ends before its first result"),
            (CACHE.replace(b'"MAP": "row", ', b"", 1), "has no value for 'MAP'"),
            (CACHE.replace(b'"time":', b'"time"', 1), "this is not JSON"),
            (gzip.compress(CACHE)[:-8] + bytes(8), "damaged gzip"),
            (gzip.compress(bytes(1 << 20)) * 1025, "more than the limit of 1024 MiB"),
            ({"ConfigurationSpace": {}}, "tuner import"),
            ({"results": []}, "no results"),
            ({"other": 1}, "neither 'cache' nor 'results'"),
        ]:
            with self.subTest(reason):
                self.assertIn(reason, self.tuner("replay", self.save(contents), code=2).stderr)


if __name__ == "__main__":
    unittest.main()
