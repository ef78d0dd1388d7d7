#pragma once

#include <string>
#include <utility>

#include "tuner/workers/device/protocol.hpp"

namespace tuner {

// Says that the device is unavailable for now, though nothing has failed. The real reply follows.
inline Reply waiting_notice(std::string text) {
  return {.refusal = Reply::Refusal::unavailable, .hint = std::move(text)};
}

inline bool is_waiting_notice(const Reply& reply) {
  return reply.refusal == Reply::Refusal::unavailable && reply.outcome.ok();
}

}  // namespace tuner
