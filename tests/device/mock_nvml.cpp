// Stands in for NVML. A GPU whose UUID is in one of these variables is in that state:
//
//   MOCK_NVML_HOT_GPU      Too hot.
//   MOCK_NVML_CAPPED_GPU   At its power limit.
//   MOCK_NVML_BUSY_GPU     It has two more processes.
//   MOCK_NVML_DESKTOP_GPU  It has a desktop, which takes $MOCK_NVML_DESKTOP_PERCENT of its time.
//
// "MIG-s" is a slice of "GPU-card". By number, there is one GPU, an sm_86.

#include <chrono>
#include <cstdlib>
#include <string>

namespace {

constexpr int invalid_argument = 2;
constexpr int not_supported = 3;
constexpr int not_found = 6;
constexpr int insufficient_size = 7;
constexpr unsigned desktop_pid = 900;

struct ProcessInfo {
  unsigned pid;
  unsigned long long bytes;
  unsigned gpu_instance, compute_instance;
};

struct UtilizationSample {
  unsigned pid;
  unsigned long long time_us;
  unsigned sm, memory, encoder, decoder;
};

bool is_slice(void* device) { return static_cast<std::string*>(device)->starts_with("MIG-"); }

bool is_named(void* device, const char* variable) {
  const char* uuid = std::getenv(variable);
  return uuid != nullptr && *static_cast<std::string*>(device) == uuid;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) {
  if (std::string(uuid) == "GPU-s") return not_found;
  *device = new std::string(uuid);
  return 0;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(void* slice, void** device) {
  return is_slice(slice) ? nvmlDeviceGetHandleByUUID("GPU-card", device) : invalid_argument;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** device) {
  return index == 0 ? nvmlDeviceGetHandleByUUID("GPU-0", device) : invalid_argument;
}

int nvmlDeviceGetCudaComputeCapability(void* /*device*/, int* major, int* minor) {
  *major = 8;
  *minor = 6;
  return 0;
}

int nvmlDeviceGetCurrentClocksEventReasons(void* device, unsigned long long* reasons) {
  constexpr unsigned idle = 0x1;
  constexpr unsigned power_cap = 0x4;
  constexpr unsigned thermal_slowdown = 0x20;
  if (is_slice(device)) return not_supported;
  *reasons = idle | (is_named(device, "MOCK_NVML_HOT_GPU") ? thermal_slowdown : 0) |
             (is_named(device, "MOCK_NVML_CAPPED_GPU") ? power_cap : 0);
  return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void* device, unsigned* count, void* /*processes*/) {
  *count = is_named(device, "MOCK_NVML_BUSY_GPU") ? 3 : 1;
  return insufficient_size;
}

int nvmlDeviceGetGraphicsRunningProcesses_v3(void* device, unsigned* count, ProcessInfo* found) {
  const unsigned room = *count;
  *count = is_named(device, "MOCK_NVML_DESKTOP_GPU") ? 1 : 0;
  if (room < *count) return insufficient_size;
  if (*count != 0) *found = {desktop_pid};
  return 0;
}

int nvmlDeviceGetProcessUtilization(void* /*device*/, UtilizationSample* samples, unsigned* count,
                                    unsigned long long last_seen_us) {
  const bool has_room = samples != nullptr && *count >= 2;
  *count = 2;
  if (!has_room) return insufficient_size;
  const unsigned long long now_us =
      1 + std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  if (now_us <= last_seen_us) return not_found;
  const char* percent = std::getenv("MOCK_NVML_DESKTOP_PERCENT");
  samples[0] = {desktop_pid + 1, now_us, 70};  // Our own worker.
  samples[1] = {desktop_pid, now_us, percent != nullptr ? unsigned(std::stoi(percent)) : 0};
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
