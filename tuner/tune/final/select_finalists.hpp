#pragma once

#include <optional>
#include <vector>

#include "tuner/tune/measurement_log.hpp"

namespace tuner {

// Who enters the final: the default if it is right, and the fastest by the search's times, one of
// each that run alike.
std::vector<const Evaluation*> select_finalists(const Job& job, const DeviceSession& session,
                                                const MeasurementLog& measurements);

// The stored verdict, if it has already met that list of finalists, with the same objective.
std::optional<Verdict> unbeaten_verdict(const Job& job, const DeviceSession& session,
                                        const MeasurementLog& measurements);

}  // namespace tuner
