"""The commands, their options and what they say of bad input."""

import unittest

from tests.harness import COPY, ROOT, Case, by_param, statuses, template_text

WIDE = COPY.replace("32, 64, 128", "1..200")


class Commands(Case):
    def test_every_command_has_help(self):
        overview = self.tuner("--help").stdout
        for command in ("run", "check", "query", "devices", "replay", "cache"):
            self.assertIn(command, overview)
            self.assertIn(f"tuner {command}", self.tuner(command, "--help").stdout)
        self.assertIn("tuner cache list", self.tuner("help", "cache", "list").stdout)

    def test_bad_options_name_their_cause(self):
        self.write(COPY)
        for options, cause in {
            ("--device", "gpu"): "'gpu' is not a device",
            ("--strategy", "best"): "unknown strategy",
            ("--budget", "0"): "--budget",
            ("--budget", "-3s"): "--budget",
            ("--budget", "30 seconds"): "500ms, 30s",
            ("--timeout", "soon"): "--timeout",
            ("--l2", "hot"): "--l2",
            ("--size", "m=3"): "m",
            ("--param", "BLOK=3"): "BLOCK",
            ("--frobnicate",): "frobnicate",
        }.items():
            self.assertIn(cause, self.tuner("run", "t.kt", *options, code=2).stderr)
        self.assertIn("no template", self.tuner("run", "absent.kt", code=2).stderr)

    def test_a_param_that_nothing_reads_gets_a_notice(self):
        params = "    % param UNROL = 1, 2\n    % param MAP = row, tile\n    % param ONE = 1"
        template = params + COPY + "    #if MAP_IS_row\n    #endif\n"
        for below in ("", "    #include <cuda_fp16.h>\n"):
            (notice,) = self.tuner("check", self.write(template + below)).stderr.splitlines()
            self.assertIn("t.kt:1: the param UNROL is used by no code", notice)
            self.assertEqual("system header" in notice, bool(below))

    def test_a_rank_that_was_not_given_mpi_says_that_it_tunes_alone(self):
        self.env["PMI_SIZE"] = "3"
        self.assertIn("--mpi would share", self.tuner("run", "absent.kt", code=2).stderr)

    def test_without_a_gpu_only_the_default_device_falls_back(self):
        self.env["CUDA_VISIBLE_DEVICES"] = ""
        self.write(COPY)
        self.assertIn(
            "no GPU can be used", self.tuner("run", "t.kt", "--device", "0", code=3).stderr
        )
        ran = self.tuner("run", "t.kt")
        self.assertIn("no GPU was found", ran.stderr)
        self.assertRegex(ran.stdout, r"^best: BLOCK=\d+, .*\n.*on the CPU")
        self.assertEqual([device["id"] for device in self.json("devices")["devices"]], ["cpu"])

    def test_a_missing_host_compiler_is_exit_3(self):
        self.env["CXX"] = "/nowhere/c++"
        self.assertIn("/nowhere/c++", self.refusal(COPY, code=3))

    def test_the_bundled_copy_is_right_in_every_variant(self):
        options = (
            "--device",
            "cpu",
            "--size",
            "n=9001",
            "--param",
            "BLOCK=64",
            "--param",
            "UNROLL=1,4",
        )
        ran = self.tuner("run", "copy.kt", *options, "--strategy", "exhaustive")
        self.assertIn("bundled", ran.stderr)
        self.assertNotIn("failed", ran.stdout)
        path = ROOT / "kernel_templates/copy.kt"
        self.assertEqual(self.json("run", path, *options)["results"][0]["measured"], 0)

    def test_arguments_are_checked_against_the_signature(self):
        for old, new, cause in (
            ("(y, x, n)", "(y, x)", "takes 3 arguments, but is given 2"),
            ("(y, x, n)", "(y, n, x)", "'n' is a number, which cannot be passed as parameter 2"),
            ("(y, x, n)", "(y, x, 2.5)", "floating-point"),
            ("% in float", "% in double", "a buffer of double"),
            (
                "n = 1000",
                "n = 5000000000",
                "'n' is 5000000000, which does not fit parameter 3 of copy (int n)",
            ),
        ):
            message = self.refusal(COPY.replace(old, new))
            self.assertRegex(message, r"^t.kt:5:\d+: error: .*\n  hint: ")
            self.assertIn(cause, message)
            self.assertEqual(self.tuner("check", "t.kt", code=2).stderr, message)

    def test_a_file_that_is_no_template_is_sent_to_the_command_that_makes_one(self):
        for name, text, command in (
            ("k.cu", "__global__ void k() {}", "tuner init"),
            ("t1.json", '{"General": {}}', "tuner import"),
        ):
            self.assertIn(command, self.tuner("run", self.write(text, name), code=2).stderr)

    def test_compile_errors_point_at_the_users_line(self):
        self.write("__device__ int f() { return nope; }", "inc/a.h")
        for text, place in (
            (COPY.replace("y[i] = x[i];", "y[i] = z[i];"), "t.kt:9:21: error: "),
            (COPY.replace("expect y[i] = x[i]", "expect y[i] = x[i] + w"), "t.kt:6:36: error: "),
            (COPY + '    #include "inc/a.h"\n', "inc/a.h:1:29: error: "),
        ):
            self.assertIn(place, self.refusal(text))
            self.assertIn(place, self.tuner("check", "t.kt", code=2).stderr)

    def test_a_kernel_that_cannot_be_resolved_has_its_candidates_listed(self):
        self.write(COPY.replace("launch copy", "launch kopy"))
        self.assertIn("t.kt:7: __global__ void copy(", self.tuner("check", "t.kt", code=2).stderr)

    def test_a_type_that_changes_with_a_param_cannot_define_the_problem(self):
        text = COPY.replace("% in float", "% require sizeof(Tile) <= 256\n    % in float")
        self.assertIn(
            "Tile changes with a param",
            self.refusal(text + "    struct Tile { float a[BLOCK]; };\n"),
        )

    def test_an_empty_space_blames_its_require(self):
        self.assertRegex(
            self.refusal(COPY + "    % require BLOCK > n\n"),
            r"t.kt:11:\d+: error: no configuration",
        )

    def test_budgets_count_reused_configurations(self):
        self.write(WIDE)
        for strategy in ("random", "hill-climb", "model", "auto", "exhaustive"):
            self.cache.unlink(missing_ok=True)
            runs = [
                self.tune(None, "--strategy", strategy, "--budget", budget)
                for budget in (9, 9, 12, 5)
            ]
            counts = [(run["measured"], run["reused"]) for run in runs]
            self.assertEqual(counts, [(9, 0), (0, 9), (3, 9), (0, 5)], strategy)

    def test_a_seed_fixes_what_random_search_tries(self):
        def tried(seed):
            result = self.tune(
                WIDE, "--strategy", "random", "--budget", 6, "--seed", seed, "--force"
            )
            return sorted(by_param(result, "BLOCK"))

        self.assertEqual(tried(1), tried(1))
        self.assertNotEqual(tried(1), tried(2))

    def test_a_space_too_large_to_list_is_searched_within_a_time_budget(self):
        params = "".join(f"    % param P{k} = 1..100\n" for k in range(6))
        text = params + COPY.replace("(y, x, n)", "(y, x, n + 0 * (P0 + P1 + P2 + P3 + P4 + P5))")
        self.write(text + "    % require (P0 * P1 + P2 * P3 + P4 * P5) % 7 == 0\n")
        result = self.tune(None, "--budget", "2s")
        self.assertTrue(result["space_is_estimate"])
        self.assertAlmostEqual(result["space"] / (3e12 / 7), 1, delta=0.2)
        self.assertIsNotNone(result["best"])
        self.assertIn("an estimated", self.tuner("check", "t.kt").stdout)

    def test_files_as_people_save_them_give_the_same_result(self):
        self.env["LC_ALL"] = "de_DE.UTF-8"
        text = "// Größe ✓\n" + template_text(COPY).replace("= 1000", "= 1000 /* ü */")
        path = self.folder / "mein Ordner é" / 'it\'s "a" copy.kt'
        path.parent.mkdir()
        path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
        ran = self.json("run", path, "--device", "cpu")
        self.assertEqual(ran["template"], 'it\'s "a" copy')
        self.assertEqual(set(statuses(ran["results"][0], "BLOCK").values()), {"ok"})


class Check(Case):
    UNROLLED = """
        % size n = 4096
        % param U = 1..24
        % in float x[n]
        % out float y[n]
        % launch k<<<ceil_div(n, 64 * U), 64>>>(y, x, n)
        % expect y[i] = x[i]
        #if U % 2
        #define ODD
        #endif
        extern "C" __global__ void k(float* y, const float* x, int n) {
          static_assert(U != BAD, "no");
        #ifdef ODD
          __shared__ float stage[64 * U];
          stage[threadIdx.x] = x[0];
          __syncthreads();
          y[0] = stage[n];
        #endif
          for (int j = 0, i = blockIdx.x * 64 * U + threadIdx.x; j < U; ++j, i += 64) y[i] = x[i];
        }
    """

    def test_it_compiles_the_default_and_counts_the_space(self):
        checked = self.json("check", self.write(COPY))
        self.assertEqual((checked["template"], checked["space"]), ("t", 3))
        (variant,) = checked["variants"]
        self.assertEqual((variant["params"], variant["status"]), ({"BLOCK": 32}, "ok"))
        self.assertEqual(
            (variant["spill_bytes"], variant["shared_bytes"], variant["occupancy"]), (0, 0, 0.5)
        )
        self.assertGreater(variant["registers"], 0)
        self.assertFalse(self.cache.exists())

    def test_variants_that_share_a_compile_keep_their_own_macros_and_errors(self):
        for bad in (0, 13):
            self.write(self.UNROLLED.replace("BAD", str(bad)))
            variants = by_param(self.json("check", "t.kt", "--all", "--jobs", 1), "U")
            self.assertEqual(
                [u for u, v in variants.items() if v["status"] != "ok"], [bad] if bad else []
            )
            shared = {u: v["shared_bytes"] for u, v in variants.items() if u != bad}
            self.assertEqual(shared, {u: 256 * u * (u % 2) for u in range(1, 25) if u != bad})

    def test_options_make_different_code_and_spills_are_counted(self):
        self.write("""
            % param REGS = 255, 24
            % param BLOCK = 64, 1024
            % options --maxrregcount={REGS}
            % inout float y[4096]
            % launch k<<<1, BLOCK>>>(y)
            __global__ void k(volatile float* y) {
              float held[100];
              for (int i = 0; i < 100; ++i) held[i] = y[i];
              for (int i = 0; i < 100; ++i) y[i] = held[99 - i];
            }
        """)
        found = {
            (v["params"]["REGS"], v["params"]["BLOCK"]): v
            for v in self.json("check", "t.kt", "--all")["variants"]
        }
        self.assertEqual((found[255, 64]["spill_bytes"], found[24, 64]["registers"]), (0, 24))
        self.assertGreater(found[24, 64]["spill_bytes"], 0)
        self.assertIn("too many registers", found[255, 1024]["message"])

    def test_cub_compiles_above_a_param_named_t_and_breaks_with_a_hint_below_it(self):
        includes = "#include <type_traits>\n#include <cub/block/block_reduce.cuh>\n"
        params = "% param T = float\n% param N = 32, 64, 128\n"
        rest = template_text("""
            % inout float y[128]
            % launch k<<<1, N>>>(y)
            __global__ void k(float* y) {
              static_assert(std::is_same_v<T, float>, "");
              __shared__ cub::BlockReduce<T, N>::TempStorage space;
              y[0] = cub::BlockReduce<T, N>(space).Sum(y[threadIdx.x]);
            }
        """)
        self.write(includes + params + rest)
        checked = self.json("check", "t.kt", "--all", "--jobs", 1)
        self.assertEqual(set(statuses(checked, "N").values()), {"ok"})
        self.write(params + includes + rest)
        self.assertIn("above the `param`", self.tuner("check", "t.kt", code=2).stderr)

    def test_arch_limits_the_targets(self):
        self.write(COPY + "    % arch sm_90a\n")
        self.assertEqual(self.json("check", "t.kt")["arch"], "sm_90a")
        self.assertIn(
            "runs only on sm_90a", self.tuner("check", "t.kt", "--arch", "sm_80", code=2).stderr
        )
        self.assertIn(
            "not an architecture", self.tuner("check", "t.kt", "--arch", "9", code=2).stderr
        )


class Replay(Case):
    def test_it_finds_the_best_row_and_tries_none_twice(self):
        rows = [
            f"{a},{b},{'' if a == b else 1 + abs(a - 5) + abs(b - 2)}"
            for a in range(8)
            for b in range(8)
        ]
        (self.folder / "s.csv").write_text("\n".join(["a,b,time_ms", *rows]))
        replayed = self.json("replay", "s.csv", "--strategy", "model", "--batch", 4)
        self.assertEqual(sorted(replayed["trace"]), list(range(64)))
        self.assertEqual(replayed["best"]["params"], {"a": 5, "b": 2})

    def test_compile_times_are_added_up_and_must_match_the_space(self):
        (self.folder / "s.csv").write_text("a,b,time_ms\n1,1,3\n1,2,2\n2,1,4\n")
        (self.folder / "c.csv").write_text("a,time_ms\n1,100\n2,50\n")
        (self.folder / "z.csv").write_text("z,time_ms\n1,100\n")
        self.assertEqual(self.json("replay", "s.csv", "--compile-times=c.csv")["compile_ms"], 150)
        refused = self.tuner("replay", "s.csv", "--compile-times=z.csv", code=2)
        self.assertIn("z.csv: no row with a time matches", refused.stderr)


if __name__ == "__main__":
    unittest.main()
