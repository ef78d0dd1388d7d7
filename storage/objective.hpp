#pragma once

#include <string>
#include <string_view>

#include "storage/records.hpp"

// A verdict for another objective than time has a task of its own, beside that of the search and
// the verdict for time.
namespace tuner::storage {

// How the last member of such a task's `method` starts.
inline constexpr std::string_view objective_member = R"(,"objective":")";

// So has each variant of a rule, whose "objective" starts with this.
inline constexpr std::string_view rule_objective = "rule ";

// And so has a size at which the checks of other sizes' finalists found failures.
inline constexpr std::string_view checks_objective = "checks";

inline std::string objective_of(const Task& task) {
  const std::size_t at = task.method.rfind(objective_member);
  if (at == std::string::npos) return "time";
  const std::size_t start = at + objective_member.size();
  return task.method.substr(start, task.method.find('"', start) - start);
}

inline bool is_for_time(const Task& task) { return objective_of(task) == "time"; }

inline bool is_for_checks(const Task& task) { return objective_of(task) == checks_objective; }

inline Task for_objective(Task task, std::string_view objective) {
  if (task.method.empty()) return task;
  task.method.resize(is_for_time(task) ? task.method.size() - 1
                                       : task.method.rfind(objective_member));
  if (objective != "time") task.method.append(objective_member).append(objective).append("\"");
  task.method += '}';
  return task;
}

inline Task for_time(Task task) { return for_objective(std::move(task), "time"); }

}  // namespace tuner::storage
