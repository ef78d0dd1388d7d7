"""What launchers build for themselves, as the driver sees it. There is no GPU, but a mock."""

import ctypes
import json
import struct
import unittest
from pathlib import Path

from tests.export.rig import H100, LIBTUNER, Forge, MockDriver, compile_cpp
from tests.harness import TUNER
from tests.tools import module_folder, run

HERE = Path(__file__).parent
U, BIAS, TOTAL, WORKSPACE = 0x10000000, 0x20000000, 0x30000000, 0x40000000
SOURCE = """
#include <string>
#include <tuner/runtime.hpp>
#include "built.hpp"
#include "config.hpp"
static_assert(tuned::built::find("NVIDIA H100 80GB HBM3", 9, 5)->repeat(9, 5, 1) == 5);
namespace rt = tuner::runtime;
struct Nothing {};
static std::string kept;
static rt::Kernel kernel_of(const char* path, const char* cache) {
  rt::Options options;
  options.cache = cache;
  return rt::Kernel(path, options);
}
#define PARAMETERS const char* path, const char* cache, long n, long steps, float* u, \\
                   const float* bias, float* total, void* room, long twice_n
extern "C" const char* header(PARAMETERS) {
  (void)path, (void)cache;
  const auto result = twice_n == 0 ? tuned::built::launch(n, steps, u, bias, total, 3, room, 1UL << 40)
      : tuned::built::launch(n, steps, u, bias, total, 3, int(twice_n), Nothing{}, room, 1UL << 40);
  return result ? "ok" : result.message();
}
extern "C" const char* library(PARAMETERS) try {
  const rt::Kernel kernel = kernel_of(path, cache);
  if (twice_n == 0) kernel.launch({n, steps}, {u, bias, total, 3}, nullptr, {room, 1UL << 40});
  else kernel.launch({n, steps}, {u, bias, total, 3, twice_n, Nothing{}}, nullptr, {room, 1UL << 40});
  return "ok";
} catch (const rt::Error& error) {
  return (kept = error.what()).c_str();
}
extern "C" const char* described(const char* path, long rows, long cols, float* x, float* y) try {
  static const rt::Kernel kernel = kernel_of(path, "/nonexistent/cache.db");
  kernel.launch({rows, cols}, {x, y});
  return "ok";
} catch (const rt::Error& error) {
  return (kept = error.what()).c_str();
}
"""


def setUpModule():
    global driver, dump, ways
    folder = module_folder()
    forge = Forge(HERE / "built.kt")
    forge.add(H100, {"n": 1024, "steps": 3}, {"BLOCK": 64}, "h100")
    forge.save(dump := folder / "tuning.json")
    export = (TUNER, "export", HERE / "built.kt", "--cache", dump)
    run(*export, "-o", folder / "built.hpp")
    run(*export, "-o", folder / "config.hpp", "--format", "config")
    (folder / "ways.cpp").write_text(SOURCE)
    compile_cpp("-shared", "-fPIC", "ways.cpp", *LIBTUNER, "-o", "ways.so", cwd=folder)
    driver = MockDriver()
    ways = ctypes.CDLL(str(folder / "ways.so"))


def call(name, *arguments):
    function = ways[name]
    function.restype = ctypes.c_char_p
    words = (ctypes.c_long(a) if isinstance(a, int) else bytes(a) for a in arguments)
    return function(*words).decode()


class Contract:
    def launch(self, n=100, steps=2, bias=BIAS, twice_n=0):
        driver.install(H100)
        driver.calls()
        return call(self.way, HERE / "built.kt", dump, n, steps, U, bias, TOTAL, WORKSPACE, twice_n)

    def arguments(self):
        return [bytes.fromhex(c["arguments"].split(",")[0]) for c in driver.calls("launch")]

    def test_a_struct_gets_the_addresses_of_each_step(self):
        self.assertEqual(self.launch(), "ok")
        self.assertEqual(
            self.arguments(),
            [
                struct.pack("<i", 200),
                struct.pack("<qqqif", WORKSPACE, U, BIAS + 16, 100, 3),
                struct.pack("<qqqif", U, WORKSPACE, BIAS + 16, 100, 3),
            ],
        )

    def test_only_an_odd_count_ends_with_a_copy(self):
        move = {"kind": "move", "to": str(U), "from": str(WORKSPACE), "bytes": "400"}
        for steps, moves in ((0, []), (2, []), (3, [move])):
            self.assertEqual(self.launch(steps=steps), "ok")
            self.assertEqual(driver.calls("move"), moves)

    def test_a_constant_gets_its_addresses_before_the_run(self):
        self.assertEqual(self.launch(steps=0), "ok")
        self.assertEqual([int(c["word"]) for c in driver.calls("fill")], [U, 0, TOTAL, 0])

    def test_a_null_buffer_stays_null_with_an_offset(self):
        self.assertEqual(self.launch(bias=0), "ok")
        self.assertEqual(self.arguments()[1][16:24], bytes(8))

    def test_a_computed_value_may_still_be_passed(self):
        self.assertEqual(self.launch(twice_n=7), "ok")
        self.assertEqual(self.arguments()[0], struct.pack("<i", 7))

    def test_a_member_that_does_not_fit_launches_nothing(self):
        self.assertIn("does not fit its place in", self.launch(n=1 << 31))
        self.assertEqual(driver.calls("launch"), [])


class Header(Contract, unittest.TestCase):
    way = "header"

    def test_the_json_gives_the_count(self):
        text = run(TUNER, "export", HERE / "built.kt", "--cache", dump, "--format", "json")
        launches = json.loads(text)["results"][0]["launches"]
        self.assertEqual([each["repeat"] for each in launches], [1, 3])


class Library(Contract, unittest.TestCase):
    way = "library"

    def test_the_driver_gets_maps_textures_and_attributes_as_its_header_lays_them_out(self):
        driver.install(H100)
        for _ in range(2):
            self.assertEqual(call("described", HERE / "described.kt", 16, 128, U, BIAS), "ok")
        at = str(U)
        textures = [
            {"kind": "texture", "at": at, "bytes": "8192"},
            {"kind": "texture", "at": at, "dims": "128,16", "pitch": "512", "border": "true"},
        ]
        shape = {"dims": "128,16", "stride": "512", "box": "32,4", "swizzled": "false"}
        tensor_map = {"kind": "map", "at": at, **shape}
        launches = [
            {"kind": "extended", "grid": "4,4", "cluster": "2,1,1", "id14": "50"},
            {"kind": "extended", "grid": "32,1", "dependent": "1"},
        ]
        self.assertEqual(
            driver.calls("map", "texture", "extended"),
            [tensor_map, *textures, *launches, tensor_map, *launches],
        )


if __name__ == "__main__":
    unittest.main()
