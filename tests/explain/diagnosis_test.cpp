#include "tuner/report/explain/diagnosis.hpp"

#include <doctest/doctest.h>

#include "tuner/report/explain/ceilings.hpp"
#include "tuner/report/explain/wording.hpp"

namespace tuner {
namespace {

DeviceInfo made_up_gpu() {
  DeviceInfo device = typical_gpu(90);
  device.sm_count = 100;
  device.clock_khz = 2'000'000;
  device.memory_clock_khz = 1'100'000;
  device.memory_bus_bits = 4000;  // 1,100 GB/s.
  return device;
}

// A kernel that moves 100 MB, which a plain one does in 100 us.
struct Story {
  double time_us = 102;
  Work work = {50e6, 50e6};
  ReferenceTimes plain = {.launch_us = 2, .grid_us = 10, .memory_us = 100, .gb_per_s = 1020};
  Geometry geometry = {{10'000, 1, 1}, {256, 1, 1}};
  CompiledKernel kernel = {.registers = 32};
  std::optional<Counters> counters;
  bool warm_l2 = false;

  [[nodiscard]] Evidence evidence() const {
    const DeviceInfo device = made_up_gpu();
    return {.device = device,
            .figures = figures_of(time_us, work, plain, 1, device),
            .buffer_bytes = 100e6,
            .warm_l2 = warm_l2,
            .launches = {{"k", geometry, kernel, occupancy(device, kernel, geometry)}},
            .reference_times = plain,
            .counters = counters};
  }
  [[nodiscard]] Diagnosis diagnosis() const { return diagnose(evidence()); }

  // The bound, and the kinds of advice: "memory: spills traffic".
  [[nodiscard]] std::string summary() const {
    const Diagnosis found = diagnosis();
    std::string text = std::string(found.bound ? name_of(*found.bound) : "unknown") + ":";
    for (const Advice& advice : found.advice) text += " " + advice.kind;
    return text;
  }
  [[nodiscard]] bool is_too_good(std::string_view cause) const {
    return diagnosis().above_ceiling.find(cause) != std::string::npos;
  }
};

TEST_CASE("the figures are the work over the time, beside each ceiling") {
  Story story{.time_us = 200, .work = {50e6, 50e6, 2e9}};
  story.plain.gflop_per_s = 50'000;
  const Figures figures = story.evidence().figures;
  CHECK(figures.memory->achieved == doctest::Approx(500));
  CHECK(*figures.memory->theoretical == doctest::Approx(1100));
  CHECK(*figures.memory->reachable == doctest::Approx(1000));
  CHECK(figures.compute->achieved == doctest::Approx(10'000));
  CHECK(*figures.compute->theoretical == doctest::Approx(51'200));
  CHECK(*figures.compute->reachable == doctest::Approx(2e6 / 42));
  CHECK(*figures.intensity == doctest::Approx(20));
  CHECK(*figures.peak_fraction == doctest::Approx(500.0 / 1100));
  CHECK_FALSE(peak_gflop_per_s(typical_gpu(990), Precision::fp32));
}

TEST_CASE("the tensor cores of an H100 have the rates of its data sheet") {
  const DeviceInfo sheet{.arch = 90, .sm_count = 132, .clock_khz = 1'830'000};
  CHECK(peak_gflop_per_s(sheet, Precision::bf16) == doctest::Approx(989'400).epsilon(0.001));
  CHECK(peak_gflop_per_s(sheet, Precision::fp8) == doctest::Approx(1'978'900).epsilon(0.001));
  CHECK(peak_gflop_per_s(sheet, Precision::tf32) == doctest::Approx(494'700).epsilon(0.001));
}

TEST_CASE("a kernel at the limit gets no advice, whatever else is odd about it") {
  Story story;
  story.kernel.spill_bytes = 8;
  story.plain.narrow_us = 130;
  CHECK(story.summary() == "memory:");
  CHECK(story.diagnosis().at_limit());
  story.time_us = 97;
  CHECK(*story.diagnosis().most_gain == 1);
  CHECK(story.diagnosis().above_ceiling.empty());
}

TEST_CASE("narrow accesses are blamed only if they slow a plain kernel about as much") {
  Story story{.time_us = 155};
  story.plain.narrow_us = 130;
  story.plain.grid_us = 95;
  CHECK(story.summary() == "memory: narrow_accesses");
  CHECK(*story.diagnosis().most_gain == doctest::Approx(1.55));
  story.plain.narrow_us = 104;
  CHECK(story.summary() == "unknown: measure");
  story.plain.narrow_us = 130;
  story.time_us = 1000;
  CHECK(story.summary() == "unknown: measure");
}

TEST_CASE("overheads are told by an empty kernel on the same grid, and on one block") {
  Story story{.time_us = 530};
  story.plain.grid_us = 525;
  CHECK(story.summary() == "blocks: blocks");
  CHECK(*story.diagnosis().limit_us == doctest::Approx(100));
  story.time_us = 1070;
  CHECK(story.summary() == "unknown: measure");
  story.plain.narrow_us = 1050;
  CHECK(story.summary() == "blocks: blocks narrow_accesses");
  story = {.time_us = 530, .work = {}, .plain = {2, 525}};
  CHECK(story.summary() == "blocks: blocks");
  CHECK(*story.diagnosis().limit_us == 2);
  const Story tiny{.time_us = 2.6, .work = {4e3, 4e3}, .plain = {2, 2, 2.4}};
  CHECK(tiny.summary() == "launch: launches");
}

TEST_CASE("the higher of the two floors is the bound") {
  Story story{.time_us = 420, .work = {50e6, 50e6, 2e10}};
  story.plain.gflop_per_s = 50'000;
  CHECK(story.summary() == "compute:");
  CHECK(*story.diagnosis().limit_us == doctest::Approx(402));
  story.work.flops = 1e9;
  CHECK(story.summary() == "unknown: measure");
}

TEST_CASE("too little parallelism is that of the grid, or of the occupancy") {
  Story story{.time_us = 900};
  story.geometry.grid = {8, 1, 1};
  CHECK(story.summary() == "parallelism: grid");
  CHECK_FALSE(story.diagnosis().most_gain);
  story.geometry = {{10'000, 1, 1}, {64, 1, 1}, 100'000};
  CHECK(story.summary() == "unknown: measure");
  story.counters = {.dram_read_bytes = 50e6, .dram_write_bytes = 50e6, .units = {{"fma", 0.6}}};
  CHECK(story.summary() == "unknown: measure");
  story.counters->units = {{"fma", 0.1}};
  CHECK(story.summary() == "parallelism: occupancy");
  story.time_us = 110;
  CHECK(story.summary() == "memory:");
}

TEST_CASE("a kernel far from every ceiling has no bound, and is promised no gain") {
  for (const double time_us : {150.0, 400.0, 3260.0}) {
    for (const double flops : {0.0, 1e9}) {
      Story story{.time_us = time_us, .work = {50e6, 50e6, flops}};
      story.plain.gflop_per_s = 50'000;
      const Diagnosis found = story.diagnosis();
      CHECK((!found.bound && !found.most_gain && !found.limit_us));
      CHECK(found.reason.starts_with("unknown: moving its bytes accounts for only "));
    }
  }
  CHECK(Story{.time_us = 135}.summary() == "memory:");
}

TEST_CASE("the busiest unit is the bound, if it is busy enough") {
  Story story{.time_us = 3260};
  const auto with = [&](std::vector<Counters::Unit> units) {
    story.counters = {.dram_read_bytes = 50e6, .dram_write_bytes = 50e6, .units = std::move(units)};
    return story.diagnosis();
  };
  CHECK(with({{"alu", 0.9}, {"l1", 0.75}}).bound == Bound::compute);
  CHECK(with({{"alu", 0.75}, {"l1", 0.9}}).bound == Bound::cache);
  CHECK_FALSE(story.diagnosis().most_gain);
  CHECK_FALSE(with({{"fp64", 0.55}, {"of a later version", 0.9}}).bound);
  CHECK(story.diagnosis().reason.ends_with("55% of the fp64 units"));
}

TEST_CASE("bytes that the counters do not see are no evidence of a bound by memory") {
  Story story;
  story.counters = {.dram_read_bytes = 1e6, .units = {{"sfu", 0.95}}};
  CHECK(story.summary() == "compute:");
  CHECK_FALSE(story.diagnosis().most_gain);
}

TEST_CASE("the counters tell waste from work") {
  Story story{.time_us = 900};
  const Counters::Accesses strided = {1e6, 32e6, 128e6};
  const Counters::Accesses dense = {1e6, 4e6, 128e6};
  story.counters = {400e6, 400e6, strided, dense};
  CHECK(story.summary() == "memory: uncoalesced traffic");
  CHECK(*coalescing(strided) == 0.125);
  story.counters = {50e6, 50e6, dense, dense, 0, 650e6};
  CHECK(story.summary() == "compute:");
  story.counters = {50e6, 50e6, dense, dense, 300e6};
  CHECK(story.summary() == "unknown: local_memory");
}

TEST_CASE("spills are blamed unless the counters show that they are rare") {
  Story story{.time_us = 250};
  story.kernel.spill_bytes = 200;
  CHECK(story.summary() == "unknown: spills");
  story.counters = {.dram_read_bytes = 50e6, .dram_write_bytes = 50e6, .local_bytes = 1e4};
  CHECK(story.summary() == "unknown: measure");
  story.counters->local_bytes = 200e6;
  CHECK(story.summary() == "unknown: spills");
}

TEST_CASE("a figure above the ceiling is flagged with its likely cause, and gives no limit") {
  Story story{.time_us = 40};
  CHECK(story.is_too_good("does not touch all of its buffers"));
  CHECK_FALSE(story.diagnosis().most_gain);
  story.work.read_bytes = 900e6;
  CHECK(story.is_too_good("`bytes` counts more"));
  story = {.time_us = 40, .warm_l2 = true};
  story.plain.memory_us = 39;
  CHECK(story.is_too_good("--l2 warm"));
  CHECK(story.diagnosis().at_limit());
  story = {.work = {50e6, 50e6, 1e11}};
  CHECK(story.is_too_good("tensor cores"));
}

TEST_CASE("without reference times nothing is claimed") {
  Evidence evidence = Story{.time_us = 900}.evidence();
  evidence.reference_times.reset();
  const Diagnosis diagnosis = diagnose(evidence);
  CHECK((!diagnosis.bound && !diagnosis.most_gain && diagnosis.advice.empty()));
}

TEST_CASE("numbers keep about three digits across the steps of their units") {
  CHECK(rate_text(99.96) == "100");
  CHECK(percent_text(0.996) == "99.6%");
  CHECK(factor_text(263.4) == "263x");
  CHECK(quantity_text(0.041, "J") == "41.0 mJ");
  CHECK(quantity_text(0.9999, "J") == "1.00 J");
}

}  // namespace
}  // namespace tuner
