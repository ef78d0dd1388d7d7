#include "tuner/report/explain/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "tuner/support/text.hpp"

namespace tuner {

std::string rate_text(double rate) {
  return rate < 99.95 ? fmt::format("{:.3g}", rate) : with_commas(std::llround(rate));
}

std::string percent_text(double fraction) {
  const bool needs_decimal = fraction < 0.0995 || (fraction > 0.9 && fraction < 0.9995);
  return fmt::format("{:.{}f}%", 100 * fraction, needs_decimal ? 1 : 0);
}

std::string factor_text(double factor) {
  return (factor < 9.995 ? fmt::format("{:.2f}", factor) : rate_text(factor)) + "x";
}

std::string quantity_text(double amount, std::string_view unit) {
  constexpr std::array prefixes = {"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
  constexpr int none = 3;
  const int step = amount > 0 ? static_cast<int>(std::floor(std::log10(amount / 0.9995) / 3)) : 0;
  const int index = std::clamp<int>(none + step, 0, prefixes.size() - 1);
  const double scaled = amount / std::pow(1000, index - none);
  const int decimals = scaled < 9.995 ? 2 : scaled < 99.95 ? 1 : 0;
  return fmt::format("{:.{}f} {}{}", scaled, decimals, prefixes.at(index), unit);
}

}  // namespace tuner
