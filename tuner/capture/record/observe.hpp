#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tuner/capture/record/records.hpp"

namespace tuner::capture {

struct ObservedProgram {
  std::vector<std::string> command;
  std::string kernel;  // The one to record; if empty, launches are only counted.
  std::uint64_t limit_bytes = 0;
  std::uint64_t skip = 0;
  bool prints_to_stderr = false;
};

// Runs it to its end, with the records going to `folder`. Returns its exit code, which for a signal
// is 128 more than the signal's number. Throws Error if it cannot be started.
int observe(const ObservedProgram& program, const std::filesystem::path& folder);

}  // namespace tuner::capture
