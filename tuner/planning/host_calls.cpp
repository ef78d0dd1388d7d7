#include "tuner/planning/host_calls.hpp"

#include <fmt/core.h>

namespace tuner {
namespace {

ProbedType parameter_for(const Argument& argument, const Interface& types) {
  if (const auto* value = std::get_if<Argument::OfValue>(&argument.source))
    return types.values.at(value->index);
  if (std::holds_alternative<Expression>(argument.source)) return {"long long", 8};
  const bool is_literal = std::holds_alternative<Number>(argument.source) ||
                          std::holds_alternative<Argument::OfMacro>(argument.source);
  return {is_literal ? "double" : "void*", 8};
}

}  // namespace

std::string host_entry_name(const Launch& line) {
  return fmt::format("tuner_host_call_{}", line.position.line);
}

Interface host_interface(std::span<const Launch> lines, Interface types) {
  types.kernels.clear();
  types.symbols.clear();
  for (const Launch& line : lines) {
    Interface::Kernel& entry = types.kernels.emplace_back();
    entry.compiled.symbol = host_entry_name(line);
    for (const Argument& argument : line.arguments)
      entry.parameters.push_back(parameter_for(argument, types));
  }
  return types;
}

}  // namespace tuner
