#include "tuner/import/init/host_launch.hpp"

namespace tuner::init {
namespace {

Tokens part_at(const std::vector<Tokens>& parts, std::size_t index) {
  return index < parts.size() ? parts[index] : Tokens();
}

// A launch inside a template passes that template's parameters on. Its first use shows their
// values, or passes on its own in turn.
Tokens as_instantiated(const CudaFile& file, const TopLevel& user, Tokens argument, int depth = 0) {
  constexpr int deepest = 16;
  const std::vector<Variable> parameters = template_parameters_of(user);
  const std::string_view name = declared_name(user);
  const auto parameter = std::ranges::find(parameters, canonical(argument), &Variable::name);
  if (parameter == parameters.end() || depth == deepest) return argument;
  for (const TopLevel& caller : file.declarations) {
    for (std::size_t at = 0; &caller != &user && at < caller.tokens.size(); ++at) {
      if (!caller.tokens[at].is(name) || !token_at(caller.tokens, at + 1).is("<")) continue;
      const Tokens given = part_at(split_at_commas(inside_brackets(caller.tokens, at + 1), true),
                                   parameter - parameters.begin());
      if (!given.empty()) return as_instantiated(file, caller, given, depth + 1);
    }
  }
  return parameter->initializer.empty() ? argument : parameter->initializer;
}

// Of the name at `index` in the function's body.
std::vector<Tokens> arguments_of_template(const CudaFile& file, const TopLevel& function,
                                          std::size_t index) {
  std::vector<Tokens> arguments = split_at_commas(inside_brackets(function.body, index + 1), true);
  for (Tokens& each : arguments) each = as_instantiated(file, function, each);
  return arguments;
}

}  // namespace

HostLaunch::HostLaunch(const CudaFile& file, const KernelDefinition& kernel) {
  for (const TopLevel& function : file.declarations) {
    const Tokens code = function.body;
    for (std::size_t index = 0; index < code.size(); ++index) {
      if (!code[index].is(kernel.name)) continue;
      const bool is_templated = token_at(code, index + 1).is("<");
      const std::size_t open = is_templated ? find_closing(code, index + 1) + 1 : index + 1;
      if (!token_at(code, open).is("<<<")) {
        // A function may take the kernel's address, and leave the launch to another.
        if (!is_templated || !template_arguments_.empty()) continue;
        template_arguments_ = arguments_of_template(file, function, index);
        before_ = code.first(index);
        continue;
      }
      const Tokens rest = code.subspan(open + 1);
      const std::size_t close = find_outside_brackets(rest, ">>>");
      if (!token_at(rest, close + 1).is("(")) continue;
      before_ = code.first(index);
      if (is_templated) template_arguments_ = arguments_of_template(file, function, index);
      settings_ = split_at_commas(rest.first(close), false);
      arguments_ = split_at_commas(inside_brackets(rest, close + 1), false);
      return;
    }
  }
}

Tokens HostLaunch::template_argument(std::size_t index) const {
  return part_at(template_arguments_, index);
}

Tokens HostLaunch::argument(std::size_t index) const { return part_at(arguments_, index); }

Tokens HostLaunch::setting(std::size_t index) const { return part_at(settings_, index); }

Tokens HostLaunch::allocated_bytes(std::size_t index) const {
  const Tokens pointer = argument(index);
  for (std::size_t at = 0; pointer.size() == 1 && at + 1 < before_.size(); ++at) {
    if (!before_[at].text.starts_with("cudaMalloc") || !before_[at + 1].is("(")) continue;
    const std::vector<Tokens> parts = split_at_commas(inside_brackets(before_, at + 1), false);
    if (parts.size() > 1 && has_token(parts[0], pointer[0].text)) return parts[1];
  }
  return {};
}

// For `dim3 block(16, 16)`, that is with the brackets.
Tokens HostLaunch::definition(std::string_view name) const {
  for (std::size_t index = before_.size(); index-- > 0;) {
    if (!before_[index].is(name) || !is_free_name(before_, index)) continue;
    const Token& next = token_at(before_, index + 1);
    const Token& previous = token_at(before_, index - 1);
    const bool is_built = next.is_any({"(", "{"}) && (previous.is_identifier() || previous.is(","));
    if (!next.is("=") && !is_built) continue;
    Tokens value = before_.subspan(index + (is_built ? 1 : 2));
    value =
        value.first(std::min(find_outside_brackets(value, ";"), find_outside_brackets(value, ",")));
    // In `argc > 1 ? atoi(argv[1]) : 1024`, the last part is the usual value.
    const std::size_t colon = find_outside_brackets(value, ":");
    if (colon < value.size()) return value.subspan(colon + 1);
    if (!has_token(value, "argv")) return value;
  }
  return {};
}

Tokens HostLaunch::followed(Tokens expression) const {
  const Tokens defined = expression.size() == 1 ? definition(expression[0].text) : Tokens();
  return defined.empty() ? expression : defined;
}

Tokens HostLaunch::component(Tokens extents, std::size_t axis) const {
  Tokens list = followed(extents);
  if (token_at(list, 0).is("dim3")) list = list.subspan(1);
  if (token_at(list, 0).is_any({"(", "{"}) && find_closing(list, 0) + 1 == list.size()) {
    return part_at(split_at_commas(inside_brackets(list, 0), false), axis);
  }
  return axis == 0 ? extents : Tokens();
}

std::optional<Polynomial> HostLaunch::value(Tokens expression, const NameReader& names) const {
  int steps_left = 64;  // A variable may be set from itself.
  const NameReader with_locals = [&](const std::string& name) -> std::optional<Polynomial> {
    if (auto known = names(name)) return known;
    if (--steps_left < 0) return std::nullopt;
    const std::size_t dot = name.find('.');
    if (dot == std::string::npos) return read_polynomial(definition(name), with_locals);
    return read_polynomial(component(definition(name.substr(0, dot)), name.back() - 'x'),
                           with_locals);
  };
  return read_polynomial(expression, with_locals);
}

}  // namespace tuner::init
