#pragma once

#include <cstddef>
#include <cstdint>

#include "tuner/launch/schedule.hpp"

namespace tuner::launch {

// Why a schedule cannot run. `index` is that of the requirement, step or other item.
struct Fault {
  enum class Kind {
    none,
    negative_size,
    other_size,  // The row is right only at its tuned size.
    requirement,
    requirement_undefined,
    workspace,  // It needs more than its `limit`.
    // Of a step.
    undefined,
    arguments,
    block,
    stream,
    grid,
    cooperative_grid,
    // Of an argument.
    misfit,
    // Of a member.
    member,
    // Of a buffer.
    length,
    symbol,
    unwritten,  // Nothing would write it.
    // Of a pair.
    overlap,
    range,
  };

  Kind kind = Kind::none;
  std::size_t index = 0;

  constexpr explicit operator bool() const { return kind != Kind::none; }
};

struct Launch {
  std::size_t line = 0;  // By index in the schedule's steps.
  Geometry geometry;
  std::int64_t count = 1;
};

// A schedule worked out at some sizes.
template <class Slots, class Launches, class Bytes>
struct BasicPlan {
  Slots slots;
  Launches launches;  // Those that run.
  Bytes bytes;        // Of each buffer; 0 if the run does not use it.
  Fault empty_grid;   // The first step that was skipped for it.
  // Whether a run is only its launches, once each, on the caller's stream.
  bool is_plain = false;

  constexpr Int operator[](Operand operand) const {
    return operand.is_slot ? slots[static_cast<std::size_t>(operand.value)] : Int{operand.value};
  }
};

constexpr bool within(std::int64_t number, std::int64_t low, std::int64_t high) {
  return number >= low && number <= high;
}

// 0 if no GPU takes such a block.
constexpr std::int64_t threads_in(const Extent& block) {
  if (!within(block[0], 1, 1024) || !within(block[1], 1, 1024) || !within(block[2], 1, 64))
    return 0;
  const std::int64_t threads = block[0] * block[1] * block[2];
  return threads <= 1024 ? threads : 0;
}

// Gives the values of operands, and notes whether all have one.
template <class Plan>
struct Reader {
  const Plan& plan;
  bool ok = true;

  [[gnu::always_inline]] constexpr std::int64_t operator()(Operand operand) {
    if (!operand.is_slot) return operand.value;
    const Int number = plan[operand];
    ok = ok && number.ok;
    return number.value;
  }
  [[gnu::always_inline]] constexpr Extent operator()(const std::array<Operand, 3>& extent) {
    return {(*this)(extent[0]), (*this)(extent[1]), (*this)(extent[2])};
  }
};

// Runs the code. `count_blocks(line, geometry)` says how many such blocks the device holds at once.
template <class Schedule, class Sizes, class CountBlocks, class Plan>
constexpr void fill_slots(const Schedule& schedule, const Sizes& sizes, const DeviceFacts& device,
                          const CountBlocks& count_blocks, Plan& plan) {
  plan.slots.clear();
  for (const std::int64_t size : sizes) plan.slots.push_back({size});
  for (const auto& [op, operands] : schedule.code) {
    Reader<Plan> read{plan};
    const std::int64_t first = read(operands[0]);
    Int result;
    if (op < Op::conditional) {
      result = apply(op, first, read(operands[1]));
    } else if (op == Op::conditional) {
      result.value = read(operands[first != 0 ? 1 : 2]);
    } else if (const auto at = static_cast<std::size_t>(first); op == Op::device_fact) {
      result.value =
          std::array{device.sm_count, device.l2_bytes, device.shared_bytes, device.arch}[at];
    } else {
      const Step& step = schedule.steps[at];
      const Geometry geometry{{1, 1, 1}, read(step.block), read(step.shared_bytes)};
      if (threads_in(geometry.block) != 0 && geometry.shared_bytes >= 0)
        result.value = count_blocks(at, geometry);
    }
    plan.slots.push_back({result.value, result.ok && read.ok});
  }
}

template <class Schedule, class Plan>
constexpr Fault plan_buffer(const Schedule& schedule, std::size_t at, Plan& plan) {
  const BufferUse& buffer = schedule.buffers[at];
  const Int length = plan[buffer.length];
  const Int bytes = product(length.value, buffer.element_bytes);
  if (!length.ok || !bytes.ok || !within(bytes.value, 0, std::int64_t{1} << 52))
    return {Fault::Kind::length, at};
  plan.bytes[at] = bytes.value;
  if (buffer.role == Role::constant && bytes.value > buffer.symbol_bytes)
    return {Fault::Kind::symbol, at};
  return {};
}

inline constexpr std::size_t workspace_alignment = 256;

constexpr std::size_t padded(std::size_t bytes) {
  return (bytes + workspace_alignment - 1) & ~(workspace_alignment - 1);
}

// Lays the scratch buffers out in a workspace, and gives its size. `addresses` may be null.
template <class Schedule, class Plan>
constexpr std::size_t place_scratch(const Schedule& schedule, const Plan& plan, Address workspace,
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

// A number must have a value that fits.
template <class Plan>
constexpr bool holds(const Member& member, const Plan& plan) {
  if (member.source.source != Argument::Source::number) return true;
  const Int number = plan[member.source.operand];
  return number.ok && within(number.value, member.source.low, member.source.high);
}

template <class Schedule, class Plan>
constexpr Fault plan_members(const Schedule& schedule, const Step& step, Plan& plan) {
  for (std::size_t at = step.first_member; at != step.first_member + step.member_count; ++at) {
    const Member& member = schedule.members[at];
    if (member.kind >= Member::Kind::tensor_map) plan.is_plain = false;
    if (member.source.source == Argument::Source::buffer) {
      const auto buffer = static_cast<std::size_t>(member.source.operand.value);
      if (const Fault fault = plan_buffer(schedule, buffer, plan)) return fault;
    }
    if (member.unless_given < 0 && !holds(member, plan)) return {Fault::Kind::member, at};
  }
  return {};
}

template <class Schedule, class Plan>
constexpr Fault plan_step(const Schedule& schedule, std::size_t line, Plan& plan) {
  using Kind = Fault::Kind;
  const Step& step = schedule.steps[line];
  Reader<Plan> read{plan};
  if ((read(step.condition) == 0 || read(step.count) == 0) && read.ok) return {};
  if (!step.suits_kernel && read.ok) return {Kind::arguments, line};
  Geometry geometry{read(step.grid), read(step.block), read(step.shared_bytes), read(step.stream)};
  for (std::size_t at = 0; step.has_attributes && at != attributes.size(); ++at)
    geometry.*attributes[at].member = read(step.attribute_values[at]);
  const std::int64_t resident = read(step.resident_blocks);
  if (!read.ok) return {Kind::undefined, line};
  if (resident == 0) return {Kind::block, line};
  if (!within(geometry.stream, 0, last_stream_number)) return {Kind::stream, line};
  const auto& [x, y, z] = geometry.grid;
  if (x < 0 || y < 0 || z < 0) return {Kind::grid, line};
  if (x == 0 || y == 0 || z == 0) {
    if (!plan.empty_grid) plan.empty_grid = {Kind::grid, line};
    return {};
  }
  for (std::size_t at = step.first_argument; at != step.first_argument + step.argument_count;
       ++at) {
    const Argument& argument = schedule.arguments[at];
    if (argument.source == Argument::Source::buffer) {
      const auto buffer = static_cast<std::size_t>(argument.operand.value);
      if (const Fault fault = plan_buffer(schedule, buffer, plan)) return fault;
    } else if (argument.source == Argument::Source::number) {
      const bool fits = within(read(argument.operand), argument.low, argument.high);
      if (!read.ok) return {Kind::undefined, line};
      if (!fits) return {Kind::misfit, at};
    }
  }
  if (const Fault fault = plan_members(schedule, step, plan)) return fault;
  if (x > 2147483647 || y > 65535 || z > 65535) return {Kind::grid, line};
  if (geometry.cooperative != 0 && x * y * z > read(step.most_cooperative_blocks))
    return {Kind::cooperative_grid, line};
  plan.launches.push_back({line, geometry, read(step.count)});
  if (geometry.stream != 0 || read(step.count) != 1 || step.swaps != 0 || step.has_attributes)
    plan.is_plain = false;
  return {};
}

template <class Schedule, class Sizes, class CountBlocks, class Plan>
constexpr Fault make_plan(const Schedule& schedule, const Sizes& sizes, const DeviceFacts& device,
                          const CountBlocks& count_blocks, Plan& plan) {
  fill_slots(schedule, sizes, device, count_blocks, plan);
  plan.launches.clear();
  plan.bytes.clear();
  plan.empty_grid = {};
  plan.is_plain = true;
  for (std::size_t at = 0; at != schedule.requirements.size(); ++at) {
    const Int holds = plan[schedule.requirements[at]];
    if (!holds.ok) return {Fault::Kind::requirement_undefined, at};
    if (holds.value == 0) return {Fault::Kind::requirement, at};
  }
  for (std::size_t at = 0; at != schedule.buffers.size(); ++at) {
    plan.bytes.push_back(0);
    const BufferUse& buffer = schedule.buffers[at];
    if (buffer.built >= 0 || (buffer.role == Role::scratch && !schedule.buffer_texts[at].empty()))
      plan.is_plain = false;
    if (buffer.role != Role::constant) continue;
    if (const Fault fault = plan_buffer(schedule, at, plan)) return fault;
  }
  for (std::size_t line = 0; line != schedule.steps.size(); ++line) {
    if (const Fault fault = plan_step(schedule, line, plan)) return fault;
  }
  const Int room = plan[schedule.most_workspace];
  if (room.value == most) return {};
  const auto used = static_cast<std::int64_t>(place_scratch(schedule, plan, 0, nullptr));
  return room.ok && used <= room.value ? Fault{} : Fault{Fault::Kind::workspace};
}

}  // namespace tuner::launch
