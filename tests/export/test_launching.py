"""What the exported launcher and libtuner ask of the driver, which is a mock."""

import ctypes
import struct
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_char_p, c_long
from pathlib import Path

from tests.export.rig import A100, H100, LIBTUNER, T4, Forge, MockDriver, compile_cpp
from tests.harness import TUNER
from tests.tools import module_folder, run

TEMPLATE = Path(__file__).with_name("everything.kt")
N = 1 << 16
X, Y, Z, WORKSPACE, STREAM = 0x10000000, 0x20000000, 0x30000000, 0x40000000, 77
LAUNCHES = ("launch", "cooperative")

# Both ways behind the same C functions. They answer "ok", with what ran, or the error.
COMMON = """
#include <string>
#include "everything.hpp"
struct __half { unsigned short bits; };
struct Affine { float scale; int shift; double offset; };
constexpr Affine affine{4, -2, 0.25};
constexpr __half quarter{0x3400};
#define PARAMETERS long n, const float* x, float* y, float* z, int bias, void* workspace, \\
                   std::size_t bytes, CUstream_st* stream
namespace header = tuned::everything;
inline const char* keep(std::string text) {
  thread_local std::string kept;
  return (kept = std::move(text)).c_str();
}
"""
HEADER = """
static const char* answer(const header::Result& result) {
  const char* origins[] = {"none", "tuned", "nearest", "fallback"};
  if (!result) return keep(std::to_string(int(result.status())) + " " + result.message());
  return keep(std::string("ok ") + origins[int(result.origin())] + " " + result.params());
}
extern "C" const char* header_launch(PARAMETERS) {
  return answer(header::launch(n, x, affine, y, bias, quarter, z, workspace, bytes, stream));
}
extern "C" const char* header_launch_doubles(double* x) {
  const auto set = header::T_double::set_weights(std::array<float, 4>{}.data(), 4);
  if (!set) return answer(set);
  return answer(header::launch(1, x, affine, x + 32, 0, quarter, x + 64, x + 96, 1 << 20));
}
extern "C" const char* header_prepare() { return answer(header::T_float::prepare()); }
"""
SECOND_UNIT = """
#include <tuner/runtime.hpp>
extern "C" const char* header_set(const float* data, std::size_t count) {
  const header::Result result = header::T_float::set_weights(data, count);
  return result ? "ok" : result.message();
}
extern "C" std::size_t header_bytes(long n) { return header::T_float::workspace_bytes(n); }

namespace rt = tuner::runtime;
static std::optional<rt::Kernel> kernel;
template <class Action>
const char* attempt(Action action) try {
  action();
  return "ok";
} catch (const rt::Error& error) {
  return keep(error.what());
}
extern "C" void library_open(const char* path, const char* cache) {
  rt::Options options;
  options.cache = cache;
  options.fixed = {{"T", "float"}};
  kernel.emplace(path, options);
}
extern "C" const char* library_launch(PARAMETERS) {
  return attempt(
      [&] { kernel->launch({n}, {x, affine, y, bias, quarter, z}, stream, {workspace, bytes}); });
}
extern "C" const char* library_set(const float* data, std::size_t count) {
  return attempt([&] { kernel->set_constant("weights", data, count); });
}
extern "C" std::size_t library_bytes(long n) { return kernel->workspace_bytes({n}); }
"""


def setUpModule():
    global driver, ways
    folder = module_folder()
    forge = Forge(TEMPLATE, "--size", "n=64")
    forge.add(H100, {"n": N, "T": "float"}, {"BLOCKS": 64}, "h100")
    forge.add(H100, {"n": N, "T": "double"}, {"BLOCKS": 64}, "h100-double", access="f64")
    forge.add(A100, {"n": N, "T": "float"}, {"BLOCKS": 64}, "a100", access="v4.f32")
    dump = folder / "tuning.json"
    forge.save(dump)
    run(TUNER, "export", TEMPLATE, "--cache", dump, "-o", folder / "everything.hpp")
    (folder / "one.cpp").write_text(COMMON + HEADER)
    (folder / "two.cpp").write_text(COMMON + SECOND_UNIT)
    compile_cpp("-shared", "-fPIC", "one.cpp", "two.cpp", *LIBTUNER, "-o", "ways.so", cwd=folder)
    driver = MockDriver()
    ways = ctypes.CDLL(str(folder / "ways.so"))
    ways.library_open(bytes(TEMPLATE), bytes(dump))


def call(name, *arguments):
    function = ways[name]
    function.restype = c_char_p
    return function(*(c_long(a) if isinstance(a, int) else a for a in arguments)).decode()


def packed(layout, *values):
    """As the mock logs arguments."""
    values = iter(values)
    return "".join(
        struct.pack("<" + part, *(next(values) for _ in part)).hex() + ","
        for part in layout.split()
    )


class Contract:
    """What holds for both ways."""

    way = None

    def setUp(self):
        self.start(H100)

    def start(self, *gpus):
        driver.install(*gpus)
        for ordinal in reversed(range(len(gpus))):
            driver.use(ordinal)
            self.assertEqual(self.set_weights(1, 2, 3, 4), "ok")
        driver.calls()

    def set_weights(self, *values):
        return call(f"{self.way}_set", (ctypes.c_float * len(values))(*values), len(values))

    def workspace_bytes(self, n):
        return ways[f"{self.way}_bytes"](c_long(n))

    def launch(self, n=N, x=X, y=Y, bias=9, workspace=WORKSPACE, size=1 << 40):
        return call(f"{self.way}_launch", n, x, y, Z, bias, workspace, size, STREAM)

    def image(self, **arguments):
        self.assertRegex(self.launch(**arguments), "^ok")
        (image,) = {call["image"] for call in driver.calls(*LAUNCHES)}
        return image

    def assert_refused(self, reason, **arguments):
        answer = self.launch(**arguments)
        self.assertNotRegex(answer, "^ok")
        self.assertRegex(answer, reason)
        self.assertEqual(driver.calls("fill", "record", *LAUNCHES), [])

    def test_a_run_is_the_tuned_code_with_its_geometry_and_arguments(self):
        self.assertRegex(self.launch(), "^ok")
        first, second = driver.calls(*LAUNCHES)
        self.assertEqual(
            [[c[k] for k in ("kind", "image", "grid", "block", "shared")] for c in (first, second)],
            [
                ["launch", "h100", "64,1,1", "32,1,1", "49168"],
                ["cooperative", "h100", "64,1,1", "64,1,1", "0"],
            ],
        )
        self.assertEqual(first["arguments"], packed("q q q fid q", Y, X, WORKSPACE, 4, -2, 0.25, N))
        zeros = WORKSPACE + 8 * N
        self.assertEqual(second["arguments"], packed("q q q h e f i", Z, X, zeros, 9, 0.25, 2.5, N))

    def test_an_untuned_size_runs_the_nearest_code(self):
        self.assertEqual(self.image(n=1001), "h100")

    def test_scratch_is_filled_before_each_run(self):
        for _ in range(2):
            self.launch(n=32)
            calls = driver.calls("fill", *LAUNCHES)
            fills = [[int(c[k]) for k in ("at", "pitch", "word", "count")] for c in calls[:-2]]
            halves = [[WORKSPACE, 8, 0, 32], [WORKSPACE + 4, 8, 0x3FF80000, 32]]
            self.assertEqual(fills, [*halves, [WORKSPACE + 256, 1, 0, 512]])
            self.assertEqual({c["stream"] for c in calls[:-2]}, {str(STREAM)})

    def test_a_numbered_stream_forks_and_joins(self):
        self.launch()
        calls = driver.calls("record", "wait", *LAUNCHES)
        kinds = ["record", "wait", "launch", "cooperative", "record", "wait"]
        self.assertEqual([c["kind"] for c in calls], kinds)
        own, side = str(STREAM), calls[1]["stream"]
        self.assertNotEqual(own, side)
        self.assertEqual([c["stream"] for c in calls], [own, side, own, side, side, own])
        self.assertEqual(
            [calls[at]["event"] for at in (0, 4)], [calls[at]["event"] for at in (1, 5)]
        )

    def test_later_launches_neither_load_nor_create_nor_wait(self):
        self.launch()
        driver.calls()
        self.launch()
        self.launch(n=5)
        self.assertEqual(driver.calls("load", "create", "copy", "synchronize"), [])

    def test_the_workspace_is_enough_for_the_fallback_too(self):
        size = self.workspace_bytes(N)
        self.assertEqual(size, 8 * N + 4 * 128 * 64)
        self.assertEqual(self.image(size=size, x=X + 4), "default")
        self.assert_refused("workspace", size=size - 1, x=X + 4)

    def test_bad_arguments_queue_nothing(self):
        self.assert_refused("negative", n=-1)
        self.assert_refused("does not fit", n=1 << 31)
        self.assert_refused("does not fit", bias=1 << 15)
        self.assert_refused("null", y=0)
        self.assert_refused("workspace", workspace=0)
        self.assert_refused("workspace", size=8 * N)
        self.assert_refused("aligned", workspace=WORKSPACE + 1)

    def test_a_misaligned_buffer_falls_back_only_to_code_that_takes_it(self):
        self.assertEqual(self.image(y=Y + 16), "h100")
        self.assertEqual(self.image(y=Y + 4), "default")
        self.assert_refused("aligned", y=Y + 2)
        self.start(A100)  # Its default uses vectors.
        self.assert_refused("aligned", y=Y + 4)

    def test_a_constant_must_be_set_whole_and_fit(self):
        driver.install(H100)
        self.assert_refused("not been set")
        self.assertEqual(self.set_weights(1, 2), "ok")
        self.assert_refused("set")
        self.assertRegex(self.set_weights(*range(17)), "hold")
        driver.calls()
        self.assertEqual(self.set_weights(5, 6, 7, 8), "ok")
        self.assertEqual(
            {c["bytes"] for c in driver.calls("copy")}, {packed("ffff", 5, 6, 7, 8)[:-1]}
        )
        self.assertEqual(self.image(), "h100")

    def test_each_module_gets_the_constants(self):
        driver.install(H100)
        self.set_weights(1, 2, 3, 4)
        self.launch()
        self.launch(y=Y + 4)
        self.assertEqual([c["kind"] for c in driver.calls("load", "copy")].count("copy"), 2)

    def test_threads_on_several_gpus_each_get_their_own_code(self):
        self.start(H100, A100, H100)

        def work(ordinal):
            driver.use(ordinal)
            return {self.launch(n=n)[:2] for n in range(1, 51)}

        with ThreadPoolExecutor(6) as pool:
            self.assertEqual(list(pool.map(work, [0, 1, 2] * 2)), [{"ok"}] * 6)
        ran = Counter((call["gpu"], call["image"]) for call in driver.calls("launch"))
        self.assertEqual(ran, {("0", "h100"): 100, ("1", "a100"): 100, ("2", "h100"): 100})

    def test_a_thread_with_no_context_gets_gpu_0(self):
        self.start(A100, H100)
        with ThreadPoolExecutor(1) as pool:
            self.assertEqual(pool.submit(self.image).result(), "a100")

    def test_a_reset_device_is_loaded_again(self):
        self.launch()
        driver.calls()
        driver.library.mock_reset_gpu()
        self.assert_refused("not been set")
        self.set_weights(1, 2, 3, 4)
        self.assertEqual(self.image(), "h100")

    def test_the_drivers_error_is_passed_on(self):
        driver.library.mock_fail_launches(719)
        self.assertRegex(self.launch(), "the mock refused")


class Header(Contract, unittest.TestCase):
    way = "header"

    def test_the_result_says_what_ran(self):
        self.assertEqual(self.launch(), "ok tuned BLOCKS=64")
        self.assertEqual(self.launch(n=5), "ok nearest BLOCKS=64")
        self.assertEqual(self.launch(x=X + 4), "ok fallback BLOCKS=1")

    def test_an_untuned_gpu_runs_the_default_from_ptx(self):
        for gpu in (H100._replace(sm_count=114), H100._replace(arch=100), T4):
            with self.subTest(gpu):
                self.start(gpu)
                self.assertEqual(self.launch(), "ok fallback BLOCKS=1")
                self.assertEqual({call["image"] for call in driver.calls(*LAUNCHES)}, {"default"})

    def test_the_buffers_type_chooses_the_fixed_value(self):
        self.assertEqual(call("header_launch_doubles", X), "ok nearest BLOCKS=64")
        self.assertEqual({call["image"] for call in driver.calls(*LAUNCHES)}, {"h100-double"})

    def test_prepare_loads_all_that_a_launch_may_need(self):
        driver.install(H100)
        self.assertRegex(call("header_prepare"), "^ok")
        self.assertEqual([call["image"] for call in driver.calls("load")], ["h100", "default"])

    def test_once_prepared_no_launch_creates_a_stream(self):
        for stream in (STREAM, STREAM + 8):
            answer = call("header_launch", N, X, Y, Z, 9, WORKSPACE, 1 << 40, stream)
            self.assertRegex(answer, "^ok")
        self.assertEqual(driver.calls("create"), [])

    def test_workspaces_can_lie_back_to_back(self):
        self.assertEqual(self.workspace_bytes(5) % 256, 0)

    def test_no_gpu_is_an_error(self):
        driver.install()
        self.assert_refused("the mock refused")


class Library(Contract, unittest.TestCase):
    way = "library"

    def test_no_gpu_is_an_error(self):
        driver.install()
        self.assert_refused("no GPU")

    def test_more_sizes_than_it_remembers_each_get_their_own_run(self):
        sizes = [*range(1, 17000), *range(1, 300)]
        for n in sizes:
            self.launch(n=n)
        passed = [call["arguments"].split(",")[-2] for call in driver.calls("launch")]
        self.assertEqual(passed, [struct.pack("<q", n).hex() for n in sizes])


if __name__ == "__main__":
    unittest.main()
