"""Arrays of other libraries, on the cpu device."""

import unittest
from importlib.util import find_spec

import numpy

import tuner
from tests.harness import Case
from tests.python.jax_cases import WithJax
from tests.python.samples import SCALE


class Foreign:
    """Shows nothing of an array but DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class Standard(Foreign):
    """Has the array API's way to make more, too."""

    device, float32 = "cpu", numpy.float32

    def __array_namespace__(self):
        return self

    def empty(self, shape, dtype, device):
        return Standard(numpy.empty(shape, dtype))


class AnyLibrary(unittest.TestCase):
    scale = tuner.Kernel(SCALE, device="cpu", cache="/nonexistent/cache.db")
    x, w = numpy.arange(16, dtype="f4").reshape(4, 4), numpy.full(4, 3, "f4")

    def test_it_reads_writes_and_allocates(self):
        y = numpy.zeros_like(self.x)
        self.scale(Foreign(self.x), self.w, Foreign(y), 1)
        numpy.testing.assert_array_equal(y, 3 * self.x)
        numpy.testing.assert_array_equal(self.scale(Standard(self.x), self.w, 2).array, 2 * y)

    def test_it_is_checked_like_any_other(self):
        x, w, frozen = self.x, self.w, numpy.zeros_like(self.x)
        frozen.flags.writeable = False
        for arguments, words in (
            ((Foreign(x.T), w, 1), "'x' is not contiguous"),
            ((x, Foreign(w.astype("i4")), 1), "'w' is a buffer of float, but .* int"),
            ((x, w, Foreign(frozen), 1), "'y' is written"),
            ((x, Foreign(w.view("f4, f4")), 1), "'w' cannot be read through DLPack"),
            ((Foreign(x), w, 1), "no standard way to make another Foreign"),
        ):
            with self.subTest(words), self.assertRaisesRegex(tuner.InputError, words):
                self.scale(*arguments)


@unittest.skipUnless(find_spec("jax"), "JAX is not installed")
class Jax(WithJax, Case):
    platform = place = "cpu"


if __name__ == "__main__":
    unittest.main()
