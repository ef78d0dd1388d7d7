"""No result outlives a header that the compiler read, however the compiler found it."""

import shutil
import unittest

from tests import harness

SCALE = """
    % out int y[4]
    % launch k<<<1, 4>>>(y)
    % expect y[i] = 2
    __global__ void k(int* y) { y[threadIdx.x] = GAIN; }
"""
INCLUDING = '\n    #include "gain.h"' + SCALE


class OutsideHeaders(harness.Case):
    def set_gain(self, gain):
        self.write(f"#define GAIN {gain}", "inc/gain.h")

    def check_that_an_edit_is_noticed(self, template):
        self.set_gain(2)
        self.assertEqual(self.tune(template)["measured"], 1)
        self.assertEqual(self.tune()["measured"], 0)
        self.set_gain(3)
        result = self.tune(code=1)
        self.assertEqual((result["best"], result["variants"][0]["status"]), (None, "wrong"))

    def test_a_header_on_cpath_is_in_the_key(self):
        self.env["CPATH"] = str(self.folder / "inc")
        self.check_that_an_edit_is_noticed(INCLUDING)
        self.query(code=1)
        self.set_gain(2)
        self.assertEqual(self.tune()["measured"], 0)

    def test_a_header_that_the_environment_forces_in_puts_the_result_out_of_date(self):
        self.env["CXX"] = f"{self.env.get('CXX', 'c++')} -include {self.folder}/inc/gain.h"
        self.check_that_an_edit_is_noticed(SCALE)

    def test_so_does_a_header_in_a_folder_that_only_the_compiler_knows(self):
        real = self.env.get("CXX") or shutil.which("c++")
        wrapper = self.folder / "compiler"
        wrapper.write_text(f'#!/bin/sh\nexec {real} -isystem "{self.folder}/inc" "$@"\n')
        wrapper.chmod(0o755)
        self.env["CXX"] = str(wrapper)
        self.check_that_an_edit_is_noticed(INCLUDING)

    def test_the_cpu_device_finds_a_header_by_has_include_and_through_a_macro(self):
        self.write("#define GAIN 2", "gain.h")
        probe = """
    #define NAME "gain.h"
    #if __has_include("gain.h")
    #include NAME
    #else
    #define GAIN 1
    #endif"""
        self.assertEqual(self.tune(probe + SCALE)["variants"][0]["status"], "ok")


if __name__ == "__main__":
    unittest.main()
