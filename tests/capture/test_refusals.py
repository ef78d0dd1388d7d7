import unittest

from tests import harness
from tests.capture.rig import CaptureCase


class Refusals(CaptureCase):
    def assert_refused(self, cause, kernel, text, *options, code=2):
        self.assertIn(cause, self.capture(kernel, text, *options, code=code))
        self.assertEqual(self.files(), [])

    def test_a_kernel_that_did_not_run(self):
        self.assert_refused("did you mean 'saxpy'", "saxpi", "saxpy(5)", code=1)
        self.assert_refused("--skip leaves none", "saxpy", "saxpy(5)", "--skip", 1, code=1)

    def test_a_replayed_graph(self):
        text = """
            cuda.cuStreamBeginCapture_v2(5, 0); saxpy(9, stream=5); cuda.cuStreamEndCapture(5, None)
            cuda.cuGraphLaunch(None, None)
        """
        self.assert_refused("replayed CUDA graph", "saxpy", text, code=1)

    def test_no_stream_is_waited_for_while_a_graph_is_recorded(self):
        text = "cuda.cuStreamBeginCapture_v2(5, 0); saxpy(9); cuda.cuStreamEndCapture(5, None)"
        self.assert_refused("graph was being recorded", "saxpy", text, code=1)

    def test_a_stream_that_waits_for_the_host_does_not_stop_the_program(self):
        text = "saxpy(9, stream=7); saxpy(900, stream=7)"
        self.assert_refused("waits for the host", "saxpy", text, code=3)

    def test_pointers_inside_a_buffer(self):
        text = "launch('follow', 1, 2, 'P P', allocate(8), buffer([buffer([1]), buffer([2])], 'Q'))"
        self.assert_refused("pointers inside a buffer", "follow", text)

    def test_more_data_than_the_limit(self):
        self.assert_refused("--limit", "saxpy", "saxpy(100000)", "--limit", "100k")

    def test_more_data_than_the_disk_takes(self):
        text = """
            import resource
            resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
            saxpy(100000)
        """
        self.assert_refused("a disk with more room", "saxpy", text, code=3)

    def test_another_cupti_client(self):
        text = """
            profiler = ctypes.CFUNCTYPE(None)(lambda: None)
            cuda.cuptiSubscribe(None, profiler, None)
            start(); saxpy(5)
        """
        done = self.tuner("capture", *self.program(text, starts=False), code=3)
        self.assertIn("another CUPTI client", done.stderr)
        self.env["CUDA_INJECTION64_PATH"] = "libnsight.so"
        self.assert_refused("another CUPTI client", "saxpy", "open('ran', 'w')", code=3)

    def test_a_launch_that_writes_nothing(self):
        text = "launch('only_reads', 1, 2, 'P P', buffer([1, 2]), allocate(4))"
        self.assert_refused("writes nothing", "only_reads", text)

    def test_a_source_that_lacks_the_kernel_or_has_another(self):
        self.write("__global__ void other() {}", "kernels.cu")
        self.assert_refused('"saxpy" is undefined', "saxpy", "saxpy(5)")
        self.write("__global__ void saxpy(int n) {}", "kernels.cu")
        self.assert_refused("other parameters", "saxpy", "saxpy(5)")

    def test_mistakes_are_found_before_the_program_runs(self):
        ran = "open('ran', 'w')"
        self.assert_refused("--limit takes a size", "saxpy", ran, "--limit", "3 apples")
        self.assert_refused("the end of a line", "saxpy", ran, "-D", "A=1\n#error")
        self.tuner("capture", "--kernel", "saxpy", *self.program(ran), code=2)
        self.assertIn("cannot run './none'", self.tuner("capture", "--", "./none", code=2).stderr)
        self.write("// mine")
        self.assertIn("exists already", self.capture("saxpy", ran, code=2))
        self.assertEqual(self.files(), ["t.kt"])

    def test_a_failure_keeps_the_programs_own_exit_code(self):
        self.assert_refused("no kernel named", "saxpy", "raise SystemExit(9)", code=9)

    def test_a_killed_capture_leaves_no_data(self):
        text = "import os; saxpy(5); os.close(1); os.close(2); os.kill(os.getppid(), 9)"
        self.capture("saxpy", text, code=-9)
        harness.wait_for(lambda: self.files() == [])


if __name__ == "__main__":
    unittest.main()
