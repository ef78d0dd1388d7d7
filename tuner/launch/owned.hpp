#pragma once

#include <string>
#include <vector>

#include "tuner/launch/table.hpp"

namespace tuner::launch {

// How tuner itself stores a schedule.
struct Owned {
  template <class Item>
  using List = std::vector<Item>;
  using Text = std::string;
};

using Schedule = BasicSchedule<Owned>;
using OwnedPlan = BasicPlan<std::vector<Int>, std::vector<Launch>, std::vector<std::int64_t>>;

}  // namespace tuner::launch
