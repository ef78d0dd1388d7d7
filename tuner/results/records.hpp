#pragma once

// Between the session's types and the cache's plain records. The JSON is part of the cache's
// format.

#include <optional>
#include <string>

#include "storage/records.hpp"
#include "tuner/language/template.hpp"
#include "tuner/results/tuning_result.hpp"

namespace tuner {

storage::Device to_record(const DeviceInfo& device);
DeviceInfo device_from(const storage::Device& record);

storage::Source to_record(const Template& kt);
Template template_from(const storage::Source& record);

std::string params_json(const Template& kt, const Configuration& configuration);
// A param that the text lacks takes its value from `fallback`. Empty if there is none.
std::optional<Configuration> configuration_from(const Template& kt, const std::string& json,
                                                const Configuration* fallback = nullptr);

std::string problem_json(const Template& kt, const Problem& problem);
std::optional<Problem> problem_from(const Template& kt, const std::string& json);

// A task's `method`: how it is timed, and the default values that its right results depend on.
// With `data`, it also has what only a run can read: that set's files, and a reference's libraries.
std::string method_json(const Template& kt, bool cold_l2, const Configuration& defaults,
                        const DataSet* data = nullptr);
bool is_cold(const storage::Task& task);
// A verdict is served whatever arrays and reference function a caller tuned it with.
std::string method_without_arrays(const std::string& method);
bool has_given_arrays(const storage::Task& task);
// Empty unless a caller's function was the oracle.
std::string reference_key_of(const storage::Task& task);
// Both are empty without a `data` line.
std::string data_digest_of(const storage::Task& task);
std::string data_set_of(const storage::Measurement& record);

// From its text. The macro need not list it any more.
Literal stored_literal(const Macro& macro, const std::string& text);

// A device's `ceilings`. The second is empty if `tuner peak` has stored none.
std::string ceilings_json(const Ceilings& ceilings);
std::optional<Ceilings> ceilings_from(const storage::Device& record);

storage::Measurement to_record(const Template& kt, const Evaluation& evaluation,
                               const std::string& toolchain);
// Empty if it has a status that this version does not know.
std::optional<Evaluation> evaluation_from(const Template& kt, const storage::Measurement& record);

// The second throws InputError if the record is damaged.
storage::Verdict to_record(const Template& kt, const Verdict& verdict);
Verdict verdict_from(const Template& kt, const storage::Verdict& record);

}  // namespace tuner
