#pragma once

// The one executor: it runs a plan for measuring, for libtuner and in exported headers.

#include <cstddef>
#include <cstdint>

#include "tuner/launch/convert.hpp"
#include "tuner/launch/plan.hpp"

namespace tuner::launch {

inline constexpr std::size_t workspace_alignment = 256;

constexpr std::size_t padded(std::size_t bytes) {
  return (bytes + workspace_alignment - 1) & ~(workspace_alignment - 1);
}

// Lays the scratch buffers out in a workspace, and gives its size. `addresses` may be null.
template <class Schedule, class Plan>
std::size_t place_scratch(const Schedule& schedule, const Plan& plan, Address workspace,
                          Address* addresses) {
  std::size_t used = 0;
  for (std::size_t at = 0; at != schedule.buffers.size(); ++at) {
    if (schedule.buffers[at].role != Role::scratch) continue;
    const std::size_t start = padded(used);
    if (addresses != nullptr) addresses[at] = workspace + start;
    if (plan.bytes[at] != 0) used = start + static_cast<std::size_t>(plan.bytes[at]);
  }
  return used;
}

template <class Schedule, class Plan>
Fault find_overlap(const Schedule& schedule, const Plan& plan, const Address* addresses,
                   Address workspace, std::size_t workspace_bytes) {
  for (std::size_t at = 0; at != schedule.disjoint_pairs.size(); ++at) {
    const auto [one, other, in_place] = schedule.disjoint_pairs[at];
    const bool is_workspace = one == schedule.buffers.size();
    const Address start = is_workspace ? workspace : addresses[one];
    const auto bytes = is_workspace ? workspace_bytes : static_cast<std::size_t>(plan.bytes[one]);
    const auto other_bytes = static_cast<std::size_t>(plan.bytes[other]);
    // A difference that would be negative wraps to more than any length.
    if ((addresses[other] - start < bytes || start - addresses[other] < other_bytes) &&
        bytes != 0 && other_bytes != 0 && !(in_place && start == addresses[other])) {
      return {Fault::Kind::overlap, at};
    }
  }
  return {};
}

// What one run is given, and room for its parameters.
struct Bindings {
  const Address* addresses;   // Of each buffer.
  const void* const* values;  // The bytes of each `value`.
  void** parameters;          // These two have an entry for each of the schedule's arguments.
  std::uint64_t* words;
};

// Fills in the parameters.
template <class Schedule, class Plan>
Fault bind_parameters(const Schedule& schedule, const Plan& plan, const Bindings& bindings) {
  using Source = Argument::Source;
  for (const Launch& launch : plan.launches) {
    const Step& step = schedule.steps[launch.line];
    for (std::size_t at = step.first_argument; at != step.first_argument + step.argument_count;
         ++at) {
      const Argument& argument = schedule.arguments[at];
      std::uint64_t& word = bindings.words[at];
      const std::int64_t number = plan[argument.operand].value;
      word = argument.source == Source::buffer ? bindings.addresses[number]
                                               : static_cast<std::uint64_t>(number);
      const void* source = argument.source == Source::value ? bindings.values[number] : &word;
      if (argument.from != argument.to) {
        if (!convert(argument, source, word)) return {Fault::Kind::misfit, at};
        source = &word;
      }
      bindings.parameters[at] = const_cast<void*>(source);
    }
  }
  return {};
}

// Queues a run whose parameters are bound. The functions of `queue` give 0 or an error, as this
// does.
template <class Schedule, class Plan, class Queue>
int enqueue(const Schedule& schedule, const Plan& plan, const void* const* kernels,
            const Bindings& bindings, Queue&& queue) {
  int error = 0;
  for (std::size_t at = 0; at != schedule.buffers.size() && error == 0; ++at) {
    if (schedule.buffers[at].role == Role::scratch && !schedule.buffer_texts[at].empty()) {
      error = queue.fill(bindings.addresses[at], static_cast<std::size_t>(plan.bytes[at]),
                         schedule.buffer_texts[at]);
    }
  }
  std::int64_t last_stream = 0;
  for (const Launch& launch : plan.launches)
    last_stream = launch.geometry.stream > last_stream ? launch.geometry.stream : last_stream;
  if (error == 0 && last_stream != 0) error = queue.fork(static_cast<std::size_t>(last_stream));
  for (const auto& [line, geometry] : plan.launches) {
    if (error != 0) return error;
    const Step& step = schedule.steps[line];
    error = queue.launch(kernels[line], geometry, bindings.parameters + step.first_argument,
                         step.argument_count);
  }
  return error == 0 && last_stream != 0 ? queue.join(static_cast<std::size_t>(last_stream)) : error;
}

}  // namespace tuner::launch
