#include "tuner/workers/compile/compile_times.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tuner {

CompileTimes::CompileTimes(std::vector<std::size_t> params)
    : params_(std::move(params)), log_factors_(params_.size()) {}

// Normalised least mean squares: each term takes an equal share of the error.
void CompileTimes::learn(const Configuration& configuration, double seconds) {
  constexpr double shortest_s = 1e-3;
  constexpr double rate = 0.8;
  const double observed = std::log(std::max(seconds, shortest_s));
  const double usual = log_usual_.value_or(observed);
  const double share = rate * (observed - usual - slowness(configuration)) / (params_.size() + 1);
  log_usual_ = usual + share;
  for (std::size_t at = 0; at < params_.size(); ++at)
    log_factors_[at][configuration[params_[at]].text] += share;
}

double CompileTimes::seconds(const Configuration& configuration) const {
  return log_usual_ ? std::exp(*log_usual_ + slowness(configuration)) : 0;
}

double CompileTimes::slowness(const Configuration& configuration) const {
  double sum = 0;
  for (std::size_t at = 0; at < params_.size(); ++at) {
    const auto found = log_factors_[at].find(configuration[params_[at]].text);
    if (found != log_factors_[at].end()) sum += found->second;
  }
  return sum;
}

}  // namespace tuner
