#include "tuner/capture/infer/formula_fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "tuner/support/text.hpp"

namespace tuner::capture {

// times * (each factor + shift) / over + plus, with the quotient rounded up.
struct FormulaFitter::Term {
  Factors factors;
  std::int64_t times = 1;
  std::int64_t shift = 0;
  std::int64_t over = 1;
  std::int64_t plus = 0;

  [[nodiscard]] double from(double product) const {
    return std::ceil(static_cast<double>(times) * product / static_cast<double>(over)) +
           static_cast<double>(plus);
  }
};

bool is_constant(const Series& series) {
  return std::ranges::adjacent_find(series, std::not_equal_to()) == series.end();
}

void FormulaFitter::add(Size size) { sizes_.push_back(std::move(size)); }

double FormulaFitter::value_of(const Factors& factors, std::size_t launch,
                               std::int64_t shift) const {
  double value = 1;
  for (const std::size_t size : factors)
    value *= static_cast<double>(sizes_[size].values[launch] + shift);
  return value;
}

// The simplest first: by degree, and then those that repeat no size.
std::vector<FormulaFitter::Factors> FormulaFitter::products() const {
  constexpr std::size_t most_degree = 4;
  constexpr std::size_t most_sizes = 32;
  std::vector<Factors> all = {{}};
  for (std::size_t next = 0; next < all.size() && all[next].size() < most_degree; ++next) {
    for (std::size_t size = all[next].empty() ? 0 : all[next].back();
         size < std::min(sizes_.size(), most_sizes); ++size)
      all.emplace_back(Factors(all[next])).push_back(size);
  }
  all.erase(all.begin());
  std::ranges::stable_sort(all, {}, [](const Factors& each) {
    return std::pair(each.size(), std::ranges::adjacent_find(each) != each.end());
  });
  return all;
}

bool FormulaFitter::fits(const Term& term, const Bounds& bounds) const {
  for (std::size_t launch = 0; launch < bounds.least.size(); ++launch) {
    const double value = term.from(value_of(term.factors, launch, term.shift));
    if (value < static_cast<double>(bounds.least[launch]) ||
        value > static_cast<double>(bounds.most[launch]))
      return false;
  }
  return true;
}

Fitted FormulaFitter::take(const Term& term) {
  const auto with_sum = [](const std::string& text, std::int64_t more) {
    return more == 0 ? text : fmt::format("{} {} {}", text, more < 0 ? '-' : '+', std::abs(more));
  };
  std::vector<std::string> parts;
  if (term.times != 1 || term.factors.empty()) parts.push_back(std::to_string(term.times));
  for (const std::size_t size : term.factors) {
    const std::string& name = *used_.insert(sizes_[size].name).first;
    parts.push_back(term.shift == 0 ? name : "(" + with_sum(name, term.shift) + ")");
  }
  const std::string product = join(parts, " * ");
  return {with_sum(term.over == 1 ? product : fmt::format("ceil_div({}, {})", product, term.over),
                   term.plus),
          std::llround(term.from(value_of(term.factors, 0, term.shift)))};
}

std::optional<Fitted> FormulaFitter::product(const Bounds& bounds) {
  std::optional<Factors> least;
  for (const Factors& each : products()) {
    if (fits({each}, bounds) && (!least || value_of(each, 0) < value_of(*least, 0))) least = each;
  }
  return least ? std::optional(take({*least})) : std::nullopt;
}

std::optional<Fitted> FormulaFitter::formula(const Bounds& bounds) {
  const std::int64_t wanted = bounds.least.front();
  const Term constant{.times = wanted};
  if (wanted <= 1 && fits(constant, bounds)) return take(constant);
  std::vector<Factors> all = products();
  std::erase_if(all, [&](const Factors& each) {
    return value_of(each, 0) < 1 || value_of(each, 0) > 0x1p52;
  });
  const auto whole = [&](const Factors& each) { return std::llround(value_of(each, 0)); };
  std::vector<Term> terms;
  terms.reserve(all.size());
  for (const Factors& each : all) terms.push_back({each});
  for (const std::int64_t shift : {1, -1, 2, -2, 4}) {
    for (const Factors& each : all) {
      if (each.size() > 1) terms.push_back({.factors = each, .shift = shift});
      if (each.size() == 1 && shift != 4) terms.push_back({.factors = each, .plus = shift});
    }
  }
  const std::size_t first_multiple = terms.size();
  for (const Factors& each : all) {
    if (whole(each) > 1 && wanted % whole(each) == 0) terms.push_back({each, wanted / whole(each)});
  }
  std::ranges::stable_sort(std::span(terms).subspan(first_multiple), {}, &Term::times);
  // A long buffer of vectors has a part of the numbers that the kernel is told of.
  for (const Factors& each : all) {
    for (const std::int64_t lanes : {2, 4, 8}) {
      if (wanted > 1024 && whole(each) == wanted * lanes)
        terms.push_back({.factors = each, .over = lanes});
    }
  }
  // Looser forms fit almost anything, unless the number was seen to change.
  const auto differs = [&](std::int64_t least) { return least != 0 && least != wanted; };
  if (std::ranges::none_of(bounds.least, differs)) terms.push_back(constant);
  for (const Factors& each : all) {
    const auto ratio =
        static_cast<std::uint64_t>((whole(each) + wanted - 1) / std::max<std::int64_t>(wanted, 1));
    for (const std::uint64_t over : {std::bit_ceil(ratio), ratio})
      terms.push_back({.factors = each, .over = std::max<std::int64_t>(over, 1)});
  }
  for (const Factors& each : all) terms.push_back({.factors = each, .plus = wanted - whole(each)});
  Bounds exact = bounds;
  exact.most.front() = wanted;
  const auto found =
      std::ranges::find_if(terms, [&](const Term& term) { return fits(term, exact); });
  return found == terms.end() ? std::nullopt : std::optional(take(*found));
}

std::optional<std::string> FormulaFitter::quotient(const Series& grid, const Series& divisor,
                                                   const std::string& divisor_text,
                                                   std::int64_t likely_constant,
                                                   bool tries_others) {
  const std::int64_t cap = std::ranges::max(grid);
  if (cap == 1 && divisor_text.empty()) return "1";
  std::vector<std::int64_t> constants = {1, likely_constant};
  for (std::int64_t each = 2; each <= 1 << 16 && cap > 1; each *= 2) constants.push_back(each);
  for (std::int64_t each = 3; each <= 64 && !is_constant(grid); ++each) constants.push_back(each);
  if (!tries_others) constants = {likely_constant};
  std::vector<Factors> all = products();
  // Of two sizes that are equal, an earlier axis has taken one.
  std::ranges::stable_sort(all, {}, [&](const Factors& each) {
    return std::pair(each.size(), is_used(sizes_[each[0]].name));
  });
  for (const bool is_capped : {false, true}) {
    for (const std::int64_t constant : constants) {
      const auto gives_grid = [&](const Factors& each) {
        for (std::size_t launch = 0; launch < grid.size(); ++launch) {
          const double blocks =
              std::ceil(value_of(each, launch) / static_cast<double>(constant * divisor[launch]));
          if ((is_capped ? std::min<double>(blocks, cap) : blocks) !=
              static_cast<double>(grid[launch]))
            return false;
        }
        return true;
      };
      const auto found = std::ranges::find_if(all, gives_grid);
      if (found == all.end()) continue;
      std::string text = take({*found}).text;
      const std::string number = std::to_string(constant);
      const std::string over = divisor_text.empty() ? number
                               : constant == 1      ? divisor_text
                                                    : divisor_text + " * " + number;
      if (over != "1") text = fmt::format("ceil_div({}, {})", text, over);
      return is_capped ? fmt::format("min({}, {})", text, cap) : text;
    }
    if (is_constant(grid)) break;
  }
  return std::nullopt;
}

}  // namespace tuner::capture
