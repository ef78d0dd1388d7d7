#pragma once

#include <cstddef>
#include <vector>

#include "tuner/language/template.hpp"

namespace tuner {

// Every EXPR on which the line depends.
std::vector<const Expression*> expressions_of(const Launch& launch);

// The C++ of types, INIT, `value`, `expect` and `reference`.
std::vector<const Snippet*> oracle_snippets(const Template& kt);

// Whether the line is given the buffer, in whatever way.
bool takes_buffer(const Launch& launch, std::size_t buffer);

}  // namespace tuner
