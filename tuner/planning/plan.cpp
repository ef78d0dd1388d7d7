#include "tuner/planning/plan.hpp"

#include <algorithm>
#include <span>

#include "tuner/support/hash.hpp"

namespace tuner {
namespace {

std::span<const launch::Argument> arguments_of(const Plan& plan, const Plan::Launch& launch) {
  const launch::Step& step = plan.schedule.steps[launch.line];
  return std::span(plan.schedule.arguments).subspan(step.first_argument, step.argument_count);
}

std::span<const launch::Member> members_of(const Plan& plan, const Plan::Launch& launch) {
  const launch::Step& step = plan.schedule.steps[launch.line];
  return std::span(plan.schedule.members).subspan(step.first_member, step.member_count);
}

}  // namespace

std::vector<Plan::Scratch> Plan::scratch() const {
  std::vector<Scratch> used;
  for (std::size_t buffer = 0; buffer < schedule.buffers.size(); ++buffer) {
    const auto is_it = [&](const launch::Argument& argument) {
      return argument.source == launch::Argument::Source::buffer &&
             std::cmp_equal(argument.operand.value, buffer);
    };
    const auto takes_it = [&](const Launch& each) {
      return std::ranges::any_of(arguments_of(*this, each), is_it) ||
             std::ranges::any_of(members_of(*this, each), is_it, &launch::Member::source);
    };
    if (schedule.buffers[buffer].role == launch::Role::scratch &&
        std::ranges::any_of(launches, takes_it))
      used.push_back({buffer, static_cast<std::size_t>(bytes[buffer]),
                      !schedule.buffer_texts[buffer].empty()});
  }
  return used;
}

std::vector<Plan::Symbol> Plan::symbols() const {
  std::vector<Symbol> found;
  for (std::size_t buffer = 0; buffer < schedule.buffers.size(); ++buffer) {
    const std::string& name = schedule.buffer_texts[buffer];
    if (schedule.buffers[buffer].role == launch::Role::constant && !name.empty())
      found.push_back({buffer, name});
  }
  return found;
}

Parameters::Parameters(const Plan& plan)
    : plan_(plan),
      pointers_(plan.schedule.arguments.size()),
      words_(pointers_.size()),
      built_(plan.schedule.built_bytes, '\0') {
  for (const std::string& value : plan.values)
    values_.push_back(value.empty() ? nullptr : value.data());
}

launch::Fault Parameters::bind(std::span<const launch::Address> addresses) {
  addresses_.assign(addresses.begin(), addresses.end());
  bindings_ = {addresses_.data(), values_.data(), pointers_.data(), words_.data(), built_.data()};
  return launch::bind_parameters(plan_.schedule, plan_, bindings_);
}

const Value* unbuilt_value(const Template& kt, const ValueLayouts& layouts) {
  for (std::size_t at = 0; at < kt.values.size(); ++at) {
    if (kt.values[at].origin == Value::Origin::either && layouts.at(at).bytes.empty())
      return &kt.values[at];
  }
  return nullptr;
}

Plan plan_of_launches(const std::string& symbol, const std::vector<Geometry>& geometries) {
  Plan plan;
  plan.schedule.steps.emplace_back();
  plan.schedule.kernels.push_back(symbol);
  for (const Geometry& geometry : geometries) plan.launches.push_back({0, geometry});
  return plan;
}

std::string digest_of(const Plan& plan, const Interface& interface) {
  const std::vector<launch::Address> addresses(plan.bytes.size());
  Parameters parameters(plan);
  parameters.bind(addresses);
  Hasher hasher;
  for (const Plan::Launch& each : plan.launches) {
    const auto& [line, geometry, count] = each;
    const Interface::Kernel& kernel = interface.kernels.at(line);
    hasher.add(kernel.compiled.identity);
    for (std::size_t axis = 0; axis < 3; ++axis)
      hasher.add(geometry.grid[axis]).add(geometry.block[axis]);
    hasher.add(geometry.shared_bytes).add(geometry.stream).add(geometry.cooperative);
    for (const launch::Attribute& attribute : std::span(launch::attributes).subspan(1)) {
      if (attribute.is_set_in(geometry)) hasher.add(attribute.name).add(geometry.*attribute.member);
    }
    if (count != 1) hasher.add("repeat").add(count);
    for (const launch::Member& member : members_of(plan, each)) {
      if (member.unless_given < 0)
        hasher.add(plan[member.source.operand].value).add(plan[member.source.offset].value);
    }
    std::size_t at = plan.schedule.steps[line].first_argument;
    for (const ProbedType& parameter : kernel.parameters) {
      const launch::Argument& argument = plan.schedule.arguments[at];
      const auto* bytes = static_cast<const char*>(parameters.bindings().parameters[at++]);
      if (argument.source == launch::Argument::Source::buffer) {
        hasher.add(argument.operand.value).add("");
      } else {
        hasher.add(-1).add({bytes, static_cast<std::size_t>(parameter.bytes)});
      }
    }
  }
  for (const Plan::Scratch& scratch : plan.scratch())
    hasher.add(scratch.bytes).add(plan.schedule.buffer_texts[scratch.buffer]);
  return hasher.hex();
}

}  // namespace tuner
