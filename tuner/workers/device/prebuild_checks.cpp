// Run by the build: writes the source file that defines prebuilt_check_images().

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>

#include "tuner/backend/cuda/nvrtc/nvrtc_compiler.hpp"
#include "tuner/backend/cuda/nvrtc/toolkit.hpp"
#include "tuner/support/error.hpp"
#include "tuner/support/files.hpp"
#include "tuner/workers/device/checks_program.hpp"

namespace tuner {
namespace {

std::string string_literal(std::string_view bytes) {
  constexpr std::size_t bytes_per_line = 64;
  std::string text = "\"";
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    if (at % bytes_per_line == 0) text += "\"\n\"";
    text += fmt::format("\\{:o}", static_cast<unsigned char>(bytes[at]));
  }
  return text + "\"";
}

std::string entries() {
  std::string text;
  try {
    const auto compiler = make_nvrtc_compiler({});
    for (const int arch : {75, 80, 86, 89, 90, 100, 120}) {
      const Binary binary = compiler->compile(checks_program(fmt::format("sm_{}", arch)));
      if (!binary.ok && arch > 90) continue;  // Newer than this NVRTC.
      if (!binary.ok) {
        std::fputs(binary.log.c_str(), stderr);
        std::exit(1);
      }
      text += fmt::format("{{{}, \"{}\", {{{}, {}}}}},\n", arch, find_toolkit().version,
                          string_literal(binary.image), binary.image.size());
    }
  } catch (const Unavailable& error) {
    std::fprintf(stderr, "The checking kernels will be compiled at run time: %s\n",
                 error.message().c_str());
  }
  return text;
}

}  // namespace
}  // namespace tuner

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  tuner::write_file(argv[1],
                    "#include \"tuner/workers/device/checks_program.hpp\"\n"
                    "std::span<const tuner::PrebuiltImage> tuner::prebuilt_check_images() {\n"
                    "static const std::vector<PrebuiltImage> images = {\n" +
                        tuner::entries() + "};\nreturn images;\n}\n");
}
