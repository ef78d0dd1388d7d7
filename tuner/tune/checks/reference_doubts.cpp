#include "tuner/tune/checks/reference_doubts.hpp"

#include <fmt/core.h>

namespace tuner {

ReferenceDoubt doubt_reference(const Job& job, const MeasurementLog& measurements) {
  const Evaluation* by_default = measurements.find(job.defaults);
  if (!job.kt.default_is_reference() || by_default == nullptr) return {};
  const std::string subject = "the default configuration is the reference";
  // Those that agree with it where it was right vouch for those results.
  if (!by_default->outcome.ok()) {
    return {fmt::format("{}, and is itself faulty: {}. Add an `expect` line", subject,
                        by_default->outcome.message)};
  }
  const Evaluation* dissenter = nullptr;
  const Evaluation* writes_more = nullptr;
  bool any_agrees = false;
  for (const Evaluation& each : measurements.evaluations()) {
    any_agrees = any_agrees || (each.outcome.ok() && each.run_digest != by_default->run_digest);
    if (each.outcome.status != Status::wrong) continue;
    dissenter = &each;
    if (each.outcome.message.ends_with(default_leaves_it)) writes_more = &each;
  }
  if (writes_more != nullptr) dissenter = writes_more;
  if (dissenter == nullptr || (any_agrees && writes_more == nullptr)) return {};
  return {fmt::format(
              "{}, and {}, so it may be the one that is wrong: with {}, {}. Add an `expect` line",
              subject,
              any_agrees ? "does less than some others"
                         : "is the only one to disagree with all the others",
              describe(job.kt, dissenter->configuration), dissenter->outcome.message),
          writes_more != nullptr && !any_agrees};
}

}  // namespace tuner
