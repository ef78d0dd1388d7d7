"""Ordinary device code compiles under NVRTC, which cannot read the host's headers."""

import platform
import unittest

from tests.harness import COPY, Case

USES = {
    "cstdint": "static_assert(sizeof(std::int64_t) == 8 && UINT16_MAX == 65535); y[0] = uint8_t(1);",
    "stdint.h": "static_assert(INT64_MIN < 0 && UINT64_C(1) << 40 != 0); y[0] = uintptr_t(y);",
    "cmath": "constexpr float top = INFINITY; static_assert(top > 3e38f && NAN != NAN);"
    " y[0] = std::isnan(NAN) ? std::fmin(top, y[1]) : M_PI;",
    "math.h": "y[0] = y[1] < HUGE_VAL ? expf(y[2]) : HUGE_VALF;",
    "cfloat": "y[0] = FLT_MAX * FLT_EPSILON + DBL_MIN;",
    "climits": "static_assert(INT_MAX == 0x7fffffff && CHAR_BIT == 8);",
    "cstddef": "static_assert(offsetof(float2, y) == std::size_t(4));",
    "cstdio": 'std::printf("%f", y[0]);',
    "cassert": "assert(y[0] > 0);",
    "stdbool.h": "const bool yes = true; y[0] = yes;",
    "cstring": "std::memcpy(y, y + 1, 4);",
    "algorithm": "y[0] = std::clamp(std::max(y[1], y[2]), 0.f, 1.f);",
    "limits": "y[0] = std::numeric_limits<float>::infinity();",
    "type_traits": "static_assert(std::is_same_v<std::remove_pointer_t<decltype(y)>, float>);",
    "array": "std::array<float, 2> pair = {y[1], y[2]}; y[0] = pair[1];",
    "cuda_runtime.h": "y[0] = make_float2(1, 2).x;",
    "cuda_fp16.h": "y[0] = __half2float(__float2half(y[1]));",
    "cuda_bf16.h": "y[0] = __bfloat162float(__float2bfloat16(y[1]));",
    "math_constants.h": "y[0] = CUDART_INF_F;",
}
HEAVY_USES = {
    "cooperative_groups.h": "cooperative_groups::this_thread_block().sync();",
    "cub/cub.cuh": "y[0] = cub::BlockReduce<int64_t, 32>().Sum(int64_t(y[1])); float two[2];"
    " cub::BlockLoad<float, 32, 2>().Load(y, two); cub::BlockRadixSort<float, 32, 2>().Sort(two);",
    "cuda/atomic": "cuda::atomic_ref<float, cuda::thread_scope_device>(y[0]).store(1);",
    "cuda/pipeline": "auto pipe = cuda::make_pipeline(); pipe.producer_acquire();",
    "mma.h": "nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> sums;",
    "complex": "std::complex<float> z(y[1], y[2]); y[0] = std::abs(std::exp(z)) + std::abs(y[3]);"
    " using namespace std; y[1] = abs(pow(z, 2.f));",
    "tuple": "y[0] = std::get<1>(std::make_tuple(1, y[1]));",
    "utility": "std::swap(y[0], y[1]);",
}
ALL_USES = USES | HEAVY_USES


class HeaderCases:
    def check(self, headers):
        self.env["CUDACXX"] = "no-nvcc-to-fall-back-on"
        includes = "".join(f"#include <{header}>\n" for header in headers)
        uses = "".join(f"{{ {ALL_USES[header]} }}\n" for header in headers)
        text = f"{includes}% out float y[4]\n% launch k<<<1, 1>>>(y)\n"
        name = self.write(f"{text}__global__ void k(float* y) {{\n{uses}}}\n")
        self.assertEqual(self.json("check", name)["variants"][0]["status"], "ok")

    def test_each_header_gives_what_kernels_use_of_it(self):
        for header in USES:
            with self.subTest(header):
                self.check([header])

    def test_what_nvcc_includes_by_itself_needs_no_include(self):
        self.write(
            COPY.replace("int i =", "std::size_t i =").replace(
                "= x[i];", "= std::fabs(x[i]) * uint(1);"
            )
        )
        self.tuner("check", "t.kt")

    def test_code_with_relocations_is_read(self):
        self.env["CUDACXX"] = "no-nvcc-to-fall-back-on"
        body = 'assert(n > 0); printf("%d", calls++); y[i] = sinf(x[i]);'
        self.write("    __device__ int calls;" + COPY.replace("if (i < n) y[i] = x[i];", body))
        self.tuner("check", "t.kt")

    def test_the_barriers_that_a_kernel_uses_limit_its_blocks(self):
        for last, blocks in ((0, 32), (7, 8), (15, 4)):
            body = f'__global__ void k(int* y) {{ asm volatile("bar.sync {last};"); *y = 1; }}'
            name = self.write(f"% out int y[1]\n% launch k<<<1, 32>>>(y)\n{body}\n")
            report = self.tuner("check", name, "--arch=sm_90").stdout
            self.assertIn(f" {blocks} blocks per SM", report)
            self.assertEqual("limited by barriers" in report, last != 0)

    def test_char_has_the_sign_that_it_has_on_the_host(self):
        sign = ">" if platform.machine() == "aarch64" else "<"
        self.write(f"    static_assert(char(-1) {sign} 0);{COPY}")
        self.tuner("check", "t.kt")

    def test_a_header_is_not_taken_from_the_current_folder(self):
        self.write("", "stray.h")
        self.write('#include "stray.h"\n' + COPY.replace("\n    ", "\n"), "inner/t.kt")
        self.assertIn("stray.h", self.tuner("check", "inner/t.kt", code=2).stderr)

    def test_an_option_that_nvrtc_lacks_is_pointed_at(self):
        self.write(COPY + "    % options -O3 --no-such-thing=1\n")
        self.assertRegex(self.tuner("check", "t.kt", code=2).stderr, "^t.kt:11:27: error: NVRTC")

    def test_they_go_together_in_either_order(self):
        self.check(list(ALL_USES))
        self.check(list(reversed(ALL_USES)))


class Headers(HeaderCases, Case):
    pass


if __name__ == "__main__":
    unittest.main()
