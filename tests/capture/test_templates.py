import sqlite3
import struct
import unittest

from tests.capture.rig import CaptureCase, elements

TRANSPOSES = """
    pool = allocate(2 << 20)
    for step, (rows, cols) in enumerate([(24, 40), (50, 70), (9, 33), (50, 70), (50, 70)]):
        x = fill(pool + 512, range(rows * cols))
        grid = (-(-cols // 16), -(-rows // 4))
        launch("transpose", grid, (8, 4), "P P i i i i", pool + 65536, x, rows, cols, cols, step)
    launch("transpose_int", 1, 1, "P P i i i i", pool, pool + 4, 1, 1, 1, 0)
"""


class Templates(CaptureCase):
    def test_a_launch_becomes_a_template_that_runs_unedited(self):
        self.assertIn("next: tuner run t.kt", self.capture("saxpy", "saxpy(1000)"))
        self.assert_has(
            "size n = 1000",
            "param BLOCK = 32, 64, 128, 256, 512, 1024 default 128",
            'in float x[n] = file("t.x.npy")',
            'inout float y[n] = file("t.y.npy")',
            "value float a = 2.0f",
            "launch saxpy<<<ceil_div(n, BLOCK), BLOCK>>>(n, a, x, y)",
            'expect y = file("t.y.expected.npy")',
        )
        self.assertEqual(elements(self.folder / "t.y.npy", "f"), [1] * 1000)
        expected = elements(self.folder / "t.y.expected.npy", "f")
        self.assertEqual(expected, [2 * i + 2 for i in range(1000)])
        self.assertEqual(self.files(), ["t.kt", "t.x.npy", "t.y.expected.npy", "t.y.npy"])
        modes = {(self.folder / name).stat().st_mode & 0o777 for name in self.files()}
        self.assertEqual(modes, {0o600})
        self.assert_runs()

        secret = struct.pack("4f", 500.5, 501.5, 502.5, 503.5)
        self.assertIn(secret, (self.folder / "t.x.npy").read_bytes())
        stored = "".join(sqlite3.connect(self.cache).iterdump()).lower()
        self.assertNotIn(secret.hex(), stored)
        self.assertNotIn(b"NUMPY".hex(), stored)
        self.assertNotIn("NUMPY", self.tuner("cache", "dump", "--all").stdout)

    def test_capturing_again_replaces_only_what_was_not_edited(self):
        self.capture("saxpy", "saxpy(10)")
        self.capture("saxpy", "saxpy(10); saxpy(20)", "--skip", 1, "--force")
        self.assert_has("size n = 20")
        with (self.folder / "t.kt").open("a") as file:
            file.write("// mine\n")
        self.assertIn("--force", self.capture("saxpy", "saxpy(30)", code=2))
        self.assertEqual(len(elements(self.folder / "t.x.npy", "f")), 20)

    def test_several_sizes_give_formulas_and_a_workload(self):
        report = self.capture("transpose", TRANSPOSES)
        self.assertIn("--kernel chooses another: ops::transpose<int, 2, 4>", report)
        self.assertIn("pinned: step was different in other launches", report)
        self.assert_has(
            "size rows = 50",
            "size cols = 70",
            "recorded rows == 50 && cols == 70",
            "param PER_THREAD = 1, 2, 4, 8 default 2",
            "out float out[rows * cols]",
            'in float in[rows * cols] = file("t.in.npy")',
            "launch ops::transpose<float, PER_THREAD, 4>"
            "<<<dim3(ceil_div(cols, PER_THREAD * BLOCK_X), ceil_div(rows, BLOCK_Y)), "
            "dim3(BLOCK_X, BLOCK_Y)>>>(out, in, rows, cols, cols, step)",
        )
        shapes = (self.folder / "t.shapes.csv").read_text()
        self.assertEqual(shapes, "rows,cols,weight\n9,33,1\n24,40,1\n50,70,3\n")
        self.assertFalse(self.assert_runs()["best"]["tuned_size_only"])
        options = ("--device", "cpu", "--shapes", "t.shapes.csv", "--param", "PER_THREAD=2")
        (rule,) = self.json("run", "t.kt", *options, "--param", "BLOCK_X=8")["rules"]
        self.assertEqual(rule["shapes"], 3)

    def test_an_end_that_is_also_the_start_of_the_next_allocation(self):
        for out, blocks in (("next", 2), ("next", 3), ("far", 2), ("far", 3)):
            text = f"""
                x, next, far = allocate_adjacent(3, 1024)
                launch("scale_range", {blocks}, 128, "P P P", fill(x, range(256)), next, {out})
            """
            with self.subTest(out=out, blocks=blocks):
                self.capture("scale_range", text, "--force")
                n = "extent_x" if blocks == 2 else 256
                self.assert_has(f'in float first[{n}] = file("t.first.npy")', f"out float out[{n}]")
                self.assertIn(f"(first, first + {n}, out)", "".join(self.directives()))
                self.assert_runs()

    def test_a_struct_a_constant_and_tensors_that_share_an_allocation(self):
        text = """
            pool = allocate(1 << 20)
            fill(pool, range(4096)); fill(variable("taps"), [0.5, 2, 0])
            for _ in range(2):
                p = (pool + 256, 0, pool + 256 + 4 * 777, 777, 1, 1.5, 4)
                launch("filter", 2, 64, "PPPNiff4x", p)
        """
        self.capture("filter", text, "--skip", 1)
        self.assert_has(
            'in float signal[length] = file("t.signal.npy")',
            "out float result[length]",
            'constant float taps[3] = file("t.taps.npy")',
            "value Filtering p = {signal, nullptr, result, static_cast<unsigned long long>(length), "
            "static_cast<Edge>(1), 1.5f, 4.0f}",
            "launch filter<<<BLOCKS, BLOCK>>>(p)",
        )
        self.assertEqual(elements(self.folder / "t.signal.npy", "f"), list(range(64, 64 + 777)))
        self.assert_runs()

    def test_interleaved_pointers_share_a_buffer_and_a_class_goes_as_bytes(self):
        text = """
            pairs = buffer((i * i for i in range(600)), "i")
            launch("difference", 3, 100, "Pi4x P P i", (allocate(1200), 1), pairs, pairs + 4, 300)
        """
        self.capture("difference", text)
        self.assert_has(
            "out int out[n]",
            'in int a[2 * n] = file("t.a.npy")',
            "launch difference<<<ceil_div(n, BLOCK), BLOCK>>>(as_bytes(out_bytes), a, a + 1, n)",
        )
        self.assert_runs()

    def test_a_pointer_past_a_halo(self):
        text = "launch('smooth', 4, 32, 'P P i', allocate(400), buffer(range(102)) + 4, 100)"
        self.capture("smooth", text)
        self.assert_has('in float inner[n + 2] = file("t.inner.npy")')
        self.assertIn("(out, inner + 1, n)", "".join(self.directives()))
        self.assert_runs()

    def test_a_gather_keeps_its_whole_table_and_the_grid_becomes_a_size(self):
        text = """
            table = buffer(range(50 * 48))
            for count in (7, 19, 12):
                rows = buffer((3 * i % 31 for i in range(count)), "i")
                launch("gather_rows", count, 32, "P P P i", allocate(count * 192), table, rows, 48)
        """
        self.capture("gather_rows", text)
        self.assert_has(
            "size blocks_x = 19",
            "require width == 48",
            "out float out[width * blocks_x]",
            'in float table[50 * width] = file("t.table.npy")',
            'in int rows[blocks_x] = file("t.rows.npy")',
        )
        self.assert_runs("--size", "blocks_x=100")

    def test_a_variable_that_the_kernel_writes_is_checked(self):
        text = """
            fill(variable("last_value"), [30], "i")
            launch("keep_last", 1, 32, "P i", buffer(range(13), "i"), 13)
        """
        self.capture("keep_last", text)
        self.assertEqual(elements(self.folder / "t.last_value_copy.expected.npy", "i"), [42])
        self.assert_runs()

    def test_half_of_a_small_update_is_not_taken_for_all_of_it(self):
        text = "launch('saxpy', 8, 128, 'i f P P', 1000, 1e-4, *(buffer([1] * 1000) for _ in 'xy'))"
        self.capture("saxpy", text)
        self.assert_has("launch saxpy<<<ceil_div(n, BLOCK), BLOCK>>>(n, a, x, y)")
        self.assertNotIn("tolerance", "".join(self.directives()))

    def test_a_partly_written_output_loses_the_result_of_an_earlier_launch(self):
        text = """
            out, x = buffer([-7] * 1000), buffer(range(1000))
            for _ in range(2): launch("interior", 8, 128, "P P i", out, x, 1000)
        """
        self.capture("interior", text, "--skip", 1)
        self.assert_has("launch interior<<<ceil_div(n, BLOCK), BLOCK>>>(out, x, n)")
        for file, written in (("t.out.npy", lambda i: 0), ("t.out.expected.npy", lambda i: i + 1)):
            wanted = [-7 if i % 10 == 5 else written(i) for i in range(1000)]
            self.assertEqual(elements(self.folder / file, "f"), wanted)
        self.assert_runs()

    def test_the_largest_size_is_saved_though_the_grid_never_grows(self):
        text = """
            out, x = allocate(8 * 4096), buffer(range(4096))
            for n in (8, 16, 32, 64, 128, 256, 4096):
                for _ in range(2 if n == 4096 else 1): launch("pair_up", 1, 32, "P P i", out, x, n)
        """
        self.capture("pair_up", text)
        self.assert_has("size n = 4096", "out float out[2 * n]")  # Point has a constructor.
        self.assert_runs()

    def test_an_overloaded_kernel(self):
        self.capture("negate", "launch('negate', 1, 32, 'P i', buffer(range(32), 'd'), 3)")
        self.assert_has('inout double x[32] = file("t.x.npy")')
        self.assert_runs()


if __name__ == "__main__":
    unittest.main()
