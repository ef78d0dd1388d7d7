#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "search/space.hpp"
#include "tuner/language/template.hpp"

namespace tuner {

// The configurations that a template allows for one problem, as a space to search.
class ParamSpace {
 public:
  // `scope` gives the problem, the device and sizeof. Throws InputError if the space is empty.
  ParamSpace(const Template& kt, const Scope& scope, std::vector<std::vector<Literal>> values);
  ParamSpace(const ParamSpace&) = delete;
  ParamSpace& operator=(const ParamSpace&) = delete;

  [[nodiscard]] const search::Space& space() const { return space_; }
  [[nodiscard]] const std::vector<std::vector<Literal>>& values() const { return values_; }
  [[nodiscard]] Configuration configuration_at(const search::Point& point) const;
  // Empty if it is not in the space.
  [[nodiscard]] std::optional<search::Point> point_of(const Configuration& configuration) const;
  // Equal for equal lists of values and `require` lines.
  [[nodiscard]] std::string digest() const;

 private:
  const Template& kt_;
  std::vector<std::vector<Literal>> values_;
  std::vector<std::unordered_map<std::string, std::uint32_t>> indices_;
  search::Space space_;
};

// Each `default`, else the first values that satisfy every `require`. Throws InputError.
Configuration default_configuration(const Template& kt, const Scope& scope);

bool requirements_hold(const Template& kt, Scope scope, const Problem& problem,
                       const Configuration& configuration);

// Whether the template's own lists hold all of its values.
bool in_template_lists(const Template& kt, const Configuration& configuration);

}  // namespace tuner
