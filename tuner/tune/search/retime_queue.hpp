#pragma once

#include <map>
#include <vector>

#include "tuner/tune/device_session.hpp"

namespace tuner {

// Picks the results that the lead should time again before the finalists are chosen, since they may
// have been kept out unfairly: by a disturbance that has passed, or by a GPU that is a little
// slower than others of its model.
class RetimeQueue {
 public:
  // For each right result, as it comes in.
  void note(const Evaluation& evaluation, const DeviceWorker& worker);

  // The fastest first. `each_s` is what one takes, and `search_s` what the search took.
  std::vector<const Evaluation*> choose(DeviceSession& session, double each_s, double search_s);

 private:
  std::vector<const Evaluation*> disturbed_;
  std::map<const DeviceWorker*, std::vector<const Evaluation*>> best_of_;
  bool chosen_ = false;
};

}  // namespace tuner
