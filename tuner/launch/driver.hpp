#pragma once

#include <dlfcn.h>

#include <cstddef>
#include <cstdint>

#include "tuner/launch/result.hpp"
#include "tuner/launch/schedule.hpp"

struct CUstream_st;

namespace tuner::launch {

using Handle = void*;

// The values that cuda.h gives these.
namespace cu {
inline constexpr int sm_count = 16;
inline constexpr int l2_bytes = 38;
inline constexpr int major_version = 75;
inline constexpr int minor_version = 76;
inline constexpr int shared_bytes_opt_in = 97;
inline constexpr int kernel_most_threads = 0;
inline constexpr int kernel_static_shared = 1;
inline constexpr int kernel_dynamic_shared = 8;
inline constexpr int kernel_large_clusters = 14;
inline constexpr int capture_relaxed = 2;
inline constexpr int not_supported = 801;
inline constexpr unsigned non_blocking = 1;
inline constexpr unsigned disable_timing = 2;
inline constexpr std::uintptr_t per_thread_stream = 2;

// The image is of no use to this driver and GPU, and trying again will not help.
constexpr bool is_unusable_image(int error) {
  return error == 200 || error == 209 || error == 218 || (error >= 221 && error <= 223);
}
}  // namespace cu

// The driver, found at run time so that a program links to nothing, and starts without a GPU.
class Driver {
  Handle library_ = ::dlopen("libcuda.so.1", RTLD_NOW);
  bool complete_ = library_ != nullptr;

  template <class... Parameters>
  struct Function {
    int (*call)(Parameters...);

    Function(Driver& driver, const char* name)
        : call(reinterpret_cast<decltype(call)>(driver.complete_ ? ::dlsym(driver.library_, name)
                                                                 : nullptr)) {
      driver.complete_ = call != nullptr;
    }
    int operator()(Parameters... arguments) const { return call(arguments...); }
  };

  // One that most templates can do without.
  template <class... Parameters>
  struct Optional {
    int (*call)(Parameters...);

    Optional(const Driver& driver, const char* name)
        : call(reinterpret_cast<decltype(call)>(driver.complete_ ? ::dlsym(driver.library_, name)
                                                                 : nullptr)) {}
    int operator()(Parameters... arguments) const {
      return call != nullptr ? call(arguments...) : cu::not_supported;
    }
  };

 public:
  using Size = std::size_t;
  using Dim = unsigned;

  [[nodiscard]] bool is_usable() const { return complete_; }

  [[nodiscard]] Result check(int error) const {
    if (error == 0) return {};
    const char* text = nullptr;
    if (error_string(error, &text) != 0 || text == nullptr) text = "unknown CUDA error";
    return {Status::cuda_error, text, error};
  }

  Function<unsigned> init{*this, "cuInit"};
  Function<int, const char**> error_string{*this, "cuGetErrorString"};
  Function<int*, int> device_get{*this, "cuDeviceGet"};
  Function<char*, int, int> device_name{*this, "cuDeviceGetName"};
  Function<int*, int, int> device_attribute{*this, "cuDeviceGetAttribute"};
  Function<Size*, int> device_memory{*this, "cuDeviceTotalMem_v2"};
  Function<Handle*, int> retain_primary{*this, "cuDevicePrimaryCtxRetain"};
  Function<Handle*> current_context{*this, "cuCtxGetCurrent"};
  Function<Handle> set_context{*this, "cuCtxSetCurrent"};
  Function<Handle, unsigned long long*> context_id{*this, "cuCtxGetId"};
  Function<int*> context_device{*this, "cuCtxGetDevice"};
  Function<Handle*, const void*> load_module{*this, "cuModuleLoadData"};
  Function<Handle> unload_module{*this, "cuModuleUnload"};
  Function<Handle*, Handle, const char*> module_kernel{*this, "cuModuleGetFunction"};
  Function<Address*, Size*, Handle, const char*> module_symbol{*this, "cuModuleGetGlobal_v2"};
  Function<int*, int, Handle> kernel_attribute{*this, "cuFuncGetAttribute"};
  Function<Handle, int, int> set_kernel_attribute{*this, "cuFuncSetAttribute"};
  Function<int*, Handle, int, Size> blocks_per_sm{*this,
                                                  "cuOccupancyMaxActiveBlocksPerMultiprocessor"};
  Function<Handle, Dim, Dim, Dim, Dim, Dim, Dim, unsigned, Handle, void**, void**> launch{
      *this, "cuLaunchKernel"};
  Function<Handle, Dim, Dim, Dim, Dim, Dim, Dim, unsigned, Handle, void**> launch_cooperative{
      *this, "cuLaunchCooperativeKernel"};
  Function<Address, Address, Size, Handle> copy{*this, "cuMemcpyAsync"};
  Function<Address, unsigned char, Size, Handle> memset_8{*this, "cuMemsetD8Async"};
  Function<Address, unsigned short, Size, Handle> memset_16{*this, "cuMemsetD16Async"};
  Function<Address, unsigned, Size, Handle> memset_32{*this, "cuMemsetD32Async"};
  Function<Address, Size, unsigned char, Size, Size, Handle> memset_2d_8{*this,
                                                                         "cuMemsetD2D8Async"};
  Function<Address, Size, unsigned, Size, Size, Handle> memset_2d_32{*this, "cuMemsetD2D32Async"};
  Function<Handle*, unsigned> create_stream{*this, "cuStreamCreate"};
  Function<Handle*, unsigned> create_event{*this, "cuEventCreate"};
  Function<Handle, Handle> record_event{*this, "cuEventRecord"};
  Function<Handle, Handle, unsigned> wait_for_event{*this, "cuStreamWaitEvent"};
  Function<Handle, int*> is_capturing{*this, "cuStreamIsCapturing"};
  Function<int*> exchange_capture_mode{*this, "cuThreadExchangeStreamCaptureMode"};
  Optional<const void*, Handle, void**, void**> launch_with_attributes{*this, "cuLaunchKernelEx"};
  Optional<void*, int, unsigned, Address, const std::int64_t*, const std::int64_t*, const unsigned*,
           const unsigned*, int, int, int, int>
      encode_tensor_map{*this, "cuTensorMapEncodeTiled"};
  Optional<std::uint64_t*, const void*, const void*, const void*> create_texture{
      *this, "cuTexObjectCreate"};
};

inline const Driver& driver() {
  static const Driver instance;
  return instance;
}

// While it lives, this thread may load code and make streams without spoiling a graph capture.
class RelaxedCapture {
 public:
  RelaxedCapture() { driver().exchange_capture_mode(&mode_); }
  ~RelaxedCapture() { driver().exchange_capture_mode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  int mode_ = cu::capture_relaxed;
};

// Gives a thread with no live context the one that the runtime API would give it. After
// cudaDeviceReset() a thread still has its context, but that must be started again.
inline int adopt_primary_context(int ordinal, unsigned long long& id) {
  const Driver& api = driver();
  Handle context = nullptr;
  int device = 0;
  int error = api.init(0);
  if (error == 0) error = api.current_context(&context);
  if (error == 0)
    error = context == nullptr ? api.device_get(&device, ordinal) : api.context_device(&device);
  if (error == 0) error = api.retain_primary(&context, device);
  if (error == 0) error = api.set_context(context);
  return error != 0 ? error : api.context_id(context, &id);
}

// Lets a kernel be launched with so much dynamic shared memory.
inline int allow_shared_bytes(Handle kernel, std::int64_t bytes) {
  int limit = 0;
  const int error = driver().kernel_attribute(&limit, cu::kernel_dynamic_shared, kernel);
  if (error != 0 || bytes <= limit) return error;
  return driver().set_kernel_attribute(kernel, cu::kernel_dynamic_shared, static_cast<int>(bytes));
}

// A cudaStream_t or a CUstream, where 0 means what it does in the caller's translation unit.
template <std::uintptr_t default_stream>
struct StreamOr {
  Handle handle;

  StreamOr(CUstream_st* stream)
      : handle(stream != nullptr ? stream : reinterpret_cast<Handle>(default_stream)) {}
};

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
using Stream = StreamOr<cu::per_thread_stream>;
#else
using Stream = StreamOr<0>;
#endif

}  // namespace tuner::launch
