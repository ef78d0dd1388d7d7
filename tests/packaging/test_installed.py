"""An installed copy that has been moved, the examples built against it, and the packages."""

import json
import os
import re
import shutil
import unittest
from pathlib import Path

from tests.harness import ROOT, TUNER, has_gpu
from tests.tools import BUILD, cmake_value, module_folder, run

# The toolkit that this build found, for the examples' own use of CUDA.
TOOLKIT = re.sub(r"(/targets/[^/]+)?/include$", "", cmake_value("TUNER_CUDA_INCLUDE_DIR"))


def setUpModule():
    global folder, prefix
    folder = module_folder()
    os.environ["TUNER_CACHE"] = str(folder / "cache.db")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    prefix = (folder / "first").rename(folder / "moved é here")


def build_example(name):
    """From the installed copy of it. Gives its folder."""
    project = Path(shutil.copytree(prefix / "share/doc/tuner/examples" / name, folder / name))
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCUDAToolkit_ROOT={TOOLKIT}"]
    run("cmake", "-S", ".", "-B", "build", *options, cwd=project)
    run("cmake", "--build", "build", cwd=project)
    return project


class Installed(unittest.TestCase):
    def test_it_finds_the_bundled_templates(self):
        checked = run(prefix / "bin/tuner", "check", "copy.kt", "--json", cwd=folder)
        self.assertEqual(json.loads(checked)["template"], "copy")
        copies = {path.name for path in (prefix / "share/tuner/templates").glob("*.kt")}
        self.assertEqual(copies, {path.name for path in (ROOT / "kernel_templates").glob("*.kt")})

    def test_its_cmake_files_know_neither_the_checkout_nor_the_first_prefix(self):
        files = list(prefix.rglob("*.cmake"))
        self.assertIn("tunerConfig.cmake", [path.name for path in files])
        for path in files:
            for place in (ROOT, BUILD, folder):
                self.assertNotIn(f"{place}/", path.read_text())

    def test_the_library_exports_only_its_own_interface(self):
        (library,) = prefix.rglob("libtuner.so")
        symbols = run("nm", "--dynamic", "--defined-only", "--demangle", library).splitlines()
        self.assertGreater(len(symbols), 5)
        self.assertEqual([line for line in symbols if "tuner::runtime::" not in line], [])


class Examples(unittest.TestCase):
    def assert_runs(self, program):
        output = run(program, cwd=program.parent)
        self.assertEqual(output.count(": right") if has_gpu() else 2 * output.count("no GPU"), 2)

    def test_launcher_is_exported_again_when_its_inputs_change(self):
        project = build_example("launcher")
        program = project / "build/saxpy"
        self.assert_runs(program)
        self.assertNotRegex(run("ldd", program), "lib(tuner|nvrtc|sqlite)")

        built_at = program.stat().st_mtime_ns
        run("cmake", "--build", "build", cwd=project)
        self.assertEqual(program.stat().st_mtime_ns, built_at)

        dump = project / "tuning.json"
        dump.write_text(dump.read_text().replace("NVIDIA H100", "Renamed H100"))
        run("cmake", "--build", "build", cwd=project)
        self.assertIn(b"Renamed H100", program.read_bytes())

        template = project / "saxpy.kt"
        template.write_text(template.read_text().replace("= sums[k]", "= -sums[k]"))
        with self.assertRaisesRegex(AssertionError, "for other source"):
            run("cmake", "--build", "build", cwd=project)

    def test_config(self):
        if shutil.which("nvcc") is None:
            self.skipTest("there is no nvcc")
        self.assert_runs(build_example("config") / "build/scale")

    def test_library_tunes_with_the_program_beside_it(self):
        build = build_example("library") / "build"
        self.assert_runs(build / "sum")
        self.assertEqual(run(build / "sum", "--cpu", cwd=build).count(": right"), 2)

    def test_existing(self):
        output = run("ctest", "--no-tests=error", cwd=build_example("existing") / "build")
        self.assertIn("0 tests failed out of 2", output)


class Packages(unittest.TestCase):
    def package(self, generator, pattern):
        place = folder / generator
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", place)
        (package,) = place.glob(pattern)
        return package

    def assert_is_whole(self, root):
        def names(top):
            return {path.relative_to(top) for path in top.rglob("*")}

        self.assertEqual(names(root), names(prefix))
        self.assertEqual(run(root / "bin/tuner", "--version"), run(TUNER, "--version"))

    def test_tarball(self):
        package = self.package("TGZ", "*.tar.gz")
        run("tar", "-xf", package, cwd=package.parent)
        self.assert_is_whole(package.with_name(package.name.removesuffix(".tar.gz")))

    def test_deb(self):
        if shutil.which("dpkg-shlibdeps") is None:
            self.skipTest("there is no dpkg-shlibdeps")
        package = self.package("DEB", "*.deb")
        depends = run("dpkg-deb", "--field", package, "Depends")
        self.assertIn("libstdc++6", depends)
        self.assertNotIn("cuda", depends)
        run("dpkg-deb", "--extract", package, package.parent / "root")
        self.assert_is_whole(package.parent / "root/usr")


if __name__ == "__main__":
    unittest.main()
