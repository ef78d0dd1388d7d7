#include "tuner/backend/cuda/arch_guess.hpp"

namespace tuner {

ArchGuess::ArchGuess(unsigned ordinal, const std::string& library_name) {
  std::string reason;
  const auto library = start_nvml(library_name, reason);
  if (!library) return;
  shutdown_ = library->find<int()>("nvmlShutdown");
  auto* by_index = library->find<int(unsigned, void**)>("nvmlDeviceGetHandleByIndex_v2");
  auto* capability = library->find<int(void*, int*, int*)>("nvmlDeviceGetCudaComputeCapability");
  void* handle = nullptr;
  int major = 0;
  int minor = 0;
  if (by_index != nullptr && capability != nullptr &&
      by_index(ordinal, &handle) == NvmlGpu::success &&
      capability(handle, &major, &minor) == NvmlGpu::success) {
    arch_ = major * 10 + minor;
  }
}

ArchGuess::~ArchGuess() {
  if (shutdown_ != nullptr) shutdown_();
}

}  // namespace tuner
