"""Reference functions of each library on a GPU, and JAX's arrays there."""

import subprocess
import sys
import time
import unittest
from importlib import import_module
from importlib.util import find_spec

import tuner
from tests.harness import COPY, ROOT, Case, main_with_gpu, template_text
from tests.python.jax_cases import WithJax
from tests.python.samples import SCALE


@unittest.skipUnless(find_spec("torch"), "PyTorch is not installed")
class PyTorch(Case):
    def test_the_baseline_is_timed_on_the_gpu_without_pythons_pace(self):
        def copy(x):
            time.sleep(0.002)
            return x.clone()

        text = template_text(COPY) + "#pragma tuner require n == 1000\n"
        (result,) = tuner.tune(text, reference=copy, library="torch", cache=self.cache)
        self.assertIn("against the function copy", result.text)
        # Hundreds of times what the copy takes, and still less than the sleep.
        self.assertLess(result.best.details["baseline"]["time_us"], 1500)

    def test_the_example(self):
        command = [sys.executable, ROOT / "examples/pytorch/swiglu.py"]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True)
        self.assertIn("it agrees with", done.stdout, done.stderr)

    def test_it_is_given_no_integers_that_could_be_wild_indices(self):
        text = template_text(COPY).replace("float", "int")
        with self.assertRaisesRegex(tuner.InputError, r"'x' has no INIT.*\n.*x\[n\] = random"):
            tuner.tune(text, reference=lambda x: x, library="torch", cache=self.cache)

    def test_an_index_that_another_value_puts_out_of_range_leaves_the_context_whole(self):
        text = template_text("""
            % size n = 1000
            % in float x[n]
            % in int at[n] = n - 1 - i
            % value int first = 0
            % out float y[n]
            % launch gather<<<ceil_div(n, 64), 64>>>(y, x, at, first, n)
            __global__ void gather(float* y, const float* x, const int* at, int first, int n) {
              int i = blockIdx.x * 64 + threadIdx.x;
              if (i < n) y[i] = x[(at[i] + first + n) % n];
            }
        """)
        with self.assertLogs("tuner") as logged:
            (result,) = tuner.tune(
                text,
                reference=lambda x, at, first: x[at + first],
                library="torch",
                cache=self.cache,
            )
        self.assertIn("IndexError", "".join(logged.output))
        self.assertIsNotNone(result.best)
        self.assertEqual(import_module("torch").ones(2, device="cuda").sum().item(), 2)


@unittest.skipUnless(find_spec("cupy"), "CuPy is not installed")
class CuPy(Case):
    def test_it_is_the_reference_and_makes_the_output(self):
        cupy = import_module("cupy")
        (result,) = tuner.tune(
            SCALE, reference=lambda x, w, a: a * cupy.maximum(x, 0) * w, cache=self.cache
        )
        self.assertEqual(result.best.params, {"CLAMP": True})
        self.assertGreater(result.best.details["baseline"]["time_us"], 0)
        x = cupy.linspace(-20, 19, 40, dtype="f4")
        y = tuner.Kernel(SCALE, cache=self.cache)(cupy.tile(x, (6, 1)), cupy.ones_like(x), 2)
        self.assertEqual(y[5].tolist(), [max(2 * each, 0) for each in x.tolist()])


@unittest.skipUnless(find_spec("jax"), "JAX is not installed")
class Jax(WithJax, Case):
    platform, place = "gpu", "cuda"


if __name__ == "__main__":
    main_with_gpu()
