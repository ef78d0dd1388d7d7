"""What nvcc accepts of a kernel's file and of a project's flags compiles with no further hint."""

import shutil
import unittest

from tests.harness import COPY, Case

needs_nvcc = unittest.skipUnless(shutil.which("nvcc"), "there is no nvcc on the PATH")
STORE = "y[i] = x[i];"


def copy(above="", store=STORE):
    head, _, tail = COPY.replace("32, 64, 128", "32").rpartition(STORE)
    return (head + store + tail).replace("    __global__", f"    {above}\n    __global__")


class WithoutNvcc(Case):
    def setUp(self):
        super().setUp()
        self.env["CUDACXX"] = str(self.folder / "absent")

    def compiles_for_both(self, text):
        self.tune_right(text)
        return self.json("check", "t.kt")

    def test_the_flags_of_a_cmake_project(self):
        self.write("#define FORCED 1", "forced.h")
        result = self.compiles_for_both(
            copy("""
    % options -forward-unknown-to-host-compiler -O3 -g -DNDEBUG -std=c++17 -m64 -fopenmp -pthread
    % options "--generate-code=arch=compute_75,code=[compute_75,sm_75]" -arch=native -rdc=true
    % options -Xcompiler=-fPIC -Xcompiler "-Wall -DPASSED=2" -Werror all-warnings -Wno-pedantic
    % options -Xptxas -v,-dlcm=cg -Xptxas "-O3 -warn-spills" --threads 4 -ccbin g++ -dlto
    % options --expt-relaxed-constexpr --extended-lambda -MD -MT k.o -MF k.d -c k.cu -o k.o
    % options -include forced.h --default-stream per-thread -Xfatbin -compress-all
    static_assert(FORCED == 1 && PASSED == 2);""")
        )
        self.assertEqual(result["arch"], "sm_90")
        self.tuner("cache", "dump", "-o", "dump.json")
        self.write("#define FORCED 3", "forced.h")
        self.assertIn("other source", self.query(code=1))
        (self.folder / "t.kt").unlink()
        self.tuner("query", "t", "--device=cpu", "--cache=dump.json")

    def test_rdc_defines_its_macro_and_so_changes_the_key(self):
        def template(flags, wanted):
            branches = "#ifdef __CUDACC_RDC__\n#define RDC 1\n#else\n#define RDC 0\n#endif"
            lines = f"% options {flags}\n{branches}\nstatic_assert(RDC == {wanted});"
            return copy(lines.replace("\n", "\n    "))

        for flags, wanted in (("-rdc=false", 0), ("-dc", 1), ("-rdc true", 1), ("-rdc=true", 1)):
            with self.subTest(flags):
                self.compiles_for_both(template(flags, wanted))
        self.write(template("-O3", 1))
        self.query(code=1)
        self.tuner("check", "t.kt", code=2)

    def test_the_hosts_own_flags_open_no_branch(self):
        macros = ("__OPTIMIZE__", "__SSE2__", "__AVX__", "__FMA__", "__PIC__", "__ARM_NEON")
        lines = [line for name in macros for line in (f"#ifdef {name}", f"#error {name}", "#endif")]
        self.compiles_for_both(copy("\n    ".join(lines)))

    def test_the_flags_and_the_host_code_of_a_pytorch_extension(self):
        self.compiles_for_both(
            copy("""
    % options -D__CUDA_NO_HALF_OPERATORS__ -D__CUDA_NO_HALF_CONVERSIONS__ --compiler-options '-fPIC'
    % in __half scales[4] = i
    #include <torch/extension.h>
    #include <thrust/sort.h>
    torch::Tensor sorted(torch::Tensor x) { thrust::sort(x.begin(), x.end()); return x; }
    PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("sorted", &sorted); }""")
        )

    def test_a_header_of_the_host_still_gives_its_half_type(self):
        above = "#include <cublas_v2.h>\n    cublasHandle_t handle;\n    typedef half Narrow;"
        self.compiles_for_both(
            copy(above, "y[i] = x[i] * float(Narrow(1.0f)) + (__int128(i) >> 99);")
        )

    def test_a_source_may_have_its_own_operators_for_half(self):
        own = """% options -D__CUDA_NO_HALF_OPERATORS__
    #include <cuda_fp16.h>
    __device__ __half operator+(const __half& a, const __half& b) { return __hsub(a, b); }"""
        self.compiles_for_both(copy(own, "y[i] = x[i] + __half2float(__half(1) + __half(1));"))

    def test_a_target_with_features_of_its_own_is_kept(self):
        fence = 'asm volatile("wgmma.fence.sync.aligned;");'
        self.write(copy("% options -gencode arch=compute_90a,code=sm_90a", fence))
        self.assertEqual(self.json("check", "t.kt")["arch"], "sm_90a")
        self.write(copy("% options -gencode arch=compute_80,code=compute_80 -arch=sm_120a"))
        self.assertEqual(self.json("check", "t.kt")["arch"], "sm_90")

    def test_a_macro_with_a_common_name_spares_the_compilers_headers(self):
        defines = "% options -DT=float -Dsize=1\n    % in T unused[4]"
        self.compiles_for_both(copy(defines, "y[i] = T(size) * x[i];"))

    def test_a_param_with_a_common_name_spares_the_code_that_is_added(self):
        names = ("type", "value", "size", "data", "first", "kernel", "block", "T")
        lines = "\n    ".join(f"% fixed {name} = 1" for name in names)
        self.compiles_for_both(copy(lines, f"y[i] = x[i] * {' * '.join(names)};"))

    def test_every_compiler_takes_the_branches_of_nvcc(self):
        self.compiles_for_both(
            copy("""
    #include <cuda.h>
    #if !defined(__NVCC__) || __GNUC__ < 5 || !defined __linux__ || !__CUDACC_RELAXED_CONSTEXPR__
    #error another compiler
    #elif __CUDACC_VER_MAJOR__ < 12 || CUDART_VERSION < 12000 || CUDA_VERSION < 12000
    #error an old toolkit
    #endif""")
        )

    def test_every_compiler_has_the_macros_of_the_headers_and_the_target(self):
        self.compiles_for_both(
            copy("""
    % arch sm_90a
    % options --use_fast_math
    #include <cuda_bf16.h>
    #include <cuda_runtime.h>
    #include <stdint.h>
    #if defined(__USE_FAST_MATH__) || defined(__CUDA_FTZ) || defined(__CUDA_PREC_DIV)
    #error a macro that nvcc lacks
    #elif !defined(__CUDA_ARCH_FEAT_SM90_ALL) || UINTPTR_MAX != UINT64_MAX
    #error another target
    #elif !defined(__CUDA_BF16_H__) || !defined(__CUDA_FP16_TYPES_EXIST__)
    #error no guard
    #endif""")
        )

    def test_an_old_standard_and_the_runtimes_types_in_a_struct(self):
        above = "% options -std=c++03\n    struct Params { int n; cudaStream_t stream; };"
        self.compiles_for_both(copy(above, "{ Params p; p.n = i; y[p.n] = x[i]; }"))

    def test_rare_intrinsics_on_the_cpu_device(self):
        holds = (
            "__vimax3_s32(1, -7, 5) == 5 && __viaddmin_s32_relu(1, -7, 5) == 0",
            "__viaddmax_u32(~0u, 3, 1) == 2 && __vimin3_s16x2(0x1ffff, 0x20001, 0x30001) == 0x1ffff",
            "__vibmax_s16x2(0x1ffff, 1, &high, &low) == 0x10001 && high && !low",
            "__vibmin_u32(3, 3, &low) == 3 && low && __nv_bswap32(0x1020304) == 0x4030201",
            "__half2char_rz(nv_half(-300.f)) == -128 && __half2uchar_rz(nv_half(2.9f)) == 2",
            "fabs(cyl_bessel_i0(1.0) - 1.2660658777520084) < 1e-15 && __fmaf_ieee_rn(2, 3, 1) == 7",
            "fabs(cyl_bessel_i1(-2.0) + 1.590636854637329) < 1e-15 && std::min(M_PIf, 3.f) == 3",
        )
        checks = "".join(f"assert({each}); " for each in holds)
        self.tune_right(copy("#include <cuda_fp16.h>", f"{{ bool high, low; {checks}{STORE} }}"))

    def test_lists_in_flags_and_flags_for_the_host(self):
        for folder in "abc":
            (self.folder / folder).mkdir()
            self.write("", f"{folder}/{folder}.h")
        self.compiles_for_both(
            copy("""
    % options -fPIC -forward-unknown-to-host-compiler -DAA=1,BB=2 -DLIST=3,4 -I a,b -Xcompiler -Ic
    #include <a.h>
    #include <b.h>
    #include <c.h>
    constexpr int list[] = {LIST};
    static_assert(AA == 1 && BB == 2 && list[1] == 4);""")
        )

    def test_the_cpu_device_takes_a_recent_gpus_branch_where_it_can(self):
        branches = "\n    ".join(
            ("", "#if __CUDA_ARCH__ >= 800", "{}", "#else", "{}", "#endif", "")
        )
        self.compiles_for_both(copy(store=branches.format(STORE, "y[i] = 0;")))
        self.compiles_for_both(copy(store=branches.format('asm("exit;");', STORE)))
        self.compiles_for_both(copy("% arch sm_75", branches.format("y[i] = 0;", STORE)))

    def test_the_short_names_of_types_stay_beside_host_code(self):
        self.compiles_for_both(copy("int main() {}", "y[uint(i)] = x[ulong(i)];"))

    def test_host_functions_with_no_telling_name_are_left_out(self):
        self.compiles_for_both(copy("__host__ float draw() { return rand() / float(RAND_MAX); }"))

    def test_the_cpu_device_has_the_headers_that_nvcc_implies(self):
        store = "y[i] = x[i] * ssize_t(M_LOG2E) * std::gcd(2, 3);"
        self.tune_right(copy("#include <numeric>", store))


@needs_nvcc
class WithNvcc(Case):
    def test_it_compiles_what_nvrtc_cannot(self):
        self.write(
            copy(
                "% options -G -Xcompiler '-Wall -O2'\n    #include <stdarg.h>",
                "y[i] = x[i] + ssize_t(M_2_SQRTPI);",
            )
        )
        self.assertGreater(self.json("check", "t.kt")["variants"][0]["registers"], 0)

    def test_a_header_that_only_it_finds_is_read_again_when_it_changes(self):
        self.env["CPATH"] = str(self.folder / "far")
        self.write("constexpr int gain = 1;", "far/gain.h")
        self.tuner("check", self.write(copy("#include <gain.h>\n    static_assert(gain == 1);")))
        self.write("constexpr int gain = 2;", "far/gain.h")
        error = self.tuner("check", "t.kt", code=2).stderr
        self.assertRegex(error, r"^t.kt:8:\d+: error: static assertion")

    def test_what_stops_it_is_named_where_nvrtc_was_no_help(self):
        host_only = "#include <thrust/count.h>\n    #include <thrust/execution_policy.h>"
        store = "y[i] = thrust::count(thrust::seq, x, x + 1, 1.f);"
        self.write(copy(f'#include "gone.h"\n    {host_only}', store))
        self.assertRegex(self.tuner("check", "t.kt", code=2).stderr, r"(?s)gone.h.*-I FOLDER")
        self.write(copy(f"% options -ccbin /absent/g++\n    {host_only}", store))
        self.assertIn("/absent/g++", self.tuner("check", "t.kt", code=3).stderr)

    def test_flags_that_were_quoted_for_its_shell(self):
        self.write(copy("""% options -x cu --compiler-options ''"'"'-fPIC'"'"''"""))
        self.assertEqual(self.json("check", "t.kt")["variants"][0]["compiler"], "nvcc")

    def test_a_call_of_a_host_function_is_named_as_that(self):
        above = (
            "#include <vector>\n    float slow() { return *(float*)cudaGetErrorName(cudaFree(0)); }"
        )
        self.write(copy(above, "y[i] = slow();"))
        self.assertRegex(self.tuner("check", "t.kt", code=2).stderr, r":11:.*__host__ function")
        error = self.tuner("run", "t.kt", "--device=cpu", code=2).stderr
        self.assertRegex(error, r"(?s):11:.*slow.*hint: host code")

    def test_a_typo_is_not_hidden_by_a_header_that_it_lacks(self):
        self.write(copy("#include <torch/absent.h>", "y[i] = typo;"))
        self.assertRegex(
            self.tuner("check", "t.kt", code=2).stderr, r't.kt:10:\d+: error: .*"typo"'
        )


if __name__ == "__main__":
    unittest.main()
