#include "tuner/workers/device/worker/counters.hpp"

#include <algorithm>
#include <cmath>

#include "tuner/backend/cuda/profiler.hpp"

namespace tuner {
namespace {

constexpr double counted_batch_us = 500;
constexpr std::size_t most_counted_runs = 32;

std::vector<std::string> hardware_metrics(Profiler& profiler) {
  const std::string dram =
      profiler.knows("dram__bytes_read.sum") ? "dram__bytes" : "dram__bytes_op";
  std::vector<std::string> metrics = {dram + "_read.sum", dram + "_write.sum",
                                      "smsp__inst_executed.sum"};
  for (const char* access : {"_ld.sum", "_st.sum"}) {
    for (const std::string metric :
         {"l1tex__t_requests_pipe_lsu_mem_global_op", "l1tex__t_sectors_pipe_lsu_mem_global_op",
          "l1tex__t_sectors_pipe_lsu_mem_local_op"}) {
      metrics.push_back(metric + access);
    }
  }
  return metrics;
}

struct UnitCounter {
  std::string unit;
  std::string counter;
};

// A unit may have several limits. Not every GPU has every counter.
std::vector<UnitCounter> unit_counters(Profiler& profiler) {
  std::vector<UnitCounter> counters = {{"alu", "sm__pipe_alu_cycles_active"},
                                       {"fma", "sm__pipe_fma_cycles_active"},
                                       {"fma", "sm__pipe_fmaheavy_cycles_active"},
                                       {"fp64", "sm__pipe_fp64_cycles_active"},
                                       {"sfu", "sm__inst_executed_pipe_xu"},
                                       {"tensor", "sm__pipe_tensor_cycles_active"},
                                       {"l1", "sm__inst_executed_pipe_lsu"},
                                       {"l1", "l1tex__data_pipe_lsu_wavefronts"},
                                       {"l1", "l1tex__lsu_writeback_active"},
                                       {"constant", "idc__request_cycles_active"},
                                       {"l2", "lts__t_sectors"},
                                       {"l2", "lts__t_tag_requests"}};
  std::erase_if(counters,
                [&](const UnitCounter& each) { return !profiler.knows(each.counter + ".sum"); });
  return counters;
}

// Percentages do not add up over the kernels of a run. A count and its peak do.
template <class Count>
std::vector<Counters::Unit> unit_loads(Profiler& profiler, const Count& count) {
  const std::vector<UnitCounter> counters = unit_counters(profiler);
  std::vector<std::string> metrics;
  for (const UnitCounter& each : counters) {
    metrics.push_back(each.counter + ".sum");
    metrics.push_back(each.counter + ".sum.peak_sustained_elapsed");
  }
  const std::vector<double> values = count(metrics, counted_batch_us);
  std::vector<Counters::Unit> units;
  for (std::size_t at = 0; at < counters.size(); ++at) {
    const double peak = values[2 * at + 1];
    if (peak <= 0) continue;
    if (units.empty() || units.back().name != counters[at].unit)
      units.push_back({counters[at].unit});
    units.back().load = std::max(units.back().load, values[2 * at] / peak);
  }
  return units;
}

}  // namespace

Counters read_counters(const DeviceContext& context, Timer& timer, const Runner& runner,
                       double expected_us) {
  const auto profiler = open_profiler(context.device.info().uuid);
  Batching batching = timer.batching();
  batching.most_runs = std::min(batching.most_runs, most_counted_runs);
  const auto count = [&](const std::vector<std::string>& metrics, double batch_us) {
    const Batch batch(context, batching, runner.operations(), expected_us, batch_us);
    const auto run = [&](std::size_t runs) {
      for (std::size_t done = 0; done < runs; ++done) timer.run_next(runner);
      context.device.wait();
    };
    const Profiler::Replay replay{.before =
                                      [&] {
                                        batch.flush();
                                        run(batch.leading());
                                      },
                                  .counted = [&] { run(batch.counted()); },
                                  .after = [&] { timer.restore_used(); },
                                  .most_kernels = batch.counted() * runner.operations()};
    // Instrumented code is many times slower, and runs several times.
    const Watchdog::Watch watch(context.watchdog, context.timeout_s, 20 + 1e-3 * expected_us);
    std::vector<double> values = profiler->count(metrics, replay);
    for (double& value : values) value /= batch.counted();
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
      throw Unavailable("CUPTI has no value for some of them on this GPU");
    return values;
  };
  timer.begin(runner);
  const std::vector<double> values = count(hardware_metrics(*profiler), counted_batch_us);
  Counters counters{.dram_read_bytes = values[0],
                    .dram_write_bytes = values[1],
                    .loads = {values[3], values[4]},
                    .stores = {values[6], values[7]},
                    .local_bytes = (values[5] + values[8]) * Counters::sector_bytes,
                    .instructions = values[2]};
  try {
    counters.units = unit_loads(*profiler, count);
    // The hardware does not count these: CUPTI instruments the code for them.
    const std::vector<double> asked = count({"smsp__sass_data_bytes_mem_global_op_ld.sum",
                                             "smsp__sass_data_bytes_mem_global_op_st.sum"},
                                            0);
    if (asked[0] > 0) counters.loads.bytes = asked[0];
    if (asked[1] > 0) counters.stores.bytes = asked[1];
  } catch (const Unavailable&) {
    return counters;  // The rest still holds.
  }
  return counters;
}

}  // namespace tuner
