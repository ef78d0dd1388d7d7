"""Exports and launches with no GPU: verdicts forged from the CPU's, and a mock of the driver."""

import base64
import copy
import ctypes
import json
import os
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.harness import ROOT, TUNER
from tests.tools import BUILD, run

LIBTUNER = [f"-I{ROOT}/tuner/api/include", f"-L{BUILD}/lib", "-ltuner"]
LIBTUNER += ["-Xlinker", f"-rpath={BUILD}/lib"]
STRICT = ["-std=c++17", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"]


class Gpu(NamedTuple):
    name: str
    arch: int = 90
    sm_count: int = 132
    gibibytes: int = 79

    @property
    def key(self):
        return f"{self.name}, sm_{self.arch}, {self.sm_count} SMs, {self.gibibytes} GiB"


H100 = Gpu("NVIDIA H100 80GB HBM3")
A100 = Gpu("NVIDIA A100", 80, 108, 40)
T4 = Gpu("Tesla T4", 75, 40, 15)


def compile_cpp(*arguments, cwd):
    run(os.environ.get("CXX", "g++"), *STRICT, "-I.", *arguments, cwd=cwd)


class Forge:
    """Has a template's default tuned on the CPU, and makes up GPUs' verdicts from that."""

    def __init__(self, template, *options):
        with tempfile.TemporaryDirectory() as folder:
            cache = ["--cache", Path(folder) / "cpu.db"]
            run(TUNER, "run", template, "--device", "cpu", "--budget", 1, *cache, *options)
            self.cpu = json.loads(run(TUNER, "cache", "dump", "--verdicts", *cache))
        self.devices = {}
        self.tasks = []

    def add(self, gpu, problem, params, image, access="f32", is_portable=True):
        """`image` names the machine code for the mock. `access` is the default's widest.

        It returns the verdict's details, in which neither the winner nor the default has a range.
        """
        properties = {
            **self.cpu["devices"][0]["properties"],
            "kind": "cuda",
            "arch": gpu.arch,
            "sm_count": gpu.sm_count,
            "memory_bytes": gpu.gibibytes << 30,
        }
        device = {"key": gpu.key, "name": gpu.name, "properties": properties}
        self.devices[gpu] = {**self.cpu["devices"][0], **device}

        def has_same_types(task):
            return all(task["problem"][k] == v for k, v in problem.items() if isinstance(v, str))

        task = copy.deepcopy(next(filter(has_same_types, self.cpu["tasks"])))
        task.update(device=gpu.key, problem=problem, measurements=[])
        verdict = task["verdict"]
        verdict["params"].update(params)
        verdict["image_base64"] = base64.b64encode(f"{image}\n".encode()).decode()
        load = f"ld.global.{access} %f1, [%rd1];"
        verdict["default_ptx"] = ["default", f".target sm_{gpu.arch}", load, ""]
        details = verdict["details"]
        details["right_at_other_sizes"] = is_portable
        details["warnings"] = []
        details["range"] = details["default"]["range"] = None
        for interface in (details["interface"], details["default"]["interface"]):
            for line, kernel in enumerate(interface["kernels"]):
                sizes = ",".join(str(parameter["bytes"]) for parameter in kernel["parameters"])
                kernel["compiled"].update(symbol=f"line{line}:{sizes}", registers=16)
        self.tasks.append(task)
        return details

    def save(self, path):
        dump = {**self.cpu, "devices": list(self.devices.values()), "tasks": self.tasks}
        path.write_text(json.dumps(dump), encoding="utf-8")


class MockDriver:
    """Once it is loaded, it is the libcuda.so.1 of this process. See mock_cuda.cpp."""

    def __init__(self):
        self.library = ctypes.CDLL(str(BUILD / "mock_cuda/libcuda.so.1"))
        self.library.mock_take_log.restype = ctypes.c_char_p

    def install(self, *gpus):
        self.library.mock_remove_gpus()
        for gpu in gpus:
            self.library.mock_add_gpu(gpu.name.encode(), *gpu[1:])

    def use(self, ordinal):
        self.library.mock_use_gpu(ordinal)

    def calls(self, *kinds):
        """Those since it was last asked, each with its `kind` and its fields."""
        lines = self.library.mock_take_log().decode("latin-1").split("\n")[:-1]
        calls = [
            {"kind": kind, **dict(field.split("=", 1) for field in fields)}
            for kind, *fields in (line.split(" ") for line in lines)
        ]
        return [call for call in calls if not kinds or call["kind"] in kinds]
