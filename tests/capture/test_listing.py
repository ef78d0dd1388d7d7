import json
import signal
import unittest

from tests import harness
from tests.capture.rig import CaptureCase


class Listing(CaptureCase):
    def kernels(self, text, code=0, starts=True):
        out = self.tuner("capture", "--json", *self.program(text, starts), code=code).stdout
        return [(k["name"], k["launches"], k["time_us"]) for k in json.loads(out)["kernels"]]

    def test_kernels_are_listed_by_their_time(self):
        found = self.kernels("""
            print("not in the JSON")
            for n in (128, 256, 128): saxpy(n, stream=n)
            x = buffer(range(4096))
            launch("transpose", (8, 8), (4, 8), "P P i i i i", x, x, 1, 1, 1, 0)
            launch("saxpy", 1, 2048, "i f P P", 1, 1, x, x)  # The driver refuses it.
        """)
        self.assertEqual(found, [("ops::transpose<float, 2, 4>", 1, 2.048), ("saxpy", 3, 0.512)])

    def test_the_output_and_the_exit_code_are_the_programs(self):
        program = self.program("import sys; saxpy(5); print(sys.argv[1:]); sys.exit(7)")
        done = self.tuner("capture", *program, "--json", "$(a b)", "--", code=7)
        self.assertEqual(done.stdout, "['--json', '$(a b)', '--']\n")
        self.assertRegex(done.stderr, r"100\.0% +128 ns +1 +128 ns +saxpy\n")
        self.assertEqual((self.files(), list(self.scratch.iterdir())), ([], []))

    def test_child_processes_count_however_they_end(self):
        text = """
            import os
            for _ in range(2):
                if os.fork() == 0:
                    start(); saxpy(128); wait(); os._exit(0)
                os.wait()
            start(); saxpy(128)
            if os.fork() == 0: raise SystemExit
            os.wait()
        """
        self.assertEqual(self.kernels(text, starts=False), [("saxpy", 3, 0.384)])

    def test_a_graph_counts_when_it_is_replayed(self):
        found = self.kernels("""
            cuda.cuStreamBeginCapture_v2(5, 0); saxpy(128, stream=5); cuda.cuStreamEndCapture(5, None)
            for _ in range(4): cuda.cuGraphLaunch(None, None)
        """)
        self.assertEqual(found, [("saxpy", 4, 0.512)])

    def test_a_signal_reaches_the_program_and_the_list_still_comes(self):
        text = "import time; saxpy(1); wait(); open('ready', 'w'); time.sleep(50)"
        with self.start("capture", *self.program(text)) as process:
            harness.wait_for((self.folder / "ready").exists)
            process.terminate()
            self.assertIn("saxpy", process.communicate()[1])
        self.assertEqual(process.returncode, 128 + signal.SIGTERM)

    def test_a_program_without_cuda_is_named_as_such(self):
        self.assertIn("did not start CUDA", self.tuner("capture", "--", "true").stderr)


if __name__ == "__main__":
    unittest.main()
