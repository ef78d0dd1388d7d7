#pragma once

#include <array>
#include <functional>
#include <list>
#include <memory>
#include <optional>

#include "tuner/backend/cuda/energy_meter.hpp"
#include "tuner/workers/device/protocol.hpp"
#include "tuner/workers/device/worker/right_results.hpp"
#include "tuner/workers/device/worker/timer.hpp"

namespace tuner {

// Serves the requests of protocol.hpp on one device. Faults come out as DeviceError.
class Handler {
 public:
  Handler(std::function<std::unique_ptr<Device>()> open_device, Watchdog& watchdog,
          ReferenceLink::Send send)
      : open_device_(std::move(open_device)), watchdog_(watchdog), reference_(std::move(send)) {}

  Reply operator()(const request::Open& request);
  Reply operator()(const request::Configure& request);
  Reply operator()(const request::Evaluate& request);
  Reply operator()(request::Prepare& request);
  Reply operator()(const request::Release& request);
  Reply operator()(const request::Measure& request);
  Reply operator()(const request::Check& request);
  Reply operator()(const request::CheckOverread& request);
  Reply operator()(const request::CheckRaces& request);
  Reply operator()(const request::Sample& request);
  Reply operator()(const request::Sustain& request);
  Reply operator()(const request::SetTimingData& request);
  Reply operator()(const request::MeasureReferenceTimes& request);
  Reply operator()(const request::MeasureCeilings& request);
  Reply operator()(const request::MeasureEnergy& request);
  Reply operator()(const request::ReadCounters& request);
  Reply operator()(const request::TimeReference& request);

  // After a failure, the variables of the code that ran last cannot be trusted.
  void forget_last_module();
  // What the oracle was doing, if the last request ended in it. Any thread may ask.
  OracleStep take_step() { return step_.exchange({}); }

 private:
  struct Loaded {
    std::uint64_t hash;
    std::unique_ptr<Module> module;
  };

  struct Prepared {
    Prepared(Handler& handler, request::Prepare request);

    std::shared_ptr<Module> oracle;
    ProblemBuffers problem_buffers;
    RightResults results;
  };

  Device& device();
  std::shared_ptr<Module> oracle_module(const std::string& image);
  std::optional<Prepared>& prepared(Slot slot) {
    return prepared_.at(static_cast<std::size_t>(slot));
  }
  Runner runner_for(const Runnable& runnable, bool may_share_module = false);
  ProblemBuffers& problem_buffers(Slot slot) { return prepared(slot)->problem_buffers; }
  Timer& timer();
  double time_for_search(const Runner& runner, double first_run_us, std::optional<double> best_us);

  std::function<std::unique_ptr<Device>()> open_device_;
  Watchdog& watchdog_;
  ReferenceLink reference_;
  std::unique_ptr<Device> device_;
  std::optional<Checker> checker_;
  std::optional<DeviceContext> context_;
  std::optional<MemoryPool> pool_;
  std::atomic<OracleStep> step_;
  std::uint64_t oracle_hash_ = 0;
  std::shared_ptr<Module> oracle_;
  std::array<std::optional<Prepared>, 2> prepared_;
  std::vector<Draws> timing_draws_;
  std::optional<Timer> timer_;
  std::optional<EnergyMeter> meter_;
  std::list<Loaded> modules_;  // The most recently used first.
};

}  // namespace tuner
