"""A dump or a report can be handed on: it shows nothing of the machine or of other projects."""

import base64
import json
import shutil
import unittest

from tests.harness import COPY, Case, npy

ONE = COPY.replace("32, 64, 128", "32")


class Dumps(Case):
    def setUp(self):
        super().setUp()
        self.top = self.folder.resolve()
        self.enter("mine")

    def enter(self, project):
        self.folder = self.top / "private" / project
        (self.folder / ".git").mkdir(parents=True, exist_ok=True)

    def dump(self, *arguments):
        return json.loads(self.tuner("cache", "dump", *arguments).stdout)

    def paths(self, *arguments):
        return sorted(source["path"] for source in self.dump(*arguments)["sources"])

    def assert_private(self, text):
        self.assertNotIn(self.top.name, text)
        self.assertNotIn("private/", text)

    def assert_answers_without_files(self, best):
        self.tuner("cache", "dump", "--verdicts", "-o", "tuning.json")
        shutil.move(self.folder / "tuning.json", self.top / "sent.json")
        shutil.rmtree(self.top / "private")
        self.folder = self.top
        answer = self.json("query", "t", "--device", "cpu", "--cache", "sent.json")
        self.assertEqual(answer["best"]["params"], best["params"])
        self.tuner("export", "t", "--cache", "sent.json")

    def test_no_absolute_path_in_files_messages_or_code(self):
        self.write("#define ONE 1", "../near/one.h")
        self.write("#include <assert.h>\n__device__ void f(int i) { assert(i >= 0); }", "../f.h")
        self.write('#if BLOCK == 64\n#error "refused"\n#endif', "../far/away.h")
        (self.folder / "x.npy").write_bytes(npy("<f4", "f", [1.0] * 1000))
        private = self.folder.parent
        head = f"""
    % param BLOCK = 32, 64
    % options -I {private}/near
    #include <one.h>
    #include "{private}/far/away.h"
    #include "../f.h"
    // See {private}/notes.txt"""
        text = COPY.replace("x[n]", f'x[n] = file("{self.folder}/x.npy")').replace(
            "if (i < n) y[i] = x[i];", "f(i); if (i < n) y[i] = x[i] * ONE;"
        )
        self.write(head + text.replace("% param BLOCK = 32, 64, 128", ""))
        (result,) = self.json("run", self.folder / "t.kt", "--device", "cpu")["results"]
        self.assertIn("refused", str(result["variants"]))
        dump = self.dump()
        self.assert_private(json.dumps(dump))
        image = base64.b64decode(dump["tasks"][0]["verdict"]["image_base64"])
        self.assert_private(image.decode("latin-1"))
        for kind in ("html", "csv", "t4"):
            self.assert_private(self.tuner("report", self.folder / "t.kt", "--format", kind).stdout)
        self.assert_answers_without_files(result["best"])

    def test_only_headers_that_some_variant_reads(self):
        unused = ["#if 0", "#ifdef NEVER", "#if LEVEL > 2", "#if 1\n#else", "#ifndef LEVEL"]
        used = ["#if BLOCK == 64", "#ifdef __CUDA_ARCH__", "#if LEVEL == 2", "#if 0\n#else"]
        head = "% param BLOCK = 32, 64\n#define LEVEL 2\n"
        for kind, conditions in (("unused", unused), ("used", used)):
            for at, condition in enumerate(conditions):
                self.write(f'// text of {kind} {at}\n#include "in_{kind}.h"', f"{kind}{at}.h")
                head += f'{condition}\n#include "{kind}{at}.h"\n#endif\n'
            self.write(f"// text of {kind} inner", f"in_{kind}.h")
        body = COPY.replace("% param BLOCK = 32, 64, 128", "")
        best = self.tune("".join(f"    {line}\n" for line in head.splitlines()) + body)["best"]
        text = json.dumps(self.dump())
        self.assertEqual((text.count("text of unused"), text.count("text of used")), (0, 5))
        self.assertNotIn("text of unused", self.tuner("report", "t.kt").stdout)
        self.assert_answers_without_files(best)

    def test_only_this_projects_templates(self):
        self.enter("theirs")
        self.tune(ONE + "    constexpr int secret = 1;\n")
        self.tuner("run", self.write(ONE, "other.kt"), "--device", "cpu")
        self.enter("mine")
        self.tuner("run", self.write(ONE, "kernels/t.kt"), "--device", "cpu")
        for arguments in ([], ["t"], ["kernels/t.kt"], ["--cache", self.cache]):
            self.assertEqual(self.paths(*arguments), ["./kernels/t.kt"])
        self.assertIn("left out 2 templates", self.tuner("cache", "dump").stderr)
        self.assertNotIn("secret", self.tuner("report", "kernels/t.kt").stdout)
        self.assertEqual(len(self.paths("--all")), 3)
        self.assert_private(json.dumps(self.dump("--all")))
        self.enter("third")
        self.assertIn("--all", self.tuner("cache", "dump", code=2).stderr)

    def test_a_committed_dump_follows_its_project(self):
        self.tuner("run", self.write(ONE, "kernels/t.kt"), "--device", "cpu")
        self.write("", "results/tuning.json")
        self.tuner("cache", "dump", "--verdicts", "-o", "results/tuning.json")
        text = (self.folder / "results/tuning.json").read_text()
        self.folder = self.folder.rename(self.top / "clone")
        self.cache.unlink()

        self.tuner("cache", "merge", "results/tuning.json")
        self.tuner("cache", "dump", "--verdicts", "-o", "results/tuning.json")
        self.assertEqual((self.folder / "results/tuning.json").read_text(), text)
        query = ("query", "t", "--device", "cpu", "--cache", "results/tuning.json")
        self.tuner(*query)
        self.write(ONE + "    constexpr int edited = 1;\n", "kernels/t.kt")
        self.assertIn("other source", self.tuner(*query, code=1).stderr)


if __name__ == "__main__":
    unittest.main()
