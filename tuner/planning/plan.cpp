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
  static_assert(std::has_unique_object_representations_v<Geometry>);
  Hasher hasher;
  for (const Plan::Launch& each : plan.launches) {
    hasher.add(interface.kernels.at(each.line).compiled.identity);
    hasher.add({reinterpret_cast<const char*>(&each.geometry), sizeof(Geometry)});
    for (const launch::Argument& argument : arguments_of(plan, each))
      hasher.add(static_cast<std::int64_t>(argument.source)).add(plan[argument.operand].value);
  }
  for (const Plan::Scratch& scratch : plan.scratch())
    hasher.add(scratch.bytes).add(plan.schedule.buffer_texts[scratch.buffer]);
  return hasher.hex();
}

}  // namespace tuner
