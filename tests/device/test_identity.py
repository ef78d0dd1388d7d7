"""One model of GPU has one identity, whatever its driver says of its memory."""

import ctypes
import json
import os
import sqlite3
import unittest
from contextlib import closing
from unittest import mock

from tests.device.machines import BUS_BITS, MEMORY_CLOCK, MockCase, attributes
from tests.export.rig import H100, Forge, MockDriver, compile_cpp
from tests.harness import COPY, template_text
from tests.tools import module_folder

# What two drivers give for an A100 of 40 GB. They round to 39 and to 40 GiB.
LESS, MORE = 40441, 40514
SLOW, FAST = 4_001_000, 6_001_000

BY_HEADER = """
#include "launcher.hpp"
float* const x = reinterpret_cast<float*>(0x10000000);
float* const y = reinterpret_cast<float*>(0x20000000);
extern "C" int use() { return bool(tuned::t::launch(1000, x, y, nullptr)); }
"""


def setUpModule():
    global forge
    template = module_folder() / "t.kt"
    template.write_text(template_text(COPY), encoding="utf-8")
    forge = Forge(template)


def card(mebibytes, clock_khz=SLOW):
    return {
        "MOCK_CUDA_MEBIBYTES": str(mebibytes),
        **attributes({MEMORY_CLOCK: clock_khz, BUS_BITS: 128}),
    }


class Identity(MockCase):
    def forged(self, name, *tunings):
        """A dump with a verdict for each (mebibytes, clock in kHz, n, BLOCK)."""
        forge.devices, forge.tasks = {}, []
        for mebibytes, clock_khz, n, block in tunings:
            gpu = H100._replace(gibibytes=round(mebibytes / 1024))
            forge.add(gpu, {"n": n}, {"BLOCK": block}, f"block{block}")
            forge.devices[gpu]["properties"].update(
                memory_bytes=mebibytes << 20, memory_clock_khz=clock_khz, memory_bus_bits=128
            )
            forge.tasks[-1]["verdict"]["default_ptx"].insert(1, ".version 8.7")  # Of CUDA 12.8.
        forge.save(self.folder / name)
        return name

    def block_on(self, machine, *options):
        self.env.update(machine)
        return self.json("query", "t.kt", "--device", 0, *options)["best"]["params"]["BLOCK"]

    def built(self, source, *flags):
        (self.folder / "use.cpp").write_text(source)
        compile_cpp("-shared", "-fPIC", "use.cpp", "-o", "use.so", *flags, cwd=self.folder)
        return ctypes.CDLL(str(self.folder / "use.so")).use

    def keys(self, *options):
        dump = json.loads(self.tuner("cache", "dump", "--all", *options).stdout)
        return [device["key"] for device in dump["devices"]]

    def test_a_verdict_of_either_format_is_found_under_another_driver(self):
        path = self.folder / self.forged("a.json", (LESS, SLOW, 1000, 64))
        for version in (1, 2):
            path.write_text(json.dumps({**json.loads(path.read_text()), "tuner_cache": version}))
            self.assertEqual(self.block_on(card(MORE), "--cache", path), 64)
        self.env.update(card(2 * MORE))
        self.tuner("query", "t.kt", "--device", 0, "--cache", path, code=1)

    def test_a_run_under_another_driver_adds_to_the_same_record(self):
        self.tuner("cache", "merge", self.forged("a.json", (LESS, SLOW, 1000, 64)))
        self.env.update(card(MORE))
        self.failure()
        with closing(sqlite3.connect(self.cache)) as cache:
            ((key, properties),) = cache.execute("SELECT key, properties FROM devices")
        self.assertRegex(key, "39 GiB$")
        self.assertEqual(json.loads(properties)["memory_bytes"], MORE << 20)

    def test_results_from_two_drivers_come_together(self):
        both = self.forged("both.json", (LESS, SLOW, 1000, 64), (MORE, SLOW, 900_000, 128))
        self.tuner("cache", "merge", both)
        for cache in (both, self.cache):
            self.assertEqual(len(self.keys("--cache", cache)), 1)
            for n, block in ((1000, 64), (900_000, 128)):
                found = self.block_on(card(MORE), "--cache", cache, "--size", f"n={n}")
                self.assertEqual(found, block)

    def test_a_dump_is_replaced_by_one_that_has_its_verdicts_under_another_key(self):
        self.tuner("cache", "merge", self.forged("a.json", (LESS, SLOW, 1000, 64)))
        self.tuner("cache", "merge", self.forged("b.json", (MORE, SLOW, 2000, 64)))
        self.tuner("cache", "dump", "--all", "-o", "b.json")
        self.assertEqual(len(json.loads((self.folder / "b.json").read_text())["tasks"]), 2)

    def test_cards_of_one_name_with_other_memory_speeds_are_kept_apart(self):
        self.tuner("cache", "merge", self.forged("slow.json", (MORE, SLOW, 1000, 64)))
        self.env.update(card(MORE, FAST))
        self.tuner("query", "t.kt", "--device", 0, code=1)
        for _ in range(2):
            self.tuner("cache", "merge", self.forged("fast.json", (MORE, FAST, 1000, 128)))
        self.assertEqual(
            [key.split("SMs, ")[1] for key in self.keys()], ["40 GiB", "40 GiB, 192 GB/s"]
        )
        self.assertEqual(self.block_on(card(MORE, SLOW)), 64)
        self.assertEqual(self.block_on(card(LESS, FAST - 50_000)), 128)

    def test_a_header_knows_the_model_and_its_default_loads_on_an_older_driver(self):
        self.tuner("cache", "merge", self.forged("slow.json", (LESS, SLOW, 1000, 64)))
        self.tuner("cache", "merge", self.forged("fast.json", (LESS, FAST, 1000, 128)))
        self.tuner("export", "t.kt", "-o", "launcher.hpp")
        launch = self.built(BY_HEADER)
        driver = MockDriver()
        cases = {(MORE, SLOW): "block64", (MORE, FAST): "block128", (2 * MORE, SLOW): "default"}
        for machine, image in cases.items():
            settings = {**card(*machine), "MOCK_CUDA_VERSION": "12020"}
            with self.subTest(machine), mock.patch.dict(os.environ, settings):
                driver.install(H100)
                driver.use(0)
                self.assertEqual(launch(), 1)
                self.assertEqual([call["image"] for call in driver.calls("launch")], [image])


if __name__ == "__main__":
    unittest.main()
