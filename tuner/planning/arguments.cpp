#include "tuner/planning/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/language/syntax/token.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// Names reach no compiled code, so they come from the source, where it is clear which is meant.
std::vector<std::string> parameter_names(const Template& kt, const Launch& launch,
                                         std::size_t count) {
  const Code::Kernel* only = nullptr;
  for (const Code::Kernel& kernel : kt.code.kernels) {
    if (kernel.parameter_names.size() != count || !mentions(launch.kernel.text, kernel.name))
      continue;
    if (only != nullptr && only->parameter_names != kernel.parameter_names)
      return std::vector<std::string>(count);
    only = &kernel;
  }
  return only != nullptr ? only->parameter_names : std::vector<std::string>(count);
}

std::vector<std::string> declarations_of(const Lowering& lowering, std::size_t line) {
  const std::vector<ProbedType>& parameters = lowering.interface.kernels.at(line).parameters;
  std::vector<std::string> names =
      parameter_names(lowering.instance.kt, lowering.lines()[line], parameters.size());
  for (std::size_t at = 0; at < names.size(); ++at)
    names[at] = std::string(trim(parameters[at].name + " " + names[at]));
  return names;
}

// Matches one argument with one parameter.
class Matcher {
 public:
  using Source = launch::Argument::Source;

  Matcher(const Lowering& lowering, std::size_t line, std::size_t at,
          LowerExpression lower_expression)
      : lowering_(lowering),
        line_(line),
        at_(at),
        argument_(lowering.lines()[line].arguments[at]),
        parameter_(lowering.interface.kernels[line].parameters[at]),
        lower_expression_(std::move(lower_expression)) {}

  [[nodiscard]] launch::Argument match() const {
    refuse_null_handle();
    return std::visit(*this, argument_.source);
  }

  launch::Argument operator()(const Argument::OfBuffer& source) const {
    const ProbedType& element = lowering_.interface.buffers.at(source.index);
    const std::string what = "a buffer of " + element.name;
    if (!parameter_.is_pointer()) refuse(what, "check the order of the arguments");
    if (parameter_.element() != "void" && !holds_elements_of(parameter_, element)) {
      refuse(what,
             fmt::format("declare the buffer as {}, or let the kernel take a void* and cast it",
                         parameter_.element()));
    }
    return {Source::buffer, {static_cast<std::int64_t>(source.index)}};
  }

  launch::Argument operator()(Argument::OfValue source) const {
    const ProbedType& type = lowering_.interface.values.at(source.index);
    const launch::Operand index{static_cast<std::int64_t>(source.index)};
    if (argument_.is_as_bytes) {
      if (type.bytes != parameter_.bytes) {
        refuse(fmt::format("a value of {} bytes", type.bytes),
               fmt::format("as_bytes() needs the parameter's own size, {}", parameter_.bytes));
      }
      return {Source::value, index};
    }
    const auto builtin = type.is_pointer() ? std::nullopt : type.builtin();
    if (builtin && builtin->lanes == 1) return scalar(Source::value, index, builtin->scalar);
    const bool same = type.name == parameter_.name ||
                      (builtin && !parameter_.is_pointer() && builtin == parameter_.builtin());
    if (!same)
      refuse("a value of type " + type.name, "declare the value with the parameter's type");
    if (type.bytes != parameter_.bytes) {
      refuse("a value of another size", "the type of a value may not depend on a param");
    }
    return {Source::value, index};
  }

  launch::Argument operator()(Argument::OfMacro source) const {
    const Instance& instance = lowering_.instance;
    const Literal& value =
        (source.fixed ? instance.problem.fixed : instance.configuration).at(source.index);
    if (value.kind == Literal::Kind::name) {
      refuse("the name " + value.text, "only numbers can be passed; use it as a template argument");
    }
    return (*this)(value.kind == Literal::Kind::real ? Number(value.real) : Number(value.integer));
  }

  launch::Argument operator()(Argument::Null /*source*/) const {
    if (!parameter_.is_pointer()) refuse("a null pointer", "check the order of the arguments");
    return {};
  }

  launch::Argument operator()(Argument::Stream /*source*/) const { return {}; }

  launch::Argument operator()(const Expression& source) const {
    const launch::Operand operand = lower_expression_(source);
    if (!operand.is_slot) return (*this)(Number(operand.value));
    launch::Argument argument = scalar(Source::number, operand, Scalar::i64);
    if (!is_floating(argument.to)) argument.from = argument.to;  // The plan checks that it fits.
    return argument;
  }

  launch::Argument operator()(const Number& number) const {
    constexpr std::array scalars{Scalar::i64, Scalar::u64, Scalar::f64};
    const launch::Argument argument = scalar(Source::literal, {}, scalars.at(number.index()));
    std::uint64_t word = std::visit([](auto each) { return launch::bits_of(each); }, number);
    if (argument.from != argument.to && !launch::convert(argument, &word, word))
      refuse_misfit(number);
    return {Source::literal, {static_cast<std::int64_t>(word)}};
  }

  [[noreturn]] void refuse_misfit(const Number& number) const {
    throw InputError(argument_.position,
                     fmt::format("'{}' is {}, which does not fit {}", argument_.text,
                                 to_text(number, Scalar::i64), label()),
                     as_double(number) < 0 ? "give the parameter a signed type"
                                           : "give the parameter a wider type, such as size_t");
  }

 private:
  [[nodiscard]] launch::Argument scalar(Source source, launch::Operand operand, Scalar from) const {
    if (parameter_.is_pointer()) refuse("a number", "pass a buffer or nullptr there");
    const auto target = parameter_.builtin();
    if (!target || target->lanes != 1) {
      refuse("a number", fmt::format("pass a `value {} x = {{…}}` there", parameter_.name));
    }
    if (is_floating(from) && !is_floating(target->scalar)) {
      refuse("a floating-point number", "check the order of the arguments");
    }
    const Scalar to = target->scalar;
    if (is_floating(to)) return {source, operand, from, to};
    auto [low, high] = limits_of(to);
    // An enum's base may be signed or not.
    if (parameter_.is_enum && high < launch::most) high = (2 * high) + 1;
    return {source, operand, from, to, low, high};
  }

  // The compiler sees only an integer.
  [[nodiscard]] bool takes_texture() const {
    const Template& kt = lowering_.instance.kt;
    const Launch& launch = lowering_.lines()[line_];
    if (!std::ranges::binary_search(kt.code.identifiers, "cudaTextureObject_t")) return false;
    const std::string name = parameter_names(kt, launch, launch.arguments.size())[at_];
    return std::ranges::any_of(kt.code.kernels, [&](const Code::Kernel& kernel) {
      const std::vector<Token> tokens = tokenize(kernel.declaration.text);
      const auto declares_it = [&](const Token& type, const Token& next) {
        return type.is("cudaTextureObject_t") && next.is(name);
      };
      return mentions(launch.kernel.text, kernel.name) &&
             std::ranges::adjacent_find(tokens, declares_it) != tokens.end();
    });
  }

  void refuse_null_handle() const {
    const auto* value = std::get_if<Argument::OfValue>(&argument_.source);
    if ((value != nullptr && lowering_.instance.kt.values[value->index].descriptor) ||
        std::holds_alternative<Argument::OfBuffer>(argument_.source))
      return;
    if (parameter_.element().starts_with("CUtensorMap"))
      refuse("a null tensor map",
             "declare it with `#pragma tuner tensormap m = x dims(…) box(…)`, and take it as "
             "`const __grid_constant__ CUtensorMap`");
    if (takes_texture()) refuse("a null texture", "declare it with `#pragma tuner texture t = x`");
  }

  [[nodiscard]] std::string label() const {
    return fmt::format("parameter {} of {} ({})", at_ + 1, lowering_.lines()[line_].kernel.text,
                       declarations_of(lowering_, line_)[at_]);
  }

  [[noreturn]] void refuse(std::string_view what, std::string_view hint) const {
    throw InputError(
        argument_.position,
        fmt::format("'{}' is {}, which cannot be passed as {}", argument_.text, what, label()),
        hint);
  }

  const Lowering& lowering_;
  std::size_t line_;
  std::size_t at_;
  const Argument& argument_;
  const ProbedType& parameter_;
  LowerExpression lower_expression_;
};

}  // namespace

bool holds_elements_of(const ProbedType& holder, const ProbedType& element) {
  const std::string held = holder.element();
  if (held == element.name) return true;
  const auto held_builtin = holder.builtin();
  const auto element_builtin = element.builtin();
  if (!element_builtin) return false;
  if (held_builtin) return held_builtin->scalar == element_builtin->scalar;
  // A user's own vector, such as Pack<float, 4>.
  const std::size_t open = held.find('<');
  if (open == std::string::npos) return false;
  const auto first = builtin_type(held.substr(open + 1, held.find_first_of(",>", open) - open - 1));
  return first && first->scalar == element_builtin->scalar;
}

std::vector<launch::Argument> match_arguments(const Lowering& lowering, std::size_t line,
                                              const LowerExpression& lower_expression) {
  const Launch& launch = lowering.lines()[line];
  const std::size_t count = lowering.interface.kernels.at(line).parameters.size();
  if (launch.arguments.size() != count) {
    throw InputError(
        launch.kernel.position,
        fmt::format("{} takes {}, but is given {}", launch.kernel.text, count_of(count, "argument"),
                    launch.arguments.size()),
        fmt::format("its parameters are ({})", join(declarations_of(lowering, line), ", ")));
  }
  std::vector<launch::Argument> matched;
  matched.reserve(count);
  for (std::size_t at = 0; at < count; ++at)
    matched.push_back(Matcher(lowering, line, at, lower_expression).match());
  return matched;
}

std::size_t line_of_argument(const Schedule& schedule, std::size_t argument) {
  const auto ends_after = [&](const launch::Step& step) {
    return step.first_argument + step.argument_count > argument;
  };
  return std::ranges::find_if(schedule.steps, ends_after) - schedule.steps.begin();
}

void refuse_misfit(const Lowering& lowering, const Schedule& schedule, std::size_t argument,
                   const Number& number) {
  const std::size_t line = line_of_argument(schedule, argument);
  Matcher(lowering, line, argument - schedule.steps.at(line).first_argument, {})
      .refuse_misfit(number);
}

}  // namespace tuner
