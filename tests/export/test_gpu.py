"""Runs on_gpu.cu: right results through the launcher and libtuner, in graphs and from threads."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.export.rig import LIBTUNER
from tests.harness import GpuCase, main_with_gpu
from tests.tools import run

HERE = Path(__file__).parent


class OnGpu(GpuCase):
    def test_both_ways_are_right_on_a_tuned_and_on_an_untuned_gpu(self):
        nvcc = shutil.which("nvcc")
        if nvcc is None:
            self.skipTest("there is no nvcc")
        template = HERE / "everything.kt"
        self.tuner("run", template, "--device", 0, "--fixed", "T=float")
        stored = json.loads(self.tuner("cache", "dump", "--verdicts").stdout)
        # How far a run gets depends on the GPU, and on_gpu.cu must know where the range ends.
        stored["tasks"][0]["verdict"]["details"]["range"] = {"least": [1], "most": [[4 << 16]]}
        dump, name = json.dumps(stored), stored["devices"][0]["name"]

        def try_on(kind):
            folder = self.folder / kind
            folder.mkdir()
            cache = folder / "tuning.json"
            cache.write_text(dump if kind == "tuned" else dump.replace(name, "Another GPU"))
            self.tuner("export", template, "--cache", cache, "-o", folder / "everything.hpp")
            run(
                nvcc, "-std=c++17", "-I.", HERE / "on_gpu.cu", *LIBTUNER, "-o", "on_gpu", cwd=folder
            )
            return run(folder / "on_gpu", template, cache, kind, timeout=60)

        with ThreadPoolExecutor() as pool:
            outputs = list(pool.map(try_on, ["tuned", "untuned"]))
        steps = ["graph", "size", "threads", "misaligned", "range", "overlap", "reset"]
        expected = [f"{way} {step}: right" for way in ("header", "library") for step in steps]
        self.assertEqual([output.splitlines() for output in outputs], [expected] * 2)

    def test_structs_swaps_tensor_maps_textures_and_attributes_ship(self):
        nvcc = shutil.which("nvcc")
        if nvcc is None or int(self.json("devices")["devices"][0]["arch"][3:]) < 90:
            self.skipTest("it needs nvcc, and sm_90 or later")
        cache = self.folder / "tuning.db"
        for name in ("built", "described"):
            common = (HERE / f"{name}.kt", "--device", 0, "--cache", cache)
            (result,) = self.json("run", *common)["results"]
            self.assertEqual([v for v in result["variants"] if v["status"] != "ok"], [])
            self.assertEqual([w for w in result["best"]["warnings"] if "GPU" not in w], [])
            self.tuner("export", *common, "-o", f"{name}.hpp")
        source = HERE / "built_on_gpu.cu"
        run(nvcc, "-std=c++17", "-I.", source, *LIBTUNER, "-o", "built", cwd=self.folder)
        self.assertEqual(run(self.folder / "built", HERE, cache, timeout=60), "right\n")


if __name__ == "__main__":
    main_with_gpu()
