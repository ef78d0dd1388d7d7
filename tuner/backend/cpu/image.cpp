#include "tuner/backend/cpu/image.hpp"

#include <fmt/core.h>

#include <sstream>

namespace tuner::cpu {
namespace {

// An image is this word, a line for each kernel, a zero byte and the library.
constexpr std::string_view signature = "tuner-cpu-image-1\n";

std::optional<KernelFacts> decode_kernel(const std::string& line) {
  std::istringstream fields(line);
  fields.imbue(std::locale::classic());
  KernelFacts kernel;
  bool has_dynamic_area = false;
  std::int64_t dynamic_area = 0;
  if (!(fields >> kernel.symbol >> kernel.max_threads >> has_dynamic_area >> dynamic_area)) {
    return std::nullopt;
  }
  if (has_dynamic_area) kernel.dynamic_area = dynamic_area;
  for (SharedVariable variable; fields >> variable.offset >> variable.bytes;) {
    kernel.static_shared.push_back(variable);
  }
  return kernel;
}

}  // namespace

std::int64_t KernelFacts::static_shared_bytes() const {
  std::int64_t total = 0;
  for (const SharedVariable& variable : static_shared) total += variable.bytes;
  return total;
}

std::string encode(const Image& image) {
  std::string bytes(signature);
  for (const KernelFacts& kernel : image.kernels) {
    bytes += fmt::format("{} {} {:d} {}", kernel.symbol, kernel.max_threads,
                         kernel.dynamic_area.has_value(), kernel.dynamic_area.value_or(0));
    for (const SharedVariable& variable : kernel.static_shared) {
      bytes += fmt::format(" {} {}", variable.offset, variable.bytes);
    }
    bytes += '\n';
  }
  return bytes + '\0' + image.library;
}

std::optional<Image> decode_image(std::string_view bytes) {
  const std::size_t end = bytes.find('\0');
  if (!bytes.starts_with(signature) || end == std::string_view::npos) return std::nullopt;
  Image image{.library = std::string(bytes.substr(end + 1))};
  std::istringstream lines{std::string(bytes.substr(signature.size(), end - signature.size()))};
  for (std::string line; std::getline(lines, line);) {
    std::optional<KernelFacts> kernel = decode_kernel(line);
    if (!kernel) return std::nullopt;
    image.kernels.push_back(std::move(*kernel));
  }
  return image;
}

}  // namespace tuner::cpu
