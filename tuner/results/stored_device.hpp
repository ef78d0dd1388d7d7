#pragma once

#include "storage/cache.hpp"
#include "tuner/planning/device_info.hpp"

namespace tuner {

// Its record, under the key that this cache has for its model.
storage::Device record_in(const storage::Cache& cache, const DeviceInfo& device);

}  // namespace tuner
