#include "tuner/backend/cuda/cuda_device.hpp"

#include <fmt/core.h>

#include <chrono>
#include <cstring>
#include <thread>
#include <vector>

#include "tuner/backend/cuda/driver.hpp"
#include "tuner/backend/cuda/gate.hpp"
#include "tuner/backend/cuda/gpu_info.hpp"
#include "tuner/backend/cuda/host_library.hpp"
#include "tuner/backend/cuda/mapped_memory.hpp"
#include "tuner/launch/cuda_queue.hpp"
#include "tuner/support/error.hpp"

namespace tuner {
namespace {

class CudaModule : public Module {
 public:
  explicit CudaModule(std::string_view image) {
    const CUresult status = driver().module_load_data(&handle_, image.data());
    if (status == CUDA_ERROR_NO_BINARY_FOR_GPU || status == CUDA_ERROR_INVALID_IMAGE) {
      int version = 0;
      driver().driver_get_version(&version);
      throw Unavailable(
          fmt::format("driver {} cannot load what NVRTC compiled: {}", driver().version,
                      describe(status)),
          fmt::format("update the driver, or install a toolkit of CUDA {} and name it "
                      "in CUDA_HOME",
                      version / 1000));
    }
    check_cuda(status);
  }
  CudaModule(const CudaModule&) = delete;
  CudaModule& operator=(const CudaModule&) = delete;
  ~CudaModule() override { driver().module_unload(handle_); }

  KernelHandle kernel(const std::string& symbol, std::int64_t shared_bytes) override {
    CUfunction function = nullptr;
    check_cuda(driver().module_get_function(&function, handle_, symbol.c_str()));
    if (shared_bytes != 0) check_cuda(launch::allow_shared_bytes(function, shared_bytes));
    return function;
  }

  Range variable(const std::string& symbol) override {
    CUdeviceptr begin = 0;
    std::size_t bytes = 0;
    check_cuda(driver().module_get_global(&begin, &bytes, handle_, symbol.c_str()));
    return {begin, bytes};
  }

 private:
  CUmodule handle_ = nullptr;
};

class CudaDevice : public Device {
 public:
  CudaDevice(CUdevice device, DeviceInfo info) : device_(device), info_(std::move(info)) {}

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  std::size_t free_bytes() override {
    std::size_t free = 0;
    std::size_t total = 0;
    check_cuda(api_.mem_get_info(&free, &total));
    return free;
  }

  std::unique_ptr<Memory> allocate(std::size_t least_bytes) override {
    return map_gpu_memory(device_, least_bytes);
  }

  std::unique_ptr<Module> load(std::string_view image) override {
    return std::make_unique<CudaModule>(image);
  }

  std::unique_ptr<Module> load_host_library(std::string_view image) override {
    return tuner::load_host_library(image);
  }

  void disturb(Module& module, const Disturbance& disturbance) override {
    using enum Disturbance::Order;
    const DisturbanceWords words{
        .seed = disturbance.shuffle / 2 * 0x9e3779b9U,
        .rank_mask = disturbance.order == lanes ? ~0U : ~31U,
        .flip = disturbance.shuffle % 2 * 3,
        .delay_cycles = disturbance.order == usual ? 0 : disturbance.delay_cycles,
        .shared_byte = disturbance.shared_byte.value_or(0xff)};
    upload(module.variable(DisturbanceWords::symbol).begin,
           {reinterpret_cast<const char*>(&words), sizeof(words)});
  }

  void upload(Address target, std::string_view bytes) override {
    check_cuda(api_.memcpy_to_device(target, bytes.data(), bytes.size(), stream_));
    wait();
  }

  std::string download(Range source) override {
    std::string bytes(source.bytes, '\0');
    check_cuda(api_.memcpy_to_host(bytes.data(), source.begin, source.bytes, stream_));
    wait();
    return bytes;
  }

  void copy(Address target, Range source) override {
    check_cuda(api_.memcpy_on_device(target, source.begin, source.bytes, stream_));
  }

  void fill(Range target, std::string_view pattern) override {
    if (target.bytes != 0) check_cuda(queue().fill(target.begin, target.bytes, pattern));
  }

  void launch(KernelHandle kernel, const Geometry& geometry,
              std::span<void* const> arguments) override {
    check_cuda(
        queue().launch(kernel, geometry, const_cast<void**>(arguments.data()), arguments.size()));
  }

  void run(const Plan& plan, const KernelHandle* kernels,
           const launch::Bindings& bindings) override {
    if (!plan.is_host)
      return check_cuda(launch::enqueue(plan.schedule, plan, kernels, bindings, queue()));
    try {
      check_cuda(
          launch::enqueue(plan.schedule, plan, kernels, bindings, HostQueue(stream_, objects_)));
    } catch (const DeviceError&) {
      wait();  // A fault of the device is the better explanation.
      throw;
    }
  }

  void hold() override { gate_.close(stream_); }
  void release() override { gate_.open(); }

  void mark(std::size_t slot) override {
    while (marks_.size() <= slot) marks_.push_back(make_event(CU_EVENT_DEFAULT));
    check_cuda(api_.event_record(marks_[slot], stream_));
  }

  void wait() override {
    release();
    check_cuda(api_.stream_synchronize(stream_));
  }

  double microseconds_between(std::size_t first_slot, std::size_t second_slot) override {
    float milliseconds = 0;
    check_cuda(
        api_.event_elapsed_time(&milliseconds, marks_.at(first_slot), marks_.at(second_slot)));
    return 1000.0 * milliseconds;
  }

 private:
  launch::CudaQueue queue() { return {stream_, objects_}; }

  [[nodiscard]] CUevent make_event(unsigned flags) const {
    CUevent event = nullptr;
    check_cuda(api_.event_create(&event, flags));
    return event;
  }

  const Driver& api_ = driver();
  CUdevice device_;
  DeviceInfo info_;
  Gate gate_;
  // So that what a host function gives to the default stream is in order with it, and is timed.
  CUstream stream_ = make_stream(CU_STREAM_DEFAULT);
  launch::ContextObjects objects_;
  std::vector<CUevent> marks_;
};

// Without it, a stray access would land in other buffers and go unseen.
void require_mapped_memory(CUdevice device, int ordinal) {
  if (attribute_of(device, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) != 0) return;
  throw Unavailable(
      fmt::format("GPU {} has no virtual memory management, without which accesses outside a "
                  "buffer cannot be caught",
                  ordinal),
      "on a vGPU, ask for unified memory to be enabled (enable_uvm), or for the whole GPU; "
      "--device cpu checks a kernel without one");
}

CUcontext start_context(CUdevice device, int ordinal) {
  const std::int64_t mode = attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
  if (mode == CU_COMPUTEMODE_PROHIBITED) {
    throw Unavailable(
        fmt::format("GPU {} is in the compute mode PROHIBITED, so nothing can run on it", ordinal),
        "choose another with --device, or have it changed: nvidia-smi -c DEFAULT");
  }
  CUcontext context = nullptr;
  // The worker of a run that has just ended may still be giving its context up.
  for (int tries_left = 20; tries_left > 0; --tries_left) {
    const CUresult status = driver().primary_ctx_retain(&context, device);
    if (status != CUDA_ERROR_DEVICE_UNAVAILABLE || mode != CU_COMPUTEMODE_EXCLUSIVE_PROCESS) {
      check_cuda(status);
      return context;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  throw Unavailable(
      fmt::format("GPU {} is in the compute mode EXCLUSIVE_PROCESS, and another process holds it",
                  ordinal),
      "nvidia-smi shows which; wait for that to end, or choose another GPU with --device");
}

}  // namespace

std::unique_ptr<Device> open_gpu(int ordinal) {
  DeviceInfo info = gpu_info(ordinal);
  try {
    CUdevice device{};
    check_cuda(driver().device_get(&device, ordinal));
    require_mapped_memory(device, ordinal);
    check_cuda(driver().ctx_set_current(start_context(device, ordinal)));
    return std::make_unique<CudaDevice>(device, std::move(info));
  } catch (const DeviceError& error) {
    throw Unavailable(fmt::format("cannot use GPU {}: {}", ordinal, error.what()),
                      "nvidia-smi shows whether another process holds it or its memory");
  }
}

}  // namespace tuner
