#pragma once

#include <string>
#include <vector>

#include "tuner/support/scalar.hpp"

namespace tuner {

struct OtherValue {
  std::string bytes;
  bool is_near = false;  // So like the template's own that any kernel must take it.
};

// What to try in place of a literal `value`.
std::vector<OtherValue> other_values(const Number& own, Scalar scalar);

}  // namespace tuner
