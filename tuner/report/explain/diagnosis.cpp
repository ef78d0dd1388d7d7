#include "tuner/report/explain/diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "tuner/report/explain/ceilings.hpp"
#include "tuner/report/explain/wording.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// Shares of the run's time. One microbenchmark that takes this much leaves little else to explain.
constexpr double decisive_share = 0.8;
constexpr double dominant_share = 0.7;
// Short blocks also wait for their own accesses, which those of an empty kernel do not.
constexpr double blocks_share = 0.4;
// Below this load, a unit holds nothing up.
constexpr double idle_load = 0.4;
// A tuned kernel may beat a plain one by a little.
constexpr double reference_margin = 1.15;

// The microbenchmarks' times for the declared work; 0 where there is none.
struct Floors {
  double memory_us = 0;
  double compute_us = 0;

  [[nodiscard]] double highest() const { return std::max(memory_us, compute_us); }
};

// DRAM cannot hold up a kernel that leaves most of its declared bytes alone.
Floors floors_of(const Evidence& evidence) {
  const std::optional<Counters>& counters = evidence.counters;
  const bool skips_bytes =
      counters && !evidence.warm_l2 &&
      counters->dram_read_bytes + counters->dram_write_bytes < evidence.figures.work.bytes() / 4;
  return {skips_bytes ? 0 : evidence.memory_floor_us(), evidence.compute_floor_us()};
}

std::string memory_excess(const Evidence& evidence) {
  const std::optional<Rate>& rate = evidence.figures.memory;
  if (!rate) return {};
  const bool beats_dram = rate->theoretical && rate->achieved > *rate->theoretical;
  const bool beats_plain = rate->reachable && rate->achieved > *rate->reachable * reference_margin;
  if (!beats_dram && !beats_plain) return {};
  const std::string figure = fmt::format(
      "{} GB/s is more than {}", rate_text(rate->achieved),
      beats_dram ? "the memory can deliver" : "a plain kernel reaches with as many bytes");
  if (evidence.warm_l2) return figure + ": with --l2 warm, the data come from the caches";
  if (evidence.figures.work.bytes() > evidence.buffer_bytes) {
    return figure + fmt::format(
                        ": `bytes` counts more than the buffers' {}, and what is used again comes "
                        "from the caches",
                        bytes_text(evidence.buffer_bytes));
  }
  return figure +
         ": it probably does not touch all of its buffers; say what it moves with a `bytes` line";
}

std::string compute_excess(const Evidence& evidence) {
  const std::optional<Rate>& rate = evidence.figures.compute;
  if (!rate || (!rate->theoretical && !rate->measured)) return {};
  const double ceiling = rate->theoretical
                             ? std::max(*rate->theoretical, rate->measured.value_or(0) * 1.02)
                             : *rate->measured * reference_margin;
  if (rate->achieved <= ceiling) return {};
  return fmt::format(
      "{} GFLOP/s is more than the {} units can do: it uses tensor cores or another precision, or "
      "`flops` counts work that the compiler removed",
      rate_text(rate->achieved), name_of(evidence.figures.work.precision));
}

struct Finding {
  Bound bound;
  std::string reason;
  // Whether plain kernels account for the time, so that the rest of it is there to be gained.
  bool shows_limit = true;
};

Finding roofline_finding(const Evidence& evidence, const Floors& floors) {
  const Figures& figures = evidence.figures;
  const bool by_memory = floors.memory_us >= floors.compute_us;
  const Bound bound = by_memory ? Bound::memory : Bound::compute;
  return {bound, fmt::format("by {}: a plain kernel {} in {} ({} {})", name_of(bound),
                             by_memory ? "moves as many bytes" : "does as many flops",
                             duration_text(floors.highest()),
                             rate_text(*(by_memory ? figures.memory : figures.compute)->reachable),
                             by_memory ? "GB/s" : "GFLOP/s")};
}

// Whether a plain kernel with the same blocks and accesses is about as slow.
bool is_slow_as_its_accesses(const Evidence& evidence) {
  return evidence.reference_times->narrow_us.value_or(0) >=
         dominant_share * evidence.figures.time_us;
}

std::optional<Finding> narrow_finding(const Evidence& evidence, const Floors& floors) {
  if (floors.memory_us <= 0 || !is_slow_as_its_accesses(evidence)) return std::nullopt;
  return Finding{Bound::memory,
                 fmt::format("by memory: a plain kernel moves as many bytes in {} with accesses "
                             "as narrow, and in {} at best",
                             duration_text(*evidence.reference_times->narrow_us),
                             duration_text(floors.memory_us))};
}

std::optional<Finding> launch_finding(const Evidence& evidence) {
  const double launch_us = evidence.reference_times->launch_us;
  if (launch_us < evidence.figures.time_us / 2) return std::nullopt;
  const std::int64_t count = launch_count(evidence.launches);
  return Finding{Bound::launch,
                 fmt::format("by launch overhead: {} {}",
                             count == 1 ? "an empty launch takes"
                                        : with_commas(count) + " empty launches take",
                             duration_text(launch_us))};
}

std::optional<Finding> blocks_finding(const Evidence& evidence, const Floors& floors) {
  const ReferenceTimes& plain = *evidence.reference_times;
  const double share = is_slow_as_its_accesses(evidence) ? blocks_share : dominant_share;
  if (plain.grid_us < std::max(floors.highest(), share * evidence.figures.time_us))
    return std::nullopt;
  double blocks = 0;
  for (const LaunchFacts& launch : evidence.launches) blocks += launch.blocks() * launch.count;
  return Finding{
      Bound::blocks,
      fmt::format("by block overhead: an empty kernel takes {} on the same {}",
                  duration_text(plain.grid_us), count_of(std::llround(blocks), "block"))};
}

// What the counters show to be busiest.
struct Busiest {
  double load = 0;
  Bound bound = Bound::memory;
  std::string_view what;  // Follows "87% of".
};

Busiest busiest_of(const Evidence& evidence) {
  struct Part {
    std::string_view unit;
    Bound bound;
    std::string_view what;
  };
  static constexpr std::array<Part, 8> parts = {
      {{"alu", Bound::compute, "the units for integers, logic and comparisons"},
       {"fma", Bound::compute, "the multiply-add units"},
       {"fp64", Bound::compute, "the fp64 units"},
       {"sfu", Bound::compute, "the units for special functions and conversions"},
       {"tensor", Bound::compute, "the tensor cores"},
       {"l1", Bound::cache, "the throughput of L1 and shared memory"},
       {"constant", Bound::cache, "the throughput of the constant cache"},
       {"l2", Bound::cache, "the throughput of L2"}}};
  const Busiest dram{evidence.dram_load().value_or(0), Bound::memory, "the DRAM's bandwidth"};
  // All of DRAM's traffic passes through the caches, and keeps them busy too.
  if (dram.load >= dominant_share) return dram;
  std::vector<Busiest> all = {
      dram, {evidence.issue_load().value_or(0), Bound::compute, "the SMs' issue slots"}};
  for (const Counters::Unit& unit : evidence.counters->units) {
    const auto* part = std::ranges::find(parts, unit.name, &Part::unit);
    if (part != parts.end()) all.push_back({unit.load, part->bound, part->what});
  }
  return std::ranges::max(all, {}, &Busiest::load);
}

// The counters cannot tell work that the template does not declare from work that is wasted.
std::optional<Finding> counted_finding(const Evidence& evidence, const Floors& floors) {
  if (!evidence.counters) return std::nullopt;
  const auto [load, bound, what] = busiest_of(evidence);
  if (load < dominant_share) return std::nullopt;
  return Finding{bound,
                 fmt::format("by {}: the counters show {} of {} in use",
                             bound == Bound::cache ? "on-chip bandwidth" : name_of(bound),
                             percent_text(load), what),
                 floors.highest() >= dominant_share * evidence.figures.time_us};
}

std::optional<Finding> parallelism_finding(const Evidence& evidence) {
  const LaunchFacts& launch = evidence.main_launch();
  const std::int64_t sms = evidence.device.sm_count;
  const auto finding = [](const std::string& why) {
    return Finding{Bound::parallelism, "by too little parallelism: " + why, false};
  };
  const bool leaves_sms_idle = std::ranges::all_of(evidence.launches, [&](const LaunchFacts& each) {
    return each.geometry.stream == launch.geometry.stream && each.blocks() <= 0.5 * sms;
  });
  if (leaves_sms_idle) {
    return finding(fmt::format("the grid has {} for {} SMs",
                               count_of(std::llround(launch.blocks()), "block"), sms));
  }
  // A few warps can keep an SM busy, so they are to blame only if it is seen to wait.
  if (!evidence.counters || evidence.counters->units.empty() ||
      busiest_of(evidence).load >= idle_load)
    return std::nullopt;
  if (evidence.grid_fill() <= 0.25 && evidence.grid_fill() < launch.occupancy.fraction) {
    return finding(
        fmt::format("no unit is busy, and the grid has {} of the threads that the device holds",
                    percent_text(evidence.grid_fill())));
  }
  if (launch.occupancy.fraction <= 0.125 && launch.compiled.spill_bytes == 0) {
    return finding(fmt::format("no unit is busy, and its {} leave room for only {} occupancy",
                               launch.occupancy.limited_by == "shared memory"
                                   ? "needs of shared memory"
                                   : launch.occupancy.limited_by,
                               percent_text(launch.occupancy.fraction)));
  }
  return std::nullopt;
}

std::optional<Finding> find_bound(const Evidence& evidence, const Floors& floors) {
  const double share = floors.highest() / evidence.figures.time_us;
  // The floors include a launch, so a tiny problem is near them whatever it does.
  if (auto tiny = launch_finding(evidence)) return tiny;
  if (share >= decisive_share) return roofline_finding(evidence, floors);
  if (auto counted = counted_finding(evidence, floors)) return counted;
  if (auto crowded = blocks_finding(evidence, floors)) return crowded;
  if (share >= dominant_share) return roofline_finding(evidence, floors);
  if (auto narrow = narrow_finding(evidence, floors)) return narrow;
  return parallelism_finding(evidence);
}

// What was measured, and fell short of explaining the time.
std::string unknown_reason(const Evidence& evidence, const Floors& floors) {
  if (evidence.counters) {
    const Busiest busiest = busiest_of(evidence);
    return fmt::format("unknown: the most that the counters show in use is {} of {}",
                       percent_text(busiest.load), busiest.what);
  }
  if (floors.highest() <= 0) return "unknown: nothing measured accounts for its time";
  return fmt::format("unknown: {} accounts for only {} of its time",
                     floors.memory_us >= floors.compute_us ? "moving its bytes" : "doing its flops",
                     percent_text(floors.highest() / evidence.figures.time_us));
}

}  // namespace

std::string_view name_of(Bound bound) {
  constexpr std::array names = {"memory", "cache", "compute", "launch", "blocks", "parallelism"};
  return names.at(static_cast<std::size_t>(bound));
}

Diagnosis diagnose(const Evidence& evidence) {
  const std::string of_memory = memory_excess(evidence);
  const std::string of_compute = compute_excess(evidence);
  Diagnosis diagnosis{.above_ceiling = of_memory};
  if (!of_compute.empty()) diagnosis.above_ceiling += (of_memory.empty() ? "" : "; ") + of_compute;
  if (!evidence.reference_times || evidence.launches.empty()) return diagnosis;

  // A microbenchmark for overstated work says nothing, but a warm one had the caches too.
  const double time_us = evidence.figures.time_us;
  Floors floors = floors_of(evidence);
  const bool overstated =
      !of_compute.empty() ||
      (!of_memory.empty() && (!evidence.warm_l2 || floors.memory_us > time_us * reference_margin));
  if (overstated) floors = {};
  const auto finding = find_bound(evidence, floors);
  diagnosis.reason = finding ? finding->reason : unknown_reason(evidence, floors);
  if (finding) diagnosis.bound = finding->bound;
  if (finding && finding->shows_limit && !overstated) {
    diagnosis.limit_us = std::max(
        floors.highest(), evidence.reference_times->launch_us / launch_count(evidence.launches));
    diagnosis.most_gain = std::max(time_us / *diagnosis.limit_us, 1.0);
  }
  diagnosis.advice = advise(evidence, diagnosis);
  return diagnosis;
}

}  // namespace tuner
