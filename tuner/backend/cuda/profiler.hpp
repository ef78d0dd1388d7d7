#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace tuner {

// Reads a GPU's hardware counters. Its calls throw Unavailable, saying why it cannot.
class Profiler {
 public:
  // The hardware holds only a few counters at once, so the same work is done several times.
  struct Replay {
    std::function<void()> before;
    std::function<void()> counted;
    std::function<void()> after;
    std::size_t most_kernels = 1;  // That `counted` launches.
  };

  virtual ~Profiler() = default;

  // Whether this kind of GPU has a metric of that name.
  virtual bool knows(const std::string& metric) = 0;
  // The sum of each metric over the work that is counted.
  virtual std::vector<double> count(std::span<const std::string> metrics, const Replay& replay) = 0;
};

// For the primary context of that GPU. It looks for CUPTI in each installed toolkit,
// then asks the dynamic loader.
std::unique_ptr<Profiler> open_profiler(const std::string& uuid);

}  // namespace tuner
