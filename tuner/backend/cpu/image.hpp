#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tuner::cpu {

// The bytes left free after each static __shared__ variable, to catch overruns.
constexpr std::size_t shared_padding = 64 << 10;

// A part of a module's thread-local storage, measured from the symbol `anchor_symbol`.
struct SharedVariable {
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
};

// What the device must know of a kernel, and its code does not say.
struct KernelFacts {
  std::string symbol;
  std::int64_t max_threads = 0;  // 0 if it has no launch bounds.
  std::vector<SharedVariable> static_shared;
  std::optional<std::int64_t> dynamic_area;  // Its offset, if the kernel uses it.

  [[nodiscard]] std::int64_t static_shared_bytes() const;
};

// What travels from the compiler to the device.
struct Image {
  std::vector<KernelFacts> kernels;
  std::string library;  // An ELF shared object.
};

inline constexpr const char* anchor_symbol = "tuner_cpu_anchor";

std::string encode(const Image& image);
std::optional<Image> decode_image(std::string_view bytes);

}  // namespace tuner::cpu
