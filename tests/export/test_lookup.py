"""`tuner query`, every format of export and libtuner choose the same code at every size."""

import ctypes
import itertools
import json
import math
import subprocess
import unittest
from fractions import Fraction

from tests.export.rig import A100, H100, LIBTUNER, Forge, MockDriver, compile_cpp
from tests.harness import TUNER, template_text
from tests.tools import module_folder, run

TEMPLATE = """
    % size (rows, cols) = (4, 64)
    % verify (rows, cols) = (2, 2)
    % param ID = 0..9
    % require ID != 3 or cols % 4 == 0
    % require ID == 0 or rows != 7
    % require rows != 13
    % in float x[rows * cols]
    % out float y[rows * cols]
    % launch copy<<<dim3(ceil_div(cols, 32), rows), 32>>>(y, x, cols) \\
        if cols != 777777 and (ID != 2 or cols != 77)
    % expect y[i] = x[i]
    __global__ void copy(float* y, const float* x, int cols) {
      const size_t col = blockIdx.x * 32 + threadIdx.x, i = blockIdx.y * size_t(cols) + col;
      if (col < cols) y[i] = x[i];
    }
"""
TUNED = {1: (16, 16), 2: (64, 64), 3: (1024, 1024), 4: (16, 4096), 5: (4096, 16)}
# The range of 4 lacks its tuned size, which is served all the same.
RANGES = {
    1: {"least": (1, 1), "most": [(32, 32), (64, 16), (16, 64)]},
    2: {"least": (2, 1), "most": [(256, 256)]},
    3: {"least": (1, 4), "most": [(4096, 1024), (1024, 4096)]},
    4: {"least": (1, 1), "most": [(8, 8192)]},
}
ONLY_WHERE_TUNED = 5
# On this GPU, one of two tunings found the default wrong beyond a range.
LIMITED = H100._replace(name="Limited")
# And here it won the other.
UNSURE = H100._replace(name="Unsure")
DEFAULT = 0
NONE = -1

# Each gives the ID that it chose.
CONFIG = """
#include "config.hpp"
static_assert(tuned::t::find("NVIDIA H100 80GB HBM3", 64, 64)->params.ID == 2);
static_assert(tuned::t::find("NVIDIA H100 80GB HBM3", 4097, 64)->is_default);
extern "C" int by_config(const char* device, long rows, long cols) {
  const tuned::t::Config* config = tuned::t::find(device, rows, cols);
  return config == nullptr ? -1 : config->params.ID;
}
"""
LAUNCHING = """
#include <tuner/runtime.hpp>
#include "launcher.hpp"
float* const x = reinterpret_cast<float*>(1L << 48);
float* const y = reinterpret_cast<float*>(2L << 48);
static std::string said;
extern "C" const char* last_said() { return said.c_str(); }
extern "C" int by_launcher(long rows, long cols) {
  const tuned::t::Result result = tuned::t::launch(rows, cols, x, y);
  said = result.message();
  return result ? std::stoi(result.params() + 3) : -1;
}
extern "C" int by_library(const char* path, const char* cache, long rows, long cols) try {
  tuner::runtime::Options options;
  options.cache = cache;
  static const tuner::runtime::Kernel kernel(path, options);
  kernel.launch({rows, cols}, {x, y});
  const tuner::runtime::Choice choice = kernel.lookup({rows, cols});
  said = choice.miss;
  return std::stoi(choice.params.at("ID"));
} catch (const tuner::runtime::Error& error) {
  said = error.what();
  return -1;
}
"""


def by_the_rule(rows, cols):
    """The rule of docs/method.md, in exact arithmetic."""
    if rows == 13:
        return NONE

    def is_in_range(least, most):
        return any(least[0] <= rows <= top[0] and least[1] <= cols <= top[1] for top in most)

    def applies(id):
        if TUNED[id] != (rows, cols) and (id == ONLY_WHERE_TUNED or not is_in_range(**RANGES[id])):
            return False
        return rows != 7 and (id != 3 or cols % 4 == 0) and (id != 2 or cols != 77)

    def rank(id):
        ratios = [
            Fraction(max(pair), min(pair)) for pair in zip(TUNED[id], (rows, cols), strict=True)
        ]
        return math.prod(ratios), -math.prod(TUNED[id]), -TUNED[id][0]

    return min(filter(applies, TUNED), key=rank, default=DEFAULT)


class Lookup(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = module_folder()
        cls.template, cls.dump = folder / "t.kt", folder / "tuning.json"
        cls.template.write_text(template_text(TEMPLATE))
        forge = Forge(cls.template)
        for id, (rows, cols) in TUNED.items():
            problem = {"rows": rows, "cols": cols}
            details = forge.add(H100, problem, {"ID": id}, f"id{id}", is_portable=id in RANGES)
            details["range"] = RANGES.get(id)
        for id in (1, 2):
            problem = dict(zip(("rows", "cols"), TUNED[id], strict=True))
            details = forge.add(LIMITED, problem, {"ID": id}, f"id{id}")
            details["range"] = RANGES[id]
        details["default"]["range"] = {"least": (1, 1), "most": [(512, 512)]}
        details = forge.add(UNSURE, {"rows": 2048, "cols": 2048}, {"ID": DEFAULT}, "id0")
        details["range"] = {"least": (1, 1), "most": [(8192, 8192)]}
        details = forge.add(UNSURE, {"rows": 64, "cols": 64}, {"ID": 2}, "id2")
        details["range"] = details["default"]["range"] = RANGES[2]
        forge.save(cls.dump)
        for format in ("config", "launcher"):
            output = ["-o", folder / f"{format}.hpp"]
            run(TUNER, "export", cls.template, "--cache", cls.dump, "--format", format, *output)
        (folder / "ways.cpp").write_text(CONFIG + LAUNCHING)
        compile_cpp("-shared", "-fPIC", "ways.cpp", *LIBTUNER, "-o", "ways.so", cwd=folder)
        cls.driver = MockDriver()
        cls.ways = ctypes.CDLL(str(folder / "ways.so"))
        cls.ways.last_said.restype = ctypes.c_char_p

    def setUp(self):
        self.use(H100)

    def use(self, gpu):
        self.gpu = gpu
        self.driver.install(gpu)

    def command(self, name, rows, cols, *options):
        """For each combination of the two lists."""
        sizes = [
            f"--size=rows={','.join(map(str, rows))}",
            f"--size=cols={','.join(map(str, cols))}",
        ]
        command = [TUNER, name, self.template, "--cache", self.dump, "--gpu", self.gpu.name]
        return subprocess.run([*command, *sizes, *options], capture_output=True, text=True)

    def query(self, rows, cols):
        """The ID for each combination of the two lists."""
        done = self.command("query", rows, cols, "--json")
        if done.returncode != 0:
            return {}
        first = json.loads(done.stdout)
        return {
            tuple(answer["sizes"].values()): answer["best"]["params"]["ID"]
            for answer in [first, *first["other_problems"]]
        }

    def in_programs(self, rows, cols):
        sizes = ctypes.c_long(rows), ctypes.c_long(cols)
        return {
            "config": self.ways.by_config(self.gpu.name.encode(), *sizes),
            "launcher": self.ways.by_launcher(*sizes),
            "library": self.ways.by_library(bytes(self.template), bytes(self.dump), *sizes),
        }

    def assert_chosen(self, rows, cols, id):
        ways = self.in_programs(rows, cols)
        self.assertEqual(ways, dict.fromkeys(ways, id), (rows, cols))
        images = [call["image"] for call in self.driver.calls("launch")]
        image = "default" if id == DEFAULT else f"id{id}"
        self.assertEqual(images, [] if id == NONE or rows * cols == 0 else [image, image])

    def test_all_four_follow_the_rule(self):
        rows = [1, 7, 16, 31, 32, 33, 64, 256, 1024, 4096, 65535]
        cols = [1, 16, 32, 64, 77, 255, 256, 257, 512, 1023, 1024, 4096, 1 << 20]
        expected = {sizes: by_the_rule(*sizes) for sizes in itertools.product(rows, cols)}
        self.assertEqual(set(expected.values()), {DEFAULT, *TUNED})
        self.assertEqual(self.query(rows, cols), expected)
        for sizes, id in expected.items():
            self.assert_chosen(*sizes, id)

    def test_json_and_defines_give_what_query_gives(self):
        rows, cols = [7, 16, 1000, 5000], [16, 1001, 4096]
        first = json.loads(self.command("query", rows, cols, "--json").stdout)
        answers = [first, *first["other_problems"]]
        results = json.loads(self.command("export", rows, cols, "--format=json").stdout)["results"]
        self.assertEqual(len(results), len(rows) * len(cols))
        for answer, result in zip(answers, results, strict=True):
            for field in ("sizes", "tuned_sizes", "miss"):
                self.assertEqual(result[field], answer[field])
            for field in ("params", "time_us"):
                self.assertEqual(result[field], answer["best"][field])
            self.assertEqual(result["launches"][0]["grid"], answer["best"]["launches"][0]["grid"])
            sizes = list(result["sizes"].values())
            self.assertEqual(result["flags"], [f"-DID={by_the_rule(*sizes)}"])
            defines = self.command("export", sizes[:1], sizes[1:], "--format=defines")
            self.assertEqual(defines.stdout.split(), result["flags"])

    def test_beyond_the_range_every_way_says_why_it_gives_the_default(self):
        why = "the verdict for rows=64 cols=64 was checked only from rows=2 cols=1 to rows=256"
        why += " cols=256; to widen the range, add `#pragma tuner verify (rows, cols) = (257, 64)`"
        self.use(LIMITED)
        asked = [257], [64]
        self.assertIn(why, self.command("query", *asked).stdout)
        self.assertIn(why, json.loads(self.command("query", *asked, "--json").stdout)["miss"])
        for format in ("launcher", "config", "defines", "json"):
            said = self.command("export", *asked, "--format", format).stderr
            self.assertIn(f"gets the default configuration at rows=257 cols=64: {why}", said)
        self.assertEqual(self.in_programs(257, 64)["library"], DEFAULT)
        self.assertIn(why, self.ways.last_said().decode())
        self.assertEqual(self.ways.by_launcher(ctypes.c_long(257), ctypes.c_long(64)), DEFAULT)
        self.assertRegex(self.ways.last_said().decode(), "default.*outside the range.*`verify`")

    def test_a_range_is_not_blamed_where_a_wider_one_would_not_help(self):
        self.assertRegex(self.command("query", [7], [1 << 20]).stdout, "why +a `require` does not")
        self.assertEqual(self.ways.by_launcher(ctypes.c_long(7), ctypes.c_long(1 << 20)), DEFAULT)
        self.assertEqual(self.ways.last_said(), b"ran the default configuration")

    def test_a_default_stops_at_a_range_that_any_tuning_gave_it(self):
        self.use(LIMITED)
        self.assert_chosen(512, 512, DEFAULT)
        self.assert_chosen(513, 1, NONE)
        why = "the default passed from rows=1 cols=1 to rows=512 cols=512, but failed outside"
        self.assertIn(why, self.ways.last_said().decode())
        self.assertIn(why, self.command("query", [513], [1]).stderr)
        for format in ("launcher", "config", "defines", "json"):
            done = self.command("export", [513], [1], "--format", format)
            self.assertEqual((done.returncode, done.stdout), (1, ""))
            self.assertIn(why, done.stderr)
        self.ways.by_launcher(ctypes.c_long(513), ctypes.c_long(1))
        self.assertIn("in which the default configuration passed", self.ways.last_said().decode())

    def test_the_range_of_a_default_binds_it_as_a_winner_too(self):
        self.use(UNSURE)
        self.assertEqual(self.query([2048], [2048]), {(2048, 2048): DEFAULT})
        self.assertEqual(self.query([2049], [2048]), {})
        self.assert_chosen(2049, 2048, NONE)

    def test_the_line_that_would_widen_the_range_is_valid(self):
        line = self.command("query", [5000], [64]).stdout.split("`")[1]
        widened = self.template.with_name("widened.kt")
        widened.write_text(f"{self.template.read_text()}{line}\n")
        tuned = run(TUNER, "run", widened, "--device=cpu", "--budget=1", "--cache", f"{widened}.db")
        self.assertIn("best: ID=0", tuned)

    def test_a_run_that_would_leave_an_output_unwritten_is_refused(self):
        self.assertEqual(self.query([1], [777777]), {})
        self.assert_chosen(1, 777777, NONE)
        self.use(A100)
        self.assert_chosen(1, 777777, NONE)
        self.assertIn("'y' would not be written", self.ways.last_said().decode())
        self.ways.by_launcher(ctypes.c_long(1), ctypes.c_long(777777))
        self.assertIn("'y' would not be written", self.ways.last_said().decode())

    def test_a_tie_goes_to_the_larger(self):
        self.assert_chosen(32, 32, 2)
        self.assert_chosen(256, 256, 3)

    def test_nothing_runs_where_nothing_applies(self):
        beyond = {"require": (13, 64), "grid": (65536, 64), "int": (1, 1 << 31)}
        for limit, (rows, cols) in {**beyond, "sign": (-1, 64), "int64": (4, 1 << 62)}.items():
            with self.subTest(limit):
                self.assertEqual(self.query([rows], [cols]), {})
                self.assert_chosen(rows, cols, NONE)

    def test_an_empty_problem_succeeds_and_launches_nothing(self):
        self.assert_chosen(0, 16, 1)
        self.assertEqual(self.query([0], [16]), {(0, 16): 1})
        self.use(LIMITED)
        self.assert_chosen(0, 16, 1)

    def test_an_untuned_gpu_gets_the_default_where_that_applies(self):
        self.use(A100)
        name = A100.name.encode()
        self.assertEqual(self.ways.by_config(name, ctypes.c_long(13), ctypes.c_long(64)), NONE)
        self.assertEqual(self.ways.by_config(name, ctypes.c_long(64), ctypes.c_long(64)), DEFAULT)
        chosen = self.in_programs(64, 64)
        self.assertEqual((chosen["launcher"], chosen["library"]), (DEFAULT, DEFAULT))
        from_ptx, compiled = self.driver.calls("launch")
        self.assertEqual((from_ptx["image"], compiled["image"][:4]), ("default", "\x7fELF"))
        chosen = self.in_programs(13, 64)
        self.assertEqual((chosen["launcher"], chosen["library"]), (NONE, NONE))


if __name__ == "__main__":
    unittest.main()
