#pragma once

#include "tuner/support/worker.hpp"

namespace tuner {

// For a caller with nothing else to do. Empty if the worker has gone.
inline std::optional<std::string> wait_for_message(Worker& worker) {
  while (true) {
    if (auto message = worker.receive(); message || worker.hung_up()) return message;
    std::vector<pollfd> interests;
    worker.add_interests(interests);
    ::poll(interests.data(), interests.size(), -1);
  }
}

}  // namespace tuner
