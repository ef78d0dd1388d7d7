"""`tuner query`, both headers and libtuner follow a rule alike."""

import ctypes
import itertools
import json
import unittest

from tests.export.rig import H100, LIBTUNER, Forge, MockDriver, compile_cpp
from tests.harness import TUNER, template_text
from tests.tools import module_folder, run

TEMPLATE = """
    % size (rows, cols) = (4, 64)
    % param ID = 0..9
    % require ID != 2 or rows != 7
    % in float x[rows * cols]
    % out float y[rows * cols]
    % launch copy<<<dim3(ceil_div(cols, 32), rows), 32>>>(y, x, cols)
    % expect y[i] = x[i]
    __global__ void copy(float* y, const float* x, int cols) {
      const size_t col = blockIdx.x * 32 + threadIdx.x, i = blockIdx.y * size_t(cols) + col;
      if (col < cols) y[i] = x[i];
    }
"""
WAYS = """
#include <tuner/runtime.hpp>
#include "config.hpp"
#include "launcher.hpp"
float* const x = reinterpret_cast<float*>(1L << 48);
float* const y = reinterpret_cast<float*>(2L << 48);
static_assert(tuned::t::find("NVIDIA H100 80GB HBM3", 64, 1024)->params.ID == 2);
extern "C" int by_config(long rows, long cols) {
  return tuned::t::find("NVIDIA H100 80GB HBM3", rows, cols)->params.ID;
}
extern "C" bool by_launcher(long rows, long cols, long offset) {
  return tuned::t::launch(rows, cols, x + offset, y).origin() == tuned::t::Origin::tuned;
}
extern "C" bool by_library(const char* path, const char* cache, long rows, long cols, long offset) {
  tuner::runtime::Options options;
  options.cache = cache;
  static const tuner::runtime::Kernel kernel(path, options);
  kernel.launch({rows, cols}, {x + offset, y});
  return kernel.lookup({rows, cols}).origin == tuner::runtime::Choice::Origin::tuned;
}
"""


def bounds(least, most, multiple=1, not_multiple=0):
    excluded = [not_multiple, 0, 0, 0]
    return {"least": least, "most": most, "multiple": multiple, "not_multiples": excluded}


ALL = [bounds(1, 100), bounds(1, 4096)]
# Each ID's tuned sizes, regions and alignment.
VARIANTS = {
    1: ((50, 50), [[ALL[0], bounds(1, 256)], [bounds(1, 2), bounds(257, 4096)]], 16),
    2: ((3, 512), [[bounds(3, 100), bounds(257, 4096, 8)]], 16),
    3: ((90, 4001), [[bounds(3, 100), bounds(257, 4096, 1, 8)]], 16),
    4: ((1, 1), [ALL], 4),
}
SINGLE = 5


def by_the_rule(rows, cols, offset):
    if offset != 0 or (rows == 7 and cols > 256 and cols % 8 == 0):
        return 4
    if (rows, cols) == (2, 255):
        return SINGLE
    return 1 if cols <= 256 or rows <= 2 else 2 if cols % 8 == 0 else 3


class Rules(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = module_folder()
        cls.template, cls.dump = folder / "t.kt", folder / "tuning.json"
        cls.template.write_text(template_text(TEMPLATE))
        loss = {"shapes": 0, "are_unseen": True, "configurations": 0, "mean": 0, "worst": 0}
        rule = {"bounds": ALL, "signature": "", "made_at": 1, "shapes": 9, "warnings": []}
        rule["loss"] = {**loss, "worst_at": [], "gain": None}
        rule["variants"] = [
            {"params": {"ID": id}, "regions": regions, "alignment": alignment}
            | {"is_for_misaligned": id == 4, "gain": None}
            for id, (_, regions, alignment) in VARIANTS.items()
        ]
        forge = Forge(cls.template)
        for id, ((rows, cols), _, _) in VARIANTS.items():
            details = forge.add(H100, {"rows": rows, "cols": cols}, {"ID": id}, f"id{id}", "v4.f32")
            details.update(rule=rule, place_in_rule=id - 1)
        forge.add(H100, {"rows": 2, "cols": 255}, {"ID": SINGLE}, f"id{SINGLE}", "v4.f32")
        forge.save(cls.dump)
        for format in ("config", "launcher"):
            cls.command("export", "--format", format, "-o", folder / f"{format}.hpp")
        (folder / "ways.cpp").write_text(WAYS)
        compile_cpp("-shared", "-fPIC", "ways.cpp", *LIBTUNER, "-o", "ways.so", cwd=folder)
        cls.driver = MockDriver()
        cls.driver.install(H100)
        cls.ways = ctypes.CDLL(str(folder / "ways.so"))
        cls.ways.by_launcher.restype = cls.ways.by_library.restype = ctypes.c_bool

    @classmethod
    def command(cls, name, *options):
        return run(TUNER, name, cls.template, "--cache", cls.dump, "--gpu", "H100", *options)

    def launched(self, *numbers):
        """The IDs that the launcher and the library ran, and whether each calls that tuned."""
        numbers = list(map(ctypes.c_long, numbers))
        paths = bytes(self.template), bytes(self.dump)
        tuned = self.ways.by_launcher(*numbers), self.ways.by_library(*paths, *numbers)
        return [int(call["image"][2:]) for call in self.driver.calls("launch")], tuned

    def test_inside_the_range_all_take_the_variant_of_the_region(self):
        rows, cols = (1, 2, 3, 7, 100), (1, 255, 256, 257, 264, 4095, 4096)
        sizes = f"--size=rows={str(rows)[1:-1]}, cols={str(cols)[1:-1]}"
        first = json.loads(self.command("query", sizes, "--json"))
        answers = [each["best"]["params"]["ID"] for each in (first, *first["other_problems"])]
        for shape, answer in zip(itertools.product(rows, cols), answers, strict=True):
            id = by_the_rule(*shape, 0)
            self.assertEqual((answer, self.ways.by_config(*map(ctypes.c_long, shape))), (id, id))
            for offset in (0, 1):
                expected = [by_the_rule(*shape, offset)] * 2, (True, True)
                self.assertEqual(self.launched(*shape, offset), expected, (shape, offset))

    def test_outside_it_the_nearest_region_serves(self):
        for shape, id in (((1000, 100), 1), ((50, 8192), 2), ((50, 8191), 3)):
            self.assertEqual(self.launched(*shape, 0), ([id, id], (False, False)), shape)

    def test_the_json_has_the_rule_and_the_flags_follow_it(self):
        (rule,) = json.loads(self.command("export", "--format", "json"))["rules"]
        texts = [region["text"] for region in rule["variants"][2]["regions"]]
        self.assertEqual(texts, ["rows > 2, cols > 256, cols % 8 != 0"])
        flags = self.command("export", "--format", "defines", "--size", "rows=99,cols=4000")
        self.assertIn("-DID=2", flags)


if __name__ == "__main__":
    unittest.main()
