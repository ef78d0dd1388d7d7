#pragma once

// A winner must be right on every data set, so a fault on one counts on the others. It is stored
// only with the set that showed it, and so goes out of date with that set's files.

#include <span>
#include <vector>

#include "storage/cache.hpp"
#include "tuner/language/arrays/data_set.hpp"
#include "tuner/results/tuning_result.hpp"

namespace tuner {

// The faults on the other `sets`, and on any further set that has the sizes of `task`, since a
// launcher cannot tell those apart.
std::vector<Evaluation> faults_on_other_data(const storage::Cache& cache, const Template& kt,
                                             const storage::Task& task,
                                             std::span<const std::shared_ptr<const DataSet>> sets);

}  // namespace tuner
