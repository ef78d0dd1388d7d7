#include "tuner/capture/replay/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace tuner::capture {
namespace {

void sort_elements(std::string& bytes, std::size_t each) {
  std::vector<std::string_view> elements;
  for (std::size_t at = 0; at < bytes.size(); at += each)
    elements.push_back(std::string_view(bytes).substr(at, each));
  std::ranges::sort(elements);
  std::string sorted;
  for (const std::string_view element : elements) sorted += element;
  bytes = std::move(sorted);
}

double typical_size(const std::string& bytes, Scalar scalar) {
  constexpr std::size_t samples = 1021;
  const std::size_t count = bytes.size() / size_of(scalar);
  std::vector<double> sizes = {0};
  for (std::size_t index = 0; index < count; index += (count / samples) | 1) {
    const double value = as_double(decode_scalar(&bytes[index * size_of(scalar)], scalar));
    if (std::isfinite(value) && value != 0) sizes.push_back(std::abs(value));
  }
  std::ranges::sort(sizes);
  return sizes[sizes.size() / 2];
}

double summed_distance(const std::string& one, const std::string& other, Scalar scalar) {
  const std::size_t width = size_of(scalar);
  double sum = 0;
  for (std::size_t at = 0; at + width <= one.size(); at += width) {
    if (std::memcmp(&one[at], &other[at], width) == 0) continue;
    const double distance = std::abs(as_double(decode_scalar(&one[at], scalar)) -
                                     as_double(decode_scalar(&other[at], scalar)));
    if (std::isfinite(distance)) sum += distance;
  }
  return sum;
}

}  // namespace

double rounding_error(Scalar scalar) {
  if (!is_floating(scalar)) return 0;
  const std::size_t bytes = size_of(scalar);
  return bytes == 8 ? 1e-10 : bytes == 4 ? 5e-4 : bytes == 2 ? 0.03 : 0.2;
}

Difference compare(std::string got, std::string want, const std::string& start,
                   const Placement& placement) {
  if (placement.unordered_bytes != 0) {
    for (std::string* side : {&got, &want}) sort_elements(*side, placement.unordered_bytes);
  }
  const Scalar scalar = placement.scalar;
  Difference difference{.is_identical = got == want};
  if (difference.is_identical) return difference;
  if (!is_floating(scalar)) return {false, 1};
  difference.typical = typical_size(want, scalar);
  const std::size_t width = size_of(scalar);
  const double most = rounding_error(scalar);
  for (std::size_t at = 0; at + width <= want.size() && difference.error <= most; at += width) {
    if (std::memcmp(&got[at], &want[at], width) == 0) continue;
    const double own = as_double(decode_scalar(&got[at], scalar));
    const double right = as_double(decode_scalar(&want[at], scalar));
    if (own == right || (std::isnan(own) && std::isnan(right))) continue;
    const double error = std::abs(own - right) / (std::abs(right) + difference.typical);
    difference.error = std::max(difference.error, std::isfinite(error) ? error : 1);
  }
  // A small update that is left undone is within the rounding of the values, but not of the change.
  constexpr double most_of_change = 1.0 / 16;
  if (difference.error <= most && !start.empty() &&
      summed_distance(got, want, scalar) > most_of_change * summed_distance(start, want, scalar))
    difference.error = 1;
  return difference;
}

}  // namespace tuner::capture
