#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tuner/support/files.hpp"
#include "tuner/tune/tune.hpp"
#include "tuner/workers/device/protocol.hpp"

namespace tuner::scripted {

// What the device answers for a template with one param, P. All else is the cpu device's own work.
struct Script {
  // These are given P, and the second how many batches of it were timed before.
  std::function<double(int)> search_us;
  std::function<double(int, int)> final_us;  // If empty, as in the search.
  std::function<double(int)> sustained_us;
  std::function<bool(int, const Request&)> fails = [](int, const Request&) { return false; };
  // For its turn on the device, before it sets out a problem that is larger than the tuned one.
  double wait_s = 0;

  // What was asked: the values of P in the search, and the batches of each in the final.
  std::vector<int> measured;
  std::map<int, int> batches;
};

// Tunes with a cache that lasts from one call to the next.
class Tuning {
 public:
  // `values` is the rest of the `param P =` line.
  TuningResult run(const std::string& values);

  Script script;
  TuneOptions options{.compile = {.worker_program = TUNER_PROGRAM, .jobs = 2}};

 private:
  TemporaryFolder folder_;
};

inline int p_of(const Configuration& configuration) {
  return static_cast<int>(configuration.front().integer);
}

}  // namespace tuner::scripted
