"""JAX's arrays, which come through DLPack, for the cpu device and for a GPU."""

import os
from importlib import import_module

import numpy

import tuner
from tests.python.samples import AXPY, PAIRS, SCALE

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # The workers need memory too.


class WithJax:
    """A subclass gives JAX's `platform`, and the `place` as tuner names it."""

    def setUp(self):
        super().setUp()
        self.jax = import_module("jax")
        if self.platform not in ("cpu", self.jax.default_backend()):
            self.skipTest("JAX has no GPU")

    def array(self, values):
        return self.jax.device_put(numpy.array(values, "f4"), self.jax.devices(self.platform)[0])

    def test_outputs_are_new_arrays_that_jax_can_use_at_once(self):
        pairs = tuner.Kernel(PAIRS, device=self.place, cache=self.cache)
        first, count = pairs(self.array([1, 2, 3]) + 1, None, 2)
        second, _ = pairs(self.array([1, 1, 1]), self.array([5]), 1)
        self.assertIsInstance(first, self.jax.Array)
        self.assertEqual(((first + 1).tolist(), second.tolist()), ([11, 9], [7, 6]))
        self.assertEqual((count.tolist(), first.device.platform), ([3], self.platform))

    def test_its_arrays_are_never_written_nor_traced(self):
        axpy, x = tuner.Kernel(AXPY, device=self.place, cache=self.cache), self.array([1, 2])
        self.assertRaisesRegex(tuner.InputError, "'y' is written", axpy, x, 1, x + 1)
        with self.assertRaisesRegex(tuner.InputError, "outside jax.jit"):
            self.jax.jit(lambda x: axpy(x, 1, x + 1))(x)

    def test_it_tunes_at_first_use_against_a_jitted_function(self):
        tuning = {"reference": self.jax.jit(lambda x, w, a: a * x * w), "cold_l2": False}
        template = SCALE + "#pragma tuner require rows == 1 && cols == 2\n"  # Each shape compiles.
        scale = tuner.Kernel(
            template, device=self.place, cache=self.cache, on_miss="tune", tuning=tuning
        )
        self.assertEqual(scale(self.array([[-1, 2]]), self.array([3, 4]), 2).tolist(), [[-6, 16]])
        self.assertGreater(scale.lookup(rows=1, cols=2).details["baseline"]["time_us"], 0)
