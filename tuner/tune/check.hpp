#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tuner/planning/device_limits.hpp"
#include "tuner/tune/tune.hpp"

namespace tuner {

struct CheckOptions {
  std::string arch;  // "sm_90"; empty for the template's first, or sm_90.
  Overrides overrides;
  bool all_variants = false;
  CompileOptions compile;
};

// All that can be found out about each problem without a GPU. Throws InputError for a mistake in
// the template, which includes that none of the variants that it compiles gets past one error.
std::vector<CheckResult> check(const Template& kt, const CheckOptions& options,
                               const Observer& observer);

}  // namespace tuner
