#include <fmt/core.h>

#include <map>
#include <mutex>
#include <vector>

#include "tuner/api/context.hpp"
#include "tuner/backend/cuda/driver.hpp"
#include "tuner/backend/cuda/gpu_info.hpp"
#include "tuner/launch/cuda_queue.hpp"
#include "tuner/support/error.hpp"

namespace tuner {
namespace {

// Unlike a CUmodule, a CUlibrary can still be unloaded after the caller has destroyed its context.
class CudaLibrary final : public Module {
 public:
  explicit CudaLibrary(const std::string& image) : library_(load(image)) {
    check_load(driver().library_get_module(&module_, library_.get()));
  }

  KernelHandle kernel(const std::string& symbol, std::int64_t shared_bytes) override {
    const launch::RelaxedCapture relaxed;
    CUfunction function = nullptr;
    check_cuda(driver().module_get_function(&function, module_, symbol.c_str()));
    check_cuda(launch::allow_shared_bytes(function, shared_bytes));
    return function;
  }

  Range variable(const std::string& symbol) override {
    const launch::RelaxedCapture relaxed;
    CUdeviceptr begin = 0;
    std::size_t bytes = 0;
    check_cuda(driver().module_get_global(&begin, &bytes, module_, symbol.c_str()));
    return {begin, bytes};
  }

 private:
  struct Unload {
    void operator()(CUlibrary library) const noexcept { driver().library_unload(library); }
  };

  static void check_load(CUresult status) {
    if (status == CUDA_ERROR_NO_BINARY_FOR_GPU || status == CUDA_ERROR_INVALID_IMAGE ||
        status == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
      throw Unavailable(fmt::format("driver {} cannot load the kernel's code: {}", driver().version,
                                    describe(status)),
                        "update the driver, or tune with a toolkit of the driver's CUDA version");
    }
    check_cuda(status);
  }

  static CUlibrary load(const std::string& image) {
    CUlibrary library = nullptr;
    check_load(driver().library_load_data(&library, image.c_str(), nullptr, nullptr, 0, nullptr,
                                          nullptr, 0));
    return library;
  }

  std::unique_ptr<CUlib_st, Unload> library_;
  CUmodule module_ = nullptr;
};

// Its stream is left to end with the context, which may end before we know.
class CudaContext final : public Context {
 public:
  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  std::unique_ptr<Module> load(const std::string& image) override {
    const launch::RelaxedCapture relaxed;
    return std::make_unique<CudaLibrary>(image);
  }

  void upload(Address target, std::string_view bytes) override {
    const launch::RelaxedCapture relaxed;
    check_cuda(api_.memcpy_to_device(target, bytes.data(), bytes.size(), own_stream_));
    check_cuda(api_.stream_synchronize(own_stream_));
  }

  std::string evaluate(KernelHandle kernel, Range result) override {
    const launch::RelaxedCapture relaxed;
    std::string bytes(result.bytes, '\0');
    check_cuda(launch::CudaQueue(own_stream_, objects_).launch(kernel, {}, nullptr, 0));
    check_cuda(api_.memcpy_to_host(bytes.data(), result.begin, result.bytes, own_stream_));
    check_cuda(api_.stream_synchronize(own_stream_));
    return bytes;
  }

  void wait(runtime::Stream stream) override {
    int status = 0;
    check_cuda(launch::driver().is_capturing(stream, &status));
    if (status != CU_STREAM_CAPTURE_STATUS_NONE) {
      throw InputError("a constant cannot be set on a stream that is being captured",
                       "set it before the capture; a graph uses the values of the time it runs");
    }
    const launch::RelaxedCapture relaxed;
    check_cuda(api_.stream_synchronize(stream));
  }

  void run(const Plan& plan, const KernelHandle* kernels, const launch::Bindings& bindings,
           runtime::Stream stream) override {
    check_cuda(launch::enqueue(plan.schedule, plan, kernels, bindings,
                               launch::CudaQueue(stream, objects_)));
  }

 private:
  const Driver& api_ = driver();
  DeviceInfo info_ = gpu_info(current_gpu());
  CUstream own_stream_ = make_stream(CU_STREAM_NON_BLOCKING);
  launch::ContextObjects objects_;
};

bool has_context() {
  driver();
  launch::Handle context = nullptr;
  check_cuda(launch::driver().current_context(&context));
  return context != nullptr;
}

}  // namespace

std::uint64_t current_context_id(int ordinal) {
  driver();  // Says what is missing, if anything is.
  unsigned long long id = 0;
  if (launch::driver().context_id(nullptr, &id) != CUDA_SUCCESS) {
    if (!has_context()) static_cast<void>(gpu_info(ordinal));  // Says so if there is no such GPU.
    check_cuda(launch::adopt_primary_context(ordinal, id));
  }
  return id + 1;
}

std::shared_ptr<Context> current_cuda_context(std::uint64_t id) {
  static std::mutex mutex;
  static std::map<std::uint64_t, std::shared_ptr<Context>> contexts;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<Context>& context = contexts[id];
  if (!context) context = std::make_shared<CudaContext>();
  return context;
}

int current_gpu() {
  if (!has_context()) return 0;
  CUdevice current{};
  check_cuda(launch::driver().context_device(&current));
  for (int ordinal = 0;; ++ordinal) {
    CUdevice device{};
    check_cuda(driver().device_get(&device, ordinal));
    if (device == current) return ordinal;
  }
}

}  // namespace tuner
