"""Sources that hold host code, which is left out, or else compiled by nvcc."""

import json
import shutil
import unittest

from tests.harness import COPY, Case, by_param, statuses

MAIN = """
    #include <vector>
    int main() { std::vector<float> v(1); copy<<<1, 1>>>(v.data(), v.data(), 1); }
"""
needs_nvcc = unittest.skipUnless(shutil.which("nvcc"), "there is no nvcc on the PATH")


class HostCode(Case):
    def test_nvrtc_compiles_each_variant_with_a_notice(self):
        self.env["CUDACXX"] = str(self.folder / "absent")
        body = "\n    #pragma unroll BLOCK\n    for (int k = 0; k < 1; ++k) if (i < n)"
        text = COPY.replace("if (i < n)", "static_assert(BLOCK != 64);" + body) + MAIN
        done = self.tuner("check", self.write(text), "--all", "--json", "--param", "BLOCK=32,64")
        self.assertRegex(done.stderr, r"t.kt:14 has host code \(<vector>\), which is left out")
        result = json.loads(done.stdout)
        self.assertEqual(statuses(result, "BLOCK"), {32: "ok", 64: "compile-error"})
        self.assertGreater(by_param(result, "BLOCK")[32]["registers"], 0)

    @needs_nvcc
    def test_mistakes_are_placed_in_the_users_file(self):
        for old, new, words in (
            ("y[i] = x[i];", "y[i] = nothing;", r"t.kt:9.* error: .*nothing"),
            ("% in float", "% in double", r"t.kt:5:.*'x'"),
        ):
            text = COPY.replace(old, new) + "    int main() {}\n"
            self.assertRegex(self.tuner("check", self.write(text), code=2).stderr, words)

    def test_a_missing_nvcc_is_a_missing_toolchain(self):
        self.env["CUDACXX"] = str(self.folder / "absent")
        text = COPY + "    % options -x cu\n" + MAIN
        self.assertIn("CUDACXX", self.tuner("check", self.write(text), code=3).stderr)

    @needs_nvcc
    def test_nvcc_compiles_what_needs_the_hosts_headers(self):
        text = COPY.replace("if (i < n)", "if (i < n * sizeof(std::vector<int>::size_type) / 8)")
        self.assertIn("with NVRTC", self.tuner("check", self.write(COPY + MAIN)).stdout)
        result = self.json("check", self.write("    #include <vector>" + text + MAIN))
        self.assertEqual(result["variants"][0]["compiler"], "nvcc")
        self.assertIn("with nvcc", self.tuner("check", "t.kt").stdout)
        self.env["CUDACXX"] = str(self.folder / "absent")
        self.assertIn("there is no nvcc", self.tuner("check", "t.kt", code=2).stderr)

    def test_host_code_that_is_kept_from_nvrtc_needs_no_nvcc(self):
        self.env["CUDACXX"] = str(self.folder / "absent")
        for test in ("#ifndef __CUDACC_RTC__", "#ifdef SELF_TEST"):
            done = self.tuner("check", self.write(f"{COPY}    {test}{MAIN}    #endif\n"))
            self.assertNotIn("host code", done.stderr)

    def test_specialisations_stay_when_it_is_left_out(self):
        traits = """
    template <class T> constexpr int width = 0;
    template <> constexpr int width<float> = 4;
    template <class T> constexpr int width<T*> = 8;
    __global__"""
        check = "static_assert(width<float> == 4 && width<int*> == 8); if (i < n)"
        self.env["CUDACXX"] = str(self.folder / "absent")
        text = COPY.replace("\n    __global__", traits).replace("if (i < n)", check) + MAIN
        self.assertEqual(self.json("check", self.write(text))["variants"][0]["status"], "ok")

    def test_the_cpu_device_leaves_it_out(self):
        done = self.tuner("run", self.write(COPY + MAIN), "--device", "cpu", "--budget", "1")
        self.assertIn("which the cpu device leaves out", done.stderr)
        self.assertIn("against `expect`", done.stdout)


if __name__ == "__main__":
    unittest.main()
