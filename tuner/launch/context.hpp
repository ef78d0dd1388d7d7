#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "tuner/launch/cuda_queue.hpp"
#include "tuner/launch/ptx_header.hpp"
#include "tuner/launch/table.hpp"

namespace tuner::launch {

struct Image {
  const std::uint64_t* words;  // Ended by a zero byte.
  int ptx_arch;                // 0 for machine code.
};

// The words for a fault that name a part of the template.
struct FaultText {
  Fault fault;
  const char* text;
};

struct LauncherRow {
  ConstantRow row;
  const char* params;
  const Image* image;
  std::uintptr_t alignment;
  Span<FaultText> fault_texts;
};

// The tuned GPUs come first. The rest have no name and are for any other, the newest arch first.
struct Gpu {
  const char* name;
  std::int64_t arch;
  std::int64_t sm_count;
  std::int64_t memory_bytes;
  std::int64_t memory_speed;  // The clock in kHz, times the bus's bits.
  Span<LauncherRow> rows;     // None if it has no verdict, and the default was found wrong on it.
  std::size_t verdicts;
};

struct LoadedKernel {
  Handle handle = nullptr;
  int most_threads = 0;
  int most_shared_bytes = 0;
  std::int64_t sm_count = 0;
  // The driver's recent counts: the blocks in the high half, their threads and bytes in the low.
  mutable std::array<std::atomic<std::uint64_t>, 13> known{};

  [[nodiscard]] std::int64_t resident_blocks(std::int64_t threads, std::int64_t shared) const {
    if (threads > most_threads || shared > most_shared_bytes) return 0;
    const auto key = static_cast<std::uint32_t>(shared << 11 | threads);
    std::atomic<std::uint64_t>& slot = known[key % known.size()];
    std::uint64_t word = slot.load(std::memory_order_relaxed);
    if (static_cast<std::uint32_t>(word) != key) {
      int blocks = 0;
      if (driver().blocks_per_sm(&blocks, handle, static_cast<int>(threads),
                                 static_cast<std::size_t>(shared)) != 0) {
        return 0;
      }
      word = static_cast<std::uint64_t>(blocks) << 32 | key;
      slot.store(word, std::memory_order_relaxed);
    }
    return static_cast<std::int64_t>(word >> 32) * sm_count;
  }
};

struct Symbol {
  Address address = 0;
  std::size_t bytes = 0;
};

template <class Shape>
struct LoadedRow {
  int load_error = 0;
  bool opens_module = false;  // It is the first row with its image.
  std::array<LoadedKernel, Shape::lines> kernels;
  std::array<const void*, Shape::lines> handles{};
  std::array<Symbol, Shape::buffers> symbols;
};

// Drivers report somewhat different figures for one model of GPU. 0 is for one that is not known.
constexpr bool is_near(std::int64_t one, std::int64_t other) {
  return one == 0 || other == 0 || (10 * one >= 9 * other && 10 * other >= 9 * one);
}

// The code for one CUDA context. It is never unloaded: the context takes it along when it ends.
template <class Shape>
class Context {
 public:
  unsigned long long id = 0;
  Context* next = nullptr;

  DeviceFacts device;
  const Gpu* gpu = nullptr;
  std::vector<LoadedRow<Shape>> rows;
  std::array<std::atomic<std::int64_t>, Shape::buffers> set_bytes{};  // Of each constant.
  ContextObjects objects;

  // For the current context. Like the other steps, it gives a CUresult.
  template <class Gpus>
  int load(const Gpus& gpus) {
    int error = identify(gpus);
    if (error != 0 || gpu == nullptr) return error;
    rows = std::vector<LoadedRow<Shape>>(gpu->rows.size());
    for (std::size_t at = 0; at < rows.size() && error == 0; ++at)
      error = load_row(gpu->rows[at], rows[at]);
    for (const auto& entry : modules_) {
      if (error != 0 && entry.second.error == 0) driver().unload_module(entry.second.handle);
    }
    return error;
  }

 private:
  struct Module {
    Handle handle = nullptr;
    int error = 0;
  };

  template <class Gpus>
  int identify(const Gpus& gpus) {
    const Driver& api = driver();
    int handle = 0;
    std::array<char, 256> name{};
    std::size_t memory = 0;
    int error = api.context_device(&handle);
    if (error == 0) error = api.device_name(name.data(), int{name.size() - 1}, handle);
    if (error == 0) error = api.device_memory(&memory, handle);
    const auto attribute = [&](int which) -> std::int64_t {
      int value = 0;
      if (error == 0) error = api.device_attribute(&value, which, handle);
      return value;
    };
    device = {attribute(cu::sm_count), attribute(cu::l2_bytes), attribute(cu::shared_bytes_opt_in),
              10 * attribute(cu::major_version) + attribute(cu::minor_version)};
    constexpr int memory_clock = 36;
    constexpr int memory_bus_bits = 37;
    const std::int64_t memory_speed = attribute(memory_clock) * attribute(memory_bus_bits);
    for (const Gpu& each : gpus) {
      if (each.name == nullptr) {
        if (Shape::allows(device.arch)) gpu = &each;
        if (each.arch <= device.arch) break;
      } else if (std::strcmp(each.name, name.data()) == 0 && each.arch == device.arch &&
                 each.sm_count == device.sm_count &&
                 is_near(each.memory_bytes, static_cast<std::int64_t>(memory)) &&
                 is_near(each.memory_speed, memory_speed)) {
        if (each.rows.size() != 0) gpu = &each;
        break;
      }
    }
    return error;
  }

  [[nodiscard]] Module load_module(const Image& image) const {
    const auto* bytes = reinterpret_cast<const char*>(image.words);
    Module loaded;
    const auto load = [&](const char* text) { return driver().load_module(&loaded.handle, text); };
    loaded.error = load_with_known_version(bytes, load);
    if (cu::is_unusable_image(loaded.error) && image.ptx_arch != 0 && image.ptx_arch != device.arch)
      loaded.error = load_with_known_version(retargeted(bytes, device.arch).c_str(), load);
    return loaded;
  }

  int load_row(const LauncherRow& given, LoadedRow<Shape>& row) {
    const auto [entry, is_new] = modules_.try_emplace(given.image);
    Module& loaded = entry->second;
    if (is_new) loaded = load_module(*given.image);
    row.load_error = loaded.error;
    if (loaded.error != 0) return cu::is_unusable_image(loaded.error) ? 0 : loaded.error;
    row.opens_module = is_new;
    const auto& schedule = given.row.schedule;
    int error = 0;
    for (std::size_t line = 0; line != Shape::lines && error == 0; ++line) {
      LoadedKernel& kernel = row.kernels[line];
      error = driver().module_kernel(&kernel.handle, loaded.handle,
                                     std::string(schedule.kernels[line]).c_str());
      if (error == 0) error = set_limits(schedule.steps[line].shared_bytes, kernel);
      row.handles[line] = kernel.handle;
      const Operand stream = schedule.steps[line].stream;
      const std::int64_t last = stream.is_slot ? last_stream_number : stream.value;
      if (error == 0 && within(last, 1, last_stream_number))
        error = objects.side_streams.shared.reserve(static_cast<std::size_t>(last));
    }
    for (std::size_t at = 0; at != Shape::buffers && error == 0; ++at) {
      if (schedule.buffers[at].role != Role::constant) continue;
      error = driver().module_symbol(&row.symbols[at].address, &row.symbols[at].bytes,
                                     loaded.handle, std::string(schedule.buffer_texts[at]).c_str());
    }
    return error;
  }

  int set_limits(Operand shared_bytes, LoadedKernel& kernel) const {
    int error = 0;
    const auto attribute = [&](int which) {
      int value = 0;
      if (error == 0) error = driver().kernel_attribute(&value, which, kernel.handle);
      return value;
    };
    kernel.sm_count = device.sm_count;
    kernel.most_threads = attribute(cu::kernel_most_threads);
    const std::int64_t room = device.shared_bytes - attribute(cu::kernel_static_shared);
    const bool takes_all = shared_bytes.is_slot || shared_bytes.value > room;
    if (error == 0)
      error = allow_shared_bytes(kernel.handle, takes_all ? room : shared_bytes.value);
    kernel.most_shared_bytes = attribute(cu::kernel_dynamic_shared);
    return error;
  }

  std::map<const Image*, Module> modules_;
};

}  // namespace tuner::launch
