"""What only a GPU can show."""

import subprocess
import sys

from tests import harness
from tests.harness import COPY, by_param, statuses

# Holds a context open until its input ends.
BYSTANDER = """
import ctypes, sys
cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
print(flush=True)
sys.stdin.read()
"""


class OnGpu(harness.GpuCase):
    def test_the_bundled_copy_is_tuned_and_then_answered_from_the_cache(self):
        (first,) = self.json("run", "copy.kt", "--device", "0")["results"]
        self.assertLessEqual({v["status"] for v in first["variants"]}, {"ok", "cannot-launch"})
        self.assertEqual(first["best"]["l2_method"], "rotate")
        self.assertLess(first["best"]["peak_fraction"], 1)
        (second,) = self.json("run", "copy.kt", "--device", "0")["results"]
        self.assertEqual((second["measured"], second["best"]), (0, first["best"]))
        self.assertEqual(
            self.json("query", "copy", "--gpu", first["device"]["name"])["best"], first["best"]
        )

    def test_a_working_set_that_fits_l2_is_timed_from_memory(self):
        l2_bytes = self.json("devices")["devices"][0]["l2_bytes"]
        options = ("--device", "0", "--size", f"n={l2_bytes // 48}", "--budget", 1)
        best = self.json("run", "copy.kt", *options)["results"][0]["best"]
        self.assertEqual(best["l2_method"], "rotate")
        self.assertLess(best["peak_fraction"], 1)

    def test_a_size_above_32_bits_works_with_a_wide_argument(self):
        result = self.tune("""
            % size n = (1 << 32) + 5
            % param MISS = 0, 1
            % out unsigned char y[n]
            % launch k<<<4096, 256>>>(y, n - MISS)
            % expect y[i] = i % 251
            __global__ void k(unsigned char* y, size_t n) {
              for (size_t i = blockIdx.x * 256 + threadIdx.x; i < n; i += 4096 * 256) y[i] = i % 251;
            }
        """)
        self.assertEqual(statuses(result, "MISS"), {0: "ok", 1: "unwritten"})
        self.assertIn("y[4294967300]", by_param(result, "MISS")[1]["message"])

    def test_cub_and_inline_ptx_run(self):
        self.tune_right(
            """
            #include <cub/block/block_reduce.cuh>
            % param N = 32..256 step 32
            % out int y[1]
            % launch k<<<1, N>>>(y)
            % expect y[i] = 31 * 16
            __global__ void k(int* y) {
              __shared__ cub::BlockReduce<int, N>::TempStorage space;
              int lane;
              asm("mov.u32 %0, %%laneid;" : "=r"(lane));
              const int sum = cub::BlockReduce<int, N>(space).Sum(lane);
              if (threadIdx.x == 0) *y = sum / (N / 32);
            }
            """,
            "--strategy",
            "exhaustive",
            "--jobs",
            4,
        )

    def test_small_variants_share_compiles(self):
        text = COPY.replace("32, 64, 128", "1..120").replace("blockDim.x", "BLOCK")
        profile = self.tune_right(text, "--strategy", "exhaustive", "--jobs", 2)["profile"]
        self.assertLess(profile["compiles"], 60)

    def test_the_oracle_is_built_without_fast_math(self):
        result = self.tune("""
            % param FAST = false, true
            % options --prec-div={FAST}
            % in float x[256] = random(1, 1000)
            % out float y[256]
            % launch k<<<1, 256>>>(y, x)
            % expect y[i] = 7.0f / x[i]
            % tolerance y exact
            __global__ void k(float* y, const float* x) { y[threadIdx.x] = 7.0f / x[threadIdx.x]; }
        """)
        self.assertEqual(statuses(result, "FAST"), {False: "wrong", True: "ok"})

    def test_too_many_registers_and_too_large_a_cooperative_grid_cannot_launch(self):
        result = self.tune("""
            % param BLOCK = 64, 1024
            % param EXTRA = 0, 1
            % require BLOCK == 64 or EXTRA == 0
            % scratch float y[128]
            % launch k<<<resident_blocks(k) + EXTRA, BLOCK>>>(y) with cooperative
            __global__ void k(volatile float* y) {
              float held[100];
              for (int i = 0; i < 100; ++i) held[i] = y[i];
              for (int i = 0; i < 100; ++i) y[i] = held[99 - i];
            }
        """)
        messages = {tuple(v["params"].values()): v["message"] for v in result["variants"]}
        self.assertEqual(messages[64, 0], "")
        self.assertIn("cooperative grid", messages[64, 1])
        self.assertIn("too many registers", messages[1024, 0])

    def test_arch_admits_this_gpu_or_says_why_not(self):
        arch = self.json("devices")["devices"][0]["arch"]
        self.tune_right(COPY + f"    % arch {arch}\n")
        other = "sm_75" if arch != "sm_75" else "sm_80"
        self.assertIn(f"runs only on {other}", self.refusal(COPY + f"    % arch {other}\n", code=3))
        self.assertIn("no GPU 99", self.tuner("run", "t.kt", "--device", "99", code=3).stderr)

    def test_another_process_on_the_gpu_is_warned_of(self):
        pipe = subprocess.PIPE
        with subprocess.Popen(
            [sys.executable, "-c", BYSTANDER], stdin=pipe, stdout=pipe
        ) as bystander:
            bystander.stdout.readline()
            best = self.tune(COPY)["best"]
        self.assertGreater(best["time_us"], 0)
        self.assertRegex(best["warnings"][-1], "other process.* using the GPU")

    def use_mock_nvml(self):
        mock = harness.ROOT / "tests/device/mock_nvml.cpp"
        library = self.folder / "libnvidia-ml.so.1"
        subprocess.run(["c++", "-std=c++20", "-shared", "-fPIC", mock, "-o", library], check=True)
        self.env["LD_LIBRARY_PATH"] = f"{self.folder}:{self.env.get('LD_LIBRARY_PATH', '')}"

    def test_a_wrong_guess_at_the_architecture_does_no_harm(self):
        self.use_mock_nvml()
        self.tune_right(COPY, "--strategy", "exhaustive")

    def test_a_gpu_that_only_nvml_sees_leaves_the_work_to_the_cpu(self):
        self.env["CUDA_VISIBLE_DEVICES"] = ""
        (result,) = self.json("run", "copy.kt", "--budget", 1, "--size", "n=4096")["results"]
        self.assertEqual(result["device"]["kind"], "cpu")

    def test_throttling_throughout_gives_a_result_and_a_warning(self):
        self.use_mock_nvml()
        self.env["MOCK_NVML_HOT_GPU"] = self.json("devices")["devices"][0]["uuid"]
        best = self.tune(COPY)["best"]
        self.assertGreater(best["time_us"], 0)
        self.assertIn("throttled (too hot)", best["warnings"][-1])


if __name__ == "__main__":
    harness.main_with_gpu()
