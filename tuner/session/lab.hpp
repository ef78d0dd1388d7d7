#pragma once

#include <memory>
#include <optional>
#include <string>

#include "tuner/device/cuda/arch_guess.hpp"
#include "tuner/measure/pace.hpp"
#include "tuner/session/stations.hpp"
#include "tuner/session/workshop.hpp"

namespace tuner {

// The one device of this machine that `options` names.
Team team_of(const TuneOptions& options);

// The processes that work on one model of device. Beyond asking the device what it is, nothing
// starts until there is something to measure.
class Lab {
 public:
  // With `expects_work`, compiling starts while the driver does.
  Lab(Workshop& workshop, Team team, bool expects_work);

  // The first sets the device's context and the checking kernels going; the second waits for them.
  void start_device();
  void await_device();

  [[nodiscard]] const DeviceInfo& device() const { return device_; }
  [[nodiscard]] const Pace& pace() const { return pace_of(device_); }
  [[nodiscard]] const std::string& arch() const { return arch_; }
  [[nodiscard]] const std::string& toolchain() const { return toolchain_; }
  [[nodiscard]] double timeout_s() const {
    return options().timeout_s.value_or(pace().default_timeout_s);
  }
  [[nodiscard]] const TuneOptions& options() const { return workshop_.options(); }

  Workshop& workshop() { return workshop_; }
  EventLoop& loop() { return workshop_.loop(); }
  CompilePool& pool() { return workshop_.pool(); }
  Progress& progress() { return workshop_.progress(); }
  Stations& stations() { return *stations_; }
  // Of the lead. The monitor is null for the cpu device.
  DeviceClient& client() { return stations_->lead().client; }
  Monitor* monitor() { return stations_->lead().seat.monitor.get(); }

 private:
  void connect(const Team& team, bool expects_work);
  void require_own_gpus();
  void compile_until_device_answers(const Team& team);

  Workshop& workshop_;
  std::optional<Stations> stations_;
  std::unique_ptr<ArchGuess> guess_;  // Until the device is ready.
  DeviceInfo device_;
  std::string arch_;
  std::string toolchain_;
  std::optional<Binary> checks_;
  enum class State { idle, starting, ready } state_ = State::idle;
};

}  // namespace tuner
