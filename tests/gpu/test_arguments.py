from tests import harness
from tests.scenarios import arguments


class OnGpu(arguments.Arguments, harness.GpuCase):
    def test_8_bit_floats_are_numbers(self):
        for kind in ("e4m3", "e5m2"):
            result = self.tune(f"""
                #include <cuda_fp8.h>
                using Byte = __nv_fp8_{kind};
                % param V = no_clamp, right
                % in Byte x[1000]
                % out Byte y[1000]
                % launch relu<<<1000, 1>>>(y, x)
                % expect y[i] = Byte(fmaxf(float(x[i]), 0) / 3)
                __global__ void relu(Byte* y, const Byte* x) {{
                  const float v = float(x[blockIdx.x]);
                  y[blockIdx.x] = Byte((V_IS_right ? fmaxf(v, 0) : v) * 0.3333f);
                }}
            """)
            self.assertEqual(harness.statuses(result, "V"), {"right": "ok", "no_clamp": "wrong"})


if __name__ == "__main__":
    harness.main_with_gpu()
