#include "tuner/tune/checks/other_values.hpp"

#include <algorithm>
#include <cmath>

namespace tuner {

std::vector<OtherValue> other_values(const Number& own, Scalar scalar) {
  std::vector<OtherValue> others;
  const auto add = [&](const Number& number, bool is_near) {
    const std::optional<std::string> bytes = encode_scalar(number, scalar);
    if (!bytes || bytes == encode_scalar(own, scalar) ||
        !std::isfinite(as_double(decode_scalar(bytes->data(), scalar))) ||
        std::ranges::count(others, *bytes, &OtherValue::bytes) != 0) {
      return;
    }
    others.push_back({*bytes, is_near});
  };
  const double value = as_double(own);
  if (scalar == Scalar::boolean) {
    add(std::int64_t{value == 0 ? 1 : 0}, false);
  } else if (is_floating(scalar)) {
    add(value == 0 ? 0.73 : 0.73 * value, true);
    if (value != 0) add(0.0, false);
    add(value == 0 ? -0.73 : -value, false);
    add(value == 0 ? 3.7 : 3.7 * value, false);
  } else if (std::abs(value) < 0x1p53) {
    // A count or a width has no room above it, and may not reach 0.
    const auto whole = static_cast<std::int64_t>(value);
    if (whole > 1) add(whole - 1, true);
    if (whole > 4) add((whole / 2) | 1, true);
    add(whole + 1, false);
  }
  return others;
}

}  // namespace tuner
