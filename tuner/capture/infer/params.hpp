#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "tuner/capture/infer/replica.hpp"

namespace tuner::capture {

// A number that was halved or doubled without changing the results, and how the launch had to
// follow it: each extent goes with the given power of it.
struct FoundParam {
  enum class Kind { block, macro, template_argument };
  using Powers = std::array<int, 3>;

  Kind kind = Kind::block;
  std::string name;
  std::int64_t value = 0;
  std::size_t place = 0;  // The block's axis, or among the template arguments.
  Powers block{};
  Powers grid{};
  int shared = 0;
  bool is_shared_unsure = false;
};

struct FoundParams {
  std::vector<FoundParam> params;
  bool takes_any_grid = false;       // Along x.
  std::vector<std::string> refused;  // Those that looked tunable, and were not.
  bool is_complete = true;
};

FoundParams find_params(Replica& replica, KernelSource& source);

}  // namespace tuner::capture
