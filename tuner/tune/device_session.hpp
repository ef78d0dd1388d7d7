#pragma once

#include <memory>
#include <optional>
#include <string>

#include "tuner/backend/backend.hpp"
#include "tuner/backend/cuda/arch_guess.hpp"
#include "tuner/tune/compile_cache.hpp"
#include "tuner/tune/device_pool.hpp"

namespace tuner {

// The one device of this machine that `options` names.
DeviceGroup device_group_of(const TuneOptions& options);

// The processes that work on one model of device. Beyond asking the device what it is, nothing
// starts until there is something to measure.
class DeviceSession {
 public:
  // With `expects_work`, compiling starts while the driver does.
  DeviceSession(CompileCache& compile_cache, DeviceGroup group, bool expects_work);

  // The first sets the device's context and the checking kernels going; the second waits for them.
  void start_device();
  void await_device();

  [[nodiscard]] const DeviceInfo& device() const { return device_; }
  [[nodiscard]] const Backend& backend() const { return backend_of(device_); }
  [[nodiscard]] const Capabilities& capabilities() const { return backend().capabilities(); }
  [[nodiscard]] const TimingPolicy& policy() const { return backend().timing_policy(); }
  [[nodiscard]] const std::string& arch() const { return arch_; }
  [[nodiscard]] const std::string& toolchain() const { return toolchain_; }
  [[nodiscard]] double timeout_s() const {
    return options().timeout_s.value_or(policy().default_timeout_s);
  }
  [[nodiscard]] const TuneOptions& options() const { return compile_cache_.options(); }

  CompileCache& compile_cache() { return compile_cache_; }
  EventLoop& loop() { return compile_cache_.loop(); }
  CompilePool& pool() { return compile_cache_.pool(); }
  Progress& progress() { return compile_cache_.progress(); }
  DevicePool& workers() { return *workers_; }
  // Of the lead. The monitor is null for the cpu device.
  DeviceClient& client() { return workers_->lead().client; }
  Monitor* monitor() { return workers_->lead().address.monitor.get(); }

 private:
  void connect(const DeviceGroup& group, bool expects_work);
  void require_own_gpus();
  void compile_until_device_answers(const DeviceGroup& group);

  CompileCache& compile_cache_;
  std::optional<DevicePool> workers_;
  std::unique_ptr<ArchGuess> guess_;  // Until the device is ready.
  DeviceInfo device_;
  std::string arch_;
  std::string toolchain_;
  std::optional<Binary> checks_;
  enum class State { idle, starting, ready } state_ = State::idle;
};

}  // namespace tuner
