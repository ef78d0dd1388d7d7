#pragma once

// The one executor: it runs a plan for measuring, for libtuner and in exported headers.

#include "tuner/launch/bind.hpp"

namespace tuner::launch {

// Queues a run whose parameters are bound. The functions of `queue` give 0 or an error, as these
// do.
template <class Schedule, class Plan, class Queue>
class Execution {
 public:
  Execution(const Schedule& schedule, const Plan& plan, const Bindings& bindings, Queue& queue)
      : schedule_(schedule), plan_(plan), bindings_(bindings), queue_(queue) {}

  [[gnu::noinline]] int run(const void* const* kernels) {
    std::int64_t last_stream = 0;
    std::uint64_t end_traded = 0;
    for (const auto& [line, geometry, count] : plan_.launches) {
      if (geometry.stream > last_stream) last_stream = geometry.stream;
      if (count % 2 != 0) end_traded ^= schedule_.steps[line].swaps;
    }
    if (end_traded != 0) trade(end_traded, true);
    int error = finish_members();
    if (error == 0) error = fill_scratch();
    if (error == 0 && last_stream != 0) error = queue_.fork(static_cast<std::size_t>(last_stream));
    for (const Launch& launch : plan_.launches) {
      if (error == 0) error = repeat(launch, kernels[launch.line]);
    }
    if (error == 0 && last_stream != 0) error = queue_.join(static_cast<std::size_t>(last_stream));
    return error == 0 && end_traded != 0 ? copy_back(end_traded) : error;
  }

 private:
  int repeat(const Launch& launch, const void* kernel) {
    const Step& step = schedule_.steps[launch.line];
    int error = 0;
    for (std::int64_t done = 0; done != launch.count && error == 0; ++done) {
      error = queue_.launch(kernel, launch.geometry, bindings_.parameters + step.first_argument,
                            step.argument_count);
      if (error != 0 || step.swaps == 0) continue;
      trade(step.swaps, false);
      error = finish_members();
    }
    return error;
  }

  // A pair that starts traded ends in place, which saves a copy.
  void trade(std::uint64_t swaps, bool at_start) {
    for (std::size_t at = 0; at != schedule_.swaps.size(); ++at) {
      const Swap& pair = schedule_.swaps[at];
      if ((swaps >> at & 1) == 0 || (at_start && pair.has_contents)) continue;
      const Address kept = bindings_.addresses[pair.kept];
      bindings_.addresses[pair.kept] = bindings_.addresses[pair.spare];
      bindings_.addresses[pair.spare] = kept;
    }
    bind_parameters(schedule_, plan_, bindings_);
  }

  int copy_back(std::uint64_t swaps) {
    int error = 0;
    for (std::size_t at = 0; at != schedule_.swaps.size() && error == 0; ++at) {
      const auto [kept, spare, has_contents] = schedule_.swaps[at];
      if ((swaps >> at & 1) != 0 && has_contents)
        error = queue_.copy(bindings_.addresses[spare], bindings_.addresses[kept],
                            static_cast<std::size_t>(plan_.bytes[kept]));
    }
    return error;
  }

  // The part of binding that needs the device.
  int finish_members() {
    if (schedule_.built_bytes == 0 || plan_.launches.empty()) return 0;
    int error = 0;
    for (const Launch& launch : plan_.launches) {
      const Step& step = schedule_.steps[launch.line];
      for (std::size_t at = step.first_member;
           at != step.first_member + step.member_count && error == 0; ++at) {
        const Member& member = schedule_.members[at];
        if (member.kind < Member::Kind::tensor_map) continue;
        error =
            queue_.describe(member.kind, read_as<ArrayShape>(bindings_.built + member.source.built),
                            bindings_.built + member.target);
      }
    }
    for (std::size_t at = 0; at != schedule_.buffers.size() && error == 0; ++at) {
      const BufferUse& buffer = schedule_.buffers[at];
      const auto bytes = static_cast<std::size_t>(buffer.element_bytes);
      if (buffer.built >= 0)
        error =
            queue_.fill(bindings_.addresses[at], bytes, {bindings_.built + buffer.built, bytes});
    }
    return error;
  }

  int fill_scratch() {
    int error = 0;
    for (std::size_t at = 0; at != schedule_.buffers.size() && error == 0; ++at) {
      if (schedule_.buffers[at].role == Role::scratch && !schedule_.buffer_texts[at].empty()) {
        error = queue_.fill(bindings_.addresses[at], static_cast<std::size_t>(plan_.bytes[at]),
                            schedule_.buffer_texts[at]);
      }
    }
    return error;
  }

  const Schedule& schedule_;
  const Plan& plan_;
  const Bindings& bindings_;
  Queue& queue_;
};

template <class Schedule, class Plan, class Queue>
inline int enqueue(const Schedule& schedule, const Plan& plan, const void* const* kernels,
                   const Bindings& bindings, Queue&& queue) {
  if (!plan.is_plain)
    return Execution<Schedule, Plan, Queue>(schedule, plan, bindings, queue).run(kernels);
  for (const Launch& launch : plan.launches) {
    const Step& step = schedule.steps[launch.line];
    if (const int error =
            queue.launch_plainly(kernels[launch.line], launch.geometry,
                                 bindings.parameters + step.first_argument, step.argument_count))
      return error;
  }
  return 0;
}

}  // namespace tuner::launch
