#include "tuner/workers/device/worker/reference_times.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <thread>

#include "tuner/backend/backend.hpp"
#include "tuner/support/stopwatch.hpp"
#include "tuner/workers/device/checks_program.hpp"
#include "tuner/workers/device/worker/microbenchmarks.hpp"

namespace tuner {
namespace {

double extent_volume(const Extent& extent) {
  return static_cast<double>(extent[0]) * extent[1] * extent[2];
}

// Of a run that is one launch, whose threads each move less than the widest access does.
std::optional<Microbenchmarks::Shape> narrow_shape(const Plan& plan, const Work& work) {
  if (plan.launches.size() != 1 || plan.launches.front().count != 1) return std::nullopt;
  const Geometry& geometry = plan.launches.front().geometry;
  const double block = extent_volume(geometry.block);
  const double bytes = std::round(std::max(work.read_bytes, work.write_bytes) /
                                  (extent_volume(geometry.grid) * block));
  if (bytes < 1 || bytes > 8) return std::nullopt;
  return Microbenchmarks::Shape{
      static_cast<std::int64_t>(std::bit_ceil(static_cast<unsigned>(bytes))), 1,
      static_cast<std::int64_t>(block)};
}

std::vector<Geometry> empty_launch(std::int64_t blocks) { return {{{blocks, 1, 1}, {256, 1, 1}}}; }

// The cpu device gives kernels symbols of its own.
class CpuMicrobenchmarks final : public Module {
 public:
  CpuMicrobenchmarks(Device& device, const request::MeasureCeilings& request)
      : loaded_(device.load(request.image)), symbols_(request.symbols) {}

  KernelHandle kernel(const std::string& name, std::int64_t /*shared_bytes*/) override {
    const auto names = microbenchmark_names();
    return loaded_->kernel(symbols_.at(std::ranges::find(names, name) - names.begin()));
  }
  Range variable(const std::string& symbol) override { return loaded_->variable(symbol); }

 private:
  std::unique_ptr<Module> loaded_;
  std::vector<std::string> symbols_;
};

}  // namespace

ReferenceTimes measure_reference_times(const DeviceContext& context, const Batching& batching,
                                       const request::MeasureReferenceTimes& request) {
  const Plan& plan = request.runnable.plan;
  const Work& work = request.work;
  // The same batches as in the final, since a short batch leaves more of its writes in L2.
  Microbenchmarks benchmarks(context, context.checker.module(), 1,
                             backend_of(context.device.info()).timing_policy().final_batch_us);
  std::vector<Geometry> whole;
  std::vector<Geometry> bare;
  // A few of a line's repeats stand for them all.
  constexpr std::int64_t most_repeats = 16;
  double launches = 0;
  for (const auto& [line, geometry, count] : plan.launches) {
    Geometry empty{geometry.grid, geometry.block, 0, geometry.stream, geometry.cooperative};
    whole.insert(whole.end(), std::min(count, most_repeats), empty);
    empty.grid = {1, 1, 1};
    bare.resize(whole.size(), empty);
    launches += static_cast<double>(count);
  }
  const double scale = launches / std::max<double>(whole.size(), 1);
  ReferenceTimes reference_times{scale * benchmarks.empty_us(bare, batching),
                                 scale * benchmarks.empty_us(whole, batching)};
  if (work.flops > 0) {
    if (const double rate = benchmarks.gflop_per_s(work.precision, request.tensor_image); rate > 0)
      reference_times.gflop_per_s = rate;
  }
  if (work.bytes() <= 0 || !benchmarks.reserve_memory()) return reference_times;
  const Microbenchmarks::Traffic traffic{work.read_bytes, work.write_bytes, context.cold_l2,
                                         batching};
  reference_times.memory_us = benchmarks.stream_us(traffic);
  if (const auto shape = narrow_shape(plan, work))
    reference_times.narrow_us = benchmarks.stream_us(traffic, *shape);
  reference_times.gb_per_s = benchmarks.gb_per_s(work.read_bytes / work.bytes());
  return reference_times;
}

Ceilings measure_ceilings(const DeviceContext& context, const request::MeasureCeilings& request) {
  constexpr double batch_us = 3000;
  constexpr double warm_up_s = 0.1;  // An idle GPU runs at a lower clock.
  const DeviceInfo& info = context.device.info();
  const std::int64_t many_blocks = 8192 * info.sm_count;
  std::optional<CpuMicrobenchmarks> on_cpu;
  if (!request.image.empty()) on_cpu.emplace(context.device, request);
  Microbenchmarks benchmarks(context, on_cpu ? *on_cpu : context.checker.module(), on_cpu ? 1 : 5,
                             batch_us);
  if (!benchmarks.reserve_memory())
    throw Unavailable("too little memory is free on " + info.name + " to measure its bandwidth");
  for (const Stopwatch warming; warming.seconds() < warm_up_s;) benchmarks.gb_per_s(0.5);
  Ceilings ceilings{.read_gb_per_s = benchmarks.gb_per_s(1),
                    .write_gb_per_s = benchmarks.gb_per_s(0),
                    .copy_gb_per_s = benchmarks.gb_per_s(0.5),
                    .l2_gb_per_s = benchmarks.l2_gb_per_s(),
                    .launch_us = benchmarks.empty_us(empty_launch(1), {})};
  ceilings.block_ns = 1000 *
                      (benchmarks.empty_us(empty_launch(many_blocks), {}) - ceilings.launch_us) /
                      many_blocks;
  for (const Precision precision : precisions) {
    // Each should find the card as rested as the first did, and not at its power limit.
    if (is_of_tensor_cores(precision) && !on_cpu)
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    const bool is_lacking = on_cpu && precision == Precision::fp16;
    ceilings.gflop_per_s.push_back(
        is_lacking ? 0 : benchmarks.gflop_per_s(precision, request.tensor_image));
  }
  return ceilings;
}

}  // namespace tuner
