#pragma once

#include <span>
#include <string>

#include "tuner/report/document/result_json.hpp"

namespace tuner::report {

std::string run_text(const Template& kt, const TuningResult& result, bool verbose);
// Of the results for all variants of one rule.
std::string rule_run_text(const Template& kt, std::span<const TuningResult> variants, bool verbose);
std::string check_text(const Template& kt, const CheckResult& result);
std::string query_text(const Template& kt, const DeviceInfo& device, const Answer& answer);
std::string devices_text(std::span<const DeviceInfo> devices);

}  // namespace tuner::report
