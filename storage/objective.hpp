#pragma once

#include <string_view>

#include "storage/records.hpp"

// A verdict for energy has a task of its own, beside that of the search and the verdict for time.
namespace tuner::storage {

// How the `method` of such a task ends.
inline constexpr std::string_view energy_ending = R"(,"objective":"energy"})";

inline bool is_for_energy(const Task& task) { return task.method.ends_with(energy_ending); }

inline Task for_time(Task task) {
  if (!is_for_energy(task)) return task;
  task.method.resize(task.method.size() - energy_ending.size());
  task.method += '}';
  return task;
}

inline Task for_energy(Task task) {
  if (is_for_energy(task) || task.method.empty()) return task;
  task.method.pop_back();
  task.method += energy_ending;
  return task;
}

}  // namespace tuner::storage
