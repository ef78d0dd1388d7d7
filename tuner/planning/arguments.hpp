#pragma once

#include <functional>

#include "tuner/planning/lower.hpp"

namespace tuner {

using LowerExpression = std::function<launch::Operand(const Expression&)>;

// Matches the arguments of a line with the kernel's real parameters, or throws InputError.
std::vector<launch::Argument> match_arguments(const Lowering& lowering, std::size_t line,
                                              const LowerExpression& lower_expression);

// `argument` is an index among the schedule's.
std::size_t line_of_argument(const Schedule& schedule, std::size_t argument);
[[noreturn]] void refuse_misfit(const Lowering& lowering, const Schedule& schedule,
                                std::size_t argument, const Number& number);

// Whether a pointer or an array of type `holder` may view a buffer of `element`s.
bool holds_elements_of(const ProbedType& holder, const ProbedType& element);

}  // namespace tuner
