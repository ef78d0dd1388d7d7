#pragma once

#include <optional>
#include <string>

#include "tuner/support/shared_library.hpp"

namespace tuner {

constexpr const char* nvml_library_name = "libnvidia-ml.so.1";

// Empty if NVML is not there or does not start; `reason` then says why.
std::optional<SharedLibrary> start_nvml(const std::string& library_name, std::string& reason);

// One GPU as NVML knows it. Callers declare the few functions that they need, since toolkits do
// not always have nvml.h.
struct NvmlGpu {
  static constexpr int success = 0;
  static constexpr int insufficient_size = 7;

  // NVML numbers devices in its own way, so the GPU is named by its UUID. Empty if NVML or the GPU
  // is not there; `reason` then says why.
  static std::optional<NvmlGpu> open(const std::string& uuid, const std::string& library_name,
                                     std::string& reason);

  SharedLibrary library;
  void* handle = nullptr;
  void* card = nullptr;  // The same; or for a MIG slice, the GPU whose clocks it shares.
};

}  // namespace tuner
