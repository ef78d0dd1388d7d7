#include "tuner/backend/cuda/driver.hpp"

#include <fmt/core.h>

#include <type_traits>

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

Driver load_driver() {
  std::string reason;
  const auto library = SharedLibrary::open("libcuda.so.1", reason);
  if (!library) {
    throw Unavailable(fmt::format("no GPU can be used: the NVIDIA driver is missing ({})", reason),
                      "install the driver, or check the kernel without a GPU: --device cpu");
  }
  Driver api;
#define TUNER_LOAD(member, symbol) api.member = library->require<decltype(::symbol)>(#symbol);
  TUNER_DRIVER_FUNCTIONS(TUNER_LOAD)
#undef TUNER_LOAD
  api.event_elapsed_time =
      library->require<std::remove_pointer_t<decltype(api.event_elapsed_time)>>(
          "cuEventElapsedTime");
  if (!launch::driver().is_usable())
    throw Unavailable("no GPU can be used: the NVIDIA driver is too old",
                      "it takes one for CUDA 12 or later");
  if (const CUresult status = api.init(0); status != CUDA_SUCCESS) {
    const bool hidden = std::getenv("CUDA_VISIBLE_DEVICES") != nullptr;
    throw Unavailable(
        "no GPU can be used: " + describe_with(api, status),
        hidden ? fmt::format("CUDA_VISIBLE_DEVICES is '{}'", environment("CUDA_VISIBLE_DEVICES"))
               : "see what nvidia-smi says, or check the kernel without a GPU: --device cpu");
  }
  api.version = version_of(api, *library);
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

CUstream make_stream(CUstream_flags flags) {
  const launch::RelaxedCapture relaxed;
  CUstream stream = nullptr;
  check_cuda(driver().stream_create(&stream, flags));
  return stream;
}

void check_cuda(CUresult status) {
  if (status != CUDA_SUCCESS) throw DeviceError(kind_of(status), describe(status));
}

}  // namespace tuner
