#include "tuner/backend/cuda/energy_meter.hpp"

#include "tuner/backend/cuda/nvml_gpu.hpp"
#include "tuner/support/error.hpp"

namespace tuner {

EnergyMeter::EnergyMeter(const std::string& uuid) {
  std::string reason = "it has no energy counter";
  if (const auto gpu = NvmlGpu::open(uuid, nvml_library_name, reason)) {
    gpu_ = gpu->handle;
    read_ = gpu->library.find<Read>("nvmlDeviceGetTotalEnergyConsumption");
  }
  if (!joules()) {
    throw Unavailable("cannot read the GPU's energy: " + reason,
                      "--objective energy needs NVML and a whole GPU, not a MIG slice");
  }
}

std::optional<double> EnergyMeter::joules() const {
  unsigned long long millijoules = 0;
  if (read_ == nullptr || read_(gpu_, &millijoules) != NvmlGpu::success) return std::nullopt;
  return millijoules / 1000.0;
}

}  // namespace tuner
