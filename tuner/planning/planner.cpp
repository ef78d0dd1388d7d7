#include "tuner/planning/planner.hpp"

#include <fmt/core.h>

#include "tuner/planning/arguments.hpp"
#include "tuner/planning/device_limits.hpp"
#include "tuner/planning/host_calls.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

Extent evaluate(const std::array<Expression, 3>& extent, const Scope& scope) {
  return {extent[0].evaluate(scope), extent[1].evaluate(scope), extent[2].evaluate(scope)};
}

void refuse_if(const std::optional<std::string>& obstacle, const Launch& launch) {
  if (obstacle)
    throw Unlaunchable(launch.position, *obstacle, "a `require` line can rule this out");
}

}  // namespace

Planner::Planner(const Instance& instance, const Interface& interface, const DeviceInfo& device,
                 const Constants* constants)
    : lowering_{instance, interface, device, constants != nullptr ? &constants->fills : nullptr,
                constants != nullptr ? &constants->layouts : nullptr},
      constants_(constants) {}

Plan Planner::plan(EmptyGrid empty_grid) const {
  Plan plan{.schedule = lower(lowering_)};
  const auto count_blocks = std::bind_front(&Lowering::resident_blocks, &lowering_);
  launch::Fault fault =
      launch::make_plan(plan.schedule, lowering_.instance.problem.sizes, {}, count_blocks, plan);
  if (!fault && empty_grid == EmptyGrid::refuse) fault = plan.empty_grid;
  if (fault) refuse(fault, plan.schedule);
  if (constants_ == nullptr) return plan;
  plan.values = constants_->values;
  for (std::size_t at = 0; at < plan.values.size(); ++at) {
    if (lowering_.instance.kt.values[at].origin == Value::Origin::launcher) plan.values[at].clear();
  }
  const std::vector<launch::Address> addresses(plan.bytes.size());
  if (const launch::Fault misfit = Parameters(plan).bind(addresses)) {
    const launch::Argument& argument = plan.schedule.arguments[misfit.index];
    refuse_misfit(lowering_, plan.schedule, misfit.index,
                  decode_scalar(plan.values.at(argument.operand.value).data(), argument.from));
  }
  return plan;
}

Plan Planner::plan_lines(const std::vector<Launch>& lines) const {
  const bool is_host = !lines.empty() && lines.front().is_host;
  const Interface interface =
      is_host ? host_interface(lines, lowering_.interface) : lowering_.interface;
  Planner planner(lowering_.instance, interface, lowering_.device, constants_);
  planner.lowering_.other_lines = &lines;
  Plan plan = planner.plan(EmptyGrid::skip);
  plan.is_host = is_host;
  return plan;
}

std::int64_t Planner::length_of(const Buffer& buffer) const {
  return bytes_of(buffer) /
         lowering_.interface.buffers.at(&buffer - lowering_.instance.kt.buffers.data()).bytes;
}

std::int64_t Planner::bytes_of(const Buffer& buffer) const { return bytes_of(buffer, scope_); }

std::int64_t Planner::bytes_of(const Buffer& buffer, const Scope& scope) const {
  constexpr std::int64_t largest = std::int64_t{1} << 52;
  const std::int64_t length = buffer.length.evaluate(scope);
  const std::int64_t element =
      lowering_.interface.buffers.at(&buffer - lowering_.instance.kt.buffers.data()).bytes;
  if (length < 0 || length > largest / element) {
    throw InputError(
        buffer.length.position(),
        fmt::format("'{}' would have {} elements, which is {}", buffer.name, with_commas(length),
                    length < 0 ? "negative" : "more than any device holds"),
        fmt::format("its length is {}", buffer.length.text()));
  }
  return length * element;
}

Scope Planner::full_scope() const {
  Scope scope = scope_;
  scope.resident_blocks = [this](std::size_t line) {
    return lowering_.resident_blocks(line, block_of(line));
  };
  return scope;
}

Geometry Planner::block_of(std::size_t line) const {
  const Launch& launch = lowering_.lines().at(line);
  const Geometry geometry{.block = evaluate(launch.block, scope_),
                          .shared_bytes = launch.shared_bytes.evaluate(scope_)};
  refuse_if(
      block_obstacle(lowering_.device, lowering_.interface.kernels.at(line).compiled, geometry),
      launch);
  return geometry;
}

// The executor keeps no text, so the line is worked out again from the template's own expressions.
void Planner::refuse_line(std::size_t line) const {
  const Launch& launch = lowering_.lines().at(line);
  const Scope scope = full_scope();
  if (launch.condition && launch.condition->evaluate(scope) == 0) return;
  if (launch.count && launch.count->evaluate(scope) == 0) return;
  match_arguments(lowering_, line,
                  [&](const Expression& each) { return launch::Operand{each.evaluate(scope)}; });
  Geometry geometry = block_of(line);
  if (const std::int64_t stream = launch.stream.evaluate(scope_);
      !launch::within(stream, 0, launch::last_stream_number)) {
    throw InputError(launch.stream.position(), fmt::format("there is no stream {}", stream),
                     fmt::format("streams are numbered from 0 to {}", launch::last_stream_number));
  }
  geometry.grid = evaluate(launch.grid, scope);
  for (std::size_t at = 0; at < launch.attributes.size(); ++at) {
    if (const auto& given = launch.attributes[at])
      geometry.*launch::attributes[at].member = given->evaluate(scope);
  }
  refuse_if(
      grid_obstacle(lowering_.device, lowering_.interface.kernels.at(line).compiled, geometry),
      launch);
}

void Planner::refuse(launch::Fault fault, const Schedule& schedule) const {
  using enum launch::Fault::Kind;
  const Template& kt = lowering_.instance.kt;
  if (fault.kind == requirement_undefined) {
    static_cast<void>(kt.requirements.at(fault.index).evaluate(scope_));
  } else if (fault.kind == workspace) {
    throw Unlaunchable(kt.most_workspace->position(), "the workspace would be over this limit",
                       "raise it");
  } else if (fault.kind == member) {
    const Snippet text = member_faults(lowering_).at(fault.index);
    throw Unlaunchable(text.position, text.text, "a `require` line can rule this out");
  } else if (fault.kind == length) {
    static_cast<void>(bytes_of(kt.buffers.at(fault.index), full_scope()));
  } else if (fault.kind == symbol) {
    const Buffer& buffer = kt.buffers.at(fault.index);
    const launch::BufferUse& use = schedule.buffers.at(fault.index);
    throw InputError(buffer.length.position(),
                     fmt::format("the symbol '{}' holds {}, so {} do not fit", buffer.name,
                                 count_of(use.symbol_bytes / use.element_bytes, "element"),
                                 with_commas(length_of(buffer))),
                     "make the array in the source larger");
  } else {
    refuse_line(fault.kind == misfit ? line_of_argument(schedule, fault.index) : fault.index);
  }
  throw Unlaunchable(fmt::format("the launches of {} cannot be planned", kt.name));
}

}  // namespace tuner
