"""Templates with a slow variant that is right, beside fast ones that would win if they passed."""

from tests.harness import by_param

# It waits for the clock, since ptxas removes an empty loop even if its counter is volatile.
ELEMENTWISE = """
    % size n = 1024
    % param KIND = KINDS
    DATA
    % launch k<<<ceil_div(n, 64), 64>>>(ARGUMENTS, n)
    % expect y[i] = EXPECTED
    __global__ void k(PARAMETERS, long long n) {
      long long i = blockIdx.x * 64LL + threadIdx.x;
      if (i >= n) return;
      if (KIND_IS_slow && i == 0) for (long long t = clock64(); clock64() - t < 200000;) {}
    BODY
    }
"""


def elementwise(expected, data=("in float x[n]", "out float y[n]"), **formulas):
    """Each variant sets y[i] to its formula. That of `slow` is `expected`, unless it is None."""
    formulas = {k: v for k, v in {"slow": expected, **formulas}.items() if v is not None}
    arguments, parameters = [], []
    for line in data:
        role, *rest = line.split("=")[0].split("[")[0].split()
        if role in ("in", "out", "inout", "value"):
            arguments.append(rest[-1])
            parameters.append(" ".join(rest[:-1]) + (" " if role == "value" else "* ") + rest[-1])
    body = "\n    ".join(
        f"  if (KIND_IS_{kind}) y[i] = {formula};" for kind, formula in formulas.items()
    )
    text = ELEMENTWISE if "slow" in formulas else ELEMENTWISE.replace("KIND_IS_slow", "false")
    return (
        text.replace("KINDS", ", ".join(formulas))
        .replace("DATA", "\n    ".join("% " + line for line in data))
        .replace("ARGUMENTS", ", ".join(arguments))
        .replace("PARAMETERS", ", ".join(parameters))
        .replace("EXPECTED", expected)
        .replace("BODY", body)
    )


class Variants:
    def expect_rejected(self, text, **messages):
        """These variants fail with such messages, and all others pass."""
        result = self.tune(text)
        variants = by_param(result, "KIND")
        failed = {kind for kind, variant in variants.items() if variant["status"] != "ok"}
        self.assertEqual(failed, set(messages), variants)
        for kind, message in messages.items():
            self.assertRegex(variants[kind]["message"], message)
        self.assertNotIn(result["best"]["params"]["KIND"], failed)
        return result

    def expect_no_verdict(self, text, reason):
        result = self.tune(text, code=1)
        self.assertIsNone(result["best"])
        self.assertRegex(result["refusal"], reason)
        return result["refusal"]
