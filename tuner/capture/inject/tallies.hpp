#pragma once

#include <cupti.h>

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "tuner/capture/inject/recorder.hpp"

namespace tuner::capture {

// Launches and their times, until they are written. Any thread may call it.
class Tallies {
 public:
  void count(const std::string& symbol, std::optional<std::size_t> shape,
             std::uint32_t correlation) {
    const std::scoped_lock lock(mutex_);
    ++kernels_[symbol].calls;
    if (!shape) return;
    ++shapes_[*shape].calls;
    in_flight_[correlation] = *shape;
  }

  // Later versions of the record only add members.
  void time(const CUpti_ActivityKernel9& run) {
    const bool has_ended = run.end > run.start;
    const Tally tally{
        .in_graphs = run.graphId != 0 ? 1 : 0,
        .timed = has_ended ? 1 : 0,
        .nanoseconds = has_ended ? static_cast<std::int64_t>(run.end - run.start) : 0};
    const std::scoped_lock lock(mutex_);
    kernels_[run.name != nullptr ? run.name : ""] += tally;
    if (const auto known = in_flight_.extract(run.correlationId)) shapes_[known.mapped()] += tally;
  }

  void write(const Log& log) {
    const std::scoped_lock lock(mutex_);
    if (!kernels_.empty()) log.write("kernels", std::exchange(kernels_, {}));
    if (!shapes_.empty()) log.write("shapes", std::exchange(shapes_, {}));
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Tally> kernels_;
  std::map<std::size_t, Tally> shapes_;
  std::map<std::uint32_t, std::size_t> in_flight_;
};

}  // namespace tuner::capture
