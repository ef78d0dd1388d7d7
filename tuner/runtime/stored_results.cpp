#include <tuner/runtime.hpp>

#include "tuner/locate/cache_path.hpp"
#include "tuner/runtime/choice.hpp"
#include "tuner/runtime/public_errors.hpp"
#include "tuner/runtime/source.hpp"
#include "tuner/session/lookup.hpp"
#include "tuner/session/records.hpp"

namespace tuner {
namespace {

TuningResult stored_result(const storage::Cache& cache, const Template& kt,
                           const storage::Task& task, TuningResult result) {
  for (const storage::Measurement& measurement : cache.measurements(task)) {
    if (auto evaluation = evaluation_from(kt, measurement)) {
      result.evaluations.push_back(std::move(*evaluation));
    }
  }
  result.reused = result.evaluations.size();
  if (const auto verdict = cache.verdict(task); verdict && !cache.has_failed(task, *verdict))
    result.verdict = verdict_from(kt, *verdict);
  return result;
}

std::vector<runtime::TuneResult> results_in(const runtime::Source& source,
                                            const std::filesystem::path& path) {
  const storage::Cache cache(path, storage::Cache::Access::read);
  const auto [kt, source_key] = find_source(source, {.cache = path});
  const std::vector<storage::Task> tasks = cache.tasks(kt.name);
  std::vector<runtime::TuneResult> results;
  for (const storage::Device& device : devices_with(cache, kt.name)) {
    for (const storage::Task& task : tasks) {
      if (task.device_key != device.key || task.source_key != source_key) continue;
      const auto problem = problem_from(kt, task.problem);
      if (!problem) continue;
      results.push_back(
          public_result(kt, stored_result(cache, kt, task, {device_from(device), *problem})));
    }
  }
  return results;
}

}  // namespace

std::vector<runtime::TuneResult> runtime::stored_results(const Source& source,
                                                         const std::filesystem::path& cache) {
  return with_public_errors(
      [&] { return results_in(source, cache.empty() ? default_cache_path() : cache); });
}

}  // namespace tuner
