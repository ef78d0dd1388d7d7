#pragma once

// Finds EXPRs for numbers that were seen in several launches. The first launch is the one to tune.

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace tuner::capture {

using Series = std::vector<std::int64_t>;  // A value for each launch.

struct Bounds {
  Series least;
  Series most;
};

struct Fitted {
  std::string text;
  std::int64_t value = 0;  // In the first launch.
};

bool is_constant(const Series& series);

class FormulaFitter {
 public:
  struct Size {
    std::string name;
    Series values;
  };

  void add(Size size);
  [[nodiscard]] const std::vector<Size>& sizes() const { return sizes_; }
  [[nodiscard]] bool is_used(const std::string& name) const { return used_.contains(name); }

  // The least product of sizes within the bounds.
  std::optional<Fitted> product(const Bounds& bounds);
  // A product with a factor, a divisor or an offset, or a constant, that gives the first `least`.
  std::optional<Fitted> formula(const Bounds& bounds);
  // A grid: a product over `divisor` and some constant, rounded up, and perhaps capped.
  std::optional<std::string> quotient(const Series& grid, const Series& divisor,
                                      const std::string& divisor_text, std::int64_t likely_constant,
                                      bool tries_others = true);

 private:
  using Factors = std::vector<std::size_t>;
  struct Term;

  [[nodiscard]] std::vector<Factors> products() const;
  [[nodiscard]] double value_of(const Factors& factors, std::size_t launch,
                                std::int64_t shift = 0) const;
  [[nodiscard]] bool fits(const Term& term, const Bounds& bounds) const;
  Fitted take(const Term& term);

  std::vector<Size> sizes_;
  std::set<std::string> used_;
};

}  // namespace tuner::capture
