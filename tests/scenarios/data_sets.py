"""Several sets of files for one template, whose sizes follow from them."""

import shutil

from tests.harness import npy, statuses

ROW_SUMS = """
    % data "sets/tall", "sets/wide", "sets/small/"
    % size rows = length("starts.npy") - 1
    % size nnz = length("values.npy", 0)
    % param V = slow, fast, short_rows
    % in int starts[rows + 1] = file("starts.npy")
    % in float values[nnz] = file("values.npy")
    % out float y[rows]
    % launch sum<<<rows, 1>>>(y, starts, values)
    % expect y[i] = row_sum(starts, values, i, 1 << 30)
    __device__ float row_sum(const int* starts, const float* values, int row, int most) {
      float sum = 0;
      for (int at = starts[row]; at < starts[row + 1] && most-- > 0; ++at) sum += values[at];
      return sum;
    }
    __global__ void sum(float* y, const int* starts, const float* values) {
      const int turns = V_IS_slow ? 4000 : V_IS_fast ? 400 : 0;
      long long sum = 0;
      for (int turn = 0; turn < turns; ++turn) sum += clock64();
      if (sum == -1) return;
      y[blockIdx.x] = row_sum(starts, values, blockIdx.x, V_IS_short_rows ? 32 : 1 << 30);
    }
"""


class DataSets:
    def write_matrix(self, name, rows, each, first=1):
        folder = self.folder / "sets" / name
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "starts.npy").write_bytes(npy("<i8", "q", range(0, rows * each + 1, each)))
        values = [first + at % 7 for at in range(rows * each)]
        (folder / "values.npy").write_bytes(npy("<f8", "d", values))

    def tune_three(self):
        for name, rows, each in (("tall", 100, 2), ("wide", 10, 50), ("small", 5, 3)):
            self.write_matrix(name, rows, each)
        return self.tune_all(ROW_SUMS)

    def test_a_winner_is_right_on_every_set_and_serves_a_fourth(self):
        results = self.tune_three()
        self.assertEqual(
            [(each["data"], each["sizes"], each["best"]["params"]["V"]) for each in results],
            [
                ("tall", {"rows": 100, "nnz": 200}, "fast"),
                ("wide", {"rows": 10, "nnz": 500}, "fast"),
                ("small", {"rows": 5, "nnz": 15}, "fast"),
            ],
        )
        self.assertEqual(statuses(results[0], "V")["short_rows"], "wrong")
        self.assertEqual(results[1]["best"]["checked_data"], ["wide", "tall", "small"])
        self.write_matrix("fourth", 80, 4)
        fourth = self.query("--data", "sets/fourth")
        self.assertEqual(fourth["sizes"], {"rows": 80, "nnz": 320})
        self.assertEqual(fourth["best"]["params"], {"V": "fast"})
        self.assertIn("add a data set", self.query("--size", "rows=80,nnz=501")["miss"])

        shutil.rmtree(self.folder / "sets")
        self.assertEqual(len(self.query()["other_problems"]), 2)
        self.assertEqual(self.query("--size", "rows=80,nnz=320")["best"]["params"], {"V": "fast"})
        self.assertIn(
            "launch",
            self.tuner("export", "t.kt", "--device", self.device, "--format", "json").stdout,
        )

    def test_only_a_set_that_changed_is_measured_again_but_all_are_checked_on_it(self):
        self.tune_three()
        self.assertEqual([each["measured"] for each in self.tune_all(None)], [0, 0, 0])
        self.write_matrix("small", 5, 3, first=2)
        self.assertEqual([each["measured"] for each in self.tune_all(None)], [0, 0, 3])
        self.write_matrix("more", 200, 3)
        tall, _ = self.tune_all(None, "--data", "sets/tall", "--data", "sets/more")
        self.assertEqual((tall["measured"], tall["best"]["checked_data"]), (0, ["tall", "more"]))

    def test_a_fault_on_one_set_counts_on_another_of_equal_sizes(self):
        self.write_matrix("even", 10, 20)
        self.write_matrix("skew", 10, 20)
        starts = npy("<i8", "q", [0, *range(191, 201)])
        (self.folder / "sets/skew/starts.npy").write_bytes(starts)
        (skew,) = self.tune_all(ROW_SUMS, "--data", "sets/skew")
        self.assertEqual(statuses(skew, "V")["short_rows"], "wrong")
        (even,) = self.tune_all(None, "--data", "sets/even")
        self.assertEqual(even["best"]["params"], {"V": "fast"})
        self.assertEqual(self.query("--data", "sets/skew")["best"]["params"], {"V": "fast"})

    def test_a_repaired_set_leaves_nothing_against_the_others(self):
        text = ROW_SUMS.replace("y[i] = row_sum(starts, values, i, 1 << 30)", 'y = file("y.npy")')

        def write(name, rows, error):
            self.write_matrix(name, rows, 1)
            sums = [1 + at % 7 + error for at in range(rows)]
            (self.folder / "sets" / name / "y.npy").write_bytes(npy("<f8", "d", sums))

        write("good", 10, 0)
        write("bad", 20, 1)
        both = ("--data", "sets/good", "--data", "sets/bad")
        self.tuner("run", self.write(text), "--device", self.device, *both, code=1)
        (alone,) = self.tune_all(None, *both[:2])
        self.assertEqual(set(statuses(alone, "V").values()), {"ok"})
        write("bad", 20, 0)
        for result in self.tune_all(None, *both):
            self.assertEqual(set(statuses(result, "V").values()), {"ok"})
        self.assertFalse(self.query("--data", "sets/good")["best"]["tuned_size_only"])

        write("bad", 20, 2)
        self.assertEqual(
            self.query("--data", "sets/bad")["best"]["checked_data"],
            ["bad (before its files changed)", "good"],
        )

    def test_a_length_needs_no_data_line(self):
        self.write_matrix("tall", 100, 2)
        text = ROW_SUMS.replace("% data", "//").replace('("', '("sets/tall/')
        self.assertEqual(self.tune(text)["sizes"], {"rows": 100, "nnz": 200})
        self.assertIn("has no `data` line", self.refusal(text, "--data", "sets/tall"))

    def test_a_mistake_in_any_set_is_named_before_any_is_tuned(self):
        self.write_matrix("tall", 100, 2)
        self.assertIn("the data set 'sets/wide' is no folder", self.refusal(ROW_SUMS))
        self.assertIn("so no axis 1", self.refusal(ROW_SUMS.replace('", 0)', '", 1)')))
        self.assertIn(
            "give it to a `size`", self.refusal(ROW_SUMS.replace("[nnz]", '[length("a")]'))
        )
