#pragma once

#include <string>
#include <vector>

#include "tuner/embedded/overlap.hpp"
#include "tuner/language/template.hpp"

namespace tuner {

// The caller's buffers that must not overlap, by index in Template::buffers. `one` is written.
std::vector<embedded::Apart> pairs_apart(const Template& kt);

struct OverlapText {
  std::string fault;
  std::string remedy;
};
OverlapText overlap_text(const Template& kt, const embedded::Apart& pair);

}  // namespace tuner
