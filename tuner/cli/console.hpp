#pragma once

#include <exception>
#include <string>

#include "tuner/support/stopwatch.hpp"
#include "tuner/tune/tune.hpp"

namespace tuner::cli {

class Interrupted : public std::exception {};

// Shows progress on stderr: one rewritten line on a terminal, and an occasional plain one
// elsewhere. It also turns Ctrl-C and SIGTERM into Interrupted, thrown where the work can stop
// cleanly.
class Console {
 public:
  explicit Console(const Template& kt);
  ~Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  [[nodiscard]] const Observer& observer() const { return observer_; }
  void clear();

 private:
  void show(const Progress& progress);

  const Template& kt_;
  Observer observer_;
  bool on_terminal_;
  double interval_s_;
  bool line_shown_ = false;
  std::string logged_;
  Stopwatch since_shown_;
};

// With its first line in bold, if stdout is a terminal that takes it.
std::string emphasized(const std::string& text);

}  // namespace tuner::cli
