#pragma once

#include <optional>
#include <vector>

#include "tuner/import/recordings/recorded_compiles.hpp"

namespace tuner::formats {

// A search that looked its times up in a recording. Rows count from 0.
struct Replay {
  std::vector<std::size_t> trace;  // In the order evaluated.
  std::optional<std::size_t> best_row;
  std::optional<double> optimum_ms;  // Of the whole space.
  // How many rows it took to come within 1% of the optimum, if it did.
  std::optional<std::size_t> evaluations_to_optimum;
  std::optional<double> compile_ms;  // In all, if compile times were given.
};

// Asks for `batch` points and then tells them all, until the budget or the strategy ends.
Replay replay(const RecordedSpace& recorded, search::Kind kind, search::Settings settings,
              std::size_t batch, std::optional<RecordedCompiles> compiles = {});

}  // namespace tuner::formats
