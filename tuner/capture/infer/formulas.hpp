#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tuner/capture/infer/formula_fit.hpp"
#include "tuner/capture/infer/names.hpp"
#include "tuner/capture/infer/params.hpp"

namespace tuner::capture {

struct SeenLaunch {
  KernelLaunch launch;
  std::int64_t count = 0;
  std::optional<Layout> layout;  // If it was traced.
};

// The numbers of a launch, as EXPRs in sizes and params.
struct Formulas {
  struct Map {
    std::vector<std::string> dims;
    std::vector<std::string> strides;
    std::vector<std::string> box;
  };

  std::vector<FormulaFitter::Size> sizes;
  std::vector<Line> params;  // Those that were not found by changing a number.
  std::vector<Line> requirements;
  std::map<const Member*, std::string> integers;
  std::vector<Fitted> lengths;       // Of each buffer.
  std::vector<std::string> offsets;  // Of each pointer in its buffer, in elements.
  std::map<std::size_t, Map> maps;   // By their pointers.
  LaunchText launch;                 // Only its geometry.
};

// The first launch is the replica's. With that alone, it always succeeds. With others, it is empty
// if some number follows no formula, and `obstacle` then names that.
std::optional<Formulas> find_formulas(const Replica& replica, const FoundParams& found,
                                      const std::vector<SeenLaunch>& launches,
                                      const std::vector<std::string>& buffer_names,
                                      FreeNames& names, std::string& obstacle);

}  // namespace tuner::capture
