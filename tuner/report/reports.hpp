#pragma once

#include <span>
#include <string>

#include "tuner/report/studies.hpp"
#include "tuner/support/json.hpp"

namespace tuner::report {

// One page that needs no other file.
std::string html_report(const Template& kt, std::span<const Study> studies);

// A row for each measurement.
std::string csv_report(const Template& kt, std::span<const Study> studies);

// T4 is the JSON in which Kernel Tuner and KTT give results.
std::string t4_report(const Template& kt, const Study& study);

}  // namespace tuner::report
