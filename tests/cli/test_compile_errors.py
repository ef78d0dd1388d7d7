"""A failed compile is told at the user's line, in the user's words, by NVRTC and the cpu device."""

import re
import shutil
import unittest

from tests.harness import Case, statuses

KERNEL = """
    % size n = 100
    % param B = 32, 64
    % param ONLY = 7
    % in float x[n]
    % out float y[n]
    % launch copy<<<ceil_div(n, B), B>>>(y, x, n)
    % expect y[i] = x[i]
    // line 8
    __global__ void copy(float* y, const float* x, int n) {
      int i = blockIdx.x * B + threadIdx.x;
      if (i < n) y[i] = x[i];
    }
"""
STORE = "if (i < n) y[i] = x[i];"
STAGED = "__shared__ float s[%s]; s[i] = x[i]; __syncthreads(); y[i] = s[n - i];"
INSIDES = r"tuner_|__nv_name_map|ptxas|_Z\d|<end>|<names>|<source>|decltype"


def kernel(above="", body=STORE):
    return KERNEL.replace("// line 8", above).replace(STORE, body)


class CompileErrors(Case):
    def setUp(self):
        super().setUp()
        self.env["CUDACXX"] = str(self.folder / "absent")

    def check(self, text, line, words, hint=None, on_cpu=True):
        self.write(text)
        for command in (["check"], ["run", "--device=cpu"])[: 1 + on_cpu]:
            with self.subTest(words, command=command[0]):
                error = self.tuner(*command, "t.kt", code=2).stderr
                self.assertRegex(
                    error, rf"^(tuner: .*host code.*\n)?t\.kt:{line}:\d+: error: .*{words}"
                )
                self.assertEqual(re.findall(r"note: with .*", error), ["note: with B=32"])
                self.assertNotRegex(error, INSIDES)
                self.assertEqual(error.count("hint:"), hint is not None, error)
                self.assertIn(hint or "", error)

    def test_a_frame_that_no_launch_could_have(self):
        self.write(kernel(body="volatile float a[200000]; a[n] = x[i]; y[i] = a[i];"))
        error = self.tuner("check", "t.kt", code=2).stderr
        self.assertRegex(error, r"t\.kt:9:.*local memory: 800,000 bytes.* 524,288")

    def test_an_exceeded_resource_has_its_amount_and_its_limit(self):
        text = kernel(body=STAGED % 20000).replace("% expect y[i] = x[i]", "")
        self.check(text, 9, "'copy.*shared memory: 80,000 bytes.* 49,152", "hint: ")
        self.assertRegex(self.refusal(text), "is the reference.*`default`.*`expect`")
        text = kernel("__constant__ float big[20000];", "y[i] = big[i];")
        self.check(text, 8, "constant memory: 80,000 bytes.* 65,536", "require", on_cpu=False)
        text = kernel("struct Big { float a[10000]; }; __global__ void other(Big) {}")
        self.check(text, 8, r"40000 bytes.*max \d+ bytes.*other\(Big\)", on_cpu=False)

    def test_the_assemblers_errors_are_at_the_asm_statement(self):
        text = kernel('__device__ void odd() { asm volatile("odd;"); }', "odd();")
        self.check(text, 8, "odd", on_cpu=False)
        text = kernel(body='asm volatile("wgmma.fence.sync.aligned;");')
        self.check(text, 11, "wgmma", "arch sm_90a", on_cpu=False)

    @unittest.skipUnless(shutil.which("nvcc"), "there is no nvcc on the PATH")
    def test_what_only_nvcc_compiles_gets_the_assemblers_error_too(self):
        del self.env["CUDACXX"]
        above = "#include <unistd.h>\n    __device__ pid_t pid = _SC_PAGESIZE;"
        self.check(kernel(above, STAGED % 20000), 10, "80,000 bytes", "require", on_cpu=False)
        self.check(kernel(above, 'asm volatile("odd;");'), 12, "odd", on_cpu=False)

    def test_what_the_cpu_device_cannot_run_has_one_remedy(self):
        text = kernel("#include <mma.h>").replace("% expect y[i] = x[i]", "")
        self.assertRegex(self.refusal(text), r"use a GPU")
        self.assertNotIn("hint", self.refusal(text))

    def test_a_cluster_in_the_source_must_divide_the_grid(self):
        text = kernel().replace("void copy", "void __cluster_dims__(4) copy")
        variants = self.json("check", self.write(text), "--all")["variants"]
        self.assertEqual([each["status"] for each in variants], ["ok", "cannot-launch"])
        self.assertIn("not a multiple of the 4", variants[1]["message"])

    def test_what_is_never_defined(self):
        self.check(kernel("__device__ float f(float);", "y[i] = f(1);"), 8, r"'f\(float\)'.*never")
        self.check(kernel("% constant float c[4]"), 8, "no __constant__.* 'c'", "`in`")
        self.check(kernel('#include "gone.h"'), 8, "gone.h", "-I FOLDER")

    def test_a_launch_that_names_no_kernel(self):
        self.check(kernel("template <int Q>"), 6, "'copy' matches no kernel", "template <int Q>")
        text = kernel("#define HELPER __device__").replace("__global__", "HELPER")
        self.check(text, 6, "'copy' is not a __global__", "hint", on_cpu=False)

    def test_kernels_are_found_below_branches_that_open_one_brace(self):
        lines = ("__device__ void f(int a) {", "#if B > 1", "if (a) {", "#else", "if (!a) {")
        text = kernel("\n    ".join((*lines, "#endif", "}}"))).replace("launch copy", "launch typo")
        self.check(text, 6, "typo", "candidates are:\n    t.kt:15: __global__ void copy")

    def test_only_a_kernel_is_launched_on_either_device(self):
        for qualifiers in ("__device__", "", 'extern "C" __host__ __device__ inline'):
            self.write(KERNEL.replace("__global__", qualifiers))
            for command in (["check"], ["run", "--device=cpu"]):
                error = self.tuner(*command, "t.kt", code=2).stderr
                self.assertRegex(error, r"^t\.kt:6:\d+: error: 'copy' is not a __global__")
        for macro in ("KERNEL", "__kernel__"):
            text = kernel(f"#define {macro} __global__").replace("__global__ void", f"{macro} void")
            self.assertEqual(statuses(self.tune(text), "B"), {32: "ok", 64: "ok"})

    def test_an_error_of_every_variant_is_a_mistake_in_the_source(self):
        self.write(kernel(body="y[i] = absent;"))
        self.assertRegex(self.tuner("check", "t.kt", "--all", code=2).stderr, r"t\.kt:11:.*absent")
        self.write(kernel("static_assert(B == 1);"))
        self.assertIn("B=64: compile-error", self.tuner("check", "t.kt", "--all", code=1).stdout)

    def test_only_a_refused_default_asks_for_another_reference(self):
        self.check(kernel(body="y[i] = absent;").replace("% expect", "//"), 11, "absent")
        for refusal in ("static_assert(B != 32);", "#if B == 32\n#error no\n#endif"):
            self.write(kernel(refusal.replace("\n", "\n    ")).replace("% expect", "//"))
            error = self.tuner("run", "t.kt", "--device=cpu", code=2).stderr
            self.assertIn("(B=32) is the reference", error)

    def test_the_include_that_a_param_breaks_is_the_one_named(self):
        includes = "#include <cuda/std/array>\n    #include <cub/block/block_reduce.cuh>"
        text = kernel(includes, "y[i] = x[i] * N;").replace("ONLY", "N")
        self.check(text, 9, "", "move the #include at t.kt:9", on_cpu=False)

    def test_ptx_that_lacks_its_semicolon(self):
        body = 'float r; asm("ex2.approx.f32 %0, %1" : "=f"(r) : "f"(x[i]));\n      y[i] = r;'
        self.check(kernel(body=body), 11, "';' missing", on_cpu=False)

    def test_a_source_that_is_left_open(self):
        self.check(kernel("namespace open {"), 12, "ends inside a declaration")
        self.check(KERNEL + "    struct Open {}\n", 13, "';'")

    def test_a_directive_is_shown_as_it_was_written(self):
        self.check(kernel('% in float z[4] = "text"'), 8, "const float")
        self.assertIn('in float z[4] = "text"\n', self.tuner("check", "t.kt", code=2).stderr)

    def test_an_option_is_pointed_at(self):
        self.check(kernel("% options --odd"), 8, "--odd", "`options` takes")
        self.check(kernel("% options -Xptxas --odd"), 8, "-odd", on_cpu=False)

    def test_an_error_in_a_library_is_at_the_line_that_used_it(self):
        text = kernel(
            "#include <cuda/std/utility>", "const int a = 1; cuda::std::exchange(a, 2);"
        ).replace("% param ONLY = 7", "")
        self.check(text, 11, r"\(in /.*:\d+\)", on_cpu=False)

    def test_check_and_run_give_a_failure_the_same_status(self):
        text = kernel(body="static_assert(B < 2048); " + STORE).replace("32, 64", "32, 2048")
        wanted = {32: "ok", 2048: "cannot-launch"}
        self.assertEqual(statuses(self.tune(text), "B"), wanted)
        self.assertEqual(statuses(self.json("check", "t.kt", "--all"), "B"), wanted)

    def test_an_error_in_an_unused_declaration_still_rules_a_variant_out(self):
        self.write(kernel("typedef char guard[B == 32 ? 1 : -1];"))
        found = statuses(self.json("check", "t.kt", "--all"), "B")
        self.assertEqual(found, {32: "ok", 64: "compile-error"})

    def test_a_param_with_one_value_stays_out_of_the_lines(self):
        self.write(kernel("static_assert(B == 32);"))
        for command in (["run", "--device=cpu"], ["query", "--device=cpu"], ["check", "--all"]):
            text = self.tuner(*command, "t.kt").stdout
            self.assertIn("B=32", text)
            self.assertNotIn("ONLY", text)
        self.assertEqual(self.query()["best"]["params"], {"B": 32, "ONLY": 7})
        self.assertIn("ONLY=8", self.tuner("check", "t.kt", "--all", "--param", "ONLY=8").stdout)


if __name__ == "__main__":
    unittest.main()
