#pragma once

#include <string>

#include "storage/records.hpp"

// Which of two records of one configuration counts. A race may show in one run of many, so a later
// pass says less than an earlier failure.
namespace tuner::storage {

// Keys in the `details` of a measurement.
inline constexpr const char* checks_key = "checks";  // Of a verdict too. Without it, 1.
// A digest of the `require` lines that decide at which other sizes it may be checked.
inline constexpr const char* requires_key = "requires";
inline constexpr const char* other_size_key = "size_requirements";  // It failed at such a size.

// The version of the checks behind a measurement or a verdict.
int checks_in(const std::string& details);

// Whether it gave a wrong answer or crashed. One that does not build, launch or finish gives none.
bool is_fault(const Measurement& measurement);

// Whether `fault` is one, and stands although `other` may be newer.
bool outlasts(const Measurement& fault, const Measurement& other);

// Whether the tasks check the same code on the same data, however they time it and rank it.
bool check_alike(const Task& one, const Task& other);

}  // namespace tuner::storage
