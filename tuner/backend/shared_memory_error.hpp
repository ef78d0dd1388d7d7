#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "tuner/support/text.hpp"

namespace tuner {

// In the same words for every compiler.
inline std::string too_much_shared_memory(std::string_view function, std::int64_t bytes,
                                          std::int64_t most) {
  return fmt::format("'{}' uses too much shared memory: {} bytes are static, where the most is {}",
                     function, with_commas(bytes), with_commas(most));
}

}  // namespace tuner
