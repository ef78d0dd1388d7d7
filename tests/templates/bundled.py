"""What must hold of the bundled templates on any device."""

from tests.harness import ROOT, code_warnings

FOLDER = ROOT / "kernel_templates"

# Several tiles and a part of one. Where there are two sizes, only the first has rows that start at
# a whole pack.
AWKWARD_SIZES = {
    "add_one": "(rows,cols)=(37,8300),(37,8301)",
    "compact": "n=20011",
    "convolution": "(rows,cols)=(301,276),(301,277)",
    "copy": "n=70003",
    "fill": "(rows,cols)=(7,16500),(7,16501)",
    "gemm": "(m,n,k)=(1300,4104,328),(77,267,1201)",
    "heat": "rows=70,cols=384,steps=13",
    "peak_flops": "n=9001,steps=301",
    "power_spectrum": "n=70003",
    "reduce": "n=300007",
    "rmsnorm": "rows=5,cols=2301",
    "scan": "n=40003",
    "sgemm": "(m,n,k)=(261,268,52),(261,267,53)",
    "softmax": "rows=5,cols=2301",
    "spmv": "rows=301,cols=203,nnz=9001",
    "stencil": "(rows,cols)=(133,1100),(133,1101)",
    "transpose": "rows=261,cols=299",
}


class Bundled:
    """Mixed into a harness.Case."""

    def assert_all_right(self, name, *options):
        options = ("--device", self.device, "--size", AWKWARD_SIZES[name], *options)
        for result in self.json("run", FOLDER / f"{name}.kt", *options)["results"]:
            self.assertGreater(len(result["variants"]), 1)
            self.assertEqual([v for v in result["variants"] if v["status"] != "ok"], [])
            self.assertEqual(code_warnings(result["best"]), [])
            if result["best"]["baseline"] and result["best"]["baseline"]["time_us"]:
                self.assertIsNone(result["best"]["baseline"]["error"])
            self.assertFalse(result["best"]["tuned_size_only"])

    def assert_fault_is_found(self, name, size, right, faulty):
        text = (FOLDER / f"{name}.kt").read_text(encoding="utf-8")
        self.assertEqual(text.count(right), 1)
        result = self.tune(text.replace(right, faulty), "--size", size, "--budget", 1, code=1)
        self.assertEqual([variant["status"] for variant in result["variants"]], ["wrong"])

    def test_reduce_notices_one_lost_element_of_a_million(self):
        faulty = "own += begin + threadIdx.x == 7777 ? 0 : lane;"
        self.assert_fault_is_found("reduce", "n=1000003", "own += lane;", faulty)

    def test_sgemm_notices_one_lost_term_of_four_thousand(self):
        right = "load(slices_left > 0, zeros)"
        self.assert_fault_is_found("sgemm", "m=3,n=5,k=4099", right, right.replace(")", " + 1)"))

    def test_peak_flops_notices_one_lost_step(self):
        self.assert_fault_is_found("peak_flops", "n=33,steps=32768", "turns > 0", "turns > 1")
