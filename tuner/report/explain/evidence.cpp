#include "tuner/report/explain/evidence.hpp"

#include <algorithm>

#include "tuner/results/work.hpp"

namespace tuner {
namespace {

double plain_time_us(const Figures& figures, const std::optional<Rate>& rate) {
  return rate && rate->reachable ? figures.time_us * rate->achieved / *rate->reachable : 0;
}

}  // namespace

const LaunchFacts& Evidence::main_launch() const {
  return *std::ranges::max_element(launches, {}, &LaunchFacts::threads);
}

double Evidence::grid_fill() const {
  // Launches on other streams run beside it.
  double threads = main_launch().threads();
  for (const LaunchFacts& launch : launches) {
    if (launch.geometry.stream != main_launch().geometry.stream) threads += launch.threads();
  }
  return threads / (device.sm_count * device.threads_per_sm);
}

std::optional<double> Evidence::dram_load() const {
  auto ceiling = reference_times ? reference_times->gb_per_s : std::nullopt;
  if (!ceiling) ceiling = peak_gb_per_s(device);
  if (!counters || !ceiling) return std::nullopt;
  return (counters->dram_read_bytes + counters->dram_write_bytes) / figures.time_us / 1000 /
         *ceiling;
}

std::optional<double> Evidence::issue_load() const {
  constexpr double schedulers_per_sm = 4;
  if (!counters || device.clock_khz == 0) return std::nullopt;
  const double cycles = figures.time_us * device.clock_khz / 1000;
  return counters->instructions / (cycles * device.sm_count * schedulers_per_sm);
}

double Evidence::memory_floor_us() const { return plain_time_us(figures, figures.memory); }

double Evidence::compute_floor_us() const { return plain_time_us(figures, figures.compute); }

Evidence evidence_of(const Template& kt, const Problem& tuned, const Verdict& verdict,
                     const DeviceInfo& device) {
  const Instance instance{kt, tuned, verdict.configuration};
  return {.device = device,
          .figures = figures_of(kt, tuned, verdict, device),
          .buffer_bytes = buffer_bytes(instance, verdict.interface, device),
          .warm_l2 = verdict.l2_method == "warm",
          .launches = launches_of(instance, verdict.interface, device),
          .reference_times = verdict.reference_times,
          .counters = verdict.counters};
}

std::optional<double> coalescing(const Counters::Accesses& accesses) {
  if (accesses.sectors <= 0 || !accesses.bytes) return std::nullopt;
  // Threads that read one address share its bytes.
  return std::min(*accesses.bytes / (accesses.sectors * Counters::sector_bytes), 1.0);
}

}  // namespace tuner
