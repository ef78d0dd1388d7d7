#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "tuner/backend/disturbance.hpp"
#include "tuner/planning/device_info.hpp"
#include "tuner/planning/plan.hpp"

namespace tuner {

using launch::Address;

struct Range {
  Address begin = 0;
  std::size_t bytes = 0;

  [[nodiscard]] Address end() const { return begin + bytes; }
};

// What a device reports of the work given to it.
class DeviceError : public std::runtime_error {
 public:
  enum class Kind {
    refused,         // The launch or the module was not accepted. The device is still usable.
    out_of_memory,   // Likewise, and perhaps for reasons that pass.
    illegal_access,  // From here on, the process must be restarted.
    misaligned,
    crashed,  // An assert, a trap, a deadlock or any other fault of the kernel.
    machine,  // A fault of the hardware or the driver, which says nothing about the kernel.
  };

  DeviceError(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] Kind kind() const noexcept { return kind_; }
  [[nodiscard]] bool needs_restart() const noexcept { return kind_ >= Kind::illegal_access; }

 private:
  Kind kind_;
};

// Whole pages, with gigabytes of unmapped addresses on both sides, so that a stray access faults
// and cannot reach other memory.
class Memory {
 public:
  virtual ~Memory() = default;
  [[nodiscard]] virtual Range range() const = 0;
};

using KernelHandle = const void*;

// Loaded code. Each Module has its own copy of the code's variables.
class Module {
 public:
  virtual ~Module() = default;
  // Its launches may then ask for that much dynamic shared memory.
  virtual KernelHandle kernel(const std::string& symbol, std::int64_t shared_bytes) = 0;
  KernelHandle kernel(const std::string& symbol) { return kernel(symbol, 0); }
  // For each step of the plan's schedule that runs.
  std::vector<KernelHandle> kernels_for(const Plan& plan) {
    std::vector<KernelHandle> kernels(plan.schedule.steps.size());
    for (const auto& [line, geometry, count] : plan.launches)
      kernels[line] = kernel(plan.schedule.kernels[line], geometry.shared_bytes);
    return kernels;
  }
  virtual Range variable(const std::string& symbol) = 0;
};

// A GPU or the CPU, owned by a worker process. Work is done in the order given, either at once or
// by the time wait() returns, and any call may throw the DeviceError of earlier work.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  virtual std::size_t free_bytes() = 0;
  virtual std::unique_ptr<Memory> allocate(std::size_t least_bytes) = 0;
  virtual std::unique_ptr<Module> load(std::string_view image) = 0;
  // The entries of a host_program(), for a plan that is_host.
  virtual std::unique_ptr<Module> load_host_library(std::string_view /*image*/) {
    throw DeviceError(DeviceError::Kind::refused, "this device cannot call host functions");
  }
  // For later launches from a module of load(). On a GPU, its code is from disturbed_program().
  virtual void disturb(Module& module, const Disturbance& disturbance) = 0;

  virtual void upload(Address target, std::string_view bytes) = 0;
  virtual std::string download(Range source) = 0;  // Waits.
  virtual void copy(Address target, Range source) = 0;
  // `target` holds a whole number of patterns.
  virtual void fill(Range target, std::string_view pattern) = 0;

  // `arguments` points to the bytes of each parameter, at no particular alignment.
  virtual void launch(KernelHandle kernel, const Geometry& geometry,
                      std::span<void* const> arguments) = 0;
  // A whole run, through the executor.
  virtual void run(const Plan& plan, const KernelHandle* kernels,
                   const launch::Bindings& bindings) = 0;

  // Work given after hold() starts at release(), so that the host's pace does not show in its time.
  virtual void hold() = 0;
  virtual void release() = 0;
  // Notes when the work given so far ends, in a slot of the caller's choice.
  virtual void mark(std::size_t slot) = 0;
  virtual void wait() = 0;
  // Only after wait().
  virtual double microseconds_between(std::size_t first_slot, std::size_t second_slot) = 0;
};

}  // namespace tuner
