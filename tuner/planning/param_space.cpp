#include "tuner/planning/param_space.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "tuner/language/problems.hpp"
#include "tuner/support/hash.hpp"

namespace tuner {
namespace {

using Values = std::vector<std::vector<Literal>>;

std::vector<search::Axis> axes_of(const Template& kt, const Values& values) {
  std::vector<search::Axis> axes;
  for (const std::vector<Literal>& list : values) {
    search::Axis axis{.name = kt.params[axes.size()].name};
    const bool numeric = std::ranges::count(list, Literal::Kind::name, &Literal::kind) == 0;
    for (const Literal& value : list) {
      axis.labels.push_back(value.text);
      if (numeric) axis.numbers.push_back(value.real);
    }
    axes.push_back(std::move(axis));
  }
  return axes;
}

// They refer to `kt` and `values`.
std::vector<search::Constraint> constraints_of(const Template& kt, const Scope& scope,
                                               const Values& values) {
  // One configuration is patched for each call, and only where it differs: this is the hot path.
  struct Cursor {
    Configuration configuration;
    search::Point point;
    Scope scope;
  };
  const auto cursor = std::make_shared<Cursor>();
  for (const auto& list : values) cursor->configuration.push_back(list.front());
  cursor->point.resize(values.size());
  cursor->scope = scope;
  cursor->scope.configuration = &cursor->configuration;

  std::vector<search::Constraint> constraints;
  for (const Expression& requirement : kt.requirements) {
    const std::vector<std::size_t>& params = requirement.uses().params;
    constraints.push_back(
        {params, [cursor, &values, &requirement, &params](const search::Point& point) {
           for (const std::size_t param : params) {
             if (cursor->point[param] == point[param]) continue;
             cursor->point[param] = point[param];
             cursor->configuration[param] = values[param][point[param]];
           }
           return requirement.evaluate(cursor->scope) != 0;
         }});
  }
  return constraints;
}

Configuration pick(const Values& values, const search::Point& point) {
  Configuration configuration;
  configuration.reserve(point.size());
  for (const std::uint32_t index : point)
    configuration.push_back(values[configuration.size()][index]);
  return configuration;
}

// Whether the `require` lines that hold at every size or at none leave anything.
bool suit_some_problem(const Template& kt, const Scope& scope, const Values& values) {
  std::vector<search::Constraint> general;
  for (std::size_t at = 0; search::Constraint& constraint : constraints_of(kt, scope, values)) {
    const auto& uses = kt.requirements[at++].uses();
    if (uses.sizes.empty() && uses.fixed.empty()) general.push_back(std::move(constraint));
  }
  return search::first_point(axes_of(kt, values), general).has_value();
}

// Blames the first `require` that leaves nothing.
[[noreturn]] void refuse_empty(const Template& kt, const Scope& scope, const Values& values,
                               std::string_view subject, std::string_view hint) {
  const std::vector<search::Axis> axes = axes_of(kt, values);
  std::vector<search::Constraint> constraints = constraints_of(kt, scope, values);
  std::size_t culprit = 0;
  while (culprit + 1 < constraints.size() &&
         search::first_point(axes, {constraints.begin(), constraints.begin() + culprit + 1})) {
    ++culprit;
  }
  const Expression& requirement = kt.requirements.at(culprit);
  const std::string problem = describe(kt, *scope.problem);
  throw InputError(requirement.position(),
                   fmt::format("{} satisfies `require {}`{}{}", subject, requirement.text(),
                               culprit == 0 ? "" : " with those above it",
                               problem.empty() ? "" : " at " + problem),
                   hint);
}

}  // namespace

ParamSpace::ParamSpace(const Template& kt, const Scope& scope, Values values)
    : kt_(kt),
      values_(std::move(values)),
      space_(axes_of(kt, values_), constraints_of(kt, scope, values_)) {
  if (space_.size().value == 0) {
    refuse_empty(kt, scope, values_, "no configuration",
                 "loosen it, or give the params other values");
  }
  for (const std::vector<Literal>& list : values_) {
    auto& index = indices_.emplace_back();
    for (const Literal& value : list) index.emplace(value.text, index.size());
  }
}

Configuration ParamSpace::configuration_at(const search::Point& point) const {
  return pick(values_, point);
}

std::optional<search::Point> ParamSpace::point_of(const Configuration& configuration) const {
  search::Point point;
  for (const Literal& value : configuration) {
    const auto& index = indices_.at(point.size());
    const auto found = index.find(value.text);
    if (found == index.end()) return std::nullopt;
    point.push_back(found->second);
  }
  if (!space_.contains(point)) return std::nullopt;
  return point;
}

std::string ParamSpace::digest() const {
  Hasher hasher;
  for (const std::vector<Literal>& list : values_) {
    hasher.add(list.size());
    for (const Literal& value : list) hasher.add(value.text);
  }
  for (const Expression& requirement : kt_.requirements) hasher.add(requirement.digest());
  return hasher.hex();
}

Configuration default_configuration(const Template& kt, const Scope& scope) {
  Values values;
  bool has_defaults = false;
  for (const Macro& param : kt.params) {
    has_defaults = has_defaults || param.default_index;
    values.push_back(param.default_index ? std::vector{param.values[*param.default_index]}
                                         : param.values);
  }
  if (const auto point =
          search::first_point(axes_of(kt, values), constraints_of(kt, scope, values)))
    return pick(values, *point);
  if (has_defaults && !suit_some_problem(kt, scope, values)) {
    refuse_empty(kt, scope, values, "no configuration with the `default` values",
                 "loosen it, or choose other defaults");
  }
  // They do not suit this size, so they give way to the other values as far as they must.
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (!kt.params[at].default_index) continue;
    const Literal preferred = values[at].front();
    std::ranges::remove_copy(kt.params[at].values, std::back_inserter(values[at]), preferred);
  }
  const auto point = search::first_point(axes_of(kt, values), constraints_of(kt, scope, values));
  if (!point) {
    refuse_empty(kt, scope, values, "no configuration",
                 "loosen it, or give the params other values");
  }
  return pick(values, *point);
}

bool requirements_hold(const Template& kt, Scope scope, const Problem& problem,
                       const Configuration& configuration) {
  scope.problem = &problem;
  scope.configuration = &configuration;
  return unmet_requirement(kt, scope) == nullptr;
}

bool in_template_lists(const Template& kt, const Configuration& configuration) {
  return std::ranges::equal(kt.params, configuration, [](const Macro& param, const Literal& value) {
    return std::ranges::count(param.values, value) != 0;
  });
}

}  // namespace tuner
