#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tuner/language/template.hpp"
#include "tuner/planning/region.hpp"

namespace tuner {

// A few variants that serve many shapes, and where each does. Each is stored as a verdict at one
// of its shapes, and each such verdict holds the whole rule.
struct Rule {
  struct Variant {
    Configuration configuration;
    std::vector<Region> regions;
    bool is_for_misaligned = false;  // It serves where the pointers do not suit the others.
    std::size_t alignment = 1;       // That the caller's buffers need.
    std::optional<double> gain;      // Over the default: the geometric mean over its shapes.
  };
  // By how much the rule's choice is slower than the fastest configuration found at a shape.
  struct Loss {
    std::size_t shapes = 0;
    bool are_unseen = false;         // They played no part in the choice. Else there are no others.
    std::size_t configurations = 0;  // Tried at each, on average.
    double mean = 0;
    double worst = 0;
    std::vector<std::int64_t> worst_at;
    std::optional<double> gain;  // Over the default, in the geometric mean.
  };

  Region bounds;
  std::string signature;     // Equal for tunings that were asked the same.
  std::int64_t made_at = 0;  // In microseconds since 1970. Where rules overlap, the later serves.
  std::vector<Variant> variants;
  std::size_t shapes = 0;  // That it was chosen on.
  Loss loss;
  std::vector<std::string> warnings;

  // Those that followed from others. It knows nothing of their other values.
  [[nodiscard]] std::ptrdiff_t tied_sizes() const {
    return std::ranges::count(bounds, launch::SizeBounds{});
  }
  [[nodiscard]] bool covers(const Region& other) const {
    return std::ranges::equal(bounds, other, [](const auto& outer, const auto& inner) {
      return outer == launch::SizeBounds{} ? inner == outer
                                           : outer.least <= inner.least && inner.most <= outer.most;
    });
  }
  // Whether it is later, and leaves the other no shape to serve.
  [[nodiscard]] bool replaces(const Rule& other) const {
    return made_at > other.made_at && covers(other.bounds);
  }
};

// "rows <= 64, cols = 1025..4096, cols % 8 == 0": only what is narrower than `bounds`.
std::string region_text(const Template& kt, const Region& region, const Region& bounds);
// "rows=1..16384 cols=4096".
std::string bounds_text(const Template& kt, const Region& bounds);

}  // namespace tuner
