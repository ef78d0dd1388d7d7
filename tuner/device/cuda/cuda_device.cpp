#include "tuner/device/cuda/cuda_device.hpp"

#include <fmt/core.h>

#include <cstring>
#include <map>
#include <vector>

#include "tuner/device/cuda/driver.hpp"
#include "tuner/device/cuda/gate.hpp"
#include "tuner/device/cuda/gpu_info.hpp"
#include "tuner/device/cuda/mapped_memory.hpp"
#include "tuner/support/error.hpp"

namespace tuner {
namespace {

struct Function {
  CUfunction handle = nullptr;
  mutable int dynamic_shared_limit = 0;
};

class CudaModule : public Module {
 public:
  explicit CudaModule(std::string_view image) {
    const CUresult status = driver().module_load_data(&handle_, image.data());
    if (status == CUDA_ERROR_NO_BINARY_FOR_GPU || status == CUDA_ERROR_INVALID_IMAGE) {
      throw Unavailable(
          fmt::format("driver {} cannot load what NVRTC compiled: {}", driver().version,
                      describe(status)),
          "update the driver, or set CUDA_HOME to a toolkit of the driver's CUDA version");
    }
    check_cuda(status);
  }
  CudaModule(const CudaModule&) = delete;
  CudaModule& operator=(const CudaModule&) = delete;
  ~CudaModule() override { driver().module_unload(handle_); }

  KernelHandle kernel(const std::string& symbol) override {
    Function& function = functions_[symbol];
    if (function.handle == nullptr) {
      check_cuda(driver().module_get_function(&function.handle, handle_, symbol.c_str()));
      check_cuda(driver().func_get_attribute(&function.dynamic_shared_limit,
                                             CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                             function.handle));
    }
    return &function;
  }

  Range variable(const std::string& symbol) override {
    CUdeviceptr begin = 0;
    std::size_t bytes = 0;
    check_cuda(driver().module_get_global(&begin, &bytes, handle_, symbol.c_str()));
    return {begin, bytes};
  }

 private:
  CUmodule handle_ = nullptr;
  std::map<std::string, Function> functions_;
};

template <class Word>
Word word_at(std::string_view bytes, std::size_t offset = 0) {
  Word word{};
  std::memcpy(&word, bytes.data() + offset, sizeof(word));
  return word;
}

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
    check_cuda(api_.memcpy_to_device(target, bytes.data(), bytes.size(), stream(0)));
    wait();
  }

  std::string download(Range source) override {
    std::string bytes(source.bytes, '\0');
    check_cuda(api_.memcpy_to_host(bytes.data(), source.begin, source.bytes, stream(0)));
    wait();
    return bytes;
  }

  void copy(Address target, Range source) override {
    check_cuda(api_.memcpy_on_device(target, source.begin, source.bytes, stream(0)));
  }

  void fill(Range target, std::string_view pattern) override {
    if (target.bytes == 0) return;
    for (const std::size_t period : {1, 2, 4}) {
      if (pattern.size() % period == 0 && pattern.starts_with(pattern.substr(period))) {
        fill_with_word(target, pattern.substr(0, period));
        return;
      }
    }
    // A longer pattern is a table with a row for each repeat, filled a column at a time.
    const std::size_t pitch = pattern.size();
    const std::size_t rows = target.bytes / pitch;
    for (std::size_t at = 0; at < pitch; at += pitch % 4 == 0 ? 4 : 1) {
      const Address column = target.begin + at;
      check_cuda(pitch % 4 == 0 ? api_.memset_2d_32(column, pitch, word_at<unsigned>(pattern, at),
                                                    1, rows, stream(0))
                                : api_.memset_2d_8(column, pitch, pattern[at], 1, rows, stream(0)));
    }
  }

  void launch(KernelHandle kernel, const Geometry& geometry,
              std::span<void* const> arguments) override {
    const auto& function = *static_cast<const Function*>(kernel);
    const auto& [grid, block, shared, stream_number, cooperative] = geometry;
    if (shared > function.dynamic_shared_limit) {
      check_cuda(api_.func_set_attribute(function.handle,
                                         CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared));
      function.dynamic_shared_limit = shared;
    }
    void** parameters = const_cast<void**>(arguments.data());
    if (cooperative) {
      check_cuda(api_.launch_cooperative_kernel(function.handle, grid[0], grid[1], grid[2],
                                                block[0], block[1], block[2], shared,
                                                stream(stream_number), parameters));
    } else {
      check_cuda(api_.launch_kernel(function.handle, grid[0], grid[1], grid[2], block[0], block[1],
                                    block[2], shared, stream(stream_number), parameters, nullptr));
    }
  }

  void fork(std::int64_t last_stream) override {
    for (std::int64_t number = 1; number <= last_stream; ++number) order(0, number);
  }

  void join(std::int64_t last_stream) override {
    for (std::int64_t number = 1; number <= last_stream; ++number) order(number, 0);
  }

  void hold() override { gate_.close(stream(0)); }
  void release() override { gate_.open(); }

  void mark(std::size_t slot) override {
    while (marks_.size() <= slot) marks_.push_back(make_event(CU_EVENT_DEFAULT));
    check_cuda(api_.event_record(marks_[slot], stream(0)));
  }

  void wait() override {
    release();
    check_cuda(api_.stream_synchronize(stream(0)));
  }

  double microseconds_between(std::size_t first_slot, std::size_t second_slot) override {
    float milliseconds = 0;
    check_cuda(
        api_.event_elapsed_time(&milliseconds, marks_.at(first_slot), marks_.at(second_slot)));
    return 1000.0 * milliseconds;
  }

 private:
  CUstream stream(std::size_t number) {
    while (streams_.size() <= number) {
      CUstream created = nullptr;
      check_cuda(api_.stream_create(&created, CU_STREAM_NON_BLOCKING));
      streams_.push_back(created);
    }
    return streams_[number];
  }

  [[nodiscard]] CUevent make_event(unsigned flags) const {
    CUevent event = nullptr;
    check_cuda(api_.event_create(&event, flags));
    return event;
  }

  // Later work on stream `after` waits for the work so far on stream `before`.
  void order(std::size_t before, std::size_t after) {
    check_cuda(api_.event_record(ordering_, stream(before)));
    check_cuda(api_.stream_wait_event(stream(after), ordering_, 0));
  }

  void fill_with_word(Range target, std::string_view word) {
    const std::size_t count = target.bytes / word.size();
    if (word.size() == 1) {
      check_cuda(api_.memset_8(target.begin, word[0], count, stream(0)));
    } else if (word.size() == 2) {
      check_cuda(api_.memset_16(target.begin, word_at<unsigned short>(word), count, stream(0)));
    } else {
      check_cuda(api_.memset_32(target.begin, word_at<unsigned>(word), count, stream(0)));
    }
  }

  const Driver& api_ = driver();
  CUdevice device_;
  DeviceInfo info_;
  Gate gate_;
  CUevent ordering_ = make_event(CU_EVENT_DISABLE_TIMING);
  std::vector<CUstream> streams_;
  std::vector<CUevent> marks_;
};

}  // namespace

std::unique_ptr<Device> open_gpu(int ordinal) {
  DeviceInfo info = gpu_info(ordinal);
  try {
    CUdevice device{};
    CUcontext context = nullptr;
    check_cuda(driver().device_get(&device, ordinal));
    check_cuda(driver().primary_ctx_retain(&context, device));
    check_cuda(driver().ctx_set_current(context));
    return std::make_unique<CudaDevice>(device, std::move(info));
  } catch (const DeviceError& error) {
    throw Unavailable(fmt::format("cannot use GPU {}: {}", ordinal, error.what()),
                      "nvidia-smi shows whether another process holds it or its memory");
  }
}

}  // namespace tuner
