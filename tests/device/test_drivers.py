"""Drivers and GPUs in the states that users meet, on the mock driver."""

import fcntl
import os
import pwd
import shutil
import signal
import unittest

from tests.device import machines
from tests.device.machines import GOT_TO_THE_GPU, MockCase, attributes
from tests.harness import COPY, wait_for
from tests.tools import BUILD

ON_THE_CPU = "runs on the CPU"


class BrokenDrivers(MockCase):
    def expect_refusal(self, words):
        for command in ("run t.kt", "run t.kt --device all", "peak", "query t.kt", "devices"):
            with self.subTest(words, command=command):
                errors = self.tuner(*command.split(), code=3).stderr
                self.assertIn(words, errors)
                self.assertNotIn("no GPU was found", errors)

    def test_one_that_does_not_start_is_named_with_its_remedy(self):
        remedies = {802: "fabricmanager", 803: "reboot", 804: "cuda-compat", 999: "nvidia-smi"}
        for error, remedy in remedies.items():
            self.env["MOCK_CUDA_INIT"] = str(error)
            self.expect_refusal(remedy)

    def test_one_for_cuda_11_is_too_old(self):
        self.env["MOCK_CUDA_VERSION"] = "11040"
        self.expect_refusal("too old: it is for CUDA 11.4")

    def test_a_damaged_library_is_not_a_missing_one(self):
        self.write("", "lib/libcuda.so.1")
        self.env["LD_LIBRARY_PATH"] = str(self.folder / "lib")
        self.expect_refusal("cannot be loaded")

    def test_with_no_device_the_cpu_stands_in(self):
        self.env.update(MOCK_CUDA_INIT="100", CUDA_VISIBLE_DEVICES="")
        self.assertIn(ON_THE_CPU, self.tuner("run", "t.kt", "--budget", 1).stderr)
        self.assertIn("CUDA_VISIBLE_DEVICES", self.failure("--device", 0))

    def test_a_stub_is_called_one(self):
        self.env["MOCK_CUDA_VERSION"] = "-1"
        self.assertIn("is a stub", self.failure("--device", 0))

    def test_the_cpu_can_still_be_asked_for(self):
        self.env["MOCK_CUDA_INIT"] = "803"
        self.assertIsNotNone(self.tune(None, "--budget", 1)["best"])


class UnusualGpus(MockCase):
    def test_a_vgpu_without_virtual_memory_is_refused_with_the_remedy(self):
        self.env.update(attributes({machines.VIRTUAL_MEMORY: 0}))
        self.assertRegex(self.failure(), "(?s)no virtual memory management.*enable_uvm")

    def test_an_exclusive_gpu_is_used_unless_it_is_held(self):
        self.env.update(attributes({machines.COMPUTE_MODE: 3}))
        self.assertIn(GOT_TO_THE_GPU, self.failure())
        self.env["MOCK_CUDA_HELD"] = "1"
        self.assertIn("EXCLUSIVE_PROCESS, and another process holds it", self.failure())

    def test_a_prohibited_gpu_is_called_so(self):
        self.env.update(attributes({machines.COMPUTE_MODE: 2}))
        self.assertIn("PROHIBITED", self.failure())

    def test_a_jetson_is_given_its_own_code_and_no_theoretical_bandwidth(self):
        memory = {machines.MEMORY_CLOCK: 612_000, machines.BUS_BITS: 128}
        self.env.update(attributes({machines.MAJOR: 8, machines.MINOR: 7, **memory}))
        self.assertAlmostEqual(self.json("devices")["devices"][0]["peak_gb_per_s"], 19.584)
        self.env.update(attributes({machines.INTEGRATED: 1}))
        self.assertIsNone(self.json("devices")["devices"][0]["peak_gb_per_s"])
        self.assertIn(GOT_TO_THE_GPU, self.failure())

        self.write(COPY + "    % arch sm_80\n")
        self.assertEqual(self.json("check", "t.kt", "--arch", "sm_87")["arch"], "sm_87")
        self.assertEqual(self.json("check", "t.kt", "--arch", "sm_86")["arch"], "sm_80")


class Turns(MockCase):
    def test_whoever_waits_is_told_who_holds_the_lock_and_then_goes_on(self):
        with self.lock_path().open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            process = self.start("run", "t.kt")
            self.addCleanup(process.communicate)
            self.addCleanup(process.kill)
            notice = next(line for line in process.stderr if "waiting" in line)
        user = pwd.getpwuid(os.getuid()).pw_name
        self.assertIn(f"waiting for the GPU: process {os.getpid()} of {user} (", notice)
        self.assertIn(str(self.lock_path()), notice)
        self.assertIn(GOT_TO_THE_GPU, process.stderr.read())

    def test_a_worker_that_holds_it_is_named_by_its_run(self):
        # This one keeps its turn for a while, as it tries for the one context.
        env = self.env
        self.env = {**env, "MOCK_CUDA_HELD": "1", **attributes({machines.COMPUTE_MODE: 3})}
        with self.lock_path().open("w") as lock, self.start("run", "t.kt", "--seed", 77) as first:

            def is_held():
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    return True
                fcntl.flock(lock, fcntl.LOCK_UN)
                return False

            wait_for(is_held)
            (worker,) = (pid for pid, command in self.workers() if b"\0device\0" in command)
            os.kill(worker, signal.SIGSTOP)
            self.env = env
            with self.start("run", "t.kt") as second:
                notice = next(line for line in second.stderr if "waiting" in line)
                os.kill(worker, signal.SIGCONT)
        self.assertRegex(notice, rf"process {first.pid} of \S+ \(.*run t.kt --seed 77\)")


class Cray(MockCase):
    def setUp(self):
        super().setUp()
        (self.folder / "lib").mkdir()
        library = BUILD / "mock_cuda/libmock_cray_mpi.so"
        shutil.copy(library, self.folder / "lib/libmpi_gnu_123.so.12")
        self.env.update(CRAY_MPICH_DIR=str(self.folder), MPICH_GPU_SUPPORT_ENABLED="1")

    def test_its_mpi_is_found_and_does_not_abort(self):
        errors = self.tuner("run", "t.kt", "--mpi", "--device", "cpu", "--budget", 1).stderr
        self.assertIn("Cray MPICH has started", errors)

    def test_a_job_with_a_broken_driver_does_not_run_on_the_cpu(self):
        self.env["MOCK_CUDA_INIT"] = "802"
        self.assertIn("fabricmanager", self.failure("--mpi"))


if __name__ == "__main__":
    unittest.main()
