#pragma once

#include <span>

#include "tuner/results/kernel_table.hpp"
#include "tuner/results/tuning_result.hpp"
#include "tuner/support/json.hpp"

namespace tuner::report {

Json run_json(const Template& kt, std::span<const TuningResult> results, double seconds);
Json check_json(const Template& kt, std::span<const CheckResult> results);

// What runs at one problem.
struct Answer {
  Problem problem;
  const Configuration& configuration;
  const Interface& interface;
  const StoredVerdict* stored = nullptr;  // Null for the default.
  std::string miss;                       // Why that runs.
};
Answer answer_of(const KernelTable::Choice& choice);
Answer answer_of(const StoredVerdict& stored);

Json answer_json(const Template& kt, const DeviceInfo& device, const Answer& answer);
Json result_json(const Template& kt, const TuningResult& result);
Json query_json(const Template& kt, const DeviceInfo& device, std::span<const Answer> answers);

Json devices_json(std::span<const DeviceInfo> devices);

}  // namespace tuner::report
