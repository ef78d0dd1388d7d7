from tests import harness
from tests.scenarios import races


class OnGpu(races.Races, harness.GpuCase):
    def test_right_kernels_that_only_a_gpu_runs_are_checked_and_pass(self):
        templates = sorted((harness.ROOT / "tests/gpu/synchronized").glob("*.kt"))
        self.assertTrue(templates)
        for template in templates:
            with self.subTest(template.name):
                self.expect_passed(template.read_text())

    def test_a_missing_barrier_is_found_among_barriers_in_inline_ptx(self):
        body = """
          for (int step = 1; step <= 2; ++step) {
            tile[t] = step * ((const volatile float*)x)[i];
            asm volatile("bar.sync 1, 128;" ::: "memory");
            value += tile[t ^ 32];
            if (SAFE) asm volatile("bar.sync 2, 128;" ::: "memory");
          }"""
        self.expect_caught(races.tiled("3 * x[i ^ 32]", body), "")

    def test_warps_that_add_to_one_sum_need_an_atomic(self):
        body = """
          if (t == 0) tile[0] = 0;
          __syncthreads();
          if (t == 0 || t == 96) SAFE ? atomicAdd((float*)tile, own) : (tile[0] += own);
          __syncthreads();
          value = tile[0];"""
        self.expect_caught(races.tiled("x[i / 128 * 128] + x[i / 128 * 128 + 96]", body), "")


if __name__ == "__main__":
    harness.main_with_gpu()
