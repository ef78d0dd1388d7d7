#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "tuner/language/literal.hpp"

namespace tuner {

// Learns how long configurations take to compile, as a product of one factor for each param's
// value.
class CompileTimes {
 public:
  // The indices of the params that reach the code.
  explicit CompileTimes(std::vector<std::size_t> params);

  void learn(const Configuration& configuration, double seconds);
  // Larger for one that is likely to take longer. All are equal until two times are known.
  [[nodiscard]] double slowness(const Configuration& configuration) const;
  // 0 until a time is known.
  [[nodiscard]] double seconds(const Configuration& configuration) const;

 private:
  std::vector<std::size_t> params_;
  std::optional<double> log_usual_;
  std::vector<std::unordered_map<std::string, double>> log_factors_;  // For each of `params_`.
};

}  // namespace tuner
