#pragma once

#include <cstddef>
#include <vector>

#include "tuner/language/template.hpp"

namespace tuner {

// The grid, block, shared bytes, stream, arguments and condition.
std::vector<const Expression*> expressions_of(const Launch& launch);

// The C++ of types, INIT, `value`, `expect` and `reference`.
std::vector<const Snippet*> oracle_snippets(const Template& kt);

// Whether the line has the buffer among its arguments.
bool takes_buffer(const Launch& launch, std::size_t buffer);

}  // namespace tuner
