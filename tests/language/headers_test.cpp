#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>

#include "tests/language/templates.hpp"
#include "tuner/language/key.hpp"
#include "tuner/support/files.hpp"
#include "tuner/support/text.hpp"

using namespace tuner;
using namespace tuner::testing;

namespace {

struct Project {
  void write(const std::string& name, std::string_view text) const {
    std::filesystem::create_directories((folder.path() / name).parent_path());
    write_file(folder.path() / name, text);
  }

  [[nodiscard]] Template parse(std::string_view brief) const {
    write("my kernels/t.kt", spell_out(brief));
    return parse_file(folder.path() / "my kernels/t.kt");
  }

  [[nodiscard]] std::string error(std::string_view brief) const {
    return error_of([&] { static_cast<void>(parse(brief)); });
  }

  // Whether the key tells one text of the header from another.
  [[nodiscard]] bool key_follows(std::string_view brief, const std::string& header) const {
    write(header, "int a;");
    const std::string before = source_key(parse(brief));
    write(header, "int b;");
    return source_key(parse(brief)) != before;
  }

  [[nodiscard]] std::string path(const std::string& name) const { return folder.path() / name; }

  TemporaryFolder folder;
};

class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name), before_(environment(name)) {
    ::setenv(name, value.c_str(), 1);
  }
  ~Variable() { before_.empty() ? ::unsetenv(name_) : ::setenv(name_, before_.c_str(), 1); }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;

 private:
  const char* name_;
  std::string before_;
};

}  // namespace

TEST_CASE_FIXTURE(Project,
                  "headers are found, copied under flat names and rebuilt without the disk") {
  write("my kernels/sub/a.h",
        "#pragma once\n#include \"b.h\"\n#include \"top.h\"\n#include <cmath>");
  write("my kernels/sub/b.h", "#include \"../sub/a.h\"\nint from_b;");
  write("my kernels/top.h", "int from_top;");
  write("my kernels/b.h", "int wrong;");
  write("cuda/lib.h", "#define LIB 1");
  write("cuda/cuda_runtime.h", "int wrong;");
  const Template kt = parse(
      "% options -I ../inc -I../cuda\n#include \"sub/a.h\"\n#include <lib.h>\n#include <top.h>\n"
      "#include <cuda_runtime.h>\n#include \"cuda_fp16.h\"");
  REQUIRE(kt.code.headers.size() == 4);
  CHECK(kt.options.empty());
  CHECK(kt.code.system_includes ==
        std::vector<std::string>{"<cmath>", "<top.h>", "<cuda_runtime.h>", "\"cuda_fp16.h\""});
  CHECK(kt.code.defined_macros == std::vector<std::string>{"LIB", "TUNER_ONCE_1"});
  CHECK(std::ranges::count(kt.code.identifiers, "wrong") == 0);
  CHECK(holds(kt.code.pieces[0], "#include \"" + kt.code.headers[3].name + "\"\n"));
  CHECK(kt.code.headers[0].text.starts_with("#ifndef TUNER_ONCE_1\n"));
  CHECK(kt.code.headers[1].text.starts_with(line_mark({folder.path() / "my kernels/sub/b.h"}) +
                                            "#include \"" + kt.code.headers[0].name + "\""));

  std::filesystem::remove_all(folder.path());
  const Template stored = parse_stored(kt.files);
  CHECK(stored.code.pieces == kt.code.pieces);
  CHECK(source_key(stored) == source_key(kt));
}

TEST_CASE_FIXTURE(Project, "a header that is reached by many routes is read once") {
  for (int level = 0; level < 60; ++level) {
    const std::string next = "#include \"" + std::to_string(level + 1) + ".h\"\n";
    write("my kernels/" + std::to_string(level) + ".h", next + next);
  }
  CHECK(parse("#include \"0.h\"").code.headers.size() == 60);
  for (int level = 60; level < 110; ++level) {
    write("my kernels/" + std::to_string(level) + ".h",
          "#include \"" + std::to_string(level + 1) + ".h\"");
  }
  CHECK(holds(error("#include \"0.h\""), "limit of 100 levels"));
}

TEST_CASE_FIXTURE(Project, "an include through a macro, and __has_include, are followed") {
  write("my kernels/a.h", "");
  write("my kernels/b.h", "");
  const Template kt = parse(
      "#if __has_include(\"a.h\")\n#define H \"a.h\"\n#else\n#define H \"b.h\"\n#endif\n#include "
      "H");
  CHECK(kt.code.headers.size() == 2);
  CHECK_FALSE(holds(kt.code.pieces[0], "a.h"));
  CHECK_FALSE(holds(kt.code.pieces[0], "b.h"));
  CHECK(holds(error("#include NAME(x)"), "cannot tell which file"));
}

TEST_CASE_FIXTURE(Project, "traps in a header are reported in the header") {
  write("my kernels/k.cu", "#ifndef BLOCK\n#define BLOCK 128\n#endif\n");
  write("my kernels/bad.h", "\n#pragma tuner size n = 1");
  CHECK(parse("% param BLOCK = 32\n#include \"k.cu\"").params[0].reaches_code);
  CHECK(holds(error("#include \"k.cu\"\n% param BLOCK = 32"),
              "k.cu:2:9: error: the source redefines"));
  CHECK(holds(error("#include \"bad.h\""), "bad.h:2:1: error: a tuner directive may not be in"));
}

TEST_CASE_FIXTURE(Project, "the key follows the contents of headers and data, not their paths") {
  const auto key = [&](const std::string& stem, std::string_view code, std::string_view data) {
    write("my kernels/" + stem + ".h", code);
    write("my kernels/" + stem + ".npy", data);
    return source_key(
        parse("#include \"" + stem + ".h\"\n% in int x[1] = file(\"" + stem + ".npy\")"));
  };
  const std::string original = key("a", "int f();", "1");
  CHECK(key("moved/b", "int f( );  // Why.", "1") == original);
  CHECK(key("a", "int g();", "1") != original);
  CHECK(key("a", "int f();", "2") != original);
}

TEST_CASE_FIXTURE(Project, "a header in a folder that the environment names is in the key") {
  const std::string inc = path("inc");
  for (const auto& [name, value] : std::vector<std::pair<const char*, std::string>>{
           {"CPATH", "/nowhere::" + inc},
           {"CPLUS_INCLUDE_PATH", inc},
           {"CXX", "g++ -O1 -isystem " + inc},
           {"NVCC_APPEND_FLAGS", "--include-path=/nowhere," + inc},
           {"NVCC_PREPEND_FLAGS", "-Xcompiler \"-Wall -I" + inc + "\""},
           {"NVRTC_APPEND_FLAGS", "-I" + inc}}) {
    const Variable variable(name, value);
    INFO(value);
    CHECK(key_follows("#include <device_gain.h>", "inc/device_gain.h"));
  }
}

TEST_CASE_FIXTURE(Project, "the key follows every route to an outside header") {
  const Variable variable("CPATH", path("inc") + ":" + path("later"));
  write("inc/lib/top.h", "#include \"beside.h\"\n#include_next <lib/top.h>\n#include CONFIG");
  write("inc/lib/pasted.h", "#define NAME(x) <lib/x.h>\n#include NAME(part)");
  write("my kernels/twice.h", "#include H");
  write("my kernels/a.h", "");
  CHECK(key_follows("#include <lib/top.h>", "inc/lib/beside.h"));
  CHECK(key_follows("#include <lib/top.h>", "later/lib/top.h"));
  CHECK(key_follows("#define B <b.h>\n#define CONFIG B\n#include <lib/top.h>", "inc/b.h"));
  CHECK(key_follows("% options -DCONFIG=<c.h>\n#include <lib/top.h>", "inc/c.h"));
  CHECK(key_follows("#include <lib/pasted.h>", "inc/lib/part.h"));
  CHECK(key_follows("#define H <d.h>\n#if __has_include(H)\n#endif", "inc/d.h"));
  CHECK(key_follows("% options -Xcompiler -include,e.h", "inc/e.h"));
  CHECK(key_follows("#define H \"a.h\"\n#include \"twice.h\"\n#undef H\n#define H \"" +
                        path("f.h") + "\"\n#include \"twice.h\"",
                    "f.h"));
  CHECK_FALSE(key_follows("#include <lib/top.h>", "inc/unused.h"));
}

TEST_CASE_FIXTURE(Project, "the environment changes the key only by the headers that it supplies") {
  constexpr std::string_view plain = "#include <cuda_fp16.h>\n#include <math.h>\n#include <gone.h>";
  const std::string plain_key = source_key(parse(plain));
  for (const char* name : {"cuda_runtime.h", "cuda_fp16.h", "math.h", "gain.h"})
    write(std::string("inc/") + name, "int a;");
  write("moved/gain.h", "int  a; // Why.");
  std::optional<Variable> variable(std::in_place, "CPATH", path("inc"));
  CHECK(source_key(parse(plain)) == plain_key);
  const Template kt = parse("#include <gain.h>");
  variable.emplace("CPATH", path("moved"));
  CHECK(source_key(parse("#include <gain.h>")) == source_key(kt));
  variable.reset();
  CHECK(source_key(parse("#include <gain.h>")) != source_key(kt));
}
