#include "tuner/backend/cpu/cpu_device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <map>
#include <new>

#include "tuner/backend/cpu/run/block_runner.hpp"
#include "tuner/backend/cpu/run/launch.hpp"
#include "tuner/backend/cpu/run/loaded_module.hpp"
#include "tuner/backend/cpu/run/machine.hpp"
#include "tuner/backend/cpu/run/mapping.hpp"
#include "tuner/backend/cpu/run/thread_pool.hpp"
#include "tuner/support/cores.hpp"

namespace tuner::cpu {
namespace {

char* pointer(Address address) { return reinterpret_cast<char*>(address); }

void fill_here(char* target, std::size_t bytes, std::string_view pattern) {
  if (pattern.find_first_not_of(pattern[0]) == std::string_view::npos) {
    std::memset(target, pattern[0], bytes);
    return;
  }
  // What is already filled is the source, up to a size that stays in the cache.
  constexpr std::size_t largest_step = 16 << 10;
  std::size_t step = pattern.copy(target, bytes);
  for (std::size_t done = step; done < bytes;) {
    const std::size_t count = std::min(step, bytes - done);
    std::memcpy(target + done, target, count);
    done += count;
    if (step < largest_step) step = done;
  }
}

// The executor's queue, on a device with one stream and errors that are thrown.
struct InOrder {
  Device& device;

  [[nodiscard]] int fill(Address target, std::size_t bytes, std::string_view element) const {
    device.fill({target, bytes}, element);
    return 0;
  }
  int launch(KernelHandle kernel, const Geometry& geometry, void** parameters,
             std::size_t count) const {
    device.launch(kernel, geometry, {parameters, count});
    return 0;
  }
  int launch_plainly(KernelHandle kernel, const Geometry& geometry, void** parameters,
                     std::size_t count) const {
    return launch(kernel, geometry, parameters, count);
  }
  [[nodiscard]] int copy(Address target, Address source, std::size_t bytes) const {
    device.copy(target, {source, bytes});
    return 0;
  }
  static int describe(launch::Member::Kind /*kind*/, const launch::ArrayShape& /*shape*/,
                      char* /*target*/) {
    throw DeviceError(DeviceError::Kind::refused,
                      "the cpu device cannot run tensor maps or textures; use a GPU");
  }
  static int fork(std::size_t /*last_stream*/) { return 0; }
  static int join(std::size_t /*last_stream*/) { return 0; }
};

class CpuDevice final : public Device {
 public:
  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  std::size_t free_bytes() override { return available_memory(); }

  std::unique_ptr<Memory> allocate(std::size_t least_bytes) override {
    const std::size_t available = free_bytes();
    if (least_bytes > available) out_of_memory(least_bytes, fmt::format("{} are free", available));
    try {
      std::unique_ptr<Memory> memory = allocate_between_gaps(least_bytes);
      // Pages count against free_bytes() only once touched, and no kernel's time should pay for it.
      in_pieces(memory->range(), page_bytes(), [](Range piece) {
        const std::size_t page = page_bytes();
        for (Address at = piece.begin; at < piece.end(); at += page) *pointer(at) = 0;
      });
      return memory;
    } catch (const std::bad_alloc&) {
      out_of_memory(least_bytes, "the process's memory is limited");
    }
  }

  std::unique_ptr<Module> load(std::string_view image) override { return load_module(image); }

  void disturb(Module& module, const Disturbance& disturbance) override {
    disturb_module(module, disturbance);
  }

  void upload(Address target, std::string_view bytes) override {
    copy(target, {reinterpret_cast<Address>(bytes.data()), bytes.size()});
  }

  std::string download(Range source) override { return {pointer(source.begin), source.bytes}; }

  void copy(Address target, Range source) override {
    in_pieces(source, 1, [=](Range piece) {
      std::memcpy(pointer(target + (piece.begin - source.begin)), pointer(piece.begin),
                  piece.bytes);
    });
  }

  void fill(Range target, std::string_view pattern) override {
    in_pieces(target, pattern.size(), [unit = std::string(pattern)](Range piece) {
      fill_here(pointer(piece.begin), piece.bytes, unit);
    });
  }

  void launch(KernelHandle kernel, const Geometry& geometry,
              std::span<void* const> arguments) override {
    const auto launch =
        std::make_shared<Launch>(info_, *static_cast<const Kernel*>(kernel), geometry, arguments);
    clock_us_ += pool_.run(launch->host_threads(),
                           [launch](std::size_t index) { run_blocks(*launch, index); });
    std::fflush(stdout);  // For the kernel's printf().
  }

  void run(const Plan& plan, const KernelHandle* kernels,
           const launch::Bindings& bindings) override {
    launch::enqueue(plan.schedule, plan, kernels, bindings, InOrder{*this});
  }

  // All work is done by the time its call returns.
  void hold() override {}
  void release() override {}
  void wait() override {}

  void mark(std::size_t slot) override { marks_[slot] = clock_us_; }

  double microseconds_between(std::size_t first_slot, std::size_t second_slot) override {
    return marks_.at(second_slot) - marks_.at(first_slot);
  }

 private:
  [[noreturn]] static void out_of_memory(std::size_t bytes, std::string_view reason) {
    throw DeviceError(DeviceError::Kind::out_of_memory,
                      fmt::format("cannot allocate {} bytes: {}", bytes, reason));
  }

  // Shares a large range among the cores, in pieces of whole `unit`s.
  void in_pieces(Range range, std::size_t unit, const std::function<void(Range)>& work) {
    if (range.bytes == 0) return;
    constexpr std::size_t least_piece = 1 << 20;
    const std::size_t count = std::min<std::size_t>(range.bytes / least_piece, info_.sm_count);
    if (count < 2) {
      clock_us_ += working_us([&] { work(range); });
      return;
    }
    const std::size_t piece = round_up(range.bytes / count + 1, unit);
    clock_us_ += pool_.run(count, [=](std::size_t index) {
      const std::size_t offset = index * piece;
      if (offset < range.bytes) work({range.begin + offset, std::min(piece, range.bytes - offset)});
    });
  }

  DeviceInfo info_ = cpu_info();
  ThreadPool pool_;
  double clock_us_ =
      0;  // It runs only during work, so that a busy machine does not pick the winner.
  std::map<std::size_t, double> marks_;
};

}  // namespace
}  // namespace tuner::cpu

namespace tuner {

DeviceInfo cpu_info() {
  const auto cores = std::ssize(allowed_cores());
  return {.name = cpu::processor_name(),
          .kind = "cpu",
          .uuid = "cpu",
          .sm_count = cores,
          .memory_bytes = static_cast<std::int64_t>(cpu::total_memory()),
          .l2_bytes = cores * static_cast<std::int64_t>(cpu::l2_bytes_per_core()),
          .shared_bytes_per_block = tuner_cpu::max_shared_bytes,
          .shared_bytes_per_sm = tuner_cpu::max_shared_bytes};
}

std::unique_ptr<Device> open_cpu_device() { return std::make_unique<cpu::CpuDevice>(); }

}  // namespace tuner
