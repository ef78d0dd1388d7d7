from tests import harness
from tests.scenarios import rules

VECTORS = """
    % size n = 1 << 20..1 << 24 times 4
    % param VEC = 4, 1
    % require n % 4 == 0
    % in float x[n]
    % out float y[n]
    % launch copy<<<ceil_div(n, 256 * VEC), 256>>>(y, x, n)
    % expect y[i] = x[i]
    struct alignas(4 * VEC) Pack { float parts[VEC]; };
    __global__ void copy(float* y, const float* x, size_t n) {
      const size_t i = blockIdx.x * size_t(256) + threadIdx.x;
      if (i < n / VEC) reinterpret_cast<Pack*>(y)[i] = reinterpret_cast<const Pack*>(x)[i];
    }
"""


class OnGpu(rules.Rules, harness.GpuCase):
    def test_a_variant_is_kept_for_pointers_that_vector_loads_cannot_take(self):
        last = self.rule(VECTORS)["variants"][-1]
        self.assertEqual(
            (last["params"], last["alignment"], last["for_misaligned"]), ({"VEC": 1}, 4, True)
        )


if __name__ == "__main__":
    harness.main_with_gpu()
