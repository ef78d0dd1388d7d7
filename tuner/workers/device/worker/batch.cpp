#include "tuner/workers/device/worker/batch.hpp"

#include <algorithm>
#include <cmath>

#include "tuner/backend/backend.hpp"

namespace tuner {

Batch::Batch(const DeviceContext& context, const Batching& batching, std::size_t operations,
             double expected_us, double batch_us)
    : context_(context), flush_(batching.flush), expected_us_(expected_us) {
  // Well within what a driver queues without blocking. A CPU wakes its threads for each, untimed.
  const std::size_t most_queued = backend_of(context.device.info()).timing_policy().most_queued;
  is_gated_ = batching.is_gated && operations <= most_queued;
  const auto most_runs = std::clamp<std::size_t>(most_queued / operations, 1, batching.most_runs);
  const auto wanted = static_cast<std::size_t>(std::ceil(batch_us / std::max(expected_us, 1.0)));
  // An untimed run leads the batch, so that the first timed one starts as all the others do.
  leading_ = (wanted > 1 || batching.leads_single_run) && most_runs > 1 ? 1 : 0;
  counted_ = std::clamp<std::size_t>(wanted, 1, most_runs - leading_);
}

Watchdog::Watch Batch::watch() const {
  return {context_.watchdog, context_.timeout_s, 4e-6 * expected_us_ * (leading_ + counted_)};
}

// Writing leaves L2 full of dirty lines, as a busy program does. Reading would leave room for a
// kernel's own writes to go unpaid.
void Batch::flush() const {
  if (flush_.bytes != 0) context_.device.fill(flush_, "\x01");
}

double Batch::time(const Step& run, const Step& finish) const {
  Device& device = context_.device;
  const Watchdog::Watch watching = watch();
  flush();
  if (is_gated_) device.hold();
  if (leading_ != 0) run();
  device.mark(0);
  for (std::size_t count = 0; count < counted_; ++count) run();
  device.mark(1);
  device.release();
  if (finish) finish();
  device.wait();
  constexpr double clock_resolution_us = 1e-3;
  return std::max(device.microseconds_between(0, 1) / counted_, clock_resolution_us);
}

}  // namespace tuner
