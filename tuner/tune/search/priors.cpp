#include "tuner/tune/search/priors.hpp"

#include <algorithm>
#include <set>

#include "storage/objective.hpp"
#include "tuner/results/records.hpp"
#include "tuner/results/stored_verdicts.hpp"

namespace tuner {
namespace {

constexpr std::size_t most_priors = 5;
constexpr std::size_t most_tasks_read = 12;
constexpr std::size_t most_per_prior = 5000;
constexpr std::size_t least_per_prior = 3;

// In the units of distance_between(), where 1 is a factor of e in one size.
double unlikeness(const Job& job, const storage::Task& own, const storage::Task& other) {
  const auto problem = problem_from(job.kt, other.problem);
  double cost = problem ? distance_between(job.problem, *problem) : 10;
  if (problem && problem->fixed != job.problem.fixed) cost += 3;
  if (other.source_key != own.source_key) cost += 1;
  if (other.device_key != own.device_key) cost += 2;
  if (other.method != own.method) cost += 1;
  return cost;
}

search::Prior read_prior(const Job& job, const ParamSpace& space, const storage::Cache& cache,
                         const storage::Task& task) {
  search::Prior prior;
  std::set<search::Point> seen;
  for (const storage::Measurement& record : cache.measurements(task, most_per_prior)) {
    const auto configuration = configuration_from(job.kt, record.params, &job.defaults);
    auto point = space.point_of(*configuration);
    if (point && seen.insert(*point).second) prior.emplace_back(std::move(*point), record.time_us);
  }
  return prior;
}

}  // namespace

std::vector<search::Prior> priors_for(const Job& job, const DeviceInfo& device,
                                      const ParamSpace& space, const MeasurementLog& measurements) {
  const storage::Cache& cache = measurements.cache();
  std::set<std::string> like_devices;  // A CPU's times say nothing of a GPU's.
  for (const storage::Device& record : cache.devices()) {
    if (device_from(record).kind == device.kind) like_devices.insert(record.key);
  }
  std::vector<std::pair<double, storage::Task>> tasks;
  for (storage::Task& task : cache.tasks(job.kt.name)) {
    // The task's own results are a prior only when they are not being reused.
    if (!like_devices.contains(task.device_key) || is_for_checks(task) ||
        (task == measurements.task() && measurements.reused() != 0))
      continue;
    tasks.emplace_back(unlikeness(job, measurements.task(), task), std::move(task));
  }
  std::ranges::stable_sort(tasks, {}, [](const auto& entry) { return entry.first; });
  tasks.resize(std::min(tasks.size(), most_tasks_read));

  std::vector<search::Prior> priors;
  for (const auto& [cost, task] : tasks) {
    search::Prior prior = read_prior(job, space, cache, task);
    const auto successes =
        std::ranges::count_if(prior, [](const auto& entry) { return entry.second.has_value(); });
    if (std::cmp_greater_equal(successes, least_per_prior)) priors.push_back(std::move(prior));
    if (priors.size() == most_priors) break;
  }
  return priors;
}

std::function<std::vector<double>(const search::Point&)> launch_traits(const Job& job,
                                                                       const ParamSpace& space) {
  constexpr std::size_t most_traits = 6;
  std::vector<std::span<const Expression>> products;
  for (const Launch& launch : job.kt.launches) {
    for (const std::span<const Expression> factors :
         {std::span<const Expression>(launch.block), {launch.grid}, {&launch.shared_bytes, 1}}) {
      std::set<std::size_t> params;
      bool known = true;
      for (const Expression& factor : factors) {
        const Uses& uses = factor.uses();
        params.insert(uses.params.begin(), uses.params.end());
        known = known && !uses.resident_blocks && uses.sized_types.empty();
      }
      // What follows from one param tells the model nothing new.
      if (known && params.size() > 1 && products.size() < most_traits) products.push_back(factors);
    }
  }
  if (products.empty()) return nullptr;
  return [products, base = job.scope, &space](const search::Point& point) {
    const Configuration configuration = space.configuration_at(point);
    Scope scope = base;
    scope.configuration = &configuration;
    std::vector<double> traits(products.size(), 1);
    try {
      for (std::size_t at = 0; at < products.size(); ++at) {
        for (const Expression& factor : products[at])
          traits[at] *= std::max<std::int64_t>(factor.evaluate(scope), 1);
      }
    } catch (const InputError&) {
      traits.assign(products.size(), 1);  // It is reported if the configuration is ever tried.
    }
    return traits;
  };
}

}  // namespace tuner
