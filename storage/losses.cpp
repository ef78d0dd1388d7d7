#include "storage/losses.hpp"

#include <algorithm>
#include <map>

#include "storage/device_models.hpp"
#include "storage/faults.hpp"

namespace tuner::storage {
namespace {

bool is_accounted_for(const Verdict& verdict, const TaskSummary& now, const Cache& after) {
  if (verdict.decided_at <= now.void_until || after.has_failed(now.task, verdict)) return true;
  if (!now.verdict) return false;
  const int checks = checks_in(verdict.details);
  const int checks_now = checks_in(now.verdict->details);
  if (checks != checks_now) return checks_now > checks;
  // A merge may prefer an older verdict, if that is faster.
  return now.verdict->decided_at >= verdict.decided_at ||
         (now.verdict->params != verdict.params && now.verdict->time_us < verdict.time_us);
}

bool is_accounted_for(const Measurement& fault, const Task& task, const Cache& after) {
  const auto settles = [&](const std::pair<Task, Measurement>& record) {
    return check_alike(record.first, task) && !outlasts(fault, record.second);
  };
  return std::ranges::any_of(after.failures(task, fault.params), settles) ||
         std::ranges::any_of(after.passes(task, fault.params), settles);
}

}  // namespace

Losses losses_between(const Cache& before, const Cache& after) {
  const std::vector<TaskSummary> kept = after.summaries();
  Losses losses;
  std::map<std::string, std::string> keys_now;
  const std::vector<Device> devices_now = after.devices();
  for (const Device& device : before.devices())
    keys_now[device.key] = with_key_among(devices_now, device).key;
  for (const TaskSummary& old : before.summaries()) {
    Task task = old.task;
    task.device_key = keys_now.at(task.device_key);
    const auto now = std::ranges::find(kept, task, &TaskSummary::task);
    if (old.verdict &&
        !is_accounted_for(*old.verdict, now == kept.end() ? TaskSummary{task} : *now, after))
      ++losses.verdicts;
    // A dump of the verdicts leaves out the versions that were given up.
    const auto has_its_source = [&](const TaskSummary& each) {
      return each.task.source_key == old.task.source_key;
    };
    if (old.failures == 0 || std::ranges::none_of(kept, has_its_source)) continue;
    for (const Measurement& measurement : before.measurements(old.task)) {
      if (is_fault(measurement) && !is_accounted_for(measurement, task, after)) ++losses.faults;
    }
  }
  return losses;
}

}  // namespace tuner::storage
