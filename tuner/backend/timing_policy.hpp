#pragma once

#include <cstddef>
#include <cstdint>

namespace tuner {

// How long to measure, and which differences to believe. A CPU is slower, and far noisier.
struct TimingPolicy {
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
  double memory_share;         // The most of the device's memory that a larger size may take.
  // For a finalist's runs with delayed warps: their time, and how many orders to try.
  double race_check_s;
  std::uint32_t most_orders;
  std::size_t least_warp_orders;
  double least_slowdown;    // By which a param's value must lose for the param to matter.
  std::size_t most_queued;  // Operations in one timed batch.
};

}  // namespace tuner
