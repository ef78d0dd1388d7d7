#include "tuner/results/stored_device.hpp"

#include "storage/device_models.hpp"
#include "tuner/results/records.hpp"

namespace tuner {

storage::Device record_in(const storage::Cache& cache, const DeviceInfo& device) {
  return storage::with_key_among(cache.devices(), to_record(device));
}

}  // namespace tuner
