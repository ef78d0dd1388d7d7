#pragma once

#include "tuner/device/device_info.hpp"

namespace tuner {

// How long to measure, and which differences to believe. A CPU is slower, and far noisier.
struct Pace {
  double default_timeout_s;
  double search_batch_us;
  double final_batch_us;
  double slow_run_us;  // A run so long that one sample is accurate enough for the search.
  int search_samples;
  // How far behind the best a variant has clearly lost: by its first run, and by a timed batch.
  double first_run_margin;
  double finalist_margin;
  double contender_margin;  // Only so near the best is a variant worth further samples.
  double cheap_run_us;      // So short that a variant joins the final however far behind it is.
  // The most time for the final's timing, and for checking a finalist or the winner over and over.
  double final_s;
  double finalist_recheck_s;
  double winner_recheck_s;
  // For checks that the template did not ask for: the time for each set of data, the time for all
  // the sizes above the first larger one, and the least timeout.
  double data_set_s;
  double growth_s;
  double trial_timeout_s;
  double checked_bytes_per_s;  // Roughly how fast buffers are readied and compared.
};

inline const Pace& pace_of(const DeviceInfo& device) {
  static constexpr Pace gpu = {.default_timeout_s = 10,
                               .search_batch_us = 200,
                               .final_batch_us = 1000,
                               .slow_run_us = 20'000,
                               .search_samples = 3,
                               .first_run_margin = 0.25,
                               .finalist_margin = 0.05,
                               .contender_margin = 0.02,
                               .cheap_run_us = 20,
                               .final_s = 2,
                               .finalist_recheck_s = 0.001,
                               .winner_recheck_s = 0.25,
                               .data_set_s = 0.002,
                               .growth_s = 0.1,
                               .trial_timeout_s = 2,
                               .checked_bytes_per_s = 5e11};
  static constexpr Pace cpu = {.default_timeout_s = 60,
                               .search_batch_us = 500,
                               .final_batch_us = 1000,
                               .slow_run_us = 200'000,
                               .search_samples = 3,
                               .first_run_margin = 2,
                               .finalist_margin = 0.5,
                               .contender_margin = 0.5,
                               .cheap_run_us = 2000,
                               .final_s = 1.5,
                               .finalist_recheck_s = 0.05,
                               .winner_recheck_s = 1,
                               .data_set_s = 0.01,
                               .growth_s = 0.1,
                               .trial_timeout_s = 10,
                               .checked_bytes_per_s = 1e9};
  return device.is_cpu() ? cpu : gpu;
}

}  // namespace tuner
