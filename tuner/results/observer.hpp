#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "tuner/results/tuning_result.hpp"

namespace tuner {

struct Progress {
  enum class Stage { starting, searching, final };

  Stage stage = Stage::starting;
  std::size_t done = 0;
  std::size_t failed = 0;
  std::optional<double> total;  // Empty if the search decides for itself when to stop.
  std::optional<double> seconds_left;
  const Evaluation* best = nullptr;
  std::size_t shapes = 0;  // For a rule: those begun so far. The rest is of the last.
};

struct Observer {
  // Called many times a second. It may throw to stop the work, with all that is finished stored.
  std::function<void(const Progress&)> on_progress = [](const Progress&) {};
  std::function<void(std::string_view)> on_notice = [](std::string_view) {};
};

}  // namespace tuner
