#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tuner/report/explain/diagnosis.hpp"
#include "tuner/report/explain/wording.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// Any nearer to the limit, and no cause can be told from the others.
constexpr double gain_worth_advice = 1.15;

// Each rule gives advice only if a measurement shows its cause.
class Adviser {
 public:
  Adviser(const Evidence& evidence, const Diagnosis& diagnosis)
      : evidence_(evidence), diagnosis_(diagnosis) {}

  std::vector<Advice> run() && {
    on_launches();
    if (diagnosis_.bound == Bound::launch ||
        diagnosis_.most_gain.value_or(gain_worth_advice) < gain_worth_advice) {
      return std::move(advice_);
    }
    on_grid();
    on_narrow_accesses();
    on_spills();
    if (evidence_.counters) {
      on_coalescing("loads", evidence_.counters->loads);
      on_coalescing("stores", evidence_.counters->stores);
      on_traffic(*evidence_.counters);
    }
    on_the_unexplained();
    return std::move(advice_);
  }

 private:
  void add(std::string kind, std::string text) {
    advice_.push_back({std::move(kind), std::move(text)});
  }

  void on_launches() {
    if (diagnosis_.bound != Bound::launch) return;
    add("launches", launch_count(evidence_.launches) > 1
                        ? "fuse the launches, or replay them as a CUDA graph"
                        : "give each launch more work, or fuse it with its neighbours");
  }

  void on_grid() {
    if (diagnosis_.bound == Bound::blocks) {
      add("blocks", "use fewer blocks and give each more work, as a grid-stride loop does");
    }
    if (diagnosis_.bound != Bound::parallelism) return;
    const LaunchFacts& launch = evidence_.main_launch();
    const std::int64_t resident = launch.occupancy.blocks_per_sm * evidence_.device.sm_count;
    if (launch.blocks() < resident) {
      add("grid", fmt::format("split the work further: the device holds {} of this kernel at once",
                              count_of(resident, "block")));
    } else if (launch.occupancy.limited_by == "blocks") {
      add("occupancy", "use larger blocks: an SM holds only " +
                           count_of(launch.occupancy.blocks_per_sm, "block"));
    } else {
      const std::string& limit = launch.occupancy.limited_by;
      add("occupancy", fmt::format("use {} {}, so that an SM holds more than {}",
                                   limit == "shared memory" ? "less" : "fewer", limit,
                                   count_of(launch.occupancy.blocks_per_sm, "block")));
    }
  }

  void on_narrow_accesses() {
    const ReferenceTimes& plain = *evidence_.reference_times;
    const Figures& figures = evidence_.figures;
    if (!plain.narrow_us || !diagnosis_.limit_us) return;
    // It must be slow for a plain kernel too, and that must be much of this kernel's time.
    if (*plain.narrow_us < gain_worth_advice * *diagnosis_.limit_us ||
        *plain.narrow_us < figures.time_us / 2) {
      return;
    }
    const bool reads = figures.work.read_bytes >= figures.work.write_bytes;
    const double bytes = std::max(figures.work.read_bytes, figures.work.write_bytes) /
                         evidence_.main_launch().threads();
    const std::string plain_time = *plain.narrow_us < figures.time_us
                                       ? "takes " + duration_text(*plain.narrow_us)
                                       : "is no faster";
    add("narrow_accesses",
        fmt::format("each thread {} only {}, and a plain kernel that does so {}: give each "
                    "16 bytes or more, as a float4 or in a loop",
                    reads ? "reads" : "writes",
                    count_of(std::max<std::int64_t>(std::llround(bytes), 1), "byte"), plain_time));
  }

  void on_spills() {
    const LaunchFacts& worst = *std::ranges::max_element(
        evidence_.launches, {}, [](const LaunchFacts& each) { return each.compiled.spill_bytes; });
    const double traffic = evidence_.counters ? evidence_.counters->local_bytes : 0;
    const bool much_traffic = traffic > std::max(evidence_.figures.work.bytes(), 1e6) / 4;
    const std::string counted =
        traffic > 0 ? fmt::format(", which makes {} of traffic", bytes_text(traffic)) : "";
    if (worst.compiled.spill_bytes != 0 && (much_traffic || !evidence_.counters)) {
      constexpr std::int64_t most_registers = 255;
      add("spills", fmt::format("{} spills {} in each thread at {} registers{}: keep fewer values "
                                "live{}",
                                worst.kernel, bytes_text(worst.compiled.spill_bytes),
                                worst.compiled.registers, counted,
                                worst.compiled.registers < most_registers
                                    ? ", or loosen __launch_bounds__ or --maxrregcount"
                                    : ""));
    } else if (much_traffic) {
      add("local_memory",
          fmt::format("an array lives in local memory{}: index it only with constants, by "
                      "unrolling its loops",
                      counted));
    }
  }

  void on_coalescing(std::string_view what, const Counters::Accesses& accesses) {
    const Counters& counters = *evidence_.counters;
    const bool is_major = accesses.sectors > (counters.loads.sectors + counters.stores.sectors) / 4;
    const auto used = coalescing(accesses);
    if (!is_major || !used || *used > 0.6) return;
    add("uncoalesced",
        fmt::format("its {} use {} of the bytes in the sectors that they touch: let neighbouring "
                    "threads access neighbouring addresses",
                    what, percent_text(*used)));
  }

  void on_traffic(const Counters& counters) {
    const double moved = counters.dram_read_bytes + counters.dram_write_bytes;
    const double declared = evidence_.figures.work.bytes();
    if (declared <= 0 || moved < 1.25 * declared || evidence_.dram_load().value_or(0) < 0.5) return;
    add("traffic", fmt::format("DRAM moves {} the declared bytes{}", factor_text(moved / declared),
                               advice_.empty() ? ": use data again while they are in a cache or "
                                                 "in shared memory, or correct `bytes`"
                                               : ""));
  }

  void on_the_unexplained() {
    if (!advice_.empty() || diagnosis_.bound) return;
    std::vector<std::string> steps;
    if (!evidence_.counters) steps.emplace_back("--counters shows which units are busy");
    if (!evidence_.figures.compute) steps.emplace_back("a `flops` line lets its arithmetic count");
    if (!steps.empty()) add("measure", "to find the bound: " + join(steps, ", and "));
  }

  const Evidence& evidence_;
  const Diagnosis& diagnosis_;
  std::vector<Advice> advice_;
};

}  // namespace

std::vector<Advice> advise(const Evidence& evidence, const Diagnosis& diagnosis) {
  return Adviser(evidence, diagnosis).run();
}

std::vector<Advice> with_edges(const Diagnosis& diagnosis, const Template& kt,
                               std::span<const ParamEffect> effects) {
  std::vector<Advice> advice = diagnosis.advice;
  for (const ParamEffect& effect : effects) {
    if (effect.edge == ParamEffect::Edge::none || diagnosis.at_limit()) continue;
    const bool high = effect.edge == ParamEffect::Edge::highest;
    const ParamEffect::Value& best = high ? effect.values.back() : effect.values.front();
    const ParamEffect::Value& next = effect.values[high ? effect.values.size() - 2 : 1];
    advice.push_back(
        {"edge", fmt::format("{}={} is the {} value tried, and {} faster than {}: try {} ones",
                             kt.params[effect.param].name, best.value.text,
                             high ? "highest" : "lowest", factor_text(next.slowdown.value_or(1)),
                             next.value.text, high ? "higher" : "lower")});
  }
  return advice;
}

}  // namespace tuner
