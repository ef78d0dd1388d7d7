"""File systems and limits that clusters and containers have."""

import errno
import resource
import shutil
import subprocess
import unittest

from tests.harness import COPY, TUNER, Case
from tests.tools import BUILD

WRITE_AHEAD, ROLLBACK = 2, 1


class FileSystems(Case):
    def setUp(self):
        super().setUp()
        self.env["LD_PRELOAD"] = str(BUILD / "mock_cuda/libmock_locks.so")

    def test_without_locks_a_writer_is_told_so_and_a_reader_is_served(self):
        self.env["MOCK_FILE_SYSTEM"] = "0x0bd00bd0"
        best = self.tune(COPY, "--budget", 1)["best"]["params"]
        self.tuner("cache", "dump", "--all", "-o", "dump.json")
        before = self.cache.read_bytes()
        for error in (errno.ENOLCK, errno.ENOSYS):
            self.env["MOCK_LOCK_ERRNO"] = str(error)
            for cache in (self.cache, "new.db"):
                with self.start("run", "t.kt", "--device", "cpu", "--cache", cache) as process:
                    self.addCleanup(process.kill)
                    _, errors = process.communicate(timeout=60)
                self.assertRegex(errors, "(?s)has no file locks.*local disk")
                self.assertNotEqual(process.returncode, 0)
            for cache in (self.cache, "dump.json"):
                self.assertEqual(self.query("--cache", cache)["best"]["params"], best)
        self.assertEqual(self.cache.read_bytes(), before)

    def test_a_cache_that_was_copied_from_a_local_disk_is_read_without_locks(self):
        best = self.tune(COPY, "--budget", 1)["best"]["params"]
        shutil.copy(self.cache, self.folder / "copy.db")
        self.env["MOCK_LOCK_ERRNO"] = str(errno.ENOLCK)
        self.assertEqual(self.query("--cache", "copy.db")["best"]["params"], best)

    def test_only_a_file_system_that_is_known_to_be_local_gets_a_write_ahead_log(self):
        self.tune(COPY, "--budget", 1)
        types = {
            "ext4": (0xEF53, WRITE_AHEAD),
            "overlay": (0x794C7630, WRITE_AHEAD),
            "nfs": (0x6969, ROLLBACK),
            "9p": (0x01021997, ROLLBACK),
            "unheard of": (0x12345678, ROLLBACK),
        }
        for name, (magic, journal) in types.items():
            self.env["MOCK_FILE_SYSTEM"] = str(magic)
            self.tuner("cache", "merge", self.cache, "--cache", name)
            self.assertEqual((self.folder / name).read_bytes()[19], journal, name)


class AddressSpace(Case):
    def test_among_many_buffers_a_fault_that_needs_one_zero_and_one_not_is_found(self):
        names = [f"x{number}" for number in range(40)]
        result = self.tune(
            "% param BAD = 0, 1\n"
            + "".join(f"% in float {name}[4]\n" for name in names)
            + f"% out float y[4]\n% launch k<<<1, 4>>>(y, {', '.join(names)})\n"
            + "% expect y[i] = x4[i] + x36[i]\n"
            + f"__global__ void k(float* y, {', '.join(f'const float* {x}' for x in names)}) {{\n"
            + "  const int i = threadIdx.x;\n"
            + "  for (volatile int delay = BAD ? 0 : 999; delay > 0;) delay = delay - 1;\n"
            + "  y[i] = BAD && x36[i] == 0 ? 0 : x4[i] + x36[i];\n}\n"
        )
        self.assertEqual([each["status"] for each in result["variants"]], ["ok", "wrong"])

    def test_250_small_buffers_fit_under_a_limit_of_4_gib(self):
        names = [f"x{number}" for number in range(249)]
        self.write(
            "".join(f"% in float {name}[1024] = random(1, 2)\n" for name in names)
            + f"% out float y[1024]\n% launch k<<<4, 256>>>(y, {', '.join(names)})\n"
            + "% expect y[i] = x248[i]\n"
            + f"__global__ void k(float* y, {', '.join(f'const float* {x}' for x in names)}) {{\n"
            + "  y[blockIdx.x * 256 + threadIdx.x] = x248[blockIdx.x * 256 + threadIdx.x];\n}\n"
        )
        done = subprocess.run(
            [TUNER, "run", "t.kt", "--device", "cpu"],
            cwd=self.folder,
            env=self.env,
            capture_output=True,
            text=True,
            timeout=150,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30)),
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("verified", done.stdout)
        self.assertNotIn("memory", done.stderr)


if __name__ == "__main__":
    unittest.main()
