#include "tuner/workers/device/worker/runner.hpp"

#include <algorithm>

namespace tuner {

Runner::Runner(Device& device, Module& module, const Plan& plan)
    : device_(device),
      module_(module),
      plan_(plan),
      kernels_(module.kernels_for(plan)),
      parameters_(plan) {
  for (const auto& [buffer, name] : plan.symbols()) {
    if (plan.schedule.buffers[buffer].built >= 0)
      built_symbols_.emplace_back(buffer, module.variable(name).begin);
  }
}

void Runner::run(std::span<const Address> buffers) const {
  std::vector<Address> addresses(buffers.begin(), buffers.end());
  for (const auto& [buffer, address] : built_symbols_) addresses[buffer] = address;
  parameters_.bind(addresses);  // The planner has seen to it that the values fit.
  device_.run(plan_, kernels_.data(), parameters_.bindings());
}

std::size_t Runner::operations() const {
  std::int64_t last_stream = 0;
  std::size_t launches = 0;
  for (const Plan::Launch& each : plan_.launches) {
    last_stream = std::max(last_stream, each.geometry.stream);
    launches += each.count;
  }
  return std::max<std::size_t>(launches + plan_.scratch().size() + (4 * last_stream), 1);
}

std::vector<Plan> with_streams_in_turn(const Plan& plan) {
  const auto stream_of = [](const Plan::Launch& launch) { return launch.geometry.stream; };
  if (std::ranges::adjacent_find(plan.launches, std::not_equal_to(), stream_of) ==
      plan.launches.end())
    return {};
  std::vector<Plan> plans = {plan, plan};
  std::ranges::stable_sort(plans[0].launches, std::greater(), stream_of);
  std::ranges::stable_sort(plans[1].launches, std::less(), stream_of);
  for (Plan& each : plans) {
    for (Plan::Launch& launch : each.launches) launch.geometry.stream = 0;
  }
  return plans;
}

}  // namespace tuner
