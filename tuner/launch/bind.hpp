#pragma once

// Fits a plan to the memory and the values of one call.

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "tuner/launch/convert.hpp"
#include "tuner/launch/plan.hpp"

namespace tuner::launch {

template <class Schedule, class Plan>
Fault find_overlap(const Schedule& schedule, const Plan& plan, const Address* addresses,
                   Address workspace, std::size_t workspace_bytes) {
  const std::size_t buffers = schedule.buffers.size();
  for (const DisjointPair& pair : schedule.disjoint_pairs) {
    const bool is_workspace = pair.one == buffers;
    const Address start = is_workspace ? workspace : addresses[pair.one];
    const Address other = addresses[pair.other];
    const auto bytes =
        is_workspace ? workspace_bytes : static_cast<std::size_t>(plan.bytes[pair.one]);
    const auto other_bytes = static_cast<std::size_t>(plan.bytes[pair.other]);
    // A difference that would be negative wraps to more than any length.
    if (other - start >= bytes && start - other >= other_bytes) continue;
    if (bytes != 0 && other_bytes != 0 && start != 0 && other != 0 &&
        !(pair.in_place && start == other))
      return {Fault::Kind::overlap, static_cast<std::size_t>(&pair - &schedule.disjoint_pairs[0])};
  }
  return {};
}

// What one run is given, and room for what is made from it.
struct Bindings {
  Address* addresses;         // Of each buffer. A run with swaps changes them.
  const void* const* values;  // The bytes of each `value`, or null for one that is to be built.
  void** parameters;          // These two have an entry for each of the schedule's arguments.
  std::uint64_t* words;
  char* built;
};

// Where the argument's bytes are, which may be in `word`. Null if it does not fit.
template <class Plan>
[[gnu::always_inline]] inline const void* bytes_of(const Argument& argument, const Plan& plan,
                                                   const Bindings& bindings, std::uint64_t& word) {
  const void* source = &word;
  if (argument.source == Argument::Source::buffer) {
    word = bindings.addresses[argument.operand.value];
    if (word != 0) word += static_cast<std::uint64_t>(plan[argument.offset].value);
    return source;
  }
  if (argument.source == Argument::Source::value) {
    source = bindings.values[argument.operand.value];
    if (source == nullptr) source = bindings.built + argument.built;
  } else {
    word = static_cast<std::uint64_t>(plan[argument.operand].value);
  }
  if (argument.from == argument.to) return source;
  return convert(argument, source, word) ? &word : nullptr;
}

template <class Schedule, class Plan>
[[gnu::noinline]] Fault bind_members(const Schedule& schedule, const Step& step, const Plan& plan,
                                     const Bindings& bindings) {
  for (std::size_t at = step.first_member; at != step.first_member + step.member_count; ++at) {
    const Member& member = schedule.members[at];
    if (member.kind > Member::Kind::compute || member.bytes == 0 ||
        (member.unless_given >= 0 && bindings.values[member.unless_given] != nullptr))
      continue;
    if (!holds(member, plan)) return {Fault::Kind::member, at};
    std::uint64_t word = 0;
    const void* source = &word;
    if (member.kind == Member::Kind::compute) {
      word = compute(member.source, bindings.built);
    } else {
      source = bytes_of(member.source, plan, bindings, word);
    }
    std::memcpy(bindings.built + member.target, source, member.bytes);
  }
  return {};
}

// Fills in the members and the parameters.
template <class Schedule, class Plan>
inline Fault bind_parameters(const Schedule& schedule, const Plan& plan, const Bindings bindings) {
  for (const Launch& launch : plan.launches) {
    const Step& step = schedule.steps[launch.line];
    if (step.member_count != 0) {
      if (const Fault fault = bind_members(schedule, step, plan, bindings)) return fault;
    }
    // In locals, since a compiler must assume that each store could change the schedule.
    const auto arguments = schedule.arguments.begin();
    const std::size_t end = step.first_argument + step.argument_count;
    for (std::size_t at = step.first_argument; at != end; ++at) {
      const Argument& argument = arguments[static_cast<std::ptrdiff_t>(at)];
      const bool is_whole_buffer = argument.source == Argument::Source::buffer &&
                                   argument.offset.value == 0 && !argument.offset.is_slot;
      const void* source = is_whole_buffer ? bindings.addresses + argument.operand.value
                                           : bytes_of(argument, plan, bindings, bindings.words[at]);
      if (!is_whole_buffer && source == nullptr) return {Fault::Kind::misfit, at};
      bindings.parameters[at] = const_cast<void*>(source);
    }
  }
  return {};
}

}  // namespace tuner::launch
