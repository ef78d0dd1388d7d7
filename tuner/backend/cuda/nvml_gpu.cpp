#include "tuner/backend/cuda/nvml_gpu.hpp"

namespace tuner {

std::optional<SharedLibrary> start_nvml(const std::string& library_name, std::string& reason) {
  const auto library = SharedLibrary::open(library_name, reason);
  if (!library) return std::nullopt;
  auto* init = library->find<int()>("nvmlInit_v2");
  if (init != nullptr && init() == NvmlGpu::success) return library;
  reason = "NVML does not start";
  return std::nullopt;
}

std::optional<NvmlGpu> NvmlGpu::open(const std::string& uuid, const std::string& library_name,
                                     std::string& reason) {
  const auto library = start_nvml(library_name, reason);
  if (!library) return std::nullopt;
  auto* by_uuid = library->find<int(const char*, void**)>("nvmlDeviceGetHandleByUUID");
  NvmlGpu gpu{*library};
  if (by_uuid != nullptr && by_uuid(uuid.c_str(), &gpu.handle) == success) {
    gpu.card = gpu.handle;
    return gpu;
  }
  // CUDA gives a slice's UUID just as it does a GPU's.
  const std::string of_slice = "MIG-" + uuid.substr(uuid.find('-') + 1);
  auto* card_of = library->find<int(void*, void**)>("nvmlDeviceGetDeviceHandleFromMigDeviceHandle");
  if (by_uuid != nullptr && by_uuid(of_slice.c_str(), &gpu.handle) == success) {
    if (card_of == nullptr || card_of(gpu.handle, &gpu.card) != success) gpu.card = gpu.handle;
    return gpu;
  }
  reason = "NVML does not know " + uuid;
  return std::nullopt;
}

}  // namespace tuner
