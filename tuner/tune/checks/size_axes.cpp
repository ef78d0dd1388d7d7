#include "tuner/tune/checks/size_axes.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "tuner/language/problems.hpp"
#include "tuner/results/later_failures.hpp"

namespace tuner {
namespace {

using Rounding = SizeAxes::Target::Rounding;

// The multiples that a `require` is likely to ask for.
std::int64_t next_multiple(std::int64_t multiple) {
  if (multiple < 64) return multiple + 1;
  return multiple < 8192 ? multiple + 32 : multiple * 2;
}

std::int64_t rounded(const SizeAxes::Target& target, std::int64_t multiple) {
  if (target.rounding == Rounding::down_to_odd)
    return (((target.value / multiple) - 1) | 1) * multiple;
  const std::int64_t count = (target.value + multiple - 1) / multiple;
  return (target.rounding == Rounding::up ? count : count | 1) * multiple;
}

}  // namespace

SizeAxes::SizeAxes(const Job& job, std::vector<Configuration> configurations)
    : job_(job),
      configurations_(std::move(configurations)),
      free_sizes_(independent_sizes(job.kt)) {
  std::vector<Part> tied;
  std::int64_t common = 0;
  for (const std::size_t size : free_sizes_) {
    const std::int64_t value = job.problem.sizes[size];
    if (value == 0 || value > std::int64_t{1} << 52) continue;
    axes_.push_back({{size, 1}});
    if (nearest(job.problem, count() - 1, {value - 1, Rounding::down_to_odd, value}) ||
        nearest(job.problem, count() - 1, {value + 1, Rounding::up, 4 * value})) {
      continue;
    }
    axes_.pop_back();
    tied.push_back({size, value});
    common = std::gcd(common, value);
  }
  for (Part& part : tied) part.factor /= common;
  if (tied.size() > 1) axes_.push_back(std::move(tied));
}

std::int64_t SizeAxes::value_of(std::size_t axis, const Problem& problem) const {
  return problem.sizes[size_of(axis)] / axes_[axis].front().factor;
}

double SizeAxes::volume_of(const Problem& problem) const {
  double volume = 1;
  for (const std::size_t size : free_sizes_) volume *= std::max<double>(problem.sizes[size], 1);
  return volume;
}

std::optional<Problem> SizeAxes::with(const Problem& problem, std::size_t axis,
                                      std::int64_t value) const try {
  std::map<std::size_t, std::int64_t> sizes;
  for (const std::size_t size : free_sizes_) sizes[size] = problem.sizes[size];
  for (const Part& part : axes_[axis]) sizes[part.size] = value * part.factor;
  return with_sizes(job_.kt, job_.scope, sizes);
} catch (const InputError&) {
  return std::nullopt;
}

std::optional<Problem> SizeAxes::nearest(const Problem& problem, std::size_t axis,
                                         const Target& target) const {
  for (std::int64_t multiple = 1; multiple <= target.limit; multiple = next_multiple(multiple)) {
    const std::int64_t value = rounded(target, multiple);
    if (value < 1 || value > target.limit) continue;
    std::optional<Problem> candidate = with(problem, axis, value);
    const auto allows_it = [&](const Configuration& configuration) {
      return is_allowed(job_.kt, job_.scope, *candidate, configuration);
    };
    if (candidate && std::ranges::all_of(configurations_, allows_it)) return candidate;
  }
  return std::nullopt;
}

Problem SizeAxes::moved(Problem problem, const Targets& targets) const {
  // Twice, for a size that another one held back, as in `require m >= n`.
  for (int pass = 0; pass < (count() > 1 ? 2 : 1); ++pass) {
    for (std::size_t axis = 0; axis < count(); ++axis) {
      if (!targets[axis] || value_of(axis, problem) == rounded(*targets[axis], 1)) continue;
      if (auto next = nearest(problem, axis, *targets[axis])) problem = std::move(*next);
    }
  }
  return problem;
}

}  // namespace tuner
