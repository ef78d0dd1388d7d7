"""Sizes that a call's arrays imply, and the outputs that it allocates."""

import unittest

import numpy

import tuner
from tests.harness import template_text
from tests.python.samples import EVERYTHING, PAIRS, SCALE


def kernel_of(text, **options):
    return tuner.Kernel(text, device="cpu", cache="/nonexistent/cache.db", **options)


def reporter(*lines, sizes="m, n"):
    """Its first output holds the sizes that it was launched with."""
    return kernel_of(template_text("\n".join([
        *(f"% size {name} = 4" for name in sizes.split(", ")),
        "% out long long told[2]",
        *lines,
        f"% launch tell<<<1, 1>>>(told, {sizes if ',' in sizes else sizes + ', 0'})",
        "__global__ void tell(long long* told, long long a, long long b) { told[0] = a; told[1] = b; }",
    ])))  # fmt: skip


def ones(*shape, dtype="f4"):
    return numpy.ones(shape, dtype)


class Shapes(unittest.TestCase):
    scale = kernel_of(SCALE)

    def test_an_output_that_is_left_out_is_returned_in_the_shape_of_its_like(self):
        w = numpy.arange(4, dtype="f4")
        for shape in ((3, 4), (2, 3, 4), (12,), (4,), (0, 4)):
            x = numpy.arange(numpy.prod(shape), dtype="f4").reshape(shape)
            right = (3 * x.reshape(-1, 4) * w).reshape(shape)
            for y in (self.scale(x, w, 3), self.scale(x, w, None, 3), self.scale(a=3, w=w, x=x)):
                numpy.testing.assert_array_equal(y, right, strict=True)
            y = numpy.zeros_like(x)
            self.assertIsNone(self.scale(x, w, y, 3))
            numpy.testing.assert_array_equal(y, right)

    def test_several_outputs_come_as_a_tuple_and_some_may_be_passed(self):
        pairs, x = kernel_of(PAIRS), numpy.arange(5, dtype="f4")
        sums, count = pairs(x, None, 2)
        self.assertEqual((sums.tolist(), count.tolist(), count.dtype), ([2, 10, 8], [5], "i4"))
        self.assertEqual(pairs(x[:4], ones(1), 1, count=count).tolist(), [2, 6])
        self.assertEqual(count[0], 4)

    def test_arrays_that_disagree_are_refused_though_their_lengths_would_divide(self):
        for arguments, words in (
            ((ones(3, 8), ones(4), 1), r"'w' has the shape \(4,\).*w\[cols\].*cols=8 from 'x'"),
            ((ones(10), ones(4), 1), r"'x' has the shape \(10,\).*x\[rows \* cols\]"),
            ((ones(3, 4), ones(4), ones(4, 3), 1), "'y' has the shape"),
            ((ones(3, 4), ones(4), ones(13), 1), "'y' has the shape"),
            ((ones(3, 4), None, 1), "'w' is a buffer, but is given None"),
            ((ones(3, 4), ones(4)), "'a' is not given"),
        ):
            with self.subTest(words), self.assertRaisesRegex(tuner.InputError, words):
                self.scale(*arguments)

    def test_a_named_size_says_where_the_axes_split(self):
        self.assertEqual(self.scale(ones(2, 3, 4), ones(12), 1, cols=12).shape, (2, 3, 4))
        self.assertEqual(self.scale(ones(100), ones(9), 1, rows=2, cols=3).shape, (2, 3))

    def test_lengths_are_solved_for_their_sizes(self):
        for lines, arrays, sizes in (
            (["% in float a[m + 1]", "% in float b[2 * n - m]"], [ones(4), ones(7)], [3, 5]),
            (["% let w = n + 2", "% in float a[(m + 2) * w]"], [ones(5, 9)], [3, 7]),
            (["% in float a[m * m]", "% in float b[n << 2]"], [ones(3, 3), ones(2, 4)], [3, 2]),
            (["% in float2 a[m * n]"], [ones(3, 5, 2)], [3, 5]),
            (["% in float2 a[m * n]"], [ones(3, 10)], [3, 5]),
            (["% in float2 a[m * n]"], [ones(3, 2, dtype="c8")], [3, 2]),
            (["% in char a[m * sizeof(double)]", "% in char b[n]"], [ones(24, dtype="i1")] * 2, [3, 24]),
        ):  # fmt: skip
            with self.subTest(lines):
                self.assertEqual(reporter(*lines)(*arrays).tolist(), sizes)

    def test_a_size_that_has_several_solutions_is_not_guessed(self):
        for line, array in (
            ("% in float a[m * n]", ones(12)),
            ("% in float a[m * ceil_div(n, 2)]", ones(3, 4)),
            ("% in float a[m]", ones(3)),
        ):
            kernel = reporter(line)
            with self.assertRaisesRegex(tuner.InputError, "size '[mn]' is not given"):
                kernel(array)
        self.assertEqual(kernel(array, n=9).tolist(), [3, 9])

    def test_outputs_follow_their_own_factors_and_types(self):
        kernel = reporter(
            "% in float a[m * n]",
            "% out double transposed[n * m]",
            "% out short of_rows[m]",
            "% out float2 wide[m * (n + 1)]",
        )
        _, *outputs = kernel(ones(2, 3, 5))
        self.assertEqual(
            [(each.shape, each.dtype) for each in outputs],
            [((5, 6), "f8"), ((2, 3), "i2"), ((2, 3, 6, 2), "f4")],
        )

    def test_lengths_are_worked_out_as_libtuner_does(self):
        lengths = [
            *("20 + (3 - n) / 2", "20 + (3 - n) % 4", "round_up(n, 4)", "20 + ceil_div(-n, 3)"),
            *("n > 5 && n != 7 ? n >> 1 : ~-n", "max(n, 6) ^ min(n, 3) | !(n & 1)", "n < 2 || n >= 9"),
        ]  # fmt: skip
        outputs = [f"% out char o{at}[({each}) + 2]" for at, each in enumerate(lengths)]
        kernel = reporter(*outputs, sizes="n")
        for n in range(11):
            told, *arrays = kernel(n=n)
            told = numpy.asarray(told)
            for at, array in enumerate(arrays):
                with self.assertRaisesRegex(tuner.InputError, f"'o{at}' has {len(array)} elem"):
                    kernel(told, *arrays[:at], array[:-1], *arrays[at + 1 :], n=n)

    def test_types_of_the_sources_own_are_compiled_for_their_size(self):
        kernel = kernel_of(EVERYTHING, fixed={"T": "double"})
        kernel.set_constant("bonus", numpy.zeros(1, "i4"))
        points = numpy.array([(1, 10), (2, 20)], dtype="f4, i4")
        for given in (points, points.view("u1")):
            y = kernel(given, numpy.array([2.0, 0]).tobytes())
            self.assertEqual((y.tolist(), y.dtype), ([12, 24], "f8"))


if __name__ == "__main__":
    unittest.main()
