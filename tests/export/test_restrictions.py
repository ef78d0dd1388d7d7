"""A launcher runs no code where that was not shown to be right."""

import ctypes
import subprocess
import unittest

from tests.export.rig import A100, H100, Forge, MockDriver, compile_cpp
from tests.harness import TUNER, template_text
from tests.tools import module_folder, run

TEMPLATE = """
    % size n = 32
    % verify n = 1
    % fixed CASE = 0
    % arch sm_80, sm_90a
    % param BLOCK = 32, 64
    % inout float y[n]
    % launch add<<<n == 777777 ? 0 : ceil_div(n, BLOCK), BLOCK>>>(y, n) if n != 777778
    % launch add<<<1, 1>>>(y, 0) if n == 33
    % expect y[i] = y[i] + 1
    __global__ void add(float* y, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] += 1;
    }
"""
SOURCE = """
#include "config.hpp"
#include "t.hpp"
static_assert(tuned::t::CASE_0::find("Faulty", 32) == nullptr);
static_assert(tuned::t::CASE_0::find("another", 32)->is_default);
extern "C" const char* launch(int which, long n) {
  float* const any = reinterpret_cast<float*>(4096);
  const auto result = which == 0 ? tuned::t::CASE_0::launch(n, any)
                                 : tuned::t::CASE_1::launch(n, any);
  return result ? result.params() : result.message();
}
"""
RIGHT_DEFAULT, WRONG_DEFAULT = 0, 1
FAULTY = A100._replace(name="Faulty")


class Restrictions(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = folder = module_folder()
        (folder / "t.kt").write_text(template_text(TEMPLATE))
        forge = Forge(folder / "t.kt")
        for case in (RIGHT_DEFAULT, WRONG_DEFAULT):
            problem = {"n": 32, "CASE": case}
            details = forge.add(H100, problem, {"BLOCK": 64}, "tuned", is_portable=False)
        details["default"]["timing"] = None
        forge.add(FAULTY, {"n": 32, "CASE": RIGHT_DEFAULT}, {}, "")
        wrong = {**forge.cpu["tasks"][0]["measurements"][0], "status": "wrong"}
        forge.tasks[-1]["measurements"] = [wrong]
        del forge.tasks[-1]["verdict"]
        forge.save(folder / "tuning.json")
        forge.tasks.pop()
        details = forge.add(FAULTY, {"n": 32, "CASE": RIGHT_DEFAULT}, {"BLOCK": 64}, "tuned")
        details["range"] = details["default"]["range"] = {"least": [1], "most": [[128]]}
        forge.save(folder / "narrow.json")
        export = (TUNER, "export", "t.kt", "--cache", "tuning.json")
        run(*export, "-o", "t.hpp", cwd=folder)
        run(*export, "-o", "config.hpp", "--format", "config", cwd=folder)
        (folder / "t.cpp").write_text(SOURCE)
        compile_cpp("-shared", "-fPIC", "t.cpp", "-o", "t.so", cwd=folder)
        cls.driver = MockDriver()
        cls.program = ctypes.CDLL(str(folder / "t.so"))
        cls.program.launch.restype = ctypes.c_char_p

    def launch(self, gpu, case=RIGHT_DEFAULT, n=32):
        self.driver.install(gpu)
        answer = self.program.launch(case, ctypes.c_long(n)).decode()
        self.assertEqual(len(self.driver.calls("launch")), int(answer.startswith("BLOCK")))
        return answer

    def test_the_arch_line_limits_the_untuned_gpus(self):
        self.assertEqual(self.launch(H100), "BLOCK=64")
        for gpu in (A100, A100._replace(arch=86), H100._replace(name="NVIDIA H200")):
            self.assertEqual(self.launch(gpu), "BLOCK=32")
        for arch in (75, 100):
            self.assertIn("`arch`", self.launch(H100._replace(arch=arch)))

    def test_a_default_that_failed_its_checks_never_runs(self):
        self.assertEqual(self.launch(H100, WRONG_DEFAULT), "BLOCK=64")
        self.assertIn("failed its checks", self.launch(A100, WRONG_DEFAULT))

    def test_a_gpu_with_no_verdict_does_not_get_a_default_that_was_wrong_on_it(self):
        self.assertIn("failed its checks", self.launch(FAULTY))

    def test_a_gpu_that_is_left_out_does_not_get_a_default_beyond_where_it_passed(self):
        export = (TUNER, "export", "t.kt", "--cache", "narrow.json", "--format", "config")
        (self.folder / "narrow.cpp").write_text(
            """
            #include "narrow.hpp"
            static_assert(tuned::t::CASE_0::find("Faulty", 500) == nullptr);
            static_assert(tuned::t::CASE_0::find("another", 500)->is_default);
            """
        )
        for selection in ("--size=n=500", "--gpu=H100"):
            run(*export, selection, "-o", "narrow.hpp", cwd=self.folder)
            compile_cpp("-fsyntax-only", "narrow.cpp", cwd=self.folder)

    def test_a_winner_that_failed_at_other_sizes_runs_only_at_its_own(self):
        self.assertEqual(self.launch(H100, n=31), "BLOCK=32")
        self.assertIn("only at the size", self.launch(H100, WRONG_DEFAULT, n=31))

    def test_an_inout_is_left_as_it_is_only_at_size_0_or_where_an_if_says_so(self):
        query = [TUNER, "query", "t.kt", "--cache", "tuning.json", "--gpu", "H100"]
        self.driver.install(H100)
        for n, is_refused in ((0, False), (777777, True), (777778, False)):
            answer = self.program.launch(RIGHT_DEFAULT, ctypes.c_long(n)).decode()
            self.assertEqual(answer != "BLOCK=32", is_refused)
            done = subprocess.run(
                [*query, f"--size=n={n}"], cwd=self.folder, capture_output=True, text=True
            )
            self.assertEqual("'y' would not be updated" in done.stderr, is_refused)
        self.assertEqual(self.driver.calls("launch"), [])
        self.assertIn("'y' would not be updated", self.launch(A100, n=777777))

    def test_an_output_whose_length_overflows_is_not_taken_for_empty(self):
        text = """
            % size n = 4
            % out float y[n * n]
            % launch fill<<<n * n, 1>>>(y) if n < 1000
            % expect y[i] = 1
            __global__ void fill(float* y) { y[blockIdx.x] = 1; }
        """
        (self.folder / "square.kt").write_text(template_text(text))
        common = ("square.kt", "--device", "cpu", "--cache", "square.db")
        run(TUNER, "run", *common, cwd=self.folder)
        query = [TUNER, "query", *common, "--size", "n=1<<32"]
        done = subprocess.run(query, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, 2)
        self.assertIn("overflow", done.stderr)

    def test_a_line_runs_only_where_its_condition_holds(self):
        self.driver.install(H100)
        self.program.launch(RIGHT_DEFAULT, ctypes.c_long(33))
        self.assertEqual([call["grid"] for call in self.driver.calls("launch")], ["2,1,1", "1,1,1"])


if __name__ == "__main__":
    unittest.main()
