#include "tuner/results/rule.hpp"

#include <fmt/core.h>

#include "tuner/support/text.hpp"

namespace tuner {

std::string region_text(const Template& kt, const Region& region, const Region& bounds) {
  std::vector<std::string> terms;
  for (std::size_t size = 0; size < region.size(); ++size) {
    const auto& [least, most, multiple, not_multiples] = region[size];
    const std::string& name = kt.sizes[size];
    const bool has_least = least > bounds[size].least;
    const bool has_most = most < bounds[size].most;
    if ((has_least || has_most) && least == most) {
      terms.push_back(fmt::format("{} == {}", name, least));
    } else if (has_least && has_most) {
      terms.push_back(fmt::format("{} < {} <= {}", least - 1, name, most));
    } else if (has_least) {
      terms.push_back(fmt::format("{} > {}", name, least - 1));
    } else if (has_most) {
      terms.push_back(fmt::format("{} <= {}", name, most));
    }
    if (multiple != 1) terms.push_back(fmt::format("{} % {} == 0", name, multiple));
    for (const std::int64_t divisor : excluded_divisors(region[size]))
      terms.push_back(fmt::format("{} % {} != 0", name, divisor));
  }
  return terms.empty() ? "all shapes" : join(terms, ", ");
}

std::string bounds_text(const Template& kt, const Region& bounds) {
  std::vector<std::string> terms;
  for (std::size_t size = 0; size < bounds.size(); ++size) {
    const launch::SizeBounds& own = bounds[size];
    if (own == launch::SizeBounds{}) continue;
    terms.push_back(fmt::format("{}={}", kt.sizes[size], own.least));
    if (own.most != own.least) terms.back() += fmt::format("..{}", own.most);
  }
  return join(terms, " ");
}

}  // namespace tuner
