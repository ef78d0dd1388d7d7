#include "tuner/results/other_data.hpp"

#include <algorithm>

#include "storage/faults.hpp"
#include "storage/objective.hpp"
#include "tuner/results/later_failures.hpp"
#include "tuner/results/records.hpp"

namespace tuner {

std::vector<Evaluation> faults_on_other_data(const storage::Cache& cache, const Template& kt,
                                             const storage::Task& task,
                                             std::span<const std::shared_ptr<const DataSet>> sets) {
  std::vector<Evaluation> faults;
  if (sets.empty()) return faults;
  const Problem own = problem_from(kt, task.problem).value();
  for (const storage::Task& other : cache.tasks(task.template_name)) {
    const std::string digest = data_digest_of(other);
    const auto problem = problem_from(kt, other.problem);
    if (other.source_key != task.source_key || other.device_key != task.device_key || !problem ||
        problem->fixed != own.fixed || digest == data_digest_of(task) || is_for_checks(other))
      continue;
    const bool is_in_run =
        std::ranges::any_of(sets, [&](const auto& set) { return set->digest(kt) == digest; });
    if (!is_in_run && *problem != own) continue;
    for (const storage::Measurement& record : cache.measurements(other)) {
      auto fault = standing_fault(cache, kt, other, record);
      if (!fault) continue;
      const bool was_replaced =
          !is_in_run && std::ranges::count(sets, fault->data_set, &DataSet::name) != 0;
      if (was_replaced) continue;
      add_context(fault->outcome, "on the data set " + fault->data_set);
      faults.push_back(std::move(*fault));
    }
  }
  return faults;
}

}  // namespace tuner
