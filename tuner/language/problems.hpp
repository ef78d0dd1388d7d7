#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tuner/language/template.hpp"

namespace tuner {

// The arguments of --size, --fixed and --param, such as "n=1024,1<<20" or "BLOCK=32..256 step 32".
struct Overrides {
  std::vector<std::string> sizes;
  std::vector<std::string> fixed;
  std::vector<std::string> params;
  std::vector<std::string> data;     // The folders of --data.
  std::optional<SourceFile> shapes;  // From load_shapes().
};

// Whether the sizes are to be served by a rule: some have ranges, or there is a workload.
bool has_ranges(const Template& kt, const Overrides& overrides);

// Each way to take a value for each `fixed`.
std::vector<std::vector<Literal>> fixed_combinations(const Template& kt,
                                                     const Overrides& overrides);

// `scope.problem`, with the sizes for which `expressions` has one worked out in order.
Problem with_expressions(const Template& kt, const Scope& scope,
                         const std::vector<const Expression*>& expressions);

// Every problem to tune, none twice; of a range, only its ends. Of `scope`, only the device and
// size_of are used.
std::vector<Problem> list_problems(const Template& kt, const Overrides& overrides,
                                   const Scope& scope);

// The values to try for each param. A value that the template also lists has its spelling there.
std::vector<std::vector<Literal>> param_values(const Template& kt, const Overrides& overrides);

// The other problems at which a winner of `scope.problem` must be right, from the `verify` lines.
std::vector<Problem> verify_problems(const Template& kt, const Scope& scope);

// `scope.problem` with some sizes changed, by index. Sizes that were computed from them follow.
Problem with_sizes(const Template& kt, const Scope& scope,
                   const std::map<std::size_t, std::int64_t>& changes);

// `scope.problem` with other files, and the sizes that follow from those.
Problem with_data(const Template& kt, const Scope& scope, std::shared_ptr<const DataSet> data);

bool has_sizes_from_files(const Template& kt);

// The sizes that are not computed from other sizes, or from files.
std::vector<std::size_t> independent_sizes(const Template& kt);

// The first `require` that does not hold, if any.
const Expression* unmet_requirement(const Template& kt, const Scope& scope);

// "BLOCK=256 UNROLL=2" and "n=1024 T=float".
std::string describe(const Template& kt, const Configuration& configuration);
std::string describe(const Template& kt, const Problem& problem);

}  // namespace tuner
