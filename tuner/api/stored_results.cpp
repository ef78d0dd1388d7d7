#include <tuner/runtime.hpp>

#include "storage/objective.hpp"
#include "tuner/api/choice.hpp"
#include "tuner/api/public_errors.hpp"
#include "tuner/api/source.hpp"
#include "tuner/results/locate/cache_path.hpp"
#include "tuner/results/records.hpp"
#include "tuner/results/stored_verdicts.hpp"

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
                                            std::filesystem::path path,
                                            std::vector<runtime::Explanation>* explanations) {
  if (path.empty()) path = default_cache_path();
  const storage::Cache cache(path, storage::Cache::Access::read);
  const auto [kt, source_key] = find_source(source, {.cache = path});
  const std::vector<storage::Task> tasks = cache.tasks(kt.name);
  std::vector<runtime::TuneResult> results;
  for (const storage::Device& device : devices_with(cache, kt.name)) {
    for (const storage::Task& task : tasks) {
      if (task.device_key != device.key || task.source_key != source_key || is_for_checks(task))
        continue;
      const auto problem = problem_from(kt, task.problem);
      if (!problem) continue;
      results.push_back(public_result(
          kt, stored_result(cache, kt, task, {device_from(device), *problem}), explanations));
    }
  }
  return results;
}

}  // namespace

std::vector<runtime::TuneResult> runtime::stored_results(const Source& source,
                                                         const std::filesystem::path& cache) {
  return with_public_errors([&] { return results_in(source, cache, nullptr); });
}

std::vector<runtime::TuneResult> runtime::stored_results(const Source& source,
                                                         const std::filesystem::path& cache,
                                                         std::vector<Explanation>& explanations) {
  return with_public_errors([&] { return results_in(source, cache, &explanations); });
}

}  // namespace tuner
