from tests import harness
from tests.scenarios import data, sizes


class OnGpu(data.Data, data.Tolerances, sizes.Sizes, sizes.Oracle, harness.GpuCase):
    def test_an_index_that_overflows_32_bits_is_found(self):
        text = data.elementwise(
            "x[i]", ("in char x[n]", "out char y[n]"), narrow="x[unsigned(i) % (1u << 31)]"
        )
        text = text.replace("n = 1024", "n = 1 << 30").replace("200000", "100000000")
        self.expect_rejected(text, narrow=r"y\[2147483\d+\]")


if __name__ == "__main__":
    harness.main_with_gpu()
