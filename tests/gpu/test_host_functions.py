from tests import harness
from tests.scenarios.host_functions import BASELINE, LAUNCH, REFERENCE, with_host

CUBLAS = """static cublasHandle_t handle = nullptr;
      if (handle == nullptr) cublasCreate(&handle);
      cudaMemcpyAsync(y, x, n * sizeof(float), cudaMemcpyDeviceToDevice, stream);
      if (const int status = cublasSscal(handle, n, &alpha, y, 1)) return status;"""


class HostFunctions(harness.GpuCase):
    def baseline(self, body):
        return self.tune_right(with_host(BASELINE, body))["best"]["baseline"]

    def test_a_baseline_is_timed_on_whichever_stream_it_uses(self):
        once = self.baseline(LAUNCH)
        self.assertEqual((once["name"], once["error"]), ("host", None))
        often = self.baseline("for (int k = 0; k < 20; ++k) " + LAUNCH.replace("stream", "0"))
        self.assertIsNone(often["error"])
        self.assertGreater(often["time_us"], 5 * once["time_us"])
        self.assertRegex(self.tuner("query", "t.kt").stdout, r"\d\.\d\dx the speed of host")

    def test_a_faulty_baseline_does_not_cost_the_verdict(self):
        wrong = self.baseline(LAUNCH.replace("alpha", "2 * alpha"))
        self.assertGreater(wrong["time_us"], 0)
        self.assertIn("expected", wrong["error"])
        for body, words in (
            ("return 7;", "host failed: it returned the status 7"),
            ("", "was not written"),
            (LAUNCH.replace("(y,", "(nullptr,"), "illegal"),
        ):
            failed = self.baseline(body)
            self.assertIsNone(failed["time_us"])
            self.assertIn(words, failed["error"])

    def test_cublas_as_the_reference_finds_a_fault_on_other_data(self):
        text = with_host(REFERENCE + "\n    % options -lcublas", CUBLAS, "#include <cublas_v2.h>")
        result = self.tune(
            text.replace("alpha * x[i];", "alpha * (BLOCK == 64 ? fabsf(x[i]) : x[i]);")
        )
        self.assertEqual(harness.statuses(result, "BLOCK"), {64: "wrong", 128: "ok"})
        self.assertIn("other values of alpha", result["best"]["data_sets"])
        self.assertFalse(result["best"]["tuned_size_only"])

    def test_a_function_beside_the_kernels_needs_no_guard(self):
        text = with_host(BASELINE).replace("#ifdef TUNER_HOST", "").replace("#endif", "")
        self.assertGreater(self.tune_right(text)["best"]["baseline"]["time_us"], 0)


if __name__ == "__main__":
    harness.main_with_gpu()
