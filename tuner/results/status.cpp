#include "tuner/results/status.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace tuner {
namespace {

constexpr std::array<std::string_view, 9> names = {
    "ok",      "wrong",   "unwritten", "out-of-bounds", "compile-error", "cannot-launch",
    "crashed", "timeout", "over-limit"};

}  // namespace

std::string_view name_of(Status status) { return names.at(static_cast<std::size_t>(status)); }

std::optional<Status> status_named(std::string_view name) {
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Status>(found - names.begin());
}

void add_context(Outcome& outcome, std::string_view context) {
  if (!outcome.ok()) outcome.message = fmt::format("{}: {}", context, outcome.message);
}

}  // namespace tuner
