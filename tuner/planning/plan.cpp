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

}  // namespace

std::vector<Plan::Scratch> Plan::scratch() const {
  std::vector<Scratch> used;
  for (std::size_t buffer = 0; buffer < schedule.buffers.size(); ++buffer) {
    const auto is_it = [&](const launch::Argument& argument) {
      return argument.source == launch::Argument::Source::buffer &&
             std::cmp_equal(argument.operand.value, buffer);
    };
    const auto takes_it = [&](const Launch& each) {
      return std::ranges::any_of(arguments_of(*this, each), is_it);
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
    : plan_(plan), pointers_(plan.schedule.arguments.size()), words_(pointers_.size()) {
  for (const std::string& value : plan.values) values_.push_back(value.data());
}

launch::Fault Parameters::bind(const launch::Address* addresses) {
  bindings_ = {addresses, values_.data(), pointers_.data(), words_.data()};
  return launch::bind_parameters(plan_.schedule, plan_, bindings_);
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
  parameters.bind(addresses.data());
  Hasher hasher;
  for (const auto& [line, geometry] : plan.launches) {
    const Interface::Kernel& kernel = interface.kernels.at(line);
    hasher.add(kernel.compiled.identity);
    for (std::size_t axis = 0; axis < 3; ++axis)
      hasher.add(geometry.grid[axis]).add(geometry.block[axis]);
    hasher.add(geometry.shared_bytes).add(geometry.stream).add(geometry.cooperative);
    for (const launch::Attribute& attribute : std::span(launch::attributes).subspan(1)) {
      if (geometry.*attribute.member != 0)
        hasher.add(attribute.name).add(geometry.*attribute.member);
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
