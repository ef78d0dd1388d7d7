#pragma once

// The lines of a verdict that say how good it is, and why.

#include <span>
#include <string>

#include "tuner/report/explain/diagnosis.hpp"

namespace tuner::report {

// One labelled line, or several if `text` has line breaks.
std::string row(std::string_view label, std::string_view text);
std::string params_text(const Template& kt, const Configuration& configuration);

std::string limit_rows(const Evidence& evidence, const Diagnosis& diagnosis);
std::string counter_rows(const Evidence& evidence, const Verdict& verdict);
std::string energy_rows(const Template& kt, const Verdict& verdict);
std::string effect_rows(const Template& kt, const DeviceInfo& device,
                        std::span<const ParamEffect> effects);
std::string advice_rows(const Template& kt, const Diagnosis& diagnosis,
                        std::span<const ParamEffect> effects);

}  // namespace tuner::report
