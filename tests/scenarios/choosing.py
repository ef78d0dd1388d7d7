"""What a winner is chosen by: the data that it is timed on, limits, and the objective."""

from tests.harness import COPY, by_param, statuses

# One variant is slow on negative numbers, and the other half as slow on all.
SIGNS = """
    % size n = 256
    % require n <= 256
    % param V = slow_on_negative, even
    % in float x[n]{init}
    % out float y[n]
    % launch k<<<n, 1>>>(y, x)
    % expect y[i] = {function}(x[i])
    __global__ void k(float* y, const float* x) {{
      const float own = x[blockIdx.x];
      const int turns = V_IS_even ? 300 : own < 0 ? 6000 : 0;
      long long sum = 0;
      for (int turn = 0; turn < turns; ++turn) sum += clock64();
      if (sum == -1) return;
      y[blockIdx.x] = {function}(own);
    }}
"""

# More parts are faster.
PARTS = """
    % size n = 100
    % verify n = 1000
    % param PARTS = 1, 2, 4
    % in int x[n] = i
    % out int y[n]
    % scratch int parts[PARTS * n]
    % launch k<<<n, 1>>>(y, parts, x)
    % expect y[i] = x[i]
    % limit workspace {limit}
    __global__ void k(int* y, int* parts, const int* x) {{
      const int turns = PARTS == 1 ? 2000 : 0;
      long long sum = 0;
      for (int turn = 0; turn < turns; ++turn) sum += clock64();
      if (sum == -1) return;
      y[blockIdx.x] = parts[blockIdx.x] = x[blockIdx.x];
    }}
"""


class Choosing:
    def test_data_with_no_init_are_timed_signed(self):
        best = self.tune_right(SIGNS.format(init="", function="fabsf"))["best"]
        self.assertEqual((best["params"]["V"], best["timed_on_signed"]), ("even", True))

    def test_a_declared_domain_or_one_that_the_oracle_needs_is_timed_as_it_is(self):
        for init, function in ((" = random(1, 2)", "fabsf"), ("", "sqrtf")):
            best = self.tune_right(SIGNS.format(init=init, function=function))["best"]
            self.assertEqual(best["params"]["V"], "slow_on_negative")
            self.assertFalse(best["timed_on_signed"])

    def test_a_limit_on_the_workspace_holds_at_every_size_that_is_served(self):
        result = self.tune(PARTS.format(limit=1000))
        self.assertEqual(statuses(result, "PARTS"), {1: "ok", 2: "ok", 4: "over-limit"})
        self.assertIn("1,600 bytes", by_param(result, "PARTS")[4]["message"])
        self.assertEqual(self.query("--size", "n=125")["best"]["params"], {"PARTS": 2})
        larger = self.query("--size", "n=126")
        self.assertEqual(larger["best"]["params"], {"PARTS": 1})
        self.assertIn("more workspace", larger["miss"])
        self.assertIn("more workspace", self.query("--size", "n=251", code=1))
        self.assertEqual(
            set(statuses(self.tune(PARTS.format(limit="16 * n")), "PARTS").values()), {"ok"}
        )

    def test_a_limit_on_the_error_is_tighter_than_the_tolerance(self):
        result = self.tune("""
            % param FACTOR = 1.0f, 1.00001f, 1.001f, 2.0f
            % in float x[100] = random(1, 2)
            % out float y[100]
            % launch k<<<100, 1>>>(y, x)
            % expect y[i] = x[i]
            % tolerance y rel 1e-2
            % limit error 1e-4
            __global__ void k(float* y, const float* x) { y[blockIdx.x] = x[blockIdx.x] * FACTOR; }
        """)
        found = sorted(statuses(result, "FACTOR").items())
        self.assertEqual([status for _, status in found], ["ok", "ok", "over-limit", "wrong"])
        self.assertLess(result["best"]["max_error"], 1e-4)

    def test_a_sustained_verdict_stands_beside_the_one_for_time(self):
        best = self.tune(COPY, "--param", "BLOCK=32", "--objective", "sustained")["best"]
        self.assertEqual(best["objective"], "sustained")
        self.assertEqual(best["sustained_us"], best["finalists"][0]["sustained_us"])
        self.assertEqual(self.query()["best"]["sustained_us"], best["sustained_us"])
        self.assertIsNone(self.tune()["best"]["sustained_us"])
        self.assertEqual(self.query()["best"]["objective"], "time")
        self.tuner("cache", "dump", "--verdicts", "-o", "dump.json")
        stored = self.query("--objective", "sustained", "--cache", "dump.json")["best"]
        self.assertEqual(stored["sustained_us"], best["sustained_us"])
