#pragma once

#include <chrono>
#include <functional>
#include <set>
#include <string>

#include "tuner/support/files.hpp"

namespace tuner {

// Lets one process at a time work on a GPU, whoever runs it. The kernel frees it if one dies.
class GpuTurns {
 public:
  // Takes no turns.
  GpuTurns() = default;
  // `tell` is given a notice of who is waited for, on another thread, while take() waits.
  GpuTurns(const std::string& uuid, std::function<void(std::string)> tell);

  void take();
  void give_back() const;

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool apply(int operation) const;
  void tell_of_holder();

  std::string path_;
  Descriptor file_;
  std::function<void(std::string)> tell_;
  Clock::duration waited_{};
  std::set<std::string> told_of_;
};

}  // namespace tuner
