#pragma once

#include <cstddef>
#include <limits>
#include <vector>

#include "tuner/cli/command.hpp"
#include "tuner/results/locate/stored_versions.hpp"

namespace tuner::cli {

inline constexpr std::size_t any_number = std::numeric_limits<std::size_t>::max();

// As select_versions(), but throws NoResult if there are none.
std::vector<StoredVersion> require_versions(const storage::Cache& cache,
                                            const std::string& operand);

// Each takes the arguments after its name.
void cache_dump(const Arguments& arguments);
void cache_prune(const Arguments& arguments);

}  // namespace tuner::cli
