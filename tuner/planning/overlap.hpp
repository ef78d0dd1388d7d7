#pragma once

#include <string>
#include <vector>

#include "tuner/language/template.hpp"
#include "tuner/launch/schedule.hpp"

namespace tuner {

// The caller's buffers that must not overlap, by index in Template::buffers. `one` is written.
std::vector<launch::DisjointPair> disjoint_pairs(const Template& kt);

struct OverlapText {
  std::string fault;
  std::string remedy;
};
OverlapText overlap_text(const Template& kt, const launch::DisjointPair& pair);

}  // namespace tuner
