// Stands in for NVML. The GPU whose UUID is in $MOCK_NVML_HOT_GPU is too hot, and the one in
// $MOCK_NVML_BUSY_GPU has two more processes. By number, there is one GPU, an sm_86.

#include <cstdlib>
#include <string>

namespace {

bool is_named(void* device, const char* variable) {
  const char* uuid = std::getenv(variable);
  return uuid != nullptr && *static_cast<std::string*>(device) == uuid;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) {
  *device = new std::string(uuid);
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** device) {
  constexpr int invalid_argument = 2;
  return index == 0 ? nvmlDeviceGetHandleByUUID("GPU-0", device) : invalid_argument;
}

int nvmlDeviceGetCudaComputeCapability(void* /*device*/, int* major, int* minor) {
  *major = 8;
  *minor = 6;
  return 0;
}

int nvmlDeviceGetCurrentClocksEventReasons(void* device, unsigned long long* reasons) {
  constexpr unsigned idle = 0x1;
  constexpr unsigned thermal_slowdown = 0x20;
  *reasons = is_named(device, "MOCK_NVML_HOT_GPU") ? thermal_slowdown : idle;
  return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void* device, unsigned* count, void* /*processes*/) {
  constexpr int insufficient_size = 7;
  *count = is_named(device, "MOCK_NVML_BUSY_GPU") ? 3 : 1;
  return insufficient_size;
}
}
// NOLINTEND(readability-identifier-naming)
