#include "tuner/api/reference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <thread>

#include "storage/faults.hpp"
#include "tuner/language/arrays/given_reference.hpp"
#include "tuner/language/key.hpp"
#include "tuner/results/records.hpp"

namespace tuner {
namespace {

ReferenceAnswer answer_with(const runtime::Reference& reference, const Template& kt,
                            ReferenceCall call, std::span<char> memory) {
  runtime::Reference::Call shown{.sizes = call.sizes};
  for (std::size_t at = 0; at < kt.fixed.size(); ++at)
    shown.fixed[kt.fixed[at].name] = call.fixed.at(at);
  for (std::size_t at = 0; at < kt.values.size(); ++at)
    shown.inputs[kt.values[at].name] = {call.values.at(at).data(), call.values.at(at).size()};
  for (const auto& [buffer, is_result, offset, bytes] : call.contents) {
    (is_result ? shown.outputs : shown.inputs)[kt.buffers.at(buffer).name] = {
        memory.data() + offset, bytes};
  }
  try {
    if (call.timed_copies == 0) reference.compute(shown);
    if (call.timed_copies == 0 || !reference.time) return {};
    return {.times_us = reference.time(shown, call.timed_copies)};
  } catch (const runtime::NoResult& error) {
    return {.failure = fmt::format("{} {}", reference.name, error.what())};
  }
}

}  // namespace

void give_reference(Template& kt, const runtime::Reference& reference) {
  if (!reference.compute || reference.name.empty() || reference.key.empty())
    throw InputError("a Reference needs a name, a key and a function to compute with");
  if (std::ranges::none_of(kt.buffers, &Buffer::is_compared)) {
    throw InputError(fmt::format("{} has no output to compare with {}", kt.name, reference.name),
                     "tune it without a reference");
  }
  kt.given_reference = std::make_shared<const GivenReference>(GivenReference{
      reference.name, reference.key, [&](const ReferenceCall& call, std::span<char> memory) {
        return answer_with(reference, kt, call, memory);
      }});
}

bool is_contradicted(const Template& kt, const storage::Cache& cache) {
  struct Latest {
    std::optional<std::int64_t> own_pass;
    std::optional<std::int64_t> other_fault;
  };
  if (!kt.given_reference) return false;
  const std::string key = source_key(kt);
  std::map<std::array<std::string, 3>, Latest> by_subject;
  for (const storage::Task& task : cache.tasks(kt.name)) {
    if (task.source_key != key || reference_key_of(task).empty()) continue;
    const bool is_own = reference_key_of(task) == kt.given_reference->key;
    for (const storage::Measurement& record : cache.measurements(task)) {
      if (is_own ? record.status != "ok" : !is_fault(record)) continue;
      Latest& latest = by_subject[{task.device_key, task.problem, record.params}];
      auto& time = is_own ? latest.own_pass : latest.other_fault;
      time = std::max(time.value_or(0), record.measured_at);
    }
  }
  return std::ranges::any_of(by_subject, [](const auto& entry) {
    return entry.second.own_pass && entry.second.other_fault > entry.second.own_pass;
  });
}

void await_later_time(const Template& kt, const storage::Cache& cache) {
  if (!kt.given_reference) return;
  const std::string key = source_key(kt);
  std::int64_t latest = 0;
  for (const storage::Task& task : cache.tasks(kt.name)) {
    if (task.source_key != key || reference_key_of(task) == kt.given_reference->key) continue;
    latest = std::max(latest, cache.verdict(task).value_or(storage::Verdict{}).decided_at);
    for (const storage::Measurement& record : cache.measurements(task))
      latest = std::max(latest, record.measured_at);
  }
  using std::chrono::seconds;
  const auto now =
      std::chrono::duration_cast<seconds>(std::chrono::system_clock::now().time_since_epoch());
  // Further ahead, it is the clock of another machine.
  if (latest < now.count() + 3)
    std::this_thread::sleep_until(std::chrono::sys_seconds(seconds(latest + 1)));
}

}  // namespace tuner
