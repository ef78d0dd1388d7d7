#include "tuner/workers/device/checks_program.hpp"

namespace tuner {

std::optional<Binary> prebuilt_checks(std::int64_t arch, std::string_view nvrtc_version) {
  const auto major = [](std::string_view version) { return version.substr(0, version.find('.')); };
  for (const PrebuiltImage& prebuilt : prebuilt_check_images()) {
    // Not the code of an earlier minor version, which a Jetson cannot run.
    if (prebuilt.arch != arch || major(prebuilt.nvrtc_version) != major(nvrtc_version)) continue;
    Binary binary{.ok = true, .image = std::string(prebuilt.image)};
    for (const std::string_view symbol : check_symbols())
      binary.kernels.push_back({std::string(symbol)});
    return binary;
  }
  return std::nullopt;
}

}  // namespace tuner
