"""An imported template launches the kernel as Kernel Tuner or KTT would."""

import gzip
import json
import math
import struct
import unittest

from tests.formats.problems import ImportCase, problem, scalar, vector
from tests.harness import statuses

SMOOTH = """
    #ifndef kernel_tuner
    #define block_size_x 0
    #define tile 0
    #endif
    static_assert(block_size_y == 1 && grid_size_x * block_size_x * tile >= 1000, "");
    __constant__ float weights[8];
    __global__ void smooth(float* y, const float* x, int n%s) {
      for (int k = 0; k < tile; ++k) {
        int i = (blockIdx.x * tile + k) * block_size_x + threadIdx.x;
        if (i < n) y[i] = weights[0] * x[i] + weights[2] * x[i + 2] + (tile == 3);
      }
    }
"""


def smoothing():
    return problem(
        {"block_size_x": "[32, 64]", "tile": "[1, 2, 3]", "width": "[3]"},
        ["block_size_x * tile / 2 <= 48", "block_size_x < 64"],
        KernelName="smooth",
        KernelFile="src/smooth.cu",
        CompilerOptions=["-std=c++11"],
        LocalSize={"X": "block_size_x"},
        GlobalSize={"X": "12345"},
        ProblemSize=[1000],
        GridDivX=["block_size_x", "tile"],
        Arguments=[
            vector("y", "ProblemSize[0]", "WriteOnly", FillType="Constant", FillValue=0),
            vector(
                "x", "ProblemSize[0] + max(width) - 1", "ReadOnly", FillType="Constant", FillValue=3
            ),
            scalar("n", "int32", 1000),
            vector("weights", 3, "ReadOnly", MemType="Constant", FillType="Constant", FillValue=2),
        ],
        ReferenceArguments=[{"TargetName": "y", "FillType": "Constant", "FillValue": 12}],
    )


class ImportTest(ImportCase):
    def test_settings_and_type_names_reach_the_kernel(self):
        source = """
            static_assert(PRECISION == 32, "");
            template <class T> __global__ void k(float3* y, int iterations) {
              y[threadIdx.x] = {sizeof(T), PRECISION, float(iterations)};
            }
        """
        self.write(source, "k.cu")
        document = problem(
            {"PAIR": {"Values": "[(1, 2), (2, 2)]", "Default": [2, 2]}},
            KernelTypeNames=["double"],
            LocalSize={"X": "dataSize"},
            Arguments=[
                vector("y", "dataSize", "WriteOnly", Type="float3"),
                scalar("iterations", "int32", 5),
            ],
            ReferenceArguments=[
                {"TargetName": "y", "FillType": "Generator", "DataSource": "[8, 32, 5][i % 3]"}
            ],
        )
        document["BenchmarkConfig"] = {"PRECISION": 32, "dataSize": 7, "iterations": 10}
        result = self.imported(document)
        self.assertIn("PAIR_index = 0, 1 default 1", result["text"])
        self.assertIn("y[7 * 3]", result["text"])
        self.assertRegex(result["text"], r"expect +y\[i\]")
        self.assertEqual(statuses(self.tune(), "PAIR_index"), {0: "ok", 1: "ok"})

    def test_a_problem_of_kernel_tuner_is_tuned(self):
        self.write(SMOOTH % "", "src/smooth.cu")
        self.assertEqual(self.imported(smoothing())["space"], 3)
        result = self.tune()
        self.assertEqual(statuses(result, "tile"), {1: "ok", 2: "ok", 3: "wrong"})
        (launch,) = result["best"]["launches"]
        self.assertEqual(launch["grid"], [{1: 32, 2: 16}[result["best"]["params"]["tile"]], 1, 1])
        self.assertEqual(launch["block"], [32, 1, 1])

    def test_constant_memory_is_an_argument_too_if_the_kernel_takes_it(self):
        self.write(SMOOTH % ", float* filter", "src/smooth.cu")
        self.assertIn("(y, x, n, weights)", self.imported(smoothing())["text"])
        self.assertEqual(self.json("check", "t.kt")["variants"][0]["status"], "ok")

    def test_a_problem_of_ktt_is_tuned(self):
        source = """
            __global__ void k(double* y, const float2* x, const int* step, float by) {
              extern __shared__ float room[];
              int i = blockIdx.x * blockDim.x + threadIdx.x;
              y[i] = by * (x[i].x + x[i].y) + step[i] + OFFSET;
            }
        """
        self.write(source, "k.cu")
        (self.folder / "x.bin").write_bytes(struct.pack("<128f", *range(128)))
        document = problem(
            {"B": "[16, 32]"},
            GlobalSizeType="OpenCL",
            GlobalSize={"X": "64"},
            LocalSize={"X": "B"},
            SharedMemory=256,
            CompilerOptions=["-D", "OFFSET=(1 + 1)"],
            Arguments=[
                vector("", 64, "WriteOnly", Type="double"),
                vector(
                    "x", 64, "ReadOnly", Type="float2", FillType="BinaryRaw", DataSource="x.bin"
                ),
                vector(
                    "i", 64, "ReadOnly", Type="int32", FillType="Generator", DataSource="-i // 2"
                ),
                scalar("default", "float", 0.5),
            ],
        )
        document["KernelSpecification"]["ReferenceArguments"] = [
            {
                "TargetName": "",
                "FillType": "Generator",
                "DataSource": "(4 * i + 1) / 2 + -i // 2 + 2",
                "ValidationMethod": "SideBySideComparison",
                "ValidationThreshold": 1e-6,
            }
        ]
        result = self.imported(document)
        self.assertEqual(result["not_carried_over"], [])
        self.assertIn("expect   y[i] =", result["text"])
        tuned = self.tune()
        self.assertEqual(statuses(tuned, "B"), {16: "ok", 32: "ok"})
        (launch,) = tuned["best"]["launches"]
        self.assertEqual(
            (launch["grid"][0] * launch["block"][0], launch["shared_bytes"]), (64, 256)
        )

    def test_generators_have_the_values_that_python_gives(self):
        self.write(
            "__global__ void k(double* y, const double* x) { y[threadIdx.x] = x[threadIdx.x]; }",
            "k.cu",
        )
        for source in (
            "0.5 * (i // 3) if i % 3 else -i / 4",
            "(i - 9) // 2.5 + (7 - i) % -4 + (i - 20) % 1.5",
            "max(i, 3, 20 - i) + abs(5 - i) + round(i / 2) + int(-i / 3) + (i ** 2 >> 1 & 5)",
            "[0.5, 2, i][i % 3] + (i in (1, 4) or 2 < i <= 3) + (i % 2 and 2.5) + (not i)",
            "math.sin(math.pi * i / 7) + math.sqrt(i) + 2 ** (i % 5 - 2) + math.ceil(i / 7)",
        ):
            right = [eval(source, {"math": math, "i": i}) for i in range(32)]
            (self.folder / "y.bin").write_bytes(struct.pack("<32d", *right))
            x = vector("x", 32, "ReadOnly", Type="double", FillType="Generator", DataSource=source)
            reference = {"TargetName": "y", "FillType": "BinaryRaw", "DataSource": "y.bin"}
            document = problem(
                {"P": "[1]"},
                LocalSize={"X": "32"},
                Arguments=[vector("y", 32, "WriteOnly", Type="double"), x],
                ReferenceArguments=[{**reference, "ValidationThreshold": 1e-12}],
            )
            with self.subTest(source):
                result = self.json("import", self.save(document), "-o", "t.kt", "--force")
                self.assertEqual(result["not_carried_over"], [])
                self.assertEqual(statuses(self.tune(), "P"), {1: "ok"})

    def test_without_python_it_says_so(self):
        self.env["PATH"] = str(self.folder)
        self.assertIn("needs python3", self.tuner("import", self.save(problem({})), code=3).stderr)

    def test_grids(self):
        params = {"block_size_x": "[8]", "block_size_y": "[4]", "T": "[3]"}
        for fields, wanted in [
            ({"ProblemSize": [1, 9]}, "dim3(1, ceil_div(problem_size_y, block_size_y))"),
            ({"ProblemSize": "T * 5", "GridDivX": ["T", 2]}, "ceil_div(T * 5, T * 2)"),
            ({"GlobalSize": {"X": "100 / T", "Z": "T"}}, "dim3(100 / T, 1, T)"),
        ]:
            with self.subTest(wanted):
                self.assertIn(f"k<<<{wanted}, ", self.imported(problem(params, **fields))["text"])

    def test_what_is_not_carried_over_is_named(self):
        document = problem(
            {"nvml_gr_clock": "[1000]", "P": "[1, 2]"},
            Language="OpenCL",
            KernelFile="gone.cl",
            CompilerOptions=["-O3 --use_fast_math", "-arch", "sm_70"],
            Profiling=True,
            Arguments=[vector("x", "P * 10", "ReadOnly", FillType="BinaryHDF")],
        )
        document["Search"] = {"Name": "pso"}
        document["Budget"] = [{"Type": "ConfigurationFraction", "BudgetValue": 0.5}]
        done = self.tuner("import", self.save(document))
        words = "nvml_gr_clock OpenCL gone.cl -O3 sm_70 Profiling BinaryHDF pso P...10"
        for word in words.split():
            self.assertRegex(done.stderr, f"not carried over: .*{word}")
            self.assertRegex(done.stdout, f"// .*{word}")
        for kept in ("options  --use_fast_math\n", "x[20]", "--budget=1\n"):
            self.assertIn(kept, done.stdout)

    def test_a_reference_goes_with_the_data_that_it_is_for(self):
        self.write("__global__ void k(float* y, const float* x) { y[0] = 2 * x[0]; }", "k.cu")
        output = vector("y", 1, "WriteOnly", FillType="Constant", FillValue=0)
        reference = {"TargetName": "y", "FillType": "Constant", "FillValue": 6}
        for fill, is_kept in [
            ({"FillType": "Generator", "DataSource": "i + 3"}, True),
            ({"FillType": "Generator", "DataSource": "unknown(i)"}, False),
            ({"FillType": "BinaryRaw", "DataSource": "gone.bin"}, False),
            ({"FillType": "Random", "FillValue": 1, "RandomSeed": 5}, False),
        ]:
            arguments = [output, vector("x", 1, "ReadOnly", **fill)]
            document = problem({"P": "[1]"}, Arguments=arguments, ReferenceArguments=[reference])
            result = self.imported(document)
            self.assertEqual("tuner expect" in result["text"], is_kept, fill)
            self.assertEqual("other data in x" in str(result["not_carried_over"]), not is_kept)
        self.tune_right(None)
        arguments = [
            vector("y", 1, "WriteOnly", FillType="Generator", DataSource="unknown(i)"),
            vector("x", 1, "ReadOnly", FillType="Constant", FillValue=3),
        ]
        document = problem({"P": "[1]"}, Arguments=arguments, ReferenceArguments=[reference])
        self.assertNotIn("tuner expect", self.imported(document)["text"])

    def test_constant_memory_without_a_symbol_is_an_input(self):
        self.write("__global__ void k(const float* x) {}", "k.cu")
        argument = vector("x", 4, "ReadOnly", MemType="Constant")
        text = self.imported(problem({"P": "[1]"}, Arguments=[argument]))["text"]
        self.assertRegex(text, r"tuner in +float x\[4\]")
        self.tuner("check", "t.kt")

    def test_a_mistake_in_the_kernel_is_shown(self):
        self.write("#define P 4\n__global__ void k() {}", "k.cu")
        error = self.tuner("import", self.save(problem({"P": "[1, 2]"}))).stderr
        self.assertRegex(error, r"k\.cu:1:9: error: the source redefines")

    def test_paths_lead_from_the_template(self):
        self.write("#include <deep.h>\n__global__ void k() {}", "k.cu")
        self.write("", "my headers/deep.h")
        (self.folder / "out").mkdir()
        name = self.save(problem({"P": "[1]"}, CompilerOptions=["-Imy headers"]))
        self.tuner("import", name, "-o", "out/t.kt")
        self.assertEqual(self.json("check", "out/t.kt")["variants"][0]["status"], "ok")

    def test_text_from_the_file_adds_no_lines(self):
        text = "x\n#error y\\"
        document = problem({"P": "[1]"}, CompilerOptions=[text], **{text: 1})
        document["KernelSpecification"]["Arguments"] = [scalar(text, "int32", 1)]
        self.assertNotRegex(self.imported(document)["text"], r"(?m)^#error|\\$")
        for field in ("KernelName", "KernelFile"):
            self.assertIn("error:", self.rejection(problem({"P": "[1]"}, **{field: text})))

    def test_the_file_may_be_saved_in_other_ways(self):
        text = json.dumps(problem({"P": "[1, 2, 3]"}), indent=1).replace("\n", "\r\n")
        for contents in (
            text.encode("utf-8-sig"),
            text.encode("utf-16"),
            gzip.compress(text.encode()),
        ):
            (self.folder / "p.json").write_bytes(contents)
            self.assertEqual(self.json("import", "p.json")["space"], 3)

    def test_other_files_are_refused(self):
        for contents, reason in [
            ("", "ends too soon"),
            ('{"ConfigurationSpace": {', "ends too soon"),
            ('{\n"a": 1,}', "p.json:2:8: error: this is not JSON"),
            ("[]", "'ConfigurationSpace' is missing"),
            ('{"results": []}', "tuner replay"),
            ("[" * 100_000, "nest"),
        ]:
            with self.subTest(reason):
                (self.folder / "p.json").write_text(contents)
                self.assertIn(reason, self.tuner("import", "p.json", code=2).stderr)

    def test_no_input_is_overwritten(self):
        name = self.save(problem({"P": "[1]"}))
        for output in (name, "k.cu"):
            before = (self.folder / output).read_text()
            self.tuner("import", name, "-o", output, code=2)
            self.assertEqual((self.folder / output).read_text(), before)


if __name__ == "__main__":
    unittest.main()
