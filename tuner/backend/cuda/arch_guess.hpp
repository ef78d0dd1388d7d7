#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tuner/backend/cuda/nvml_gpu.hpp"

namespace tuner {

// A GPU's architecture according to NVML, which answers several times sooner than CUDA. It is a
// guess where models are mixed, since NVML numbers devices in its own way.
class ArchGuess {
 public:
  explicit ArchGuess(unsigned ordinal, const std::string& library_name = nvml_library_name);
  // Keep it until CUDA has started: a GPU that nothing holds open may be shut down again.
  ~ArchGuess();
  ArchGuess(const ArchGuess&) = delete;
  ArchGuess& operator=(const ArchGuess&) = delete;

  // 90 for sm_90. Empty if NVML or the GPU is not there.
  [[nodiscard]] std::optional<std::int64_t> arch() const { return arch_; }

 private:
  std::optional<std::int64_t> arch_;
  int (*shutdown_)() = nullptr;
};

}  // namespace tuner
