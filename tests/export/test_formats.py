"""What `tuner export` writes, and when it refuses."""

import json
import shlex
import shutil
import unittest

from tests.export.rig import A100, H100, Forge, Gpu, compile_cpp
from tests.harness import Case, template_text
from tests.tools import module_folder, run

TEMPLATE = """
    % size n = 1000
    % verify n = 1
    % param BLOCK = 32, 64, 128
    % param SHIFT = 0, -3
    % param GAIN = 0.5f, -1e-3f
    % param FAST = false, true
    % param INDEX = int, unsigned long long
    % param MODE = plain, tiled
    % in float x[n]
    % out float y[n]
    % scratch float spare[BLOCK * 2]
    % options --maxrregcount={BLOCK}
    % launch copy<<<ceil_div(n, BLOCK), BLOCK, 4 * BLOCK>>>(y, x, spare, n)
    % expect y[i] = x[i]
    #include "copy.cuh"
"""
KERNEL = """
    __global__ void copy(float* y, const float* x, float*, int n) {
      const INDEX i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] = x[i];
    }
"""
ODD_PARAMS = {"BLOCK": 128, "SHIFT": -3, "GAIN": "-1e-3f", "FAST": True}
ODD_PARAMS |= {"INDEX": "unsigned long long", "MODE": "tiled"}
FORMATS = ("launcher", "config", "defines", "json")
ONE = ("--gpu", "H100", "--size", "n=1000")


def setUpModule():
    global forge, sources
    sources = module_folder()
    (sources / "t.kt").write_text(template_text(TEMPLATE))
    (sources / "copy.cuh").write_text(template_text(KERNEL))
    forge = Forge(sources / "t.kt")
    forge.add(H100, {"n": 1000}, {"BLOCK": 64}, "small")
    forge.add(H100, {"n": 1 << 20}, ODD_PARAMS, "large")
    forge.add(A100, {"n": 1000}, {"BLOCK": 128}, "other")
    forge.save(sources / "tuning.json")


class Export(Case):
    def setUp(self):
        super().setUp()
        shutil.copytree(sources, self.folder, dirs_exist_ok=True)
        self.dump = self.folder / "tuning.json"

    def export(self, *options, template="t.kt", cache="tuning.json", code=0):
        return self.tuner("export", "--cache", cache, *options, "--", template, code=code)

    def edit(self, name, old, new):
        path = self.folder / name
        self.assertIn(old, path.read_text())
        path.write_text(path.read_text().replace(old, new))

    def compile(self, source, *options):
        (self.folder / "main.cpp").write_text(source, encoding="utf-8")
        compile_cpp("main.cpp", *options, cwd=self.folder)


class Formats(Export):
    def test_the_config_header_is_all_constexpr(self):
        self.export("--format", "config", "-o", "t.hpp")
        self.compile(
            """
            #define BLOCK 1  // As in a program that compiles the kernel with -D.
            #include "t.hpp"
            static_assert(BLOCK == 1);
            #undef BLOCK
            using namespace tuned::t;
            constexpr const Config& small = *find("NVIDIA H100 80GB HBM3", 2000);
            static_assert(small.params.BLOCK == 64 && small.sizes.n == 1000 && !small.is_default);
            static_assert(small.grid(2000).x == 32 && small.block(2000).x == 64);
            static_assert(small.shared_bytes(2000) == 256 && small.spare_bytes(2000) == 512);
            constexpr Params odd = find("NVIDIA H100 80GB HBM3", 1 << 22)->params;
            static_assert(odd.SHIFT == -3 && odd.GAIN == -1e-3f && odd.FAST);
            static_assert(odd.INDEX == "unsigned long long" && odd.MODE == "tiled");
            static_assert(find("NVIDIA A100", 1)->params.BLOCK == 128);
            static_assert(find("another", 1)->is_default && default_params.BLOCK == 32);
            static_assert(find("NVIDIA A100", 1LL << 31) == nullptr);
            """,
            "-fsyntax-only",
        )

    def test_defines_are_for_one_device_and_size(self):
        done = self.export("--format", "defines", *ONE)
        expected = "-DBLOCK=64 -DSHIFT=0 -DGAIN=0.5f -DFAST=false -DINDEX=int -DMODE=plain"
        expected += " -DMODE_IS_plain=1 -DMODE_IS_tiled=0 --maxrregcount=64"
        self.assertLessEqual(set(expected.split()), set(done.stdout.split()))
        self.assertNotIn("warning", done.stderr)
        self.assertIn("--gpu", self.export("--format", "defines", code=2).stderr)
        two = ("--gpu", "H100", "--size", "n=1,2")
        self.assertIn("--size", self.export("--format", "defines", *two, code=2).stderr)

    def test_defines_warn_of_a_value_that_a_shell_would_split(self):
        done = self.export("--format", "defines", "--gpu", "H100", "--size", "n=1 << 20")
        self.assertIn("-DINDEX=unsigned long long", shlex.split(done.stdout))
        self.assertIn("quoted for a shell", done.stderr)

    def test_json_has_each_device_and_size(self):
        results = json.loads(self.export("--format", "json").stdout)["results"]
        rows = [
            (r["device"]["name"], r["sizes"]["n"], r["params"]["BLOCK"], r["launches"][0]["grid"])
            for r in results
        ]
        large, small = (H100.name, 1 << 20, 128, [8192, 1, 1]), (H100.name, 1000, 64, [16, 1, 1])
        self.assertEqual(rows, [(A100.name, 1000, 128, [8, 1, 1]), large, small])
        self.assertEqual(results[1]["params"], {**ODD_PARAMS, "GAIN": -1e-3})

    def test_options_narrow_what_is_exported(self):
        (result,) = json.loads(self.export("--format", "json", *ONE).stdout)["results"]
        self.assertEqual((result["device"]["name"], result["sizes"]), (H100.name, {"n": 1000}))
        self.assertIn("nothing is stored", self.export("--gpu", "B200", code=1).stderr)
        self.assertIn("--l2", self.export("--l2", "warm", code=1).stderr)

    def test_a_range_is_exported_with_its_verdict(self):
        dump = json.loads(self.dump.read_text())
        dump["tasks"][0]["verdict"]["details"]["range"] = {"least": [2], "most": [[4000]]}
        self.dump.write_text(json.dumps(dump))
        (result,) = json.loads(self.export("--format", "json", *ONE).stdout)["results"]
        self.assertEqual(result["range"], {"least": {"n": 2}, "most": [{"n": 4000}]})
        self.assertIn("checked from n=2 to n=4000", self.export().stdout.partition("#")[0])

    def test_every_format_passes_on_the_warnings_of_a_verdict(self):
        dump = json.loads(self.dump.read_text())
        dump["tasks"][0]["verdict"]["details"]["warnings"] = ["the clock was throttled"]
        self.dump.write_text(json.dumps(dump))
        for format in FORMATS:
            self.assertIn("the clock was throttled", self.export("--format", format, *ONE).stderr)

    def test_a_verdict_of_earlier_checks_serves_any_size_with_a_notice(self):
        far = ("--gpu", "A100", "--size", "n=1 << 30")
        query = ("query", "t.kt", "--cache", "tuning.json", *far)
        self.assertEqual(self.tuner(*query).stderr + self.export(*far).stderr, "")
        dump = json.loads(self.dump.read_text())
        for task in dump["tasks"]:
            del task["verdict"]["details"]["checks"], task["verdict"]["details"]["range"]
        self.dump.write_text(json.dumps(dump))
        for done in (self.tuner(*query), *(self.export(*far, "--format", f) for f in FORMATS)):
            self.assertIn("the next `tuner run` will check it by the new rules", done.stderr)
            self.assertRegex(done.stdout, 'BLOCK(=|": )128')

    def test_a_problem_that_is_asked_for_but_not_served_is_named(self):
        self.edit("t.kt", "#pragma tuner in ", "#pragma tuner require n > 5\n#pragma tuner in ")
        done = self.export("--format", "json", "--gpu", "H100", "--size", "n=3,1000")
        self.assertRegex(done.stderr, "warning: the export leaves out 1 problem .* at n=3")
        self.assertEqual(len(json.loads(done.stdout)["results"]), 1)

    def test_templates_of_one_name_are_told_apart_by_paths_that_need_not_exist(self):
        expected = self.export().stdout
        dump = json.loads(self.dump.read_text())
        (source,) = dump["sources"]
        dump["sources"] = [{**source, "path": "/gone/t.kt"}]
        dump["sources"].append({**source, "path": "/lost/t.kt", "key": "0" * 32})
        self.dump.write_text(json.dumps(dump))
        (self.folder / "t.kt").unlink()
        self.assertIn("/gone/t.kt, /lost/t.kt", self.export(template="t", code=2).stderr)
        self.assertEqual(self.export(template="/gone/t.kt").stdout, expected)
        self.assertIn("other source", self.export(template="/lost/t.kt", code=1).stderr)
        self.assertIn("no template", self.export(template="/other/t.kt", code=2).stderr)

    def test_a_dash_is_stdout(self):
        self.assertEqual(self.export("-o", "-").stdout, self.export().stdout)

    def test_a_launcher_says_what_it_was_made_from_and_needs_nothing_to_link(self):
        self.export("-o", "t.hpp")
        banner = (self.folder / "t.hpp").read_text().partition("#")[0]
        for fact in (forge.cpu["sources"][0]["key"], H100.key, A100.key, "n=1000", "BLOCK=64"):
            self.assertIn(fact, banner)
        self.compile(
            """
            #define T float
            #define ceil_div(a, b) (((a) + (b) - 1) / (b))
            #define check(call) void(call)
            #include "t.hpp"
            #include "t.hpp"
            static_assert(ceil_div(5, sizeof(T)) == 2);
            int main() { return tuned::t::launch(1, nullptr, nullptr, nullptr, 0) ? 1 : 0; }
            """,
            "-ldl",
            "-pthread",
        )
        run(self.folder / "a.out")

    @unittest.skipUnless(shutil.which("nvcc"), "there is no nvcc")
    def test_nvcc_takes_both_headers_without_a_warning(self):
        for format in ("launcher", "config"):
            self.export("--format", format, "-o", f"{format}.hpp")
        source = """
            #include "config.hpp"
            #include "launcher.hpp"
            __global__ void kernel() {}
            bool both(cudaStream_t stream) {
              const tuned::t::Config& config = *tuned::t::find("another", 9);
              kernel<<<config.grid(9), config.block(9), config.shared_bytes(9)>>>();
              return bool(tuned::t::launch(9, nullptr, nullptr, nullptr, 0, stream));
            }
        """
        flags = ["-std=c++17", "-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra,-Werror"]
        run("nvcc", *flags, "-c", self.write(source, "main.cu"), cwd=self.folder)

    def test_a_cpus_verdicts_are_marked_and_never_launched(self):
        self.dump.write_text(json.dumps(forge.cpu))
        for format in FORMATS:
            self.assertIn("CPU's verdicts", self.export("--format", format).stderr)
        header = self.export().stdout
        self.assertIn(" ptx_0[]", header)
        self.assertNotIn(" cubin_0[]", header)


class Trust(Export):
    def test_the_bytes_depend_on_neither_the_place_nor_the_form_nor_the_order(self):
        elsewhere = self.folder / "other place é"
        shutil.copytree(sources, elsewhere)
        dump = json.loads(self.dump.read_text())
        for part in ("devices", "tasks"):
            dump[part].reverse()
        (elsewhere / "tuning.json").write_text(json.dumps(dump))
        self.tuner("cache", "merge", elsewhere / "tuning.json")
        for format in FORMATS:
            options = ("--format", format, *(ONE if format == "defines" else ()))
            moved = self.export(*options, template=elsewhere / "t.kt", cache=self.cache)
            self.assertEqual(self.export(*options).stdout, moved.stdout)

    def test_a_dump_of_the_verdicts_keeps_what_limits_them(self):
        self.edit("copy.cuh", "y[i] = x[i]", "y[i] = x[i] + (n == 77)")
        tune = ("run", "t.kt", "--device", "cpu", "--budget", "1")
        self.tuner(*tune)
        self.tuner(*tune, "--size", "n=77", code=1)
        self.tuner("cache", "dump", "--verdicts", "-o", "tuning.json", "--force")
        from_dump = self.export("--format", "json").stdout
        self.assertTrue(json.loads(from_dump)["results"][0]["tuned_size_only"])
        self.assertEqual(from_dump, self.export("--format", "json", cache=self.cache).stdout)

    def test_check_fails_on_a_missing_or_outdated_file_and_writes_nothing(self):
        header = self.folder / "t.hpp"
        self.assertIn("missing", self.export("-o", header, "--check", code=1).stderr)
        self.assertFalse(header.exists())
        self.export("-o", header)
        self.export("-o", header, "--check")
        saved = b"\xef\xbb\xbf" + header.read_bytes().replace(b"\n", b"\r\n")
        header.write_bytes(saved)
        self.export("-o", header, "--check")
        self.edit("tuning.json", '"BLOCK": 64', '"BLOCK": 128')
        self.assertIn("out of date", self.export("-o", header, "--check", code=1).stderr)
        self.assertEqual(header.read_bytes(), saved)

    def test_results_for_other_source_are_refused_and_the_old_file_stays(self):
        (self.folder / "t.hpp").write_text("old")
        self.edit("copy.cuh", "i < n", "i + 1 < n")
        for format in FORMATS:
            done = self.export("--format", format, "-o", "t.hpp", code=1)
            self.assertIn("for other source", done.stderr)
        self.assertEqual((self.folder / "t.hpp").read_text(), "old")

    def test_reordered_buffers_are_other_source(self):
        lines = ["#pragma tuner in float x[n]\n", "#pragma tuner out float y[n]\n"]
        self.edit("t.kt", "".join(lines), "".join(reversed(lines)))
        self.assertIn("for other source", self.export(code=1).stderr)

    def test_a_comment_or_a_wider_list_changes_nothing(self):
        before = self.export().stdout
        self.edit("t.kt", "32, 64, 128", "32, 64, 128, 256  // More.")
        self.assertEqual(self.export().stdout, before)

    def test_a_verdict_that_the_template_no_longer_allows_is_left_out(self):
        self.edit("t.kt", "32, 64, 128", "32, 64")
        done = self.export("--format", "json")
        self.assertEqual([r["params"]["BLOCK"] for r in json.loads(done.stdout)["results"]], [64])
        self.assertIn("a device is left out", done.stderr)

    def test_an_input_is_never_overwritten(self):
        for name in ("t.kt", "copy.cuh", "tuning.json"):
            self.assertIn("made from", self.export("-o", f"./{name}", code=2).stderr)
            self.assertEqual((self.folder / name).read_bytes(), (sources / name).read_bytes())

    def test_bad_requests_are_named(self):
        self.assertIn("no format 'c'", self.export("--format", "c", code=2).stderr)
        self.assertIn("-o FILE", self.export("--check", code=2).stderr)
        self.assertIn("t.kt/t.hpp", self.export("-o", "t.kt/t.hpp", code=2).stderr)
        self.assertIn("no cache at 'none.db'", self.export(cache="none.db", code=1).stderr)

    def test_a_verdict_without_its_code_is_refused(self):
        dump = json.loads(self.dump.read_text())
        for task in dump["tasks"]:
            task["verdict"]["image_base64"] = ""
        self.dump.write_text(json.dumps(dump))
        self.assertIn("lacks its code", self.export(code=1).stderr)


class Names(Export):
    def test_any_name_of_a_template_or_a_device_gives_valid_cpp(self):
        device = 'a "GPU" */ ??/ \\ é\n#error\\'
        literal = '"' + "".join(f"\\{byte:03o}" for byte in device.encode()) + '"'
        namespaces = {"my-copy v1.2": "my_copy_v1_2", "2d": "_2d", "new": "new_", "é": "xc3xa9"}
        namespaces |= {"std": "std_", "linux": "linux_", "rt": "rt", 'a"\\': "a__"}
        namespaces |= {
            "assert": "assert",
            "launch": "launch",
            "size_t": "size_t",
            "int8_t": "int8_t",
        }
        text = self.dump.read_text().replace(H100.name, json.dumps(device)[1:-1])
        source = ""
        for number, (name, namespace) in enumerate(namespaces.items()):
            shutil.copy(self.folder / "t.kt", self.folder / f"{name}.kt")
            self.dump.write_text(text.replace('"template": "t"', f'"template": {json.dumps(name)}'))
            for format in ("launcher", "config"):
                self.export(
                    "--format", format, "-o", f"{format}{number}.hpp", template=f"{name}.kt"
                )
                source += f'#include "{format}{number}.hpp"\n'
            source += (
                f"static_assert(tuned::{namespace}::find({literal}, 9)->params.BLOCK == 64);\n"
            )
            source += f"static_assert(sizeof(&tuned::{namespace}::launch) != 0);\n"
        self.compile(source, "-std=gnu++20", "-fsyntax-only")

    def test_names_in_a_template_do_not_clash_with_the_generated_code(self):
        template = """
            % size (stream, line, rt) = (4, 1, 1)
            % verify (stream, line, rt) = (1, 1, 1)
            % fixed Shape = -1
            % param Params = 1, 2
            % param find = 1
            % in float workspace[stream]
            % value int launcher_detail = 1
            % value int errno = 0
            % scratch int RTLD_NOW[1]
            % out float launch[stream]
            % scratch float shared[1]
            % launch k<<<1, stream>>>(launch, workspace, shared, launcher_detail, errno)
            % expect launch[i] = workspace[i]
            __global__ void k(float* y, const float* x, float*, int, int) {
              y[threadIdx.x] = x[threadIdx.x];
            }
        """
        names = Forge(self.folder / self.write(template, "names.kt"))
        names.add(Gpu("G"), {"stream": 4, "line": 1, "rt": 1, "Shape": -1}, {"Params": 2}, "code")
        names.save(self.dump)
        self.export("-o", "launcher.hpp", template="names.kt")
        done = self.export("--format", "defines", template="names.kt")
        self.assertIn("-Dfind may not reproduce the tuned build", done.stderr)
        self.export("--format", "config", "-o", "config.hpp", template="names.kt")
        self.compile(
            """
            #include "config.hpp"
            #include "launcher.hpp"
            static_assert(tuned::names::Shape_minus_1::find("G", 4, 1, 1)->params.Params_ == 2);
            auto result = tuned::names::launch(4, 1, 1, nullptr, 1, 0, nullptr, nullptr, 0);
            """,
            "-fsyntax-only",
        )


if __name__ == "__main__":
    unittest.main()
