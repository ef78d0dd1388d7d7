#include "tuner/backend/cuda/driver.hpp"

#include <fmt/core.h>

#include <type_traits>

#include "tuner/backend/cuda/absent_gpu.hpp"
#include "tuner/backend/cuda/display_watchdog.hpp"
#include "tuner/backend/device.hpp"
#include "tuner/launch/driver.hpp"
#include "tuner/support/error.hpp"
#include "tuner/support/shared_library.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

std::string describe_with(const Driver& api, CUresult status) {
  const char* name = nullptr;
  const char* text = nullptr;
  if (api.get_error_name(status, &name) != CUDA_SUCCESS ||
      api.get_error_string(status, &text) != CUDA_SUCCESS) {
    return fmt::format("CUDA error {}", static_cast<int>(status));
  }
  return fmt::format("{} ({})", text, name);
}

// The library's file is named after the driver's release, which the API does not tell.
std::string version_of(const Driver& api, const SharedLibrary& library) {
  const std::string file = library.path().filename().string();
  constexpr std::string_view stem = "libcuda.so.";
  if (file.starts_with(stem) && file.size() > stem.size() + 3) return file.substr(stem.size());
  int version = 0;
  api.driver_get_version(&version);
  return fmt::format("for CUDA {}.{}", version / 1000, version % 1000 / 10);
}

const char* remedy_for(CUresult status) {
  switch (status) {
    case CUDA_ERROR_SYSTEM_NOT_READY:
      return "a daemon of the driver is not running; with NVSwitch, start nvidia-fabricmanager";
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
      return "libcuda.so.1 is not of the kernel module's version; reboot after an update, and keep "
             "a container's own copy off LD_LIBRARY_PATH";
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
      return "this GPU cannot use the cuda-compat package; take its folder off the loader's path";
    default:
      return "see what nvidia-smi says, or check the kernel without a GPU: --device cpu";
  }
}

[[noreturn]] void refuse_to_start(const Driver& api, CUresult status) {
  const std::string cause = describe_with(api, status);
  const bool is_chosen = std::getenv("CUDA_VISIBLE_DEVICES") != nullptr;
  const std::string choice =
      fmt::format("CUDA_VISIBLE_DEVICES is '{}'", environment("CUDA_VISIBLE_DEVICES"));
  if (status == CUDA_ERROR_NO_DEVICE && !is_chosen && has_gpu_without_module()) {
    throw Unavailable("there is an NVIDIA GPU, but the driver's kernel module is not loaded",
                      "reboot, or install the module for this kernel; or use --device cpu");
  }
  if (status == CUDA_ERROR_NO_DEVICE)
    throw NoGpu("no GPU can be used: " + cause, is_chosen ? choice : remedy_for(status));
  throw Unavailable("the NVIDIA driver does not start: " + cause,
                    is_chosen && status == CUDA_ERROR_INVALID_DEVICE ? choice : remedy_for(status));
}

SharedLibrary open_driver() {
  std::string reason;
  const auto library = SharedLibrary::open("libcuda.so.1", reason);
  constexpr const char* hint =
      "install the driver, or check the kernel without a GPU: --device cpu";
  // The loader names a file that it found by its path, and one that it did not as it was asked for.
  if (!library && !reason.starts_with("libcuda.so.1:"))
    throw Unavailable("the NVIDIA driver cannot be loaded: " + reason, hint);
  if (!library) {
    throw NoGpu(fmt::format("no GPU can be used: the NVIDIA driver is missing ({})", reason), hint);
  }
  // The stub that programs are linked against answers every call so, and starts nothing.
  int version = 0;
  if (library->require<decltype(cuDriverGetVersion)>("cuDriverGetVersion")(&version) ==
      CUDA_ERROR_STUB_LIBRARY) {
    const std::string message =
        fmt::format("no GPU can be used: {} is a stub, not the driver", library->path().native());
    constexpr const char* remedy = "take its folder off LD_LIBRARY_PATH";
    if (std::error_code ignored; std::filesystem::exists("/dev/nvidiactl", ignored))
      throw Unavailable(message, remedy);
    throw NoGpu(message, remedy);
  }
  if (version < 12000) {
    throw Unavailable(fmt::format("the NVIDIA driver is too old: it is for CUDA {}.{}",
                                  version / 1000, version % 1000 / 10),
                      "install one for CUDA 12 or later, or use --device cpu");
  }
  return *library;
}

Driver load_driver() {
  const SharedLibrary library = open_driver();
  Driver api;
#define TUNER_LOAD(member, symbol) api.member = library.require<decltype(::symbol)>(#symbol);
  TUNER_DRIVER_FUNCTIONS(TUNER_LOAD)
#undef TUNER_LOAD
  api.event_elapsed_time = library.require<std::remove_pointer_t<decltype(api.event_elapsed_time)>>(
      "cuEventElapsedTime");
  if (!launch::driver().is_usable())
    throw Unavailable("no GPU can be used: the NVIDIA driver is too old",
                      "it takes one for CUDA 12 or later");
  if (const CUresult status = api.init(0); status != CUDA_SUCCESS) refuse_to_start(api, status);
  api.version = version_of(api, library);
  return api;
}

DeviceError::Kind kind_of(CUresult status) {
  using enum DeviceError::Kind;
  constexpr int tensor_memory_leak = 721;  // Not in the headers of CUDA 12.0.
  if (static_cast<int>(status) == tensor_memory_leak) return crashed;
  switch (status) {
    case CUDA_ERROR_OUT_OF_MEMORY:
      return out_of_memory;
    case CUDA_ERROR_INVALID_VALUE:
    case CUDA_ERROR_NOT_FOUND:
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
    case CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE:
    case CUDA_ERROR_INVALID_CLUSTER_SIZE:
      return refused;
    case CUDA_ERROR_ILLEGAL_ADDRESS:
      return illegal_access;
    case CUDA_ERROR_MISALIGNED_ADDRESS:
      return misaligned;
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
      return crashed;
    default:
      return machine;
  }
}

}  // namespace

const Driver& driver() {
  static const Driver api = load_driver();
  return api;
}

std::string describe(CUresult status) { return describe_with(driver(), status); }

std::int64_t attribute_of(CUdevice device, CUdevice_attribute which) {
  int value = 0;
  const CUresult status = driver().device_get_attribute(&value, which, device);
  if (status != CUDA_SUCCESS) throw Unavailable("cannot query the GPU: " + describe(status));
  return value;
}

CUstream make_stream(CUstream_flags flags) {
  const launch::RelaxedCapture relaxed;
  CUstream stream = nullptr;
  check_cuda(driver().stream_create(&stream, flags));
  return stream;
}

void check_cuda(CUresult status) {
  if (status == CUDA_ERROR_LAUNCH_TIMEOUT) throw DisplayWatchdogError();
  if (status != CUDA_SUCCESS) throw DeviceError(kind_of(status), describe(status));
}

}  // namespace tuner
