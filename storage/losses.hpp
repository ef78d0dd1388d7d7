#pragma once

#include <cstdint>

#include "storage/cache.hpp"

namespace tuner::storage {

struct Losses {
  std::int64_t verdicts = 0;
  std::int64_t faults = 0;
};

// What `before` holds that `after` neither holds, nor has withdrawn or improved on.
Losses losses_between(const Cache& before, const Cache& after);

}  // namespace tuner::storage
