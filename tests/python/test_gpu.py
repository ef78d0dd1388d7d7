"""The module with PyTorch and CuPy, and the examples. Each needs its library and a GPU."""

import json
import subprocess
import sys
import threading
import unittest
from importlib import import_module
from importlib.util import find_spec

import numpy

import tuner
from tests.harness import ROOT, Case, main_with_gpu
from tests.python.samples import AXPY, EVERYTHING, LATE_FILL, TWICE_IN_PLACE


class AnyLibrary:
    """For a subclass that says how its library makes arrays and streams."""

    def setUp(self):
        super().setUp()
        self.library = import_module(self.name)
        self.axpy = tuner.Kernel(AXPY, cache=self.cache)
        self.x = self.on_gpu(numpy.arange(40, dtype=numpy.float32))
        self.y = self.on_gpu(numpy.ones(40, dtype=numpy.float32))

    def test_the_example(self):
        script = ROOT / "examples" / self.example
        done = subprocess.run(
            [sys.executable, script], env=self.env, capture_output=True, text=True
        )
        self.assertIn("it agrees with", done.stdout, done.stderr)

    def test_it_tunes_on_the_arrays_and_launches_the_winner(self):
        x, y = self.x, self.y
        (result,) = tuner.tune(
            AXPY,
            sizes={"n": 40},
            inputs={"x": x, "y": y},
            expected={"y": 2 * x + y},
            cache=self.cache,
        )
        self.assertEqual(
            sorted(each.status for each in result.variants), ["ok"] * 2 + ["wrong"] * 2
        )
        self.assertEqual(self.axpy.lookup(n=40), result.best)
        self.axpy(x, 3, y, n=40)
        self.assertEqual(y.tolist(), [3 * i + 1 for i in range(40)])

    def test_a_run_is_queued_on_the_current_stream(self):
        fill = tuner.Kernel(LATE_FILL, cache=self.cache)
        fill(self.y, n=40)  # Loads the code, which may wait for the device.
        self.assertEqual((self.y + self.y).tolist(), [14] * 40)
        with self.new_stream():
            fill(self.x, n=40)
            self.assertEqual((self.x + self.x).tolist(), [14] * 40)

    def test_a_new_thread_may_launch(self):
        thread = threading.Thread(target=lambda: self.axpy(self.x, 1, self.y, n=40))
        thread.start()
        thread.join()
        self.assertEqual(self.y.tolist(), list(range(1, 41)))

    def test_structs_constants_and_scratch_buffers(self):
        kernel = tuner.Kernel(EVERYTHING, fixed={"T": "float"}, cache=self.cache)
        points = numpy.array([(1, 10), (2, 20)], dtype="f4, i4").view(numpy.uint8)
        kernel.set_constant("bonus", self.on_gpu(numpy.array([100], dtype=numpy.int32)))
        kernel(self.on_gpu(points), numpy.array([2, 0.5]).tobytes(), self.y, n=2)
        self.assertEqual(self.y[:3].tolist(), [112.5, 124.5, 1])

    def test_arrays_may_overlap_only_as_an_inplace_line_says(self):
        x = self.x
        for y in (x, x[8:]):
            with self.assertRaisesRegex(tuner.InputError, "'y' overlaps 'x'"):
                self.axpy(x, 1, y, n=20)
        twice = tuner.Kernel(TWICE_IN_PLACE, cache=self.cache)
        with self.assertRaisesRegex(tuner.InputError, "inplace y = x` allows only the same"):
            twice(x, x[8:], n=20)
        twice(x, x, n=40)
        self.assertEqual(x.tolist(), list(range(0, 80, 2)))

    def test_beyond_the_range_the_default_runs(self):
        tuner.tune(AXPY, sizes={"n": 8}, cache=self.cache)
        dump = json.loads(self.tuner("cache", "dump", "--verdicts").stdout)
        dump["tasks"][0]["verdict"]["details"]["range"] = {"least": [1], "most": [[32]]}
        (self.folder / "tuning.json").write_text(json.dumps(dump))
        kernel = tuner.Kernel(AXPY, cache=self.folder / "tuning.json")
        self.assertEqual([kernel.lookup(n=n).origin for n in (32, 40)], ["nearest", "default"])
        kernel(self.x, 1, self.y, n=40)
        self.assertEqual(self.y.tolist(), list(range(1, 41)))

    def test_dtype_length_contiguity_and_device_are_checked(self):
        x, y = self.x, self.y
        for arguments, words in (
            ((self.on_gpu(numpy.ones(40)), 1, y), "'x' is a buffer of float, but .* double"),
            ((x, 1, y[:20]), "'y' has 40 elements at these sizes, but is given 20"),
            ((x.reshape(4, 10).T, 1, y), "'x' is not contiguous"),
            ((x, 1, numpy.ones(40, "f4")), "'y' is in host memory, but 'x' is on GPU 0"),
        ):
            with self.assertRaisesRegex(tuner.InputError, words):
                self.axpy(*arguments, n=40)
        with self.assertRaisesRegex(tuner.InputError, "'x' is on GPU 0, but .* the cpu device"):
            tuner.Kernel(AXPY, device="cpu")(x, 1, y, n=40)


@unittest.skipUnless(find_spec("torch"), "PyTorch is not installed")
class PyTorch(AnyLibrary, Case):
    name = "torch"
    example = "pytorch/rms_norm.py"

    def on_gpu(self, array):
        return self.library.from_numpy(array).cuda()

    def new_stream(self):
        return self.library.cuda.stream(self.library.cuda.Stream())

    def test_a_graph_captures_a_run(self):
        graph = self.library.cuda.CUDAGraph()
        with self.library.cuda.graph(graph):
            self.axpy(self.x.requires_grad_(), 1, self.y, n=40)
        self.assertEqual(self.y.tolist(), [1] * 40)
        graph.replay()
        graph.replay()
        self.assertEqual(self.y.tolist(), [2 * i + 1 for i in range(40)])

    def test_bfloat16_is_not_taken_for_float16(self):
        text = "#include <cuda_bf16.h>\n" + AXPY.replace("float", "__nv_bfloat16")
        text = text.replace("+ WRONG", "+ __nv_bfloat16(int(WRONG))")
        x, y = self.x.bfloat16(), self.y.bfloat16()
        arrays = {"inputs": {"x": x, "y": y}, "expected": {"y": 2 * x + y}}
        (result,) = tuner.tune(text, sizes={"n": 40}, cache=self.cache, **arrays)
        self.assertIs(result.best.params["WRONG"], False)
        kernel = tuner.Kernel(text, cache=self.cache)
        kernel(x, 2.0, y, n=40)
        self.assertEqual(y.tolist(), [2 * i + 1 for i in range(40)])
        self.assertRaisesRegex(tuner.InputError, "__half", kernel, x.half(), 2.0, y, n=40)

    @unittest.skipUnless(find_spec("cupy"), "CuPy is not installed")
    def test_it_mixes_with_cupy_only_on_one_stream(self):
        x = import_module("cupy").asarray(self.x)
        self.axpy(x, 1, self.y, n=40)
        self.assertEqual(self.y.tolist(), list(range(1, 41)))
        with self.new_stream(), self.assertRaisesRegex(tuner.InputError, "current streams"):
            self.axpy(x, 1, self.y, n=40)


@unittest.skipUnless(find_spec("cupy"), "CuPy is not installed")
class CuPy(AnyLibrary, Case):
    name = "cupy"
    example = "cupy/transpose.py"

    def on_gpu(self, array):
        return self.library.asarray(array)

    def new_stream(self):
        return self.library.cuda.Stream(non_blocking=True)


if __name__ == "__main__":
    main_with_gpu()
